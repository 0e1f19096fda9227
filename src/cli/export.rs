//! `eventcloud export`.

use anyhow::Result;
use serde::Serialize;

use super::arguments::usage_error;
use super::filters::{Filters, Selection};
use super::output::{Output, tell, with_progress};
use super::{find, open};
use crate::wording::counted;
use crate::{EventFormat, ExportReport};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// A .jsonl, .json, .csv, .tsv, .xml, .xes or .jsonocel file, perhaps followed by .gz, or a .parquet file
    #[arg(short, long, value_name = "FILE")]
    output: std::path::PathBuf,
    /// Do not guard text such as =1+1 against spreadsheets with an apostrophe
    #[arg(long)]
    raw: bool,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Serialize)]
struct Written {
    file: String,
    #[serde(flatten)]
    report: ExportReport,
}

pub(super) fn export(Arguments { selection, output, raw, filters }: &Arguments, out: &mut Output) -> Result<()> {
    let (format, search) = (EventFormat::of_path(output)?, filters.search(&selection.query, None)?);
    let archive = open(&selection.archive)?;
    let place = |path: &std::path::Path| path.canonicalize().ok();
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
    report.warnings.iter().for_each(|warning| tell("warning", warning));
    if let (0, cases @ 1..) = (report.written, results.totals().sum() as u64) {
        tell(
            "hint",
            &format!(
                "no single event matches, but {} of ranks 2 and 3 do. --in or --rank exports their events",
                counted(cases, "hit")
            ),
        );
    }
    if out.is_json {
        return out.json(&Written { file: output.display().to_string(), report });
    }
    let traces = report.traces.map_or(String::new(), |traces| format!(" in {}", counted(traces, "trace")));
    out.line(&format!("Wrote {}{traces} to {}", counted(report.written, "event"), output.display()))
}
