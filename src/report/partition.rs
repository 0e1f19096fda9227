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
    pub(super) fn assign_by_label<'a>(
        &mut self,
        numbers: &[u32],
        labels: &LastLabels<'_>,
        value: impl Fn(u32, usize) -> Value<'a> + Sync,
    ) -> Vec<u32> {
        let slots = Vec::from_iter(numbers.chunks(CHUNK).par_map(|hits| labels.slots(hits))).concat();
        let (mut examples, mut example_of) = (Vec::new(), vec![None; labels.slot_count()]);
        for (&slot, &number) in slots.iter().zip(numbers) {
            example_of[slot as usize].get_or_insert_with(|| {
                examples.push(number);
                examples.len() - 1
            });
        }
        let groups = self.assign(&examples, 1, value);
        slots.into_iter().filter_map(|slot| Some(groups[example_of[slot as usize]?])).collect()
    }

    /// The same as each group with its hits, which keep their order. `None` if two labels give one value.
    pub(super) fn split_by_label<'a>(
        &mut self,
        numbers: &[u32],
        labels: &LastLabels<'_>,
        value: impl Fn(u32, usize) -> Value<'a> + Sync,
    ) -> Option<Vec<(u32, Vec<u32>)>> {
        let of_run = |run: &[u32]| {
            let mut by_slot = vec![Vec::new(); labels.slot_count()];
            for hits in run.chunks(CHUNK) {
                labels.slots(hits).into_iter().zip(hits).for_each(|(slot, &hit)| by_slot[slot as usize].push(hit));
            }
            by_slot
        };
        let runs = numbers.chunks(numbers.len().div_ceil(rayon::current_num_threads()).max(CHUNK)).par_map(of_run);
        let mut by_slot = runs.reduce(|mut all, later| {
            all.iter_mut().zip(later).for_each(|(own, later)| own.extend(later));
            all
        })?;
        by_slot.retain(|hits| !hits.is_empty());
        let groups = self.assign(&Vec::from_iter(by_slot.iter().map(|hits| hits[0])), 1, value);
        let are_distinct = foldhash::HashSet::from_iter(&groups).len() == groups.len();
        are_distinct.then(|| groups.into_iter().zip(by_slot).collect())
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

/// The label of each hit's last value of a field.
pub(super) struct LastLabels<'a> {
    snapshot: &'a Snapshot,
    unit: Unit,
    labels: Labels,
}

impl<'a> LastLabels<'a> {
    /// `None` where the field has no labels that tell its values.
    pub fn new(snapshot: &'a Snapshot, unit: Unit, field: &FieldRef) -> Option<Self> {
        let labels = Labels::at_hand(&snapshot.store, field).filter(|own| own.tell_values(&snapshot.store, field))?;
        Some(Self { snapshot, unit, labels })
    }

    fn slot_count(&self) -> usize {
        self.labels.names(&self.snapshot.store).len() + 1
    }

    /// For each hit, one more than its label, or 0 if it has none.
    fn slots(&self, hits: &[u32]) -> Vec<u32> {
        let mut slots = self.of(hits);
        slots.iter_mut().for_each(|label| *label = label.wrapping_add(1));
        slots
    }

    fn of(&self, hits: &[u32]) -> Vec<u32> {
        let (Self { snapshot, unit, labels }, store) = (self, &self.snapshot.store);
        let &Unit::Instance(correlation) = unit else {
            let (mut reader, mut own) = (labels.reader(store), vec![NO_LABEL; hits.len()]);
            own.iter_mut().zip(hits).for_each(|(own, &event)| reader.visit(event, |label| *own = label));
            return own;
        };
        let of_events = |hit: u32| {
            let last = unit.events(snapshot, hit).into_iter().rev().find_map(|event| labels.first(store, event));
            last.unwrap_or(NO_LABEL)
        };
        let Some(kept) = snapshot.indexes.correlations[correlation].labels.of(store, labels) else {
            return hits.iter().copied().map(of_events).collect();
        };
        let (mut own, membership) = (kept.last(hits), snapshot.membership(correlation));
        if membership.stored_events() < membership.event_count() {
            let changed = own.iter_mut().zip(hits).filter(|(_, hit)| membership.is_overlaid(**hit));
            changed.for_each(|(own, &hit)| *own = of_events(hit));
        }
        own
    }
}
