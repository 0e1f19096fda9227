//! Keeps the indexes and the user's services in step with the store.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::model_warnings::model_warnings;
use super::service::{Commit, Delivery, EventService};
use super::shape::Shaper;
use super::{ImportPlan, ImportReport};
use crate::error::Result;
use crate::event::Batch;
use crate::index::{Finality, Indexes, Snapshot};
use crate::metric::Remarks;
use crate::model::{Model, ModelFile};
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::store::{Store, StoredBatch};
use crate::warning::Warning;

/// For whoever watches an import, what has arrived is saved this long after the start. Later pauses are longer.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LEAST_PAUSE: Duration = Duration::from_secs(2);
/// And each is so many times what the saving before it took.
const PAUSE_PER_SAVING: u32 = 6;

const UPDATING: &str = "Updating the indexes";

pub(crate) struct Pipeline {
    pub(super) archive: PathBuf,
    pub(super) store: Store,
    pub(super) indexes: Indexes,
    /// The user's own.
    services: Vec<Box<dyn EventService>>,
    /// The saved indexes reflect this many events.
    pub(super) committed: usize,
    /// Whether the indexes hold something that is not finally on disk.
    is_dirty: bool,
    /// Tells the user why stored events are replayed.
    replay_stage: &'static str,
    next_checkpoint: Instant,
    /// Whether its sources are being followed.
    pub is_following: bool,
    /// The highest id of a live source, which is not stored before its first records are.
    pub(super) promised_id: i64,
    pub(super) shaper: Option<Shaper>,
    /// Whether the store is about to be rewritten, after which the indexes are built afresh.
    pub(super) is_outdated: bool,
}

impl Pipeline {
    /// The caller holds the archive's lock. Derived files that do not fit the store are set aside.
    pub fn open(archive: &Path) -> Result<Self> {
        let (saved, outline) = Indexes::load(archive, true).unzip();
        let replay_stage = match saved {
            Some(_) => UPDATING,
            None if Indexes::is_saved(archive) => "Rebuilding damaged indexes from the stored events",
            None => "Building the indexes from the stored events",
        };
        let mut store = Store::open(archive, outline, usize::MAX)?;
        let (model_text, saved) = (store.model_text()?, saved.filter(|_| store.knows_outline));
        let model = || Model::parse(&ModelFile::new("the archive's model", model_text.as_str()), &[]);
        let is_dirty = saved.as_ref().is_none_or(|saved| saved.model.text != model_text);
        let committed = saved.as_ref().map_or(0, |saved| saved.events);
        let indexes = match saved {
            Some(mut saved) if is_dirty => model().map(|model| saved.adopt(model)).map(|()| saved)?,
            Some(saved) => saved,
            None => Indexes::empty(model()?),
        };
        indexes.model.declare_types(&mut store.catalog);
        let mut pipeline = Self {
            archive: archive.to_owned(),
            store,
            indexes,
            services: Vec::new(),
            committed,
            is_dirty,
            replay_stage,
            next_checkpoint: Instant::now() + FIRST_PAUSE,
            is_following: false,
            promised_id: 0,
            shaper: None,
            is_outdated: false,
        };
        // A new archive can be read, as empty, while its first import runs.
        if pipeline.store.len() == 0 {
            pipeline.commit(&Progress::default())?;
        }
        Ok(pipeline)
    }

    pub fn register(&mut self, service: Box<dyn EventService>) {
        self.services.push(service);
    }

    /// Changes ranks 2 and 3 over to `model`. The index of words stays.
    pub(super) fn adopt(&mut self, model: Model) {
        model.declare_types(&mut self.store.catalog);
        self.indexes.adopt(model);
        (self.shaper, self.is_dirty) = (None, true);
    }

    /// Reads the store again after it was rewritten, which outdates every index.
    pub(super) fn reopen(&mut self) -> Result<()> {
        let (reopened, services) = (Self::open(&self.archive)?, std::mem::take(&mut self.services));
        *self = Self { services, is_following: self.is_following, promised_id: self.promised_id, ..reopened };
        Ok(())
    }

    /// Brings the indexes up to date. Its warnings tell where the model does not fit the events.
    pub fn update(&mut self, progress: &Progress) -> Result<Remarks> {
        let settled = self.settle(progress)?;
        self.update_indexes(progress)?;
        let mut remarks = self.commit(progress)?;
        remarks.warnings.splice(
            ..0,
            settled.into_iter().chain(model_warnings(&self.store, &self.indexes).into_iter().map(Warning::from)),
        );
        Ok(remarks)
    }

