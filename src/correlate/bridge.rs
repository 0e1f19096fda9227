//! Bridges: the connected components of the instances of several sets.

use serde::{Deserialize, Serialize};

use super::set::Merge;
use super::{Arrival, Membership};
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
    pub fn link(&mut self, sets: &[(&Membership, &[Merge])], arrival: Arrival<'_>, bridge: &mut Membership) {
        for ((set, _), components) in sets.iter().zip(&mut self.components) {
            components.grow(set.number_count(), UNSEEN);
        }
        let (mut cursors, mut unseen) = (Vec::from_iter(sets.iter().map(|(set, _)| set.cursor())), Vec::new());
        for row in 0..arrival.batch.len() {
            let mut joined = None;
            for (set, cursor) in cursors.iter_mut().enumerate() {
                cursor.visit(arrival.first + row, |part| match self.components[set].at(part as usize) {
                    UNSEEN => unseen.push((set, part as usize)),
                    known => joined = Some(joined.map_or(known, |joined| bridge.merge(joined, known))),
                });
            }
            joined = joined.map(|joined| bridge.find(joined));
            for (set, part) in unseen.drain(..) {
                *self.components[set].at_mut(part) = *joined.get_or_insert_with(|| bridge.new_instance());
            }
            bridge.push_event(joined.as_slice(), arrival.contribution(row));
        }
        for ((_, merges), components) in sets.iter().zip(&self.components) {
            for &(a, b) in *merges {
                bridge.merge(components.at(a as usize), components.at(b as usize));
            }
        }
    }
}
