//! The exact state of the aggregates that calculate: sums, means, spreads, percentiles and forecasts.

use serde::{Deserialize, Serialize};

use super::aggregate::Aggregate;
use super::total::Total;
use crate::event::{MICROS_PER_SECOND, Time, Value};

/// The square of anything larger would overflow.
const LARGEST_SQUARED: f64 = 1e135;
/// Up to so many changes are made to a sorted list one by one.
const FEW: usize = 8;

/// Of numbers, or else of times in microseconds.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Sums {
    pub count: i64,
    spans: i64,
    /// How many were not written as whole numbers. They are in `rest`, and the others in `whole`.
    fractions: i64,
    whole: i128,
    rest: Total,
    detail: Option<Box<Detail>>,
}

/// What sums and means do without.
#[derive(Default, Serialize, Deserialize)]
struct Detail {
    /// Of the squares; for a forecast, of each number times its position.
    moments: Total,
    too_large: i64,
    sorted: Vec<f64>,
    /// The numbers yet to be put into `sorted`, and those to be taken out.
    added: Vec<f64>,
    removed: Vec<f64>,
    has_been_asked: bool,
}

/// A value as an aggregate calculates with it.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub number: f64,
    pub whole: Option<i128>,
    pub is_span: bool,
}

/// Many numbers, by their kind and in no order. None has a spelling of its own.
#[derive(Default)]
pub(crate) struct Numbers {
    pub integers: Vec<i64>,
    pub decimals: Vec<f64>,
    pub spans: Vec<f64>,
}

impl Sums {
    /// For a sum or a mean. Returns how many they were.
    pub fn add_all(&mut self, Numbers { integers, decimals, spans }: &Numbers) -> u64 {
        let fractions = (decimals.len() + spans.len()) as i64;
        (self.spans, self.fractions) = (self.spans + spans.len() as i64, self.fractions + fractions);
        self.count += fractions + integers.len() as i64;
        self.whole += integers.iter().copied().map(i128::from).sum::<i128>();
        [decimals, spans].into_iter().for_each(|numbers| self.rest.add_all(numbers));
        fractions as u64 + integers.len() as u64
    }

    /// `weight` is 1 to add and -1 to retract.
    #[inline(always)]
    pub fn change(&mut self, aggregate: Aggregate, parameter: f64, term: Term, weight: i64) {
        self.count += weight;
        self.spans += weight * i64::from(term.is_span);
        match (aggregate, term.whole) {
            (Aggregate::Sum | Aggregate::Average, Some(whole)) => self.whole += if weight < 0 { -whole } else { whole },
            (Aggregate::Sum | Aggregate::Average, None) => {
                self.fractions += weight;
                self.rest.add(weight as f64 * term.number);
            }
            _ => self.change_detail(aggregate, parameter, term.number, weight),
        }
    }

    fn change_detail(&mut self, aggregate: Aggregate, parameter: f64, number: f64, weight: i64) {
        let (detail, sign) = (self.detail.get_or_insert_default(), weight as f64);
        match aggregate {
            Aggregate::Median | Aggregate::Percentile if weight > 0 => detail.added.push(number),
            Aggregate::Median | Aggregate::Percentile => detail.removed.push(number),
            Aggregate::Deviation if (number - parameter).is_finite() => {
                self.rest.add(sign * (number - parameter).abs())
            }
            _ if number.abs() > LARGEST_SQUARED => detail.too_large += weight,
            _ => {
                let factor = if aggregate == Aggregate::Forecast { self.count as f64 } else { number };
                self.rest.add(sign * number);
                detail.moments.add_product(sign * number, factor);
            }
        }
    }

