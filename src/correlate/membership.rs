//! Which events are in which instances.

use std::sync::OnceLock;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use crate::event::{OptionalTime, Position, deltas};

const NO_INSTANCE: u32 = u32::MAX;
/// Marks an entry of `by_event` that points into `several`.
const SEVERAL: u32 = 1 << 31;

/// A union-find over instances that also keeps their sizes and times.
///
/// Instances are numbered as they appear. A merge retires the higher number, leaving it with no events.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Membership {
    #[serde(with = "deltas")]
    by_event: Vec<u32>,
    /// For events in several instances: a count, then that many instances.
    several: Vec<u32>,
    #[serde(with = "deltas")]
    merged_into: Vec<u32>,
    sizes: Vec<u32>,
    #[serde(with = "deltas")]
    starts: Vec<OptionalTime>,
    #[serde(with = "deltas")]
    ends: Vec<OptionalTime>,
    /// The latest end time of each instance's events. Shorter than the others where events have none.
    #[serde(with = "deltas")]
    finishes: Vec<OptionalTime>,
    /// Whether events still name retired instances.
    is_unsettled: bool,
    #[serde(skip)]
    members: OnceLock<Members>,
}

/// The inverse map. It is quicker to rebuild than to read from disk.
struct Members {
    offsets: Vec<usize>,
    events: Vec<Position>,
}

impl Membership {
    pub(super) fn new_instance(&mut self) -> u32 {
        let instance = self.sizes.len() as u32;
        self.merged_into.push(instance);
        self.sizes.push(0);
        self.starts.push(OptionalTime::NONE);
        self.ends.push(OptionalTime::NONE);
        instance
    }

    /// Adds the next event to these distinct, unretired instances.
    pub(super) fn push_event(&mut self, instances: &[u32], time: OptionalTime, finish: OptionalTime) {
        self.members.take();
        self.by_event.push(match instances {
            [] => NO_INSTANCE,
            [only] => *only,
            _ => {
                let start = self.several.len() as u32;
                self.several.push(instances.len() as u32);
                self.several.extend(instances);
                SEVERAL | start
            }
        });
        for &instance in instances {
            self.grow(instance as usize, 1, time, time, finish);
        }
    }

    fn grow(&mut self, instance: usize, size: u32, start: OptionalTime, end: OptionalTime, finish: OptionalTime) {
        self.sizes[instance] += size;
        self.starts[instance] = self.starts[instance].min(start);
        self.ends[instance] = self.ends[instance].latest(end);
        if finish != OptionalTime::NONE {
            self.finishes.resize(self.sizes.len(), OptionalTime::NONE);
            self.finishes[instance] = self.finishes[instance].latest(finish);
        }
    }

    /// The instance that `instance` is now part of. Shortens the path for next time.
    pub(super) fn find(&mut self, mut instance: u32) -> u32 {
        while let parent = self.merged_into[instance as usize]
            && parent != instance
        {
            self.merged_into[instance as usize] = self.merged_into[parent as usize];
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
            let size = std::mem::take(&mut self.sizes[retired as usize]);
            self.grow(kept as usize, size, self.start(retired), self.end(retired), self.finish(retired));
            self.is_unsettled = true;
        }
        kept
    }

    /// Points every event at its instances after merges. Done once at the end, not once a merge.
    pub fn settle(&mut self) {
        if !std::mem::take(&mut self.is_unsettled) {
            return;
        }
        // A parent has a lower number than its child, so one pass reaches every root.
        for instance in 0..self.merged_into.len() {
            self.merged_into[instance] = self.merged_into[self.merged_into[instance] as usize];
        }
        for entry in &mut self.by_event {
            let instances = match *entry {
                NO_INSTANCE => continue,
                ..SEVERAL => std::slice::from_mut(entry),
                _ => {
                    let start = (*entry - SEVERAL) as usize;
                    let count = self.several[start] as usize;
                    &mut self.several[start + 1..][..count]
                }
            };
            for instance in instances {
                *instance = self.merged_into[*instance as usize];
            }
        }
    }

    pub fn event_count(&self) -> usize {
        self.by_event.len()
    }

    /// How many events are in some instance.
    pub fn linked_event_count(&self) -> u64 {
        self.by_event.iter().filter(|entry| **entry != NO_INSTANCE).count() as u64
    }

    /// Instance numbers run from 0 to this; some may be retired.
    pub fn number_count(&self) -> usize {
        self.sizes.len()
    }

    /// The instances that have not been merged away.
    pub fn instances(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.sizes).filter(|(_, size)| **size > 0).map(|(instance, _)| instance)
    }

    #[inline]
    pub fn instances_of(&self, event: Position) -> &[u32] {
        let entry = &self.by_event[event as usize];
        match *entry {
            ..SEVERAL => std::slice::from_ref(entry),
            NO_INSTANCE => &[],
            _ => {
                let start = (*entry - SEVERAL) as usize;
                &self.several[start + 1..][..self.several[start] as usize]
            }
        }
    }

    /// The instances that hold any of `events`.
    pub fn lift(&self, events: impl Iterator<Item = usize>) -> FixedBitSet {
        let mut instances = FixedBitSet::with_capacity(self.number_count());
        for event in events {
            for &instance in self.instances_of(event as Position) {
                instances.insert(instance as usize);
            }
        }
        instances
    }

    pub fn size(&self, instance: u32) -> u32 {
        self.sizes[instance as usize]
    }

    pub fn start(&self, instance: u32) -> OptionalTime {
        self.starts[instance as usize]
    }

    /// The time of the last event.
    pub fn end(&self, instance: u32) -> OptionalTime {
        self.ends[instance as usize]
    }

    /// The latest end time of any event.
    pub fn finish(&self, instance: u32) -> OptionalTime {
        self.finishes.get(instance as usize).copied().unwrap_or(OptionalTime::NONE)
    }

    /// The events of an instance in event order. `times` are those of all events.
    pub fn events(&self, instance: u32, times: &[OptionalTime]) -> &[Position] {
        let Members { offsets, events } = self.members.get_or_init(|| self.invert(times));
        &events[offsets[instance as usize]..offsets[instance as usize + 1]]
    }

    // Sequential on purpose: a rayon task that waited on the `OnceLock` from inside it would deadlock.
    fn invert(&self, times: &[OptionalTime]) -> Members {
        let mut total = 0;
        let mut offsets = vec![0];
        // Shifted by one while filling: each entry advances from its instance's start to its end.
        offsets.extend(self.sizes.iter().map(|&size| {
            total += size as usize;
            total - size as usize
        }));
        let mut events = vec![0; total];
        for event in 0..self.by_event.len() as Position {
            for &instance in self.instances_of(event) {
                let next = &mut offsets[instance as usize + 1];
                events[*next] = event;
                *next += 1;
            }
        }
        for bounds in offsets.windows(2) {
            events[bounds[0]..bounds[1]].sort_by_key(|&event| times[event as usize]);
        }
        Members { offsets, events }
    }
}
