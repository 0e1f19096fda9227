//! The result of a temporal query over a closed archive.

use std::sync::Arc;
use std::time::Duration;

use fixedbitset::FixedBitSet;

use super::explain::PlanStep;
use super::history::History;
use super::listing::Listing;
use super::plan::Plan;
use super::planner::plan;
use super::rows::Rows;
use super::run::{Consistency, Run};
use super::trace::Tracer;
use crate::advice::Advice;
use crate::error::{Error, Result};
use crate::event::{Event, EventId, Interner, Position, Zone, readable_span};
use crate::index::Snapshot;
use crate::progress::Progress;
use crate::report::{Scale, Subject, Table};
use crate::search::Search;
use crate::wording::counted;

/// A replay in arrival order takes about so many steps.
const REPLAY_STEPS: usize = 256;

/// A temporal query, and how to run it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Query {
    /// Stages joined by `|`, or the name of a query in the model.
    pub text: String,
    /// Plays the events in the order of their import, as if they were arriving. `None` is exact.
    pub consistency: Option<Consistency>,
    /// Queries that run along with it, whose happenings `from engine()` then reads.
    pub alongside: Vec<String>,
    /// For calendar functions, and for times in the query that have no offset.
    pub zone: Zone,
    /// Leaves out all events but those of this search's hits.
    pub(crate) within: Option<Search>,
}

impl Query {
    /// The exact query with this text.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(super) fn texts(&self) -> Vec<&str> {
        [&self.text].into_iter().chain(&self.alongside).map(String::as_str).collect()
    }

    /// The events that it may read, if not all.
    pub(super) fn chosen_events(&self, snapshot: &Snapshot) -> Result<Option<FixedBitSet>> {
        let Some(search) = &self.within else { return Ok(None) };
        let mut events = FixedBitSet::with_capacity(snapshot.store.len());
        crate::search::search(snapshot, search, &Progress::default())?
            .hits
            .iter()
            .for_each(|hits| events.union_with(&hits.events(snapshot)));
        Ok(Some(events))
    }

    pub(crate) fn explain(&self, snapshot: &Snapshot) -> Result<Vec<PlanStep>> {
        Ok(plan(snapshot, &self.texts())?.explain())
    }
}

/// The history table of a query: rows with lifetimes, sorted by start.
pub struct Answer {
    snapshot: Arc<Snapshot>,
    pub(super) plan: Plan,
    /// The events that it rests on, if not all.
    events: Option<FixedBitSet>,
    pub(crate) listing: Listing,
    late: u64,
}

impl Answer {
    pub(crate) fn new(snapshot: &Arc<Snapshot>, query: &Query, progress: &Progress) -> Result<Self> {
        let (plan, store) = (plan(snapshot, &query.texts())?, &snapshot.store);
        let (result, mut events) = (plan.results[0].clone(), query.chosen_events(snapshot)?);
        let mut run = Run::new(plan, &query.texts(), query.consistency.unwrap_or_default(), &query.zone);
        let mut history = History::new(result.columns.len());
        let observe = &mut |node, pieces: &[Rows]| if node == result.node { history.apply(pieces) } else { Ok(()) };
        if query.consistency.is_none() {
            run.load(snapshot, events.as_ref(), true, progress, observe)?;
        } else {
            let step = store.len().div_ceil(REPLAY_STEPS).max(1);
            let on_time = events.get_or_insert_with(|| (0..store.len()).collect());
            progress.begin("Replaying the events", store.len() as u64);
            for first in (0..store.len()).step_by(step) {
                progress.check()?;
                let arriving = first as Position..store.len().min(first + step) as Position;
                let late = run.arrive(snapshot, arriving.filter(|&event| on_time.contains(event as usize)), observe)?;
                late.into_iter().for_each(|late| on_time.remove(late as usize));
                progress.advance(step as u64);
            }
        }
        run.close(snapshot, observe)?;

        let mut caveats = run.engine.caveats();
        let (plan, late) = (run.engine.plan, run.late);
        let untimed: u64 = store.batches.iter().map(|batch| u64::from(batch.untimed)).sum();
        caveats.extend((untimed > 0).then(|| format!("{} left out", counted(untimed, "untimed event"))));
        caveats.extend(query.consistency.and_then(|consistency| consistency.late_warning(late)));
        let listing = Listing::new(&query.text, &result.columns, history.into_rows(), &query.zone, caveats);
        Ok(Self { snapshot: snapshot.clone(), plan, events, listing, late })
    }

    /// `start` and `end`, then the payload. An end that never comes is null.
    pub fn table(&self) -> Table {
        self.listing.table()
    }

    /// How many events were dropped because they came later than state is remembered.
    pub fn late_events(&self) -> u64 {
        self.late
    }

    /// The events behind a row of the table, in event order. It runs parts of the query again.
    pub fn events_behind(&self, row: usize, progress: &Progress) -> Result<Vec<EventId>> {
        let rows = self.listing.only(row).ok_or_else(|| {
            Error::Request(format!("the result has {}. Choose one of them", counted(self.listing.len() as u64, "row")))
        })?;
        let tracer = Tracer {
            snapshot: &self.snapshot,
            plan: &self.plan,
            events: self.events.as_ref(),
            zone: &self.listing.zone,
            progress,
        };
        let events = tracer.events_in(&tracer.causes(self.plan.results[0].node, rows)?);
        Ok(events.into_iter().map(|event| self.snapshot.store.id(event)).collect())
    }
}

/// Events as a table whose rows open them.
pub(crate) fn events_table(snapshot: &Snapshot, ids: &[EventId], zone: &Zone) -> Result<Table> {
    let store = &snapshot.store;
    let events = store.events(&ids.iter().map(|&id| store.position(id)).collect::<Result<Vec<_>>>()?)?;
    let names: Interner = events.iter().flat_map(|event| &event.attributes).map(|(name, _)| name.as_str()).collect();
    let row = |event: &Event| {
        let attributes = names.iter().map(|name| event.attribute(name).cloned().unwrap_or_default());
        let cells = [event.time.into(), event.event_type.clone().into()].into_iter().chain(attributes);
        (cells.collect(), Some(Subject::Event(event.id)))
    };
    let columns: Vec<_> = ["time", "type"].into_iter().chain(names.iter()).map(|name| (name, Scale::Plain)).collect();
    Ok(Table::of_rows(&columns, events.iter().map(row).collect(), &Search { zone: zone.clone(), ..Search::default() }))
}

impl Consistency {
    pub(crate) fn late_warning(self, late: u64) -> Option<String> {
        let remembered = self.remember.filter(|_| late > 0).map(|span| Duration::as_secs_f64(&span.max(self.wait)))?;
        let (events, span) = (counted(late, "late event"), readable_span(remembered));
        Some(format!(
            "{events} dropped from the query, being more than {span} behind the latest. {}",
            Advice::REMEMBER_LONGER
        ))
    }
}
