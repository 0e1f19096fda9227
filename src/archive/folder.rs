//! The archive's folder and its lock.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::files::DATABASE_FILE;
use crate::index::DERIVED_FOLDER;
use crate::store::DRAFT_FILE;

const LOCK_FILE: &str = "writer.lock";

pub(super) fn is_archive(path: &Path) -> bool {
    path.join(DATABASE_FILE).is_file()
}

pub(super) fn require_archive(path: &Path) -> Result<()> {
    match path {
        _ if is_archive(path) => Ok(()),
        _ if path.join(DERIVED_FOLDER).is_dir() && path.join(LOCK_FILE).exists() => {
            Err(Error::Damaged(format!("its {DATABASE_FILE} is missing")))
        }
        _ if path.exists() => Err(Error::archive(
            path,
            "this is not an archive. Import event files into one first, and name the archive before the query",
        )),
        _ => Err(Error::archive(path, "there is no such archive. Check the path, or create it by importing a file")),
    }
}

/// Makes the folder for a new archive. One that holds anything else is never used.
pub(super) fn prepare(path: &Path) -> Result<()> {
    if path.is_file() {
        return Err(Error::archive(
            path,
            "this is a file, not an archive. Name the archive first, such as events.ecloud, then the files to import",
        ));
    }
    fs::create_dir_all(path).map_err(Error::io("create", path))?;
    let mut entries = fs::read_dir(path).map_err(Error::io("list", path))?.flatten();
    // File managers leave the last two in any folder that they have shown.
    let is_harmless = |entry: &fs::DirEntry| {
        [LOCK_FILE, DRAFT_FILE, ".DS_Store", "desktop.ini"].iter().any(|name| entry.file_name() == *name)
    };
    if !is_archive(path) && !entries.all(|entry| is_harmless(&entry)) {
        return Err(Error::archive(
            path,
            "this folder holds other files and is not an archive. Choose a new name, such as events.ecloud",
        ));
    }
    Ok(())
}

/// The right to write, until the file is dropped or the process dies. `None` while someone else has it.
pub(super) fn try_lock(path: &Path) -> Result<Option<File>> {
    // One who may only read still has to know whether someone else is writing.
    let file = open_lock(path).or_else(|error| File::open(path.join(LOCK_FILE)).map_err(|_| error));
    let file = file.map_err(Error::io("write in", path))?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(Error::io("lock", path)(cause)),
    }
}

/// Waits a moment, since a reader takes the lock to bring the indexes up to date.
pub(super) fn wait_for_lock(path: &Path) -> Result<File> {
    for _ in 0..20 {
        match try_lock(path)? {
            Some(lock) => return Ok(lock),
            None => std::thread::sleep(Duration::from_millis(50)),
        }
    }
    Err(busy(path))
}

fn open_lock(path: &Path) -> std::io::Result<File> {
    // Windows cannot lock a file that is open only for appending.
    File::options().create(true).read(true).append(true).open(path.join(LOCK_FILE))
}

pub(super) fn is_read_only(path: &Path) -> bool {
    open_lock(path).is_err()
}

pub(super) fn busy(path: &Path) -> Error {
    Error::archive(path, "another import or `follow` is writing to this archive. Try again when it is done")
}
