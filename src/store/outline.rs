//! What every event has, and where it is stored: the part of the store that is at hand without a query.

use std::ops::Range;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::append::{BatchRow, Parts};
use super::blocks::IN_IMPORT_ORDER;
use super::categories::Categories;
use super::withdrawn::Withdrawn;
use super::{Origin, Store};
use crate::error::Result;
use crate::event::{
    BatchHead, BuiltIn, Catalog, DEFAULT_TYPE, EventId, Field, OptionalTime, Position, Severity, is_named,
};
use crate::paged::{Paged, Pages};
use crate::patterns::Miner;

/// `Store::locate` starts from a table with an entry for each so many events.
const STRIDE: usize = 1 << 10;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredBatch {
    pub(super) row_id: i64,
    /// `None` if its events are from several.
    pub source: Option<i64>,
    pub(super) parts: Parts,
    /// As its row has it.
    pub(super) weight: Option<i64>,
    pub(super) first_id: u64,
    pub(super) holes: Vec<u32>,
    pub positions: Range<Position>,
    /// The catalog's number for each column.
    pub(super) attributes: Vec<u32>,
    /// Of the events that have a time.
    pub earliest: OptionalTime,
    pub latest: OptionalTime,
    pub untimed: u32,
}

impl StoredBatch {
    fn new(row: &BatchRow, head: &BatchHead, first: usize, attributes: Vec<u32>) -> Self {
        let mut batch = Self {
            row_id: row.id,
            source: (row.parts.len() == 1).then(|| row.parts[0].0),
            parts: row.parts.clone(),
            weight: row.weight,
            first_id: row.first_id,
            holes: row.holes.clone(),
            positions: first as Position..(first + head.types.len()) as Position,
            attributes,
            earliest: OptionalTime::NONE,
            latest: OptionalTime::NONE,
            untimed: 0,
        };
        batch.set_times(&head.times);
        batch
    }

    pub(super) fn set_times(&mut self, all: &[OptionalTime]) {
        let times = all.iter().filter_map(|time| time.get());
        (self.earliest, self.latest) = (times.clone().min().into(), times.clone().max().into());
        self.untimed = (all.len() - times.count()) as u32;
    }

    pub(super) fn id(&self, row: usize) -> EventId {
        // A hole lies before the row if fewer rows than that lie before the hole.
        let (mut low, mut high) = (0, self.holes.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.holes[middle] as usize - middle <= row { low = middle + 1 } else { high = middle }
        }
        EventId(self.first_id + (row + low) as u64)
    }

    pub(super) fn position(&self, id: EventId) -> Option<Position> {
        let number = u32::try_from(id.0.checked_sub(self.first_id)?).ok()?;
        let holes_before = self.holes.binary_search(&number).err()?;
        self.positions.clone().nth(number as usize - holes_before)
    }
}

/// Batches that are appended after these have higher ids.
pub(super) fn highest_first_id(batches: &[StoredBatch]) -> i64 {
    batches.iter().map(|batch| batch.first_id as i64).max().unwrap_or(0)
}

/// It is saved with the indexes, so that opening need not read every batch's head.
#[derive(Deserialize)]
pub(crate) struct Outline {
    origin: Origin,
    catalog: Catalog,
    batches: Vec<StoredBatch>,
    types: Paged<u32>,
    times: Paged<OptionalTime>,
    ends: Paged<OptionalTime>,
    withdrawn: Withdrawn,
    pub(super) miner: Miner,
    pub(super) categories: Categories,
}

impl Outline {
    pub(super) fn last_withdrawn(&self) -> i64 {
        self.withdrawn.last_row
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.types.list_pages(pages);
        self.times.list_pages(pages);
        self.ends.list_pages(pages);
        self.miner.list_pages(pages);
        self.categories.list_pages(pages);
    }

    /// Whether it is of an earlier state of this database. Its last batch tells, since that one is never merged away.
    pub(super) fn belongs_to(&self, connection: &Connection, origin: Origin) -> Result<bool> {
        let is_stored =
            |last: &StoredBatch| connection.prepare("SELECT 1 FROM batches WHERE id = ?")?.exists([last.row_id]);
        Ok(self.origin == origin && self.batches.last().map_or(Ok(true), is_stored)?)
    }

