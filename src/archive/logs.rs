//! Logs as lines, traces, clocks and the story.

use serde::{Deserialize, Serialize};

use super::reports::Asked;
use crate::document::Block;
use crate::error::Result;

/// As a part of a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum LogQuestion {}

impl LogQuestion {
    /// The title that a new part gets. `noun` is the plural of what is counted, such as `orders`.
    pub(super) fn title(&self, _noun: &str) -> String {
        match *self {}
    }

    pub(super) fn blocks(&self, _asked: &Asked<'_>) -> Result<Vec<Block>> {
        match *self {}
    }
}
