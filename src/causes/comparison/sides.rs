//! Which two selections are compared.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;
use jiff::ToSpan;
use serde::{Deserialize, Serialize};

use crate::causes::mining::FEWEST_CASES;
use crate::causes::study::Study;
use crate::error::{Error, Result};
use crate::search::{self, Hits, Refinement, Search, Test, Unit};

/// What the hits of a search are compared with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Against {
    /// All that the search's period, types and scope leave, if that is more than the hits; else all others.
    #[default]
    Rest,
    /// The hits that start in their latest month, against those of the month before.
    Months,
    /// The hits of another query, under the search's period, types and scope.
    Query { query: String, refinements: Vec<Refinement> },
}

pub(crate) struct Side {
    pub name: String,
    /// Finds just this side.
    pub search: Search,
    pub count: u64,
}

impl Against {
    pub(super) fn sides(&self, study: &Study<'_>, hits: &Hits, search: &Search) -> Result<[(Side, FixedBitSet); 2]> {
        let side = |name: String, search: Search, cases: FixedBitSet| {
            (Side { name, search, count: cases.count_ones(..) as u64 }, cases)
        };
        let found = |name: String, search: Search| {
            search::matching(study.snapshot, &search, study.unit).map(|cases| side(name, search, cases))
        };
        let first = side(name(search, study), search.clone(), hits.numbers.clone());
        Ok(match self {
            Self::Rest => {
                let is_narrower = study.population(search, true)?.count_ones(..) > hits.count;
                let mut rest = if is_narrower { search.filters_alone() } else { study.search("") };
                let unranked = Search { correlations: Vec::new(), ..search.clone() };
                rest.refinements.push(Refinement::new(first.0.name.clone(), Test::Matches(unranked.into())).negated());
                [first, found("the rest".into(), rest)?]
            }
            Self::Query { query, refinements } => {
                let other = Search { query: query.clone(), refinements: refinements.clone(), ..search.clone() };
                [first, found(name(&other, study), other)?]
            }
            Self::Months => {
                let mut starts =
                    Vec::from_iter(hits.iter().filter_map(|number| study.unit.start(study.snapshot, number).get()));
                // A few stragglers do not make a month.
                let place = FEWEST_CASES.min(starts.len()).checked_sub(1);
                let no_time = || {
                    Error::Request(format!(
                        "no {} with a time were found, so there are no months to compare",
                        study.noun().many
                    ))
                };
                let latest = *starts.select_nth_unstable_by_key(place.ok_or_else(no_time)?, |start| Reverse(*start)).1;
                let month = |months_back: i32| {
                    let day = study.zone.clock_at(latest).date().first_of_month().saturating_sub(months_back.months());
                    let (name, field) =
                        (day.strftime("%B %Y").to_string(), if study.unit == Unit::Event { "time" } else { "start" });
                    let month = study.search(&format!("{field}={}", day.strftime("%Y-%m")));
                    let mut search = search.clone();
                    search.refinements.push(Refinement::new(name.clone(), Test::Matches(month.into())));
                    found(name, search)
                };
                [month(0)?, month(1)?]
            }
        })
    }
}

fn name(search: &Search, study: &Study<'_>) -> String {
    let parts = search.describe().into_iter().filter(|(name, text)| !matches!(*name, "Rank" | "In") && text != "*");
    let part = |(name, text): (&str, String)| {
        if matches!(name, "Query" | "Only") { text } else { format!("{} {text}", name.to_lowercase()) }
    };
    Some(Vec::from_iter(parts.map(part)).join(", "))
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| format!("all {}", study.noun().many))
}
