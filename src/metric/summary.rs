//! A metric over many instances.

use serde::{Deserialize, Serialize};

use super::MetricCursor;
use crate::correlate::Membership;
use crate::expr::Total;
use crate::parallel::ParMap;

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
        let mut statistics = Statistics::default();
        statistics.add_all(&Vec::from_iter(numbers));
        statistics.summary()
    }
}

/// The figures of some instances, which can be merged with those of others. The sum is that of all aggregates.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Statistics {
    count: u64,
    sum: Total,
    min: f64,
    max: f64,
}

impl Default for Statistics {
    fn default() -> Self {
        Self { count: 0, sum: Total::default(), min: f64::INFINITY, max: f64::NEG_INFINITY }
    }
}

impl Statistics {
    pub(super) fn add_all(&mut self, numbers: &[f64]) {
        self.count += numbers.len() as u64;
        self.sum.add_all(numbers);
        // No number here is NaN, which `min` and `max` would take time to allow for.
        self.min = numbers.iter().fold(self.min, |least, &number| if number < least { number } else { least });
        self.max = numbers.iter().fold(self.max, |most, &number| if number > most { number } else { most });
    }

    pub fn merge(&mut self, other: &Self) {
        (self.count, self.min, self.max) = (self.count + other.count, self.min.min(other.min), self.max.max(other.max));
        self.sum.merge(&other.sum);
    }

    pub fn summary(&self) -> Summary {
        let (Self { count, min, max, .. }, sum) = (self, self.sum.rounded());
        let known = |figure: f64| (*count > 0).then_some(figure);
        Summary { count: *count, avg: known(sum / *count as f64), min: known(*min), max: known(*max), sum: known(sum) }
    }
}

/// A metric over all instances. It is kept in parts, so that an append reads only the sections that it changed.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Overall {
    parts: Vec<Statistics>,
    whole: Statistics,
    events_seen: usize,
}

impl Overall {
    pub fn update<'a>(&mut self, membership: &Membership, cursor: impl Fn() -> MetricCursor<'a> + Sync) {
        let changed = membership
            .changed_sections(self.events_seen)
            .par_map(|(section, numbers)| (section, cursor().statistics(&membership.instances_in(numbers))));
        for (section, part) in changed {
            self.parts.resize(self.parts.len().max(section + 1), Statistics::default());
            self.parts[section] = part;
        }
        self.whole = Statistics::default();
        self.parts.iter().for_each(|part| self.whole.merge(part));
        self.events_seen = membership.event_count();
    }

    pub fn summary(&self) -> Summary {
        self.whole.summary()
    }
}
