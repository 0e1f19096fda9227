//! Supplies the year that syslog, klog and logcat leave out.

use jiff::civil::Date;

use super::layout::{TextLayout, sample_lines};
use super::{TIME, undecorated};
use crate::error::Result;
use crate::event::{DateOrder, WrittenTime};
use crate::format::tape::Tape;
use crate::progress::Progress;

#[derive(Clone)]
pub(in crate::format) struct Years {
    pub year: i16,
    /// Of dates such as `03/04`.
    order: DateOrder,
    last: Option<Date>,
}

impl Years {
    /// `None` if the times in `head` have their years. Otherwise it starts in year 0.
    pub fn needed_by(layout: &TextLayout, head: &str) -> Option<Self> {
        let times = sample_lines(head).into_iter().filter_map(|line| layout.time_of(line));
        let yearless: Vec<WrittenTime> = times.filter_map(WrittenTime::scan_yearless).collect();
        let is_day_first = yearless.iter().all(|time| time.date(DateOrder::DayFirst).is_some());
        let order = if is_day_first { DateOrder::DayFirst } else { DateOrder::MonthFirst };
        (!yearless.is_empty()).then_some(Self { year: 0, order, last: None })
    }

    /// December to January is a new year, and the way back an old one. March to February is only disorder.
    fn advance_to(&mut self, date: Date) {
        match self.last.replace(date).map(|last| date.month() - last.month()) {
            Some(..=-6) => self.year = self.year.saturating_add(1),
            Some(11..) => self.year = self.year.saturating_sub(1),
            _ => {}
        }
    }

    /// The month and day of a time without a year.
    fn advance(&mut self, time: &str) -> Option<Date> {
        WrittenTime::scan_yearless(time)?.date(self.order).inspect(|date| self.advance_to(*date))
    }

    /// The time with its year, unless it has one.
    pub(super) fn complete(&mut self, time: &str) -> Option<String> {
        self.advance(time).map(|_| format!("{time} {:04}", self.year))
    }

    /// The first year, if a line in `head` shows it: by a second time, as HAProxy's do, or by being of another format.
    pub fn shown_in(mut self, layout: &TextLayout, head: &str) -> Option<i16> {
        sample_lines(head).into_iter().find_map(|line| {
            let time = layout.time_of(line)?;
            let own = self.advance(time);
            let said = || line.split_once("]: ").map(|(_, said)| said);
            let second = || layout.programs.iter().find_map(|format| format.group(said()?, TIME));
            let dated = WrittenTime::scan(if own.is_some() { second()? } else { time })?;
            let date = dated.date(self.order).filter(|_| !dated.has_short_year)?;
            self.advance_to(date);
            Some(date.year() - self.year)
        })
    }

    /// The latest first year in which the whole log lies before the day on which it was `written`.
    pub fn latest_before(
        mut self,
        written: Date,
        mut tape: Tape,
        layout: &TextLayout,
        progress: &Progress,
    ) -> Result<i16> {
        let (mut latest, mut leap_day) = ((0, 1, 1), None);
        // A fault in the file only ends the look. The import meets it again, and reports it.
        while matches!(tape.mark_after(|byte| byte == b'\r' || byte == b'\n'), Ok(Some(_)))
            && tape.read_to_line_end().is_ok()
        {
            progress.check()?;
            if let Some(date) = layout.time_of(&undecorated(&tape.recorded())).and_then(|time| self.advance(time)) {
                latest = latest.max((self.year, date.month(), date.day()));
                leap_day = leap_day.or(((date.month(), date.day()) == (2, 29)).then_some(self.year));
            }
        }
        // The writer's zone may be a day ahead.
        let limit = written.tomorrow().unwrap_or(written);
        let newest = limit.year() - latest.0 - i16::from((latest.1, latest.2) > (limit.month(), limit.day()));
        Ok((newest - 8..=newest)
            .rfind(|first| leap_day.is_none_or(|later| Date::new(first + later, 2, 29).is_ok()))
            .unwrap_or(newest))
    }
}
