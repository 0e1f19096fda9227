//! `eventcloud waterfall`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use serde_json::json;

use super::add_to::AddTo;
use super::arguments::usage_error;
use super::output::{Output, tell};
use super::table::Destination;
use crate::archive::LogQuestion;
use crate::chart::save_picture;
use crate::event::readable_span;
use crate::files::extension;
use crate::wording::shortened;
use crate::{Archive, InstanceId, Question, Search, Subject, Waterfall, WaterfallRow};

const DEEPEST_INDENT: usize = 24;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The archive's folder
    archive: PathBuf,
    /// The trace or case [default: the case that took longest]
    #[arg(value_name = "CORRELATION=KEY")]
    subject: Option<String>,
    /// Which instance, counted from the earliest, if several have the key
    #[arg(long, value_name = "N", requires = "subject")]
    nth: Option<NonZeroUsize>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    add_to: AddTo,
}

pub(super) fn waterfall(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let (archive, search, destination) = (super::open(&arguments.archive)?, Search::default(), &arguments.destination);
    let instance = match arguments
        .subject
        .as_deref()
        .map(|text| super::show::subject(&archive, text, arguments.nth))
        .transpose()?
    {
        Some(Subject::Instance(instance)) => instance,
        Some(Subject::Event(_)) => {
            return Err(usage_error("a waterfall is of a whole trace or case. Name it as CORRELATION=KEY"));
        }
        None => longest(&archive)?,
    };
    let waterfall = archive.waterfall(instance)?;
    match destination.output.as_deref() {
        Some(path) if ["svg", "png"].contains(&extension(path).as_str()) => {
            save_picture(&waterfall.drawing(), path)?;
            match out.is_json {
                true => out.json(&json!({"file": path.display().to_string()}))?,
                false => out.line(&format!("Wrote the waterfall of {} to {}", waterfall.title, path.display()))?,
            }
        }
        None if !out.is_json => print(&waterfall, out)?,
        _ => destination.deliver(&waterfall.table(&search), &search.zone, out)?,
    }
    let case = arguments.subject.as_ref().map(|_| archive.anchor(Subject::Instance(instance))).transpose()?;
    let correlation = archive.instance(instance)?.correlation;
    arguments.add_to.add(&archive, &search, Some(&correlation), Question::Logs(LogQuestion::Waterfall(case)))
}

fn longest(archive: &Archive) -> Result<InstanceId> {
    let (correlations, results) = (archive.info().correlations, archive.search(&Search::default())?);
    let case = correlations.iter().rev().max_by_key(|(_, own)| (own.case, own.rank));
    let longest = case.map(|(name, _)| results.longest(name, 1)).transpose()?.and_then(|mut found| found.pop());
    longest.ok_or_else(|| {
        anyhow!("the archive has no trace or case. Import with --auto, or with --key and the trace's id")
    })
}

fn print(waterfall: &Waterfall, out: &mut Output) -> Result<()> {
    waterfall.caveats().iter().for_each(|caveat| tell("note", caveat));
    out.line(&format!("{}: {}", waterfall.title, readable_span(waterfall.seconds)))?;
    let row = |row: &WaterfallRow| {
        let critical = Some(row.critical_seconds()).filter(|seconds| *seconds > 0.0);
        let spans =
            [row.extent.map(|[start, _]| start), row.seconds(), row.seconds().map(|_| row.self_seconds), critical];
        let remarks = row.is_error().then_some("error").into_iter().chain(row.flaws.iter().map(|flaw| flaw.text()));
        let name = format!("{}{}", "  ".repeat(row.depth.min(DEEPEST_INDENT)), shortened(&row.name, 70));
        let spans = spans.map(|seconds| seconds.map_or(String::new(), readable_span));
        [name, waterfall.service_of(row).to_owned()]
            .into_iter()
            .chain(spans)
            .chain([Vec::from_iter(remarks).join(", ")])
            .collect()
    };
    out.grid(&["name", "service", "start", "duration", "self", "critical", ""], waterfall.rows.iter().map(row))
}
