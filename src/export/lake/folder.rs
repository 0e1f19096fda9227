//! The folder of a lake. An earlier lake there gives way only to a whole new one, and nothing else ever does.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::error::{Error, Result};
use crate::files::{rename_durably, replace_file};
use crate::format::lake::{EVENTS, INSTANCES, MARKER, MODEL};
use crate::store::SourceRow;

pub(super) const PART: &str = "part-0.parquet";

/// A hidden folder within the lake's, and so on the same disk.
pub(super) struct Draft {
    folder: PathBuf,
    draft: TempDir,
}

impl Draft {
    /// `sources` are those of the archive.
    pub fn new(folder: &Path, sources: &[SourceRow]) -> Result<Self> {
        let refuse = |problem: String| Error::input(&folder.display().to_string(), None, problem);
        if folder.is_file() {
            return Err(refuse("this is a file, and a lake is a folder. Choose another name".into()));
        }
        fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        let is_lake = folder.join(MARKER).is_file();
        let places = if is_lake { vec![folder.join(EVENTS), folder.join(INSTANCES)] } else { vec![folder.to_owned()] };
        for place in places.iter().filter(|place| place.exists()) {
            if let Some(file) = foreign_file(place, is_lake).map_err(Error::io("list", place))? {
                let file = file.strip_prefix(folder).unwrap_or(&file).display();
                return Err(refuse(format!("it holds {file}, which no export wrote. Choose a new or an empty folder")));
            }
        }
        // The archive may have only a slice of it.
        let real = folder.canonicalize().map_err(Error::io("read", folder))?;
        if sources.iter().any(|source| fs::canonicalize(&source.name).is_ok_and(|file| file.starts_with(&real))) {
            return Err(refuse("it is a source of this archive. Export to another folder".into()));
        }
        let draft = tempfile::Builder::new().prefix(".draft").tempdir_in(folder).map_err(Error::io("write", folder))?;
        Ok(Self { folder: folder.to_owned(), draft })
    }

    pub fn path(&self) -> &Path {
        self.draft.path()
    }

    /// Swaps the tables in. The old ones go with the draft.
    pub fn publish(self, model: &str) -> Result<()> {
        replace_file(&self.folder.join(MARKER), |_| Ok(()))?;
        let swap = |table: &str| {
            let (new, place) = (self.path().join(table), self.folder.join(table));
            fs::create_dir_all(&new)?;
            if place.exists() {
                rename_durably(&place, &self.path().join(format!("old-{table}")))?;
            }
            rename_durably(&new, &place)
        };
        [EVENTS, INSTANCES].into_iter().try_for_each(swap).map_err(Error::io("write", &self.folder))?;
        replace_file(&self.folder.join(MODEL), |out| out.write_all(model.as_bytes()))
    }
}

/// The first file below `folder` that is not hidden, and not one of an earlier lake's parts.
fn foreign_file(folder: &Path, is_lake: bool) -> io::Result<Option<PathBuf>> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        let found = match entry.file_type()?.is_dir() {
            _ if name.to_string_lossy().starts_with('.') => None,
            true if is_lake => foreign_file(&entry.path(), is_lake)?,
            _ => (!is_lake || name != PART).then(|| entry.path()),
        };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}
