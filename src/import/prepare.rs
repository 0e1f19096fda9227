//! Makes a run of records ready for the store, and sets aside those that must not go in.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use foldhash::HashSet;

use super::duplicates::Fingerprint;
use super::extract::extract;
use super::interpret::{Interpreter, TimeTally};
use super::overlap::Overlap;
use super::shape::{Identities, ShapeTally, Shaper};
use super::validate::violations;
use crate::error::Result;
use crate::event::{Interner, Reading};
use crate::format::{Record, Records};
use crate::model::Model;
use crate::sorting::Arrange;
use crate::store::{Addition, Mark, RecordCounts, RejectedRecord, RowBatch, SourceRow};
use crate::warning::Warning;
use crate::wording::grouped;

const MOST_ATTRIBUTES: usize = 20_000;

pub(super) struct Prepared {
    pub addition: Addition,
    pub counts: RecordCounts,
    /// Added events that equal earlier ones.
    pub overlapping: u64,
    pub marks: Vec<Mark>,
    pub tally: TimeTally,
    pub shaping: ShapeTally,
    pub warnings: Vec<Warning>,
}

/// Records, perhaps with the rows that they make if none but the rejected ones is set aside.
pub(super) struct Draft {
    records: Records,
    rows: Option<(RowBatch, TimeTally)>,
}

impl From<Records> for Draft {
    fn from(records: Records) -> Self {
        Self { records, rows: None }
    }
}

