//! Plays an archive through a query at any pace, and shows what each operator does meanwhile.

use std::collections::VecDeque;
use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::answer::Query;
use super::cell::Cell;
use super::engine::{Arrivals, Engine};
use super::explain::PlanStep;
use super::happenings::{Counters, Happening};
use super::history::History;
use super::listing::{Listing, headings, time_value, values};
use super::planner::plan;
use super::rows::{BEGINNING, Change, Frontier, NO_EVENT, Rows};
use super::run::Run;
use super::trace::Tracer;
use crate::error::Result;
use crate::event::{EventId, Position, Time, Value};
use crate::index::Snapshot;
use crate::progress::Progress;
use crate::report::{Scale, Subject, Table};
use crate::search::Search;
use crate::wording::grouped;

/// Each operator keeps its last so many changes, and rows of its history.
const MOST_CHANGES: usize = 500;
const MOST_ROWS: usize = 20_000;
/// A leap takes about so many steps, and a short one a step for each event.
const STEPS_A_LEAP: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Order {
    #[default]
    Event,
    Arrival,
}

/// How far a replay has got.
#[derive(Clone, Default)]
pub(crate) struct Standpoint {
    pub played: usize,
    /// The events that the query reads.
    pub total: usize,
    pub clock: Option<Time>,
    pub watermark: Option<Time>,
    pub held_back: usize,
    pub late: u64,
    pub counters: Vec<Counters>,
    pub failure: Option<String>,
}

/// What to follow through the plan.
#[derive(Clone)]
pub(crate) enum Lead {
    Event(EventId),
    /// An operator, a listing of its rows, and one of those.
    Row(usize, Listing, usize),
}

struct Log {
    history: History,
    is_cut: bool,
    /// Each with how many events had been played.
    changes: VecDeque<(usize, Change, Vec<Cell>)>,
}

impl Log {
    fn take(&mut self, played: usize, pieces: &[Rows]) -> Result<()> {
        let passed_over = pieces.iter().map(Rows::len).sum::<usize>().saturating_sub(MOST_CHANGES);
        let last = pieces.iter().flat_map(Rows::iter).skip(passed_over);
        self.changes.extend(last.map(|(change, cells)| (played, change, cells.to_vec())));
        self.changes.drain(..self.changes.len().saturating_sub(MOST_CHANGES));
        self.history.apply(pieces)?;
        if self.history.len() > 2 * MOST_ROWS {
            self.history.settle(MOST_ROWS);
            self.is_cut |= self.history.len() == MOST_ROWS;
        }
        Ok(())
    }
}

pub(crate) struct Replay {
    snapshot: Arc<Snapshot>,
    query: Query,
    order: Vec<Position>,
    run: Run,
    logs: Vec<Log>,
    played: usize,
    on_time: FixedBitSet,
    failure: Option<String>,
}

impl Replay {
    pub fn new(snapshot: &Arc<Snapshot>, query: &Query, order: Order) -> Result<Self> {
        let mut replay = Self::at_start(snapshot, query)?;
        replay.order = replay.run.engine.events_taken(snapshot)?;
        if let Some(chosen) = query.chosen_events(snapshot)? {
            replay.order.retain(|&event| chosen.contains(event as usize));
        }
        if order == Order::Event {
            snapshot.store.sort_by_time(&mut replay.order);
        }
        Ok(replay)
    }

    fn at_start(snapshot: &Arc<Snapshot>, query: &Query) -> Result<Self> {
        let plan = plan(snapshot, &query.texts())?;
        let logs = plan.nodes.iter().map(|node| Log {
            history: History::new(node.columns.len()),
            is_cut: false,
            changes: VecDeque::new(),
        });
        let logs = logs.collect();
        let mut run = Run::new(plan, &query.texts(), query.consistency.unwrap_or_default(), &query.zone);
        run.record = Some(Vec::new());
        let on_time = FixedBitSet::with_capacity(snapshot.store.len());
        Ok(Self {
            snapshot: snapshot.clone(),
            query: query.clone(),
            order: Vec::new(),
            run,
            logs,
            played: 0,
            on_time,
            failure: None,
        })
    }

    pub fn plan(&self) -> Vec<PlanStep> {
        self.run.engine.plan.explain()
    }

    /// The operator that gives the result.
    pub fn result(&self) -> usize {
        self.run.engine.plan.results[0].node
    }

