//! EventCloud beside DuckDB, ClickHouse, SQLite's FTS5, PM4Py and rustxes, on the same files: `cargo bench --bench peers`.
//!
//! The peers are installed from PyPI under `target/`, and `peers.py` runs them.

mod support;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use eventcloud::{Archive, Progress, Rank, Search, TableRequest, Value};
use serde::Deserialize;

use self::support::peers::{Timed, ask, install_peers, print_row};
use self::support::{BRIDGE, QUERIES, events_asked_for, quantile, repeated, run, simulate};

const ARCHIVE: &str = "a.ecloud";
const IMPORTS: usize = 3;

/// A carrier, its orders, their mean cost, and their mean duration in seconds.
type Row = (String, f64, f64, f64);

#[derive(Deserialize)]
struct OnEvents {
    import: Timed<u64>,
    fts5: Vec<Timed<usize>>,
    scan: Vec<Timed<usize>>,
    table: Timed<Vec<Row>>,
    table_of_instances: Timed<Vec<Row>>,
}

#[derive(Deserialize)]
struct OnColumns {
    load: Timed<u64>,
    filter: Timed<[[usize; 1]; 1]>,
    /// A product, its demands, and their mean amount.
    group: Timed<Vec<(String, f64, f64)>>,
}

/// Each answers with its events and cases.
#[derive(Deserialize)]
struct OnXes {
    pm4py: Timed<[u64; 2]>,
    rustxes: Timed<[u64; 2]>,
}

fn main() -> Result<()> {
    let (python, folder) = (install_peers()?, tempfile::tempdir()?);
    let (folder, cores) = (folder.path(), std::thread::available_parallelism()?);
    let events = simulate(folder, events_asked_for(1_000_000))?;
    println!("{events} events, {cores} cores\n{:58} {:>10} {:>10} {:>6}", "", "ours, ms", "peer, ms", "ratio");
    let peers: OnEvents = ask(&python, "events", folder, &QUERIES)?;

    let (millis, info) = import(folder, &["events.jsonl", "--model", "model.toml"])?;
    ensure!(info["correlations"][BRIDGE]["instances"] == peers.import.answer);
    print_row("import / DuckDB and FTS5", millis, peers.import.millis);
    let archive = Archive::open(folder.join(ARCHIVE), &Progress::default())?;
    for (name, peer) in ask::<BTreeMap<String, OnColumns>>(&python, "columns", folder, &[])? {
        ensure!(info["events"] == peer.load.answer, "{name} has {} events", peer.load.answer);
        print_row(&format!("import / {name}'s bare load"), millis, peer.load.millis);
        compare_columns(&archive, &name, &peer)?;
    }
    compare_searches(&archive, &peers)?;
    compare_tables(&archive, &peers)?;
    compare_xes(&python, folder)
}

/// The median time into a new archive, and what `info` then says.
fn import(folder: &Path, arguments: &[&str]) -> Result<(f64, serde_json::Value)> {
    let once = |_| {
        let _ = std::fs::remove_dir_all(folder.join(ARCHIVE));
        Ok(run(folder, &[&["import", ARCHIVE], arguments].concat())?.millis)
    };
    Ok((quantile((0..IMPORTS).map(once).collect::<Result<_>>()?, 0.5), run(folder, &["info", ARCHIVE])?.answer))
}

fn compare_columns(archive: &Archive, name: &str, peer: &OnColumns) -> Result<()> {
    let events = |query: &str| {
        let mut search = Search::new(query);
        search.ranks = vec![Rank::Event];
        archive.search(&search)
    };
    let (total, _, millis) = repeated(|| Ok(events("Location=Vienna Amount>300")?.totals().rank1))?;
    ensure!([[total]] == peer.filter.answer, "{name} finds {:?} events, not {total}", peer.filter.answer);
    print_row(&format!("filter events / {name}"), millis, peer.filter.millis);

    let mut request = TableRequest::default();
    (request.by, request.measures) = (vec!["Product".into()], vec!["count()".into(), "avg(Amount)".into()]);
    let (rows, _, millis) = repeated(|| events("type=Demand")?.table(&request)?.rows(0..usize::MAX))?;
    let agrees = |(row, (product, count, mean)): (&Vec<Value<'_>>, &(String, f64, f64))| {
        row[0].to_string() == *product && row[1..].iter().zip([count, mean]).all(is_near)
    };
    ensure!(rows.len() == peer.group.answer.len() && rows.iter().zip(&peer.group.answer).all(agrees), "{name} differs");
    print_row(&format!("group events / {name}"), millis, peer.group.millis);
    Ok(())
}

