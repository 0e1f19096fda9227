//! JSON objects: one a line, one after another, in an array, or inside an object that wraps them.

mod fields;
mod nested;
mod recovery;
mod scan;
mod shape;

use std::cell::Cell;
use std::io::BufRead;

use serde::de::IgnoredAny;

pub(super) use self::fields::{push_list, push_object, push_python_list};
use self::recovery::opening_of;
use self::shape::Shape;
pub(super) use self::shape::is_json;
use super::tape::Tape;
use super::{Notation, RecordReader, Records};
use crate::error::Result;
use crate::warning::Warning;

pub(super) struct JsonReader {
    tape: Tape,
    shape: Shape,
    /// The brackets that are open around the events.
    open: Vec<u8>,
    /// How the last whole object began, by which the next is known after a broken one.
    opening: Vec<u8>,
    /// The name under which the event at the mark stands, where events are keyed by id.
    key: Option<String>,
    /// Whether the current line holds several objects.
    is_in_joined_line: bool,
    path: String,
}

impl JsonReader {
    pub fn new(tape: Tape, head: &str) -> Self {
        Self::of_shape(tape, Shape::of(head))
    }

    fn of_shape(tape: Tape, shape: Shape) -> Self {
        let (open, opening) = (Vec::new(), Vec::new());
        Self { tape, shape, open, opening, key: None, is_in_joined_line: false, path: String::new() }
    }

    /// Puts the mark on the next line's object, and reads it. False at the end.
    fn read_line(&mut self) -> Result<bool> {
        if self.tape.mark_after(|byte| byte.is_ascii_whitespace())?.is_none() {
            return Ok(false);
        }
        if std::mem::take(&mut self.is_in_joined_line) && self.read_joined_object()? {
            return Ok(true);
        }
        // The last object of a followed file need not wait for its line end, once it is whole.
        while self.tape.pauses_within_line(super::tape::PAUSE)? {
            let line = self.tape.arrived();
            let first = serde_json::Deserializer::from_slice(line).into_iter::<IgnoredAny>().next();
            if line.starts_with(b"{") && matches!(first, Some(Ok(_))) {
                return self.tape.read_json_value();
            }
        }
        self.tape.read_to_line_end().map(|_| true)
    }

    /// Reads only the object at the mark, if another follows it within the line.
    fn read_joined_object(&mut self) -> Result<bool> {
        self.tape.rewind(0);
        self.is_in_joined_line = self.tape.arrived().starts_with(b"{") && self.tape.read_json_object()? && {
            let rest = &self.tape.arrived()[self.tape.recorded_bytes().len()..];
            rest.iter().find(|byte| !b" \t".contains(byte)) == Some(&b'{')
        };
        if !self.is_in_joined_line {
            self.tape.rewind(0);
        }
        Ok(self.is_in_joined_line)
    }

    /// Adds the records in what was read since the mark. An error is the reason to reject it.
    fn push_records(&mut self, records: &mut Records) -> Result<(), String> {
        let Self { tape, shape, key, path, .. } = self;
        let recorded = tape.recorded();
        let json = recorded.trim_start_matches('\u{feff}').trim_end().trim_end_matches(',');
        if let Some(nested) = shape.nested.as_ref().filter(|nested| !nested.is_at_end()) {
            let object = serde_json::from_str(json).map_err(|error| fields::problem(&error))?;
            return nested.each_record(object, &mut |record| {
                let json = serde_json::Value::from(record).to_string();
                match push_object(records, path, &json) {
                    Ok(()) => records.accept(tape.line()),
                    Err(reason) => records.reject(tape.line(), reason, &json),
                }
            });
        }
        push_object(records, path, json).inspect_err(|_| records.discard())?;
        if let Some(key) = key {
            records.push(if records.is_open_with("id") { "_id" } else { "id" }, key, Notation::Text, false);
        }
        records.accept(tape.line());
        Ok(())
    }

