//! Bridges: the connected components of the instances of several sets.

use serde::{Deserialize, Serialize};

use super::Membership;
use super::set::Merge;
use crate::event::{Batch, Position};
use crate::paged::{Paged, Pages};

const UNSEEN: u32 = u32::MAX;

#[derive(Serialize, Deserialize)]
pub(super) struct BridgeState {
    /// For each instance of each bridged set, a bridge instance that it joined, which may have been merged since.
    components: Vec<Paged<u32>>,
}

impl BridgeState {
    pub fn new(set_count: usize) -> Self {
        Self { components: (0..set_count).map(|_| Paged::default()).collect() }
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.components.iter_mut().for_each(|components| components.list_pages(pages));
    }

    /// Links a batch that `sets` have linked already, each with the merges that it caused there.
    pub fn link(&mut self, sets: &[(&Membership, &[Merge])], batch: &Batch, bridge: &mut Membership) {
        for ((set, _), components) in sets.iter().zip(&mut self.components) {
            components.grow(set.number_count(), UNSEEN);
        }
        for (row, &time) in batch.head.times.iter().enumerate() {
            let event = bridge.event_count() as Position;
            let parts = || {
                sets.iter().enumerate().flat_map(|(index, (set, _))| {
                    set.instances_of(event).iter().map(move |&part| (index, part as usize))
                })
            };
            let mut joined = None;
            for known in parts().map(|(set, part)| self.components[set][part]).filter(|known| *known != UNSEEN) {
                joined = Some(bridge.merge(joined.unwrap_or(known), known));
            }
            for (set, part) in parts() {
                self.components[set][part] = *joined.get_or_insert_with(|| bridge.new_instance());
            }
            bridge.push_event(joined.as_slice(), time, batch.end(row));
        }
        for ((_, merges), components) in sets.iter().zip(&self.components) {
            for &(a, b) in *merges {
                bridge.merge(components[a as usize], components[b as usize]);
            }
        }
    }
}
