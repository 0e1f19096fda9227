//! Correlation sets: an instance for each key, or for each stretch of a key between gaps.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Included};

use serde::{Deserialize, Serialize};

use super::key_table::KeyTable;
use super::keys::KeyFinder;
use super::{Arrival, Membership};
use crate::event::{Batch, OptionalTime};
use crate::model::SetSpec;
use crate::paged::{Paged, Pages};

/// Two instances that a late event has joined.
pub(super) type Merge = (u32, u32);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SetState {
    pub keys: KeyTable,
    /// Empty where the set has no gap: there an instance has the number of its key.
    key_of_instance: Paged<u32>,
    pub ignored: u64,
    pub used_rules: BTreeSet<usize>,
    /// With a gap: the instance for each key and start. A key's untimed events are one stretch.
    #[serde(skip)]
    stretches: BTreeMap<(u32, OptionalTime), u32>,
}

impl SetState {
    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.keys.list_pages(pages);
        self.key_of_instance.list_pages(pages);
    }

    pub fn key(&self, instance: u32) -> &str {
        self.keys.get(self.key_of_instance.get(instance as usize).unwrap_or(instance))
    }

    pub fn instances_with_key(&self, key: &str, membership: &Membership) -> Vec<u32> {
        let Some(key) = self.keys.find(key.trim()) else { return Vec::new() };
        if self.key_of_instance.is_empty() {
            return vec![key];
        }
        membership.instances().filter(|&instance| self.key_of_instance.at(instance as usize) == key).collect()
    }

    pub fn link(&mut self, spec: &SetSpec, arrival: Arrival<'_>, membership: &mut Membership) -> Vec<Merge> {
        let Arrival { batch, withdrawn, .. } = arrival;
        if spec.gap_micros.is_some() && self.stretches.is_empty() {
            let entry = |instance| ((self.key_of_instance.at(instance as usize), membership.start(instance)), instance);
            self.stretches = membership.instances().map(entry).collect();
        }
        let mut finders = KeyFinder::all(spec, batch, &self.keys);
        let mut is_used = vec![false; finders.len()];
        let rule_of_type: Vec<_> = batch.head.type_names.iter().map(|name| spec.rule_for(name)).collect();
        let (mut found, mut merges) = (Vec::new(), Vec::new());
        for (row, (&event_type, &time)) in batch.head.types.iter().zip(&batch.head.times).enumerate() {
            found.clear();
            if let Some(rule) =
                rule_of_type[event_type as usize].filter(|_| !withdrawn.contains(membership.event_count()))
            {
                let findings = finders[rule].find(row, &mut self.keys, &mut found);
                self.ignored += findings.ignored;
                is_used[rule] |= findings.has_attributes;
            }
            if found.len() > 1 {
                found.sort_unstable();
                found.dedup();
            }
            match spec.gap_micros {
                Some(gap) => {
                    found.iter_mut().for_each(|key| *key = self.stretch(*key, time, gap, membership, &mut merges))
                }
                None => {
                    while membership.number_count() < self.keys.len() {
                        membership.new_instance();
                    }
                }
            }
            membership.push_event(&found, arrival.contribution(row));
        }
        self.used_rules.extend((0..is_used.len()).filter(|&rule| is_used[rule]));
        merges
    }

    /// Takes the empty keys and placeholders on these rows out of the count again.
    pub fn forget_ignored(&mut self, spec: &SetSpec, batch: &Batch, rows: &[usize]) {
        let mut finders = KeyFinder::all(spec, batch, &self.keys);
        for &row in rows {
            let Some(rule) = spec.rule_for(batch.event_type(row)) else { continue };
            self.ignored =
                self.ignored.saturating_sub(finders[rule].find(row, &mut self.keys, &mut Vec::new()).ignored);
        }
    }

    /// The instance for an event with `key` at `time`. The event may close the gap between two.
    fn stretch(
        &mut self,
        key: u32,
        time: OptionalTime,
        gap: i64,
        membership: &mut Membership,
        merges: &mut Vec<Merge>,
    ) -> u32 {
        let is_near = |earlier: OptionalTime, later: OptionalTime| match (earlier.get(), later.get()) {
            (Some(earlier), Some(later)) => later.micros() - earlier.micros() <= gap,
            (earlier, later) => earlier == later,
        };
        let before = self
            .stretches
            .range(..=(key, time))
            .next_back()
            .filter(|((known, _), instance)| *known == key && is_near(membership.end(**instance), time));
        let after = self
            .stretches
            .range((Excluded((key, time)), Included((key, OptionalTime::NONE))))
            .next()
            .filter(|((_, start), _)| is_near(time, *start));
        let (before, after) = (before.map(|(_, instance)| *instance), after.map(|(place, _)| *place));
        let after = after.and_then(|place| self.stretches.remove(&place));

        let instance = match (before, after) {
            (Some(before), None) => return before,
            (Some(before), Some(after)) => {
                merges.push((before, after));
                membership.merge(before, after)
            }
            (None, Some(after)) => after,
            (None, None) => {
                self.key_of_instance.push(key);
                membership.new_instance()
            }
        };
        self.stretches.insert((key, membership.start(instance).min(time)), instance);
        instance
    }
}
