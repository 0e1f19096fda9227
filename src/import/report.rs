//! What an import did.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::account::REPORTED_REJECTIONS;
use crate::metric::AlertChange;
use crate::store::{RecordCounts, RejectedRecord};
use crate::wording::counted;

/// The account of one import.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ImportReport {
    /// Over all sources.
    #[serde(flatten)]
    pub counts: RecordCounts,
    /// Guesses that could be wrong, and things that were skipped.
    pub warnings: Vec<String>,
    /// Why a source could not be read, or not to its end. The other sources are imported all the same.
    pub errors: Vec<String>,
    /// Whether the import was stopped. What it had stored stays, and running it again adds the rest.
    pub cancelled: bool,
    /// The alerts that it raised or cleared.
    pub alerts: Vec<AlertChange>,
    /// Each source that was read.
    pub sources: Vec<SourceReport>,
    /// What an automatic import has added to the model, each with its evidence.
    pub taken: Vec<String>,
    /// The first few rejected records. The archive keeps them all.
    pub first_rejected: Vec<RejectedRecord>,
}

/// The account of one source.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SourceReport {
    /// The file's name as it was given.
    pub name: String,
    /// How it was read, in words: format, encoding, and where type and time come from.
    pub reading: String,
    /// What became of its records.
    #[serde(flatten)]
    pub counts: RecordCounts,
}

impl ImportReport {
    /// Whether every source was read to its end, and some record was usable.
    pub fn is_success(&self) -> bool {
        self.errors.is_empty() && !self.cancelled
    }

    /// Adds what another part of the same work has to tell.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.counts += other.counts;
        other.warnings.into_iter().for_each(|warning| self.warn(warning));
        self.errors.extend(other.errors);
        self.alerts.extend(other.alerts);
        self.sources.extend(other.sources);
        self.first_rejected.extend(other.first_rejected);
        self.first_rejected.truncate(REPORTED_REJECTIONS);
    }

    /// Says once what many sources have in common.
    pub(super) fn fold_warnings(&mut self) {
        const MOST_REPEATS: usize = 3;
        let names: HashSet<&str> = self.sources.iter().map(|source| source.name.as_str()).collect();
        let remark = |warning: &str| {
            let mut colons = warning.match_indices(": ").map(|(colon, _)| colon);
            colons.find(|&colon| names.contains(&warning[..colon])).map(|colon| (colon, warning[colon..].to_owned()))
        };
        let mut repeats: HashMap<String, usize> = HashMap::default();
        self.warnings.iter().filter_map(|own| remark(own)).for_each(|(_, text)| *repeats.entry(text).or_default() += 1);
        self.warnings.retain_mut(|warning| {
            let Some((colon, text)) = remark(warning) else { return true };
            let Some(count) = repeats.get_mut(&text).filter(|count| !(1..=MOST_REPEATS).contains(*count)) else {
                return true;
            };
            let others = std::mem::take(count).checked_sub(1);
            others
                .inspect(|&others| warning.insert_str(colon, &format!(" and {}", counted(others as u64, "more file"))))
                .is_some()
        });
    }

    /// Adds a warning unless it is there already.
    pub(crate) fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}
