//! A store and its indexes at one moment. Later imports do not change it.

use std::sync::{Arc, OnceLock};

use super::Indexes;
use crate::correlate::Membership;
use crate::event::Position;
use crate::metric::{InstanceView, MetricCursor, Summary};
use crate::model::{CorrelationSpec, Model};
use crate::store::Store;

pub(crate) struct Snapshot {
    pub store: Store,
    pub indexes: Indexes,
    time_order: OnceLock<Arc<Vec<Position>>>,
    /// The copy that it was built in, if the archive could not be written.
    pub copy: Option<tempfile::TempDir>,
}

impl Snapshot {
    pub fn new(mut store: Store, indexes: Indexes) -> Self {
        indexes.model.declare_types(&mut store.catalog);
        Self { store, indexes, time_order: OnceLock::new(), copy: None }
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
        &self.indexes.model
    }

    pub fn spec(&self, correlation: usize) -> &CorrelationSpec {
        &self.indexes.model.correlations[correlation]
    }

    pub fn membership(&self, correlation: usize) -> &Membership {
        &self.indexes.correlations[correlation].membership
    }

    #[inline]
    pub fn instance(&self, correlation: usize, number: u32) -> InstanceView<'_> {
        InstanceView {
            store: &self.store,
            membership: self.membership(correlation),
            metrics: &self.indexes.metrics[correlation],
            number,
        }
    }

    /// For one metric of many instances in order.
    pub fn metric_cursor(&self, correlation: usize, metric: usize) -> MetricCursor<'_> {
        self.indexes.metrics[correlation].cursor(self.membership(correlation), metric)
    }

    /// One metric over every instance of the correlation.
    pub fn overall(&self, correlation: usize, metric: usize) -> Summary {
        self.indexes.metrics[correlation].overall(metric)
    }
}
