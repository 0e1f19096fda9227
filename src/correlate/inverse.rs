//! From instances back to their events. It is quicker to build than to read from disk.
//!
//! Instances that appear together mostly have their events together, so each section of them is built
//! when asked for, from just the pages that hold its events. Where that does not pay, all are built at once.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Membership;
use crate::event::{OptionalTime, Position};
use crate::paged::Paged;
use crate::tuning::PAGE_SIZE;

/// How many instances make a section.
#[inline]
pub(super) fn section_size() -> usize {
    PAGE_SIZE.get() / 4
}

/// Sections are built one by one until they have read each page this often.
const MOST_PASSES: usize = 4;

pub(super) struct Inverse {
    sections: Vec<OnceLock<Members>>,
    whole: OnceLock<Members>,
    pages_read: AtomicUsize,
}

/// The events of a range of instances, each in event order.
struct Members {
    first: usize,
    offsets: Vec<usize>,
    events: Vec<Position>,
}

impl Inverse {
    pub fn new(membership: &Membership) -> Self {
        let sections = (0..membership.number_count().div_ceil(section_size())).map(|_| OnceLock::new()).collect();
        Self { sections, whole: OnceLock::new(), pages_read: AtomicUsize::new(0) }
    }

    #[inline]
    pub fn events(&self, membership: &Membership, instance: u32, times: &Paged<OptionalTime>) -> &[Position] {
        let section = instance as usize / section_size();
        let built = self.sections[section].get().or_else(|| self.whole.get());
        let Members { first, offsets, events } = built.unwrap_or_else(|| self.build(membership, section, times));
        &events[offsets[instance as usize - first]..offsets[instance as usize - first + 1]]
    }

    // Sequential on purpose: a rayon task that waited on a `OnceLock` from inside it would deadlock.
    #[cold]
    fn build(&self, membership: &Membership, section: usize, times: &Paged<OptionalTime>) -> &Members {
        let (instances, all_pages) = (membership.number_count(), membership.event_count().div_ceil(PAGE_SIZE.get()));
        if self.pages_read.load(Relaxed) > all_pages * MOST_PASSES {
            return self.whole.get_or_init(|| Members::new(membership, 0..instances, 0..all_pages, times));
        }
        self.sections[section].get_or_init(|| {
            let pages = membership.event_pages(section);
            self.pages_read.fetch_add(pages.count_ones(..), Relaxed);
            Members::new(
                membership,
                section * section_size()..instances.min((section + 1) * section_size()),
                pages.ones(),
                times,
            )
        })
    }
}

impl Members {
    fn new(
        membership: &Membership,
        instances: Range<usize>,
        pages: impl Iterator<Item = usize>,
        times: &Paged<OptionalTime>,
    ) -> Self {
        let (mut total, mut offsets) = (0, vec![0]);
        // Shifted by one while filling: each entry advances from its instance's start to its end.
        offsets.extend(instances.clone().map(|instance| {
            let size = membership.size(instance as u32) as usize;
            total += size;
            total - size
        }));
        let mut events = vec![0; total];
        for page in pages {
            membership.visit_page(page, |event, instance| {
                if let Some(next) = offsets[1..].get_mut((instance as usize).wrapping_sub(instances.start)) {
                    events[*next] = event;
                    *next += 1;
                }
            });
        }
        for bounds in offsets.windows(2) {
            events[bounds[0]..bounds[1]].sort_by_key(|&event| times[event as usize]);
        }
        Self { first: instances.start, offsets, events }
    }
}
