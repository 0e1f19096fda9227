//! The correlation engine: which events belong together.
//!
//! Events only ever join instances and merge them, so the outcome cannot depend on arrival order.
//! One is withdrawn only where another has the same keys, so no instance ever falls apart.

mod bridge;
mod hubs;
mod instance_labels;
mod inverse;
mod key_table;
mod keys;
mod membership;
mod set;

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use self::bridge::BridgeState;
pub use self::hubs::Hub;
pub(crate) use self::hubs::hubs;
pub(crate) use self::instance_labels::InstanceLabels;
use self::membership::Contribution;
pub(crate) use self::membership::{Members, Membership, SPARE_SLOTS};
use self::set::SetState;
use crate::event::{Batch, Position};
use crate::model::{Linking, Model};
use crate::paged::Pages;
use crate::parallel::ParMap;

/// The instances of one set or bridge.
#[derive(Serialize, Deserialize)]
pub(crate) struct Correlation {
    pub membership: Membership,
    /// Kept only for the correlation that views are about at first.
    pub labels: InstanceLabels,
    state: State,
}

#[derive(Serialize, Deserialize)]
enum State {
    Set(SetState),
    Bridge(BridgeState),
}

impl Correlation {
    pub fn new(linking: &Linking) -> Self {
        let state = match linking {
            Linking::Set(_) => State::Set(SetState::default()),
            Linking::Bridge(sets) => State::Bridge(BridgeState::new(sets.len())),
        };
        Self { membership: Membership::default(), labels: InstanceLabels::default(), state }
    }

    /// Ends a run of batches. Instances can be read again after it.
    pub fn settle(&mut self) {
        self.membership.settle();
    }

    /// Frees what only makes the next batches quicker.
    pub fn shrink(&mut self) {
        if let State::Set(set) = &mut self.state {
            set.keys.shrink();
        }
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.membership.list_pages(pages);
        self.labels.list_pages(pages);
        match &mut self.state {
            State::Set(set) => set.list_pages(pages),
            State::Bridge(bridge) => bridge.list_pages(pages),
        }
    }

    fn set(&self) -> Option<&SetState> {
        if let State::Set(set) = &self.state { Some(set) } else { None }
    }

    /// The key of a set's instance. A bridge has none of its own.
    pub fn key(&self, instance: u32) -> Option<&str> {
        self.set().map(|set| set.key(instance))
    }

    /// The instances of a set that have this key: one, or several where the set splits by gaps.
    pub fn instances_with_key(&self, key: &str) -> Vec<u32> {
        self.set().map_or(Vec::new(), |set| set.instances_with_key(key, &self.membership))
    }

    /// How many empty values and placeholders stood where a key would.
    pub fn ignored_keys(&self) -> u64 {
        self.set().map_or(0, |set| set.ignored)
    }

    /// Takes those of some withdrawn events out of that count.
    pub fn forget_ignored(&mut self, linking: &Linking, batch: &Batch, rows: &[usize]) {
        if let (State::Set(state), Linking::Set(spec)) = (&mut self.state, linking) {
            state.forget_ignored(spec, batch, rows);
        }
    }

    /// Whether the set's rule with this number has ever found its attributes on an event.
    pub fn has_used(&self, rule: usize) -> bool {
        self.set().is_some_and(|set| set.used_rules.contains(&rule))
    }
}

/// A batch that is to be linked.
#[derive(Clone, Copy)]
pub(crate) struct Arrival<'a> {
    pub batch: &'a Batch,
    /// The position of its first event.
    pub first: usize,
    /// How many words each of its events has. Empty where nothing will be searched.
    pub words: &'a [u32],
    /// These events join nothing.
    pub withdrawn: &'a FixedBitSet,
}

impl Arrival<'_> {
    #[inline]
    fn contribution(&self, row: usize) -> Contribution {
        let words = self.words.get(row).copied().unwrap_or(0);
        Contribution { time: self.batch.head.times[row], finish: self.batch.end(row), words }
    }
}

/// Links a batch in those correlations that lack it. They follow the model's order.
pub(crate) fn correlate(model: &Model, correlations: &mut [Correlation], arrival: Arrival<'_>) {
    let first = arrival.first;
    let set_count = model.correlations.iter().take_while(|spec| spec.rank() == 2).count();
    let (sets, bridges) = correlations.split_at_mut(set_count);
    let merges: Vec<_> = (sets.iter_mut().zip(&model.correlations))
        .par_map(|(Correlation { membership, state, .. }, spec)| match (state, &spec.linking) {
            (State::Set(state), Linking::Set(spec)) if membership.event_count() == first => {
                state.link(spec, arrival, membership)
            }
            _ => Vec::new(),
        })
        .collect();
    bridges.iter_mut().zip(&model.correlations[set_count..]).par_for_each(
        |(Correlation { membership, state, .. }, spec)| {
            if let (State::Bridge(state), Linking::Bridge(bridged)) = (state, &spec.linking)
                && membership.event_count() == first
            {
                let inputs: Vec<_> =
                    bridged.iter().map(|&set| (&sets[set].membership, merges[set].as_slice())).collect();
                state.link(&inputs, arrival, membership);
            }
        },
    );
}

/// The instances of each bridged set that `events` are in, in order of first appearance.
pub(crate) fn set_instances(
    correlations: &[Correlation],
    sets: &[usize],
    events: &[Position],
) -> BTreeMap<usize, Vec<u32>> {
    let of_set = |&set: &usize| {
        let mut seen = foldhash::HashSet::default();
        let instances = events.iter().flat_map(|&event| correlations[set].membership.instances_of(event));
        (set, instances.filter(|&instance| seen.insert(instance)).collect())
    };
    sets.iter().map(of_set).collect()
}
