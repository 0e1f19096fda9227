//! Which field is the time, and which others complete it.

use super::names::{NAMES, hints_at_time, plain_name};
use super::{Chooser, Named};
use crate::event::{Reading, parse_digit_clock};
use crate::format::partition::values_of;
use crate::import::profile::FieldProfile;

/// How likely a field is the time. Lower is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Likelihood {
    /// Mostly empty, and without a name that makes up for it.
    is_weak: bool,
    is_later_step: bool,
    /// A folder's date is mostly just the day of a column's time.
    is_partition: bool,
    /// How well name and values agree that it is a time.
    fit: u8,
    is_sparse: bool,
    place: usize,
    is_not_creation: bool,
}

impl<'a> Chooser<'a> {
    /// Columns such as `081109` and `203615`, which alone would be plain numbers: their names and their layout.
    pub(super) fn date_and_clock_in_digits(&self) -> Option<(&'a str, &'a str, &'static str)> {
        let [(date_name, date), (clock_name, clock)] = [self.find("date")?, self.find("time")?];
        let fits = |field: &FieldProfile, layout: &str, length: usize| {
            !field.distinct.is_empty()
                && field
                    .distinct
                    .iter()
                    .all(|text| text.len() == length && jiff::fmt::strtime::parse(layout, text).is_ok())
        };
        let layout = [("%y%m%d", 6, "%y%m%d %H%M%S"), ("%Y%m%d", 8, "%Y%m%d %H%M%S")]
            .into_iter()
            .find(|(layout, length, _)| fits(date, layout, *length))?
            .2;
        fits(clock, "%H%M%S", 6).then_some((date_name, clock_name, layout))
    }

