//! Sizes that tests make small, so that a few events fill many pages and take many steps.

use std::ops::Range;
use std::sync::OnceLock;

/// A power of two, fixed when it is first read: from its environment variable, or else as shipped.
pub struct Size {
    /// The environment variable.
    pub variable: &'static str,
    shipped: usize,
    /// The size is 2 to this power.
    exponent: OnceLock<u32>,
}

/// How many numbers a page holds. Derived files with another size are rebuilt.
pub static PAGE_SIZE: Size = Size::new("EVENTCLOUD_PAGE_SIZE", 1 << 14);
/// What one step of a temporal query makes of so many events still fits the processor's cache.
pub static STEP_EVENTS: Size = Size::new("EVENTCLOUD_STEP_EVENTS", 1 << 16);

/// Expressions are evaluated for this many hits at a time, whose values and events then stay in the processor's cache.
pub(crate) const VECTOR: usize = 1 << 10;
/// The columns of the database are loaded for at most so many parts of the hits in turn. Each may need all batches.
pub(crate) const MOST_LOADS: usize = 16;

impl Size {
    const fn new(variable: &'static str, shipped: usize) -> Self {
        Self { variable, shipped, exponent: OnceLock::new() }
    }

    /// The size. The compiler sees that it is a power of two, and divides by shifting.
    #[inline]
    pub fn get(&self) -> usize {
        1 << self.exponent_or(self.shipped)
    }

    /// Like [`get`](Self::get), with another default than the shipped one. A test cannot safely set its own environment.
    pub fn get_or(&self, default: usize) -> usize {
        1 << self.exponent_or(default)
    }

    #[inline]
    fn exponent_or(&self, default: usize) -> u32 {
        let given = || std::env::var(self.variable).ok()?.parse().ok();
        *self.exponent.get_or_init(|| given().unwrap_or(default).clamp(1 << 3, 1 << 24).ilog2())
    }
}

/// How many events or instances one core takes at once in a pass. A pass can be cancelled after each such segment.
fn segment_size(numbers: usize) -> usize {
    let share = (numbers / (4 * rayon::current_num_threads())).next_power_of_two();
    share.clamp(PAGE_SIZE.get(), PAGE_SIZE.get() * 16).max(crate::bits::WORD_BITS)
}

/// The segments of so many events or instances, in order. There is always one.
pub(crate) fn segments(numbers: usize) -> impl DoubleEndedIterator<Item = Range<usize>> {
    let size = segment_size(numbers);
    (0..numbers.div_ceil(size).max(1)).map(move |segment| segment * size..numbers.min((segment + 1) * size))
}
