//! The running state of one aggregate. It can be stored, and continued when more events arrive.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::aggregate::Aggregate;
use super::formula::Setting;
use crate::event::{Position, Time, Value, Zone, stored_value};

/// Where a value stands in event order: its time in microseconds, then its position.
pub(super) type Place = (i64, Position);

#[derive(Serialize, Deserialize)]
pub(super) struct Tally<'a> {
    aggregate: Aggregate,
    parameter: f64,
    state: State<'a>,
}

#[derive(Serialize, Deserialize)]
enum State<'a> {
    Count(i64),
    /// Hashes of the texts, wide enough never to collide.
    Distinct(HashSet<u128>),
    Pick(Place, #[serde(with = "stored_value")] Value<'a>),
    /// A stray `n/a` among numbers or times is passed over, not crowned the largest.
    Extreme {
        #[serde(with = "stored_value")]
        measured: Value<'a>,
        #[serde(with = "stored_value")]
        text: Value<'a>,
        texts: u64,
    },
    Measure(Measurements),
}

/// Numbers, or seconds from `origin` once a time has come.
#[derive(Default, Serialize, Deserialize)]
struct Measurements {
    origin: Option<i64>,
    is_span: bool,
    has_fractions: bool,
    whole_sum: i128,
    count: f64,
    sum: f64,
    /// What rounding took from `sum` (Neumaier), so that the order of arrival hardly shows.
    lost: f64,
    /// Welford's running mean, and the sum of whichever distances the aggregate needs.
    mean: f64,
    moment: f64,
    /// Only for percentiles.
    all: Vec<f64>,
}

impl<'a> Tally<'a> {
    pub fn new(aggregate: Aggregate, parameter: f64) -> Self {
        let state = match aggregate {
            Aggregate::Count => State::Count(0),
            Aggregate::Distinct => State::Distinct(HashSet::default()),
            Aggregate::First | Aggregate::Last => State::Pick((0, 0), Value::Null),
            Aggregate::Min | Aggregate::Max => State::Extreme { measured: Value::Null, text: Value::Null, texts: 0 },
            _ => State::Measure(Measurements::default()),
        };
        Self { aggregate, parameter, state }
    }

    /// Takes a value that is neither null nor a list. Only a forecast needs them in event order.
    #[inline]
    pub fn add(&mut self, value: Value<'a>, place: Place, setting: &Setting) {
        match &mut self.state {
            State::Count(count) => *count += 1,
            State::Distinct(seen) => _ = seen.insert(xxhash_rust::xxh3::xxh3_128(value.to_text().as_bytes())),
            State::Pick(kept_at, kept) => {
                if kept.is_null() || (place < *kept_at) == (self.aggregate == Aggregate::First) {
                    (*kept_at, *kept) = (place, value);
                }
            }
            State::Extreme { measured, text, texts } => {
                let is_measured = value.as_time().is_some() || value.as_number().is_some();
                *texts += u64::from(!is_measured);
                let best = if is_measured { measured } else { text };
                if best.is_null() || value.sort_order(best).is_lt() == (self.aggregate == Aggregate::Min) {
                    *best = value;
                }
            }
            State::Measure(measurements) => {
                if let Some(number) = measurements.number_of(&value, setting) {
                    measurements.add(number, self.aggregate, self.parameter);
                }
            }
        }
    }

    pub fn result(&mut self, setting: &Setting) -> Value<'a> {
        match &mut self.state {
            State::Count(count) => (*count).into(),
            State::Distinct(seen) => (!seen.is_empty()).then_some(seen.len() as i64).into(),
            State::Pick(_, kept) => kept.clone(),
            State::Extreme { measured: Value::Null, text, .. } => text.clone(),
            State::Extreme { measured, text, texts } => {
                if *texts > 0 {
                    setting.pass_over(text, std::mem::take(texts));
                }
                measured.clone()
            }
            State::Measure(measurements) => measurements.result(self.aggregate, self.parameter).unwrap_or_default(),
        }
    }

    /// How many values went into the result, where some may have been passed over.
    pub fn measured(&self) -> Option<u64> {
        if let State::Measure(measurements) = &self.state { Some(measurements.count as u64) } else { None }
    }

    pub fn into_owned(self) -> Tally<'static> {
        let state = match self.state {
            State::Count(count) => State::Count(count),
            State::Distinct(seen) => State::Distinct(seen),
            State::Pick(place, kept) => State::Pick(place, kept.into_owned()),
            State::Extreme { measured, text, texts } => {
                State::Extreme { measured: measured.into_owned(), text: text.into_owned(), texts }
            }
            State::Measure(measurements) => State::Measure(measurements),
        };
        Tally { aggregate: self.aggregate, parameter: self.parameter, state }
    }
}

