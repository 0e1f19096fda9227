//! Adds to the store, one transaction a batch.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{RejectedRecord, SourceRow, Store, codec, database, sources};
use crate::error::{Error, Result};
use crate::event::{Batch, Column, Position};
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

/// Returns the batch's row id.
pub(super) fn insert_batch(
    connection: &rusqlite::Connection,
    source: i64,
    first_id: i64,
    addition: &Addition,
) -> Result<i64> {
    connection.execute(
        "INSERT INTO batches VALUES (NULL, ?, ?, ?, ?)",
        (source, first_id, &addition.head, &addition.provenance),
    )?;
    let row_id = connection.last_insert_rowid();
    for (number, data) in (0_i64..).zip(&addition.columns) {
        connection.prepare_cached("INSERT INTO columns VALUES (?, ?, ?)")?.execute((row_id, number, data))?;
    }
    Ok(row_id)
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
        let transaction = connection.transaction()?;
        sources::save(&transaction, source)?;
        for RejectedRecord { line, reason, raw, .. } in &addition.rejected {
            transaction.prepare_cached("INSERT INTO rejected VALUES (?, ?, ?, ?)")?.execute((
                source.id,
                *line as i64,
                reason,
                raw,
            ))?;
        }
        let first_id: i64 = database::setting(&transaction, "next_event")?;
        let mut row_id = None;
        if events > 0 {
            database::set_setting(&transaction, "next_event", first_id + events as i64)?;
            row_id = Some(insert_batch(&transaction, source.id, first_id, addition)?);
        }
        transaction.commit()?;
        drop(connection);

        self.sources.retain(|known| known.id != source.id);
        self.sources.push(source.clone());
        if let Some(row_id) = row_id {
            self.admit(row_id, source.id, first_id as u64, &addition.batch.head);
        }
        Ok(())
    }
}
