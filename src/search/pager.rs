//! Pages of hits in order, without sorting all that were found.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use rayon::slice::ParallelSliceMut;

use super::order::Order;
use super::{Hits, Outcome, Rank, Unit};
use crate::bits::{every_nth, ones_in};
use crate::event::OptionalTime;
use crate::index::Snapshot;
use crate::parallel::ParMap;
use crate::progress::{Progress, lock};
use crate::sorting::Arrange;
use crate::tuning::{PAGE_SIZE, segments};

/// A page that ends within this many hits is picked from the front.
const SHALLOW_HITS: usize = 2048;
/// For a deeper one, all hits are sorted if they are at most as many as so many pages of the index hold.
const SORTED_PAGES: usize = 64;
/// Of more, a sample of this size tells between which two hits the page lies.
const SAMPLED_PAGES: usize = 4;

/// One hit. The fields are in the order in which hits sort.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HitRef {
    sort_key: i64,
    /// Ties go to the newest, and equal times keep import order.
    age: i64,
    /// 0 for an event, else the correlation's number plus one: a third the size of a `Unit`.
    unit: u32,
    pub number: u32,
}

impl HitRef {
    #[inline]
    fn new(hits: &Hits, index: usize, number: u32, start: OptionalTime) -> Self {
        let unit = if let Unit::Instance(correlation) = hits.unit { correlation as u32 + 1 } else { 0 };
        Self {
            sort_key: hits.sort_key(index),
            age: start.get().map_or(i64::MAX, |start| -start.micros()),
            unit,
            number,
        }
    }

    pub fn unit(self) -> Unit {
        self.unit.checked_sub(1).map_or(Unit::Event, |correlation| Unit::Instance(correlation as usize))
    }
}

/// The hits of one unit among some numbers.
struct Segment<'a> {
    hits: &'a Hits,
    numbers: Range<usize>,
    /// Their places among all hits of the unit.
    indexes: Range<usize>,
}

impl Segment<'_> {
    /// Those with a sort key of at most `latest_key`. The others are dropped before their time is looked up.
    fn refs(&self, snapshot: &Snapshot, latest_key: i64) -> impl Iterator<Item = HitRef> {
        let (hits, mut starts) = (self.hits, self.hits.unit.times(snapshot)[0].cursor());
        let all = self.indexes.clone().zip(ones_in(&hits.numbers, self.numbers.clone()));
        let wanted = all.filter(move |&(index, _)| hits.sort_key(index) <= latest_key);
        wanted.map(move |(index, number)| HitRef::new(hits, index, number, starts.at(number as usize)))
    }

    /// No hit here has a lower sort key, or that and a lower age.
    fn best_case(&self, snapshot: &Snapshot) -> (i64, i64) {
        let keys = self.indexes.clone().take(if let Order::Newest = self.hits.order { 1 } else { usize::MAX });
        let latest = *self.hits.unit.times(snapshot)[0].bounds(self.numbers.clone()).end();
        (keys.map(|index| self.hits.sort_key(index)).min().unwrap_or(i64::MAX), latest.saturating_neg())
    }
}

impl Hits {
    /// Those that have any.
    fn segments(&self, snapshot: &Snapshot) -> impl Iterator<Item = Segment<'_>> {
        // Only a cancelled job fails.
        let _ = self.score(snapshot, &Progress::default());
        let mut before = 0;
        let segment = move |numbers: Range<usize>| {
            let indexes = before..before + self.numbers.count_ones(numbers.clone());
            before = indexes.end;
            Segment { hits: self, numbers, indexes }
        };
        segments(self.numbers.len()).map(segment).filter(|segment| !segment.indexes.is_empty())
    }

    /// The hits' numbers in the order of the list.
    pub fn in_order(&self, snapshot: &Snapshot) -> Vec<u32> {
        let all = Stretch::between(snapshot, &Vec::from_iter(self.segments(snapshot)), None, None);
        all.hits.into_iter().map(|hit| hit.number).collect()
    }
}

/// Some hits that follow each other in the list.
#[derive(Default)]
struct Stretch {
    offset: usize,
    hits: Vec<HitRef>,
}

