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
mod error;
mod files;
mod progress;
mod wording;

mod event;

mod expr;
mod model;

mod format;
mod store;

mod correlate;
mod index;
mod metric;

mod import;
mod report;
mod search;
mod suggest;

mod archive;
pub mod simulate;

#[doc(hidden)]
pub mod cli;
#[cfg(feature = "gui")]
#[doc(hidden)]
pub mod gui;

pub use archive::{Archive, Preview, Results, Totals, Writer};
pub use correlate::Hub;
pub use error::{Error, Result, SyntaxError};
pub use event::{Decimal, Event, EventId, Period, Time, Value, Zone};
pub use format::Source;
pub use import::{
    Commit, DecimalMark, Delivery, EventService, ImportOptions, ImportPlan, ImportReport, SourceReport, TouchedInstance,
};
pub use metric::Summary;
pub use model::{Headline, KeyChoice, ModelEdit, ModelFile};
pub use progress::Progress;
pub use report::{
    AttributeInfo, Bin, CorrelationInfo, EventDetail, Hit, Info, InstanceId, InstanceSummary, Lane, Link, LinkedEvent,
    MetricChart, MetricInfo, MetricLevels, Scale, SourceInfo, Step, Table, TableColumn, TableFormat, TableRequest,
    Timeline, TimelineMark, TrendPoint,
};
pub use search::{Rank, Search, Sort};
pub use store::{RecordCounts, RejectedRecord};
pub use suggest::{CorrelationOutline, KeyOutline, ModelTrial, Proposal, Reach};
