//! A reader that remembers the current record, so that it can be kept if rejected, or read again.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};
use std::time::{Duration, Instant};

use super::Records;
use super::decode::{Decoder, guess_warning};
use super::zeros::ZeroRuns;
use crate::error::{Error, Result};
use crate::warning::Warning;
use crate::wording::counted;

pub(super) const MAX_RECORD_MEGABYTES: usize = 64;
/// A live source that is silent for so long is taken to have said all for now.
pub(super) const PAUSE: Duration = Duration::from_millis(300);

/// A piece that is split off ends with the first line past this, if not before.
const PIECE_BYTES: usize = 6 << 20;

pub(super) struct Tape {
    name: String,
    decoder: Decoder,
    /// `None` where NUL bytes are kept.
    zeros: Option<ZeroRuns>,
    buffer: Vec<u8>,
    /// Where the current record begins in `buffer`.
    mark: usize,
    position: usize,
    line_at_mark: u64,
    /// Whether the byte before the mark is a carriage return, so that CRLF counts once.
    follows_return: bool,
    /// Met while looking ahead. It is told when reading gets there.
    failure: Option<io::Error>,
}

impl Tape {
    pub fn new(name: &str, decoder: Decoder) -> Self {
        Self {
            name: name.to_owned(),
            decoder,
            zeros: None,
            buffer: Vec::new(),
            mark: 0,
            position: 0,
            line_at_mark: 1,
            follows_return: false,
            failure: None,
        }
    }

    /// A tape over text that is already in memory, for trying out a reading.
    pub fn over(text: &str) -> Self {
        Self::new("", Decoder::of_utf8(Box::new(io::Cursor::new(text.as_bytes().to_vec()))))
    }

    /// Leaves out the runs of NUL bytes that a crash has left.
    pub fn without_zeros(self) -> Self {
        Self { zeros: Some(ZeroRuns::default()), ..self }
    }

    /// Begins a new record here.
    pub fn mark(&mut self) {
        let passed = &self.buffer[self.mark..self.position];
        let follows_return =
            |index: usize| index.checked_sub(1).map_or(self.follows_return, |before| passed[before] == b'\r');
        self.line_at_mark += memchr::memchr2_iter(b'\n', b'\r', passed)
            .filter(|&index| passed[index] == b'\r' || !follows_return(index))
            .count() as u64;
        self.follows_return = follows_return(passed.len());
        self.mark = self.position;
    }

    /// The line on which the current record begins.
    pub fn line(&self) -> u64 {
        self.line_at_mark
    }

