//! Ways into a result and through its links: facets, dots along time, and graphs of keys.

mod activity;
mod chain;
mod change;
mod changed_values;
mod dots;
mod drawing;
pub(crate) mod facets;
mod graph;
mod pattern_counts;
mod picture;
mod scope;
mod typed_range;

pub use activity::*;
pub use chain::{EventBrief, Hop};
pub(crate) use chain::{chain, neighbours};
pub use change::Change;
pub use changed_values::{ChangedDuration, ChangedValue, ChangedValues};
pub use dots::{Dots, DotsRequest, RowOrder};
pub use facets::Facet;
pub(crate) use facets::facets;
pub use graph::{Graph, GraphNode};
pub use pattern_counts::{PatternRow, Patterns};
pub use picture::{Dot, Picture, Viewport};
pub(crate) use typed_range::{is_clock_time, typed_range};
