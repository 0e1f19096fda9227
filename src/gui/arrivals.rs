//! Opens an archive again and again while it is being imported, so that the window shows what has arrived.

use std::path::PathBuf;

use super::jobs::{Job, Jobs, finished};
use super::workspace::Opened;
use crate::{Archive, Progress};

pub(super) struct Arrivals {
    archive: PathBuf,
    /// How many checkpoints the import had made when the archive was last opened.
    checkpoints: u64,
    opening: Option<Job<Opened>>,
}

impl Arrivals {
    pub fn new(archive: PathBuf) -> Self {
        Self { archive, checkpoints: 0, opening: None }
    }

    /// The archive with more events than last time, if there is one. The import tells of any failure.
    pub fn poll(&mut self, jobs: &Jobs, import: &Progress) -> Option<Opened> {
        // Views that still work on the last look would never finish if it changed under them.
        let is_idle = self.checkpoints == 0 || jobs.running() <= 1;
        if self.opening.is_none() && is_idle && import.checkpoints() > self.checkpoints {
            let path = self.archive.clone();
            self.checkpoints = import.checkpoints();
            self.opening = Some(jobs.start(move |progress| Archive::open(path, progress).map(Opened::new)));
        }
        finished(&mut self.opening)?.ok()
    }

    pub fn has_any(&self) -> bool {
        self.checkpoints > 0
    }
}
