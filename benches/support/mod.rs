//! Measurements that the benchmarks share.

#![allow(dead_code, reason = "each benchmark takes what it needs")]

use std::path::Path;
use std::time::Instant;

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

/// Known on Linux only.
pub fn peak_memory() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok());
    kilobytes.map_or("unknown".into(), |kilobytes| format!("{} MB", kilobytes >> 10))
}

const REPEATS: usize = 21;

pub fn timed<T>(job: impl FnOnce() -> eventcloud::Result<T>) -> eventcloud::Result<(T, f64)> {
    let start = Instant::now();
    Ok((job()?, start.elapsed().as_secs_f64() * 1000.0))
}

/// The job's result, and the milliseconds of its first run and of its median run.
pub fn repeated<T>(job: impl Fn() -> eventcloud::Result<T>) -> eventcloud::Result<(T, f64, f64)> {
    let (outcome, first) = timed(&job)?;
    let mut runs = (0..REPEATS).map(|_| Ok(timed(&job)?.1)).collect::<eventcloud::Result<Vec<f64>>>()?;
    runs.sort_by(f64::total_cmp);
    Ok((outcome, first, runs[REPEATS / 2]))
}
