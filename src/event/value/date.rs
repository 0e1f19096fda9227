//! A day that was written without a time of day, such as a due date.

use jiff::civil::DateTime;

use crate::event::{DateOrder, MICROS_PER_DAY, MICROS_PER_SECOND, Time, WrittenTime, Zone};

const SECONDS_PER_DAY: i64 = MICROS_PER_DAY / MICROS_PER_SECOND;
/// No zone has ever been this far from UTC.
const FARTHEST_OFFSET: i64 = 1 << 16;

/// A bare date. It is on its day in every zone, and as an instant it is midnight in the zone of its import.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Date {
    /// Since 1970.
    days: i32,
    /// How many seconds the zone of its import was ahead of UTC.
    offset: i32,
}

impl Date {
    /// The date that `text` is, if it is no more than that. An import has read it as `start`.
    pub(crate) fn written(text: &str, start: Time) -> Option<Self> {
        // Most times are told from a date without reading them.
        if start.micros() % MICROS_PER_SECOND != 0 || text.contains(':') {
            return None;
        }
        let written = WrittenTime::scan(text).filter(|written| written.clock.is_none())?;
        // The order that the import took is the one that comes near `start`.
        [DateOrder::DayFirst, DateOrder::MonthFirst].into_iter().find_map(|order| {
            let midnight = Zone::UTC.micros_at(written.date(order)?.at(0, 0, 0, 0)).0;
            let offset = (midnight - start.micros()) / MICROS_PER_SECOND;
            (offset.abs() < FARTHEST_OFFSET)
                .then_some(Self { days: (midnight / MICROS_PER_DAY) as i32, offset: offset as i32 })
        })
    }

    /// Its first instant in the zone of its import.
    pub fn start(self) -> Time {
        Time::saturating(i64::from(self.days) * MICROS_PER_DAY - i64::from(self.offset) * MICROS_PER_SECOND)
    }

    pub(crate) fn midnight(self) -> DateTime {
        Zone::UTC.clock_at(Time::saturating(i64::from(self.days) * MICROS_PER_DAY))
    }

    /// Whole days, whatever daylight saving did in between.
    pub(crate) fn seconds_since(self, earlier: Self) -> f64 {
        (i64::from(self.days - earlier.days) * SECONDS_PER_DAY) as f64
    }

    /// `None` unless the seconds are whole days, and lead to a year in range.
    pub(crate) fn later(self, seconds: f64) -> Option<Self> {
        let days = Some(seconds / SECONDS_PER_DAY as f64).filter(|days| days.fract() == 0.0)?;
        let days = self.days.checked_add(days as i32)?;
        Time::from_micros(i64::from(days).checked_mul(MICROS_PER_DAY)?).map(|_| Self { days, ..self })
    }

    pub(crate) fn to_bits(self) -> i64 {
        i64::from(self.days) << 32 | i64::from(self.offset as u32)
    }

    pub(crate) fn from_bits(bits: i64) -> Self {
        Self { days: (bits >> 32) as i32, offset: bits as i32 }
    }
}
