//! The best condition on one feature: one pass counts the hits of each code, and the rest works on those counts.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use super::cuts::Cut;
use super::feature::{Feature, Shape, Sides};
use super::{Clause, Counts, FEWEST_CASES, Miner, both};
use crate::sorting::Arrange;

const MOST_VALUES: usize = 8;
/// Neighbouring thresholds pick nearly the same rows, so they count as at most so many tries, and ranges likewise.
const DISTINCT_THRESHOLDS: usize = 16;
const DISTINCT_RANGES: usize = 400;
/// The parts of a feature's risk that go to its usual conditions and to the others: ranges, sets and exceptions.
const USUAL: f64 = 0.6;
const UNUSUAL: f64 = 0.4;

/// The rows among which a scan looks.
pub(super) struct Scope {
    rows: FixedBitSet,
    hits: FixedBitSet,
    /// For each row: 0 in the scope, 1 for a hit in it, and 2 outside.
    classes: Vec<u8>,
}

pub(super) struct Scanned {
    pub clause: Clause,
    /// Within the scope.
    pub counts: Counts,
    /// Its gain minus its cost.
    pub merit: f64,
}

/// The counts of one feature in one scope, and the best condition so far.
struct Scan<'a> {
    miner: &'a Miner<'a>,
    number: usize,
    feature: &'a Feature,
    /// For each code, how many rows of that and of the earlier codes there are, and how many hits. It begins with zeros.
    running: Vec<[usize; 2]>,
    /// Of no rows, among the domain.
    none: Counts,
    best: Option<Scanned>,
}

impl Miner<'_> {
    /// `None` for all rows.
    pub(super) fn scope(&self, rows: Option<&FixedBitSet>) -> Scope {
        let rows = rows.cloned().unwrap_or_else(|| self.everything());
        let (hits, mut classes) = (both(&rows, &self.outcome.hits), vec![2; rows.len()]);
        rows.ones().for_each(|row| classes[row] = u8::from(hits.contains(row)));
        Scope { rows, hits, classes }
    }

    pub(super) fn scan(&self, number: usize, scope: &Scope) -> Option<Scanned> {
        let feature = &self.features[number];
        let [all_rows, all_hits] = [&scope.rows, &scope.hits].map(|rows| rows.intersection_count(&feature.domain));
        if all_hits == 0 || all_hits == all_rows {
            return None;
        }
        let mut by_code = vec![[0_u32; 4]; feature.code_count()];
        for entry in &feature.entries {
            by_code[entry.code as usize][usize::from(scope.classes[entry.row as usize] & 3)] += 1;
        }
        let mut running = vec![[0, 0]];
        for [others, hits, ..] in by_code {
            let [rows_before, hits_before] = running[running.len() - 1];
            running.push([rows_before + (others + hits) as usize, hits_before + hits as usize]);
        }
        let none = Counts { rows: 0, hits: 0, all_rows, all_hits };
        let mut scan = Scan { miner: self, number, feature, running, none, best: None };
        match &feature.shape {
            Shape::Flag => scan.flag(),
            Shape::Nominal(_) => scan.values(scope),
            Shape::Ordered { cuts, sides, .. } => scan.thresholds(cuts, *sides),
            Shape::Hours => scan.hours(),
        }
        scan.best
    }
}

