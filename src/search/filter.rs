//! The filters beside a query: event types, time range and last N.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;

use super::scan::events_where;
use super::{Search, Unit};
use crate::error::{Error, Result};
use crate::event::Time;
use crate::index::Snapshot;
use crate::store::Store;
use crate::wording::unknown;

pub(super) struct Filters {
    /// A hit must be, or hold, an event from each of these.
    required: Vec<FixedBitSet>,
    last: Option<usize>,
}

impl Filters {
    pub fn new(snapshot: &Snapshot, search: &Search) -> Result<Self> {
        let store = &snapshot.store;
        let mut required = Vec::new();
        if !search.types.is_empty() {
            required.push(events_of_types(store, &search.types)?);
        }
        if let Some((from, to)) = search.from.zip(search.to).filter(|(from, to)| from > to) {
            return Err(Error::Request(format!(
                "the time range starts at {from}, after its end at {to}. Swap the two"
            )));
        }
        if search.from.is_some() || search.to.is_some() {
            let is_in_range =
                |time: Time| search.from.is_none_or(|from| from <= time) && search.to.is_none_or(|to| time < to);
            required.push(events_where(store, |event| store.times[event].get().is_some_and(is_in_range)));
        }
        Ok(Self { required, last: search.last })
    }

    pub fn apply(&self, snapshot: &Snapshot, unit: Unit, hits: &mut FixedBitSet) {
        for events in &self.required {
            hits.intersect_with(&unit.lift(snapshot, events));
        }
        if let Some(last) = self.last.filter(|last| *last < hits.count_ones(..)) {
            // An untimed hit is not known to be late, so it is the first to go.
            let mut latest_first: Vec<_> =
                hits.ones().map(|number| Reverse((unit.start(snapshot, number as u32).get(), number))).collect();
            latest_first.select_nth_unstable(last);
            latest_first[last..].iter().for_each(|Reverse((_, number))| hits.set(*number, false));
        }
    }
}

pub(super) fn events_of_types(store: &Store, names: &[String]) -> Result<FixedBitSet> {
    let mut is_wanted = vec![false; store.catalog.types.len()];
    for name in names {
        let numbers = store
            .catalog
            .event_types(name)
            .ok_or_else(|| Error::Request(unknown("event type", name, store.catalog.type_names())))?;
        numbers.into_iter().for_each(|number| is_wanted[number as usize] = true);
    }
    Ok(events_where(store, |event| is_wanted[store.types[event] as usize]))
}
