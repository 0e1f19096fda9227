//! Single hits, events and instances, and the links between them.

use fixedbitset::FixedBitSet;
use foldhash::HashSet;
use serde::Serialize;

use super::Scale;
use crate::correlate::{Members, set_instances};
use crate::error::{Error, Result};
use crate::event::{Event, EventId, Position, Time, Value, is_named, serialize_as_map};
use crate::expr::Instance;
use crate::index::Snapshot;
use crate::model::{BUILT_IN_METRICS, Linking};
use crate::search::{Rank, Unit};
use crate::sorting::Arrange;
use crate::wording::first_few;

/// A hit's steps show this many of its first events.
const MOST_STEPS: usize = 48;

/// Names an instance within one [`Archive`](crate::Archive). A later import may merge it away, so keep its keys instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InstanceId {
    pub(crate) correlation: usize,
    pub(crate) number: u32,
}

/// An event or an instance: whatever can be selected, or carry a note.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// An event.
    Event(EventId),
    /// An instance of a set or a bridge.
    Instance(InstanceId),
}

impl Subject {
    pub(crate) fn of(snapshot: &Snapshot, unit: Unit, number: u32) -> Self {
        match unit {
            Unit::Event => Self::Event(snapshot.store.id(number)),
            Unit::Instance(correlation) => Self::Instance(InstanceId { correlation, number }),
        }
    }

    /// `Demand 17`, or an instance's keys.
    pub(crate) fn title(self, snapshot: &Snapshot) -> Result<String> {
        match self {
            Self::Event(id) => Ok(format!("{} {id}", snapshot.store.type_name(snapshot.store.position(id)?))),
            Self::Instance(id) => Ok(id.check(snapshot)?.title(snapshot)),
        }
    }
}

/// One result of a search.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Hit {
    /// Rank 1.
    Event {
        /// Always [`Rank::Event`].
        rank: Rank,
        /// The event.
        #[serde(flatten)]
        event: Event,
    },
    /// Rank 2 or 3.
    Instance(InstanceSummary),
}

/// An instance without the attributes of its events.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct InstanceSummary {
    /// For asking the archive about it.
    #[serde(skip)]
    pub id: InstanceId,
    /// 2 for a set, 3 for a bridge.
    pub rank: Rank,
    /// The name of its set or bridge.
    pub correlation: String,
    /// For each set, its keys in this instance.
    #[serde(serialize_with = "serialize_as_map")]
    pub keys: Vec<(String, Vec<String>)>,
    /// How many events it has.
    pub events: u64,
    /// The first event time.
    pub start: Option<Time>,
    /// The last event time.
    pub end: Option<Time>,
    /// Seconds from start to end.
    pub duration: Option<f64>,
    /// Seconds from the start to the latest end time.
    pub elapsed: Option<f64>,
    /// The declared metrics.
    #[serde(serialize_with = "serialize_as_map")]
    pub metrics: Vec<(String, Value<'static>)>,
    /// How to show each of `metrics`.
    #[serde(skip)]
    pub scales: Vec<Scale>,
    /// How many of its events hold something that the query asks for.
    pub matched_events: u64,
    /// Its first events, in event order.
    #[serde(skip)]
    pub steps: Vec<Step>,
}

/// One event of an instance, in brief.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The event.
    pub id: EventId,
    /// Its type.
    pub event_type: String,
    /// Whether it holds something that the query asks for.
    pub is_matched: bool,
}

/// The way from an event to an instance that holds it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Link {
    /// For asking the archive about the instance.
    #[serde(skip)]
    pub id: InstanceId,
    /// The name of the set or bridge.
    pub correlation: String,
    /// 2 for a set, 3 for a bridge.
    pub rank: Rank,
    /// The instance's key; for a bridge, a key by which the event belongs to it.
    pub key: String,
    /// The event's attributes that hold the key.
    #[serde(skip)]
    pub attributes: Vec<String>,
    /// How many events the instance has.
    pub events: u64,
}

/// An event with the instances that hold it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LinkedEvent {
    /// The event.
    #[serde(flatten)]
    pub event: Event,
    /// Sets before bridges.
    pub instances: Vec<Link>,
}

