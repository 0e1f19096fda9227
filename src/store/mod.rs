//! The archive's truth: events, sources, rejected records and the model, in SQLite.
//!
//! Types and times of all events stay in memory; attribute columns are read when asked for.

mod append;
pub(crate) mod codec;
mod database;
mod fields;
mod kept;
mod labels;
mod rewrite;
mod sources;

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use rayon::prelude::*;
use rusqlite::Connection;

pub(crate) use append::{Addition, Provenance};
pub(crate) use database::{DATABASE_FILE, Origin};
pub(crate) use fields::FieldReader;
pub(crate) use kept::Shelf;
pub(crate) use labels::Labels;
pub(crate) use sources::{Mark, SourceRow};
pub use sources::{RecordCounts, RejectedRecord};

use crate::error::{Error, Result};
use crate::event::{Batch, BatchHead, Catalog, Column, Event, EventId, Field, OptionalTime, Position};
use crate::progress::lock;

/// Decoded columns are kept up to this size, which holds what a run of similar searches reads.
const CACHE_BYTES: usize = 192 << 20;

pub(crate) struct Store {
    connection: Mutex<Connection>,
    pub origin: Origin,
    pub catalog: Catalog,
    /// By position, as numbers into the catalog.
    pub types: Vec<u32>,
    pub times: Vec<OptionalTime>,
    /// May be shorter than `times`: the events beyond it have no end.
    ends: Vec<OptionalTime>,
    pub batches: Vec<StoredBatch>,
    pub sources: Vec<SourceRow>,
    /// Whether the database holds later events than were loaded.
    pub is_partial: bool,
    cache: Mutex<ColumnCache>,
}

pub(crate) struct StoredBatch {
    row_id: i64,
    pub source: i64,
    first_id: u64,
    pub positions: Range<Position>,
    /// The catalog's number for each column.
    attributes: Vec<u32>,
}

#[derive(Default)]
struct ColumnCache {
    columns: HashMap<(usize, usize), Arc<Column>>,
    bytes: usize,
}

