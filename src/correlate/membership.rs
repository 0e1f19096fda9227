//! Which events are in which instances.

use std::sync::OnceLock;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use super::inverse::{Inverse, SECTION};
use crate::event::{OptionalTime, Position};
use crate::paged::{PAGE_SIZE, Page, Paged, Pages};

const NO_INSTANCE: u32 = u32::MAX;
/// Marks an entry of `by_event` that points into `several`.
const SEVERAL: u32 = 1 << 31;

/// A union-find over instances that also keeps their sizes and times.
///
/// Instances are numbered as they appear. A merge retires the higher number, leaving it with no events.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Membership {
    by_event: Paged<u32>,
    /// For events in several instances: a count, then that many instances.
    several: Page<Vec<u32>>,
    merged_into: Paged<u32>,
    sizes: Paged<u32>,
    starts: Paged<OptionalTime>,
    ends: Paged<OptionalTime>,
    /// The latest end time of each instance's events. Shorter than the others where events have none.
    finishes: Paged<OptionalTime>,
    /// How many words each instance has, over the first `counted_events`.
    words: Paged<u32>,
    counted_events: usize,
    sections: Vec<Section>,
    totals: Totals,
    /// The pages of events that may still name retired instances.
    unsettled: FixedBitSet,
    #[serde(skip)]
    inverse: OnceLock<Inverse>,
    #[serde(skip)]
    retired: OnceLock<FixedBitSet>,
}

