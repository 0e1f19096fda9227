//! Conditions on fields, answered from the columns: once for each distinct value, then for each row.

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::condition::Condition;
use crate::error::Result;
use crate::event::{Column, Field, FieldRef, Kind, Value, is_named};
use crate::index::words::camel_case_parts;
use crate::parallel::ParMap;
use crate::store::Store;

/// The events for which `test`, given an event's position, is true.
pub(crate) fn events_where(store: &Store, test: impl Fn(usize) -> bool + Sync) -> FixedBitSet {
    const BITS: usize = usize::BITS as usize;
    let block = |block: usize| {
        (block * BITS..store.len().min((block + 1) * BITS))
            .fold(0, |bits, event| bits | usize::from(test(event)) << (event % BITS))
    };
    let blocks: Vec<usize> = (0..store.len().div_ceil(BITS)).into_par_iter().with_min_len(1024).map(block).collect();
    FixedBitSet::with_capacity_and_blocks(store.len(), blocks)
}

pub(super) fn events_satisfying(store: &Store, field: &FieldRef, condition: &Condition) -> Result<FixedBitSet> {
    let is_wanted_type = |event: usize| field.applies_to(store.types[event]);
    if let Some(built_in) = store.catalog.as_built_in(&field.field)
        && let Some(names) = store.built_in_names(built_in)
    {
        let holds = |name: &str| condition.verdict(condition.concerns(&Value::from(name), name, 1.0));
        let verdicts: Vec<bool> = names.iter().map(holds).collect();
        return Ok(events_where(store, |event| {
            store.built_in_number(built_in, event as u32).is_some_and(|number| verdicts[number as usize])
                && (field.event_types.is_none() || is_wanted_type(event))
        }));
    }
    match &field.field {
        Field::Time => Ok(events_where(store, |event| {
            is_wanted_type(event) && condition.holds_for(&store.times[event].get().into(), 1.0)
        })),
        Field::Type => {
            let holds = |name: &str| {
                // An event is also of its parent types, and of the virtual ones that name it.
                let families = store
                    .catalog
                    .families
                    .iter()
                    .filter(|family| family.members.iter().any(|member| is_named(name, member)));
                let parts = camel_case_parts(name).filter(|_| condition.asks_for_words());
                condition.verdict(
                    [name]
                        .into_iter()
                        .chain(parts.as_deref())
                        .chain(families.map(|family| family.name.as_str()))
                        .any(|text| condition.concerns(&Value::from(text), text, 1.0)),
                )
            };
            let verdicts: Vec<bool> = store.catalog.types.iter().map(holds).collect();
            Ok(events_where(store, |event| is_wanted_type(event) && verdicts[store.types[event] as usize]))
        }
        Field::Attribute(attributes) => {
            let in_batch = |batch: usize| {
                let columns = store.field_columns(batch, attributes)?;
                let first = store.batches[batch].positions.start as usize;
                let mut events = Vec::new();
                for (index, column) in columns.0.iter().enumerate() {
                    let verdicts = verdicts(column, condition);
                    let answers =
                        |row: usize| index == 0 || columns.cell(row).is_some_and(|(answering, _)| answering == index);
                    let rows = column
                        .cells()
                        .filter(|&(row, code)| verdicts[code as usize] && answers(row) && is_wanted_type(first + row));
                    events.extend(rows.map(|(row, _)| (first + row) as u32));
                }
                Ok(events)
            };
            let found = (0..store.batches.len()).par_map(in_batch).collect::<Result<Vec<_>>>()?;
            let mut events = FixedBitSet::with_capacity(store.len());
            events.extend(found.iter().flatten().map(|&event| event as usize));
            Ok(events)
        }
    }
}

/// Whether the condition holds, for each code of the column.
fn verdicts(column: &Column, condition: &Condition) -> Vec<bool> {
    let concerns = |code| {
        column.entry(code).kind() != Kind::List && condition.concerns(&column.value(code), column.text(code), 1.0)
    };
    let concerned: Vec<bool> = (0..column.code_count()).map(concerns).collect();
    (0..column.code_count())
        .map(|code| condition.verdict(column.scalars(&code).iter().any(|&scalar| concerned[scalar as usize])))
        .collect()
}

/// The values of a field that an unquoted term would end too early for: those with a space or a closing bracket.
pub(super) struct SpacedValues {
    /// Of their trimmed texts in lower case, in ascending order. A log's messages would be too many to copy.
    hashes: Vec<u64>,
}

impl SpacedValues {
    /// Leaves out those that cannot stand in a query of so many bytes.
    pub fn load(store: &Store, field: &Field, query_bytes: usize) -> Result<Self> {
        // A letter can be up to three times as long in its other case.
        let is_spaced = |text: &&str| text.len() <= query_bytes * 3 && text.contains([' ', ')']);
        let hash = |text: &str| Some(text.trim()).filter(is_spaced).map(Self::hash);
        let built_in = store.catalog.as_built_in(field).map(|own| store.built_in_names(own).unwrap_or_default());
        let mut hashes = match field {
            _ if let Some(names) = built_in => names.iter().filter_map(hash).collect(),
            Field::Time => Vec::new(),
            Field::Type => store.catalog.type_names().filter_map(hash).collect(),
            Field::Attribute(attributes) => {
                let in_batch = |batch| {
                    let columns = store.field_columns(batch, attributes)?.0;
                    let texts =
                        columns.iter().flat_map(|column| (0..column.code_count()).map(|code| column.text(code)));
                    Ok(texts.filter_map(hash).collect())
                };
                (0..store.batches.len()).par_map(in_batch).collect::<Result<Vec<Vec<u64>>>>()?.concat()
            }
        };
        hashes.par_sort_unstable();
        Ok(Self { hashes })
    }

    pub fn contains(&self, text: &str) -> bool {
        !self.hashes.is_empty() && self.hashes.binary_search(&Self::hash(text)).is_ok()
    }

    fn hash(text: &str) -> u64 {
        xxhash_rust::xxh3::xxh3_64(text.to_lowercase().as_bytes())
    }
}
