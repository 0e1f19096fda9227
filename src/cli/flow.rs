//! `eventcloud flow`.

use anyhow::Result;

use super::arguments::usage_error;
use super::filters::{Filters, Selection};
use super::output::{Output, tell, with_progress};
use crate::wording::{counted, grouped};
use crate::{Flow, Lifecycle, Scale, StepRule};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// The attribute that names a step [default: the type]
    #[arg(long, value_name = "ATTRIBUTE")]
    step: Option<String>,
    /// `pair` makes one step of a start and its completion; a transition such as `complete` keeps only that
    #[arg(long, value_name = "pair|TRANSITION")]
    lifecycle: Option<String>,
    /// List at most this many variants, edges and steps [default: 20; with --json, all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    filters: Filters,
}

pub(super) fn flow(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let lifecycle = match arguments.lifecycle.as_deref() {
        None => Lifecycle::All,
        Some("pair") => Lifecycle::Pair,
        Some(transition) => Lifecycle::Keep(transition.to_owned()),
    };
    let rule = StepRule { attribute: arguments.step.clone(), lifecycle, ..StepRule::default() };
    let (results, correlation) = arguments.selection.find(&arguments.filters)?;
    let correlation = correlation
        .ok_or_else(|| usage_error("a flow runs through the instances of a correlation. Choose one with --in"))?;
    let mut flow = with_progress(|progress| results.flow(&correlation, &rule, progress))?;
    if out.is_json {
        flow.variants.truncate(arguments.limit.unwrap_or(usize::MAX));
        flow.edges.truncate(arguments.limit.unwrap_or(usize::MAX));
        return out.json(&flow);
    }
    if rule.lifecycle == Lifecycle::All && results.has_lifecycle() {
        tell("hint", "these events carry a lifecycle. --lifecycle pair makes one step of a start and its completion");
    }
    print(&flow, arguments.limit.unwrap_or(20), out)
}

fn print(flow: &Flow, limit: usize, out: &mut Output) -> Result<()> {
    let (span, name) = (|seconds| Scale::Span.show_figure(seconds), |node: usize| flow.nodes[node].name.clone());
    let heading = |count: usize, noun: &str| {
        let cut = if count > limit { format!(", the first {limit}. --limit lists more") } else { String::new() };
        format!("{}{cut}", counted(count as u64, noun))
    };
    out.line(&format!("{} in {}", counted(flow.instances, "instance"), heading(flow.variants.len(), "variant")))?;
    let variants = flow.variants.iter().take(limit).map(|variant| {
        let share = Scale::Share.show_figure(Some(variant.count as f64 / flow.instances as f64));
        vec![
            grouped(variant.count),
            share,
            span(variant.median_seconds),
            flow.names(variant).take(200).collect::<Vec<_>>().join(" → "),
        ]
    });
    out.grid(&["count", "share", "median", "steps"], variants)?;
    out.section(&heading(flow.edges.len(), "edge"))?;
    let edges = flow
        .edges
        .iter()
        .take(limit)
        .map(|edge| vec![grouped(edge.count), span(edge.median_seconds), name(edge.from), name(edge.to)]);
    out.grid(&["count", "median", "from", "to"], edges)?;
    out.section(&heading(flow.nodes.len(), "step"))?;
    let nodes =
        flow.nodes.iter().take(limit).map(|node| {
            vec![grouped(node.count), grouped(node.instances), span(node.median_seconds), node.name.clone()]
        });
    out.grid(&["count", "instances", "working", "step"], nodes)
}
