//! A file that holds pages. It only ever grows, so whoever has it open keeps seeing the same pages.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tantivy::Directory;
use tantivy::directory::{MmapDirectory, OwnedBytes};

use super::{Pages, damage};
use crate::error::{Error, Result};
use crate::parallel::ParMap;
use crate::tuning::PAGE_SIZE;

/// Outdated pages may take a quarter of what the others do, and this much more, before a new file is begun.
const SPARE_BYTES: usize = 256 << 10;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PageFile {
    /// What it holds, a dash, and then a number by chance.
    pub name: String,
    length: usize,
    /// As it was when the file was last written. `None` until then.
    modified: Option<SystemTime>,
}

impl PageFile {
    /// Nothing is written yet.
    pub fn new(kind: &str) -> Self {
        Self { name: format!("{kind}-{:016x}", fastrand::u64(..)), length: 0, modified: None }
    }

    /// Gives deserialized pages their bytes. `None` if any is missing, or is found to be altered.
    pub fn load(&self, folder: &Path, mut pages: Pages<'_>, verifies_all: bool) -> Option<()> {
        self.map(folder, &mut pages).ok()?;
        let (path, is_small) = (folder.join(&self.name), self.length <= PAGE_SIZE.get() << 9);
        let found = fs::metadata(&path).ok()?;
        // A file that is longer is being written.
        let was_touched = found.len() == self.length as u64 && found.modified().ok() != self.modified;
        if verifies_all || is_small || was_touched || !damage::is_lazy() {
            let mut verdicts = pages.into_iter().par_map(|page| page.sealed().is_some_and(|sealed| sealed.verify()));
            verdicts.all(|is_sound| is_sound).then_some(())?;
        }
        if let Some(modified) = self.modified.filter(|_| was_touched && !is_small) {
            // It was only copied. This spares the next opening the same work, where the place can be written.
            let _ = File::options().append(true).open(path).and_then(|file| file.set_modified(modified));
        }
        Some(())
    }

    /// Writes the pages that have not changed since the last spill, which frees their memory. It commits nothing.
    pub fn spill(&mut self, folder: &Path, mut pages: Pages<'_>) -> Result<()> {
        pages.retain_mut(|page| !page.take_warmth());
        let file = self.write(folder, pages, usize::MAX)?;
        // This only spares the next save the wait.
        std::thread::spawn(move || file.sync_all());
        Ok(())
    }

    /// Makes the changed pages durable, or all of them in a new file once this one holds too much that is outdated.
    pub fn save(&mut self, folder: &Path, mut pages: Pages<'_>) -> Result<()> {
        let written = pages.iter_mut().filter_map(|page| page.sealed()).filter(|sealed| sealed.start.is_some());
        let kept: usize = written.map(|sealed| sealed.length).sum();
        self.write(folder, pages, kept + kept / 4 + SPARE_BYTES)?
            .sync_all()
            .map_err(Error::io("write", &folder.join(&self.name)))
    }

    fn write(&mut self, folder: &Path, mut pages: Pages<'_>, most_bytes: usize) -> Result<File> {
        pages.iter_mut().filter_map(|page| page.sealed().is_none().then_some(page)).par_for_each(|page| page.seal());
        // An interrupted save may have left bytes at the end.
        let found = fs::metadata(folder.join(&self.name)).map_or(0, |file| file.len() as usize);
        if (self.length..=most_bytes).contains(&found) {
            self.length = found;
        } else {
            *self = Self::new(self.name.split('-').next().unwrap_or_default());
            pages.iter_mut().filter_map(|page| page.sealed()).for_each(|sealed| sealed.start = None);
        }
        let path = folder.join(&self.name);
        self.append(&path, &mut pages)
            .and_then(|file| self.map(folder, &mut pages).map(|()| file))
            .map_err(Error::io("write", &path))
    }

    fn append(&mut self, path: &Path, pages: &mut Pages<'_>) -> io::Result<File> {
        let mut out = BufWriter::with_capacity(1 << 20, File::options().create(true).append(true).open(path)?);
        for sealed in pages.iter_mut().filter_map(|page| page.sealed()).filter(|sealed| sealed.start.is_none()) {
            out.write_all(&sealed.bytes)?;
            sealed.start = Some(self.length);
            self.length += sealed.length;
        }
        let file = out.into_inner()?;
        self.modified = file.metadata()?.modified().ok();
        Ok(file)
    }

    /// All pages go over to one mapping, since the system allows only so many.
    fn map(&self, folder: &Path, pages: &mut Pages<'_>) -> io::Result<()> {
        let file = MmapDirectory::open(folder).map_err(io::Error::other)?.open_read(self.name.as_ref());
        let bytes: OwnedBytes = file.map_err(io::Error::other)?.read_bytes()?;
        for sealed in pages.iter_mut().filter_map(|page| page.sealed()) {
            let range = sealed.start.map(|start| start..start + sealed.length).filter(|own| own.end <= bytes.len());
            sealed.bytes = bytes.slice(range.ok_or(io::ErrorKind::UnexpectedEof)?);
        }
        Ok(())
    }
}
