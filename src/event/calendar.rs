//! Working hours: which instants count, and how much of them lies between two times.

use std::sync::Arc;

use super::{Catalog, MICROS_PER_DAY, MICROS_PER_SECOND, Time, Zone, is_named};
use crate::wording::unknown;

const MICROS_PER_WEEK: i64 = 7 * MICROS_PER_DAY;
/// The epoch was a Thursday.
const EPOCH_IN_WEEK: i64 = 3 * MICROS_PER_DAY;

/// An instant is a working one if a clock in the zone then shows a working hour, on a date that is no holiday.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Calendar {
    pub name: String,
    zone: Zone,
    /// Microseconds from the start of Monday: ascending, apart, and within the week.
    shifts: Vec<[i64; 2]>,
    /// Days from the epoch, ascending. Each has the working time that the holidays before it have cost.
    holidays: Vec<(i64, i64)>,
    lost_to_all_holidays: i64,
}

impl Calendar {
    /// `shifts` are in microseconds from the start of Monday. They may overlap, and reach into the next week.
    /// `holidays` are days from the epoch.
    pub fn new(name: String, zone: Zone, shifts: &[[i64; 2]], mut holidays: Vec<i64>) -> Self {
        let wrapped = |&[from, to]: &[i64; 2]| [[from, to.min(MICROS_PER_WEEK)], [0, to - MICROS_PER_WEEK]];
        let mut shifts: Vec<[i64; 2]> = shifts.iter().flat_map(wrapped).filter(|[from, to]| from < to).collect();
        shifts.sort_unstable();
        shifts.dedup_by(|later, earlier| {
            let is_joined = later[0] <= earlier[1];
            if is_joined {
                earlier[1] = earlier[1].max(later[1]);
            }
            is_joined
        });
        holidays.sort_unstable();
        holidays.dedup();
        let mut calendar = Self { name, zone, shifts, holidays: Vec::new(), lost_to_all_holidays: 0 };
        for day in holidays {
            calendar.holidays.push((day, calendar.lost_to_all_holidays));
            let [from, to] = [day, day + 1].map(|day| calendar.in_shifts_until(day * MICROS_PER_DAY));
            calendar.lost_to_all_holidays += to - from;
        }
        calendar
    }

    pub fn zone(&self) -> &Zone {
        &self.zone
    }

    /// The working seconds between two instants; negative if `to` is the earlier.
    pub fn seconds(&self, from: Time, to: Time) -> f64 {
        let (mut at, end, mut total) = (from.min(to).micros(), from.max(to).micros(), 0);
        // Between two changes of the zone's offset, the clock runs evenly.
        while at < end {
            let (offset, change) = self.zone.offset_until(at);
            let until = change.min(end);
            total += self.worked_until(until + offset) - self.worked_until(at + offset);
            at = until;
        }
        (if to < from { -total } else { total }) as f64 / MICROS_PER_SECOND as f64
    }

    /// The working time up to a reading of the clock, from an arbitrary beginning.
    fn worked_until(&self, clock: i64) -> i64 {
        let today = clock.div_euclid(MICROS_PER_DAY);
        match self.holidays.get(self.holidays.partition_point(|(day, _)| *day < today)) {
            Some(&(day, lost)) if day == today => self.in_shifts_until(day * MICROS_PER_DAY) - lost,
            Some(&(_, lost)) => self.in_shifts_until(clock) - lost,
            None => self.in_shifts_until(clock) - self.lost_to_all_holidays,
        }
    }

    /// The same, as if there were no holidays.
    fn in_shifts_until(&self, clock: i64) -> i64 {
        let since_monday = clock + EPOCH_IN_WEEK;
        let (weeks, rest) = (since_monday.div_euclid(MICROS_PER_WEEK), since_monday.rem_euclid(MICROS_PER_WEEK));
        self.shifts.iter().map(|&[from, to]| weeks * (to - from) + rest.clamp(from, to) - from).sum()
    }
}

impl Catalog {
    /// The calendar of this name, or the first; else why there is none.
    pub fn calendar(&self, name: Option<&str>) -> Result<Arc<Calendar>, String> {
        let found = self.calendars.iter().find(|known| name.is_none_or(|name| is_named(&known.name, name)));
        found.cloned().ok_or_else(|| match name {
            Some(name) if !self.calendars.is_empty() => {
                unknown("calendar", name, self.calendars.iter().map(|known| known.name.as_str()))
            }
            _ => "there is no calendar of working hours yet. Add a [[calendar]] to the model".into(),
        })
    }
}
