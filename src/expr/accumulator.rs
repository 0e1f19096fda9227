//! The running state of one aggregate: add, retract, finish. Metrics, tables and temporal queries all use it.
//!
//! Its result does not depend on the order in which values came, nor on those that were taken out again.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::aggregate::Aggregate;
use super::formula::Setting;
use super::sums::{Numbers, Sums, Term};
use crate::event::{Value, stored_value};

/// Where a value stands in event order: its time or row, its event, and its place in a list.
pub(crate) type Place = (i64, u32, u32);

#[derive(Serialize, Deserialize)]
pub(crate) struct Accumulator {
    aggregate: Aggregate,
    parameter: f64,
    state: State,
    /// One text that stood where a number was needed, and how many did since that was last told.
    strays: Option<Box<(String, u64)>>,
}

#[derive(Serialize, Deserialize)]
enum State {
    Count(i64),
    /// How often each text has come, by a hash that is wide enough never to collide.
    Distinct(HashMap<u128, i64>),
    /// The best of the values that are here to stay, and all that may yet be retracted.
    Ranked {
        settled: Option<Ranked<'static>>,
        open: BTreeMap<Ranked<'static>, i64>,
    },
    /// Where there are times, nothing else counts.
    Sums {
        numbers: Sums,
        times: Option<Box<Sums>>,
    },
}

/// A value behind whatever outranks it: its place, or whether it is a stray text among numbers.
#[derive(PartialEq, Serialize, Deserialize)]
struct Ranked<'a>(Place, #[serde(with = "stored_value")] Value<'a>);

/// What happens to a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    /// It comes, and will stay.
    Settle,
    /// It comes, and may be retracted.
    Open,
    Retract,
}

impl Accumulator {
    /// Values only [settle](Self::add), and for a forecast they come in event order.
    #[inline]
    pub fn new(aggregate: Aggregate, parameter: f64) -> Self {
        let state = match aggregate {
            Aggregate::Count => State::Count(0),
            Aggregate::Distinct => State::Distinct(HashMap::default()),
            _ if winning_side(aggregate).is_some() => State::Ranked { settled: None, open: BTreeMap::new() },
            _ => State::Sums { numbers: Sums::default(), times: None },
        };
        Self { aggregate, parameter, state, strays: None }
    }

    /// It takes any [change](Self::change) in any order.
    #[inline]
    pub fn retractable(aggregate: Aggregate, parameter: f64) -> Self {
        let mut new = Self::new(aggregate, parameter);
        if aggregate == Aggregate::Forecast {
            new.state = State::Ranked { settled: None, open: BTreeMap::new() };
        }
        new
    }

    /// Takes a value that is neither null nor a list.
    #[inline(always)]
    pub fn add(&mut self, value: &Value<'_>, place: Place) {
        self.change(value, place, Change::Settle);
    }

    #[inline(always)]
    pub fn change(&mut self, value: &Value<'_>, place: Place, change: Change) {
        let Self { aggregate, parameter, .. } = *self;
        let weight = if change == Change::Retract { -1 } else { 1 };
        let term = |number: f64, whole: Option<i128>, is_span: bool| Term { number, whole, is_span };
        match (&mut self.state, value) {
            (State::Count(count), _) => *count += weight,
            (State::Sums { numbers, .. }, &Value::Integer(integer)) => {
                numbers.change(aggregate, parameter, term(integer as f64, Some(integer.into()), false), weight)
            }
            (State::Sums { numbers, .. }, &Value::Span(seconds)) => {
                numbers.change(aggregate, parameter, term(seconds, None, true), weight)
            }
            (State::Sums { numbers, .. }, Value::Decimal(decimal)) => {
                numbers.change(aggregate, parameter, term(decimal.number(), value.as_wide_integer(), false), weight)
            }
            (State::Ranked { settled: Some(Ranked(_, Value::Integer(best))), .. }, &Value::Integer(integer))
                if change == Change::Settle && matches!(aggregate, Aggregate::Min | Aggregate::Max) =>
            {
                *best = if aggregate == Aggregate::Min { integer.min(*best) } else { integer.max(*best) }
            }
            _ => self.change_by_other(value, place, change, weight),
        }
    }

