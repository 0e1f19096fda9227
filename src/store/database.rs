//! The database file: its schema, its version and its settings.

use std::path::Path;
use std::time::Duration;

use rusqlite::types::FromSql;
use rusqlite::{Connection, ErrorCode, OpenFlags, ToSql, Transaction, TransactionBehavior};
use serde::{Deserialize, Serialize};

use super::Store;
use super::seal::Seal;
use crate::error::{Error, Result};
use crate::files::{DATABASE_FILE, rename_durably};
use crate::progress::lock;

/// A new database has this name until it is whole.
pub(crate) const DRAFT_FILE: &str = "archive.draft";
/// "ECLD", which tells our database from any other.
const APPLICATION_ID: i32 = 0x4543_4c44;
/// Each takes a database from one format to the next, the first from format 1, which is `SCHEMA`.
const MIGRATIONS: [&str; 3] = [
    "CREATE TABLE kept (shelf TEXT NOT NULL, name TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (shelf, name));",
    "ALTER TABLE batches ADD COLUMN weight INTEGER; ALTER TABLE batches ADD COLUMN parts BLOB;",
    "ALTER TABLE batches ADD COLUMN place INTEGER; ALTER TABLE batches ADD COLUMN holes BLOB;
     CREATE INDEX batch_order ON batches (coalesce(place, first_event), id, first_event);
     CREATE INDEX batch_source ON batches (source);
     CREATE TABLE rows (
        id INTEGER PRIMARY KEY AUTOINCREMENT, source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
        skipped INTEGER NOT NULL, ids BLOB NOT NULL, data BLOB NOT NULL);
     CREATE INDEX row_source ON rows (source, skipped);
     CREATE TABLE withdrawn (id INTEGER PRIMARY KEY AUTOINCREMENT, ids BLOB NOT NULL);",
];
/// 64 MB.
const SPILL_PAGES: i32 = 1 << 14;
/// The first format with seals.
const SEALED_SINCE: i32 = 3;
const FORMAT_VERSION: i32 = MIGRATIONS.len() as i32 + 1;

const SCHEMA: &str = "
    CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL);
    CREATE TABLE sources (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, lineage INTEGER NOT NULL,
        reading TEXT NOT NULL, counts TEXT NOT NULL, marks TEXT NOT NULL, complete INTEGER NOT NULL);
    CREATE TABLE batches (
        id INTEGER PRIMARY KEY AUTOINCREMENT, source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
        first_event INTEGER NOT NULL UNIQUE, head BLOB NOT NULL, provenance BLOB NOT NULL);
    CREATE TABLE columns (
        batch INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE, number INTEGER NOT NULL,
        data BLOB NOT NULL, PRIMARY KEY (batch, number));
    CREATE TABLE rejected (
        source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
        line INTEGER NOT NULL, reason TEXT NOT NULL, raw TEXT NOT NULL);
    INSERT INTO settings VALUES ('model', ''), ('next_event', 1), ('origin', random());
";

/// Tells one history of appends from another, so that derived files are never used with the wrong events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Origin(i64);

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::Error::{FromSqlConversionFailure, InvalidColumnType, QueryReturnedNoRows, Utf8Error};
        let advice = match (&error, error.sqlite_error_code()) {
            (QueryReturnedNoRows, _) => return Self::Damaged(format!("a row of its {DATABASE_FILE} is missing")),
            (InvalidColumnType(..) | FromSqlConversionFailure(..) | Utf8Error(..), _)
            | (_, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) => {
                return Self::Damaged(format!("its {DATABASE_FILE} cannot be read ({error})"));
            }
            (_, Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked)) => {
                return Self::Request(format!(
                    "another program holds the archive's {DATABASE_FILE}. Try again when it is done"
                ));
            }
            (_, Some(ErrorCode::DiskFull)) => "Free some space and try again",
            (_, Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied)) => {
                "Check the folder's access rights, or copy the archive to where it can be written"
            }
            _ => "Check the disk and open the archive again; if that fails too, restore it from a copy",
        };
        Self::Storage(format!("the archive's {DATABASE_FILE} failed: {error}. {advice}"))
    }
}

fn connect(file: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    // From the current folder, or a name that begins with `file:` would be taken for a URI.
    let connection = Connection::open_with_flags(Path::new(".").join(file), flags)?;
    // A rollback journal, not WAL: the archive stays one file that can be copied, or read from a
    // read-only place. The price is that readers wait while a batch commits.
    connection.busy_timeout(Duration::from_secs(60))?;
    connection.pragma_update(None, "foreign_keys", true)?;
    // A commit is the journal's removal, and only this makes that last through a power cut.
    connection.pragma_update(None, "synchronous", "EXTRA")?;
    // On macOS a plain sync leaves the data in the drive's cache. Other systems ignore this.
    connection.pragma_update(None, "fullfsync", true)?;
    // Readers are shut out once a transaction spills to the file, so a group of small imports must fit in memory.
    connection.pragma_update(None, "cache_spill", SPILL_PAGES)?;
    Ok(connection)
}

