//! Which format a text log has, and which of its lines open an event.

use crate::event::{Standard, WrittenTime};
use crate::model::TextFormat;

use super::years::Years;
use super::{MESSAGE, TIME};

const SAMPLE_LINES: usize = 400;
/// A time that begins within this many bytes opens its line.
const LINE_START: usize = 6;
/// The format that takes a number for the time.
const EPOCH: &str = "epoch";
/// These are tried only where no other fits.
const LAST_RESORTS: [&str; 2] = [EPOCH, "clock"];

/// How one file is read.
#[derive(Clone)]
pub(in crate::format) struct TextLayout {
    pub format: TextFormat,
    /// The formats of what certain programs say after this one's header.
    pub(super) programs: Vec<TextFormat>,
    /// Whether the general format, which finds a time anywhere, is the one.
    pub is_general: bool,
    /// Whether times open their lines, so that one further on is only part of a message.
    has_leading_times: bool,
    /// Whether no line has a time, so that each is an event.
    pub(super) is_undated: bool,
    /// For times that leave the year out.
    pub years: Option<Years>,
}

/// The format by which a line opens an event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Opening {
    Own,
    General,
}

fn general() -> &'static TextFormat {
    let formats = TextFormat::built_in();
    &formats[formats.len() - 1]
}

fn is_last_resort(format: &TextFormat) -> bool {
    format.is_built_in && LAST_RESORTS.contains(&format.name.as_str())
}

pub(super) fn sample_lines(head: &str) -> Vec<&str> {
    head.split(['\n', '\r']).filter(|line| line.starts_with(|c: char| !c.is_whitespace())).take(SAMPLE_LINES).collect()
}

impl TextLayout {
    /// The format that fits the most lines, if any fits. The user's own formats come first.
    pub fn detect(head: &str, own: &[TextFormat]) -> Option<Self> {
        let lines = sample_lines(head);
        let dated = lines.iter().filter(|line| WrittenTime::find(line, 0).is_some()).count();
        let is_enough = |count: usize| count > 0 && count * 10 >= lines.len();
        let mut scratch = String::new();
        let mut best = |formats: &mut dyn Iterator<Item = &TextFormat>| {
            let mut best: Option<(usize, &TextFormat)> = None;
            for format in formats.filter(|format| format.stands_alone()) {
                let count = lines.iter().filter(|line| format.is_match(line, &mut scratch)).count();
                // Stack traces may outnumber the events, so a format is measured against the lines that have a time.
                let fits = (is_enough(count) && count * 10 >= dated * 6) || (format.has_blocks && count > 0);
                if fits && best.is_none_or(|(most, _)| count > most) {
                    best = Some((count, format));
                }
                if count == lines.len() {
                    break;
                }
            }
            best.map(|(_, format)| Self::new(format, head, own))
        };
        let built_in = || TextFormat::built_in().iter().filter(|format| format.name != general().name);
        best(&mut own.iter())
            .or_else(|| best(&mut built_in().filter(|format| !is_last_resort(format))))
            .or_else(|| is_enough(dated).then(|| Self::new(general(), head, own)))
            .or_else(|| best(&mut built_in().filter(|format| is_last_resort(format))))
    }

    pub fn new(format: &TextFormat, head: &str, own: &[TextFormat]) -> Self {
        let is_general = format.name == general().name;
        let lines = if is_general { sample_lines(head) } else { Vec::new() };
        let starts: Vec<usize> = lines.iter().filter_map(|line| Some(WrittenTime::find(line, 0)?.span.start)).collect();
        let programs = own.iter().chain(TextFormat::built_in()).filter(|other| !other.programs.is_empty());
        Self {
            format: format.clone(),
            programs: programs.filter(|_| format.has_group("program")).cloned().collect(),
            is_general,
            has_leading_times: starts.iter().filter(|start| **start <= LINE_START).count() * 2 >= starts.len(),
            is_undated: is_general && starts.is_empty(),
            years: None,
        }
    }

    pub fn is_last_resort(&self) -> bool {
        is_last_resort(&self.format)
    }

    /// Whether it rests on a number that might be something else than a time.
    pub fn guesses_time(&self) -> bool {
        self.format.name == EPOCH
    }

    /// What the format says about its fields. `fields` are those that the file has.
    pub fn standard(&self, fields: &[&str]) -> Standard {
        let format = &self.format;
        if format.pairs_are_fields {
            return Standard::default();
        }
        let keys = self.programs.iter().chain([format]).flat_map(|format| &format.keys);
        Standard {
            type_field: Some(format.type_field.as_deref().unwrap_or("level").into()),
            type_names: format.type_names.clone(),
            time_field: Some(TIME.into()),
            time_format: format.time_format.clone(),
            message_field: Some(MESSAGE.into()),
            keys: keys.filter(|key| fields.contains(&key.as_str())).cloned().collect(),
            ..Standard::default()
        }
    }

    /// Whether this line begins an event: in the file's own format, or failing that by having a time.
    pub(super) fn opening(&self, line: &str, scratch: &mut String) -> Option<Opening> {
        let format = &self.format;
        if !self.is_general && format.is_match(line, scratch) {
            return Some(Opening::Own);
        }
        let may_open = !format.has_blocks && (!format.is_multiline || !line.starts_with(char::is_whitespace));
        let is_placed = |start| !self.has_leading_times || !format.is_multiline || start <= LINE_START;
        let has_time = || WrittenTime::find(line, 0).is_some_and(|time| is_placed(time.span.start));
        (self.is_undated || (may_open && has_time())).then_some(Opening::General)
    }

    /// The time of a line that opens an event, as it is written.
    pub fn time_of<'l>(&self, line: &'l str) -> Option<&'l str> {
        match self.opening(line, &mut String::new())? {
            Opening::Own => self.format.group(line, TIME),
            Opening::General => Some(&line[WrittenTime::find(line, 0)?.span]),
        }
    }
}
