//! Measurements that the benchmarks share.

#![allow(dead_code, reason = "each benchmark takes what it needs")]

pub mod peers;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use eventcloud::simulate::{Scenario, Simulation};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Of a file, or of all in a folder.
pub fn size(path: &Path) -> std::io::Result<u64> {
    if path.is_dir() {
        std::fs::read_dir(path)?.map(|entry| size(&entry?.path())).sum()
    } else {
        Ok(path.metadata()?.len())
    }
}

fn peak_megabytes(process: &str) -> Option<u64> {
    megabytes(process, "VmHWM:")
}

/// One of the sizes that Linux reports of a process.
pub fn megabytes(process: &str, field: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kilobytes: u64 =
        status.lines().find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB")?.parse().ok())?;
    Some(kilobytes >> 10)
}

/// Of this process. Known on Linux only.
pub fn peak_memory() -> String {
    peak_megabytes("self").map_or("unknown".into(), |megabytes| format!("{megabytes} MB"))
}

const REPEATS: usize = 21;

pub fn timed<T>(job: impl FnOnce() -> eventcloud::Result<T>) -> eventcloud::Result<(T, f64)> {
    let start = Instant::now();
    Ok((job()?, start.elapsed().as_secs_f64() * 1000.0))
}

/// The job's result, and the milliseconds of its first run and of its median run.
pub fn repeated<T>(job: impl Fn() -> eventcloud::Result<T>) -> eventcloud::Result<(T, f64, f64)> {
    let (outcome, first) = timed(&job)?;
    let runs = (0..REPEATS).map(|_| Ok(timed(&job)?.1)).collect::<eventcloud::Result<Vec<f64>>>()?;
    Ok((outcome, first, quantile(runs, 0.5)))
}

pub const BRIDGE: &str = "AllOrderInformation";

/// Rare and common words, a phrase and a negation.
pub const QUERIES: [&str; 6] =
    ["20475", "Tosalumn FAILED Madrid", "Vienna London", "Vienna", "\"Jane Smith\" Madrid", "Mechatronic NOT OK"];

/// The number on the command line, or `usual`.
pub fn events_asked_for(usual: u64) -> u64 {
    std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(usual)
}

/// Writes about so many events as `events.jsonl`, and their model as `model.toml`.
pub fn simulate(folder: &Path, events: u64) -> anyhow::Result<u64> {
    const EVENTS_PER_ORDER: u64 = 6;
    std::fs::write(folder.join("model.toml"), Scenario::Medicare.model())?;
    let file = folder.join("events.jsonl");
    let mut simulation = Simulation::new(Scenario::Medicare);
    simulation.cases = (events + 3).div_ceil(EVENTS_PER_ORDER);
    let written = simulation.save(&file)?;
    // Otherwise the first commit that is timed would wait for this file too.
    std::fs::File::options().append(true).open(file)?.sync_all()?;
    Ok(written)
}

/// One run of the real program.
pub struct Run {
    pub answer: serde_json::Value,
    pub millis: f64,
    /// The highest resident size seen, on Linux.
    pub megabytes: u64,
    /// The same for anonymous memory, which leaves out the mapped files.
    pub heap_megabytes: u64,
}

/// The highest resident and anonymous megabytes of a process, until it ends or `goes_on` says no.
pub fn watch_memory(process: &str, goes_on: impl Fn() -> bool) -> [u64; 2] {
    let mut peaks = [0; 2];
    while let Some((resident, heap)) = peak_megabytes(process).zip(megabytes(process, "RssAnon:")).filter(|_| goes_on())
    {
        peaks = [peaks[0].max(resident), peaks[1].max(heap)];
        std::thread::sleep(Duration::from_millis(4));
    }
    peaks
}

pub fn run(folder: &Path, arguments: &[&str]) -> anyhow::Result<Run> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_eventcloud"));
    command.current_dir(folder).args(arguments).arg("--json").stdout(Stdio::piped()).stderr(Stdio::piped());
    let (start, child) = (Instant::now(), command.spawn()?);
    let process = child.id().to_string();
    let watcher = std::thread::spawn(move || watch_memory(&process, || true));
    let (output, millis) = (child.wait_with_output()?, start.elapsed().as_secs_f64() * 1000.0);
    anyhow::ensure!(output.status.success(), "{arguments:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    let [megabytes, heap_megabytes] = watcher.join().unwrap_or_default();
    Ok(Run { answer: serde_json::from_slice(&output.stdout)?, millis, megabytes, heap_megabytes })
}

/// The figure below which this share of them lies.
pub fn quantile(mut figures: Vec<f64>, share: f64) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[((figures.len() as f64 * share).ceil() as usize).max(1) - 1]
}
