//! Takes one step through a plan: from the sources, through each operator, to the results.

use std::ops::Range;
use std::time::Instant;

use super::happenings::{self, Counters, Happening};
use super::operators::{Output, Runner, runner};
use super::plan::{Events, Operator, Plan};
use super::rows::{Frontier, Micros, Rows, check_size};
use super::source::Source;
use super::stray_text::StrayText;
use crate::error::Result;
use crate::event::{Position, Zone};
use crate::expr::Setting;
use crate::index::Snapshot;
use crate::parallel::ParMap;
use crate::tuning::segments;

/// Is shown each node's output, as it is made.
pub(super) type Observer<'a> = &'a mut dyn FnMut(usize, &[Rows]) -> Result<()>;

/// What enters the plan in one step.
pub(super) struct Arrivals<'a> {
    /// Each run is within one batch of the store.
    pub runs: &'a [Vec<Position>],
    pub happenings: &'a [(Micros, Happening)],
    pub frontier: Frontier,
}

pub(super) struct Engine {
    pub plan: Plan,
    pub counters: Vec<Counters>,
    /// How far each node's output has got.
    pub frontiers: Vec<Frontier>,
    runners: Vec<Box<dyn Runner>>,
    /// For each node.
    stray_texts: Vec<Vec<StrayText>>,
    /// For the nodes that read events, and for a store of so many.
    sources: (Vec<Option<Source>>, Option<usize>),
    setting: Setting,
}

impl Engine {
    pub fn new(plan: Plan, zone: &Zone) -> Self {
        Self {
            counters: vec![Counters::default(); plan.nodes.len()],
            frontiers: vec![Frontier::OPEN; plan.nodes.len()],
            runners: plan.nodes.iter().map(runner).collect(),
            stray_texts: plan.nodes.iter().map(StrayText::of_measures).collect(),
            sources: (Vec::new(), None),
            setting: Setting::new(zone),
            plan,
        }
    }

    pub fn held(&self) -> usize {
        self.counters.iter().map(|counters| counters.state as usize).sum()
    }

    /// What a reader should know so as not to misread the results so far.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = self.plan.caveats.clone();
        caveats.extend(self.stray_texts.iter().flatten().filter_map(StrayText::caveat));
        caveats.extend(self.setting.caveat("a calculation"));
        caveats.dedup();
        caveats
    }

    fn look_up_sources(&mut self, snapshot: &Snapshot) -> Result<()> {
        if self.sources.1 != Some(snapshot.store.len()) {
            let source = |operator: &Operator| match operator {
                Operator::Source(Events::Happenings, _) => None,
                Operator::Source(events, columns) => Some(Source::new(snapshot, events, columns, &self.setting.zone)),
                _ => None,
            };
            let sources =
                self.plan.nodes.iter().map(|node| source(&node.operator).transpose()).collect::<Result<_>>()?;
            self.sources = (sources, Some(snapshot.store.len()));
        }
        Ok(())
    }

    /// The timed events that some source takes, in import order.
    pub fn events_taken(&mut self, snapshot: &Snapshot) -> Result<Vec<Position>> {
        self.look_up_sources(snapshot)?;
        let (store, sources) = (&snapshot.store, &self.sources.0);
        let of_segment = |segment: Range<usize>| {
            let (events, mut times) = (Vec::from_iter(segment.map(|event| event as Position)), store.times.cursor());
            let mut taken = Vec::from_iter(sources.iter().flatten().flat_map(|source| source.taken(store, &events)));
            taken.sort();
            taken.dedup();
            taken.retain(|&event| times.at(event as usize).get().is_some());
            taken
        };
        Ok(segments(store.len()).par_map(of_segment).flatten().collect())
    }

    pub fn step(&mut self, snapshot: &Snapshot, arrivals: &Arrivals<'_>, observe: Observer<'_>) -> Result<()> {
        self.look_up_sources(snapshot)?;
        let (mut outputs, mut unread): (Vec<Output>, _) = (Vec::new(), self.plan.reader_counts());
        for (number, node) in self.plan.nodes.iter().enumerate() {
            let (began, counters) = (Instant::now(), &mut self.counters[number]);
            let fresh = |pieces| Output { pieces, frontier: arrivals.frontier, held: 0 };
            let output = match (&node.operator, &self.sources.0[number]) {
                (Operator::Source(_, columns), Some(source)) => {
                    let offered = arrivals.runs.iter().map(Vec::len).sum::<usize>();
                    check_size(offered / 4, columns.len())?;
                    counters.rows_in += offered as u64;
                    fresh(arrivals.runs.iter().par_map(|run| source.read(&snapshot.store, run)).collect::<Result<_>>()?)
                }
                (Operator::Source(_, columns), None) => fresh(vec![happenings::rows(arrivals.happenings, columns)]),
                _ => {
                    let inputs: Vec<&[Rows]> = node.inputs.iter().map(|&input| &outputs[input].pieces[..]).collect();
                    let frontier =
                        node.inputs.iter().map(|&input| outputs[input].frontier).fold(Frontier::CLOSED, Frontier::min);
                    counters.rows_in += inputs.iter().copied().flatten().map(Rows::len).sum::<usize>() as u64;
                    self.stray_texts[number].iter_mut().for_each(|stray| stray.watch(inputs[0]));
                    self.runners[number].step(&inputs, frontier, &self.setting)?
                }
            };
            for &input in &node.inputs {
                unread[input] -= 1;
                if unread[input] == 0 {
                    std::mem::take(&mut outputs[input].pieces).into_iter().par_for_each(drop);
                }
            }
            counters.rows_out += output.pieces.iter().map(Rows::len).sum::<usize>() as u64;
            counters.state = output.held as u64;
            counters.busy_seconds += began.elapsed().as_secs_f64();
            self.frontiers[number] = output.frontier;
            observe(number, &output.pieces)?;
            outputs.push(output);
        }
        Ok(())
    }
}
