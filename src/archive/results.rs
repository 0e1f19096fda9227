//! The results of one search.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::event::{Event, EventId, Value, Zone};
use crate::index::Snapshot;
use crate::report::{self, Hit, InstanceId, InstanceSummary, MetricChart, MetricLevels, Scale, Table, TableRequest};
use crate::search::{self, Hits, Outcome, Pager, Rank, Search, Unit};
use crate::wording::unknown;

const EXPLAINED_EVENTS: usize = 8;
/// About so many bytes stand before the match in an excerpt.
const EXCERPT_LEAD: usize = 24;

/// The exact number of hits at each rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    /// Events.
    pub rank1: usize,
    /// Instances of sets.
    pub rank2: usize,
    /// Instances of bridges.
    pub rank3: usize,
}

impl Totals {
    /// The hits of one rank.
    pub fn of(self, rank: Rank) -> usize {
        match rank {
            Rank::Event => self.rank1,
            Rank::Direct => self.rank2,
            Rank::Bridged => self.rank3,
        }
    }

    /// The hits of all ranks.
    pub fn sum(self) -> usize {
        self.rank1 + self.rank2 + self.rank3
    }
}

/// Every hit of a search, from which pages, metrics, charts and tables are taken.
pub struct Results {
    snapshot: Arc<Snapshot>,
    outcome: Outcome,
    pager: Pager,
    zone: Zone,
}

impl Results {
    pub(super) fn new(snapshot: Arc<Snapshot>, search: &Search) -> Result<Self> {
        Ok(Self {
            outcome: search::search(&snapshot, search)?,
            snapshot,
            pager: Pager::default(),
            zone: search.zone.clone(),
        })
    }

    /// How the query was read, such as `madrid AND vienna`.
    pub fn reading(&self) -> &str {
        &self.outcome.reading
    }

    /// Remarks on parts of the query that may not mean what was intended.
    pub fn hints(&self) -> &[String] {
        &self.outcome.hints
    }

    /// The number of hits at each rank.
    pub fn totals(&self) -> Totals {
        let total = |rank| {
            self.outcome.hits.iter().filter(|hits| hits.unit.rank(&self.snapshot) == rank).map(|hits| hits.count).sum()
        };
        Totals { rank1: total(Rank::Event), rank2: total(Rank::Direct), rank3: total(Rank::Bridged) }
    }

    /// The number of hits in one set or bridge.
    pub fn total_in(&self, correlation: &str) -> usize {
        self.hits_in(Some(correlation)).map_or(0, |hits| hits.count)
    }

    /// Up to `limit` hits from `offset` on: rank 1 first, then rank 2, then rank 3.
    pub fn hits(&self, mut offset: usize, limit: usize) -> Result<Vec<Hit>> {
        let mut hits = Vec::new();
        for rank in Rank::ALL {
            let total = self.totals().of(rank);
            if offset < total && hits.len() < limit {
                hits.extend(self.hits_at(rank, offset, limit - hits.len())?);
            }
            offset = offset.saturating_sub(total);
        }
        Ok(hits)
    }

    /// Up to `limit` hits of one rank, from `offset` on.
    pub fn hits_at(&self, rank: Rank, offset: usize, limit: usize) -> Result<Vec<Hit>> {
        let page = self.pager.page(&self.snapshot, &self.outcome, rank, offset, limit);
        if rank == Rank::Event {
            let events = self.snapshot.store.events(&page.iter().map(|hit| hit.number).collect::<Vec<_>>())?;
            return Ok(events.into_iter().map(|event| Hit::Event { rank, event }).collect());
        }
        let ids = page.iter().filter_map(|hit| {
            if let Unit::Instance(correlation) = hit.unit() {
                Some(InstanceId { correlation, number: hit.number })
            } else {
                None
            }
        });
        Ok(ids.map(|id| Hit::Instance(InstanceSummary::of(&self.snapshot, id, &self.outcome.matched_events))).collect())
    }

