//! Recognises dates and times however they are written, in a cell or within a line.
//!
//! jiff parses a known layout. Here the layout is unknown, and whether `03/04` is March or April
//! can be told only from other values, so reading the parts and resolving them are two steps.

mod clock;
mod cursor;
mod grammar;
mod names;
mod search;
#[cfg(test)]
mod tests;
mod zone;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};
use serde::{Deserialize, Serialize};

use self::cursor::Cursor;
pub(crate) use self::search::FoundTime;
use self::zone::WrittenZone;
use super::time::micros_from_clock;
use super::{MICROS_PER_SECOND, Time, Zone};

/// Stands in for a year that is left out, since every day exists in it.
const LEAP_YEAR: u32 = 2000;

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
    lacks_year: bool,
    /// Microseconds since midnight.
    pub clock: Option<i64>,
    pub offset_seconds: Option<i32>,
    zone: Option<WrittenZone>,
}

impl WrittenTime {
    /// The time that all of `text` spells.
    pub fn scan(text: &str) -> Option<Self> {
        Self::scan_any(text).filter(|written| !written.lacks_year)
    }

    /// A time such as `Dec 31 23:59:01`. With a year after it, it is one for [`scan`](Self::scan).
    pub fn scan_yearless(text: &str) -> Option<Self> {
        Self::scan_any(text).filter(|written| written.lacks_year)
    }

