//! The bounds of a period as they are typed, where a bare clock time takes its day from the archive.

use jiff::civil;

use crate::error::Result;
use crate::event::{Period, Time, Zone};

fn clock_time(text: &str) -> Option<civil::Time> {
    let (hours, rest) = text.trim().split_once(':').filter(|(hours, _)| hours.len() <= 2)?;
    format!("{hours:0>2}:{rest}").parse().ok()
}

pub(crate) fn is_clock_time(text: &str) -> bool {
    clock_time(text).is_some()
}

/// From and to. A bare `14:30` is the next one after a lower bound, and otherwise the last one before the upper
/// bound or the end of `span`: who types a time alone asks about what has just happened.
pub(crate) fn typed_range(
    [from, to]: [Option<&str>; 2],
    zone: &Zone,
    span: Option<(Time, Time)>,
) -> Result<[Option<Time>; 2]> {
    let around = |clock: civil::Time, near: Time| {
        let day = zone.clock_at(near).date();
        let days = [day.yesterday(), Ok(day), day.tomorrow()].into_iter().flatten();
        days.map(move |day| Time::saturating(zone.micros_at(day.to_datetime(clock)).0))
    };
    let in_span = |clock, (start, end): (Time, Time)| {
        let last = around(clock, end).filter(|time| *time <= end).last();
        // Where the archive never has that time, the same day is the least surprising.
        last.filter(|time| *time >= start).or_else(|| around(clock, start).nth(1))
    };
    let [from_clock, to_clock] = [from, to].map(|text| text.and_then(clock_time).filter(|_| span.is_some()));
    let dated = |text: Option<&str>, clock: Option<_>| {
        text.filter(|_| clock.is_none()).map(|text| Period::parse(text, zone)).transpose()
    };
    let (from, to) = (dated(from, from_clock)?.map(Period::start), dated(to, to_clock)?.map(Period::upper_bound));
    let from = from.or_else(|| match to {
        Some(to) => around(from_clock?, to).filter(|time| *time < to).last(),
        None => in_span(from_clock?, span?),
    });
    let to = to.or_else(|| match from {
        Some(from) => around(to_clock?, from).find(|time| *time > from),
        None => in_span(to_clock?, span?),
    });
    Ok([from, to])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_clock_time_takes_its_day_from_the_archive_or_the_other_bound() {
        let time = |text| Period::parse(text, &Zone::UTC).unwrap().start();
        let night = (time("2025-03-01 22:00"), time("2025-03-02 03:00"));
        for (from, to, expected) in [
            (Some("23:30"), None, ["2025-03-01 23:30", ""]),
            (Some("1:05:30"), None, ["2025-03-02 01:05:30", ""]),
            (Some("23:30"), Some("00:15"), ["2025-03-01 23:30", "2025-03-02 00:15"]),
            (Some("12:00"), None, ["2025-03-01 12:00", ""]),
            (None, Some("02:00"), ["", "2025-03-02 02:00"]),
            (Some("2025-02-10"), Some("08:00"), ["2025-02-10", "2025-02-10 08:00"]),
            (Some("08:00"), Some("2025-02-10"), ["2025-02-10 08:00", "2025-02-11"]),
        ] {
            let expected = expected.map(|text| (!text.is_empty()).then(|| time(text)));
            assert_eq!(typed_range([from, to], &Zone::UTC, Some(night)).unwrap(), expected, "{from:?} {to:?}");
        }
        assert!(typed_range([Some("25:00"), None], &Zone::UTC, Some(night)).is_err());
    }
}
