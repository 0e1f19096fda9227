//! Subgroup discovery: the conditions that go with an outcome, among a sample of cases.
//!
//! It knows nothing of archives or of words. A [`Sample`] becomes [`Feature`]s, each is scanned for its best condition,
//! what restates or follows the outcome is set aside, pairs are tried, and shadows are folded.

mod candidate;
mod condition;
mod consequence;
mod cuts;
mod extract;
mod feature;
mod pairs;
mod profile;
mod restatement;
mod sample;
mod scan;
mod select;
mod statistics;

use fixedbitset::FixedBitSet;

use self::candidate::{Candidate, Clause};
pub(super) use self::condition::{Condition, Constraint};
use self::consequence::Chronology;
pub(super) use self::cuts::{Ruler, natural_threshold, upper_threshold};
pub(super) use self::extract::features;
pub(super) use self::feature::{Feature, Subject};
pub(super) use self::profile::{Bin, BinName};
use self::restatement::Restatements;
pub(super) use self::sample::{Attribute, AttributeRole, Metric, Run, Sample, SampleEvent};
pub(super) use self::select::{Mined, Selected};
pub(super) use self::statistics::Counts;
use self::statistics::Statistics;
use crate::error::Result;
use crate::parallel::ParMap;
use crate::progress::Progress;

/// The chance of any finding at all, where the outcome was drawn at random.
pub(super) const FALSE_ALARM_RATE: f64 = 0.04;
/// With fewer cases than this on either side, or in a condition, nothing is said.
pub(super) const FEWEST_CASES: usize = 5;

/// What is to be explained.
pub(super) struct Outcome {
    /// The rows that have it.
    pub hits: FixedBitSet,
    /// A plain random sample among the rows, of which there are more on the rarer side than their share.
    pub representative: FixedBitSet,
    /// The share of all cases that have it.
    pub prevalence: f64,
    /// The attributes and metrics from which it is computed, if it is a number that the user chose.
    pub inputs: Vec<String>,
    /// For such a number, its value in each row.
    pub numbers: Option<Vec<f64>>,
}

/// One outcome among the features of one sample.
pub(super) struct Miner<'a> {
    sample: &'a Sample,
    features: &'a [Feature],
    outcome: &'a Outcome,
    statistics: Statistics,
    /// The evidence that a condition needs beyond its cost.
    bar: f64,
}

impl<'a> Miner<'a> {
    pub fn new(sample: &'a Sample, features: &'a [Feature], outcome: &'a Outcome, false_alarm_rate: f64) -> Self {
        Self { sample, features, outcome, statistics: Statistics::new(sample.len()), bar: -false_alarm_rate.ln() }
    }

    pub fn mine(&self, progress: &Progress) -> Result<Selected> {
        let (restatements, chronology, mut candidates) = self.singles();
        progress.check()?;
        let mut pairs = self.pairs(&candidates, progress)?;
        pairs.iter_mut().for_each(|pair| pair.is_consequence = chronology.follows(self, pair));
        candidates.extend(pairs);
        candidates.retain(|candidate| self.is_finding(candidate));
        Ok(self.select(candidates, &restatements, &chronology))
    }

    /// The score of the best single finding that is no part of the outcome. It tells which of several outcomes to take.
    pub fn promise(&self) -> f64 {
        let (restatements, _, mut singles) = self.singles();
        // Any common step adds a little time, which tells the longer half best and would always choose that.
        let is_common_step = |single: &Candidate| {
            self.family(single) == feature::Family::Step && single.counts.rows * 4 > self.sample.len()
        };
        singles.retain(|single| !(restatements.is_about_time && is_common_step(single)));
        let telling = singles.iter().filter(|single| single.may_be_cause() && self.is_finding(single));
        telling.map(|single| single.score).fold(0.0, f64::max)
    }

    /// The best condition of each feature that does not restate the outcome, however weak.
    fn singles(&self) -> (Restatements, Chronology, Vec<Candidate>) {
        let scope = self.scope(None);
        let best = |feature| Some(self.candidate(vec![self.scan(feature, &scope)?.clause]));
        let mut singles: Vec<Candidate> = (0..self.features.len()).par_map(best).flatten().collect();
        let restatements = Restatements::find(self, &singles);
        let chronology = Chronology::new(self, &restatements);
        singles.retain(|single| !restatements.features.contains(single.clauses[0].feature));
        singles.iter_mut().par_for_each(|single| {
            single.is_symptom = restatements.is_symptom(self, single);
            single.is_consequence = chronology.follows(self, single);
        });
        (restatements, chronology, singles)
    }

    /// Among millions, an effect can be certain and still too small to matter.
    fn is_finding(&self, candidate: &Candidate) -> bool {
        const LEAST_ODDS_RATIO: f64 = 1.4;
        const LEAST_SHARE_OF_RARER_SIDE: f64 = 0.005;
        let hits = self.outcome.hits.count_ones(..);
        candidate.score >= self.bar
            && candidate.counts.odds_ratio() >= LEAST_ODDS_RATIO
            && candidate.counts.excess() >= LEAST_SHARE_OF_RARER_SIDE * hits.min(self.sample.len() - hits) as f64
    }

    fn everything(&self) -> FixedBitSet {
        let mut rows = FixedBitSet::with_capacity(self.sample.len());
        rows.insert_range(..);
        rows
    }
}

pub(super) fn both(one: &FixedBitSet, other: &FixedBitSet) -> FixedBitSet {
    let mut rows = one.clone();
    rows.intersect_with(other);
    rows
}

pub(super) fn without(one: &FixedBitSet, other: &FixedBitSet) -> FixedBitSet {
    let mut rows = one.clone();
    rows.difference_with(other);
    rows
}

/// Jaccard's index: 1 for the same rows, 0 for none in common.
pub(super) fn overlap(one: &FixedBitSet, other: &FixedBitSet) -> f64 {
    one.intersection_count(other) as f64 / one.union_count(other).max(1) as f64
}
