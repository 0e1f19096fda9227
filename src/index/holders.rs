//! Which instances hold which values of a field, so that facets need not read the events of every hit.

use std::sync::{Arc, Mutex};

use fixedbitset::FixedBitSet;

use super::Snapshot;
use crate::error::Result;
use crate::event::{FieldRef, Interner};
use crate::progress::lock;
use crate::store::Labels;

/// Up to here, a bit for each value and instance takes little more room than lists do, and counts far faster.
const FEW_VALUES: usize = 128;

pub(crate) struct Holders {
    /// The values, by label.
    pub names: Interner,
    form: Form,
}

enum Form {
    ByValue(Vec<FixedBitSet>),
    /// The distinct labels of each instance, which begin at its offset.
    ByInstance {
        offsets: Vec<usize>,
        labels: Vec<u32>,
    },
}

/// Those of one correlation, the last that was asked for.
#[derive(Default)]
pub(super) struct KeptHolders(Mutex<Vec<(usize, FieldRef, Arc<Holders>)>>);

impl Snapshot {
    pub fn kept_holders(&self, correlation: usize, field: &FieldRef) -> Option<Arc<Holders>> {
        let kept = lock(&self.holders.0);
        kept.iter().find(|known| known.0 == correlation && known.1 == *field).map(|(.., holders)| holders.clone())
    }

    /// Reads the field of every event.
    pub fn keep_holders(&self, correlation: usize, field: &FieldRef) -> Result<Arc<Holders>> {
        let holders = Arc::new(Holders::new(self, correlation, Labels::load(&self.store, field, None)?));
        let mut kept = lock(&self.holders.0);
        kept.retain(|known| known.0 == correlation && known.1 != *field);
        kept.push((correlation, field.clone(), holders.clone()));
        Ok(holders)
    }
}

impl Holders {
    fn new(snapshot: &Snapshot, correlation: usize, of_events: Labels) -> Self {
        let membership = snapshot.membership(correlation);
        let form = if of_events.names.len() <= FEW_VALUES {
            let mut by_value = vec![FixedBitSet::with_capacity(membership.number_count()); of_events.names.len()];
            membership.visit(|event, instance| {
                of_events.of(event).iter().for_each(|&label| by_value[label as usize].insert(instance as usize));
            });
            Form::ByValue(by_value)
        } else {
            let (mut offsets, mut labels, mut last_holder) =
                (vec![0], Vec::new(), vec![u32::MAX; of_events.names.len()]);
            for number in 0..membership.number_count() as u32 {
                let own =
                    snapshot.instance(correlation, number).members().iter().flat_map(|&event| of_events.of(event));
                labels.extend(
                    own.filter(|&&label| std::mem::replace(&mut last_holder[label as usize], number) != number),
                );
                offsets.push(labels.len());
            }
            Form::ByInstance { offsets, labels }
        };
        Self { names: of_events.names, form }
    }

    /// For each label, how many of these instances hold it.
    pub fn counts(&self, instances: &FixedBitSet) -> Vec<u64> {
        match &self.form {
            Form::ByValue(by_value) => {
                by_value.iter().map(|holders| holders.intersection_count(instances) as u64).collect()
            }
            Form::ByInstance { offsets, labels } => {
                let mut counts = vec![0; self.names.len()];
                let held = instances.ones().flat_map(|number| &labels[offsets[number]..offsets[number + 1]]);
                held.for_each(|&label| counts[label as usize] += 1);
                counts
            }
        }
    }
}