fn interpret(
    reading: &Reading,
    lineage: i64,
    records: &Records,
    chosen: &[Record<'_>],
) -> Result<(RowBatch, TimeTally)> {
    let mut interpreter = Interpreter::new(reading, lineage)?;
    let (batch, provenance) = interpreter.batch(records, chosen);
    Ok((RowBatch { batch, provenance }, interpreter.tally))
}

pub(super) struct Preparer {
    /// The source as it was when the reading began.
    pub source: SourceRow,
    pub model: Model,
    pub shaper: Shaper,
    /// The archive's, and those that this source has brought.
    pub attributes: Interner,
    pub tally: TimeTally,
    pub fingerprint: Fingerprint,
    /// How many of the first records the archive has already.
    pub known: u64,
    /// Later records that it has already, in a file that grows at the top.
    pub known_later: Range<u64>,
    pub overlap: Overlap,
    pub skips_overlap: bool,
    /// Of the rows so far, where later ones replace them.
    pub identities: Option<Identities>,
}

impl Preparer {
    /// Does the part of the work that needs no earlier records, and so can run on any core.
    pub fn drafter(&self) -> impl Fn(Records) -> Draft + Send + Sync + use<> {
        let (reading, lineage) = (self.source.reading.clone(), self.source.lineage);
        let is_all_new = self.known == 0 && self.known_later.is_empty();
        move |records| {
            let sound = Vec::from_iter(records.iter().filter(|record| record.rejection().is_none()));
            let rows = is_all_new.then(|| interpret(&reading, lineage, &records, &sound).ok()).flatten();
            Draft { records, rows }
        }
    }

    pub fn prepare(&mut self, Draft { records, rows }: Draft) -> Result<Prepared> {
        let (mut accepted, mut rejected) = self.sift(&records);
        let interpret = |chosen: &[Record<'_>]| interpret(&self.source.reading, self.source.lineage, &records, chosen);
        // A shaped table has its patterns extracted when its events are made.
        let extractions = if self.source.has_rows() { &[] } else { self.model.extractions.as_slice() };
        let drafted = rows.filter(|(rows, _)| rows.batch.len() == accepted.len());
        let (mut rows, mut tally) = drafted.map_or_else(|| interpret(&accepted), Ok)?;

        // Rows with an identity are meant to come again.
        let mut dropped = match self.identities {
            Some(_) => HashSet::default(),
            None => self.overlap.known_rows(&rows.batch, self.source.reading.signature)?,
        };
        let overlapping = if self.skips_overlap { 0 } else { dropped.drain().count() as u64 };
        let skipped = Vec::from_iter((0..accepted.len()).filter(|row| dropped.contains(row)).map(|row| accepted[row]));
        extract(&mut rows.batch, extractions);
        for (row, reason) in
            violations(&rows.batch, &self.model.types).into_iter().filter(|(row, _)| dropped.insert(*row))
        {
            rejected.push(rejection(&self.source, accepted[row], &reason, accepted[row].as_text()));
        }
        let skipped = (!skipped.is_empty()).then(|| interpret(&skipped)?.0.encode()).transpose()?;
        if !dropped.is_empty() {
            accepted = (0..accepted.len()).filter(|row| !dropped.contains(row)).map(|row| accepted[row]).collect();
            rejected.arrange_by_key(|record| record.line);
            (rows, tally) = interpret(&accepted)?;
            extract(&mut rows.batch, extractions);
        }
        let untimed = tally.untimed;
        self.tally.merge(tally);

        let [read, added, refused] = [records.len(), accepted.len(), rejected.len()].map(|count| count as u64);
        let mut shaping = ShapeTally::default();
        let mut addition = if self.source.has_rows() && added > 0 {
            self.shaped(&rows, &mut shaping)?
        } else {
            self.shaper.enrich(&mut rows, &mut shaping);
            (shaping.counts.events, shaping.counts.untimed) = (added, untimed);
            Addition::new(rows.batch, &rows.provenance, Vec::new())?
        };
        (addition.rejected, addition.skipped) = (rejected, skipped);
        Ok(Prepared {
            addition,
            counts: RecordCounts {
                read,
                added,
                duplicates: read - added - refused,
                rejected: refused,
                ..shaping.counts
            },
            overlapping,
            marks: self.fingerprint.marks(),
            tally: self.tally.clone(),
            shaping,
            warnings: records.warnings,
        })
    }

    /// The records that are new and sound, and those that are new and rejected.
    fn sift<'r>(&mut self, records: &'r Records) -> (Vec<Record<'r>>, Vec<RejectedRecord>) {
        let (mut accepted, mut rejected) = (Vec::new(), Vec::new());
        let has_room = add_names(&mut self.attributes, records.names.iter());
        for record in records.iter() {
            self.fingerprint.add(record);
            let number = self.fingerprint.records() - 1;
            let names = record.fields().map(|field| records.names.get(field.name));
            match record.rejection() {
                _ if (number < self.known || self.known_later.contains(&number)) && !record.supersedes() => {}
                Some((reason, raw)) => rejected.push(rejection(&self.source, record, reason, raw.clone())),
                None if has_room || add_names(&mut self.attributes, names) => accepted.push(record),
                None => rejected.push(rejection(&self.source, record, &too_many_attributes(), record.as_text())),
            }
        }
        (accepted, rejected)
    }

    /// The events of rows that are kept. The rows that these replace are taken out later, all at once.
    fn shaped(&mut self, rows: &RowBatch, tally: &mut ShapeTally) -> Result<Addition> {
        let shaped = self.shaper.events(rows, &self.source, &FixedBitSet::new(), tally)?;
        let shape = self.shaper.shape_of(&self.source);
        if let Some((known, shape)) = self.identities.as_mut().zip(shape) {
            tally.counts.replaced = known.add(&Identities::of(&rows.batch, &rows.provenance, shape));
        }
        let mut addition = Addition::new(shaped.events.batch, &shaped.events.provenance, Vec::new())?;
        (addition.rows, addition.numbering) = (Some(rows.encode()?), Some(shaped.numbering));
        Ok(addition)
    }
}

fn rejection(source: &SourceRow, record: Record<'_>, reason: &str, raw: String) -> RejectedRecord {
    RejectedRecord { file: source.name.clone(), line: record.line(), reason: reason.to_owned(), raw }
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
