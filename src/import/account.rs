//! What has become of one source, and how that is told.

use super::currencies::Currencies;
use super::interpret::TimeTally;
use super::prepare::Prepared;
use super::shape::ShapeTally;
use super::survey::Surveyed;
use super::{ImportReport, SourceReport};
use crate::model::{Output, Shape};
use crate::store::{RecordCounts, RejectedRecord};
use crate::wording::counted;

pub(super) const REPORTED_REJECTIONS: usize = 20;
/// A file can have a remark on every line; more than this many are only counted.
const REPORTED_WARNINGS: usize = 12;

#[derive(Default)]
pub(super) struct Account {
    pub counts: RecordCounts,
    pub warnings: Vec<String>,
    pub first_rejected: Vec<RejectedRecord>,
    times: TimeTally,
    shaping: ShapeTally,
    currencies: Currencies,
    unreported_warnings: u64,
    overlapping: u64,
}

/// What is to be said of a source's times, where a shape may have settled them or taken others.
pub(super) fn time_warnings(mut times: TimeTally, source: &Surveyed, shape: Option<&Shape>) -> Vec<String> {
    if let Some(shape) = shape {
        times.has_local_times &= shape.zone.is_none() && !shape.is_lookup();
        if !matches!(shape.output, Output::Events { time: None, .. }) {
            times.untimed = 0;
        }
    }
    times.warnings(&source.reading)
}

impl Account {
    pub fn add(&mut self, prepared: Prepared) {
        self.counts += prepared.counts;
        self.times = prepared.tally;
        self.shaping.absorb(prepared.shaping);
        self.currencies.add(&prepared.addition.batch);
        self.overlapping += prepared.overlapping;
        self.first_rejected
            .extend(prepared.addition.rejected.into_iter().take(REPORTED_REJECTIONS - self.first_rejected.len()));
        for warning in prepared.warnings {
            match self.warnings.contains(&warning) {
                true => {}
                false if self.warnings.len() < REPORTED_WARNINGS || warning.contains("cut off") => {
                    self.warnings.push(warning)
                }
                false => self.unreported_warnings += 1,
            }
        }
    }

    pub fn report(mut self, source: &Surveyed, shape: Option<&Shape>, report: &mut ImportReport) {
        let name = source.detected.source.name();
        let mut warnings = source.warnings.clone();
        warnings.append(&mut self.warnings);
        if self.unreported_warnings > 0 {
            warnings.push(format!("{} of this kind left out", counted(self.unreported_warnings, "more remark")));
        }
        warnings.extend(time_warnings(self.times, source, shape));
        warnings.extend(self.shaping.warnings(shape));
        warnings.extend(self.currencies.warnings());
        if self.overlapping > 0 {
            let events = counted(self.overlapping, "event");
            warnings.push(format!("{events} or more equal ones from earlier imports, and were kept. To leave them out, remove this source and import it with --skip-duplicates"));
        }
        if let Some(RejectedRecord { line, reason, .. }) = self.first_rejected.first() {
            let records = counted(self.counts.rejected, "record");
            warnings.push(format!("{records} rejected, first on line {line}: {reason}"));
        }
        warnings.into_iter().for_each(|warning| report.warn(format!("{name}: {warning}")));
        report.counts += self.counts;
        report
            .first_rejected
            .extend(self.first_rejected.into_iter().take(REPORTED_REJECTIONS - report.first_rejected.len()));
        let reading = super::shape::reading_in_words(&source.reading, shape);
        report.sources.push(SourceReport { name: name.to_owned(), reading, counts: self.counts });
    }
}
