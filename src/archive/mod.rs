//! The public face of the library: a [`Writer`] to change an archive, and an [`Archive`] to read it.

mod bands;
mod causes;
mod check;
mod folder;
mod logs;
mod longer_words;
mod measure_preview;
mod notebook;
mod opening;
mod overview;
mod patterns;
mod preview;
mod process;
mod reports;
mod results;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fixedbitset::FixedBitSet;

pub(crate) use self::causes::CauseQuestion;
pub use self::check::CheckReport;
pub(crate) use self::logs::LogQuestion;
pub(crate) use self::longer_words::LongerWord;
pub use self::measure_preview::MeasurePreview;
#[cfg(feature = "gui")]
pub(crate) use self::notebook::Anchor;
pub use self::notebook::{Note, Saved};
pub(crate) use self::overview::{Overview, OverviewFigure, Ranking};
pub(crate) use self::patterns::PatternQuestion;
pub use self::patterns::{Baseline, PatternRequest};
pub(crate) use self::preview::Preview;
pub use self::preview::preview_cases;
pub(crate) use self::process::ProcessQuestion;
pub(crate) use self::reports::{Part, Question, Report, ReportPeriod};
pub use self::results::{Results, Totals};
pub use self::writer::Writer;
use crate::error::{Error, Result};
use crate::event::{Event, EventId, Zone};
use crate::explore::{self, Dots, Graph, Hop};
use crate::format::Source;
use crate::import::{ImportOptions, ImportPlan, ImportReport, ModelChange};
use crate::index::Snapshot;
use crate::model::{Label, ModelEdit, ModelFile, Shape, parse_clock_offset};
use crate::progress::Progress;
use crate::report::{self, EventDetail, Info, InstanceId, InstanceSummary, LinkedEvent, Subject, Table};
use crate::search::{self, Completions, Search};
use crate::store::{RejectedRecord, Store};
use crate::stream::{self, Answer, PlanStep, Query};
use crate::suggest::{self, ModelTrial, Suggestions};

/// An archive as it was when it was opened. Later imports do not change it, and clones are cheap.
#[derive(Clone)]
pub struct Archive {
    path: PathBuf,
    pub(crate) snapshot: Arc<Snapshot>,
}

impl Archive {
    /// Opens an archive for reading. Indexes that are missing or behind are rebuilt first: in the archive, or if that
    /// cannot be written, in a temporary copy.
    pub fn open(path: impl AsRef<Path>, progress: &Progress) -> Result<Self> {
        opening::open(path.as_ref(), progress).map(|snapshot| Self::new(path.as_ref(), snapshot))
    }

    /// Imports `sources`, creating the archive if need be, and opens the result.
    ///
    /// Nothing is created or changed if the model is broken or no source can be read.
    pub fn import(
        path: impl AsRef<Path>,
        sources: &[Source],
        options: &ImportOptions,
        progress: &Progress,
    ) -> Result<(Self, ImportReport)> {
        let plan = ImportPlan::new(&path, sources, options, progress)?;
        let mut writer = Writer::open(path)?;
        let report = writer.import(&plan, progress)?;
        Ok((writer.finish(&Progress::default())?, report))
    }

    /// Copies an archive to the new folder `target`, as of its last commit. That is safe while it is being written,
    /// and after a crash. The copy builds its indexes when it is first opened.
    pub fn back_up(path: impl AsRef<Path>, target: impl AsRef<Path>) -> Result<()> {
        let (path, target) = (path.as_ref(), target.as_ref());
        folder::require_archive(path)?;
        if folder::is_archive(target) {
            return Err(Error::archive(target, "there is an archive here already. Choose a new name for the backup"));
        }
        folder::prepare(target)?;
        Store::back_up(path, target)
    }

    /// Whether `path` is the folder of an archive.
    pub fn exists(path: impl AsRef<Path>) -> bool {
        folder::is_archive(path.as_ref())
    }

