//! Keeps the services in step with the store.

use std::path::{Path, PathBuf};

use super::model_warnings::model_warnings;
use super::service::{Commit, CorrelationService, Delivery, EventService, IndexService, MetricService, SavingService};
use super::shape::Shaper;
use super::{ImportPlan, ImportReport};
use crate::error::{Error, Result};
use crate::event::Batch;
use crate::parallel::ParMap;

use crate::index::{InstanceIndex, Snapshot, TextIndex, TextWriter};
use crate::metric::Remarks;
use crate::model::{Model, ModelFile};
use crate::progress::Progress;
use crate::store::{Store, StoredBatch};
use crate::warning::Warning;

const BUILT_IN_SERVICES: usize = 4;

pub(crate) struct Pipeline {
    pub(super) archive: PathBuf,
    pub(super) store: Store,
    pub(super) instances: InstanceIndex,
    services: Vec<Box<dyn EventService>>,
    /// Every built-in service has seen this many events.
    delivered: usize,
    /// The words and patterns of this many are known, which stays so under a new model.
    indexed: usize,
    /// The saved metrics reflect this many.
    pub(super) committed: usize,
    /// Whether the services hold something that is not on disk.
    is_dirty: bool,
    /// Whether more commits will follow soon, so that the index keeps its threads and merges behind them.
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
        let (saved, outline) = InstanceIndex::load(archive).unzip();
        let mut store = Store::open(archive, outline, usize::MAX)?;
        let model_text = store.model_text()?;
        let fits = |known: &InstanceIndex| store.knows_outline && known.model.text == model_text;
        let saved = saved.filter(fits);
        let (is_dirty, saved_events) = (saved.is_none(), saved.as_ref().map_or(0, |saved| saved.events));
        let instances = match saved {
            Some(instances) => instances,
            None => InstanceIndex::empty(
                store.origin,
                Model::parse(&ModelFile::new("the archive's model", model_text), &[])?,
            ),
        };
        instances.model.declare_types(&mut store.catalog);
        let text = TextWriter::open(archive, &store)?;
        let indexed = instances.words.len().min(text.event_count()).min(store.mined());
        let delivered = instances.events.min(indexed);
        let services: [Box<dyn EventService>; BUILT_IN_SERVICES] = [
            Box::new(IndexService(text)),
            Box::new(CorrelationService),
            Box::new(MetricService),
            Box::new(SavingService { saved_events }),
        ];
        let mut pipeline = Self {
            archive: archive.to_owned(),
            store,
            instances,
            services: services.into(),
            delivered,
            indexed,
            committed: saved_events,
            is_dirty,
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

    /// Changes ranks 2 and 3 over to `model`. The text index stays.
    pub(super) fn adopt(&mut self, model: Model) {
        model.declare_types(&mut self.store.catalog);
        self.shaper = None;
        self.instances.adopt(model);
        (self.delivered, self.is_dirty) = (self.delivered.min(self.instances.events), true);
    }

    /// Reads the store again after it was rewritten, which outdates every index.
    pub(super) fn reopen(&mut self) -> Result<()> {
        let registered = self.services.split_off(BUILT_IN_SERVICES);
        self.services.clear();
        *self = Self { is_following: self.is_following, promised_id: self.promised_id, ..Self::open(&self.archive)? };
        self.services.extend(registered);
        Ok(())
    }

    /// Brings the indexes up to date. Its warnings tell where the model does not fit the events.
    pub fn update(&mut self, progress: &Progress) -> Result<Remarks> {
        let settled = self.settle(progress)?;
        self.update_indexes(progress)?;
        let mut remarks = self.commit(progress)?;
        remarks.warnings.splice(
            ..0,
            settled.into_iter().chain(model_warnings(&self.store, &self.instances).into_iter().map(Warning::from)),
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
        let Remarks { warnings, alerts } = self.update(progress)?;
        report.warn_of(warnings);
        report.fold_warnings();
        report.tell_left_out(plan.left_out.as_deref().unwrap_or_default());
        Ok(ImportReport { alerts, ..report })
    }

    /// Finishes whatever an earlier change has left undone.
    pub fn catch_up(&mut self, progress: &Progress) -> Result<()> {
        self.settle(progress).and_then(|_| self.update_indexes(progress))
    }

    /// Replays the stored batches that a built-in service has not seen: after a crash, or for a new model.
    pub(super) fn update_indexes(&mut self, progress: &Progress) -> Result<()> {
        progress.begin("Updating the indexes", (self.store.len() - self.delivered) as u64);
        while self.delivered < self.store.len() {
            progress.check()?;
            let unseen = &self.store.batches[self.store.locate(self.delivered as u32).0..];
            let read = |batch: &StoredBatch| {
                let needs_text = batch.positions.end as usize > self.indexed;
                let is_needed = |name: &str| needs_text || self.instances.model.is_key(name);
                self.store.read_columns(batch, self.store.read_head(batch)?, is_needed)
            };
            let run: Vec<Batch> =
                unseen.iter().take(rayon::current_num_threads()).par_map(read).collect::<Result<_>>()?;
            for batch in run {
                self.deliver_to(BUILT_IN_SERVICES, &batch)?;
                progress.advance(batch.len() as u64);
            }
        }
        Ok(())
    }

    /// Hands the batch that was just stored to every service.
    pub(super) fn deliver(&mut self, batch: &Batch) -> Result<()> {
        if self.is_outdated && !self.has_own_services() { Ok(()) } else { self.deliver_to(self.services.len(), batch) }
    }

    /// Whether the user has registered any.
    pub(super) fn has_own_services(&self) -> bool {
        self.services.len() > BUILT_IN_SERVICES
    }

    fn deliver_to(&mut self, service_count: usize, batch: &Batch) -> Result<()> {
        self.is_dirty = true;
        self.store.mine(self.delivered, batch);
        for service in &mut self.services[..service_count] {
            let wanted: Vec<bool> = batch.head.type_names.iter().map(|name| service.wants(name)).collect();
            if wanted.contains(&true) {
                service.process(&mut Delivery {
                    batch,
                    first: self.delivered,
                    wanted,
                    store: &self.store,
                    instances: &mut self.instances,
                })?;
            }
        }
        self.delivered += batch.len();
        self.indexed = self.indexed.max(self.delivered);
        Ok(())
    }

    /// Brings the derived files up to date.
    pub fn commit(&mut self, progress: &Progress) -> Result<Remarks> {
        progress.begin("Computing metrics and saving the indexes", 0);
        let mut commit = Commit {
            archive: &self.archive,
            store: &mut self.store,
            instances: &mut self.instances,
            remarks: Remarks::default(),
            is_following: self.is_following,
        };
        let skipped = if std::mem::take(&mut self.is_dirty) { 0 } else { BUILT_IN_SERVICES };
        self.services[skipped..].iter_mut().try_for_each(|service| service.commit(&mut commit))?;
        let remarks = commit.remarks;
        self.committed = self.instances.events;
        Ok(remarks)
    }

    /// After a commit: lets go of the pages in memory. Those that are needed again are read from their file.
    pub fn shed_memory(&mut self) -> Result<()> {
        if let Some((instances, outline)) = InstanceIndex::load(&self.archive).filter(|_| !self.is_dirty) {
            (self.store, self.instances) = (Store::open(&self.archive, Some(outline), usize::MAX)?, instances);
            self.instances.model.declare_types(&mut self.store.catalog);
        }
        Ok(())
    }

    pub fn into_snapshot(mut self, progress: &Progress) -> Result<Snapshot> {
        self.services.truncate(BUILT_IN_SERVICES);
        self.catch_up(progress)?;
        self.commit(progress)?;
        let text = TextIndex::open(&self.archive, &self.store, self.store.len());
        let text = text.ok_or_else(|| {
            Error::archive(
                &self.archive,
                "the search index cannot be read back. Check the disk, and open the archive again",
            )
        })?;
        Ok(Snapshot::new(self.store, text, self.instances))
    }
}