/// What is known of a run of instances, so that work on the others can be left out.
#[derive(Default, Serialize, Deserialize)]
struct Section {
    /// At least the pages that hold their events.
    event_pages: FixedBitSet,
    /// How many events the correlation had when one of them last changed.
    changed_at: usize,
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
        let instance = self.sizes.len() as u32;
        self.merged_into.push(instance);
        self.sizes.push(0);
        self.starts.push(OptionalTime::NONE);
        self.ends.push(OptionalTime::NONE);
        self.words.push(0);
        self.sections.resize_with(instance as usize / SECTION + 1, Section::default);
        self.totals.instances += 1;
        instance
    }

    /// Adds the next event to these distinct, unretired instances.
    pub(super) fn push_event(&mut self, instances: &[u32], time: OptionalTime, finish: OptionalTime) {
        self.forget_inverse();
        let page = self.by_event.len() / PAGE_SIZE;
        self.by_event.push(match instances {
            [] => NO_INSTANCE,
            [only] => *only,
            _ => {
                let several = self.several.get_mut();
                several.push(instances.len() as u32);
                several.extend(instances);
                SEVERAL | (several.len() - instances.len() - 1) as u32
            }
        });
        self.totals.linked_events += u64::from(!instances.is_empty());
        for &instance in instances {
            self.sections[instance as usize / SECTION].event_pages.grow_and_insert(page);
            self.grow(instance as usize, 1, time, time, finish);
        }
    }

    fn grow(&mut self, instance: usize, size: u32, start: OptionalTime, end: OptionalTime, finish: OptionalTime) {
        let grown = &mut self.sizes[instance];
        *grown += size;
        self.totals.largest = self.totals.largest.max((*grown, instance as u32));
        let (earliest, latest) = (&mut self.starts[instance], &mut self.ends[instance]);
        (*earliest, *latest) = (start.min(*earliest), end.latest(*latest));
        if finish != OptionalTime::NONE {
            self.finishes.grow(instance + 1, OptionalTime::NONE);
            self.finishes[instance] = self.finishes[instance].latest(finish);
        }
        self.mark_changed(instance);
    }

    fn mark_changed(&mut self, instance: usize) {
        // One more, since a merge comes before the event that causes it is added.
        self.sections[instance / SECTION].changed_at = self.by_event.len() + 1;
    }

    /// Takes events out of their instances, each of which keeps some other. All is settled.
    /// `words` are those of all events, and `times` gives an event's time and its end.
    pub fn withdraw(
        &mut self,
        events: &[Position],
        words: &Paged<u32>,
        times: impl Fn(Position) -> (OptionalTime, OptionalTime),
    ) {
        self.forget_inverse();
        let mut touched = FixedBitSet::with_capacity(self.number_count());
        for &event in events {
            let instances = self.instances_of(event).to_vec();
            let counted = if (event as usize) < self.counted_events { words[event as usize] } else { 0 };
            self.totals.linked_events -= u64::from(!instances.is_empty());
            self.by_event[event as usize] = NO_INSTANCE;
            for instance in instances.into_iter().map(|instance| instance as usize) {
                self.sizes[instance] -= 1;
                self.words[instance] = self.words[instance].saturating_sub(counted);
                self.totals.words -= u64::from(counted);
                touched.insert(instance);
            }
        }
        // A minimum cannot be taken back, so the times are gathered again from the events that remain.
        let mut remaining = Vec::new();
        self.visit(|event, instance| {
            remaining.extend(touched.contains(instance as usize).then_some((event, instance)))
        });
        for instance in touched.ones() {
            (self.starts[instance], self.ends[instance]) = (OptionalTime::NONE, OptionalTime::NONE);
            if instance < self.finishes.len() {
                self.finishes[instance] = OptionalTime::NONE;
            }
        }
        for (event, instance) in remaining {
            let (time, finish) = times(event);
            self.grow(instance as usize, 0, time, time, finish);
        }
        self.totals.largest = self.sizes.iter().zip(0..).max().unwrap_or_default();
    }

    /// The instance that `instance` is now part of. Shortens the path for next time.
    pub(super) fn find(&mut self, mut instance: u32) -> u32 {
        while let parent = self.merged_into[instance as usize]
            && parent != instance
        {
            if let grandparent = self.merged_into[parent as usize]
                && grandparent != parent
            {
                self.merged_into[instance as usize] = grandparent;
            }
            instance = parent;
        }
        instance
    }

    /// Like `find`, for readers between two batches.
    pub fn current(&self, instance: u32) -> u32 {
        let parents = std::iter::successors(Some(instance), |&child| {
            Some(self.merged_into[child as usize]).filter(|parent| *parent != child)
        });
        parents.last().unwrap_or(instance)
    }

    /// Returns the instance that holds the events of both.
    pub(super) fn merge(&mut self, a: u32, b: u32) -> u32 {
        let (a, b) = (self.find(a), self.find(b));
        let (kept, retired) = (a.min(b), a.max(b));
        if kept != retired {
            self.merged_into[retired as usize] = kept;
            let [size, words] =
                [&mut self.sizes, &mut self.words].map(|all| std::mem::take(&mut all[retired as usize]));
            self.grow(kept as usize, size, self.start(retired), self.end(retired), self.finish(retired));
            self.words[kept as usize] = self.words[kept as usize].saturating_add(words);
            self.unsettled.union_with(&self.sections[retired as usize / SECTION].event_pages);
            self.mark_changed(retired as usize);
            self.totals.instances -= 1;
            self.retired.take();
        }
        kept
    }

    /// Points every event at its instances after merges. Done once at the end, not once a merge.
    pub fn settle(&mut self) {
        for page in std::mem::take(&mut self.unsettled).ones() {
            for event in page * PAGE_SIZE..self.event_count().min((page + 1) * PAGE_SIZE) {
                for index in 0..self.instances_of(event as Position).len() {
                    let named = self.instances_of(event as Position)[index];
                    let current = self.find(named);
                    match self.by_event[event] {
                        _ if current == named => continue,
                        ..SEVERAL => self.by_event[event] = current,
                        entry => self.several.get_mut()[(entry - SEVERAL) as usize + 1 + index] = current,
                    }
                    self.sections[current as usize / SECTION].event_pages.grow_and_insert(page);
                }
            }
        }
    }

    /// Adds the words of the new events to their instances. `words` are those of all events, and all is settled.
    pub fn count_words(&mut self, words: &Paged<u32>) {
        for event in self.counted_events..self.event_count() {
            for index in 0..self.instances_of(event as Position).len() {
                let instance = self.instances_of(event as Position)[index] as usize;
                let sum = &mut self.words[instance];
                *sum = sum.saturating_add(words[event]);
                self.totals.words += u64::from(words[event]);
            }
        }
        self.counted_events = self.event_count();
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

    /// The numbers of those that have.
    pub fn retired(&self) -> &FixedBitSet {
        self.retired.get_or_init(|| {
            let sizes = self.sizes.iter().enumerate().take_while(|_| self.totals.instances < self.number_count());
            sizes.filter(|(_, size)| *size == 0).map(|(instance, _)| instance).collect()
        })
    }

    /// The instances in sections, each with whether any may have changed since there were `events`.
    pub fn sections(&self, events: usize) -> impl Iterator<Item = (bool, impl Iterator<Item = u32> + Send)> {
        self.sections.iter().enumerate().map(move |(index, section)| {
            let numbers = (index * SECTION) as u32..self.number_count().min((index + 1) * SECTION) as u32;
            (section.changed_at > events, numbers.filter(|&number| self.size(number) > 0))
        })
    }

    pub(super) fn event_pages(&self, section: usize) -> &FixedBitSet {
        &self.sections[section].event_pages
    }

    #[inline]
    pub fn instances_of(&self, event: Position) -> &[u32] {
        self.named_by(&self.by_event[event as usize])
    }

    #[inline]
    fn named_by<'a>(&'a self, entry: &'a u32) -> &'a [u32] {
        match *entry {
            ..SEVERAL => std::slice::from_ref(entry),
            NO_INSTANCE => &[],
            _ => {
                let (several, start) = (self.several.get(), (*entry - SEVERAL) as usize);
                &several[start + 1..][..several[start] as usize]
            }
        }
    }

    /// Calls `visit` with each event and each of its instances.
    pub fn visit(&self, mut visit: impl FnMut(Position, u32)) {
        (0..self.by_event.page_count()).for_each(|page| self.visit_page(page, &mut visit));
    }

    #[inline]
    pub(super) fn visit_page(&self, page: usize, mut visit: impl FnMut(Position, u32)) {
        for (event, entry) in ((page * PAGE_SIZE) as Position..).zip(self.by_event.page(page)) {
            self.named_by(entry).iter().for_each(|&instance| visit(event, instance));
        }
    }

    /// Calls `visit` with each instance of each event, and with what came with the event.
    ///
    /// For an event in no instance it may be called with `number_count`: no processor could predict that branch.
    #[inline]
    pub fn visit_slots<T: Copy>(&self, events: impl Iterator<Item = (Position, T)>, mut visit: impl FnMut(u32, T)) {
        if self.several.get().is_empty() {
            let spare = self.number_count() as u32;
            events.for_each(|(event, extra)| visit(self.by_event[event as usize].min(spare), extra));
        } else {
            events.for_each(|(event, extra)| {
                self.instances_of(event).iter().for_each(|&instance| visit(instance, extra))
            });
        }
    }

    /// The instances that hold any of `events`.
    pub fn lift(&self, events: impl Iterator<Item = usize>) -> FixedBitSet {
        let mut slots = FixedBitSet::with_capacity(self.number_count() + 1);
        self.visit_slots(events.map(|event| (event as Position, ())), |slot, ()| slots.insert(slot as usize));
        slots.remove(self.number_count());
        FixedBitSet::with_capacity_and_blocks(self.number_count(), slots.as_slice().iter().copied())
    }

    #[inline]
    pub fn size(&self, instance: u32) -> u32 {
        self.sizes[instance as usize]
    }

    #[inline]
    pub fn start(&self, instance: u32) -> OptionalTime {
        self.starts[instance as usize]
    }

    /// The time of the last event.
    #[inline]
    pub fn end(&self, instance: u32) -> OptionalTime {
        self.ends[instance as usize]
    }

    /// The latest end time of any event.
    pub fn finish(&self, instance: u32) -> OptionalTime {
        self.finishes.get(instance as usize).unwrap_or(OptionalTime::NONE)
    }

    /// For each instance, as one document of all its events.
    pub fn words(&self) -> &Paged<u32> {
        &self.words
    }

    /// The events of an instance in event order. `times` are those of all events.
    #[inline]
    pub fn events(&self, instance: u32, times: &Paged<OptionalTime>) -> &[Position] {
        self.inverse.get_or_init(|| Inverse::new(self)).events(self, instance, times)
    }

    pub fn forget_inverse(&mut self) {
        self.inverse.take();
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        pages.push(&mut self.several);
        for numbers in [&mut self.by_event, &mut self.merged_into, &mut self.sizes, &mut self.words] {
            numbers.list_pages(pages);
        }
        [&mut self.starts, &mut self.ends, &mut self.finishes].into_iter().for_each(|times| times.list_pages(pages));
    }
}
