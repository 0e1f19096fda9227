//! Variants, and which step directly follows which.

use std::cmp::Reverse;
use std::collections::HashSet;

use foldhash::HashMap;
use serde::Serialize;

use crate::error::Result;
use crate::event::OptionalTime;
use crate::expr::percentile;
use crate::index::Snapshot;
use crate::progress::Progress;
use crate::search::{FlowStep, Refinement, StepRule, Steps, Test};
use crate::wording::first_few;

/// How the hits of one correlation run. Each list has the most frequent first.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Flow {
    /// How many instances it rests on. One without a step is not among them.
    pub instances: u64,
    /// The kinds of step.
    pub nodes: Vec<FlowNode>,
    /// The pairs of steps that are neighbours somewhere.
    pub edges: Vec<FlowEdge>,
    /// The distinct sequences of steps.
    pub variants: Vec<Variant>,
    rule: StepRule,
}

/// One kind of step.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct FlowNode {
    /// The type, or the attribute's value.
    pub name: String,
    /// How often it occurs.
    pub count: u64,
    /// In how many instances.
    pub instances: u64,
    /// How many instances begin with it.
    pub starts: u64,
    /// How many end with it.
    pub ends: u64,
    /// The median working time, where steps have an end.
    pub median_seconds: Option<f64>,
}

/// One step directly after another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FlowEdge {
    /// A place in [`Flow::nodes`].
    pub from: usize,
    /// Another, or the same.
    pub to: usize,
    /// How often it occurs.
    pub count: u64,
    /// In how many instances.
    pub instances: u64,
    /// The median time between the two; for paired steps, from the completion of the first.
    pub median_seconds: Option<f64>,
}

/// One sequence of steps.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variant {
    /// Places in [`Flow::nodes`].
    pub steps: Vec<u32>,
    /// How many instances run just so.
    pub count: u64,
    /// Their median duration.
    pub median_seconds: Option<f64>,
    digest: u64,
}

/// Occurrences of one thing, in how many instances, and the seconds that each took.
#[derive(Clone, Default)]
struct Count {
    count: u64,
    instances: u64,
    last_instance: Option<u32>,
    seconds: Vec<f64>,
}

impl Count {
    fn add(&mut self, instance: u32, from: OptionalTime, to: OptionalTime) {
        self.count += 1;
        self.instances += u64::from(self.last_instance.replace(instance) != Some(instance));
        // Paired steps can overlap, and then there was no wait.
        self.seconds.extend(from.get().zip(to.get()).map(|(from, to)| to.seconds_since(from).max(0.0)));
    }

    fn median(&mut self) -> Option<f64> {
        percentile(&mut self.seconds, 50.0)
    }
}

impl Flow {
    pub(crate) fn of(
        snapshot: &Snapshot,
        correlation: usize,
        numbers: impl Iterator<Item = u32>,
        rule: &StepRule,
        progress: &Progress,
    ) -> Result<Self> {
        let (steps, membership) = (Steps::new(&snapshot.store, rule)?, snapshot.membership(correlation));
        let names = &steps.labels.names;
        let (mut nodes, mut ends) = (vec![Count::default(); names.len()], vec![[0, 0]; names.len()]);
        let (mut edges, mut variants) =
            (HashMap::<(u32, u32), Count>::default(), HashMap::<Vec<u32>, Count>::default());
        let (mut own, mut labels): (Vec<FlowStep>, Vec<u32>) = Default::default();
        for number in numbers {
            progress.check()?;
            steps.of(snapshot.instance(correlation, number).members(), &mut own);
            let Some((first, last)) = own.first().zip(own.last()) else { continue };
            ends[first.label as usize][0] += 1;
            ends[last.label as usize][1] += 1;
            own.iter().for_each(|step| nodes[step.label as usize].add(number, step.start, step.end));
            for pair in own.windows(2) {
                edges.entry((pair[0].label, pair[1].label)).or_default().add(number, pair[0].leaves, pair[1].start);
            }
            labels.clear();
            labels.extend(own.iter().map(|step| step.label));
            let variant = match variants.get_mut(&labels) {
                Some(known) => known,
                None => variants.entry(labels.clone()).or_default(),
            };
            variant.add(number, membership.start(number), membership.end(number));
        }

        let mut order: Vec<usize> = (0..nodes.len()).filter(|&label| nodes[label].count > 0).collect();
        order.sort_by_key(|&label| (Reverse(nodes[label].count), names.get(label as u32)));
        let mut place = vec![0; nodes.len()];
        order.iter().enumerate().for_each(|(index, &label)| place[label] = index);
        let node = |&label: &usize| {
            let (tally, [starts, ends]) = (&mut nodes[label], ends[label]);
            FlowNode {
                name: names.get(label as u32).to_owned(),
                count: tally.count,
                instances: tally.instances,
                starts,
                ends,
                median_seconds: tally.median(),
            }
        };
        let edge = |((from, to), mut tally): ((u32, u32), Count)| FlowEdge {
            from: place[from as usize],
            to: place[to as usize],
            count: tally.count,
            instances: tally.instances,
            median_seconds: tally.median(),
        };
        let variant = |(labels, mut tally): (Vec<u32>, Count)| Variant {
            digest: steps.digest(labels.iter().copied()),
            steps: labels.into_iter().map(|label| place[label as usize] as u32).collect(),
            count: tally.count,
            median_seconds: tally.median(),
        };
        let mut flow = Self {
            instances: variants.values().map(|tally| tally.count).sum(),
            nodes: order.iter().map(node).collect(),
            edges: edges.into_iter().map(edge).collect(),
            variants: variants.into_iter().map(variant).collect(),
            rule: rule.clone(),
        };
        flow.sort();
        Ok(flow)
    }

