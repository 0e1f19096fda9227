//! What goes with a selection or a number, and how two selections differ.
//!
//! `sampling` reads some cases from the archive, `mining` finds conditions among them, and `study` counts each
//! condition again over all cases, by the search that a click on it runs.

mod comparison;
mod finding;
mod mining;
mod phrases;
mod pictures;
mod queries;
mod sampling;
mod study;

pub(crate) use comparison::{Against, Comparison, DifferenceFigure, MetricDifference, SIDE_LETTERS};
pub use finding::{Finding, FindingKind, Findings, FindingsRequest};
pub(crate) use pictures::distributions_drawing;
pub(crate) use study::findings;
