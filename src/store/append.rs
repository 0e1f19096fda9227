//! Adds to the store, one transaction a batch.

use std::ops::Range;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::rows::{self, Numbering, RowKind};
use super::seal::Seal;
use super::{RejectedRecord, SourceRow, Store, codec, database, sources};
use crate::error::{Error, Result};
use crate::event::{Batch, Column, ColumnOrigin, Interner, Position};
use crate::parallel::ParMap;
use crate::progress::lock;

/// Instance numbers share 32 bits with a flag.
const MAX_EVENTS: usize = (Position::MAX / 2) as usize;

/// What ties a batch to its source. With it, the records can be interpreted again without the file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Provenance {
    /// Where each event begins.
    #[serde(with = "crate::event::deltas")]
    pub lines: Vec<u64>,
    /// The fields that became type and time, as they were written. An element's name has the name "".
    pub consumed: Vec<(String, Column)>,
}

impl Provenance {
    pub(super) fn is_sound(&self, rows: usize) -> bool {
        self.lines.len() == rows && self.consumed.iter().all(|(_, column)| column.is_sound(rows))
    }

    /// Some rows of each part, one part after another.
    pub(super) fn gather(parts: &[(&Self, Range<usize>)]) -> Self {
        let names: Interner =
            parts.iter().flat_map(|(part, _)| &part.consumed).map(|(name, _)| name.as_str()).collect();
        let column = |name: &str| {
            let own = parts.iter().map(|(part, rows)| {
                (part.consumed.iter().find(|(own, _)| own == name).map(|(_, column)| column), rows.clone())
            });
            (name.to_owned(), Column::gather(own))
        };
        Self {
            lines: parts.iter().flat_map(|(part, rows)| &part.lines[rows.clone()]).copied().collect(),
            consumed: names.iter().map(column).collect(),
        }
    }
}

/// A batch with its stored form, which is made before the database is locked.
#[derive(Default)]
pub(crate) struct Addition {
    pub batch: Batch,
    pub rejected: Vec<RejectedRecord>,
    /// The stored form of the rows that the events were made of, if they are shaped.
    pub rows: Option<Vec<u8>>,
    pub numbering: Option<Numbering>,
    /// The stored form of the records that were skipped as duplicates.
    pub skipped: Option<Vec<u8>>,
    /// The batch of skipped records that this is made of.
    pub restores: Option<i64>,
    head: Vec<u8>,
    provenance: Vec<u8>,
    columns: Vec<Vec<u8>>,
}

impl Addition {
    pub fn new(batch: Batch, provenance: &Provenance, rejected: Vec<RejectedRecord>) -> Result<Self> {
        let columns = batch.columns.iter().par_map(codec::encode).collect::<Result<_>>()?;
        let (head, provenance) = (codec::encode(&batch.head)?, codec::encode(provenance)?);
        Ok(Self { head, provenance, columns, batch, rejected, ..Self::default() })
    }

    /// Roughly how much it adds to the database.
    pub fn bytes(&self) -> usize {
        let blocks = self.columns.iter().chain(&self.rows).chain(&self.skipped).chain([&self.head, &self.provenance]);
        blocks.map(Vec::len).chain(self.rejected.iter().map(|record| record.raw.len() + 100)).sum()
    }
}

/// The sources of a batch's events: for each run of them, its source and its length.
pub(super) type Parts = Vec<(i64, u32)>;

/// A batch's row in the database, but for its blocks.
pub(super) struct BatchRow {
    pub id: i64,
    pub first_id: u64,
    pub parts: Parts,
    /// Its size in memory. `None` if it must not be merged with others.
    pub weight: Option<i64>,
    /// Where it stands in import order, if not at its first id.
    pub place: Option<i64>,
    /// The ids that it leaves out, counted from its first: those of replaced rows.
    pub holes: Vec<u32>,
}

