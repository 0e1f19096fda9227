//! The state of an operator with two inputs, which answers each change at once and keeps a group only while it must.

use foldhash::HashMap;

use super::shards::{Inbox, Letter};
use crate::error::Result;
use crate::stream::cell::Key;
use crate::stream::rows::{FOREVER, Micros};

/// Up to this much state is looked over whenever the watermark moves. More, only once it has grown by half.
const LITTLE: usize = 1024;

pub(super) trait Group: Default {
    fn held(&self) -> usize;
}

pub(super) struct Pairs<G> {
    groups: HashMap<Key, G>,
    held: usize,
    /// The watermark at the last look over all groups, and what they held after it.
    swept: (Micros, usize),
}

impl<G> Default for Pairs<G> {
    fn default() -> Self {
        Self { groups: HashMap::default(), held: 0, swept: (Micros::MIN, 0) }
    }
}

impl<G: Group> Pairs<G> {
    /// Hands `change` each key's letters, by start, and then has `free` drop what the watermark has passed.
    /// Most groups are born and freed in one step, and so never enter the table. Returns how much all hold.
    pub fn step(
        &mut self,
        inbox: &Inbox<'_>,
        mut change: impl FnMut(&mut G, &[Letter]) -> Result<()>,
        free: impl Fn(&mut G),
    ) -> Result<usize> {
        let mut spare = G::default();
        for letters in inbox.letters_by_key().chunk_by(|a, b| a.key == b.key) {
            let key = letters[0].key;
            let known = self.groups.get_mut(&key);
            let is_new = known.is_none();
            let group = known.unwrap_or(&mut spare);
            self.held -= group.held();
            change(group, letters)?;
            free(group);
            self.held += group.held();
            match (is_new, group.held()) {
                (true, 1..) => drop(self.groups.insert(key, std::mem::take(&mut spare))),
                (false, 0) => drop(self.groups.remove(&key)),
                _ => {}
            }
        }
        let (watermark, (swept_at, held_then)) = (inbox.frontier.watermark, self.swept);
        if watermark != swept_at
            && (self.held <= LITTLE || self.held > held_then + held_then / 2 || watermark == FOREVER)
        {
            self.groups.retain(|_, group| {
                free(group);
                group.held() > 0
            });
            self.groups.shrink_to(2 * self.groups.len());
            self.held = self.groups.values().map(G::held).sum();
            self.swept = (watermark, self.held);
        }
        Ok(self.held)
    }
}
