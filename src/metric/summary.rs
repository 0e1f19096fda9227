//! A metric over many instances.

use serde::Serialize;

/// The figures of one metric over a result or a whole correlation. Nulls are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// How many instances have a number for the metric.
    pub count: u64,
    /// The mean; for a boolean, the share that is true.
    pub avg: Option<f64>,
    /// The smallest value.
    pub min: Option<f64>,
    /// The largest value.
    pub max: Option<f64>,
    /// All values added up.
    pub sum: Option<f64>,
}

impl FromIterator<f64> for Summary {
    fn from_iter<I: IntoIterator<Item = f64>>(numbers: I) -> Self {
        let (mut count, mut sum, mut min, mut max) = (0, 0.0, f64::INFINITY, f64::NEG_INFINITY);
        for number in numbers {
            (count, sum, min, max) = (count + 1, sum + number, min.min(number), max.max(number));
        }
        let known = |figure: f64| (count > 0).then_some(figure);
        Self { count, avg: known(sum / count as f64), min: known(min), max: known(max), sum: known(sum) }
    }
}