impl Stretch {
    /// The first so many. The most promising segments go first, and the others are mostly not read.
    fn first(snapshot: &Snapshot, segments: &[Segment<'_>], count: usize) -> Self {
        let mut promising = Vec::from_iter(segments.iter().par_map(|segment| (segment.best_case(snapshot), segment)));
        promising.arrange_by_key(|(best_case, _)| *best_case);
        let (mut hits, mut worst) = (Vec::new(), None::<HitRef>);
        for (best_case, segment) in promising {
            if worst.is_some_and(|worst| (worst.sort_key, worst.age) < best_case) {
                break;
            }
            let candidates = segment.refs(snapshot, worst.map_or(i64::MAX, |worst| worst.sort_key));
            for hit in candidates {
                if worst.is_none_or(|worst| hit < worst) {
                    hits.push(hit);
                    if hits.len() > 2 * count {
                        worst = Some(*hits.select_nth_unstable(count).1);
                        hits.truncate(count);
                    }
                }
            }
        }
        hits.par_sort_unstable();
        hits.truncate(count);
        Self { offset: 0, hits }
    }

    /// From `low` on, and before `high`.
    fn between(snapshot: &Snapshot, segments: &[Segment<'_>], low: Option<HitRef>, high: Option<HitRef>) -> Self {
        let of_segment = |segment: &Segment<'_>| {
            let mut own = Self::default();
            for hit in segment.refs(snapshot, high.map_or(i64::MAX, |high| high.sort_key)) {
                if Some(hit) < low {
                    own.offset += 1;
                } else if high.is_none_or(|high| hit < high) {
                    own.hits.push(hit);
                }
            }
            own
        };
        let mut all = Self::default();
        for own in segments.iter().par_map(of_segment) {
            all.offset += own.offset;
            all.hits.extend(own.hits);
        }
        all.hits.par_sort_unstable();
        all
    }

    /// One that has the `wanted` places, and some before and after them.
    fn around(snapshot: &Snapshot, all_hits: &[&Hits], segments: &[Segment<'_>], wanted: &Range<usize>) -> Self {
        let total: usize = all_hits.iter().map(|hits| hits.count).sum();
        let (step, mut sample) = (total / (SAMPLED_PAGES * PAGE_SIZE.get()) + 1, Vec::new());
        for hits in all_hits.iter().filter(|_| total > SORTED_PAGES * PAGE_SIZE.get()) {
            let sampled = (0..).step_by(step).zip(every_nth(&hits.numbers, step));
            sample.extend(sampled.map(|(index, own)| HitRef::new(hits, index, own, hits.unit.start(snapshot, own))));
        }
        sample.par_sort_unstable();
        // Four standard errors. A sample that misleads even so costs another pass.
        let mut margin = 2 * sample.len().isqrt();
        loop {
            let low = (wanted.start / step).checked_sub(margin).and_then(|place| sample.get(place));
            let stretch =
                Self::between(snapshot, segments, low.copied(), sample.get(wanted.end / step + margin).copied());
            if stretch.get(wanted).is_some() {
                return stretch;
            }
            margin *= 4;
        }
    }

    fn get(&self, places: &Range<usize>) -> Option<&[HitRef]> {
        self.hits.get(places.start.checked_sub(self.offset)?..places.end - self.offset)
    }
}

/// Takes pages from an outcome.
#[derive(Default)]
pub(crate) struct Pager {
    /// For each rank, what the last page was taken from.
    stretches: [Mutex<Arc<Stretch>>; 3],
}

impl Pager {
    /// Up to `limit` hits of one rank, from `offset` on.
    pub fn page(&self, snapshot: &Snapshot, outcome: &Outcome, rank: Rank, offset: usize, limit: usize) -> Vec<HitRef> {
        let of_rank = Vec::from_iter(outcome.hits.iter().filter(|hits| hits.unit.rank(snapshot) == rank));
        let wanted = offset..offset.saturating_add(limit).min(of_rank.iter().map(|hits| hits.count).sum());
        let kept = &self.stretches[usize::from(rank.number() - 1)];
        let mut stretch = lock(kept).clone();
        if wanted.is_empty() {
            return Vec::new();
        }
        if stretch.get(&wanted).is_none() {
            let segments = Vec::from_iter(of_rank.iter().flat_map(|hits| hits.segments(snapshot)));
            stretch = Arc::new(match wanted.end {
                ..=SHALLOW_HITS => Stretch::first(snapshot, &segments, wanted.end),
                _ => Stretch::around(snapshot, &of_rank, &segments, &wanted),
            });
            *lock(kept) = stretch.clone();
        }
        stretch.get(&wanted).unwrap_or_default().to_vec()
    }
}
