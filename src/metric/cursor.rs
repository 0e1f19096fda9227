//! Reads one metric of many instances, and quickly those near the one before.

use super::column::ColumnCursor;
use super::summary::Statistics;
use crate::correlate::Membership;
use crate::event::{OptionalTime, Value};
use crate::expr::Numbers;
use crate::paged::Cursor;
use crate::tuning::VECTOR;

pub(crate) enum MetricCursor<'a> {
    Declared(ColumnCursor<'a>),
    Size(Cursor<'a, u32>),
    Time(Cursor<'a, OptionalTime>),
    /// From the start to the end, or to the finish if that counts and is later.
    Span {
        starts: Cursor<'a, OptionalTime>,
        ends: Cursor<'a, OptionalTime>,
        finishes: Option<Cursor<'a, OptionalTime>>,
    },
}

impl<'a> MetricCursor<'a> {
    /// By its place in `BUILT_IN_METRICS`.
    #[inline]
    pub(super) fn built_in(membership: &'a Membership, metric: usize) -> Self {
        let [starts, ends, finishes] = membership.times();
        match metric {
            0 => Self::Size(membership.sizes().cursor()),
            1 => Self::Time(starts.cursor()),
            2 => Self::Time(ends.cursor()),
            _ => {
                let finishes = (metric > 3 && !finishes.is_empty()).then(|| finishes.cursor());
                Self::Span { starts: starts.cursor(), ends: ends.cursor(), finishes }
            }
        }
    }

    #[inline(always)]
    pub fn value(&mut self, instance: u32) -> Value<'a> {
        match self {
            Self::Declared(column) => column.value(instance),
            Self::Size(sizes) => i64::from(sizes.at(instance as usize)).into(),
            Self::Time(times) => times.at(instance as usize).get().into(),
            Self::Span { starts, ends, finishes } => {
                let (start, end) = (starts.at(instance as usize), ends.at(instance as usize));
                let end = finishes.as_mut().map_or(end, |finishes| end.latest(finishes.at(instance as usize)));
                start.get().zip(end.get()).map_or(Value::Null, |(start, end)| Value::Span(end.seconds_since(start)))
            }
        }
    }

    /// The values of these instances, if all are plain numbers or null.
    pub fn numbers(&self, instances: &[u32]) -> Option<Numbers> {
        let mut numbers = Numbers::default();
        match self {
            Self::Declared(column) => return column.numbers(instances),
            Self::Size(sizes) => numbers.integers.extend(sizes.list().gather(instances).into_iter().map(i64::from)),
            Self::Time(_) => return None,
            Self::Span { starts, ends, finishes } => {
                let [starts, mut ends] = [starts, ends].map(|times| times.list().gather(instances));
                let finishes = finishes.iter().flat_map(|times| times.list().gather(instances));
                ends.iter_mut().zip(finishes).for_each(|(end, finish)| *end = end.latest(finish));
                let span = |(start, end): (OptionalTime, OptionalTime)| Some(end.get()?.seconds_since(start.get()?));
                numbers.spans = starts.into_iter().zip(ends).filter_map(span).collect();
            }
        }
        Some(numbers)
    }

    pub fn statistics(mut self, instances: &[u32]) -> Statistics {
        let mut statistics = Statistics::default();
        for instances in if let Self::Time(_) = self { &[] } else { instances }.chunks(VECTOR) {
            let Numbers { integers, decimals, spans } = self.numbers(instances).unwrap_or_else(|| {
                let decimals = instances.iter().filter_map(|&instance| self.value(instance).as_number()).collect();
                Numbers { decimals, ..Numbers::default() }
            });
            let integers = integers.into_iter().map(|integer| integer as f64).collect();
            [integers, decimals, spans].iter().for_each(|numbers| statistics.add_all(numbers));
        }
        statistics
    }
}
