//! Conditions on fields, answered from the columns: once for each distinct value, then for each row.

use std::cmp::Ordering;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::condition::Condition;
use crate::bits::numbers_where;
use crate::error::Result;
use crate::event::{Column, Field, FieldRef, Kind, Time, Value, is_named};
use crate::index::words::camel_case_parts;
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::store::Store;

/// The events whose type is wanted. Like all scans, it finds only some once `progress` is cancelled.
pub(super) fn events_by_type(store: &Store, is_wanted: impl Fn(u32) -> bool, progress: &Progress) -> FixedBitSet {
    let verdicts = &Vec::from_iter((0..store.catalog.types.len() as u32).map(is_wanted));
    numbers_where(store.len(), progress, |_| {
        let mut types = store.types.cursor();
        Some(move |event| verdicts[types.at(event) as usize])
    })
}

/// The events in a period. `place` tells whether a time lies before it, in it or after it.
pub(super) fn events_in_time(
    store: &Store,
    place: impl Fn(Time) -> Ordering + Sync,
    progress: &Progress,
) -> FixedBitSet {
    numbers_where(store.len(), progress, |events| {
        let (bounds, mut times, place) = (store.times.bounds(events), store.times.cursor(), &place);
        let lies = |bound: &i64, side| Time::from_micros(*bound).is_some_and(|time| place(time) == side);
        let is_outside = lies(bounds.start(), Ordering::Greater) || lies(bounds.end(), Ordering::Less);
        (!is_outside).then_some(move |event| times.at(event).get().is_some_and(|time| place(time).is_eq()))
    })
}

pub(super) fn events_satisfying(
    store: &Store,
    field: &FieldRef,
    condition: &Condition,
    progress: &Progress,
) -> Result<FixedBitSet> {
    let mut events = events_of_any_type(store, &field.field, condition, progress)?;
    if field.event_types.is_some() {
        events.intersect_with(&events_by_type(store, |own| field.applies_to(own), progress));
    }
    Ok(events)
}

fn events_of_any_type(store: &Store, field: &Field, condition: &Condition, progress: &Progress) -> Result<FixedBitSet> {
    if let Some(built_in) = store.catalog.as_built_in(field)
        && let Some(names) = store.built_in_names(built_in)
    {
        let holds = |name: &str| condition.verdict(condition.concerns(&Value::from(name), name, 1.0));
        let verdicts = &Vec::from_iter(names.iter().map(holds));
        return Ok(numbers_where(store.len(), progress, |_| {
            let mut numbers = store.built_in_reader(built_in);
            Some(move |event| numbers.at(event as u32).is_some_and(|number| verdicts[number as usize]))
        }));
    }
    if let Some(column) = store.typed_labels(field) {
        let concerns = |(label, name)| condition.concerns(&column.value(label), name, 1.0);
        let concerned = &Vec::from_iter((0..).zip(column.names.iter()).map(concerns));
        let verdicts = [false, true].map(|concerns_any| condition.verdict(concerns_any));
        return Ok(numbers_where(store.len(), progress, |events| {
            let mut labels = column.labels.cursor();
            (events.start < column.labels.len()).then_some(move |event| {
                labels.any(event, |label| concerned[label as usize]).is_some_and(|any| verdicts[usize::from(any)])
            })
        }));
    }
    match field {
        Field::Time => Ok(numbers_where(store.len(), progress, |_| {
            let mut times = store.times.cursor();
            Some(move |event| condition.holds_for(&times.at(event).get().into(), 1.0))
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
            Ok(events_by_type(store, |own| holds(store.catalog.types.get(own)), progress))
        }
        Field::Attribute(attributes) => {
            let in_batch = |batch: usize| {
                progress.check()?;
                let (columns, first) = (store.field_columns(batch, attributes)?, store.batches[batch].positions.start);
                let verdicts = Vec::from_iter(columns.0.iter().map(|column| verdicts(column, condition)));
                let cells = columns.cells().filter(|&(_, index, code)| verdicts[index][code as usize]);
                Ok(Vec::from_iter(cells.map(|(row, ..)| first + row as u32)))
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
            _ if let Some(column) = store.typed_labels(field) => column.names.iter().filter_map(hash).collect(),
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
