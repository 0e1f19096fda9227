//! JSON objects: one a line, one after another, in an array, or in an array inside an object.

use std::io::BufRead;

use super::json_fields::push_object;
use super::tape::Tape;
use super::{RecordReader, Records};
use crate::error::Result;

/// An array under one of these names holds the events, whatever stands beside it.
const ARRAY_NAMES: [&str; 12] = [
    "events",
    "records",
    "data",
    "results",
    "hits",
    "logs",
    "entries",
    "rows",
    "value",
    "spans",
    "messages",
    "logevents",
];
const DEEPEST_WRAPPER: usize = 3;

/// Whether the text is JSON, perhaps after a few lines of banner.
pub(super) fn is_json(head: &str) -> bool {
    let opens = |text: &str, bracket: char, then: &[char]| {
        text.trim_start().strip_prefix(bracket).is_some_and(|rest| rest.trim_start().starts_with(then))
    };
    let lines = || head.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()).take(40);
    let objects = lines().filter(|line| opens(line, '{', &['"'])).count();
    opens(head, '{', &['"', '}']) || opens(head, '[', &['{', ']']) || objects * 3 >= lines().count()
}

enum Layout {
    /// A broken line costs only itself.
    Lines,
    /// Objects may span lines. They stand in the array that these member names lead to.
    Document { path: Vec<String> },
}

pub(super) struct JsonReader {
    tape: Tape,
    layout: Layout,
    /// The brackets that are open around the events.
    open: Vec<u8>,
    path: String,
}

impl JsonReader {
    pub fn new(tape: Tape, head: &str) -> Self {
        let head = head.trim_start();
        let first_line = head.split(['\n', '\r']).next().unwrap_or_default().trim();
        let has_whole_lines =
            head.split(['\n', '\r']).take(40).any(|line| line.starts_with('{') && line.trim_end().ends_with('}'));
        let is_array = head.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', ']']));
        let layout = match wrapped_array(head) {
            Some(path) => Layout::Document { path },
            None if is_array
                || first_line == "{"
                || (first_line.ends_with(',') && first_line.starts_with('{') && !has_whole_lines) =>
            {
                Layout::Document { path: Vec::new() }
            }
            None => Layout::Lines,
        };
        Self { tape, layout, open: Vec::new(), path: String::new() }
    }

    /// The last object of a followed file need not wait for its line end, once it is whole.
    fn read_line(&mut self) -> Result<()> {
        while self.tape.pauses_within_line()? {
            let line = self.tape.arrived();
            if line.starts_with(b"{") && serde_json::from_slice::<serde::de::IgnoredAny>(line).is_ok() {
                self.tape.consume(line.len());
                return Ok(());
            }
        }
        self.tape.read_to_line_end().map(drop)
    }

    fn take_record(&mut self, records: &mut Records) {
        match push_object(
            records,
            &mut self.path,
            self.tape.recorded().trim_start_matches('\u{feff}').trim_end().trim_end_matches(','),
        ) {
            Ok(()) => records.accept(self.tape.line()),
            Err(reason) => self.tape.reject(records, reason),
        }
    }

    /// Steps through the document until the mark is on an event. False at the end.
    fn seek_event(&mut self, records: &mut Records) -> Result<bool> {
        let Self { tape, layout: Layout::Document { path }, open, .. } = self else {
            return Ok(self.tape.mark_after(|byte| byte.is_ascii_whitespace())?.is_some());
        };
        while let Some(first) = tape.next_json()? {
            let entered = match (open.last(), first) {
                (Some(b'{'), _) => match tape.next_json_member()? {
                    Some((name, bracket @ (b'{' | b'['))) if path.get(open.len() - 1) == Some(&name) => bracket,
                    Some((name, _)) => {
                        records.warn(format!(
                            "the member `{name}` stands outside the events in `{}`, and was skipped",
                            path.join(".")
                        ));
                        tape.skip_json_value()?;
                        continue;
                    }
                    None => {
                        open.pop();
                        continue;
                    }
                },
                (_, b']' | b'}') => {
                    open.pop();
                    tape.consume(1);
                    continue;
                }
                (None, b'[') => first,
                (None, b'{') if !path.is_empty() => first,
                _ => return tape.read_json_value().map(|_| true),
            };
            open.push(entered);
            tape.consume(1);
        }
        if !std::mem::take(open).is_empty() {
            records.warn(format!(
                "the file is cut off at line {}. Import the whole file again to add the rest",
                tape.line()
            ));
        }
        Ok(false)
    }
}

impl RecordReader for JsonReader {
    fn read(&mut self, records: &mut Records) -> Result<bool> {
        if !self.seek_event(records)? {
            return Ok(self.tape.finish(records));
        }
        if matches!(self.layout, Layout::Lines) {
            self.read_line()?;
        }
        self.take_record(records);
        Ok(true)
    }
}

/// The path to the events, if the text is a single object that only wraps them.
fn wrapped_array(head: &str) -> Option<Vec<String>> {
    let mut tape = Tape::over(head);
    tape.next_json().ok()?.filter(|first| *first == b'{')?;
    let mut found = Survey::default();
    found.object(&mut tape, &mut Vec::new()).ok()?;
    let (_, path) = found.largest.filter(|_| matches!(tape.next_json(), Ok(None)))?;
    let has_telling_name = path.last().is_some_and(|name| ARRAY_NAMES.contains(&name.to_lowercase().as_str()));
    // An event with a list of items has a time of its own; a wrapper has none.
    (has_telling_name || !found.has_own_time).then_some(path)
}

#[derive(Default)]
struct Survey {
    /// The size and path of the largest array of objects.
    largest: Option<(usize, Vec<String>)>,
    has_own_time: bool,
}

impl Survey {
    fn object(&mut self, tape: &mut Tape, path: &mut Vec<String>) -> Result<()> {
        tape.consume(1);
        while let Some((name, first)) = tape.next_json_member()? {
            path.push(name);
            if first == b'{' && path.len() < DEEPEST_WRAPPER {
                self.object(tape, path)?;
            } else {
                let is_whole = tape.read_json_value()?;
                let value = tape.recorded();
                if value.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{')) {
                    self.largest = self.largest.take().max(Some((value.len(), path.clone())));
                    // No single event is so large that it runs past the head.
                    self.has_own_time &= is_whole;
                }
                self.has_own_time |= path.len() == 1
                    && (path[0].starts_with("time")
                        || crate::event::WrittenTime::scan(value.trim_matches('"')).is_some());
            }
            path.pop();
        }
        Ok(())
    }
}