    /// Adds to a sum or a mean. Returns how many they were.
    pub(super) fn sum_up(&mut self, added: &Numbers) -> u64 {
        if let State::Sums { numbers, .. } = &mut self.state { numbers.add_all(added) } else { 0 }
    }

    fn change_by_other(&mut self, value: &Value<'_>, place: Place, change: Change, weight: i64) {
        let Self { aggregate, parameter, .. } = *self;
        let is_stray = matches!(value, Value::Text(_))
            && !matches!(aggregate, Aggregate::Count | Aggregate::Distinct | Aggregate::First | Aggregate::Last)
            && value.as_number().is_none();
        if is_stray {
            self.strays.get_or_insert_with(|| (value.to_string(), 0).into()).1 += 1;
        }
        match &mut self.state {
            State::Count(count) => *count += weight,
            State::Distinct(counts) => {
                let hash = xxhash_rust::xxh3::xxh3_128(value.to_text().as_bytes());
                let count = counts.entry(hash).or_default();
                *count += weight;
                if *count <= 0 {
                    counts.remove(&hash);
                }
            }
            State::Ranked { settled, open } => {
                // A stray `n/a` among numbers or times is passed over, not crowned the largest.
                let rank = match aggregate {
                    Aggregate::Min => (i64::from(is_stray), 0, 0),
                    Aggregate::Max => (-i64::from(is_stray), 0, 0),
                    _ => place,
                };
                let owned = || Ranked(rank, value.clone().into_owned());
                match winning_side(aggregate).filter(|_| change == Change::Settle) {
                    Some(side)
                        if settled.as_ref().is_none_or(|best| order((rank, value), (best.0, &best.1)) == side) =>
                    {
                        *settled = Some(owned())
                    }
                    Some(_) => {}
                    None => match open.entry(owned()) {
                        Entry::Occupied(last) if *last.get() + weight == 0 => _ = last.remove(),
                        Entry::Vacant(_) if weight < 0 => {}
                        entry => *entry.or_default() += weight,
                    },
                }
            }
            State::Sums { numbers, times } => {
                let (sums, number, whole) = match (value.as_time(), value.as_number()) {
                    (Some(time), _) => {
                        (&mut **times.get_or_insert_default(), time.micros() as f64, Some(time.micros().into()))
                    }
                    (None, Some(number)) => (numbers, number, value.as_wide_integer()),
                    (None, None) => return,
                };
                sums.change(aggregate, parameter, Term { number, whole, is_span: false }, weight);
            }
        }
    }

    /// More changes may follow.
    #[inline]
    pub fn finish(&mut self) -> Value<'static> {
        let Self { aggregate, parameter, .. } = *self;
        match &mut self.state {
            State::Count(count) => (*count).into(),
            State::Distinct(counts) => (!counts.is_empty()).then_some(counts.len() as i64).into(),
            State::Ranked { settled, open } => match winning_side(aggregate) {
                Some(side) => {
                    let candidates = settled.iter().chain(open.keys().next()).chain(open.keys().next_back());
                    let best = if side.is_lt() { candidates.min() } else { candidates.max() };
                    best.map_or(Value::Null, |best| best.1.clone())
                }
                None => {
                    let mut in_order = Self::new(aggregate, parameter);
                    for (Ranked(place, value), &count) in open.iter() {
                        (0..count).for_each(|_| in_order.add(value, *place));
                    }
                    in_order.finish()
                }
            },
            State::Sums { times: Some(times), .. } if times.count > 0 => {
                times.finish(aggregate, parameter, true).into()
            }
            State::Sums { numbers, .. } => numbers.finish(aggregate, parameter, false).into(),
        }
    }

    /// Like [`finish`](Self::finish), and tells `setting` of the text that was passed over.
    #[inline]
    pub(super) fn finish_in(&mut self, setting: &Setting) -> Value<'static> {
        let result = self.finish();
        // The least of nothing but texts is one of them.
        let is_of_texts = || matches!(result, Value::Text(_)) && result.as_number().is_none();
        if let Some((example, count)) = self.strays.take_if(|_| !is_of_texts()).map(|strays| *strays) {
            setting.pass_over(&example.into(), count);
        }
        result
    }

    /// How many values went into the result, where some may have been passed over.
    pub(super) fn measured(&self) -> Option<u64> {
        let State::Sums { numbers, times } = &self.state else { return None };
        Some(times.as_ref().map_or(numbers.count, |times| times.count) as u64)
    }
}

