//! Patterns beside Drain3, and "What changed here?" on a large log: `cargo bench --bench patterns [-- LINES]`.
//!
//! The accuracy and the speed need the Loghub samples beside the checkout; see docs/development.md.

mod support;

use std::collections::HashMap;
use std::fs;
use std::hash::Hash;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use eventcloud::simulate::write_incident;
use eventcloud::{
    Archive, Baseline, Change, ImportOptions, PatternRequest, Progress, Rank, Search, Severity, Source, TableRequest,
    Time,
};

use self::support::peers::{Timed, install};
use self::support::{events_asked_for, peak_memory, quantile, repeated, timed};

const SAMPLES: &str = "../shared/data/text";
const SYSTEMS: [&str; 8] = ["Android", "Apache", "BGL", "HDFS", "Linux", "OpenStack", "Spark", "Zookeeper"];
/// For the speed, each sample stands this many times in its file.
const COPIES: usize = 50;
const RUNS: usize = 3;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    all_different(folder.path())?;
    if Path::new(SAMPLES).is_dir() {
        let python = install("drain3", "benches/patterns-requirements.txt")?;
        accuracy(folder.path(), &python)?;
        speed(folder.path(), &python)?;
    }
    what_changed(folder.path(), events_asked_for(10_000_000))
}

fn import(archive: &Path, input: &Path) -> eventcloud::Result<Archive> {
    Ok(Archive::import(archive, &Source::at(input)?, &ImportOptions::default(), &Progress::default())?.0)
}

