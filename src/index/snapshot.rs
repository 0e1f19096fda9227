//! A store and its indexes at one moment. Later imports do not change it.

use std::any::Any;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::Indexes;
use crate::correlate::Membership;
use crate::event::Position;
use crate::metric::{InstanceView, MetricCursor, Summary};
use crate::model::{CorrelationSpec, Model};
use crate::progress::lock;
use crate::store::Store;

pub(crate) struct Snapshot {
    pub store: Store,
    pub indexes: Indexes,
    remembered: Mutex<HashMap<String, Arc<dyn Any + Send + Sync>>>,
    /// The copy that it was built in, if the archive could not be written.
    pub copy: Option<tempfile::TempDir>,
}

impl Snapshot {
    pub fn new(mut store: Store, indexes: Indexes) -> Self {
        indexes.model.declare_types(&mut store.catalog);
        Self { store, indexes, remembered: Mutex::default(), copy: None }
    }

    /// What `make` gave for `key`, which is something about the whole archive that many searches need.
    pub fn remembered<T: Any + Send + Sync, E>(
        &self,
        key: &str,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        if let Some(known) = lock(&self.remembered).get(key).and_then(|known| known.clone().downcast().ok()) {
            return Ok(known);
        }
        // Outside the lock, since a thread of the pool that waited for it could be the one that holds it.
        let made = Arc::new(make()?);
        lock(&self.remembered).insert(key.to_owned(), made.clone());
        Ok(made)
    }

    /// Every position in event order. It is sorted when first asked for.
    pub fn time_order(&self) -> Arc<Vec<Position>> {
        let Ok(order) = self.remembered("time order", || {
            let mut order = Vec::from_iter(0..self.store.len() as Position);
            self.store.sort_by_time(&mut order);
            Ok::<_, std::convert::Infallible>(order)
        });
        order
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
