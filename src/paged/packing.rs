//! The bytes of a page of numbers: their count, a header for each block, and then the blocks.
//!
//! A block holds each number as its steps above the least, in as few bits as the largest needs. So any one of them can
//! be read without the others.

use bitpacking::{BitPacker as _, BitPacker1x};
use tantivy_bitpacker::{BitPacker, BitUnpacker, compute_num_bits};

use super::page::{Bounds, Content};
use crate::event::MICROS_PER_SECOND;
use crate::event::deltas::Number;

pub(super) const BLOCK: usize = 128;
const WORD: usize = size_of::<u64>();
const HEADER: usize = 2 * WORD;
/// In a header, in place of the power of two that a step is.
const WHOLE_SECONDS: u8 = u8::MAX;

#[inline]
fn word_at(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(bytes[at..at + WORD].try_into().expect("the range is a word long"))
}

pub(super) fn count(page: &[u8]) -> usize {
    word_at(page, 0) as usize
}

#[derive(Clone, Copy, Default)]
pub(super) struct Block<'a> {
    /// One step below the least number, since the code 0 stands for none.
    origin: i64,
    step: i64,
    unpacker: BitUnpacker,
    codes: &'a [u8],
}

impl<'a> Block<'a> {
    #[inline]
    pub fn of(page: &'a [u8], number: usize) -> Self {
        let header = &page[WORD + number * HEADER..][..HEADER];
        let layout = word_at(header, WORD);
        let step = if layout as u8 == WHOLE_SECONDS { MICROS_PER_SECOND } else { 1 << (layout & 63) };
        let unpacker = BitUnpacker::new((layout >> 8) as u8);
        Self { origin: word_at(header, 0) as i64, step, unpacker, codes: &page[(layout >> 16) as usize..] }
    }

    #[inline]
    pub fn get<N: Number>(&self, place: usize) -> N {
        let code = self.unpacker.get(place as u32, self.codes) as i64;
        let bits = self.origin.wrapping_add(if N::IS_WIDE { code.wrapping_mul(self.step) } else { code });
        if N::IS_WIDE {
            return N::from_bits(std::hint::select_unpredictable(code == 0, N::NONE.to_bits(), bits));
        }
        // The compiler would make a branch of that choice here, which no processor could predict.
        let is_none = code.wrapping_sub(1) >> 63;
        N::from_bits(bits ^ ((bits ^ N::NONE.to_bits()) & is_none))
    }
}

impl<N: Number> Content for Vec<N> {
    fn pack(&self) -> (Vec<u8>, Bounds) {
        let mut page = vec![0; WORD + self.len().div_ceil(BLOCK) * HEADER];
        page[..WORD].copy_from_slice(&(self.len() as u64).to_le_bytes());
        page.reserve(self.len() * 2);
        let mut bounds = [i64::MAX, i64::MIN];
        for (number, block) in self.chunks(BLOCK).enumerate() {
            let (header, [least, greatest]) = pack_block(block, &mut page);
            page[WORD + number * HEADER..][..HEADER].copy_from_slice(header.map(u64::to_le_bytes).as_flattened());
            bounds = [bounds[0].min(least), bounds[1].max(greatest)];
        }
        // A code is read as a whole word.
        page.extend([0; WORD]);
        page.shrink_to_fit();
        (page, bounds)
    }

    fn unpack(page: &[u8]) -> Self {
        let mut numbers = Self::with_capacity(count(page));
        for first in (0..count(page)).step_by(BLOCK) {
            let block = Block::of(page, first / BLOCK);
            numbers.extend((0..BLOCK.min(count(page) - first)).map(|place| block.get::<N>(place)));
        }
        numbers
    }
}

/// Appends the codes, and returns the header.
fn pack_block<N: Number>(numbers: &[N], page: &mut Vec<u8>) -> ([u64; 2], Bounds) {
    let (start, least) = (page.len() as u64, numbers.iter().copied().min().unwrap_or(N::NONE));
    if least == N::NONE {
        return ([0, start << 16], [i64::MAX, i64::MIN]);
    }
    let or_least = |number: &N| if *number == N::NONE { least } else { *number };
    let greatest = numbers.iter().map(or_least).max().unwrap_or(least);
    let distance = |number: &N| or_least(number).to_bits().wrapping_sub(least.to_bits()) as u64;
    let (step, step_mark) = match N::IS_WIDE && greatest != least {
        true if numbers.iter().all(|number| distance(number) % MICROS_PER_SECOND as u64 == 0) => {
            (MICROS_PER_SECOND as u64, WHOLE_SECONDS)
        }
        true => {
            let zeros = numbers.iter().fold(0, |all, number| all | distance(number)).trailing_zeros();
            (1 << zeros, zeros as u8)
        }
        false => (1, 0),
    };
    // The divisors are spelled out, since the compiler divides quickly only by what it knows.
    let code = |number: &N| match step_mark {
        _ if *number == N::NONE => 0,
        _ if !N::IS_WIDE => distance(number) + 1,
        WHOLE_SECONDS => distance(number) / MICROS_PER_SECOND as u64 + 1,
        zeros => (distance(number) >> zeros) + 1,
    };
    let width = compute_num_bits(code(&greatest));
    if width <= 32 {
        let (mut codes, mut packed) = ([0; BLOCK], [0; BitPacker1x::BLOCK_LEN * 4]);
        codes.iter_mut().zip(numbers).for_each(|(slot, number)| *slot = code(number) as u32);
        for run in codes.chunks(BitPacker1x::BLOCK_LEN).take(numbers.len().div_ceil(BitPacker1x::BLOCK_LEN)) {
            let length = BitPacker1x::new().compress(run, &mut packed, width);
            page.extend_from_slice(&packed[..length]);
        }
    } else {
        let mut packer = BitPacker::new();
        let written = numbers.iter().try_for_each(|number| packer.write(code(number), width, page));
        written.and_then(|()| packer.close(page)).expect("memory can always be written");
    }
    let layout = start << 16 | u64::from(width) << 8 | u64::from(step_mark);
    ([(least.to_bits() as u64).wrapping_sub(step), layout], [least.to_bits(), greatest.to_bits()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_any_spread_come_back() {
        let mut random = fastrand::Rng::with_seed(1);
        let makers: [fn(&mut fastrand::Rng) -> i64; 8] = [
            |_| 7,
            |_| i64::MAX,
            |random| random.i64(..),
            |random| random.i64(..1 << 40) << 23,
            |random| [i64::MIN, -1, 0, i64::MAX - 1, i64::MAX][random.usize(..5)],
            |random| if random.bool() { i64::MAX } else { random.i64(-9..1 << 33) * MICROS_PER_SECOND + 5 },
            |random| random.i64(1000..1100),
            |random| [0, i64::from(u32::MAX) - 1, u32::MAX.into()][random.usize(..3)],
        ];
        for (make, length) in makers.iter().flat_map(|make| [0, 1, 33, 128, 1000].map(|length| (make, length))) {
            let wide: Vec<i64> = (0..length).map(|_| make(&mut random)).collect();
            let (page, [least, greatest]) = wide.pack();
            assert_eq!(Vec::<i64>::unpack(&page), wide);
            assert!(wide.iter().all(|number| *number == i64::MAX || (least..=greatest).contains(number)));
            let narrow: Vec<u32> = wide.iter().map(|&number| number as u32).collect();
            assert_eq!(Vec::<u32>::unpack(&narrow.pack().0), narrow);
        }
    }
}
