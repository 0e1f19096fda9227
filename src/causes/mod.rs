//! What goes with a selection or a number, and how two selections differ.

mod findings;

pub use findings::Finding;
pub(crate) use findings::{findings, findings_table};
