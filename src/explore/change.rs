//! Whether something has become more or less frequent by more than chance would make it.

/// A share must change by this factor to be worth telling.
const LEAST_FACTOR: f64 = 1.5;
/// Chance reaches this value of the G-test once in a thousand times.
const LEAST_SURPRISE: f64 = 10.8;
/// A thing is gone only if its earlier share would have given so many.
const FEWEST_EXPECTED: f64 = 3.0;

/// How a pattern or a value differs from the events that it is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// Those others do not have it.
    New,
    /// Its share is at least half as large again.
    MoreOften,
    /// Only those others have it, and often enough that it is missed.
    Gone,
    /// Its share has fallen by a third or more.
    LessOften,
    /// Any difference is small, or could be chance.
    Same,
}

/// How many have something, and of how many.
pub(super) type Share = (u64, u64);

pub(super) fn fraction((count, total): Share) -> f64 {
    count as f64 / total.max(1) as f64
}

/// The G-test's statistic for two shares.
pub(super) fn surprise(before: Share, now: Share) -> f64 {
    let pooled = fraction((before.0 + now.0, before.1 + now.1));
    let term = |seen: u64, expected: f64| if seen == 0 { 0.0 } else { seen as f64 * (seen as f64 / expected).ln() };
    let side =
        |(count, total): Share| term(count, total as f64 * pooled) + term(total - count, total as f64 * (1.0 - pooled));
    2.0 * (side(before) + side(now))
}

impl Change {
    pub(super) fn between(before: Share, now: Share) -> Self {
        let (earlier, later) = (fraction(before), fraction(now));
        match (before.0, now.0) {
            (0, 1..) => Self::New,
            (_, 0) if earlier * now.1 as f64 >= FEWEST_EXPECTED || now.1 == 0 => Self::Gone,
            _ if surprise(before, now) < LEAST_SURPRISE => Self::Same,
            _ if later >= earlier * LEAST_FACTOR => Self::MoreOften,
            _ if earlier >= later * LEAST_FACTOR => Self::LessOften,
            _ => Self::Same,
        }
    }

    /// In the analyst's words.
    pub fn name(self) -> &'static str {
        ["new", "more often", "gone", "less often", "as before"][self as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_must_be_both_large_and_unlikely() {
        let change = |before, now| Change::between((before, 10_000), (now, 1000));
        let found = [change(0, 1), change(100, 40), change(10, 3), change(5000, 600), change(1000, 20)];
        assert_eq!(found, [Change::New, Change::MoreOften, Change::Same, Change::Same, Change::LessOften]);
        assert_eq!([change(100, 0), change(2, 0)], [Change::Gone, Change::Same]);
    }
}
