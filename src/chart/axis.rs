//! Axes with ticks on round numbers, round spans, clock times and calendar dates.

use jiff::civil::DateTime;
use jiff::{Span, ToSpan};

use crate::event::{Time, Zone};
use crate::report::Scale;
use crate::wording::shortened;

const DAY: f64 = 86_400.0;
const MONTH: f64 = 30.44 * DAY;
const CLOCK_STEPS: [f64; 28] = [
    1e-6,
    5e-6,
    2e-5,
    1e-4,
    5e-4,
    2e-3,
    0.01,
    0.05,
    0.2,
    0.5,
    1.0,
    2.0,
    5.0,
    15.0,
    30.0,
    60.0,
    120.0,
    300.0,
    900.0,
    1800.0,
    3600.0,
    10_800.0,
    21_600.0,
    43_200.0,
    DAY,
    2.0 * DAY,
    7.0 * DAY,
    14.0 * DAY,
];
const MONTH_STEPS: [i32; 10] = [1, 2, 3, 6, 12, 24, 60, 240, 1200, 12_000];
const MOST_TICKS: usize = 400;
/// A label along the horizontal axis needs about this many points.
const LABEL_WIDTH: f64 = 84.0;

/// One axis of a chart.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Axis {
    /// Its name, with its unit.
    pub title: String,
    /// The stretch that holds the marks and references, with a margin.
    pub range: (f64, f64),
    pub(super) kind: Kind,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Numbers {
        scale: Scale,
        is_whole: bool,
    },
    /// Seconds from an origin.
    Time(TimeScale),
    /// The names of 0, 1, 2 and so on.
    Names(Vec<String>),
}

/// A labelled place on an axis.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tick {
    /// Where it is.
    pub at: f64,
    /// What stands there.
    pub label: String,
}

impl Axis {
    pub(crate) fn of_time(scale: TimeScale, seconds: f64) -> Self {
        Self { title: format!("Time ({})", scale.zone), range: (0.0, seconds), kind: Kind::Time(scale) }
    }

    pub(crate) fn of_numbers(title: &str, range: (f64, f64), scale: Scale, is_whole: bool) -> Self {
        Self { title: title.to_owned(), range, kind: Kind::Numbers { scale, is_whole } }
    }

    /// `range` is in seconds from the scale's origin.
    pub(crate) fn of_times(range: (f64, f64), scale: TimeScale) -> Self {
        Self { title: format!("Time ({})", scale.zone), range, kind: Kind::Time(scale) }
    }

    pub(crate) fn of_names(names: Vec<String>) -> Self {
        Self { title: String::new(), range: (-0.5, names.len() as f64 - 0.5), kind: Kind::Names(names) }
    }

    pub(super) fn scale(&self) -> Scale {
        if let Kind::Numbers { scale, .. } = &self.kind { scale.clone() } else { Scale::Plain }
    }

    /// What a place on it stands for.
    pub(super) fn value(&self, at: f64) -> crate::Value<'static> {
        match &self.kind {
            Kind::Numbers { .. } => at.into(),
            Kind::Time(scale) => crate::Value::Time(scale.time(at)),
            Kind::Names(names) => names.get(at as usize).cloned().into(),
        }
    }

    /// The ticks for an axis that is this many points long.
    pub fn ticks(&self, length: f64, is_horizontal: bool) -> Vec<Tick> {
        let ((low, high), room) = (self.range, if is_horizontal { LABEL_WIDTH } else { 34.0 });
        let per_point = (high - low) / length.max(1.0);
        match &self.kind {
            Kind::Numbers { scale, is_whole } => {
                number_ticks(scale, low, high, (per_point * room).max(f64::from(*is_whole)))
            }
            Kind::Time(scale) => scale.ticks(low, high, per_point * room),
            Kind::Names(names) => {
                let every = (per_point * 36.0).ceil().max(1.0);
                let letters = (every / per_point / 7.0) as usize - 1;
                let tick = |(at, name): (usize, &String)| Tick {
                    at: at as f64,
                    label: shortened(name, letters).replace(char::is_control, " "),
                };
                names.iter().enumerate().step_by(every as usize).map(tick).collect()
            }
        }
    }

    /// A range of the values themselves, in words. Times are in microseconds. A closed range ends just past its last value.
    pub(super) fn range_text(&self, (from, to): (f64, f64), is_closed: bool) -> String {
        let text = |value: f64| match &self.kind {
            Kind::Numbers { scale, .. } => scale.show_figure(Some(value)),
            Kind::Time(scale) => Time::saturating(value as i64).readable(&scale.zone).replace(" 00:00:00", ""),
            Kind::Names(names) => names.get(value as usize).cloned().unwrap_or_default(),
        };
        let is_single = match &self.kind {
            Kind::Numbers { is_whole: true, .. } | Kind::Names(_) => to - from <= 1.0,
            _ => to == from.next_up(),
        };
        match (is_single, is_closed) {
            (true, _) => format!("= {}", text(from)),
            (false, true) => format!("{} to {}", text(from), text(to)),
            (false, false) => format!("{} to under {}", text(from), text(to)),
        }
    }
}

/// The next of 1, 2, 5, 10, 20 and so on; for seconds, of so many days, or of the parts of a minute, an hour or a day.
pub(crate) fn round_step(least: f64, is_span: bool) -> f64 {
    if is_span
        && least > 1.0
        && let Some(step) = CLOCK_STEPS.into_iter().find(|step| (least..=DAY).contains(step))
    {
        return step;
    }
    let unit = if is_span && least > DAY { DAY } else { 1.0 };
    let power = 10_f64.powf((least / unit).max(f64::MIN_POSITIVE).log10().floor()) * unit;
    [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|step| *step >= least).unwrap_or(10.0 * power)
}

