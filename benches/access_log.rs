//! Imports a web server's access log, beside lnav opening it: `cargo bench --bench access_log [-- LINES]`.
//!
//! It needs `lnav` on the path.

mod support;

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use self::support::peers::print_row;
use self::support::{events_asked_for, quantile, run};

const ROUNDS: usize = 5;
const AGENTS: [&str; 3] = [
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0 Safari/537.36",
    "Mozilla/5.0 (X11; Linux x86_64; rv:121.0) Gecko/20100101 Firefox/121.0",
    "curl/8.5.0",
];

fn main() -> Result<()> {
    let (folder, lines) = (tempfile::tempdir()?, events_asked_for(1_000_000));
    let (folder, mut ours, mut theirs) = (folder.path(), Vec::new(), Vec::new());
    write_log(&folder.join("access.log"), lines)?;
    for _ in 0..ROUNDS {
        let _ = std::fs::remove_dir_all(folder.join("a.ecloud"));
        let import = run(folder, &["import", "a.ecloud", "access.log"])?;
        ensure!(import.answer["added"] == lines, "only {} lines were imported", import.answer["added"]);
        ours.push(import.millis);

        let (mut lnav, start) = (Command::new("lnav"), Instant::now());
        lnav.current_dir(folder).env("HOME", folder).args(["-n", "-c", ";SELECT count(*) FROM access_log"]);
        let shown = lnav.arg("access.log").output().context("lnav is not installed")?.stdout;
        theirs.push(start.elapsed().as_secs_f64() * 1000.0);
        ensure!(
            String::from_utf8_lossy(&shown).split_whitespace().last() == Some(&lines.to_string()),
            "lnav counts otherwise"
        );
    }
    println!("{lines} lines\n{:58} {:>10} {:>10} {:>6}", "", "ours, ms", "peer, ms", "ratio");
    print_row("import / lnav opening it", quantile(ours, 0.5), quantile(theirs, 0.5));
    Ok(())
}

/// In the combined format, with 20,000 clients and 50,000 products.
fn write_log(path: &Path, lines: u64) -> Result<()> {
    let (mut out, mut random) = (BufWriter::new(std::fs::File::create(path)?), fastrand::Rng::with_seed(1));
    for line in 0..lines {
        let time = jiff::Timestamp::from_second(1_700_000_000 + line as i64 / 12)?.strftime("%d/%b/%Y:%H:%M:%S +0000");
        let (client, product) = (random.u32(..20_000), random.u32(..50_000));
        let request = match random.u8(..10) {
            0 => "POST /api/cart".to_owned(),
            1..4 => format!("GET /static/images/{product}.jpg"),
            _ => format!("GET /products/{product}?page={}", random.u8(1..9)),
        };
        let status = [200, 200, 200, 200, 200, 200, 304, 304, 404, 500][random.usize(..10)];
        let (address, agent) = (format!("10.0.{}.{}", client / 250, client % 250), AGENTS[client as usize % 3]);
        let size = random.u32(200..90_000);
        writeln!(
            out,
            r#"{address} - - [{time}] "{request} HTTP/1.1" {status} {size} "https://shop.example/" "{agent}""#
        )?;
    }
    Ok(out.into_inner()?.sync_all()?)
}
