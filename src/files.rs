//! Names of files, and writing one so that a failure never leaves half of it in place of the old one.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use crate::error::{Error, Result, is_in_use};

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
        let mut draft = draft.into_temp_path();
        rename_durably(&draft, &target)?;
        draft.disable_cleanup(true);
        Ok(outcome)
    };
    attempt().map_err(Error::io("write", path))
}

pub(crate) fn rename_durably(from: &Path, to: &Path) -> io::Result<()> {
    patiently(|| fs::rename(from, to)).map(|()| sync_folder_of(to))
}

/// Windows refuses to replace a file that a reader or a virus scanner has open, which is mostly for a moment.
pub(crate) fn patiently<T>(attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let mut pauses = (0..10).map(|doublings| Duration::from_millis(2 << doublings));
    loop {
        match attempt() {
            Err(error)
                if (is_in_use(&error) || (cfg!(windows) && error.kind() == io::ErrorKind::PermissionDenied))
                    && let Some(pause) = pauses.next() =>
            {
                std::thread::sleep(pause)
            }
            outcome => return outcome,
        }
    }
}

/// Removes what it can of a folder's files. Windows keeps those that a reader has mapped, until a later try.
pub(crate) fn clear_folder(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            true => clear_folder(&entry.path()),
            false => _ = fs::remove_file(entry.path()),
        }
    }
}

/// A name that every system takes for a file, and that no engine takes for a hidden one, a partition or a pattern.
pub(crate) fn portable_name(name: &str) -> String {
    const MOST_BYTES: usize = 120;
    let is_unfit = |c: char| c.is_control() || r#"/\:*?"<>|=%[]{}"#.contains(c);
    let name = name[..name.floor_char_boundary(MOST_BYTES)].replace(is_unfit, "-");
    let name = name.trim_start_matches(['.', '_', ' ']).trim_end_matches(['.', ' ']);
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_uppercase();
    let is_port = |kind: &str| {
        stem.strip_prefix(kind).is_some_and(|rest| rest.chars().count() == 1 && rest.chars().all(char::is_numeric))
    };
    let is_device = ["", "CON", "PRN", "AUX", "NUL"].contains(&stem.as_str()) || is_port("COM") || is_port("LPT");
    if is_device { format!("the {name}").trim_end().to_owned() } else { name.to_owned() }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a new name last through a power cut. Some file systems have no way to, which is no failure.
fn sync_folder_of(file: &Path) {
    let _ = open_folder(folder_of(file)).and_then(|folder| folder.sync_all());
}

#[cfg(not(windows))]
fn open_folder(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

#[cfg(windows)]
fn open_folder(folder: &Path) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;
    const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
    File::options().write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(folder)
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
    fn a_portable_name_is_no_device_path_or_hidden_file() {
        let names = ["order", "../a:b", "con", "Com1.x", "compare", "_x=1. ", "..", "Bestellung Größe"];
        let portable = ["order", "-a-b", "the con", "the Com1.x", "compare", "x-1", "the", "Bestellung Größe"];
        assert_eq!(names.map(portable_name), portable);
    }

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