fn drain(python: &Path, file: &Path, masking: &str) -> Result<Timed<Vec<u32>>> {
    let output = Command::new(python).arg("benches/patterns.py").arg(file).arg(masking).output()?;
    serde_json::from_slice(&output.stdout).with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

/// The reference's group and the bare message of each line.
fn reference(system: &str) -> Result<(Vec<String>, Vec<String>)> {
    let mut table = csv::Reader::from_path(format!("{SAMPLES}/{system}_2k.log_structured.csv"))?;
    let pair =
        |row: csv::Result<HashMap<String, String>>| row.map(|row| (row["EventId"].clone(), row["Content"].clone()));
    Ok(table.deserialize().map(pair).collect::<csv::Result<_>>()?)
}

/// The share of the lines whose group is exactly that of the reference.
fn grouping_accuracy<T: Hash + Eq>(found: &[T], right: &[String]) -> f64 {
    fn groups<T: Hash + Eq>(labels: &[T]) -> HashMap<&T, Vec<usize>> {
        let mut groups = HashMap::<_, Vec<usize>>::new();
        labels.iter().enumerate().for_each(|(line, label)| groups.entry(label).or_default().push(line));
        groups
    }
    let own = groups(found);
    let exact = groups(right).into_values().filter(|lines| own[&found[lines[0]]] == *lines);
    exact.map(|lines| lines.len()).sum::<usize>() as f64 / right.len() as f64
}

fn accuracy(folder: &Path, python: &Path) -> Result<()> {
    println!("Grouping accuracy: ours from the raw file; Drain3 with masks on the bare messages, and on the raw file");
    let mut means = [0.0; 3];
    for system in SYSTEMS {
        let (raw, bare) = (Path::new(SAMPLES).join(format!("{system}_2k.log")), folder.join("bare.txt"));
        let (right, messages) = reference(system)?;
        fs::write(&bare, messages.join("\n"))?;
        let (mut search, mut request) = (Search::new("*"), TableRequest::default());
        (search.sort, request.columns) = (Some("source_line".parse()?), vec!["builtin.pattern".into()]);
        let rows = import(&folder.join(system), &raw)?.search(&search)?.table(&request)?.rows(0..usize::MAX)?;
        ensure!(rows.len() == right.len(), "{system} has {} events", rows.len());
        let figures = [
            grouping_accuracy(&Vec::from_iter(rows.iter().map(|row| row[0].to_string())), &right),
            grouping_accuracy(&drain(python, &bare, "masked")?.answer, &right),
            grouping_accuracy(&drain(python, &raw, "masked")?.answer, &right),
        ];
        println!("{system:12} {figures:.3?}");
        means.iter_mut().zip(figures).for_each(|(mean, own)| *mean += own / SYSTEMS.len() as f64);
    }
    println!("{:12} {means:.3?}", "Mean");
    Ok(())
}

/// Drain3 gets the bare messages and no masks, which is its fastest. We get the raw lines.
fn speed(folder: &Path, python: &Path) -> Result<()> {
    let (logs, bare, mut theirs) = (folder.join("logs"), folder.join("bare.txt"), [0.0; 2]);
    fs::create_dir(&logs)?;
    for system in SYSTEMS {
        let raw = fs::read_to_string(format!("{SAMPLES}/{system}_2k.log"))?;
        fs::write(logs.join(format!("{system}.log")), format!("{}\n", raw.trim_end()).repeat(COPIES))?;
        fs::write(&bare, (reference(system)?.1.join("\n") + "\n").repeat(COPIES))?;
        for (millis, masking) in theirs.iter_mut().zip(["masked", "plain"]) {
            *millis += drain(python, &bare, masking)?.millis;
        }
    }
    let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let mut runs = [const { Vec::new() }; 3];
    for run in 0..RUNS {
        let (archive, millis) = timed(|| import(&folder.join(format!("speed {run}")), &logs))?;
        let mining = [archive.time_patterns()?, one_core.install(|| archive.time_patterns())?];
        let figures = [millis, mining[0].as_secs_f64() * 1000.0, mining[1].as_secs_f64() * 1000.0];
        runs.iter_mut().zip(figures).for_each(|(all, own)| all.push(own));
    }
    let [whole, ours, alone] = runs.map(|own| quantile(own, 0.5));
    println!("{} lines: import {whole:.0} ms, of which patterns {ours:.0} ms", SYSTEMS.len() * COPIES * 2000);
    println!("They add at most {:.0}% to it", 100.0 * ours / (whole - ours));
    for (theirs, masks) in theirs.into_iter().zip(["with", "without"]) {
        let [both, one] = [theirs / ours, theirs / alone];
        println!("Drain3 {masks} masks {theirs:.0} ms: {both:.1} times ours, and {one:.1} times ours on one core");
    }
    Ok(())
}

/// A million lines of random words, no two alike.
fn all_different(folder: &Path) -> Result<()> {
    use std::io::Write;
    let (mut random, path) = (fastrand::Rng::with_seed(1), folder.join("different.log"));
    let mut out = std::io::BufWriter::new(fs::File::create(&path)?);
    for _ in 0..1_000_000 {
        let mut word = || String::from_iter((0..5).map(|_| random.lowercase())) + ["", "ed"][random.usize(..2)];
        writeln!(out, "2024-03-25 14:05:00 INFO {}", [(); 8].map(|()| word()).join(" "))?;
    }
    out.flush()?;
    let (archive, importing) = timed(|| import(&folder.join("different"), &path))?;
    let results = archive.search(&Search::new("*"))?;
    let (patterns, listing) = timed(|| results.patterns(&PatternRequest::default(), &Progress::default()))?;
    println!("All different: import {importing:.0} ms, listing {listing:.0} ms, peak memory {}", peak_memory());
    println!("{}", patterns.caveat().context("the limit was not reached")?);
    Ok(())
}

fn what_changed(folder: &Path, lines: u64) -> Result<()> {
    let logs = folder.join("incident");
    write_incident(&logs, (lines * 10).div_ceil(42), 1)?;
    let path = import(&folder.join("incident.ecloud"), &logs)?.path().to_owned();
    // Opened anew, so that the first answer finds nothing unpacked.
    let (archive, progress) = (Archive::open(path, &Progress::default())?, Progress::default());
    let (info, mut search, mut request) = (archive.info(), Search::new("*"), PatternRequest::default());
    let (start, end) = info.start.zip(info.end).context("the log has no times")?;
    let at = |share: f64| Time::from_micros(start.micros() + (end.seconds_since(start) * share * 1e6) as i64);
    (search.ranks, search.from, search.to) = (vec![Rank::Event], at(0.6), at(0.9));
    request.against = Some(Baseline::Before);
    let ask = || {
        let results = archive.search(&search)?;
        Ok((results.patterns(&request, &progress)?, results.changed_values(&request, &progress)?))
    };
    let ((patterns, changed), first, usual) = repeated(ask)?;
    let is_fault = |row| patterns.change(row) <= Some(Change::MoreOften) && row.severity == Some(Severity::Error);
    ensure!(patterns.rows.iter().any(is_fault) && !changed.values.is_empty(), "the fault was not found");
    println!("What changed among {} lines: first {first:.0} ms, then {usual:.0} ms", info.events);
    Ok(())
}
