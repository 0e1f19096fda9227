//! Features of what a case does: steps that are there, repeated, out of order or far apart.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::super::feature::{Feature, Observation, Sides, Subject};
use super::super::{FEWEST_CASES, Ruler, Run, Sample, both};
use crate::parallel::ParMap;
use crate::sorting::Arrange;

const MOST_STEPS: usize = 300;
/// Pairs of steps are many, so only the commonest steps are paired.
const MOST_PAIRED_STEPS: usize = 32;
const MOST_WAITS: usize = 60;

/// The events of one step in one case, by their places in it.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub row: u32,
    pub first: u16,
    pub last: u16,
    completions: u32,
    second_completion: u16,
}

pub(super) struct StepIndex<'a> {
    sample: &'a Sample,
    /// For each step, in the order of the rows.
    pub visits: Vec<Vec<Visit>>,
    /// The steps that enough cases have, the commonest first. Single events have none.
    pub common: Vec<usize>,
}

impl<'a> StepIndex<'a> {
    pub fn new(sample: &'a Sample) -> Self {
        let mut visits = vec![Vec::<Visit>::new(); sample.step_names.len()];
        for (index, event) in sample.events.iter().enumerate().filter(|_| !sample.is_of_events) {
            let (own, moment) = (&mut visits[event.step as usize], sample.moment(index));
            if own.last().is_none_or(|visit| visit.row != event.row) {
                own.push(Visit { row: event.row, first: moment, last: moment, completions: 0, second_completion: 0 });
            }
            let Some(visit) = own.last_mut() else { continue };
            visit.last = moment;
            visit.completions += u32::from(event.is_completion);
            if visit.completions < 2 || (visit.completions == 2 && event.is_completion) {
                visit.second_completion = moment;
            }
        }
        let mut common: Vec<usize> = (0..visits.len()).filter(|&step| visits[step].len() >= FEWEST_CASES).collect();
        common.arrange_by_key(|&step| Reverse(visits[step].len()));
        common.truncate(MOST_STEPS);
        Self { sample, visits, common }
    }

    pub fn name(&self, step: usize) -> String {
        self.sample.step_names[step].clone()
    }

    fn rows_of(&self, step: usize) -> FixedBitSet {
        let mut rows = FixedBitSet::with_capacity(self.sample.len());
        rows.extend(self.visits[step].iter().map(|visit| visit.row as usize));
        rows
    }

    pub fn presence_and_repeats(&self) -> Vec<Feature> {
        let rows = self.sample.len();
        let of_step = |&step: &usize| {
            let (visits, mut everything) = (&self.visits[step], FixedBitSet::with_capacity(rows));
            everything.insert_range(..);
            let firsts = visits.iter().map(|visit| (visit.row, visit.first));
            // Among the cases that have the step, so that repeating it is told from merely having it.
            let count = |visit: &Visit| (visit.row, f64::from(visit.completions.max(1)), visit.second_completion);
            let counts: Vec<Observation<f64>> = visits.iter().map(count).collect();
            let repeats =
                Feature::ordered(Subject::Repeats(self.name(step)), rows, &counts, Ruler::Number, Sides::Above);
            Feature::flag(Subject::Step(self.name(step)), everything, firsts).into_iter().chain(repeats)
        };
        self.common.iter().par_map(of_step).flatten().collect()
    }

    /// The visits of two steps in each case that has both.
    fn together(&self, one: usize, other: usize) -> impl Iterator<Item = (Visit, Visit)> {
        let mut others = self.visits[other].iter().peekable();
        self.visits[one].iter().filter_map(move |own| {
            while others.next_if(|other| other.row < own.row).is_some() {}
            Some((*own, *others.next_if(|other| other.row == own.row)?))
        })
    }

    pub fn orders(&self) -> Vec<Feature> {
        const MOST_SHARE: f64 = 0.6;
        let steps = &self.common[..self.common.len().min(MOST_PAIRED_STEPS)];
        let pairs = steps.iter().flat_map(|&one| steps.iter().map(move |&other| (one, other)));
        let feature = |(early, late): (usize, usize)| {
            let inverted = self.together(early, late).filter(|(early, late)| early.first < late.last);
            let domain = both(&self.rows_of(early), &self.rows_of(late));
            let subject = Subject::Order(self.name(early), self.name(late));
            Feature::flag(subject, domain, inverted.map(|(early, late)| (early.row, late.first.max(early.first))))
                .filter(|found| found.entries.len() as f64 <= MOST_SHARE * found.domain.count_ones(..) as f64)
        };
        pairs.filter(|(one, other)| one != other).par_map(feature).flatten().collect()
    }

    /// Between steps that follow each other directly in enough cases.
    pub fn waits(&self) -> Vec<Feature> {
        let (runs, mut followers) = (&self.sample.runs, HashMap::<(u32, u32), usize>::default());
        for pair in runs.iter().flat_map(|runs| runs.windows(2)) {
            *followers.entry((pair[0].step, pair[1].step)).or_default() += 1;
        }
        let mut pairs = Vec::from_iter(followers.into_iter().filter(|(_, count)| *count >= 2 * FEWEST_CASES));
        pairs.arrange_by_key(|&(pair, count)| (Reverse(count), pair));
        pairs.truncate(MOST_WAITS);
        let feature = |((from, to), _): ((u32, u32), usize)| {
            let mut spanning = 0;
            let observe = |(early, late): (Visit, Visit)| {
                let own = &runs[early.row as usize];
                let seconds = wait(own, from, to)?;
                spanning += usize::from(seconds >= 0.9 * (own[own.len() - 1].start - own[0].end));
                Some((early.row, seconds, if late.first > early.first { late.first } else { late.last }))
            };
            let seen: Vec<Observation<f64>> = self.together(from as usize, to as usize).filter_map(observe).collect();
            let subject = Subject::Wait(self.name(from as usize), self.name(to as usize));
            let mut feature = Feature::ordered(subject, runs.len(), &seen, Ruler::Span, Sides::Either)?;
            // A wait that fills nearly every case is its duration by another name.
            if spanning * 10 >= self.sample.len() * 9 {
                feature.inputs.extend(["duration", "elapsed"].map(str::to_owned));
            }
            Some(feature)
        };
        pairs.into_iter().par_map(feature).flatten().collect()
    }
}

/// From the end of the first `from` to the start of the next `to`.
fn wait(runs: &[Run], from: u32, to: u32) -> Option<f64> {
    let early = runs.iter().position(|run| run.step == from)?;
    let late = early + 1 + runs[early + 1..].iter().position(|run| run.step == to)?;
    Some((runs[late].start - runs[early].end).max(0.0))
}