/// An event with its instances and its place in its source.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EventDetail {
    /// The event and its instances.
    #[serde(flatten)]
    pub linked: LinkedEvent,
    /// The name of the file that it came from.
    pub source: String,
    /// The line or record at which it begins there.
    pub line: u64,
}

impl EventDetail {
    pub(crate) fn of(snapshot: &Snapshot, id: EventId) -> Result<Self> {
        let store = &snapshot.store;
        let position = store.position(id)?;
        let (source, line) = store.place_of(position)?;
        Ok(Self { linked: linked_events(snapshot, &[position])?.remove(0), source, line })
    }
}

impl InstanceId {
    /// Refuses an id from another snapshot, where that would reach outside this one.
    pub(crate) fn check(self, snapshot: &Snapshot) -> Result<Self> {
        let membership = snapshot.indexes.correlations.get(self.correlation).map(|correlation| &correlation.membership);
        let is_known = membership
            .is_some_and(|known| (self.number as usize) < known.number_count() && known.size(self.number) > 0);
        is_known
            .then_some(self)
            .ok_or_else(|| Error::Request("this instance is no longer in the archive. Search for it again".into()))
    }

    pub(crate) fn members(self, snapshot: &Snapshot) -> Members {
        snapshot.instance(self.correlation, self.number).members()
    }

    /// Its keys on one line, the first few of each set.
    pub(crate) fn title(self, snapshot: &Snapshot) -> String {
        let keys = self.keys(snapshot).into_iter().filter(|(_, keys)| !keys.is_empty());
        keys.map(|(_, keys)| first_few(&keys, 3)).collect::<Vec<_>>().join(" · ")
    }

    /// For each of the correlation's sets, its number and its keys in this instance.
    pub(crate) fn keys(self, snapshot: &Snapshot) -> Vec<(usize, Vec<&str>)> {
        let correlations = &snapshot.indexes.correlations;
        let instances = match &snapshot.spec(self.correlation).linking {
            Linking::Set(_) => [(self.correlation, vec![self.number])].into(),
            Linking::Bridge(sets) => set_instances(correlations, sets, &self.members(snapshot)),
        };
        let keys_of = |set: usize, instances: Vec<u32>| {
            instances.into_iter().filter_map(|instance| correlations[set].key(instance)).collect()
        };
        instances.into_iter().map(|(set, instances)| (set, keys_of(set, instances))).collect()
    }
}

impl InstanceSummary {
    pub(crate) fn of(snapshot: &Snapshot, id: InstanceId, matched: &FixedBitSet) -> Self {
        let (spec, view, store) =
            (snapshot.spec(id.correlation), snapshot.instance(id.correlation, id.number), &snapshot.store);
        let [_, start, end, duration, elapsed] =
            std::array::from_fn::<_, { BUILT_IN_METRICS.len() }, _>(|metric| view.metric(metric));
        let declared = BUILT_IN_METRICS.len()..BUILT_IN_METRICS.len() + spec.metrics.len();
        let keys = id.keys(snapshot).into_iter().filter(|(_, keys)| !keys.is_empty());
        let members = view.members();
        let step = |&event: &Position| Step {
            id: store.id(event),
            event_type: store.type_name(event).to_owned(),
            is_matched: matched.contains(event as usize),
        };
        Self {
            id,
            rank: Unit::Instance(id.correlation).rank(snapshot),
            correlation: spec.name.clone(),
            keys: keys
                .map(|(set, keys)| (snapshot.spec(set).name.clone(), keys.into_iter().map(str::to_owned).collect()))
                .collect(),
            events: members.len() as u64,
            start: start.as_time(),
            end: end.as_time(),
            duration: duration.as_number(),
            elapsed: elapsed.as_number(),
            metrics: spec
                .metrics
                .iter()
                .zip(declared.clone())
                .map(|(metric, number)| (metric.name.clone(), view.metric(number).into_owned()))
                .collect(),
            scales: declared.map(|metric| Scale::of(snapshot, id.correlation, metric)).collect(),
            matched_events: members.iter().filter(|&&event| matched.contains(event as usize)).count() as u64,
            steps: members.iter().take(MOST_STEPS).map(step).collect(),
        }
    }

