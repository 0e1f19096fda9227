//! How often findings name a planted cause, how often they speak on noise, and how long they take.
//!
//! After `cargo bench --bench findings --` comes `quality [SEEDS [FIRST_SEED [KIND]]]`, `speed [EVENTS [FOLDER]]`,
//! or `plant KIND SEED FILE`, which writes one run's log.

#[path = "findings/plant.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod plant;
mod support;

use std::path::Path;

use anyhow::Result;
use eventcloud::{Archive, Finding, FindingKind, FindingsRequest, ImportOptions, Progress, Search, Source};
use plant::{Cause, Outcome, Process, Recipe};

impl Cause {
    fn is_named(self, name: &str) -> bool {
        format!("{self:?}").eq_ignore_ascii_case(name)
    }
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|argument| !argument.starts_with("--")));
    let number = |place: usize, usual: u64| arguments.get(place).and_then(|text| text.parse().ok()).unwrap_or(usual);
    let part = arguments.first().map(String::as_str);
    if let (Some("plant"), Some(kind), Some(file)) = (part, arguments.get(1), arguments.get(3)) {
        let cause = Cause::PLANTED.into_iter().find(|cause| cause.is_named(kind)).unwrap_or(Cause::Nothing);
        return Ok(std::fs::write(file, plant::csv(&Process::new(Recipe::new(number(2, 0), cause)).cases()))?);
    }
    if part != Some("speed") {
        quality(number(2, 0)..number(2, 0) + number(1, 60), arguments.get(3))?;
    }
    if part != Some("quality") {
        let scratch = tempfile::tempdir()?;
        speed(number(1, 1_000_000), arguments.get(2).map_or(scratch.path(), Path::new))?;
    }
    Ok(())
}

/// The findings for the cases with the outcome. Where that is to be slow, also those for the duration as a number.
fn findings_in(process: &mut Process) -> Result<(Vec<Finding>, Option<Vec<Finding>>)> {
    let (folder, progress, mut options) = (tempfile::tempdir()?, Progress::default(), ImportOptions::default());
    std::fs::write(folder.path().join("log.csv"), plant::csv(&process.cases()))?;
    options.keys.push("case".into());
    let (archive, _) =
        Archive::import(folder.path().join("a"), &Source::at(folder.path().join("log.csv"))?, &options, &progress)?;
    let mut request = FindingsRequest::default();
    request.metric = Some("duration".into());
    let of_number = || {
        Ok::<_, eventcloud::Error>(
            archive.search(&Search::new("*"))?.explain(Some("case"), &request, &progress)?.findings,
        )
    };
    let of_number = (process.recipe.outcome == Outcome::Duration).then(of_number).transpose()?;
    Ok((archive.search(&Search::new(process.recipe.query()))?.findings(Some("case"), &progress)?, of_number))
}

fn quality(seeds: std::ops::Range<u64>, only: Option<&String>) -> Result<()> {
    let is_wanted = |cause: &Cause| only.is_none_or(|only| cause.is_named(only));
    let tell = |what: &str, recipe: Recipe, findings: &[Finding]| {
        let first = Vec::from_iter(findings.iter().take(4).map(|finding| finding.refinement.to_string()));
        eprintln!("{what}: {:?}, seed {}, {:?}: {}", recipe.cause, recipe.seed, recipe.outcome, first.join(" | "));
    };
    println!(
        "| Cause | Runs | Among the first three | First | With a decoy | Runs for a number | Among the first three |\n|---|---|---|---|---|---|---|"
    );
    let mut totals = [0; 6];
    for cause in Cause::PLANTED.into_iter().filter(is_wanted) {
        let mut counts = [0; 6];
        for recipe in seeds.clone().map(|seed| Recipe::new(seed, cause)) {
            let mut process = Process::new(recipe);
            let (findings, of_number) = findings_in(&mut process)?;
            let place = |findings: &[Finding]| findings.iter().take(3).position(|finding| process.is_named_by(finding));
            let has_decoy = findings.iter().take(3).any(plant::is_decoy);
            let is_found_for_number = of_number.as_deref().and_then(place).is_some();
            let verdicts = [
                true,
                place(&findings).is_some(),
                place(&findings) == Some(0),
                has_decoy,
                of_number.is_some(),
                is_found_for_number,
            ];
            counts.iter_mut().zip(verdicts).for_each(|(count, holds)| *count += u32::from(holds));
            if place(&findings).is_none() || has_decoy {
                tell(if has_decoy { "decoy" } else { "missed" }, recipe, &findings);
            }
            of_number
                .filter(|_| !is_found_for_number)
                .inspect(|findings| tell("missed for a number", recipe, findings));
        }
        println!("| {cause:?} | {} |", counts.map(|count| count.to_string()).join(" | "));
        totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
    }
    println!("| All | {} |", totals.map(|count| count.to_string()).join(" | "));
    if is_wanted(&Cause::Nothing) {
        let (mut runs, mut alarms) = (0, 0);
        for recipe in (seeds.start * 5..seeds.end * 5).map(|seed| Recipe::new(seed, Cause::Nothing)) {
            let (mut findings, _) = findings_in(&mut Process::new(recipe))?;
            // A slow case is made by lengthening a wait, and to name that wait is no false alarm.
            findings.retain(|finding| recipe.outcome != Outcome::Duration || finding.kind != FindingKind::Wait);
            (runs, alarms) = (runs + 1, alarms + u32::from(!findings.is_empty()));
            if !findings.is_empty() {
                tell("false alarm", recipe, &findings);
            }
        }
        println!("\nOn noise, {alarms} of {runs} runs gave a finding.");
    }
    Ok(())
}

/// An archive that is in the folder already is used again.
fn speed(events: u64, folder: &Path) -> Result<()> {
    const ARCHIVE: &str = "orders.ecloud";
    if !folder.join(ARCHIVE).exists() {
        std::fs::create_dir_all(folder)?;
        support::simulate(folder, events)?;
        support::run(folder, &["import", ARCHIVE, "events.jsonl", "--model", "model.toml"])?;
        std::fs::remove_file(folder.join("events.jsonl"))?;
    }
    println!(
        "{} events\n| Question | Findings | Median of 5 runs | Memory |\n|---|---|---|---|",
        support::run(folder, &["info", ARCHIVE])?.answer["events"]
    );
    for question in [&["FAILED"][..], &["London Loss>0"], &["duration>5d"], &["--metric", "duration"]] {
        let arguments = [&["findings", ARCHIVE, "--in", support::BRIDGE], question].concat();
        let runs: Vec<support::Run> = (0..5).map(|_| support::run(folder, &arguments)).collect::<Result<_>>()?;
        let (millis, findings) =
            (runs.iter().map(|run| run.millis).collect(), runs[0].answer["rows"].as_array().map_or(0, Vec::len));
        println!(
            "| {} | {findings} | {:.0} ms | {} MB |",
            question.join(" "),
            support::quantile(millis, 0.5),
            runs[0].megabytes
        );
    }
    Ok(())
}
