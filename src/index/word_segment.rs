//! An immutable inverted index of a run of events, which is read in place.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::batch_words::Token;
use super::{Phrase, WordPattern};
use crate::event::{Position, TextPool};
use crate::paged::{Lists, Paged, PagedTexts, Pages};
use crate::sorting::Arrange;
use crate::tuning::PAGE_SIZE;

/// The place of a word that is a whole value, and so is in no phrase. It takes no bits.
const NO_PLACE: u32 = u32::MAX;

#[derive(Serialize, Deserialize)]
pub(super) struct WordSegment {
    /// In ascending order.
    words: PagedTexts,
    /// The first of each page, so that a look-up reads only one.
    first_words: Vec<String>,
    /// For each word, in how many events it is.
    holders: Paged<u32>,
    /// For each word, the event of each occurrence in ascending order.
    events: Lists,
    /// Beside those, where in its event each stands. One is skipped between two values.
    places: Paged<u32>,
}

impl WordSegment {
    /// Inverts the `tokens` of the events from `first` on, each of which has so many as `lengths` says.
    /// It uses one thread, since a task of the pool may be waiting for it.
    pub fn new(words: &TextPool, tokens: &[Token], first: usize, lengths: &[u32]) -> Self {
        let (order, mut next) = (alphabetical(words), vec![0_u32; words.len()]);
        tokens.iter().for_each(|token| next[token.word()] += 1);
        let mut total = 0;
        let ends = Vec::from_iter(order.iter().map(|&word| {
            total += std::mem::replace(&mut next[word as usize], total);
            total
        }));
        let (mut events, mut places, mut rest) = (vec![0; tokens.len()], vec![0; tokens.len()], tokens);
        for (event, &length) in (first as Position..).zip(lengths) {
            let (own, mut place);
            ((own, rest), place) = (rest.split_at(length as usize), 0);
            for token in own {
                let (slot, is_alone) = (next[token.word()] as usize, token.is_whole_value());
                next[token.word()] += 1;
                place += u32::from(!is_alone) << u32::from(token.begins_value());
                (events[slot], places[slot]) = (event, if is_alone { NO_PLACE } else { place });
            }
        }
        Self::of_lists(order.iter().map(|&word| words.get(word)), &ends, &events, &places)
    }

    /// One for all events of several that follow each other.
    pub fn merged(segments: &[Self]) -> Self {
        let entries = segments.iter().flat_map(|own| (0..own.words.len()).map(move |word| (own, word)));
        let mut entries = Vec::from_iter(entries.map(|(own, word)| (own.words.get(word), own, own.events.range(word))));
        entries.arrange_by(|a, b| a.0.cmp(b.0));
        let (mut words, mut ends, mut events, mut places) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for same in entries.chunk_by(|a, b| a.0 == b.0) {
            for (_, segment, range) in same {
                events.extend(segment.events.items.range(range.clone()));
                places.extend(segment.places.range(range.clone()));
            }
            words.push(same[0].0);
            ends.push(events.len() as u32);
        }
        Self::of_lists(words.into_iter(), &ends, &events, &places)
    }