    /// Goes to where so many events have been played. Going back plays from the start. The last event closes the stream.
    pub fn go_to(&mut self, target: usize, progress: &Progress) -> Result<Standpoint> {
        let target = target.min(self.order.len());
        if target < self.played {
            *self = Self { order: std::mem::take(&mut self.order), ..Self::at_start(&self.snapshot, &self.query)? };
        }
        let stride = (target - self.played).div_ceil(STEPS_A_LEAP);
        while self.played < target && self.failure.is_none() {
            progress.check()?;
            if let Err(error) = self.play(target.min(self.played + stride)) {
                let failed = Happening::Failed { query: self.query.text.clone(), message: error.to_string() };
                self.run.record.get_or_insert_default().push((self.run.clock, failed));
                self.failure = Some(error.to_string());
            }
        }
        let time = |micros| time_value(micros).as_time().filter(|_| micros != BEGINNING && self.played > 0);
        Ok(Standpoint {
            played: self.played,
            total: self.order.len(),
            clock: time(self.run.clock),
            watermark: time(self.run.frontier().watermark),
            held_back: self.run.waiting(),
            late: self.run.late,
            counters: self.run.engine.counters.clone(),
            failure: self.failure.clone(),
        })
    }

    fn play(&mut self, until: usize) -> Result<()> {
        let Self { snapshot, order, run, logs, on_time, .. } = self;
        let events = &order[std::mem::replace(&mut self.played, until)..until];
        let observe = &mut |node: usize, pieces: &[Rows]| logs[node].take(until, pieces);
        on_time.extend(events.iter().map(|&event| event as usize));
        run.arrive(snapshot, events.iter().copied(), observe)?
            .into_iter()
            .for_each(|late| on_time.remove(late as usize));
        if until == order.len() { run.close(snapshot, observe) } else { Ok(()) }
    }

    fn listing(&self, node: usize, rows: Rows, caveats: Vec<String>) -> Listing {
        let plan = &self.run.engine.plan;
        let columns = if node == self.result() { &plan.results[0].columns } else { &plan.nodes[node].columns };
        Listing::new(&self.query.text, columns, rows, &self.query.zone, caveats)
    }

    /// An operator's output so far.
    pub fn history(&self, node: usize) -> Listing {
        let Log { history, is_cut, .. } = &self.logs[node];
        let caveat = is_cut.then(|| format!("only the last {} rows or so are kept", grouped(MOST_ROWS as u64)));
        self.listing(node, history.clone().into_rows(), caveat.into_iter().collect())
    }

    /// An operator's last inserts and retractions, the newest first.
    pub fn changes(&self, node: usize) -> Table {
        let payload = headings(&self.listing(node, Rows::default(), Vec::new()).columns);
        let names =
            ["step", "change", "start", "end", "end before"].into_iter().chain(payload.iter().map(String::as_str));
        let row = |(played, change, cells): &(usize, Change, Vec<Cell>)| {
            let (kind, shown, before) = match *change {
                change if change.is_insert() => ("insert", change, Value::Null),
                change if change.is_deletion() => ("delete", Change { end: change.was, ..change }, Value::Null),
                change => (
                    "retract",
                    change,
                    Some(time_value(change.was)).filter(|end| !end.is_null()).unwrap_or("forever".into()),
                ),
            };
            let mut row = [vec![(*played as i64).into(), kind.into()], values(shown, cells)].concat();
            row.insert(4, before);
            (row, (change.event != NO_EVENT).then(|| Subject::Event(self.snapshot.store.id(change.event))))
        };
        let search = Search { zone: self.query.zone.clone(), ..Search::default() };
        let columns: Vec<_> = names.map(|name| (name, Scale::Plain)).collect();
        Table::of_rows(&columns, self.logs[node].changes.iter().rev().map(row).collect(), &search)
    }

    /// Runs a query over the engine's happenings so far.
    pub fn happenings(&self, text: &str) -> Result<Listing> {
        let mut engine = Engine::new(plan(&self.snapshot, &[text])?, &self.query.zone);
        let result = engine.plan.results[0].clone();
        let mut history = History::new(result.columns.len());
        let arrivals = Arrivals {
            runs: &[],
            happenings: self.run.record.as_deref().unwrap_or_default(),
            frontier: Frontier::CLOSED,
        };
        engine.step(&self.snapshot, &arrivals, &mut |node, pieces| {
            if node == result.node { history.apply(pieces) } else { Ok(()) }
        })?;
        Ok(Listing::new(text, &result.columns, history.into_rows(), &self.query.zone, Vec::new()))
    }

    /// For each operator, its rows so far that an event has caused, or that have caused a row.
    pub fn trace(&self, lead: &Lead, progress: &Progress) -> Result<Vec<Listing>> {
        let Self { snapshot, run, on_time, query, .. } = self;
        let tracer = Tracer { snapshot, plan: &run.engine.plan, events: Some(on_time), zone: &query.zone, progress };
        let traced = match lead {
            Lead::Event(id) => tracer.effects(snapshot.store.position(*id)?)?,
            Lead::Row(node, listing, row) => {
                tracer.causes(*node, listing.only(*row).unwrap_or(Rows::new(listing.columns.len())))?
            }
        };
        Ok(traced.into_iter().enumerate().map(|(node, rows)| self.listing(node, rows, Vec::new())).collect())
    }
}
