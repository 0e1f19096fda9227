//! The keys of a set, numbered as they appear.
//!
//! A few keys are looked up in each page's sorted hashes. Many make it worth building one table of all.

use std::ops::Range;

use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use crate::event::widened;
use crate::paged::{Paged, PagedTexts, Pages};
use crate::tuning::PAGE_SIZE;

/// A search in a page's hashes costs about as much as putting this many keys into the table.
const SEARCH_COST: usize = 3;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct KeyTable {
    texts: PagedTexts,
    /// Of each full page of texts, in ascending order.
    hashes: Paged<u32>,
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

fn hash_of(text: &[u8]) -> u32 {
    xxhash_rust::xxh3::xxh3_64(text) as u32
}

impl Recent {
    fn insert(&mut self, hash: u32, number: u32) {
        self.table.insert_unique(widened(hash), (hash, number), |&(hash, _)| widened(hash));
    }
}

impl KeyTable {
    pub fn len(&self) -> usize {
        self.texts.len()
    }

    pub fn get(&self, number: u32) -> &str {
        self.texts.get(number as usize)
    }

    pub fn find(&self, text: &str) -> Option<u32> {
        self.find_before(self.len().div_ceil(PAGE_SIZE.get()), text.as_bytes())
    }

    fn find_before(&self, end_page: usize, text: &[u8]) -> Option<u32> {
        let hash = hash_of(text);
        let may_hold = |page: &Range<usize>| {
            let place = || self.hashes.partition_point(page.clone(), |known| known < hash);
            page.end > self.hashes.len() || self.hashes.at(place()) == hash
        };
        let pages =
            (0..end_page).rev().map(|page| page * PAGE_SIZE.get()..self.len().min((page + 1) * PAGE_SIZE.get()));
        pages.filter(may_hold).flatten().find(|&number| self.texts.bytes(number) == text).map(|number| number as u32)
    }

    pub fn intern(&mut self, text: &str) -> u32 {
        let mut recent = match self.recent.take() {
            Some(recent) if recent.spent <= recent.first_page * PAGE_SIZE.get() => recent,
            Some(_) => self.recent_from(0),
            None => self.recent_from(self.hashes.len() / PAGE_SIZE.get()),
        };
        let (bytes, hash) = (text.as_bytes(), hash_of(text.as_bytes()));
        let is_same = |&(known, number): &(u32, u32)| known == hash && self.texts.bytes(number as usize) == bytes;
        let mut number = recent.table.find(widened(hash), is_same).map(|(_, number)| *number);
        if number.is_none() && recent.first_page > 0 {
            number = self.find_before(recent.first_page, bytes);
            recent.spent += recent.first_page * SEARCH_COST + number.map_or(0, |_| PAGE_SIZE.get() / 8);
        }
        let number = number.unwrap_or_else(|| {
            recent.insert(hash, self.len() as u32);
            self.push(text)
        });
        self.recent = Some(recent);
        number
    }

    /// The numbers of those texts that the table has at hand. Others may still be keys.
    ///
    /// In a large table each look-up waits for memory. In these short loops many wait at once, and a later `intern`
    /// of a new key finds its place in the processor's cache.
    pub fn at_hand<'t>(&self, texts: impl Iterator<Item = &'t str> + Clone) -> Vec<Option<u32>> {
        let Some(Recent { table, .. }) = &self.recent else { return texts.map(|_| None).collect() };
        let hashes = Vec::from_iter(texts.clone().map(|text| hash_of(text.as_bytes())));
        let candidate = |&hash: &u32| Some(table.find(widened(hash), |(known, _)| *known == hash)?.1);
        let mut numbers = Vec::from_iter(hashes.iter().map(candidate));
        for (number, text) in numbers.iter_mut().zip(texts) {
            number.take_if(|number| self.texts.bytes(*number as usize) != text.as_bytes());
        }
        numbers
    }

    fn recent_from(&self, first_page: usize) -> Recent {
        let numbers = first_page * PAGE_SIZE.get()..self.len();
        let mut recent = Recent { first_page, table: HashTable::with_capacity(numbers.len()), spent: 0 };
        numbers.for_each(|number| recent.insert(hash_of(self.texts.bytes(number)), number as u32));
        recent
    }

    fn push(&mut self, text: &str) -> u32 {
        self.texts.push(text);
        if self.len().is_multiple_of(PAGE_SIZE.get()) {
            let unhashed = self.hashes.len()..self.len();
            let mut hashes = Vec::from_iter(unhashed.map(|number| hash_of(self.texts.bytes(number))));
            hashes.sort_unstable();
            self.hashes.extend_from_slice(&hashes);
        }
        self.len() as u32 - 1
    }

    /// Frees the table, which the next `intern` builds again as far as it needs to.
    pub fn shrink(&mut self) {
        self.recent = None;
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.texts.list_pages(pages);
        self.hashes.list_pages(pages);
    }
}
