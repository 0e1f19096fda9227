//! The filters beside a query: event types, time range and last N.

use std::cmp::{Ordering, Reverse};

use fixedbitset::FixedBitSet;

use super::scan::{events_by_type, events_in_time};
use super::{Search, Unit};
use crate::error::{Error, Result};
use crate::event::Time;
use crate::index::Snapshot;
use crate::progress::Progress;
use crate::store::Store;
use crate::tuning::PAGE_SIZE;
use crate::wording::unknown;

pub(super) struct Filters {
    /// A hit must be, or hold, an event from each of these.
    required: Vec<FixedBitSet>,
    last: Option<usize>,
}

impl Filters {
    pub fn new(snapshot: &Snapshot, search: &Search, progress: &Progress) -> Result<Self> {
        let store = &snapshot.store;
        let mut required = Vec::new();
        if !search.types.is_empty() {
            required.push(events_of_types(store, &search.types, progress)?);
        }
        if let Some((from, to)) = search.from.zip(search.to).filter(|(from, to)| from > to) {
            return Err(Error::Request(format!(
                "the time range starts at {from}, after its end at {to}. Swap the two"
            )));
        }
        if search.from.is_some() || search.to.is_some() {
            let place = |time: Time| match (search.from, search.to) {
                (Some(from), _) if time < from => Ordering::Less,
                (_, Some(to)) if time >= to => Ordering::Greater,
                _ => Ordering::Equal,
            };
            required.push(events_in_time(store, place, progress));
        }
        Ok(Self { required, last: search.last })
    }

    pub fn apply(&self, snapshot: &Snapshot, unit: Unit, hits: &mut FixedBitSet, progress: &Progress) {
        for events in &self.required {
            hits.intersect_with(&unit.lift(snapshot, events, progress));
        }
        if let Some(last) = self.last.filter(|last| *last < hits.count_ones(..)) {
            // An untimed hit is not known to be late, so it is the first to go.
            let (mut starts, mut latest) = (unit.times(snapshot)[0].cursor(), Vec::new());
            let keep_the_last = |latest: &mut Vec<_>| {
                if latest.len() > last {
                    latest.select_nth_unstable(last);
                    latest.truncate(last);
                }
            };
            for number in hits.ones().take_while(|_| !progress.is_cancelled()) {
                latest.push(Reverse((starts.at(number).get(), number)));
                if latest.len() > 2 * last + PAGE_SIZE.get() {
                    keep_the_last(&mut latest);
                }
            }
            keep_the_last(&mut latest);
            hits.clear();
            hits.extend(latest.into_iter().map(|Reverse((_, number))| number));
        }
    }
}

pub(super) fn events_of_types(store: &Store, names: &[String], progress: &Progress) -> Result<FixedBitSet> {
    let mut is_wanted = vec![false; store.catalog.types.len()];
    for name in names {
        let numbers = store
            .catalog
            .event_types(name)
            .ok_or_else(|| Error::Request(unknown("event type", name, store.catalog.type_names())))?;
        numbers.into_iter().for_each(|number| is_wanted[number as usize] = true);
    }
    Ok(events_by_type(store, |own| is_wanted[own as usize], progress))
}
