//! Text logs. Each event keeps its whole text as `message`, and gets the pieces that its format names.

use std::borrow::Cow;
use std::io::BufRead;
use std::sync::LazyLock;

use regex::{CaptureLocations, Regex};

use super::tape::Tape;
use super::text_pieces::Pieces;
use super::years::Years;
use super::{Notation, RecordReader, Records};
use crate::error::Result;
use crate::model::{LEVEL_PATTERN, TextFormat};

pub(crate) const MESSAGE: &str = "message";
pub(super) const TIME: &str = "time";
const SAMPLE_LINES: usize = 400;
/// A time that begins within this many bytes opens its line.
const LINE_START: usize = 6;

/// How one file is read.
#[derive(Clone)]
pub(super) struct TextLayout {
    pub format: TextFormat,
    /// Whether the general format, which finds a time anywhere, is the one.
    pub is_general: bool,
    /// Whether times open their lines, so that one further on is only part of a message.
    has_leading_times: bool,
    /// Whether no line has a time, so that each is an event.
    is_undated: bool,
    /// For times that leave the year out.
    pub first_year: Option<i16>,
}

fn general() -> &'static TextFormat {
    let formats = TextFormat::built_in();
    &formats[formats.len() - 1]
}

/// Text without the colour codes of a terminal and the no-break spaces of a web page, which would hide its format.
pub(super) fn undecorated(text: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*[mK]").expect("a valid pattern"));
    if text.as_bytes().contains(&0x1b) || (!text.is_ascii() && text.contains('\u{a0}')) {
        COLOUR.replace_all(text, "").replace('\u{a0}', " ").into()
    } else {
        text.into()
    }
}

fn sample_lines(head: &str) -> Vec<&str> {
    head.split(['\n', '\r']).filter(|line| line.starts_with(|c: char| !c.is_whitespace())).take(SAMPLE_LINES).collect()
}

impl TextLayout {
    /// The format that fits the most lines, if any fits. The user's own formats come first.
    pub fn detect(head: &str, own: &[TextFormat]) -> Option<Self> {
        let lines = sample_lines(head);
        let fitting = |format: &TextFormat| lines.iter().filter(|line| format.pattern.is_match(line)).count();
        let dated = fitting(general());
        // Stack traces may outnumber the events, so a format is measured against the lines that have a time.
        let fits = |(count, format): &(usize, &TextFormat)| {
            *count * 10 >= lines.len() && *count > 0 && (*count * 10 >= dated * 6 || format.name == general().name)
        };
        let counted = own.iter().chain(TextFormat::built_in()).map(|format| (fitting(format), format)).filter(fits);
        let best = counted.rev().max_by_key(|(count, format)| {
            (own.iter().any(|known| known.name == format.name), format.name != general().name, *count)
        });
        best.map(|(_, format)| Self::new(format, head))
    }

    pub fn new(format: &TextFormat, head: &str) -> Self {
        let starts: Vec<usize> =
            sample_lines(head).iter().filter_map(|line| Some(general().pattern.find(line)?.start())).collect();
        let is_general = format.name == general().name;
        let has_leading_times =
            !is_general || starts.iter().filter(|start| **start <= LINE_START).count() * 2 >= starts.len();
        Self {
            format: format.clone(),
            is_general,
            has_leading_times,
            is_undated: is_general && starts.is_empty(),
            first_year: None,
        }
    }

    /// The format whose pattern begins an event with this line: the file's own, or failing that the general one.
    fn opener(&self, line: &str) -> Option<&TextFormat> {
        if !self.is_general && self.format.pattern.is_match(line) {
            return Some(&self.format);
        }
        let time = general()
            .pattern
            .find(line)
            .filter(|_| !line.starts_with(char::is_whitespace) || !self.format.is_multiline);
        (self.is_undated
            || time
                .is_some_and(|time| !self.has_leading_times || !self.format.is_multiline || time.start() <= LINE_START))
        .then(general)
    }

    /// The time of a line, as it is written.
    pub fn time_of<'l>(&self, line: &'l str) -> Option<&'l str> {
        Some(self.opener(line)?.pattern.captures(line)?.name(TIME)?.as_str())
    }

    /// The time of the first line in `head` that has one.
    pub fn first_time<'h>(&self, head: &'h str) -> Option<&'h str> {
        sample_lines(head).into_iter().find_map(|line| self.time_of(line))
    }
}

