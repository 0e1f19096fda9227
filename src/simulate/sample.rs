//! The scenarios' samples, as archives.

use std::path::{Path, PathBuf};
use std::time::Duration;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Scenario, Simulation};
use crate::error::{Error, Result};
use crate::{Archive, ImportOptions, ModelFile, Progress, Source};

/// The stories are told about just these events, whatever becomes of the simulator.
const MEDICARE_EVENTS: &[u8] = include_bytes!("../../sample-data/medicare.xml");
/// Enough for a replay in arrival order to have something to correct.
const ORDERS_DISORDER: Duration = Duration::from_secs(3);

/// Where the samples are kept unless told otherwise: in the user's cache folder.
pub fn sample_folder() -> PathBuf {
    let cache = dirs::cache_dir()
        .map(|cache| cache.join("eventcloud"))
        .filter(|folder| std::fs::create_dir_all(folder).is_ok());
    // A release with other samples must not meet the old ones.
    let edition = Scenario::ALL
        .iter()
        .fold(xxh3_64(MEDICARE_EVENTS), |edition, scenario| xxh3_64_with_seed(scenario.model().as_bytes(), edition));
    cache.unwrap_or_else(|| std::env::temp_dir().join("eventcloud")).join(format!("sample-{:08x}", edition as u32))
}

impl Scenario {
    /// The sample's place in a folder of samples.
    pub(crate) fn sample_in(self, folder: &Path) -> PathBuf {
        folder.join(format!("{self:?}.ecloud"))
    }

    fn sample_name(self) -> String {
        format!("{}.{}", self.name(), if self == Self::Medicare { "xml" } else { "jsonl" })
    }

    fn sample_events(self) -> Result<Source> {
        if self == Self::Medicare {
            return Ok(Source::embedded(self.sample_name(), MEDICARE_EVENTS));
        }
        let (disorder, mut bytes) = (if self == Self::Orders { ORDERS_DISORDER } else { Duration::ZERO }, Vec::new());
        Simulation { disorder, ..Simulation::new(self) }
            .write(&mut bytes)
            .map_err(Error::io("write", Path::new(self.name())))?;
        Ok(Source::received(&self.sample_name(), bytes))
    }
}

/// Opens a scenario's sample at `path`, importing its events if they are not there yet.
pub fn open_sample(scenario: Scenario, path: &Path, progress: &Progress) -> Result<Archive> {
    let name = scenario.sample_name();
    let existing = Archive::exists(path).then(|| Archive::open(path, progress)).transpose()?;
    match existing.map(|archive| (archive.info().sources, archive)) {
        Some((sources, archive)) if sources.iter().any(|source| source.name == name && source.complete) => {
            return Ok(archive);
        }
        Some((sources, _)) if sources.iter().any(|source| source.name != name) => {
            return Err(Error::archive(path, "this archive holds other events. Choose a new name for the sample"));
        }
        _ => {}
    }
    let model = ModelFile::new(format!("{}.toml", scenario.name()), scenario.model());
    let options = ImportOptions { model: Some(model), ..ImportOptions::default() };
    let (archive, report) = Archive::import(path, &[scenario.sample_events()?], &options, progress)?;
    if report.cancelled { Err(Error::Cancelled) } else { Ok(archive) }
}
