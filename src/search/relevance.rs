//! BM25, with an instance counting as one document of all its events.

use super::plan::Plan;
use super::{Hits, Unit};
use crate::index::Snapshot;

/// Lucene's and tantivy's values.
const K1: f32 = 1.2;
const B: f32 = 0.75;

/// Keys that put the most relevant hit first. Each correlation is a collection of its own.
pub(super) fn sort_keys(snapshot: &Snapshot, plan: &Plan, hits: &Hits) -> Vec<i64> {
    let leaves = plan.wanted_leaves();
    let words: Vec<_> = leaves.iter().flat_map(|leaf| &leaf.occurrences).collect();
    if words.is_empty() || hits.count < 2 {
        return Vec::new();
    }
    let (lengths, documents) = match hits.unit {
        Unit::Event => (snapshot.text.lengths(), snapshot.store.len()),
        Unit::Instance(correlation) => {
            (snapshot.instance_lengths(correlation), snapshot.membership(correlation).instances().count())
        }
    };
    let mean_length = lengths.iter().map(|&length| u64::from(length)).sum::<u64>() as f32 / documents as f32;

    let mut scores = vec![0.0_f32; hits.count];
    let mut frequencies = vec![0_u32; lengths.len()];
    for occurrences in words {
        frequencies.fill(0);
        let mut holders = 0_u32;
        let mut add = |number: u32, count: u32| {
            let frequency = &mut frequencies[number as usize];
            holders += u32::from(*frequency == 0);
            *frequency = frequency.saturating_add(count);
        };
        match hits.unit {
            Unit::Event => occurrences.iter().for_each(|&(event, count)| add(event, count)),
            Unit::Instance(correlation) => {
                let membership = snapshot.membership(correlation);
                occurrences.iter().for_each(|&(event, count)| {
                    membership.instances_of(event).iter().for_each(|&instance| add(instance, count))
                });
            }
        }
        let rarity = (((documents - holders as usize) as f32 + 0.5) / (holders as f32 + 0.5)).ln_1p();
        for (score, number) in scores.iter_mut().zip(hits.iter()) {
            let (frequency, length) = (frequencies[number as usize] as f32, lengths[number as usize] as f32);
            *score += rarity * frequency * (K1 + 1.0)
                / (frequency + K1 * (1.0 - B + B * length / mean_length.max(f32::MIN_POSITIVE)));
        }
    }
    // The bits of a positive float sort like the float.
    scores.into_iter().map(|score| -i64::from(score.to_bits())).collect()
}
