//! Sorts hits into groups by the values of expressions.

use std::cmp::Ordering;
use std::fmt::Write;

use crate::error::Result;
use crate::event::{Field, FieldRef, Interner, Kind, OptionalTime, Value};
use crate::expr::group_order;
use crate::index::Snapshot;
use crate::parallel::ParMap;
use crate::search::Unit;
use crate::sorting::Arrange;

/// Hits are grouped this many at a time by each thread, which then only has to agree on the distinct values.
const CHUNK: usize = 1 << 12;

/// The distinct combinations of values that hits have, numbered as they appear.
///
/// Values are equal by their text, like keys: the number 7 and the text "7" are one group, and 007 is another.
#[derive(Default)]
pub(crate) struct GroupValues {
    labels: Interner,
    pub values: Vec<Vec<Value<'static>>>,
}

impl GroupValues {
    /// The group of each hit. `value(hit, index)` gives each of a hit's `width` values.
    pub fn assign<'a>(
        &mut self,
        numbers: &[u32],
        width: usize,
        value: impl Fn(u32, usize) -> Value<'a> + Sync,
    ) -> Vec<u32> {
        let of_chunk = |chunk: &[u32]| {
            let (mut local, mut label, mut values) = (Self::default(), String::new(), Vec::new());
            let group = |&number: &u32| {
                values.clear();
                values.extend((0..width).map(|index| value(number, index)));
                label.clear();
                for value in &values {
                    match value {
                        Value::Null => label.push('\x01'),
                        Value::Text(text) => label.push_str(text),
                        other => _ = write!(label, "{other}"),
                    }
                    label.push('\0');
                }
                local.number(&label, || values.drain(..).map(Value::into_owned).collect())
            };
            let groups: Vec<u32> = chunk.iter().map(group).collect();
            (local, groups)
        };
        let mut all = Vec::with_capacity(numbers.len());
        for (local, groups) in numbers.chunks(CHUNK).par_map(of_chunk) {
            let shared: Vec<u32> =
                local.labels.iter().zip(local.values).map(|(label, values)| self.number(label, || values)).collect();
            all.extend(groups.into_iter().map(|group| shared[group as usize]));
        }
        all
    }

    /// Like `assign` for one value, which is asked of only one hit with each label.
    pub fn assign_by_label<'a>(
        &mut self,
        numbers: &[u32],
        labels: &[u32],
        value: impl Fn(u32, usize) -> Value<'a> + Sync,
    ) -> Vec<u32> {
        let (mut examples, mut example_of) =
            (Vec::new(), vec![None; labels.iter().max().map_or(0, |last| *last as usize + 1)]);
        let mut groups: Vec<u32> = (numbers.iter())
            .map(|&number| {
                *example_of[labels[number as usize] as usize].get_or_insert_with(|| {
                    examples.push(number);
                    examples.len() as u32 - 1
                })
            })
            .collect();
        let of_examples = self.assign(&examples, 1, value);
        groups.iter_mut().for_each(|group| *group = of_examples[*group as usize]);
        groups
    }

    fn number(&mut self, label: &str, values: impl FnOnce() -> Vec<Value<'static>>) -> u32 {
        let number = self.labels.intern(label);
        if number as usize == self.values.len() {
            self.values.push(values());
        }
        number
    }

    /// The numbers of the groups so far, in the order of their values.
    pub fn in_order(&self) -> Vec<u32> {
        let mut order: Vec<u32> = (0..self.values.len() as u32).collect();
        order.par_arrange_by(|&a, &b| {
            let mut orders =
                self.values[a as usize].iter().zip(&self.values[b as usize]).map(|(a, b)| group_order(a, b));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        order
    }
}

/// For each instance, a number for the text of its last value of an attribute; 0 if it has none.
///
/// One pass over the columns is quicker than asking each hit, if the hits are many. `None` where they are not, and
/// for lists and times, whose text does not tell their value.
pub(super) fn last_labels(snapshot: &Snapshot, unit: Unit, field: &FieldRef, hits: &[u32]) -> Result<Option<Vec<u32>>> {
    let (Unit::Instance(correlation), Field::Attribute(attributes)) = (unit, &field.field) else { return Ok(None) };
    let (store, membership) = (&snapshot.store, snapshot.membership(correlation));
    let kinds = store.catalog.attribute_uses[attributes[0] as usize].kinds;
    if hits.len() * 4 < membership.number_count()
        || attributes.len() > 1
        || Kind::List.is_among(kinds)
        || Kind::Time.is_among(kinds)
    {
        return Ok(None);
    }
    let (mut names, slots) = (Interner::default(), membership.number_count() + 1);
    let (mut labels, mut times) = (vec![0; slots], vec![OptionalTime::NONE; slots]);
    for (batch, stored) in store.batches.iter().enumerate() {
        let Some(column) = store.column(batch, attributes[0])? else { continue };
        let of_code: Vec<u32> = (0..column.code_count()).map(|code| names.intern(column.text(code)) + 1).collect();
        let cells = column.cells().map(|(row, code)| (stored.positions.start + row as u32, code));
        let cells =
            cells.filter(|(event, _)| field.event_types.is_none() || field.applies_to(store.types[*event as usize]));
        membership.visit_slots(cells.map(|(event, code)| (event, (store.time(event), code))), |slot, (time, code)| {
            if labels[slot as usize] == 0 || time >= times[slot as usize] {
                (labels[slot as usize], times[slot as usize]) = (of_code[code as usize], time);
            }
        });
    }
    Ok(Some(labels))
}
