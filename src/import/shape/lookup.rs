//! A table whose columns become attributes of the events that hold its key.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::cells::{copy_cell, first_cell};
use super::{Identities, ShapeTally};
use crate::event::{Batch, Column, ColumnBuilder, ColumnOrigin, Interner, is_named};
use crate::index::words::name_words;
use crate::model::{DEFAULT_PLACEHOLDERS, Output, Shape, table_name, table_stem};
use crate::parallel::ParMap;
use crate::store::Provenance;
use crate::warning::Warning;
use crate::wording::{shortened, singular};

/// A batch of the table, and a row in it.
type RowPlace = (u32, u32);

pub(crate) struct Lookup {
    /// The `TABLE` of `TABLE:COLUMN`.
    pub name: String,
    /// The attributes in which events hold the key.
    pub attributes: Vec<String>,
    keys: Interner,
    rows_of_key: Vec<SmallVec<[RowPlace; 2]>>,
    batches: Vec<Batch>,
    /// Each column but the key's: its name, and its number in each batch.
    columns: Vec<(String, Vec<Option<usize>>)>,
    /// Whether its values are lists even where a key has one row.
    is_lines: bool,
    /// Said where a key has several rows, but should have one.
    pub warning: Option<Warning>,
}

/// The text by which a key is looked up. A column of numbers with gaps comes out of pandas as `12.0`.
pub(crate) fn lookup_key(text: &str) -> Option<&str> {
    let key = Some(text.trim()).filter(|key| !key.is_empty() && !DEFAULT_PLACEHOLDERS.contains(key))?;
    Some(key.strip_suffix(".0").filter(|whole| whole.bytes().all(|byte| byte.is_ascii_digit())).unwrap_or(key))
}

/// Whether the column's name says that it tells the table's own rows apart: `id` or `customer_id` in `customers`.
fn is_own_key(table: &str, column: &str) -> bool {
    let mut words = name_words(column);
    let is_bare =
        |word: &mut String| ["id", "key", "no", "nr", "number", "code", "uuid", "guid", "pk"].contains(&&**word);
    let is_key = words.pop_if(is_bare).is_some();
    let table = name_words(table).into_iter().rfind(|word| !["dataset", "data", "export", "table"].contains(&&**word));
    words.last().map_or(is_key, |last| table.is_some_and(|table| singular(&table) == singular(last)))
}

/// The keys on one row: several where a cell is a list.
fn keys_on<'a>(parts: &[Vec<&'a Column>], row: usize) -> SmallVec<[Cow<'a, str>; 2]> {
    let cells = parts.iter().map(|columns| first_cell(columns, row));
    if parts.len() > 1 {
        let texts = cells.map(|cell| cell.and_then(|(column, code)| lookup_key(column.text(code))));
        return texts.collect::<Option<Vec<_>>>().map(|texts| texts.join("|").into()).into_iter().collect();
    }
    let mut keys = SmallVec::new();
    for (column, code) in cells.flatten() {
        keys.extend(column.scalars(&code).iter().filter_map(|&scalar| lookup_key(column.text(scalar))).map(Cow::from));
    }
    keys
}

