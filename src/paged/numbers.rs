//! A list of numbers in pages.

use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use super::packing::{BLOCK, Block};
use super::page::{AnyPage, Form};
use super::{Page, Pages};
use crate::event::deltas::Number;
use crate::tuning::PAGE_SIZE;

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Paged<N> {
    pages: Vec<Page<Vec<N>>>,
    len: usize,
    /// A page holds 2 to this power. Each list has a copy, which is quicker to read than the setting.
    #[serde(skip, default = "page_shift")]
    shift: u32,
}

fn page_shift() -> u32 {
    PAGE_SIZE.get().ilog2()
}

impl<N> Default for Paged<N> {
    fn default() -> Self {
        Self { pages: Vec::new(), len: 0, shift: page_shift() }
    }
}

impl<N: Number> Paged<N> {
    /// For numbers that will not change.
    pub fn sealed(numbers: &[N]) -> Self {
        let mut list = Self::default();
        for run in numbers.chunks(PAGE_SIZE.get()) {
            list.extend_from_slice(run);
            list.pages.last_mut().into_iter().for_each(Page::seal);
        }
        list
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The page of an index, and its place there.
    #[inline]
    fn locate(&self, index: usize) -> (usize, usize) {
        (index >> self.shift, index & ((1 << self.shift) - 1))
    }

    /// Past the end, it is the number that stands for none.
    #[inline]
    pub fn at(&self, index: usize) -> N {
        if index >= self.len {
            return N::NONE;
        }
        let (page, place) = self.locate(index);
        match self.pages[page].form() {
            Form::Open(numbers) => numbers[place],
            Form::Sealed(bytes) => Block::of(bytes, place / BLOCK).get(place % BLOCK),
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<N> {
        (index < self.len).then(|| self.at(index))
    }

    #[inline]
    pub fn cursor(&self) -> Cursor<'_, N> {
        Cursor { list: self, first: 0, len: 0, open: &[], block: Block::default() }
    }

    #[inline]
    pub fn range(&self, range: Range<usize>) -> impl ExactSizeIterator<Item = N> + Clone {
        let mut cursor = self.cursor();
        range.map(move |index| cursor.at(index))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = N> + Clone {
        self.range(0..self.len)
    }

    /// Calls `visit` with the number at each index. For many that ascend, it is quicker than a cursor.
    #[inline(always)]
    pub fn visit_at(&self, mut indexes: &[u32], mut visit: impl FnMut(N)) {
        let mut cursor = self.cursor();
        while let Some(&index) = indexes.first() {
            cursor.seek(index as usize);
            // As copies these stay in registers.
            let Cursor { first, len, open, block, .. } = cursor;
            while let [index, rest @ ..] = indexes
                && let place = (*index as usize).wrapping_sub(first)
                && place < len
            {
                visit(if open.is_empty() { block.get(place) } else { open[place] });
                indexes = rest;
            }
        }
    }

    /// The number at each index.
    pub fn gather(&self, indexes: &[u32]) -> Vec<N> {
        let mut numbers = vec![N::NONE; indexes.len()];
        let mut slots = numbers.iter_mut();
        self.visit_at(indexes, |number| slots.next().into_iter().for_each(|slot| *slot = number));
        numbers
    }

    /// All numbers in `range` but those that stand for none lie within this, as bits. No page is read for it.
    pub fn bounds(&self, range: Range<usize>) -> RangeInclusive<i64> {
        let pages = self.pages.iter().take(range.end.div_ceil(1 << self.shift)).skip(range.start >> self.shift);
        let widened = |all: [i64; 2], own: [i64; 2]| [all[0].min(own[0]), all[1].max(own[1])];
        let [least, greatest] = pages.map(Page::bounds).fold([i64::MAX, i64::MIN], widened);
        least..=greatest
    }

    /// The first index in `range` whose number fails `is_before`, where all before it pass.
    pub fn partition_point(&self, Range { mut start, mut end }: Range<usize>, is_before: impl Fn(N) -> bool) -> usize {
        while start < end {
            let middle = start.midpoint(end);
            if is_before(self.at(middle)) { start = middle + 1 } else { end = middle }
        }
        start
    }

    /// Opens the number's page.
    #[inline]
    pub fn at_mut(&mut self, index: usize) -> &mut N {
        let (page, place) = self.locate(index);
        &mut self.pages[page].get_mut()[place]
    }

    /// The open last page, which has room.
    #[inline]
    fn tail(&mut self) -> &mut Vec<N> {
        let (page, place) = self.locate(self.len);
        if place == 0 {
            self.add_page();
        }
        self.pages[page].get_mut()
    }

    #[cold]
    fn add_page(&mut self) {
        // A list that has filled one page is likely to fill the next.
        let room = if self.pages.is_empty() { 0 } else { 1 << self.shift };
        self.pages.push(Page::of(Vec::with_capacity(room)));
    }

    /// How many numbers the last page takes before the next begins.
    fn room(&self) -> usize {
        (1 << self.shift) - self.locate(self.len).1
    }

    #[inline]
    pub fn push(&mut self, number: N) {
        self.tail().push(number);
        self.len += 1;
    }

    pub fn extend_from_slice(&mut self, mut numbers: &[N]) {
        while !numbers.is_empty() {
            let run;
            (run, numbers) = numbers.split_at(self.room().min(numbers.len()));
            self.tail().extend_from_slice(run);
            self.len += run.len();
        }
    }

    /// Adds `filler` until there are `len` numbers.
    #[inline]
    pub fn grow(&mut self, len: usize, filler: N) {
        while self.len < len {
            let count = self.room().min(len - self.len);
            self.tail().extend(std::iter::repeat_n(filler, count));
            self.len += count;
        }
    }

    /// Packs the full pages that lie within `range`, which then take a fraction of the memory.
    pub fn seal(&mut self, range: Range<usize>) {
        let pages = self.pages.iter_mut().take(range.end.min(self.len) >> self.shift);
        pages.skip(range.start >> self.shift).for_each(Page::seal);
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.pages.iter_mut().for_each(|page| pages.push(page));
    }
}

/// Reads any number of a list, and quickly those near the one before.
#[derive(Clone)]
pub(crate) struct Cursor<'a, N> {
    list: &'a Paged<N>,
    /// The indexes at hand, which are either `open` or in `block`.
    first: usize,
    len: usize,
    open: &'a [N],
    block: Block<'a>,
}

impl<'a, N: Number> Cursor<'a, N> {
    pub fn list(&self) -> &'a Paged<N> {
        self.list
    }

    /// Like [`Paged::at`].
    #[inline(always)]
    pub fn at(&mut self, index: usize) -> N {
        if index.wrapping_sub(self.first) >= self.len {
            self.seek(index);
        }
        let place = index - self.first;
        if self.open.is_empty() { self.block.get(place) } else { self.open[place] }
    }

    #[inline]
    fn seek(&mut self, index: usize) {
        let (list, (page, place)) = (self.list, self.list.locate(index));
        if index >= list.len {
            // A block without bits holds only none.
            (self.first, self.len, self.open, self.block) = (list.len, u32::MAX as usize, &[], Block::default());
            return;
        }
        match list.pages[page].form() {
            Form::Open(numbers) => (self.first, self.len, self.open) = (index - place, numbers.len(), numbers),
            Form::Sealed(bytes) => {
                self.first = index - place % BLOCK;
                self.len = BLOCK.min(1 << list.shift).min(list.len - self.first);
                (self.open, self.block) = (&[], Block::of(bytes, place / BLOCK));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_reads_alike_whichever_pages_are_sealed() {
        let (mut random, size) = (fastrand::Rng::with_seed(2), PAGE_SIZE.get());
        let (mut list, mut plain) = (Paged::default(), Vec::<u32>::new());
        for _ in 0..12 {
            let run = Vec::from_iter((0..random.usize(1..size)).map(|_| random.u32(..900)));
            list.extend_from_slice(&run);
            plain.extend(run);
            list.seal(random.usize(..plain.len())..plain.len());
            let changed = random.usize(..plain.len());
            (*list.at_mut(changed), plain[changed]) = (u32::MAX, u32::MAX);
        }
        assert!(list.iter().eq(plain.iter().copied()));
        let mut indexes = Vec::from_iter((0..5000).map(|_| random.u32(..plain.len() as u32 + 500)));
        indexes[..2500].sort_unstable();
        let mut cursor = list.cursor();
        for (index, gathered) in indexes.iter().map(|&index| index as usize).zip(list.gather(&indexes)) {
            let expected = plain.get(index).copied().unwrap_or(u32::MAX);
            assert_eq!([cursor.at(index), list.at(index), gathered], [expected; 3]);
            assert!(expected == u32::MAX || list.bounds(index..index + 1).contains(&expected.into()));
        }
    }
}
