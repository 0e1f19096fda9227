//! Search at three ranks.
//!
//! Each leaf of a query is evaluated once, over events. For ranks 2 and 3 its hits are lifted to
//! instances, and the boolean logic runs there.

mod caveats;
mod collector;
pub(crate) mod complete;
mod condition;
mod correct;
mod filter;
mod frequencies;
mod label_counts;
mod order;
mod pager;
mod parse;
mod plan;
mod query;
mod refinement;
mod relevance;
mod request;
mod scan;
mod steps;
mod term;
mod unit;
mod value_list;
mod values;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;

pub(crate) use self::caveats::{last_value_caveats, repeated_row_caveat};
pub(crate) use self::collector::{Collector, add_counts};
pub use self::complete::{Completion, CompletionKind, Completions};
pub(crate) use self::complete::{complete_expression, complete_query};
pub(crate) use self::correct::corrected;
use self::filter::Filters;
pub(crate) use self::label_counts::LabelCounts;
use self::order::Order;
pub(crate) use self::pager::Pager;
use self::plan::Plan;
pub use self::refinement::Refinement;
pub(crate) use self::refinement::Test;
use self::relevance::{Relevance, Word};
pub use self::request::{Favour, Rank, Search, Sort};
pub use self::steps::{Lifecycle, StepRule};
pub(crate) use self::steps::{Steps, final_steps, is_closed, lifecycle_attribute, open_period};
pub(crate) use self::unit::Unit;
pub(crate) use self::values::HitValues;
use crate::bits::numbers_where;
use crate::error::Result;
use crate::event::{Event, Value};
use crate::index::Snapshot;
use crate::parallel::ParMap;
use crate::progress::Progress;

/// All hits of one unit.
pub(crate) struct Hits {
    pub unit: Unit,
    pub numbers: FixedBitSet,
    pub count: usize,
    order: Order,
}

impl Hits {
    /// The newest first.
    pub fn new(unit: Unit, numbers: FixedBitSet) -> Self {
        Self { unit, count: numbers.count_ones(..), numbers, order: Order::Newest }
    }

    /// The earliest first, and the untimed last.
    pub fn by_start(snapshot: &Snapshot, unit: Unit, numbers: FixedBitSet) -> Self {
        let mut starts = unit.times(snapshot)[0].cursor();
        let start = |number: usize| starts.at(number).get().map_or(i64::MAX, |time| time.micros());
        Self { order: Order::Keys(numbers.ones().map(start).collect()), ..Self::new(unit, numbers) }
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.numbers.ones().map(|number| number as u32)
    }

    /// The same hits for a chart, if it leaves some out: the events of hidden types, unless those are all.
    pub fn without_hidden(&self, snapshot: &Snapshot) -> Option<Self> {
        let (store, hidden) = (&snapshot.store, snapshot.store.catalog.hidden());
        let events = (self.unit == Unit::Event && !hidden.is_empty()).then_some(&self.numbers)?;
        let shown = scan::events_by_type(store, |own| !hidden.contains(&own), &Progress::default());
        Some(Self::new(self.unit, events & &shown)).filter(|hits| hits.count > 0)
    }

    /// The events that are hits, or that a hit holds.
    pub fn events(&self, snapshot: &Snapshot) -> FixedBitSet {
        let Unit::Instance(correlation) = self.unit else { return self.numbers.clone() };
        let membership = snapshot.membership(correlation);
        if self.count * 1000 < membership.number_count() {
            let mut events = FixedBitSet::with_capacity(snapshot.store.len());
            events.extend(self.iter().flat_map(|number| self.unit.events(snapshot, number)).map(|own| own as usize));
            return events;
        }
        numbers_where(snapshot.store.len(), &Progress::default(), |_| {
            let mut instances = membership.cursor();
            Some(move |event| instances.any(event, |number| self.numbers.contains(number as usize)) == Some(true))
        })
    }
}

/// Everything that a search found. Totals are exact, and any page can be taken from it.
pub(crate) struct Outcome {
    /// How the query was read.
    pub reading: String,
    query: query::Query,
    /// The queries of the searches that it is within.
    scopes: Vec<query::Query>,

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

