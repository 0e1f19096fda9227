//! Instants and zones.

use std::fmt;
use std::str::FromStr;

use jiff::civil::{self, DateTime};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::written_time::parse_offset;
use crate::error::Error;

pub(crate) const MICROS_PER_SECOND: i64 = 1_000_000;
pub(crate) const MICROS_PER_DAY: i64 = 86_400 * MICROS_PER_SECOND;
const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

/// An instant with microsecond precision, in the years 1 to 9999.
// Not jiff's `Timestamp`: that is twice the size, and ends before 9999-12-31, a common "never".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    const MIN: Self = Self(-62_135_596_800 * MICROS_PER_SECOND);
    const MAX: Self = Self(253_402_300_800 * MICROS_PER_SECOND - 1);

    /// The instant this many microseconds after the Unix epoch, if it is in range.
    pub fn from_micros(micros: i64) -> Option<Self> {
        (Self::MIN.0..=Self::MAX.0).contains(&micros).then_some(Self(micros))
    }

    /// The instant in range that is nearest to `micros`.
    pub(crate) fn saturating(micros: i64) -> Self {
        Self(micros.clamp(Self::MIN.0, Self::MAX.0))
    }

    /// Microseconds since the Unix epoch.
    pub fn micros(self) -> i64 {
        self.0
    }

    /// Seconds from `earlier` to this instant.
    pub fn seconds_since(self, earlier: Self) -> f64 {
        (self.0 - earlier.0) as f64 / MICROS_PER_SECOND as f64
    }

    /// What a clock in `zone` showed, such as `2006-08-01 08:00:00`. A fraction has 3 or 6 digits, so that times line up.
    pub fn readable(self, zone: &Zone) -> String {
        let layout = match self.0.rem_euclid(MICROS_PER_SECOND) {
            0 => "%Y-%m-%d %H:%M:%S",
            micros if micros % 1000 == 0 => "%Y-%m-%d %H:%M:%S%.3f",
            _ => "%Y-%m-%d %H:%M:%S%.6f",
        };
        zone.clock_at(self).strftime(layout).to_string()
    }
}

/// RFC 3339 in UTC.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}Z", clock_from_micros(self.0))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let period = super::Period::parse(&String::deserialize(deserializer)?, &Zone::UTC);
        period.map(super::Period::start).map_err(de::Error::custom)
    }
}

pub(crate) fn clock_from_micros(micros: i64) -> DateTime {
    EPOCH.saturating_add(SignedDuration::from_micros(micros))
}

pub(crate) fn micros_from_clock(clock: DateTime) -> i64 {
    clock.duration_since(EPOCH).as_micros() as i64
}

/// An `Option<Time>` in eight bytes. It sorts like event order: no time comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub(crate) struct OptionalTime(pub(super) i64);

impl OptionalTime {
    pub const NONE: Self = Self(i64::MAX);

    pub fn get(self) -> Option<Time> {
        (self != Self::NONE).then_some(Time(self.0))
    }

    /// The later of the two, where any time beats none.
    pub fn latest(self, other: Self) -> Self {
        self.get().max(other.get()).into()
    }
}

impl From<Option<Time>> for OptionalTime {
    fn from(time: Option<Time>) -> Self {
        time.map_or(Self::NONE, |time| Self(time.0))
    }
}

/// A time zone: UTC, a name such as `Europe/Vienna`, or an offset such as `+02:00`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Zone(TimeZone);

impl Zone {
    /// The default wherever no zone is given. The machine's own zone is never used.
    pub const UTC: Self = Self(TimeZone::UTC);

    /// The zone that the database has under `name`.
    pub(super) fn named(name: &str) -> Option<Self> {
        TimeZone::get(name).ok().map(Self)
    }

    /// The names of the zones, UTC first.
    pub(crate) fn names() -> Vec<String> {
        let names = jiff::tz::db()
            .available()
            .map(|name| name.to_string())
            .filter(|name| name.contains('/') && name.starts_with(char::is_uppercase));
        ["UTC".to_owned()].into_iter().chain(names.collect::<std::collections::BTreeSet<_>>()).collect()
    }

    pub(crate) fn clock_at(&self, time: Time) -> DateTime {
        let nearest = if time.0 < 0 { Timestamp::MIN } else { Timestamp::MAX };
        let offset = self.0.to_offset(Timestamp::from_microsecond(time.0).unwrap_or(nearest));
        clock_from_micros(time.0 + i64::from(offset.seconds()) * MICROS_PER_SECOND)
    }

    /// How many microseconds the clock is ahead of UTC at an instant, and when that next changes.
    pub(super) fn offset_until(&self, micros: i64) -> (i64, i64) {
        let second = micros.div_euclid(MICROS_PER_SECOND);
        let instant =
            Timestamp::from_second(second).unwrap_or(if second < 0 { Timestamp::MIN } else { Timestamp::MAX });
        let change = self.0.following(instant).next().map(|change| change.timestamp().as_microsecond());
        let offset = i64::from(self.0.to_offset(instant).seconds()) * MICROS_PER_SECOND;
        (offset, change.filter(|change| *change > micros).unwrap_or(i64::MAX))
    }

    /// Microseconds since the epoch at which a clock here showed `clock`, and whether
    /// daylight saving skipped or repeated that reading.
    pub(crate) fn micros_at(&self, clock: DateTime) -> (i64, bool) {
        let (offset, is_ambiguous) = match self.0.to_ambiguous_timestamp(clock).offset() {
            AmbiguousOffset::Unambiguous { offset } => (offset, false),
            AmbiguousOffset::Gap { before, .. } | AmbiguousOffset::Fold { before, .. } => (before, true),
        };
        (micros_from_clock(clock) - i64::from(offset.seconds()) * MICROS_PER_SECOND, is_ambiguous)
    }
}

impl Default for Zone {
    fn default() -> Self {
        Self::UTC
    }
}

impl FromStr for Zone {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let name = name.trim();
        let fixed = || Some(TimeZone::fixed(Offset::from_seconds(parse_offset(name)?).ok()?));
        TimeZone::get(name).ok().or_else(fixed).map(Self).ok_or_else(|| {
            Error::Request(format!(
                "there is no time zone `{name}`. Use a name such as Europe/Vienna, or an offset such as +02:00"
            ))
        })
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.iana_name() {
            Some(name) => f.write_str(name),
            None => self.0.to_offset(Timestamp::UNIX_EPOCH).fmt(f),
        }
    }
}

impl Serialize for Zone {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Zone {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
