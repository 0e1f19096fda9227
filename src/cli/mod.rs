//! The command line. It asks the library and shows the answer.

mod add_to;
mod alerts;
mod arguments;
mod chart;
mod check;
mod clocks;
mod compare;
mod demo;
mod examples;
mod export;
mod filters;
mod findings;
mod flow;
mod follow;
mod import;
mod info;
mod kept;
mod model;
mod output;
mod patterns;
mod query;
mod report;
mod search;
mod show;
mod story;
mod table;
mod waterfall;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{CommandFactory, FromArgMatches};

use self::arguments::{Arguments, Command};
use self::output::Output;
use crate::paged;

/// Runs the program. Exit status: 0 success, 1 failure, 2 wrong usage.
pub fn run() -> ExitCode {
    let given = examples::added_to(Arguments::command()).get_matches();
    let arguments = || Arguments::from_arg_matches(&given).unwrap_or_else(|error| error.exit());
    let mut out = Output::new(arguments().json);
    paged::verify_lazily();
    let outcome = match catch_unwind(AssertUnwindSafe(|| dispatch(arguments(), &mut out))) {
        Ok(outcome) => outcome,
        Err(panic) if !paged::has_met_damage() => resume_unwind(panic),
        // This time the opening finds the damage, and rebuilds.
        Err(_) if out.is_untouched() && arguments().command.is_some_and(|own| can_start_over(&own)) => {
            dispatch(arguments(), &mut out)
        }
        Err(_) => Err(anyhow!(
            "the archive's indexes are damaged, so this stopped before its end. No event is lost: `eventcloud check --repair` rebuilds them"
        )),
    };
    let Err(error) = outcome.and(out.finish()) else { return ExitCode::SUCCESS };
    // A reader such as `head` that has seen enough is no failure.
    let cause = match error.downcast_ref() {
        Some(crate::Error::Io { cause, .. }) => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        usage.exit();
    }
    output::tell("error", &error.to_string());
    ExitCode::FAILURE
}

/// Whether a second run does nothing twice.
fn can_start_over(command: &Command) -> bool {
    use Command::{Follow, Import, Model, Remove, Reread};
    !matches!(command, Import(_) | Follow(_) | Model(_) | Reread(_) | Remove(_))
}

fn dispatch(arguments: Arguments, out: &mut Output) -> Result<()> {
    match arguments.command {
        None => demo::open_window(arguments.paths),
        Some(Command::Demo(demo)) => demo::demo(&demo, out),
        Some(Command::Simulate(simulate)) => demo::simulate(&simulate, out),
        Some(Command::Import(import)) => import::import(&import, out),
        Some(Command::Follow(follow)) => follow::follow(&follow, out),
        Some(Command::Check(check)) => check::check(&check, out),
        Some(Command::Completions { shell }) => {
            // Into memory first, since the generator panics where it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "eventcloud", &mut script);
            Ok(out.stream().write_all(&script)?)
        }
        Some(Command::Info(info)) => info::info(&info, out),
        Some(Command::Rejected(rejected)) => info::rejected(&rejected, out),
        Some(Command::Model(model)) => model::model(&model, out),
        Some(Command::Reread(reread)) => model::reread(&reread, out),
        Some(Command::Backup(backup)) => model::backup(&backup, out),
        Some(Command::Remove(remove)) => model::remove(&remove, out),
        Some(Command::Search(search)) => search::search(&search, out),
        Some(Command::Show(show)) => show::show(&show, out),
        Some(Command::Table(table)) => table::table(&table, out),
        Some(Command::Chart(chart)) => chart::chart(&chart, out),
        Some(Command::Export(export)) => export::export(&export, out),
        Some(Command::Flow(flow)) => flow::flow(&flow, out),
        Some(Command::Findings(findings)) => findings::findings(&findings, out),
        Some(Command::Compare(compare)) => compare::compare(&compare, out),
        Some(Command::Patterns(patterns)) => patterns::patterns(&patterns, out),
        Some(Command::Waterfall(waterfall)) => waterfall::waterfall(&waterfall, out),
        Some(Command::Clocks(clocks)) => clocks::clocks(&clocks, out),
        Some(Command::Story(story)) => story::story(&story, out),
        Some(Command::Query(query)) => query::query(&query, out),
        Some(Command::Alerts(alerts)) => alerts::alerts(&alerts, out),
        Some(Command::Report(report)) => report::report(&report, out),
        Some(Command::Notes(notes)) => kept::notes(&notes, out),
    }
}

/// Opens an archive, showing progress if its indexes must be rebuilt.
fn open(path: &std::path::Path) -> Result<crate::Archive> {
    Ok(output::with_progress(|progress| crate::Archive::open(path, progress))?)
}

/// Searches, and passes on what the library has to say about the query.
fn find(archive: &crate::Archive, search: &crate::Search) -> Result<crate::Results> {
    let results = archive.search(search)?;
    results.hints().iter().for_each(|hint| output::tell("hint", hint));
    results.did_you_mean()?.iter().for_each(|query| output::tell("hint", &format!("no hits. Did you mean `{query}`?")));
    let longer = Vec::from_iter(results.longer_words()?.into_iter().map(|offer| offer.word));
    if !longer.is_empty() {
        output::tell("hint", &format!("no hits, since words match whole. The archive has {}", longer.join(", ")));
    }
    Ok(results)
}
