//! Reads the time field in the notation that was chosen for it.

use jiff::fmt::strtime;

use crate::error::Result;
use crate::event::{
    DateOrder, MICROS_PER_DAY, MICROS_PER_SECOND, Reading, Time, TimeNotation, WrittenTime, Zone, parse_clock,
    parse_digit_clock, trimmed,
};

/// Days from the spreadsheets' day 0 to 1970-01-01.
const SERIAL_AT_EPOCH: f64 = 25_569.0;

/// What `--time-format` means.
pub(super) fn notation_named(format: &str) -> TimeNotation {
    match format {
        "unix" | "%s" => TimeNotation::Unix(0),
        "unix-ms" => TimeNotation::Unix(3),
        "unix-us" => TimeNotation::Unix(6),
        "unix-ns" => TimeNotation::Unix(9),
        "serial" => TimeNotation::Serial,
        layout => TimeNotation::Strftime(layout.to_owned()),
    }
}

/// A `strftime` layout for dates like `example`, which is in figures, in the given order.
pub(super) fn layout_of(example: &str, order: DateOrder) -> String {
    let date = example.split([' ', 'T']).next().unwrap_or(example);
    let mark = date.chars().find(char::is_ascii_punctuation).unwrap_or('/');
    let (first, second) = if order == DateOrder::DayFirst { ('d', 'm') } else { ('m', 'd') };
    let year = if date.rsplit(mark).next().is_some_and(|year| year.len() == 2) { 'y' } else { 'Y' };
    format!("%{first}{mark}%{second}{mark}%{year}")
}

#[derive(Clone, Copy)]
pub(super) struct ReadTime {
    pub time: Time,
    /// Whether the text had no offset, so that the zone decided.
    pub is_local: bool,
    /// Whether daylight saving skipped or repeated that hour.
    pub is_ambiguous: bool,
    /// An abbreviation with several meanings, and the commonest one in minutes east of Greenwich.
    pub ambiguous_zone: Option<(&'static str, i32)>,
}

pub(super) struct TimeReader {
    notation: TimeNotation,
    order: DateOrder,
    pub zone: Zone,
}

impl TimeReader {
    pub fn new(reading: &Reading) -> Result<Self> {
        Ok(Self { notation: reading.time_notation.clone(), order: reading.date_order, zone: reading.zone.parse()? })
    }

    /// `clock` is the time of day, where that has a field of its own.
    pub fn read(&self, text: &str, clock: Option<&str>) -> Option<ReadTime> {
        let text = trimmed(text);
        let mut written = match &self.notation {
            TimeNotation::Unix(places) if let Some(micros) = unix_micros(text, *places) => {
                let time = Time::from_micros(micros)?;
                return Some(ReadTime { time, is_local: false, is_ambiguous: false, ambiguous_zone: None });
            }
            TimeNotation::Serial if let Ok(days) = text.replace(',', ".").parse::<f64>() => from_serial(days)?,
            TimeNotation::Strftime(layout) => {
                match clock.and_then(|clock| from_layout(layout, &format!("{text} {clock}"))) {
                    Some(whole) => return self.resolve(whole),
                    None => from_layout(layout, text)?,
                }
            }
            _ => WrittenTime::scan(text).or_else(|| WrittenTime::scan_digits(text))?,
        };
        if let Some(clock) = clock {
            written.clock = Some(parse_clock(clock).or_else(|| parse_digit_clock(clock))?);
        }
        self.resolve(written)
    }

    fn resolve(&self, written: WrittenTime) -> Option<ReadTime> {
        let (time, is_ambiguous) = written.resolve(self.order, &self.zone)?;
        Some(ReadTime { time, is_local: written.is_local(), is_ambiguous, ambiguous_zone: written.ambiguous_zone() })
    }
}

/// In integers, since a float cannot hold nanoseconds since 1970.
fn unix_micros(text: &str, places: u32) -> Option<i64> {
    let per_second = 10_i128.pow(places);
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
    let Some(ticks) = whole.parse::<i64>().ok().filter(|_| fraction.bytes().all(|byte| byte.is_ascii_digit())) else {
        return text
            .parse::<f64>()
            .ok()
            .filter(|ticks| ticks.is_finite())
            .map(|ticks| (ticks * 1e6 / per_second as f64) as i64);
    };
    let millionths = fraction
        .bytes()
        .chain(std::iter::repeat(b'0'))
        .take(6)
        .fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0'));
    let signed = if text.starts_with('-') { -millionths } else { millionths };
    (i128::from(ticks) * i128::from(MICROS_PER_SECOND) + signed).div_euclid(per_second).try_into().ok()
}

/// A serial is a float that is good to about a microsecond, and often saved with fewer digits, so it is rounded.
fn from_serial(days: f64) -> Option<WrittenTime> {
    let millis = ((days - SERIAL_AT_EPOCH) * (MICROS_PER_DAY / 1000) as f64).round();
    let time = Time::from_micros((millis as i64).checked_mul(1000).filter(|_| days.is_finite())?)?;
    Some(WrittenTime::from_clock(Zone::UTC.clock_at(time), None))
}

/// A layout may cover just the date; a time of day after it is then read as it comes.
fn from_layout(layout: &str, text: &str) -> Option<WrittenTime> {
    // Python writes `.%f` for the fraction that jiff calls `%.f`, where it may also be absent.
    let (parts, length) = strtime::BrokenDownTime::parse_prefix(layout.replace(".%f", "%.f"), text).ok()?;
    match text.get(length..)? {
        "" => {
            let clock = parts.to_date().ok()?.to_datetime(parts.to_time().unwrap_or_default());
            Some(WrittenTime::from_clock(clock, parts.offset().map(|offset| offset.seconds())))
        }
        rest if parts.hour().is_none() => WrittenTime::scan(&format!("{}{rest}", parts.to_date().ok()?)),
        rest => WrittenTime::scan(&format!("{}{rest}", parts.to_datetime().ok()?)),
    }
}
