//! Reads the blocks of a stored batch, also after a writer has merged it with its neighbours.

use std::ops::Range;
use std::sync::Arc;

use rusqlite::{OptionalExtension, Params, Row};

use super::append::{BatchRow, Parts};
use super::codec::decode_sound;
use super::{Provenance, Store, StoredBatch, database};
use crate::error::{Error, Result};
use crate::event::{Batch, BatchHead, Column, Position};
use crate::parallel::ParMap;
use crate::progress::lock;

pub(super) const SELECT_ROWS: &str = "SELECT id, source, first_event, head, weight, parts, place, holes FROM batches";
/// Batches stand in the order of their ids, but for those that were made anew in the place of others.
pub(super) const IN_IMPORT_ORDER: &str = "ORDER BY coalesce(place, first_event), id";
const SELECT_COLUMN: &str = "SELECT data FROM columns WHERE batch = ? AND number = ?";
const SELECT_PROVENANCE: &str = "SELECT provenance FROM batches WHERE id = ?";

/// Everything that is stored of one batch.
pub(super) struct Whole {
    pub row: BatchRow,
    pub batch: Batch,
    pub provenance: Provenance,
}

/// Reads a row of `SELECT_ROWS`.
pub(super) fn row_and_head(row: &Row<'_>) -> Result<(BatchRow, BatchHead)> {
    type Block = Option<Vec<u8>>;
    let (id, source, first_id, head, weight, parts, place, holes): (i64, i64, i64, Vec<u8>, _, Block, _, Block) =
        row.try_into()?;
    let head = decode_sound(&head, BatchHead::is_sound)?;
    let is_whole = |parts: &Parts| parts.iter().map(|(_, events)| *events as usize).sum::<usize>() == head.types.len();
    let parts = parts.map_or(Ok(vec![(source, head.types.len() as u32)]), |parts| decode_sound(&parts, is_whole))?;
    let is_within = |holes: &Vec<u32>| {
        holes.is_sorted_by(|a, b| a < b) && holes.iter().all(|hole| (*hole as usize) < head.types.len() + holes.len())
    };
    let holes = holes.map_or(Ok(Vec::new()), |holes| decode_sound(&holes, is_within))?;
    Ok((BatchRow { id, first_id: first_id as u64, parts, weight, place, holes }, head))
}

