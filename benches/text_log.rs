//! Imports a large application log: `cargo bench --bench text_log [-- MEGABYTES]`.

mod support;

use std::io::{BufWriter, Write};
use std::time::Instant;

use eventcloud::{Archive, ImportOptions, Progress, Source, Time};

use self::support::{peak_memory, size};

const MESSAGES: [&str; 4] = [
    "accepted the request and checked its signature against the cached public key of the caller",
    "loaded the customer record from the primary database after a miss in the regional cache",
    "reserved the stock in the nearest warehouse and queued the order for the evening carrier",
    "sent the response and released the connection back into the pool of the gateway",
];

fn main() -> anyhow::Result<()> {
    let megabytes: u64 = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(1024);
    let folder = tempfile::tempdir()?;
    let [input, path] = ["app.log", "bench.ecloud"].map(|name| folder.path().join(name));
    write_log(&mut BufWriter::new(std::fs::File::create(&input)?), megabytes << 20)?;

    let mut options = ImportOptions::default();
    options.keys.push("req".into());
    let start = Instant::now();
    let (archive, report) = Archive::import(&path, &Source::at(&input)?, &options, &Progress::default())?;
    let seconds = start.elapsed().as_secs_f64();
    anyhow::ensure!(report.counts.added == report.counts.read && report.counts.untimed == 0, "{report:?}");
    println!(
        "{} MB, {} events, {} requests",
        size(&input)? >> 20,
        report.counts.added,
        archive.info().correlations[0].1.instances
    );
    println!("import: {seconds:.1} s, peak memory {}, archive {} MB", peak_memory(), size(&path)? >> 20);
    Ok(())
}

/// Four lines for each request, which has a random id, and now and then a stack trace.
fn write_log(out: &mut impl Write, bytes: u64) -> anyhow::Result<()> {
    let (mut random, mut written, mut micros) = (fastrand::Rng::with_seed(1), 0, 1_700_000_000_000_000);
    while written < bytes {
        let id = format!("{:032x}", random.u128(..));
        let request = format!("req-{}-{}-{}-{}-{}", &id[..8], &id[8..12], &id[12..16], &id[16..20], &id[20..]);
        let (user, host) = (random.u32(..50_000), random.u8(..));
        for message in MESSAGES {
            micros += random.i64(1..20) * 1000;
            let time = Time::from_micros(micros).ok_or_else(|| anyhow::anyhow!("out of time"))?;
            let trace =
                "\njava.io.IOException: the peer closed the connection\n\tat com.example.Gateway.send(Gateway.java:88)";
            let (level, trace) = if random.u32(..200) == 0 { ("ERROR", trace) } else { ("INFO", "") };
            let line = format!(
                "{time} [worker-{}] {level} com.example.Shop - [{request}] {message} from 10.0.0.{host} user=u{user} millis={}{trace}\n",
                host % 16,
                random.u32(..900)
            );
            out.write_all(line.as_bytes())?;
            written += line.len() as u64;
        }
    }
    Ok(out.flush()?)
}
