//! Where the time of a process goes: flows, their maps and tables, and the backlog.

mod backlog;
mod counting;
mod flow;
mod outline;
mod summary;
mod tables;

pub(crate) use backlog::Backlog;
pub(crate) use counting::Times;
pub use flow::{Flow, FlowEdge, FlowNode, Variant};
pub(crate) use summary::{ProcessSummary, ReadyFigure, ready_figures};
pub(crate) use tables::{ProcessTable, ProcessTableKind, ProcessTableRequest, RowOrigin, resource_attribute};
