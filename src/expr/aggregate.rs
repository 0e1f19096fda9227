//! Functions of many values.

use super::formula::Setting;
use crate::event::{Time, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Aggregate {
    Count,
    Distinct,
    First,
    Last,
    Min,
    Max,
    Sum,
    Average,
    Median,
    /// Takes a percentage.
    Percentile,
    StandardDeviation,
    /// Takes the value from which distances are measured.
    Deviation,
    Forecast,
}

pub(super) const AGGREGATES: [(&str, Aggregate); 13] = [
    ("count", Aggregate::Count),
    ("distinct", Aggregate::Distinct),
    ("first", Aggregate::First),
    ("last", Aggregate::Last),
    ("min", Aggregate::Min),
    ("max", Aggregate::Max),
    ("sum", Aggregate::Sum),
    ("avg", Aggregate::Average),
    ("median", Aggregate::Median),
    ("percentile", Aggregate::Percentile),
    ("stddev", Aggregate::StandardDeviation),
    ("deviation", Aggregate::Deviation),
    ("forecast", Aggregate::Forecast),
];

impl Aggregate {
    pub fn takes_parameter(self) -> bool {
        matches!(self, Self::Percentile | Self::Deviation)
    }

    /// Folds values that are neither null nor lists, given in event order.
    pub fn fold<'a>(self, mut values: Vec<Value<'a>>, parameter: f64, setting: &Setting) -> Value<'a> {
        match self {
            Self::Count => (values.len() as i64).into(),
            _ if values.is_empty() => Value::Null,
            Self::Distinct => (values.iter().map(Value::to_text).collect::<foldhash::HashSet<_>>().len() as i64).into(),
            Self::First => values.swap_remove(0),
            Self::Last => values.pop().unwrap_or_default(),
            Self::Min | Self::Max => {
                // A stray `n/a` among numbers or times is passed over, not crowned the largest.
                if values.iter().any(|value| value.as_time().is_some() || value.as_number().is_some()) {
                    values.retain(|value| value.as_time().is_some() || setting.number(value).is_some());
                }
                let values = values.into_iter();
                if self == Self::Min { values.min_by(Value::sort_order) } else { values.max_by(Value::sort_order) }
                    .unwrap_or_default()
            }
            Self::Sum
                if let Some(sum) = values.iter().try_fold(0_i64, |sum, value| sum.checked_add(value.as_integer()?)) =>
            {
                sum.into()
            }
            _ => self.fold_measurements(&values, parameter, setting),
        }
    }

    /// Calculates in plain numbers, and gives the result the kind of the values.
    fn fold_measurements<'a>(self, values: &[Value<'_>], parameter: f64, setting: &Setting) -> Value<'a> {
        if let Some(origin) = values.iter().find_map(Value::as_time) {
            let seconds = values.iter().filter_map(Value::as_time).map(|time| time.seconds_since(origin)).collect();
            return match (self, self.fold_numbers(seconds, parameter)) {
                (Self::Sum | Self::Deviation, _) | (_, None) => Value::Null,
                (Self::StandardDeviation, Some(seconds)) => Value::Span(seconds),
                (_, Some(seconds)) => Time::from_micros(origin.micros() + (seconds * 1e6).round() as i64).into(),
            };
        }
        let result = self.fold_numbers(values.iter().filter_map(|value| setting.number(value)).collect(), parameter);
        if values.iter().any(|value| matches!(value, Value::Span(_))) {
            result.map_or(Value::Null, Value::Span)
        } else {
            result.into()
        }
    }

    fn fold_numbers(self, mut numbers: Vec<f64>, parameter: f64) -> Option<f64> {
        let count = Some(numbers.len() as f64).filter(|count| *count > 0.0)?;
        let sum: f64 = numbers.iter().sum();
        let mean = sum / count;
        let result = match self {
            Self::Sum => sum,
            Self::Median => percentile(&mut numbers, 50.0),
            Self::Percentile => percentile(&mut numbers, parameter),
            Self::StandardDeviation => (numbers.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt(),
            Self::Deviation => numbers.iter().map(|x| (x - parameter).abs()).sum::<f64>() / count,
            Self::Forecast if count > 1.0 => {
                let middle = (count - 1.0) / 2.0;
                let covariance: f64 = numbers.iter().enumerate().map(|(at, x)| (at as f64 - middle) * (x - mean)).sum();
                let slope = covariance / (count * (count * count - 1.0) / 12.0);
                mean + slope * (count - middle)
            }
            _ => mean,
        };
        result.is_finite().then_some(result)
    }
}

/// Interpolates linearly between the two nearest ranks.
fn percentile(numbers: &mut [f64], percent: f64) -> f64 {
    let rank = percent.clamp(0.0, 100.0) / 100.0 * (numbers.len() - 1) as f64;
    let (_, &mut lower, above) = numbers.select_nth_unstable_by(rank as usize, f64::total_cmp);
    let upper = above.iter().copied().reduce(f64::min).unwrap_or(lower);
    lower + (upper - lower) * rank.fract()
}
