//! Recognises a file that was imported before: the same, renamed, grown, or interrupted.

use super::survey::Surveyed;
use super::{BATCH_RECORDS, chunks};
use crate::error::Result;
use crate::format::{Record, Records};
use crate::progress::Progress;
use crate::store::{Mark, SourceRow};

pub(super) fn first_digest(records: &Records) -> Option<u64> {
    records.iter().next().map(|record| record.digest(0))
}

/// Follows the records of a source, and keeps the marks by which it will be known again.
#[derive(Default)]
pub(super) struct Fingerprint {
    at_end: Mark,
    /// A half-written last line is rejected now and whole later, so a grown file agrees only up to here.
    at_last_accepted: Option<Mark>,
}

impl Fingerprint {
    pub fn add(&mut self, record: Record<'_>) {
        let digest = record.digest(self.at_end.digest);
        let first = if self.at_end.records == 0 { digest } else { self.at_end.first };
        self.at_end = Mark { first, records: self.at_end.records + 1, digest };
        if record.rejection().is_none() {
            self.at_last_accepted = Some(self.at_end);
        }
    }

    pub fn records(&self) -> u64 {
        self.at_end.records
    }

    /// None while no record was usable: such a file should fail again, not pass as a duplicate.
    pub fn marks(&self) -> Vec<Mark> {
        let mut marks: Vec<Mark> = self.at_last_accepted.iter().flat_map(|&accepted| [accepted, self.at_end]).collect();
        marks.dedup();
        marks
    }
}

/// The earlier source that holds the longest beginning of this one, and how many records that is.
pub(super) fn longest_known_beginning<'a>(
    source: &Surveyed,
    earlier: &'a [SourceRow],
    progress: &Progress,
) -> Result<Option<(&'a SourceRow, u64)>> {
    let marks = earlier.iter().flat_map(|row| row.marks.iter().map(move |mark| (*mark, row)));
    let mut candidates: Vec<_> = marks.filter(|(mark, _)| mark.first == source.first_digest).collect();
    candidates.sort_by_key(|(mark, _)| std::cmp::Reverse(mark.records));
    if candidates.is_empty() {
        return Ok(None);
    }
    let (mut fingerprint, mut longest) = (Fingerprint::default(), None);
    // A fault in the file only ends the comparison. The import meets it again, and reports it.
    for records in chunks(source.detected.open(progress, "Comparing")?, BATCH_RECORDS).map_while(Result::ok) {
        progress.check()?;
        for record in records.iter() {
            fingerprint.add(record);
            while let Some((mark, row)) = candidates.pop_if(|(mark, _)| mark.records == fingerprint.records()) {
                longest = (mark == fingerprint.at_end).then_some((row, mark.records)).or(longest);
            }
        }
        if candidates.is_empty() {
            break;
        }
    }
    Ok(longest)
}
