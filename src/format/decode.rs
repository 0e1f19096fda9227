//! Turns bytes in any encoding into UTF-8.

use std::io::{self, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::source::Bytes;

const CHUNK_BYTES: u64 = 1 << 18;

/// The encoding of a file that begins with `head`, and whether that is only a guess.
pub(super) fn sniff_encoding(head: &[u8]) -> (&'static Encoding, bool) {
    if let Some((encoding, _)) = Encoding::for_bom(head) {
        return (encoding, false);
    }
    // Mostly Latin text in UTF-16 has a zero in every other byte.
    let zeros = |parity: usize| head.iter().skip(parity).step_by(2).filter(|byte| **byte == 0).count();
    match (zeros(0), zeros(1)) {
        (0, odd) if odd * 4 > head.len() => return (UTF_16LE, true),
        (even, 0) if even * 4 > head.len() => return (UTF_16BE, true),
        _ => {}
    }
    let (mut valid, mut invalid) = (0, 0);
    // The head may end inside a character, so its last three bytes prove nothing.
    for chunk in head[..head.len().saturating_sub(3)].utf8_chunks() {
        valid += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        invalid += chunk.invalid().len();
    }
    match declared_encoding(head) {
        Some(declared) if declared != UTF_8 && (valid == 0 || invalid > 0) => (declared, false),
        _ if invalid <= valid.max(1) => (UTF_8, false),
        // A few accented letters are too little for statistics, and Windows-1252 is by far the likeliest.
        _ if head.windows(3).all(|run| run.iter().any(u8::is_ascii)) && invalid < 200 => (WINDOWS_1252, true),
        _ => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(head, false);
            (detector.guess(None, Utf8Detection::Deny), true)
        }
    }
}

/// The encoding that an XML declaration names. One that is readable as ASCII cannot be UTF-16, whatever it says.
fn declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    let declaration = head.strip_prefix(b"<?xml")?.split(|byte| *byte == b'>').next()?;
    let label = std::str::from_utf8(declaration).ok()?.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
    Encoding::for_label(label.as_bytes()).filter(|encoding| encoding.is_ascii_compatible())
}

pub(super) struct Decoder {
    bytes: Bytes,
    /// `None` for UTF-8, which is only checked.
    converter: Option<encoding_rs::Decoder>,
    /// Bytes that were read but not yet decoded: the start of a character.
    pending: Vec<u8>,
    is_at_start: bool,
    is_done: bool,
    pub bad_bytes: u64,
    /// Whether a compressed stream ended before it was complete.
    pub is_cut: bool,
    /// Whether the bytes have ever run dry without ending, as those of a followed source do.
    pub is_live: bool,
}

impl Decoder {
    pub fn new(bytes: Bytes, encoding: &'static Encoding) -> Self {
        let converter = (encoding != UTF_8).then(|| encoding.new_decoder_with_bom_removal());
        Self {
            bytes,
            converter,
            pending: Vec::new(),
            is_at_start: true,
            is_done: false,
            bad_bytes: 0,
            is_cut: false,
            is_live: false,
        }
    }

    pub fn is_utf8(&self) -> bool {
        self.converter.is_none()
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
        match &mut self.converter {
            Some(converter) => {
                let mut text = String::with_capacity(converter.max_utf8_buffer_length(self.pending.len()).unwrap_or(0));
                if let (.., true) = converter.decode_to_string(&self.pending, &mut text, self.is_done) {
                    self.bad_bytes += text.matches(char::REPLACEMENT_CHARACTER).count() as u64;
                }
                out.extend(text.as_bytes());
                self.pending.clear();
            }
            None => self.check_utf8(out),
        }
        Ok(true)
    }

    /// Bytes that are not UTF-8 are read as Windows-1252, which is what they nearly always are.
    fn check_utf8(&mut self, out: &mut Vec<u8>) {
        let mut rest = self.pending.as_slice();
        if std::mem::take(&mut self.is_at_start) {
            rest = rest.strip_prefix(b"\xef\xbb\xbf").unwrap_or(rest);
        }
        loop {
            let valid = Encoding::utf8_valid_up_to(rest);
            out.extend(&rest[..valid]);
            rest = &rest[valid..];
            let may_be_completed = || std::str::from_utf8(rest).is_err_and(|error| error.error_len().is_none());
            if rest.is_empty() || (rest.len() < 4 && !self.is_done && may_be_completed()) {
                break;
            }
            out.extend(WINDOWS_1252.decode_without_bom_handling(&rest[..1]).0.as_bytes());
            self.bad_bytes += 1;
            rest = &rest[1..];
        }
        self.pending.drain(..self.pending.len() - rest.len());
    }
}
