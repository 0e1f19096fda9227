//! The bytes of a page. They are read only after their checksum was, so unpacking cannot fail.

use bitpacking::{BitPacker, BitPacker4x};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::compression::{compress, decompress};
use crate::event::deltas::Number;
use crate::event::{Interner, MICROS_PER_SECOND, TextPool};

const BLOCK: usize = BitPacker4x::BLOCK_LEN;
const CHECKED: &str = "the page has passed its checksum";

pub(crate) trait Content: Default + Send + Sync {
    fn write(&self) -> Vec<u8>;
    fn read(bytes: &[u8]) -> Self;
}

/// Compressed only where that leaves a quarter, since most pages are read faster than they would be inflated.
/// The last byte tells which.
pub(super) fn pack(content: &impl Content) -> Vec<u8> {
    let plain = content.write();
    let compressed = compress(&plain).ok().filter(|bytes| bytes.len() * 4 < plain.len());
    let (is_compressed, mut bytes) = (compressed.is_some(), compressed.unwrap_or(plain));
    bytes.push(is_compressed.into());
    bytes
}

pub(super) fn unpack<C: Content>(bytes: &[u8]) -> C {
    match bytes.split_last().expect(CHECKED) {
        (0, plain) => C::read(plain),
        (_, compressed) => C::read(&decompress(compressed).expect(CHECKED)),
    }
}

/// Content whose serde form is quick enough.
trait Plain: Serialize + DeserializeOwned + Default + Send + Sync {}

impl Plain for TextPool {}
impl Plain for Interner {}

impl<P: Plain> Content for P {
    fn write(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("texts and numbers always serialize")
    }

    fn read(bytes: &[u8]) -> Self {
        postcard::from_bytes(bytes).expect(CHECKED)
    }
}

/// Each block of numbers is bit-packed as steps above its least, the low halves and then the high ones.
#[derive(Serialize, Deserialize)]
struct Frame {
    count: usize,
    /// Has the code 0, because the largest number often stands for none, far from all others.
    largest: i64,
    step: i64,
    /// The least number, and the bits of each half.
    blocks: Vec<(i64, [u8; 2])>,
}

impl<N: Number> Content for Vec<N> {
    fn write(&self) -> Vec<u8> {
        let largest = self.iter().map(|number| number.to_bits()).max().unwrap_or(0);
        let is_whole_seconds = |number: &N| number.to_bits() == largest || number.to_bits() % MICROS_PER_SECOND == 0;
        let step = if self.iter().all(is_whole_seconds) { MICROS_PER_SECOND } else { 1 };
        let (packer, mut frame) = (BitPacker4x::new(), Frame { count: self.len(), largest, step, blocks: Vec::new() });
        let (mut packed, mut buffer) = (Vec::new(), [0; BLOCK * 4]);
        for block in self.chunks(BLOCK) {
            let least = block.iter().map(|number| number.to_bits()).min().unwrap_or(0);
            let mut halves = [[0_u32; BLOCK]; 2];
            for (index, number) in block.iter().enumerate().filter(|(_, number)| number.to_bits() != largest) {
                let distance = number.to_bits().abs_diff(least);
                let code = if step == 1 { distance } else { distance / MICROS_PER_SECOND as u64 } + 1;
                (halves[0][index], halves[1][index]) = (code as u32, (code >> 32) as u32);
            }
            let widths = halves.each_ref().map(|half| {
                let width = packer.num_bits(half);
                let length = packer.compress(half, &mut buffer, width);
                packed.extend_from_slice(&buffer[..length]);
                width
            });
            frame.blocks.push((least, widths));
        }
        [postcard::to_stdvec(&frame).expect("numbers always serialize"), packed].concat()
    }

    fn read(bytes: &[u8]) -> Self {
        let (Frame { count, largest, step, blocks }, mut packed) = postcard::take_from_bytes(bytes).expect(CHECKED);
        let (packer, mut halves) = (BitPacker4x::new(), [[0_u32; BLOCK]; 2]);
        let mut numbers = Self::with_capacity(blocks.len() * BLOCK);
        for (least, widths) in blocks {
            for (half, width) in halves.iter_mut().zip(widths) {
                packed = &packed[packer.decompress(packed, half, width)..];
            }
            let origin = least.wrapping_sub(step);
            let codes = halves[0].iter().zip(&halves[1]).map(|(&low, &high)| i64::from(low) | i64::from(high) << 32);
            let number = |code: i64, distance: i64| {
                N::from_bits(if code == 0 { largest } else { origin.wrapping_add(distance) })
            };
            // Two loops, since only the one without a product runs on vectors.
            match step {
                1 => numbers.extend(codes.map(|code| number(code, code))),
                _ => numbers.extend(codes.map(|code| number(code, code.wrapping_mul(step)))),
            }
        }
        numbers.truncate(count);
        numbers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_any_spread_come_back() {
        let mut random = fastrand::Rng::with_seed(1);
        let makers: [fn(&mut fastrand::Rng) -> i64; 5] = [
            |_| 7,
            |random| random.i64(..),
            |random| [i64::MIN, -1, 0, i64::MAX - 1, i64::MAX][random.usize(..5)],
            |random| if random.bool() { i64::MAX } else { random.i64(-9..1 << 33) * MICROS_PER_SECOND },
            |random| random.i64(1000..1100),
        ];
        for (make, length) in makers.iter().flat_map(|make| [0, 1, 128, 1000].map(|length| (make, length))) {
            let numbers: Vec<i64> = (0..length).map(|_| make(&mut random)).collect();
            assert_eq!(unpack::<Vec<i64>>(&pack(&numbers)), numbers);
        }
    }
}
