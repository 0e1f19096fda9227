//! Finds the event files in a folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::lake;
use crate::error::{Error, Result};
use crate::files::{DATABASE_FILE, extension};
use crate::sorting::Arrange;

/// What Spark, Hadoop, a Mac and we leave beside the data.
const MARKERS: [&str; 8] =
    ["_SUCCESS", "_metadata", "_common_metadata", "_committed_", "_started_", "_temporary", "__MACOSX", lake::MARKER];
/// What Windows leaves there.
const WINDOWS_FILES: [&str; 4] = ["Thumbs.db", "desktop.ini", "$RECYCLE.BIN", "System Volume Information"];
/// SQLite reads these itself, together with their database.
const JOURNALS: [&str; 3] = ["-wal", "-shm", "-journal"];

/// False for what lies beside event files: hidden files, locks, markers, journals, archives and models.
pub(super) fn is_event_file(name: &str) -> bool {
    let extension = extension(Path::new(name));
    !name.starts_with(['.', '~'])
        && !MARKERS.iter().any(|marker| name.starts_with(marker) && extension.is_empty())
        && !WINDOWS_FILES.iter().any(|own| own.eq_ignore_ascii_case(name))
        && !JOURNALS.iter().any(|ending| extension.ends_with(ending))
        && !["ecloud", "toml"].contains(&extension.as_str())
}

/// The files in a folder and below it that may hold events, by name. A folder below that cannot be listed is noted in `unlisted`.
pub(crate) fn event_files(folder: &Path, unlisted: &mut Vec<Error>) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut entries: Vec<_> =
        fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(Error::io("list", folder))?;
    entries.arrange_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        let is_derived = entry.file_name() == lake::INSTANCES && folder.join(lake::MARKER).exists();
        if is_derived || !is_event_file(&entry.file_name().to_string_lossy()) || path.join(DATABASE_FILE).exists() {
            continue;
        }
        // A link to a folder is not followed, since it may lead in a circle.
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            event_files(&path, unlisted).map_or_else(|error| unlisted.push(error), |found| files.extend(found));
        } else if path.is_file() {
            files.push(path);
        }
    }
    Ok(files)
}