fn is_near((cell, figure): (&Value<'_>, &f64)) -> bool {
    cell.as_number().is_some_and(|own| (own / figure - 1.0).abs() < 1e-9)
}

fn compare_searches(archive: &Archive, peers: &OnEvents) -> Result<()> {
    let mut products = [1.0; 3];
    for ((query, fts5), scan) in QUERIES.into_iter().zip(&peers.fts5).zip(&peers.scan) {
        let mut search = Search::new(query);
        search.ranks = vec![Rank::Bridged];
        let (total, _, millis) = repeated(|| {
            let results = archive.search(&search)?;
            results.hits_at(Rank::Bridged, 0, 20).map(|_| results.totals().rank3)
        })?;
        ensure!([fts5.answer, scan.answer] == [total; 2], "{query}: {total}, {} and {} hits", fts5.answer, scan.answer);
        print_row(&format!("  {query} ({total} hits) / FTS5"), millis, fts5.millis);
        products = [products[0] * millis, products[1] * fts5.millis, products[2] * scan.millis];
    }
    let [ours, fts5, scan] = products.map(|product: f64| product.powf(1.0 / QUERIES.len() as f64));
    print_row("search, geometric mean / FTS5", ours, fts5);
    print_row("search, geometric mean / DuckDB scan", ours, scan);
    Ok(())
}

fn compare_tables(archive: &Archive, peers: &OnEvents) -> Result<()> {
    let (mut search, mut request) = (Search::new("*"), TableRequest::default());
    (search.correlations, request.correlation) = (vec![BRIDGE.into()], Some(BRIDGE.into()));
    (request.by, request.measures) =
        (vec!["Carrier".into()], ["count()", "avg(CostsOrder)", "avg(duration)"].map(String::from).into());
    let (rows, _, millis) = repeated(|| archive.search(&search)?.table(&request)?.rows(0..usize::MAX))?;
    for (name, peer) in [("events", &peers.table), ("ready-made instances", &peers.table_of_instances)] {
        let agrees = |(carrier, orders, costs, seconds): &Row| {
            rows.iter()
                .any(|row| row[0].to_string() == *carrier && row[1..].iter().zip([orders, costs, seconds]).all(is_near))
        };
        ensure!(rows.len() == peer.answer.len() && peer.answer.iter().all(agrees), "the tables differ: {rows:?}");
        print_row(&format!("grouped table / DuckDB on {name}"), millis, peer.millis);
    }
    Ok(())
}

fn compare_xes(python: &Path, folder: &Path) -> Result<()> {
    let data = std::env::var_os("EVENTCLOUD_REFERENCE_DATA").map_or("../shared/data".into(), PathBuf::from);
    let Ok(log) = data.join("xes/bpic2012.xes.gz").canonicalize() else {
        println!("bpic2012.xes.gz is not here, so its rows are left out (see docs/development.md)");
        return Ok(());
    };
    let OnXes { pm4py, rustxes } = ask(python, "xes", &log, &[])?;
    let (millis, info) = import(folder, &[&log.to_string_lossy()])?;
    for (name, Timed { millis: theirs, answer: [events, cases] }) in [("PM4Py", pm4py), ("rustxes", rustxes)] {
        ensure!(
            info["events"] == events && info["correlations"]["case"]["instances"] == cases,
            "{name} read otherwise"
        );
        print_row(&format!("import bpic2012.xes.gz / {name}"), millis, theirs);
    }
    Ok(())
}
