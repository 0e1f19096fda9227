//! Finds a consistent snapshot of an archive, whatever state its indexes are in and whoever else is writing.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use super::folder;
use crate::error::{Error, Result};
use crate::files::DATABASE_FILE;
use crate::import::Pipeline;
use crate::index::{Indexes, Snapshot};
use crate::progress::Progress;
use crate::store::Store;

/// How long a reader waits for a writer that is rebuilding the indexes.
const PATIENCE: Duration = Duration::from_secs(60);

/// What the last commit has left of the indexes.
pub(super) enum Saved {
    /// They may be behind the store.
    Usable(Box<Snapshot>),
    /// None, or those of another version, or of the store before it was rewritten.
    Outdated,
    Damaged,
}

pub(super) fn saved(path: &Path, verifies_all: bool) -> Result<Saved> {
    let (indexes, outline) = Indexes::load(path, verifies_all).unzip();
    // Opened even without indexes, so that a foreign or newer database is refused before anything is written.
    let store = Store::open(path, outline, indexes.as_ref().map_or(0, |indexes| indexes.events))?;
    Ok(match indexes {
        None if Indexes::is_saved(path) => Saved::Damaged,
        Some(indexes) if store.knows_outline && indexes.events == store.len() => {
            Saved::Usable(Snapshot::new(store, indexes).into())
        }
        _ => Saved::Outdated,
    })
}

pub(super) fn is_current(snapshot: &Snapshot) -> bool {
    !snapshot.store.is_partial
        && snapshot.store.model_text().is_ok_and(|text| text == snapshot.model().text)
        && snapshot.store.has_work_due().is_ok_and(|is_due| !is_due)
}

pub(super) fn open(path: &Path, progress: &Progress) -> Result<Snapshot> {
    folder::require_archive(path)?;
    match open_in_place(path, progress) {
        // The place is read-only, or its disk is full.
        Err(error @ (Error::Io { .. } | Error::Storage(_))) => {
            let _lock = folder::try_lock(path);
            let snapshot = rebuilt_copy(path, progress).map_err(|_| error)?;
            snapshot.store.forbid_writing().map(|()| snapshot)
        }
        other => other,
    }
}

fn open_in_place(path: &Path, progress: &Progress) -> Result<Snapshot> {
    let began = Instant::now();
    loop {
        let usable = match saved(path, false)? {
            Saved::Usable(snapshot) if is_current(&snapshot) => return Ok(*snapshot),
            Saved::Usable(snapshot) => Some(*snapshot),
            Saved::Outdated | Saved::Damaged => None,
        };
        match (folder::try_lock(path)?, usable) {
            (Some(_lock), _) => return Pipeline::open(path)?.into_snapshot(progress),
            // While another process imports, the last state that it finished is the consistent one.
            (None, Some(snapshot)) => return Ok(snapshot),
            (None, None) if began.elapsed() > PATIENCE => return Err(folder::busy(path)),
            (None, None) => {
                progress.begin("Waiting for another program to finish the indexes", 0);
                progress.check()?;
                std::thread::sleep(Duration::from_millis(100));
            }
        }
    }
}

/// Builds all indexes afresh beside a temporary copy of the database, which lives as long as the snapshot.
pub(super) fn rebuilt_copy(path: &Path, progress: &Progress) -> Result<Snapshot> {
    let copy = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
    progress.begin("Making a temporary copy", 0);
    for name in
        [DATABASE_FILE.to_owned(), format!("{DATABASE_FILE}-journal")].iter().filter(|name| path.join(name).exists())
    {
        // Not `fs::copy`, which would make the copy read-only too.
        let write = |mut from| std::io::copy(&mut from, &mut fs::File::create(copy.path().join(name))?);
        fs::File::open(path.join(name))
            .and_then(write)
            .map_err(Error::io("make a temporary copy of", &path.join(name)))?;
    }
    let mut snapshot = Pipeline::open(copy.path())?.into_snapshot(progress)?;
    snapshot.copy = Some(copy);
    Ok(snapshot)
}
