//! Turns bytes in any encoding into UTF-8.

use std::io::{self, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::source::Bytes;
use crate::warning::Warning;

const CHUNK_BYTES: u64 = 1 << 18;
/// encoding_rs_io looks at so many at once for a byte-order mark, and must not run dry among them.
const MARK_BYTES: usize = 3;

/// The encoding that a file states: by a byte-order mark, or in an XML declaration.
pub(super) fn stated_encoding(head: &[u8]) -> Option<&'static Encoding> {
    // A file that was converted to UTF-8 often keeps its old declaration.
    let declared = || declared_encoding(head).filter(|_| head.is_ascii() || guessed_encoding(head) != UTF_8);
    Encoding::for_bom(head).map(|(encoding, _)| encoding).or_else(declared)
}

/// One that is readable as ASCII cannot be UTF-16, whatever it says.
fn declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    let declaration = head.strip_prefix(b"<?xml")?.split(|byte| *byte == b'>').next()?;
    let label = std::str::from_utf8(declaration).ok()?.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
    Encoding::for_label(label.as_bytes()).filter(|encoding| encoding.is_ascii_compatible() && *encoding != UTF_8)
}

pub(super) fn guessed_encoding(bytes: &[u8]) -> &'static Encoding {
    match bytes {
        // chardetng does not know UTF-16.
        [1..=127, 0, 1..=127, 0, ..] => UTF_16LE,
        [0, 1..=127, 0, 1..=127, ..] => UTF_16BE,
        _ => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(bytes, false);
            // A few accented letters are too little for statistics, so they are said to come from a Western country.
            let is_scant = bytes.iter().filter(|byte| !byte.is_ascii()).count() < 200;
            detector.guess(is_scant.then_some(b"uk"), Utf8Detection::Allow)
        }
    }
}

pub(super) fn guess_warning(encoding: &'static Encoding) -> Option<Warning> {
    (encoding != UTF_8).then(|| Warning::GuessedEncoding(encoding.name()))
}

pub(super) struct Decoder {
    bytes: Bytes,
    /// Whether all has been ASCII so far, which tells nothing. The first other bytes then decide.
    is_undecided: bool,
    pending: Vec<u8>,
    is_done: bool,
    pub late_guess: Option<&'static Encoding>,
    /// Characters that stand for bytes which did not fit the encoding.
    pub replaced: u64,
    /// Whether a compressed stream ended before it was complete.
    pub is_cut: bool,
    /// Whether the bytes have ever run dry without ending, as those of a followed source do.
    pub is_live: bool,
}

fn decoded(bytes: impl Read + Send + 'static, encoding: &'static Encoding) -> Bytes {
    Box::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(bytes))
}

impl Decoder {
    /// Without an `encoding`, it is guessed where the ASCII ends.
    pub fn new(bytes: Bytes, encoding: Option<&'static Encoding>) -> Self {
        match encoding {
            Some(encoding) => Self::of_utf8(decoded(bytes, encoding)),
            None => Self { is_undecided: true, ..Self::of_utf8(bytes) },
        }
    }

    /// For bytes that are known to be sound UTF-8.
    pub fn of_utf8(bytes: Bytes) -> Self {
        Self {
            bytes,
            is_undecided: false,
            pending: Vec::new(),
            is_done: false,
            late_guess: None,
            replaced: 0,
            is_cut: false,
            is_live: false,
        }
    }

    /// Appends more text to `out`, or none if a live source has none yet. False once there is no more.
    pub fn fill(&mut self, out: &mut Vec<u8>) -> io::Result<bool> {
        if self.is_done {
            return Ok(false);
        }
        match self.bytes.by_ref().take(CHUNK_BYTES).read_to_end(&mut self.pending) {
            Ok(count) => self.is_done = (count as u64) < CHUNK_BYTES,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => (self.is_done, self.is_cut) = (true, true),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => self.is_live = true,
            Err(error) => return Err(error),
        }
        if !self.is_undecided || Encoding::ascii_valid_up_to(&self.pending) == self.pending.len() {
            self.replaced += memchr::memmem::find_iter(&self.pending, "\u{fffd}").count() as u64;
            out.append(&mut self.pending);
        } else if self.is_done || self.pending.len() >= MARK_BYTES {
            let encoding = guessed_encoding(&self.pending);
            let rest = std::mem::replace(&mut self.bytes, Box::new(io::empty()));
            let rest = rest.take(if self.is_done { 0 } else { u64::MAX });
            self.bytes = decoded(io::Cursor::new(std::mem::take(&mut self.pending)).chain(rest), encoding);
            (self.is_undecided, self.is_done, self.late_guess) = (false, false, Some(encoding));
        }
        Ok(true)
    }
}
