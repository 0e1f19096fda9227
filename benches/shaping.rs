//! Five tables beside the same events as a ready log: `cargo bench --bench shaping [-- STEPS]`.

mod support;

use std::path::Path;

use eventcloud::simulate::write_shop;
use eventcloud::{Progress, Source};

use self::support::{Run, events_asked_for, quantile, run, timed};

const RUNS: usize = 3;
/// An order of the shop has about so many steps.
const STEPS_PER_ORDER: f64 = 6.8;
const READY_MODEL: &str = r#"
correlation = [{ name = "order_id", keys = { "*" = "order_id" } }, { name = "delivery_id", keys = { "*" = "delivery_id" } }]
bridge = [{ name = "WholeCase", sets = ["order_id", "delivery_id"] }]
"#;

fn median(runs: &[Run]) -> f64 {
    quantile(runs.iter().map(|run| run.millis).collect(), 0.5)
}

/// Every hundredth order again, by another channel.
fn write_update(folder: &Path, name: &str, first: usize) -> anyhow::Result<()> {
    let orders = std::fs::read_to_string(folder.join("shop/orders.csv"))?;
    let changed = orders.lines().skip(1 + first).step_by(100).map(|row| row.replace("Web", "App"));
    let rows: Vec<String> = orders.lines().take(1).map(str::to_owned).chain(changed).collect();
    Ok(std::fs::write(folder.join(name), rows.join("\n") + "\n")?)
}

fn main() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    let rows = write_shop(folder.join("shop"), (events_asked_for(1_000_000) as f64 / STEPS_PER_ORDER) as u64, 1)?;
    std::fs::write(folder.join("ready.toml"), READY_MODEL)?;
    let (mut tables, mut logs, mut updates, mut previews) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for round in 0..RUNS {
        let [shaped, ready, update] =
            ["shaped{}.ecloud", "ready{}.ecloud", "orders_{}.csv"].map(|name| name.replace("{}", &round.to_string()));
        tables.push(run(folder, &["import", &shaped, "shop", "--auto"])?);
        if round == 0 {
            run(folder, &["export", &shaped, "-o", "ready.csv"])?;
        }
        logs.push(run(folder, &["import", &ready, "ready.csv", "--model", "ready.toml"])?);
        let cases = |archive: &str| {
            run(folder, &["info", archive]).map(|info| info.answer["correlations"]["WholeCase"]["instances"].clone())
        };
        anyhow::ensure!(
            tables[round].answer["events"] == logs[round].answer["events"] && cases(&shaped)? == cases(&ready)?
        );

        write_update(folder, &update, round)?;
        updates.push(run(folder, &["import", &shaped, &update])?);
        anyhow::ensure!(
            updates[round].answer["replaced"] == updates[round].answer["read"] && cases(&shaped)? == cases(&ready)?
        );
        let sources = Source::at(folder.join("shop"))?;
        previews
            .push(timed(|| eventcloud::preview_cases(&folder.join("none.ecloud"), &sources, &Progress::default()))?.1);
    }
    let (import, log, update) = (median(&tables), median(&logs), median(&updates));
    println!("{rows} rows, {} steps", tables[0].answer["events"]);
    println!(
        "--auto: {import:.0} ms and {} MB; the ready log: {log:.0} ms; ratio {:.2}",
        tables[0].megabytes,
        import / log
    );
    println!("the dialog's proposal: {:.0} ms", quantile(previews, 0.5));
    println!(
        "replacing {} orders: {update:.0} ms, {:.2} of the import",
        updates[0].answer["replaced"],
        update / import
    );
    Ok(())
}