impl BatchRow {
    pub fn new(parts: Parts, first_id: u64) -> Self {
        Self { id: 0, first_id, parts, weight: None, place: None, holes: Vec::new() }
    }
}

/// Gives `row` its id and its weight.
pub(super) fn insert_batch(connection: &Connection, row: BatchRow, addition: &Addition) -> Result<BatchRow> {
    // Ids rise by chance steps, so that two copies of an archive which have grown apart never agree on their last.
    let last = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'batches'";
    let id = connection.prepare_cached(last)?.query_row([], |row| row.get::<_, i64>(0))? + fastrand::i64(1..1 << 20);
    let (Batch { head, columns }, BatchRow { first_id, parts, place, holes, .. }) = (&addition.batch, &row);
    let is_plain =
        place.is_none() && holes.is_empty() && head.columns.iter().all(|own| own.origin != ColumnOrigin::Displaced);
    let weight = is_plain.then(|| columns.iter().map(Column::bytes).sum::<usize>() as i64);
    let mixed = (parts.len() > 1).then(|| codec::encode(parts)).transpose()?;
    let holes = (!holes.is_empty()).then(|| codec::encode(holes)).transpose()?;
    let values = (id, parts[0].0, *first_id as i64, &addition.head, &addition.provenance, weight, mixed, place, holes);
    connection.prepare_cached("INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(values)?;
    for (number, data) in (0_i64..).zip(&addition.columns) {
        connection.prepare_cached("INSERT INTO columns VALUES (?, ?, ?)")?.execute((id, number, data))?;
    }
    Ok(BatchRow { id, weight, ..row })
}

impl Store {
    /// Stores the addition together with its source's new counts and marks, so that after a crash they agree.
    /// It is durable once commits are released.
    pub fn append(&mut self, source: &mut SourceRow, addition: &Addition) -> Result<()> {
        if self.len() + addition.batch.len() > MAX_EVENTS {
            return Err(Error::Request(
                "an archive holds at most 2,147,483,647 events. Import the rest into a second archive".into(),
            ));
        }
        self.hold_commits()?;
        let row = insert(&lock(&self.connection), source, addition)?;
        match self.sources.binary_search_by_key(&source.id, |known| known.id) {
            Ok(known) => self.sources[known].clone_from(source),
            Err(place) => {
                self.sources.insert(place, source.clone());
                self.source_names.take();
            }
        }
        row.iter().for_each(|row| self.admit(row, &addition.batch.head));
        Ok(())
    }
}

fn insert(connection: &Connection, source: &mut SourceRow, addition: &Addition) -> Result<Option<BatchRow>> {
    let events = addition.batch.len();
    // Rows without events take an id too, which is their place should they ever become events.
    let first_id = database::reserve_ids(connection, events.max(addition.rows.iter().len()) as i64)?;
    if addition.rows.is_some() {
        source.state.place.get_or_insert(first_id as i64);
    }
    sources::save(connection, source)?;
    for RejectedRecord { line, reason, raw, .. } in &addition.rejected {
        let values = (source.id, *line as i64, reason, raw);
        connection.prepare_cached("INSERT INTO rejected VALUES (?, ?, ?, ?)")?.execute(values)?;
    }
    if !addition.rejected.is_empty() {
        Seal::REJECTED.extend(connection, addition.rejected.len())?;
    }
    if let Some(own) = &addition.rows {
        let first = addition.numbering.clone().filter(|_| events > 0).map(|numbering| (numbering, first_id));
        rows::insert(connection, source.id, RowKind::Shaped, own, first)?;
    }
    if let Some(skipped) = &addition.skipped {
        rows::insert(connection, source.id, RowKind::Skipped, skipped, None)?;
    }
    if let Some(restored) = addition.restores {
        connection.execute("DELETE FROM rows WHERE id = ?", [restored])?;
    }
    let row = BatchRow::new(vec![(source.id, events as u32)], first_id);
    (events > 0).then(|| insert_batch(connection, row, addition)).transpose()
}
