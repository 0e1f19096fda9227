//! What users see of a snapshot and of a search: hits, details, tables and charts.

mod chart;
mod export;
mod group;
mod info;
mod instance;
mod levels;
mod table;
mod timeline;

pub use chart::{Bin, MetricChart, TrendPoint};
pub use export::TableFormat;
pub use info::{AttributeInfo, CorrelationInfo, Info, MetricInfo, SourceInfo};
pub use instance::{EventDetail, Hit, InstanceId, InstanceSummary, Link, LinkedEvent, Step};
pub(crate) use instance::{find_instances, linked_events};
pub(crate) use levels::metric_levels;
pub use levels::{MetricLevels, Scale};
pub use table::{Table, TableColumn, TableRequest};
pub use timeline::{Lane, Timeline, TimelineMark};
