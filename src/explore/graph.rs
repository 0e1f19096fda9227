//! An instance as a graph of events and the keys that they share.

use foldhash::{HashMap, HashSet};

use super::EventBrief;
use crate::event::Position;
use crate::index::Snapshot;
use crate::report::InstanceId;
use crate::sorting::Arrange;

const MOST_OWN_EVENTS: usize = 16;
/// A key opens this many events at a time, so that a hub cannot flood the graph.
const EVENTS_PER_EXPANSION: usize = 6;
const MOST_EVENTS: usize = 120;
const MOST_KEYS_PER_EVENT: usize = 8;

/// Events and keys, with a link from each event to each of its keys.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Graph {
    /// The events in event order, then the keys.
    pub nodes: Vec<GraphNode>,
    /// Places in `nodes`. A link runs from a key's first event to the key, and from the key to its other events.
    pub links: Vec<(usize, usize)>,
    /// Whether it has as many events as it can, so that no key opens further.
    pub is_full: bool,
}

/// An event or a key.
#[derive(Clone, Debug)]
pub enum GraphNode {
    /// An event.
    Event {
        /// Which one.
        event: EventBrief,
        /// Whether it is in the instance, and not in a neighbouring one.
        is_member: bool,
    },
    /// An instance of a set.
    Key {
        /// Which one.
        instance: InstanceId,
        /// The set's name.
        set: String,
        /// The key.
        key: String,
        /// How many of its events are not shown.
        folded: u64,
    },
}

impl Graph {
    /// Shows the first events of `root`, the events in `also`, and for each of `expanded` some more of that key's.
    pub(crate) fn of(snapshot: &Snapshot, root: InstanceId, also: &[Position], expanded: &[InstanceId]) -> Self {
        let (store, members) = (&snapshot.store, root.members(snapshot));
        let mut shown: HashSet<Position> =
            members.iter().take(MOST_OWN_EVENTS).chain(also.iter().take(MOST_OWN_EVENTS)).copied().collect();
        for key in expanded {
            // Those nearest in time to the instance, taken in turn from after and before its start.
            let own = key.members(snapshot);
            let (before, after) =
                own.split_at(own.partition_point(|&event| store.time(event) < store.time(members[0])));
            let nearest = (0..before.len().max(after.len()))
                .flat_map(|step| [after.get(step), before.len().checked_sub(step + 1).map(|index| &before[index])]);
            let room = EVENTS_PER_EXPANSION.min(MOST_EVENTS.saturating_sub(shown.len()));
            shown.extend(nearest.flatten().filter(|event| !shown.contains(event)).take(room).collect::<Vec<_>>());
        }
        let mut events = Vec::from_iter(shown.iter().copied());
        let is_member = |event| snapshot.membership(root.correlation).instances_of(event).contains(&root.number);
        // A key hangs from its first event, so with the instance's own in front it stays where it was when opened.
        events.arrange_by_key(|&event| (!is_member(event), store.time(event), event));

        let nodes = events
            .iter()
            .map(|&event| GraphNode::Event { event: EventBrief::of(snapshot, event), is_member: is_member(event) });
        let mut graph = Self { nodes: nodes.collect(), links: Vec::new(), is_full: events.len() >= MOST_EVENTS };
        let mut node_of_key = HashMap::<InstanceId, usize>::default();
        for (node, &event) in events.iter().enumerate() {
            let sets = (0..snapshot.model().correlations.len()).take_while(|&set| snapshot.spec(set).rank() == 2);
            let keys = sets.flat_map(|set| {
                snapshot
                    .membership(set)
                    .instances_of(event)
                    .into_iter()
                    .map(move |number| InstanceId { correlation: set, number })
            });
            let mut room = MOST_KEYS_PER_EVENT;
            for key in keys {
                match node_of_key.get(&key) {
                    Some(&known) => graph.link(known, node),
                    None if room > 0 || key == root => {
                        room = room.saturating_sub(1);
                        node_of_key.insert(key, graph.nodes.len());
                        graph.nodes.push(GraphNode::Key {
                            instance: key,
                            set: snapshot.spec(key.correlation).name.clone(),
                            key: key.title(snapshot),
                            folded: snapshot.membership(key.correlation).size(key.number).into(),
                        });
                        graph.link(node, graph.nodes.len() - 1);
                    }
                    None => {}
                }
            }
        }
        graph
    }

    fn link(&mut self, from: usize, to: usize) {
        self.links.push((from, to));
        if let GraphNode::Key { folded, .. } = &mut self.nodes[from.max(to)] {
            *folded -= 1;
        }
    }
}
