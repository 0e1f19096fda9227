//! Recognises a file that was imported before: the same, renamed, grown, or interrupted.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::survey::Surveyed;
use super::{BATCH_RECORDS, chunks};
use crate::error::Result;
use crate::format::Record;
use crate::progress::Progress;
use crate::sorting::Arrange;
use crate::store::{Mark, SourceRow};

/// Follows the records of a source, and keeps the marks by which it will be known again.
#[derive(Default)]
pub(super) struct Fingerprint {
    at_end: Mark,
    /// A half-written last line is rejected now and whole later, so a grown file agrees only up to here.
    at_last_accepted: Option<Mark>,
    /// Likewise for a last record that was accepted but may yet grow, such as a stack trace.
    before_unfinished: Option<Mark>,
    before_last: Mark,
    /// After 4, 16, 64 records and so on.
    checkpoints: Vec<Mark>,
}

impl Fingerprint {
    pub fn add(&mut self, record: Record<'_>) {
        if record.supersedes() {
            self.at_end = self.before_last;
        }
        self.before_last = self.at_end;
        let digest = record.digest(self.at_end.digest);
        let first = if self.at_end.records == 0 { digest } else { self.at_end.first };
        self.before_unfinished = (record.is_unfinished() && self.at_end.records > 0).then(|| {
            let text = record.joined_text();
            Mark { unfinished: Some((text.len(), xxh3_64(text.as_bytes()))), ..self.at_end }
        });
        self.at_end = Mark { first, records: self.at_end.records + 1, digest, ..Mark::default() };
        // One record late, when the one before can no longer be superseded.
        if self.before_last.records == 4 << (2 * self.checkpoints.len()) {
            self.checkpoints.push(Mark { is_checkpoint: true, ..self.before_last });
        }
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
        marks.extend(self.before_unfinished);
        marks.extend(self.checkpoints.iter().filter(|_| self.at_last_accepted.is_some()));
        marks
    }
}

/// What the archive knows of a source's beginning.
#[derive(Default)]
pub(super) struct Beginning<'a> {
    /// The earlier source that holds the longest beginning of this one, and how many records that is.
    pub known: Option<(&'a SourceRow, u64)>,
    /// An earlier source with more records, of which this one seems to be the first part.
    pub longer: Option<&'a SourceRow>,
}

pub(super) fn known_beginning<'a>(
    source: &Surveyed,
    earlier: &'a [SourceRow],
    progress: &Progress,
) -> Result<Beginning<'a>> {
    let marks = earlier.iter().flat_map(|row| row.marks.iter().map(move |mark| (*mark, row)));
    let mut candidates: Vec<_> = marks.filter(|(mark, _)| mark.first == source.first_digest).collect();
    candidates.arrange_by_key(|(mark, _)| std::cmp::Reverse((mark.records, mark.unfinished.is_some())));
    if candidates.is_empty() {
        return Ok(Beginning::default());
    }
    let (mut fingerprint, mut longest) = (Fingerprint::default(), None);
    // For each earlier source, whether this one agrees with the last of its marks that it reaches.
    let mut agrees = foldhash::HashMap::default();
    // A fault in the file only ends the comparison. The import meets it again, and reports it.
    for records in chunks(source.open(progress, "Comparing")?, BATCH_RECORDS).map_while(Result::ok) {
        progress.check()?;
        for record in records.iter() {
            while let Some((mark, row)) =
                candidates.pop_if(|(mark, _)| mark.records == fingerprint.records() && mark.unfinished.is_some())
            {
                let is_continued =
                    |(length, hash)| record.joined_text().as_bytes().get(..length).map(xxh3_64) == Some(hash);
                longest = (mark.digest == fingerprint.at_end.digest && mark.unfinished.is_some_and(is_continued))
                    .then_some((row, mark.records))
                    .or(longest);
            }
            fingerprint.add(record);
            while let Some((mark, row)) =
                candidates.pop_if(|(mark, _)| mark.records == fingerprint.records() && mark.unfinished.is_none())
            {
                agrees.insert(row.id, mark.digest == fingerprint.at_end.digest);
                longest = (mark == fingerprint.at_end).then_some((row, mark.records)).or(longest);
            }
        }
        if candidates.is_empty() {
            break;
        }
    }
    let is_like = |row: &&SourceRow| agrees.get(&row.id).copied().unwrap_or(source.has_telling_beginning());
    let longer =
        candidates.iter().filter(|(mark, _)| mark.records > fingerprint.records()).map(|(_, row)| *row).find(is_like);
    Ok(Beginning { known: longest, longer })
}

/// An earlier import of this very file whose records all come again further down, as they do where the newest
/// stand first, and where they are now.
pub(super) fn known_later<'a>(
    source: &Surveyed,
    earlier: &'a [SourceRow],
    progress: &Progress,
) -> Result<Option<(&'a SourceRow, Range<u64>)>> {
    let is_version = |row: &&SourceRow| row.name == source.detected.source.name() && row.is_complete;
    let whole = |row: &'a SourceRow| {
        let ends = row.marks.iter().filter(|mark| !mark.is_checkpoint && mark.unfinished.is_none());
        Some((row, *ends.max_by_key(|mark| mark.records)?))
    };
    // Records without a time may well be equal by chance.
    let Some((row, mark)) =
        earlier.iter().rfind(is_version).filter(|row| row.reading.time_field.is_some()).and_then(whole)
    else {
        return Ok(None);
    };
    let (mut passed, mut run) = (0, None);
    for records in chunks(source.open(progress, "Comparing")?, BATCH_RECORDS).map_while(Result::ok) {
        progress.check()?;
        for record in records.iter() {
            run = run.or_else(|| (record.digest(0) == mark.first).then(Fingerprint::default));
            run.iter_mut().for_each(|run| run.add(record));
            passed += 1;
            if run.take_if(|run| run.records() == mark.records).is_some_and(|run| run.at_end == mark) {
                return Ok(Some((row, passed - mark.records..passed)));
            }
        }
    }
    Ok(None)
}
