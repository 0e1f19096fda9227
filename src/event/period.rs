//! Stretches of time as users type them: `2006-08-07` and `90s`.

use jiff::civil::Date;
use jiff::{Span, ToSpan};

use super::{DateOrder, Time, Value, WrittenTime, Zone};
use crate::error::{Error, Result};

/// What a typed time stands for: a whole year, month or day, or one instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    start: Time,
    /// `None` for an instant.
    end: Option<Time>,
}

impl Period {
    /// Reads a time in `zone`. A date that could be read both ways is read day first.
    pub fn parse(text: &str, zone: &Zone) -> Result<Self> {
        Self::recognise(text, zone).or_else(|| Self::year_or_month(text.trim(), zone)).ok_or_else(|| {
            Error::Request(format!("`{text}` is not a time. Write it like 2006-08-07 or 2006-08-07T14:30"))
        })
    }

    /// Like [`parse`](Self::parse), but only for text that can be nothing else: a day or an instant.
    pub(crate) fn recognise(text: &str, zone: &Zone) -> Option<Self> {
        let written = WrittenTime::scan(text)?;
        let order =
            [DateOrder::DayFirst, DateOrder::MonthFirst].into_iter().find(|order| written.date(*order).is_some())?;
        match written.clock {
            Some(_) => Some(Self { start: written.resolve(order, zone)?.0, end: None }),
            None => Some(Self::from_date(written.date(order)?, 1.day(), zone)),
        }
    }

    fn year_or_month(text: &str, zone: &Zone) -> Option<Self> {
        let (year, month, length) = match text.split_once('-') {
            Some((year, month)) => (year, month.parse().ok()?, 1.month()),
            None => (text, 1, 1.year()),
        };
        let first = Date::new(year.parse().ok().filter(|_| year.len() == 4)?, month, 1).ok()?;
        Some(Self::from_date(first, length, zone))
    }

    fn from_date(first: Date, length: Span, zone: &Zone) -> Self {
        let midnight = |date: Date| zone.micros_at(date.at(0, 0, 0, 0)).0;
        let end = first.checked_add(length).map_or(i64::MAX, midnight);
        Self { start: Time::saturating(midnight(first)), end: Some(Time::saturating(end)) }
    }

    /// The first instant; the lower bound of a range.
    pub fn start(self) -> Time {
        self.start
    }

    /// The excluded upper bound of a range that runs to here: a bare date includes that day.
    pub fn upper_bound(self) -> Time {
        self.end.unwrap_or(self.start)
    }

    pub(crate) fn is_instant(self) -> bool {
        self.end.is_none()
    }

    /// Like [`place`](Self::place), for a period that was read in `zone`. Beside whole days, a date counts by its own day.
    pub(crate) fn place_value(self, value: &Value<'_>, zone: &Zone) -> Option<std::cmp::Ordering> {
        Some(self.place(match value {
            Value::Date(date) if !self.is_instant() => Time::saturating(zone.micros_at(date.midnight()).0),
            other => other.as_time()?,
        }))
    }

    /// Whether `time` lies before, within or after this period.
    pub(crate) fn place(self, time: Time) -> std::cmp::Ordering {
        let is_within = self.end.is_some_and(|end| self.start <= time && time < end);
        if is_within { std::cmp::Ordering::Equal } else { time.cmp(&self.start) }
    }
}

/// The length of a unit of time such as `h` or `days`.
pub(crate) fn unit_seconds(unit: &str) -> Option<f64> {
    Some(match unit {
        "us" | "µs" => 1e-6,
        "ms" => 1e-3,
        "s" | "sec" | "second" | "seconds" => 1.0,
        "m" | "min" | "minute" | "minutes" => 60.0,
        "h" | "hour" | "hours" => 3600.0,
        "d" | "day" | "days" => 86_400.0,
        "w" | "week" | "weeks" => 604_800.0,
        _ => return None,
    })
}

/// Seconds in a span such as `90s`, `1.5h` or `1h30m`.
pub(crate) fn parse_span(text: &str) -> Option<f64> {
    let mut rest = Some(text.trim()).filter(|text| !text.is_empty())?;
    let mut seconds = 0.0;
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(char::is_alphabetic)?);
        let (unit, tail) = tail.split_at(tail.find(|c: char| !c.is_alphabetic()).unwrap_or(tail.len()));
        seconds += number.trim().parse::<f64>().ok()? * unit_seconds(unit)?;
        rest = tail;
    }
    Some(seconds)
}

/// A span that is not negative, or a bare `0`, to the microsecond.
pub(crate) fn parse_duration(text: &str) -> Option<std::time::Duration> {
    let seconds = if text.trim() == "0" { 0.0 } else { parse_span(text).filter(|seconds| *seconds >= 0.0)? };
    Some(std::time::Duration::from_micros((seconds * 1e6).round() as i64 as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_date_covers_its_day_in_the_zone() {
        let day = Period::parse("07.08.2006", &"Europe/Vienna".parse().unwrap()).unwrap();
        assert_eq!(day.start().to_string(), "2006-08-06T22:00:00Z");
        assert_eq!(day.upper_bound().to_string(), "2006-08-07T22:00:00Z");
        assert_eq!(Period::parse("2006-12", &Zone::UTC).unwrap().upper_bound().to_string(), "2007-01-01T00:00:00Z");
    }

    #[test]
    fn spans_add_up_their_parts() {
        assert_eq!(parse_span("1h30m"), Some(5400.0));
        assert_eq!(parse_span("2 days"), Some(172_800.0));
        assert_eq!(parse_span("12"), None);
        assert_eq!(parse_span("2x"), None);
    }
}
