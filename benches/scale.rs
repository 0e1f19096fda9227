//! How the costs grow from ten thousand events to ten million: `cargo bench --bench scale [-- EVENTS]`.

mod support;

use std::fmt::Write;
use std::path::Path;

use eventcloud::simulate::Scenario;
use eventcloud::{Archive, Progress, Rank, Search};

use self::support::{BRIDGE, QUERIES, events_asked_for, quantile, run, simulate, size, timed};

const ARCHIVE: &str = "a.ecloud";
const RUNS: usize = 7;
/// All receipts that went well are one instance, a seventh of the archive.
const GIANT: &str = "\n[[correlation]]\nname = 'outcome'\nkeys = { ShipmentReceived = 'Status' }\n\
                     [[metric]]\nname = 'AllCosts'\non = 'outcome'\nvalue = 'sum(Costs)'\n";

fn main() -> anyhow::Result<()> {
    let events = events_asked_for(10_000_000);
    let [tiny, tenth, whole] = [(); 3].map(|()| tempfile::tempdir());
    let (tiny, tenth, whole) = (tiny?, tenth?, whole?);
    import(tiny.path(), 10_000)?;
    let (of_tenth, of_whole) = (import(tenth.path(), events / 10)?, import(whole.path(), events)?);
    println!("ten times the events take {:.1} times as long", of_whole / of_tenth);

    search_as_a_new_process(whole.path())?;
    search_as_the_window_does(whole.path())?;
    let replacing = replace_the_model(whole.path())?;
    println!("replace the model: {:.1} s, {:.2} of the import", replacing / 1000.0, replacing / of_whole);
    let (to_tiny, to_whole) = (append(tiny.path())?, append(whole.path())?);
    println!(
        "append 1,000 events: {to_whole:.0} ms, and {to_tiny:.0} ms to ten thousand: {:.1} times",
        to_whole / to_tiny
    );
    Ok(())
}

fn import(folder: &Path, events: u64) -> anyhow::Result<f64> {
    let events = simulate(folder, events)?;
    let done = run(folder, &["import", ARCHIVE, "events.jsonl", "--model", "model.toml"])?;
    anyhow::ensure!(done.answer["added"] == events, "only {} events were imported", done.answer["added"]);
    let [input, archive] = ["events.jsonl", ARCHIVE].map(|name| size(&folder.join(name)).unwrap_or(0) >> 20);
    println!(
        "import {events} events: {:.2} s, peak memory {} MB, archive {archive} MB of {input} MB",
        done.millis / 1000.0,
        done.megabytes
    );
    Ok(done.millis)
}

fn search_as_a_new_process(folder: &Path) -> anyhow::Result<()> {
    for query in QUERIES {
        let runs = (0..RUNS).map(|_| Ok(run(folder, &["search", ARCHIVE, query])?.millis));
        println!("open and search {query:24} {:5.0} ms", quantile(runs.collect::<anyhow::Result<_>>()?, 0.5));
    }
    Ok(())
}

/// Exact totals, the first hits of each rank, all metric levels, and the bridge's facets and histogram.
fn search_as_the_window_does(folder: &Path) -> anyhow::Result<()> {
    let archive = Archive::open(folder.join(ARCHIVE), &Progress::default())?;
    let search = |query: &str| {
        let results = archive.search(&Search::new(query))?;
        Rank::ALL.into_iter().try_for_each(|rank| results.hits_at(rank, 0, 20).map(drop))?;
        Ok((
            results.metrics(),
            results.facets(Some(BRIDGE), &Progress::default())?,
            results.activity(Some(BRIDGE), 120)?,
        ))
    };
    println!("the window's first search, for everything: {:.0} ms", timed(|| search("*"))?.1);
    let mut all = Vec::new();
    for query in QUERIES {
        let runs = (0..RUNS).map(|_| Ok(timed(|| search(query))?.1)).collect::<eventcloud::Result<Vec<f64>>>()?;
        println!("with facets and histogram {query:24} {:5.0} ms", quantile(runs.clone(), 0.5));
        all.extend(runs);
    }
    println!("with facets and histogram, 95th percentile: {:.0} ms", quantile(all, 0.95));
    Ok(())
}

/// From no model to the whole one, so that nothing can be kept.
fn replace_the_model(folder: &Path) -> anyhow::Result<f64> {
    std::fs::write(folder.join("none.toml"), "")?;
    run(folder, &["model", ARCHIVE, "--apply", "none.toml"])?;
    Ok(run(folder, &["model", ARCHIVE, "--apply", "model.toml"])?.millis)
}

/// The median of several appends, each a new process with 250 new orders.
fn append(folder: &Path) -> anyhow::Result<f64> {
    std::fs::write(folder.join("giant.toml"), Scenario::Medicare.model().to_owned() + GIANT)?;
    run(folder, &["model", ARCHIVE, "--apply", "giant.toml"])?;
    let mut runs = Vec::new();
    for day in 1..=RUNS {
        let mut lines = String::new();
        for id in (0..250).map(|order| 90_000_000 + day * 1000 + order) {
            let events = [
                format!(r#""Demand","DemandId":{id},"Product":"Tosalumn","Location":"Rome""#),
                format!(r#""ShipmentCreated","DemandId":{id},"OrderId":{id},"Amount":10"#),
                format!(r#""TransportStart","ShipmentId":{id},"TransportId":{id},"Carrier":"Transit""#),
                format!(r#""ShipmentReceived","OrderId":{id},"Amount":10,"Costs":2500,"Status":"OK""#),
            ];
            for (hour, event) in events.iter().enumerate() {
                writeln!(lines, r#"{{"time":"2007-02-{day:02}T{hour:02}:00:00Z","type":{event}}}"#)?;
            }
        }
        std::fs::write(folder.join("more.jsonl"), lines)?;
        let done = run(folder, &["import", ARCHIVE, "more.jsonl"])?;
        anyhow::ensure!(done.answer["added"] == 1000, "only {} events were appended", done.answer["added"]);
        runs.push(done.millis);
    }
    Ok(quantile(runs, 0.5))
}
