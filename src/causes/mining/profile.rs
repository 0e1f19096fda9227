//! How often the outcome occurs within a condition and beside it: the bars of a finding's chart.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;

use super::feature::{Feature, Shape, Subject};
use super::{Candidate, Clause, Condition, Counts, FEWEST_CASES, Miner, both, without};
use crate::sorting::Arrange;

const MOST_VALUES: usize = 7;
const STRETCHES: usize = 12;

pub(in crate::causes) enum BinName {
    Condition(Condition),
    /// The rows outside the finding, or outside the other bins.
    Others,
    /// Whether the first and the second condition of a pair hold.
    Pair([bool; 2]),
}

pub(in crate::causes) struct Bin {
    pub name: BinName,
    /// Among all cases, as far as the sample tells.
    pub rate: f64,
    pub is_within: bool,
    /// Whether it is all of the finding, whose rate is then counted and need not be estimated.
    pub is_whole: bool,
}

impl Miner<'_> {
    pub(super) fn profile(&self, candidate: &Candidate) -> Vec<Bin> {
        let bins = match &candidate.clauses[..] {
            [only] => self.bins_of_feature(only),
            pair => {
                let rows = Vec::from_iter(pair.iter().map(|own| own.rows(&self.features[own.feature])));
                let cell = |sides: [bool; 2]| {
                    let narrow = |cell, (own, holds)| if holds { both(&cell, own) } else { without(&cell, own) };
                    (BinName::Pair(sides), rows.iter().zip(sides).fold(candidate.domain.clone(), narrow))
                };
                [[true, true], [true, false], [false, true], [false, false]].map(cell).into()
            }
        };
        let bin = |(name, rows): (BinName, FixedBitSet)| {
            let counts = Counts::of(&rows, &self.outcome.hits, &self.everything());
            let (is_within, is_whole) = (rows.is_subset(&candidate.rows), rows == candidate.rows);
            (counts.rows >= FEWEST_CASES).then(|| Bin { name, rate: self.true_rate(counts), is_within, is_whole })
        };
        bins.into_iter().filter_map(bin).collect()
    }

    /// Either side of the outcome may have been sampled more thinly than the other. `counts` are among all rows.
    pub(super) fn true_rate(&self, Counts { rows, hits, all_rows, all_hits }: Counts) -> f64 {
        let among_hits = hits as f64 / all_hits as f64 * self.outcome.prevalence;
        let among_others = (rows - hits) as f64 / (all_rows - all_hits) as f64 * (1.0 - self.outcome.prevalence);
        among_hits / (among_hits + among_others).max(f64::MIN_POSITIVE)
    }

    fn bins_of_feature(&self, clause: &Clause) -> Vec<(BinName, FixedBitSet)> {
        let feature = &self.features[clause.feature];
        let mut sizes = vec![0; feature.code_count()];
        feature.entries.iter().for_each(|entry| sizes[entry.code as usize] += 1);
        let all = 0..feature.code_count() as u16;
        let groups: Vec<Vec<u16>> = match (&feature.shape, &feature.subject) {
            (Shape::Flag, _) => {
                let rows = clause.rows(feature);
                let others = without(&feature.domain, &rows);
                return vec![
                    (BinName::Condition(feature.condition(&[0], clause.is_negated)), rows),
                    (BinName::Others, others),
                ];
            }
            (Shape::Hours, _) | (_, Subject::Weekday { .. }) => all.map(|code| vec![code]).collect(),
            (Shape::Nominal(_), _) => {
                let mut codes = Vec::from_iter(all);
                codes.arrange_by_key(|code| (!clause.codes.contains(code), Reverse(sizes[*code as usize])));
                codes.into_iter().take(MOST_VALUES.max(clause.codes.len())).map(|code| vec![code]).collect()
            }
            (Shape::Ordered { .. }, _) => stretches(feature, &sizes, &clause.codes),
        };
        let bin = |codes: &Vec<u16>| (BinName::Condition(feature.condition(codes, false)), feature.rows_with(codes));
        let mut bins = Vec::from_iter(groups.iter().map(bin));
        bins.push((BinName::Others, without(&feature.domain, &feature.rows_with(&groups.concat()))));
        bins
    }
}

/// Runs of codes with about equally many rows, none of which crosses an end of `chosen`.
fn stretches(feature: &Feature, sizes: &[usize], chosen: &[u16]) -> Vec<Vec<u16>> {
    let (codes, width) = (Vec::from_iter(0..sizes.len() as u16), feature.entries.len().div_ceil(STRETCHES));
    let size = |code: &u16| sizes[*code as usize];
    let divide = |side: &[u16]| {
        let total = side.iter().map(size).sum::<usize>().max(1);
        let (parts, mut before) = ((total + width / 2) / width, 0);
        let part = |code: &u16| {
            before += size(code);
            ((before - size(code).div_ceil(2)) * parts / total, *code)
        };
        let placed = Vec::from_iter(side.iter().map(part));
        Vec::from_iter(placed.chunk_by(|a, b| a.0 == b.0).map(|run| Vec::from_iter(run.iter().map(|own| own.1))))
    };
    codes.chunk_by(|a, b| chosen.contains(a) == chosen.contains(b)).flat_map(divide).collect()
}
