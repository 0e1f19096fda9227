//! Changes what is stored. Each change is one transaction, and gives the store a new origin.
//!
//! The in-memory tables are not updated: the caller opens the store again.

use super::blocks::{SELECT_ROWS, row_and_head};
use super::seal::Seal;
use super::{Addition, Provenance, SourceRow, Store, append, database, sources};
use crate::error::Result;
use crate::event::{Batch, OptionalTime};
use crate::progress::{Progress, lock};

impl Store {
    /// The transaction is not held through a guard, because `change` reads through the same connection.
    fn in_transaction(&self, change: impl FnOnce() -> Result<()>) -> Result<()> {
        lock(&self.connection).execute_batch("BEGIN IMMEDIATE")?;
        let outcome = change().and_then(|()| {
            let connection = lock(&self.connection);
            database::renew_origin(&connection).and_then(|()| Ok(connection.execute_batch("COMMIT")?))
        });
        if outcome.is_err() {
            // SQLite may have rolled back by itself, and the first error is the one to tell.
            let _ = lock(&self.connection).execute_batch("ROLLBACK");
        }
        outcome
    }

    /// Replaces each of `batches` by what `revise` makes of it, which must be as many events.
    /// `revise` is told the batch's source, if it has just one. `sources` are those whose reading has changed.
    pub fn rewrite(
        &self,
        batches: &[usize],
        model_text: &str,
        mut sources: Vec<SourceRow>,
        progress: &Progress,
        mut revise: impl FnMut(Option<i64>, Batch, Provenance) -> Result<Addition>,
    ) -> Result<()> {
        progress.begin("Revising the stored events", batches.len() as u64);
        self.in_transaction(|| {
            sources.iter_mut().for_each(|source| source.counts.untimed = 0);
            for &batch in batches {
                progress.check()?;
                let stored = &self.batches[batch];
                let addition = revise(stored.source, self.read_batch(batch)?, self.read_provenance(batch)?)?;
                if let Some(source) = sources.iter_mut().find(|source| Some(source.id) == stored.source) {
                    source.counts.untimed +=
                        addition.batch.head.times.iter().filter(|time| **time == OptionalTime::NONE).count() as u64;
                }
                // A new row, so that a reader of the old state fails rather than mixes the two.
                let connection = lock(&self.connection);
                let (row, _) =
                    connection.query_row(&format!("{SELECT_ROWS} WHERE id = ?"), [stored.row_id], |row| {
                        Ok(row_and_head(row))
                    })??;
                connection.execute("DELETE FROM batches WHERE id = ?", [row.id])?;
                append::insert_batch(&connection, row.parts, row.first_id, &addition)?;
                progress.advance(1);
            }
            sources.iter().try_for_each(|source| sources::save(&lock(&self.connection), source))?;
            database::set_model_text(&lock(&self.connection), model_text)
        })
    }

    /// Removes sources, which have batches of their own, with their events and rejected records. Their ids are not used again.
    pub fn remove_sources(&self, sources: &[SourceRow]) -> Result<()> {
        self.in_transaction(|| {
            let connection = lock(&self.connection);
            Seal::REJECTED.verify(&connection)?;
            sources
                .iter()
                .try_for_each(|source| connection.execute("DELETE FROM sources WHERE id = ?", [source.id]).map(drop))?;
            [Seal::SOURCES, Seal::REJECTED].iter().try_for_each(|seal| seal.renew(&connection))
        })
    }
}
