//! A list of numbers in pages.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::{Page, Pages};
use crate::event::deltas::Number;

/// Tests have small pages, so that a few events fill many.
pub(crate) const PAGE_SIZE: usize = if cfg!(debug_assertions) { 1 << 6 } else { 1 << 14 };

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Paged<N> {
    pages: Vec<Page<Vec<N>>>,
    len: usize,
}

impl<N> Default for Paged<N> {
    fn default() -> Self {
        Self { pages: Vec::new(), len: 0 }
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
        if self.len.is_multiple_of(PAGE_SIZE) {
            self.pages.push(Page::default());
        }
        self.pages[self.len / PAGE_SIZE].get_mut().push(number);
        self.len += 1;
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
        &self.page(index / PAGE_SIZE)[index % PAGE_SIZE]
    }
}

/// The page then counts as changed.
impl<N: Number> IndexMut<usize> for Paged<N> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut N {
        &mut self.pages[index / PAGE_SIZE].get_mut()[index % PAGE_SIZE]
    }
}
