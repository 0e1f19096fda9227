//! The rank 1 index: which events hold a word or a phrase, and how often.

use std::thread::JoinHandle;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Phrase;
use super::batch_words::{Token, Vocabulary, append_tokens};
use super::word_segment::WordSegment;
use crate::event::{Batch, Position};
use crate::paged::{Paged, Pages};
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::tuning::PAGE_SIZE;

/// A segment is full with as many occurrences as so many pages hold. Its words then still fit the processor's cache.
const SEGMENT_PAGES: usize = 256;
/// Small commits leave small segments, and so many of a size are merged.
const MERGED_AT_ONCE: usize = 8;

/// An event for each time that something occurs in it, in ascending order and in runs.
pub(crate) type Occurrences = Vec<Vec<Position>>;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct WordIndex {
    segments: Vec<WordSegment>,
    /// How many words each event has.
    pub lengths: Paged<u32>,
    pub total_length: u64,
    /// The segments, with the one in the making, reflect so many events.
    inverted: usize,
    /// Those of the later events.
    #[serde(skip)]
    fresh: FreshWords,
    /// It gives back its words, whose memory is used again.
    #[serde(skip)]
    inverting: Option<JoinHandle<(WordSegment, FreshWords)>>,
}

#[derive(Default)]
struct FreshWords {
    tokens: Vec<Token>,
    vocabulary: Vocabulary,
}

fn full_size() -> usize {
    SEGMENT_PAGES * PAGE_SIZE.get()
}

impl WordIndex {
    pub fn event_count(&self) -> usize {
        self.lengths.len()
    }

    /// Takes in the next batch.
    pub fn add(&mut self, batch: &Batch) {
        let lengths = append_tokens(batch, &mut self.fresh.vocabulary, &mut self.fresh.tokens);
        self.lengths.extend_from_slice(&lengths);
        self.total_length += lengths.into_iter().map(u64::from).sum::<u64>();
        if self.fresh.tokens.len() >= full_size() {
            // On a thread of its own, since the batches that follow need not wait for it.
            let spare = self.await_segment();
            self.inverting = Some(std::thread::spawn(self.inversion(spare)));
        }
    }

    /// The work that makes the fresh words a segment. `spare` takes their place.
    fn inversion(&mut self, spare: FreshWords) -> impl FnOnce() -> (WordSegment, FreshWords) + use<> {
        let (first, mut full) = (self.inverted, std::mem::replace(&mut self.fresh, spare));
        let lengths = Vec::from_iter(self.lengths.range(first..self.event_count()));
        self.inverted = self.event_count();
        move || {
            let segment = WordSegment::new(full.vocabulary.words(), &full.tokens, first, &lengths);
            full.tokens.clear();
            full.vocabulary.clear();
            (segment, full)
        }
    }

    fn await_segment(&mut self) -> FreshWords {
        let Some(inverting) = self.inverting.take() else { return FreshWords::default() };
        let (segment, spare) = inverting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        self.segments.push(segment);
        spare
    }

    /// Makes all that was added searchable.
    pub fn flush(&mut self) {
        let last = (!self.fresh.tokens.is_empty()).then(|| self.inversion(FreshWords::default())().0);
        self.await_segment();
        self.segments.extend(last);
        let tier = |segment: &WordSegment| segment.occurrence_count().ilog(MERGED_AT_ONCE);
        while let Some(first) = self.segments.len().checked_sub(MERGED_AT_ONCE)
            && let last = &self.segments[first..]
            && last.iter().all(|segment| segment.occurrence_count() < full_size() / 4)
            && last[1..].iter().any(|later| tier(later) >= tier(&last[0]))
        {
            let merged = WordSegment::merged(last);
            self.segments.splice(first.., [merged]);
        }
    }

    /// Once `progress` is cancelled, they are only some.
    pub fn find(&self, phrase: &Phrase, progress: &Progress) -> Occurrences {
        let in_segment =
            |segment: &WordSegment| if progress.is_cancelled() { Vec::new() } else { segment.find(phrase) };
        self.segments.iter().par_map(in_segment).filter(|run| !run.is_empty()).collect()
    }

    /// Calls `visit` with each word from `first` on, for as long as it returns true, and with how many events hold it.
    /// A word comes once for each segment.
    pub fn walk_words(&self, first: &str, mut visit: impl FnMut(&str, u32) -> bool) {
        self.segments.iter().for_each(|segment| _ = segment.walk(first).all(|(word, events)| visit(word, events)));
    }

    /// Of how often each event has each word. Only checksums vouch for the places: they depend on the order of a
    /// batch's columns, which a merge may change.
    pub(super) fn digest(&self) -> u64 {
        let of_segment = |segment: &WordSegment| {
            let digests = segment.occurrences().flat_map(|(word, events)| {
                let word = xxh3_64(word);
                events.map(move |event| xxh3_64_with_seed(&event.to_le_bytes(), word))
            });
            digests.fold(0, u64::wrapping_add)
        };
        self.segments.iter().par_map(of_segment).fold(0, u64::wrapping_add)
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.lengths.list_pages(pages);
        self.segments.iter_mut().for_each(|segment| segment.list_pages(pages));
    }
}
