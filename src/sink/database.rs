//! Tables in a SQLite database, which retractions keep true. Each commit is one transaction.

use std::path::Path;
use std::time::Duration;

use rusqlite::types::Value as Cell;
use rusqlite::{Connection, params_from_iter};
use xxhash_rust::xxh3::xxh3_128;

use super::Outlet;
use crate::error::{Error, Result};
use crate::event::Value;
use crate::export::distinct_names;
use crate::export::sqlite::{cell, quoted};
use crate::stream::{RowChange, Update};

/// A digest of the row, by which it is found again. It also tells our tables from the user's own.
const ROW_COLUMN: &str = "_row";

pub(super) struct Database {
    name: String,
    connection: Connection,
}

fn failure(name: &str, error: &rusqlite::Error) -> Error {
    Error::input(name, None, format!("{error}. Check the file and its disk, or choose another"))
}

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let open = || {
            // Never a URI, whatever the name looks like.
            let connection = Connection::open(Path::new(".").join(path))?;
            connection.busy_timeout(Duration::from_secs(60))?;
            connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(())).map(|()| connection)
        };
        Ok(Self { connection: open().map_err(|error| failure(&name, &error))?, name })
    }

    fn is_foreign(&self, table: &str) -> rusqlite::Result<bool> {
        let sql = "SELECT count(*) > 0 AND total(name = ?) = 0 FROM pragma_table_info(?)";
        self.connection.query_row(sql, [ROW_COLUMN, table], |row| row.get(0))
    }

    fn apply(&mut self, updates: Vec<Update>) -> rusqlite::Result<()> {
        let transaction = self.connection.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        for Update { name, columns, is_whole, changes, .. } in updates {
            let (table, index) = (quoted(&name), quoted(&format!("{name}{ROW_COLUMN}")));
            if is_whole {
                let names = distinct_names([&[ROW_COLUMN.to_owned()], &columns[..]].concat());
                let declared = names[1..].iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
                transaction.execute_batch(&format!(
                    "DROP TABLE IF EXISTS {table}; CREATE TABLE {table} ({declared}, {ROW_COLUMN}); CREATE INDEX {index} ON {table} ({ROW_COLUMN});"
                ))?;
            }
            let mut insert = transaction
                .prepare_cached(&format!("INSERT INTO {table} VALUES ({}?)", "?, ".repeat(columns.len())))?;
            let mut delete = transaction.prepare_cached(&format!(
                "DELETE FROM {table} WHERE rowid = (SELECT rowid FROM {table} WHERE {ROW_COLUMN} = ?)"
            ))?;
            for change in changes {
                let (old, new) = match change {
                    RowChange::Insert(row) => (None, Some(row)),
                    RowChange::Delete(row) => (Some(row), None),
                    RowChange::Retract(row, end) => (Some(row.clone()), Some([&row[..1], &[end], &row[2..]].concat())),
                };
                old.map(|row| delete.execute([digest(&row)])).transpose()?;
                new.map(|row| insert.execute(params_from_iter(row.iter().map(stored).chain([digest(&row)]))))
                    .transpose()?;
            }
        }
        transaction.commit()
    }
}

fn stored(value: &Value<'_>) -> Cell {
    cell(value, matches!(value, Value::Text(_) | Value::List(_)) || value.as_time().is_some())
}

fn digest(row: &[Value<'_>]) -> Cell {
    Cell::Blob(xxh3_128(serde_json::json!(row).to_string().as_bytes()).to_le_bytes().into())
}

impl Outlet for Database {
    fn write(&mut self, mut updates: Vec<Update>) -> Result<()> {
        updates.retain(|update| update.is_whole || !update.changes.is_empty());
        for Update { name, .. } in updates.iter().filter(|update| update.is_whole) {
            if self.is_foreign(name).map_err(|error| failure(&self.name, &error))? {
                let problem = format!(
                    "its table `{name}` is not a sink's, and is left as it is. Choose another file, or name the query as NAME=TEXT"
                );
                return Err(Error::input(&self.name, None, problem));
            }
        }
        if updates.is_empty() { Ok(()) } else { self.apply(updates).map_err(|error| failure(&self.name, &error)) }
    }
}
