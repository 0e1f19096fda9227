//! Counts and times the steps, paths and variants of one case after another.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;

use super::{Flow, FlowEdge, FlowNode, Variant};
use crate::error::{Error, Result};
use crate::event::{Calendar, OptionalTime, Time};
use crate::expr::{FlowStep, percentile};
use crate::index::Snapshot;
use crate::search::{StepRule, Steps};
use crate::wording::counted;

/// Some lengths of time, summed up in seconds. Each figure is `None` if there are none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Times {
    pub median: Option<f64>,
    pub mean: Option<f64>,
    pub total: Option<f64>,
}

/// Lengths of time. Zeros are only counted, since in most logs no step takes any time.
#[derive(Clone, Default)]
struct Lengths {
    positive: Vec<f64>,
    zeros: usize,
}

impl Lengths {
    fn add(&mut self, seconds: Option<f64>) {
        match seconds {
            Some(seconds) if seconds > 0.0 => self.positive.push(seconds),
            Some(_) => self.zeros += 1,
            None => {}
        }
    }

    fn times(self) -> Times {
        let Self { positive: mut all, zeros } = self;
        let count = all.len() + zeros;
        let total = (count > 0).then(|| all.iter().fold(0.0, |sum, seconds| sum + seconds));
        let median = if zeros > all.len() {
            Some(0.0)
        } else {
            all.resize(count, 0.0);
            percentile(&mut all, 50.0)
        };
        Times { median, mean: total.map(|total| total / count as f64), total }
    }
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
}

#[derive(Clone, Default)]
struct StepTally {
    occurrences: Occurrences,
    wait_before: Lengths,
    starts: u64,
    ends: u64,
}

/// How many steps have times that cannot be taken at face value.
#[derive(Default)]
struct Irregularities {
    reversed: u64,
    overlapping: u64,
    unfinished: u64,
    untimed: u64,
}

pub(super) struct FlowCounter<'a> {
    snapshot: &'a Snapshot,
    correlation: usize,
    rule: &'a StepRule,
    steps: Steps<'a>,
    calendar: Option<Arc<Calendar>>,
    /// By label.
    nodes: Vec<StepTally>,
    edges: HashMap<(u32, u32), Occurrences>,
    variants: HashMap<Vec<u32>, Occurrences>,
    irregularities: Irregularities,
    /// The steps of the current instance and their labels, kept to spare allocations.
    current: (Vec<FlowStep>, Vec<u32>),
}

impl<'a> FlowCounter<'a> {
    pub fn new(snapshot: &'a Snapshot, correlation: usize, rule: &'a StepRule) -> Result<Self> {
        let calendar = rule.calendar.as_deref().map(|name| snapshot.store.catalog.calendar(Some(name)));
        let steps = Steps::new(&snapshot.store, rule)?;
        Ok(Self {
            snapshot,
            correlation,
            rule,
            calendar: calendar.transpose().map_err(Error::Request)?,
            nodes: vec![StepTally::default(); steps.labels.names.len()],
            steps,
            edges: HashMap::default(),
            variants: HashMap::default(),
            irregularities: Irregularities::default(),
            current: Default::default(),
        })
    }

    pub fn add(&mut self, number: u32) {
        let (own, labels) = &mut self.current;
        self.steps.of(self.snapshot.instance(self.correlation, number).members(), own);
        let Some((first, last)) = own.first().zip(own.last()) else { return };
        let seconds = |[from, to]: [Time; 2]| match &self.calendar {
            Some(calendar) => calendar.seconds(from, to),
            None => to.seconds_since(from),
        };
        let between = |from: OptionalTime, to: OptionalTime| Some(seconds([from.get()?, to.get()?]));
        self.nodes[first.label as usize].starts += 1;
        self.nodes[last.label as usize].ends += 1;
        self.irregularities.add(own);
        for step in own.iter() {
            let occurrences = &mut self.nodes[step.label as usize].occurrences;
            occurrences.add(number, step.work().map(seconds), between(step.start, step.end));
        }
        for (step, next) in own.iter().zip(&own[1..]) {
            let wait = step.wait_for(next).map(seconds);
            self.edges.entry((step.label, next.label)).or_default().add(number, wait, between(step.leaves, next.start));
            self.nodes[next.label as usize].wait_before.add(wait);
        }
        labels.clear();
        labels.extend(own.iter().map(|step| step.label));
        let variant = match self.variants.get_mut(labels) {
            Some(known) => known,
            None => self.variants.entry(labels.clone()).or_default(),
        };
        let membership = self.snapshot.membership(self.correlation);
        let (start, end) = (membership.start(number), membership.end(number));
        variant.add(number, between(start, end.latest(membership.finish(number))), between(start, end));
    }

