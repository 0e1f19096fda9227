//! The fields of one event of a text log.

use super::layout::{Opening, TextLayout};
use super::pieces::{LEVEL, Pieces};
use super::years::Years;
use super::{MESSAGE, TIME};
use crate::event::{WrittenTime, is_level};
use crate::format::{Notation, Records};
use crate::model::{Groups, TextFormat};

/// By a syslog priority's remainder of 8.
const SEVERITIES: [&str; 8] = ["EMERGENCY", "ALERT", "CRITICAL", "ERROR", "WARNING", "NOTICE", "INFO", "DEBUG"];

/// Keeps what can be reused from event to event.
pub(super) struct TextFields {
    groups: Groups,
    /// The length of the line that they were just found in, and where its header ends.
    captured: Option<(usize, usize)>,
    /// One for each of the layout's programs.
    program_groups: Vec<Groups>,
    pieces: Pieces,
    years: Option<Years>,
    /// In a log of blocks, those of one second share their time.
    last_time: String,
}

impl TextFields {
    pub fn new(layout: &TextLayout) -> Self {
        Self {
            groups: layout.format.groups(),
            captured: None,
            program_groups: layout.programs.iter().map(TextFormat::groups).collect(),
            pieces: Pieces::default(),
            years: layout.years.clone(),
            last_time: String::new(),
        }
    }

    /// For another part of the same file.
    pub fn fork(&self, layout: &TextLayout) -> Self {
        Self { pieces: self.pieces.fork(), ..Self::new(layout) }
    }

    /// Whether the next event, which is this one line, has the file's own format. It spares `push` a second match.
    pub fn capture(&mut self, layout: &TextLayout, line: &str) -> bool {
        self.captured = layout.format.capture(line, &mut self.groups).map(|end| (line.len(), end));
        self.captured.is_some()
    }

    pub fn push(&mut self, records: &mut Records, layout: &TextLayout, text: &str, opening: Opening) {
        let (format, line) = (&layout.format, &text[..memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len())]);
        let known = self.captured.take().filter(|(length, _)| *length == line.len()).map(|(_, end)| end);
        let end = known.or_else(|| (opening == Opening::Own).then(|| format.capture(line, &mut self.groups)).flatten());
        if format.groups_are_fields && end.is_some() {
            return format
                .found(line, &self.groups)
                .for_each(|(name, text)| records.push(name, text, Notation::Text, false));
        }
        let is_all_pairs = format.pairs_are_fields && end.is_some();
        records.push(if is_all_pairs { "line" } else { MESSAGE }, text, Notation::Text, false);
        self.pieces.begin();
        let time = match end {
            Some(end) => self.push_groups(records, layout, text, line, end),
            None => WrittenTime::find(line, 0).map(|time| {
                if let Some(level) = opening_level(&line[time.span.end..]) {
                    self.pieces.push(records, LEVEL, &level.to_uppercase());
                }
                &line[time.span]
            }),
        };
        self.push_time(records, format, time);
        if is_all_pairs {
            return self.pieces.push_pairs(records, line, true);
        }
        if format.finds_ids {
            self.pieces.push_json(records, line);
        }
        if end.is_none() {
            self.pieces.push_level(records, line);
        }
        if format.finds_ids {
            self.pieces.push_pairs(records, text, false);
            self.pieces.push_ids(records, text);
        } else if let Some(end) = end.filter(|_| format.pairs_follow) {
            self.pieces.push_pairs(records, &line[end..], false);
        }
    }

    /// Adds what the format names in a `line` whose header ends at `end`, and returns its time.
    fn push_groups<'t>(
        &mut self,
        records: &mut Records,
        layout: &TextLayout,
        text: &'t str,
        line: &'t str,
        end: usize,
    ) -> Option<&'t str> {
        let Self { groups, program_groups, pieces, .. } = self;
        let (format, mut time, mut program, mut priority) = (&layout.format, None, "", None);
        let mut push = |name: &str, piece: &'t str| match name {
            _ if ["", "-"].contains(&piece) => {}
            TIME => time = Some(piece),
            LEVEL if format.is_built_in && piece.contains(char::is_lowercase) => {
                pieces.push(records, name, &piece.to_uppercase());
            }
            _ => pieces.push(records, name, piece),
        };
        for (name, piece) in format.found(line, groups) {
            match name {
                "program" => program = piece,
                "priority" if format.is_built_in => priority = piece.parse::<usize>().ok(),
                _ => {}
            }
            push(name, piece);
        }
        let said = line[end..].trim_start();
        for (inner, groups) in layout.programs.iter().zip(program_groups) {
            if inner.programs.iter().any(|name| program.starts_with(name)) && inner.capture(said, groups).is_some() {
                inner.found(said, groups).for_each(|(name, piece)| push(name, piece));
            }
        }
        format.details_in(text).for_each(|(name, piece)| push(name, piece));
        if let Some(priority) = priority.filter(|_| !pieces.has(LEVEL)) {
            pieces.push(records, LEVEL, SEVERITIES[priority % SEVERITIES.len()]);
        }
        time
    }

    fn push_time(&mut self, records: &mut Records, format: &TextFormat, time: Option<&str>) {
        if format.has_blocks {
            time.into_iter().for_each(|time| time.clone_into(&mut self.last_time));
        }
        let Some(time) = time.or(Some(self.last_time.as_str())).filter(|time| !time.is_empty()) else { return };
        let completed = self.years.as_mut().and_then(|years| years.complete(time));
        self.pieces.push(records, TIME, completed.as_deref().unwrap_or(time));
    }
}

/// A level in any spelling right after the time, if it is set apart from the message: `<Error>`, `warn:` or `ERR`.
fn opening_level(rest: &str) -> Option<&str> {
    let rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (word, after) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len()));
    let is_set_apart = after.starts_with([':', ']', '>', '|', '\t']) || after.starts_with("  ");
    (is_level(word) && (is_set_apart || !word.contains(char::is_lowercase))).then_some(word)
}
