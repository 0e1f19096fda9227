//! Something to import, which can be read from its start any number of times.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::NamedTempFile;

use crate::compression::ZSTD_MAGIC;
use crate::error::{Error, Result};
use crate::files::{DATABASE_FILE, extension};
use crate::progress::Progress;

/// A packed file that grows beyond both of these is refused. Tests reach the first sooner.
const MOST_BYTES_AT_ANY_RATIO: u64 = if cfg!(debug_assertions) { 1 << 24 } else { 1 << 30 };
const MOST_EXPANSION: u64 = 300;
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// Of a zip or a workbook, of Parquet, and of SQLite.
pub(super) const BINARY_SIGNATURES: [&[u8]; 3] = [b"PK\x03\x04", b"PAR1\x15", b"SQLite format 3\0"];

pub(super) type Bytes = Box<dyn Read + Send>;

/// A file, a stream or embedded bytes that hold events, plain or compressed.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    content: Content,
    /// Bytes beyond this many are not read.
    length: u64,
}

#[derive(Clone, Debug)]
enum Content {
    File(PathBuf),
    Embedded(&'static [u8]),
    Received(Arc<[u8]>),
    /// A copy of a stream. Detection, the duplicate check and the import each read from the start.
    Spooled(Arc<NamedTempFile>),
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
        let sources: Vec<Self> = files.iter().map(|file| Self::file(file.display().to_string(), file)).collect();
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
        Ok(Self::new(name, Content::Spooled(copy.into())))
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

    fn new(name: impl Into<String>, content: Content) -> Self {
        Self { name: name.into(), content, length: u64::MAX }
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
        let mut head = Vec::new();
        self.open_file().is_ok_and(|file| file.take(16).read_to_end(&mut head).is_ok())
            && [GZIP_MAGIC, ZSTD_MAGIC].iter().chain(&BINARY_SIGNATURES).any(|magic| head.starts_with(magic))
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
    pub(super) fn extension(&self) -> String {
        extension(Path::new(self.name.trim_end_matches(".gz").trim_end_matches(".zst")))
    }

    /// The source as an uncompressed file, which binary formats need for seeking.
    pub(super) fn as_plain_file(&self) -> Result<Self> {
        let mut magic = [0; 2];
        let is_plain = self.open_file().is_ok_and(|mut file| {
            file.read_exact(&mut magic).is_ok() && ![GZIP_MAGIC, &ZSTD_MAGIC[..2]].contains(&&magic[..])
        });
        if is_plain { Ok(self.clone()) } else { Self::from_reader(&self.name, self.open(&Progress::default(), "")?) }
    }

    /// Empty for embedded bytes.
    pub(super) fn path(&self) -> &Path {
        match &self.content {
            Content::File(path) => path,
            Content::Spooled(copy) => copy.path(),
            Content::Embedded(_) | Content::Received(_) => Path::new(""),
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
        let attempt = || -> io::Result<Bytes> {
            let file =
                |path: &Path| File::open(path).and_then(|file| Ok((file.metadata()?.len(), Box::new(file) as Bytes)));
            let (size, bytes) = match &self.content {
                Content::File(_) | Content::Spooled(_) => file(self.path())?,
                Content::Embedded(bytes) => (bytes.len() as u64, Box::new(*bytes) as Bytes),
                Content::Received(bytes) => (bytes.len() as u64, Box::new(io::Cursor::new(bytes.clone())) as Bytes),
            };
            progress.begin(format!("{stage} {}", self.short_name()), size);
            let mut bytes = BufReader::with_capacity(1 << 16, Counted(bytes, progress.clone()).take(self.length));
            let limited = |unpacked: Bytes| Box::new(Unpacked { bytes: unpacked, allowance: most_unpacked(size) });
            Ok(match bytes.fill_buf()? {
                head if head.starts_with(GZIP_MAGIC) => limited(Box::new(flate2::bufread::MultiGzDecoder::new(bytes))),
                head if head.starts_with(ZSTD_MAGIC) => limited(Box::new(zstd::Decoder::with_buffer(bytes)?)),
                _ => Box::new(bytes),
            })
        };
        attempt().map_err(Error::io("read", Path::new(&self.name)))
    }
}

/// False for what lies beside event files: hidden files, Excel's locks, a Mac's leftovers, archives and models.
pub(super) fn is_event_file(name: &str) -> bool {
    !name.starts_with(['.', '~'])
        && name != "__MACOSX"
        && !["ecloud", "toml"].contains(&extension(Path::new(name)).as_str())
}

/// The files in a folder and below it that may hold events, by name. A folder below that cannot be listed is noted in `unlisted`.
pub(crate) fn event_files(folder: &Path, unlisted: &mut Vec<Error>) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut entries: Vec<_> =
        fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(Error::io("list", folder))?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        if !is_event_file(&entry.file_name().to_string_lossy()) || path.join(DATABASE_FILE).exists() {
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

/// How many bytes a packed file may give.
pub(super) fn most_unpacked(packed: u64) -> u64 {
    packed.saturating_mul(MOST_EXPANSION).max(MOST_BYTES_AT_ANY_RATIO)
}

pub(super) fn too_much_unpacked() -> String {
    format!(
        "it unpacks to more than {MOST_EXPANSION} times its size. If that is right, unpack it yourself and import that"
    )
}

struct Unpacked {
    bytes: Bytes,
    allowance: u64,
}

impl Read for Unpacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        let left = self.allowance.checked_sub(count as u64);
        self.allowance = left.ok_or_else(|| io::Error::new(io::ErrorKind::OutOfMemory, too_much_unpacked()))?;
        Ok(count)
    }
}

struct Counted(Bytes, Progress);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.advance(count as u64))
    }
}
