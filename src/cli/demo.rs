//! `eventcloud demo`, `eventcloud simulate`, and opening the window.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use serde::Serialize;
use serde_json::json;

use super::arguments::{Demo, Simulate, World, usage_error};
use super::output::{Output, tell, with_progress};
use super::search::Page;
use super::table;
use crate::files::replace_file;
use crate::simulate::{Scenario, Simulation, open_sample, sample_folder, write_incident, write_shop};
use crate::wording::{counted, nearest};
use crate::{Archive, Period, Search, TableRequest, Value, Zone};

const BRIDGE: &str = "AllOrderInformation";
const QUERY: &str = "Tosalumn Vienna and London";

pub(super) fn open_window(paths: Vec<PathBuf>) -> Result<()> {
    // A mistyped command arrives here as a path.
    if let Some(missing) = paths.iter().find(|path| !path.exists()).map(|path| path.display().to_string()) {
        let program = <super::Arguments as clap::CommandFactory>::command();
        return Err(match nearest(&missing, program.get_subcommands().map(clap::Command::get_name)) {
            Some(command) => usage_error(format!("there is no command or file `{missing}`. Did you mean `{command}`?")),
            None if !missing.contains(['.', '/', '\\']) => {
                usage_error(format!("there is no command or file `{missing}`. See `eventcloud --help`"))
            }
            None => anyhow!("cannot open {missing}: no such file or folder. Check the path"),
        });
    }
    launch(paths).map_err(|reason| {
        anyhow!("cannot open the window: {reason}. `eventcloud --help` lists the commands that need none")
    })
}

#[cfg(not(feature = "gui"))]
use self::window as launch;
#[cfg(feature = "gui")]
use crate::gui::{launch, run as window};

#[cfg(not(feature = "gui"))]
fn window(_: Vec<PathBuf>) -> Result<(), String> {
    Err("this build has none".into())
}

pub(super) fn demo(arguments: &Demo, out: &mut Output) -> Result<()> {
    let path = arguments.archive.clone().unwrap_or_else(|| Scenario::Medicare.sample_in(&sample_folder()));
    let archive = with_progress(|progress| open_sample(Scenario::Medicare, &path, progress))?;
    if !out.is_json {
        let Err(reason) = window(vec![path]) else { return Ok(()) };
        tell("note", &format!("no window could open ({reason}), so here is the sample in text"));
        out.line("")?;
    }
    print_story(&archive, out)
}

#[derive(Serialize)]
struct Story<'a> {
    archive: String,
    search: Page<'a>,
    table: Rows<'a>,
}

#[derive(Serialize)]
struct Rows<'a> {
    columns: Vec<&'a str>,
    rows: Vec<Vec<Value<'static>>>,
}

/// The carrier report: one search, and one grouping.
fn print_story(archive: &Archive, out: &mut Output) -> Result<()> {
    let august = Period::parse("2006-08", &Zone::UTC)?;
    let search = Search {
        correlations: vec![BRIDGE.into()],
        from: Some(august.start()),
        to: Some(august.upper_bound()),
        ..Search::new(QUERY)
    };
    let results = archive.search(&search)?;
    let measures = ["count()", "avg(TransportOk)", "avg(CostsOrder)"].map(String::from).to_vec();
    let table = results.table(&TableRequest {
        correlation: Some(BRIDGE.into()),
        by: vec!["Carrier".into()],
        measures,
        ..TableRequest::default()
    })?;
    let (page, path) = (Page::new(&results, 0, 5)?, archive.path().display().to_string());
    if out.is_json {
        let rows = Rows {
            columns: table.columns().iter().map(|column| column.name.as_str()).collect(),
            rows: table.rows(0..usize::MAX)?,
        };
        return out.json(&Story { archive: path, search: page, table: rows });
    }
    let selection = format!("'{path}' '{QUERY}' --in {BRIDGE} --from 2006-08-01 --to 2006-08-31");
    out.line(&format!(
        "The Medicare sample: {} of an invented company. Which carrier is best from Vienna to London?",
        counted(archive.info().events, "synthetic event")
    ))?;
    out.section(&format!("$ eventcloud search {selection} --limit 5"))?;
    page.print(0, &Zone::UTC, out)?;
    out.section(&format!("$ eventcloud table {selection} --by Carrier --measure 'count()' --measure 'avg(TransportOk)' --measure 'avg(CostsOrder)'"))?;
    table::print(&table, &Zone::UTC, out)
}

pub(super) fn simulate(arguments: &Simulate, out: &mut Output) -> Result<()> {
    let Simulate { scenario, output, cases, seed, model, rate, disorder } = arguments;
    let World::Events(scenario) = scenario else { return simulate_folder(arguments, out) };
    let simulation = Simulation {
        scenario: *scenario,
        cases: *cases,
        seed: *seed,
        rate: *rate,
        disorder: disorder.unwrap_or_default(),
    };
    if let Some(path) = model {
        replace_file(path, |file| file.write_all(scenario.model().as_bytes()))?;
    }
    if output == "-" {
        return Ok(simulation.write(out.stream())?);
    }
    let events = simulation.save(output)?;
    if out.is_json {
        return out.json(&json!({"file": output.display().to_string(), "cases": cases, "events": events}));
    }
    out.line(&format!("Wrote {} of {} to {}", counted(events, "event"), counted(*cases, "case"), output.display()))
}

fn simulate_folder(arguments: &Simulate, out: &mut Output) -> Result<()> {
    let Simulate { scenario, output, cases, seed, model, rate, disorder } = arguments;
    let is_shop = matches!(scenario, World::Shop);
    let [what, record, case] = match is_shop {
        true => ["the shop is a folder of tables", "row", "order"],
        false => ["the incident is a folder of logs", "event", "request"],
    };
    if model.is_some() || rate.is_some() || disorder.is_some() || output == "-" {
        return Err(usage_error(format!("{what}. Leave out --model, --rate and --disorder, and name a folder")));
    }
    let records = if is_shop { write_shop(output, *cases, *seed) } else { write_incident(output, *cases, *seed) }?;
    if out.is_json {
        return out.json(&json!({"file": output.display().to_string(), "cases": cases, format!("{record}s"): records}));
    }
    out.line(&format!("Wrote {} of {} to {}", counted(records, record), counted(*cases, case), output.display()))
}