impl Lookup {
    /// `batches` are the tables of the sources with this shape, of which `source` is the first.
    pub(super) fn new(shape: &Shape, source: &str, batches: Vec<Batch>) -> Option<Self> {
        let Output::Lookup { keys: pairs, lines } = &shape.output else { return None };
        let key_names = Vec::from_iter(pairs.iter().map(|(column, _)| shape.renamed(column)));
        let identities = batches.iter().map(|batch| Identities::of(batch, &Provenance::default(), shape));
        let (mut keys, mut rows_of_key) = (Interner::default(), Vec::<SmallVec<_>>::new());
        for (number, replaced) in Identities::replaced(&identities.collect::<Vec<_>>()).iter().enumerate() {
            let parts = Vec::from_iter(key_names.iter().map(|name| batches[number].columns_named(name)));
            for row in (0..batches[number].len()).filter(|&row| !replaced.contains(row)) {
                for key in keys_on(&parts, row) {
                    let key = keys.intern(&key) as usize;
                    rows_of_key.resize_with(keys.len(), SmallVec::new);
                    rows_of_key[key].push((number as u32, row as u32));
                }
            }
        }
        let is_key = |name: &&str| key_names.iter().any(|key| is_named(name, key));
        let names: Interner = batches.iter().flat_map(Batch::column_names).filter(|name| !is_key(name)).collect();
        let numbers = |name| batches.iter().map(|batch| batch.column_names().position(|own| own == name)).collect();
        let name = table_stem(table_name(source)).replace(':', "_");

        let mut repeated = (0..).zip(&rows_of_key).filter(|(_, rows)| rows.len() > 1).map(|(key, _)| keys.get(key));
        let first_repeated = repeated.next();
        let is_lines = lines.unwrap_or(first_repeated.is_some() && !is_own_key(&name, &pairs.first()?.0));
        let warning = first_repeated.filter(|_| !is_lines).map(|key| Warning::RepeatedLookupKey {
            table: name.clone(),
            column: pairs[0].0.to_string(),
            keys: repeated.count() as u64 + 1,
            example: shortened(key, 60).to_string(),
        });
        Some(Self {
            attributes: pairs.iter().map(|(_, attribute)| attribute.clone()).collect(),
            columns: names.iter().map(|own| (format!("{name}:{own}"), numbers(own))).collect(),
            name,
            keys,
            rows_of_key,
            batches,
            is_lines,
            warning,
        })
    }

    fn gives(&self, attribute: &str) -> bool {
        self.columns.iter().any(|(name, _)| is_named(name, attribute) || crate::event::is_bare_name(name, attribute))
    }

    /// Adds its columns to the rows that hold its key. False if the batch has no such attribute.
    pub(super) fn apply(&self, batch: &mut Batch, is_wanted: impl Fn(&str) -> bool, tally: &mut ShapeTally) -> bool {
        let parts = Vec::from_iter(self.attributes.iter().map(|name| batch.columns_named(name)));
        if parts.is_empty() || parts.iter().any(Vec::is_empty) {
            return false;
        }
        // Each row of the batch with a row that it finds, and whether its values are lists.
        let mut found: Vec<(usize, RowPlace, bool)> = Vec::new();
        for row in 0..batch.len() {
            let keys = keys_on(&parts, row);
            let is_list = first_cell(&parts[0], row).is_some_and(|(column, code)| column.scalars(&code) != [code]);
            for key in &keys {
                match self.keys.find(key) {
                    Some(key) => found.extend(
                        self.rows_of_key[key as usize].iter().map(|&place| (row, place, is_list || self.is_lines)),
                    ),
                    None => tally.add_unmatched(&self.name, key),
                }
            }
        }
        let column = |(_, numbers): &(String, Vec<Option<usize>>)| {
            let mut builder = ColumnBuilder::default();
            for &(row, (own, own_row), in_list) in &found {
                let Some(number) = numbers[own as usize] else { continue };
                let column = &self.batches[own as usize].columns[number];
                column.code(own_row as usize).inspect(|&code| copy_cell(&mut builder, row, column, code, in_list));
            }
            builder.finish()
        };
        let wanted = Vec::from_iter(self.columns.iter().filter(|(name, _)| is_wanted(name)));
        let columns: Vec<Column> = wanted.iter().copied().par_map(column).collect();
        for ((name, _), column) in wanted.into_iter().zip(columns).filter(|(_, column)| column.code_count() > 0) {
            super::push_derived(batch, name, ColumnOrigin::LookedUp, column);
        }
        true
    }
}

/// Puts each look-up after those that give its key. In a circle the model's order decides.
pub(super) fn in_chain_order(mut pending: Vec<Lookup>) -> Vec<Lookup> {
    let mut ordered = Vec::new();
    while !pending.is_empty() {
        let waits = |own: usize| {
            let mut others = pending.iter().enumerate().filter(|(other, _)| *other != own);
            others.any(|(_, other)| pending[own].attributes.iter().any(|key| other.gives(key)))
        };
        let next = (0..pending.len()).find(|&own| !waits(own)).unwrap_or(0);
        ordered.push(pending.remove(next));
    }
    ordered
}