/// Reads a whole batch through a connection that is in a transaction. `choice` ends the statement.
pub(super) fn read_whole(connection: &rusqlite::Connection, choice: &str, key: i64) -> Result<Whole> {
    let (row, head) =
        connection.query_row(&format!("{SELECT_ROWS} {choice}"), [key], |row| Ok(row_and_head(row)))??;
    let (rows, blob) = (head.types.len(), |row: &Row<'_>| row.get::<_, Vec<u8>>(0));
    let column = |number: i64| {
        decode_sound(
            &connection.prepare_cached(SELECT_COLUMN)?.query_row((row.id, number), blob)?,
            |column: &Column| column.is_sound(rows),
        )
    };
    let columns = (0..head.columns.len() as i64).map(column).collect::<Result<_>>()?;
    let provenance =
        decode_sound(&connection.query_row(SELECT_PROVENANCE, [row.id], blob)?, |own: &Provenance| own.is_sound(rows))?;
    Ok(Whole { row, batch: Batch { head, columns }, provenance })
}

impl Whole {
    pub fn slice(&self, rows: Range<usize>) -> (Batch, Provenance) {
        (Batch::gather(&[(&self.batch, rows.clone())]), Provenance::gather(&[(&self.provenance, rows)]))
    }
}

impl Store {
    fn read_blob(&self, sql: &str, key: impl Params) -> Result<Option<Vec<u8>>> {
        Ok(lock(&self.connection).prepare_cached(sql)?.query_row(key, |row| row.get(0)).optional()?)
    }

    /// The batch that now holds the events of one whose row may be gone, and their rows there.
    fn successor(&self, gone: &StoredBatch) -> Result<(Arc<Whole>, Range<usize>)> {
        let rows_in = |merged: &Whole| {
            let first = gone.first_id.checked_sub(merged.row.first_id)? as usize;
            Some(first..first + gone.positions.len()).filter(|rows| rows.end <= merged.batch.len())
        };
        if let Some(found) =
            lock(&self.cache).merged.clone().and_then(|merged| Some((merged.clone(), rows_in(&merged)?)))
        {
            return Ok(found);
        }
        let mut connection = lock(&self.connection);
        let transaction = connection.transaction()?;
        if database::origin(&transaction)? != self.origin {
            return Err(Error::Request("the archive has been changed since it was opened. Open it again".into()));
        }
        let merged = Arc::new(read_whole(
            &transaction,
            "WHERE first_event <= ? ORDER BY first_event DESC",
            gone.first_id as i64,
        )?);
        let rows = rows_in(&merged)
            .ok_or_else(|| Error::Damaged(format!("the batch of event {} is missing", gone.first_id)))?;
        lock(&self.cache).merged = Some(merged.clone());
        Ok((merged, rows))
    }

    pub(super) fn read_column(&self, batch: &StoredBatch, number: usize, name: &str) -> Result<Column> {
        if let Some(bytes) = self.read_blob(SELECT_COLUMN, (batch.row_id, number as i64))? {
            return decode_sound(&bytes, |column: &Column| column.is_sound(batch.positions.len()));
        }
        let (merged, rows) = self.successor(batch)?;
        let column = merged.batch.column_names().position(|own| own == name).map(|found| &merged.batch.columns[found]);
        Ok(Column::gather([(column, rows)].into_iter()))
    }

    pub fn read_head(&self, batch: &StoredBatch) -> Result<BatchHead> {
        match self.read_blob("SELECT head FROM batches WHERE id = ?", [batch.row_id])? {
            Some(bytes) => {
                decode_sound(&bytes, |head: &BatchHead| head.is_sound() && head.types.len() == batch.positions.len())
            }
            None => self.successor(batch).map(|(merged, rows)| merged.slice(rows).0.head),
        }
    }

    /// Completes a batch whose head has been read. The columns whose names are not needed stay empty.
    pub fn read_columns(
        &self,
        batch: &StoredBatch,
        head: BatchHead,
        is_needed: impl Fn(&str) -> bool + Sync,
    ) -> Result<Batch> {
        let names = head.columns.iter().map(|column| column.name.as_str()).enumerate();
        let columns =
            names.par_map(
                |(number, name)| {
                    if is_needed(name) { self.read_column(batch, number, name) } else { Ok(Column::default()) }
                },
            );
        Ok(Batch { columns: columns.collect::<Result<_>>()?, head })
    }

    /// A whole batch as it was appended.
    pub fn read_batch(&self, batch: usize) -> Result<Batch> {
        self.read_columns(&self.batches[batch], self.read_head(&self.batches[batch])?, |_| true)
    }

    pub fn read_provenance(&self, batch: usize) -> Result<Provenance> {
        self.provenance_of(&self.batches[batch])
    }

    pub fn provenance_of(&self, batch: &StoredBatch) -> Result<Provenance> {
        match self.read_blob(SELECT_PROVENANCE, [batch.row_id])? {
            Some(bytes) => decode_sound(&bytes, |own: &Provenance| own.is_sound(batch.positions.len())),
            None => self.successor(batch).map(|(merged, rows)| merged.slice(rows).1),
        }
    }

    /// The source of a batch's first event.
    pub fn first_source(&self, batch: usize) -> Result<i64> {
        let sql = "SELECT source FROM batches WHERE id = ?";
        Ok(lock(&self.connection).query_row(sql, [self.batches[batch].row_id], |row| row.get(0))?)
    }

    /// The name of an event's source, and the line on which it begins there.
    pub fn place_of(&self, event: Position) -> Result<(String, u64)> {
        let (batch, row) = self.locate(event);
        let name = self.sources.get(self.source_index(event)).map_or(String::new(), |source| source.name.clone());
        Ok((name, self.read_provenance(batch)?.lines[row]))
    }
}