    pub fn import(&mut self, plan: &ImportPlan, progress: &Progress) -> Result<ImportReport> {
        let (errors, taken) = (plan.errors.clone(), plan.taken.clone());
        let mut report = ImportReport { errors, taken, passed_over: plan.passed_over, ..ImportReport::default() };
        report.warn_of([plan.warnings.clone(), self.change_model(&plan.model, progress)?].concat());
        match &plan.replaces {
            Some(outdated) => self.replace(outdated, plan, &mut report, progress)?,
            None => self.transfer_all(plan, &[], &mut report, progress)?,
        }
        let Remarks { warnings, alerts, .. } = self.update(progress)?;
        report.warn_of(warnings);
        report.fold_warnings();
        report.tell_left_out(plan.left_out.as_deref().unwrap_or_default());
        Ok(ImportReport { alerts, ..report })
    }

    /// Finishes whatever an earlier change has left undone.
    pub fn catch_up(&mut self, progress: &Progress) -> Result<()> {
        self.settle(progress).and_then(|_| self.update_indexes(progress))
    }

    /// Replays the stored batches that the indexes have not seen: after a crash, or for a new model.
    pub(super) fn update_indexes(&mut self, progress: &Progress) -> Result<()> {
        let stage = std::mem::replace(&mut self.replay_stage, UPDATING);
        progress.begin(stage, (self.store.len() - self.indexes.events) as u64);
        while self.indexes.events < self.store.len() {
            progress.check()?;
            let unseen = &self.store.batches[self.store.locate(self.indexes.events as u32).0..];
            let read = |batch: &StoredBatch| {
                let needs_text = batch.positions.end as usize > self.indexes.words.event_count();
                let is_needed = |name: &str| needs_text || self.indexes.model.is_key(name);
                self.store.read_columns(batch, self.store.read_head(batch)?, is_needed)
            };
            let run: Vec<Batch> =
                unseen.iter().take(2 * rayon::current_num_threads()).par_map(read).collect::<Result<_>>()?;
            for batch in run {
                self.index(&batch)?;
                progress.advance(batch.len() as u64);
            }
        }
        Ok(())
    }

    fn index(&mut self, batch: &Batch) -> Result<()> {
        self.is_dirty = true;
        self.indexes.add(&self.archive, &mut self.store, batch)
    }

    /// Hands the batch that was just stored to the indexes, and then to each service.
    pub(super) fn deliver(&mut self, batch: &Batch) -> Result<()> {
        if self.is_outdated && !self.has_own_services() {
            return Ok(());
        }
        let first = self.indexes.events;
        self.index(batch)?;
        for service in &mut self.services {
            let wanted: Vec<bool> = batch.head.type_names.iter().map(|name| service.wants(name)).collect();
            if wanted.contains(&true) {
                service.process(&mut Delivery { batch, first, wanted, store: &self.store, indexes: &self.indexes })?;
            }
        }
        Ok(())
    }

    /// Whether the user has registered any.
    pub(super) fn has_own_services(&self) -> bool {
        !self.services.is_empty()
    }

    /// Lets readers see what has arrived, if someone waits for that and it is time.
    pub(super) fn checkpoint(&mut self, progress: &Progress) -> Result<()> {
        let began = Instant::now();
        let has_news = self.indexes.events > self.committed && !self.is_outdated;
        if progress.wants_checkpoints() && has_news && began >= self.next_checkpoint && !self.store.has_work_due()? {
            self.store.release_commits()?;
            self.save(Finality::Provisional)?;
            self.next_checkpoint = Instant::now() + LEAST_PAUSE.max(began.elapsed() * PAUSE_PER_SAVING);
            progress.count_checkpoint();
        }
        Ok(())
    }

    fn save(&mut self, finality: Finality) -> Result<Remarks> {
        let remarks = self.indexes.complete(&self.archive, &mut self.store, finality)?;
        self.store.compact(self.committed)?;
        self.indexes.save(&self.archive, &mut self.store)?;
        self.committed = self.indexes.events;
        Ok(remarks)
    }

    /// Brings the derived files up to date.
    pub fn commit(&mut self, progress: &Progress) -> Result<Remarks> {
        progress.begin("Computing metrics and saving the indexes", 0);
        let mut remarks =
            if std::mem::take(&mut self.is_dirty) { self.save(Finality::Final)? } else { Remarks::default() };
        self.services.iter_mut().try_for_each(|service| service.commit(&mut Commit { remarks: &mut remarks }))?;
        Ok(remarks)
    }

    pub fn into_snapshot(mut self, progress: &Progress) -> Result<Snapshot> {
        self.services.clear();
        self.catch_up(progress)?;
        self.commit(progress)?;
        Ok(Snapshot::new(self.store, self.indexes))
    }
}
