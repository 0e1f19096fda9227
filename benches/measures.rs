//! Times metrics, tables and exports on simulated events: `cargo bench --bench measures [-- EVENTS]`.

mod support;

use std::path::Path;

use eventcloud::simulate::{Scenario, Simulation};
use eventcloud::{Archive, ImportOptions, ModelFile, Progress, Result, Search, Source, TableRequest, Writer};

use self::support::{repeated, timed};

const BRIDGE: &str = "AllOrderInformation";
const NEW_METRICS: [&str; 4] = [
    "ShipmentReceived.Costs - ShipmentCreated.PlannedCosts",
    "percentile(Temps, 95)",
    "stddev(Temps where Temps > 0)",
    "Delay / DurationOrder",
];

fn main() -> anyhow::Result<()> {
    let events: u64 = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(1_000_000);
    let (folder, progress) = (tempfile::tempdir()?, Progress::default());
    let [input, path] = ["events.jsonl", "bench.ecloud"].map(|name| folder.path().join(name));
    let mut simulation = Simulation::new(Scenario::Medicare);
    simulation.cases = (events + 3).div_ceil(6);
    println!("{} events", simulation.save(&input)?);
    let mut model = Scenario::Medicare.model().to_owned();
    import(&path, &input, Some(&model))?;

    for (number, value) in NEW_METRICS.iter().enumerate() {
        model += &format!("[[metric]]\nname = 'New{number}'\non = '{BRIDGE}'\nvalue = '{value}'\n");
        // All that Save does: open, compute, store, and open the result.
        let (_, millis) = timed(|| {
            let mut writer = Writer::open(&path)?;
            writer.apply_model(&ModelFile::new("model", &model), &progress)?;
            writer.finish(&progress)
        })?;
        println!("new metric {value:56} {millis:6.0} ms");
    }

    let (archive, mut search, mut request) =
        (Archive::open(&path, &progress)?, Search::new("*"), TableRequest::default());
    search.correlations = vec![BRIDGE.into()];
    (request.correlation, request.by) = (Some(BRIDGE.into()), vec!["Carrier".into()]);
    request.measures = ["count()", "avg(TransportOk)", "avg(CostsOrder)"].map(String::from).to_vec();
    let (rows, first, median) = repeated(|| Ok(archive.search(&search)?.table(&request)?.row_count()))?;
    println!("all orders by carrier, {rows} rows: first {first:.0} ms, median {median:.0} ms");
    (request.pivot, request.totals) = (Some("month(start)".into()), true);
    let (_, first, median) = repeated(|| Ok(archive.search(&search)?.table(&request)?.row_count()))?;
    println!("the same by month, with totals: first {first:.0} ms, median {median:.0} ms");
    for name in ["out.jsonl", "out.csv", "out.parquet", "out.xes"] {
        let (report, millis) = timed(|| {
            archive.search(&search)?.export_events(Some(BRIDGE), &folder.path().join(name), false, &progress)
        })?;
        println!("export {} events to {name}: {millis:.0} ms", report.written);
    }
    drop(archive);
    append_to_a_giant(folder.path(), events)
}

fn import(archive: &Path, file: &Path, model: Option<&str>) -> Result<()> {
    let mut options = ImportOptions::default();
    options.model = model.map(|model| ModelFile::new("model", model));
    Archive::import(archive, &Source::at(file)?, &options, &Progress::default()).map(drop)
}

/// The same late events go to one instance that holds the whole archive, and to a new one.
fn append_to_a_giant(folder: &Path, events: u64) -> anyhow::Result<()> {
    let metrics = ["avg(x)", "stddev(x)", "max(x)", "last(x)", "count(x where x > 500)", "distinct(x)"];
    let metrics: String = (0..)
        .zip(metrics)
        .map(|(number, value)| format!("[[metric]]\nname = 'M{number}'\non = 'key'\nvalue = '{value}'\n"))
        .collect();
    let (path, file) = (folder.join("giant.ecloud"), folder.join("giant.csv"));
    let write = |key: &str, first: u64, count: u64| {
        let rows: String = (first..first + count)
            .map(|row| format!("{},{key},{}\n", 1_700_000_000 + row % events, row * 7919 % 1009))
            .collect();
        std::fs::write(&file, format!("time,key,x\n{rows}"))
    };
    write("giant", 0, events)?;
    import(&path, &file, Some(&format!("[[correlation]]\nname = 'key'\nkeys = {{ '*' = 'key' }}\n{metrics}")))?;
    for (round, key) in (1..).zip(["new", "giant"]) {
        write(key, round * events, 1000)?;
        println!("append 1,000 events to the {key} instance: {:.0} ms", timed(|| import(&path, &file, None))?.1);
    }
    Ok(())
}
