//! Finds new events that equal stored ones, as where two exports overlap.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::error::Result;
use crate::event::{Batch, ColumnOrigin, OptionalTime};
use crate::store::{Store, StoredBatch};

/// For a mere warning, no more stored batches than this are compared.
const MOST_BATCHES_FOR_A_WARNING: usize = 16;

#[derive(Default)]
pub(super) struct Overlap {
    archive: PathBuf,
    /// The stored batches that have not been read.
    unread: Vec<StoredBatch>,
    allowance: usize,
    /// Opened when first needed; the pipeline's own store is being written.
    store: Option<Store>,
    /// For each event hash, how many stored events no new one has been paired with.
    unpaired: HashMap<u64, u32>,
}

impl Overlap {
    pub fn new(archive: &Path, store: &Store, is_exact: bool) -> Self {
        let allowance = if is_exact { usize::MAX } else { MOST_BATCHES_FOR_A_WARNING };
        Self {
            archive: archive.to_owned(),
            unread: store.batches.clone(),
            allowance,
            store: None,
            unpaired: HashMap::default(),
        }
    }

    /// The rows of `batch` that the archive has already. Two equal rows need two stored events.
    pub fn known_rows(&mut self, batch: &Batch) -> Result<HashSet<usize>> {
        if !self.unread.is_empty() && self.allowance > 0 {
            self.read_batches_sharing_a_time(batch)?;
        }
        if self.unpaired.is_empty() {
            return Ok(HashSet::default());
        }
        let mut pair =
            |hash: u64| self.unpaired.get_mut(&hash).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
        Ok(event_hashes(batch).into_iter().enumerate().filter(|(_, hash)| pair(*hash)).map(|(row, _)| row).collect())
    }

    fn read_batches_sharing_a_time(&mut self, batch: &Batch) -> Result<()> {
        let mut times = batch.head.times.clone();
        times.sort_unstable();
        for index in (0..self.unread.len()).rev() {
            let stored = &self.unread[index];
            let last = if stored.untimed > 0 { OptionalTime::NONE } else { stored.latest };
            if self.allowance == 0
                || times.get(times.partition_point(|time| *time < stored.earliest)).is_none_or(|time| *time > last)
            {
                continue;
            }
            let store = match &mut self.store {
                Some(store) => store,
                closed => closed.insert(Store::open(&self.archive, None, 0)?),
            };
            let head = store.read_head(stored)?;
            if head.times.iter().any(|time| times.binary_search(time).is_ok()) {
                event_hashes(&store.read_columns(stored, head, |_| true)?)
                    .into_iter()
                    .for_each(|hash| *self.unpaired.entry(hash).or_default() += 1);
                self.unread.swap_remove(index);
                self.allowance -= 1;
            }
        }
        Ok(())
    }
}

/// Of type, time and values. They are summed, so the order of the columns does not matter.
fn event_hashes(batch: &Batch) -> Vec<u64> {
    let seed = |row: usize| batch.head.times[row].get().map_or(0, |time| time.micros() as u64);
    let mut hashes: Vec<u64> =
        (0..batch.len()).map(|row| xxh3_64_with_seed(batch.event_type(row).as_bytes(), seed(row))).collect();
    for (summary, column) in
        batch.head.columns.iter().zip(&batch.columns).filter(|(summary, _)| summary.origin != ColumnOrigin::Extracted)
    {
        let name = xxh3_64(summary.name.as_bytes());
        for (row, code) in column.cells() {
            let value = column
                .scalars(&code)
                .iter()
                .fold(name, |hash, &scalar| xxh3_64_with_seed(column.value(scalar).to_text().as_bytes(), hash));
            hashes[row] = hashes[row].wrapping_add(value);
        }
    }
    hashes
}
