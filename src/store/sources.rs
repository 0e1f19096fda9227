//! Where events came from, and what became of each record.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use rusqlite::Connection;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Store;
use super::seal::Seal;
use crate::error::{Error, Result};
use crate::event::Reading;
use crate::progress::lock;

/// The account of an import: `read = added + duplicates + rejected`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RecordCounts {
    /// Records found in the input.
    pub read: u64,
    /// Records that were taken in. Each is an event, unless the model shapes its table.
    pub added: u64,
    /// Records that an earlier import had already brought.
    pub duplicates: u64,
    /// Records that could not be read. Their text is kept.
    pub rejected: u64,
    /// Added events without a readable time.
    pub untimed: u64,
    /// The events that the added records are.
    #[serde(default)]
    pub events: u64,
    /// Added records that are rows of a look-up, and no events.
    #[serde(default)]
    pub lookup_rows: u64,
    /// Records that a later one with their identity has replaced. For an import: those that it replaced.
    #[serde(default)]
    pub replaced: u64,
}

impl AddAssign for RecordCounts {
    fn add_assign(&mut self, other: Self) {
        self.read += other.read;
        self.added += other.added;
        self.duplicates += other.duplicates;
        self.rejected += other.rejected;
        self.untimed += other.untimed;
        self.events += other.events;
        self.lookup_rows += other.lookup_rows;
        self.replaced += other.replaced;
    }
}

/// A record that could not become an event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RejectedRecord {
    /// The source's name.
    pub file: String,
    /// Where the record begins, counted from 1.
    pub line: u64,
    /// Why it was rejected.
    pub reason: String,
    /// The record as it stood in the file.
    pub raw: String,
}

/// A fingerprint of the first `records` records of a source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mark {
    /// Of the first record alone. It spares reading a file that cannot match.
    pub first: u64,
    pub records: u64,
    pub digest: u64,
    /// Where the file ended inside the next record: the length and hash of what there was of it.
    pub unfinished: Option<(usize, u64)>,
    /// Not an end of the source, but a point on its way, by which a shorter copy of it is known.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_checkpoint: bool,
}

/// One import of one file.
#[derive(Clone, Debug, Default)]
pub(crate) struct SourceRow {
    /// 0 until the source is stored.
    pub id: i64,
    pub name: String,
    /// The first source that held the beginning of this file: this one, unless the file has grown since.
    pub lineage: i64,
    pub reading: Reading,
    pub counts: RecordCounts,
    /// Points up to which a later source repeats this one if its fingerprint agrees.
    pub marks: Vec<Mark>,
    /// False if the import was interrupted.
    pub is_complete: bool,
    pub state: SourceState,
}

/// What the model, and later imports, have made of a source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SourceState {
    /// The name by which the model knows it, if it took the place of a source with another.
    pub known_as: Option<String>,
    /// Where its rows are kept apart from its events: the columns that became type and time.
    pub shaped: Option<UsedColumns>,
    /// Its place in import order, which events that are made anew take again.
    pub place: Option<i64>,
    /// By look-up: how many of its records hold a key that finds no row, and the first such key.
    pub unmatched: BTreeMap<String, (u64, String)>,
    /// Whether the records that it skipped as duplicates are kept. In format 3 they were not.
    pub keeps_skipped: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct UsedColumns {
    pub event_type: Option<String>,
    pub times: Vec<String>,
}

/// The column `counts`.
#[derive(Serialize, Deserialize)]
struct Account {
    #[serde(flatten)]
    counts: RecordCounts,
    #[serde(default)]
    state: SourceState,
}

impl SourceRow {
    /// What the model's patterns are held against.
    pub fn known_as(&self) -> &str {
        self.state.known_as.as_deref().unwrap_or(&self.name)
    }

    pub fn has_rows(&self) -> bool {
        self.state.shaped.is_some()
    }

    pub(super) fn used_columns(&self) -> UsedColumns {
        let Reading { type_field, time_field, other_time_fields, .. } = &self.reading;
        self.state.shaped.clone().unwrap_or_else(|| UsedColumns {
            event_type: type_field.clone(),
            times: time_field.iter().chain(other_time_fields).cloned().collect(),
        })
    }
}

fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| Error::Damaged(format!("the list of sources cannot be read ({error})")))
}

fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| Error::Storage(error.to_string()))
}

pub(super) fn load(connection: &Connection) -> Result<Vec<SourceRow>> {
    let mut statement =
        connection.prepare("SELECT id, name, lineage, reading, counts, marks, complete FROM sources ORDER BY id")?;
    let rows = statement.query_map([], |row| row.try_into())?;
    rows.map(|row| {
        let (id, name, lineage, reading, counts, marks, is_complete): (_, _, _, String, String, String, _) = row?;
        let Account { mut counts, state } = from_json(&counts)?;
        if state.shaped.is_none() {
            counts.events = counts.added;
        }
        Ok(SourceRow {
            id,
            name,
            lineage,
            reading: from_json(&reading)?,
            counts,
            state,
            marks: from_json(&marks)?,
            is_complete,
        })
    })
    .collect()
}

pub(super) fn save(connection: &Connection, source: &SourceRow) -> Result<()> {
    let account = Account { counts: source.counts, state: source.state.clone() };
    let (reading, counts, marks) = (to_json(&source.reading)?, to_json(&account)?, to_json(&source.marks)?);
    Seal::SOURCES.update(connection, source.id, || {
        let mut statement = connection.prepare_cached(
            "INSERT INTO sources VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
             ON CONFLICT (id) DO UPDATE SET reading = ?4, counts = ?5, marks = ?6, complete = ?7",
        )?;
        statement.execute((source.id, &source.name, source.lineage, reading, counts, marks, source.is_complete))?;
        Ok(())
    })
}

impl Store {
    /// An id that no source of this archive has ever had.
    pub fn next_source_id(&self) -> Result<i64> {
        let sql = "SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence WHERE name = 'sources'";
        Ok(lock(&self.connection).prepare_cached(sql)?.query_row([], |row| row.get(0))?)
    }

    pub fn source(&self, id: i64) -> Option<&SourceRow> {
        self.sources.binary_search_by_key(&id, |source| source.id).ok().map(|found| &self.sources[found])
    }

    /// Rejected records in import order.
    pub fn rejected_records(&self, offset: usize, limit: usize) -> Result<Vec<RejectedRecord>> {
        let connection = lock(&self.connection);
        let mut statement = connection.prepare(
            "SELECT name, line, reason, raw FROM rejected JOIN sources ON sources.id = source ORDER BY rejected.rowid LIMIT ? OFFSET ?",
        )?;
        let bounds = [limit, offset].map(|bound| i64::try_from(bound).unwrap_or(i64::MAX));
        let records = statement.query_map(bounds, |row| {
            Ok(RejectedRecord {
                file: row.get(0)?,
                line: row.get::<_, i64>(1)? as u64,
                reason: row.get(2)?,
                raw: row.get(3)?,
            })
        })?;
        Ok(records.collect::<Result<_, _>>()?)
    }
}
