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
//!
//! | To | Start at |
//! |---|---|
//! | import files, or change the model | [`Archive::import`], [`Writer`] |
//! | act on events as they are imported | [`EventService`] |
//! | search, and make tables, charts and exports | [`Archive::search`], [`Results`] |
//! | ask about time | [`Archive::query`] |
//! | keep up with live sources | [`Follower`], [`Sink`] |
//! | verify an archive | [`Archive::check`] |
//!
//! All that these pages show keeps working in later releases. Items that are hidden from them may change.
//! Options are made with `default()` or `new`, and then changed field by field, so that fields can be added.

// Without the window, what only the window asks for goes unused.
#![cfg_attr(not(feature = "gui"), allow(dead_code, unused_imports))]

// Imports run one way, and groups use only those above them; see docs/architecture.md.
mod advice;
mod bits;
mod compression;
mod error;
mod files;
mod parallel;
mod progress;
mod sorting;
#[doc(hidden)]
pub mod tuning;
mod warning;
mod wording;

mod event;
mod paged;

mod expr;
mod model;

mod format;
mod patterns;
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
mod stream;

mod causes;
mod document;
mod logs;
mod process;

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

pub use archive::{Archive, Baseline, CheckReport, Note, PatternRequest, Results, Saved, Totals, Writer};
pub use causes::{Finding, FindingKind, Findings, FindingsRequest};
pub use chart::{Chart, ChartKind, ChartRequest};
pub use error::{Error, Result, SyntaxError};
pub use event::{Date, Decimal, Event, EventId, Period, Severity, Time, Value, Zone};
pub use explore::{Change, ChangedDuration, ChangedValue, ChangedValues, PatternRow, Patterns};
pub use export::{EventFormat, ExportReport, LakeReport, TableFormat};
pub use follow::{Broker, CommitRule, FollowOptions, Follower, Listen};
pub use format::{LeftOut, Source};
pub use import::{
    Commit, DecimalMark, Delivery, EventService, ImportOptions, ImportPlan, ImportReport, SourceReport, TouchedInstance,
};
pub use logs::{
    ClockProposal, ExtractionPreview, Flaw, Layer, LineScope, LogLine, LogLines, StackBy, StackedActivity, Stop,
    Waterfall, WaterfallRow, expression_for,
};
pub use metric::{AlertChange, Summary};
pub use model::{AlertInfo, Headline, MetricInfo, ModelFile, NamedQuery, Threshold};
pub use process::{Flow, FlowEdge, FlowNode, Variant};
pub use progress::Progress;
pub use report::{
    AttributeInfo, CorrelationInfo, EventDetail, Hit, Info, InstanceId, InstanceSummary, Link, LinkedEvent,
    MetricLevels, Scale, SourceInfo, Step, Subject, Table, TableColumn, TableRequest,
};
pub use search::{Favour, Lifecycle, Rank, Refinement, Search, Sort, StepRule};
pub use sink::{Sink, SinkOptions};
pub use store::{RecordCounts, RejectedRecord};
pub use stream::{Answer, Consistency, PlanStep, Query};

// What the window draws. Tests and benchmarks reach it, but it is not promised.
#[doc(hidden)]
pub use {
    archive::preview_cases,
    chart::Shape,
    explore::{DotsRequest, Viewport},
    process::{MapDetail, MapFigure, MapPart, ProcessMap},
};

// What the window and the command line alone ask for.
use {
    archive::{
        CauseQuestion, LongerWord, MeasurePreview, Part, PatternQuestion, Preview, ProcessQuestion, Question, Report,
        ReportPeriod,
    },
    causes::{Against, Comparison, DifferenceFigure, MetricDifference},
    chart::{Axis, Mark, Tick},
    document::Document,
    explore::{Dot, Dots, EventBrief, Facet, Graph, GraphNode, Hop, Picture, RowOrder},
    model::{KeyChoice, ModelEdit},
    search::{Completion, CompletionKind, Completions},
    suggest::{CorrelationOutline, ModelTrial, Proposal, Reach},
};
