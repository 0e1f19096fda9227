//! BM25, with an instance counting as one document of all its events.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use super::filter::events_of_types;
use super::plan::Plan;
use super::{Favour, Hits, Unit};
use crate::error::Result;
use crate::index::{Occurrences, Snapshot};

/// Lucene's and tantivy's values.
const K1: f32 = 1.2;
const B: f32 = 0.75;

/// A word in fewer than one of so many documents visits only those, so that a long list of ids stays quick.
const RARE: usize = 256;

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
fn scores(snapshot: &Snapshot, words: &[&Occurrences], hits: &Hits) -> Vec<f32> {
    let (lengths, total_length, documents) = match hits.unit {
        Unit::Event => (&snapshot.instances.words, snapshot.instances.word_total, snapshot.store.len()),
        Unit::Instance(correlation) => {
            let membership = snapshot.membership(correlation);
            (membership.words(), membership.totals().words, membership.totals().instances)
        }
    };
    let mean_length = (total_length as f32 / documents as f32).max(f32::MIN_POSITIVE);
    let damping = |number: u32| K1 * (1.0 - B + B * lengths[number as usize] as f32 / mean_length);
    let (numbers, dampings): (Vec<u32>, Vec<f32>) = hits.iter().map(|number| (number, damping(number))).unzip();
    let rarity = |holders: usize| (((documents - holders) as f32 + 0.5) / (holders as f32 + 0.5)).ln_1p();
    let score = |rarity: f32, frequency: u32, damping: f32| {
        rarity * frequency as f32 * (K1 + 1.0) / (frequency as f32 + damping)
    };

    let mut scores = vec![0.0_f32; hits.count];
    // The last slot is for events in no instance.
    let mut frequencies = vec![0_u32; lengths.len() + 1];
    for occurrences in words {
        if occurrences.len() * RARE < lengths.len() {
            let mut holders = BTreeMap::<u32, u32>::new();
            visit_slots(snapshot, hits.unit, occurrences, |slot, count| {
                holders.entry(slot).and_modify(|sum| *sum = sum.saturating_add(count)).or_insert(count);
            });
            holders.remove(&(lengths.len() as u32));
            for (number, &frequency) in &holders {
                if let Ok(hit) = numbers.binary_search(number) {
                    scores[hit] += score(rarity(holders.len()), frequency, dampings[hit]);
                }
            }
            continue;
        }
        frequencies.fill(0);
        visit_slots(snapshot, hits.unit, occurrences, |slot, count| {
            frequencies[slot as usize] = frequencies[slot as usize].saturating_add(count);
        });
        let holders = frequencies[..lengths.len()].iter().map(|&frequency| u32::from(frequency > 0)).sum::<u32>();
        let rarity = rarity(holders as usize);
        for ((sum, &number), &damping) in scores.iter_mut().zip(&numbers).zip(&dampings) {
            *sum += score(rarity, frequencies[number as usize], damping);
        }
    }
    scores
}

/// Gives `add` the number of each event or instance that has the word, and how often an event of it does.
#[inline]
fn visit_slots(snapshot: &Snapshot, unit: Unit, occurrences: &Occurrences, mut add: impl FnMut(u32, u32)) {
    match unit {
        Unit::Event => occurrences.iter().for_each(|&(event, count)| add(event, count)),
        Unit::Instance(correlation) => snapshot.membership(correlation).visit_slots(occurrences.iter().copied(), add),
    }
}
