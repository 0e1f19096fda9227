//! What the window remembers between runs.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::files::replace_file;

const MOST_RECENT: usize = 6;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Preferences {
    pub is_light: bool,
    /// In which times are shown and read.
    pub zone: crate::Zone,
    /// The archive that was not closed.
    pub open: Option<PathBuf>,
    /// The latest first.
    pub recent: Vec<PathBuf>,
}

impl Preferences {
    /// A missing or unreadable file only means the defaults.
    pub fn load(path: &Path) -> Self {
        std::fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder).map_err(crate::Error::io("create", folder))?;
        }
        replace_file(path, |out| Ok(serde_json::to_writer_pretty(out, self)?))
    }

    pub fn remember(&mut self, archive: &Path, is_listed: bool) {
        let archive = std::path::absolute(archive).unwrap_or_else(|_| archive.to_owned());
        self.open = Some(archive.clone());
        if is_listed {
            self.recent.retain(|known| *known != archive);
            self.recent.insert(0, archive);
            self.recent.truncate(MOST_RECENT);
        }
    }
}