    /// Steps through the document, and reads the next event. False at the end.
    fn read_in_document(&mut self, records: &mut Records) -> Result<bool> {
        loop {
            // How far the value is indented, if it begins its line.
            let indent = Cell::new(None);
            let first = self.tape.mark_after(|byte| {
                match byte {
                    b'\n' | b'\r' => indent.set(Some(0)),
                    b' ' | b'\t' | b',' | b':' => indent.set(indent.get().map(|width| width + 1)),
                    _ => return false,
                }
                true
            })?;
            let Some(first) = first else { break };
            let Self { tape, shape: Shape { path, is_keyed, nested, .. }, open, key, .. } = self;
            let entered = match (open.last(), first) {
                (Some(b'{'), _) => match tape.next_json_member()? {
                    Some((name, _)) if *is_keyed && open.len() > path.len() => {
                        *key = Some(name);
                        return tape.read_json_value().map(|_| true);
                    }
                    Some((name, bracket @ (b'{' | b'['))) if path.get(open.len() - 1) == Some(&name) => bracket,
                    Some((name, first)) => {
                        // A known layout has its version and the like there.
                        if nested.is_none() || first == b'[' {
                            let events = path.join(".");
                            records.warn(format!(
                                "the member `{name}` stands outside the events in `{events}`, and was skipped"
                            ));
                        }
                        tape.skip_json_value()?;
                        continue;
                    }
                    None => {
                        open.pop();
                        continue;
                    }
                },
                (_, b']') | (None, b'}') => {
                    open.pop();
                    tape.consume(1);
                    continue;
                }
                (None, b'[') => first,
                (Some(b'['), b'[') if open.len() == 1 && tape.peek(64)?[1..].trim_ascii_start().starts_with(b"{") => {
                    first
                }
                (None, b'{') if !path.is_empty() || *is_keyed => first,
                (_, b'{' | b'}') => return self.read_object(indent.get()).map(|()| true),
                _ => return tape.read_json_value().map(|_| true),
            };
            open.push(entered);
            tape.consume(1);
        }
        if !std::mem::take(&mut self.open).is_empty() {
            let line = self.tape.line();
            records.warn(Warning::CutOff { line, is_compressed: false, inside: None });
        }
        Ok(false)
    }

    /// A broken object reaches up to the next, which is found by how it is laid out.
    fn read_object(&mut self, indent: Option<usize>) -> Result<()> {
        let is_whole = self.tape.read_json_object()?;
        if is_whole || self.opening.is_empty() {
            opening_of(self.tape.recorded_bytes()).clone_into(&mut self.opening);
        }
        if !is_whole && !self.tape.read_to_next_object(indent, &self.opening)? {
            // Its rejection tells of the end of the file.
            self.open.clear();
        }
        Ok(())
    }
}

impl RecordReader for JsonReader {
    fn split_off(&mut self, records: usize) -> Option<Box<dyn RecordReader>> {
        let tape =
            (self.shape.is_lines && !self.is_in_joined_line).then(|| self.tape.split_off(records, |_| true))??;
        Some(Box::new(Self::of_shape(tape, self.shape.clone())))
    }

    fn read(&mut self, records: &mut Records) -> Result<bool> {
        if !if self.shape.is_lines { self.read_line()? } else { self.read_in_document(records)? } {
            return Ok(self.tape.finish(records));
        }
        let mut outcome = self.push_records(records);
        if outcome.is_err() && self.shape.is_lines && !self.is_in_joined_line {
            let line = self.tape.recorded_bytes();
            let (length, may_be_joined) = (line.len(), memchr::memchr(b'}', line).is_some());
            if may_be_joined && self.read_joined_object()? {
                outcome = self.push_records(records);
            } else if may_be_joined {
                self.tape.consume(length);
            }
        }
        outcome.unwrap_or_else(|reason| self.tape.reject(records, reason));
        Ok(true)
    }
}
