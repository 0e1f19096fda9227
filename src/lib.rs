//! Search, correlate and measure event archives.
//!
//! Events are imported into an [`Archive`], linked into instances by the keys that a model
//! declares, and searched at three ranks: single events, instances of correlation sets, and
//! instances of bridges. One search finds a case although no single event holds all its words.
//!
//! ```
//! use eventcloud::{Archive, ImportOptions, Progress, Search, Source};
//!
//! # fn main() -> eventcloud::Result<()> {
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("transports.ecloud");
//! let events = b"type,time,Transport,City\n\
//!     Start,2006-08-01T04:00:00Z,T1,Vienna\n\
//!     End,2006-08-01T20:00:00Z,T1,Madrid\n";
//! let mut options = ImportOptions::default();
//! options.keys.push("Transport".into());
//! let sources = [Source::embedded("transports.csv", events)];
//! let (archive, report) = Archive::import(path, &sources, &options, &Progress::default())?;
//! assert_eq!(report.counts.added, 2);
//!
//! let totals = archive.search(&Search::new("Vienna Madrid"))?.totals();
//! assert_eq!((totals.rank1, totals.rank2), (0, 1));
//! # Ok(())
//! # }
//! ```

// Each group uses only those above it; see docs/architecture.md.
mod compression;
mod error;
mod files;
mod progress;
mod wording;

mod event;

mod expr;
mod model;

mod format;
mod paged;
mod store;

mod correlate;
mod index;
mod metric;

mod import;
mod report;
mod search;
mod suggest;

mod chart;
mod explore;
mod export;
// Replays and charts of queries are for the window alone.
#[cfg_attr(not(feature = "gui"), allow(dead_code, unused_imports))]
mod stream;

mod archive;

mod follow;
pub mod simulate;
mod sink;

#[cfg(test)]
mod fuzz;

#[doc(hidden)]
pub mod cli;
#[cfg(feature = "gui")]
#[doc(hidden)]
pub mod gui;

pub use archive::{Archive, CheckReport, MeasurePreview, Note, Preview, Results, Saved, Totals, Writer};
pub use chart::{Axis, Chart, ChartKind, ChartRequest, Mark, Reference, Shape, Tick};
pub use correlate::Hub;
pub use error::{Error, Result, SyntaxError};
pub use event::{Decimal, Event, EventId, Period, Time, Value, Zone};
pub use explore::{
    Activity, Dot, DotClass, Dots, DotsRequest, EventBrief, Facet, Finding, Flow, FlowEdge, FlowNode, Graph, GraphNode,
    Hop, Outline, Picture, RowOrder, Sight, Variant,
};
pub use export::{EventFormat, ExportReport, TableFormat};
pub use follow::{CommitRule, FollowOptions, Follower, Listen};
pub use format::Source;
pub use import::{
    Commit, DecimalMark, Delivery, EventService, ImportOptions, ImportPlan, ImportReport, SourceReport, TouchedInstance,
};
pub use metric::{AlertChange, Summary};
pub use model::{AlertInfo, Headline, KeyChoice, MetricInfo, ModelEdit, ModelFile, NamedQuery, Threshold};
pub use progress::Progress;
pub use report::{
    AttributeInfo, CorrelationInfo, EventDetail, Hit, Info, InstanceId, InstanceSummary, Link, LinkedEvent,
    MetricLevels, Scale, SourceInfo, Step, Subject, Table, TableColumn, TableRequest,
};
pub use search::{
    Completion, CompletionKind, Completions, Favour, Lifecycle, Rank, Refinement, Search, Sort, StepRule,
};
pub use sink::{Sink, SinkOptions};
pub use store::{RecordCounts, RejectedRecord};
pub use stream::{Answer, Consistency, PlanStep, Query};
pub use suggest::{CorrelationOutline, KeyOutline, ModelTrial, Proposal, Reach};
