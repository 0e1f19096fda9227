//! Moves one source into the store. Reading, interpreting and storing overlap, each on its own thread.

use std::sync::mpsc::sync_channel;
use std::thread;

use super::duplicates::{Fingerprint, longest_known_beginning};
use super::interpret::{Interpreter, TimeTally};
use super::survey::Surveyed;
use super::{BATCH_RECORDS, ImportReport, Pipeline, SourceReport, chunks};
use crate::error::{Error, Result};
use crate::event::Batch;
use crate::format::Records;
use crate::progress::Progress;
use crate::store::{Addition, Mark, RecordCounts, RejectedRecord, SourceRow};
use crate::wording::{counted, shortened};

const REPORTED_REJECTIONS: usize = 20;
/// A file can have a remark on every line; more than this many are only counted.
const REPORTED_WARNINGS: usize = 12;

/// A batch that is ready for the store.
struct Prepared {
    addition: Addition,
    counts: RecordCounts,
    marks: Vec<Mark>,
    tally: TimeTally,
    warnings: Vec<String>,
}

struct Preparer<'a> {
    name: &'a str,
    interpreter: Interpreter<'a>,
    fingerprint: Fingerprint,
    /// How many of the first records the archive has already.
    known: u64,
}

impl Preparer<'_> {
    fn prepare(&mut self, records: Records) -> Result<Prepared> {
        let (mut accepted, mut rejected) = (Vec::new(), Vec::new());
        for record in records.iter() {
            self.fingerprint.add(record);
            match record.rejection() {
                _ if self.fingerprint.records() <= self.known => {}
                Some((reason, raw)) => rejected.push(RejectedRecord {
                    file: self.name.to_owned(),
                    line: record.line(),
                    reason: reason.clone(),
                    raw: raw.clone(),
                }),
                None => accepted.push(record),
            }
        }
        let untimed_before = self.interpreter.tally.untimed;
        let batch = self.interpreter.batch(&records, &accepted);
        let tally = self.interpreter.tally.clone();
        let (read, added) = (records.len() as u64, accepted.len() as u64);
        let counts = RecordCounts {
            read,
            added,
            duplicates: read - added - rejected.len() as u64,
            rejected: rejected.len() as u64,
            untimed: tally.untimed - untimed_before,
        };
        let addition = Addition::new(batch, accepted.iter().map(|record| record.line()).collect(), rejected)?;
        Ok(Prepared { addition, counts, marks: self.fingerprint.marks(), tally, warnings: records.warnings })
    }
}

/// What has become of a source so far.
#[derive(Default)]
struct Account {
    counts: RecordCounts,
    tally: TimeTally,
    warnings: Vec<String>,
    unreported_warnings: u64,
    first_rejected: Vec<RejectedRecord>,
}

impl Pipeline {
    pub(super) fn transfer(&mut self, source: &Surveyed, report: &mut ImportReport, progress: &Progress) -> Result<()> {
        let name = source.detected.source.name();
        let earlier = longest_known_beginning(source, &self.store.sources, progress)?;
        let known = earlier.map_or(0, |(_, records)| records);
        let mut row = match earlier {
            Some((interrupted, _))
                if !interrupted.is_complete && interrupted.name == name && interrupted.reading == source.reading =>
            {
                interrupted.clone()
            }
            _ => {
                let id = self.store.next_source_id()?;
                SourceRow {
                    id,
                    name: name.to_owned(),
                    lineage: earlier.map_or(id, |(row, _)| row.lineage),
                    reading: source.reading.clone(),
                    ..SourceRow::default()
                }
            }
        };
        let mut account = Account::default();
        if let Some((earlier, _)) = earlier.filter(|(earlier, _)| {
            earlier.reading.to_string() != source.reading.to_string() || earlier.reading.zone != source.reading.zone
        }) {
            account.warnings.push(format!(
                "the records that were already present keep their first reading ({}; zone {})",
                earlier.reading, earlier.reading.zone
            ));
        }
        let preparer = Preparer {
            name,
            interpreter: Interpreter::new(&source.reading, row.lineage)?,
            fingerprint: Fingerprint::default(),
            known,
        };
        let outcome = self.run_stages(source, preparer, &mut row, &mut account, progress);
        let is_unusable = account.counts.added + account.counts.duplicates == 0;
        let first_rejected = account.first_rejected.first().cloned();
        account.report(source, report);
        outcome?;

        if self.store.source(row.id).is_some() {
            row.is_complete = true;
            self.store.append(&row, &Addition::new(Batch::default(), Vec::new(), Vec::new())?)?;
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

    fn run_stages(
        &mut self,
        source: &Surveyed,
        mut preparer: Preparer<'_>,
        row: &mut SourceRow,
        account: &mut Account,
        progress: &Progress,
    ) -> Result<()> {
        let mut read = chunks(source.detected.open(progress, "Importing")?, BATCH_RECORDS);
        thread::scope(|scope| {
            // The channels are short, which bounds memory. A stage ends when the one after it hangs up.
            let (to_preparer, from_reader) = sync_channel(1);
            let (to_store, from_preparer) = sync_channel(1);
            scope.spawn(move || drop(read.try_for_each(|records| to_preparer.send(records))));
            scope.spawn(move || {
                drop(
                    from_reader
                        .into_iter()
                        .try_for_each(|records| to_store.send(records.and_then(|records| preparer.prepare(records)))),
                )
            });
            for prepared in from_preparer {
                progress.check()?;
                let prepared = prepared?;
                // A resumed source has counted its duplicates already, as what they were then.
                let recounted = prepared.counts.duplicates.min(row.counts.read.saturating_sub(account.counts.read));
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
        let TimeTally { untimed, first_unreadable, has_local_times, ambiguous, first_ambiguous_line } = self.tally;
        let mut warnings = source.warnings.clone();
        warnings.append(&mut self.warnings);
        if self.unreported_warnings > 0 {
            warnings.push(format!("{} of this kind left out", counted(self.unreported_warnings, "more remark")));
        }
        if untimed > 0 {
            let cause = match (first_unreadable, &source.reading.time_field) {
                (Some((line, text)), _) => {
                    format!("`{}` on line {line} is not a time. --time-format sets a layout", shortened(&text, 60))
                }
                (None, Some(field)) => format!("`{field}` is missing or empty there"),
                (None, None) => "no time field was found. --time-field names one".into(),
            };
            warnings.push(format!("{} kept as untimed: {cause}", counted(untimed, "event")));
        }
        if has_local_times && !source.is_zone_given {
            warnings.push("times without a zone were read as UTC. --timezone sets another".into());
        }
        if let Some(line) = first_ambiguous_line {
            let times = counted(ambiguous, "time");
            warnings.push(format!("{times} fell in an hour that daylight saving repeats or skips, first on line {line}; the offset before the change was used"));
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
