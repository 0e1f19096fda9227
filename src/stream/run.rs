//! Feeds an archive's events to the engine, and decides when they are due and when they are too late.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use fixedbitset::FixedBitSet;

use super::engine::{Arrivals, Engine, Observer};
use super::happenings::Happening;
use super::plan::Plan;
use super::rows::{BEGINNING, FOREVER, Frontier, Micros};
use crate::error::Result;
use crate::event::{Position, Time, Zone};
use crate::index::Snapshot;
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::sorting::Arrange;
use crate::store::Store;
use crate::tuning::STEP_EVENTS;

const STATISTICS_EVERY: Duration = Duration::from_secs(1);
/// More late events than this in one step are counted, but not listed.
const MOST_LISTED: usize = 100_000;

/// How a running query deals with events that arrive out of order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Consistency {
    /// For how much event time answers are held back. With none they come at once, and retractions correct them.
    pub wait: Duration,
    /// For how much event time state is kept, and at least as long as `wait`. Later events are dropped and counted.
    /// `None` keeps all, and so drops nothing.
    pub remember: Option<Duration>,
}

impl Consistency {
    /// Where a stream stands whose latest event is at `clock`.
    fn frontier(self, clock: Micros) -> Frontier {
        let back = |span: Duration| clock.saturating_sub(span.as_micros().min(1 << 60) as Micros);
        Frontier {
            watermark: self.remember.map_or(BEGINNING, |remember| back(remember.max(self.wait))),
            horizon: if self.wait.is_zero() { FOREVER } else { back(self.wait) },
        }
    }
}

pub(super) struct Run {
    pub engine: Engine,
    consistency: Consistency,
    /// The latest event time so far.
    pub clock: Micros,
    /// The events that `wait` holds back.
    waiting: BTreeSet<(Micros, Position)>,
    /// Those yet to be given a time, and handed to the engine.
    happenings: Vec<Happening>,
    /// All that were handed over, if someone keeps them.
    pub record: Option<Vec<(Micros, Happening)>>,
    counted_at: Instant,
    pub late: u64,
}

impl Run {
    /// `names` are those of the plan's queries.
    pub fn new(plan: Plan, names: &[impl AsRef<str>], consistency: Consistency, zone: &Zone) -> Self {
        Self {
            engine: Engine::new(plan, zone),
            consistency,
            clock: BEGINNING,
            waiting: BTreeSet::new(),
            happenings: names.iter().map(|name| Happening::Started { query: name.as_ref().to_owned() }).collect(),
            record: None,
            counted_at: Instant::now(),
            late: 0,
        }
    }

    pub fn tell(&mut self, happening: Happening) {
        self.happenings.push(happening);
    }

    pub fn frontier(&self) -> Frontier {
        self.consistency.frontier(self.clock)
    }

    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    fn step(
        &mut self,
        snapshot: &Snapshot,
        runs: &[Vec<Position>],
        frontier: Frontier,
        observe: Observer<'_>,
    ) -> Result<()> {
        if frontier == Frontier::CLOSED && runs.is_empty() || self.counted_at.elapsed() >= STATISTICS_EVERY {
            let nodes = self.engine.plan.nodes.iter().zip(&self.engine.counters);
            self.happenings
                .extend(nodes.map(|(node, &counters)| Happening::Statistics { operator: node.label(), counters }));
            self.counted_at = Instant::now();
        }
        let mut happenings = Vec::new();
        if self.clock != BEGINNING || frontier == Frontier::CLOSED {
            let now = if self.clock == BEGINNING { 0 } else { self.clock };
            happenings.extend(self.happenings.drain(..).map(|happening| (now, happening)));
        }
        self.record.iter_mut().for_each(|record| record.extend_from_slice(&happenings));
        self.engine.step(snapshot, &Arrivals { runs, happenings: &happenings, frontier }, observe)
    }