/// Refuses a foreign database and a newer format, and changes nothing.
fn identify(folder: &Path) -> Result<(Connection, i32)> {
    let connection = connect(&folder.join(DATABASE_FILE))?;
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    match (pragma("application_id")?, pragma("user_version")?) {
        (APPLICATION_ID, version @ 1..=FORMAT_VERSION) => Ok((connection, version)),
        (APPLICATION_ID, version) => Err(Error::archive(
            folder,
            format!(
                "this archive has format {version}, and this EventCloud reads formats up to {FORMAT_VERSION}. Use a newer release"
            ),
        )),
        _ if pragma("page_count")? == 0 => Err(Error::Damaged(format!("its {DATABASE_FILE} is empty"))),
        _ => Err(Error::archive(
            folder,
            format!("its {DATABASE_FILE} is not an EventCloud database. Choose another folder"),
        )),
    }
}

pub(super) fn open(folder: &Path) -> Result<Connection> {
    match identify(folder)? {
        (connection, FORMAT_VERSION) => Ok(connection),
        (connection, _) => migrate(connection),
    }
}

fn migrate(mut connection: Connection) -> Result<Connection> {
    let transaction = begin_writing(&mut connection)?;
    // Read again under the lock: another process may have been quicker.
    let version: i32 = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
    MIGRATIONS.iter().skip(version as usize - 1).try_for_each(|step| transaction.execute_batch(step))?;
    Seal::ALL.iter().filter(|_| version < SEALED_SINCE).try_for_each(|seal| seal.renew(&transaction))?;
    transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    transaction.commit()?;
    Ok(connection)
}

pub(super) fn setting<T: FromSql>(connection: &Connection, name: &str) -> Result<T> {
    Ok(connection.prepare_cached("SELECT value FROM settings WHERE name = ?")?.query_row([name], |row| row.get(0))?)
}

pub(super) fn set_setting(connection: &Connection, name: &str, value: impl ToSql) -> Result<()> {
    connection.prepare_cached("INSERT OR REPLACE INTO settings VALUES (?, ?)")?.execute((name, value))?;
    Ok(())
}

/// The first of so many ids that no event has ever had.
pub(super) fn reserve_ids(connection: &Connection, count: i64) -> Result<u64> {
    let first: i64 = setting(connection, "next_event")?;
    set_setting(connection, "next_event", first + count).map(|()| first as u64)
}

/// Outdates every index, and every open reader.
pub(super) fn renew_origin(connection: &Connection) -> Result<()> {
    Ok(connection.execute_batch("UPDATE settings SET value = random() WHERE name = 'origin'")?)
}

pub(super) fn origin(connection: &Connection) -> Result<Origin> {
    setting(connection, "origin").map(Origin)
}

impl Store {
    /// Fails unless `folder` holds a database that this release can read.
    pub fn identify(folder: &Path) -> Result<()> {
        identify(folder).map(drop)
    }

    /// Makes an empty database in `folder`, which has none. It appears whole or not at all.
    pub fn create(folder: &Path) -> Result<()> {
        let draft = folder.join(DRAFT_FILE);
        std::fs::write(&draft, "").map_err(Error::io("write", &draft))?;
        let connection = connect(&draft)?;
        let identity = format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 1;");
        connection.execute_batch(&format!("PRAGMA journal_mode = MEMORY; BEGIN; {identity} {SCHEMA} COMMIT;"))?;
        drop(migrate(connection)?);
        rename_durably(&draft, &folder.join(DATABASE_FILE)).map_err(Error::io("write in", folder))
    }

    /// Refuses every later write, as a read-only place would.
    pub fn forbid_writing(&self) -> Result<()> {
        Ok(lock(&self.connection).pragma_update(None, "query_only", true)?)
    }

    /// Makes what follows one transaction, until it is released.
    pub fn hold_commits(&self) -> Result<()> {
        let connection = lock(&self.connection);
        Ok(if connection.is_autocommit() { connection.execute_batch("BEGIN IMMEDIATE") } else { Ok(()) }?)
    }

    pub fn release_commits(&self) -> Result<()> {
        let connection = lock(&self.connection);
        Ok(if connection.is_autocommit() { Ok(()) } else { connection.execute_batch("COMMIT") }?)
    }

    /// Drops what is held. The in-memory tables are not updated.
    pub fn roll_back(&self) {
        // SQLite may have rolled back by itself, and the first error is the one to tell.
        let _ = lock(&self.connection).execute_batch("ROLLBACK");
    }

    pub fn model_text(&self) -> Result<String> {
        setting(&lock(&self.connection), "model")
    }

    pub fn set_model_text(&mut self, text: &str) -> Result<()> {
        let mut connection = lock(&self.connection);
        let transaction = begin_writing(&mut connection)?;
        set_model_text(&transaction, text)?;
        Ok(transaction.commit()?)
    }
}

pub(super) fn set_model_text(connection: &Connection, text: &str) -> Result<()> {
    set_setting(connection, "model", text).and_then(|()| Seal::MODEL.renew(connection))
}

/// Takes the write lock first. One that is taken after reading cannot wait for another writer, and would fail.
pub(super) fn begin_writing(connection: &mut Connection) -> Result<Transaction<'_>> {
    Ok(connection.transaction_with_behavior(TransactionBehavior::Immediate)?)
}