impl Scan<'_> {
    fn counts(&self, codes: Range<usize>) -> Counts {
        let ([rows_before, hits_before], [rows, hits]) = (self.running[codes.start], self.running[codes.end]);
        Counts { rows: rows - rows_before, hits: hits - hits_before, ..self.none }
    }

    fn gain(&self, counts: Counts) -> f64 {
        if counts.rows >= FEWEST_CASES { self.miner.statistics.gain(counts) } else { 0.0 }
    }

    /// `tries` is how many conditions like it there are, divided by their share of the feature's risk.
    fn offer(&mut self, codes: impl IntoIterator<Item = usize>, is_negated: bool, counts: Counts, tries: f64) {
        let (gain, cost) = (self.gain(counts), self.feature.cost + tries.ln());
        if gain > 0.0 && self.best.as_ref().is_none_or(|best| gain - cost > best.merit) {
            let codes = codes.into_iter().map(|code| code as u16).collect();
            let clause = Clause { feature: self.number, codes, is_negated, cost };
            self.best = Some(Scanned { clause, counts, merit: gain - cost });
        }
    }

    fn flag(&mut self) {
        let counts = self.counts(0..1);
        self.offer([0], false, counts, 2.0);
        self.offer([0], true, counts.complement(), 2.0);
    }

    /// One value, all but one, or the few that stand out most.
    fn values(&mut self, scope: &Scope) {
        let count = self.feature.code_count();
        let by_gain = |gain: &dyn Fn(Counts) -> f64| {
            let gains = (0..count).map(|code| (gain(self.counts(code..code + 1)), code));
            let mut gains: Vec<_> = gains.filter(|(gain, _)| *gain > 0.0).collect();
            gains.arrange_by(|a, b| b.0.total_cmp(&a.0));
            Vec::from_iter(gains.into_iter().map(|(_, code)| code).take(MOST_VALUES))
        };
        let (raised, lowered) = (by_gain(&|own| self.gain(own)), by_gain(&|own| self.gain(own.complement())));
        let (mut tries, mut counts, mut union) = (1.0, self.none, FixedBitSet::with_capacity(scope.rows.len()));
        for (size, &code) in (1..).zip(&raised) {
            let own = self.counts(code..code + 1);
            counts = Counts { rows: counts.rows + own.rows, hits: counts.hits + own.hits, ..own };
            if self.feature.has_several_per_row {
                union.union_with(&self.feature.rows_with(&[code as u16]));
                [counts.rows, counts.hits] = [&scope.rows, &scope.hits].map(|rows| rows.intersection_count(&union));
            }
            tries *= (count + 1 - size) as f64 / size as f64;
            let share = if size == 1 { USUAL } else { UNUSUAL / size as f64 };
            self.offer(raised[..size].iter().copied(), false, counts, tries / share);
            // Unions take a pass each, which is wasted once they have fallen far behind.
            let is_behind = self.best.as_ref().is_some_and(|best| best.clause.codes.len() + 1 < size);
            if self.feature.has_several_per_row && (is_behind || self.gain(own) < (count as f64).ln()) {
                break;
            }
        }
        if let Some(&code) = lowered.first() {
            self.offer([code], true, self.counts(code..code + 1).complement(), 2.0 * count as f64 / UNUSUAL);
        }
    }

    fn thresholds(&mut self, cuts: &[Cut], sides: Sides) {
        let end = cuts.len() + 1;
        let best_of = |ranges: &mut dyn Iterator<Item = Range<usize>>| {
            let gains = ranges.map(|range| (self.gain(self.counts(range.clone())), range));
            gains.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, range)| range)
        };
        let above = best_of(&mut (1..end).map(|first| first..end).filter(|_| sides != Sides::Below));
        let below = best_of(&mut (1..end).map(|last| 0..last).filter(|_| sides != Sides::Above));
        let between = best_of(&mut self.densest_ranges().filter(|_| sides == Sides::Any));
        let one_sided = (cuts.len().min(DISTINCT_THRESHOLDS) * 2) as f64 / USUAL;
        let two_sided = (cuts.len() * cuts.len() / 2).clamp(1, DISTINCT_RANGES) as f64 / UNUSUAL;
        for (range, tries) in [(above, one_sided), (below, one_sided), (between, two_sided)] {
            if let Some(range) = range.map(|range| self.rounded(range, cuts)) {
                self.offer(range.clone(), false, self.counts(range), tries);
            }
        }
    }

    /// For each of some rates, the inner range whose hits exceed it by most. The best range is such a one for some rate.
    fn densest_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let odds = self.none.all_hits as f64 / (self.none.all_rows - self.none.all_hits) as f64;
        [1.0, 1.2, 1.5, 1.9, 2.4, 3.2, 5.0, 10.0].into_iter().filter_map(move |factor| {
            let rate = odds * factor / (1.0 + odds * factor);
            let surplus = |edge: usize| self.running[edge][1] as f64 - rate * self.running[edge][0] as f64;
            let (mut lowest, mut best) = (1, None::<(f64, Range<usize>)>);
            for edge in 2..self.running.len() - 1 {
                let rise = surplus(edge) - surplus(lowest);
                if rise <= 0.0 {
                    lowest = edge;
                } else if best.as_ref().is_none_or(|(best, _)| rise > *best) {
                    best = Some((rise, lowest..edge));
                }
            }
            best.map(|(_, range)| range)
        })
    }

    /// Moves each end to a rounder cut nearby, where the evidence hardly prefers either.
    fn rounded(&self, range: Range<usize>, cuts: &[Cut]) -> Range<usize> {
        const REACH: usize = 4;
        const WEIGHT_OF_ROUNDNESS: f64 = 0.5;
        let best_near = |edge: usize, with: &dyn Fn(usize) -> Range<usize>| {
            let near = (edge.saturating_sub(REACH).max(1)..=cuts.len().min(edge + REACH))
                .filter(|&moved| !with(moved).is_empty() && (1..=cuts.len()).contains(&edge));
            let merit =
                |edge: usize| self.gain(self.counts(with(edge))) + WEIGHT_OF_ROUNDNESS * cuts[edge - 1].step.ln();
            near.max_by(|&a, &b| merit(a).total_cmp(&merit(b))).unwrap_or(edge)
        };
        let start = best_near(range.start, &|start| start..range.end);
        start..best_near(range.end, &|end| start..end)
    }

    fn hours(&mut self) {
        const DISTINCT_STRETCHES: f64 = 150.0;
        let is_used: Vec<bool> = (0..24).map(|hour| self.counts(hour..hour + 1).rows > 0).collect();
        for first in (0..24).filter(|&first| is_used[first]) {
            for end in (first + 1..first + 24).filter(|end| is_used[(end - 1) % 24]) {
                let counts =
                    if end <= 24 { self.counts(first..end) } else { self.counts(end - 24..first).complement() };
                self.offer((first..end).map(|hour| hour % 24), false, counts, DISTINCT_STRETCHES);
            }
        }
    }
}
