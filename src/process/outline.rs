//! The part of a flow that a diagram can show and a reader can follow.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Flow, FlowEdge};

/// At the least detail and at the most.
const NODES: (usize, usize) = (8, 60);
const MOST_EDGES: usize = 160;

/// Places in a flow's lists. Every node in it can be reached from a start.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outline {
    /// The nodes, in the order in which the commonest ways reach them.
    pub nodes: Vec<usize>,
    /// Edges between those.
    pub edges: Vec<usize>,
    /// The nodes that are shown as beginning an instance.
    pub starts: Vec<usize>,
    /// And as ending one.
    pub ends: Vec<usize>,
}

impl Flow {
    /// What to show at a detail from 0 to 1. Nodes are added over the first half of that, and edges over all of it.
    pub fn outline(&self, detail: f32) -> Outline {
        let detail = detail.clamp(0.0, 1.0);
        let most_nodes = NODES.0
            + (self.nodes.len().clamp(NODES.0, NODES.1).saturating_sub(NODES.0) as f32 * (detail * 2.0).min(1.0))
                .round() as usize;
        let forward = self.commonest_ways(true, most_nodes, |_| true);
        let nodes: Vec<usize> = forward.iter().map(|(node, _)| *node).collect();
        let backward = self.commonest_ways(false, most_nodes, |node| nodes.contains(&node));
        let mut edges: Vec<usize> = forward.iter().chain(&backward).filter_map(|(_, edge)| *edge).collect();
        let [mut starts, mut ends] = [forward, backward]
            .map(|ways| Vec::from_iter(ways.into_iter().filter(|(_, edge)| edge.is_none()).map(|(node, _)| node)));

        let among: Vec<usize> = (0..self.edges.len())
            .filter(|&edge| [self.edges[edge].from, self.edges[edge].to].iter().all(|node| nodes.contains(node)))
            .collect();
        // Squared, since a few edges more matter most while there are few. Frequent repetition is never hidden.
        let extra = (among.len().min(MOST_EDGES) as f32 * (0.1 + 0.9 * detail * detail)).ceil() as usize;
        let is_repetition = |edge: &FlowEdge| edge.from == edge.to && edge.count * 4 >= self.nodes[edge.from].count;
        edges.extend(
            among
                .iter()
                .enumerate()
                .filter(|(rank, edge)| *rank < extra || is_repetition(&self.edges[**edge]))
                .map(|(_, edge)| edge),
        );
        let is_common = |count: u64| count > 0 && count as f32 >= self.instances as f32 * 0.2 * (1.0 - detail);
        starts.extend(nodes.iter().filter(|&&node| is_common(self.nodes[node].starts)));
        ends.extend(nodes.iter().filter(|&&node| is_common(self.nodes[node].ends)));
        for places in [&mut edges, &mut starts, &mut ends] {
            places.sort_unstable();
            places.dedup();
        }
        Outline { nodes, edges, starts, ends }
    }

    /// Grows a tree from the start, or back from the end, always by the commonest way to a new node, as Prim does.
    /// Returns each node with the edge by which it was reached; none for a root. Among equal ways the shorter wins.
    pub(super) fn commonest_ways(
        &self,
        is_forward: bool,
        most_nodes: usize,
        is_allowed: impl Fn(usize) -> bool,
    ) -> Vec<(usize, Option<usize>)> {
        let mut onward = vec![Vec::new(); self.nodes.len()];
        for (index, edge) in self.edges.iter().enumerate() {
            let (known, new) = if is_forward { (edge.from, edge.to) } else { (edge.to, edge.from) };
            onward[known].push((edge.count, new, index));
        }
        let roots = self.nodes.iter().map(|node| if is_forward { node.starts } else { node.ends }).zip(0..);
        let mut frontier: BinaryHeap<_> =
            roots.filter(|(count, _)| *count > 0).map(|(count, node)| (count, Reverse((0, node, None)))).collect();
        let (mut ways, mut is_reached) = (Vec::new(), vec![false; self.nodes.len()]);
        while let Some((_, Reverse((depth, node, edge)))) = frontier.pop().filter(|_| ways.len() < most_nodes) {
            if is_allowed(node) && !std::mem::replace(&mut is_reached[node], true) {
                ways.push((node, edge));
                frontier.extend(
                    onward[node].iter().map(|&(count, new, edge)| (count, Reverse((depth + 1, new, Some(edge))))),
                );
            }
        }
        ways
    }
}
