//! `eventcloud compare`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

use super::add_to::AddTo;
use super::filters::Filters;
use super::output::{Output, with_progress};
use super::table::{self, Destination};
use crate::chart::save_picture;
use crate::document::{Document, Section};
use crate::files::extension;
use crate::wording::capitalised;
use crate::{Against, CauseQuestion, Comparison, DifferenceFigure, MapPart, Question, Scale};

const MOST_PATHS_PRINTED: usize = 8;

#[derive(clap::Args)]
#[command(mut_arg("output", |output| output.help("Write everything to a .html or .xlsx file, the map to .svg or .png, or the metrics to a table such as .csv")))]
pub(super) struct Arguments {
    /// The archive's folder
    archive: PathBuf,
    /// The first selection
    #[arg(allow_hyphen_values = true, default_value = "*")]
    query_a: String,
    /// The second selection [default: the rest]
    #[arg(allow_hyphen_values = true)]
    query_b: Option<String>,
    /// Compare the latest month of the first selection with the month before
    #[arg(long, conflicts_with = "query_b")]
    months: bool,
    /// What the map shows
    #[arg(long, default_value = "share")]
    figure: DifferenceFigure,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    add_to: AddTo,
    #[command(flatten)]
    filters: Filters,
}

pub(super) fn compare(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let Arguments { filters, destination, figure, .. } = arguments;
    let search = filters.search(&arguments.query_a, None)?;
    let archive = super::open(&arguments.archive)?;
    let (correlation, results) = (filters.subject(&archive)?, super::find(&archive, &search)?);
    let against = match &arguments.query_b {
        Some(query) => {
            // For its hints, and for the place of a fault.
            super::find(&archive, &filters.search(query, None)?)?;
            Against::Query { query: query.clone(), refinements: search.refinements.clone() }
        }
        None if arguments.months => Against::Months,
        None => Against::Rest,
    };
    let comparison = with_progress(|progress| results.compare(correlation.as_deref(), &against, progress))?;
    match destination.output.as_deref() {
        Some(path) if ["svg", "png", "html", "htm", "xlsx"].contains(&extension(path).as_str()) => {
            save(&comparison, *figure, path)?;
            let file = path.display().to_string();
            if out.is_json {
                out.json(&json!({"file": file}))
            } else {
                out.line(&format!("Wrote the comparison to {file}"))
            }?;
        }
        Some(_) => destination.deliver(&comparison.metrics_table(), &search.zone, out)?,
        None if out.is_json => out.json(&as_json(&comparison)?)?,
        None => print(&comparison, out)?,
    }
    let question = Question::Causes(CauseQuestion::Compare { against, figure: *figure });
    arguments.add_to.add(&archive, &search, correlation.as_deref(), question)
}

fn save(comparison: &Comparison, figure: DifferenceFigure, path: &Path) -> Result<()> {
    let title = format!("{} against {}", comparison.sides[0].name, comparison.sides[1].name);
    if !["svg", "png"].contains(&extension(path).as_str()) {
        let section = Section {
            title: "Side by side".into(),
            text: String::new(),
            subject: String::new(),
            blocks: comparison.blocks(figure)?,
            problem: None,
        };
        let document = Document { title: capitalised(&title), subtitle: String::new(), sections: vec![section] };
        return Ok(with_progress(|progress| document.save(path, progress))?);
    }
    let map = comparison
        .map
        .as_ref()
        .context("there is no map, since one of the two has no cases. End the name in .html or .csv")?;
    Ok(save_picture(&map.to_svg(figure, &title)?, path)?)
}

fn as_json(comparison: &Comparison) -> Result<serde_json::Value> {
    let [a, b] = comparison.sides.each_ref().map(|side| json!({"name": side.name, "instances": side.count}));
    let metrics = comparison.metrics.iter().map(|metric| {
        json!({
            "name": metric.name, "unit": metric.unit(), "a": metric.sides[0], "b": metric.sides[1],
            "difference": metric.difference, "interval": metric.interval, "bounds": metric.bounds,
        })
    });
    let (mut nodes, mut edges) = (Vec::new(), Vec::new());
    if let Some(map) = &comparison.map {
        for (part, name, [a, b]) in map.differences() {
            let [from, to] = part.steps(&map.flow).map(|node| node.map(|node| &map.flow.nodes[node].name));
            match part {
                MapPart::Step(_) => nodes.push(json!({"name": name, "a": a, "b": b})),
                _ => edges.push(json!({"from": from, "to": to, "a": a, "b": b})),
            }
        }
    }
    let findings = comparison.findings.findings.iter().zip(&comparison.finding_sides).map(|(finding, &side)| {
        let shares = [finding.share, finding.rest_share];
        json!({
            "field": finding.field, "condition": finding.condition, "kind": finding.kind, "more_in": if side == 0 { "a" } else { "b" },
            "share_a": shares[side], "share_b": shares[1 - side], "sentence": finding.sentence, "query": finding.query,
            "shadows": Vec::from_iter(finding.shadows.iter().map(ToString::to_string)), "caveat": finding.caveat,
        })
    });
    Ok(json!({
        "a": a, "b": b, "metrics": Vec::from_iter(metrics), "nodes": nodes, "edges": edges, "findings": Vec::from_iter(findings),
        "summary": comparison.findings.summary, "notes": comparison.findings.notes,
    }))
}

fn print(comparison: &Comparison, out: &mut Output) -> Result<()> {
    (0..2).try_for_each(|side| out.line(&comparison.side_title(side)))?;
    if !comparison.metrics.is_empty() {
        out.line("")?;
        table::print(&comparison.readable_metrics_table(), &comparison.sides[0].search.zone, out)?;
    }
    let paths =
        comparison.map.iter().flat_map(|map| map.differences()).filter(|(part, ..)| matches!(part, MapPart::Path(_)));
    let rows = Vec::from_iter(paths.take(MOST_PATHS_PRINTED).map(|(_, name, sides)| {
        let shares = sides.map(|side| Scale::Share.show_figure(Some(side.share)));
        [name].into_iter().chain(shares).chain(sides.map(|side| Scale::Span.show_figure(side.median_seconds))).collect()
    }));
    if !rows.is_empty() {
        out.line("")?;
        out.grid(&["Path", "Share of A", "Share of B", "Median wait in A", "Median wait in B"], rows)?;
    }
    out.line("")?;
    super::findings::print(&comparison.findings, out)
}
