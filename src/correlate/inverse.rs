//! From instances back to their events.
//!
//! The events of each section of instances are stored in event order. What has happened since is an overlay, which a
//! reader builds from the other direction when it first asks. So a small append writes nothing here.

use std::sync::{LazyLock, OnceLock};

use serde::{Deserialize, Serialize};

use super::Membership;
use crate::bits::RankedSet;
use crate::event::{OptionalTime, Position};
use crate::paged::{Cursor, Lists, Paged, Pages};
use crate::parallel::ParMap;
use crate::tuning::PAGE_SIZE;

/// The overlay is merged in once it has an eighth as many events as are stored, or as many as these pages hold.
const MOST_OVERLAID_PAGES: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Inverse {
    sections: Vec<Lists>,
    /// The sections reflect so many events.
    pub covered: usize,
    /// Instances with stored events that have since been merged into others, and how many events those are.
    absorbed: Vec<u32>,
    absorbed_events: usize,
    #[serde(skip)]
    overlay: OnceLock<Overlay>,
}

/// The events that instances have beyond their stored ones.
struct Overlay {
    instances: RankedSet,
    /// By an instance's rank, and one more.
    offsets: Vec<usize>,
    events: Vec<Position>,
    /// Whether they surely follow each other and the stored ones in event order.
    is_in_order: bool,
}

impl Inverse {
    #[inline]
    fn section_of(&self, instance: u32) -> &Lists {
        static NO_LISTS: LazyLock<Lists> = LazyLock::new(Lists::default);
        self.sections.get(instance as usize / PAGE_SIZE.get()).unwrap_or_else(|| &NO_LISTS)
    }

    #[inline]
    fn stored(&self, instance: u32) -> impl ExactSizeIterator<Item = Position> {
        let lists = self.section_of(instance);
        lists.items.range(lists.range(instance as usize % PAGE_SIZE.get()))
    }

    #[inline]
    pub fn forget_overlay(&mut self) {
        if self.overlay.get_mut().is_some() {
            self.overlay.take();
        }
    }

    pub fn note_retired(&mut self, instance: u32) {
        let events = self.stored(instance).len();
        self.absorbed.extend((events > 0).then_some(instance));
        self.absorbed_events += events;
    }

    /// `None` if it would be empty. It is built on one thread: a task of the pool that waited for it could deadlock.
    #[inline]
    fn overlay(&self, membership: &Membership) -> Option<&Overlay> {
        (self.covered < membership.event_count()).then(|| self.overlay.get_or_init(|| Overlay::new(self, membership)))
    }

    /// Whether the instance has changed since the sections were stored.
    #[inline]
    pub fn is_overlaid(&self, membership: &Membership, instance: u32) -> bool {
        self.overlay(membership).is_some_and(|overlay| overlay.instances.members.contains(instance as usize))
    }

    /// Appends the events of an instance that is not retired, in event order.
    #[inline]
    pub fn append_events<E>(&self, membership: &Membership, instance: u32, times: &Paged<OptionalTime>, events: &mut E)
    where
        E: Extend<Position> + AsMut<[Position]>,
    {
        let start = events.as_mut().len();
        events.extend(self.stored(instance));
        self.overlay(membership)
            .into_iter()
            .for_each(|overlay| overlay.append(instance, start, &mut times.cursor(), events));
    }

    /// The same for many instances, each of which gets its end among the events. One that is retired has none.
    pub fn gather(
        &self,
        membership: &Membership,
        instances: &[u32],
        times: &Paged<OptionalTime>,
    ) -> (Vec<u32>, Vec<Position>) {
        let (size, overlay, mut times) = (PAGE_SIZE.get(), self.overlay(membership), times.cursor());
        let sizes = membership.sizes().gather(instances);
        let (mut ends, mut events) =
            (Vec::with_capacity(sizes.len()), Vec::with_capacity(sizes.iter().sum::<u32>() as usize));
        for run in instances.chunk_by(|a, b| ((a ^ b) as usize) < size) {
            let lists = self.section_of(run[0]);
            let (mut stored_ends, mut items) = (lists.ends.cursor(), lists.items.cursor());
            for &instance in run {
                if let (start, 1..) = (events.len(), sizes[ends.len()]) {
                    events
                        .extend(Lists::range_by(&mut stored_ends, instance as usize % size).map(|item| items.at(item)));
                    overlay.into_iter().for_each(|overlay| overlay.append(instance, start, &mut times, &mut events));
                }
                ends.push(events.len() as u32);
            }
        }
        (ends, events)
    }

