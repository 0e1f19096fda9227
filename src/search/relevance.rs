//! BM25, with an instance counting as one document of all its events.

use fixedbitset::FixedBitSet;

use super::filter::events_of_types;
use super::plan::Plan;
use super::{Favour, Hits, Unit};
use crate::error::Result;
use crate::index::Snapshot;

/// Lucene's and tantivy's values.
const K1: f32 = 1.2;
const B: f32 = 0.75;

/// The newest hit, and a hit of a favoured type, each count this many times what they otherwise would.
const FAVOUR: f32 = 3.0;

pub(super) struct Favoured {
    is_recent: bool,
    /// The events of the favoured types; only the matched ones, where the query matches any.
    events: Option<FixedBitSet>,
}

impl Favoured {
    pub fn new(snapshot: &Snapshot, favour: &Favour, matched: &FixedBitSet) -> Result<Self> {
        let mut events =
            (!favour.types.is_empty()).then(|| events_of_types(&snapshot.store, &favour.types)).transpose()?;
        events.iter_mut().filter(|_| !matched.is_clear()).for_each(|events| events.intersect_with(matched));
        Ok(Self { is_recent: favour.recent, events })
    }

    fn weigh(&self, snapshot: &Snapshot, hits: &Hits, scores: &mut [f32]) {
        if let Some(favoured) = self.events.as_ref().map(|events| hits.unit.lift(snapshot, events)) {
            let chosen = scores.iter_mut().zip(hits.numbers.ones()).filter(|(_, number)| favoured.contains(*number));
            chosen.for_each(|(score, _)| *score *= FAVOUR);
        }
        if self.is_recent {
            // By place among the hits and not by age, so that one stray year does not flatten the rest.
            let mut by_start: Vec<_> =
                hits.iter().map(|number| hits.unit.start(snapshot, number).get()).zip(0_u32..).collect();
            by_start.sort_unstable();
            for (place, (_, index)) in by_start.into_iter().enumerate() {
                scores[index as usize] *= 1.0 + (FAVOUR - 1.0) * place as f32 / (hits.count - 1) as f32;
            }
        }
    }
}

/// Keys that put the most relevant hit first. Empty where all hits are equally so.
pub(super) fn sort_keys(snapshot: &Snapshot, plan: &Plan, favoured: &Favoured, hits: &Hits) -> Vec<i64> {
    let leaves = plan.wanted_leaves();
    let words: Vec<_> = leaves.iter().flat_map(|leaf| &leaf.occurrences).collect();
    if (words.is_empty() && favoured.events.is_none()) || hits.count < 2 {
        return Vec::new();
    }
    let mut scores = if words.is_empty() { vec![1.0; hits.count] } else { scores(snapshot, &words, hits) };
    favoured.weigh(snapshot, hits, &mut scores);
    // The bits of a positive float sort like the float.
    scores.into_iter().map(|score| -i64::from(score.to_bits())).collect()
}

/// Each correlation is a collection of its own.
fn scores(snapshot: &Snapshot, words: &[&crate::index::Occurrences], hits: &Hits) -> Vec<f32> {
    let (lengths, total_length, documents) = match hits.unit {
        Unit::Event => (&snapshot.instances.words, snapshot.instances.word_total, snapshot.store.len()),
        Unit::Instance(correlation) => {
            let membership = snapshot.membership(correlation);
            (membership.words(), membership.totals().words, membership.totals().instances)
        }
    };
    let mean_length = (total_length as f32 / documents as f32).max(f32::MIN_POSITIVE);
    let damping = |number: u32| K1 * (1.0 - B + B * lengths[number as usize] as f32 / mean_length);
    let dampings: Vec<f32> = hits.iter().map(damping).collect();

    let mut scores = vec![0.0_f32; hits.count];
    // The last slot is for events in no instance.
    let mut frequencies = vec![0_u32; lengths.len() + 1];
    for occurrences in words {
        frequencies.fill(0);
        let mut add =
            |slot: u32, count: u32| frequencies[slot as usize] = frequencies[slot as usize].saturating_add(count);
        match hits.unit {
            Unit::Event => occurrences.iter().for_each(|&(event, count)| add(event, count)),
            Unit::Instance(correlation) => {
                snapshot.membership(correlation).visit_slots(occurrences.iter().copied(), add)
            }
        }
        let holders =
            frequencies[..lengths.len()].iter().map(|&frequency| u32::from(frequency > 0)).sum::<u32>() as usize;
        let rarity = (((documents - holders) as f32 + 0.5) / (holders as f32 + 0.5)).ln_1p();
        for ((score, number), damping) in scores.iter_mut().zip(hits.iter()).zip(&dampings) {
            let frequency = frequencies[number as usize] as f32;
            *score += rarity * frequency * (K1 + 1.0) / (frequency + damping);
        }
    }
    scores
}
