//! Conditions on fields, answered from the columns: once for each distinct value, then for each row.

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::condition::Condition;
use crate::error::Result;
use crate::event::{Column, Field, FieldRef, Kind, Value, is_named};
use crate::index::words::camel_case_parts;
use crate::store::Store;

/// The events for which `test`, given an event's position, is true.
pub(super) fn events_where(store: &Store, test: impl Fn(usize) -> bool + Sync) -> FixedBitSet {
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
                let parts = camel_case_parts(name).filter(|_| matches!(condition, Condition::Has(_)));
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
            let found = (0..store.batches.len()).into_par_iter().map(in_batch).collect::<Result<Vec<_>>>()?;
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

/// The longest of `candidates`, which are in ascending length, that is a value of the field.
pub(super) fn longest_known_value<'c>(
    store: &Store,
    field: &FieldRef,
    candidates: &[&'c str],
) -> Result<Option<&'c str>> {
    let lower_case: Vec<String> = candidates.iter().map(|candidate| candidate.to_lowercase()).collect();
    let place = |text: &str| {
        let text = Some(text.trim()).filter(|text| text.contains([' ', ')']))?.to_lowercase();
        lower_case.iter().position(|candidate| *candidate == text)
    };
    let longest = match &field.field {
        Field::Time => None,
        Field::Type => store.catalog.type_names().filter_map(place).max(),
        Field::Attribute(attributes) => {
            let in_column =
                |column: &Column| (0..column.code_count()).filter_map(|code| place(column.text(code))).max();
            let in_batch = |batch| {
                Ok(store.field_columns(batch, attributes)?.0.iter().filter_map(|column| in_column(column)).max())
            };
            (0..store.batches.len())
                .into_par_iter()
                .map(in_batch)
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .flatten()
                .max()
        }
    };
    Ok(longest.map(|index| candidates[index]))
}
