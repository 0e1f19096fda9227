//! A condition on one feature or on two, with its evidence.

use fixedbitset::FixedBitSet;

use super::feature::Feature;
use super::{Counts, Miner, without};

/// The parts of the risk of a false alarm that go to single conditions and to pairs.
const RISK_BY_SIZE: [f64; 2] = [0.6, 0.4];

/// A row has one of these codes or, if it is negated, an answer and none of them.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Clause {
    pub feature: usize,
    /// A stretch of an ordered feature, or of the hours, is listed from its first code to its last.
    pub codes: Vec<u16>,
    pub is_negated: bool,
    /// The logarithm of how many conditions like it were tried, on this feature and on the others.
    pub cost: f64,
}

impl Clause {
    pub(super) fn rows(&self, feature: &Feature) -> FixedBitSet {
        let rows = feature.rows_with(&self.codes);
        if self.is_negated { without(&feature.domain, &rows) } else { rows }
    }
}

#[derive(Clone)]
pub(super) struct Candidate {
    /// All of them hold.
    pub clauses: Vec<Clause>,
    pub rows: FixedBitSet,
    /// The rows that have an answer for each clause.
    pub domain: FixedBitSet,
    /// Within the domain.
    pub counts: Counts,
    /// Its evidence minus its cost. Bonferroni's correction, with more of the risk spent on simple conditions.
    pub score: f64,
    /// The score among all rows, if that is higher, so that conditions with different domains can be ranked.
    pub rank: f64,
    /// It tells where the time goes, when time is what is to be explained.
    pub is_symptom: bool,
    /// It comes after the outcome.
    pub is_consequence: bool,
}

impl Candidate {
    pub(super) fn may_be_cause(&self) -> bool {
        !self.is_symptom && !self.is_consequence
    }
}

impl Miner<'_> {
    pub(super) fn candidate(&self, clauses: Vec<Clause>) -> Candidate {
        let (mut rows, mut domain) = (self.everything(), self.everything());
        for clause in &clauses {
            let feature = &self.features[clause.feature];
            rows.intersect_with(&clause.rows(feature));
            domain.intersect_with(&feature.domain);
        }
        // A pair is the same in either order.
        let share = RISK_BY_SIZE[clauses.len() - 1] * clauses.len() as f64;
        let cost = clauses.iter().map(|clause| clause.cost).sum::<f64>() - share.ln();
        let counts = Counts::of(&rows, &self.outcome.hits, &domain);
        let score = self.statistics.evidence(counts) - cost;
        let rank = score.max(self.statistics.evidence(self.overall(counts)) - cost);
        Candidate { clauses, rows, domain, counts, score, rank, is_symptom: false, is_consequence: false }
    }

    /// The same condition, compared with all other rows.
    pub(super) fn overall(&self, counts: Counts) -> Counts {
        Counts { all_rows: self.sample.len(), all_hits: self.outcome.hits.count_ones(..), ..counts }
    }
}