    /// The result has the kind of the values.
    #[inline]
    pub fn finish(&mut self, aggregate: Aggregate, parameter: f64, are_times: bool) -> Option<Value<'static>> {
        let count = Some(self.count as f64).filter(|count| *count > 0.0)?;
        let sum = || {
            let mut sum = self.rest.clone();
            sum.add_whole(self.whole);
            sum.rounded()
        };
        let number = match (aggregate, self.detail.as_deref_mut()) {
            (Aggregate::Sum | Aggregate::Deviation, _) if are_times => return None,
            (Aggregate::Sum, _) if self.fractions == 0 => return Some(Value::wide_integer(self.whole)),
            (Aggregate::Sum, _) => sum(),
            (Aggregate::Average, _) if are_times => {
                let mean = (2 * self.whole + i128::from(self.count)).div_euclid(2 * i128::from(self.count));
                return Time::from_micros(mean as i64).map(Value::Time);
            }
            (_, Some(Detail { too_large: 1.., .. })) => return None,
            (Aggregate::Median, Some(detail)) => detail.percentile(50.0)?,
            (Aggregate::Percentile, Some(detail)) => detail.percentile(parameter)?,
            (Aggregate::StandardDeviation, Some(detail)) => {
                let mut spread = Total::default();
                detail.moments.parts().for_each(|part| spread.add_product(part, count));
                self.rest.parts().for_each(|a| self.rest.parts().for_each(|b| spread.add_product(-a, b)));
                (spread.rounded().max(0.0) / (count * (count - 1.0))).sqrt()
            }
            // The next value on the least-squares line through the positions 1 to `count`.
            (Aggregate::Forecast, Some(detail)) if count > 1.0 => {
                let mut scaled = Total::default();
                detail.moments.parts().for_each(|part| scaled.add_product(part, 6.0));
                self.rest.parts().for_each(|part| scaled.add_product(part, -2.0 * count - 4.0));
                scaled.rounded() / (count * (count - 1.0))
            }
            _ => sum() / count,
        };
        let number = Some(number).filter(|number| number.is_finite())?;
        Some(match aggregate {
            Aggregate::StandardDeviation if are_times => Value::Span(number / MICROS_PER_SECOND as f64),
            _ if are_times => Value::Time(Time::from_micros(number.round() as i64)?),
            _ if self.spans > 0 => Value::Span(number),
            _ => number.into(),
        })
    }
}

impl Detail {
    fn percentile(&mut self, percent: f64) -> Option<f64> {
        let Self { sorted, added, removed, has_been_asked, .. } = self;
        // Most are asked once, which takes no sorting.
        if !std::mem::replace(has_been_asked, true) && removed.is_empty() {
            return percentile(added, percent);
        }
        if added.len() + removed.len() > FEW {
            sorted.append(added);
            sorted.sort_by(f64::total_cmp);
            removed.sort_by(|a, b| b.total_cmp(a));
            sorted.retain(|number| removed.pop_if(|gone| gone == number).is_none());
        }
        added.drain(..).for_each(|number| sorted.insert(sorted.partition_point(|known| *known < number), number));
        for number in removed.drain(..) {
            let place = sorted.partition_point(|known| *known < number);
            sorted.drain(place..sorted.len().min(place + 1));
        }
        let rank = rank_of(percent, sorted.len())?;
        Some(between(sorted[rank as usize], sorted[rank.ceil() as usize], rank))
    }
}

/// Interpolates linearly between the two nearest ranks. `None` for no numbers.
pub(crate) fn percentile(numbers: &mut [f64], percent: f64) -> Option<f64> {
    let rank = rank_of(percent, numbers.len())?;
    let (_, &mut lower, above) = numbers.select_nth_unstable_by(rank as usize, f64::total_cmp);
    Some(between(lower, above.iter().copied().reduce(f64::min).unwrap_or(lower), rank))
}

fn rank_of(percent: f64, count: usize) -> Option<f64> {
    Some(percent.clamp(0.0, 100.0) / 100.0 * count.checked_sub(1)? as f64)
}

fn between(lower: f64, upper: f64, rank: f64) -> f64 {
    lower + (upper - lower) * rank.fract()
}