    /// Takes all stored events, or the `chosen` ones, in rough time order. None is late, since the store knows what
    /// is yet to come. If the archive `is_closed`, nothing else will.
    pub fn load(
        &mut self,
        snapshot: &Snapshot,
        chosen: Option<&FixedBitSet>,
        is_closed: bool,
        progress: &Progress,
        observe: Observer<'_>,
    ) -> Result<()> {
        let store = &snapshot.store;
        let micros = |time: Option<Time>| time.map(Time::micros);
        let timed =
            store.batches.iter().filter_map(|batch| Some((micros(batch.earliest.get())?, batch.positions.clone())));
        let mut batches: Vec<_> = timed.collect();
        batches.arrange_by_key(|(earliest, positions)| std::cmp::Reverse((*earliest, positions.start)));
        let latest = store.batches.iter().filter_map(|batch| micros(batch.latest.get())).max().unwrap_or(BEGINNING);
        let last = if is_closed { Frontier::CLOSED } else { self.consistency.frontier(latest) };
        progress.begin("Running the query", store.len() as u64);
        let mut early: Vec<Vec<Position>> = Vec::new();
        while !batches.is_empty() {
            progress.check()?;
            // Steps grow with the state, which each step may visit, so that the whole stays near linear.
            let (wanted, mut taken) =
                (STEP_EVENTS.get().max(self.engine.held() + early.iter().map(Vec::len).sum::<usize>()), 0);
            let mut fresh = Vec::new();
            while let Some((earliest, positions)) = batches.pop_if(|_| taken < wanted) {
                (taken, self.clock) = (taken + positions.len(), self.clock.max(earliest));
                fresh.push(positions);
            }
            let next = batches.last().map_or(FOREVER, |(earliest, _)| *earliest);
            let frontier = last.min(Frontier { watermark: next, horizon: next });
            let is_chosen = |event: &Position| chosen.is_none_or(|chosen| chosen.contains(*event as usize));
            let fresh =
                fresh.into_iter().par_map(|positions| split_at(store, positions.filter(is_chosen), frontier.horizon));
            let runs: Vec<_>;
            (runs, early) = early
                .into_iter()
                .par_map(|run| split_at(store, run.into_iter(), frontier.horizon))
                .chain(fresh)
                .unzip();
            early.retain(|run| !run.is_empty());
            self.step(snapshot, &runs, frontier, observe)?;
            progress.advance(taken as u64);
        }
        self.clock = latest;
        self.waiting
            .extend(early.into_iter().flatten().filter_map(|event| Some((micros(store.time(event).get())?, event))));
        Ok(())
    }

    /// Takes events in the order in which they arrive. Returns those that came too late.
    pub fn arrive(
        &mut self,
        snapshot: &Snapshot,
        events: impl Iterator<Item = Position>,
        observe: Observer<'_>,
    ) -> Result<Vec<Position>> {
        let (store, mut due, mut late) = (&snapshot.store, Vec::new(), Vec::new());
        for (event, time) in events.filter_map(|event| Some((event, store.time(event).get()?.micros()))) {
            self.clock = self.clock.max(time);
            let frontier = self.frontier();
            if time < frontier.watermark {
                late.push(event);
                if late.len() <= MOST_LISTED {
                    self.tell(Happening::Dropped { event: store.id(event), lateness: self.clock - time });
                }
            } else if time < frontier.horizon {
                due.push(event);
            } else {
                self.waiting.insert((time, event));
            }
        }
        self.late += late.len() as u64;
        self.release(snapshot, due, self.frontier(), observe).map(|()| late)
    }

    /// Says that no more events will come, which brings out all that was held back.
    pub fn close(&mut self, snapshot: &Snapshot, observe: Observer<'_>) -> Result<()> {
        if !self.waiting.is_empty() {
            self.release(snapshot, Vec::new(), Frontier { horizon: FOREVER, ..self.frontier() }, observe)?;
        }
        self.step(snapshot, &[], Frontier::CLOSED, observe)
    }

    fn release(
        &mut self,
        snapshot: &Snapshot,
        mut due: Vec<Position>,
        frontier: Frontier,
        observe: Observer<'_>,
    ) -> Result<()> {
        let still_waiting = self.waiting.split_off(&(frontier.horizon, 0));
        due.extend(std::mem::replace(&mut self.waiting, still_waiting).into_iter().map(|(_, event)| event));
        due.sort_unstable();
        let batch_of = |event: &Position| snapshot.store.locate(*event).0;
        let runs: Vec<_> = due.chunk_by(|a, b| batch_of(a) == batch_of(b)).map(<[Position]>::to_vec).collect();
        self.step(snapshot, &runs, frontier, observe)
    }
}

/// The timed events before `horizon`, and those from it on.
fn split_at(store: &Store, events: impl Iterator<Item = Position>, horizon: Micros) -> (Vec<Position>, Vec<Position>) {
    let (mut due, mut early) = (Vec::with_capacity(events.size_hint().1.unwrap_or(0)), Vec::new());
    let mut times = store.times.cursor();
    for event in events {
        match times.at(event as usize).get() {
            Some(time) if time.micros() < horizon => due.push(event),
            Some(_) => early.push(event),
            None => {}
        }
    }
    (due, early)
}
