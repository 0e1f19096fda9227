//! The database file: its schema, its version and its settings.

use std::path::Path;
use std::time::Duration;

use rusqlite::types::FromSql;
use rusqlite::{Connection, ErrorCode, OpenFlags, ToSql};
use serde::{Deserialize, Serialize};

use super::Store;
use crate::error::{Error, Result};
use crate::progress::lock;

pub(crate) const DATABASE_FILE: &str = "archive.sqlite";
/// "ECLD", which tells our database from any other.
const APPLICATION_ID: i32 = 0x4543_4c44;
/// Each takes a database from one format to the next, the first from format 1, which is `SCHEMA`.
const MIGRATIONS: [&str; 1] =
    ["CREATE TABLE kept (shelf TEXT NOT NULL, name TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (shelf, name));"];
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
        if error == rusqlite::Error::QueryReturnedNoRows {
            return Self::Storage("the archive has been changed since it was opened. Open it again".into());
        }
        let advice = match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => "Free some space and try again",
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                "Another program holds it; try again when that is done"
            }
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                "Check the folder's access rights"
            }
            _ => "Open the archive again; if that fails too, restore it from a copy",
        };
        Self::Storage(format!("the archive's {DATABASE_FILE} failed: {error}. {advice}"))
    }
}

fn connect(folder: &Path, extra_flags: OpenFlags) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX | extra_flags;
    let connection = Connection::open_with_flags(folder.join(DATABASE_FILE), flags)?;
    // A rollback journal, not WAL: the archive stays one file that can be copied, or read from a
    // read-only place. The price is that readers wait while a batch commits.
    connection.busy_timeout(Duration::from_secs(60))?;
    connection.pragma_update(None, "foreign_keys", true)?;
    Ok(connection)
}

pub(super) fn open(folder: &Path) -> Result<Connection> {
    let connection = connect(folder, OpenFlags::empty())?;
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    match (pragma("application_id")?, pragma("user_version")?) {
        (APPLICATION_ID, FORMAT_VERSION) => Ok(connection),
        (APPLICATION_ID, 1..FORMAT_VERSION) => migrate(connection),
        (APPLICATION_ID, version) => Err(Error::archive(
            folder,
            format!(
                "this archive has format {version}, and this EventCloud reads format {FORMAT_VERSION}. Use a newer release"
            ),
        )),
        _ => Err(Error::archive(
            folder,
            format!("its {DATABASE_FILE} is not an EventCloud database. Choose another folder"),
        )),
    }
}

fn migrate(mut connection: Connection) -> Result<Connection> {
    let transaction = connection.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
    // Read again under the lock: another process may have been quicker.
    let version: i32 = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
    MIGRATIONS.iter().skip(version as usize - 1).try_for_each(|step| transaction.execute_batch(step))?;
    transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    transaction.commit()?;
    Ok(connection)
}

pub(super) fn setting<T: FromSql>(connection: &Connection, name: &str) -> Result<T> {
    Ok(connection.query_row("SELECT value FROM settings WHERE name = ?", [name], |row| row.get(0))?)
}

pub(super) fn set_setting(connection: &Connection, name: &str, value: impl ToSql) -> Result<()> {
    connection.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, value))?;
    Ok(())
}

pub(super) fn origin(connection: &Connection) -> Result<Origin> {
    setting(connection, "origin").map(Origin)
}

impl Store {
    /// Makes an empty database in `folder`, unless there is one.
    pub fn create(folder: &Path) -> Result<()> {
        let connection = connect(folder, OpenFlags::SQLITE_OPEN_CREATE)?;
        if connection.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get::<_, i64>(0))? == 0 {
            let identity = format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};");
            connection.execute_batch(&format!("BEGIN; {identity} {SCHEMA} {} COMMIT;", MIGRATIONS.concat()))?;
        }
        Ok(())
    }

    pub fn model_text(&self) -> Result<String> {
        setting(&lock(&self.connection), "model")
    }

    pub fn set_model_text(&mut self, text: &str) -> Result<()> {
        set_setting(&lock(&self.connection), "model", text)
    }
}
