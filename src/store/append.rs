//! Adds to the store, one transaction a batch.

use std::ops::Range;

use rayon::prelude::*;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::seal::Seal;
use super::{RejectedRecord, SourceRow, Store, codec, database, sources};
use crate::error::{Error, Result};
use crate::event::{Batch, Column, ColumnOrigin, Interner, Position};
use crate::progress::lock;

/// Instance numbers share 32 bits with a flag.
const MAX_EVENTS: usize = (Position::MAX / 2) as usize;

/// What ties a batch to its source. With it, the records can be interpreted again without the file.
#[derive(Default, Serialize, Deserialize)]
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
pub(crate) struct Addition {
    pub batch: Batch,
    pub rejected: Vec<RejectedRecord>,
    head: Vec<u8>,
    provenance: Vec<u8>,
    columns: Vec<Vec<u8>>,
}

impl Addition {
    pub fn new(batch: Batch, provenance: &Provenance, rejected: Vec<RejectedRecord>) -> Result<Self> {
        let columns = batch.columns.par_iter().map(codec::encode).collect::<Result<_>>()?;
        Ok(Self { head: codec::encode(&batch.head)?, provenance: codec::encode(provenance)?, columns, batch, rejected })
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
}

pub(super) fn insert_batch(
    connection: &Connection,
    parts: Parts,
    first_id: u64,
    addition: &Addition,
) -> Result<BatchRow> {
    // Ids rise by chance steps, so that two copies of an archive which have grown apart never agree on their last.
    let last = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'batches'";
    let id = connection.query_row(last, [], |row| row.get::<_, i64>(0))? + fastrand::i64(1..1 << 20);
    let Batch { head, columns } = &addition.batch;
    let is_plain = head.columns.iter().all(|column| column.origin != ColumnOrigin::Displaced);
    let weight = is_plain.then(|| columns.iter().map(Column::bytes).sum::<usize>() as i64);
    let mixed = (parts.len() > 1).then(|| codec::encode(&parts)).transpose()?;
    connection.execute(
        "INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?)",
        (id, parts[0].0, first_id as i64, &addition.head, &addition.provenance, weight, mixed),
    )?;
    for (number, data) in (0_i64..).zip(&addition.columns) {
        connection.prepare_cached("INSERT INTO columns VALUES (?, ?, ?)")?.execute((id, number, data))?;
    }
    Ok(BatchRow { id, first_id, parts, weight })
}

impl Store {
    /// Stores the addition together with its source's new counts and marks, so that after a crash they agree.
    pub fn append(&mut self, source: &SourceRow, addition: &Addition) -> Result<()> {
        let events = addition.batch.len();
        if self.len() + events > MAX_EVENTS {
            return Err(Error::Request(
                "an archive holds at most 2,147,483,647 events. Import the rest into a second archive".into(),
            ));
        }
        let mut connection = lock(&self.connection);
        let transaction = database::begin_writing(&mut connection)?;
        sources::save(&transaction, source)?;
        for RejectedRecord { line, reason, raw, .. } in &addition.rejected {
            transaction.prepare_cached("INSERT INTO rejected VALUES (?, ?, ?, ?)")?.execute((
                source.id,
                *line as i64,
                reason,
                raw,
            ))?;
        }
        if !addition.rejected.is_empty() {
            Seal::REJECTED.extend(&transaction, addition.rejected.len())?;
        }
        let first_id: i64 = database::setting(&transaction, "next_event")?;
        let mut row = None;
        if events > 0 {
            database::set_setting(&transaction, "next_event", first_id + events as i64)?;
            row = Some(insert_batch(&transaction, vec![(source.id, events as u32)], first_id as u64, addition)?);
        }
        transaction.commit()?;
        drop(connection);

        match self.sources.binary_search_by_key(&source.id, |known| known.id) {
            Ok(known) => self.sources[known].clone_from(source),
            Err(place) => self.sources.insert(place, source.clone()),
        }
        row.iter().for_each(|row| self.admit(row, &addition.batch.head));
        Ok(())
    }
}
