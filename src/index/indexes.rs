//! All that is derived from a store and a model, and the order in which it is brought up to date.

use std::path::Path;

use super::manifest::PageFiles;
use super::word_index::WordIndex;
use crate::correlate::{Arrival, Correlation, InstanceLabels, correlate};
use crate::error::Result;
use crate::event::Batch;
use crate::metric::{Metrics, Remarks};
use crate::model::{Linking, Model};
use crate::parallel::ParMap;
use crate::store::Store;
use crate::tuning::PAGE_SIZE;

/// Pages go to their files once as many events, or 16 times as many words, have come as so many pages hold.
const SPILLED_PAGES: usize = 64;
/// Correlations are completed together as long as their new events would fill at most so many pages.
const COMPLETED_PAGES: usize = 1024;

/// The words, instances and metrics that one model gives for the first `events` events of one store.
pub(crate) struct Indexes {
    pub events: usize,
    pub model: Model,
    /// A new model leaves it as it is, so it may reflect more events than the others.
    pub words: WordIndex,
    /// In the model's order, as is `metrics`.
    pub correlations: Vec<Correlation>,
    pub metrics: Vec<Metrics>,
    pub(super) files: PageFiles,
    /// In events, since pages last went to their files.
    pub(super) unspilled: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Finality {
    /// In the middle of an import, so that readers see what has arrived. Nothing is told of it.
    Provisional,
    Final,
}

impl Indexes {
    pub fn empty(model: Model) -> Self {
        let correlations = model.correlations.iter().map(|spec| Correlation::new(&spec.linking)).collect();
        let metrics = model.correlations.iter().map(|_| Metrics::default()).collect();
        let (words, files) = Default::default();
        Self { events: 0, model, words, correlations, metrics, files, unspilled: 0 }
    }

    /// Changes over to `model`. Correlations that link as before keep their instances, and their metrics until the next update.
    pub fn adopt(&mut self, model: Model) {
        let earlier = std::mem::replace(self, Self::empty(model));
        (self.words, self.files) = (earlier.words, earlier.files);
        let mut kept: Vec<_> = earlier.correlations.into_iter().zip(earlier.metrics).map(Some).collect();
        for (number, spec) in self.model.correlations.iter().enumerate() {
            let same = |known: usize| links_alike((&earlier.model, known), (&self.model, number));
            let named_alike = earlier.model.correlation_names().position(|name| name == spec.name);
            let mut candidates = named_alike.into_iter().chain(0..kept.len()).filter(|&known| same(known));
            if let Some(found) = candidates.find_map(|known| kept[known].take()) {
                (self.correlations[number], self.metrics[number]) = found;
            }
        }
        if self.correlations.iter().all(|correlation| correlation.membership.event_count() == 0) {
            self.files.forget_instances();
        }
        let linked = self.correlations.iter().map(|correlation| correlation.membership.event_count());
        self.events = linked.min().unwrap_or(earlier.events);
    }

    /// Takes in the stored batch that follows the first `events`. Each part skips what it has seen.
    pub fn add(&mut self, archive: &Path, store: &mut Store, batch: &Batch) -> Result<()> {
        let (first, Self { model, words, correlations, .. }) = (self.events, &mut *self);
        rayon::join(|| store.mine(first, batch), || (first == words.event_count()).then(|| words.add(batch)));
        let lengths = Vec::from_iter(words.lengths.range(first..first + batch.len()));
        let arrival = Arrival { batch, first, words: &lengths, withdrawn: &store.withdrawn.events };
        correlate(model, correlations, arrival);
        self.events += batch.len();
        // This bounds the memory that changed pages take.
        self.unspilled += batch.len().max(lengths.iter().map(|&own| own as usize).sum::<usize>() / 16);
        if self.unspilled >= SPILLED_PAGES * PAGE_SIZE.get() { self.spill(archive, store) } else { Ok(()) }
    }

    /// Completes what waits for the end of a run of batches, so that an instance which many touch is computed once.
    pub fn complete(&mut self, archive: &Path, store: &mut Store, finality: Finality) -> Result<Remarks> {
        if finality == Finality::Final {
            self.correlations.iter_mut().for_each(Correlation::shrink);
        }
        let (is_provisional, foremost) = (finality == Finality::Provisional, self.model.foremost_correlation());
        let (mut remarks, mut done) = (Remarks::default(), 0);
        // Several at once keep the cores busy, and all at once would take too much memory.
        let unstored =
            self.correlations.iter().map(|own| own.membership.event_count() - own.membership.stored_events());
        let unstored = unstored.max().unwrap_or(0);
        let at_once = (COMPLETED_PAGES * PAGE_SIZE.get() / unstored.max(1)).max(2);
        while done < self.correlations.len().max(1) {
            let (Self { model, words, correlations, metrics, .. }, loaded) = (&mut *self, &*store);
            let complete = |(number, (Correlation { membership, labels, .. }, metrics)): (
                usize,
                (&mut Correlation, &mut Metrics),
            )| {
                let mut own = Remarks { is_provisional, ..Remarks::default() };
                membership.settle();
                membership.store_members(&loaded.times);
                let (_, outcome) = rayon::join(
                    || {
                        if foremost == Some(number) {
                            labels.update(loaded, membership)
                        } else {
                            *labels = InstanceLabels::default()
                        }
                    },
                    || metrics.update(&model.correlations[number], loaded, membership, &mut own),
                );
                outcome.map(|()| own)
            };
            let next = correlations.iter_mut().zip(metrics).enumerate().skip(done).take(at_once);
            for own in rayon::join(|| next.par_map(complete), || words.flush()).0 {
                let Remarks { warnings, alerts, .. } = own?;
                remarks.warnings.extend(warnings);
                remarks.alerts.extend(alerts);
            }
            done = done.saturating_add(at_once);
            if done < self.correlations.len() {
                self.spill(archive, store)?;
            }
        }
        Ok(remarks)
    }
}

/// Whether two correlations, each given with its model, number the same instances in the same way.
fn links_alike((one_model, one): (&Model, usize), (other_model, other): (&Model, usize)) -> bool {
    match (&one_model.correlations[one].linking, &other_model.correlations[other].linking) {
        (Linking::Set(one), Linking::Set(other)) => one == other,
        (Linking::Bridge(one), Linking::Bridge(other)) => {
            one.len() == other.len()
                && one.iter().zip(other).all(|(&one, &other)| links_alike((one_model, one), (other_model, other)))
        }
        _ => false,
    }
}
