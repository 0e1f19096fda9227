//! A list of numbers in pages.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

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
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    #[inline]
    pub fn page(&self, page: usize) -> &[N] {
        self.pages[page].get()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<N> {
        (index < self.len).then(|| self[index])
    }

    pub fn iter(&self) -> impl Iterator<Item = N> + Clone {
        self.pages.iter().flat_map(Page::get).copied()
    }

    #[inline]
    pub fn push(&mut self, number: N) {
        let (page, place) = self.locate(self.len);
        if place == 0 {
            self.pages.push(Page::default());
        }
        self.pages[page].get_mut().push(number);
        self.len += 1;
    }

    /// The page of an index, and its place there.
    #[inline]
    fn locate(&self, index: usize) -> (usize, usize) {
        (index >> self.shift, index & ((1 << self.shift) - 1))
    }

    pub fn extend(&mut self, numbers: impl IntoIterator<Item = N>) {
        numbers.into_iter().for_each(|number| self.push(number));
    }

    /// Adds `filler` until there are `len` numbers.
    pub fn grow(&mut self, len: usize, filler: N) {
        self.extend(std::iter::repeat_n(filler, len.saturating_sub(self.len)));
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.pages.iter_mut().for_each(|page| pages.push(page));
    }
}

impl<N: Number> Index<usize> for Paged<N> {
    type Output = N;

    #[inline]
    fn index(&self, index: usize) -> &N {
        let (page, place) = self.locate(index);
        &self.page(page)[place]
    }
}

/// The page then counts as changed.
impl<N: Number> IndexMut<usize> for Paged<N> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut N {
        let (page, place) = self.locate(index);
        &mut self.pages[page].get_mut()[place]
    }
}
