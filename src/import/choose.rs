//! Decides from a source's values which fields are type and time, and how dates and numbers are written.

use super::profile::{FieldProfile, Profile};
use super::time_reader::{TimeReader, notation_named};
use crate::error::{Error, Result};
use crate::event::{DateOrder, Given, NumberStyle, Reading, Standard, TimeNotation, ValueStyle, names_matching};
use crate::wording::unknown;

/// The likeliest first, in lower case and without punctuation.
const TYPE_NAMES: [&str; 15] = [
    "type",
    "eventtype",
    "conceptname",
    "activity",
    "activityname",
    "eventname",
    "event",
    "operation",
    "action",
    "task",
    "kind",
    "ereignis",
    "typ",
    "level",
    "severity",
];
const TIME_NAMES: [&str; 22] = [
    "time",
    "timestamp",
    "timetimestamp",
    "datetime",
    "eventtime",
    "eventtimestamp",
    "ts",
    "starttimestamp",
    "starttime",
    "startdate",
    "start",
    "eventdate",
    "date",
    "occurredat",
    "createdat",
    "created",
    "creationdate",
    "completetimestamp",
    "zeitstempel",
    "zeit",
    "datum",
    "t",
];
const END_NAMES: [&str; 8] =
    ["endtime", "endtimestamp", "enddate", "end", "completetimestamp", "completetime", "completiontime", "finishtime"];

/// Completes `reading`, of which the format and what was given are known. Returns the guesses that could be wrong.
pub(super) fn choose_reading(name: &str, profile: &Profile, reading: &mut Reading) -> Result<Vec<String>> {
    let Reading { format, encoding, standard, given, signature, .. } = std::mem::take(reading);
    let mut chooser = Chooser { name, profile, standard: &standard, given: &given, warnings: Vec::new() };
    let (chosen, warnings) = (chooser.reading()?, chooser.warnings);
    *reading = Reading { format, encoding, standard, given, signature, ..chosen };
    Ok(warnings)
}

fn plain_name(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn place_in(names: &[&str], name: &str) -> Option<usize> {
    let plain = plain_name(name);
    names.iter().position(|known| *known == plain)
}

type Named<'a> = (&'a str, &'a FieldProfile);

struct Chooser<'a> {
    profile: &'a Profile,
    name: &'a str,
    standard: &'a Standard,
    given: &'a Given,
    warnings: Vec<String>,
}

impl<'a> Chooser<'a> {
    fn reading(&mut self) -> Result<Reading> {
        let Standard { type_field, time_field, .. } = self.standard;
        let in_digits = self
            .date_and_clock_in_digits()
            .filter(|_| self.given.time_field.is_none() && self.given.time_format.is_none());
        let time = match (&self.given.time_field, time_field) {
            (Some(name), _) => self.given(name, "--time-field")?,
            (None, Some(name)) => self.find(name),
            (None, None) => self.time_field().filter(|_| in_digits.is_none()),
        };
        let mut reading = Reading {
            zone: self.given.zone.clone().unwrap_or("UTC".into()),
            type_field: match (&self.given.type_field, type_field) {
                (Some(name), _) if name.is_empty() => None,
                (Some(name), _) => self.given(name, "--type-field")?.map(|(name, _)| name.to_owned()),
                (None, Some(name)) => Some(name.clone()),
                (None, None) => self.type_field().map(str::to_owned),
            },
            time_field: time.map(|(name, _)| name.to_owned()).or_else(|| time_field.clone()),
            ..Reading::default()
        };
        let own_end = self.standard.end_field.clone().filter(|name| self.find(name).is_some());
        if self.standard.is_exact && self.given.time_field.is_none() && self.given.time_format.is_none() {
            return Ok(Reading { end_field: own_end, ..reading });
        }
        if let Some(time) = time {
            self.choose_time_companions(time, &mut reading);
            self.choose_time_notation(time, &mut reading)?;
        } else if let Some((date, clock, layout)) = in_digits {
            (reading.time_field, reading.clock_field, reading.time_notation) =
                (Some(date.into()), Some(clock.into()), notation_named(layout));
        }
        if self.standard.end_field.is_some() {
            reading.end_field = own_end;
        }
        self.choose_styles(&mut reading);
        Ok(reading)
    }

