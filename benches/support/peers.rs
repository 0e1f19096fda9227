//! Runs `peers.py`, with the peers installed from PyPI under `target/`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

#[derive(Deserialize)]
pub struct Timed<T> {
    pub millis: f64,
    pub answer: T,
}

/// A ratio above 1 means that EventCloud is faster.
pub fn print_row(work: &str, ours: f64, theirs: f64) {
    println!("{work:58} {ours:10.2} {theirs:10.2} {:6.2}", theirs / ours);
}

pub fn install_peers() -> Result<PathBuf> {
    install("peers", "benches/requirements.txt")
}

/// The Python of an environment that has these requirements.
pub fn install(name: &str, requirements: &str) -> Result<PathBuf> {
    let environment = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let python = environment.join(if cfg!(windows) { "Scripts/python" } else { "bin/python" });
    let created = python.exists()
        || Command::new("python3").args(["-m", "venv"]).arg(&environment).status().is_ok_and(|status| status.success());
    ensure!(created, "the peers need Python 3 with its venv module (Debian: python3-venv)");
    let installed = Command::new(&python).args(["-m", "pip", "install", "-qr", requirements]).status()?;
    ensure!(installed.success(), "pip could not install {requirements}");
    Ok(python)
}

pub fn ask<T: DeserializeOwned>(python: &Path, work: &str, path: &Path, queries: &[&str]) -> Result<T> {
    let output = Command::new(python)
        .args(["benches/peers.py", work])
        .arg(path)
        .args(queries)
        .stderr(Stdio::piped())
        .output()?;
    serde_json::from_slice(&output.stdout).with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
}
