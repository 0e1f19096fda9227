//! Something to import, which can be read from its start any number of times.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::{NamedTempFile, TempPath};

use super::folder::event_files;
use super::packing::{PACKED_EXTENSIONS, Packing};
use super::signature::{SIGNATURE_BYTES, Signature};
use crate::error::{Error, Result};
use crate::files::extension;
use crate::progress::Progress;

pub(super) type Bytes = Box<dyn Read + Send>;

/// A file, a stream or embedded bytes that hold events, plain or compressed.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    content: Content,
    /// Bytes beyond this many are not read.
    length: u64,
    /// The table of a database, or the sheets of a workbook, that this source stands for. Empty for the whole file.
    pub(super) parts: Vec<String>,
    /// The only row groups of a Parquet file that are read, if not all.
    pub(super) row_groups: Option<Vec<usize>>,
    /// Whether it was found in a folder or a container, and not named by itself.
    pub(super) is_found: bool,
}

#[derive(Clone, Debug)]
enum Content {
    File(PathBuf),
    Embedded(&'static [u8]),
    Received(Arc<[u8]>),
    /// A copy of a stream. Detection, the duplicate check and the import each read from the start.
    Spooled(Arc<TempPath>),
    /// A member of a container that could not be taken out, and why. It fails alone, when it is opened.
    Unreadable(String),
}

impl Source {
    /// The file at `path`, or every file in that folder and below it, by name.
    ///
    /// In a folder, hidden files, archives and `.toml` models are left out.
    pub fn at(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let kind = fs::metadata(path).map_err(Error::io("read", path))?;
        if kind.is_file() {
            return Ok(vec![Self::file(name, path)]);
        }
        if !kind.is_dir() {
            return Ok(vec![Self::from_reader(name, File::open(path).map_err(Error::io("read", path))?)?]);
        }
        let mut unlisted = Vec::new();
        let files = event_files(path, &mut unlisted)?;
        if let Some(error) = unlisted.pop() {
            return Err(error);
        }
        let found = |file: &PathBuf| Self { is_found: true, ..Self::file(file.display().to_string(), file) };
        let sources: Vec<Self> = files.iter().map(found).collect();
        if sources.is_empty() {
            return Err(Error::input(
                &name,
                None,
                "this folder holds no event files. Choose a file, or a folder of them",
            ));
        }
        Ok(sources)
    }

    /// Everything that `reader` gives, such as standard input. It is copied to a temporary file.
    pub fn from_reader(name: impl Into<String>, mut reader: impl Read) -> Result<Self> {
        Self::spooled(&name.into(), |copy| io::copy(&mut reader, copy).map(drop))
    }

    /// Whatever `write` puts into a temporary file.
    pub(super) fn spooled(name: &str, write: impl FnOnce(&mut NamedTempFile) -> io::Result<()>) -> Result<Self> {
        let folder = std::env::temp_dir();
        let mut copy = NamedTempFile::new_in(&folder).map_err(Error::io("write a temporary file in", &folder))?;
        write(&mut copy).map_err(Error::io("make a temporary copy of", Path::new(name)))?;
        Ok(Self::new(name, Content::Spooled(copy.into_temp_path().into())))
    }

    /// Bytes that are part of the program.
    pub fn embedded(name: impl Into<String>, bytes: &'static [u8]) -> Self {
        Self::new(name, Content::Embedded(bytes))
    }

    pub(crate) fn file(name: impl Into<String>, path: &Path) -> Self {
        Self::new(name, Content::File(path.to_owned()))
    }

    pub(crate) fn received(name: &str, bytes: Vec<u8>) -> Self {
        Self::new(name, Content::Received(bytes.into()))
    }

    pub(super) fn unreadable(name: &str, problem: String) -> Self {
        Self::new(name, Content::Unreadable(problem))
    }

    fn new(name: impl Into<String>, content: Content) -> Self {
        Self { name: name.into(), content, length: u64::MAX, parts: Vec::new(), row_groups: None, is_found: false }
    }

    /// Whether an import may go on without it: nobody has named it, and it is whole.
    pub(crate) fn may_be_left_out(&self) -> bool {
        self.is_found && !matches!(self.content, Content::Unreadable(_))
    }

    /// Whether its beginning cannot be read or unpacked.
    pub(crate) fn is_damaged(&self) -> bool {
        let read = |bytes: Bytes| io::copy(&mut bytes.take(1 << 20), &mut io::sink()).is_ok();
        !self.open(&Progress::default(), "").is_ok_and(read)
    }

    /// Only these tables or sheets of the file, under the name of the first.
    pub(super) fn narrowed(&self, parts: Vec<String>) -> Self {
        let name = format!("{}/{}", self.name, parts[0].replace(['/', '\\'], "_"));
        Self { name, parts, ..self.clone() }
    }

    /// Only these row groups of a Parquet file.
    pub(crate) fn with_row_groups(&self, row_groups: Vec<usize>) -> Self {
        Self { row_groups: Some(row_groups), ..self.clone() }
    }

