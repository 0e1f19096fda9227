//! The keys of a set, numbered as they appear.
//!
//! A few keys are looked up in each page's sorted hashes. Many make it worth building one table of all.

use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use crate::event::TextPool;
use crate::paged::{Page, Pages};
use crate::tuning::PAGE_SIZE;

/// A search in a page's hashes costs about as much as putting this many keys into the table.
const SEARCH_COST: usize = 3;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct KeyTable {
    texts: Vec<Page<TextPool>>,
    /// For each full page, in ascending order.
    hashes: Vec<Page<Vec<u32>>>,
    len: usize,
    /// Made by the first `intern`.
    #[serde(skip)]
    recent: Option<Recent>,
}

/// The keys from one page on.
struct Recent {
    first_page: usize,
    /// Hashes and numbers.
    table: HashTable<(u32, u32)>,
    /// What the searches in earlier pages have cost so far.
    spent: usize,
}

fn hash_of(text: &str) -> u32 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes()) as u32
}

/// The table takes its tags from the highest bits of 64.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Recent {
    fn insert(&mut self, hash: u32, number: u32) {
        self.table.insert_unique(widened(hash), (hash, number), |&(hash, _)| widened(hash));
    }
}

impl KeyTable {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get(&self, number: u32) -> &str {
        self.texts[number as usize / PAGE_SIZE.get()].get().get(number % PAGE_SIZE.get() as u32)
    }

    pub fn find(&self, text: &str) -> Option<u32> {
        self.find_before(self.texts.len(), text)
    }

    fn find_before(&self, end_page: usize, text: &str) -> Option<u32> {
        let hash = hash_of(text);
        let may_hold =
            |page: &usize| self.hashes.get(*page).is_none_or(|known| known.get().binary_search(&hash).is_ok());
        (0..end_page).rev().filter(may_hold).find_map(|page| {
            Some((page * PAGE_SIZE.get() + self.texts[page].get().iter().position(|known| known == text)?) as u32)
        })
    }

    pub fn intern(&mut self, text: &str) -> u32 {
        let mut recent = match self.recent.take() {
            Some(recent) if recent.spent <= recent.first_page * PAGE_SIZE.get() => recent,
            Some(_) => self.recent_from(0),
            None => self.recent_from(self.hashes.len()),
        };
        let hash = hash_of(text);
        let is_same = |&(known, number): &(u32, u32)| known == hash && self.get(number) == text;
        let mut number = recent.table.find(widened(hash), is_same).map(|(_, number)| *number);
        if number.is_none() && recent.first_page > 0 {
            number = self.find_before(recent.first_page, text);
            recent.spent += recent.first_page * SEARCH_COST + number.map_or(0, |_| PAGE_SIZE.get() / 8);
        }
        let number = number.unwrap_or_else(|| {
            recent.insert(hash, self.len as u32);
            self.push(text)
        });
        self.recent = Some(recent);
        number
    }

    fn recent_from(&self, first_page: usize) -> Recent {
        let numbers = (first_page * PAGE_SIZE.get()) as u32..self.len as u32;
        let mut recent = Recent { first_page, table: HashTable::with_capacity(numbers.len()), spent: 0 };
        numbers.for_each(|number| recent.insert(hash_of(self.get(number)), number));
        recent
    }

    fn push(&mut self, text: &str) -> u32 {
        self.texts.resize_with(self.len / PAGE_SIZE.get() + 1, Page::default);
        let texts = self.texts[self.len / PAGE_SIZE.get()].get_mut();
        texts.push(text);
        if texts.len() == PAGE_SIZE.get() {
            let mut page = Page::<Vec<u32>>::default();
            page.get_mut().extend(texts.iter().map(hash_of));
            page.get_mut().sort_unstable();
            self.hashes.push(page);
        }
        self.len += 1;
        self.len as u32 - 1
    }

    /// Frees the table, which the next `intern` builds again as far as it needs to.
    pub fn shrink(&mut self) {
        self.recent = None;
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.texts.iter_mut().for_each(|page| pages.push(page));
        self.hashes.iter_mut().for_each(|page| pages.push(page));
    }
}
