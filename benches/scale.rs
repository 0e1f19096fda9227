//! How the costs grow from ten thousand events to ten million: `cargo bench --bench scale [-- EVENTS]`.

mod support;

use std::fmt::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use eventcloud::simulate::Scenario;
use eventcloud::{Archive, Error, ImportOptions, ModelFile, Progress, Rank, Search, Source};

use self::support::peers::{Timed, ask, install_peers};
use self::support::{BRIDGE, QUERIES, Run, events_asked_for, quantile, run, simulate, size, timed, watch_memory};

const ARCHIVE: &str = "a.ecloud";
const RUNS: usize = 7;
const BROAD_QUERY: &str = "Vienna London";
/// All receipts that went well are one instance, a seventh of the archive.
const GIANT: &str = "\n[[correlation]]\nname = 'outcome'\nkeys = { ShipmentReceived = 'Status' }\n\
                     [[metric]]\nname = 'AllCosts'\non = 'outcome'\nvalue = 'sum(Costs)'\n";

fn main() -> anyhow::Result<()> {
    let events = events_asked_for(10_000_000);
    let [tiny, tenth, whole] = [(); 3].map(|()| tempfile::tempdir());
    let (tiny, tenth, whole) = (tiny?, tenth?, whole?);
    import(tiny.path(), 10_000)?;
    let imports = [import(tenth.path(), events / 10)?, import(whole.path(), events)?];
    let (of_whole, bytes_each) = (imports[1].millis, |megabytes: [u64; 2]| {
        (megabytes[1].saturating_sub(megabytes[0]) << 20) as f64 / (events - events / 10) as f64
    });
    println!("ten times the events take {:.1} times as long", of_whole / imports[0].millis);
    let searches = [&tenth, &whole].map(|folder| run(folder.path(), &["search", ARCHIVE, BROAD_QUERY]));
    for (work, runs) in
        [("import", imports.into()), ("broad search", searches.into_iter().collect::<Result<Vec<_>, _>>()?)]
    {
        let heap = bytes_each([runs[0].heap_megabytes, runs[1].heap_megabytes]);
        let resident = bytes_each([runs[0].megabytes, runs[1].megabytes]);
        println!("{work}: {heap:.1} bytes of heap and {resident:.1} resident for each further event");
    }

    let broad = search_as_a_new_process(whole.path())?;
    search_as_the_window_does(whole.path())?;
    cancel_searches(whole.path())?;
    look_during_an_import(whole.path())?;
    for (peer, Timed { millis, answer }) in
        ask::<Vec<(String, Timed<u64>)>>(&install_peers()?, "load", whole.path(), &[])?
    {
        anyhow::ensure!(
            run(whole.path(), &["info", ARCHIVE])?.answer["events"] == answer,
            "{peer} has {answer} events"
        );
        let (seconds, times, share) = (millis / 1000.0, of_whole / millis, millis / broad);
        println!(
            "{peer}'s bare load: {seconds:.1} s. The import takes {times:.2} times that, the slowest search 1/{share:.0}"
        );
    }
    let replacing = replace_the_model(whole.path())?;
    println!("replace the model: {:.1} s, {:.2} of the import", replacing / 1000.0, replacing / of_whole);
    let (to_tiny, to_whole) = (append(tiny.path())?, append(whole.path())?);
    println!(
        "append 1,000 events: {to_whole:.0} ms, and {to_tiny:.0} ms to ten thousand: {:.1} times",
        to_whole / to_tiny
    );
    Ok(())
}

fn import(folder: &Path, events: u64) -> anyhow::Result<Run> {
    let events = simulate(folder, events)?;
    let done = run(folder, &["import", ARCHIVE, "events.jsonl", "--model", "model.toml"])?;
    anyhow::ensure!(done.answer["added"] == events, "only {} events were imported", done.answer["added"]);
    let [input, archive] = ["events.jsonl", ARCHIVE].map(|name| size(&folder.join(name)).unwrap_or(0) >> 20);
    println!(
        "import {events} events: {:.2} s, {} MB of heap, {} MB resident, archive {archive} MB of {input} MB",
        done.millis / 1000.0,
        done.heap_megabytes,
        done.megabytes
    );
    Ok(done)
}

/// Returns the median of the slowest query.
fn search_as_a_new_process(folder: &Path) -> anyhow::Result<f64> {
    let mut slowest = 0.0_f64;
    for query in QUERIES {
        let runs = (0..RUNS).map(|_| Ok(run(folder, &["search", ARCHIVE, query])?.millis));
        let median = quantile(runs.collect::<anyhow::Result<_>>()?, 0.5);
        println!("open and search {query:24} {median:5.0} ms");
        slowest = slowest.max(median);
    }
    Ok(slowest)
}

