//! The file that holds pages. It only ever grows, so whoever has it open keeps seeing the same pages.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tantivy::Directory;
use tantivy::directory::MmapDirectory;
use xxhash_rust::xxh3::xxh3_64;

use super::Pages;
use super::page::Extent;
use crate::error::{Error, Result};
use crate::parallel::ParMap;

const PREFIX: &str = "pages-";
/// Outdated pages may take a quarter of what the others do, and this much more, before a new file is begun.
const SPARE_BYTES: usize = 256 << 10;
/// Pages are packed this many at a time, which bounds the bytes in flight.
const RUN: usize = 256;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct PageFile {
    /// Empty until the first save.
    name: String,
    length: usize,
}

impl PageFile {
    /// Gives deserialized pages their bytes. `None` if any is missing or altered.
    pub fn load(&self, folder: &Path, pages: Pages<'_>) -> Option<()> {
        let file = MmapDirectory::open(folder).ok()?.open_read(self.name.as_ref()).ok()?.read_bytes().ok()?;
        pages.into_par_iter().try_for_each(|page| {
            let Extent { start, length, checksum } = page.stored().extent?;
            (xxh3_64(file.get(start..start + length)?) == checksum)
                .then(|| page.stored().bytes = Some(file.slice(start..start + length)))
        })
    }

    /// Makes the changed pages durable, or all of them in a new file once this one holds too much that is outdated.
    pub fn save(&mut self, folder: &Path, mut pages: Pages<'_>) -> Result<()> {
        let kept: usize = pages.iter_mut().filter_map(|page| page.stored().extent).map(|extent| extent.length).sum();
        // An interrupted save may have left bytes at the end.
        let found =
            fs::metadata(folder.join(&self.name)).ok().filter(fs::Metadata::is_file).map(|file| file.len() as usize);
        match found.filter(|found| (self.length..=kept + kept / 4 + SPARE_BYTES).contains(found)) {
            Some(found) => {
                self.length = found;
                pages.retain_mut(|page| page.stored().extent.is_none());
            }
            None => *self = Self { name: format!("{PREFIX}{:016x}", fastrand::u64(..)), length: 0 },
        }
        let path = folder.join(&self.name);
        self.append(&path, pages).map_err(Error::io("write", &path))
    }

    fn append(&mut self, path: &Path, mut pages: Pages<'_>) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 18, File::options().create(true).append(true).open(path)?);
        for run in pages.chunks_mut(RUN) {
            let packed: Vec<Vec<u8>> = run.iter_mut().par_map(|page| page.pack()).collect();
            for (page, bytes) in run.iter_mut().zip(packed) {
                out.write_all(&bytes)?;
                page.stored().extent =
                    Some(Extent { start: self.length, length: bytes.len(), checksum: xxh3_64(&bytes) });
                self.length += bytes.len();
            }
        }
        out.into_inner()?.sync_all()
    }

    /// Once nothing names them, along with the drafts that a crash has left. Windows keeps one that a reader has open, until the next try.
    pub fn remove_earlier_files(&self, folder: &Path) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry
                .file_name()
                .to_str()
                .is_some_and(|name| (name.starts_with(PREFIX) || name.starts_with(".tmp")) && name != self.name)
            {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
