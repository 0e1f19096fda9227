//! When the hits of a search happened.

use std::ops::{Range, RangeInclusive};

use crate::bits::every_nth;
use crate::chart::{SAMPLED_TIMES, TimeScale, reach};
use crate::error::Result;
use crate::event::{Time, Zone};
use crate::index::Snapshot;
use crate::progress::Progress;
use crate::search::{Collector, Hits, Search, Unit, add_counts};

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
    /// Of the round periods that hold the hits' times within the search's range. `None` if there are none.
    pub(crate) fn bounds_of(
        snapshot: &Snapshot,
        hits: &Hits,
        search: &Search,
        most: usize,
        progress: &Progress,
    ) -> Result<Option<Vec<Time>>> {
        let (times, range, mut sample) = (HitTimes { snapshot, unit: hits.unit }, [search.from, search.to], Vec::new());
        let sampled = Vec::from_iter(every_nth(&hits.numbers, hits.count * 2 / SAMPLED_TIMES + 1));
        times.visit_outermost(&sampled, range, |time| sample.push(time));
        let reach = reach(sample.into_iter()).unwrap_or(i64::MIN..=i64::MAX);
        let mut extent = Extent { times, range, reach, known: None };
        extent.known = extent.collect(&sampled);
        let extent = widest(extent.known, hits.collect(&extent, progress)?);
        Ok(extent.map(|extent| periods(extent, range, &search.zone, most)))
    }

    /// It covers the search's range as far as that is given, in at most about `most` periods.
    pub(crate) fn of(
        snapshot: &Snapshot,
        hits: &Hits,
        search: &Search,
        most: usize,
        progress: &Progress,
    ) -> Result<Self> {
        let Some(bounds) = Self::bounds_of(snapshot, hits, search, most, progress)? else {
            return Ok(Self { outside: hits.count as u64, ..Self::default() });
        };
        let times = HitTimes { snapshot, unit: hits.unit };
        let mut counts = hits.collect(&PeriodCounts { times, bounds: &bounds }, progress)?;
        Ok(Self { outside: counts.pop().unwrap_or_default(), bounds, counts })
    }
}

/// Finds the period of a time, and quickly if it is that of the time before.
pub(crate) struct PeriodFinder<'a> {
    bounds: &'a [Time],
    latest: usize,
}

impl<'a> PeriodFinder<'a> {
    pub fn new(bounds: &'a [Time]) -> Self {
        Self { bounds, latest: 0 }
    }

    #[inline]
    pub fn of(&mut self, time: Time) -> Option<usize> {
        if !(self.bounds[self.latest]..self.bounds[self.latest + 1]).contains(&time) {
            let found = self.bounds.partition_point(|bound| *bound <= time).checked_sub(1);
            self.latest = found.filter(|found| found + 1 < self.bounds.len())?;
        }
        Some(self.latest)
    }
}

fn periods((first, last): (Time, Time), range: [Option<Time>; 2], zone: &Zone, most: usize) -> Vec<Time> {
    let scale = TimeScale { origin: first, zone: zone.clone() };
    let mut bounds = scale.periods(0.0, scale.x(last), most);
    // A period that reached past the filter would count events that a click on it then brings in.
    bounds[0] = bounds[0].max(range[0].unwrap_or(bounds[0]));
    bounds.iter_mut().for_each(|bound| *bound = (*bound).min(range[1].unwrap_or(*bound)));
    bounds
}

fn is_in([from, to]: [Option<Time>; 2], time: Time) -> bool {
    from.is_none_or(|from| from <= time) && to.is_none_or(|to| time < to)
}

fn widest(a: Option<(Time, Time)>, b: Option<(Time, Time)>) -> Option<(Time, Time)> {
    a.zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))).or(a).or(b)
}

/// A hit's first and last time mostly tell all that its events would, and are far quicker to read.
#[derive(Clone, Copy)]
struct HitTimes<'a> {
    snapshot: &'a Snapshot,
    unit: Unit,
}

impl HitTimes<'_> {
    #[inline]
    fn spans(self, hits: &[u32]) -> impl Iterator<Item = (u32, Option<[Time; 2]>)> {
        let [mut starts, mut ends] = self.unit.times(self.snapshot).map(|times| times.cursor());
        hits.iter().map(move |&number| {
            let start = starts.at(number as usize);
            let end = if self.unit == Unit::Event { start } else { ends.at(number as usize) };
            (number, start.get().zip(end.get()).map(<[Time; 2]>::from))
        })
    }

    fn of_events(self, hit: u32) -> impl Iterator<Item = Time> {
        self.unit.events(self.snapshot, hit).into_iter().filter_map(|event| self.snapshot.store.time(event).get())
    }

    /// Visits at least the first and the last time that each hit has within `range`.
    #[inline]
    fn visit_outermost(self, hits: &[u32], range: [Option<Time>; 2], mut visit: impl FnMut(Time)) {
        for (hit, span) in self.spans(hits) {
            match span {
                Some(span) if span.iter().all(|time| is_in(range, *time)) => span.into_iter().for_each(&mut visit),
                Some(_) => self.of_events(hit).filter(|time| is_in(range, *time)).for_each(&mut visit),
                None => {}
            }
        }
    }
}

/// Finds the first and the last time within the range and the reach.
struct Extent<'a> {
    times: HitTimes<'a>,
    range: [Option<Time>; 2],
    reach: RangeInclusive<i64>,
    /// From a sample. Only the segments at the edges can add to it.
    known: Option<(Time, Time)>,
}

impl Collector for Extent<'_> {
    type Fruit = Option<(Time, Time)>;

    fn collect(&self, hits: &[u32]) -> Self::Fruit {
        let mut extent = None;
        self.times.visit_outermost(hits, self.range, |time| {
            extent = widest(extent, self.reach.contains(&time.micros()).then_some((time, time)));
        });
        extent
    }

    fn merge(&self, all: &mut Self::Fruit, later: Self::Fruit) {
        *all = widest(*all, later);
    }

    fn wants(&self, numbers: Range<usize>) -> bool {
        let [starts, ends] = self.times.unit.times(self.times.snapshot).map(|times| times.bounds(numbers.clone()));
        self.known.is_none_or(|(first, last)| *starts.start() < first.micros() || *ends.end() > last.micros())
    }
}

/// Counts the hits in each period, and then those in none.
struct PeriodCounts<'a> {
    times: HitTimes<'a>,
    bounds: &'a [Time],
}

impl Collector for PeriodCounts<'_> {
    type Fruit = Vec<u64>;

    fn collect(&self, hits: &[u32]) -> Vec<u64> {
        let (bounds, mut counts, mut finder) =
            (self.bounds, vec![0; self.bounds.len()], PeriodFinder::new(self.bounds));
        let mut period_of = |time: Time| finder.of(time);
        for (hit, span) in self.times.spans(hits) {
            let mut counted = None;
            let mut count = |period: usize| counts[period] += u64::from(counted.replace(period) != Some(period));
            match span.map(|[start, end]| [period_of(start), period_of(end)]) {
                Some([Some(first), Some(last)]) if last <= first + 1 => [first, last].into_iter().for_each(count),
                Some(_) => self.times.of_events(hit).filter_map(&mut period_of).for_each(&mut count),
                None => {}
            }
            if counted.is_none() {
                counts[bounds.len() - 1] += 1;
            }
        }
        counts
    }

    fn merge(&self, all: &mut Vec<u64>, later: Vec<u64>) {
        add_counts(all, &later);
    }
}
