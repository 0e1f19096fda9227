//! Tells a line's header from its message, in any layout.
//!
//! A header is a run of cells: times, a level, brackets, hosts, ids and a logger. The cells that are sure signs of a
//! header move its end past all that came before them. Plain words are doubtful until such a cell follows, and the
//! search ends once they read as a sentence. Each line is judged alone, so no other line changes the outcome.

use super::words::{WordKind, is_month, is_weekday, is_zone};
use crate::event::Severity;

const MOST_CELLS: usize = 24;
const MOST_DOUBTFUL_WORDS: usize = 4;
const LONGEST_BRACKET: usize = 240;

// The classes of bytes. One pass over a cell finds them, which spares most searches in it.
const SEPARATOR: u8 = 1;
const BRACKET: u8 = 2;
const PARENTHESIS: u8 = 4;
const DIGIT: u8 = 8;
const DOT: u8 = 16;
const COLON: u8 = 32;
const EQUALS: u8 = 64;

#[inline]
fn class_of(byte: u8) -> u8 {
    static CLASSES: [u8; 256] = {
        let (mut classes, mut byte) = ([0; 256], 0);
        while byte < 128 {
            classes[byte as usize] = match byte {
                b' ' | b'|' | b';' | b'\t' => SEPARATOR,
                b'[' => BRACKET,
                b'(' => PARENTHESIS,
                b'0'..=b'9' => DIGIT,
                b'.' => DOT,
                b':' => COLON,
                b'=' => EQUALS,
                _ => 0,
            };
            byte += 1;
        }
        classes
    };
    CLASSES[byte as usize]
}

/// What a text says of its own severity.
#[derive(Clone, Copy, Default)]
pub(super) struct Level {
    /// In its header.
    pub stated: Option<Severity>,
    /// By the first word of its message, as in `Error reading the file`.
    pub hinted: Option<Severity>,
}

/// The message of a line, and the level in its header. Without `is_whole_line`, the text is a field of a record, and
/// has a header only if it begins as one.
pub(super) fn split(line: &str, is_whole_line: bool) -> (&str, Level) {
    let mut header = Header { is_whole_line, ..Header::default() };
    let mut position = 0;
    for _ in 0..MOST_CELLS {
        let Some(cell) = Cell::next(line, position) else { break };
        position = cell.end;
        if !header.take(&cell) {
            break;
        }
    }
    (line[header.end..].trim_ascii(), Level { stated: header.severity, hinted: header.hint })
}

/// How many bytes of a line stand before its message.
pub(crate) fn header_length(line: &str, is_whole_line: bool) -> usize {
    line.trim_ascii_end().len().saturating_sub(split(line, is_whole_line).0.len())
}

/// Text up to the next space or bar, with any brackets that open in it.
struct Cell<'a> {
    text: &'a str,
    end: usize,
    /// The rest of the line.
    after: &'a str,
    /// Those of all its bytes.
    classes: u8,
}

impl<'a> Cell<'a> {
    fn next(line: &'a str, from: usize) -> Option<Self> {
        let bytes = line.as_bytes();
        let start = from + bytes[from..].iter().position(|byte| *byte != b' ')?;
        let (mut end, mut classes) = (start + usize::from(class_of(bytes[start]) == SEPARATOR), 0);
        if end == start {
            while let Some(class) = bytes.get(end).map(|byte| class_of(*byte)).filter(|class| *class != SEPARATOR) {
                if class & (BRACKET | PARENTHESIS) == 0 {
                    (end, classes) = (end + 1, classes | class);
                    continue;
                }
                let length = match class {
                    BRACKET => bracket_length(&bytes[end..], b']'),
                    _ if end == start || bytes.get(end + 1) == Some(&b' ') => bracket_length(&bytes[end..], b')'),
                    _ => 1,
                };
                classes = bytes[end..end + length].iter().fold(classes, |classes, byte| classes | class_of(*byte));
                end += length;
            }
        }
        Some(Self { text: &line[start..end], end, after: &line[end..], classes })
    }

    fn has(&self, classes: u8) -> bool {
        self.classes & classes != 0
    }

    fn is_padded(&self) -> bool {
        self.after.starts_with("  ")
    }

    fn is_bracketed(&self) -> bool {
        matches!(self.text.as_bytes(), [b'[', .., b']'] | [b'(', .., b')'] | [b'[', .., b']', b':'])
    }

