//! The tables of a SQLite database.

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::pump::{Outlet, Pump};
use super::records::text_or_hex;
use super::{Notation, Source};
use crate::error::{Error, Result};

/// The file is never written to, and nothing that its schema names is run.
pub(super) fn open(source: &Source) -> rusqlite::Result<Connection> {
    let database = Connection::open_with_flags(source.path(), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    database.pragma_update(None, "trusted_schema", false)?;
    Ok(database)
}

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn damaged(source: &Source) -> impl FnOnce(rusqlite::Error) -> Error {
    |error| Error::input(source.name(), None, format!("this database cannot be read ({error}). Get a sound copy of it"))
}

/// Views are left out: they repeat the tables' rows, and need not end.
pub(super) fn table_names(source: &Source) -> Result<Vec<String>> {
    let sql = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name";
    let attempt = || open(source)?.prepare(sql)?.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>();
    attempt().map_err(damaged(source))
}

/// Those of `tables` that have rows. One that cannot be read stays, and fails when it is imported.
pub(super) fn filled_tables(source: &Source, mut tables: Vec<String>) -> Result<Vec<String>> {
    let database = open(source).map_err(damaged(source))?;
    let has_rows = |table: &str| database.prepare(&format!("SELECT 1 FROM {}", quoted(table)))?.exists([]);
    tables.retain(|table| has_rows(table).unwrap_or(true));
    Ok(tables)
}

/// Reads the table that `source` stands for.
pub(super) fn reader(source: &Source) -> Pump {
    let table = source.clone();
    Pump::start(source.name(), move |outlet| read_rows(&table, outlet).map_err(damaged(&table))?)
}

fn read_rows(source: &Source, outlet: &mut Outlet) -> rusqlite::Result<Result<()>> {
    let database = open(source)?;
    let mut statement = database.prepare(&format!("SELECT * FROM {}", quoted(&source.parts[0])))?;
    let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
    let (mut rows, mut number) = (statement.query([])?, 0);
    while let Some(row) = rows.next()? {
        for (column, name) in names.iter().enumerate() {
            let (text, notation) = match row.get_ref(column)? {
                ValueRef::Null | ValueRef::Text([]) | ValueRef::Blob([]) => ("".into(), Notation::Blank),
                ValueRef::Integer(integer) => (integer.to_string().into(), Notation::Literal),
                ValueRef::Real(real) => (real.to_string().into(), Notation::Literal),
                ValueRef::Text(bytes) => (String::from_utf8_lossy(bytes), Notation::Text),
                ValueRef::Blob(bytes) => (text_or_hex(bytes), Notation::Text),
            };
            outlet.records.push(name, &text, notation, false);
        }
        number += 1;
        outlet.records.accept(number);
        if let Err(error) = outlet.flow() {
            return Ok(Err(error));
        }
    }
    Ok(Ok(()))
}
