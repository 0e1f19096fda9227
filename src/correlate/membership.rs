//! Which events are in which instances.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::inverse::Inverse;
use crate::event::{OptionalTime, Position};
use crate::paged::{MultiCursor, MultiValued, Paged, Pages, Several};
use crate::tuning::PAGE_SIZE;

/// What an instance has for `merged_into` until it is.
const UNMERGED: u32 = u32::MAX;

pub(crate) const SPARE_SLOTS: usize = 16;

/// The events of one instance, in event order.
pub(crate) type Members = SmallVec<[Position; 16]>;

/// A union-find over instances that also keeps their events, sizes and times.
///
/// Instances are numbered as they appear. A merge retires the higher number, leaving it with no events.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Membership {
    by_event: MultiValued,
    inverse: Inverse,
    merged_into: Paged<u32>,
    sizes: Paged<u32>,
    starts: Paged<OptionalTime>,
    ends: Paged<OptionalTime>,
    /// The latest end time of each instance's events. Shorter than the others where events have none.
    finishes: Paged<OptionalTime>,
    /// How many words each instance has.
    words: Paged<u32>,
    sections: Vec<Section>,
    totals: Totals,
    /// The latest time of a linked event, and whether any has come after a later one.
    clock: (Option<OptionalTime>, bool),
    /// The pages of events that may still name retired instances.
    unsettled: FixedBitSet,
    #[serde(skip)]
    retired: OnceLock<FixedBitSet>,
}

/// What is known of a page of instances, so that work on the others can be left out.
#[derive(Serialize, Deserialize)]
struct Section {
    /// None of them has an earlier event, since a merge keeps the older instance.
    first_event: usize,
    /// How many events the correlation had when one of them last changed.
    changed_at: usize,
}

/// What an event adds to its instances.
#[derive(Clone, Copy)]
pub(super) struct Contribution {
    pub time: OptionalTime,
    pub finish: OptionalTime,
    pub words: u32,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Totals {
    /// Those that have not been merged away.
    pub instances: usize,
    /// The events that are in some instance.
    pub linked_events: u64,
    /// The size and number of the largest instance.
    pub largest: (u32, u32),
    /// Of all instances together.
    pub words: u64,
}

impl Membership {
    pub(super) fn new_instance(&mut self) -> u32 {
        let instance = self.sizes.len();
        self.merged_into.push(UNMERGED);
        self.sizes.push(0);
        self.starts.push(OptionalTime::NONE);
        self.ends.push(OptionalTime::NONE);
        self.words.push(0);
        if instance.is_multiple_of(PAGE_SIZE.get()) {
            self.sections.push(Section { first_event: self.event_count(), changed_at: 0 });
        }
        self.totals.instances += 1;
        instance as u32
    }

    /// Adds the next event to these distinct, unretired instances.
    #[inline]
    pub(super) fn push_event(&mut self, instances: &[u32], event: Contribution) {
        self.inverse.forget_overlay();
        self.by_event.push(instances);
        self.totals.linked_events += u64::from(!instances.is_empty());
        for &instance in instances {
            self.clock = (self.clock.0.max(Some(event.time)), self.clock.1 | (Some(event.time) < self.clock.0));
            self.grow(instance as usize, 1, event.time, event);
            self.totals.words += u64::from(event.words);
        }
    }

    /// Adds `size` events, of which the earliest is at `start`.
    #[inline]
    fn grow(&mut self, instance: usize, size: u32, start: OptionalTime, added: Contribution) {
        let grown = self.sizes.at_mut(instance);
        *grown += size;
        self.totals.largest = self.totals.largest.max((*grown, instance as u32));
        let (earliest, latest) = (self.starts.at_mut(instance), self.ends.at_mut(instance));
        (*earliest, *latest) = (start.min(*earliest), added.time.latest(*latest));
        let words = self.words.at_mut(instance);
        *words = words.saturating_add(added.words);
        if added.finish != OptionalTime::NONE {
            self.finishes.grow(instance + 1, OptionalTime::NONE);
            *self.finishes.at_mut(instance) = self.finishes.at(instance).latest(added.finish);
        }
        self.mark_changed(instance);
    }

    #[inline]
    fn mark_changed(&mut self, instance: usize) {
        // One more, since a merge comes before the event that causes it is added.
        self.sections[instance / PAGE_SIZE.get()].changed_at = self.by_event.len() + 1;
    }

