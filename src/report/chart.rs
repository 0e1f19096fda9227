//! One metric over the hits of a search, binned for drawing.

use crate::event::{MICROS_PER_DAY, MICROS_PER_SECOND, Time};
use crate::expr::Instance;
use crate::index::Snapshot;
use crate::search::Hits;

const MOST_BINS: f64 = 40.0;
const MOST_PERIODS: i64 = 80;
const MINUTE: i64 = 60 * MICROS_PER_SECOND;
const PERIODS: [i64; 14] = [
    1000,
    100_000,
    MICROS_PER_SECOND,
    10 * MICROS_PER_SECOND,
    MINUTE,
    10 * MINUTE,
    60 * MINUTE,
    360 * MINUTE,
    MICROS_PER_DAY,
    7 * MICROS_PER_DAY,
    28 * MICROS_PER_DAY,
    91 * MICROS_PER_DAY,
    364 * MICROS_PER_DAY,
    364 * 200 * MICROS_PER_DAY,
];
/// Weeks begin on Monday, and 1970-01-05 was one.
const FIRST_MONDAY: i64 = 4 * MICROS_PER_DAY;

/// The distribution of a metric, and its course over time.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MetricChart {
    /// Equal ranges of the metric, in ascending order.
    pub histogram: Vec<Bin>,
    /// Whether the values are whole numbers, and each bin holds just one of them.
    pub is_discrete: bool,
    /// The periods in which some hit starts, in time order.
    pub trend: Vec<TrendPoint>,
    /// The length of those periods in seconds.
    pub period_seconds: f64,
}

/// The hits whose value is at least `from` and below `to`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Bin {
    /// The lower bound.
    pub from: f64,
    /// The upper bound.
    pub to: f64,
    /// How many hits.
    pub count: u64,
}

/// The hits that start in one period.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TrendPoint {
    /// When the period begins.
    pub start: Time,
    /// The mean of their values.
    pub mean: f64,
    /// How many hits.
    pub count: u64,
}

impl MetricChart {
    /// `in_seconds` asks for bins that end on round spans.
    pub(crate) fn of(snapshot: &Snapshot, correlation: usize, hits: &Hits, metric: usize, in_seconds: bool) -> Self {
        let point = |number| {
            Some((
                snapshot.membership(correlation).start(number).get(),
                snapshot.instance(correlation, number).metric(metric).as_number()?,
            ))
        };
        let points: Vec<(Option<Time>, f64)> = hits.iter().filter_map(point).collect();
        let (trend, period) = trend(&points);
        let histogram = histogram(&points, in_seconds);
        let is_discrete = histogram.first().is_some_and(|bin| bin.to - bin.from == 1.0)
            && points.iter().all(|(_, value)| value.fract() == 0.0);
        Self { histogram, is_discrete, trend, period_seconds: period as f64 / MICROS_PER_SECOND as f64 }
    }
}

fn histogram(points: &[(Option<Time>, f64)], in_seconds: bool) -> Vec<Bin> {
    let values = || points.iter().map(|(_, value)| *value);
    let Some((least, greatest)) = values().reduce(f64::min).zip(values().reduce(f64::max)) else { return Vec::new() };
    // Fewer hits get fewer bins, or each would stand alone.
    let narrowest = (greatest / 2.0 - least / 2.0) / ((points.len() as f64).sqrt() * 2.0).clamp(8.0, MOST_BINS) * 2.0;
    let unit = [86_400.0, 3600.0, 60.0].into_iter().find(|unit| in_seconds && narrowest > unit / 2.0).unwrap_or(1.0);
    let is_whole = unit > 1.0 || values().all(|value| value.fract() == 0.0);
    let width =
        unit * round_step((narrowest / unit).max(if is_whole || narrowest == 0.0 { 1.0 } else { f64::MIN_POSITIVE }));
    let first = (least / width).floor();
    let index = |value: f64| ((value / width).floor() - first).min(MOST_BINS + 1.0) as usize;
    let mut bins: Vec<Bin> = (0..=index(greatest))
        .map(|bin| first + bin as f64)
        .map(|bin| Bin { from: bin * width, to: (bin + 1.0) * width, count: 0 })
        .collect();
    values().for_each(|value| bins[index(value)].count += 1);
    bins
}

/// The next of 1, 2, 5, 10, 20 and so on.
fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|step| *step >= least).unwrap_or(10.0 * power)
}

fn trend(points: &[(Option<Time>, f64)]) -> (Vec<TrendPoint>, i64) {
    let mut starts: Vec<i64> = points.iter().filter_map(|(start, _)| Some(start.as_ref()?.micros())).collect();
    if starts.is_empty() {
        return (Vec::new(), 0);
    }
    // The period suits the bulk, so that one stray year does not squeeze the rest into a point.
    let outliers = starts.len() / 100;
    let mut at_rank = |rank: usize| *starts.select_nth_unstable(rank).1;
    let bulk = at_rank(points.iter().filter(|(start, _)| start.is_some()).count() - 1 - outliers) - at_rank(outliers);
    let period = PERIODS.into_iter().find(|period| bulk / period < MOST_PERIODS).unwrap_or(PERIODS[PERIODS.len() - 1]);
    let mut sums = std::collections::BTreeMap::<i64, (f64, u64)>::new();
    for (start, value) in points.iter().filter_map(|(start, value)| Some((start.as_ref()?.micros(), value))) {
        let (sum, count) = sums.entry(start - (start - FIRST_MONDAY).rem_euclid(period)).or_default();
        (*sum, *count) = (*sum + value, *count + 1);
    }
    (
        sums.into_iter()
            .map(|(start, (sum, count))| TrendPoint { start: Time::saturating(start), mean: sum / count as f64, count })
            .collect(),
        period,
    )
}
