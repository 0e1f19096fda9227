//! Reads one metric of many instances, and quickly those near the one before.

use super::column::ColumnCursor;
use super::summary::Statistics;
use crate::correlate::Membership;
use crate::event::{OptionalTime, Value};
use crate::paged::Cursor;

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
            Self::Span { .. } => self.number(instance).map_or(Value::Null, Value::Span),
        }
    }

    /// The same as `value(instance).as_number()`.
    #[inline(always)]
    fn number(&mut self, instance: u32) -> Option<f64> {
        let index = instance as usize;
        match self {
            Self::Declared(column) => column.number(instance),
            Self::Size(sizes) => Some(sizes.at(index).into()),
            Self::Time(_) => None,
            Self::Span { starts, ends, finishes } => {
                let end = ends.at(index);
                let end = finishes.as_mut().map_or(end, |finishes| end.latest(finishes.at(index)));
                Some(end.get()?.seconds_since(starts.at(index).get()?))
            }
        }
    }

    pub fn statistics(mut self, instances: &[u32]) -> Statistics {
        let mut statistics = Statistics::default();
        for &instance in if let Self::Time(_) = self { &[] } else { instances } {
            if let Some(number) = self.number(instance) {
                statistics.add(number);
            }
        }
        statistics
    }
}
