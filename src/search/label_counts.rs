//! Counts how many hits have each value of some fields.

use super::{Collector, Unit, add_counts};
use crate::correlate::Membership;
use crate::index::Snapshot;
use crate::store::Labels;
use crate::tuning::VECTOR;

/// Its fruit has, for each field and label, how many hits have that on some event.
pub(crate) struct LabelCounts<'a> {
    snapshot: &'a Snapshot,
    unit: Unit,
    fields: &'a [&'a Labels],
}

/// The events of some instances, each with its instance and its type.
struct Gathered {
    events: Vec<u32>,
    holders: Vec<u32>,
    types: Vec<u32>,
}

impl<'a> LabelCounts<'a> {
    pub fn new(snapshot: &'a Snapshot, unit: Unit, fields: &'a [&'a Labels]) -> Self {
        Self { snapshot, unit, fields }
    }

    fn gather(&self, membership: &Membership, instances: &[u32]) -> Gathered {
        let ((ends, events), mut holders) =
            (membership.gather_events(instances, &self.snapshot.store.times), Vec::new());
        instances.iter().zip(ends).for_each(|(&holder, end)| holders.resize(end as usize, holder));
        Gathered { types: self.snapshot.store.types_of(&events), events, holders }
    }

    fn count_gathered(&self, Gathered { events, holders, types }: &Gathered, labels: &Labels, counts: &mut [u64]) {
        let mut last_holder = vec![u32::MAX; if events.is_empty() { 0 } else { counts.len() }];
        labels.visit_rows(&self.snapshot.store, events, types, |row, label| {
            let last = std::mem::replace(&mut last_holder[label as usize], holders[row]);
            counts[label as usize] += u64::from(last != holders[row]);
        });
    }
}

impl Collector for LabelCounts<'_> {
    type Fruit = Vec<Vec<u64>>;

    fn collect(&self, hits: &[u32]) -> Self::Fruit {
        let store = &self.snapshot.store;
        let mut all = Vec::from_iter(self.fields.iter().map(|labels| vec![0; labels.names(store).len()]));
        let Unit::Instance(correlation) = self.unit else {
            self.fields.iter().zip(&mut all).for_each(|(labels, counts)| labels.count(store, hits, counts));
            return all;
        };
        let (kept, membership) =
            (&self.snapshot.indexes.correlations[correlation].labels, self.snapshot.membership(correlation));
        let (changed, unchanged) = membership.split_off_overlaid(hits);
        let changed = self.gather(membership, &changed);
        let mut unkept = Vec::new();
        for (labels, counts) in self.fields.iter().zip(&mut all) {
            self.count_gathered(&changed, labels, counts);
            match kept.of(store, labels) {
                Some(kept) => kept.count(&unchanged, counts),
                None => unkept.push((labels, counts)),
            }
        }
        if unkept.is_empty() {
            return all;
        }
        for run in unchanged.chunks(VECTOR) {
            let gathered = self.gather(membership, run);
            unkept.iter_mut().for_each(|(labels, counts)| self.count_gathered(&gathered, labels, counts));
        }
        all
    }

    fn merge(&self, all: &mut Self::Fruit, later: Self::Fruit) {
        all.iter_mut().zip(later).for_each(|(all, later)| add_counts(all, &later));
    }
}
