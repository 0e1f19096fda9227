//! The archive's truth: events, sources, rejected records and the model, in SQLite.

mod append;
mod backup;
mod blocks;
mod built_in;
mod categories;
pub(crate) mod codec;
mod compact;
mod database;
mod due;
mod fields;
mod kept;
mod labels;
mod outline;
mod rewrite;
mod rows;
mod seal;
mod sources;
mod stand_in;
mod time_order;
mod verify;
mod withdrawn;

use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;
use rusqlite::Connection;

pub(crate) use append::{Addition, Provenance};
pub(crate) use database::{DRAFT_FILE, Origin};
pub(crate) use due::Due;
pub(crate) use fields::FieldReader;
pub(crate) use kept::Shelf;
pub(crate) use labels::Labels;
pub(crate) use outline::{Outline, StoredBatch};
pub(crate) use rewrite::Rewrite;
pub(crate) use rows::{Numbering, RowBatch, RowKind};
pub(crate) use sources::{Mark, SourceRow, SourceState, UsedColumns};
pub use sources::{RecordCounts, RejectedRecord};
pub(crate) use time_order::sort_by_times;

use self::blocks::{IN_IMPORT_ORDER, SELECT_ROWS};
use self::built_in::SourceNames;
use self::categories::Categories;
use self::seal::Seal;
use self::withdrawn::Withdrawn;
use crate::error::{Error, Result};
use crate::event::{BuiltIn, Catalog, Column, Event, EventId, OptionalTime, Position};
use crate::paged::Paged;
use crate::parallel::ParMap;
use crate::patterns::Miner;
use crate::progress::lock;
use crate::wording::{counted, grouped};

/// Columns that were decoded from the database are kept up to this size, which holds what a run of similar searches reads.
const CACHE_BYTES: usize = 128 << 20;

pub(crate) struct Store {
    connection: Mutex<Connection>,
    pub origin: Origin,
    pub catalog: Catalog,
    /// By position, as numbers into the catalog.
    pub types: Paged<u32>,
    pub times: Paged<OptionalTime>,
    /// May be shorter than `times`: the events beyond it have no end.
    ends: Paged<OptionalTime>,
    pub batches: Vec<StoredBatch>,
    batch_at_stride: Vec<u32>,
    pub sources: Vec<SourceRow>,
    source_names: OnceLock<SourceNames>,
    pub withdrawn: Withdrawn,
    /// These two lag behind the events until the pipeline has handed them their batches.
    miner: Miner,
    categories: Categories,
    /// Whether the database holds later events than were loaded.
    pub is_partial: bool,
    /// Whether the outline that it was opened with is its own, and so the indexes that were saved with that.
    pub knows_outline: bool,
    cache: Mutex<ColumnCache>,
}

#[derive(Default)]
struct ColumnCache {
    /// By batch and attribute.
    columns: HashMap<(usize, u32), Arc<Column>>,
    bytes: usize,
    /// The batch into which others were last found to be merged.
    merged: Option<Arc<blocks::Whole>>,
}

impl Store {
    /// Opens the database in `folder`, and loads the first `most_events` events: from `saved`, as far as that fits.
    pub fn open(folder: &Path, saved: Option<Outline>, most_events: usize) -> Result<Self> {
        let connection = database::open(folder)?;
        let transaction = connection.unchecked_transaction()?;
        [Seal::MODEL, Seal::SOURCES].iter().try_for_each(|seal| seal.verify(&transaction))?;
        let mut store = Self {
            connection: Mutex::new(Connection::open_in_memory()?),
            origin: database::origin(&transaction)?,
            catalog: Catalog::with_built_ins(),
            types: Paged::default(),
            times: Paged::default(),
            ends: Paged::default(),
            batches: Vec::new(),
            batch_at_stride: Vec::new(),
            sources: sources::load(&transaction)?,
            source_names: OnceLock::new(),
            withdrawn: Withdrawn::default(),
            miner: Miner::default(),
            categories: Categories::default(),
            is_partial: false,
            knows_outline: false,
            cache: Mutex::default(),
        };
        let (last_withdrawn, mut known_withdrawn) = (withdrawn::last_row(&transaction)?, 0);
        // Indexes that have missed a withdrawal serve only to show the state before it.
        if let Some(saved) = saved.filter(|saved| saved.last_withdrawn() == last_withdrawn || most_events < usize::MAX)
        {
            (store.knows_outline, known_withdrawn) =
                (saved.belongs_to(&transaction, store.origin)?, saved.last_withdrawn());
            if store.knows_outline && saved.fits(&transaction)? {
                store.resume(saved);
            } else if store.knows_outline {
                // Batches have been merged since, which moves no event.
                (store.miner, store.categories) = (saved.miner, saved.categories);
            }
        }
        store.load_heads(&transaction, most_events)?;
        let last_withdrawn = if store.is_partial { known_withdrawn } else { last_withdrawn };
        let is_behind = store.withdrawn.last_row < last_withdrawn;
        let withdrawn = is_behind.then(|| withdrawn::read(&transaction, last_withdrawn)).transpose()?;
        drop(transaction);
        let mut store = Self { connection: Mutex::new(connection), ..store };
        withdrawn.map(|ids| store.take_out(&ids, last_withdrawn)).transpose()?;
        let added: u64 = store.sources.iter().map(|source| source.counts.events).sum();
        if !store.is_partial && added != store.event_count() as u64 {
            let [held, added] = [counted(store.event_count() as u64, "event"), grouped(added)];
            return Err(Error::Damaged(format!("it holds {held}, and its sources have brought {added}")));
        }
        Ok(store)
    }

