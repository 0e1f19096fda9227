//! A SQLite database with one table of rows and one that records the query.

use std::io;

use rusqlite::types::Value as Cell;
use rusqlite::{Connection, params_from_iter};

use super::shape::{self, Scalar};
use super::{Out, Rows, distinct_names};
use crate::event::Value;
use crate::progress::Progress;
use crate::report::Table;

/// SQLite's own limit.
const MOST_COLUMNS: usize = 2000;

pub(super) fn write(out: Out<'_>, table: &Table, progress: &Progress) -> io::Result<()> {
    if table.columns().len() > MOST_COLUMNS {
        return Err(io::Error::other(
            "a SQLite table has at most 2,000 columns. Choose fewer, or export as CSV or Parquet",
        ));
    }
    let shapes = shape::of_columns(table, progress)?;
    let declared = distinct_names(table.names()).into_iter().zip(&shapes).map(|(name, shape)| {
        let kind = match shape.scalar() {
            Scalar::Boolean | Scalar::Integer if !shape.is_list => "INTEGER",
            Scalar::Number if !shape.is_list => "REAL",
            _ => "TEXT",
        };
        format!("{} {kind}", quoted(&name))
    });
    // SQLite writes only to a path, so the database is built aside and then copied.
    let mut draft = tempfile::NamedTempFile::new()?;
    let database = Connection::open(draft.path()).map_err(io::Error::other)?;
    let start = format!(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN; CREATE TABLE report ({}); CREATE TABLE query (name TEXT, value TEXT);",
        declared.collect::<Vec<_>>().join(", ")
    );
    database.execute_batch(&start).map_err(io::Error::other)?;
    let units = table.unit_note().map_err(io::Error::other)?.map(|note| ("Units", note));
    for (name, text) in table.about.iter().chain(&units) {
        database.execute("INSERT INTO query VALUES (?, ?)", (name, text)).map_err(io::Error::other)?;
    }
    let insert = format!("INSERT INTO report VALUES ({})", vec!["?"; shapes.len()].join(", "));
    table.each_row(progress, |row| {
        let cells = row.iter().zip(&shapes).map(|(value, shape)| cell(value, shape.scalar() == Scalar::Text));
        database
            .prepare_cached(&insert)
            .and_then(|mut insert| insert.execute(params_from_iter(cells)))
            .map(drop)
            .map_err(io::Error::other)
    })?;
    database.execute_batch("COMMIT").map_err(io::Error::other)?;
    io::copy(draft.as_file_mut(), out).map(drop)
}

/// A name as SQL reads it, whatever it holds.
pub(crate) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\"").replace('\0', " "))
}

pub(crate) fn cell(value: &Value<'_>, is_text: bool) -> Cell {
    match (value, value.as_integer(), value.as_number()) {
        (Value::Null, ..) => Cell::Null,
        (_, Some(integer), _) if !is_text => Cell::Integer(integer),
        (.., Some(number)) if !is_text => Cell::Real(number),
        _ => Cell::Text(value.to_string()),
    }
}
