//! Moves one source into the store. Reading, interpreting and storing overlap, each on its own thread.

use std::sync::mpsc::sync_channel;
use std::thread;

use super::duplicates::{Fingerprint, known_beginning};
use super::interpret::TimeTally;
use super::overlap::Overlap;
use super::prepare::{Prepared, Preparer};
use super::survey::Surveyed;
use super::{BATCH_RECORDS, ImportPlan, ImportReport, Pipeline, SourceReport, chunks};
use crate::error::{Error, Result};
use crate::event::Batch;
use crate::format::Records;
use crate::progress::Progress;
use crate::store::{Addition, Provenance, RecordCounts, RejectedRecord, SourceRow};
use crate::wording::counted;

pub(super) const REPORTED_REJECTIONS: usize = 20;
/// A file can have a remark on every line; more than this many are only counted.
const REPORTED_WARNINGS: usize = 12;

/// What has become of a source so far.
#[derive(Default)]
struct Account {
    counts: RecordCounts,
    tally: TimeTally,
    warnings: Vec<String>,
    unreported_warnings: u64,
    overlapping: u64,
    first_rejected: Vec<RejectedRecord>,
}

impl Pipeline {
    pub(super) fn transfer(
        &mut self,
        plan: &ImportPlan,
        source: &Surveyed,
        report: &mut ImportReport,
        progress: &Progress,
    ) -> Result<()> {
        let name = source.detected.source.name();
        let earlier = known_beginning(source, &self.store.sources, progress)?.known;
        let mut row = self.row_for(source, earlier.map(|(row, _)| row), |earlier| !earlier.is_complete)?;
        let mut account = Account::default();
        if let Some((earlier, _)) =
            earlier.filter(|(earlier, _)| earlier.reading.to_string() != source.reading.to_string())
        {
            account.warnings.push(format!(
                "the records that were already present keep their first reading ({}). `eventcloud reread` changes it",
                earlier.reading
            ));
        }
        let preparer = self.preparer(&row, earlier.map_or(0, |(_, records)| records), plan.skips_duplicates);
        let size = plan.most_records.map_or(BATCH_RECORDS, |most| most.div_ceil(most.div_ceil(BATCH_RECORDS)));
        let read = chunks(source.detected.open(progress, "Importing")?, size)
            .take(plan.most_records.map_or(usize::MAX, |most| most.div_ceil(size)));
        let outcome = self.run_stages(read, preparer, &mut row, &mut account, progress);
        let is_unusable = account.counts.added + account.counts.duplicates == 0;
        let first_rejected = account.first_rejected.first().cloned();
        account.report(source, report);
        outcome?;

        if self.store.source(row.id).is_some() {
            row.is_complete = true;
            self.store.append(&row, &Addition::new(Batch::default(), &Provenance::default(), Vec::new())?)?;
        }
        match first_rejected.filter(|_| is_unusable) {
            Some(first) => Err(Error::input(
                name,
                Some(first.line),
                format!("no record was usable; the first because {}", first.reason),
            )),
            None => Ok(()),
        }
    }

    /// The row of the `earlier` source, if that is this one and `may_continue`. Otherwise a new row.
    pub(super) fn row_for(
        &self,
        source: &Surveyed,
        earlier: Option<&SourceRow>,
        may_continue: impl Fn(&SourceRow) -> bool,
    ) -> Result<SourceRow> {
        let (name, reading) = (source.detected.source.name(), &source.reading);
        if let Some(same) = earlier.filter(|row| may_continue(row) && row.name == name && row.reading == *reading) {
            return Ok(same.clone());
        }
        let id = self.store.next_source_id()?.max(self.promised_id + 1);
        let lineage = earlier.map_or(id, |row| row.lineage);
        Ok(SourceRow { id, name: name.to_owned(), lineage, reading: reading.clone(), ..SourceRow::default() })
    }

    pub(super) fn preparer(&self, row: &SourceRow, known: u64, skips_overlap: bool) -> Preparer {
        Preparer {
            source: row.clone(),
            model: self.instances.model.clone(),
            attributes: self.store.catalog.attributes.iter().collect(),
            tally: TimeTally::default(),
            fingerprint: Fingerprint::default(),
            known,
            overlap: Overlap::new(&self.archive, &self.store, skips_overlap),
            skips_overlap,
        }
    }

    /// `passed` is how many records of the source came before these.
    pub(super) fn store_prepared(&mut self, row: &mut SourceRow, prepared: &Prepared, passed: u64) -> Result<()> {
        // A resumed source has counted its duplicates already, as what they were then.
        let recounted = prepared.counts.duplicates.min(row.counts.read.saturating_sub(passed));
        row.counts += RecordCounts {
            read: prepared.counts.read - recounted,
            duplicates: prepared.counts.duplicates - recounted,
            ..prepared.counts
        };
        if prepared.counts.read > prepared.counts.duplicates {
            row.marks.clone_from(&prepared.marks);
            self.store.append(row, &prepared.addition)?;
            self.deliver(&prepared.addition.batch)?;
        }
        Ok(())
    }

    fn run_stages(
        &mut self,
        mut read: impl Iterator<Item = Result<Records>> + Send,
        mut preparer: Preparer,
        row: &mut SourceRow,
        account: &mut Account,
        progress: &Progress,
    ) -> Result<()> {
        thread::scope(|scope| {
            // The channels are short, which bounds memory. A stage ends when the one after it hangs up.
            let (to_preparer, from_reader) = sync_channel(1);
            let (to_store, from_preparer) = sync_channel(1);
            scope.spawn(move || read.all(|records| to_preparer.send(records).is_ok()));
            scope.spawn(move || {
                from_reader
                    .into_iter()
                    .all(|records| to_store.send(records.and_then(|records| preparer.prepare(records))).is_ok())
            });
            for prepared in from_preparer {
                progress.check()?;
                let prepared = prepared?;
                self.store_prepared(row, &prepared, account.counts.read)?;
                account.add(prepared);
            }
            Ok(())
        })
    }
}

impl Account {
    fn add(&mut self, prepared: Prepared) {
        self.counts += prepared.counts;
        self.tally = prepared.tally;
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

    fn report(mut self, source: &Surveyed, report: &mut ImportReport) {
        let name = source.detected.source.name();

        let mut warnings = source.warnings.clone();
        warnings.append(&mut self.warnings);
        if self.unreported_warnings > 0 {
            warnings.push(format!("{} of this kind left out", counted(self.unreported_warnings, "more remark")));
        }
        warnings.extend(self.tally.warnings(&source.reading));
        if self.overlapping > 0 && (self.overlapping * 2 >= self.counts.added || self.overlapping >= 1000) {
            let events = counted(self.overlapping, "event");
            warnings.push(format!("{events} or more equal ones from earlier imports, and were kept. To leave them out, remove this source and import it with --skip-duplicates"));
        }
        if let Some(first) = self.first_rejected.first() {
            warnings.push(format!(
                "{} rejected, first on line {}: {}",
                counted(self.counts.rejected, "record"),
                first.line,
                first.reason
            ));
        }
        warnings.into_iter().for_each(|warning| report.warn(format!("{name}: {warning}")));
        report.counts += self.counts;
        report
            .first_rejected
            .extend(self.first_rejected.into_iter().take(REPORTED_REJECTIONS - report.first_rejected.len()));
        report.sources.push(SourceReport {
            name: name.to_owned(),
            reading: source.reading.to_string(),
            counts: self.counts,
        });
    }
}
