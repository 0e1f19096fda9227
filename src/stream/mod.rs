//! Temporal queries, after CEDR: rows with lifetimes, changed by inserts and retractions, and sealed by watermarks.
//!
//! Text is read into stages (`syntax`), bound as a plan (`planner`), and run a step at a time (`engine`, `operators`)
//! on the events that `run` finds due.

mod answer;
mod cell;
mod engine;
mod explain;
mod happenings;
mod history;
mod listing;
mod operators;
mod plan;
mod planner;
mod rows;
mod run;
mod schema;
mod source;
mod syntax;
mod template;
mod trace;

pub use self::answer::{Answer, Query};
pub use self::explain::PlanStep;
pub use self::run::Consistency;
pub(crate) use self::syntax::span_micros;