impl Measurements {
    /// Where there are times, nothing else counts.
    fn number_of(&mut self, value: &Value<'_>, setting: &Setting) -> Option<f64> {
        if let Value::Time(time) = value {
            if self.origin.is_none() {
                *self = Self { origin: Some(time.micros()), ..Self::default() };
            }
            return Some((time.micros() - self.origin?) as f64 / 1e6);
        }
        let number = setting.number(value).filter(|_| self.origin.is_none())?;
        self.is_span |= matches!(value, Value::Span(_));
        match value.as_wide_integer() {
            Some(whole) => self.whole_sum += whole,
            None => self.has_fractions = true,
        }
        Some(number)
    }

    fn add(&mut self, number: f64, aggregate: Aggregate, parameter: f64) {
        self.count += 1.0;
        let term = if aggregate == Aggregate::Deviation { (number - parameter).abs() } else { number };
        let sum = self.sum + term;
        self.lost += if self.sum.abs() >= term.abs() { (self.sum - sum) + term } else { (term - sum) + self.sum };
        self.sum = sum;
        match aggregate {
            Aggregate::Median | Aggregate::Percentile => self.all.push(number),
            Aggregate::StandardDeviation | Aggregate::Forecast => {
                // A forecast pairs each value with its position, which is half the count past the mean of those before.
                let lead = if aggregate == Aggregate::Forecast { self.count / 2.0 } else { number - self.mean };
                self.mean += (number - self.mean) / self.count;
                self.moment += lead * (number - self.mean);
            }
            _ => {}
        }
    }

    /// The result has the kind of the values.
    fn result(&mut self, aggregate: Aggregate, parameter: f64) -> Option<Value<'static>> {
        let (count, sum) = (Some(self.count).filter(|count| *count > 0.0)?, self.sum + self.lost);
        let number = match aggregate {
            Aggregate::Sum | Aggregate::Deviation if self.origin.is_some() => return None,
            Aggregate::Sum if !self.has_fractions => return Some(Value::wide_integer(self.whole_sum)),
            Aggregate::Sum => sum,
            Aggregate::Median => percentile(&mut self.all, 50.0)?,
            Aggregate::Percentile => percentile(&mut self.all, parameter)?,
            Aggregate::StandardDeviation => (self.moment / (count - 1.0)).sqrt(),
            Aggregate::Forecast if count > 1.0 => {
                let slope = self.moment / (count * (count * count - 1.0) / 12.0);
                sum / count + slope * (count + 1.0) / 2.0
            }
            _ => sum / count,
        };
        let number = Some(number).filter(|number| number.is_finite())?;
        Some(match self.origin {
            Some(_) if aggregate == Aggregate::StandardDeviation => Value::Span(number),
            Some(origin) => Time::from_micros(origin.checked_add((number * 1e6).round() as i64)?)?.into(),
            None if self.is_span => Value::Span(number),
            None => number.into(),
        })
    }
}

/// Interpolates linearly between the two nearest ranks. `None` for no numbers.
pub(crate) fn percentile(numbers: &mut [f64], percent: f64) -> Option<f64> {
    let rank = percent.clamp(0.0, 100.0) / 100.0 * numbers.len().checked_sub(1)? as f64;
    let (_, &mut lower, above) = numbers.select_nth_unstable_by(rank as usize, f64::total_cmp);
    let upper = above.iter().copied().reduce(f64::min).unwrap_or(lower);
    Some(lower + (upper - lower) * rank.fract())
}

/// The next value on the least-squares line through `values`, which are in event order.
pub(crate) fn forecast<'a>(values: impl Iterator<Item = Value<'a>>) -> Value<'a> {
    let (mut tally, setting) = (Tally::new(Aggregate::Forecast, 0.0), Setting::new(&Zone::UTC));
    values.for_each(|value| tally.add(value, (0, 0), &setting));
    tally.result(&setting)
}
