//! What `journalctl -o export` writes: blocks of `NAME=value` lines, with binary values among them.

use std::io::{self, BufRead, BufReader, Read};

use super::source::Bytes;
use super::tape::MAX_RECORD_MEGABYTES;
use super::{Notation, RecordReader, Records};
use crate::error::{Error, Result};

const MOST_BYTES: u64 = (MAX_RECORD_MEGABYTES as u64) << 20;

pub(super) fn is_journal_export(head: &[u8]) -> bool {
    [&b"__CURSOR="[..], b"__REALTIME_TIMESTAMP="].iter().any(|first| head.trim_ascii_start().starts_with(first))
}

/// It reads bytes, not decoded text, because a binary value is counted in bytes.
pub(super) struct JournalReader {
    name: String,
    bytes: io::Take<BufReader<Bytes>>,
    /// How many lines have been passed.
    lines: u64,
}

impl JournalReader {
    pub fn new(name: &str, bytes: Bytes) -> Self {
        Self { name: name.to_owned(), bytes: BufReader::new(bytes).take(0), lines: 0 }
    }

    /// Reads the fields up to the next empty line. `block` keeps what was read.
    fn read_block(&mut self, block: &mut Vec<u8>, records: &mut Records) -> io::Result<()> {
        loop {
            let start = block.len();
            self.bytes.read_until(b'\n', block)?;
            let line = block[start..].strip_suffix(b"\n").unwrap_or(&block[start..]);
            if line.trim_ascii().is_empty() {
                return Ok(());
            }
            let line = String::from_utf8_lossy(line).into_owned();
            if let Some((name, value)) = line.split_once('=') {
                records.push(name, value.trim_end_matches('\r'), Notation::Text, false);
                continue;
            }
            let mut length = [0; 8];
            self.bytes.read_exact(&mut length)?;
            let (start, length) = (block.len(), u64::from_le_bytes(length));
            // The value is followed by a line end.
            if length > MOST_BYTES || self.bytes.by_ref().take(length + 1).read_to_end(block)? as u64 <= length {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            records.push(&line, &String::from_utf8_lossy(&block[start..block.len() - 1]), Notation::Text, false);
        }
    }
}

impl RecordReader for JournalReader {
    fn read(&mut self, records: &mut Records) -> Result<bool> {
        let (mut block, line) = (Vec::new(), self.lines + 1);
        self.bytes.set_limit(MOST_BYTES);
        let outcome = self.read_block(&mut block, records);
        self.lines += memchr::memchr_iter(b'\n', &block).count() as u64;
        match outcome {
            Ok(()) if block.trim_ascii().is_empty() => {}
            Ok(()) if self.bytes.limit() > 0 => {
                records.accept(line);
                if !block.ends_with(b"\n") {
                    records.mark_unfinished();
                }
            }
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
                records.discard();
                let problem = format!("reading stopped here: {error}. Get a sound copy of the file");
                return Err(Error::input(&self.name, Some(line), problem));
            }
            _ => {
                let reason = format!(
                    "this entry is cut off, damaged or longer than {MAX_RECORD_MEGABYTES} MB. Export the journal again"
                );
                records.reject(line, reason, &String::from_utf8_lossy(&block));
            }
        }
        Ok(!block.is_empty())
    }
}