    fn find(&self, name: &str) -> Option<Named<'a>> {
        let number = *names_matching(name, self.profile.names.iter()).first()?;
        Some((self.profile.names.get(number), &self.profile.fields[number as usize]))
    }

    fn given(&self, name: &str, flag: &str) -> Result<Option<Named<'a>>> {
        let missing = || {
            Error::input(
                self.name,
                None,
                format!("for {flag}, {}", unknown("field", name, self.profile.iter().map(|(name, _)| name))),
            )
        };
        self.find(name).map(Some).ok_or_else(missing)
    }

    /// Columns such as `081109` and `203615`, which alone would be plain numbers: their names and their layout.
    fn date_and_clock_in_digits(&self) -> Option<(&'a str, &'a str, &'static str)> {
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

    fn type_field(&self) -> Option<&'a str> {
        if self.profile.labelled * 2 > self.profile.records {
            return None;
        }
        let likelihood = |(name, field): Named<'a>| {
            let is_category = field.values * 2 > self.profile.records
                && field.distinct.len() <= 100
                && (field.distinct.len() as u64) * 3 <= field.sampled();
            let is_hinted = || {
                is_category
                    && !name.contains('.')
                    && ["type", "typeid", "activity"].iter().any(|ending| plain_name(name).ends_with(ending))
            };
            let place = place_in(&TYPE_NAMES, name).or_else(|| is_hinted().then_some(TYPE_NAMES.len()));
            Some((place.filter(|_| field.values > 0 && field.lists == 0)?, name))
        };
        self.profile.iter().filter_map(likelihood).min_by_key(|(place, _)| *place).map(|(_, name)| name)
    }

    fn time_field(&self) -> Option<Named<'a>> {
        // Lower is better: first how the values look, then how the name sounds.
        let likelihood = |(name, field): Named<'a>| {
            let place = place_in(&TIME_NAMES, name.rsplit('.').next().unwrap_or(name))
                .map(|place| place + name.matches('.').count() * TIME_NAMES.len());
            let is_hinted = place.is_some()
                || ["time", "date", "epoch"].iter().any(|word| plain_name(name).contains(word))
                || name.ends_with("_at");
            let most = |count: u64| count * 2 > field.sampled();
            let is_numeric = most(field.numbers.len() as u64);
            let is_date_sized = is_numeric
                && (most(field.digit_dates) || median(field) >= 1e8 || (place.is_some() && is_serial(field)));
            let fit = match place {
                _ if field.lists > 0 || most(field.clocks) => return None,
                Some(_) if field.dates > 0 || is_date_sized || self.given.time_format.is_some() => 0,
                _ if is_hinted && (most(field.dates) || is_date_sized) => 1,
                _ if most(field.dates) && (field.order.is_surely_dates || field.order.ambiguous.is_none()) => 2,
                // Named like a time but unreadable, or merely counting: still better than silently having none.
                Some(0..=6) => 3,
                _ => return None,
            };
            let is_sparse = field.values * 2 <= self.profile.records;
            Some(((is_sparse && fit > 0, fit, is_sparse, place.unwrap_or(usize::MAX)), (name, field)))
        };
        self.profile.iter().filter_map(likelihood).min_by_key(|(likelihood, _)| *likelihood).map(|(_, named)| named)
    }

    /// The fields that hold the time of day, the end, and the time of records that spell its name otherwise.
    fn choose_time_companions(&self, (time_name, time): Named<'a>, reading: &mut Reading) {
        let others = self.profile.iter().filter(|(name, _)| *name != time_name);
        let owned = |(name, _): Named<'_>| name.to_owned();
        if time.instants == 0 && (time.dates > 0 || time.digit_dates > 0 || self.given.time_format.is_some()) {
            reading.clock_field = others.clone().find(|(_, field)| field.clocks * 2 > field.sampled()).map(owned);
        }
        let is_like_time = |field: &FieldProfile| {
            if time.dates > 0 {
                field.dates > 0
            } else {
                !field.numbers.is_empty() && (0.5..2.0).contains(&(median(field) / median(time)))
            }
        };
        let ends = others.clone().filter(|(_, field)| is_like_time(field) && reading.clock_field.is_none());
        // `EndDate` beside `time` is a contract's end more often than the event's.
        let is_end = |name: &str| {
            place_in(&END_NAMES, name).is_some_and(|place| place < 2 || plain_name(time_name).starts_with("start"))
        };
        reading.end_field = ends.clone().find(|(name, _)| is_end(name)).map(owned);

        let number = |name: &str| self.profile.names.find(name).unwrap_or_default();
        let never_meets_time = |name: &str| {
            !self
                .profile
                .dated_together
                .contains(&(number(name).min(number(time_name)), number(name).max(number(time_name))))
        };
        let is_stand_in = |(name, field): &Named<'_>| {
            place_in(&TIME_NAMES, name).is_some() && field.dates > 0 && never_meets_time(name)
        };
        if self.given.time_field.is_none() && time.dates > 0 && time.values < self.profile.records {
            reading.other_time_fields = others.filter(is_stand_in).map(owned).collect();
        }
    }

    fn choose_time_notation(&mut self, (name, field): Named<'a>, reading: &mut Reading) -> Result<()> {
        let proven = field.order.proven().or_else(|| {
            self.profile.iter().find_map(|(_, other)| other.order.proven().filter(|_| other.order.is_surely_dates))
        });
        reading.date_order = proven.unwrap_or_default();
        if let Some(format) = self.given.time_format.as_ref().or(self.standard.time_format.as_ref()) {
            reading.time_notation = notation_named(format);
            if format.find("%m").zip(format.find("%d")).is_some_and(|(month, day)| month < day)
                && !format.starts_with("%Y")
            {
                reading.date_order = DateOrder::MonthFirst;
            }
            return self.check_time_format(field, reading);
        }
        if let [example, _, ..] = field.order.year_day_month.as_slice()
            && !field.order.has_year_month_day
        {
            let problem = format!(
                "`{name}` has dates such as {example}, which are valid only as year, day, month. If that is their order, use --time-format '%Y-%d-%m'; if they are mistakes, '%Y-%m-%d'"
            );
            return Err(Error::input(self.name, None, problem));
        }
        if field.numbers.len() as u64 > field.dates.max(field.digit_dates * 2) {
            reading.time_notation = match median(field) {
                _ if is_serial(field) => TimeNotation::Serial,
                ..1e11 => TimeNotation::Unix(0),
                ..1e14 => TimeNotation::Unix(3),
                ..1e17 => TimeNotation::Unix(6),
                _ => TimeNotation::Unix(9),
            };
            if median(field) < 1e8 {
                self.warnings.push(format!(
                    "the numbers in `{name}` were read as {}. --time-format or --time-field changes that",
                    reading.time_notation
                ));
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
            let layout = super::time_reader::layout_of(example, other);
            self.warnings.push(format!("dates in `{name}` such as {example} are ambiguous, and were read {taken} first. For the other order, use --time-format '{layout}'"));
        } else if field.order.day_first_only > 0 && field.order.month_first_only > 0 {
            self.warnings.push(format!("`{name}` has both day-first and month-first dates; the commoner order was taken for all. --time-format sets one"));
        }
        Ok(())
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
                    "--time-format {} does not fit its times, such as `{example}`. Correct the layout, or leave it out",
                    reading.time_notation
                );
                Err(Error::input(self.name, None, problem))
            }
            _ => Ok(()),
        }
    }

    fn choose_styles(&mut self, reading: &mut Reading) {
        let proves_comma =
            |field: &FieldProfile| field.marks.decimal_comma && !field.marks.against_comma && !field.marks.grouped;
        let (has_commas, has_points) = self.profile.iter().fold((false, false), |(commas, points), (_, field)| {
            (commas || proves_comma(field), points || field.marks.against_comma || field.marks.grouped)
        });
        let prefers_comma = !has_points && (has_commas || self.standard.prefers_decimal_comma);
        for (name, field) in self.profile.iter().filter(|(name, _)| Some(*name) != reading.time_field.as_deref()) {
            let marks = &field.marks;
            let doubtful = marks
                .ambiguous_comma
                .as_ref()
                .or(marks.ambiguous_point.as_ref().filter(|_| prefers_comma && has_commas));
            let numbers = match (self.given.has_decimal_comma, doubtful) {
                (Some(true), _) => NumberStyle::DecimalComma,
                (Some(false), _) => NumberStyle::Grouped,
                _ if proves_comma(field) => NumberStyle::DecimalComma,
                _ if marks.decimal_comma => {
                    self.warnings.push(format!("`{name}` mixes numbers with a decimal comma and others; those with a comma were kept as text. --decimal comma reads them"));
                    NumberStyle::Plain
                }
                _ if marks.grouped || (marks.against_comma && doubtful.is_some()) => NumberStyle::Grouped,
                (None, Some(example)) => {
                    let (style, other) = if prefers_comma {
                        (NumberStyle::DecimalComma, "point")
                    } else {
                        (NumberStyle::Grouped, "comma")
                    };
                    let plain = style.to_plain(example).unwrap_or_default();
                    self.warnings.push(format!("numbers in `{name}` are ambiguous: {example} was read as {plain}. For the other reading, use --decimal {other}"));
                    style
                }
                (None, None) => NumberStyle::Plain,
            };
            let dates = field.order.is_surely_dates.then(|| field.order.proven().unwrap_or(reading.date_order));
            if (numbers, dates) != (NumberStyle::Plain, None) {
                reading.styles.insert(name.to_owned(), ValueStyle { dates, numbers });
            }
        }
    }
}

fn median(field: &FieldProfile) -> f64 {
    let mut sizes: Vec<f64> = field.numbers.iter().map(|number| number.abs()).collect();
    sizes.sort_by(f64::total_cmp);
    sizes.get(sizes.len() / 2).copied().unwrap_or(0.0)
}

/// Days as a spreadsheet counts them, from 1954 to 2119.
fn is_serial(field: &FieldProfile) -> bool {
    field.numbers.iter().filter(|days| (20_000.0..80_000.0).contains(*days)).count() * 10 > field.numbers.len() * 9
}
