//! Makes a run of records ready for the store, and sets aside those that must not go in.

use foldhash::HashSet;

use super::duplicates::Fingerprint;
use super::extract::extract;
use super::interpret::{Interpreter, TimeTally};
use super::overlap::Overlap;
use super::validate::violations;
use crate::error::Result;
use crate::event::{Batch, Interner};
use crate::format::{Record, Records};
use crate::model::Model;
use crate::store::{Addition, Mark, Provenance, RecordCounts, RejectedRecord, SourceRow};
use crate::wording::grouped;

const MOST_ATTRIBUTES: usize = 20_000;

pub(super) struct Prepared {
    pub addition: Addition,
    pub counts: RecordCounts,
    /// Added events that equal earlier ones.
    pub overlapping: u64,
    pub marks: Vec<Mark>,
    pub tally: TimeTally,
    pub warnings: Vec<String>,
}

pub(super) struct Preparer {
    /// The source as it was when the reading began.
    pub source: SourceRow,
    pub model: Model,
    /// The archive's, and those that this source has brought.
    pub attributes: Interner,
    pub tally: TimeTally,
    pub fingerprint: Fingerprint,
    /// How many of the first records the archive has already.
    pub known: u64,
    pub overlap: Overlap,
    pub skips_overlap: bool,
}

impl Preparer {
    pub fn prepare(&mut self, records: Records) -> Result<Prepared> {
        let rejection = |record: Record<'_>, reason: &str, raw: String| RejectedRecord {
            file: self.source.name.clone(),
            line: record.line(),
            reason: reason.to_owned(),
            raw,
        };
        let (mut accepted, mut rejected) = (Vec::new(), Vec::new());
        let has_room = add_names(&mut self.attributes, records.names.iter());
        for record in records.iter() {
            self.fingerprint.add(record);
            match record.rejection() {
                _ if self.fingerprint.records() <= self.known && !record.supersedes() => {}
                Some((reason, raw)) => rejected.push(rejection(record, reason, raw.clone())),
                None if has_room
                    || add_names(&mut self.attributes, record.fields().map(|field| records.names.get(field.name))) =>
                {
                    accepted.push(record)
                }
                None => rejected.push(rejection(record, &too_many_attributes(), record.as_text())),
            }
        }
        let tally_before = self.tally.clone();
        let mut interpreter = Interpreter::new(&self.source.reading, self.source.lineage)?;
        let mut interpret = |accepted: &[Record<'_>]| -> (Batch, Provenance) {
            interpreter.tally = tally_before.clone();
            let (mut batch, provenance) = interpreter.batch(&records, accepted);
            extract(&mut batch, &self.model.extractions);
            (batch, provenance)
        };
        let (mut batch, mut provenance) = interpret(&accepted);

        let mut dropped = self.overlap.known_rows(&batch)?;
        let overlapping = if self.skips_overlap { 0 } else { dropped.drain().count() as u64 };
        for (row, reason) in violations(&batch, &self.model.types).into_iter().filter(|(row, _)| dropped.insert(*row)) {
            rejected.push(rejection(accepted[row], &reason, accepted[row].as_text()));
        }
        if !dropped.is_empty() {
            accepted = accepted
                .into_iter()
                .enumerate()
                .filter(|(row, _)| !dropped.contains(row))
                .map(|(_, record)| record)
                .collect();
            rejected.sort_by_key(|record| record.line);
            (batch, provenance) = interpret(&accepted);
        }

        self.tally = interpreter.tally;
        let tally = self.tally.clone();
        let [read, added, refused] = [records.len(), accepted.len(), rejected.len()].map(|count| count as u64);
        let counts = RecordCounts {
            read,
            added,
            duplicates: read - added - refused,
            rejected: refused,
            untimed: tally.untimed - tally_before.untimed,
        };
        let addition = Addition::new(batch, &provenance, rejected)?;
        Ok(Prepared {
            addition,
            counts,
            overlapping,
            marks: self.fingerprint.marks(),
            tally,
            warnings: records.warnings,
        })
    }
}

/// Adds all of `names`, or none if that would be too many.
fn add_names<'a>(known: &mut Interner, names: impl Iterator<Item = &'a str>) -> bool {
    let new: HashSet<&str> = names.filter(|name| known.find(name).is_none()).collect();
    let fits = new.is_empty() || known.len() + new.len() <= MOST_ATTRIBUTES;
    new.into_iter().filter(|_| fits).for_each(|name| _ = known.intern(name));
    fits
}

fn too_many_attributes() -> String {
    format!(
        "an archive has at most {} attributes. If the names are ids, make them values",
        grouped(MOST_ATTRIBUTES as u64)
    )
}
