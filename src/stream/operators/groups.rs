//! The state of one shard, by key.

use std::hash::Hash;

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use crate::stream::rows::Frontier;

pub(super) struct Groups<K, G> {
    /// hashbrown's own, whose `entry` is inlined where the standard one is a call.
    slots: HashMap<K, Slot<G>, RandomState>,
    touched: Vec<K>,
    tended_at: Frontier,
    held: usize,
}

struct Slot<G> {
    group: G,
    held: u32,
    is_touched: bool,
}

impl<K, G> Default for Groups<K, G> {
    fn default() -> Self {
        Self { slots: HashMap::default(), touched: Vec::new(), tended_at: Frontier::OPEN, held: 0 }
    }
}

impl<K: Copy + Eq + Hash, G> Groups<K, G> {
    #[inline]
    pub fn touch(&mut self, key: K, new: impl FnOnce() -> G) -> &mut G {
        let slot = self.slots.entry(key).or_insert_with(|| Slot { group: new(), held: 0, is_touched: false });
        if !std::mem::replace(&mut slot.is_touched, true) {
            self.touched.push(key);
        }
        &mut slot.group
    }

    pub fn has_moved_to(&self, frontier: Frontier) -> bool {
        self.tended_at != frontier
    }

    /// Visits the groups that were touched, or all if the frontier has moved. `tend` says how much a group still
    /// holds, and with nothing it is freed. Returns how much all hold.
    pub fn tend(&mut self, frontier: Frontier, mut tend: impl FnMut(K, &mut G) -> usize) -> usize {
        let Self { slots, touched, tended_at, held } = self;
        let mut is_kept = |key: &K, slot: &mut Slot<G>| {
            let now = tend(*key, &mut slot.group);
            *held = *held + now - slot.held as usize;
            (slot.held, slot.is_touched) = (now as u32, false);
            now > 0
        };
        if std::mem::replace(tended_at, frontier) == frontier {
            for key in touched.iter() {
                if slots.get_mut(key).is_some_and(|slot| !is_kept(key, slot)) {
                    slots.remove(key);
                }
            }
        } else {
            slots.retain(is_kept);
            // The next visit to all would otherwise pay for the largest size that there has been.
            if slots.capacity() > 8 * (slots.len() + touched.len()) {
                slots.shrink_to(slots.len() + touched.len());
            }
        }
        touched.clear();
        *held
    }
}
