//! Names of files, and writing one so that a failure never leaves half of it in place of the old one.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::error::{Error, Result};

/// The file that makes a folder an archive.
pub(crate) const DATABASE_FILE: &str = "archive.sqlite";

/// Writes beside `path`, then renames over it.
pub(crate) fn replace_file<T>(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<T>) -> Result<T> {
    let attempt = || {
        // Links are followed, and a device or pipe is written in place: neither may be renamed over.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let existing = fs::metadata(&target).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return write_buffered(&File::create(&target)?, write);
        }
        // Made like any new file, since temporary files are otherwise private to their owner.
        let draft = tempfile::Builder::new().make_in(folder_of(&target), |path| File::create_new(path))?;
        if let Some(existing) = existing {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        let outcome = write_buffered(draft.as_file(), write)?;
        draft.as_file().sync_all()?;
        draft.persist(&target)?;
        sync_folder_of(&target);
        Ok(outcome)
    };
    attempt().map_err(Error::io("write", path))
}

pub(crate) fn rename_durably(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to).map(|()| sync_folder_of(to))
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a new name last through a power cut. Windows and some file systems have no way to, which is no failure.
fn sync_folder_of(file: &Path) {
    let _ = File::open(folder_of(file)).and_then(|folder| folder.sync_all());
}

fn write_buffered<T>(file: &File, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<T>) -> io::Result<T> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    let outcome = write(&mut out)?;
    out.flush()?;
    Ok(outcome)
}

/// The extension in lower case, without its dot.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("table.csv");
        fs::write(&path, "old").unwrap();
        let outcome: Result<()> = replace_file(&path, |out| {
            out.write_all(b"half")?;
            Err(io::Error::other("broken"))
        });
        assert!(outcome.is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
