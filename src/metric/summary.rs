//! A metric over many instances.

use serde::{Deserialize, Serialize};

use crate::correlate::Membership;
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
        numbers.into_iter().fold(Part::EMPTY, Part::with).into()
    }
}

/// The figures of some instances, which can be joined with those of others.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Part {
    count: u64,
    sum: f64,
    min: f64,
    max: f64,
}

impl Part {
    const EMPTY: Self = Self { count: 0, sum: 0.0, min: f64::INFINITY, max: f64::NEG_INFINITY };

    fn with(self, number: f64) -> Self {
        self.joined(Self { count: 1, sum: number, min: number, max: number })
    }

    fn joined(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }
}

impl From<Part> for Summary {
    fn from(Part { count, sum, min, max }: Part) -> Self {
        let known = |figure: f64| (count > 0).then_some(figure);
        Self { count, avg: known(sum / count as f64), min: known(min), max: known(max), sum: known(sum) }
    }
}

/// A metric over all instances. It is kept in parts, so that an append reads only the sections that it changed.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Overall {
    parts: Vec<Part>,
    events_seen: usize,
}

impl Overall {
    pub fn update(&mut self, membership: &Membership, number_of: impl Fn(u32) -> Option<f64> + Sync) {
        let sections: Vec<_> = membership.sections(self.events_seen).collect();
        self.parts.resize(sections.len(), Part::EMPTY);
        self.parts.iter_mut().zip(sections).filter(|(_, (has_changed, _))| *has_changed).par_for_each(
            |(part, (_, numbers))| {
                *part = numbers.filter_map(&number_of).fold(Part::EMPTY, Part::with);
            },
        );
        self.events_seen = membership.event_count();
    }

    pub fn summary(&self) -> Summary {
        self.parts.iter().copied().fold(Part::EMPTY, Part::joined).into()
    }
}
