//! Evidence from tables of two by two. All of it is in nats: minus the logarithm of a chance.

use fixedbitset::FixedBitSet;

use super::{both, without};

/// How many rows a condition holds and how many of them are hits, beside the same for all that it is compared among.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::causes) struct Counts {
    pub rows: usize,
    pub hits: usize,
    pub all_rows: usize,
    pub all_hits: usize,
}

impl Counts {
    pub fn of(rows: &FixedBitSet, hits: &FixedBitSet, among: &FixedBitSet) -> Self {
        let rows = both(rows, among);
        Self {
            rows: rows.count_ones(..),
            hits: rows.intersection_count(hits),
            all_rows: among.count_ones(..),
            all_hits: among.intersection_count(hits),
        }
    }

    /// Hits and others within the condition, then outside it.
    fn cells(self) -> [usize; 4] {
        let outside = self.all_hits - self.hits;
        [self.hits, self.rows - self.hits, outside, self.all_rows - self.rows - outside]
    }

    /// The other side of the condition.
    pub fn complement(self) -> Self {
        Self { rows: self.all_rows - self.rows, hits: self.all_hits - self.hits, ..self }
    }

    pub fn rate(self) -> f64 {
        self.hits as f64 / self.rows.max(1) as f64
    }

    pub(super) fn is_raised(self) -> bool {
        self.hits * self.all_rows > self.all_hits * self.rows
    }

    /// How many more hits it has than at the rate of the others.
    pub fn excess(self) -> f64 {
        self.hits as f64 - self.rows as f64 * self.complement().rate()
    }

    pub(super) fn odds_ratio(self) -> f64 {
        let [a, b, c, d] = self.cells().map(|count| count as f64 + 0.5);
        a * d / (b * c)
    }

    /// Newcombe's 95% interval for the rate within the condition minus that outside it, from their Wilson intervals.
    pub fn rate_difference(self) -> [f64; 2] {
        const Z: f64 = 1.96;
        let [(one, [one_low, one_high]), (other, [other_low, other_high])] = [self, self.complement()].map(|side| {
            let (total, rate) = (side.rows.max(1) as f64, side.rate());
            let centre = rate + Z * Z / (2.0 * total);
            let margin = Z * (rate * (1.0 - rate) / total + Z * Z / (4.0 * total * total)).sqrt();
            (rate, [centre - margin, centre + margin].map(|end| end / (1.0 + Z * Z / total)))
        });
        [
            one - other - (one - one_low).hypot(other_high - other),
            one - other + (one_high - one).hypot(other - other_low),
        ]
    }
}

pub(super) struct Statistics {
    ln_factorial: Vec<f64>,
    n_ln_n: Vec<f64>,
}

impl Statistics {
    pub fn new(rows: usize) -> Self {
        let logarithms = || (0..=rows).map(|n| (n.max(1) as f64).ln());
        let running_sum = |sum: &mut f64, term: f64| {
            *sum += term;
            Some(*sum)
        };
        Self {
            ln_factorial: logarithms().scan(0.0, running_sum).collect(),
            n_ln_n: logarithms().enumerate().map(|(n, logarithm)| n as f64 * logarithm).collect(),
        }
    }

    /// The logarithm of the likelihood ratio for any dependence. It is quick, and orders conditions as `evidence` does.
    #[inline]
    pub fn dependence(&self, counts: Counts) -> f64 {
        let term = |count: usize| self.n_ln_n[count];
        let Counts { rows, all_rows, all_hits, .. } = counts;
        let margins = term(rows) + term(all_rows - rows) + term(all_hits) + term(all_rows - all_hits);
        let [a, b, c, d] = counts.cells();
        term(a) + term(b) + term(c) + term(d) - margins + term(all_rows)
    }

    /// Like `dependence`, but zero unless the hits are more frequent within the condition.
    #[inline]
    pub fn gain(&self, counts: Counts) -> f64 {
        if counts.is_raised() { self.dependence(counts) } else { 0.0 }
    }

