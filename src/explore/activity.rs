//! When the hits of a search happened.

use crate::chart::{TimeScale, bulk};
use crate::event::{Time, Zone};
use crate::index::Snapshot;
use crate::search::Hits;

/// A histogram over time. A hit counts in each period in which it has an event, as it does for a time filter.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Activity {
    /// Where each period begins, and where the last ends. Empty if no hit has a time.
    pub bounds: Vec<Time>,
    /// The hits in each period.
    pub counts: Vec<u64>,
    /// The hits in none: untimed ones, and strays that lie years from all the others.
    pub outside: u64,
}

impl Activity {
    /// Of the round periods that hold the times within `range`. `None` if there are none.
    pub(crate) fn bounds(
        times: impl Iterator<Item = Time> + Clone,
        range: [Option<Time>; 2],
        zone: &Zone,
        most: usize,
    ) -> Option<Vec<Time>> {
        let (first, last) = bulk(times.filter(move |time| is_in(range, *time)))?;
        let scale = TimeScale { origin: first, zone: zone.clone() };
        let mut bounds = scale.periods(0.0, scale.x(last), most);
        // A period that reached past the filter would count events that a click on it then brings in.
        bounds[0] = bounds[0].max(range[0].unwrap_or(bounds[0]));
        bounds.iter_mut().for_each(|bound| *bound = (*bound).min(range[1].unwrap_or(*bound)));
        Some(bounds)
    }

    /// It covers `range` as far as that is given, in at most about `most` periods.
    pub(crate) fn of(snapshot: &Snapshot, hits: &Hits, range: [Option<Time>; 2], zone: &Zone, most: usize) -> Self {
        let is_in_range = |time: &Time| is_in(range, *time);
        let all_times = |number: u32, visit: &mut dyn FnMut(Time)| {
            hits.unit
                .events(snapshot, &number)
                .iter()
                .filter_map(|&event| snapshot.store.time(event).get())
                .for_each(visit);
        };
        // A hit's first and last time mostly tell all that its events would.
        let mut times = Vec::with_capacity(hits.count * 2);
        for number in hits.iter() {
            match hits.unit.span(snapshot, number) {
                Some(span) if span.iter().all(is_in_range) => times.extend(span),
                _ => all_times(number, &mut |time| times.extend(Some(time).filter(is_in_range))),
            }
        }
        let Some(bounds) = Self::bounds(times.iter().copied(), range, zone, most) else {
            return Self { outside: hits.count as u64, ..Self::default() };
        };

        let (mut counts, mut outside) = (vec![0; bounds.len() - 1], 0);
        let mut latest = 0;
        let mut period_of = |time: Time| {
            if !(bounds[latest]..bounds[latest + 1]).contains(&time) {
                latest = bounds
                    .partition_point(|bound| *bound <= time)
                    .checked_sub(1)
                    .filter(|found| found + 1 < bounds.len())?;
            }
            Some(latest)
        };
        for number in hits.iter() {
            let mut counted = None;
            let mut count = |period: usize| counts[period] += u64::from(counted.replace(period) != Some(period));
            match hits.unit.span(snapshot, number).map(|span| span.map(&mut period_of)) {
                Some([Some(first), Some(last)]) if last <= first + 1 => [first, last].into_iter().for_each(count),
                _ => all_times(number, &mut |time| period_of(time).into_iter().for_each(&mut count)),
            }
            outside += u64::from(counted.is_none());
        }
        Self { bounds, counts, outside }
    }
}

fn is_in([from, to]: [Option<Time>; 2], time: Time) -> bool {
    from.is_none_or(|from| from <= time) && to.is_none_or(|to| time < to)
}
