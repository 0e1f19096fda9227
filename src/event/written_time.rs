//! Recognises dates and times however they are written.
//!
//! jiff parses a known layout. Here the layout is unknown, and whether `03/04` is March or April
//! can be told only from other values, so reading the parts and resolving them are two steps.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};
use serde::{Deserialize, Serialize};

use super::time::micros_from_clock;
use super::{MICROS_PER_DAY, MICROS_PER_SECOND, Time, Zone};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// Only abbreviations with one common meaning; `CST`, `BST` and `IST` have several.
const ZONE_HOURS: [(&str, i32); 16] = [
    ("Z", 0),
    ("UTC", 0),
    ("GMT", 0),
    ("UT", 0),
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
    ("JST", 9),
    ("EST", -5),
    ("EDT", -4),
    ("CDT", -5),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
];

/// How to read a date such as `03/04/2024`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum DateOrder {
    #[default]
    DayFirst,
    MonthFirst,
}

/// The parts of a time as they stand in the text.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct WrittenTime {
    year: u32,
    /// Month and day are swapped on resolving if `depends_on_order` and the month comes first.
    month: u32,
    day: u32,
    pub depends_on_order: bool,
    pub has_short_year: bool,
    /// Microseconds since midnight.
    pub clock: Option<i64>,
    pub offset_seconds: Option<i32>,
}

impl WrittenTime {
    pub fn scan(text: &str) -> Option<Self> {
        let text = text.trim();
        if !(6..=64).contains(&text.len()) {
            return None;
        }
        let mut cursor = Cursor(text);
        if cursor.name_in(&WEEKDAYS).is_some() {
            cursor.skip(&[',', '.', ' ']);
        }
        let written = cursor.c_library_time().or_else(|| cursor.date_and_clock())?;
        cursor.0.is_empty().then_some(written)
    }

    /// `20060811`, `200608111430` or `20060811143000`, which [`scan`](Self::scan) leaves to be numbers.
    pub fn scan_digits(text: &str) -> Option<Self> {
        let (date, clock) = text.split_at_checked(8)?;
        let mut written = Self::from_digits(Cursor(date).digits(8, 8)?);
        if !clock.is_empty() {
            let mut cursor = Cursor(clock);
            written.clock = Some(cursor.compact_clock().filter(|_| cursor.0.is_empty())?);
        }
        Some(written)
    }

    pub fn from_clock(clock: DateTime, offset_seconds: Option<i32>) -> Self {
        let since_midnight = clock.time().duration_since(jiff::civil::Time::midnight()).as_micros() as i64;
        let (year, month, day) = (clock.year().max(0) as u32, clock.month() as u32, clock.day() as u32);
        Self { year, month, day, clock: Some(since_midnight), offset_seconds, ..Self::default() }
    }

    fn from_digits(digits: u32) -> Self {
        Self { year: digits / 10_000, month: digits / 100 % 100, day: digits % 100, ..Self::default() }
    }

    pub fn date(&self, order: DateOrder) -> Option<Date> {
        let swap = self.depends_on_order && order == DateOrder::MonthFirst;
        let (month, day) = if swap { (self.day, self.month) } else { (self.month, self.day) };
        Date::new(self.year as i16, month as i8, day as i8).ok()
    }

    pub fn with_day_and_month_swapped(&self) -> Option<Date> {
        Date::new(self.year as i16, self.day as i8, self.month as i8).ok()
    }

    /// The instant, and whether daylight saving made it ambiguous. `zone` serves where no offset is written.
    pub fn resolve(&self, order: DateOrder, zone: &Zone) -> Option<(Time, bool)> {
        let midnight = self.date(order)?.at(0, 0, 0, 0);
        let clock = self.clock.unwrap_or(0);
        let (micros, is_ambiguous) = match self.offset_seconds {
            Some(offset) => (micros_from_clock(midnight) + clock - i64::from(offset) * MICROS_PER_SECOND, false),
            None => zone.micros_at(midnight.checked_add(SignedDuration::from_micros(clock)).ok()?),
        };
        Some((Time::from_micros(micros)?, is_ambiguous))
    }
}

/// Microseconds since midnight for `14:05`, `2:05:30 PM` and the like.
pub(crate) fn parse_clock(text: &str) -> Option<i64> {
    let mut cursor = Cursor(text.trim());
    cursor.clock().filter(|_| cursor.0.is_empty())
}

/// Seconds east of Greenwich for `+02:00`, `UTC+2` and the like.
pub(super) fn parse_offset(text: &str) -> Option<i32> {
    let mut cursor = Cursor(text);
    cursor.offset().filter(|_| cursor.0.is_empty())
}

