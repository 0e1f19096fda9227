//! What an import did.

use foldhash::HashMap;
use serde::Serialize;

use super::account::REPORTED_REJECTIONS;
use crate::format::LeftOut;
use crate::metric::AlertChange;
use crate::store::{RecordCounts, RejectedRecord};
use crate::warning::Warning;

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
    /// The files in a bundle of logs that hold no events. They are no errors, and the first few are among the warnings.
    pub left_out: Vec<LeftOut>,
    /// How many files were not read, because their partitions lie outside the period.
    pub passed_over: u64,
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
    /// What `warnings` has as texts.
    #[serde(skip)]
    pub(crate) diagnostics: Vec<Warning>,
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
        self.warn_of(other.diagnostics);
        self.errors.extend(other.errors);
        self.left_out.extend(other.left_out);
        self.alerts.extend(other.alerts);
        self.sources.extend(other.sources);
        self.first_rejected.extend(other.first_rejected);
        self.first_rejected.truncate(REPORTED_REJECTIONS);
    }

    /// Says once what many sources have in common.
    pub(super) fn fold_warnings(&mut self) {
        const MOST_REPEATS: u64 = 3;
        let mut repeats: HashMap<Warning, u64> = HashMap::default();
        for warning in self.diagnostics.iter().filter(|warning| warning.file().is_some()) {
            *repeats.entry(warning.without_file().clone()).or_default() += 1;
        }
        self.retain_warnings(|warning| {
            let Warning::InFile { others, warning, .. } = warning else { return true };
            let Some(count) = repeats.get_mut(warning).filter(|count| !(1..=MOST_REPEATS).contains(*count)) else {
                return true;
            };
            std::mem::take(count).checked_sub(1).map(|count| *others = count).is_some()
        });
    }

    /// Goes last, since these warnings are texts only: the window lists the files instead.
    pub(super) fn tell_left_out(&mut self, left_out: &[LeftOut]) {
        const MOST_TOLD: usize = 50;
        self.left_out = left_out.to_vec();
        let told = left_out.iter().take(MOST_TOLD).map(|own| format!("{} was left out: {}", own.file, own.reason));
        let more = left_out.len().checked_sub(MOST_TOLD).filter(|more| *more > 0);
        self.warnings.extend(told.chain(more.map(|more| format!("and {more} more. --json lists them all"))));
    }

    pub(crate) fn retain_warnings(&mut self, keep: impl FnMut(&mut Warning) -> bool) {
        self.diagnostics.retain_mut(keep);
        self.warnings = self.diagnostics.iter().map(Warning::to_string).collect();
    }

    /// Adds a warning unless it is there already.
    pub(crate) fn warn(&mut self, warning: impl Into<Warning>) {
        let warning = warning.into();
        // Those of one file stand together, and thousands of files may each have one.
        let is_near =
            |known: &&Warning| warning.file().is_none() || known.file().is_none() || known.file() == warning.file();
        if !self.diagnostics.iter().rev().take_while(is_near).any(|known| *known == warning) {
            self.warnings.push(warning.to_string());
            self.diagnostics.push(warning);
        }
    }

    pub(crate) fn warn_of(&mut self, warnings: impl IntoIterator<Item = impl Into<Warning>>) {
        warnings.into_iter().for_each(|warning| self.warn(warning));
    }
}
