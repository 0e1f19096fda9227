//! The one handle through which an archive changes.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::{Archive, folder};
use crate::error::{Error, Result};
use crate::import::{EventService, ImportPlan, ImportReport, Pipeline};
use crate::progress::Progress;
use crate::store::Store;

/// Changes an archive. There is one at a time, across processes; readers are not held up.
pub struct Writer {
    path: PathBuf,
    /// `None` after a failure that may have left the services out of step.
    pipeline: Option<Pipeline>,
    _lock: File,
}

impl Writer {
    /// Opens an archive for writing, and creates it if need be.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        folder::prepare(path)?;
        let lock = folder::try_lock(path)?.ok_or_else(|| folder::busy(path))?;
        Store::create(path)?;
        Self::with_lock(path, lock)
    }

    pub(super) fn with_lock(path: &Path, lock: File) -> Result<Self> {
        Ok(Self { path: path.to_owned(), pipeline: Some(Pipeline::open(path)?), _lock: lock })
    }

    fn take_pipeline(&mut self) -> Result<Pipeline> {
        self.pipeline.take().ok_or_else(|| {
            Error::archive(&self.path, "this writer has failed before. Open the archive again; what was stored is safe")
        })
    }

    fn change<T>(&mut self, change: impl FnOnce(&mut Pipeline) -> Result<T>) -> Result<T> {
        let mut pipeline = self.take_pipeline()?;
        let outcome = change(&mut pipeline)?;
        self.pipeline = Some(pipeline);
        Ok(outcome)
    }

    /// Adds a service that is handed the events of later imports, after the built-in ones.
    pub fn register(&mut self, service: impl EventService + 'static) {
        if let Some(pipeline) = &mut self.pipeline {
            pipeline.register(Box::new(service));
        }
    }

    /// Stores, correlates, measures and indexes the plan's sources. All is durable when this returns.
    pub fn import(&mut self, plan: &ImportPlan, progress: &Progress) -> Result<ImportReport> {
        self.change(|pipeline| pipeline.import(plan, progress))
    }

    /// Gives up the right to write, and opens the result.
    pub fn finish(mut self, progress: &Progress) -> Result<Archive> {
        let snapshot = self.take_pipeline()?.into_snapshot(progress)?;
        Ok(Archive::new(&self.path, snapshot))
    }
}