/// The text that is still to be read.
#[derive(Clone, Copy)]
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    /// Runs `read`, and keeps what it consumed only if it succeeds.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = read(&mut ahead)?;
        *self = ahead;
        Some(found)
    }

    fn one_of(&mut self, wanted: &[char]) -> Option<char> {
        let first = self.0.chars().next().filter(|first| wanted.contains(first))?;
        self.0 = &self.0[first.len_utf8()..];
        Some(first)
    }

    fn skip(&mut self, unwanted: &[char]) {
        self.0 = self.0.trim_start_matches(unwanted);
    }

    fn skip_spaces(&mut self) {
        self.0 = self.0.trim_start();
    }

    fn digits_ahead(&self) -> usize {
        self.0.bytes().take_while(u8::is_ascii_digit).count()
    }

    fn digits(&mut self, fewest: usize, most: usize) -> Option<u32> {
        let count = self.digits_ahead().min(most);
        let (digits, rest) = (count >= fewest).then(|| self.0.split_at(count))?;
        self.0 = rest;
        Some(digits.bytes().fold(0, |number, digit| number * 10 + u32::from(digit - b'0')))
    }

    fn word(&mut self) -> &'a str {
        let (word, rest) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_alphabetic).count());
        self.0 = rest;
        word
    }

    /// The number, from 1, of the name that the next word spells or abbreviates.
    fn name_in(&mut self, names: &[&str]) -> Option<u32> {
        self.attempt(|cursor| {
            let word = Some(cursor.word()).filter(|word| word.len() >= 3)?;
            let abbreviates =
                |name: &&str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
            names.iter().position(abbreviates).map(|index| index as u32 + 1)
        })
    }

    /// `Aug 7 14:00:00 CEST 2006`, where the year comes last.
    fn c_library_time(&mut self) -> Option<WrittenTime> {
        self.attempt(|cursor| {
            let month = cursor.name_in(&MONTHS)?;
            cursor.skip_spaces();
            let day = cursor.digits(1, 2)?;
            cursor.skip_spaces();
            let clock = Some(cursor.clock()?);
            let offset_seconds = cursor.offset();
            cursor.skip_spaces();
            Some(WrittenTime {
                year: cursor.digits(4, 4)?,
                month,
                day,
                clock,
                offset_seconds,
                ..WrittenTime::default()
            })
        })
    }

    fn date_and_clock(&mut self) -> Option<WrittenTime> {
        let is_compact = self.digits_ahead() == 8;
        let mut written = if is_compact { WrittenTime::from_digits(self.digits(8, 8)?) } else { self.date()? };
        if self.0.is_empty() {
            return (!is_compact).then_some(written);
        }
        // In `Dec 31 12:00:00` the 12 is an hour, not a year.
        self.one_of(&['T', 't', ' ', ':', ',', '_', '\u{a0}'])
            .filter(|mark| *mark != ':' || !written.has_short_year)?;
        self.skip_spaces();
        written.clock = Some(self.clock().or_else(|| self.compact_clock().filter(|_| is_compact))?);
        written.offset_seconds = self.offset();
        if written.offset_seconds.is_some() && self.0.starts_with('[') && self.0.ends_with(']') {
            self.0 = "";
        }
        Some(written)
    }

    fn date(&mut self) -> Option<WrittenTime> {
        const SEPARATORS: &[char] = &['-', '/', '.', ' ', ','];
        let mut written = WrittenTime::default();
        if self.digits_ahead() == 4 {
            written.year = self.digits(4, 4)?;
            let separator = self.one_of(&['-', '/', '.'])?;
            written.month = self.digits(1, 2).or_else(|| self.name_in(&MONTHS))?;
            self.one_of(&[separator])?;
            written.day = self.digits(1, 2)?;
            return Some(written);
        }
        if let Some(month) = self.name_in(&MONTHS) {
            self.skip(SEPARATORS);
            (written.month, written.day) = (month, self.digits(1, 2)?);
            self.one_of(SEPARATORS)?;
            self.skip_spaces();
        } else {
            written.day = self.digits(1, 2)?;
            let separator = self.one_of(SEPARATORS)?;
            self.skip_spaces();
            if let Some(month) = self.name_in(&MONTHS) {
                written.month = month;
                self.skip(SEPARATORS);
            } else {
                written.month = self.digits(1, 2).filter(|_| !matches!(separator, ' ' | ','))?;
                written.depends_on_order = true;
                self.one_of(&[separator])?;
                self.skip_spaces();
            }
        }
        written.has_short_year = self.digits_ahead() == 2;
        written.year = match self.digits(4, 4) {
            Some(year) => year,
            // The POSIX pivot: 69 is 1969, and 68 is 2068.
            None => self.digits(2, 2).map(|year| year + if year < 69 { 2000 } else { 1900 })?,
        };
        Some(written)
    }

    fn clock(&mut self) -> Option<i64> {
        self.attempt(|cursor| {
            let mut hour = cursor.digits(1, 2)?;
            cursor.one_of(&[':'])?;
            let minute = cursor.digits(2, 2)?;
            let second = if cursor.one_of(&[':']).is_some() { cursor.digits(2, 2)? } else { 0 };
            let fraction = cursor.fraction().unwrap_or(0);
            if let Some(is_afternoon) = cursor.half_of_day() {
                hour = (hour <= 12).then_some(hour % 12)? + if is_afternoon { 12 } else { 0 };
            }
            micros_of_day(hour, minute, second, fraction)
        })
    }

    fn compact_clock(&mut self) -> Option<i64> {
        let (hour, minute) = (self.digits(2, 2)?, self.digits(2, 2)?);
        let second = self.digits(2, 2).unwrap_or(0);
        micros_of_day(hour, minute, second, self.fraction().unwrap_or(0))
    }

    fn fraction(&mut self) -> Option<u32> {
        self.attempt(|cursor| {
            cursor.one_of(&['.', ','])?;
            let places = cursor.digits_ahead().min(6) as u32;
            let micros = cursor.digits(1, 6)? * 10_u32.pow(6 - places);
            cursor.0 = &cursor.0[cursor.digits_ahead()..];
            Some(micros)
        })
    }

    /// True for `PM`, false for `AM`.
    fn half_of_day(&mut self) -> Option<bool> {
        self.attempt(|cursor| {
            cursor.skip_spaces();
            let word = cursor.word();
            ["am", "pm"].iter().position(|half| half.eq_ignore_ascii_case(word)).map(|half| half == 1)
        })
    }

    fn offset(&mut self) -> Option<i32> {
        let named = self.attempt(|cursor| {
            cursor.skip_spaces();
            let word = cursor.word();
            ZONE_HOURS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|(_, hours)| hours * 3600)
        });
        let numeric = self.attempt(|cursor| {
            cursor.skip_spaces();
            let sign = if cursor.one_of(&['+', '-', '−'])? == '+' { 1 } else { -1 };
            let hours = cursor.digits(1, 2).filter(|hours| *hours < 24)?;
            cursor.one_of(&[':']);
            Some(sign * (hours * 3600 + cursor.digits(2, 2).unwrap_or(0) * 60) as i32)
        });
        numeric.or(named)
    }
}

