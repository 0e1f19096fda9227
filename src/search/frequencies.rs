//! Lifts events to their instances, counting how many each of those has.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use crate::bits::WORD_BITS;
use crate::correlate::{Membership, SPARE_SLOTS};
use crate::event::Position;
use crate::progress::Progress;

/// Fewer events than one for so many instances visit only their own, so that a long list of ids stays quick.
pub(super) const RARE: usize = 256;

pub(super) struct Frequencies {
    /// The instances that have any.
    pub holders: FixedBitSet,
    /// A byte for each instance keeps them near the processor. Empty for rare events.
    bytes: Vec<u8>,
    /// What is not counted there.
    carried: BTreeMap<u32, u32>,
}

impl Frequencies {
    /// `runs` have `count` events together. Once `progress` is cancelled, only some of them count.
    pub fn new(
        membership: &Membership,
        runs: impl Iterator<Item: Borrow<Vec<Position>>>,
        count: usize,
        progress: &Progress,
    ) -> Self {
        let (instances, runs) = (membership.number_count(), runs.take_while(|_| !progress.is_cancelled()));
        let (mut bytes, mut carried) = (Vec::new(), BTreeMap::new());
        if count * RARE < instances {
            runs.for_each(|run| membership.visit_slots(run.borrow(), |slot| *carried.entry(slot).or_default() += 1));
        } else {
            bytes = vec![0; instances + SPARE_SLOTS];
            runs.for_each(|run| count_run(membership, run.borrow(), &mut bytes, &mut carried));
            bytes.truncate(instances);
        }
        carried.split_off(&(instances as u32));
        let mut holders = FixedBitSet::with_capacity_and_blocks(instances, bytes.chunks(WORD_BITS).map(not_zero));
        holders.extend(carried.keys().map(|&instance| instance as usize));
        Self { holders, bytes, carried }
    }

    /// For each of these instances, which ascend.
    pub fn of(&self, instances: &[u32]) -> Vec<u32> {
        let byte = |&instance: &u32| self.bytes.get(instance as usize).map_or(0, |&count| u32::from(count));
        let (mut counts, Some((&first, &last))) =
            (Vec::from_iter(instances.iter().map(byte)), instances.first().zip(instances.last()))
        else {
            return Vec::new();
        };
        for (instance, more) in self.carried.range(first..=last) {
            instances
                .binary_search(instance)
                .into_iter()
                .for_each(|index| counts[index] = counts[index].saturating_add(*more));
        }
        counts
    }

    /// The instances with their counts, if the events were rare.
    pub fn if_rare(&self) -> Option<&BTreeMap<u32, u32>> {
        self.bytes.is_empty().then_some(&self.carried)
    }
}

fn count_run(membership: &Membership, events: &[Position], bytes: &mut [u8], carried: &mut BTreeMap<u32, u32>) {
    membership.visit_slots(events, |slot| {
        let count = &mut bytes[slot as usize];
        *count = count.wrapping_add(1);
        if *count == 0 {
            carry(carried, slot);
        }
    });
}

#[cold]
#[inline(never)]
fn carry(carried: &mut BTreeMap<u32, u32>, slot: u32) {
    let more = carried.entry(slot).or_default();
    *more = more.saturating_add(1 << u8::BITS);
}

/// A bit for each byte that is not zero.
#[inline]
fn not_zero(bytes: &[u8]) -> usize {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
    // The product has the highest bit of each byte in its own highest byte.
    const GATHER: u64 = 0x0002_0408_1020_4081;
    let of_eight = |eight: u64| ((((eight & LOW_BITS) + LOW_BITS) | eight) & !LOW_BITS).wrapping_mul(GATHER) >> 56;
    let (whole, rest) = bytes.as_chunks();
    let last = rest.iter().rev().fold(0, |bits, byte| bits << 1 | usize::from(*byte > 0));
    whole.iter().rev().fold(last, |bits, eight| bits << 8 | of_eight(u64::from_le_bytes(*eight)) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_byte_that_is_not_zero_gives_its_bit() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in (0..=WORD_BITS).cycle().take(2000) {
            let bytes = Vec::from_iter((0..length).map(|_| [0, 0, 1, 0x7f, 0x80, 0xff][random.usize(..6)]));
            let bits = bytes.iter().enumerate().map(|(bit, byte)| usize::from(*byte > 0) << bit);
            assert_eq!(not_zero(&bytes), bits.sum::<usize>());
        }
    }
}
