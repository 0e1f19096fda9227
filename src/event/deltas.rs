//! Serializes a run of numbers as differences, which are small for times, offsets and line numbers.

use serde::{Deserialize, Deserializer, Serializer};

use super::OptionalTime;

/// A number that survives the trip through `i64`.
pub(crate) trait Number: Copy + Ord + Send + Sync {
    /// The largest, which often stands for none, far from all others.
    const NONE: Self;
    const IS_WIDE: bool = size_of::<Self>() == size_of::<i64>();

    fn to_bits(self) -> i64;
    fn from_bits(bits: i64) -> Self;
}

macro_rules! numbers {
    ($($integer:ty),*) => {$(
        impl Number for $integer {
            const NONE: Self = Self::MAX;

            fn to_bits(self) -> i64 {
                self as i64
            }

            fn from_bits(bits: i64) -> Self {
                bits as Self
            }
        }
    )*};
}

numbers!(u8, u32, u64, i64, usize);

impl Number for OptionalTime {
    const NONE: Self = Self::NONE;

    fn to_bits(self) -> i64 {
        self.0
    }

    fn from_bits(bits: i64) -> Self {
        Self(bits)
    }
}

pub(crate) fn serialize<S: Serializer, N: Number>(numbers: &[N], serializer: S) -> Result<S::Ok, S::Error> {
    let mut previous = 0;
    serializer.collect_seq(numbers.iter().map(|number| {
        let bits = number.to_bits();
        bits.wrapping_sub(std::mem::replace(&mut previous, bits))
    }))
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>, N: Number>(deserializer: D) -> Result<Vec<N>, D::Error> {
    let mut sum = 0_i64;
    let accumulate = |delta| {
        sum = sum.wrapping_add(delta);
        N::from_bits(sum)
    };
    let mut numbers: Vec<N> = Vec::<i64>::deserialize(deserializer)?.into_iter().map(accumulate).collect();
    numbers.shrink_to_fit();
    Ok(numbers)
}
