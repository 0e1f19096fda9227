//! Which files to follow: those named, their rotated forms, and those in named folders.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use file_id::FileId;

use crate::error::{Error, Result};
use crate::format::event_files;

/// Changes whenever a file is written to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    pub modified: SystemTime,
    pub length: u64,
}

/// A file as it is now. Its id stays through a change of name.
pub(super) struct Sighting {
    pub path: PathBuf,
    pub id: FileId,
    pub stamp: Stamp,
}

impl Sighting {
    pub fn of(path: PathBuf) -> Option<Self> {
        let metadata = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
        let stamp = Stamp { modified: metadata.modified().ok()?, length: metadata.len() };
        Some(Self { id: file_id::get_file_id(&path).ok()?, stamp, path })
    }
}

pub(super) enum Watched {
    Folder(PathBuf),
    /// Rotated forms that were last written before `since` are from before the following.
    File {
        path: PathBuf,
        since: SystemTime,
    },
}

impl Watched {
    /// `is_known` says whether the archive has the beginning of a file. Rotated forms count from the first that it has.
    pub fn new(path: &Path, is_known: impl Fn(&Path) -> bool) -> Result<Self> {
        let rotated = rotated_forms(path);
        if path.is_dir() {
            return Ok(Self::Folder(path.to_owned()));
        }
        if rotated.is_empty() {
            fs::File::open(path).map_err(Error::io("read", path))?;
        }
        let first_known = rotated.iter().find(|form| is_known(&form.path));
        Ok(Self::File {
            path: path.to_owned(),
            since: first_known.map_or_else(SystemTime::now, |form| form.stamp.modified),
        })
    }

    /// Older files first.
    pub fn look(&self) -> Result<Vec<Sighting>> {
        Ok(match self {
            Self::Folder(folder) => by_age(event_files(folder)?),
            Self::File { path, since } => {
                let rotated = rotated_forms(path).into_iter().filter(|form| form.stamp.modified >= *since);
                rotated.chain(Sighting::of(path.clone())).collect()
            }
        })
    }
}

fn by_age(paths: impl IntoIterator<Item = PathBuf>) -> Vec<Sighting> {
    let mut sightings: Vec<Sighting> = paths.into_iter().filter_map(Sighting::of).collect();
    sightings.sort_by_key(|sighting| sighting.stamp.modified);
    sightings
}

/// Such as `app.log.1`, `app.log.2.gz` and `app.log-20240301`.
fn rotated_forms(path: &Path) -> Vec<Sighting> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_form = |other: &str| {
        let suffix = other.strip_prefix(&*name).and_then(|rest| rest.strip_prefix(['.', '-', '_']));
        suffix.is_some_and(|suffix| suffix.starts_with(|c: char| c.is_ascii_digit()))
    };
    let entries = fs::read_dir(path.with_file_name(".")).into_iter().flatten().flatten().map(|entry| entry.file_name());
    by_age(entries.filter(|other| is_form(&other.to_string_lossy())).map(|other| path.with_file_name(other)))
}
