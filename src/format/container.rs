//! Files that hold several sources: zip, tar, databases and workbooks.

use std::io::{self, BufReader, Read};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use zip::ZipArchive;

use super::folder::is_event_file;
use super::packing::{most_unpacked, too_much_unpacked};
use super::signature::Signature;
use super::{Source, ocel, sqlite, workbook};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::sorting::Arrange;

/// A zip can hold itself.
const DEEPEST_CONTAINER: usize = 8;

/// A file in a bundle of logs that was not read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// With the folder or the container in which it lies.
    pub file: String,
    /// Why it was not.
    pub reason: String,
}

impl LeftOut {
    pub(crate) fn new(file: &str, reason: &str) -> Self {
        Self { file: file.to_owned(), reason: reason.to_owned() }
    }
}

impl Source {
    /// The members of a zip or tar by name, nested ones too, and the tables of a database. Anything else is its own.
    pub(crate) fn members(&self, left_out: &mut Vec<LeftOut>, progress: &Progress) -> Result<Vec<Self>> {
        Unpacker { progress, left_out, allowance: most_unpacked(self.size()), depth: 0 }.members(self)
    }

    /// One source for each table in this one: each member of a zip or tar, each table of a SQLite database, and each
    /// layout of sheets in a workbook. Sheets with the same header stay together, under the name of the first.
    pub fn tables(&self, progress: &Progress) -> Result<Vec<Self>> {
        Ok(self.members(&mut Vec::new(), progress)?.iter().flat_map(Self::own_tables).collect())
    }

    /// The tables of one member.
    pub(crate) fn own_tables(&self) -> Vec<Self> {
        // A workbook that cannot be read is reported when it is imported, and does not cost the other members.
        self.sheet_layouts().ok().filter(|parts| parts.len() > 1).unwrap_or_else(|| vec![self.clone()])
    }

    fn sheet_layouts(&self) -> Result<Vec<Self>> {
        if !self.parts.is_empty() || !matches!(self.signature()?, Some(Signature::Zip | Signature::Compound)) {
            return Ok(Vec::new());
        }
        let file = self.as_plain_file()?;
        Ok(workbook::layouts(&file)?.into_iter().map(|sheets| file.narrowed(sheets)).collect())
    }
}

struct Unpacker<'a> {
    progress: &'a Progress,
    left_out: &'a mut Vec<LeftOut>,
    /// How many more bytes may be unpacked, at all depths together.
    allowance: u64,
    depth: usize,
}

