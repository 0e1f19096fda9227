//! Tells which rows a later one with the same identity replaces.

use fixedbitset::FixedBitSet;
use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::cells::first_cell;
use super::lookup_key;
use crate::event::{Batch, Column, is_named};
use crate::model::Shape;
use crate::store::Provenance;

/// The identities that the rows of one shape have had.
#[derive(Default)]
pub(crate) struct Identities(HashSet<u128>);

impl Identities {
    /// Each row's identity, unless a part of it is empty. The columns may have their old names or their new ones.
    pub fn of(batch: &Batch, provenance: &Provenance, shape: &Shape) -> Vec<Option<u128>> {
        let consumed = provenance.consumed.iter().map(|(name, column)| (name.as_str(), column));
        let all = batch.column_names().zip(&batch.columns).chain(consumed);
        let columns = |wanted: &String| {
            let is_meant = |own: &str| is_named(own, wanted) || is_named(shape.renamed(own), shape.renamed(wanted));
            all.clone().filter(|(name, _)| is_meant(name)).map(|(_, column)| column).collect()
        };
        let parts: Vec<Vec<&Column>> = shape.identity.iter().map(columns).collect();
        let identity = |row: usize| {
            parts.iter().try_fold(0, |hash: u128, columns| {
                let (column, code) = first_cell(columns, row)?;
                Some(xxh3_128_with_seed(lookup_key(column.text(code))?.as_bytes(), hash as u64))
            })
        };
        (0..batch.len()).map(|row| identity(row).filter(|_| !parts.is_empty())).collect()
    }

    /// Takes in later rows. Returns how many of them replace one.
    pub fn add(&mut self, identities: &[Option<u128>]) -> u64 {
        identities.iter().flatten().filter(|identity| !self.0.insert(**identity)).count() as u64
    }

    /// For batches in import order: the rows of each that are replaced.
    pub fn replaced(batches: &[Vec<Option<u128>>]) -> Vec<FixedBitSet> {
        let mut later = HashSet::default();
        let in_batch = |identities: &Vec<Option<u128>>| {
            let rows = identities.iter().enumerate().rev();
            rows.filter(|(_, own)| own.is_some_and(|own| !later.insert(own))).map(|(row, _)| row).collect()
        };
        let mut replaced: Vec<FixedBitSet> = batches.iter().rev().map(in_batch).collect();
        replaced.reverse();
        replaced
    }
}
