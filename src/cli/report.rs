//! `eventcloud report`: the reports and saved searches of an archive.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::arguments::usage_error;
use super::output::{Output, tell, with_progress};
use super::search::{USUAL_LIMIT, show_page};
use super::table::{self, Destination};
use super::{find, open};
use crate::document::{Block, Document, Section};
use crate::wording::{counted, unknown};
use crate::{Archive, Error, Period, Report, ReportPeriod, Saved, Zone};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The archive's folder
    archive: PathBuf,
    /// The one to answer on today's events [default: list them]
    name: Option<String>,
    /// Answer every part from this time on, in place of its own period
    #[arg(long, value_name = "TIME", requires = "name")]
    from: Option<String>,
    /// Answer every part up to this time; a bare date includes that day
    #[arg(long, value_name = "TIME", requires = "name")]
    to: Option<String>,
    /// Take the cases that began in that period, and not all that have an event in it
    #[arg(long, requires = "name")]
    by_start: bool,
    /// The zone of --from and --to [default: that of the first part]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    timezone: Option<Zone>,
    /// Remove it instead
    #[arg(long, requires = "name", conflicts_with = "output")]
    remove: bool,
    /// Remove this part instead, counted from 1
    #[arg(long, value_name = "N", requires = "name", conflicts_with_all = ["output", "remove"])]
    remove_part: Option<std::num::NonZeroUsize>,
    /// Add a paragraph instead, creating the report if need be
    #[arg(long, value_name = "TEXT", requires = "name", conflicts_with_all = ["output", "remove", "remove_part"], allow_hyphen_values = true)]
    add_text: Option<String>,
    #[command(flatten)]
    destination: Destination,
}

impl Arguments {
    fn period(&self, usual_zone: &Zone) -> Result<ReportPeriod> {
        let zone = self.timezone.as_ref().unwrap_or(usual_zone);
        let period = |text: &Option<String>| {
            text.as_deref().map(|text| Period::parse(text, zone).map_err(usage_error)).transpose()
        };
        Ok(ReportPeriod {
            by_start: self.by_start,
            from: period(&self.from)?.map(Period::start),
            to: period(&self.to)?.map(Period::upper_bound),
        })
    }
}

pub(super) fn report(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let archive = open(&arguments.archive)?;
    let Some(name) = &arguments.name else { return list(&archive, out) };
    if let Some(text) = &arguments.add_text {
        archive.add_to_report(name, crate::Part { text: text.clone(), ..Default::default() })?;
        return tell_done(json!({"added_to": name}), &format!("Added the paragraph to `{name}`"), out);
    }
    let Some(mut report) = archive.report(name)? else { return run_saved(&archive, name, arguments, out) };
    if arguments.remove {
        archive.remove_report(&report.name)?;
        return tell_done(json!({"removed": report.name}), &format!("Removed `{}`", report.name), out);
    }
    let Some(number) = arguments.remove_part else { return answer(&archive, &report, arguments, out) };
    let parts = counted(report.parts.len() as u64, "part");
    anyhow::ensure!(number.get() <= report.parts.len(), "`{}` has {parts}. Name one of them", report.name);
    let removed = report.parts.remove(number.get() - 1);
    archive.save_report(&report)?;
    tell_done(json!({"removed": removed.title}), &format!("Removed part {number} {}", removed.title), out)
}

fn tell_done(json: serde_json::Value, line: &str, out: &mut Output) -> Result<()> {
    if out.is_json { out.json(&json) } else { out.line(line) }
}

fn run_saved(archive: &Archive, name: &str, arguments: &Arguments, out: &mut Output) -> Result<()> {
    let (saved, reports) = (archive.saved()?, archive.reports()?);
    let names = saved.iter().map(|saved| &*saved.name).chain(reports.iter().map(|report| &*report.name));
    let saved = archive.saved_as(name).map_err(|_| Error::Request(unknown("saved search or report", name, names)))?;
    if arguments.remove {
        archive.remove_saved(&saved.name)?;
        return tell_done(json!({"removed": saved.name}), &format!("Removed `{}`", saved.name), out);
    }
    anyhow::ensure!(
        arguments.remove_part.is_none(),
        "`{}` is a saved search, which has no parts. Use --remove",
        saved.name
    );
    let output = arguments.destination.output.as_deref();
    if output.is_some_and(|path| crate::files::extension(path).starts_with("htm")) {
        return answer(
            archive,
            &Report { name: saved.name.clone(), parts: vec![archive.part_of_saved(&saved)] },
            arguments,
            out,
        );
    }
    let Saved { name, mut search, table, .. } = saved;
    arguments.period(&search.zone)?.apply_to(
        &mut search,
        table.as_ref().and_then(|table| table.correlation.as_deref()).or(saved.correlation.as_deref()),
    );
    let results = find(archive, &search)?;
    match table {
        Some(request) => arguments.destination.deliver(&results.table(&request)?, &search.zone, out),
        None if output.is_some() => Err(usage_error(format!(
            "`{name}` is a search without a table, so it cannot be written to a file. Save it with `table --save`"
        ))),
        None => show_page(&results, 0, USUAL_LIMIT, &search.zone, out),
    }
}

