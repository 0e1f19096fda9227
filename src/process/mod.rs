//! Where the time of a process goes.

mod flow;
mod outline;

pub use flow::{Flow, FlowEdge, FlowNode, Variant};
