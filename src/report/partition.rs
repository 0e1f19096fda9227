//! Sorts hits into groups by the values of expressions.

use std::cmp::Ordering;
use std::fmt::Write;

use crate::event::{FieldRef, Interner, Value};
use crate::expr::group_order;
use crate::index::Snapshot;
use crate::parallel::ParMap;
use crate::search::Unit;
use crate::sorting::Arrange;
use crate::store::Labels;

/// Hits are grouped this many at a time by each thread, which then only has to agree on the distinct values.
const CHUNK: usize = 1 << 12;
const NO_LABEL: u32 = u32::MAX;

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
        labels: Vec<u32>,
        value: impl Fn(u32, usize) -> Value<'a> + Sync,
    ) -> Vec<u32> {
        // The first slot is for the hits without a label.
        let (mut examples, mut example_of) = (Vec::new(), Vec::new());
        let mut groups = labels;
        for (label, &number) in groups.iter_mut().zip(numbers) {
            let slot = label.wrapping_add(1) as usize;
            if slot >= example_of.len() {
                example_of.resize(slot + 1, NO_LABEL);
            }
            if example_of[slot] == NO_LABEL {
                example_of[slot] = examples.len() as u32;
                examples.push(number);
            }
            *label = example_of[slot];
        }
        let of_examples = self.assign(&examples, 1, value);
        if !of_examples.iter().copied().eq(0..examples.len() as u32) {
            groups.iter_mut().for_each(|group| *group = of_examples[*group as usize]);
        }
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

/// For each hit, the label of its last value of a field. `None` where the field has no labels that tell its values.
pub(super) fn last_labels(snapshot: &Snapshot, unit: Unit, field: &FieldRef, hits: &[u32]) -> Option<Vec<u32>> {
    let store = &snapshot.store;
    let labels = Labels::at_hand(store, field).filter(|labels| labels.tell_values(store, field))?;
    let of_events = |hit: u32| {
        let last = unit.events(snapshot, hit).into_iter().rev().find_map(|event| labels.first(store, event));
        last.unwrap_or(NO_LABEL)
    };
    let of_chunk = |hits: &[u32]| match unit {
        Unit::Event => {
            let (mut reader, mut own) = (labels.reader(store), vec![NO_LABEL; hits.len()]);
            own.iter_mut().zip(hits).for_each(|(own, &event)| reader.visit(event, |label| *own = label));
            own
        }
        Unit::Instance(correlation) => {
            let kept = snapshot.indexes.correlations[correlation].labels.of(store, &labels);
            let (Some(kept), membership) = (kept, snapshot.membership(correlation)) else {
                return hits.iter().copied().map(of_events).collect();
            };
            let mut own = kept.last(hits);
            if membership.stored_events() < membership.event_count() {
                let changed = own.iter_mut().zip(hits).filter(|(_, hit)| membership.is_overlaid(**hit));
                changed.for_each(|(own, &hit)| *own = of_events(hit));
            }
            own
        }
    };
    Some(Vec::from_iter(hits.chunks(CHUNK * 4).par_map(of_chunk)).concat())
}
