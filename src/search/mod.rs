//! Search at three ranks.
//!
//! Each leaf of a query is evaluated once, over events. For ranks 2 and 3 its hits are lifted to
//! instances, and the boolean logic runs there.

#[cfg(feature = "gui")]
mod compose;
mod condition;
mod filter;
mod order;
mod parse;
mod plan;
mod query;
mod relevance;
mod request;
mod scan;
mod term;

use std::ops::Range;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

#[cfg(feature = "gui")]
pub(crate) use self::compose::{equality, narrowed};
use self::filter::Filters;
pub(crate) use self::order::Pager;
use self::plan::Plan;
pub use self::request::{Rank, Search, Sort};
use crate::error::Result;
use crate::event::{Event, OptionalTime, Position, Value};
use crate::expr::Instance;
use crate::index::Snapshot;
use crate::metric::InstanceView;

/// What one hit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unit {
    Event,
    /// An instance of the correlation with this number.
    Instance(usize),
}

impl Unit {
    pub fn rank(self, snapshot: &Snapshot) -> Rank {
        match self {
            Self::Event => Rank::Event,
            Self::Instance(correlation) if snapshot.spec(correlation).rank() == 2 => Rank::Direct,
            Self::Instance(_) => Rank::Bridged,
        }
    }

    /// Hits are numbered from 0 to this: by position, or by instance number.
    fn number_count(self, snapshot: &Snapshot) -> usize {
        match self {
            Self::Event => snapshot.store.len(),
            Self::Instance(correlation) => snapshot.membership(correlation).number_count(),
        }
    }

    /// The event's time, or the instance's start.
    pub fn start(self, snapshot: &Snapshot, number: u32) -> OptionalTime {
        match self {
            Self::Event => snapshot.store.time(number),
            Self::Instance(correlation) => snapshot.membership(correlation).start(number),
        }
    }

    /// One hit, as expressions read it.
    pub fn view(self, snapshot: &Snapshot, number: u32) -> HitView<'_> {
        match self {
            Self::Event => HitView::Event(number),
            Self::Instance(correlation) => HitView::Instance(snapshot.instance(correlation, number)),
        }
    }

    pub fn everything(self, snapshot: &Snapshot) -> FixedBitSet {
        let mut all = FixedBitSet::with_capacity(self.number_count(snapshot));
        match self {
            Self::Event => all.insert_range(..),
            Self::Instance(correlation) => {
                all.extend(snapshot.membership(correlation).instances().map(|instance| instance as usize))
            }
        }
        all
    }

    /// The hits that are, or hold, one of `events`.
    fn lift(self, snapshot: &Snapshot, events: &FixedBitSet) -> FixedBitSet {
        match self {
            Self::Event => events.clone(),
            Self::Instance(correlation) => snapshot.membership(correlation).lift(events.ones()),
        }
    }
}

/// To an expression, an event is an instance of one event that has no metrics.
pub(crate) enum HitView<'a> {
    Event(Position),
    Instance(InstanceView<'a>),
}

impl<'a> Instance<'a> for HitView<'a> {
    fn events(&self) -> &[Position] {
        match self {
            Self::Event(event) => std::slice::from_ref(event),
            Self::Instance(instance) => instance.members(),
        }
    }

    fn metric(&self, metric: usize) -> Value<'a> {
        match self {
            Self::Event(_) => Value::Null,
            Self::Instance(instance) => instance.metric(metric),
        }
    }
}

/// All hits of one unit.
pub(crate) struct Hits {
    pub unit: Unit,
    pub numbers: FixedBitSet,
    pub count: usize,
    /// One for each hit in ascending number, lowest first in the list. Empty where all are equal.
    sort_keys: Vec<i64>,
}

impl Hits {
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.numbers.ones().map(|number| number as u32)
    }
}

/// Everything that a search found. Totals are exact, and any page can be taken from it.
pub(crate) struct Outcome {
    /// How the query was read.
    pub reading: String,
    query: query::Query,
    pub hints: Vec<String>,
    /// For each unit that was searched: events, then sets, then bridges.
    pub hits: Vec<Hits>,
    /// The events that hold something which the query asks for.
    pub matched_events: FixedBitSet,
}

const MOST_WORDS_MARKED: usize = 2000;

impl Outcome {
    /// For each attribute of the event, whether the query asks for its value.
    pub fn highlights(&self, snapshot: &Snapshot, event: &Event) -> Vec<bool> {
        event
            .attributes
            .iter()
            .map(|(name, value)| self.query.asks_for(&snapshot.store.catalog, Some(&event.event_type), name, value))
            .collect()
    }

    /// Where the words that the query asks for stand in an attribute's text, in bytes.
    pub fn matched_words<'a>(
        &'a self,
        snapshot: &'a Snapshot,
        attribute: &'a str,
        text: &'a str,
    ) -> impl Iterator<Item = Range<usize>> {
        let words = text.split_inclusive(char::is_whitespace).take(MOST_WORDS_MARKED).scan(0, |next, word| {
            let start = std::mem::replace(next, *next + word.len());
            Some(start..start + word.trim_end().len())
        });
        words.filter(move |word| {
            self.query.asks_for(&snapshot.store.catalog, None, attribute, &Value::Text(text[word.clone()].into()))
        })
    }

    pub fn hits_of(&self, unit: Unit) -> Option<&Hits> {
        self.hits.iter().find(|hits| hits.unit == unit)
    }
}

pub(crate) fn search(snapshot: &Snapshot, search: &Search) -> Result<Outcome> {
    let (mut outcome, plan) = find(snapshot, search, &search.units(snapshot)?)?;
    match &search.sort {
        Some(sort) => order::sort(snapshot, &mut outcome.hits, sort, &search.zone)?,
        None => {
            outcome.hits.par_iter_mut().for_each(|hits| hits.sort_keys = relevance::sort_keys(snapshot, &plan, hits))
        }
    }
    Ok(outcome)
}

/// The hits, not yet ordered.
fn find(snapshot: &Snapshot, search: &Search, units: &[Unit]) -> Result<(Outcome, Plan)> {
    let parsed = parse::parse(&search.query, snapshot, &search.zone)?;
    let plan = Plan::new(snapshot, &parsed.query)?;
    let filters = Filters::new(snapshot, search)?;
    let scope = search.within.as_deref().map(|scope| {
        let shared: Vec<Unit> = scope.units(snapshot)?.into_iter().filter(|unit| units.contains(unit)).collect();
        find(snapshot, scope, &shared).map(|(outcome, _)| outcome)
    });
    let scope = scope.transpose()?;
    let of_unit = |&unit: &Unit| {
        let mut numbers = plan.hits(snapshot, unit);
        match scope.as_ref().map(|scope| scope.hits_of(unit)) {
            Some(Some(scope)) => numbers.intersect_with(&scope.numbers),
            Some(None) => numbers.clear(),
            None => {}
        }
        filters.apply(snapshot, unit, &mut numbers);
        Hits { unit, count: numbers.count_ones(..), numbers, sort_keys: Vec::new() }
    };
    let hits = units.par_iter().map(of_unit).collect();
    let hints = parsed.hints.into_iter().chain(scope.into_iter().flat_map(|scope| scope.hints)).collect();
    Ok((
        Outcome {
            reading: parsed.query.to_string(),
            query: parsed.query,
            hints,
            hits,
            matched_events: plan.matched_events(snapshot),
        },
        plan,
    ))
}
