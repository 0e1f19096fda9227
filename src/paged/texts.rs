//! Texts in pages.

use serde::{Deserialize, Serialize};

use super::packing::{self, BLOCK, Block};
use super::page::{AnyPage, Bounds, Content, Form, UNKNOWN_BOUNDS};
use super::{Page, Pages};
use crate::event::{Interner, TextPool};
use crate::tuning::PAGE_SIZE;

const CHECKED: &str = "the page has passed its checksum";

/// Numbered in the order in which they were added.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct PagedTexts {
    pages: Vec<Page<TextPool>>,
    len: usize,
}

impl PagedTexts {
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn get(&self, number: usize) -> &str {
        std::str::from_utf8(self.bytes(number)).expect(CHECKED)
    }

    /// Quicker than [`get`](Self::get), and as good for comparing.
    #[inline]
    pub fn bytes(&self, number: usize) -> &[u8] {
        let place = number % PAGE_SIZE.get();
        match self.pages[number / PAGE_SIZE.get()].form() {
            Form::Open(texts) => texts.get(place as u32).as_bytes(),
            Form::Sealed(page) => text_in(page, place),
        }
    }

    pub fn push(&mut self, text: &str) {
        self.pages.resize_with(self.len / PAGE_SIZE.get() + 1, Page::default);
        self.pages[self.len / PAGE_SIZE.get()].get_mut().push(text);
        self.len += 1;
    }

    pub fn seal(&mut self) {
        self.pages.iter_mut().for_each(Page::seal);
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.pages.iter_mut().for_each(|page| pages.push(page));
    }
}

/// A page is the packed offsets of its texts, counted back from its end, and then the texts.
#[inline]
fn text_in(page: &[u8], place: usize) -> &[u8] {
    let offset = |place: usize| page.len() - Block::of(page, place / BLOCK).get::<i64>(place % BLOCK) as usize;
    &page[offset(place)..offset(place + 1)]
}

impl Content for TextPool {
    fn pack(&self) -> (Vec<u8>, Bounds) {
        let mut offsets = vec![self.bytes() as i64];
        offsets.extend(self.iter().scan(self.bytes(), |left, text| {
            *left -= text.len();
            Some(*left as i64)
        }));
        let mut page = offsets.pack().0;
        page.extend_from_slice(self.joined().as_bytes());
        (page, UNKNOWN_BOUNDS)
    }

    fn unpack(page: &[u8]) -> Self {
        let mut texts = Self::default();
        for place in 0..packing::count(page) - 1 {
            texts.push(std::str::from_utf8(text_in(page, place)).expect(CHECKED));
        }
        texts
    }
}

impl Content for Interner {
    fn pack(&self) -> (Vec<u8>, Bounds) {
        self.pool().pack()
    }

    fn unpack(page: &[u8]) -> Self {
        TextPool::unpack(page).into()
    }
}
