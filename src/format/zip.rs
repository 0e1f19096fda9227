//! Zip files, whose members are sources of their own.

use std::io::{self, BufReader, Read};

use zip::ZipArchive;

use super::Source;
use super::source::{is_event_file, most_unpacked, too_much_unpacked};
use crate::error::{Error, Result};
use crate::progress::Progress;

impl Source {
    /// The members of a zip file by name, or the source itself if it is none. A workbook counts as none.
    pub(crate) fn members(&self, progress: &Progress) -> Result<Vec<Self>> {
        let mut magic = [0; 4];
        if self.open(&Progress::default(), "")?.read_exact(&mut magic).is_err() || magic != *b"PK\x03\x04" {
            return Ok(vec![self.clone()]);
        }
        let refuse = |problem: String| Error::input(self.name(), None, problem);
        let damaged = |error| {
            refuse(format!(
                "this zip file cannot be read ({error}). Unpack it with another program, and import its files"
            ))
        };
        let file = self.as_plain_file()?.open_file()?;
        let packed = file.metadata().map_or(0, |metadata| metadata.len());
        let mut zip = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        let unpacked = zip.decompressed_size().map_or(0, |size| size.min(u64::MAX.into()) as u64);
        let (mut allowance, too_large) = (most_unpacked(packed), || refuse(too_much_unpacked()));
        if unpacked > allowance {
            return Err(too_large());
        }
        if zip.index_for_name("[Content_Types].xml").is_some() || zip.index_for_name("mimetype").is_some() {
            return Ok(vec![self.clone()]);
        }
        let mut members = Vec::new();
        progress.begin(format!("Unpacking {}", self.short_name()), unpacked);
        for index in 0..zip.len() {
            progress.check()?;
            let mut member = zip.by_index(index).map_err(damaged)?;
            let name = member.name().map_err(damaged)?.into_owned();
            if member.is_file() && name.split('/').all(is_event_file) {
                let mut size = 0;
                let copy = Self::spooled(&format!("{}/{name}", self.name()), |copy| {
                    io::copy(&mut member.by_ref().take(allowance), copy).map(|copied| size = copied)
                });
                members.push(copy?);
                allowance = allowance.checked_sub(size).filter(|left| *left > 0).ok_or_else(too_large)?;
                progress.advance(size);
            }
        }
        members.sort_by(|a, b| a.name().cmp(b.name()));
        if members.is_empty() {
            Err(refuse("this zip file holds no event files. Choose another".into()))
        } else {
            Ok(members)
        }
    }
}