    /// In a log, each row is one step. In another table, the row's creation or its first step is wanted.
    pub(super) fn time_field(&self, is_log: bool) -> Option<Named<'a>> {
        let rated: Vec<_> =
            self.profile.iter().filter_map(|named| Some((self.likelihood(named, is_log)?, named))).collect();
        let best = rated.iter().map(|(likelihood, _)| *likelihood).min()?;
        let equals = rated.into_iter().filter(|(likelihood, _)| *likelihood == best).map(|(_, named)| named);
        equals.reduce(|first, other| if !is_log && self.is_step_before(other, first) { other } else { first })
    }

    /// A property, such as the day on which a customer joined, comes earlier too. But it repeats, or has no clock.
    fn is_step_before(&self, (name, field): Named<'a>, (later_name, later): Named<'a>) -> bool {
        field.distinct.len() * 2 > later.distinct.len()
            && (field.instants > 0 || later.instants == 0)
            && self.profile.sequence(name, later_name).is_some_and(|[before, after]| before > after * 10)
    }

    fn likelihood(&self, (name, field): Named<'a>, is_log: bool) -> Option<Likelihood> {
        if field.lists > 0 || field.is_mostly(field.clocks) {
            return None;
        }
        let depth = name.matches('.').count();
        let place = NAMES.time.place_of(name.rsplit('.').next().unwrap_or(name));
        let place = place.map(|place| place + depth * NAMES.time.len());
        let place = place.or_else(|| Some(NAMES.time.len() + NAMES.place_of_date(name)?));
        let is_creation = NAMES.creation.has_word_of(name);
        let is_hinted = place.is_some() || hints_at_time(name);
        let has_dates = field.is_mostly(field.dates);
        let is_date_sized = field.is_mostly(field.numbers.len() as u64)
            && (field.is_mostly(field.digit_dates) || field.median() >= 1e8 || (place.is_some() && field.is_serial()));
        let fit = match place {
            Some(_) if field.dates > 0 || is_date_sized || self.given.time_format.is_some() => 0,
            _ if (is_hinted && (has_dates || is_date_sized)) || (is_creation && has_dates) => 1,
            _ if has_dates && (field.order.is_surely_dates || field.order.ambiguous.is_none()) => 2,
            // Named like a time but unreadable, or merely counting: still better than silently having none.
            Some(0..=6) => 3,
            _ => return None,
        };
        let is_change = place.is_none() && NAMES.change.has_word_of(name);
        // Programs that copy tables begin the names of their stamps with an underscore.
        if place.is_none() && (NAMES.never.has_word_of(name) || (is_change && name.starts_with('_'))) {
            return None;
        }
        let is_sparse = field.values * 2 <= self.profile.records;
        Some(Likelihood {
            is_weak: is_sparse && fit > 0,
            is_later_step: (is_change && !is_log) || fit == 3,
            is_partition: values_of(self.name).iter().any(|(own, _)| own == name),
            fit,
            is_sparse,
            place: place.unwrap_or(usize::MAX),
            is_not_creation: is_log || !is_creation,
        })
    }

    /// The fields that hold the time of day, the end, and the time of records that spell its name otherwise.
    pub(super) fn choose_time_companions(&self, (time_name, time): Named<'a>, reading: &mut Reading) {
        let others = self.profile.iter().filter(|(name, _)| *name != time_name);
        let owned = |(name, _): Named<'_>| name.to_owned();
        if time.instants == 0 && (time.dates > 0 || time.digit_dates > 0 || self.given.time_format.is_some()) {
            reading.clock_field = self.clock_field(time_name).map(str::to_owned);
        }
        let is_like_time = |field: &FieldProfile| {
            if time.dates > 0 {
                field.dates > 0
            } else {
                !field.numbers.is_empty() && (0.5..2.0).contains(&(field.median() / time.median()))
            }
        };
        // `EndDate` beside `time` is a contract's end more often than the event's.
        let is_end = |name: &str| {
            NAMES.end.place_of(name).is_some_and(|place| place < 2 || plain_name(time_name).starts_with("start"))
        };
        let mut ends = others.clone().filter(|(name, field)| is_end(name) && is_like_time(field));
        reading.end_field = ends.next().filter(|_| reading.clock_field.is_none()).map(owned);
        if self.given.time_field.is_some() {
            return;
        }

        let is_stand_in = |(name, field): &Named<'_>| {
            field.dates > 0 && NAMES.time.place_of(name).is_some() && self.profile.sequence(name, time_name).is_none()
        };
        reading.other_time_fields.clone_from(&self.standard.other_time_fields);
        if reading.other_time_fields.is_empty() && time.dates > 0 && time.values < self.profile.records {
            reading.other_time_fields = others.filter(is_stand_in).map(owned).collect();
        }
        reading.end_field = self.standard.end_attribute.clone().or(reading.end_field.take());
        reading.duration_field.clone_from(&self.standard.duration_field);
    }

    /// The time of day that is named like the date, or else the first that belongs to no other date.
    fn clock_field(&self, date_name: &str) -> Option<&'a str> {
        let others = self.profile.iter().filter(|(name, _)| *name != date_name);
        // `1430` may be half past two, or 14 minutes after midnight. Only longer numbers, or SAP's names, settle that.
        let is_in_digits = |(name, field): Named<'_>| {
            field.values > 0
                && field.distinct.iter().all(|text| parse_digit_clock(text).is_some())
                && (NAMES.is_listed_pair(date_name, name)
                    || (hints_at_time(name) && field.distinct.iter().any(|text| text.len() > 4)))
        };
        let is_own = |&(name, field): &Named<'_>| {
            (field.is_mostly(field.clocks) || is_in_digits((name, field))) && NAMES.is_pair(date_name, name)
        };
        let dates = others.clone().filter(|(_, field)| field.dates + field.digit_dates > 0);
        let is_free = |(name, field): &Named<'_>| {
            field.is_mostly(field.clocks)
                && !NAMES.duration.has_word_of(name)
                && !dates.clone().any(|(date, _)| NAMES.is_pair(date, name))
        };
        others.clone().find(is_own).or_else(|| others.clone().find(is_free)).map(|(name, _)| name)
    }
}
