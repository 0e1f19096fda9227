//! Rows as they were read, kept where the events are not simply those rows: for a shaped table, and for records
//! that were skipped as duplicates.

use std::collections::BTreeMap;

use rusqlite::Connection;

use super::codec::{decode, decode_sound, encode};
use super::{Provenance, Store, database};
use crate::error::Result;
use crate::event::{Batch, BatchHead, Column, EventId, Position};
use crate::progress::lock;

/// A run of records, each as the event that it is without a model.
#[derive(Default)]
pub(crate) struct RowBatch {
    pub batch: Batch,
    pub provenance: Provenance,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RowKind {
    Shaped,
    /// They come back if the events that they equal are removed.
    Skipped,
}

/// Names one way of making events of a batch of rows. Made that way again, they get the same ids.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub(crate) struct Numbering {
    /// The time columns, unless each row is one event.
    pub steps: Vec<String>,
    /// With those of replaced rows.
    pub events: u32,
}

/// The first id under each numbering that the rows have had.
type FirstIds = BTreeMap<Numbering, u64>;

impl RowBatch {
    pub fn encode(&self) -> Result<Vec<u8>> {
        encode(&(&self.batch.head, &self.batch.columns, &self.provenance))
    }
}

/// `first` is the id that its events have under a numbering, if they have any yet.
pub(super) fn insert(
    connection: &Connection,
    source: i64,
    kind: RowKind,
    rows: &[u8],
    first: Option<(Numbering, u64)>,
) -> Result<()> {
    let values = (source, kind == RowKind::Skipped, encode(&FirstIds::from_iter(first))?, rows);
    Ok(connection.prepare_cached("INSERT INTO rows VALUES (NULL, ?, ?, ?, ?)")?.execute(values).map(drop)?)
}

pub(super) fn read(connection: &Connection, id: i64) -> Result<Vec<u8>> {
    Ok(connection.prepare_cached("SELECT data FROM rows WHERE id = ?")?.query_row([id], |row| row.get(0))?)
}

pub(super) fn decode_rows(bytes: &[u8]) -> Result<RowBatch> {
    let (head, columns, provenance) =
        decode_sound(bytes, |(head, columns, own): &(BatchHead, Vec<Column>, Provenance)| {
            let rows = head.types.len();
            head.is_sound()
                && head.columns.len() == columns.len()
                && columns.iter().all(|column| column.is_sound(rows))
                && own.is_sound(rows)
        })?;
    Ok(RowBatch { batch: Batch { head, columns }, provenance })
}

pub(super) fn first_ids(connection: &Connection, id: i64) -> Result<FirstIds> {
    decode(&connection.query_row("SELECT ids FROM rows WHERE id = ?", [id], |row| row.get::<_, Vec<u8>>(0))?)
}

/// The id that the rows' first event had under this numbering, or else a new one.
pub(super) fn first_id(connection: &Connection, id: i64, numbering: &Numbering) -> Result<u64> {
    let mut known = first_ids(connection, id)?;
    if let Some(first) = known.get(numbering) {
        return Ok(*first);
    }
    let first = database::reserve_ids(connection, numbering.events.into())?;
    known.insert(numbering.clone(), first);
    connection.execute("UPDATE rows SET ids = ? WHERE id = ?", (encode(&known)?, id))?;
    Ok(first)
}

impl Store {
    /// The ids of a source's batches of rows, in the order of its file.
    pub fn row_batches(&self, source: i64, kind: RowKind) -> Result<Vec<i64>> {
        let connection = lock(&self.connection);
        let mut statement =
            connection.prepare_cached("SELECT id FROM rows WHERE source = ? AND skipped = ? ORDER BY id")?;
        Ok(statement.query_map((source, kind == RowKind::Skipped), |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// Those events of a batch of rows that have these numbers and are still there.
    pub fn events_numbered(&self, id: i64, numbering: &Numbering, numbers: &[u32]) -> Result<Vec<Position>> {
        let first = first_ids(&lock(&self.connection), id)?.get(numbering).copied();
        let ids =
            first.into_iter().flat_map(|first| numbers.iter().map(move |&number| EventId(first + u64::from(number))));
        Ok(ids.filter_map(|id| self.position(id).ok()).collect())
    }

    pub fn read_rows(&self, id: i64) -> Result<RowBatch> {
        let bytes = read(&lock(&self.connection), id)?;
        decode_rows(&bytes)
    }
}
