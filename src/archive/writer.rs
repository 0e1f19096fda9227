//! The one handle through which an archive changes.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::{Archive, folder};
use crate::error::{Error, Result};
use crate::import::{EventService, ImportOptions, ImportPlan, ImportReport, ModelChange, Pipeline};
use crate::model::ModelFile;
use crate::progress::Progress;
use crate::store::{SourceRow, Store};
use crate::warning::texts;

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
        if folder::is_archive(path) {
            Store::identify(path)?;
        }
        let lock = folder::wait_for_lock(path)?;
        if !folder::is_archive(path) {
            Store::create(path)?;
        }
        Ok(Self { path: path.to_owned(), pipeline: Some(Pipeline::open(path)?), _lock: lock })
    }

    /// Like [`open`](Self::open), but it is an error if there is no archive.
    pub fn open_existing(path: impl AsRef<Path>) -> Result<Self> {
        folder::require_archive(path.as_ref()).and_then(|()| Self::open(path))
    }

    fn take_pipeline(&mut self) -> Result<Pipeline> {
        self.pipeline.take().ok_or_else(|| {
            Error::archive(&self.path, "this writer has failed before. Open the archive again; what was stored is safe")
        })
    }

    pub(crate) fn change<T>(&mut self, change: impl FnOnce(&mut Pipeline) -> Result<T>) -> Result<T> {
        let mut pipeline = self.take_pipeline()?;
        let outcome = change(&mut pipeline)?;
        self.pipeline = Some(pipeline);
        Ok(outcome)
    }

    pub(crate) fn sources(&self) -> &[SourceRow] {
        self.pipeline.as_ref().map_or(&[], Pipeline::sources)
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

    /// Replaces the model, and recomputes what depends on it from the stored events. Returns warnings.
    pub fn apply_model(&mut self, model: &ModelFile, progress: &Progress) -> Result<Vec<String>> {
        let change = ModelChange { file: Some(model.clone()), ..ModelChange::default() };
        self.change(|pipeline| {
            Ok(texts([pipeline.change_model(&change, progress)?, pipeline.update(progress)?.warnings].concat()))
        })
    }

    /// Reads a source again from the archive, with the type field, time field, layout or zone of `options`. Returns warnings.
    ///
    /// `source` is its number or its name. Its events keep their ids.
    pub fn reread(&mut self, source: &str, options: &ImportOptions, progress: &Progress) -> Result<Vec<String>> {
        self.change(|pipeline| {
            Ok(texts([pipeline.reread(source, options, progress)?, pipeline.update(progress)?.warnings].concat()))
        })
    }

    /// Takes an import back, by its number or its name. Returns how many events went with it.
    pub fn remove_source(&mut self, source: &str, progress: &Progress) -> Result<u64> {
        self.remove(source, progress).map(|(removed, _)| removed)
    }

    /// Also returns what the removal has done to other sources.
    pub(crate) fn remove(&mut self, source: &str, progress: &Progress) -> Result<(u64, Vec<String>)> {
        self.change(|pipeline| {
            let removed = pipeline.remove(source)?;
            let settled = pipeline.settle(progress);
            settled.and_then(|told| pipeline.update(progress).map(|_| (removed, texts(told)))).map_err(|error| {
                match error {
                    Error::Damaged(damage) => {
                        Error::Damaged(format!("source {source} is removed, but in another {damage}"))
                    }
                    error => error,
                }
            })
        })
    }

    /// Gives up the right to write, and opens the result.
    pub fn finish(mut self, progress: &Progress) -> Result<Archive> {
        let snapshot = self.take_pipeline()?.into_snapshot(progress)?;
        Ok(Archive::new(&self.path, snapshot))
    }
}
