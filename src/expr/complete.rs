//! The functions of the language, for completion.

use super::aggregate::{AGGREGATES, Aggregate};
use super::function::FUNCTIONS;

/// A function's name, and how a call is written.
pub(crate) struct Spelling {
    pub name: &'static str,
    pub usage: String,
}

pub(crate) fn spellings() -> impl Iterator<Item = Spelling> {
    let aggregates = AGGREGATES.into_iter().map(|(name, aggregate)| {
        let arguments = match aggregate {
            Aggregate::Count => "Type where condition",
            Aggregate::Percentile => "x, 95",
            Aggregate::Deviation => "x, target",
            _ => "x where condition",
        };
        Spelling { name, usage: format!("{name}({arguments})") }
    });
    let special =
        [("duration", "duration(FirstType, LastType)"), ("missing", "missing(x)"), ("matches", "matches(text, regex)")];
    let functions = FUNCTIONS.into_iter().map(|(name, .., usage)| (name, usage)).chain(special);
    aggregates.chain(functions.map(|(name, usage)| Spelling { name, usage: usage.to_owned() }))
}