    fn load_heads(&mut self, connection: &Connection, most_events: usize) -> Result<()> {
        // The `+` keeps SQLite on the index that has them in order, so that it need not sort their blocks.
        let mut statement = connection.prepare(&format!("{SELECT_ROWS} WHERE +first_event > ? {IN_IMPORT_ORDER}"))?;
        let mut rows = statement.query([outline::highest_first_id(&self.batches)])?;
        while let Some(row) = rows.next()? {
            if self.len() >= most_events {
                self.is_partial = true;
                break;
            }
            let (row, head) = blocks::row_and_head(row)?;
            // Ids have no checksum, but they stand in two indexes.
            let mut by_id = connection.prepare_cached("SELECT id FROM batches WHERE first_event = ?")?;
            if by_id.query_row([row.first_id as i64], |found| found.get::<_, i64>(0))? != row.id {
                return Err(Error::Damaged(format!("two batches begin with event {}", row.first_id)));
            }
            self.admit(&row, &head);
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.types.len()
    }

    #[inline]
    pub fn time(&self, event: Position) -> OptionalTime {
        self.times.at(event as usize)
    }

    /// Events with equal times keep their order, and the untimed go last.
    pub fn sort_by_time(&self, events: &mut [Position]) {
        sort_by_times(events, &self.times);
    }

    pub fn types_of(&self, events: &[Position]) -> Vec<u32> {
        self.types.gather(events)
    }

    #[inline]
    pub fn end(&self, event: Position) -> OptionalTime {
        self.ends.at(event as usize)
    }

    pub fn has_end_times(&self) -> bool {
        !self.ends.is_empty()
    }

    pub fn type_name(&self, event: Position) -> &str {
        self.catalog.types.get(self.types.at(event as usize))
    }

    pub fn id(&self, event: Position) -> EventId {
        let (batch, row) = self.locate(event);
        self.batches[batch].id(row)
    }

    pub fn position(&self, id: EventId) -> Result<Position> {
        // Ids ascend with positions, except where a table has been shaped anew.
        let likely = self.batches[..self.batches.partition_point(|batch| batch.first_id <= id.0)].last();
        likely
            .into_iter()
            .chain(&self.batches)
            .find_map(|batch| batch.position(id))
            .filter(|&event| !self.is_withdrawn(event))
            .ok_or_else(|| {
                Error::Request(format!("there is no event {id} in this archive. Take an id from a search hit"))
            })
    }

    /// The values of one attribute in one batch, if any of its rows has it.
    pub fn column(&self, batch: usize, attribute: u32) -> Result<Option<Arc<Column>>> {
        let number = self.batches[batch].attributes.iter().position(|&known| known == attribute);
        match (number, self.catalog.stands_for(attribute)) {
            (Some(number), _) => self.stored_column(batch, number).map(Some),
            (_, Some((name, field))) => {
                self.cached((batch, attribute), || self.stand_in_column(batch, name, field)).map(Some)
            }
            (None, None) => match self.catalog.built_in(attribute) {
                Some(field @ BuiltIn::SourceLine) => {
                    self.cached((batch, attribute), || self.built_in_column(batch, field)).map(Some)
                }
                // Later events can change the others, and they are quickly made.
                field => field.map(|field| self.built_in_column(batch, field).map(Arc::new)).transpose(),
            },
        }
    }

    fn stored_column(&self, batch: usize, number: usize) -> Result<Arc<Column>> {
        let (stored, attribute) = (&self.batches[batch], self.batches[batch].attributes[number]);
        self.cached((batch, attribute), || self.read_column(stored, number, self.catalog.attributes.get(attribute)))
    }

    fn cached(&self, key: (usize, u32), read: impl FnOnce() -> Result<Column>) -> Result<Arc<Column>> {
        if let Some(column) = lock(&self.cache).columns.get(&key) {
            return Ok(column.clone());
        }
        let column = Arc::new(read()?);
        let mut cache = lock(&self.cache);
        if cache.bytes > CACHE_BYTES {
            *cache = ColumnCache::default();
        }
        cache.bytes += column.bytes();
        cache.columns.insert(key, column.clone());
        Ok(column)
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
            let attributes_of =
                |event: Position| &self.catalog.attributes_of_type[self.types.at(event as usize) as usize];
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
            wanted.chunk_by(|a, b| a.0 == b.0).par_map(read_run).collect::<Result<_>>()?;
        let mut events: Vec<_> = runs.into_iter().flatten().collect();
        events.sort_unstable_by_key(|(index, _)| *index);
        Ok(events.into_iter().map(|(_, event)| event).collect())
    }
}
