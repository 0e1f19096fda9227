//! A store and its indexes at one moment. Later imports do not change it.

use std::sync::OnceLock;

use super::{InstanceIndex, TextIndex};
use crate::correlate::Membership;
use crate::event::Position;
use crate::expr::Instance;
use crate::metric::{InstanceView, Summary};
use crate::model::{CorrelationSpec, Model};
use crate::store::Store;

pub(crate) struct Snapshot {
    pub store: Store,
    pub text: TextIndex,
    pub instances: InstanceIndex,
    /// For each correlation: figures that every search needs, computed by the first.
    cached: Vec<Cached>,
}

#[derive(Default)]
struct Cached {
    lengths: OnceLock<Vec<u32>>,
    overall: OnceLock<Vec<Summary>>,
}

impl Snapshot {
    pub fn new(mut store: Store, text: TextIndex, instances: InstanceIndex) -> Self {
        store.catalog.families.clone_from(&instances.model.types.families);
        let cached = instances.correlations.iter().map(|_| Cached::default()).collect();
        Self { store, text, instances, cached }
    }

    pub fn model(&self) -> &Model {
        &self.instances.model
    }

    pub fn spec(&self, correlation: usize) -> &CorrelationSpec {
        &self.instances.model.correlations[correlation]
    }

    pub fn membership(&self, correlation: usize) -> &Membership {
        &self.instances.correlations[correlation].membership
    }

    pub fn instance(&self, correlation: usize, number: u32) -> InstanceView<'_> {
        InstanceView {
            store: &self.store,
            membership: self.membership(correlation),
            metrics: &self.instances.metrics[correlation],
            number,
        }
    }

    /// How many words each instance has, as one document of all its events.
    pub fn instance_lengths(&self, correlation: usize) -> &[u32] {
        self.cached[correlation].lengths.get_or_init(|| {
            let membership = self.membership(correlation);
            let mut lengths = vec![0_u32; membership.number_count()];
            for (event, &length) in self.text.lengths().iter().enumerate() {
                for &instance in membership.instances_of(event as Position) {
                    lengths[instance as usize] = lengths[instance as usize].saturating_add(length);
                }
            }
            lengths
        })
    }

    /// One metric over the given instances.
    pub fn summarise(&self, correlation: usize, metric: usize, instances: impl Iterator<Item = u32>) -> Summary {
        instances.filter_map(|number| self.instance(correlation, number).metric(metric).as_number()).collect()
    }

    /// Each metric over every instance of the correlation.
    pub fn overall(&self, correlation: usize) -> &[Summary] {
        self.cached[correlation].overall.get_or_init(|| {
            let metrics = 0..self.spec(correlation).metric_names().len();
            metrics
                .map(|metric| self.summarise(correlation, metric, self.membership(correlation).instances()))
                .collect()
        })
    }
}