pub(super) struct TextReader {
    tape: Tape,
    layout: TextLayout,
    /// For the file's format and for the general one.
    groups: [CaptureLocations; 2],
    pieces: Pieces,
    years: Option<Years>,
    /// The text of the event being read.
    text: String,
    /// Of an event that was given out when its source paused: its length then, and whether it has the file's format.
    provisional: Option<(usize, bool)>,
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
        let groups = [&layout.format, general()].map(|format| format.pattern.capture_locations());
        Self {
            tape,
            groups,
            pieces: Pieces::default(),
            years: layout.first_year.map(Years::starting_in),
            text: String::new(),
            provisional: None,
            layout,
        }
    }

    /// Reads on while lines continue the event. A pause ends it only once it is longer than `given_out`.
    fn read_continuation(&mut self, given_out: usize) -> Result<Ending> {
        loop {
            let event_length = self.tape.recorded_bytes().len();
            let line_start = loop {
                if event_length > given_out && self.tape.pauses_within_line()? {
                    self.tape.rewind(event_length);
                    return Ok(Ending::Pause);
                }
                match self.tape.ahead()?.first() {
                    Some(b'\r' | b'\n') => self.tape.consume(1),
                    _ => break self.tape.recorded_bytes().len(),
                }
            };
            let has_line_end = self.tape.read_to_line_end()?;
            let line = &self.tape.recorded_bytes()[line_start..];
            if self.layout.opener(&undecorated(&String::from_utf8_lossy(line))).is_some() {
                self.tape.rewind(event_length);
                return Ok(Ending::NextEvent);
            }
            if !has_line_end {
                return Ok(Ending::FileEnd);
            }
        }
    }

    fn take_event(&mut self, records: &mut Records, is_own_format: bool, ending: Ending) {
        self.text.clear();
        self.text
            .extend(undecorated(&self.tape.recorded()).trim_end().split("\r\n").flat_map(|line| ["\n", line]).skip(1));
        if self.text.contains('\r') {
            self.text = self.text.replace('\r', "\n");
        }
        self.push_event(records, is_own_format);
        records.accept(self.tape.line());
        if ending != Ending::NextEvent {
            records.mark_unfinished();
        }
        self.provisional = (ending == Ending::Pause).then(|| (self.tape.recorded_bytes().len(), is_own_format));
    }

    /// Gives the event out again if more lines of it came after the pause.
    fn resume(&mut self, records: &mut Records, length: usize, is_own_format: bool) -> Result<()> {
        let ending = self.read_continuation(length)?;
        if self.tape.recorded_bytes()[length..].trim_ascii().is_empty() {
            self.provisional = (ending == Ending::Pause).then(|| (self.tape.recorded_bytes().len(), is_own_format));
        } else {
            self.take_event(records, is_own_format, ending);
            records.mark_superseding();
        }
        Ok(())
    }

    fn push_event(&mut self, records: &mut Records, is_own_format: bool) {
        static LEVEL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!(r"(?-u:\b){LEVEL_PATTERN}(?-u:\b)|\[(?i-u:{LEVEL_PATTERN})\]"))
                .expect("a valid pattern")
        });
        let Self { layout, groups, pieces, years, text, .. } = self;
        let (format, groups) =
            if is_own_format { (&layout.format, &mut groups[0]) } else { (general(), &mut groups[1]) };
        let line = text.split('\n').next().unwrap_or_default();
        records.push(if format.pairs_are_fields { "line" } else { MESSAGE }, text, Notation::Text, false);
        pieces.begin();
        let is_match = format.pattern.captures_read(groups, line).is_some();
        for (number, name) in format.pattern.capture_names().enumerate().filter(|_| is_match) {
            let Some((name, (start, end))) = name.zip(groups.get(number)) else { continue };
            // A pattern cannot use a name twice, so `thread2` is another place for `thread`.
            let name = name
                .strip_suffix('2')
                .filter(|stem| format.pattern.capture_names().flatten().any(|other| other == *stem))
                .unwrap_or(name);
            match (&line[start..end], years.as_mut().filter(|_| name == TIME)) {
                ("-" | "", _) => {}
                (time, Some(years)) => pieces.push(records, name, &years.complete(time)),
                (piece, None) => pieces.push(records, name, piece),
            }
        }
        if let Some(level) = LEVEL.find(line).filter(|_| !is_own_format) {
            pieces.push(records, "level", &level.as_str().trim_matches(['[', ']']).to_uppercase());
        }
        if layout.format.finds_ids || format.pairs_are_fields {
            pieces.push_pairs(records, text, format.pairs_are_fields);
        }
        if layout.format.finds_ids {
            pieces.push_ids(records, text);
        }
    }
}

impl RecordReader for TextReader {
    fn read(&mut self, records: &mut Records) -> Result<bool> {
        if let Some((length, is_own_format)) = self.provisional.take() {
            return self.resume(records, length, is_own_format).map(|()| true);
        }
        if self.tape.mark_after(|byte| byte == b'\r' || byte == b'\n')?.is_none() {
            return Ok(self.tape.finish(records));
        }
        let has_line_end = self.tape.read_to_line_end()?;
        if undecorated(&self.tape.recorded()).trim().is_empty() {
            return Ok(true);
        }
        let Some(is_own_format) = self
            .layout
            .opener(&undecorated(&self.tape.recorded()))
            .map(|format| !self.layout.is_general && format.name == self.layout.format.name)
        else {
            self.tape.reject(
                records,
                format!(
                    "this line has no time, and does not fit the format `{}`. Another can be named with --format",
                    self.layout.format.name
                ),
            );
            return Ok(true);
        };
        let ending = match has_line_end {
            true if self.layout.format.is_multiline && !self.layout.is_undated => self.read_continuation(0)?,
            true => Ending::NextEvent,
            false => Ending::FileEnd,
        };
        self.take_event(records, is_own_format, ending);
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_format_is_chosen_for_its_own_samples() {
        for format in TextFormat::built_in() {
            for sample in &format.samples {
                assert_eq!(TextLayout::detect(sample, &[]).unwrap().format.name, format.name, "{sample}");
            }
        }
    }
}
