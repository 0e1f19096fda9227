//! What users see of a snapshot and of a search: hits, details, metric levels and tables.

mod alerts;
mod group;
mod info;
mod instance;
mod levels;
mod partition;
mod table;

pub(crate) use alerts::raised_alerts;
pub use info::{AttributeInfo, CorrelationInfo, Info, SourceInfo};
pub use instance::{EventDetail, Hit, InstanceId, InstanceSummary, Link, LinkedEvent, Step, Subject};
pub(crate) use instance::{find_instances, linked_events};
pub(crate) use levels::metric_levels;
pub use levels::{MetricLevels, Scale};
pub(crate) use partition::GroupValues;
pub(crate) use table::RowSource;
pub use table::{Table, TableColumn, TableRequest};
