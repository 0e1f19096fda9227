//! Many short texts in one allocation.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

/// Texts numbered in the order in which they were added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TextPool {
    text: String,
    #[serde(with = "super::deltas")]
    ends: Vec<usize>,
}

impl TextPool {
    #[inline]
    pub fn push(&mut self, text: &str) -> u32 {
        self.push_with(|pool| pool.push_str(text))
    }

    /// Adds whatever `write` appends.
    pub fn push_with(&mut self, write: impl FnOnce(&mut String)) -> u32 {
        write(&mut self.text);
        self.ends.push(self.text.len());
        self.ends.len() as u32 - 1
    }

    #[inline]
    pub fn get(&self, number: u32) -> &str {
        &self.text[self.start(number as usize)..self.ends[number as usize]]
    }

    /// Quicker than comparing what `get` returns, since most texts here are too short to be worth a call.
    #[inline(always)]
    pub fn is(&self, number: u32, text: &str) -> bool {
        let (own, text) =
            (&self.text.as_bytes()[self.start(number as usize)..self.ends[number as usize]], text.as_bytes());
        own.len() == text.len()
            && match own.len() {
                1..4 => [0, own.len() / 2, own.len() - 1].iter().all(|&at| own[at] == text[at]),
                4..8 => own.first_chunk::<4>() == text.first_chunk() && own.last_chunk::<4>() == text.last_chunk(),
                8..=16 => own.first_chunk::<8>() == text.first_chunk() && own.last_chunk::<8>() == text.last_chunk(),
                17..=32 => own.first_chunk::<16>() == text.first_chunk() && own.last_chunk::<16>() == text.last_chunk(),
                _ => own == text,
            }
    }

    #[inline]
    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous])
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_sound(&self) -> bool {
        self.ends.is_sorted() && self.ends.iter().all(|end| self.text.is_char_boundary(*end))
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    #[inline]
    pub fn range(&self, numbers: Range<usize>) -> impl Iterator<Item = &str> {
        let mut start = self.start(numbers.start);
        self.ends[numbers].iter().map(move |&end| &self.text[std::mem::replace(&mut start, end)..end])
    }

    /// All texts end to end.
    pub fn joined(&self) -> &str {
        &self.text
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.range(0..self.len())
    }

    pub fn truncate(&mut self, len: usize) {
        self.text.truncate(self.start(len));
        self.ends.truncate(len);
    }
}

/// Finds texts in a pool. It keeps their hashes, so that growing reads no text.
#[derive(Clone, Debug, Default)]
pub(super) struct TextTable {
    /// Hashes and numbers.
    entries: HashTable<(u32, u32)>,
    hasher: RandomState,
}

/// The table takes its own tags from the highest bits of 64.
#[inline]
pub(crate) fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl TextTable {
    /// One text has another hash for each tag, and so is found only under its own.
    #[inline]
    pub fn hash(&self, text: &str, tag: u8) -> u32 {
        self.hasher.hash_one(text) as u32 ^ u32::from(tag)
    }

    #[inline]
    pub fn find(&self, hash: u32, pool: &TextPool, text: &str) -> Option<u32> {
        self.entries.find(widened(hash), |&(known, number)| known == hash && pool.is(number, text)).map(|own| own.1)
    }

    #[inline]
    pub fn insert(&mut self, hash: u32, number: u32) -> u32 {
        self.entries.insert_unique(widened(hash), (hash, number), |&(hash, _)| widened(hash));
        number
    }
}

/// A [`TextPool`] in which each text stands once.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Interner {
    pool: TextPool,
    /// Filled on the first `intern`, so that readers of a stored interner never pay for it.
    #[serde(skip)]
    table: TextTable,
}

impl<'a> FromIterator<&'a str> for Interner {
    fn from_iter<I: IntoIterator<Item = &'a str>>(texts: I) -> Self {
        let mut interner = Self::default();
        texts.into_iter().for_each(|text| _ = interner.intern(text));
        interner
    }
}

/// The texts must be distinct.
impl From<TextPool> for Interner {
    fn from(pool: TextPool) -> Self {
        Self { pool, ..Self::default() }
    }
}

impl Interner {
    pub fn pool(&self) -> &TextPool {
        &self.pool
    }

    /// Forgets the texts but keeps the memory.
    pub fn clear(&mut self) {
        self.pool.truncate(0);
        self.table.entries.clear();
    }

    pub fn intern(&mut self, text: &str) -> u32 {
        let Self { pool, table } = self;
        for number in table.entries.len() as u32..pool.len() as u32 {
            table.insert(table.hash(pool.get(number), 0), number);
        }
        let hash = table.hash(text, 0);
        table.find(hash, pool, text).unwrap_or_else(|| table.insert(hash, pool.push(text)))
    }

    pub fn is_sound(&self) -> bool {
        self.pool.is_sound()
    }

    pub fn find(&self, text: &str) -> Option<u32> {
        if self.table.entries.len() < self.pool.len() {
            return self.iter().position(|known| known == text).map(|index| index as u32);
        }
        self.table.find(self.table.hash(text, 0), &self.pool, text)
    }

    #[inline]
    pub fn get(&self, number: u32) -> &str {
        self.pool.get(number)
    }

    pub fn len(&self) -> usize {
        self.pool.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.pool.iter()
    }
}

/// Like `str::trim`, and far quicker where there is nothing to take off.
#[inline]
pub(crate) fn trimmed(text: &str) -> &str {
    let is_kept = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if is_kept(text.as_bytes().first()) && is_kept(text.as_bytes().last()) { text } else { text.trim() }
}