    fn scan_any(text: &str) -> Option<Self> {
        let text = text.trim();
        if !(6..=96).contains(&text.len()) {
            return None;
        }
        if let Some(inner) = text.strip_prefix("/Date(") {
            return Self::from_dot_net(inner.strip_suffix(")/")?);
        }
        let whole = |mut cursor: Cursor<'_>| {
            let written = cursor.time()?.written;
            if written.offset_seconds.is_some() && !cursor.rest.is_empty() {
                cursor.zone_remarks();
            }
            cursor.rest.is_empty().then_some(written)
        };
        // `mar` is March, and also Tuesday in Spanish, so a weekday is tried second.
        let mut cursor = Cursor::new(text);
        whole(cursor).or_else(|| cursor.weekday().and_then(|()| whole(cursor)))
    }

    /// Milliseconds since 1970, as .NET and SAP write them in JSON. An offset after them changes nothing.
    fn from_dot_net(text: &str) -> Option<Self> {
        let millis = &text[..text.rfind(['+', '-']).filter(|sign| *sign > 0).unwrap_or(text.len())];
        let time = Time::from_micros(millis.parse::<i64>().ok()?.checked_mul(1000)?)?;
        Some(Self::from_clock(Zone::UTC.clock_at(time), Some(0)))
    }

    /// `20060811`, `200608111430` or `20060811143000`, which [`scan`](Self::scan) leaves to be numbers.
    pub fn scan_digits(text: &str) -> Option<Self> {
        let (date, clock) = whole_digits(text).split_at_checked(8)?;
        let mut written = Self::from_digits(Cursor::new(date).digits(8, 8)?);
        if !clock.is_empty() {
            let mut cursor = Cursor::new(clock);
            written.clock = Some(cursor.compact_clock().filter(|_| cursor.rest.is_empty())?);
        }
        Some(written)
    }

    pub fn from_clock(clock: DateTime, offset_seconds: Option<i32>) -> Self {
        let since_midnight = clock.time().duration_since(jiff::civil::Time::midnight()).as_micros() as i64;
        Self { clock: Some(since_midnight), offset_seconds, ..Self::from_date(clock.date()) }
    }

    fn from_date(date: Date) -> Self {
        Self { year: date.year().max(0) as u32, month: date.month() as u32, day: date.day() as u32, ..Self::default() }
    }

    fn from_digits(digits: u32) -> Self {
        Self { year: digits / 10_000, month: digits / 100 % 100, day: digits % 100, ..Self::default() }
    }

    pub fn date(&self, order: DateOrder) -> Option<Date> {
        let swap = self.depends_on_order && order == DateOrder::MonthFirst;
        let (month, day) = if swap { (self.day, self.month) } else { (self.month, self.day) };
        Date::new(self.year as i16, month as i8, day as i8).ok()
    }

    /// Whether the date exists in either order.
    pub fn is_valid(&self) -> bool {
        self.date(DateOrder::DayFirst).or_else(|| self.date(DateOrder::MonthFirst)).is_some()
    }

    pub fn with_day_and_month_swapped(&self) -> Option<Date> {
        Date::new(self.year as i16, self.day as i8, self.month as i8).ok()
    }

    /// What `17/06/09` means if its year comes first.
    pub fn with_year_first(&self) -> Option<Date> {
        let date = Date::new(grammar::full_year(self.day) as i16, self.month as i8, (self.year % 100) as i8);
        date.ok().filter(|_| self.depends_on_order && self.has_short_year)
    }

    /// Whether it says nothing of its zone.
    pub fn is_local(&self) -> bool {
        self.offset_seconds.is_none() && self.zone.is_none()
    }

    /// Its zone's abbreviation, if that has several meanings, and the commonest one in minutes east of Greenwich.
    pub fn ambiguous_zone(&self) -> Option<(&'static str, i32)> {
        let WrittenZone::Ambiguous((name, meanings)) = self.zone? else { return None };
        Some((name, meanings[0]))
    }

    /// The instant, and whether daylight saving made it ambiguous.
    ///
    /// `zone` serves where none is written. Unless it is UTC, it also settles an abbreviation such as `CST`.
    pub fn resolve(&self, order: DateOrder, zone: &Zone) -> Option<(Time, bool)> {
        let midnight = self.date(order)?.at(0, 0, 0, 0);
        let since_midnight = self.clock.unwrap_or(0);
        let clock = || midnight.checked_add(SignedDuration::from_micros(since_midnight)).ok();
        let at = |offset: i32| micros_from_clock(midnight) + since_midnight - i64::from(offset) * MICROS_PER_SECOND;
        let (micros, is_ambiguous) = match (self.offset_seconds, self.zone) {
            (Some(offset), _) => (at(offset), false),
            (None, None) => zone.micros_at(clock()?),
            (None, Some(WrittenZone::Named(own))) => own.micros_at(clock()?),
            (None, Some(WrittenZone::Ambiguous((_, meanings)))) => {
                let clock = clock()?;
                let fits = |micros: &i64| *zone == Zone::UTC || zone.clock_at(Time::saturating(*micros)) == clock;
                let meant = meanings.iter().map(|minutes| at(minutes * 60)).find(fits);
                meant.map_or_else(|| zone.micros_at(clock), |micros| (micros, false))
            }
        };
        Some((Time::from_micros(micros)?, is_ambiguous))
    }
}

/// Microseconds since midnight for `14:05`, `2:05:30 PM` and the like.
pub(crate) fn parse_clock(text: &str) -> Option<i64> {
    let mut cursor = Cursor::new(text.trim());
    cursor.clock().filter(|_| cursor.rest.is_empty())
}

/// The same for `140530`, and for `93005` from a spreadsheet that dropped the zero.
pub(crate) fn parse_digit_clock(text: &str) -> Option<i64> {
    let text = whole_digits(text);
    let is_digits = (1..=6).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    is_digits.then(|| Cursor::new(&format!("{text:0>6}")).compact_clock())?
}

/// pandas adds `.0` to every number in a column that has a gap.
fn whole_digits(text: &str) -> &str {
    text.strip_suffix(".0").unwrap_or(text)
}

/// Seconds east of Greenwich for `+02:00`, `UTC+2` and the like.
pub(super) fn parse_offset(text: &str) -> Option<i32> {
    let (mut cursor, mut written) = (Cursor::new(text), WrittenTime::default());
    cursor.zone(&mut written);
    written.offset_seconds.filter(|_| cursor.rest.is_empty())
}