    /// Whether the query or its scope speaks of this value or, given none, of this metric.
    pub fn mentions(&self, snapshot: &Snapshot, name: &str, value: Option<&Value<'_>>) -> bool {
        self.scopes.iter().chain([&self.query]).any(|query| query.mentions(&snapshot.store.catalog, name, value))
    }

    pub fn hits_of(&self, unit: Unit) -> Option<&Hits> {
        self.hits.iter().find(|hits| hits.unit == unit)
    }
}

pub(crate) fn search(snapshot: &Snapshot, search: &Search, progress: &Progress) -> Result<Outcome> {
    let (mut outcome, words) = find(snapshot, search, &search.units(snapshot)?, progress)?;
    if let Some(sort) = &search.sort {
        order::sort(snapshot, &mut outcome.hits, sort, &search.zone, progress)?;
    } else if let Some(relevance) = Relevance::new(snapshot, words, &search.favour, &outcome.matched_events, progress)?
    {
        let relevance = Arc::new(relevance);
        for hits in outcome.hits.iter_mut().filter(|hits| hits.count > 1) {
            hits.order = Order::Relevance(relevance.clone(), OnceLock::new());
        }
    }
    progress.check().map(|()| outcome)
}

/// The rank 1 hits.
pub(crate) fn matching_events(snapshot: &Snapshot, search: &Search) -> Result<FixedBitSet> {
    matching(snapshot, search, Unit::Event)
}

/// The hits of one unit, whatever the rank and correlation filters say.
pub(crate) fn matching(snapshot: &Snapshot, search: &Search, unit: Unit) -> Result<FixedBitSet> {
    Ok(find(snapshot, search, &[unit], &Progress::default())?.0.hits.remove(0).numbers)
}

/// Reads the query without running it.
pub(crate) fn check(snapshot: &Snapshot, search: &Search) -> Result<()> {
    parse::parse(&search.query, snapshot, &search.zone).map(drop)
}

/// The hits, not yet ordered, and the words that make one relevant.
fn find(snapshot: &Snapshot, search: &Search, units: &[Unit], progress: &Progress) -> Result<(Outcome, Vec<Word>)> {
    let parsed = parse::parse(&search.query, snapshot, &search.zone)?;
    let mut plan = Plan::new(snapshot, &parsed.query, progress)?;
    if search.sort.is_none() {
        plan.keep_frequencies();
    }
    let filters = Filters::new(snapshot, search, progress)?;
    let scope = search.within.as_deref().map(|scope| {
        let shared: Vec<Unit> = scope.units(snapshot)?.into_iter().filter(|unit| units.contains(unit)).collect();
        find(snapshot, scope, &shared, progress).map(|(outcome, _)| outcome)
    });
    let scope = scope.transpose()?;
    let of_unit = |&unit: &Unit| {
        let mut numbers = plan.hits(snapshot, unit, progress)?;
        if unit == Unit::Event {
            numbers.difference_with(&snapshot.store.withdrawn.events);
        }
        match scope.as_ref().map(|scope| scope.hits_of(unit)) {
            Some(Some(scope)) => numbers.intersect_with(&scope.numbers),
            Some(None) => numbers.clear(),
            None => {}
        }
        filters.apply(snapshot, unit, &mut numbers, progress);
        Ok(Hits::new(unit, numbers))
    };
    let mut hits: Vec<Hits> = units.iter().par_map(of_unit).collect::<Result<_>>()?;
    search
        .refinements
        .iter()
        .try_for_each(|refinement| refinement.apply(snapshot, &mut hits, &search.zone, progress))?;
    let (mut hints, mut scopes) = (parsed.hints, Vec::new());
    if let Some(scope) = scope {
        hints.extend(scope.hints);
        scopes.extend(scope.scopes.into_iter().chain([scope.query]));
    }
    // What was cancelled has found only some.
    progress.check()?;
    let ((matched_events, words), reading) = (plan.into_wanted(snapshot), parsed.query.to_string());
    Ok((Outcome { reading, query: parsed.query, scopes, hints, hits, matched_events }, words))
}