    /// Takes events out of their instances, each of which keeps some other. All is settled.
    /// `words` are those of all events, and `times` gives an event's time and its end.
    pub fn withdraw(
        &mut self,
        events: &[Position],
        words: &Paged<u32>,
        times: impl Fn(Position) -> (OptionalTime, OptionalTime),
    ) {
        self.inverse = Inverse::default();
        let mut touched = FixedBitSet::with_capacity(self.number_count());
        for &event in events {
            let (instances, counted) = (self.instances_of(event), words.at(event as usize));
            self.totals.linked_events -= u64::from(!instances.is_empty());
            self.by_event.clear(event as usize);
            for instance in instances.into_iter().map(|instance| instance as usize) {
                *self.sizes.at_mut(instance) -= 1;
                *self.words.at_mut(instance) = self.words.at(instance).saturating_sub(counted);
                self.totals.words -= u64::from(counted);
                touched.insert(instance);
            }
        }
        // A minimum cannot be taken back, so the times are gathered again from the events that remain.
        let mut remaining = Vec::new();
        self.visit(0..self.event_count(), |event, instance| {
            remaining.extend(touched.contains(instance as usize).then_some((event, instance)))
        });
        for instance in touched.ones() {
            for times in [&mut self.starts, &mut self.ends, &mut self.finishes] {
                if instance < times.len() {
                    *times.at_mut(instance) = OptionalTime::NONE;
                }
            }
        }
        for (event, instance) in remaining {
            let (time, finish) = times(event);
            self.grow(instance as usize, 0, time, Contribution { time, finish, words: 0 });
        }
        self.totals.largest = self.sizes.iter().zip(0..).max().unwrap_or_default();
    }

    /// The instance that `instance` is now part of. Shortens the path for next time.
    #[inline]
    pub(super) fn find(&mut self, mut instance: u32) -> u32 {
        while let parent = self.merged_into.at(instance as usize)
            && parent != UNMERGED
        {
            if let grandparent = self.merged_into.at(parent as usize)
                && grandparent != UNMERGED
            {
                *self.merged_into.at_mut(instance as usize) = grandparent;
            }
            instance = parent;
        }
        instance
    }

    /// Like `find`, for readers between two batches.
    pub fn current(&self, instance: u32) -> u32 {
        let parent = |&child: &u32| Some(self.merged_into.at(child as usize)).filter(|parent| *parent != UNMERGED);
        std::iter::successors(Some(instance), parent).last().unwrap_or(instance)
    }

    /// Returns the instance that holds the events of both.
    pub(super) fn merge(&mut self, a: u32, b: u32) -> u32 {
        let (a, b) = (self.find(a), self.find(b));
        let (kept, retired) = (a.min(b), a.max(b));
        if kept != retired {
            *self.merged_into.at_mut(retired as usize) = kept;
            let [size, words] =
                [&mut self.sizes, &mut self.words].map(|all| std::mem::take(all.at_mut(retired as usize)));
            let added = Contribution { time: self.end(retired), finish: self.finish(retired), words };
            self.grow(kept as usize, size, self.start(retired), added);
            let Section { first_event, changed_at } = self.sections[retired as usize / PAGE_SIZE.get()];
            self.unsettled.grow(changed_at.div_ceil(PAGE_SIZE.get()));
            self.unsettled.insert_range(first_event / PAGE_SIZE.get()..changed_at.div_ceil(PAGE_SIZE.get()));
            self.mark_changed(retired as usize);
            self.inverse.note_retired(retired);
            self.totals.instances -= 1;
            self.retired.take();
        }
        kept
    }

    /// Points every event at its instances after merges. Done once at the end, not once a merge.
    pub fn settle(&mut self) {
        for page in std::mem::take(&mut self.unsettled).ones() {
            let events = page * PAGE_SIZE.get()..self.event_count().min((page + 1) * PAGE_SIZE.get());
            let (mut outdated, mut parents) = (Vec::new(), self.merged_into.cursor());
            self.visit(events.clone(), |event, instance| {
                outdated.extend((parents.at(instance as usize) != UNMERGED).then_some(event))
            });
            outdated.dedup();
            for event in outdated {
                for (index, named) in self.instances_of(event).into_iter().enumerate() {
                    let current = self.find(named);
                    self.by_event.set(event as usize, index, current);
                }
            }
            self.by_event.seal(events);
        }
    }

    /// Stores the events of the instances that have changed, if those are enough to be worth it. All is settled.
    /// `times` are those of all events.
    pub fn store_members(&mut self, times: &Paged<OptionalTime>) {
        if self.inverse.is_due(self.event_count()) {
            let merged = self.inverse.merged_sections(self, times);
            self.inverse.replace_sections(merged, self.event_count());
        }
    }

    /// How many events there were when members were last stored.
    pub fn stored_events(&self) -> usize {
        self.inverse.covered
    }

    /// Whether the instance has changed since then.
    #[inline]
    pub fn is_overlaid(&self, instance: u32) -> bool {
        self.inverse.is_overlaid(self, instance)
    }

    /// Those of these instances that have, and the others.
    pub fn split_off_overlaid<'a>(&self, instances: &'a [u32]) -> (Vec<u32>, Cow<'a, [u32]>) {
        if self.stored_events() == self.event_count() {
            return (Vec::new(), instances.into());
        }
        let (overlaid, others): (_, Vec<u32>) = instances.iter().partition(|&&instance| self.is_overlaid(instance));
        (overlaid, others.into())
    }

    /// Whether the order of positions is event order, which spares sorting.
    pub(super) fn arrived_in_order(&self) -> bool {
        !self.clock.1
    }

