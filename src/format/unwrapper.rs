//! Takes a program's output out of the records in which a container runtime or the journal wrapped it.

use super::known_layout::{KnownLayout, Partial};
use super::text::{Pieces, undecorated};
use super::{Notation, Record, RecordReader, Records};
use crate::error::Result;
use crate::event::WrittenTime;

/// A line that never ends is given out in parts of this size.
const LONGEST_MESSAGE: usize = 32 << 20;
/// Docker cuts lines at this length.
const PIECE_BYTES: usize = 16 << 10;

pub(super) struct Unwrapper {
    reader: Box<dyn RecordReader>,
    layout: &'static KnownLayout,
    /// Whether messages end with a line end. Shippers strip it, and then its lack says nothing.
    has_line_ends: bool,
    read: Records,
    /// At most one for each stream, since standard output and errors interleave.
    begun: Vec<BegunLine>,
    pieces: Pieces,
}

struct BegunLine {
    stream: String,
    /// The record of the first piece, alone.
    first: Records,
    line: u64,
    message: String,
}

impl Unwrapper {
    /// `head` is the beginning of the file.
    pub fn new(reader: Box<dyn RecordReader>, layout: &'static KnownLayout, head: &str) -> Self {
        let has_line_ends = head.contains(r#"\n""#);
        Self { reader, layout, has_line_ends, read: Records::default(), begun: Vec::new(), pieces: Pieces::default() }
    }

    fn take(&mut self, record: Record<'_>, records: &mut Records) {
        let Some(message) = self.layout.message.first().and_then(|name| message_of(record, name)) else {
            records.push_all(record);
            if self.layout.repeats_are_lists {
                push_repeats(record, records);
            }
            return records.accept(record.line());
        };
        let is_partial = match &self.layout.partial {
            Some(Partial::NoLineEnd) => {
                !message.ends_with('\n') && (self.has_line_ends || message.len() >= PIECE_BYTES)
            }
            Some(Partial::Marked { field, value }) => record.field(field).is_some_and(|mark| mark.text == value),
            None => false,
        };
        let stream = record.field("stream").map_or("", |stream| stream.text);
        match self.begun.iter().position(|begun| begun.stream == stream) {
            Some(place) => {
                let whole = &mut self.begun[place].message;
                // Pieces are cut anywhere, also within a word. Only one that begins with a time is a line of its own.
                if whole.len() < PIECE_BYTES / 2 && WrittenTime::find(&message, 0).is_some_and(|at| at.span.start == 0)
                {
                    whole.push('\n');
                }
                whole.push_str(&message);
                if !is_partial || whole.len() > LONGEST_MESSAGE {
                    self.finish(place, records);
                }
            }
            None if is_partial => {
                let mut first = Records::default();
                first.push_all(record);
                first.accept(record.line());
                self.begun.push(BegunLine { stream: stream.to_owned(), first, line: record.line(), message });
            }
            None => {
                self.push(record, &message, records);
                records.accept(record.line());
                if record.is_unfinished() {
                    records.mark_unfinished();
                }
            }
        }
    }

    fn finish(&mut self, place: usize, records: &mut Records) {
        let BegunLine { first, line, message, .. } = self.begun.remove(place);
        first.iter().for_each(|record| self.push(record, &message, records));
        records.accept(line);
    }

    /// Adds the fields of `record` with another message, and what that holds.
    fn push(&mut self, record: Record<'_>, message: &str, records: &mut Records) {
        let KnownLayout { message: names, partial, .. } = self.layout;
        let plain = undecorated(message);
        let text = if partial.is_some() { plain.trim_end_matches(['\r', '\n']) } else { &plain };
        let mut is_due = true;
        self.pieces.begin();
        for (name, field) in record.named_fields() {
            self.pieces.reserve(name);
            match partial {
                Some(Partial::Marked { field: mark, .. }) if mark == name => {}
                _ if name != names[0] => records.push(name, field.text, field.notation, field.in_list),
                _ if std::mem::take(&mut is_due) => {
                    if text != message {
                        records.push(name, message, Notation::Original, false);
                    }
                    records.push(name, text, Notation::Text, false);
                }
                _ => {}
            }
        }
        self.pieces.push_payload(records, text);
    }
}

/// The journal writes a message with control characters as a list of bytes.
fn message_of(record: Record<'_>, name: &str) -> Option<String> {
    let first = record.field(name).filter(|field| field.notation != Notation::Blank)?;
    if !first.in_list {
        return Some(first.text.to_owned());
    }
    let bytes = record.fields().filter(|field| field.name == first.name).map(|field| field.text.parse::<u8>().ok());
    Some(String::from_utf8_lossy(&bytes.collect::<Option<Vec<u8>>>()?).into_owned())
}

/// Adds the value of `Labels_2` to `Labels`, which makes that a list.
fn push_repeats(record: Record<'_>, records: &mut Records) {
    for (name, field) in record.named_fields().filter(|(_, field)| field.notation != Notation::Blank) {
        if let Some((first, number)) = name.rsplit_once('_')
            && number.parse::<u16>().is_ok()
            && record.field(first).is_some()
        {
            records.push(first, field.text, Notation::Excerpt, true);
        }
    }
}

impl RecordReader for Unwrapper {
    fn read(&mut self, records: &mut Records) -> Result<bool> {
        let mut read = std::mem::take(&mut self.read);
        let outcome = self.reader.read(&mut read);
        for record in read.iter() {
            match record.rejection() {
                Some((reason, raw)) => records.reject(record.line(), reason.clone(), raw),
                None => self.take(record, records),
            }
        }
        records.warnings.append(&mut read.warnings);
        read.clear();
        self.read = read;
        while !matches!(outcome, Ok(true)) && !self.begun.is_empty() {
            self.finish(0, records);
            records.mark_unfinished();
        }
        outcome
    }
}
