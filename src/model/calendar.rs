//! `[[calendar]]`: working hours as a model declares them and as a form edits them.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::civil::Date;
use serde::Deserialize;
use toml::Spanned;
use toml_edit::{Array, InlineTable, Table, Value};

use super::ModelFile;
use super::measures::write_settings;
use crate::error::Result;
use crate::event::{Calendar, MICROS_PER_DAY, MICROS_PER_SECOND, Zone, is_named};
use crate::expr::WEEKDAY_NAMES;

const HOURS_EXAMPLE: &str = r#"hours = { mon-fri = "09:00-17:00" }"#;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CalendarDeclaration {
    name: Spanned<String>,
    zone: Option<Spanned<String>>,
    #[serde(default)]
    hours: BTreeMap<String, Spanned<toml::Value>>,
    #[serde(default)]
    holidays: Vec<Spanned<toml::Value>>,
}

/// A calendar in the texts that a user types.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CalendarForm {
    /// Its name.
    pub name: String,
    /// Its time zone.
    pub zone: String,
    /// From Monday on, such as `08:00-12:00, 13:00-15:00`. Empty for a free day.
    pub days: [String; 7],
    /// Dates, with commas or spaces between them.
    pub holidays: String,
}

/// The declared calendars, each also as a form.
pub(super) fn calendars(
    declared: &[CalendarDeclaration],
    file: &ModelFile,
) -> Result<Vec<(Arc<Calendar>, CalendarForm)>> {
    let mut checked: Vec<(Arc<Calendar>, CalendarForm)> = Vec::new();
    for calendar in declared {
        let name = calendar.name.get_ref();
        if name.trim().is_empty() || checked.iter().any(|(known, _)| is_named(&known.name, name)) {
            return Err(file.error_at(calendar.name.span().start, "each calendar needs a name of its own"));
        }
        checked.push(calendar.check(file)?);
    }
    Ok(checked)
}

impl CalendarDeclaration {
    fn check(&self, file: &ModelFile) -> Result<(Arc<Calendar>, CalendarForm)> {
        let name = self.name.get_ref();
        let read_zone = |zone: &Spanned<String>| {
            zone.get_ref().parse::<Zone>().map_err(|error| file.error_at(zone.span().start, error.to_string()))
        };
        let zone = self.zone.as_ref().map(read_zone).transpose()?.unwrap_or_default();
        let (mut shifts, mut days) = (Vec::new(), <[Vec<String>; 7]>::default());
        for (key, hours) in &self.hours {
            let error = |problem: String| file.error_at(hours.span().start, problem);
            let problem = || format!("`{key}` names no days. Write them like mon, mon-fri or \"sat,sun\"");
            for day in weekdays(key).ok_or_else(|| error(problem()))? {
                for text in texts(hours.get_ref()) {
                    shifts.push(shift(&text).map_err(error)?.map(|micros| day as i64 * MICROS_PER_DAY + micros));
                    days[day].push(text);
                }
            }
        }
        if shifts.is_empty() {
            let problem = format!("calendar `{name}` has no working hours. Give it some, such as {HOURS_EXAMPLE}");
            return Err(file.error_at(self.name.span().start, problem));
        }
        let (mut holidays, mut dates) = (Vec::new(), Vec::new());
        for declared in &self.holidays {
            for text in texts(declared.get_ref()) {
                holidays.push(holiday(&text).map_err(|problem| file.error_at(declared.span().start, problem))?);
                dates.push(text);
            }
        }
        let days = days.map(|own| own.join(", "));
        let form = CalendarForm { name: name.clone(), zone: zone.to_string(), days, holidays: dates.join(", ") };
        Ok((Calendar::new(name.clone(), zone, &shifts, holidays).into(), form))
    }
}

/// One value or each of a list, as text.
fn texts(value: &toml::Value) -> Vec<String> {
    match value {
        toml::Value::Array(elements) => elements.iter().flat_map(texts).collect(),
        toml::Value::String(text) => vec![text.trim().to_owned()],
        other => vec![other.to_string()],
    }
}

/// `mon`, `Monday`, `sun-thu` or `mon,wed`, as days from Monday.
fn weekdays(text: &str) -> Option<Vec<usize>> {
    let day = |name: &str| {
        let name = Some(name.trim().to_lowercase()).filter(|name| name.len() >= 3)?;
        WEEKDAY_NAMES.iter().position(|known| known.to_lowercase().starts_with(&name))
    };
    let mut days = Vec::new();
    for range in text.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last) = (day(first)?, day(last)?);
        days.extend((0..=(last + 7 - first) % 7).map(|later| (first + later) % 7));
    }
    Some(days)
}

