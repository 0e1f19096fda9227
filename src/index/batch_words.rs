//! The words of a batch's events. Text is split into words once for each distinct value.

use std::ops::Range;

use foldhash::HashMap;

use super::words::{camel_case_parts, for_each_word};
use crate::event::{Batch, Interner, TextPool};
use crate::parallel::ParMap;

/// A dictionary is split this many values at a time, on all cores.
const PIECE: u32 = 1 << 12;

/// One word of one event: the word's number, and whether it begins and ends its value.
#[derive(Clone, Copy, Default)]
pub(super) struct Token(u32);

impl Token {
    const BEGINS: u32 = 1;
    const ENDS: u32 = 2;

    #[inline]
    pub fn word(self) -> usize {
        self.0 as usize >> 2
    }

    #[inline]
    pub fn begins_value(self) -> bool {
        self.0 & Self::BEGINS != 0
    }

    #[inline]
    pub fn is_whole_value(self) -> bool {
        self.0 & 3 == Self::BEGINS | Self::ENDS
    }
}

/// Numbers words as they appear. Nearly all are short, and those are looked up as numbers.
#[derive(Default)]
pub(super) struct Vocabulary {
    words: TextPool,
    /// For each word, what it has in `short`, or 0.
    keys: Vec<u64>,
    short: HashMap<u64, u32>,
    long: Interner,
    numbers_of_long: Vec<u32>,
}

impl Vocabulary {
    pub fn words(&self) -> &TextPool {
        &self.words
    }

    /// Keeps the memory.
    pub fn clear(&mut self) {
        self.words.truncate(0);
        self.keys.clear();
        self.short.clear();
        self.long.clear();
        self.numbers_of_long.clear();
    }

    /// `words` are followed by padding.
    #[inline]
    fn number_at(&mut self, words: &str, place: Range<usize>) -> u32 {
        let bytes = words.as_bytes()[place.start..].first_chunk().filter(|_| place.len() <= size_of::<u64>());
        // No word has a zero byte.
        let key =
            bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes) & u64::MAX >> (u64::BITS as usize - 8 * place.len()));
        self.number(key, || &words[place])
    }

    #[inline]
    fn number<'w>(&mut self, key: u64, word: impl FnOnce() -> &'w str) -> u32 {
        let Self { words, keys, short, long, numbers_of_long } = self;
        let mut add = |word: &str| {
            keys.push(key);
            words.push(word)
        };
        if key != 0 {
            return *short.entry(key).or_insert_with(|| add(word()));
        }
        let word = word();
        let among_long = long.intern(word) as usize;
        if among_long == numbers_of_long.len() {
            numbers_of_long.push(add(word));
        }
        numbers_of_long[among_long]
    }
}

/// The words of some values, one value after another.
#[derive(Default)]
struct Split {
    vocabulary: Vocabulary,
    tokens: Vec<Token>,
    ends: Vec<u32>,
}

impl Split {
    /// The texts are one value together, and yet no phrase reaches from one into the next.
    fn push<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>, scratch: &mut String) {
        for text in texts {
            let first = self.tokens.len();
            for_each_word(text, scratch, |words, place| {
                self.tokens.push(Token(self.vocabulary.number_at(words, place) << 2))
            });
            self.tokens[first..].first_mut().into_iter().for_each(|token| token.0 |= Token::BEGINS);
            self.tokens[first..].last_mut().into_iter().for_each(|token| token.0 |= Token::ENDS);
        }
        self.ends.push(self.tokens.len() as u32);
    }
}

/// The tokens of each code of a column, or of each type.
struct Dictionary {
    tokens: Vec<Token>,
    /// By code, and one more.
    offsets: Vec<u32>,
}

impl Dictionary {
    fn new(pieces: impl Iterator<Item = Split>, words: &mut Vocabulary) -> Self {
        let mut dictionary = Self { tokens: Vec::new(), offsets: vec![0] };
        for piece in pieces {
            let own = &piece.vocabulary;
            let numbers =
                Vec::from_iter((0..).zip(&own.keys).map(|(word, &key)| words.number(key, || own.words.get(word))));
            dictionary.offsets.extend(piece.ends.iter().map(|end| end + dictionary.tokens.len() as u32));
            dictionary.tokens.extend(piece.tokens.iter().map(|token| Token(numbers[token.word()] << 2 | token.0 & 3)));
        }
        dictionary
    }

    #[inline]
    fn of(&self, code: u32) -> &[Token] {
        &self.tokens[self.offsets[code as usize] as usize..self.offsets[code as usize + 1] as usize]
    }
}

/// Appends the tokens of each event in turn, numbered by `words`. Returns how many each has.
pub(super) fn append_tokens(batch: &Batch, words: &mut Vocabulary, tokens: &mut Vec<Token>) -> Vec<u32> {
    let pieces = batch
        .columns
        .iter()
        .flat_map(|column| (0..column.code_count()).step_by(PIECE as usize).map(move |first| (column, first)));
    let mut pieces = pieces.par_map(|(column, first)| {
        let (mut split, mut scratch) = (Split::default(), String::new());
        let codes = first..column.code_count().min(first + PIECE);
        split.vocabulary.short.reserve(codes.len());
        codes.for_each(|code| split.push([column.text(code)], &mut scratch));
        split
    });
    let mut types = Split::default();
    for name in batch.head.type_names.iter() {
        types.push([name].into_iter().chain(camel_case_parts(name).as_deref()), &mut String::new());
    }
    let types = Dictionary::new([types].into_iter(), words);
    let dictionaries = Vec::from_iter(
        batch
            .columns
            .iter()
            .map(|column| Dictionary::new(pieces.by_ref().take(column.code_count().div_ceil(PIECE) as usize), words)),
    );

    let mut counts = vec![0; batch.len()];
    visit_values(batch, &types, &dictionaries, |row, own| counts[row] += own.len() as u32);
    let mut end = tokens.len();
    let mut next = Vec::from_iter(counts.iter().map(|&count| {
        end += count as usize;
        end - count as usize
    }));
    tokens.resize(end, Token::default());
    visit_values(batch, &types, &dictionaries, |row, own| {
        match own {
            [only] => tokens[next[row]] = *only,
            _ => tokens[next[row]..][..own.len()].copy_from_slice(own),
        }
        next[row] += own.len();
    });
    counts
}

/// Calls `visit` with each row and the tokens of each of its values, a column at a time.
#[inline]
fn visit_values(batch: &Batch, types: &Dictionary, columns: &[Dictionary], mut visit: impl FnMut(usize, &[Token])) {
    batch.head.types.iter().enumerate().for_each(|(row, &event_type)| visit(row, types.of(event_type)));
    for (column, dictionary) in batch.columns.iter().zip(columns) {
        for (row, code) in column.cells() {
            column.scalars(&code).iter().for_each(|&scalar| visit(row, dictionary.of(scalar)));
        }
    }
}