/// How the winner compares with the others, if the aggregate picks one value.
#[inline]
fn winning_side(aggregate: Aggregate) -> Option<Ordering> {
    match aggregate {
        Aggregate::Min | Aggregate::First => Some(Ordering::Less),
        Aggregate::Max | Aggregate::Last => Some(Ordering::Greater),
        _ => None,
    }
}

/// Values that differ are never equal in it, though they lie level as `5` and `5.0` do.
fn order((rank, value): (Place, &Value<'_>), (other_rank, other): (Place, &Value<'_>)) -> Ordering {
    let kind = |value: &Value<'_>| match value {
        Value::Boolean(_) | Value::Date(_) => 0,
        Value::Integer(_) => 1,
        Value::Decimal(_) => 2,
        Value::Span(_) => 3,
        _ => 4,
    };
    let by_spelling = || match (value, other) {
        (Value::Decimal(one), Value::Decimal(other)) => one.unusual_spelling().cmp(&other.unusual_spelling()),
        (Value::Text(one), Value::Text(other)) => one.cmp(other),
        _ => kind(value).cmp(&kind(other)),
    };
    rank.cmp(&other_rank).then_with(|| value.sort_order(other)).then_with(by_spelling)
}

impl Eq for Ranked<'_> {}

impl Ord for Ranked<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        order((self.0, &self.1), (other.0, &other.1))
    }
}

impl PartialOrd for Ranked<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::Time;
    use crate::expr::aggregate::AGGREGATES;

    #[test]
    fn retracted_values_and_the_order_of_arrival_leave_no_trace() {
        let mut random = fastrand::Rng::with_seed(3);
        for round in 0..300 {
            let mut value = |place: u32| {
                let value = match random.u8(..5 + round as u8 % 2) {
                    0 => Value::Integer(random.i64(-3..3)),
                    1 => Value::from(f64::from(random.i8(..)) / 10.0),
                    2 => Value::Span(random.f64() * 1e9),
                    3 => ["n/a", "2", "$1.50"][random.usize(..3)].into(),
                    4 => Value::from(random.f64() * 1e200),
                    _ => Time::from_micros(random.i64(0..1 << 50)).into(),
                };
                (value, (0, place, 0))
            };
            let [kept, gone] = [0, 100].map(|first| Vec::from_iter((first..first + round % 13).map(&mut value)));
            for (name, aggregate) in AGGREGATES {
                let (mut plain, mut revised) =
                    (Accumulator::new(aggregate, 30.0), Accumulator::retractable(aggregate, 30.0));
                kept.iter().for_each(|(value, place)| plain.add(value, *place));
                gone.iter()
                    .chain(kept.iter().rev())
                    .for_each(|(value, place)| revised.change(value, *place, Change::Open));
                revised.finish();
                gone.iter().for_each(|(value, place)| revised.change(value, *place, Change::Retract));
                assert_eq!(revised.finish(), plain.finish(), "{name} of {kept:?}");
            }
        }
    }
}
