//! Text logs. Each event keeps its whole text as `message`, and gets the pieces that its format names.

mod fields;
mod layout;
mod pieces;
mod years;

use std::borrow::Cow;
use std::io::BufRead;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use self::fields::TextFields;
use self::layout::Opening;
pub(super) use self::layout::TextLayout;
pub(super) use self::pieces::Pieces;
pub(super) use self::years::Years;
use super::tape::{PAUSE, Tape};
use super::{RecordReader, Records};
use crate::advice::Advice;
use crate::error::Result;

pub(crate) const MESSAGE: &str = "message";
const TIME: &str = "time";
/// A followed log is given so long to go on after a line that may announce a stack trace, and within one.
const PAUSE_BEFORE_TRACE: Duration = Duration::from_millis(1500);
const PAUSE_IN_TRACE: Duration = Duration::from_secs(3);

/// Text without the colour codes of a terminal and the no-break spaces of a web page, which would hide its format.
pub(super) fn undecorated(text: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*[mK]").expect("a valid pattern"));
    if memchr::memchr2(0x1b, 0xa0, text.as_bytes()).is_some() && text.contains(['\x1b', '\u{a0}']) {
        COLOUR.replace_all(text, "").replace('\u{a0}', " ").into()
    } else {
        text.into()
    }
}

pub(super) struct TextReader {
    tape: Tape,
    layout: TextLayout,
    fields: TextFields,
    /// The text of the event being read, and room for matching its lines.
    text: String,
    scratch: String,
    /// Of the line that ended the last event, so that it is not matched twice.
    next_opening: Option<Opening>,
    /// Of an event that was given out when its source paused: its length then, and how it opened.
    provisional: Option<(usize, Opening)>,
    /// Whether its tape ends where the next event of the file begins.
    is_piece: bool,
}

/// Why an event has no more lines.
#[derive(PartialEq)]
enum Ending {
    NextEvent,
    FileEnd,
    Pause,
}

impl TextReader {
    pub fn new(tape: Tape, layout: TextLayout) -> Self {
        let (fields, text, scratch) = (TextFields::new(&layout), String::new(), String::new());
        Self { tape, layout, fields, text, scratch, next_opening: None, provisional: None, is_piece: false }
    }

    /// How long a live source must be silent to end the event. Once stored, it cannot gain more lines.
    fn patience(&self, event_length: usize) -> Duration {
        static TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i-u)err|fatal|severe|crit|warn|panic|exception|fail|traceback|^[EF]\d| E[ /]|[:{(\[]$")
                .expect("a valid pattern")
        });
        match &self.tape.recorded_bytes()[..event_length] {
            event if self.layout.format.has_blocks || event.contains(&b'\n') => PAUSE_IN_TRACE,
            event if TROUBLE.is_match(&String::from_utf8_lossy(event)) => PAUSE_BEFORE_TRACE,
            _ => PAUSE,
        }
    }

    /// Reads on while lines continue the event. A pause ends it only once it is longer than `given_out`.
    fn read_continuation(&mut self, given_out: usize) -> Result<Ending> {
        // The first two lines of a block may both look like its beginning.
        let mut may_end = !self.layout.format.has_blocks || given_out > 0;
        loop {
            let event_length = self.tape.recorded_bytes().len();
            let line_start = loop {
                if event_length > given_out
                    && self.tape.pauses_within_line(Duration::ZERO)?
                    && self.tape.pauses_within_line(self.patience(event_length))?
                {
                    self.tape.rewind(event_length);
                    return Ok(Ending::Pause);
                }
                match self.tape.ahead()?.first() {
                    Some(b'\r' | b'\n') => self.tape.consume(1),
                    _ => break self.tape.recorded_bytes().len(),
                }
            };
            let has_line_end = self.tape.read_to_line_end()?;
            let line = String::from_utf8_lossy(&self.tape.recorded_bytes()[line_start..]);
            if std::mem::replace(&mut may_end, true) {
                self.next_opening = self.layout.opening(&undecorated(&line), &mut self.scratch);
            }
            if self.next_opening.is_some() {
                self.tape.rewind(event_length);
                return Ok(Ending::NextEvent);
            }
            if !has_line_end {
                return Ok(Ending::FileEnd);
            }
        }
    }