    /// `sshd[812]`, with or without a colon.
    fn has_process_id(&self) -> bool {
        let inner = self.text.trim_end_matches(':').strip_suffix(']').and_then(|text| text.rsplit_once('['));
        inner.is_some_and(|(name, id)| !name.is_empty() && !id.is_empty() && id.bytes().all(|own| own.is_ascii_digit()))
    }

    /// `com.shop.Till` or `shop::till`.
    fn is_qualified(&self) -> bool {
        self.has(DOT | COLON)
            && !self.has(PARENTHESIS | EQUALS)
            && self.text.trim_end_matches(['.', ':']).contains(['.', ':'])
    }
}

/// 1 for a bracket that does not close.
fn bracket_length(text: &[u8], close: u8) -> usize {
    let mut depth = 0;
    let closes = |byte: &u8| {
        depth += i32::from(*byte == text[0]) - i32::from(*byte == close);
        depth == 0
    };
    text.iter().take(LONGEST_BRACKET).position(closes).map_or(1, |last| last + 1)
}

/// Whether the text holds a time of day or a date, or is seconds since 1970.
fn is_time(text: &str) -> bool {
    let bytes = text.trim_matches(['[', ']', ',', ':']).as_bytes();
    let digits = |from: usize| bytes.iter().skip(from).take_while(|byte| byte.is_ascii_digit()).count();
    let first = digits(0);
    let is_date = match bytes.get(first) {
        None | Some(b'.') if matches!(first, 10 | 13) => bytes[0] == b'1',
        Some(&mark @ (b'-' | b'/' | b'.')) if matches!(first, 2 | 4) && bytes.get(first + 3) == Some(&mark) => {
            let last = digits(first + 4);
            digits(first + 1) == 2 && matches!(last, 2 | 4) && (mark != b'.' || first + last == 6)
        }
        _ => false,
    };
    let is_clock = |colon: usize| {
        let minutes = digits(colon + 1);
        bytes[colon] == b':'
            && bytes[colon - 1].is_ascii_digit()
            && matches!(minutes, 1 | 2)
            && bytes.get(colon + 1 + minutes) == Some(&b':')
            && digits(colon + 2 + minutes) > 0
    };
    is_date || memchr::memchr_iter(b':', bytes).any(|at| at > 0 && is_clock(at))
}

/// The cells since the last sure one.
#[derive(Default)]
struct Doubtful {
    cells: usize,
    words: usize,
    /// Whether one of the words is English, and not in capitals.
    has_prose: bool,
    has_month: bool,
}

#[derive(Default)]
struct Header {
    is_whole_line: bool,
    end: usize,
    severity: Option<Severity>,
    hint: Option<Severity>,
    doubtful: Doubtful,
    has_time: bool,
    has_level: bool,
    /// The last sure cell, where that says what comes next.
    last: Last,
    /// Whether the time is written as syslog does, so that a host and a program follow.
    is_syslog: bool,
    has_bars: bool,
    /// Whether a program or logger has ended the header. Only the header of what it passes on can follow.
    is_closed: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Last {
    Time,
    Level,
    Initial,
    PaddedLevel,
    #[default]
    Other,
}

impl Header {
    fn is_begun(&self) -> bool {
        self.has_time || self.has_level
    }

    /// Ends the header after `cell`. A line keeps its last cell as the message, unless that is a time or a tag.
    fn accept(&mut self, cell: &Cell<'_>, last: Last) -> bool {
        let has_more = !cell.after.trim_ascii().is_empty();
        if has_more || last == Last::Time || cell.text.ends_with(':') {
            (self.end, self.doubtful, self.last) = (cell.end, Doubtful::default(), last);
        }
        has_more
    }

    fn close(&mut self, cell: &Cell<'_>) -> bool {
        self.is_closed = true;
        self.accept(cell, Last::Other)
    }

    /// False once the message has surely begun.
    fn take(&mut self, cell: &Cell<'_>) -> bool {
        if cell.text.starts_with(['"', '{', '\'']) {
            return false;
        }
        if let Some(goes_on) = self.take_time(cell).or_else(|| self.take_level(cell)) {
            return goes_on;
        }
        if self.is_closed {
            // The kernel's seconds since boot.
            let is_uptime = cell.is_bracketed() && !cell.text.contains(char::is_alphabetic);
            return is_uptime && self.accept(cell, Last::Other);
        }
        let sure = self.is_begun().then(|| self.take_separator(cell).or_else(|| self.take_tag(cell))).flatten();
        sure.unwrap_or_else(|| self.take_doubtful(cell))
    }

