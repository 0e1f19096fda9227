//! A lake of twelve months, written, imported whole and imported for one month: `cargo bench --bench lake`.

mod support;

use std::io::{BufWriter, Write};

use anyhow::{Context, Result};
use eventcloud::Time;

use self::support::{events_asked_for, quantile, run};

const NEW_YEAR: i64 = 1_672_531_200_000_000;
const YEAR: i64 = 365 * 86_400_000_000;
const EVENTS_PER_ORDER: u64 = 4;
const RUNS: usize = 3;

fn main() -> Result<()> {
    let (events, folder) = (events_asked_for(1_200_000), tempfile::tempdir()?);
    let (folder, mut random) = (folder.path(), fastrand::Rng::with_seed(1));
    let mut file = BufWriter::new(std::fs::File::create(folder.join("year.csv"))?);
    writeln!(file, "type,time,Order,Store,Amount")?;
    for event in 0..events {
        let time = Time::from_micros(NEW_YEAR + YEAR / events as i64 * event as i64).context("a time")?;
        let step = ["Ordered", "Paid", "Packed", "Shipped"][(event % EVENTS_PER_ORDER) as usize];
        writeln!(file, "{step},{time},O{},S{},{}", event / EVENTS_PER_ORDER, random.u32(..200), random.u32(..900))?;
    }
    file.into_inner()?.sync_all()?;
    run(folder, &["import", "year.ecloud", "year.csv", "--key", "Order"])?;
    let export = run(folder, &["export", "year.ecloud", "--lake", "lake"])?;
    println!("{events} events: written as a lake in {:.0} ms, with {} MB", export.millis, export.megabytes);
    run(folder, &["export", "year.ecloud", "-o", "year.parquet"])?;

    for (layout, source) in [("monthly partitions", "lake"), ("one Parquet file", "year.parquet")] {
        let median = |period: &[&str]| {
            let once = |_| {
                let import = run(folder, &[&["import", "copy.ecloud", source, "--key", "Order"], period].concat())?;
                std::fs::remove_dir_all(folder.join("copy.ecloud"))?;
                Ok(import.millis)
            };
            (0..RUNS).map(once).collect::<Result<_>>().map(|times| quantile(times, 0.5))
        };
        let (whole, month) = (median(&[])?, median(&["--from", "2023-07", "--to", "2023-07"])?);
        println!("{layout}: the year in {whole:.0} ms, July in {month:.0} ms, which is 1/{:.1}", whole / month);
    }
    Ok(())
}
