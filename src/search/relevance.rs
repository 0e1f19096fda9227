//! BM25, with an instance counting as one document of all its events.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use super::filter::events_of_types;
use super::{Favour, Hits, Unit};
use crate::bits::{RankedSet, ones_in};
use crate::correlate::Membership;
use crate::error::Result;
use crate::index::{Occurrences, Snapshot};
use crate::progress::Progress;
use crate::tuning::segments;

/// Lucene's and tantivy's values.
const K1: f32 = 1.2;
const B: f32 = 0.75;

/// A word in fewer than one of so many documents visits only those, so that a long list of ids stays quick.
const RARE: usize = 256;

/// The newest hit, and a hit of a favoured type, each count this many times what they otherwise would.
const FAVOUR: f32 = 3.0;

/// All that scores rest on.
pub(super) struct Relevance {
    words: Vec<Occurrences>,
    favours_recent: bool,
    /// The events of the favoured types; only the matched ones, where the query matches any.
    favoured: Option<FixedBitSet>,
}

impl Relevance {
    /// `None` where all hits are equally relevant.
    pub fn new(
        snapshot: &Snapshot,
        words: Vec<Occurrences>,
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
struct Scores {
    hits: RankedSet,
    documents: usize,
    /// For each hit.
    dampings: Vec<f32>,
    sums: Vec<f32>,
}

impl Scores {
    fn of(snapshot: &Snapshot, words: &[Occurrences], hits: &Hits, progress: &Progress) -> Vec<f32> {
        let membership = if let Unit::Instance(own) = hits.unit { Some(snapshot.membership(own)) } else { None };
        let (lengths, total_length, documents) = match membership {
            None => (&snapshot.indexes.words.lengths, snapshot.indexes.words.total_length, snapshot.store.len()),
            Some(membership) => (membership.words(), membership.totals().words, membership.totals().instances),
        };
        let (mean_length, mut lengths) =
            ((total_length as f32 / documents as f32).max(f32::MIN_POSITIVE), lengths.cursor());
        let mut dampings = Vec::with_capacity(hits.count);
        for segment in segments(hits.numbers.len()).take_while(|_| !progress.is_cancelled()) {
            let own = ones_in(&hits.numbers, segment).into_iter().map(|number| lengths.at(number as usize));
            dampings.extend(own.map(|length| K1 * (1.0 - B + B * length as f32 / mean_length)));
        }
        let mut scores =
            Self { hits: RankedSet::new(hits.numbers.clone()), documents, dampings, sums: vec![0.0; hits.count] };
        for word in words.iter().take_while(|_| !progress.is_cancelled()) {
            match membership {
                None => scores.add_in_events(word, progress),
                Some(own) if word.iter().map(Vec::len).sum::<usize>() * RARE < own.number_count() => {
                    scores.add_rare(own, word)
                }
                Some(own) => scores.add_common(own, word, progress),
            }
        }
        scores.sums
    }

    fn rarity(&self, holders: usize) -> f32 {
        (((self.documents - holders) as f32 + 0.5) / (holders as f32 + 0.5)).ln_1p()
    }

    #[inline]
    fn add(&mut self, hit: usize, rarity: f32, frequency: u32) {
        self.sums[hit] += rarity * frequency as f32 * (K1 + 1.0) / (frequency as f32 + self.dampings[hit]);
    }

    fn add_in_events(&mut self, word: &Occurrences, progress: &Progress) {
        let holders = |run: &Vec<u32>| run.len() - run.iter().zip(run.iter().skip(1)).filter(|(a, b)| a == b).count();
        let rarity = self.rarity(word.iter().map(holders).sum());
        for run in word.iter().take_while(|_| !progress.is_cancelled()) {
            for same in run.chunk_by(|a, b| a == b) {
                if let Some(hit) = self.hits.rank(same[0] as usize) {
                    self.add(hit, rarity, same.len() as u32);
                }
            }
        }
    }

    fn add_rare(&mut self, membership: &Membership, word: &Occurrences) {
        let mut holders = BTreeMap::<u32, u32>::new();
        word.iter().for_each(|run| membership.visit_slots(run, |slot| *holders.entry(slot).or_default() += 1));
        holders.remove(&(membership.number_count() as u32));
        let rarity = self.rarity(holders.len());
        for (number, frequency) in holders {
            self.hits.rank(number as usize).into_iter().for_each(|hit| self.add(hit, rarity, frequency));
        }
    }

    fn add_common(&mut self, membership: &Membership, word: &Occurrences, progress: &Progress) {
        // A byte for each instance keeps the counts near the processor. The last is for events in no instance.
        let (mut counts, mut carried) = (vec![0_u8; membership.number_count() + 1], BTreeMap::<u32, u32>::new());
        for run in word.iter().take_while(|_| !progress.is_cancelled()) {
            membership.visit_slots(run, |slot| match counts[slot as usize].checked_add(1) {
                Some(count) => counts[slot as usize] = count,
                None => carry(&mut counts[slot as usize], carried.entry(slot).or_default()),
            });
        }
        let rarity = self.rarity(counts[..membership.number_count()].iter().filter(|count| **count > 0).count());
        let mut hit = 0;
        for segment in segments(self.hits.members.len()).take_while(|_| !progress.is_cancelled()) {
            let may_carry = carried.range(segment.start as u32..segment.end as u32).next().is_some();
            for number in ones_in(&self.hits.members, segment) {
                let more = if may_carry { carried.get(&number).copied().unwrap_or(0) } else { 0 };
                self.add(hit, rarity, more.saturating_add(counts[number as usize].into()));
                hit += 1;
            }
        }
    }
}

/// Counts one more where the byte is full.
#[cold]
fn carry(count: &mut u8, carried: &mut u32) {
    *carried = carried.saturating_add(std::mem::replace(count, 1).into());
}