fn answer(archive: &Archive, report: &Report, arguments: &Arguments, out: &mut Output) -> Result<()> {
    let period = arguments.period(&report.zone())?;
    let document = with_progress(|progress| archive.answer_report(report, period, progress))?;
    document.warnings().iter().for_each(|warning| tell("warning", warning));
    match &arguments.destination.output {
        Some(path) => write(&document, path, out),
        None if out.is_json => {
            let parts: Vec<_> = document.sections.iter().map(section_json).collect::<Result<_>>()?;
            out.json(&json!({"name": document.title, "parts": parts}))
        }
        None => {
            out.line(&document.title)?;
            out.line(&document.subtitle)?;
            (1..).zip(&document.sections).try_for_each(|(number, section)| print(number, section, out))
        }
    }
}

fn write(document: &Document, path: &Path, out: &mut Output) -> Result<()> {
    with_progress(|progress| document.save(path, progress))?;
    let (file, parts) = (path.display().to_string(), document.sections.len());
    let line = format!("Wrote {} to {file}", counted(parts as u64, "part"));
    tell_done(json!({"file": file, "parts": parts, "warnings": document.warnings()}), &line, out)
}

fn section_json(section: &Section) -> Result<serde_json::Value> {
    let table_json = |table: &crate::Table| {
        let columns = Vec::from_iter(table.columns().iter().map(|column| &column.name));
        Ok(json!({"columns": columns, "rows": table.rows(0..usize::MAX)?}))
    };
    let tables: Vec<_> = section.blocks.iter().filter_map(Block::table).map(table_json).collect::<Result<_>>()?;
    let Section { title, text, subject, problem, .. } = section;
    Ok(json!({"title": title, "text": text, "about": subject, "error": problem, "tables": tables}))
}

fn print(number: usize, section: &Section, out: &mut Output) -> Result<()> {
    out.section(&format!("{number}. {}", section.title))?;
    let problem = section.problem_text().unwrap_or_default();
    [&section.subject, &section.text, &problem]
        .iter()
        .flat_map(|text| text.lines())
        .try_for_each(|line| out.line(line))?;
    section.blocks.iter().try_for_each(|block| match block {
        Block::Heading(text) | Block::Paragraph(text) | Block::Note(text) => out.line(text),
        Block::Figures(figures) => out.grid(&[], figures.iter().map(|own| vec![own.label.clone(), own.value.clone()])),
        Block::Table(own) | Block::Data(own) => {
            table::print(own, &own.zone, out)?;
            own.caveats().iter().try_for_each(|caveat| out.line(caveat))
        }
        Block::Picture(_) => out.line("  (a picture, which -o FILE.html shows)"),
    })
}

fn list(archive: &Archive, out: &mut Output) -> Result<()> {
    let saved = archive.saved()?.into_iter().map(|saved| {
        vec![saved.name, if saved.table.is_some() { "report" } else { "search" }.into(), saved.search.to_string()]
    });
    let reports = archive.reports()?.into_iter();
    let reports = reports.map(|report| vec![report.name, "report".into(), counted(report.parts.len() as u64, "part")]);
    let (columns, rows) = (["name", "kind", "search"], Vec::from_iter(saved.chain(reports)));
    match (out.is_json, rows.is_empty()) {
        (true, _) => out.json(&json!({"columns": columns, "rows": rows})),
        (false, true) => {
            out.line("Nothing is saved. `search` and `table` take --save NAME, and most questions --add-to NAME")
        }
        (false, false) => out.grid(&columns, rows),
    }
}
