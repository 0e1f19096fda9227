//! The ways to write a date, and how a clock, a zone and a year follow it.

use jiff::civil::{Date, ISOWeekDate, Weekday};

use super::WrittenTime;
use super::cursor::Cursor;
use super::names::{self, Month};

const SEPARATORS: &[u8] = b"-/. ,";
/// What stands between a date and its clock in prose.
const CLOCK_WORDS: [&str; 7] = ["at ", "- ", "um ", "à ", "a las ", "às ", "kl. "];

/// A time, and how much text was left before its zone.
pub(super) struct Scanned {
    pub written: WrittenTime,
    pub left_after_clock: usize,
}

impl Cursor<'_> {
    /// A date with or without a clock. Where the year is left out, a clock is needed.
    pub fn time(&mut self) -> Option<Scanned> {
        self.attempt(Self::date_and_clock).or_else(|| self.attempt(Self::time_with_year_last))
    }

    pub fn weekday(&mut self) -> Option<()> {
        self.attempt(|cursor| {
            let word = Some(cursor.word()).filter(|word| word.len() > 1)?;
            cursor.literal("-feira");
            cursor.one_of(b",. ")?;
            cursor.skip(b", ");
            names::is_weekday(word).then_some(())
        })
    }

    fn date_and_clock(&mut self) -> Option<Scanned> {
        let digits = self.digits_ahead();
        let (mut written, is_sure) = match digits {
            0 => self.month_first_date()?,
            1 | 2 => self.day_first_date()?,
            4 => (self.year_first_date()?, true),
            6 => (self.short_compact_date()?, false),
            8 => (WrittenTime::from_digits(self.digits(8, 8)?), false),
            _ => return None,
        };
        if self.rest.is_empty() {
            return is_sure.then_some(Scanned { written, left_after_clock: 0 });
        }
        // In `Dec 31 12:00:00` the 12 is an hour, not a year.
        let mark = self.one_of(if written.has_short_year { b"Tt,_-" } else { b"Tt,_-:" });
        (self.skip_spaces() || mark.is_some()).then_some(())?;
        // In a line, `1.2.10 10.20.30.40` may be a version and an address, and `20240325 1405` two numbers.
        let is_joined = matches!(mark, Some(b'T' | b'-' | b'_'));
        written.clock = Some(self.clock().or_else(|| match digits {
            _ if CLOCK_WORDS.iter().any(|word| self.literal(word)) => self.clock(),
            8 if !self.is_in_line || (is_joined && self.digits_ahead() == 6) => {
                self.dotted_clock().or_else(|| self.compact_clock())
            }
            4 if mark == Some(b'T') && self.digits_ahead() == 6 => self.compact_clock(),
            _ if self.is_in_line && written.has_short_year && written.depends_on_order => None,
            _ => self.dotted_clock(),
        })?);
        let left_after_clock = self.rest.len();
        self.zone(&mut written);
        Some(Scanned { written, left_after_clock })
    }

    /// `Aug 7 14:00:00 CEST 2006` as C writes it, and the same without a year as syslog and logcat do.
    fn time_with_year_last(&mut self) -> Option<Scanned> {
        let named = self.attempt(Self::named_month_and_day);
        let mut written = named.or_else(|| self.month_and_day_in_figures())?;
        self.skip_spaces().then_some(())?;
        written.clock = Some(self.clock()?);
        let mut left_after_clock = self.rest.len();
        self.zone(&mut written);
        // After logcat's time comes a process id, which may look like a year.
        let year = self.attempt(|cursor| {
            cursor.one_of(b" ")?;
            let year = cursor.number(4)?;
            let is_plausible = named.is_some() && (1900..2100).contains(&year) && cursor.is_at_word_end();
            (is_plausible || !cursor.is_in_line).then_some(year)
        });
        if year.is_some() {
            left_after_clock = self.rest.len();
        }
        (written.year, written.lacks_year) = (year.unwrap_or(super::LEAP_YEAR), year.is_none());
        Some(Scanned { written, left_after_clock })
    }

    fn named_month_and_day(&mut self) -> Option<WrittenTime> {
        let (month, day);
        if let Some(number) = self.digits(1, 2) {
            if self.literal("月") || self.literal("월") {
                self.skip_spaces();
                (month, day) = (number, self.digits(1, 2)?);
                _ = self.literal("日") || self.literal("일");
            } else {
                self.one_of(b" -/.")?;
                self.skip_spaces();
                (month, day) = (self.month_name()?.number, number);
            }
        } else {
            month = self.month_name()?.number;
            self.skip(b" -/");
            day = self.digits(1, 2)?;
        }
        self.one_of(b",");
        Some(WrittenTime { month, day, ..WrittenTime::default() })
    }

    /// `03-17` is logcat's and `0317` klog's. With another mark, the day may come first.
    fn month_and_day_in_figures(&mut self) -> Option<WrittenTime> {
        let first = self.digits(2, 2)?;
        let mark = self.one_of(b"-/.");
        let second = self.number(2).filter(|_| mark.is_some() || !self.is_in_line)?;
        let depends_on_order = matches!(mark, Some(b'/' | b'.')) || first > 12;
        let (month, day) = if depends_on_order { (second, first) } else { (first, second) };
        Some(WrittenTime { month, day, depends_on_order, ..WrittenTime::default() })
    }

    fn month_name(&mut self) -> Option<Month> {
        self.attempt(|cursor| {
            let word = Some(cursor.word()).filter(|word| word.len() >= 3)?;
            cursor.one_of(b".");
            // Most words are no month, and a look at what follows is cheaper than looking them up.
            let next = cursor.rest.trim_start_matches([' ', ',', '-', '/']);
            (next.starts_with(|c: char| c.is_ascii_digit()) || next.starts_with("de ")).then(|| names::month(word))?
        })
    }

    /// `2024-03-25`, `2024. márc. 25.`, `2024年3月25日`, or ISO's `2024-W13-1` and `2024-085`.
    fn year_first_date(&mut self) -> Option<WrittenTime> {
        let year = self.digits(4, 4)?;
        let Some(mark) = self.one_of(b"-/.") else {
            if self.rest.starts_with('W') {
                return self.week_date(year);
            }
            (self.literal("年") || self.literal("년")).then(|| self.skip_spaces())?;
            return self.named_month_and_day().map(|date| WrittenTime { year, ..date });
        };
        if mark == b'-' && self.rest.starts_with('W') {
            return self.week_date(year);
        }
        // Without a clock, `2024-085` is more often the number of an invoice.
        if mark == b'-' && self.rest.as_bytes().get(3) == Some(&b'T') && self.digits_ahead() == 3 {
            let day = self.digits(3, 3)? as i16;
            return Date::new(year as i16, 1, 1).ok()?.with().day_of_year(day).build().ok().map(WrittenTime::from_date);
        }
        let is_spaced = mark == b'.' && self.skip_spaces();
        let month = match self.digits(1, 2) {
            Some(month) => self.one_of(&[mark]).map(|_| month)?,
            None => self.month_name().inspect(|_| _ = self.one_of(&[mark]))?.number,
        };
        if is_spaced {
            self.skip_spaces();
        }
        let day = self.digits(1, 2)?;
        if mark == b'.' && (is_spaced || self.rest.starts_with(". ")) {
            self.one_of(b".");
        }
        Some(WrittenTime { year, month, day, ..WrittenTime::default() })
    }

    fn week_date(&mut self, year: u32) -> Option<WrittenTime> {
        self.one_of(b"W")?;
        let week = self.digits(2, 2)?;
        self.one_of(b"-");
        let weekday = Weekday::from_monday_one_offset(self.number(1)? as i8).ok()?;
        Some(WrittenTime::from_date(ISOWeekDate::new(year as i16, week as i8, weekday).ok()?.date()))
    }

    /// MySQL's `240325`.
    fn short_compact_date(&mut self) -> Option<WrittenTime> {
        let written = WrittenTime::from_digits(self.digits(6, 6)?);
        let written = WrittenTime { year: full_year(written.year), has_short_year: true, ..written };
        written.is_valid().then_some(written)
    }

    /// `March 25th, 2024`, and whether it is surely a date even without a clock. `Pro 13 2020` is not.
    fn month_first_date(&mut self) -> Option<(WrittenTime, bool)> {
        let month = self.month_name()?;
        self.skip(SEPARATORS);
        let day = self.digits(1, 2)?;
        self.skip_ordinal_ending();
        self.one_of(SEPARATORS)?;
        self.skip_spaces();
        Some((self.with_year(WrittenTime { month: month.number, day, ..WrittenTime::default() })?, !month.is_foreign))
    }

    /// `25 de marzo de 2024`, or `03/04/24` in either order.
    fn day_first_date(&mut self) -> Option<(WrittenTime, bool)> {
        let day = self.digits(1, 2)?;
        self.skip_ordinal_ending();
        let mark = self.one_of(SEPARATORS);
        self.skip_spaces();
        if let Some(month) = self.digits(1, 2) {
            self.one_of(&[mark.filter(|mark| !b" ,".contains(mark))?])?;
            self.skip_spaces();
            let date = WrittenTime { month, day, depends_on_order: true, ..WrittenTime::default() };
            return Some((self.with_year(date)?, true));
        }
        _ = self.literal("de ") || self.literal("of ");
        let month = self.month_name()?;
        self.skip(SEPARATORS);
        self.literal("de ");
        let date = self.with_year(WrittenTime { month: month.number, day, ..WrittenTime::default() })?;
        self.literal(" г.");
        // SAS writes `25MAR2024` with no marks. With a short year, that may as well be a code.
        let is_doubtful = date.has_short_year && (mark.is_none() || (month.is_foreign && mark == Some(b' ')));
        Some((date, !is_doubtful))
    }

    fn skip_ordinal_ending(&mut self) {
        _ = ["st", "nd", "rd", "th", "er"].iter().any(|ending| self.literal(ending));
    }

    fn with_year(&mut self, date: WrittenTime) -> Option<WrittenTime> {
        let has_short_year = self.digits_ahead() == 2;
        let year = if has_short_year { full_year(self.digits(2, 2)?) } else { self.digits(4, 4)? };
        Some(WrittenTime { year, has_short_year, ..date })
    }
}

/// The POSIX pivot: 69 is 1969, and 68 is 2068.
pub(super) fn full_year(short: u32) -> u32 {
    short + if short < 69 { 2000 } else { 1900 }
}
