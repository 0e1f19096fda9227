//! Supplies the year that syslog leaves out.

use jiff::civil::Date;

use super::tape::Tape;
use super::text::{TextLayout, undecorated};
use crate::error::Result;
use crate::event::{DateOrder, WrittenTime};
use crate::progress::Progress;

/// Any leap year, so that every day of a yearless time exists in it.
const LEAP_YEAR: i16 = 2000;

/// The month and day of a time such as `Dec 31 23:59:01`; `None` if it has a year, or is no time.
pub(super) fn yearless_date(time: &str) -> Option<Date> {
    if !time.starts_with(char::is_alphabetic) || WrittenTime::scan(time).is_some() {
        return None;
    }
    WrittenTime::scan(&format!("{time} {LEAP_YEAR}"))?.date(DateOrder::DayFirst)
}

pub(super) struct Years {
    year: i16,
    last: Option<Date>,
}

impl Years {
    pub fn starting_in(year: i16) -> Self {
        Self { year, last: None }
    }

    /// December to January is a new year, and the way back an old one. March to February is only disorder.
    fn advance(&mut self, date: Date) {
        match self.last.replace(date).map(|last| date.month() - last.month()) {
            Some(..=-6) => self.year = self.year.saturating_add(1),
            Some(11..) => self.year = self.year.saturating_sub(1),
            _ => {}
        }
    }

    pub fn complete(&mut self, time: &str) -> String {
        let Some(date) = yearless_date(time) else { return time.to_owned() };
        self.advance(date);
        format!("{time} {:04}", self.year)
    }
}

/// The latest first year in which the whole log lies before the day on which it was `written`.
pub(super) fn first_year(mut tape: Tape, layout: &TextLayout, written: Date, progress: &Progress) -> Result<i16> {
    let (mut years, mut latest, mut leap_day) = (Years::starting_in(0), (0, 1, 1), None);
    // A fault in the file only ends the look. The import meets it again, and reports it.
    while matches!(tape.mark_after(|byte| byte == b'\r' || byte == b'\n'), Ok(Some(_)))
        && tape.read_to_line_end().is_ok()
    {
        progress.check()?;
        if let Some(date) = layout.time_of(&undecorated(&tape.recorded())).and_then(yearless_date) {
            years.advance(date);
            latest = latest.max((years.year, date.month(), date.day()));
            leap_day = leap_day.or(((date.month(), date.day()) == (2, 29)).then_some(years.year));
        }
    }
    // The writer's zone may be a day ahead.
    let limit = written.tomorrow().unwrap_or(written);
    let newest = limit.year() - latest.0 - i16::from((latest.1, latest.2) > (limit.month(), limit.day()));
    Ok((newest - 8..=newest)
        .rfind(|first| leap_day.is_none_or(|later| Date::new(first + later, 2, 29).is_ok()))
        .unwrap_or(newest))
}
