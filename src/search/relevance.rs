//! BM25, with an instance counting as one document of all its events.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Mutex;

use fixedbitset::FixedBitSet;

use super::filter::events_of_types;
use super::frequencies::{Frequencies, RARE};
use super::{Favour, Hits, Unit};
use crate::bits::{RankedSet, ones_in};
use crate::error::Result;
use crate::index::{Occurrences, Snapshot};
use crate::paged::Paged;
use crate::parallel::ParMap;
use crate::progress::{Progress, lock};
use crate::tuning::segments;

/// Lucene's and tantivy's values.
const K1: f32 = 1.2;
const B: f32 = 0.75;

/// The frequencies of so many words are in memory at a time.
pub(super) const WORDS_AT_ONCE: usize = 4;

/// The newest hit, and a hit of a favoured type, each count this many times what they otherwise would.
const FAVOUR: f32 = 3.0;

/// Something that counts towards relevance.
pub(super) struct Word {
    pub occurrences: Occurrences,
    /// What lifting it has counted, by correlation, until that is scored. `None` if it is not to be kept.
    kept: Option<Mutex<Vec<(usize, Frequencies)>>>,
}

impl Word {
    pub fn new(occurrences: Occurrences) -> Self {
        Self { occurrences, kept: None }
    }

    /// Spares scoring a pass, for a byte of each instance.
    pub fn keep_frequencies(&mut self) {
        self.kept = Some(Mutex::default());
    }

    /// The instances that have it.
    pub fn holders(&self, snapshot: &Snapshot, correlation: usize, progress: &Progress) -> FixedBitSet {
        let frequencies = self.frequencies(snapshot, correlation, progress);
        let holders = frequencies.holders.clone();
        self.kept.iter().zip([frequencies]).for_each(|(kept, own)| lock(kept).push((correlation, own)));
        holders
    }

    fn frequencies(&self, snapshot: &Snapshot, correlation: usize, progress: &Progress) -> Frequencies {
        let kept = self.kept.as_ref().and_then(|kept| lock(kept).extract_if(.., |(own, _)| *own == correlation).next());
        kept.map(|(_, frequencies)| frequencies).unwrap_or_else(|| {
            let count = self.occurrences.iter().map(Vec::len).sum();
            Frequencies::new(snapshot.membership(correlation), self.occurrences.iter(), count, progress)
        })
    }
}

/// All that scores rest on.
pub(super) struct Relevance {
    words: Vec<Word>,
    favours_recent: bool,
    /// The events of the favoured types; only the matched ones, where the query matches any.
    favoured: Option<FixedBitSet>,
}

impl Relevance {
    /// `None` where all hits are equally relevant.
    pub fn new(
        snapshot: &Snapshot,
        words: Vec<Word>,
        favour: &Favour,
        matched: &FixedBitSet,
        progress: &Progress,
    ) -> Result<Option<Self>> {
        let of_types = || events_of_types(&snapshot.store, &favour.types, progress);
        let mut favoured = (!favour.types.is_empty()).then(of_types).transpose()?;
        favoured.iter_mut().filter(|_| !matched.is_clear()).for_each(|events| events.intersect_with(matched));
        Ok((!words.is_empty() || favoured.is_some()).then_some(Self { words, favours_recent: favour.recent, favoured }))
    }

    /// For each hit in ascending number. They mean nothing once `progress` is cancelled.
    pub fn scores(&self, snapshot: &Snapshot, hits: &Hits, progress: &Progress) -> Vec<f32> {
        let mut scores = if self.words.is_empty() {
            vec![1.0; hits.count]
        } else {
            Scores::of(snapshot, &self.words, hits, progress)
        };
        if let Some(favoured) = self.favoured.as_ref().map(|events| hits.unit.lift(snapshot, events, progress)) {
            let chosen = scores.iter_mut().zip(hits.numbers.ones()).filter(|(_, number)| favoured.contains(*number));
            chosen.for_each(|(score, _)| *score *= FAVOUR);
        }
        if self.favours_recent && !progress.is_cancelled() {
            // By place among the hits and not by age, so that one stray year does not flatten the rest.
            let mut starts = hits.unit.times(snapshot)[0].cursor();
            let mut by_start = Vec::from_iter(hits.numbers.ones().map(|number| starts.at(number).get()).zip(0_u32..));
            by_start.sort_unstable();
            for (place, (_, index)) in by_start.into_iter().enumerate() {
                scores[index as usize] *= 1.0 + (FAVOUR - 1.0) * place as f32 / (hits.count - 1) as f32;
            }
        }
        scores
    }
}

/// Adds up the words' scores for the hits of one unit. Each correlation is a collection of its own.
struct Scores<'a> {
    snapshot: &'a Snapshot,
    hits: &'a Hits,
    lengths: &'a Paged<u32>,
    mean_length: f32,
    documents: usize,
}

/// How often the hits of one unit have a word.
enum Counts<'a> {
    InEvents(&'a Occurrences),
    InInstances(Frequencies),
}

