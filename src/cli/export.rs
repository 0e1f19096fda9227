//! `eventcloud export`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::arguments::usage_error;
use super::filters::{Filters, Selection};
use super::output::{Output, tell, with_progress};
use super::{find, open};
use crate::wording::counted;
use crate::{EventFormat, Results};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// A .jsonl, .json, .csv, .tsv, .xml, .xes or .jsonocel file, perhaps followed by .gz, or a .parquet file
    #[arg(short, long, value_name = "FILE", required_unless_present = "lake")]
    output: Option<PathBuf>,
    /// Write events and instances to this folder instead, as monthly Parquet tables for Spark, Trino or DuckDB
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["output", "raw"])]
    lake: Option<PathBuf>,
    /// Do not guard text such as =1+1 against spreadsheets with an apostrophe
    #[arg(long)]
    raw: bool,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Serialize)]
struct Written<R> {
    file: String,
    #[serde(flatten)]
    report: R,
}

pub(super) fn export(arguments: &Arguments, out: &mut Output) -> Result<()> {
    match (&arguments.lake, &arguments.output) {
        (Some(folder), _) => export_lake(arguments, folder, out),
        (None, Some(file)) => export_file(arguments, file, out),
        (None, None) => Err(usage_error("say where to write, with -o or --lake")),
    }
}

fn export_lake(Arguments { selection, filters, .. }: &Arguments, folder: &Path, out: &mut Output) -> Result<()> {
    let search = filters.search(&selection.query, None)?;
    let results = find(&open(&selection.archive)?, &search)?;
    let report = with_progress(|progress| results.export_lake(None, folder, progress))?;
    remark(&results, report.written, &report.warnings);
    if out.is_json {
        return out.json(&Written { file: folder.display().to_string(), report });
    }
    let (events, partitions) = (counted(report.written, "event"), counted(report.partitions, "partition"));
    out.line(&format!("Wrote {events} in {partitions} to {}", folder.join("events").display()))?;
    report.instances.iter().try_for_each(|(name, count)| {
        out.line(&format!("Wrote {} to {}", counted(*count, "instance"), folder.join("instances").join(name).display()))
    })
}

fn remark(results: &Results, written: u64, warnings: &[String]) {
    warnings.iter().for_each(|warning| tell("warning", warning));
    if let (0, cases @ 1..) = (written, results.totals().sum() as u64) {
        let hits = counted(cases, "hit");
        tell(
            "hint",
            &format!("no single event matches, but {hits} of ranks 2 and 3 do. --in or --rank exports their events"),
        );
    }
}

fn export_file(Arguments { selection, raw, filters, .. }: &Arguments, output: &Path, out: &mut Output) -> Result<()> {
    let (format, search) = (EventFormat::of_path(output)?, filters.search(&selection.query, None)?);
    let archive = open(&selection.archive)?;
    let place = |path: &Path| path.canonicalize().ok();
    let is_source =
        |file| archive.info().sources.iter().any(|source| place(source.name.as_ref()).as_ref() == Some(&file));
    anyhow::ensure!(
        !place(output).is_some_and(is_source),
        "{} is a source of this archive. Export to another name",
        output.display()
    );
    let needs_correlation = || usage_error("XES has a trace for each instance of one correlation. Choose it with --in");
    let correlation = match format {
        EventFormat::Xes => Some(filters.subject(&archive).ok().flatten().ok_or_else(needs_correlation)?),
        _ => None,
    };
    let results = find(&archive, &search)?;
    let report = with_progress(|progress| results.export_events(correlation.as_deref(), output, *raw, progress))?;
    remark(&results, report.written, &report.warnings);
    if out.is_json {
        return out.json(&Written { file: output.display().to_string(), report });
    }
    let traces = report.traces.map_or(String::new(), |traces| format!(" in {}", counted(traces, "trace")));
    out.line(&format!("Wrote {}{traces} to {}", counted(report.written, "event"), output.display()))
}
