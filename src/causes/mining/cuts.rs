//! The thresholds at which a number is tried. They are round, so that a finding says exactly what it tested.

const DAY: f64 = 86_400.0;
/// In seconds.
const ROUND_SPANS: [f64; 13] =
    [10.0 * DAY, 5.0 * DAY, DAY, 43_200.0, 21_600.0, 3600.0, 1800.0, 600.0, 300.0, 60.0, 30.0, 10.0, 5.0];
/// A log of this length is cut only at midnight.
const LONG_LOG: f64 = 30.0 * DAY;
/// Thresholds are chosen from so many of the numbers.
const MOST_SORTED: usize = 8000;

/// What a number measures, which decides what is round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::causes) enum Ruler {
    Number,
    /// 0 for false and 1 for true.
    Truth,
    /// Seconds.
    Span,
    /// Seconds since 1970.
    Clock,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::causes) struct Cut {
    pub at: f64,
    /// The largest round step of which it is a multiple.
    pub step: f64,
}

/// The roundest number above `low` and up to `high`.
pub(super) fn roundest(low: f64, high: f64, ruler: Ruler) -> Cut {
    let multiple = |step: f64| Cut { at: (high / step).floor() * step, step };
    let (spans, top) = match ruler {
        Ruler::Number | Ruler::Truth => (&[][..], low.abs().max(high.abs()).log10().ceil() as i32),
        Ruler::Span => (&ROUND_SPANS[..], 0),
        Ruler::Clock => (&ROUND_SPANS[2..], 0),
    };
    // Dividing by a power of ten gives the very number that its digits spell; multiplying by a tenth does not.
    let decimal = |(exponent, parts): (i32, f64)| match exponent {
        1.. => multiple(10_f64.powi(exponent) / parts),
        _ => {
            let per_unit = 10_f64.powi(-exponent) * parts;
            Cut { at: (high * per_unit + 1e-9).floor() / per_unit, step: 1.0 / per_unit }
        }
    };
    let decimals = (top - 15..=top).rev().flat_map(|exponent| [(exponent, 1.0), (exponent, 2.0)]).map(decimal);
    let mut rounded = spans.iter().copied().map(multiple).chain(decimals);
    rounded.find(|cut| low < cut.at && cut.at <= high).unwrap_or(Cut { at: high, step: high - low })
}

/// Ascending, about equally many numbers apart, and on both sides of any number that is common.
pub(super) fn cuts(numbers: &[f64], ruler: Ruler) -> Vec<Cut> {
    let cells = if ruler == Ruler::Clock { 1000 } else { 200 };
    let stride = numbers.len().div_ceil(MOST_SORTED).max(1);
    // One of each stretch, and not always its first, lest the stride meet a rhythm in the data.
    let pick = |(index, stretch): (usize, &[f64])| stretch[(index.wrapping_mul(0x9E37_79B9) >> 12) % stretch.len()];
    let mut sorted: Vec<f64> = numbers.chunks(stride).enumerate().map(pick).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
    let width = if runs.len() <= cells { 1 } else { sorted.len().div_ceil(cells) };
    let (mut found, mut low, mut passed) = (Vec::new(), sorted.first().copied().unwrap_or(0.0), 0);
    for pair in runs.windows(2) {
        passed += pair[0].len();
        if passed >= width || pair[1].len() >= width {
            found.push(roundest(low, pair[1][0], ruler));
            (low, passed) = (pair[1][0], 0);
        }
    }
    if ruler == Ruler::Clock && sorted.last().is_some_and(|last| last - sorted[sorted.len() / 100] >= LONG_LOG) {
        found.retain(|cut| cut.step >= DAY);
    }
    found
}

/// A round threshold that about this share of the ascending numbers reach. `None` if they are all equal.
pub(in crate::causes) fn upper_threshold(sorted: &[f64], share: f64, ruler: Ruler) -> Option<f64> {
    let at = |share: f64| sorted.get(((1.0 - share) * sorted.len() as f64) as usize).or(sorted.last()).copied();
    let (low, high) = (at(share * 1.03)?, at(share * 0.97)?);
    let above = || Some((low, *sorted.iter().find(|number| **number > low)?));
    let below = || Some((*sorted.iter().rfind(|number| **number < low)?, low));
    let (low, high) = (low < high).then_some((low, high)).or_else(above).or_else(below)?;
    Some(roundest(low, high, ruler).at)
}

/// The threshold between two distinct groups, if the ascending numbers fall into such (Otsu's method).
pub(in crate::causes) fn natural_threshold(sorted: &[f64], ruler: Ruler) -> Option<f64> {
    /// Of the variance, the split must explain more than it does of evenly spread numbers, which is three quarters.
    const DISTINCT: f64 = 0.8;
    let (count, mean) = (sorted.len(), sorted.iter().sum::<f64>() / sorted.len() as f64);
    let (mut below, mut best) = (0.0, (0.0, 0));
    for split in 1..count {
        below += sorted[split - 1] - mean;
        let explained = below * below * count as f64 / (split as f64 * (count - split) as f64);
        if explained > best.0 {
            best = (explained, split);
        }
    }
    let ((explained, split), total) = (best, sorted.iter().map(|number| (number - mean).powi(2)).sum::<f64>());
    // A few outliers are no group, and the large ones are the fewer.
    let is_group = (count / 100..=count / 2).contains(&(count - split));
    (is_group && explained > DISTINCT * total).then(|| roundest(sorted[split - 1], sorted[split], ruler).at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_is_the_roundest_number_in_its_gap() {
        let gaps = [(84.2, 86.9), (0.0, 1.0), (0.28, 0.31), (-7.0, 3.0), (1234.0, 1235.0), (-0.29, -0.22)];
        assert_eq!(gaps.map(|(low, high)| roundest(low, high, Ruler::Number).at), [85.0, 1.0, 0.3, 0.0, 1235.0, -0.25]);
        assert_eq!(roundest(1.9 * DAY, 2.2 * DAY, Ruler::Span).at, 2.0 * DAY);
    }

    #[test]
    fn only_two_distinct_groups_have_a_natural_threshold() {
        let even = Vec::from_iter((0..1000).map(f64::from));
        let parted = Vec::from_iter(even.iter().map(|&own| if own < 930.0 { own } else { own + 4000.0 }));
        let outlier = Vec::from_iter(even.iter().copied().chain([1e9]));
        let thresholds = [even, parted, outlier].map(|numbers| natural_threshold(&numbers, Ruler::Number));
        assert_eq!(thresholds, [None, Some(4000.0), None]);
    }

    #[test]
    fn a_common_number_is_cut_off_from_its_neighbours() {
        let numbers: Vec<f64> = (0..3000).map(|n| f64::from(n - 2000).max(0.0)).collect();
        assert_eq!(cuts(&numbers, Ruler::Number)[0].at, 1.0);
        assert_eq!(upper_threshold(&numbers, 0.5, Ruler::Number), Some(1.0));
        assert_eq!(upper_threshold(&[4.0; 9], 0.5, Ruler::Number), None);
    }
}
