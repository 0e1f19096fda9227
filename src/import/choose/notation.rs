//! How the time field spells its times.

use super::{Chooser, Named};
use crate::advice::Advice;
use crate::error::{Error, Result};
use crate::event::{DateOrder, Reading, TimeNotation};
use crate::import::profile::FieldProfile;
use crate::import::time_reader::{TimeReader, layout_of, notation_named};
use crate::warning::Warning;

impl<'a> Chooser<'a> {
    pub(super) fn choose_time_notation(&mut self, (name, field): Named<'a>, reading: &mut Reading) -> Result<()> {
        let proven = field.order.proven().or_else(|| {
            self.profile.iter().find_map(|(_, other)| other.order.proven().filter(|_| other.order.is_surely_dates))
        });
        reading.date_order = proven.unwrap_or_default();
        // A format that expects `17/06/09` to begin with the year gives way to dates that show otherwise.
        let standard = self.standard.time_format.as_ref().filter(|format| {
            self.standard.time_field.as_deref() == Some(name)
                && !(format.starts_with("%y") && field.order.year_first() == Some(false))
        });
        if let Some(format) = self.given.time_format.as_ref().or(standard) {
            reading.time_notation = notation_named(format);
            if format.find("%m").zip(format.find("%d")).is_some_and(|(month, day)| month < day)
                && !format.starts_with("%Y")
                && !format.starts_with("%y")
            {
                reading.date_order = DateOrder::MonthFirst;
            }
            let is_layouts = self.given.time_format.is_none() && self.standard.layout.is_some();
            return if is_layouts { Ok(()) } else { self.check_time_format(field, reading) };
        }
        if let [example, _, ..] = field.order.year_day_month.as_slice()
            && !field.order.has_year_month_day
        {
            let problem = format!(
                "`{name}` has dates such as {example}, which are valid only as year, day, month. {}",
                Advice::YEAR_DAY_MONTH
            );
            return Err(Error::input(self.name, None, problem));
        }
        if self.choose_year_first((name, field), reading) {
            return Ok(());
        }
        if field.numbers.len() as u64 > field.dates.max(field.digit_dates * 2) {
            reading.time_notation = match field.median() {
                _ if field.is_serial() => TimeNotation::Serial,
                ..1e11 => TimeNotation::Unix(0),
                ..1e14 => TimeNotation::Unix(3),
                ..1e17 => TimeNotation::Unix(6),
                _ => TimeNotation::Unix(9),
            };
            if field.median() < 1e8 {
                let notation = reading.time_notation.to_string();
                self.warnings.push(Warning::SmallUnixTimes { field: name.into(), notation });
            }
        } else if let Some(example) = field.order.ambiguous.as_ref().filter(|_| proven.is_none()) {
            // Only in the United States is the clock read with AM and PM beside dates in figures.
            let is_american = example.to_uppercase().ends_with('M');
            let (order, taken, other) = if is_american {
                (DateOrder::MonthFirst, "month", DateOrder::DayFirst)
            } else {
                (DateOrder::DayFirst, "day", DateOrder::MonthFirst)
            };
            reading.date_order = order;
            let (field, other_layout) = (name.into(), layout_of(example, other));
            self.warnings.push(Warning::AmbiguousDates {
                field,
                example: example.to_string(),
                first: taken,
                other_layout,
            });
        } else if field.order.day_first_only > 0 && field.order.month_first_only > 0 {
            self.warnings.push(Warning::MixedDateOrders { field: name.into() });
        }
        Ok(())
    }

    /// Takes `17/06/09` for a day in 2017 if only that keeps the times together. Warns where it remains possible.
    fn choose_year_first(&mut self, (name, field): Named<'a>, reading: &mut Reading) -> bool {
        let Some(example) = field.order.short_years.example.as_ref() else { return false };
        let usual = layout_of(example, reading.date_order);
        let mark = &usual[2..3];
        let layout = format!("%y{mark}%m{mark}%d");
        let warning = |is_first, other_layout| Warning::ShortYear {
            field: name.into(),
            example: example.to_string(),
            is_first,
            other_layout,
        };
        match (field.order.year_first(), field.instants > 0) {
            (Some(true), true) => {
                self.warnings.push(warning(true, usual));
                reading.time_notation = notation_named(&layout);
                return true;
            }
            (Some(true), false) | (None, true) if mark != "." => self.warnings.push(warning(false, layout)),
            _ => {}
        }
        false
    }

    /// A layout that fits no value is a slip, and importing with it would leave every event untimed.
    fn check_time_format(&self, field: &FieldProfile, reading: &Reading) -> Result<()> {
        let reader = TimeReader::new(reading)?;
        match field.distinct.iter().min() {
            Some(example)
                if !field.distinct.iter().any(|text| reader.read(text, None).is_some())
                    && reading.clock_field.is_none() =>
            {
                let problem = format!(
                    "the time format {} does not fit its times, such as `{example}`. {}",
                    reading.time_notation,
                    Advice::OTHER_TIME_FORMAT
                );
                Err(Error::input(self.name, None, problem))
            }
            _ => Ok(()),
        }
    }
}
