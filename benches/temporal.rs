//! Temporal queries over ten million archived events, beside DuckDB: `cargo bench --bench temporal`.

mod support;

use anyhow::{Result, ensure};
use eventcloud::simulate::{Scenario, Simulation};
use eventcloud::{Archive, Progress, Query};
use serde::Deserialize;

use self::support::peers::{Timed, ask, install_peers, print_row};
use self::support::{events_asked_for, peak_memory, quantile, run, timed};

const ROUNDS: usize = 5;
const RUNS: usize = 3;
const TUMBLING: &str = "from * | window tumbling 60s | aggregate n = count(), mean = avg(Amount) by Store";
const LATENCY: &str = "from Ordered | lifetime forever | through (from Delivered) on OrderId
    | join (from Delivered) as done on OrderId
    | select Store, latency = seconds(done.time - time)
    | window tumbling 60s | aggregate mean = avg(latency), worst = max(latency) by Store";

/// Each answers with its number of rows, and the sums of its two measures.
#[derive(Deserialize)]
struct OnOrders {
    tumbling: Timed<[f64; 3]>,
    latency: Timed<[f64; 3]>,
}

fn main() -> Result<()> {
    let (python, folder) = (install_peers()?, tempfile::tempdir()?);
    let (folder, mut simulation) = (folder.path(), Simulation::new(Scenario::Orders));
    simulation.cases = events_asked_for(10_020_000) / 2;
    let events = simulation.save(folder.join("events.jsonl"))?;
    run(folder, &["import", "a.ecloud", "events.jsonl"])?;
    let archive = Archive::open(folder.join("a.ecloud"), &Progress::default())?;
    let answer = |text: &str| archive.query(&Query::new(text), &Progress::default());
    // The two take turns, so that a slow spell of a shared machine is less likely to strike just one.
    let mut millis: [[Vec<f64>; 2]; 2] = Default::default();
    for _ in 0..ROUNDS {
        let OnOrders { tumbling, latency } = ask(&python, "orders", folder, &[])?;
        for ((text, peer), [ours, theirs]) in [(TUMBLING, tumbling), (LATENCY, latency)].into_iter().zip(&mut millis) {
            let rows = answer(text)?.table().rows(0..usize::MAX)?;
            let sum = |column: usize| rows.iter().filter_map(|row| row[column].as_number()).sum::<f64>();
            let figures = [rows.len() as f64, sum(3), sum(4)];
            let agree = figures.iter().zip(peer.answer).all(|(ours, theirs)| (ours / theirs - 1.0).abs() < 1e-9);
            ensure!(agree, "{figures:?} is not {:?}", peer.answer);
            ours.push(quantile((0..RUNS).map(|_| Ok(timed(|| answer(text))?.1)).collect::<Result<_>>()?, 0.5));
            theirs.push(peer.millis);
        }
    }
    println!("{events} events\n{:58} {:>10} {:>10} {:>6}", "", "ours, ms", "peer, ms", "ratio");
    for (work, [ours, theirs]) in ["tumbling aggregate / DuckDB", "latency / DuckDB's join"].into_iter().zip(millis) {
        print_row(work, quantile(ours, 0.5), quantile(theirs, 0.5));
    }
    println!("peak memory {}", peak_memory());
    Ok(())
}