    fn take_event(&mut self, records: &mut Records, opening: Opening, ending: Ending) {
        let recorded = self.tape.recorded();
        let text = undecorated(&recorded);
        // A piece of a longer line may end with the space between two words.
        let text = if self.layout.format.groups_are_fields { &text } else { text.trim_end() };
        self.text.clear();
        self.text.push_str(text);
        if memchr::memchr(b'\r', text.as_bytes()).is_some() {
            self.text = self.text.replace("\r\n", "\n").replace('\r', "\n");
        }
        self.fields.push(records, &self.layout, &self.text, opening);
        records.accept(self.tape.line());
        if ending != Ending::NextEvent && !self.is_piece {
            records.mark_unfinished();
        }
        self.provisional = (ending == Ending::Pause).then(|| (self.tape.recorded_bytes().len(), opening));
    }

    /// Gives the event out again if more lines of it came after the pause.
    fn resume(&mut self, records: &mut Records, length: usize, opening: Opening) -> Result<()> {
        let ending = self.read_continuation(length)?;
        if self.tape.recorded_bytes()[length..].trim_ascii().is_empty() {
            self.provisional = (ending == Ending::Pause).then(|| (self.tape.recorded_bytes().len(), opening));
        } else {
            self.take_event(records, opening, ending);
            records.mark_superseding();
        }
        Ok(())
    }
}

impl RecordReader for TextReader {
    fn split_off(&mut self, records: usize) -> Option<Box<dyn RecordReader>> {
        let Self { tape, layout, scratch, .. } = self;
        // These take their times from earlier lines, or keep what follows the last.
        if layout.years.is_some() || layout.format.has_blocks || layout.format.groups_are_fields || tape.is_live() {
            return None;
        }
        let tape = tape.split_off(records, |line| {
            let line = String::from_utf8_lossy(line.split(|byte| *byte == b'\r').next().unwrap_or_default());
            !layout.format.is_multiline || layout.opening(&undecorated(&line), scratch).is_some()
        })?;
        self.next_opening = None;
        let fields = self.fields.fork(&self.layout);
        Some(Box::new(Self { fields, is_piece: true, ..Self::new(tape, self.layout.clone()) }))
    }

    fn read(&mut self, records: &mut Records) -> Result<bool> {
        if let Some((length, opening)) = self.provisional.take() {
            return self.resume(records, length, opening).map(|()| true);
        }
        if self.tape.mark_after(|byte| byte == b'\r' || byte == b'\n')?.is_none() {
            return Ok(self.tape.finish(records));
        }
        let has_line_end = self.tape.read_to_line_end()?;
        let recorded = self.tape.recorded();
        let line = undecorated(&recorded);
        if line.trim().is_empty() {
            return Ok(true);
        }
        let is_single = !self.layout.format.is_multiline && !self.layout.is_general;
        let opening = || match is_single && self.fields.capture(&self.layout, &line) {
            true => Some(Opening::Own),
            false => self.layout.opening(&line, &mut self.scratch),
        };
        let Some(opening) = self.next_opening.take().or_else(opening) else {
            self.tape.reject(
                records,
                format!(
                    "this line has no time, and does not fit the format `{}`. {}",
                    self.layout.format.name,
                    Advice::OTHER_FORMAT
                ),
            );
            return Ok(true);
        };
        let ending = match has_line_end {
            true if self.layout.format.is_multiline && !self.layout.is_undated => self.read_continuation(0)?,
            true => Ending::NextEvent,
            false => Ending::FileEnd,
        };
        self.take_event(records, opening, ending);
        Ok(true)
    }
}
