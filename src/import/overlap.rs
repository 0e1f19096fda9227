//! Finds new records that equal stored ones, as where two exports overlap.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::shape::strip;
use crate::error::Result;
use crate::event::{Batch, OptionalTime};
use crate::store::{RowBatch, RowKind, SourceRow, Store, StoredBatch};

/// For a mere warning, no more than so many stored batches are compared, and so many records of this import.
const MOST_BATCHES_FOR_A_WARNING: usize = 16;
const MOST_RECORDS_FOR_A_WARNING: usize = 1 << 20;

/// It serves all sources of one import, one after the other.
#[derive(Default)]
pub(super) struct Overlap {
    archive: PathBuf,
    /// The stored batches that have not been read.
    unread: Vec<StoredBatch>,
    /// The same for shaped tables, each with its source's signature.
    unread_rows: Vec<(i64, u64)>,
    is_exact: bool,
    batches_read: usize,
    /// Opened when first needed; the pipeline's own store is being written.
    store: Option<Store>,
    /// How many earlier records have each hash.
    earlier: HashMap<u64, u32>,
    /// How many of them the current source has paired with its own.
    paired: HashMap<u64, u32>,
    /// The current source's other records, if a later one may repeat them.
    own: Option<Vec<u64>>,
}

impl Overlap {
    pub fn new(archive: &Path, store: &Store, is_exact: bool) -> Result<Self> {
        let is_shaped = |id: i64| store.source(id).is_some_and(SourceRow::has_rows);
        let unread = store.batches.iter().filter(|batch| !batch.source.is_some_and(is_shaped)).cloned().collect();
        let mut overlap = Self { archive: archive.to_owned(), unread, is_exact, ..Self::default() };
        for source in store.sources.iter().filter(|source| source.has_rows()) {
            let ids = store.row_batches(source.id, RowKind::Shaped)?;
            overlap.unread_rows.extend(ids.into_iter().map(|id| (id, source.reading.signature)));
        }
        Ok(overlap)
    }

    /// An exact one with all sources but this, which has batches of its own.
    pub fn without(archive: &Path, store: &Store, source: i64) -> Result<Self> {
        let (mut overlap, own) = (Self::new(archive, store, true)?, store.row_batches(source, RowKind::Shaped)?);
        overlap.unread.retain(|batch| batch.source != Some(source));
        overlap.unread_rows.retain(|(id, _)| !own.contains(id));
        Ok(overlap)
    }

    /// Makes the last source an earlier one. `may_be_repeated` is whether one like the next will follow it.
    pub fn begin_source(&mut self, may_be_repeated: bool) {
        let own = std::mem::replace(&mut self.own, may_be_repeated.then(Vec::new));
        own.into_iter().flatten().for_each(|hash| *self.earlier.entry(hash).or_default() += 1);
        self.paired = HashMap::default();
    }

    /// The rows of `batch` that the archive has already. Two equal rows need two stored ones.
    pub fn known_rows(&mut self, batch: &Batch, signature: u64) -> Result<HashSet<usize>> {
        self.read_batches_sharing_a_time(batch)?;
        self.read_kept_rows(signature)?;
        let has_room =
            |own: &&mut Vec<u64>| self.is_exact || self.earlier.len() + own.len() < MOST_RECORDS_FOR_A_WARNING;
        let (mut own, mut known) = (self.own.as_mut().filter(has_room), HashSet::default());
        if self.earlier.is_empty() && own.is_none() {
            return Ok(known);
        }
        for (row, hash) in record_hashes(batch).into_iter().enumerate() {
            let is_known = self.earlier.get(&hash).is_some_and(|&count| {
                let paired = self.paired.entry(hash).or_default();
                *paired += 1;
                *paired <= count
            });
            if is_known {
                known.insert(row);
            } else if let Some(own) = &mut own {
                own.push(hash);
            }
        }
        Ok(known)
    }

    fn may_read(&self) -> bool {
        self.is_exact || self.batches_read < MOST_BATCHES_FOR_A_WARNING
    }

    fn store(&mut self) -> Result<&Store> {
        let store = self.store.take().map_or_else(|| Store::open(&self.archive, None, 0), Ok)?;
        Ok(self.store.insert(store))
    }

    fn take_in(&mut self, rows: &RowBatch) {
        record_hashes(&rows.batch).into_iter().for_each(|hash| *self.earlier.entry(hash).or_default() += 1);
        self.batches_read += 1;
    }

    fn read_kept_rows(&mut self, signature: u64) -> Result<()> {
        while let Some(place) = self.unread_rows.iter().rposition(|(_, own)| self.is_exact || *own == signature)
            && self.may_read()
        {
            let (id, _) = self.unread_rows.remove(place);
            let rows = self.store()?.read_rows(id)?;
            self.take_in(&rows);
        }
        Ok(())
    }

    fn read_batches_sharing_a_time(&mut self, batch: &Batch) -> Result<()> {
        let mut times = if self.unread.is_empty() { Vec::new() } else { batch.head.times.clone() };
        times.sort_unstable();
        for index in (0..self.unread.len()).rev() {
            let stored = &self.unread[index];
            let last = if stored.untimed > 0 { OptionalTime::NONE } else { stored.latest };
            let next = times.get(times.partition_point(|time| *time < stored.earliest));
            if !self.may_read() || next.is_none_or(|time| *time > last) {
                continue;
            }
            let (stored, is_exact) = (stored.clone(), self.is_exact);
            let store = self.store()?;
            let head = store.read_head(&stored)?;
            // A small batch is quicker to take in than to look at again for each of many files.
            let is_small = head.times.len() < 1 << 10 && is_exact;
            if is_small || head.times.iter().any(|time| times.binary_search(time).is_ok()) {
                let batch = store.read_columns(&stored, head, |_| true)?;
                let mut rows = RowBatch { batch, provenance: store.provenance_of(&stored)? };
                strip(&mut rows);
                self.take_in(&rows);
                self.unread.remove(index);
            }
        }
        Ok(())
    }
}

/// Of type, time and values. They are summed, so the order of the columns does not matter.
fn record_hashes(batch: &Batch) -> Vec<u64> {
    let seed = |row: usize| batch.head.times[row].get().map_or(0, |time| time.micros() as u64);
    let mut hashes: Vec<u64> =
        (0..batch.len()).map(|row| xxh3_64_with_seed(batch.event_type(row).as_bytes(), seed(row))).collect();
    for (name, column) in batch.column_names().zip(&batch.columns) {
        let name = xxh3_64(name.as_bytes());
        let hash = |code: u32| {
            let mix = |hash, &scalar: &u32| xxh3_64_with_seed(column.value(scalar).to_text().as_bytes(), hash);
            column.scalars(&code).iter().fold(name, mix)
        };
        let of_code: Vec<u64> = (0..column.code_count()).map(hash).collect();
        column.cells().for_each(|(row, code)| hashes[row] = hashes[row].wrapping_add(of_code[code as usize]));
    }
    hashes
}