impl Store {
    /// Opens the database in `folder`, and loads the first `most_events` events.
    pub fn open(folder: &Path, most_events: usize) -> Result<Self> {
        let connection = database::open(folder)?;
        let transaction = connection.unchecked_transaction()?;
        let origin = database::origin(&transaction)?;
        let sources = sources::load(&transaction)?;
        let rows: Vec<(i64, i64, i64, Vec<u8>)> = transaction
            .prepare("SELECT id, source, first_event, head FROM batches ORDER BY first_event")?
            .query_map([], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        drop(transaction);

        let mut store = Self {
            connection: Mutex::new(connection),
            origin,
            catalog: Catalog::default(),
            types: Vec::new(),
            times: Vec::new(),
            ends: Vec::new(),
            batches: Vec::new(),
            sources,
            is_partial: false,
            cache: Mutex::default(),
        };
        for rows in rows.chunks(64) {
            let heads: Vec<BatchHead> = rows.par_iter().map(|(.., head)| codec::decode(head)).collect::<Result<_>>()?;
            for (&(row_id, source, first_id, _), head) in rows.iter().zip(&heads) {
                if store.len() >= most_events {
                    store.is_partial = true;
                    return Ok(store);
                }
                store.admit(row_id, source, first_id as u64, head);
            }
        }
        Ok(store)
    }

    /// Takes a stored batch into the in-memory tables.
    fn admit(&mut self, row_id: i64, source: i64, first_id: u64, head: &BatchHead) {
        let first = self.len();
        let (types, attributes) = self.catalog.add(head);
        self.types.extend(head.types.iter().map(|&local| types[local as usize]));
        self.times.extend(&head.times);
        if !head.ends.is_empty() {
            self.ends.resize(first, OptionalTime::NONE);
            self.ends.extend(&head.ends);
        }
        if let Some(source) = self.sources.iter().rev().find(|known| known.id == source) {
            for (name, field) in [(&source.reading.type_field, Field::Type), (&source.reading.time_field, Field::Time)]
            {
                if let Some(name) = name {
                    self.catalog.add_alias(name, field);
                }
            }
        }
        let positions = first as Position..self.len() as Position;
        self.batches.push(StoredBatch { row_id, source, first_id, positions, attributes });
    }

    pub fn len(&self) -> usize {
        self.types.len()
    }

    pub fn time(&self, event: Position) -> OptionalTime {
        self.times[event as usize]
    }

    pub fn end(&self, event: Position) -> OptionalTime {
        self.ends.get(event as usize).copied().unwrap_or(OptionalTime::NONE)
    }

    pub fn has_end_times(&self) -> bool {
        !self.ends.is_empty()
    }

    pub fn type_name(&self, event: Position) -> &str {
        self.catalog.types.get(self.types[event as usize])
    }

    /// The batch that holds `event`, and its row there.
    pub fn locate(&self, event: Position) -> (usize, usize) {
        let batch = self.batches.partition_point(|batch| batch.positions.end <= event);
        (batch, (event - self.batches[batch].positions.start) as usize)
    }

    pub fn id(&self, event: Position) -> EventId {
        let (batch, row) = self.locate(event);
        EventId(self.batches[batch].first_id + row as u64)
    }

    pub fn position(&self, id: EventId) -> Result<Position> {
        let batch = self.batches[..self.batches.partition_point(|batch| batch.first_id <= id.0)].last();
        let position =
            batch.and_then(|batch| batch.positions.clone().nth(usize::try_from(id.0 - batch.first_id).ok()?));
        position.ok_or_else(|| {
            Error::Request(format!("there is no event {id} in this archive. Take an id from a search hit"))
        })
    }

    /// The values of one attribute in one batch, if any of its rows has it.
    pub fn column(&self, batch: usize, attribute: u32) -> Result<Option<Arc<Column>>> {
        let number = self.batches[batch].attributes.iter().position(|&known| known == attribute);
        number.map(|number| self.cached_column(batch, number)).transpose()
    }

    fn cached_column(&self, batch: usize, number: usize) -> Result<Arc<Column>> {
        if let Some(column) = lock(&self.cache).columns.get(&(batch, number)) {
            return Ok(column.clone());
        }
        let column = Arc::new(self.read_column(batch, number)?);
        let mut cache = lock(&self.cache);
        if cache.bytes > CACHE_BYTES {
            *cache = ColumnCache::default();
        }
        cache.bytes += column.bytes();
        cache.columns.insert((batch, number), column.clone());
        Ok(column)
    }

    fn read_column(&self, batch: usize, number: usize) -> Result<Column> {
        let key = (self.batches[batch].row_id, number as i64);
        codec::decode(&self.read_blob("SELECT data FROM columns WHERE batch = ? AND number = ?", key)?)
    }

    fn read_blob(&self, sql: &str, key: impl rusqlite::Params) -> Result<Vec<u8>> {
        Ok(lock(&self.connection).prepare_cached(sql)?.query_row(key, |row| row.get(0))?)
    }

    /// A whole batch as it was appended.
    pub fn read_batch(&self, batch: usize) -> Result<Batch> {
        let head: BatchHead =
            codec::decode(&self.read_blob("SELECT head FROM batches WHERE id = ?", [self.batches[batch].row_id])?)?;
        let columns = (0..head.columns.len())
            .into_par_iter()
            .map(|number| self.read_column(batch, number))
            .collect::<Result<_>>()?;
        Ok(Batch { head, columns })
    }

    pub fn read_provenance(&self, batch: usize) -> Result<Provenance> {
        codec::decode(&self.read_blob("SELECT provenance FROM batches WHERE id = ?", [self.batches[batch].row_id])?)
    }

    /// The events at these positions, in the order given.
    pub fn events(&self, positions: &[Position]) -> Result<Vec<Event>> {
        let mut wanted: Vec<(usize, usize, usize)> = positions
            .iter()
            .enumerate()
            .map(|(index, &event)| (index, self.locate(event)))
            .map(|(index, (batch, row))| (batch, row, index))
            .collect();
        wanted.sort_unstable();
        let read_run = |run: &[(usize, usize, usize)]| {
            let batch = run[0].0;
            let attributes_of = |event: Position| &self.catalog.attributes_of_type[self.types[event as usize] as usize];
            let mut columns = HashMap::default();
            for &attribute in run.iter().flat_map(|&(.., index)| attributes_of(positions[index])) {
                if let Entry::Vacant(slot) = columns.entry(attribute) {
                    slot.insert(self.column(batch, attribute)?);
                }
            }
            let event = |&(_, row, index): &(usize, usize, usize)| {
                let position = positions[index];
                let named = attributes_of(position).iter().filter_map(|attribute| {
                    Some((self.catalog.attributes.get(*attribute), columns[attribute].as_deref()?))
                });
                (
                    index,
                    Event::from_row(
                        self.id(position),
                        self.type_name(position),
                        self.time(position),
                        self.end(position),
                        named,
                        row,
                    ),
                )
            };
            Ok(run.iter().map(event).collect())
        };
        let runs: Vec<Vec<(usize, Event)>> =
            wanted.par_chunk_by(|a, b| a.0 == b.0).map(read_run).collect::<Result<_>>()?;
        let mut events: Vec<_> = runs.into_iter().flatten().collect();
        events.sort_unstable_by_key(|(index, _)| *index);
        Ok(events.into_iter().map(|(_, event)| event).collect())
    }
}