    /// What has been read since the mark.
    pub fn recorded(&self) -> Cow<'_, str> {
        let bytes = self.recorded_bytes();
        std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
    }

    pub fn recorded_bytes(&self) -> &[u8] {
        &self.buffer[self.mark..self.position]
    }

    /// Goes back so that only `kept` bytes of the record have been read.
    pub fn rewind(&mut self, kept: usize) {
        self.position = self.position.min(self.mark + kept);
    }

    /// The bytes ahead: some, or none at the end.
    pub fn ahead(&mut self) -> Result<&[u8]> {
        if let Err(error) = self.fill_buf() {
            return Err(self.failure(&error));
        }
        Ok(&self.buffer[self.position..])
    }

    /// The bytes ahead: at least `count`, unless the input ends before.
    pub fn peek(&mut self, count: usize) -> Result<&[u8]> {
        while self.buffer.len() - self.position < count && self.extend().map_err(|error| self.failure(&error))? {}
        Ok(&self.buffer[self.position..self.buffer.len().min(self.position + count)])
    }

    /// Skips the bytes that `is_skipped` accepts, begins a record, and returns its first byte.
    pub fn mark_after(&mut self, is_skipped: impl Fn(u8) -> bool) -> Result<Option<u8>> {
        loop {
            let ahead = self.ahead()?;
            let skipped = ahead.iter().take_while(|byte| is_skipped(**byte)).count();
            let (first, is_end) = (ahead.get(skipped).copied(), ahead.is_empty());
            self.consume(skipped);
            self.mark();
            if first.is_some() || is_end {
                return Ok(first);
            }
        }
    }

    /// Reads up to the end of the line, not including it. False if the input ended first.
    pub fn read_to_line_end(&mut self) -> Result<bool> {
        loop {
            let ahead = self.ahead()?;
            let (end, length) = (memchr::memchr2(b'\n', b'\r', ahead), ahead.len());
            self.consume(end.unwrap_or(length));
            if end.is_some() || length == 0 {
                return Ok(end.is_some());
            }
        }
    }

    /// Whether a live source is silent for `pause` before the next line end. Nothing is consumed.
    pub fn pauses_within_line(&mut self, pause: Duration) -> Result<bool> {
        let (mut searched, mut began) = (self.position, None);
        while self.is_live() && memchr::memchr2(b'\n', b'\r', &self.buffer[searched..]).is_none() {
            if began.get_or_insert_with(Instant::now).elapsed() > pause {
                return Ok(true);
            }
            searched = self.buffer.len() - self.mark;
            if !self.extend().map_err(|error| self.failure(&error))? {
                break;
            }
        }
        Ok(false)
    }

    /// What has arrived since the mark, read or not.
    pub fn arrived(&self) -> &[u8] {
        &self.buffer[self.mark..]
    }

    pub fn is_live(&self) -> bool {
        self.decoder.is_live
    }

    /// Passes over so many whole lines, and on to one that `begins_record`. Returns a tape of just those.
    /// `None`, and nothing is passed, if the input ends or pauses before.
    pub fn split_off(&mut self, mut lines: usize, mut begins_record: impl FnMut(&[u8]) -> bool) -> Option<Self> {
        let line_ends = self.buffer[self.position..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        self.consume(line_ends);
        self.mark();
        // Both count from the mark, which moves as more is fetched.
        let (mut length, mut searched) = (0, 0);
        loop {
            let ahead = self.arrived();
            let Some(end) = memchr::memchr(b'\n', &ahead[searched..]).map(|found| searched + found) else {
                searched = ahead.len();
                if self.is_live() || searched > 2 * PIECE_BYTES {
                    return None;
                }
                self.extend().map_err(|error| self.failure = Some(error)).ok().filter(|has_more| *has_more)?;
                continue;
            };
            if (lines == 0 || length > PIECE_BYTES) && begins_record(&ahead[length..end]) {
                break;
            }
            (lines, length, searched) = (lines.saturating_sub(1), end + 1, end + 1);
        }
        let (mark, line_at_mark) = (self.mark, self.line_at_mark);
        self.position = mark + length;
        self.mark();
        let mut rest = Vec::with_capacity(self.buffer.capacity());
        rest.extend_from_slice(self.arrived());
        let mut buffer = std::mem::replace(&mut self.buffer, rest);
        buffer.truncate(mark + length);
        (self.mark, self.position) = (0, 0);
        let decoder = Decoder::of_utf8(Box::new(io::empty()));
        Some(Self { buffer, mark, position: mark, line_at_mark, ..Self::new(&self.name, decoder) })
    }

    /// Forgets what is before the mark, and fetches more. False at the end of the input.
    fn extend(&mut self) -> io::Result<bool> {
        self.failure.take().map_or(Ok(()), Err)?;
        self.buffer.drain(..self.mark);
        (self.mark, self.position) = (0, self.position - self.mark);
        if self.buffer.len() > MAX_RECORD_MEGABYTES << 20 {
            let problem = format!(
                "this record is longer than {MAX_RECORD_MEGABYTES} MB. Look for an unclosed quote or tag, or split the record"
            );
            return Err(io::Error::new(io::ErrorKind::OutOfMemory, problem));
        }
        let start = self.buffer.len();
        let has_more = self.decoder.fill(&mut self.buffer)?;
        self.zeros.iter_mut().for_each(|zeros| zeros.clean(&mut self.buffer, start));
        Ok(has_more)
    }

    /// Whether the input is a compressed stream that broke off.
    pub fn is_cut(&self) -> bool {
        self.decoder.is_cut
    }

    /// Sets aside what was read since the mark.
    pub fn reject(&self, records: &mut Records, reason: impl Into<String>) {
        records.reject(self.line(), reason.into(), self.recorded().trim_end_matches(['\r', '\n']));
    }

    /// Notes what was wrong with the bytes. Returns false, as a reader does at the end.
    pub fn finish(&self, records: &mut Records) -> bool {
        if self.is_cut() {
            records.warn(Warning::CutOff { line: self.line(), is_compressed: true, inside: None });
        }
        records.warnings.extend(self.decoder.late_guess.and_then(guess_warning));
        if self.decoder.replaced > 0 {
            records.warn(Warning::MisfitCharacters(self.decoder.replaced));
        }
        if let Some(zeros) = self.zeros.as_ref().filter(|zeros| zeros.dropped > 0) {
            let bytes = counted(zeros.dropped, "NUL byte");
            records.warn(format!("gaps of {bytes} in all were skipped. A crash leaves those where lines were lost"));
        }
        false
    }

    pub fn failure(&self, error: &io::Error) -> Error {
        match error.kind() {
            io::ErrorKind::OutOfMemory => self.fault(error.to_string()),
            _ => self.fault(format!("reading stopped here: {error}. Get a sound copy of the file and import it again")),
        }
    }

    /// An error that ends the reading, placed at the current record.
    pub fn fault(&self, problem: impl Into<String>) -> Error {
        Error::input(&self.name, Some(self.line()), problem)
    }
}

impl BufRead for Tape {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.position == self.buffer.len() && self.extend()? {}
        Ok(&self.buffer[self.position..])
    }

    fn consume(&mut self, count: usize) {
        self.position += count;
    }
}

impl Read for Tape {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}
