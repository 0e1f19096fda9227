//! What goes with a selection or a number, and how two selections differ.

use serde::{Deserialize, Serialize};

use super::Results;
use super::reports::Asked;
use crate::causes::{self, Finding};
use crate::document::Block;
use crate::error::Result;
use crate::progress::Progress;
use crate::report::Table;

/// As a part of a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum CauseQuestion {}

impl CauseQuestion {
    /// The title that a new part gets. `noun` is the plural of what is counted, such as `orders`.
    pub(super) fn title(&self, _noun: &str) -> String {
        match *self {}
    }

    pub(super) fn blocks(&self, _asked: &Asked<'_>) -> Result<Vec<Block>> {
        match *self {}
    }
}

impl Results {
    /// What most sets those hits apart from the rest of their correlation, or from the other events.
    pub fn findings(&self, correlation: Option<&str>, progress: &Progress) -> Result<Vec<Finding>> {
        causes::findings(&self.snapshot, &self.outcome, self.hits_in(correlation)?, &self.search, progress)
    }

    /// Findings as a table that can be written to a file.
    pub(crate) fn findings_table(&self, findings: &[Finding]) -> Table {
        causes::findings_table(findings, &self.search)
    }
}