    /// Whether the database begins with just these batches.
    pub(super) fn fits(&self, connection: &Connection) -> Result<bool> {
        let stored: Vec<(i64, i64)> = connection
            .prepare(&format!("SELECT id, first_event FROM batches WHERE +first_event <= ? {IN_IMPORT_ORDER}"))?
            .query_map([highest_first_id(&self.batches)], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        Ok(self.batches.iter().map(|batch| (batch.row_id, batch.first_id as i64)).eq(stored))
    }
}

impl Store {
    /// Deserializes as an [`Outline`].
    pub fn outline(&self) -> impl Serialize {
        let Self { origin, catalog, batches, types, times, ends, withdrawn, miner, categories, .. } = self;
        (origin, catalog, batches, types, times, ends, withdrawn, miner, categories)
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.types.list_pages(pages);
        self.times.list_pages(pages);
        self.ends.list_pages(pages);
        self.miner.list_pages(pages);
        self.categories.list_pages(pages);
    }

    pub(super) fn resume(&mut self, outline: Outline) {
        let Outline { catalog, batches, types, times, ends, withdrawn, miner, categories, .. } = outline;
        (self.withdrawn, self.miner, self.categories) = (withdrawn, miner, categories);
        (self.catalog, self.types, self.times, self.ends) = (catalog, types, times, ends);
        batches.into_iter().for_each(|batch| self.list(batch));
    }

    /// Takes in the next stored batch.
    pub(super) fn admit(&mut self, row: &BatchRow, head: &BatchHead) {
        let first = self.len();
        let (types, attributes) = self.catalog.add(head);
        self.types.extend_from_slice(&Vec::from_iter(head.types.iter().map(|&local| types[local as usize])));
        self.times.extend_from_slice(&head.times);
        if !head.ends.is_empty() {
            self.ends.grow(first, OptionalTime::NONE);
            self.ends.extend_from_slice(&head.ends);
        }
        for used in Vec::from_iter(row.parts.iter().filter_map(|(id, _)| Some(self.source(*id)?.used_columns()))) {
            // Levels in a field called `severity` are the built-in field's, which also has those of other sources.
            let is_level = |name: &str| name == DEFAULT_TYPE || Severity::of_level(name).is_some();
            let is_built_in =
                |name: &&str| is_named(name, BuiltIn::Severity.name()) && head.type_names.iter().all(is_level);
            let type_field = used.event_type.as_deref().filter(|name| !is_built_in(name));
            self.catalog.add_alias(type_field.unwrap_or_default(), Field::Type);
            used.times.iter().for_each(|name| self.catalog.add_alias(name, Field::Time));
        }
        self.list(StoredBatch::new(row, head, first, attributes));
    }

    /// Puts one batch in the place of several that hold the same events.
    pub(super) fn relist(&mut self, replaced: Range<usize>, row: &BatchRow, head: &BatchHead) {
        let attributes = head.columns.iter().map(|column| self.catalog.attributes.intern(&column.name)).collect();
        let (first, later) =
            (self.batches[replaced.start].positions.start as usize, self.batches.split_off(replaced.end));
        self.batches.truncate(replaced.start);
        self.batch_at_stride.truncate(first.div_ceil(STRIDE));
        [StoredBatch::new(row, head, first, attributes)].into_iter().chain(later).for_each(|batch| self.list(batch));
        self.measure_times(replaced.start);
        self.cache = Default::default();
    }

    fn list(&mut self, batch: StoredBatch) {
        self.batch_at_stride.resize((batch.positions.end as usize).div_ceil(STRIDE), self.batches.len() as u32);
        self.batches.push(batch);
    }

    /// The batch that holds `event`, and its row there.
    #[inline]
    pub fn locate(&self, event: Position) -> (usize, usize) {
        let mut batch = self.batch_at_stride[event as usize / STRIDE] as usize;
        if self.batches[batch].positions.end <= event {
            batch += self.batches[batch..].partition_point(|batch| batch.positions.end <= event);
        }
        (batch, (event - self.batches[batch].positions.start) as usize)
    }
}