    fn of_lists<'a>(sorted: impl Iterator<Item = &'a str>, ends: &[u32], events: &[Position], places: &[u32]) -> Self {
        let mut words = PagedTexts::default();
        sorted.for_each(|word| words.push(word));
        let first_words = (0..words.len()).step_by(PAGE_SIZE.get()).map(|word| words.get(word).to_owned()).collect();
        words.seal();
        let holders = Vec::from_iter([0].iter().chain(ends).zip(ends).map(|(&start, &end)| {
            let own = &events[start as usize..end as usize];
            own.iter().zip(own.iter().skip(1)).map(|(a, b)| u32::from(a != b)).sum::<u32>() + u32::from(end > start)
        }));
        let (events, places) = (Lists::new(ends, events), Paged::sealed(places));
        Self { words, first_words, holders: Paged::sealed(&holders), events, places }
    }

    pub fn occurrence_count(&self) -> usize {
        self.places.len()
    }

    /// The words from `first` on, by number.
    fn words_from(&self, first: &str) -> Range<usize> {
        let pages = self.first_words.partition_point(|word| word.as_str() <= first);
        let (mut low, mut high) =
            (pages.saturating_sub(1) * PAGE_SIZE.get(), self.words.len().min(pages * PAGE_SIZE.get()));
        while low < high {
            let middle = low.midpoint(high);
            if self.words.bytes(middle) < first.as_bytes() { low = middle + 1 } else { high = middle }
        }
        low..self.words.len()
    }

    /// Each word from `first` on, with how many events hold it.
    pub fn walk(&self, first: &str) -> impl Iterator<Item = (&str, u32)> {
        let words = self.words_from(first);
        words.clone().map(|word| self.words.get(word)).zip(self.holders.range(words))
    }

    /// Each occurrence of each word.
    pub fn occurrences(&self) -> impl Iterator<Item = (&[u8], impl Iterator<Item = Position>)> {
        (0..self.words.len()).map(|word| (self.words.bytes(word), self.events.items.range(self.events.range(word))))
    }

    /// Where the occurrences lie of every word that the pattern matches, however many that is.
    fn ranges(&self, pattern: &WordPattern) -> Vec<Range<usize>> {
        let most = if let WordPattern::Exact(_) = pattern { 1 } else { usize::MAX };
        let has_prefix = |word: &usize| self.words.bytes(*word).starts_with(pattern.prefix().as_bytes());
        let candidates = self.words_from(pattern.prefix()).take(most).take_while(has_prefix);
        candidates.filter(|&word| pattern.matches(self.words.get(word))).map(|word| self.events.range(word)).collect()
    }

    /// The event of each occurrence, in ascending order.
    pub fn find(&self, phrase: &Phrase) -> Vec<Position> {
        let mut words = Vec::from_iter((0..).zip(phrase.0.iter().map(|pattern| self.ranges(pattern))));
        if let [(_, ranges)] = words.as_slice() {
            let mut events = Vec::with_capacity(ranges.iter().map(Range::len).sum());
            ranges.iter().for_each(|range| events.extend(self.events.items.range(range.clone())));
            if ranges.len() > 1 {
                events.sort_unstable();
            }
            return events;
        }
        // The rarest word goes first, so that the others are read only where it occurs.
        words.arrange_by_key(|(_, ranges)| ranges.iter().map(Range::len).sum::<usize>());
        let mut starts: Option<Vec<(Position, u32)>> = None;
        for (offset, ranges) in words {
            let mut here = Vec::new();
            ranges.iter().for_each(|range| self.add_starts(range.clone(), offset, starts.as_deref(), &mut here));
            if ranges.len() > 1 {
                here.sort_unstable();
            }
            starts = Some(here);
        }
        starts.into_iter().flatten().map(|(event, _)| event).collect()
    }

    /// Adds where a phrase would begin if these occurrences were its word number `offset`, if that is among `known`.
    fn add_starts(
        &self,
        Range { start: mut next, end }: Range<usize>,
        offset: u32,
        mut known: Option<&[(Position, u32)]>,
        starts: &mut Vec<(Position, u32)>,
    ) {
        /// A word with so many occurrences for each known start is searched, and not read.
        const SKIPPED: usize = 64;
        let (mut events, mut places) = (self.events.items.cursor(), self.places.cursor());
        let skips = known.is_some_and(|known| known.len() * SKIPPED < end - next);
        while next < end && known != Some(&[]) {
            let event = events.at(next);
            if let Some(&[(wanted, _), ..]) = known.filter(|known| known[0].0 > event) {
                next = if skips { self.events.items.partition_point(next..end, |own| own < wanted) } else { next + 1 };
                continue;
            }
            let place = Some(places.at(next)).filter(|place| *place != NO_PLACE);
            if let Some(start) = place.and_then(|place| Some((event, place.checked_sub(offset)?))) {
                known = known.map(|known| match known {
                    [_, second, ..] if *second < start => &known[known.partition_point(|own| *own < start)..],
                    [first, rest @ ..] if *first < start => rest,
                    _ => known,
                });
                starts.extend(Some(start).filter(|start| known.is_none_or(|known| known.first() == Some(start))));
            }
            next += 1;
        }
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.words.list_pages(pages);
        self.holders.list_pages(pages);
        self.events.list_pages(pages);
        self.places.list_pages(pages);
    }
}

/// The numbers of the words in the order of their bytes.
fn alphabetical(words: &TextPool) -> Vec<u32> {
    // The first bytes mostly decide, and as one number with the word's they sort far faster.
    let key = |(number, word): (u32, &str)| {
        let mut bytes = [0; 16];
        let length = word.len().min(12);
        bytes[..length].copy_from_slice(&word.as_bytes()[..length]);
        u128::from_be_bytes(bytes) | u128::from(number)
    };
    let mut keys = Vec::from_iter((0..).zip(words.iter()).map(key));
    keys.sort_unstable();
    for alike in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|alike| alike.len() > 1) {
        alike.arrange_by(|&a, &b| words.get(a as u32).cmp(words.get(b as u32)));
    }
    keys.into_iter().map(|key| key as u32).collect()
}
