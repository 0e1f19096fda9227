//! The results of one search.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use crate::chart::{Chart, ChartRequest};
use crate::error::{Error, Result};
use crate::event::{Event, EventId, Value};
use crate::explore::{self, Activity, Dots, DotsRequest, Facet};
use crate::export::{ExportReport, LakeReport, export_events, export_lake};
use crate::index::Snapshot;
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::report::{self, Hit, InstanceId, InstanceSummary, MetricLevels, Table, TableRequest};
use crate::search::{self, Hits, Outcome, Pager, Rank, Search, Unit};
use crate::tuning::PAGE_SIZE;

/// The metrics of as many hits as so many pages hold take a few milliseconds.
const QUICK_PAGES: usize = 8;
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
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) outcome: Outcome,
    pager: Pager,
    pub(super) search: Search,
}

impl Results {
    pub(super) fn new(snapshot: Arc<Snapshot>, search: &Search, progress: &Progress) -> Result<Self> {
        Ok(Self {
            outcome: search::search(&snapshot, search, progress)?,
            snapshot,
            pager: Pager::default(),
            search: search.clone(),
        })
    }

    /// Another search of the same archive.
    pub(super) fn with(&self, search: &Search) -> Result<Self> {
        Self::new(self.snapshot.clone(), search, &Progress::default())
    }

    /// Works out how relevant each hit is, which the first page of each rank otherwise does.
    #[doc(hidden)]
    pub fn score(&self, progress: &Progress) -> Result<()> {
        self.outcome.hits.iter().par_map(|hits| hits.score(&self.snapshot, progress)).collect()
    }

    /// How the query was read, such as `madrid AND vienna`.
    pub fn reading(&self) -> &str {
        &self.outcome.reading
    }

    /// Remarks on parts of the query that may not mean what was intended.
    pub fn hints(&self) -> &[String] {
        &self.outcome.hints
    }

