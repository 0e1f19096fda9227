//! Changes what is stored. Each change is one transaction, and gives the store a new origin.
//!
//! The in-memory tables are not updated: the caller opens the store again.

use super::append::{BatchRow, insert_batch};
use super::blocks::{SELECT_ROWS, row_and_head};
use super::rows::{self, Numbering, RowBatch, RowKind};
use super::seal::Seal;
use super::{Addition, Due, SourceRow, Store, database, sources};
use crate::error::Result;
use crate::progress::lock;

/// An open transaction. The store can still be read through it.
pub(crate) struct Rewrite<'a>(&'a Store);

impl Store {
    /// Runs `change`, and commits it together with all that has been appended since [`hold_commits`](Self::hold_commits).
    pub fn rewrite<T>(&self, change: impl FnOnce(&Rewrite<'_>) -> Result<T>) -> Result<T> {
        // The transaction is not held through a guard, because `change` reads through the same connection.
        self.hold_commits()?;
        let outcome = change(&Rewrite(self)).and_then(|outcome| {
            database::renew_origin(&lock(&self.connection))?;
            self.release_commits().map(|()| outcome)
        });
        outcome.inspect_err(|_| self.roll_back())
    }
}

impl Rewrite<'_> {
    /// Replaces a batch by as many events, which keep their ids and their place.
    pub fn replace_batch(&self, batch: usize, addition: &Addition) -> Result<()> {
        // A new row, so that a reader of the old state fails rather than mixes the two.
        let connection = lock(&self.0.connection);
        let select = format!("{SELECT_ROWS} WHERE id = ?");
        let (row, _) = connection.query_row(&select, [self.0.batches[batch].row_id], |row| Ok(row_and_head(row)))??;
        connection.execute("DELETE FROM batches WHERE id = ?", [row.id])?;
        insert_batch(&connection, row, addition).map(drop)
    }

    /// Keeps the rows that a batch of one source is, so that its events can be made anew.
    pub fn keep_rows(&self, batch: usize, source: i64, own: &RowBatch) -> Result<()> {
        let numbering = Numbering { steps: Vec::new(), events: own.batch.len() as u32 };
        let first = Some((numbering, self.0.batches[batch].first_id));
        rows::insert(&lock(&self.0.connection), source, RowKind::Shaped, &own.encode()?, first)
    }

    pub fn replace_rows(&self, id: i64, own: &RowBatch) -> Result<()> {
        Ok(lock(&self.0.connection).execute("UPDATE rows SET data = ? WHERE id = ?", (own.encode()?, id)).map(drop)?)
    }

    /// Where a source, which has batches of its own, stands in import order.
    pub fn place_of(&self, source: &SourceRow) -> Result<Option<i64>> {
        let sql = "SELECT min(coalesce(place, first_event)) FROM batches WHERE source = ?";
        let first = lock(&self.0.connection).query_row(sql, [source.id], |row| row.get(0))?;
        Ok(source.state.place.or(first))
    }

    /// Moves a source's events, which have batches of their own, to a place in import order.
    pub fn move_events(&self, source: i64, place: i64) -> Result<()> {
        let sql = "UPDATE batches SET place = ?, weight = NULL WHERE source = ?";
        Ok(lock(&self.0.connection).execute(sql, (place, source)).map(drop)?)
    }

    pub fn remove_events(&self, source: i64) -> Result<()> {
        Ok(lock(&self.0.connection).execute("DELETE FROM batches WHERE source = ?", [source]).map(drop)?)
    }

    /// Stores the events that were made of a batch of rows. `holes` are the numbers of those that are replaced.
    pub fn add_events(&self, source: &SourceRow, rows: i64, addition: &Addition, holes: Vec<u32>) -> Result<()> {
        let Some(numbering) = addition.numbering.as_ref().filter(|_| addition.batch.len() > 0) else { return Ok(()) };
        let connection = lock(&self.0.connection);
        let first_id = rows::first_id(&connection, rows, numbering)?;
        let row = BatchRow::new(vec![(source.id, addition.batch.len() as u32)], first_id);
        insert_batch(&connection, BatchRow { place: source.state.place, holes, ..row }, addition).map(drop)
    }

    pub fn save_source(&self, source: &SourceRow) -> Result<()> {
        sources::save(&lock(&self.0.connection), source)
    }

    pub fn set_model_text(&self, text: &str) -> Result<()> {
        database::set_model_text(&lock(&self.0.connection), text)
    }

    /// All events of rows have been made anew, without those of the replaced ones.
    pub fn mark_reshaped(&self) -> Result<()> {
        lock(&self.0.connection).execute("DELETE FROM withdrawn", [])?;
        [Due::Shaping, Due::Replacing].into_iter().try_for_each(|work| self.set_due(work, false))
    }

    pub fn set_due(&self, work: Due, is_due: bool) -> Result<()> {
        work.set(&lock(&self.0.connection), is_due)
    }

    /// Removes sources, which have batches of their own, with all that they brought. Their ids are not used again.
    pub fn remove_sources(&self, sources: &[SourceRow]) -> Result<()> {
        let connection = lock(&self.0.connection);
        Seal::REJECTED.verify(&connection)?;
        for source in sources {
            connection.execute("DELETE FROM sources WHERE id = ?", [source.id])?;
        }
        [Seal::SOURCES, Seal::REJECTED].iter().try_for_each(|seal| seal.renew(&connection))
    }
}
