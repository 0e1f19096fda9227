//! Where the time of a process goes: flows, their maps and tables, and the backlog.

mod backlog;
mod backlog_chart;
mod counting;
mod flow;
mod layout;
mod lengths;
mod map;
mod outline;
mod summary;
mod tables;

pub(crate) use backlog::Backlog;
pub(crate) use backlog_chart::BacklogChart;
pub use flow::{Flow, FlowEdge, FlowNode, Variant};
pub(crate) use lengths::Times;
pub(crate) use map::{
    MAP_BOX_PADDING, MAP_FIGURE_SIZE, MAP_NAME_SIZE, MAP_PAGE, MAP_TERMINAL_RADIUS, MapBox, MapLine, MapMark,
    MapRequest, Tone,
};
pub use map::{MapDetail, MapFigure, MapPart, ProcessMap};
pub(crate) use summary::{ProcessSummary, ReadyFigure, ready_figures};
pub(crate) use tables::{ProcessTable, ProcessTableKind, ProcessTableRequest, RowOrigin, resource_attribute};