fn number_ticks(scale: &Scale, low: f64, high: f64, least_step: f64) -> Vec<Tick> {
    let step = round_step(least_step, *scale == Scale::Span);
    let places =
        ((low / step).ceil() as i64..=(high / step).floor() as i64).take(MOST_TICKS).map(|index| index as f64 * step);
    places.map(|at| Tick { at, label: scale.show_figure(Some(at)) }).collect()
}

/// Counts seconds from `origin`: as `f64`, seconds since 1970 would lose the microseconds.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TimeScale {
    pub origin: Time,
    pub zone: Zone,
}

impl TimeScale {
    pub fn x(&self, time: Time) -> f64 {
        time.seconds_since(self.origin)
    }

    pub fn time(&self, x: f64) -> Time {
        Time::saturating(self.origin.micros().saturating_add((x * 1e6).round() as i64))
    }

    /// Round times at least `least_step` seconds apart, from the last one before `low` on.
    pub fn round_times(&self, low: f64, least_step: f64) -> impl Iterator<Item = (f64, DateTime)> {
        let left = self.zone.clock_at(self.time(low));
        let (first, step): (Option<DateTime>, Span) = match CLOCK_STEPS.into_iter().find(|step| *step >= least_step) {
            Some(seconds) => {
                let (micros, monday) = ((seconds * 1e6).round() as i64, jiff::civil::datetime(1970, 1, 5, 0, 0, 0, 0));
                let past = (left.duration_since(monday).as_micros() as i64).rem_euclid(micros);
                (left.checked_sub(past.microseconds()).ok(), micros.microseconds())
            }
            None => {
                let months =
                    MONTH_STEPS.into_iter().find(|months| f64::from(*months) * MONTH >= least_step).unwrap_or(24_000);
                let past = (i32::from(left.year()) * 12 + i32::from(left.month()) - 1) % months;
                (left.first_of_month().start_of_day().checked_sub(past.months()).ok(), months.months())
            }
        };
        let clocks = first.into_iter().flat_map(move |first| first.series(step));
        let mut latest = f64::NEG_INFINITY;
        let places = clocks.map(|clock| ((self.zone.micros_at(clock).0 - self.origin.micros()) as f64 / 1e6, clock));
        // Clock times that daylight saving skips would step back.
        places.filter(move |(x, _)| {
            *x > latest && {
                latest = *x;
                true
            }
        })
    }

    /// The bounds of at most about `most` round periods that cover `low` to `high`, the latter included.
    pub fn periods(&self, low: f64, high: f64, most: usize) -> Vec<Time> {
        let mut bounds: Vec<f64> = Vec::new();
        for (x, _) in self.round_times(low, (high - low) / most as f64).take(most + 3) {
            bounds.push(x);
            if x > high {
                break;
            }
        }
        if bounds.last().is_none_or(|last| *last <= high) {
            bounds.push(high + 1.0);
        }
        bounds[0] = bounds[0].min(low);
        bounds.into_iter().map(|x| self.time(x)).collect()
    }

    pub fn ticks(&self, low: f64, high: f64, least_step: f64) -> Vec<Tick> {
        let times = self
            .round_times(low, least_step)
            .take(MOST_TICKS)
            .take_while(|(x, _)| *x <= high)
            .filter(|(x, _)| *x >= low);
        times.map(|(at, clock)| Tick { at, label: time_label(clock, high - low) }).collect()
    }

    /// Ticks for an axis of seconds since a start.
    #[cfg(feature = "gui")]
    pub fn span_ticks(low: f64, high: f64, least_step: f64) -> Vec<Tick> {
        number_ticks(&Scale::Span, low, high, least_step.max(1e-6))
    }
}

/// Each tick says only what sets it apart, and the date where a day begins.
fn time_label(clock: DateTime, visible_seconds: f64) -> String {
    let layout =
        match (clock.month(), clock.day(), clock.hour(), clock.minute(), clock.second(), clock.subsec_nanosecond()) {
            (1, 1, 0, 0, 0, 0) if visible_seconds > 40.0 * MONTH => "%Y",
            (_, 1, 0, 0, 0, 0) if visible_seconds > 3.0 * MONTH => "%b %Y",
            (.., 0, 0, 0, 0) => "%-d %b",
            (.., 0, 0) => "%H:%M",
            (.., 0) => "%H:%M:%S",
            _ => ":%S%.f",
        };
    clock.strftime(layout).to_string()
}

/// The first and last of the times, but for strays that lie years from all the others.
pub(crate) fn bulk(times: impl Iterator<Item = Time> + Clone) -> Option<(Time, Time)> {
    let reach = reach(times.clone().step_by(times.clone().count() / SAMPLED_TIMES + 1))?;
    let near = times.filter(|time| reach.contains(&time.micros()));
    near.map(|time| (time, time)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// Enough for [`reach`].
pub(crate) const SAMPLED_TIMES: usize = 4096;

/// In microseconds, where the times lie that are no strays, judged by a sample. `None` if that is empty.
pub(crate) fn reach(sample: impl Iterator<Item = Time>) -> Option<std::ops::RangeInclusive<i64>> {
    const YEAR: i64 = 366 * crate::event::MICROS_PER_DAY;
    let mut sample = Vec::from_iter(sample.map(Time::micros));
    sample.sort_unstable();
    let trimmed = if sample.len() < 4 { 0 } else { sample.len().div_ceil(20) };
    let (low, high) = (*sample.get(trimmed)?, sample[sample.len() - 1 - trimmed]);
    let reach = (high - low).saturating_mul(10).max(YEAR);
    Some(low.saturating_sub(reach)..=high.saturating_add(reach))
}