    /// Ties go by name, so that the order does not depend on how the events arrived.
    fn sort(&mut self) {
        let name = |node: usize| self.nodes[node].name.as_str();
        self.edges.sort_by_key(|edge| (Reverse(edge.count), name(edge.from), name(edge.to)));
        self.variants.sort_by(|a, b| {
            let names = |variant: &'_ Variant, index: usize| variant.steps.get(index).map(|&step| name(step as usize));
            let difference = a.steps.iter().zip(&b.steps).take_while(|(a, b)| a == b).count();
            b.count.cmp(&a.count).then_with(|| names(a, difference).cmp(&names(b, difference)))
        });
    }

    /// Which of this flow's nodes, edges and variants another flow has too, such as that of one instance.
    pub(crate) fn shared_with(&self, other: &Self) -> [HashSet<usize>; 3] {
        let pair = |flow: &Self, edge: &FlowEdge| [edge.from, edge.to].map(|node| flow.nodes[node].name.clone());
        let nodes: HashSet<&str> = other.nodes.iter().map(|node| node.name.as_str()).collect();
        let edges: HashSet<[String; 2]> = other.edges.iter().map(|edge| pair(other, edge)).collect();
        let variants: HashSet<u64> = other.variants.iter().map(|variant| variant.digest).collect();
        [
            (0..self.nodes.len()).filter(|&node| nodes.contains(self.nodes[node].name.as_str())).collect(),
            (0..self.edges.len()).filter(|&edge| edges.contains(&pair(self, &self.edges[edge]))).collect(),
            (0..self.variants.len()).filter(|&variant| variants.contains(&self.variants[variant].digest)).collect(),
        ]
    }

    /// The names of a variant's steps.
    pub fn names<'a>(&'a self, variant: &'a Variant) -> impl Iterator<Item = &'a str> {
        variant.steps.iter().map(|&step| self.nodes[step as usize].name.as_str())
    }

    /// Keeps the hits that run as this variant does.
    pub fn hits_of_variant(&self, variant: &Variant) -> Refinement {
        let more =
            if variant.steps.len() > 3 { format!(" → … ({} steps)", variant.steps.len()) } else { String::new() };
        let first: Vec<&str> = self.names(variant).take(3).collect();
        Refinement::new(
            format!("Variant {}{more}", first.join(" → ")),
            Test::Variant { rule: self.rule.clone(), digest: variant.digest },
        )
    }

    /// Keeps the hits in which these nodes follow each other directly: one for a node, two for an edge.
    pub fn hits_through(&self, nodes: &[usize]) -> Refinement {
        let steps: Vec<String> = nodes.iter().map(|&node| self.nodes[node].name.clone()).collect();
        let label = if let [from, to] = &steps[..] {
            format!("{from} → {to}")
        } else {
            format!("Step {}", first_few(&steps, 3))
        };
        Refinement::new(label, Test::Path { rule: self.rule.clone(), steps })
    }
}

/// With names where the lists hold places.
impl Serialize for Flow {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let variant = |variant: &Variant| serde_json::json!({"types": self.names(variant).collect::<Vec<_>>(), "count": variant.count, "median_seconds": variant.median_seconds});
        let edge = |edge: &FlowEdge| {
            let [from, to] = [edge.from, edge.to].map(|node| &self.nodes[node].name);
            serde_json::json!({"from": from, "to": to, "count": edge.count, "instances": edge.instances, "median_seconds": edge.median_seconds})
        };
        let (variants, edges): (Vec<_>, Vec<_>) =
            (self.variants.iter().map(variant).collect(), self.edges.iter().map(edge).collect());
        serde_json::json!({"instances": self.instances, "variants": variants, "edges": edges, "nodes": self.nodes})
            .serialize(serializer)
    }
}