    /// Its keys on one line, the first few of each set: `16123 · 14554 · T2000`.
    pub fn title(&self) -> String {
        self.keys.iter().map(|(_, keys)| first_few(keys, 3)).collect::<Vec<_>>().join(" · ")
    }

    /// Each declared metric's name with its value as it should be shown.
    pub(crate) fn readable_metrics(&self, zone: &crate::Zone) -> impl Iterator<Item = (&str, String)> {
        self.metrics.iter().zip(&self.scales).map(|((name, value), scale)| (name.as_str(), scale.show(value, zone)))
    }
}

pub(crate) fn linked_events(snapshot: &Snapshot, positions: &[Position]) -> Result<Vec<LinkedEvent>> {
    let events = snapshot.store.events(positions)?.into_iter().zip(positions);
    Ok(events.map(|(event, &position)| LinkedEvent { instances: links(snapshot, position, &event), event }).collect())
}

fn links(snapshot: &Snapshot, position: Position, event: &Event) -> Vec<Link> {
    let mut links: Vec<Link> = Vec::new();
    for (correlation, (spec, state)) in
        snapshot.model().correlations.iter().zip(&snapshot.indexes.correlations).enumerate()
    {
        let (sources, key_of_set) = match &spec.linking {
            Linking::Set(set) => {
                let keys = set.rule_for(&event.event_type).map_or(&[][..], |rule| &set.rules[rule].keys);
                (key_sources(event, keys), None)
            }
            Linking::Bridge(sets) => (
                Vec::new(),
                Some(
                    links
                        .iter()
                        .find(|link| sets.contains(&link.id.correlation))
                        .map(|link| link.key.clone())
                        .unwrap_or_default(),
                ),
            ),
        };
        for number in state.membership.instances_of(position) {
            let key = key_of_set.as_deref().or_else(|| state.key(number)).unwrap_or_default();
            let holding = sources.iter().filter(|(_, keys)| keys.as_ref().is_none_or(|keys| keys.contains(key)));
            links.push(Link {
                id: InstanceId { correlation, number },
                correlation: spec.name.clone(),
                rank: Unit::Instance(correlation).rank(snapshot),
                key: key.to_owned(),
                attributes: holding.map(|(name, _)| (*name).to_owned()).collect(),
                events: state.membership.size(number).into(),
            });
        }
    }
    links
}

/// The attributes that one of `keys` reads, each with the keys that it holds. Those are `None` for a part of a composite
/// key and for a time, whose text is not the key's.
fn key_sources<'a>(event: &'a Event, keys: &[Vec<String>]) -> Vec<(&'a str, Option<HashSet<String>>)> {
    let source = |(name, value): &'a (String, Value<'static>)| {
        let most_parts =
            keys.iter().filter(|parts| parts.iter().any(|part| is_named(name, part))).map(Vec::len).max()?;
        let texts = value.elements().iter().map(|element| element.to_text().trim().to_owned());
        Some((name.as_str(), (most_parts == 1 && value.as_time().is_none()).then(|| texts.collect())))
    };
    event.attributes.iter().filter_map(source).collect()
}

/// The instances of a correlation that have `key`, by start. A bridge has the keys of all its sets.
pub(crate) fn find_instances(snapshot: &Snapshot, correlation: usize, key: &str) -> Vec<InstanceId> {
    let (correlations, membership) = (&snapshot.indexes.correlations, snapshot.membership(correlation));
    let mut numbers = match &snapshot.spec(correlation).linking {
        Linking::Set(_) => correlations[correlation].instances_with_key(key),
        Linking::Bridge(sets) => {
            let parts = sets.iter().flat_map(|&set| {
                correlations[set].instances_with_key(key).into_iter().map(move |number| snapshot.instance(set, number))
            });
            parts.flat_map(|part| membership.instances_of(part.members()[0])).collect()
        }
    };
    numbers.arrange_by_key(|&number| (membership.start(number), number));
    numbers.dedup();
    numbers.into_iter().map(|number| InstanceId { correlation, number }).collect()
}