    /// The nodes are in order; the edges and variants are not.
    pub fn finish(self) -> Flow {
        let names = &self.steps.labels.names;
        let mut nodes: Vec<_> = (0..).zip(self.nodes).filter(|(_, tally)| tally.occurrences.count > 0).collect();
        nodes.sort_by_key(|(label, tally)| (Reverse(tally.occurrences.count), names.get(*label)));
        let mut place = vec![0; names.len()];
        nodes.iter().enumerate().for_each(|(index, (label, _))| place[*label as usize] = index);
        let node = |(label, StepTally { occurrences, wait_before, starts, ends }): (u32, StepTally)| {
            let work = occurrences.own.times();
            FlowNode {
                name: names.get(label).to_owned(),
                count: occurrences.count,
                instances: occurrences.instances,
                starts,
                ends,
                median_seconds: occurrences.between.times().median,
                work_median_seconds: work.median,
                work_mean_seconds: work.mean,
                work_total_seconds: work.total,
                repeats: occurrences.count - occurrences.instances,
                wait_before: wait_before.times(),
            }
        };
        let edge = |((from, to), occurrences): ((u32, u32), Occurrences)| {
            let wait = occurrences.own.times();
            FlowEdge {
                from: place[from as usize],
                to: place[to as usize],
                count: occurrences.count,
                instances: occurrences.instances,
                median_seconds: occurrences.between.times().median,
                wait_median_seconds: wait.median,
                wait_mean_seconds: wait.mean,
                wait_total_seconds: wait.total,
            }
        };
        let variant = |(labels, occurrences): (Vec<u32>, Occurrences)| Variant {
            digest: self.steps.digest(labels.iter().copied()),
            steps: labels.into_iter().map(|label| place[label as usize] as u32).collect(),
            count: occurrences.count,
            median_seconds: occurrences.between.times().median,
            elapsed: occurrences.own.times(),
        };
        let mut flow = Flow {
            instances: self.variants.values().map(|occurrences| occurrences.count).sum(),
            nodes: nodes.into_iter().map(node).collect(),
            edges: self.edges.into_iter().map(edge).collect(),
            variants: self.variants.into_iter().map(variant).collect(),
            notes: self.irregularities.notes(),
            rule: self.rule.clone(),
            noun: self.snapshot.spec(self.correlation).noun(),
        };
        if let Some(calendar) = self.calendar.filter(|_| !flow.edges.is_empty())
            && flow.total_wait() == 0.0
            && !flow.has_work()
        {
            flow.notes.push(format!("None of this time falls within the working hours of {}", calendar.name));
        }
        flow
    }
}

impl Irregularities {
    fn add(&mut self, steps: &[FlowStep]) {
        let mut busy_until = None;
        for step in steps {
            let Some([start, end]) = step.work() else {
                self.untimed += 1;
                continue;
            };
            self.reversed += u64::from(step.end < step.start);
            self.unfinished += u64::from(step.is_unfinished);
            self.overlapping += u64::from(busy_until.replace(end) > Some(start));
        }
    }

    fn notes(&self) -> Vec<String> {
        let statements = [
            (self.reversed, "with an end before the start: counted as taking no time"),
            (self.unfinished, "started and never completed: counted as taking no time"),
            (self.overlapping, "begun before the previous one had ended: counted as no wait"),
            (self.untimed, "without a time: left out of all times"),
        ];
        let made = statements.into_iter().filter(|(count, _)| *count > 0);
        made.map(|(count, statement)| format!("{} {statement}", counted(count, "step"))).collect()
    }
}
