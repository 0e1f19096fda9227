//! Which files to follow: those named, their rotated forms, and those in named folders.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use file_id::FileId;

use super::intake::Intake;
use crate::error::{Error, Result};
use crate::format::event_files;
use crate::sorting::Arrange;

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
    /// Fails if there is nothing to follow at `path`.
    pub fn check(path: &Path) -> Result<()> {
        match path.is_dir() || !rotated_forms(path).is_empty() {
            true => Ok(()),
            false if path.exists() && !path.is_file() => Err(Error::input(
                &path.display().to_string(),
                None,
                "this is no file or folder. Pipe it in, and follow `-`",
            )),
            false => fs::File::open(path).map(drop).map_err(Error::io("read", path)),
        }
    }

    /// Rotated forms count from the first whose beginning the archive has.
    pub fn new(path: &Path, intake: &Intake) -> Self {
        if path.is_dir() {
            return Self::Folder(path.to_owned());
        }
        let since = match rotated_forms(path).into_iter().find(|form| intake.has_beginning_of(&form.path)) {
            Some(first_known) => first_known.stamp.modified,
            // What was followed last has been rotated out of existence, so all that is left came after it.
            None if intake.has_source_named(path) && !intake.has_beginning_of(path) => SystemTime::UNIX_EPOCH,
            None => SystemTime::now(),
        };
        Self::File { path: path.to_owned(), since }
    }

    /// Older files first. Folders below that cannot be listed are passed over, with an error each in `unlisted`.
    pub fn look(&self, unlisted: &mut Vec<Error>) -> Result<Vec<Sighting>> {
        Ok(match self {
            Self::Folder(folder) => by_age(event_files(folder, unlisted)?),
            Self::File { path, since } => {
                let rotated = rotated_forms(path).into_iter().filter(|form| form.stamp.modified >= *since);
                rotated.chain(Sighting::of(path.clone())).collect()
            }
        })
    }
}

fn by_age(paths: impl IntoIterator<Item = PathBuf>) -> Vec<Sighting> {
    let mut sightings: Vec<Sighting> = paths.into_iter().filter_map(Sighting::of).collect();
    sightings.arrange_by_key(|sighting| sighting.stamp.modified);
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
