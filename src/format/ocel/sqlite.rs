//! OCEL 2.0 in SQLite. Times and attributes stand in a table for each type.

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row};

use super::{Attribute, Event, Object, Sink};
use crate::error::{Error, Result};
use crate::event::WrittenTime;
use crate::format::{Notation, Source, sqlite};

/// Whether the database is an OCEL log rather than plain tables.
pub(in crate::format) fn is_ocel_database(tables: &[String]) -> bool {
    let has = |wanted: &&str| tables.iter().any(|table| table.eq_ignore_ascii_case(wanted));
    ["event", "object", "event_map_type"].iter().all(has)
}

fn with_database(source: &Source, read: impl FnOnce(&Connection) -> rusqlite::Result<Result<()>>) -> Result<()> {
    sqlite::open(source).and_then(|database| read(&database)).map_err(|error| {
        Error::input(
            source.name(),
            None,
            format!("this database is not a sound OCEL 2.0 log ({error}). Export its events as CSV instead"),
        )
    })?
}

fn text(value: ValueRef<'_>) -> String {
    match value {
        ValueRef::Null => String::new(),
        ValueRef::Integer(integer) => integer.to_string(),
        ValueRef::Real(number) => number.to_string(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into_owned(),
    }
}

fn cell(row: &Row<'_>, name: &str) -> String {
    row.get_ref(name).map(text).unwrap_or_default()
}

/// Each type's name, and the quoted name of its table, if that exists.
fn type_tables(database: &Connection, kind: &str) -> rusqlite::Result<Vec<(String, String)>> {
    let sql = format!(
        "SELECT ocel_type, name FROM {kind}_map_type JOIN sqlite_schema ON type = 'table' AND name = '{kind}_' || ocel_type_map COLLATE NOCASE"
    );
    let mut statement = database.prepare(&sql)?;
    statement
        .query_map([], |row| Ok((cell(row, "ocel_type"), sqlite::quoted(&cell(row, "name")))))
        .and_then(Iterator::collect)
}

fn attributes(row: &Row<'_>) -> Vec<Attribute> {
    let (since, changed) = (WrittenTime::scan(&cell(row, "ocel_time")), cell(row, "ocel_changed_field"));
    let names = row
        .as_ref()
        .column_names()
        .filter(|name| !name.starts_with("ocel_") && (changed.is_empty() || changed == *name));
    let values = names.map(|name| Attribute {
        name: name.to_owned(),
        text: cell(row, name),
        notation: Notation::Literal,
        is_element: false,
        since,
    });
    values.filter(|attribute| !attribute.text.is_empty()).collect()
}

pub(super) fn read_objects(source: &Source, add: &mut dyn FnMut(Object)) -> Result<()> {
    with_database(source, |database| {
        let mut statement = database.prepare("SELECT * FROM object")?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            add(Object { id: cell(row, "ocel_id"), object_type: cell(row, "ocel_type"), ..Object::default() });
        }
        // A log without links between its objects may leave their table out.
        if let Ok(mut statement) =
            database.prepare("SELECT * FROM object_object WHERE ocel_source_id IN (SELECT ocel_id FROM object)")
        {
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                let links = vec![(cell(row, "ocel_target_id"), cell(row, "ocel_qualifier"))];
                add(Object { id: cell(row, "ocel_source_id"), links, ..Object::default() });
            }
        }
        for (object_type, table) in type_tables(database, "object")? {
            let mut statement =
                database.prepare(&format!("SELECT * FROM {table} WHERE ocel_id IN (SELECT ocel_id FROM object)"))?;
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                add(Object {
                    id: cell(row, "ocel_id"),
                    object_type: object_type.clone(),
                    attributes: attributes(row),
                    links: Vec::new(),
                });
            }
        }
        Ok(Ok(()))
    })
}

pub(super) fn read_events(source: &Source, sink: &mut Sink<'_>) -> Result<()> {
    with_database(source, |database| {
        // Many logs have no indexes. Temporary ones keep each look-up quick, and spill to disk rather than fill memory.
        let index = |name: &str, table: &str, id: &str| {
            database.execute_batch(&format!("CREATE TEMP TABLE {name} AS SELECT CAST({id} AS TEXT) AS ocel_key, * FROM main.{table}; CREATE INDEX temp.{name}_index ON {name} (ocel_key)"))?;
            database.prepare(&format!("SELECT * FROM temp.{name} WHERE ocel_key = ?"))
        };
        let mut links = index("links", "event_object", "ocel_event_id")?;
        let mut details = foldhash::HashMap::default();
        for (number, (event_type, table)) in type_tables(database, "event")?.into_iter().enumerate() {
            details.insert(event_type, index(&format!("details{number}"), &table, "ocel_id")?);
        }
        let mut statement = database.prepare("SELECT * FROM event")?;
        let (mut rows, mut line) = (statement.query([])?, 0);
        while let Some(row) = rows.next()? {
            line += 1;
            let mut event =
                Event { line, id: cell(row, "ocel_id"), activity: cell(row, "ocel_type"), ..Event::default() };
            event.objects = links
                .query_map([&event.id], |link| Ok((cell(link, "ocel_object_id"), cell(link, "ocel_qualifier"))))?
                .collect::<Result<_, _>>()?;
            if let Some(details) = details.get_mut(&event.activity)
                && let Some(row) = details.query([&event.id])?.next()?
            {
                (event.time, event.attributes) = (cell(row, "ocel_time"), attributes(row));
            }
            if let Err(error) = sink.add(&event) {
                return Ok(Err(error));
            }
        }
        Ok(Ok(()))
    })
}