impl Unpacker<'_> {
    fn members(&mut self, source: &Source) -> Result<Vec<Source>> {
        let refuse = |problem: &str| Error::input(source.name(), None, problem);
        let mut members = match source.signature()?.filter(|_| source.parts.is_empty()) {
            Some(Signature::Zip | Signature::Tar) if self.depth == DEEPEST_CONTAINER => {
                return Err(refuse(&format!("it lies in {DEEPEST_CONTAINER} other containers. Unpack them yourself")));
            }
            Some(Signature::Zip) => match self.zip_members(source)? {
                Some(members) => members,
                None => return Ok(vec![source.clone()]),
            },
            Some(Signature::Tar) => self.tar_members(source)?,
            Some(Signature::Sqlite) => return database_tables(&source.as_plain_file()?),
            _ => return Ok(vec![source.clone()]),
        };
        if members.is_empty() {
            return Err(refuse("it holds no event files. Choose another"));
        }
        members.arrange_by(|a, b| a.name().cmp(b.name()));
        self.depth += 1;
        let nested: Result<Vec<_>> = members.iter().map(|member| self.nested_members(member)).collect();
        self.depth -= 1;
        Ok(nested?.concat())
    }

    /// A damaged member costs only itself.
    fn nested_members(&mut self, member: &Source) -> Result<Vec<Source>> {
        match self.members(member) {
            Err(Error::Input { file, problem, .. }) if self.allowance > 0 => {
                Ok(vec![Source::unreadable(&file, problem)])
            }
            outcome => outcome,
        }
    }

    /// `None` for a workbook.
    fn zip_members(&mut self, source: &Source) -> Result<Option<Vec<Source>>> {
        let damaged = |error| {
            let advice = "Unpack it with another program, and import its files";
            Error::input(source.name(), None, format!("this zip file cannot be read ({error}). {advice}"))
        };
        let mut zip = ZipArchive::new(BufReader::new(source.as_plain_file()?.open_file()?)).map_err(damaged)?;
        let unpacked = zip.decompressed_size().map_or(0, |size| size.min(u64::MAX.into()) as u64);
        if unpacked > self.allowance {
            return Err(Error::input(source.name(), None, too_much_unpacked()));
        }
        if zip.index_for_name("[Content_Types].xml").is_some() || zip.index_for_name("mimetype").is_some() {
            return Ok(None);
        }
        let mut members = Vec::new();
        self.progress.begin(format!("Unpacking {}", source.short_name()), unpacked);
        for index in 0..zip.len() {
            let member = zip.by_index(index).map_err(damaged)?;
            let (name, size) = (member.name().map_err(damaged)?.into_owned(), member.size());
            if member.is_file() {
                let changed = member.last_modified().and_then(zip_time);
                members.extend(self.take_out(source, &name, changed, member)?);
            }
            self.progress.advance(size);
        }
        Ok(Some(members))
    }

    /// A tar that breaks off keeps the members before the break, and gets one more that tells of it.
    fn tar_members(&mut self, source: &Source) -> Result<Vec<Source>> {
        let damaged = |error: io::Error| {
            let problem = match error.kind() {
                io::ErrorKind::OutOfMemory => error.to_string(),
                _ => format!("this tar file is cut off or damaged ({error}). Get a sound copy of it"),
            };
            Source::unreadable(source.name(), problem)
        };
        let mut tar = tar::Archive::new(source.open(self.progress, "Unpacking")?);
        let mut members = Vec::new();
        for entry in tar.entries().map_err(Error::io("read", source.name().as_ref()))? {
            match entry {
                Ok(entry) if entry.header().entry_type().is_file() => {
                    let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                    let age = entry.header().mtime().ok().filter(|seconds| *seconds > 0).map(Duration::from_secs);
                    let changed = age.and_then(|age| SystemTime::UNIX_EPOCH.checked_add(age));
                    members.extend(self.take_out(source, &name, changed, entry)?);
                }
                Ok(_) => {}
                Err(error) => {
                    members.push(damaged(error));
                    break;
                }
            }
        }
        Ok(members)
    }

    /// Copies a member to a temporary file, unless it is empty or no event file. Its date tells the year of a syslog.
    fn take_out(
        &mut self,
        container: &Source,
        path: &str,
        changed: Option<SystemTime>,
        content: impl Read,
    ) -> Result<Option<Source>> {
        self.progress.check()?;
        let steps: Vec<&str> = path.split('/').filter(|step| !["", ".", ".."].contains(step)).collect();
        let name = format!("{}/{}", container.name(), steps.join("/"));
        if !steps.iter().copied().all(is_event_file) {
            self.left_out.push(LeftOut::new(&name, "it is hidden, or a marker, a journal or a model"));
            return Ok(None);
        }
        let mut content = Guarded { bytes: content.take(self.allowance), fault: None };
        let mut copy = Source::spooled(&name, |copy| {
            io::copy(&mut content, copy)?;
            changed.map_or(Ok(()), |changed| copy.as_file().set_modified(changed))
        })?;
        copy.is_found = true;
        self.allowance = content.bytes.limit();
        match content.fault {
            _ if self.allowance == 0 => Err(Error::input(container.name(), None, too_much_unpacked())),
            Some(fault) => {
                Ok(Some(Source::unreadable(&name, format!("it cannot be unpacked ({fault}). Get a sound copy of it"))))
            }
            None if copy.size() == 0 => {
                self.left_out.push(LeftOut::new(&name, "the file is empty"));
                Ok(None)
            }
            None => Ok(Some(copy)),
        }
    }
}

/// Keeps a fault in a member apart from one in writing its copy.
struct Guarded<R> {
    bytes: R,
    fault: Option<io::Error>,
}

impl<R: Read> Read for Guarded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.bytes.read(buffer).map_err(|fault| self.fault = Some(fault)).unwrap_or(0))
    }
}

/// `None` for 1980, which a zip says when it knows no date.
fn zip_time(time: zip::DateTime) -> Option<SystemTime> {
    let date = jiff::civil::Date::new(time.year() as i16, time.month() as i8, time.day() as i8).ok()?;
    let midnight = jiff::tz::TimeZone::UTC.to_timestamp(date.at(0, 0, 0, 0)).ok()?;
    midnight.try_into().ok().filter(|_| date.year() > 1980)
}

fn database_tables(file: &Source) -> Result<Vec<Source>> {
    let tables = sqlite::table_names(file)?;
    if ocel::is_ocel_database(&tables) {
        return Ok(vec![file.clone()]);
    }
    let filled = sqlite::filled_tables(file, tables)?;
    if filled.is_empty() {
        return Err(Error::input(file.name(), None, "this database has no table with rows. Choose another"));
    }
    Ok(filled.into_iter().map(|table| file.narrowed(vec![table])).collect())
}
