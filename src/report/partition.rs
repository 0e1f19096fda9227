//! Sorts hits into groups by the values of expressions.

use std::cmp::Ordering;
use std::fmt::Write;

use rayon::prelude::*;

use crate::event::{Interner, Value};
use crate::expr::WEEKDAY_NAMES;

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
        for (local, groups) in numbers.par_chunks(CHUNK).map(of_chunk).collect::<Vec<_>>() {
            let shared: Vec<u32> =
                local.labels.iter().zip(local.values).map(|(label, values)| self.number(label, || values)).collect();
            all.extend(groups.into_iter().map(|group| shared[group as usize]));
        }
        all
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
        order.par_sort_by(|&a, &b| {
            let mut orders =
                self.values[a as usize].iter().zip(&self.values[b as usize]).map(|(a, b)| cell_order(a, b));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        order
    }
}

/// Weekdays stand in calendar order, before other text.
pub(super) fn cell_order(a: &Value<'_>, b: &Value<'_>) -> Ordering {
    let weekday = |value: &Value<'_>| {
        WEEKDAY_NAMES.iter().position(|name| *value == Value::from(*name)).unwrap_or(WEEKDAY_NAMES.len())
    };
    weekday(a).cmp(&weekday(b)).then_with(|| a.sort_order(b))
}
