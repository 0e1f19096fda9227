//! Work that a committed change has made necessary. It is noted in the same transaction, so a crash cannot lose it.

use rusqlite::Connection;

use super::Store;
use crate::error::Result;
use crate::progress::lock;

#[derive(Clone, Copy)]
pub(crate) enum Due {
    /// A look-up or a reading has changed, so events must be made anew.
    Shaping,
    /// Rows have come that replace earlier ones.
    Replacing,
    /// Events are gone, in favour of which other records may have been skipped.
    Restoring,
}

impl Due {
    fn setting(self) -> &'static str {
        match self {
            Self::Shaping => "shaping is due",
            Self::Replacing => "replacing is due",
            Self::Restoring => "restoring is due",
        }
    }

    pub(super) fn set(self, connection: &Connection, is_due: bool) -> Result<()> {
        let sql = if is_due {
            "INSERT OR REPLACE INTO settings VALUES (?, 1)"
        } else {
            "DELETE FROM settings WHERE name = ?"
        };
        Ok(connection.execute(sql, [self.setting()]).map(drop)?)
    }
}

impl Store {
    pub fn is_due(&self, work: Due) -> Result<bool> {
        Ok(lock(&self.connection).prepare_cached("SELECT 1 FROM settings WHERE name = ?")?.exists([work.setting()])?)
    }

    pub fn has_work_due(&self) -> Result<bool> {
        Ok(self.is_due(Due::Shaping)? || self.is_due(Due::Replacing)? || self.is_due(Due::Restoring)?)
    }

    /// Call while commits are held.
    pub fn mark_due(&self, work: Due) -> Result<()> {
        work.set(&lock(&self.connection), true)
    }

    pub fn mark_done(&self, work: Due) -> Result<()> {
        work.set(&lock(&self.connection), false)
    }
}
