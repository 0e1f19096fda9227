//! Two conditions together. The best single ones are seeds, and within each seed every other feature is scanned.

use fixedbitset::FixedBitSet;

use super::feature::Family;
use super::{Candidate, Clause, Counts, Miner, overlap};
use crate::error::Result;
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::sorting::Arrange;

const MOST_SEEDS: usize = 16;
/// Many steps often say one thing, and would leave no seed for the attributes.
const MOST_SEEDS_OF_A_FAMILY: usize = 8;
/// Beside all attributes, so many of the best other features are partners.
const MOST_OTHER_PARTNERS: usize = 60;
const PARTNERS_OF_A_SEED: usize = 2;
/// What each clause must add within the other.
const LEAST_GAIN_OF_A_PART: f64 = 4.0;
/// A part with this share of its pair's evidence explains the outcome alone. It goes first, and the pair only refines it.
const NEARLY_ALONE: f64 = 2.0 / 3.0;

impl Miner<'_> {
    /// Only pairs that say more than either of their parts.
    pub(super) fn pairs(&self, singles: &[Candidate], progress: &Progress) -> Result<Vec<Candidate>> {
        let mut usable: Vec<&Candidate> =
            singles.iter().filter(|single| single.may_be_cause() && self.family(single) != Family::Total).collect();
        usable.arrange_by(|a, b| b.rank.total_cmp(&a.rank));
        let is_partner = |&(place, single): &(usize, &&Candidate)| {
            place < MOST_OTHER_PARTNERS || matches!(self.family(single), Family::Attribute | Family::Start)
        };
        let partners: Vec<usize> =
            usable.iter().enumerate().filter(is_partner).map(|(_, single)| single.clauses[0].feature).collect();
        let grown =
            self.seeds(&usable).into_iter().par_map(|seed| progress.check().map(|()| self.grow(seed, &partners)));
        let mut pairs: Vec<Candidate> = grown.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();

        let features = |pair: &Candidate| {
            let [one, other] = [0, 1].map(|part| pair.clauses[part].feature);
            (one.min(other), one.max(other))
        };
        let best_part = |pair: &Candidate| {
            let is_part =
                |single: &&&Candidate| pair.clauses.iter().any(|own| own.feature == single.clauses[0].feature);
            usable.iter().filter(is_part).map(|single| single.rank).fold(f64::MIN, f64::max)
        };
        pairs.retain(|pair| pair.rank > best_part(pair));
        pairs.arrange_by(|a, b| features(a).cmp(&features(b)).then(b.rank.total_cmp(&a.rank)));
        pairs.dedup_by_key(|pair| features(pair));
        for pair in &mut pairs {
            let part = best_part(pair);
            if part >= NEARLY_ALONE * pair.rank {
                pair.rank = part.next_down();
            }
        }
        Ok(pairs)
    }

    /// That of its first clause.
    pub(super) fn family(&self, candidate: &Candidate) -> Family {
        self.features[candidate.clauses[0].feature].family()
    }

    fn seeds<'c>(&self, best_first: &[&'c Candidate]) -> Vec<&'c Candidate> {
        let mut seeds: Vec<&Candidate> = Vec::new();
        for &single in best_first {
            let relatives = seeds.iter().filter(|seed| self.family(seed) == self.family(single)).count();
            let is_new = || seeds.iter().all(|seed| overlap(&seed.rows, &single.rows) < 0.97);
            if seeds.len() < MOST_SEEDS && relatives < MOST_SEEDS_OF_A_FAMILY && is_new() {
                seeds.push(single);
            }
        }
        seeds
    }

    fn grow(&self, seed: &Candidate, partners: &[usize]) -> Vec<Candidate> {
        let (scope, key) = (self.scope(Some(&seed.rows)), self.features[seed.clauses[0].feature].key());
        let others = partners.iter().filter(|&&partner| self.features[partner].key() != key);
        let mut found: Vec<_> = others.filter_map(|&partner| self.scan(partner, &scope)).collect();
        found.retain(|partner| self.statistics.gain(partner.counts) >= LEAST_GAIN_OF_A_PART);
        found.arrange_by(|a, b| b.merit.total_cmp(&a.merit));
        let best = found.into_iter().take(PARTNERS_OF_A_SEED);
        best.filter_map(|partner| self.refine([seed.clauses[0].clone(), partner.clause])).collect()
    }

    /// The seed's best condition by itself need not be the best beside its partner, so each is chosen again in turn.
    fn refine(&self, mut clauses: [Clause; 2]) -> Option<Candidate> {
        let rows = |clause: &Clause| clause.rows(&self.features[clause.feature]);
        let mut best = self.candidate(clauses.to_vec());
        for (chosen, fixed) in [(0, 1), (1, 0)] {
            let Some(found) = self.scan(clauses[chosen].feature, &self.scope(Some(&rows(&clauses[fixed])))) else {
                break;
            };
            if found.clause == clauses[chosen] {
                break;
            }
            clauses[chosen] = found.clause;
            best = std::cmp::max_by(best, self.candidate(clauses.to_vec()), |a, b| a.rank.total_cmp(&b.rank));
        }
        let adds_within = |part: FixedBitSet| {
            let among = super::both(&part, &best.domain);
            self.statistics.gain(Counts::of(&best.rows, &self.outcome.hits, &among)) >= LEAST_GAIN_OF_A_PART
        };
        let is_whole = best.clauses.iter().map(rows).all(adds_within);
        best.clauses.arrange_by_key(|clause| clause.feature);
        is_whole.then_some(best)
    }
}