    pub fn event_count(&self) -> usize {
        self.by_event.len()
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// Instance numbers run from 0 to this; some may be retired.
    pub fn number_count(&self) -> usize {
        self.sizes.len()
    }

    /// The instances that have not been merged away.
    pub fn instances(&self) -> impl Iterator<Item = u32> {
        self.sizes.iter().zip(0..).filter(|(size, _)| *size > 0).map(|(_, instance)| instance)
    }

    /// Those among `numbers`.
    pub fn instances_in(&self, numbers: Range<u32>) -> Vec<u32> {
        let (mut instances, mut sizes) = (Vec::from_iter(numbers), self.sizes.cursor());
        if self.totals.instances < self.number_count() {
            instances.retain(|&number| sizes.at(number as usize) > 0);
        }
        instances
    }

    /// Those that have been merged away.
    pub fn retired(&self) -> &FixedBitSet {
        self.retired.get_or_init(|| {
            let sizes = self.sizes.iter().enumerate().take_while(|_| self.totals.instances < self.number_count());
            sizes.filter(|(_, size)| *size == 0).map(|(instance, _)| instance).collect()
        })
    }

    /// All others.
    pub fn everything(&self) -> FixedBitSet {
        let mut all = FixedBitSet::with_capacity(self.number_count());
        all.insert_range(..);
        all.difference_with(self.retired());
        all
    }

    /// The pages of instances in which any may have changed since there were `events`, by number.
    pub fn changed_sections(&self, events: usize) -> impl Iterator<Item = (usize, Range<u32>)> {
        let changed = self.sections.iter().enumerate().filter(move |(_, section)| section.changed_at > events);
        let end = |page: usize| self.number_count().min(page * PAGE_SIZE.get()) as u32;
        changed.map(move |(page, _)| (page, end(page)..end(page + 1)))
    }

    /// The instances of all events but the first so many. All is settled.
    pub fn touched_since(&self, events: usize) -> FixedBitSet {
        if events == 0 {
            return self.everything();
        }
        let mut touched = FixedBitSet::with_capacity(self.number_count());
        self.visit(events..self.event_count(), |_, instance| touched.insert(instance as usize));
        touched
    }

    #[inline]
    pub fn instances_of(&self, event: Position) -> Several {
        self.by_event.of(event as usize)
    }

    /// For the instances of many events in order.
    pub fn cursor(&self) -> MultiCursor<'_> {
        self.by_event.cursor()
    }

    /// Calls `visit` with each of these events and each of its instances.
    #[inline]
    pub fn visit(&self, events: Range<usize>, mut visit: impl FnMut(Position, u32)) {
        let mut cursor = self.cursor();
        for event in events {
            cursor.visit(event, |instance| visit(event as Position, instance));
        }
    }

    /// Calls `visit` with each instance of each event.
    ///
    /// For an event in no instance it may be called with one of the `SPARE_SLOTS` numbers from `number_count` on.
    /// No processor could predict that branch, and one spare counter would make each count wait for the last.
    #[inline(always)]
    pub fn visit_slots(&self, events: &[Position], mut visit: impl FnMut(u32)) {
        if let Some(instances) = self.by_event.as_single() {
            let (spare, mut turn) = (self.number_count() as u32, 0);
            instances.visit_at(events, |instance| {
                turn = (turn + 1) % SPARE_SLOTS as u32;
                visit(instance.min(spare + turn));
            });
        } else {
            let mut cursor = self.cursor();
            for &event in events {
                cursor.visit(event as usize, &mut visit);
            }
        }
    }

    #[inline]
    pub fn size(&self, instance: u32) -> u32 {
        self.sizes.at(instance as usize)
    }

    #[inline]
    pub fn start(&self, instance: u32) -> OptionalTime {
        self.starts.at(instance as usize)
    }

    /// The time of the last event.
    #[inline]
    pub fn end(&self, instance: u32) -> OptionalTime {
        self.ends.at(instance as usize)
    }

    /// The latest end time of any event.
    #[inline]
    pub fn finish(&self, instance: u32) -> OptionalTime {
        self.finishes.at(instance as usize)
    }

    pub fn sizes(&self) -> &Paged<u32> {
        &self.sizes
    }

    /// The starts, ends and finishes of all instances.
    pub fn times(&self) -> [&Paged<OptionalTime>; 3] {
        [&self.starts, &self.ends, &self.finishes]
    }

    /// For each instance, as one document of all its events.
    pub fn words(&self) -> &Paged<u32> {
        &self.words
    }

    /// Appends the events of an instance in event order. `times` are those of all events.
    #[inline]
    pub fn append_events<E>(&self, instance: u32, times: &Paged<OptionalTime>, events: &mut E)
    where
        E: Extend<Position> + AsMut<[Position]>,
    {
        self.inverse.append_events(self, instance, times, events);
    }

    /// The events of many instances end to end, and where those of each end.
    pub fn gather_events(&self, instances: &[u32], times: &Paged<OptionalTime>) -> (Vec<u32>, Vec<Position>) {
        self.inverse.gather(self, instances, times)
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.by_event.list_pages(pages);
        self.inverse.list_pages(pages);
        [&mut self.merged_into, &mut self.sizes, &mut self.words].into_iter().for_each(|own| own.list_pages(pages));
        [&mut self.starts, &mut self.ends, &mut self.finishes].into_iter().for_each(|times| times.list_pages(pages));
    }
}
