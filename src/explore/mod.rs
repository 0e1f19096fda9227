//! Ways into a result and through its links: facets, findings, flows, dots along time, and graphs of keys.

mod activity;
mod chain;
mod dots;
mod facets;
mod findings;
mod flow;
mod graph;
mod outline;
mod picture;

pub use activity::Activity;
pub use chain::{EventBrief, Hop};
pub(crate) use chain::{chain, neighbours};
pub use dots::{Dots, DotsRequest, RowOrder};
pub use facets::Facet;
pub(crate) use facets::facets;
pub use findings::Finding;
pub(crate) use findings::{findings, findings_table};
pub use flow::{Flow, FlowEdge, FlowNode, Variant};
pub use graph::{Graph, GraphNode};
pub use picture::{Dot, Picture, Sight};
