//! The user's own work: saved searches and reports, history, notes, and where the window was.

use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Store;
use super::database::begin_writing;
use super::seal::Seal;
use crate::error::{Error, Result};
use crate::progress::lock;

/// A kind of kept work. Names are unique within one.
#[derive(Clone, Copy)]
pub(crate) struct Shelf(pub &'static str);

impl Store {
    /// What was put on the shelf last comes first.
    pub fn kept<T: DeserializeOwned>(&self, shelf: Shelf) -> Result<Vec<T>> {
        let mut connection = lock(&self.connection);
        let connection = connection.transaction()?;
        Seal::KEPT.verify(&connection)?;
        let mut statement =
            connection.prepare_cached("SELECT name, body FROM kept WHERE shelf = ? ORDER BY rowid DESC")?;
        let rows = statement.query_map([shelf.0], |row| <(String, String)>::try_from(row))?;
        let read = |(name, body): (String, String)| {
            serde_json::from_str(&body)
                .map_err(|error| Error::Damaged(format!("the {} `{name}` cannot be read ({error})", shelf.0)))
        };
        rows.map(|row| read(row?)).collect()
    }

    /// Replaces what has this name. The shelf then holds at most `most` things, the oldest going first.
    pub fn keep(&self, shelf: Shelf, name: &str, body: &impl Serialize, most: Option<u32>) -> Result<()> {
        let body = serde_json::to_string(body).map_err(|error| Error::Storage(error.to_string()))?;
        self.change_kept(|connection| {
            connection.execute("INSERT OR REPLACE INTO kept VALUES (?, ?, ?)", (shelf.0, name, body))?;
            let oldest = "DELETE FROM kept WHERE rowid IN (SELECT rowid FROM kept WHERE shelf = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
            most.map_or(Ok(0), |most| connection.execute(oldest, (shelf.0, most)))
        })
        .map(drop)
    }

    /// Returns whether there was something of this name.
    pub fn discard(&self, shelf: Shelf, name: &str) -> Result<bool> {
        Ok(self.change_kept(|connection| {
            connection.execute("DELETE FROM kept WHERE shelf = ? AND name = ?", (shelf.0, name))
        })? > 0)
    }

    fn change_kept(&self, change: impl FnOnce(&Connection) -> rusqlite::Result<usize>) -> Result<usize> {
        let mut connection = lock(&self.connection);
        let transaction = begin_writing(&mut connection)?;
        // Or the new seal would vouch for old damage.
        Seal::KEPT.verify(&transaction)?;
        let changed = change(&transaction)?;
        Seal::KEPT.renew(&transaction)?;
        Ok(transaction.commit().map(|()| changed)?)
    }
}
