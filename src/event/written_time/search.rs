//! Finds a time within a line of text.

use std::ops::Range;

use super::WrittenTime;
use super::cursor::Cursor;

/// The longest date that may stand before a clock, in bytes.
const LONGEST_DATE: usize = 40;

/// Where a date with a time of day stands in a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FoundTime {
    pub span: Range<usize>,
    /// Where it ends without its zone.
    pub clock_end: usize,
}

impl WrittenTime {
    /// The first time in `line` from byte `from` on. It may lack its year, or be a Unix time that opens the line.
    pub fn find(line: &str, from: usize) -> Option<FoundTime> {
        let bytes = line.as_bytes();
        let first = usize::from(line.starts_with('['));
        if from == 0
            && bytes.get(first).is_some_and(u8::is_ascii_digit)
            && let Some(found) = time_at(line, first).or_else(|| unix_time_at(line, first))
        {
            return Some(found);
        }
        // Words are tried only shortly before what could be a clock, which keeps stack traces cheap.
        let mut untried = from;
        for mark in from.max(1)..bytes.len().saturating_sub(1) {
            if bytes[mark - 1].is_ascii_digit() && bytes[mark + 1].is_ascii_digit() && may_part_a_clock(bytes, mark) {
                let mut starts = untried.max(mark.saturating_sub(LONGEST_DATE))..mark;
                if let found @ Some(_) = starts.find_map(|start| time_at(line, start)) {
                    return found;
                }
                untried = mark;
            }
        }
        None
    }
}

fn may_part_a_clock(bytes: &[u8], mark: usize) -> bool {
    match bytes[mark] {
        b':' | b'T' => true,
        b'.' => bytes.get(mark + 3) == Some(&b'.'),
        b'-' | b'_' => mark >= 8 && bytes[mark - 8..mark].iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

fn time_at(line: &str, start: usize) -> Option<FoundTime> {
    let (before, rest) = line.split_at_checked(start)?;
    let previous = before.chars().next_back();
    if previous.is_some_and(char::is_alphanumeric) || !rest.starts_with(char::is_alphanumeric) {
        return None;
    }
    let mut cursor = Cursor { rest, is_in_line: true };
    let scanned = cursor.time().filter(|scanned| scanned.written.clock.is_some())?;
    let span = start..line.len() - cursor.rest.len();
    let text = &line[span.clone()];
    // `app.log.2024-03-25_14:05:00` names a file.
    let is_in_a_name = previous.is_some_and(|c| "._-/".contains(c)) && (text.contains('_') || !text.contains(':'));
    // A few digits are a date only if they are a valid one, and without a year only where they open the line.
    let is_bare = !text.contains(char::is_alphabetic) && scanned.written.lacks_year;
    let is_weak = scanned.written.lacks_year || Cursor::new(text).digits_ahead() > 4;
    let is_doubtful = (is_weak && !scanned.written.is_valid()) || (is_bare && start > 2);
    let found = FoundTime { span, clock_end: line.len() - scanned.left_after_clock };
    (!is_in_a_name && !is_doubtful && cursor.digits_ahead() == 0).then_some(found)
}

/// Seconds, with or without a fraction, or milli-, micro- or nanoseconds, between 2001 and 2033.
fn unix_time_at(line: &str, start: usize) -> Option<FoundTime> {
    let mut cursor = Cursor::new(line[start..].strip_prefix('1')?);
    let digits = Some(cursor.digits_ahead()).filter(|digits| [9, 12, 15, 18].contains(digits))?;
    cursor.rest = &cursor.rest[digits..];
    if let Some(fraction) = cursor.rest.strip_prefix('.').map(Cursor::new).filter(|rest| rest.digits_ahead() > 0) {
        cursor.rest = &fraction.rest[fraction.digits_ahead()..];
    }
    let end = line.len() - cursor.rest.len();
    (!cursor.rest.starts_with(char::is_alphanumeric)).then_some(FoundTime { span: start..end, clock_end: end })
}
