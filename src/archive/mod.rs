//! The public face of the library: a [`Writer`] to change an archive, and an [`Archive`] to read it.

mod folder;
mod preview;
mod results;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fixedbitset::FixedBitSet;

pub use self::preview::Preview;
pub use self::results::{Results, Totals};
pub use self::writer::Writer;
use crate::error::{Error, Result};
use crate::event::EventId;
use crate::format::Source;
use crate::import::{ImportOptions, ImportPlan, ImportReport, ModelChange};
use crate::index::{InstanceIndex, Snapshot, TextIndex};
use crate::model::ModelFile;
use crate::progress::Progress;
use crate::report::{self, EventDetail, Info, InstanceId, InstanceSummary, LinkedEvent, Timeline};
use crate::search::Search;
use crate::store::{RejectedRecord, Store};
use crate::suggest::{self, ModelTrial, Proposal};

/// An archive as it was when it was opened. Later imports do not change it, and clones are cheap.
#[derive(Clone)]
pub struct Archive {
    path: PathBuf,
    snapshot: Arc<Snapshot>,
}

impl Archive {
    /// Opens an archive for reading. Indexes that are missing or behind are rebuilt first.
    pub fn open(path: impl AsRef<Path>, progress: &Progress) -> Result<Self> {
        let path = path.as_ref();
        folder::require_archive(path)?;
        let saved = saved_snapshot(path)?;
        let is_current = |snapshot: &Snapshot| {
            !snapshot.store.is_partial && snapshot.store.model_text().is_ok_and(|text| text == snapshot.model().text)
        };
        match saved {
            Some(snapshot) if is_current(&snapshot) => Ok(Self::new(path, snapshot)),
            // While another process imports, the last state that it finished is the consistent one.
            saved => match (folder::try_lock(path)?, saved) {
                (Some(lock), _) => Writer::with_lock(path, lock)?.finish(progress),
                (None, Some(snapshot)) => Ok(Self::new(path, snapshot)),
                (None, None) => Err(folder::busy(path)),
            },
        }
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

    /// Sources, types, attributes, correlations and metrics.
    pub fn info(&self) -> Info {
        Info::of(&self.snapshot)
    }

    /// The model, in TOML.
    pub fn model(&self) -> &str {
        &self.snapshot.model().text
    }

    /// The correlations that the events seem to have, beyond those in the model.
    pub fn suggest(&self, progress: &Progress) -> Result<Vec<Proposal>> {
        suggest::suggest(&self.snapshot.store, self.snapshot.model(), usize::MAX, progress)
    }

    /// Checks a model and counts its instances, without applying it. In a large archive only the first events count.
    pub fn try_model(&self, model: &ModelFile, progress: &Progress) -> Result<ModelTrial> {
        /// About half a million events, which keeps a trial near a second.
        const MOST_BATCHES: usize = 32;
        let model = ModelChange { file: Some(model.clone()), ..ModelChange::default() }
            .apply_to("", &self.snapshot.store.sources)?;
        ModelTrial::run(&self.snapshot.store, &model, MOST_BATCHES, progress)
    }

    /// Finds every hit. Pages, metrics and tables are then taken from the results.
    pub fn search(&self, search: &Search) -> Result<Results> {
        Results::new(self.snapshot.clone(), search)
    }

    /// One event, with its instances and its source.
    pub fn event(&self, id: EventId) -> Result<EventDetail> {
        EventDetail::of(&self.snapshot, id)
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
        let members = id.check(&self.snapshot)?.members(&self.snapshot).get(offset..).unwrap_or_default();
        report::linked_events(&self.snapshot, &members[..limit.min(members.len())])
    }

    /// The events of an instance along time.
    pub fn timeline(&self, id: InstanceId) -> Result<Timeline> {
        Ok(Timeline::of(&self.snapshot, id.check(&self.snapshot)?))
    }

    /// Up to `limit` of the records that could not be read, in import order, from `offset` on.
    pub fn rejected_records(&self, offset: usize, limit: usize) -> Result<Vec<RejectedRecord>> {
        self.snapshot.store.rejected_records(offset, limit)
    }
}

/// The state that the last finished import left; `None` if the derived files do not fit the store.
fn saved_snapshot(path: &Path) -> Result<Option<Snapshot>> {
    let instances = InstanceIndex::load(path);
    // Opened even without indexes, so that a foreign or newer database is refused before anything is written.
    let store = Store::open(path, instances.as_ref().map_or(0, |instances| instances.events))?;
    let Some(instances) =
        instances.filter(|instances| instances.origin == store.origin && instances.events == store.len())
    else {
        return Ok(None);
    };
    Ok(TextIndex::open(path, &store, store.len()).map(|text| Snapshot::new(store, text, instances)))
}
