//! Checksums for the tables that hold plain text, of which SQLite keeps none.

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Params};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::database::{set_setting, setting};
use crate::error::{Error, Result};

/// A seal is the sum of its rows' digests, so that rows can be added without reading the others.
#[derive(Clone, Copy)]
pub(super) struct Seal {
    name: &'static str,
    /// What it covers, for messages.
    pub about: &'static str,
    rows: &'static str,
}

impl Seal {
    pub const MODEL: Self =
        Self { name: "model seal", about: "the model", rows: "SELECT value FROM settings WHERE name = 'model'" };
    pub const SOURCES: Self =
        Self { name: "sources seal", about: "the list of sources", rows: "SELECT * FROM sources" };
    pub const KEPT: Self =
        Self { name: "kept seal", about: "the table of notes and saved searches", rows: "SELECT * FROM kept" };
    pub const REJECTED: Self =
        Self { name: "rejected seal", about: "the list of rejected records", rows: "SELECT * FROM rejected" };
    pub const ALL: [Self; 4] = [Self::MODEL, Self::SOURCES, Self::KEPT, Self::REJECTED];

    pub fn renew(self, connection: &Connection) -> Result<()> {
        set_setting(connection, self.name, digest(connection, self.rows, [])?)
    }

    /// Takes in the rows that have just been added to its table.
    pub fn extend(self, connection: &Connection, added: usize) -> Result<()> {
        let added = digest(connection, &format!("{} ORDER BY rowid DESC LIMIT ?", self.rows), [added as i64])?;
        set_setting(connection, self.name, setting::<i64>(connection, self.name)?.wrapping_add(added))
    }

    /// Takes in what `change` does to the one row with this id.
    pub fn update(self, connection: &Connection, id: i64, change: impl FnOnce() -> Result<()>) -> Result<()> {
        let row = format!("{} WHERE id = ?", self.rows);
        let before = digest(connection, &row, [id])?;
        change()?;
        let difference = digest(connection, &row, [id])?.wrapping_sub(before);
        set_setting(connection, self.name, setting::<i64>(connection, self.name)?.wrapping_add(difference))
    }

    pub fn holds(self, connection: &Connection) -> Result<bool> {
        Ok(setting::<i64>(connection, self.name).ok() == Some(digest(connection, self.rows, [])?))
    }

    pub fn verify(self, connection: &Connection) -> Result<()> {
        if self.holds(connection)? {
            Ok(())
        } else {
            Err(Error::Damaged(format!("{} does not match its checksum", self.about)))
        }
    }
}

fn digest(connection: &Connection, sql: &str, parameters: impl Params) -> Result<i64> {
    let (mut statement, mut sum) = (connection.prepare_cached(sql)?, 0_i64);
    let (width, mut rows) = (statement.column_count(), statement.query(parameters)?);
    while let Some(row) = rows.next()? {
        let digest = (0..width).try_fold(0, |digest, column| {
            row.get_ref(column).map(|value| match value {
                ValueRef::Integer(integer) => xxh3_64_with_seed(&integer.to_le_bytes(), digest),
                ValueRef::Text(bytes) => xxh3_64_with_seed(bytes, digest),
                _ => !digest,
            })
        })?;
        sum = sum.wrapping_add(digest as i64);
    }
    Ok(sum)
}
