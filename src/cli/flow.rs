//! `eventcloud flow`.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::add_to::AddTo;
use super::arguments::usage_error;
use super::filters::{Filters, Selection};
use super::output::{Output, tell, with_progress};
use super::table::Destination;
use crate::process::{MAP_PAGE, MapRequest, ProcessTableKind, ProcessTableRequest};
use crate::wording::{counted, grouped};
use crate::{Flow, Lifecycle, MapDetail, MapFigure, ProcessMap, ProcessQuestion, Question, Scale, Sort, StepRule};

#[derive(clap::Args)]
#[command(mut_arg("output", |output| output.help("Draw the map into a .svg or .png file; with --table, write that as `table` does")))]
pub(super) struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// The attribute that names a step [default: the type]
    #[arg(long, value_name = "ATTRIBUTE")]
    step: Option<String>,
    /// `pair` makes one step of a start and its completion, `all` a step of every event; a transition such as `complete` keeps only that [default: all; maps and tables pair]
    #[arg(long, value_name = "pair|all|TRANSITION")]
    lifecycle: Option<String>,
    /// Count only the working hours of this calendar of the model
    #[arg(long, value_name = "NAME")]
    calendar: Option<String>,
    /// The attribute that says who did a step. Without --table, the flow then runs from one of them to the next
    #[arg(long, value_name = "ATTRIBUTE")]
    resource: Option<String>,
    /// List at most this many variants, edges and steps [default: 20; with --json, all]
    #[arg(long, value_name = "N", conflicts_with = "table")]
    limit: Option<usize>,
    /// What the map shows
    #[arg(long, default_value = "count", conflicts_with = "table")]
    figure: MapFigure,
    /// How many steps the map shows, from 0 (the usual way) to 100 (all)
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(..=100), conflicts_with = "table")]
    steps: Option<u8>,
    /// How many paths it shows, from 0 (enough to connect the steps) to 100 (all)
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(..=100), conflicts_with = "table")]
    paths: Option<u8>,
    /// Give one whole table
    #[arg(long, value_name = "ROWS")]
    table: Option<ProcessTableKind>,
    /// Order that table by a column
    #[arg(long, value_name = "NAME[:desc]", requires = "table")]
    sort: Option<Sort>,
    /// A step that closes a case, for the tables `open` and `backlog` (repeatable) [default: those after which most cases stop]
    #[arg(long = "end", value_name = "STEP", requires = "table")]
    ends: Vec<String>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    add_to: AddTo,
    #[command(flatten)]
    filters: Filters,
}

impl Arguments {
    fn rule(&self) -> StepRule {
        let is_listing = self.table.is_none() && self.destination.output.is_none() && self.add_to.add_to.is_none();
        let lifecycle = match self.lifecycle.as_deref() {
            None if !is_listing => Lifecycle::Auto,
            None | Some("all") => Lifecycle::All,
            Some("pair") => Lifecycle::Pair,
            Some(transition) => Lifecycle::Keep(transition.to_owned()),
        };
        StepRule {
            attribute: self.step.clone(),
            lifecycle,
            resource: self.resource.clone(),
            calendar: self.calendar.clone(),
        }
    }
}

