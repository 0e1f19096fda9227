//! A store and its indexes at one moment. Later imports do not change it.

use std::sync::{Arc, OnceLock};

use super::holders::KeptHolders;
use super::{InstanceIndex, TextIndex};
use crate::correlate::Membership;
use crate::event::Position;
use crate::metric::{InstanceView, Summary};
use crate::model::{CorrelationSpec, Model};
use crate::store::Store;

pub(crate) struct Snapshot {
    pub store: Store,
    pub text: TextIndex,
    pub instances: InstanceIndex,
    pub(super) holders: KeptHolders,
    time_order: OnceLock<Arc<Vec<Position>>>,
    /// The copy that it was built in, if the archive could not be written.
    pub copy: Option<tempfile::TempDir>,
}

impl Snapshot {
    pub fn new(mut store: Store, text: TextIndex, instances: InstanceIndex) -> Self {
        instances.model.declare_types(&mut store.catalog);
        Self { store, text, instances, holders: KeptHolders::default(), time_order: OnceLock::new(), copy: None }
    }

    /// Every position in event order. It is sorted when first asked for.
    pub fn time_order(&self) -> Arc<Vec<Position>> {
        if let Some(order) = self.time_order.get() {
            return order.clone();
        }
        // Outside the lock, since a thread of the pool that waited for it could be the one that holds it.
        let mut order = Vec::from_iter(0..self.store.len() as Position);
        self.store.sort_by_time(&mut order);
        self.time_order.get_or_init(|| order.into()).clone()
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

    #[inline]
    pub fn instance(&self, correlation: usize, number: u32) -> InstanceView<'_> {
        InstanceView {
            store: &self.store,
            membership: self.membership(correlation),
            metrics: &self.instances.metrics[correlation],
            number,
        }
    }

    /// One metric over the given instances.
    pub fn summarise(&self, correlation: usize, metric: usize, instances: impl Iterator<Item = u32>) -> Summary {
        self.instances.metrics[correlation].summarise(self.membership(correlation), metric, instances)
    }

    /// One metric over every instance of the correlation.
    pub fn overall(&self, correlation: usize, metric: usize) -> Summary {
        self.instances.metrics[correlation].overall(metric)
    }
}
