//! Following a file that grows by 50,000 events a second: `cargo bench --bench following`.
//!
//! The real program follows. This process writes the file, and searches the archive as another reader would.

mod support;

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use eventcloud::{Archive, Progress, Rank, Search, Time};

use self::support::{events_asked_for, megabytes, quantile};

const RATE: u64 = 50_000;
const BURST: u64 = 500;
const USERS: u64 = 10_000;
const MODEL: &str = "[[correlation]]\nname = 'user'\nkeys = { '*' = 'User' }\n";
const STANDING: &str = "from * | window tumbling 1s | aggregate n = count(), mean = avg(Millis) by Category";

fn written_at(event: u64) -> Duration {
    Duration::from_secs_f64((event / BURST * BURST) as f64 / RATE as f64)
}

fn write_events(mut file: File, events: u64, began: Instant) -> std::io::Result<()> {
    let (mut random, mut lines) = (fastrand::Rng::with_seed(1), Vec::new());
    for event in 0..events {
        let time = Time::from_micros(1_700_000_000_000_000 + (event * 1_000_000 / RATE) as i64)
            .ok_or(std::io::ErrorKind::Other)?;
        let (user, category) =
            (random.u64(..USERS), ["cars", "cooking", "finance", "sport", "travel"][random.usize(..5)]);
        let (page, millis) = (random.u32(..500), random.u32(20..900));
        writeln!(
            lines,
            r#"{{"type":"PageView","time":"{time}","User":"u{user}","Category":"{category}","Page":"/{category}/{page}","Millis":{millis}}}"#
        )?;
        if (event + 1) % BURST == 0 || event + 1 == events {
            std::thread::sleep(written_at(event).saturating_sub(began.elapsed()));
            file.write_all(&std::mem::take(&mut lines))?;
        }
    }
    Ok(())
}

/// How many events a reader that opens the archive now can search.
fn searchable(archive: &Path) -> eventcloud::Result<u64> {
    let archive = Archive::open(archive, &Progress::default())?;
    let mut search = Search::new("u7");
    search.ranks = vec![Rank::Event];
    archive.search(&search).map(|_| archive.info().events)
}

fn main() -> Result<()> {
    let (events, folder) = (events_asked_for(60 * RATE), tempfile::tempdir()?);
    let (folder, file) = (folder.path(), File::create(folder.path().join("live.jsonl"))?);
    std::fs::write(folder.join("model.toml"), MODEL)?;
    let arguments = [
        "follow",
        "a.ecloud",
        "live.jsonl",
        "--model",
        "model.toml",
        "--query",
        STANDING,
        "--remember",
        "10s",
        "-o",
        "out.jsonl",
    ];
    let mut child = Command::new(env!("CARGO_BIN_EXE_eventcloud"))
        .current_dir(folder)
        .args(arguments)
        .stdout(Stdio::null())
        .spawn()?;
    while !folder.join("out.jsonl").exists() && child.try_wait()?.is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    let began = Instant::now();
    let writer = std::thread::spawn(move || write_events(file, events, began));
    let (mut seen, mut delays, mut memory) = (0, Vec::new(), Vec::new());
    while seen < events {
        ensure!(child.try_wait()?.is_none(), "the follower has ended");
        let found = searchable(&folder.join("a.ecloud"))?;
        let delay = |event: u64| began.elapsed().saturating_sub(written_at(event)).as_secs_f64() * 1000.0;
        delays.extend((seen..found).step_by(BURST as usize).map(delay));
        memory.extend(megabytes(&child.id().to_string(), "RssAnon:").map(|size| (found, size)));
        seen = found;
        std::thread::sleep(Duration::from_millis(50));
    }
    child.kill().and_then(|()| child.wait())?;
    ensure!(writer.join().is_ok_and(|written| written.is_ok()), "the file could not be written");

    let [median, nearly_all, all] = [0.5, 0.99, 1.0].map(|share| quantile(delays.clone(), share));
    println!("{events} events at {RATE} a second, of {USERS} users, with one standing query");
    println!(
        "from written to searchable: median {median:.0} ms, 99% within {nearly_all:.0} ms, the slowest {all:.0} ms"
    );
    for quarter in 0..4 {
        let sizes = memory.iter().filter(|(found, _)| found * 4 / (events + 1) == quarter).map(|(_, size)| size);
        println!("memory in quarter {}: at most {} MB", quarter + 1, sizes.max().unwrap_or(&0));
    }
    Ok(())
}
