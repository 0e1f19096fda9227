//! Functions of many values.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Aggregate {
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

    /// Whether the result changes with the order of the values.
    pub fn reads_in_order(self) -> bool {
        matches!(self, Self::First | Self::Last | Self::Forecast)
    }
}
