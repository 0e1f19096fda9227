//! Sets of small numbers, beyond what `FixedBitSet` has.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::tuning::segments;

pub(crate) const WORD_BITS: usize = usize::BITS as usize;

/// The members within `range`, which begins at a multiple of [`WORD_BITS`] and ends at one or with the set.
pub(crate) fn ones_in(set: &FixedBitSet, range: Range<usize>) -> Vec<u32> {
    let end = range.end.div_ceil(WORD_BITS).min(set.as_slice().len());
    let words = set.as_slice().get(range.start / WORD_BITS..end).unwrap_or_default();
    let mut ones = Vec::with_capacity(words.iter().map(|word| word.count_ones() as usize).sum());
    for (index, &word) in words.iter().enumerate().filter(|(_, word)| **word != 0) {
        let (first, mut left) = ((range.start + index * WORD_BITS) as u32, word);
        ones.extend((0..word.count_ones()).map(|_| {
            let one = first + left.trailing_zeros();
            left &= left - 1;
            one
        }));
    }
    ones
}

/// The numbers below `len` that pass a test. Once `progress` is cancelled, they are only some of those.
///
/// `tester` makes the test for one segment, with cursors of its own, unless it knows that none there passes.
pub(crate) fn numbers_where<T: FnMut(usize) -> bool>(
    len: usize,
    progress: &Progress,
    tester: impl Fn(Range<usize>) -> Option<T> + Sync,
) -> FixedBitSet {
    let mut passing = FixedBitSet::with_capacity(len);
    let words = segments(len).next().map_or(1, |first| first.len().div_ceil(WORD_BITS).max(1));
    passing.as_mut_slice().chunks_mut(words).zip(segments(len)).par_for_each(|(words, numbers)| {
        let Some(mut test) = tester(numbers.clone()).filter(|_| !progress.is_cancelled()) else { return };
        for (word, first) in words.iter_mut().zip(numbers.step_by(WORD_BITS)) {
            *word = (0..WORD_BITS.min(len - first)).fold(0, |word, bit| word | usize::from(test(first + bit)) << bit);
        }
    });
    passing
}

/// The places of the numbers that pass. It has no branch on the test, for one that no processor could predict.
#[inline]
pub(crate) fn places_where(numbers: &[u32], test: impl Fn(u32) -> bool) -> Vec<u32> {
    let (mut places, mut kept) = (vec![0; numbers.len()], 0);
    for (place, &number) in (0..).zip(numbers) {
        places[kept] = place;
        kept += usize::from(test(number));
    }
    places.truncate(kept);
    places
}

/// Every `step`th member, from the first on. Words without one are not looked into.
pub(crate) fn every_nth(set: &FixedBitSet, step: usize) -> impl Iterator<Item = u32> {
    let mut skipped = 0_usize;
    set.as_slice().iter().enumerate().flat_map(move |(index, &word)| {
        let (count, first) = (word.count_ones() as usize, skipped);
        skipped = first.checked_sub(count).unwrap_or_else(|| step - 1 - (count - first - 1) % step);
        let nth = move |place| (0..place).fold(word, |left, _| left & (left - 1)).trailing_zeros();
        (first..count).step_by(step).map(move |place| (index * WORD_BITS) as u32 + nth(place))
    })
}

/// A set that tells how many members come before each.
pub(crate) struct RankedSet {
    pub members: FixedBitSet,
    /// For each word of the set.
    before: Vec<u32>,
}

impl RankedSet {
    pub fn new(members: FixedBitSet) -> Self {
        let count = |total: &mut u32, word: &usize| Some(std::mem::replace(total, *total + word.count_ones()));
        Self { before: members.as_slice().iter().scan(0, count).collect(), members }
    }

    /// `None` for a number that is no member.
    #[inline]
    pub fn rank(&self, number: usize) -> Option<usize> {
        let (word, bit) = (*self.members.as_slice().get(number / WORD_BITS)?, 1 << (number % WORD_BITS));
        (word & bit != 0).then(|| (self.before[number / WORD_BITS] + (word & (bit - 1)).count_ones()) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sets_are_made_sampled_and_ranked_like_plain_lists() {
        let mut random = fastrand::Rng::with_seed(5);
        for (len, share) in [(0, 1), (63, 1), (64, 2), (1000, 3), (70_001, 50)] {
            let plain = Vec::from_iter((0..len).filter(|_| random.usize(..share) == 0));
            let set = numbers_where(len, &Progress::default(), |_| Some(|own| plain.binary_search(&own).is_ok()));
            assert!(segments(len).flat_map(|numbers| ones_in(&set, numbers)).map(|own| own as usize).eq(plain.clone()));
            for step in [1, 2, 7, 64, 200] {
                assert!(every_nth(&set, step).map(|own| own as usize).eq(plain.iter().copied().step_by(step)));
            }
            let ranked = RankedSet::new(set);
            assert!((0..len).all(|number| ranked.rank(number) == plain.binary_search(&number).ok()));
        }
    }
}