    /// The file up to its last line end, since the rest may be half written.
    pub(crate) fn whole_lines(&self) -> Result<Self> {
        let attempt = || -> io::Result<u64> {
            let (mut file, mut block) = (File::open(self.path())?, Vec::new());
            let mut end = file.metadata()?.len();
            while end > 0 {
                let start = file.seek(io::SeekFrom::Start(end.saturating_sub(1 << 16)))?;
                block.clear();
                file.by_ref().take(end - start).read_to_end(&mut block)?;
                if let Some(last) = memchr::memrchr2(b'\n', b'\r', &block) {
                    // In UTF-16 a zero belongs to the line end.
                    return Ok(start + last as u64 + 1 + u64::from(block.get(last + 1) == Some(&0)));
                }
                end = start;
            }
            Ok(0)
        };
        Ok(Self { length: attempt().map_err(Error::io("read", Path::new(&self.name)))?, ..self.clone() })
    }

    /// Whether it is packed or binary, and so can be read only when it is whole.
    pub(crate) fn is_sealed(&self) -> bool {
        let head = self.file_head();
        Packing::of(&head).is_some() || Signature::of(&head).is_some()
    }

    /// The first bytes as they are on disk; none if there is no file.
    fn file_head(&self) -> Vec<u8> {
        self.open_file().map(first_bytes).unwrap_or_default()
    }

    /// The binary format of the unpacked bytes.
    pub(super) fn signature(&self) -> Result<Option<Signature>> {
        Ok(Signature::of(&first_bytes(self.open(&Progress::default(), "")?)))
    }

    /// In bytes, as it is stored.
    pub(crate) fn size(&self) -> u64 {
        match &self.content {
            Content::Embedded(bytes) => bytes.len() as u64,
            Content::Received(bytes) => bytes.len() as u64,
            _ => fs::metadata(self.path()).map_or(0, |metadata| metadata.len()),
        }
    }

    /// What reports and errors call this source.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The last part of the name.
    pub(crate) fn short_name(&self) -> &str {
        self.name.rsplit(['/', '\\']).next().unwrap_or(&self.name)
    }

    /// The extension that tells the format: `csv` for `a.csv.gz`.
    pub(crate) fn extension(&self) -> String {
        extension(Path::new(without_packing(&self.name)))
    }

    /// The source as an uncompressed file, which binary formats need for seeking.
    pub(super) fn as_plain_file(&self) -> Result<Self> {
        let head = self.file_head();
        if !head.is_empty() && Packing::of(&head).is_none() {
            return Ok(self.clone());
        }
        Ok(Self { is_found: self.is_found, ..Self::from_reader(&self.name, self.open(&Progress::default(), "")?)? })
    }

    /// Empty for embedded bytes.
    pub(super) fn path(&self) -> &Path {
        match &self.content {
            Content::File(path) => path,
            Content::Spooled(copy) => copy,
            Content::Embedded(_) | Content::Received(_) | Content::Unreadable(_) => Path::new(""),
        }
    }

    pub(super) fn open_file(&self) -> Result<File> {
        File::open(self.path()).map_err(Error::io("read", Path::new(&self.name)))
    }

    /// The day on which the file last changed, or today.
    pub(super) fn written_on(&self) -> jiff::civil::Date {
        let changed = fs::metadata(self.path())
            .and_then(|metadata| metadata.modified())
            .ok()
            .and_then(|time| time.try_into().ok());
        jiff::tz::TimeZone::UTC.to_datetime(changed.unwrap_or_else(jiff::Timestamp::now)).date()
    }

    /// Opens the bytes, unpacked. Reading them advances `progress` through a new stage.
    pub(super) fn open(&self, progress: &Progress, stage: &str) -> Result<Bytes> {
        let bytes: Bytes = match &self.content {
            Content::File(_) | Content::Spooled(_) => Box::new(self.open_file()?),
            Content::Embedded(bytes) => Box::new(*bytes),
            Content::Received(bytes) => Box::new(io::Cursor::new(bytes.clone())),
            Content::Unreadable(problem) => return Err(Error::input(&self.name, None, problem)),
        };
        let size = self.size();
        progress.begin(format!("{stage} {}", self.short_name()), size);
        let mut bytes = BufReader::with_capacity(1 << 16, Counted(bytes, progress.clone()).take(self.length));
        let unpacked = bytes.fill_buf().map(Packing::of).and_then(|packing| match packing {
            Some(packing) => packing.unpack(bytes, size),
            None => Ok(Box::new(bytes)),
        });
        unpacked.map_err(Error::io("read", Path::new(&self.name)))
    }
}

fn without_packing(name: &str) -> &str {
    PACKED_EXTENSIONS.iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}

/// What can be read of a signature. A fault is left to the reader that meets it again.
fn first_bytes(bytes: impl Read) -> Vec<u8> {
    let mut head = Vec::new();
    _ = bytes.take(SIGNATURE_BYTES).read_to_end(&mut head);
    head
}

struct Counted(Bytes, Progress);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.advance(count as u64))
    }
}
