//! Times a report of ten parts through the real binary: `cargo bench --bench report [-- EVENTS]`.

mod support;

use self::support::{events_asked_for, quantile, run, simulate};

const IN_ORDERS: [&str; 2] = ["--in", "AllOrderInformation"];
const PARTS: [&[&str]; 10] = [
    &["flow"],
    &["flow", "FAILED"],
    &["chart", "--metric", "CostsOrder"],
    &["chart", "--metric", "DurationOrder", "--bars", "Carrier"],
    &["table", "--by", "Carrier", "--measure", "share()", "--measure", "avg(TransportOk)"],
    &["table", "--by", "month(start)", "--pivot", "Carrier", "--measure", "median(duration)"],
    &["table", "--by", "band(CostsOrder, 2000, 3000)", "--measure", "count()"],
    &["table", "Tosalumn Vienna London"],
    &["table", "Loss>0", "--by", "FromLocation", "--measure", "sum(Loss)"],
    &["findings", "Loss>0"],
];
const RUNS: usize = 5;

fn main() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    println!("{} events", simulate(folder, events_asked_for(1_000_000))?);
    run(folder, &["import", "bench.ecloud", "events.jsonl", "--model", "model.toml"])?;
    for part in PARTS {
        run(folder, &[&[part[0], "bench.ecloud"], &part[1..], &IN_ORDERS, &["--add-to", "Review"]].concat())?;
    }
    for file in ["review.html", "review.xlsx"] {
        let runs =
            (0..RUNS).map(|_| Ok(run(folder, &["report", "bench.ecloud", "Review", "-o", file])?.millis / 1000.0));
        println!("{file}: median {:.2} s", quantile(runs.collect::<anyhow::Result<_>>()?, 0.5));
    }
    Ok(())
}