/// Allows a leap second and the midnight that ends a day, `24:00`.
fn micros_of_day(hour: u32, minute: u32, second: u32, fraction: u32) -> Option<i64> {
    let micros = i64::from((hour * 60 + minute) * 60 + second) * MICROS_PER_SECOND + i64::from(fraction);
    (minute < 60 && second <= 60 && micros <= MICROS_PER_DAY).then_some(micros)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<String> {
        Some(WrittenTime::scan(text)?.resolve(DateOrder::DayFirst, &Zone::UTC)?.0.to_string())
    }

    #[test]
    fn common_spellings_are_read() {
        for (text, expected) in [
            ("2006-08-07T09:00:00+02:00", "2006-08-07T07:00:00Z"),
            ("2006-08-07 12:00:00.000900Z", "2006-08-07T12:00:00.0009Z"),
            ("2006-08-07 10:00:00,123", "2006-08-07T10:00:00.123Z"),
            ("2006-08-07T10:00:00.123456789-0130", "2006-08-07T11:30:00.123456Z"),
            ("2006-08-07T10:00:00+02:00[Europe/Vienna]", "2006-08-07T08:00:00Z"),
            ("2006/08/07 14:00", "2006-08-07T14:00:00Z"),
            ("9.3.10 8:05", "2010-03-09T08:05:00Z"),
            ("7 Aug 2006 2:05 PM", "2006-08-07T14:05:00Z"),
            ("August 7, 2006 12:05 am", "2006-08-07T00:05:00Z"),
            ("07-AUG-06", "2006-08-07T00:00:00Z"),
            ("Mon, 07 Aug 2006 14:00:00 GMT", "2006-08-07T14:00:00Z"),
            ("Mon Aug  7 14:00:00 CEST 2006", "2006-08-07T12:00:00Z"),
            ("07/Aug/2006:13:55:36 -0700", "2006-08-07T20:55:36Z"),
            ("20060811T101500Z", "2006-08-11T10:15:00Z"),
            ("0001-01-01T00:00:00Z", "0001-01-01T00:00:00Z"),
            ("9999-12-31 23:59:59", "9999-12-31T23:59:59Z"),
        ] {
            assert_eq!(read(text).as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn other_text_is_no_time() {
        for text in [
            "?",
            "10.0.0.1",
            "20060811",
            "2006-13-01",
            "2006-02-30",
            "12:30:05",
            "2006-08-07 25:00",
            "2006-08-07 x",
            "Mayfair 1",
            "Dec 31 12:00:00",
        ] {
            assert_eq!(read(text), None, "{text}");
        }
    }

    #[test]
    fn a_repeated_hour_is_flagged() {
        let vienna = "Europe/Vienna".parse().unwrap();
        let (time, is_ambiguous) =
            WrittenTime::scan("2024-10-27 02:30").unwrap().resolve(DateOrder::DayFirst, &vienna).unwrap();
        assert_eq!((time.to_string().as_str(), is_ambiguous), ("2024-10-27T00:30:00Z", true));
    }
}
