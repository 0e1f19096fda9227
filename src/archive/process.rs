//! Where the time of a process goes.

use serde::{Deserialize, Serialize};

use super::reports::Asked;
use super::{Archive, Results};
use crate::document::Block;
use crate::error::Result;
use crate::process::Flow;
use crate::progress::Progress;
use crate::report::InstanceId;
use crate::search::{self, StepRule};

/// As a part of a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum ProcessQuestion {}

impl ProcessQuestion {
    /// The title that a new part gets. `noun` is the plural of what is counted, such as `orders`.
    pub(super) fn title(&self, _noun: &str) -> String {
        match *self {}
    }

    pub(super) fn blocks(&self, _asked: &Asked<'_>) -> Result<Vec<Block>> {
        match *self {}
    }
}

impl Results {
    /// The variants and the directly-follows graph of the hits in one correlation.
    pub fn flow(&self, correlation: &str, rule: &StepRule, progress: &Progress) -> Result<Flow> {
        Flow::of(
            &self.snapshot,
            self.snapshot.model().correlation(correlation)?,
            self.hits_in(Some(correlation))?.iter(),
            rule,
            progress,
        )
    }

    /// Whether events carry a lifecycle transition, which a flow can pair or filter.
    pub(crate) fn has_lifecycle(&self) -> bool {
        search::lifecycle_attribute(&self.snapshot.store).is_some()
    }
}

impl Archive {
    /// The flow of one instance alone.
    pub(crate) fn flow(&self, id: InstanceId, rule: &StepRule) -> Result<Flow> {
        Flow::of(
            &self.snapshot,
            id.check(&self.snapshot)?.correlation,
            [id.number].into_iter(),
            rule,
            &Progress::default(),
        )
    }
}