    fn new(path: &Path, snapshot: Snapshot) -> Self {
        Self { path: path.to_owned(), snapshot: snapshot.into() }
    }

    /// The archive's folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder's name without its extension.
    pub(crate) fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// What the instances of a correlation are called, or events.
    pub(crate) fn noun(&self, correlation: Option<&str>) -> Label {
        self.snapshot.model().noun(correlation)
    }

    /// Sources, types, attributes, correlations and metrics.
    pub fn info(&self) -> Info {
        Info::of(&self.snapshot)
    }

    /// The model, in TOML.
    pub fn model(&self) -> &str {
        &self.snapshot.model().text
    }

    /// The shapes and correlations that the events seem to have, beyond those in the model.
    pub(crate) fn suggest(&self, progress: &Progress) -> Result<Suggestions> {
        suggest::suggest(&self.snapshot.store, self.snapshot.model(), progress)
    }

    /// Checks a model and counts its instances, without applying it. In a large archive only the first events count.
    pub(crate) fn try_model(&self, model: &ModelFile, progress: &Progress) -> Result<ModelTrial> {
        /// About half a million events, which keeps a trial near a second.
        const MOST_BATCHES: usize = 32;
        let model = ModelChange { file: Some(model.clone()), ..ModelChange::default() }
            .apply_to("", &self.snapshot.store.sources)?;
        ModelTrial::run(&self.snapshot.store, &model, MOST_BATCHES, progress)
    }

    /// The model with a span such as `-90s` added to every time of a source. It is not applied.
    pub(crate) fn model_with_clock(&self, source: i64, span: &str) -> Result<ModelFile> {
        let unreadable = || Error::Request(format!("`{span}` is not a span. Write it like -90s, 30m or 2h"));
        let clock_micros = parse_clock_offset(span).ok_or_else(unreadable)?;
        let name = self.snapshot.store.source(source).map_or("", |source| source.known_as());
        let shape = self.snapshot.model().shaping.shape_for(name).cloned().unwrap_or_else(|| Shape::new(name));
        ModelFile::new("The model", self.model()).edited(&ModelEdit::SetShape(Shape { clock_micros, ..shape }.into()))
    }

    /// Checks a model for mistakes, without applying it.
    pub(crate) fn check_model(&self, model: &ModelFile) -> Result<()> {
        ModelChange { file: Some(model.clone()), ..ModelChange::default() }
            .apply_to("", &self.snapshot.store.sources)
            .map(drop)
    }

    /// Finds every hit. Pages, metrics and tables are then taken from the results.
    pub fn search(&self, search: &Search) -> Result<Results> {
        self.search_with(search, &Progress::default())
    }

    /// Like [`search`](Self::search), and it can be cancelled.
    pub fn search_with(&self, search: &Search, progress: &Progress) -> Result<Results> {
        Results::new(self.snapshot.clone(), search, progress)
    }

    /// Runs a temporal query. A mistake in it is refused before anything runs.
    pub fn query(&self, query: &Query, progress: &Progress) -> Result<Answer> {
        Answer::new(&self.snapshot, query, progress)
    }

    /// The operators that a temporal query would run.
    pub fn explain(&self, query: &Query) -> Result<Vec<PlanStep>> {
        query.explain(&self.snapshot)
    }

    /// One event, with its instances and its source.
    pub fn event(&self, id: EventId) -> Result<EventDetail> {
        EventDetail::of(&self.snapshot, id)
    }

    /// The events with these ids, in the order given.
    pub fn events(&self, ids: &[EventId]) -> Result<Vec<Event>> {
        let store = &self.snapshot.store;
        store.events(&ids.iter().map(|&id| store.position(id)).collect::<Result<Vec<_>>>()?)
    }

