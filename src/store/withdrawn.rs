//! Events of replaced rows that still hold their positions.
//!
//! Taking an event out would move all later ones, and so outdate every index. Where only a few rows are replaced,
//! their events are withdrawn instead: they stay in their batches, are in no instance, and are never a hit.
//! The next time that events are made anew, they are left out for good.

use fixedbitset::FixedBitSet;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::{Due, SourceRow, Store, codec, sources};
use crate::error::Result;
use crate::event::{Batch, EventId, OptionalTime, Position};
use crate::parallel::ParMap;
use crate::progress::lock;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Withdrawn {
    /// By position.
    pub events: FixedBitSet,
    /// The last row of the table `withdrawn` that is among them.
    pub(super) last_row: i64,
}

/// A batch with some of its rows.
pub(crate) type BatchRows = (Batch, Vec<usize>);

pub(super) fn last_row(connection: &Connection) -> Result<i64> {
    Ok(connection.query_row("SELECT coalesce(max(id), 0) FROM withdrawn", [], |row| row.get(0))?)
}

/// The ids of the events that were withdrawn up to this row.
pub(super) fn read(connection: &Connection, last_row: i64) -> Result<Vec<u64>> {
    let mut statement = connection.prepare("SELECT ids FROM withdrawn WHERE id <= ?")?;
    let blocks = statement.query_map([last_row], |row| row.get::<_, Vec<u8>>(0))?;
    Ok(blocks.map(|block| codec::decode::<Vec<u64>>(&block?)).collect::<Result<Vec<_>>>()?.concat())
}

impl Store {
    /// Those that have not been withdrawn.
    pub fn event_count(&self) -> usize {
        self.len() - self.withdrawn.events.count_ones(..)
    }

    #[inline]
    pub fn is_withdrawn(&self, event: Position) -> bool {
        self.withdrawn.events.contains(event as usize)
    }

    /// Withdraws events for good, and saves their sources' new counts. Returns the batches that hold them.
    pub fn withdraw(&mut self, events: &[Position], changed: Vec<SourceRow>) -> Result<Vec<BatchRows>> {
        let ids = Vec::from_iter(events.iter().map(|&event| self.id(event).0));
        self.hold_commits()?;
        let connection = lock(&self.connection);
        connection.execute("INSERT INTO withdrawn VALUES (NULL, ?)", [codec::encode(&ids)?])?;
        let last_row = connection.last_insert_rowid();
        changed.iter().try_for_each(|source| sources::save(&connection, source))?;
        Due::Replacing.set(&connection, false)?;
        drop(connection);
        self.release_commits()?;
        for source in changed {
            self.sources.iter_mut().filter(|known| known.id == source.id).for_each(|known| known.clone_from(&source));
        }
        self.take_out(&ids, last_row)
    }

    /// Takes events out of the counts and the ranges of time that are at hand. Ids that are gone are passed over.
    pub(super) fn take_out(&mut self, ids: &[u64], last_row: i64) -> Result<Vec<BatchRows>> {
        let mut events = Vec::from_iter(ids.iter().filter_map(|&id| self.position(EventId(id)).ok()));
        events.sort_unstable();
        self.withdrawn.last_row = last_row;
        self.withdrawn.events.extend(events.iter().map(|&event| event as usize));
        let runs = Vec::from_iter(events.chunk_by(|a, b| self.locate(*a).0 == self.locate(*b).0));
        let read = |run: &&[Position]| {
            let rows = run.iter().map(|&event| self.locate(event).1).collect();
            Ok((self.read_batch(self.locate(run[0]).0)?, rows))
        };
        let batches: Vec<BatchRows> = runs.iter().par_map(read).collect::<Result<_>>()?;
        for (run, (batch, rows)) in runs.iter().zip(&batches) {
            self.catalog.subtract(batch, rows);
            self.measure_times(self.locate(run[0]).0);
        }
        Ok(batches)
    }

    /// Sets a batch's range of time to that of the events that are left in it.
    pub(super) fn measure_times(&mut self, batch: usize) {
        let left = self.batches[batch].positions.clone().filter(|&event| !self.is_withdrawn(event));
        let times: Vec<OptionalTime> = left.map(|event| self.time(event)).collect();
        self.batches[batch].set_times(&times);
    }
}
