//! Counts and times the steps, paths and variants of cases. Each core takes a run of them.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;

use super::lengths::Lengths;
use super::{Flow, FlowEdge, FlowNode, Variant};
use crate::error::Result;
use crate::event::{Calendar, OptionalTime, Time};
use crate::expr::FlowStep;
use crate::index::Snapshot;
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::search::{StepRule, Steps};
use crate::sorting::Arrange;
use crate::tuning::PAGE_SIZE;
use crate::wording::counted;

/// Fewer cases than this are not worth another core.
const SHORTEST_RUN: usize = 16;
/// Of more cases than a page holds, about one in so many is read first, to learn which lengths of time must be kept.
const SAMPLED: usize = 32;

/// One run for each core, in order. Joining the runs' results in that order gives the same sums on any machine.
pub(super) fn runs(numbers: &[u32]) -> std::slice::Chunks<'_, u32> {
    numbers.chunks(numbers.len().div_ceil(rayon::current_num_threads()).max(SHORTEST_RUN))
}

/// Occurrences of one step, path or variant.
#[derive(Clone, Default)]
struct Occurrences {
    count: u64,
    instances: u64,
    last_instance: Option<u32>,
    /// A step's work, a path's wait, or a variant's time to the latest end.
    own: Lengths,
    /// What `median_seconds` is the median of.
    between: Lengths,
}

impl Occurrences {
    fn add(&mut self, instance: u32, own: Option<f64>, between: Option<f64>) {
        self.count += 1;
        self.instances += u64::from(self.last_instance.replace(instance) != Some(instance));
        self.own.add(own);
        self.between.add(between);
    }

    fn absorb(&mut self, later: Self) {
        (self.count, self.instances) = (self.count + later.count, self.instances + later.instances);
        self.own.absorb(later.own);
        self.between.absorb(later.between);
    }

    fn narrowed(&mut self) -> Self {
        Self { own: self.own.narrowed(), between: self.between.narrowed(), ..Self::default() }
    }
}

#[derive(Clone, Default)]
struct StepTally {
    occurrences: Occurrences,
    wait_before: Lengths,
    starts: u64,
    ends: u64,
}

/// What makes the times of a step unfit to be taken at face value, and how it is then counted.
const IRREGULARITIES: [&str; 4] = [
    "with an end before the start: counted as taking no time",
    "started and never completed: counted as taking no time",
    "begun before the previous one had ended: counted as no wait",
    "without a time: left out of all times",
];

/// How many steps have each of those.
#[derive(Clone, Default)]
struct Irregularities([u64; 4]);

pub(super) struct FlowCounter<'a> {
    snapshot: &'a Snapshot,
    correlation: usize,
    rule: &'a StepRule,
    steps: Steps<'a>,
    calendar: Option<Arc<Calendar>>,
}

#[derive(Clone, Default)]
struct Tallies {
    /// By label.
    nodes: Vec<StepTally>,
    edges: HashMap<(u32, u32), Occurrences>,
    variants: HashMap<Vec<u32>, Occurrences>,
    irregularities: Irregularities,
}

impl Tallies {
    /// Empty, for the cases of which these are a sample.
    fn narrowed(self) -> Self {
        let node = |mut own: StepTally| StepTally {
            occurrences: own.occurrences.narrowed(),
            wait_before: own.wait_before.narrowed(),
            ..StepTally::default()
        };
        Self {
            nodes: self.nodes.into_iter().map(node).collect(),
            edges: self.edges.into_iter().map(|(edge, mut own)| (edge, own.narrowed())).collect(),
            variants: self.variants.into_iter().map(|(steps, mut own)| (steps, own.narrowed())).collect(),
            irregularities: Irregularities::default(),
        }
    }

    fn joined(mut self, later: Self) -> Self {
        for (own, later) in self.nodes.iter_mut().zip(later.nodes) {
            own.occurrences.absorb(later.occurrences);
            own.wait_before.absorb(later.wait_before);
            (own.starts, own.ends) = (own.starts + later.starts, own.ends + later.ends);
        }
        later.edges.into_iter().for_each(|(edge, own)| self.edges.entry(edge).or_default().absorb(own));
        later.variants.into_iter().for_each(|(steps, own)| self.variants.entry(steps).or_default().absorb(own));
        self.irregularities.0.iter_mut().zip(later.irregularities.0).for_each(|(own, later)| *own += later);
        self
    }
}

impl<'a> FlowCounter<'a> {
    pub fn new(snapshot: &'a Snapshot, correlation: usize, rule: &'a StepRule) -> Result<Self> {
        let calendar = rule.calendar_in(&snapshot.store)?;
        Ok(Self { snapshot, correlation, rule, steps: Steps::new(&snapshot.store, rule)?, calendar })
    }

    /// The flow's nodes are in order; its edges and variants are not.
    pub fn count(&self, numbers: &[u32], progress: &Progress) -> Result<Flow> {
        let nodes = vec![StepTally::default(); self.steps.names().len()];
        let empty = Tallies { nodes, ..Tallies::default() };
        if numbers.len() > PAGE_SIZE.get() {
            // By chance, since cases may follow a rhythm. It has no say in the result.
            let mut random = fastrand::Rng::with_seed(0);
            let sample = Vec::from_iter(numbers.chunks(SAMPLED).map(|run| run[random.usize(..run.len())]));
            let narrowed = self.tally(&sample, &empty, progress)?.narrowed();
            if let Some(flow) = self.flow_of(self.tally(numbers, &narrowed, progress)?) {
                return Ok(flow);
            }
        }
        Ok(self.flow_of(self.tally(numbers, &empty, progress)?).expect("all lengths were kept"))
    }