    fn take_time(&mut self, cell: &Cell<'_>) -> Option<bool> {
        let Doubtful { cells, words, has_prose, has_month } = self.doubtful;
        let is_offset = cell.text.len() >= 5 && cell.text.starts_with(['+', '-']) && cell.has(DIGIT);
        if self.last == Last::Time && cells == 0 && (is_offset || is_zone(cell.text)) {
            return Some(self.accept(cell, Last::Time));
        }
        let is_first = self.is_whole_line && !self.has_time;
        let may_follow = is_first || words == 0 || (self.has_time && words == 1 && !has_prose);
        if !cell.has(DIGIT) || !may_follow || cell.has(EQUALS) || !is_time(cell.text) {
            return None;
        }
        if cell.is_bracketed() && !self.has_level {
            let inside = cell.text.split([' ', '[', ']', '/']).filter(|word| word.len() > 2 && !is_time(word));
            self.severity = inside.filter_map(Severity::of_word).next().or(self.severity);
            self.has_level = self.severity.is_some();
        }
        (self.has_time, self.is_closed) = (true, false);
        self.is_syslog = has_month && cells <= 3 && cell.text.len() <= 15;
        Some(self.accept(cell, Last::Time))
    }

    fn take_level(&mut self, cell: &Cell<'_>) -> Option<bool> {
        let Doubtful { cells, words, has_prose, .. } = self.doubtful;
        if self.has_level || words > 3 || (words > 1 && has_prose) || (words > 0 && !self.is_begun()) {
            return None;
        }
        let bare = cell.text.trim_matches(['[', ']', '<', '>', '(', ')', ':', ',', '*', ' ']);
        let is_set_apart = bare.len() < cell.text.trim_end_matches(',').len()
            || cell.is_padded()
            || cell.after.trim_start_matches(' ').starts_with(['|', ';', '\t']);
        let is_upper_case = |word: &str| !word.bytes().any(|byte| byte.is_ascii_lowercase());
        let (severity, last) = match bare.as_bytes() {
            [letter] if self.has_time && words == 0 && !self.is_closed => {
                (Severity::of_initial(*letter)?, Last::Initial)
            }
            [letter, b'0'..=b'9', _, _, _, ..] if cells == 0 && is_time(cell.after.get(1..9)?) => {
                (Severity::of_initial(*letter)?, Last::Level)
            }
            [letter, b'/', _, ..] if words == 0 && cell.text.ends_with(':') => {
                self.is_closed = Severity::of_initial(*letter).is_some();
                (Severity::of_initial(*letter)?, Last::Other)
            }
            b"LOG" | b"AUDIT" | b"DETAIL" | b"STATEMENT" | b"HINT" if self.has_time => (Severity::Info, Last::Level),
            _ => match Severity::of_word(bare) {
                Some(severity) if is_upper_case(bare) || (is_set_apart && !has_prose) => {
                    (severity, if cell.is_padded() { Last::PaddedLevel } else { Last::Level })
                }
                Some(severity) if cells == 0 && self.has_time && severity <= Severity::Info => (severity, Last::Level),
                // In `Error reading the file` it is also the message's first word.
                Some(severity) if cells == 0 && severity >= Severity::Warning => {
                    self.hint = Some(severity.min(Severity::Error));
                    return None;
                }
                Some(_) => return None,
                None => return self.take_joined_level(cell, bare),
            },
        };
        (self.severity, self.has_level) = (Some(severity), true);
        Some(self.accept(cell, last))
    }

    /// Python's `ERROR:root:message`, Monolog's `app.ERROR:`, `[main/ERROR]` and `level=error`.
    fn take_joined_level(&mut self, cell: &Cell<'_>, bare: &str) -> Option<bool> {
        let in_capitals =
            |word: &str| word.bytes().all(|byte| byte.is_ascii_uppercase()).then(|| Severity::of_word(word)).flatten();
        if let Some((level, rest)) =
            (self.doubtful.cells == 0 && cell.has(COLON)).then(|| cell.text.split_once(':')).flatten()
            && let Some(severity) = in_capitals(level)
        {
            let message = rest.split_once(':').map_or(rest, |(_, message)| message);
            (self.severity, self.end) = (Some(severity), cell.end - message.len());
            return Some(false);
        }
        let severity = match bare.strip_prefix("level=") {
            Some(level) => Severity::of_word(level),
            None if bare.len() < cell.text.len() => in_capitals(bare.rsplit(['.', '/']).next()?),
            None => None,
        };
        (self.severity, self.has_level) = (Some(severity?), true);
        Some(self.accept(cell, Last::Level))
    }

