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
    let (dampings, places): (Vec<f32>, _) = (hits.iter().map(damping).collect(), Places::new(&hits.numbers));

    let mut scores = vec![0.0_f32; hits.count];
    for occurrences in words {
        // The last is for all that are no hits, which saves a branch that could not be predicted.
        let mut frequencies = vec![0_u32; hits.count + 1];
        let mut holders = FixedBitSet::with_capacity(lengths.len() + 1);
        let mut add = |number: u32, count: u32| {
            holders.insert(number as usize);
            let frequency = &mut frequencies[places.of(number, hits.count)];
            *frequency = frequency.saturating_add(count);
        };
        match hits.unit {
            Unit::Event => occurrences.iter().for_each(|&(event, count)| add(event, count)),
            Unit::Instance(correlation) => {
                snapshot.membership(correlation).visit_slots(occurrences.iter().copied(), add)
            }
        }
        let holders = holders.count_ones(..lengths.len());
        let rarity = (((documents - holders) as f32 + 0.5) / (holders as f32 + 0.5)).ln_1p();
        for ((score, &frequency), damping) in scores.iter_mut().zip(&frequencies).zip(&dampings) {
            *score += rarity * frequency as f32 * (K1 + 1.0) / (frequency as f32 + damping);
        }
    }
    scores
}

/// Where each number stands among those of a set: for each block, its bits and how many come before it.
struct Places(Vec<(usize, usize)>);

impl Places {
    fn new(numbers: &FixedBitSet) -> Self {
        let mut count = 0;
        let block = |&bits: &usize| {
            count += bits.count_ones() as usize;
            (bits, count - bits.count_ones() as usize)
        };
        // One more, for the slot of events in no instance.
        Self(numbers.as_slice().iter().chain(&[0]).map(block).collect())
    }

    #[inline]
    fn of(&self, number: u32, if_absent: usize) -> usize {
        let ((bits, before), bit) = (self.0[(number / usize::BITS) as usize], 1 << (number % usize::BITS));
        std::hint::select_unpredictable(bits & bit != 0, before + (bits & (bit - 1)).count_ones() as usize, if_absent)
    }
}
