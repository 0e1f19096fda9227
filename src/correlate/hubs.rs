//! Finds the keys, such as one truck, that join a large part of the archive into one instance.

use std::fmt;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::Correlation;
use super::membership::Totals;
use crate::model::{Linking, Model};
use crate::wording::{counted, grouped, shortened};

/// A key must join this many other instances to be a hub rather than an order with a few parcels.
const FEWEST_JOINED: usize = 4;
const MOST_HUBS: usize = 3;

/// A real key that links far more than one case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hub {
    /// The set whose key it is.
    pub set: String,
    /// The key.
    pub key: String,
    /// How many events the instance has that it is part of.
    pub joins: u64,
    /// How many events are in any instance of the correlation.
    pub of: u64,
}

impl fmt::Display for Hub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "key `{}` of `{}` ties {} of {} into one instance",
            shortened(&self.key, 80),
            self.set,
            grouped(self.joins),
            counted(self.of, "event")
        )
    }
}

/// The hubs of one correlation, the worst first. Its membership must be settled.
pub(crate) fn hubs(model: &Model, correlations: &[Correlation], number: usize) -> Vec<Hub> {
    let membership = &correlations[number].membership;
    let Totals { instances, linked_events: of, largest: (size, largest), .. } = membership.totals();
    let joins = u64::from(size);
    let hub = |set: usize, instance: u32| Hub {
        set: model.correlations[set].name.clone(),
        key: correlations[set].key(instance).unwrap_or_default().to_owned(),
        joins,
        of,
    };
    let is_most = joins * 2 > of;
    let Linking::Bridge(sets) = &model.correlations[number].linking else {
        return Vec::from_iter((is_most && joins >= 10 && instances > FEWEST_JOINED).then(|| hub(number, largest)));
    };
    if !(is_most || (joins * 4 > of && joins >= 200)) {
        return Vec::new();
    }
    // For each instance of a set inside the largest one: the others with which it shares an event.
    let mut neighbours: HashMap<(usize, u32), HashSet<(usize, u32)>> = HashMap::default();
    for event in (0..membership.event_count() as u32)
        .filter(|&event| membership.instances_of(event)[..] == [largest])
        .take(200_000)
    {
        let parts: Vec<(usize, u32)> = sets
            .iter()
            .flat_map(|&set| {
                correlations[set].membership.instances_of(event).into_iter().map(move |instance| (set, instance))
            })
            .take(16)
            .collect();
        parts
            .iter()
            .for_each(|part| neighbours.entry(*part).or_default().extend(parts.iter().filter(|other| *other != part)));
    }
    let mut ranked: Vec<_> =
        neighbours.into_iter().map(|(part, others)| (std::cmp::Reverse(others.len()), part)).collect();
    ranked.sort_unstable();
    let fewest = ranked.first().map_or(0, |(most, _)| most.0 / 2).max(FEWEST_JOINED);
    ranked
        .into_iter()
        .filter(|(joined, _)| joined.0 >= fewest)
        .take(MOST_HUBS)
        .map(|(_, (set, instance))| hub(set, instance))
        .collect()
}
