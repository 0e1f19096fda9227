//! From one event to others: through a chain of keys, or by time alone.

use std::collections::hash_map::Entry;
use std::collections::{BinaryHeap, VecDeque};

use foldhash::HashMap;
use serde::Serialize;

use crate::event::{EventId, Position, Time};
use crate::index::Snapshot;
use crate::model::Linking;
use crate::report::InstanceId;

/// An event without its attributes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct EventBrief {
    /// The event.
    pub id: EventId,
    /// Its type.
    #[serde(rename = "type")]
    pub event_type: String,
    /// Its time.
    pub time: Option<Time>,
}

impl EventBrief {
    pub(super) fn of(snapshot: &Snapshot, event: Position) -> Self {
        let store = &snapshot.store;
        Self { id: store.id(event), event_type: store.type_name(event).to_owned(), time: store.time(event).get() }
    }
}

/// One link of a chain: a key, and the two events that share it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hop {
    /// The event on this side.
    pub from: EventBrief,
    /// The set whose key it is.
    pub set: String,
    /// The key.
    pub key: String,
    /// The event on the other side.
    pub to: EventBrief,
    /// The set's instance with that key.
    #[serde(skip)]
    pub instance: InstanceId,
}

/// The shortest chain within the smallest instance that holds both events, or else over all sets. Empty if there is none.
///
/// The smallest, since a key that half the archive shares is a true answer and a useless one.
pub(crate) fn chain(snapshot: &Snapshot, from: Position, to: Position) -> Vec<Hop> {
    let specs = &snapshot.model().correlations;
    let shared_size = |correlation: usize| {
        let membership = snapshot.membership(correlation);
        let shared =
            membership.instances_of(from).into_iter().filter(|number| membership.instances_of(to).contains(number));
        Some((shared.map(|number| membership.size(number)).min()?, correlation))
    };
    let sets = match (0..specs.len())
        .filter_map(shared_size)
        .min()
        .map(|(_, correlation)| (correlation, &specs[correlation].linking))
    {
        _ if from == to => return Vec::new(),
        Some((set, Linking::Set(_))) => vec![set],
        Some((_, Linking::Bridge(sets))) => sets.clone(),
        None => (0..specs.len()).filter(|&set| specs[set].rank() == 2).collect(),
    };
    let keys_of = |event| {
        sets.iter().flat_map(move |&set| {
            snapshot
                .membership(set)
                .instances_of(event)
                .into_iter()
                .map(move |number| InstanceId { correlation: set, number })
        })
    };

    // For each key that was reached: through which event, and from which key.
    let mut reached: HashMap<InstanceId, (Position, Option<InstanceId>)> =
        keys_of(from).map(|key| (key, (from, None))).collect();
    let mut queue: VecDeque<InstanceId> = keys_of(from).collect();
    let last = loop {
        let Some(key) = queue.pop_front() else { return Vec::new() };
        if keys_of(to).any(|own| own == key) {
            break key;
        }
        for (event, next) in
            key.members(snapshot).into_iter().flat_map(|event| keys_of(event).map(move |next| (event, next)))
        {
            if let Entry::Vacant(slot) = reached.entry(next) {
                slot.insert((event, Some(key)));
                queue.push_back(next);
            }
        }
    };
    let back = std::iter::successors(Some((last, to)), |(key, _)| Some((reached[key].1?, reached[key].0)));
    let hop = |(instance, to): (InstanceId, Position)| Hop {
        from: EventBrief::of(snapshot, reached[&instance].0),
        set: snapshot.spec(instance.correlation).name.clone(),
        key: instance.title(snapshot),
        to: EventBrief::of(snapshot, to),
        instance,
    };
    back.map(hop).collect::<Vec<_>>().into_iter().rev().collect()
}

/// The event with up to `each_side` before and after it among all events, in event order.
pub(crate) fn neighbours(snapshot: &Snapshot, event: Position, each_side: usize) -> Vec<Position> {
    let own = (snapshot.store.time(event), event);
    let (mut before, mut after) = (BinaryHeap::new(), BinaryHeap::new());
    for place in snapshot.store.times.iter().zip(0..).filter(|(_, event)| !snapshot.store.is_withdrawn(*event)) {
        if place < own {
            keep_least(&mut before, std::cmp::Reverse(place), each_side);
        } else if place > own {
            keep_least(&mut after, place, each_side);
        }
    }
    let mut places: Vec<_> = before.into_iter().map(|reversed| reversed.0).chain([own]).chain(after).collect();
    places.sort_unstable();
    places.into_iter().map(|(_, event)| event).collect()
}

fn keep_least<T: Ord>(heap: &mut BinaryHeap<T>, item: T, most: usize) {
    if heap.len() < most {
        heap.push(item);
    } else if let Some(mut greatest) = heap.peek_mut().filter(|greatest| item < **greatest) {
        *greatest = item;
    }
}