    pub fn is_due(&self, events: usize) -> bool {
        let overlaid = events - self.covered + self.absorbed_events;
        overlaid > 0 && overlaid >= (self.covered / 8).min(MOST_OVERLAID_PAGES * PAGE_SIZE.get())
    }

    /// The sections that have changed, by number, with the overlay merged in.
    pub fn merged_sections(&self, membership: &Membership, times: &Paged<OptionalTime>) -> Vec<(usize, Lists)> {
        self.overlay(membership);
        let merged = |(section, instances): (usize, std::ops::Range<u32>)| {
            let (ends, events) = self.gather(membership, &Vec::from_iter(instances), times);
            (section, Lists::new(&ends, &events))
        };
        membership.changed_sections(self.covered).par_map(merged).collect()
    }

    pub fn replace_sections(&mut self, merged: Vec<(usize, Lists)>, covered: usize) {
        let mut sections = std::mem::take(&mut self.sections);
        for (section, lists) in merged {
            sections.resize_with(sections.len().max(section + 1), Lists::default);
            sections[section] = lists;
        }
        *self = Self { sections, covered, ..Self::default() };
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.sections.iter_mut().for_each(|lists| lists.list_pages(pages));
    }
}

/// Puts events into event order, where the first `sorted` are. Only those that later ones go before are looked at.
#[inline]
fn sort_after(events: &mut [Position], sorted: usize, times: &mut Cursor<'_, OptionalTime>) {
    let mut place = |event: &Position| (times.at(*event as usize), *event);
    let unsure = &events[sorted.saturating_sub(1)..];
    if unsure.len() > 1 && !unsure.iter().map(&mut place).is_sorted() {
        let earliest = events[sorted..].iter().map(&mut place).min();
        let kept = events[..sorted].partition_point(|event| Some(place(event)) < earliest);
        let mut places = Vec::from_iter(events[kept..].iter().map(place));
        places.sort();
        events[kept..].iter_mut().zip(places).for_each(|(slot, (_, event))| *slot = event);
    }
}

impl Overlay {
    /// Adds to the instance's stored events, which begin at `start`.
    #[inline]
    fn append<E>(&self, instance: u32, start: usize, times: &mut Cursor<'_, OptionalTime>, events: &mut E)
    where
        E: Extend<Position> + AsMut<[Position]>,
    {
        let Some(rank) = self.instances.rank(instance as usize) else { return };
        let stored = events.as_mut().len() - start;
        events.extend(self.events[self.offsets[rank]..self.offsets[rank + 1]].iter().copied());
        if !self.is_in_order {
            sort_after(&mut events.as_mut()[start..], stored, times);
        }
    }

    #[cold]
    fn new(inverse: &Inverse, membership: &Membership) -> Self {
        // The event that causes a merge is new, so this has the instances that absorbed others too.
        let instances = RankedSet::new(membership.touched_since(inverse.covered));
        let (mut total, mut offsets, mut sizes) = (0, vec![0], membership.sizes().cursor());
        // Shifted by one while filling: each entry advances from its instance's start to its end.
        offsets.extend(instances.members.ones().map(|instance| {
            let stored = if inverse.covered > 0 { inverse.stored(instance as u32).len() } else { 0 };
            let added = sizes.at(instance) as usize - stored;
            total += added;
            total - added
        }));
        let mut events = vec![0; total];
        let mut add = |event: Position, instance: u32| {
            if let Some(rank) = instances.rank(instance as usize) {
                events[offsets[rank + 1]] = event;
                offsets[rank + 1] += 1;
            }
        };
        for &absorbed in &inverse.absorbed {
            let instance = membership.current(absorbed);
            inverse.stored(absorbed).for_each(|event| add(event, instance));
        }
        membership.visit(inverse.covered..membership.event_count(), add);
        Self { instances, offsets, events, is_in_order: inverse.absorbed.is_empty() && membership.arrived_in_order() }
    }
}
