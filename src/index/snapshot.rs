//! A store and its indexes at one moment. Later imports do not change it.

use super::holders::KeptHolders;
use super::{InstanceIndex, TextIndex};
use crate::correlate::Membership;

use crate::metric::{InstanceView, Summary};
use crate::model::{CorrelationSpec, Model};
use crate::store::Store;

pub(crate) struct Snapshot {
    pub store: Store,
    pub text: TextIndex,
    pub instances: InstanceIndex,
    pub(super) holders: KeptHolders,
    /// The copy that it was built in, if the archive could not be written.
    pub copy: Option<tempfile::TempDir>,
}

impl Snapshot {
    pub fn new(mut store: Store, text: TextIndex, instances: InstanceIndex) -> Self {
        instances.model.declare_types(&mut store.catalog);
        Self { store, text, instances, holders: KeptHolders::default(), copy: None }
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
