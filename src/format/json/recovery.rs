//! Finds the end of an object in a document, also of one that is broken.

use std::io::BufRead;

use crate::error::Result;
use crate::format::tape::Tape;

/// The opening of an object is compared up to this length.
const OPENING_BYTES: usize = 64;

/// Follows the brackets and quotes of one object, and notices at once where they cannot be right.
#[derive(Default)]
struct Brackets {
    open: Vec<u8>,
    in_string: bool,
    is_escaped: bool,
    /// The last byte outside strings and white space. A closing quote counts.
    last: u8,
}

impl Brackets {
    /// At the object's end, or at a fault, tells whether it is whole.
    fn take(&mut self, byte: u8) -> Option<bool> {
        if self.in_string {
            self.in_string = self.is_escaped || byte != b'"';
            self.is_escaped = !self.is_escaped && byte == b'\\';
            return (byte == b'\n').then_some(false);
        }
        if byte.is_ascii_whitespace() {
            return None;
        }
        let last = std::mem::replace(&mut self.last, byte);
        match byte {
            b':' | b',' => {}
            // In ASCII, a closing bracket comes two after its opening one.
            b'}' | b']' if self.open.pop() != Some(byte - 2) => return Some(false),
            b'}' | b']' => return self.open.is_empty().then_some(true),
            _ if last == b'"' => return Some(false),
            b'{' if self.open.last() == Some(&b'{') && last != b':' => return Some(false),
            b'{' | b'[' => self.open.push(byte),
            b'"' => self.in_string = true,
            _ => {}
        }
        None
    }
}

impl Tape {
    /// Reads the object that begins at the mark. If it is broken or cut off, the result is false.
    pub(super) fn read_json_object(&mut self) -> Result<bool> {
        let mut brackets = Brackets::default();
        loop {
            let ahead = self.ahead()?;
            let end = ahead.iter().enumerate().find_map(|(index, byte)| Some((index + 1, brackets.take(*byte)?)));
            let (length, is_end) = (end.map_or(ahead.len(), |(length, _)| length), ahead.is_empty());
            self.consume(length);
            if end.is_some() || is_end {
                return Ok(end.is_some_and(|(_, is_whole)| is_whole));
            }
        }
    }

    /// Reads from the mark up to the next event. False if there is none.
    ///
    /// Where events begin their lines, that is the next with the same `indent`. Otherwise it opens like the last.
    pub(super) fn read_to_next_object(&mut self, indent: Option<usize>, opening: &[u8]) -> Result<bool> {
        self.rewind(1);
        loop {
            let ahead = self.ahead()?;
            let (brace, length) = (memchr::memchr(b'{', ahead), ahead.len());
            self.consume(brace.unwrap_or(length));
            if length == 0 {
                return Ok(false);
            }
            if brace.is_none() {
                continue;
            }
            let before = self.recorded_bytes();
            let (written, space) = before.split_at(before.trim_ascii_end().len());
            let is_next = match indent {
                Some(indent) if let Some(end) = memchr::memrchr2(b'\n', b'\r', space) => {
                    space.len() - end - 1 == indent
                }
                _ => {
                    let may_follow = written.ends_with(b",") || written.ends_with(b"}");
                    may_follow && self.peek(opening.len())?.starts_with(opening)
                }
            };
            if is_next {
                return Ok(true);
            }
            self.consume(1);
        }
    }
}

/// The brace and the first name of an object: `{"time"`.
pub(super) fn opening_of(object: &[u8]) -> &[u8] {
    let start = &object[..object.len().min(OPENING_BYTES)];
    memchr::memchr_iter(b'"', start).nth(1).map_or(start, |quote| &start[..=quote])
}