/// `08:00-17:00` in microseconds from midnight. One that ends before it begins runs into the next day.
fn shift(text: &str) -> Result<[i64; 2], String> {
    let clock = |text: &str| {
        let (hours, minutes) = text.trim().split_once(':').unwrap_or((text.trim(), "00"));
        let minutes: u8 = minutes.parse().ok().filter(|own| minutes.len() == 2 && *own < 60)?;
        let micros = (i64::from(hours.parse::<u8>().ok()?) * 60 + i64::from(minutes)) * 60 * MICROS_PER_SECOND;
        (micros <= MICROS_PER_DAY).then_some(micros)
    };
    match text.split_once(['-', '–']).and_then(|(from, to)| clock(from).zip(clock(to))) {
        Some((from, to)) if from == to => Err(format!("{text} has no working hours. A whole day is 00:00-24:00")),
        Some((from, to)) if from < MICROS_PER_DAY => Ok([from, if to < from { to + MICROS_PER_DAY } else { to }]),
        _ => Err(format!("{text} is not a range of hours. Write it like 08:00-17:00")),
    }
}

/// A date in days from the epoch.
fn holiday(text: &str) -> Result<i64, String> {
    let date =
        Date::strptime("%Y-%m-%d", text).map_err(|_| format!("{text} is not a date. Write it like 2025-12-25"))?;
    Ok(date.duration_since(jiff::civil::date(1970, 1, 1)).as_hours() / 24)
}

fn listed<'t>(text: &'t str, separators: &'t [char]) -> impl Iterator<Item = &'t str> {
    text.split(separators).map(str::trim).filter(|part| !part.is_empty())
}

impl CalendarForm {
    /// Nine to five from Monday to Friday.
    pub(crate) fn office(zone: &Zone) -> Self {
        let days = std::array::from_fn(|day| if day < 5 { "09:00-17:00".into() } else { String::new() });
        Self { name: "Office hours".into(), zone: zone.to_string(), days, holidays: String::new() }
    }

    fn shifts(&self, day: usize) -> Vec<&str> {
        listed(&self.days[day], &[',', ';']).collect()
    }

    fn dates(&self) -> impl Iterator<Item = &str> {
        listed(&self.holidays, &[',', ';', ' ', '\n', '\t'])
    }

    /// The first thing that a model would refuse, in the form's words.
    pub(crate) fn problem(&self) -> Option<String> {
        let shifts: Vec<&str> = (0..7).flat_map(|day| self.shifts(day)).collect();
        match () {
            () if self.name.trim().is_empty() => Some("Give the calendar a name".into()),
            () if shifts.is_empty() => Some("There are no working hours. Give some to at least one day".into()),
            () => (shifts.into_iter().find_map(|text| shift(text).err()))
                .or_else(|| self.dates().find_map(|text| holiday(text).err())),
        }
    }

