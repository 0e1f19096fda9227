//! The exact median of very many lengths of time, of which few are kept.

use crate::expr::Total;

/// Some lengths of time, summed up in seconds. Each figure is `None` if there are none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Times {
    pub median: Option<f64>,
    pub mean: Option<f64>,
    pub total: Option<f64>,
}

/// Only those strictly between two limits are kept, and the others counted. At first that spares the zeros.
#[derive(Clone)]
pub(super) struct Lengths {
    limits: [f64; 2],
    below: usize,
    at_limits: [usize; 2],
    between: Vec<f64>,
    count: usize,
    total: Total,
}

impl Default for Lengths {
    fn default() -> Self {
        let (limits, total) = ([0.0, f64::INFINITY], Total::default());
        Self { limits, below: 0, at_limits: [0; 2], between: Vec::new(), count: 0, total }
    }
}

impl Lengths {
    /// One that is negative counts as none at all.
    #[inline]
    pub fn add(&mut self, seconds: Option<f64>) {
        let (Some(seconds), [low, high]) = (seconds.map(|seconds| seconds.max(0.0)), self.limits) else { return };
        self.count += 1;
        self.below += usize::from(seconds < low);
        self.at_limits[0] += usize::from(seconds == low);
        self.at_limits[1] += usize::from((seconds == high) & (seconds != low));
        if seconds > 0.0 {
            self.total.add(seconds);
        }
        if (low < seconds) & (seconds < high) {
            self.between.push(seconds);
        }
    }

    /// Both have the same limits.
    pub fn absorb(&mut self, later: Self) {
        (self.count, self.below) = (self.count + later.count, self.below + later.below);
        self.at_limits = [0, 1].map(|side| self.at_limits[side] + later.at_limits[side]);
        self.between.extend(later.between);
        self.total.merge(&later.total);
    }

    /// Empty, with limits between which the median most likely lies if these are a sample.
    pub fn narrowed(&mut self) -> Self {
        // Six standard errors of the median's place.
        let (middle, margin) = (self.count / 2, 3 * self.count.isqrt() + 1);
        let low = middle.checked_sub(margin).and_then(|place| self.nth(place));
        Self { limits: [low.unwrap_or(0.0), self.nth(middle + margin).unwrap_or(f64::INFINITY)], ..Self::default() }
    }

    /// In ascending order. `None` if it lies outside the limits.
    fn nth(&mut self, place: usize) -> Option<f64> {
        let Some(place) = place.checked_sub(self.below)?.checked_sub(self.at_limits[0]) else {
            return Some(self.limits[0]);
        };
        match place.checked_sub(self.between.len()) {
            None => Some(*self.between.select_nth_unstable_by(place, f64::total_cmp).1),
            Some(place) => (place < self.at_limits[1]).then_some(self.limits[1]),
        }
    }

    /// `None` if a sample has misled, so that the median lies outside the limits.
    pub fn times(mut self) -> Option<Times> {
        let Some(last) = self.count.checked_sub(1) else { return Some(Times::default()) };
        let (lower, upper, total) = (self.nth(last / 2)?, self.nth(self.count / 2)?, self.total.rounded());
        Some(Times {
            median: Some(lower + (upper - lower) / 2.0),
            mean: Some(total / self.count as f64),
            total: Some(total),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expr::percentile;

    fn of(mut lengths: Lengths, seconds: impl Iterator<Item = f64>) -> Lengths {
        seconds.for_each(|own| lengths.add(Some(own)));
        lengths
    }

    #[test]
    fn a_sample_spares_most_lengths_and_never_gives_a_wrong_median() {
        let mut random = fastrand::Rng::with_seed(3);
        for (count, distinct) in [(1, 1), (2, 9), (5001, 2), (5000, 7), (40_000, 1 << 30)] {
            let mut all = Vec::from_iter((0..count).map(|_| f64::from(random.u32(..distinct))));
            let empty = of(Lengths::default(), all.iter().copied().step_by(10)).narrowed();
            let mut lengths = of(empty.clone(), all[..count / 3].iter().copied());
            lengths.absorb(of(empty, all[count / 3..].iter().copied()));
            assert!(count < 10_000 || lengths.between.len() < count / 5);
            assert_eq!(lengths.times().unwrap().median, percentile(&mut all, 50.0));
        }
        let misled = of(Lengths::default(), (0..1000).map(f64::from)).narrowed();
        assert_eq!(of(misled, (0..9000).map(f64::from)).times(), None);
    }
}
