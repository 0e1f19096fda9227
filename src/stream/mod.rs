//! Temporal queries, after CEDR: rows with lifetimes, changed by inserts and retractions, and sealed by watermarks.
//!
//! Text is read into stages (`syntax`), bound as a plan (`planner`), and run a step at a time (`engine`, `operators`)
//! on the events that `run` finds due.

mod answer;
mod cell;
mod complete;
mod drawing;
mod engine;
mod explain;
mod happenings;
mod history;
mod listing;
mod operators;
mod plan;
mod planner;
mod replay;
mod rows;
mod run;
mod schema;
mod source;
mod standing;
mod stray_text;
mod syntax;
mod template;
mod time_series;
mod trace;

pub(crate) use self::answer::events_table;
pub use self::answer::{Answer, Query};
pub(crate) use self::complete::complete;
pub use self::explain::PlanStep;
pub(crate) use self::listing::Listing;
pub(crate) use self::replay::{Lead, Order, Replay, Standpoint};
pub use self::run::Consistency;
pub(crate) use self::standing::{RowChange, Standing, Update};
pub(crate) use self::syntax::STAGES;
pub(crate) use self::time_series::{NamedTiles, QueryTile, Stretch, TimeSeries, Track, query_tiles};