    /// Neighbouring days with the same hours become one range.
    pub(super) fn write_to(&self, table: &mut Table) {
        let short = |day: usize| WEEKDAY_NAMES[day][..3].to_lowercase();
        let mut hours = InlineTable::new();
        for run in Vec::from_iter(0..7).chunk_by(|&a, &b| self.shifts(a) == self.shifts(b)) {
            let key =
                if let [first, .., last] = *run { format!("{}-{}", short(first), short(last)) } else { short(run[0]) };
            match self.shifts(run[0])[..] {
                [] => {}
                [only] => _ = hours.insert(&key, only.into()),
                ref several => _ = hours.insert(&key, Array::from_iter(several.iter().copied()).into()),
            }
        }
        let holidays = Some(Array::from_iter(self.dates())).filter(|dates| !dates.is_empty());
        let settings = [
            ("name", Some(self.name.trim().into())),
            ("zone", Some(self.zone.trim().into())),
            ("hours", Some(hours.into())),
            ("holidays", holidays.map(Value::from)),
        ];
        write_settings(table, settings);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::Time;
    use crate::model::{Model, ModelEdit};

    const MINUTE: i64 = 60 * MICROS_PER_SECOND;

    fn declared(form: &CalendarForm) -> Model {
        Model::parse(&ModelFile::default().edited(&ModelEdit::SetCalendar(None, form.clone())).unwrap(), &[]).unwrap()
    }

    /// Lord Howe moves its clocks by half an hour, São Paulo did so at midnight, and Apia skipped a day of 2011.
    #[test]
    fn working_time_agrees_with_asking_the_clock_every_minute() {
        let mut random = fastrand::Rng::with_seed(18);
        let changes = [
            ("Europe/Vienna", "2025-03-30"),
            ("Europe/Vienna", "2025-10-26"),
            ("Australia/Lord_Howe", "2024-04-07"),
            ("America/Sao_Paulo", "2017-10-15"),
            ("America/Sao_Paulo", "2018-02-18"),
            ("Pacific/Apia", "2011-12-30"),
            ("America/New_York", "1968-10-27"),
            ("+05:45", "1970-01-01"),
        ];
        for (zone, date) in changes.into_iter().cycle().take(64) {
            let near = |random: &mut fastrand::Rng| (holiday(date).unwrap() * 1440 + random.i64(-6000..6000)) * MINUTE;
            let shifts: Vec<(usize, i64, i64)> =
                (0..9).map(|_| (random.usize(..7), random.i64(0..1440), random.i64(1..1440))).collect();
            let date_of = |micros| Zone::UTC.clock_at(Time::saturating(micros)).date();
            let holidays = [0; 2].map(|_| date_of(near(&mut random)));
            let mut form = CalendarForm { name: "C".into(), zone: zone.into(), ..CalendarForm::default() };
            form.holidays = holidays.map(|date| date.to_string()).join(" ");
            for &(day, from, length) in &shifts {
                let [from, to] = [from, (from + length) % 1440].map(|at| format!("{:02}:{:02}", at / 60, at % 60));
                form.days[day] += &format!("{from}-{to},");
            }
            let calendar = &declared(&form).calendars[0].0;
            let is_working = |micros: &i64| {
                let clock = calendar.zone().clock_at(Time::saturating(*micros));
                let weekday = i64::from(clock.weekday().to_monday_zero_offset());
                let minute = weekday * 1440 + i64::from(clock.hour()) * 60 + i64::from(clock.minute());
                let covers = |&(day, from, length): &(usize, i64, i64)| {
                    (minute - day as i64 * 1440 - from).rem_euclid(7 * 1440) < length
                };
                shifts.iter().any(covers) && !holidays.contains(&clock.date())
            };
            let [from, to] = [0; 2].map(|_| near(&mut random));
            let minutes = (from.min(to)..from.max(to)).step_by(MINUTE as usize).filter(is_working).count() as i64;
            let seconds = calendar.seconds(Time::saturating(from), Time::saturating(to));
            assert_eq!(seconds, (minutes * 60 * (to - from).signum()) as f64, "{form:?} from {from} to {to}");
        }
    }

    #[test]
    fn a_form_is_written_in_ranges_and_read_back() {
        let mut form = CalendarForm::office(&"Europe/Vienna".parse().unwrap());
        (form.days[4], form.holidays) = ("08:00-12:00, 13:00-15:00".into(), "2025-12-25, 2025-12-26".into());
        let model = declared(&form);
        assert!(model.text.contains(r#"{ mon-thu = "09:00-17:00", fri = ["08:00-12:00", "13:00-15:00"] }"#));
        assert_eq!(model.calendars[0].1, form);
    }

    #[test]
    fn mistakes_name_their_line_and_the_way_out() {
        for (lines, problem) in [
            ("", "line 2: calendar `C` has no working hours"),
            ("hours = { mon = [] }", "line 2: calendar `C` has no working hours"),
            ("hours = { mon = '9-9' }", "line 3: 9-9 has no working hours"),
            ("hours = { mon = '9:00-25:00' }", "line 3: 9:00-25:00 is not a range of hours"),
            ("hours = { weekdays = '9-17' }", "line 3: `weekdays` names no days"),
            ("hours = { mon = '9-17' }\nholidays = [2025-12-25, '2025-02-30']", "line 4: 2025-02-30 is not a date"),
            ("zone = 'Vienna'", "line 3: there is no time zone `Vienna`"),
        ] {
            let error = Model::parse(&ModelFile::new("m", format!("[[calendar]]\nname = 'C'\n{lines}")), &[]);
            assert!(error.as_ref().is_err_and(|error| error.to_string().contains(problem)), "{error:?}");
        }
    }
}