    fn tally(&self, numbers: &[u32], empty: &Tallies, progress: &Progress) -> Result<Tallies> {
        let of_run = |run: &[u32]| {
            let (mut tallies, mut buffers) = (empty.clone(), Default::default());
            for &number in run {
                progress.check()?;
                self.add(number, &mut tallies, &mut buffers);
            }
            Ok(tallies)
        };
        let tallies: Vec<Tallies> = runs(numbers).par_map(of_run).collect::<Result<_>>()?;
        Ok(tallies.into_iter().reduce(Tallies::joined).unwrap_or_default())
    }

    /// The buffers are for the case's steps and their labels.
    fn add(&self, number: u32, tallies: &mut Tallies, (own, labels): &mut (Vec<FlowStep>, Vec<u32>)) {
        self.steps.of(&self.snapshot.instance(self.correlation, number).members(), own);
        let Some((first, last)) = own.first().zip(own.last()) else { return };
        let seconds = |[from, to]: [Time; 2]| match &self.calendar {
            Some(calendar) => calendar.seconds(from, to),
            None => to.seconds_since(from),
        };
        let between = |from: OptionalTime, to: OptionalTime| Some(seconds([from.get()?, to.get()?]));
        tallies.nodes[first.label as usize].starts += 1;
        tallies.nodes[last.label as usize].ends += 1;
        tallies.irregularities.add(own);
        for step in own.iter() {
            let occurrences = &mut tallies.nodes[step.label as usize].occurrences;
            occurrences.add(number, step.work().map(seconds), between(step.start, step.end));
        }
        for (step, next) in own.iter().zip(&own[1..]) {
            let wait = step.wait_for(next).map(seconds);
            tallies.edges.entry((step.label, next.label)).or_default().add(
                number,
                wait,
                between(step.leaves, next.start),
            );
            tallies.nodes[next.label as usize].wait_before.add(wait);
        }
        labels.clear();
        labels.extend(own.iter().map(|step| step.label));
        let variant = match tallies.variants.get_mut(labels) {
            Some(known) => known,
            None => tallies.variants.entry(labels.clone()).or_default(),
        };
        let membership = self.snapshot.membership(self.correlation);
        let (start, end) = (membership.start(number), membership.end(number));
        variant.add(number, between(start, end.latest(membership.finish(number))), between(start, end));
    }

    /// `None` if a median cannot be told from the lengths that were kept.
    fn flow_of(&self, tallies: Tallies) -> Option<Flow> {
        let names = self.steps.names();
        let mut nodes: Vec<_> = (0..).zip(tallies.nodes).filter(|(_, tally)| tally.occurrences.count > 0).collect();
        nodes.arrange_by_key(|(label, tally)| (Reverse(tally.occurrences.count), names.get(*label)));
        let mut place = vec![0; names.len()];
        nodes.iter().enumerate().for_each(|(index, (label, _))| place[*label as usize] = index);
        let node = |(label, StepTally { occurrences, wait_before, starts, ends }): (u32, StepTally)| {
            let work = occurrences.own.times()?;
            Some(FlowNode {
                name: names.get(label).to_owned(),
                count: occurrences.count,
                instances: occurrences.instances,
                starts,
                ends,
                median_seconds: occurrences.between.times()?.median,
                work_median_seconds: work.median,
                work_mean_seconds: work.mean,
                work_total_seconds: work.total,
                repeats: occurrences.count - occurrences.instances,
                wait_before: wait_before.times()?,
            })
        };
        let edge = |((from, to), occurrences): ((u32, u32), Occurrences)| {
            let wait = occurrences.own.times()?;
            Some(FlowEdge {
                from: place[from as usize],
                to: place[to as usize],
                count: occurrences.count,
                instances: occurrences.instances,
                median_seconds: occurrences.between.times()?.median,
                wait_median_seconds: wait.median,
                wait_mean_seconds: wait.mean,
                wait_total_seconds: wait.total,
            })
        };
        let variant = |(labels, occurrences): (Vec<u32>, Occurrences)| {
            Some(Variant {
                digest: self.steps.digest(labels.iter().copied()),
                steps: labels.into_iter().map(|label| place[label as usize] as u32).collect(),
                count: occurrences.count,
                median_seconds: occurrences.between.times()?.median,
                elapsed: occurrences.own.times()?,
            })
        };
        let mut flow = Flow {
            instances: tallies.variants.values().map(|occurrences| occurrences.count).sum(),
            nodes: nodes.into_iter().map(node).collect::<Option<_>>()?,
            edges: tallies.edges.into_iter().map(edge).collect::<Option<_>>()?,
            variants: tallies.variants.into_iter().map(variant).collect::<Option<_>>()?,
            notes: tallies.irregularities.notes(),
            rule: self.rule.clone(),
            noun: self.snapshot.spec(self.correlation).noun(),
        };
        if let Some(calendar) = self.calendar.as_ref().filter(|_| !flow.edges.is_empty())
            && flow.total_wait() == 0.0
            && !flow.has_work()
        {
            flow.notes.push(format!("None of this time falls within the working hours of {}", calendar.name));
        }
        Some(flow)
    }
}

impl Irregularities {
    fn add(&mut self, steps: &[FlowStep]) {
        let ([reversed, unfinished, overlapping, untimed], mut busy_until) = (&mut self.0, None);
        for step in steps {
            let Some([start, end]) = step.work() else {
                *untimed += 1;
                continue;
            };
            *reversed += u64::from(step.end < step.start);
            *unfinished += u64::from(step.is_unfinished);
            *overlapping += u64::from(busy_until.replace(end) > Some(start));
        }
    }

    fn notes(&self) -> Vec<String> {
        let made = self.0.into_iter().zip(IRREGULARITIES).filter(|(count, _)| *count > 0);
        made.map(|(count, statement)| format!("{} {statement}", counted(count, "step"))).collect()
    }
}