impl<'a> Scores<'a> {
    fn of(snapshot: &'a Snapshot, words: &'a [Word], hits: &'a Hits, progress: &Progress) -> Vec<f32> {
        let (lengths, total_length, documents) = match hits.unit {
            Unit::Event => (&snapshot.indexes.words.lengths, snapshot.indexes.words.total_length, snapshot.store.len()),
            Unit::Instance(correlation) => {
                let membership = snapshot.membership(correlation);
                (membership.words(), membership.totals().words, membership.totals().instances)
            }
        };
        let mean_length = (total_length as f32 / documents as f32).max(f32::MIN_POSITIVE);
        let (scores, mut sums) = (Self { snapshot, hits, lengths, mean_length, documents }, vec![0.0; hits.count]);
        let ranked = LazyCell::new(|| RankedSet::new(hits.numbers.clone()));
        for some in words.chunks(WORDS_AT_ONCE).take_while(|_| !progress.is_cancelled()) {
            let mut common = Vec::new();
            for (rarity, counts) in some.iter().map(|word| scores.counts(word, progress)) {
                let Some(rare) = counts.if_rare(documents) else {
                    common.push((rarity, counts));
                    continue;
                };
                for (hit, number, count) in
                    rare.into_iter().filter_map(|(own, count)| Some((ranked.rank(own as usize)?, own, count)))
                {
                    sums[hit] += scores.score(rarity, count, lengths.at(number as usize));
                }
            }
            if !common.is_empty() {
                scores.add(&common, &mut sums, progress);
            }
        }
        sums
    }

    /// With the word's rarity.
    fn counts(&self, word: &'a Word, progress: &Progress) -> (f32, Counts<'a>) {
        let (holders, counts) = match self.hits.unit {
            Unit::Event => {
                let repeats =
                    |run: &[u32]| run.iter().zip(run.iter().skip(1)).map(|(a, b)| u32::from(a == b)).sum::<u32>();
                (
                    word.occurrences.iter().map(|run| run.len() - repeats(run) as usize).sum(),
                    Counts::InEvents(&word.occurrences),
                )
            }
            Unit::Instance(correlation) => {
                let frequencies = word.frequencies(self.snapshot, correlation, progress);
                (frequencies.holders.count_ones(..), Counts::InInstances(frequencies))
            }
        };
        ((((self.documents - holders) as f32 + 0.5) / (holders as f32 + 0.5)).ln_1p(), counts)
    }

    #[inline]
    fn score(&self, rarity: f32, count: u32, length: u32) -> f32 {
        rarity * count as f32 * (K1 + 1.0) / (count as f32 + K1 * (1.0 - B + B * length as f32 / self.mean_length))
    }

    fn add(&self, words: &[(f32, Counts<'_>)], mut sums: &mut [f32], progress: &Progress) {
        let with_sums =
            |numbers: Range<usize>| (sums.split_off_mut(..self.hits.numbers.count_ones(numbers.clone())), numbers);
        segments(self.hits.numbers.len()).map(with_sums).par_for_each(|(sums, numbers)| {
            let Some(sums) = sums.filter(|sums| !sums.is_empty() && !progress.is_cancelled()) else { return };
            let hits = ones_in(&self.hits.numbers, numbers);
            let lengths = self.lengths.gather(&hits);
            for (rarity, counts) in words {
                for ((sum, count), &length) in sums.iter_mut().zip(counts.of(&hits)).zip(&lengths) {
                    *sum += self.score(*rarity, count, length);
                }
            }
        });
    }
}

impl Counts<'_> {
    /// For each of these hits, which ascend. There is at least one.
    fn of(&self, hits: &[u32]) -> Vec<u32> {
        let runs = match self {
            Self::InInstances(frequencies) => return frequencies.of(hits),
            Self::InEvents(runs) => runs,
        };
        let (first, last) = (hits[0], hits[hits.len() - 1]);
        let mut counts = vec![0; (last - first) as usize + 1];
        for run in runs.iter().filter(|run| run.first() <= Some(&last) && run.last() >= Some(&first)) {
            let near = &run[run.partition_point(|event| *event < first)..run.partition_point(|event| *event <= last)];
            near.iter().for_each(|event| counts[(event - first) as usize] += 1);
        }
        hits.iter().map(|hit| counts[(hit - first) as usize]).collect()
    }

    /// All that have the word, each with its count, if they are so few that passing over all hits would be slower.
    fn if_rare(&self, documents: usize) -> Option<Vec<(u32, u32)>> {
        match self {
            Self::InInstances(frequencies) => {
                Some(frequencies.if_rare()?.iter().map(|(own, count)| (*own, *count)).collect())
            }
            Self::InEvents(runs) if runs.iter().map(Vec::len).sum::<usize>() * RARE < documents => Some(
                runs.iter()
                    .flat_map(|run| run.chunk_by(|a, b| a == b))
                    .map(|same| (same[0], same.len() as u32))
                    .collect(),
            ),
            Self::InEvents(_) => None,
        }
    }
}
