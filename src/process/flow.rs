//! Variants, and which step directly follows which.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::Serialize;

use super::MapPart;
use super::counting::FlowCounter;
use super::lengths::Times;
use crate::error::Result;
use crate::expr::STEP_SEPARATOR;
use crate::index::Snapshot;
use crate::model::Label;
use crate::progress::Progress;
use crate::search::{Refinement, StepRule, Test};
use crate::sorting::Arrange;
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
    /// What a reader should know about the times, such as that steps overlap.
    pub notes: Vec<String>,
    pub(crate) rule: StepRule,
    /// What an instance is called.
    pub(crate) noun: Label,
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
    /// The median time from its start to its end. A step with no end takes no time.
    pub work_median_seconds: Option<f64>,
    /// The mean of that.
    pub work_mean_seconds: Option<f64>,
    /// And the sum.
    pub work_total_seconds: Option<f64>,
    /// How often it occurs in an instance that has had it before.
    pub repeats: u64,
    /// The waits that it ends.
    #[serde(skip)]
    pub(crate) wait_before: Times,
}

/// One step directly after another.
#[derive(Clone, Debug, Default)]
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
    /// The median time from the end of the first to the start of the second. Where they overlap there is no wait.
    pub wait_median_seconds: Option<f64>,
    /// The mean of that.
    pub wait_mean_seconds: Option<f64>,
    /// And the sum.
    pub wait_total_seconds: Option<f64>,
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
    /// The same up to the latest end of a step.
    pub(crate) elapsed: Times,
    pub(super) digest: u64,
}

impl FlowNode {
    pub(crate) fn work(&self) -> Times {
        Times { median: self.work_median_seconds, mean: self.work_mean_seconds, total: self.work_total_seconds }
    }
}

impl FlowEdge {
    pub(crate) fn wait(&self) -> Times {
        Times { median: self.wait_median_seconds, mean: self.wait_mean_seconds, total: self.wait_total_seconds }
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
        let mut flow = FlowCounter::new(snapshot, correlation, rule)?.count(&Vec::from_iter(numbers), progress)?;
        flow.sort();
        Ok(flow)
    }

    /// Whether any step takes time.
    pub(crate) fn has_work(&self) -> bool {
        self.nodes.iter().any(|node| node.work_total_seconds > Some(0.0))
    }

    /// The seconds that all instances together have waited.
    pub(crate) fn total_wait(&self) -> f64 {
        self.edges.iter().filter_map(|edge| edge.wait_total_seconds).sum()
    }

    /// The places of the edges with a wait, the one with the largest total first.
    pub(crate) fn costliest_waits(&self) -> Vec<usize> {
        let total = |edge: usize| self.edges[edge].wait_total_seconds.unwrap_or(0.0);
        let mut edges: Vec<usize> = (0..self.edges.len()).filter(|&edge| total(edge) > 0.0).collect();
        edges.arrange_by(|&a, &b| total(b).total_cmp(&total(a)));
        edges
    }

    /// The first of those, without sorting them all.
    pub(crate) fn costliest_wait(&self) -> Option<usize> {
        let totals = self.edges.iter().enumerate().filter_map(|(place, edge)| Some((place, edge.wait_total_seconds?)));
        totals.filter(|(_, total)| *total > 0.0).min_by(|a, b| b.1.total_cmp(&a.1)).map(|(place, _)| place)
    }

    /// `Packed → Shipped`.
    pub(crate) fn edge_name(&self, edge: &FlowEdge) -> String {
        [edge.from, edge.to].map(|node| self.nodes[node].name.as_str()).join(STEP_SEPARATOR)
    }

    /// The rule as a refinement needs it. That must outlast the calendar, which does not change the steps.
    fn rule_of_steps(&self) -> StepRule {
        StepRule { calendar: None, ..self.rule.clone() }
    }

    /// Ties go by name, so that the order does not depend on how the events arrived.
    pub(super) fn sort(&mut self) {
        let name = |node: usize| self.nodes[node].name.as_str();
        self.edges.arrange_by_key(|edge| (Reverse(edge.count), name(edge.from), name(edge.to)));
        self.variants.arrange_by(|a, b| {
            let names = |variant: &'_ Variant, index: usize| variant.steps.get(index).map(|&step| name(step as usize));
            let difference = a.steps.iter().zip(&b.steps).take_while(|(a, b)| a == b).count();
            b.count.cmp(&a.count).then_with(|| names(a, difference).cmp(&names(b, difference)))
        });
    }

    /// The place of the variant that another flow has first, such as that of one instance.
    pub(crate) fn variant_shared_with(&self, other: &Self) -> Option<usize> {
        let digest = other.variants.first()?.digest;
        self.variants.iter().position(|variant| variant.digest == digest)
    }

    /// All that a variant passes on a map.
    pub(crate) fn parts_of(&self, variant: &Variant) -> HashSet<MapPart> {
        let steps: Vec<usize> = variant.steps.iter().map(|&step| step as usize).collect();
        let pairs: HashSet<&[usize]> = steps.windows(2).collect();
        let paths = self.edges.iter().enumerate().filter(|(_, edge)| pairs.contains(&[edge.from, edge.to][..]));
        let terminals = [steps.first().copied().map(MapPart::Start), steps.last().copied().map(MapPart::End)];
        let paths = paths.map(|(place, _)| MapPart::Path(place)).chain(terminals.into_iter().flatten());
        steps.iter().copied().map(MapPart::Step).chain(paths).collect()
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
            Test::Variant { rule: self.rule_of_steps(), digest: variant.digest },
        )
    }

    /// Keeps the hits whose first step, or whose last, is this node.
    pub(crate) fn hits_at_terminal(&self, node: usize, is_start: bool) -> Refinement {
        let step = self.nodes[node].name.clone();
        let label = format!("{} with {step}", if is_start { "Begins" } else { "Ends" });
        Refinement::new(label, Test::Terminal { rule: self.rule_of_steps(), step, is_start })
    }

    /// Keeps the hits in which these nodes follow each other directly: one for a node, two for an edge.
    pub fn hits_through(&self, nodes: &[usize]) -> Refinement {
        let steps: Vec<String> = nodes.iter().map(|&node| self.nodes[node].name.clone()).collect();
        let label = if let [from, to] = &steps[..] {
            format!("{from} → {to}")
        } else {
            format!("{} {}", if self.rule.resource.is_some() { "Done by" } else { "Step" }, first_few(&steps, 3))
        };
        Refinement::new(label, Test::Path { rule: self.rule_of_steps(), steps })
    }
}

/// With names where the lists hold places.
impl Serialize for Flow {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let variant = |variant: &Variant| serde_json::json!({"types": self.names(variant).collect::<Vec<_>>(), "count": variant.count, "median_seconds": variant.median_seconds});
        let edge = |edge: &FlowEdge| {
            let [from, to] = [edge.from, edge.to].map(|node| &self.nodes[node].name);
            serde_json::json!({
                "from": from, "to": to, "count": edge.count, "instances": edge.instances,
                "median_seconds": edge.median_seconds, "wait_median_seconds": edge.wait_median_seconds,
                "wait_mean_seconds": edge.wait_mean_seconds, "wait_total_seconds": edge.wait_total_seconds,
            })
        };
        let (variants, edges): (Vec<_>, Vec<_>) =
            (self.variants.iter().map(variant).collect(), self.edges.iter().map(edge).collect());
        serde_json::json!({
            "instances": self.instances, "variants": variants, "edges": edges, "nodes": self.nodes,
            "calendar": self.rule.calendar, "notes": self.notes,
        })
        .serialize(serializer)
    }
}