    /// Where there are no hits: the query with its unknown words and fields mended, if that has some.
    pub fn did_you_mean(&self) -> Result<Option<String>> {
        let mended =
            if self.totals().sum() == 0 { search::corrected(&self.snapshot, &self.search.query) } else { None };
        let has_hits = |query: &String| {
            self.with(&Search { query: query.clone(), ..self.search.clone() })
                .is_ok_and(|results| results.totals().sum() > 0)
        };
        Ok(mended.filter(has_hits))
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

    /// How many hits there are in one correlation, or among events, and how many there could be.
    pub(crate) fn counts_in(&self, correlation: Option<&str>) -> Result<(u64, u64)> {
        let hits = self.hits_in(correlation)?;
        let all = match hits.unit {
            Unit::Event => self.snapshot.store.event_count(),
            Unit::Instance(correlation) => self.snapshot.membership(correlation).totals().instances,
        };
        Ok((hits.count as u64, all as u64))
    }

    /// The alerts that are raised for the hits, and those over a whole correlation.
    pub(crate) fn alerts(&self) -> Result<Table> {
        report::raised_alerts(&self.snapshot, Some(&self.outcome), &self.search.zone)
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
    pub(crate) fn is_matched(&self, event: EventId) -> bool {
        self.snapshot
            .store
            .position(event)
            .is_ok_and(|position| self.outcome.matched_events.contains(position as usize))
    }

    /// Whether the query has a condition on the metric or field of this name.
    pub(crate) fn mentions(&self, name: &str) -> bool {
        self.outcome.mentions(&self.snapshot, name, None)
    }

    /// For each attribute of the event, whether the query asks for its value.
    pub(crate) fn highlights(&self, event: &Event) -> Vec<bool> {
        self.outcome.highlights(&self.snapshot, event)
    }

    /// Where the words that the query asks for stand in an attribute's text, in bytes.
    ///
    /// Empty if no word matches by itself, as with a phrase.
    #[doc(hidden)]
    pub fn matched_words(&self, attribute: &str, text: &str) -> Vec<Range<usize>> {
        self.outcome.matched_words(&self.snapshot, attribute, text).collect()
    }

    /// The event with each long text that the query asks for cut to begin shortly before the match, for a list of hits.
    #[doc(hidden)]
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
    pub(crate) fn matched_values(&self, instance: InstanceId) -> Result<Vec<(String, Value<'static>)>> {
        let members = instance.check(&self.snapshot)?.members(&self.snapshot).into_iter();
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
        // Only a cancelled job fails.
        self.metrics_with(&Progress::default()).unwrap_or_default()
    }

    /// Like [`metrics`](Self::metrics), and it can be cancelled.
    pub fn metrics_with(&self, progress: &Progress) -> Result<Vec<MetricLevels>> {
        report::metric_levels(&self.snapshot, &self.outcome, usize::MAX, progress)
    }

    /// The same, without the figures over hits that would take a while. Also tells whether any are missing.
    pub(crate) fn quick_metrics(&self, progress: &Progress) -> Result<(Vec<MetricLevels>, bool)> {
        let most = QUICK_PAGES * PAGE_SIZE.get();
        let are_many = self.outcome.hits.iter().any(|hits| hits.unit != Unit::Event && hits.count > most);
        Ok((report::metric_levels(&self.snapshot, &self.outcome, most, progress)?, are_many))
    }

    /// A chart of one metric over the hits in one correlation, or over the rank 1 hits.
    pub fn chart(&self, request: &ChartRequest) -> Result<Chart> {
        Chart::new(&self.snapshot, self.hits_in(request.correlation.as_deref())?, &self.search, request)
    }

    /// A table of the hits in one correlation, or of the rank 1 hits.
    pub fn table(&self, request: &TableRequest) -> Result<Table> {
        Table::new(&self.snapshot, self.hits_in(request.correlation.as_deref())?, &self.search, request)
    }

    /// When the hits in one correlation, or the rank 1 hits, happened, in at most about `periods` round periods.
    #[doc(hidden)]
    pub fn activity(&self, correlation: Option<&str>, periods: usize) -> Result<Activity> {
        self.activity_with(correlation, periods, &Progress::default())
    }

    /// Like [`activity`](Self::activity), and it can be cancelled.
    #[doc(hidden)]
    pub fn activity_with(&self, correlation: Option<&str>, periods: usize, progress: &Progress) -> Result<Activity> {
        Activity::of(&self.snapshot, self.hits_in(correlation)?, &self.search, periods.clamp(1, 10_000), progress)
    }

    /// The types and the commonest values among all hits in one correlation, or among the rank 1 hits.
    #[doc(hidden)]
    pub fn facets(&self, correlation: Option<&str>, progress: &Progress) -> Result<Vec<Facet>> {
        explore::facets(&self.snapshot, self.hits_in(correlation)?, progress)
    }

    /// The events of the hits along time, for a dotted chart or the tunnel.
    #[doc(hidden)]
    pub fn dots(&self, request: &DotsRequest) -> Result<Dots> {
        Dots::of_hits(&self.snapshot, self.hits_in(request.correlation.as_deref())?, request)
    }

    /// Writes events to a file, in the format of its extension. A failure leaves an older file as it was.
    ///
    /// With a correlation they are all events of its hits. With none they are the rank 1 hits, or where the search
    /// names ranks or correlations, all events of all its hits. See [`Table::save`] for `raw`.
    pub fn export_events(
        &self,
        correlation: Option<&str>,
        path: &Path,
        raw: bool,
        progress: &Progress,
    ) -> Result<ExportReport> {
        let matching = || search::matching_events(&self.snapshot, &self.search.among_events());
        export_events(&self.snapshot, &self.hits_to_export(correlation)?, matching, path, raw, progress)
    }

    /// Writes the events that [`export_events`](Self::export_events) would, and their instances with keys and metrics,
    /// as Parquet tables that are partitioned by month. `folder` is new, empty, or an earlier lake, which is replaced.
    pub fn export_lake(&self, correlation: Option<&str>, folder: &Path, progress: &Progress) -> Result<LakeReport> {
        export_lake(&self.snapshot, &self.hits_to_export(correlation)?, &self.search, folder, progress)
    }

    fn hits_to_export(&self, correlation: Option<&str>) -> Result<Vec<&Hits>> {
        let is_narrowed = !self.search.ranks.is_empty() || !self.search.correlations.is_empty();
        Ok(match correlation {
            None if is_narrowed => self.outcome.hits.iter().collect(),
            _ => vec![self.hits_in(correlation)?],
        })
    }

    pub(super) fn hits_in(&self, correlation: Option<&str>) -> Result<&Hits> {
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
