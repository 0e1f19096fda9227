//! Seeded synthetic events, and the sample that was made from them.

mod medicare;
mod order;
mod stories;
mod write;

use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::event::{Time, Value};
use crate::wording::unknown;
use crate::{Archive, ImportOptions, ModelFile, Progress, Source};

const SAMPLE_EVENTS: &[u8] = include_bytes!("../../sample-data/medicare.xml");
const SAMPLE_MODEL: &str = include_str!("../../sample-data/medicare.toml");

/// How many cases the sample has.
pub const SAMPLE_CASES: u64 = 3000;
/// The seed that gives the sample.
pub const SAMPLE_SEED: u64 = 2006;

/// A world to simulate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scenario {
    /// An invented pharmaceutical company that moves stock between cities during 2006.
    Medicare,
}

impl FromStr for Scenario {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        name.eq_ignore_ascii_case("medicare")
            .then_some(Self::Medicare)
            .ok_or_else(|| Error::Request(unknown("scenario", name, ["medicare"])))
    }
}

impl Scenario {
    /// The model that belongs to the scenario's events, in TOML.
    pub fn model(self) -> &'static str {
        SAMPLE_MODEL
    }

    /// Writes the events of `cases` cases, and returns how many that is. The same seed gives the same file.
    ///
    /// The extension picks the format: `.xml`, `.jsonl` or `.csv`, each perhaps followed by `.gz`.
    pub fn write(self, path: &Path, cases: u64, seed: u64) -> Result<u64> {
        write::write_events(path, medicare::events(cases, seed), &order::ATTRIBUTES)
    }
}

struct Simulated {
    event_type: &'static str,
    time: Time,
    attributes: Vec<(&'static str, Value<'static>)>,
}

/// Where [`open_sample`] keeps the sample unless told otherwise: in the user's cache folder.
pub fn sample_path() -> PathBuf {
    let cache = dirs::cache_dir()
        .map(|cache| cache.join("eventcloud"))
        .filter(|folder| std::fs::create_dir_all(folder).is_ok());
    // A release with another sample must not meet the old one.
    let edition =
        xxhash_rust::xxh3::xxh3_64_with_seed(SAMPLE_EVENTS, xxhash_rust::xxh3::xxh3_64(SAMPLE_MODEL.as_bytes())) as u32;
    cache
        .unwrap_or_else(|| std::env::temp_dir().join("eventcloud"))
        .join(format!("sample-{edition:08x}"))
        .join("Medicare.ecloud")
}

/// Opens the Medicare sample at `path`, importing the embedded events if they are not there yet.
pub fn open_sample(path: &Path, progress: &Progress) -> Result<Archive> {
    let existing = Archive::exists(path).then(|| Archive::open(path, progress)).transpose()?;
    match existing.map(|archive| (archive.info().sources, archive)) {
        Some((sources, archive)) if sources.iter().any(|source| source.name == "medicare.xml" && source.complete) => {
            return Ok(archive);
        }
        Some((sources, _)) if sources.iter().any(|source| source.name != "medicare.xml") => {
            return Err(Error::archive(path, "this archive holds other events. Choose a new name for the sample"));
        }
        _ => {}
    }
    let options =
        ImportOptions { model: Some(ModelFile::new("medicare.toml", SAMPLE_MODEL)), ..ImportOptions::default() };
    let (archive, report) =
        Archive::import(path, &[Source::embedded("medicare.xml", SAMPLE_EVENTS)], &options, progress)?;
    if report.cancelled { Err(Error::Cancelled) } else { Ok(archive) }
}