pub(super) fn flow(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let (archive, search, correlation) = arguments.selection.open(&arguments.filters)?;
    let correlation = correlation
        .ok_or_else(|| usage_error("a flow runs through the instances of a correlation. Choose one with --in"))?;
    let (results, rule) = (super::find(&archive, &search)?, arguments.rule());
    let add = |question| arguments.add_to.add(&archive, &search, Some(&correlation), Question::Process(question));
    if let Some(kind) = arguments.table {
        if kind.is_about_resources() && rule.resource.is_none() {
            let guessed = archive.resource_attribute().ok_or_else(|| {
                usage_error(
                    "no attribute is named like a resource. Name the one that says who did a step with --resource",
                )
            })?;
            tell("note", &format!("resources are taken from `{guessed}`. --resource chooses another attribute"));
        }
        let request = ProcessTableRequest { kind, rule, ends: arguments.ends.clone(), sort: arguments.sort.clone() };
        let rows = with_progress(|progress| results.process_table(&correlation, &request, progress))?;
        arguments.destination.deliver(&rows.table, &search.zone, out)?;
        return add(ProcessQuestion::Table(request));
    }
    let flow = with_progress(|progress| results.flow(&correlation, &rule, progress))?;
    let detail = MapDetail { steps: arguments.steps, paths: arguments.paths };
    match &arguments.destination.output {
        Some(path) => draw(&ProcessMap::new(flow.into(), arguments.figure, detail, MAP_PAGE)?, path, out)?,
        None => {
            if arguments.lifecycle.is_none()
                && rule.lifecycle == Lifecycle::All
                && results.has_lifecycle()
                && !out.is_json
            {
                tell(
                    "hint",
                    "these events carry a lifecycle. --lifecycle pair makes one step of a start and its completion",
                );
            }
            list(flow, arguments.limit, out)?;
        }
    }
    add(ProcessQuestion::Map(MapRequest { rule, figure: arguments.figure, detail }))
}

fn draw(map: &ProcessMap, path: &Path, out: &mut Output) -> Result<()> {
    if !["svg", "png"].contains(&crate::files::extension(path).as_str()) {
        return Err(usage_error("a map is a picture. End the name in .svg or .png, or choose a table with --table"));
    }
    crate::chart::save_picture(&map.to_svg(&map.title()), path)?;
    map.flow.notes.iter().for_each(|note| tell("note", note));
    if out.is_json {
        return out.json(&json!({"file": path.display().to_string(), "shown": map.extent(), "notes": map.flow.notes}));
    }
    out.line(&format!("Drew {}: {}", path.display(), map.extent()))
}

fn list(mut flow: Flow, limit: Option<usize>, out: &mut Output) -> Result<()> {
    flow.notes.iter().for_each(|note| tell("note", note));
    if out.is_json {
        flow.variants.truncate(limit.unwrap_or(usize::MAX));
        flow.edges.truncate(limit.unwrap_or(usize::MAX));
        return out.json(&flow);
    }
    let limit = limit.unwrap_or(20);
    let (span, name) = (|seconds| Scale::Span.show_figure(seconds), |node: usize| flow.nodes[node].name.clone());
    let heading = |count: usize, noun: &str| {
        let cut = if count > limit { format!(", the first {limit}. --limit lists more") } else { String::new() };
        format!("{}{cut}", counted(count as u64, noun))
    };
    out.line(&format!("{} in {}", counted(flow.instances, "instance"), heading(flow.variants.len(), "variant")))?;
    let variants = flow.variants.iter().take(limit).map(|variant| {
        let share = Scale::Share.show_figure(Some(variant.count as f64 / flow.instances as f64));
        let steps = flow.names(variant).take(200).collect::<Vec<_>>().join(crate::expr::STEP_SEPARATOR);
        vec![grouped(variant.count), share, span(variant.median_seconds), steps]
    });
    out.grid(&["count", "share", "median", "steps"], variants)?;
    out.section(&heading(flow.edges.len(), "edge"))?;
    let edges = flow.edges.iter().take(limit).map(|edge| {
        let wait = edge.wait();
        vec![grouped(edge.count), span(wait.median), span(wait.total), name(edge.from), name(edge.to)]
    });
    out.grid(&["count", "median wait", "total wait", "from", "to"], edges)?;
    out.section(&heading(flow.nodes.len(), "step"))?;
    let nodes = flow.nodes.iter().take(limit).map(|node| {
        let work = span(node.work_median_seconds.filter(|_| node.median_seconds.is_some()));
        vec![grouped(node.count), grouped(node.instances), work, node.name.clone()]
    });
    out.grid(&["count", "instances", "median work", "step"], nodes)?;
    flow.costliest_wait_in_words().map_or(Ok(()), |sentence| out.section(&sentence))
}