    /// The instances of a set or bridge that have `key`, earliest first. It is an error if there is none.
    pub fn instances_with_key(&self, correlation: &str, key: &str) -> Result<Vec<InstanceId>> {
        let found = report::find_instances(&self.snapshot, self.snapshot.model().correlation(correlation)?, key);
        if found.is_empty() {
            return Err(Error::Request(format!(
                "`{correlation}` has no instance with the key `{key}`. Keys are exact and case-sensitive; a search is not"
            )));
        }
        Ok(found)
    }

    /// One instance, with its keys and metrics.
    pub fn instance(&self, id: InstanceId) -> Result<InstanceSummary> {
        Ok(InstanceSummary::of(&self.snapshot, id.check(&self.snapshot)?, &FixedBitSet::new()))
    }

    /// Up to `limit` events of an instance in event order, from `offset` on.
    pub fn instance_events(&self, id: InstanceId, offset: usize, limit: usize) -> Result<Vec<LinkedEvent>> {
        let members = id.check(&self.snapshot)?.members(&self.snapshot);
        let members = members.get(offset..).unwrap_or_default();
        report::linked_events(&self.snapshot, &members[..limit.min(members.len())])
    }

    /// `Demand 17`, or an instance's keys.
    pub(crate) fn title(&self, subject: Subject) -> Result<String> {
        subject.title(&self.snapshot)
    }

    /// The events of an instance along time, in a lane for each type.
    pub(crate) fn timeline(&self, id: InstanceId) -> Result<Dots> {
        Dots::of_instance(&self.snapshot, id.check(&self.snapshot)?)
    }

    /// The first events of an instance and the events in `also`, with their keys. Each mention of a key in `expanded` shows some more of its events.
    pub(crate) fn graph(&self, id: InstanceId, also: &[EventId], expanded: &[InstanceId]) -> Result<Graph> {
        let also = also.iter().map(|&event| self.snapshot.store.position(event)).collect::<Result<Vec<_>>>()?;
        expanded.iter().try_for_each(|key| key.check(&self.snapshot).map(drop))?;
        Ok(Graph::of(&self.snapshot, id.check(&self.snapshot)?, &also, expanded))
    }

    /// Why two events are linked: the chain of keys from one to the other. Empty if no chain joins them.
    pub(crate) fn chain(&self, from: EventId, to: EventId) -> Result<Vec<Hop>> {
        Ok(explore::chain(&self.snapshot, self.snapshot.store.position(from)?, self.snapshot.store.position(to)?))
    }

    /// An event with up to `each_side` events before and after it in the whole archive, in event order.
    pub fn neighbours(&self, id: EventId, each_side: usize) -> Result<Vec<Event>> {
        let store = &self.snapshot.store;
        store.events(&explore::neighbours(&self.snapshot, store.position(id)?, each_side))
    }

    /// The raised alerts, a row each. `zone` is the one in which times among their values are shown.
    pub fn alerts(&self, zone: &Zone) -> Result<Table> {
        report::raised_alerts(&self.snapshot, None, zone)
    }

    /// The fields, metrics, values and words that could continue a query at `cursor`, which counts bytes.
    #[doc(hidden)]
    pub fn complete_query(&self, query: &str, cursor: usize) -> Result<Completions> {
        search::complete_query(&self.snapshot, query, cursor)
    }

    /// The same for an expression on the instances of a correlation, or on events.
    #[doc(hidden)]
    pub fn complete_expression(&self, correlation: Option<&str>, text: &str, cursor: usize) -> Result<Completions> {
        let correlation = correlation.map(|name| self.snapshot.model().correlation(name)).transpose()?;
        Ok(search::complete_expression(&self.snapshot, correlation, text, cursor))
    }

    /// The same for a temporal query.
    pub(crate) fn complete_temporal(&self, text: &str, cursor: usize) -> Completions {
        stream::complete(&self.snapshot, text, cursor)
    }

    /// Up to `limit` of the records that could not be read, in import order, from `offset` on.
    pub fn rejected_records(&self, offset: usize, limit: usize) -> Result<Vec<RejectedRecord>> {
        self.snapshot.store.rejected_records(offset, limit)
    }
}
