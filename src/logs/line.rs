//! One event as a line of text that is safe to show.

use std::fmt::Write;
use std::ops::Range;

use crate::error::Result;
use crate::event::{Event, EventId, Position, Severity, Time};
use crate::parallel::ParMap;
use crate::patterns::header_length;
use crate::store::Store;

/// Of a longer line only the beginning is shown, since laying out megabytes would stall the window.
const LONGEST_LINE: usize = 2000;
/// The same for an event with its stack trace.
const LONGEST_TEXT: usize = 24_000;
const MOST_LINES: usize = 300;

/// An event as the reader shows it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LogLine {
    /// The event.
    pub id: EventId,
    /// `None` for an untimed event.
    pub time: Option<Time>,
    /// How grave it is.
    pub severity: Option<Severity>,
    /// The number of its source among [`LogLines::sources`](super::LogLines::sources).
    pub source: usize,
    /// The pattern of its message.
    pub pattern: Option<String>,
    /// Its message, with control characters written as escapes. An ellipsis stands where it is cut.
    pub text: String,
    /// So many bytes of `text` come before what the line says: its time, level and the like.
    pub header: usize,
    /// Where `text` lists the other fields of a record, as `name=value`. Empty for a line of a text log.
    pub fields: Range<usize>,
    /// How many bytes of the event `text` leaves out.
    pub bytes_left_out: usize,
}

impl LogLine {
    pub(crate) fn read(store: &Store, positions: &[Position]) -> Result<Vec<Self>> {
        let events = store.events(positions)?;
        Ok(events.iter().zip(positions).par_map(|(event, &position)| Self::new(store, position, event)).collect())
    }

    pub(super) fn new(store: &Store, position: Position, event: &Event) -> Self {
        let [first, fields, rest] = parts(store, position, event);
        let mut shown = ShownText::default();
        shown.push_line(&first);
        let header = if store.is_whole_line(position) { header_length(&shown.text, true) } else { 0 };
        let start = shown.text.len();
        shown.push_line(&fields);
        let fields = start..shown.text.len();
        for (number, line) in rest.split('\n').skip(1).enumerate() {
            if number < MOST_LINES && shown.text.len() < LONGEST_TEXT {
                shown.text.push('\n');
                shown.push_line(line.trim_end_matches('\r'));
            } else {
                shown.bytes_left_out += line.len() + 1;
            }
        }
        Self {
            id: event.id,
            time: event.time,
            severity: store.severity(position),
            source: store.source_number(position) as usize,
            pattern: store.pattern(position).map(|number| store.pattern_names().get(number).to_owned()),
            // A line that is all header would seem empty.
            header: if shown.text[header..start].trim().is_empty() { 0 } else { header },
            fields,
            text: shown.text,
            bytes_left_out: shown.bytes_left_out,
        }
    }

    /// Where the first line of `text` ends. A stack trace follows there.
    pub fn first_line_end(&self) -> usize {
        self.fields.end
    }

    /// The first line without its header.
    pub fn summary(&self) -> &str {
        &self.text[self.header..self.first_line_end()]
    }
}

/// The whole text of an event, for the clipboard. Pasted into a terminal, it cannot drive that either.
pub(super) fn whole_text(store: &Store, position: Position, event: &Event) -> String {
    let mut text = String::new();
    for (number, line) in parts(store, position, event).concat().lines().enumerate() {
        text.extend((number > 0).then_some('\n'));
        push_harmless(&mut text, line);
    }
    text
}

/// The message's first line, the other fields, and all further lines, each of those after a line break.
fn parts(store: &Store, position: Position, event: &Event) -> [String; 3] {
    let field = store.message_field(position);
    let message = field.and_then(|name| event.attribute(name)).map(|value| value.to_text());
    let message = message.as_deref().unwrap_or(&event.event_type).trim_end();
    let (first, rest) = message.split_at(message.find('\n').unwrap_or(message.len()));
    let (mut fields, mut rest) = (String::new(), rest.to_owned());
    let others = event.attributes.iter().filter(|(name, _)| Some(name.as_str()) != field);
    for (name, value) in others.filter(|_| !store.is_whole_line(position)) {
        // A field that holds a stack trace folds like one.
        let _ = match value.to_text().trim_end() {
            text if text.contains('\n') => write!(rest, "\n{name}={text}"),
            text => write!(fields, "  {name}={text}"),
        };
    }
    [first.trim_end_matches('\r').to_owned(), fields, rest]
}

#[derive(Default)]
struct ShownText {
    text: String,
    bytes_left_out: usize,
}

impl ShownText {
    fn push_line(&mut self, line: &str) {
        let cut = line.floor_char_boundary(LONGEST_LINE);
        push_harmless(&mut self.text, &line[..cut]);
        self.text.extend((cut < line.len()).then_some('…'));
        self.bytes_left_out += line.len() - cut;
    }
}

/// Control characters, and those that reorder text, become escapes such as `\x1b`. Tabs stay.
pub(super) fn push_harmless(out: &mut String, text: &str) {
    for c in text.chars() {
        // Writing to a `String` cannot fail.
        let _ = match c {
            '\t' => out.write_char(c),
            _ if c.is_control() => write!(out, "\\x{:02x}", u32::from(c)),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => write!(out, "{}", c.escape_unicode()),
            _ => out.write_char(c),
        };
    }
}
