//! Merges small batches, which following and small imports leave, and splits them by source again when need be.
//!
//! Neither changes an event, its id or its position.

use std::ops::Range;

use foldhash::HashMap;
use rusqlite::Connection;

use super::append::{BatchRow, Parts, insert_batch};
use super::blocks::{Whole, read_whole};
use super::{Addition, Provenance, Store, StoredBatch, database};
use crate::error::Result;
use crate::event::Batch;
use crate::progress::lock;

/// A batch is small below both of these. So many of them in a row are merged.
const SMALL_EVENTS: usize = 1 << 10;
const SMALL_BYTES: i64 = 1 << 20;
const RUN: usize = 16;
/// Only so many of the last batches are looked at.
const RECENT: usize = 4 * RUN;

fn is_small(batch: &StoredBatch) -> bool {
    batch.positions.len() < SMALL_EVENTS && batch.weight.is_some_and(|weight| weight < SMALL_BYTES)
}

fn delete(connection: &Connection, row: &BatchRow) -> Result<()> {
    Ok(connection.execute("DELETE FROM batches WHERE id = ?", [row.id]).map(drop)?)
}

impl Store {
    /// `saved` is how many events the saved indexes reflect. The batch that ends there stays, as their anchor.
    pub fn compact(&mut self, saved: usize) -> Result<()> {
        let end = self.batches.partition_point(|batch| (batch.positions.end as usize) < saved);
        let can_merge = |run: &[StoredBatch]| {
            let follows = |pair: &[StoredBatch]| pair[0].first_id + pair[0].positions.len() as u64 == pair[1].first_id;
            run.iter().all(is_small) && run.windows(2).all(follows)
        };
        let mut runs = (end.saturating_sub(RECENT)..end).map(|start| start..start + RUN).filter(|run| run.end <= end);
        match runs.find(|run| can_merge(&self.batches[run.clone()])) {
            Some(run) if self.merge(run.clone())? => self.compact(saved),
            _ => Ok(()),
        }
    }

    /// False if the batches disagree on whether a column was extracted.
    fn merge(&mut self, run: Range<usize>) -> Result<bool> {
        let mut connection = lock(&self.connection);
        let transaction = database::begin_writing(&mut connection)?;
        let read = |batch: &StoredBatch| read_whole(&transaction, "WHERE id = ?", batch.row_id);
        let wholes: Vec<Whole> = self.batches[run.clone()].iter().map(read).collect::<Result<_>>()?;
        let (mut columns, mut origins) =
            (wholes.iter().flat_map(|whole| &whole.batch.head.columns), HashMap::default());
        if !columns.all(|column| *origins.entry(&column.name).or_insert(column.origin) == column.origin) {
            return Ok(false);
        }
        let batch = Batch::gather(&Vec::from_iter(wholes.iter().map(|whole| (&whole.batch, 0..whole.batch.len()))));
        let provenance =
            Provenance::gather(&Vec::from_iter(wholes.iter().map(|whole| (&whole.provenance, 0..whole.batch.len()))));
        let parts: Parts = wholes.iter().flat_map(|whole| whole.row.parts.clone()).collect();
        let parts =
            parts.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|part| part.1).sum())).collect();
        let addition = Addition::new(batch, &provenance, Vec::new())?;
        wholes.iter().try_for_each(|whole| delete(&transaction, &whole.row))?;
        let row = insert_batch(&transaction, BatchRow::new(parts, wholes[0].row.first_id), &addition)?;
        transaction.commit()?;
        drop(connection);
        self.relist(run, &row, &addition.batch.head);
        Ok(true)
    }

    /// Gives the events of these sources batches of their own, each batch in a transaction. The in-memory tables
    /// are not updated: the caller opens the store again.
    pub fn separate(&self, sources: &[i64]) -> Result<()> {
        for mixed in self.batches.iter().filter(|batch| batch.source.is_none()) {
            let mut connection = lock(&self.connection);
            let transaction = database::begin_writing(&mut connection)?;
            let whole = read_whole(&transaction, "WHERE id = ?", mixed.row_id)?;
            if whole.row.parts.iter().all(|(source, _)| !sources.contains(source)) {
                continue;
            }
            delete(&transaction, &whole.row)?;
            let mut first = 0;
            for parts in whole.row.parts.chunk_by(|a, b| !sources.contains(&a.0) && !sources.contains(&b.0)) {
                let end = first + parts.iter().map(|(_, events)| *events as usize).sum::<usize>();
                let (batch, provenance) = whole.slice(first..end);
                let row = BatchRow::new(parts.to_vec(), whole.row.first_id + first as u64);
                insert_batch(&transaction, row, &Addition::new(batch, &provenance, Vec::new())?)?;
                first = end;
            }
            // Readers find their batches again after a merge, but not after a split.
            database::renew_origin(&transaction)?;
            transaction.commit()?;
        }
        Ok(())
    }
}