/// Exact totals and the first hits of each rank; then all metric levels, and the bridge's facets and histogram.
/// Returns the milliseconds until each of the two was there.
fn window_search(archive: &Archive, query: &str, progress: &Progress) -> eventcloud::Result<[f64; 2]> {
    let (results, first) = timed(|| {
        let results = archive.search_with(&Search::new(query), progress)?;
        results.score(progress)?;
        Rank::ALL.into_iter().try_for_each(|rank| results.hits_at(rank, 0, 20).map(drop))?;
        Ok(results)
    })?;
    let rest = || {
        results.metrics_with(progress)?;
        results.facets(Some(BRIDGE), progress)?;
        results.activity_with(Some(BRIDGE), 120, progress)
    };
    Ok([first, first + timed(rest)?.1])
}

fn search_as_the_window_does(folder: &Path) -> anyhow::Result<()> {
    let (archive, is_searching) = (Archive::open(folder.join(ARCHIVE), &Progress::default())?, AtomicBool::new(true));
    let search = |query: &str| window_search(&archive, query, &Progress::default());
    let search_all = || {
        let [first, whole] = search("*")?;
        println!("the window's first search, for everything: first hits {first:.0} ms, all {whole:.0} ms");
        let mut all = Vec::new();
        let figures =
            |runs: &[[f64; 2]], share| [0, 1].map(|part| quantile(runs.iter().map(|run| run[part]).collect(), share));
        for query in QUERIES {
            let runs = (0..RUNS).map(|_| search(query)).collect::<eventcloud::Result<Vec<_>>>()?;
            let ([first, whole], cold) = (figures(&runs, 0.5), runs[0][1]);
            println!(
                "in the window {query:24} first hits {first:4.0} ms, all {whole:4.0} ms, the first time {cold:4.0} ms"
            );
            all.extend(runs);
        }
        let [first, whole] = figures(&all, 0.95);
        println!("in the window, 95th percentile: first hits {first:.0} ms, all {whole:.0} ms");
        anyhow::Ok(())
    };
    std::thread::scope(|scope| {
        let watcher = scope.spawn(|| watch_memory("self", || is_searching.load(Relaxed)));
        let outcome = search_all();
        is_searching.store(false, Relaxed);
        let [resident, heap] = watcher.join().unwrap_or_default();
        println!("those searches take {heap} MB of heap, {resident} MB resident");
        outcome
    })
}

/// How long a search goes on after it was cancelled, at moments all over its run.
fn cancel_searches(folder: &Path) -> anyhow::Result<()> {
    let (archive, mut delays) = (Archive::open(folder.join(ARCHIVE), &Progress::default())?, Vec::new());
    for query in [BROAD_QUERY, "\"Jane Smith\" Madrid", "Amount>300 OrderId>5", "where(Amount * 2 > Costs)"] {
        let whole = Duration::from_secs_f64(window_search(&archive, query, &Progress::default())?[1] / 1000.0);
        for tenth in 0..10 {
            let progress = Progress::default();
            std::thread::scope(|scope| {
                let search = scope.spawn(|| window_search(&archive, query, &progress));
                std::thread::sleep((whole * tenth / 10).min(Duration::from_millis(300) * tenth));
                let cancelled = Instant::now();
                progress.cancel();
                if matches!(search.join(), Ok(Err(Error::Cancelled))) {
                    delays.push(cancelled.elapsed().as_secs_f64() * 1000.0);
                }
            });
        }
    }
    let (count, median) = (delays.len(), quantile(delays.clone(), 0.5));
    println!(
        "{count} cancelled searches stop after {median:.1} ms at the median, {:.1} ms at most",
        quantile(delays, 1.0)
    );
    Ok(())
}

/// From the start of an import until another thread has found its first events.
fn look_during_an_import(folder: &Path) -> anyhow::Result<()> {
    let (path, progress, mut options) = (folder.join("growing.ecloud"), Progress::default(), ImportOptions::default());
    options.model = Some(ModelFile::new("model", Scenario::Medicare.model()));
    progress.ask_for_checkpoints();
    let (sources, start) = (Source::at(folder.join("events.jsonl"))?, Instant::now());
    std::thread::scope(|scope| {
        let import = scope.spawn(|| Archive::import(&path, &sources, &options, &progress));
        while progress.checkpoints() == 0 && !import.is_finished() {
            std::thread::sleep(Duration::from_millis(5));
        }
        let found = Archive::open(&path, &Progress::default()).and_then(|archive| {
            window_search(&archive, BROAD_QUERY, &Progress::default()).map(|_| archive.info().events)
        });
        let millis = start.elapsed().as_millis();
        progress.cancel();
        println!("during an import, {} events are searched after {millis} ms", found?);
        Ok(())
    })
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