    /// The share of the uncertainty about the hits that the condition removes.
    pub fn explained(&self, counts: Counts) -> f64 {
        let perfect = Counts { rows: counts.all_hits, hits: counts.all_hits, ..counts };
        self.gain(counts) / self.dependence(perfect).max(f64::MIN_POSITIVE)
    }

    /// Fisher's exact test: how unlikely at least so many hits are within the condition, if they fall at random.
    pub fn evidence(&self, counts: Counts) -> f64 {
        if !counts.is_raised() {
            return 0.0;
        }
        let choose = |n: usize, k: usize| self.ln_factorial[n] - self.ln_factorial[k] - self.ln_factorial[n - k];
        let [a, b, c, d] = counts.cells();
        let exactly = choose(a + b, a) + choose(c + d, c) - choose(counts.all_rows, counts.all_hits);
        let (mut term, mut tail) = (1.0, 1.0);
        for more in 0..b.min(c) {
            term *= ((b - more) * (c - more)) as f64 / ((a + more + 1) * (d + more + 1)) as f64;
            tail += term;
            if term < 1e-9 {
                break;
            }
        }
        -exactly - f64::ln(tail)
    }
}

/// Splits the rows into those that agree on each of the conditions.
pub(super) fn strata<'a>(
    rows: &FixedBitSet,
    conditions: impl IntoIterator<Item = &'a FixedBitSet>,
) -> Vec<FixedBitSet> {
    conditions.into_iter().fold(vec![rows.clone()], |strata, condition| {
        let halves = strata.iter().flat_map(|stratum| [both(stratum, condition), without(stratum, condition)]);
        halves.filter(|half| !half.is_clear()).collect()
    })
}

/// Cochran, Mantel and Haenszel's test that two sets go together within strata, as half its chi-square.
/// It is negative where they avoid each other.
pub(super) fn association(one: &FixedBitSet, other: &FixedBitSet, strata: &[FixedBitSet]) -> f64 {
    let (mut surplus, mut variance) = (0.0, 0.0);
    for counts in strata.iter().map(|stratum| Counts::of(one, other, stratum)).filter(|counts| counts.all_rows > 1) {
        let [rows, hits, all] = [counts.rows, counts.all_hits, counts.all_rows].map(|count| count as f64);
        surplus += counts.hits as f64 - rows * hits / all;
        variance += rows * (all - rows) * hits * (all - hits) / (all * all * (all - 1.0));
    }
    // Yates's correction, lest a row or two in a thin stratum count as evidence.
    let corrected = (surplus.abs() - 0.5).max(0.0);
    if variance > 0.0 { (corrected * corrected / variance / 2.0).copysign(surplus) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Newcombe (1998), table II, example (a): 56/70 against 48/80 gives 0.0524 to 0.3339.
    #[test]
    fn the_interval_is_newcombes() {
        let [low, high] = Counts { rows: 70, hits: 56, all_rows: 150, all_hits: 104 }.rate_difference();
        assert!((low - 0.0524).abs() < 5e-5 && (high - 0.3339).abs() < 5e-5, "{low} to {high}");
    }

    #[test]
    fn evidence_is_the_share_of_all_draws_that_are_as_extreme() {
        let statistics = Statistics::new(12);
        for (rows, hits, all_hits) in [(4, 3, 5), (6, 4, 4), (3, 2, 6), (7, 5, 7)] {
            let draws = (0_u32..1 << 12).filter(|draw| draw.count_ones() as usize == all_hits);
            let extreme = draws.clone().filter(|draw| (draw & ((1 << rows) - 1)).count_ones() as usize >= hits);
            let chance = extreme.count() as f64 / draws.count() as f64;
            assert!((statistics.evidence(Counts { rows, hits, all_rows: 12, all_hits }) + chance.ln()).abs() < 1e-9);
        }
    }
}