    /// Whether an event holds something that the query asks for, even if it is no hit by itself.
    pub fn is_matched(&self, event: EventId) -> bool {
        self.snapshot
            .store
            .position(event)
            .is_ok_and(|position| self.outcome.matched_events.contains(position as usize))
    }

    /// For each attribute of the event, whether the query asks for its value.
    pub fn highlights(&self, event: &Event) -> Vec<bool> {
        self.outcome.highlights(&self.snapshot, event)
    }

    /// Where the words that the query asks for stand in an attribute's text, in bytes.
    ///
    /// Empty if no word matches by itself, as with a phrase.
    pub fn matched_words(&self, attribute: &str, text: &str) -> Vec<Range<usize>> {
        self.outcome.matched_words(&self.snapshot, attribute, text).collect()
    }

    /// The event with each long text that the query asks for cut to begin shortly before the match, for a list of hits.
    pub fn excerpt(&self, mut event: Event) -> Event {
        for (name, value) in &mut event.attributes {
            if let Value::Text(text) = value
                && text.len() > 2 * EXCERPT_LEAD
                && let Some(found) = self.matched_words(name, text).first().map(|word| word.start)
                && let Some(cut) = text[..text.floor_char_boundary(found.saturating_sub(EXCERPT_LEAD))].rfind(' ')
            {
                let start = if found - cut > 2 * EXCERPT_LEAD { found } else { cut + 1 };
                *text = format!("… {}", &text[start..]).into();
            }
        }
        event
    }

    /// Why an instance is a hit: the distinct values that the query asks for on its first matched events, each with its attribute.
    pub fn matched_values(&self, instance: InstanceId) -> Result<Vec<(String, Value<'static>)>> {
        let members = instance.check(&self.snapshot)?.members(&self.snapshot).iter().copied();
        let matched: Vec<_> = members
            .filter(|&event| self.outcome.matched_events.contains(event as usize))
            .take(EXPLAINED_EVENTS)
            .collect();
        let mut values: Vec<(String, Value<'static>)> = Vec::new();
        for event in self.snapshot.store.events(&matched)? {
            for (is_asked_for, (name, value)) in self.highlights(&event).into_iter().zip(self.excerpt(event).attributes)
            {
                if is_asked_for && values.iter().all(|(_, known)| *known != value) {
                    values.push((name, value));
                }
            }
        }
        Ok(values)
    }

    /// The result and overall levels of each metric, for each correlation that was searched.
    pub fn metrics(&self) -> Vec<MetricLevels> {
        report::metric_levels(&self.snapshot, &self.outcome)
    }

    /// One metric over the hits in its correlation, binned for drawing.
    pub fn chart(&self, correlation: &str, metric: &str) -> Result<MetricChart> {
        let number = self.snapshot.model().correlation(correlation)?;
        let spec = self.snapshot.spec(number);
        let metric = spec
            .metric(metric)
            .ok_or_else(|| Error::Request(unknown("metric", metric, spec.metric_names().iter().map(String::as_str))))?;
        let in_seconds = Scale::of(&self.snapshot, number, metric) == Scale::Span;
        Ok(MetricChart::of(&self.snapshot, number, self.hits_in(Some(correlation))?, metric, in_seconds))
    }

    /// A table of the hits in one correlation, or of the rank 1 hits.
    pub fn table(&self, request: &TableRequest) -> Result<Table> {
        Table::new(&self.snapshot, self.hits_in(request.correlation.as_deref())?, request, &self.zone)
    }

    fn hits_in(&self, correlation: Option<&str>) -> Result<&Hits> {
        let unit = correlation
            .map(|name| self.snapshot.model().correlation(name))
            .transpose()?
            .map_or(Unit::Event, Unit::Instance);
        let left_out = || {
            Error::Request(format!(
                "the search leaves out {}. Change its rank or correlation filter",
                correlation.unwrap_or("events")
            ))
        };
        self.outcome.hits_of(unit).ok_or_else(left_out)
    }
}
