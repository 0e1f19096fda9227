//! The files that keep the indexes between runs: two of pages, and a manifest that says where each page lies.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Indexes;
use crate::error::{Error, Result};
use crate::files::replace_file;
use crate::model::{Model, ModelFile};
use crate::paged::{PageFile, Pages};
use crate::store::{Outline, Store, codec};
use crate::tuning::PAGE_SIZE;

/// Holds everything that can be rebuilt from the database.
pub(crate) const DERIVED_FOLDER: &str = "derived";
/// Raised when words or derived files change shape. Older files are then rebuilt, not migrated.
const DERIVED_VERSION: u8 = 7;
const MANIFEST: &str = "manifest";

/// Begins the manifest. A run with another size of pages cannot read it either.
fn version_mark() -> [u8; 2] {
    [DERIVED_VERSION, PAGE_SIZE.get().ilog2() as u8]
}

/// It is replaced whole, which commits the pages.
fn manifest_file(archive: &Path) -> PathBuf {
    archive.join(DERIVED_FOLDER).join(MANIFEST)
}

/// They are two, so that a new model leaves the larger alone.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PageFiles {
    events: PageFile,
    instances: PageFile,
}

impl Default for PageFiles {
    fn default() -> Self {
        Self { events: PageFile::new("events"), instances: PageFile::new("instances") }
    }
}

impl PageFiles {
    /// For when none of their pages is kept.
    pub fn forget_instances(&mut self) {
        self.instances = Self::default().instances;
    }

    /// Once nothing names them, along with the drafts that a crash has left and the files of older versions.
    /// Windows keeps one that a reader has open, until the next try.
    fn remove_other_files(&self, folder: &Path) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if ![MANIFEST, &self.events.name, &self.instances.name].iter().any(|own| entry.file_name() == *own) {
                let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
                let _ = if is_folder { fs::remove_dir_all(entry.path()) } else { fs::remove_file(entry.path()) };
            }
        }
    }
}

impl Indexes {
    /// Whether there is a manifest of this version, readable or not.
    pub fn is_saved(archive: &Path) -> bool {
        fs::read(manifest_file(archive)).is_ok_and(|bytes| {
            bytes.starts_with(&version_mark()) || bytes.get(2..6) != Some(crate::compression::ZSTD_MAGIC)
        })
    }

    /// With the outline of their store. `None` if a file is missing, damaged or of another version; the caller rebuilds then.
    pub fn load(archive: &Path, verifies_all: bool) -> Option<(Self, Outline)> {
        let attempt = || {
            let (folder, bytes) = (archive.join(DERIVED_FOLDER), fs::read(manifest_file(archive)).ok()?);
            let block = bytes.strip_prefix(&version_mark())?;
            let (events, model, words, correlations, metrics, files, mut outline) =
                codec::decode::<(_, String, _, _, _, PageFiles, Outline)>(block).ok()?;
            let model = Model::parse(&ModelFile::new("", model), &[]).ok()?;
            let mut indexes = Self { events, model, words, correlations, metrics, files: files.clone(), unspilled: 0 };
            let [mut of_events, of_instances] = indexes.pages();
            outline.list_pages(&mut of_events);
            files.events.load(&folder, of_events, verifies_all)?;
            files.instances.load(&folder, of_instances, verifies_all)?;
            Some((indexes, outline))
        };
        // A writer can change over to a new file of pages between the reads.
        attempt().or_else(attempt)
    }

    pub(super) fn spill(&mut self, archive: &Path, store: &mut Store) -> Result<()> {
        self.write_pages(archive, store, PageFile::spill)
    }

    /// They must be [complete](Self::complete).
    pub fn save(&mut self, archive: &Path, store: &mut Store) -> Result<()> {
        self.write_pages(archive, store, PageFile::save)?;
        let Self { events, model, words, correlations, metrics, files, .. } = &*self;
        let block = codec::encode(&(events, &model.text, words, correlations, metrics, files, store.outline()))?;
        replace_file(&manifest_file(archive), |out| {
            out.write_all(&version_mark()).and_then(|()| out.write_all(&block))
        })?;
        files.remove_other_files(&archive.join(DERIVED_FOLDER));
        Ok(())
    }

    fn write_pages(
        &mut self,
        archive: &Path,
        store: &mut Store,
        write: fn(&mut PageFile, &Path, Pages<'_>) -> Result<()>,
    ) -> Result<()> {
        let (folder, mut files) = (archive.join(DERIVED_FOLDER), self.files.clone());
        fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
        let [mut of_events, of_instances] = self.pages();
        store.list_pages(&mut of_events);
        write(&mut files.events, &folder, of_events)?;
        write(&mut files.instances, &folder, of_instances)?;
        (self.files, self.unspilled) = (files, 0);
        Ok(())
    }

    /// Those of events but for the store's, and those of instances.
    fn pages(&mut self) -> [Pages<'_>; 2] {
        let [mut of_events, mut of_instances] = [Pages::new(), Pages::new()];
        self.words.list_pages(&mut of_events);
        self.correlations.iter_mut().for_each(|correlation| correlation.list_pages(&mut of_instances));
        self.metrics.iter_mut().for_each(|metrics| metrics.list_pages(&mut of_instances));
        [of_events, of_instances]
    }
}