    fn take_separator(&mut self, cell: &Cell<'_>) -> Option<bool> {
        let Doubtful { cells, words, has_prose, .. } = self.doubtful;
        // Loguru's `| shop.till:pay:12 - `.
        let is_after_logger = self.has_level && (cells, words) == (1, 0) && cell.text == "-";
        match cell.text {
            "|" | ";" | "\t" => {
                self.has_bars |= cells == 0;
                let is_field = self.has_bars && (words <= 1 || !has_prose) && !cell.after.starts_with('{');
                Some(is_field && self.accept(cell, Last::Other))
            }
            "-" | "--" | "---" | ":" | "::" | ">" | "*" | "#"
                if words <= 1 && !has_prose && (!self.has_bars || cells == 0 || is_after_logger) =>
            {
                let ends = self.has_level && !self.has_bars && (cells > 0 || self.last == Last::Other);
                let ends = ends && (cell.text == ":" || (cell.text == "-" && !cell.after.starts_with(" [")));
                Some(if ends { self.close(cell) } else { self.accept(cell, Last::Other) })
            }
            _ => None,
        }
    }

    /// A thread, a program or a logger.
    fn take_tag(&mut self, cell: &Cell<'_>) -> Option<bool> {
        let Doubtful { cells, words, has_prose, .. } = self.doubtful;
        let has_colon = cell.text.ends_with(':');
        if cell.is_bracketed() {
            return (words == 0 || (words == 1 && !has_prose)).then(|| self.accept(cell, Last::Other));
        }
        if cell.has_process_id() && !self.has_level && (self.is_syslog || words <= 1) {
            return Some(if has_colon { self.close(cell) } else { self.accept(cell, Last::Other) });
        }
        if !has_colon {
            let is_host = self.is_syslog && self.last == Last::Time && cells == 0;
            let is_column = self.last == Last::PaddedLevel && cells == 0 && cell.is_padded();
            let is_logger = self.has_level
                && words == 0
                && cell.is_qualified()
                && cell.text.starts_with(char::is_alphabetic)
                && (cell.text.ends_with(']') || cell.after.trim_start().starts_with(char::is_uppercase));
            return (is_host || is_column || is_logger).then(|| self.accept(cell, Last::Other));
        }
        let name = cell.text.trim_end_matches(':');
        let is_tag = match self.has_level {
            _ if self.last == Last::Initial || (self.is_syslog && !self.has_level) => words <= 1,
            true => words == 0 && (cell.is_qualified() || cell.has(DIGIT) || WordKind::of(name) == WordKind::Code),
            false => words <= 1 && !has_prose && (cells > 0 || !WordKind::of(name).is_english()),
        };
        // An exception's name is what the line says.
        (is_tag && !name.ends_with("Exception") && !name.ends_with("Error")).then(|| self.close(cell))
    }

    fn take_doubtful(&mut self, cell: &Cell<'_>) -> bool {
        let (doubtful, word) = (&mut self.doubtful, cell.text.trim_end_matches([',', '.', ':', ';', '!']));
        doubtful.cells += 1;
        doubtful.has_month |= is_month(word);
        if cell.has(DIGIT) || cell.is_bracketed() || cell.is_qualified() || is_month(word) || is_weekday(word) {
            return true;
        }
        if !word.contains(char::is_alphabetic) {
            return true;
        }
        let (kind, has_lower_case) = (WordKind::of(word), word.bytes().any(|byte| byte.is_ascii_lowercase()));
        doubtful.words += 1;
        doubtful.has_prose |= kind.is_english() && has_lower_case;
        // After the time, no sure cell follows two words of a sentence.
        let most_words = if self.has_time && doubtful.has_prose && !self.is_syslog { 1 } else { MOST_DOUBTFUL_WORDS };
        !(kind == WordKind::Grammar && has_lower_case) && doubtful.words <= most_words
    }
}
