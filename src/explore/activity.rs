//! When the hits of a search happened.

use fixedbitset::FixedBitSet;

use crate::chart::{TimeScale, bulk};
use crate::event::{Time, Zone};
use crate::index::Snapshot;
use crate::search::Hits;

/// A histogram over time. A hit counts in each period in which it has an event, as it does for a time filter.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Activity {
    /// Where each period begins, and where the last ends. Empty if no hit has a time.
    pub bounds: Vec<Time>,
    /// The hits in each period.
    pub counts: Vec<u64>,
    /// The hits in none: untimed ones, and strays that lie years from all the others.
    pub outside: u64,
}

impl Activity {
    /// It covers `range` as far as that is given, in at most about `most` periods.
    pub(crate) fn of(snapshot: &Snapshot, hits: &Hits, range: [Option<Time>; 2], zone: &Zone, most: usize) -> Self {
        let (store, events) = (&snapshot.store, hits.events(snapshot));
        let is_in_range =
            |time: &Time| range[0].is_none_or(|from| from <= *time) && range[1].is_none_or(|to| *time < to);
        let Some((first, last)) = bulk(times_of(&events, snapshot).filter(is_in_range)) else {
            return Self { outside: hits.count as u64, ..Self::default() };
        };
        let scale = TimeScale { origin: first, zone: zone.clone() };
        let mut bounds = scale.periods(0.0, scale.x(last), most);
        // A period that reached past the filter would count events that a click on it then brings in.
        bounds[0] = bounds[0].max(range[0].unwrap_or(bounds[0]));
        bounds.iter_mut().for_each(|bound| *bound = (*bound).min(range[1].unwrap_or(*bound)));

        let (mut counts, mut outside) = (vec![0; bounds.len() - 1], 0);
        let mut period = 0;
        for number in hits.iter() {
            let mut counted = None;
            for time in hits.unit.events(snapshot, &number).iter().filter_map(|&event| store.time(event).get()) {
                if !(bounds[period]..bounds[period + 1]).contains(&time) {
                    let found = bounds.partition_point(|bound| *bound <= time).checked_sub(1);
                    let Some(found) = found.filter(|found| *found < counts.len()) else { continue };
                    period = found;
                }
                counts[period] += u64::from(counted.replace(period) != Some(period));
            }
            outside += u64::from(counted.is_none());
        }
        Self { bounds, counts, outside }
    }
}

pub(super) fn times_of<'a>(events: &'a FixedBitSet, snapshot: &'a Snapshot) -> impl Iterator<Item = Time> + Clone {
    snapshot
        .store
        .times
        .iter()
        .enumerate()
        .filter(|(event, _)| events.contains(*event))
        .filter_map(|(_, time)| time.get())
}
