//! Decides from a source's values which fields are type and time, and how dates and numbers are written.

mod names;
mod notation;
mod styles;
mod time_fields;

use self::names::{NAMES, plain_name};
use super::profile::{FieldProfile, Profile};
use super::time_reader::notation_named;
use crate::error::{Error, Result};
use crate::event::{Given, LetterCase, Reading, Standard, is_level, names_matching};
use crate::warning::Warning;
use crate::wording::unknown;

/// Completes `reading`, of which the format and what was given are known. Returns the guesses that could be wrong.
pub(super) fn choose_reading(name: &str, profile: &Profile, reading: &mut Reading) -> Result<Vec<Warning>> {
    let Reading { format, encoding, standard, given, signature, level_case, .. } = std::mem::take(reading);
    let mut chooser = Chooser { name, profile, standard: &standard, given: &given, warnings: Vec::new() };
    let (chosen, warnings) = (chooser.reading()?, chooser.warnings);
    // Levels keep the spelling that they have in the archive.
    let level_case = chosen.level_case.map(|own| level_case.unwrap_or(own));
    *reading = Reading { format, encoding, standard, given, signature, level_case, ..chosen };
    Ok(warnings)
}

type Named<'a> = (&'a str, &'a FieldProfile);

struct Chooser<'a> {
    profile: &'a Profile,
    name: &'a str,
    standard: &'a Standard,
    given: &'a Given,
    warnings: Vec<Warning>,
}

impl<'a> Chooser<'a> {
    fn reading(&mut self) -> Result<Reading> {
        let Standard { type_field, time_field, .. } = self.standard;
        let type_field = match (&self.given.type_field, type_field) {
            (Some(name), _) if name.is_empty() => None,
            (Some(name), _) => self.given(name, "the type field")?.map(|(name, _)| name.to_owned()),
            (None, Some(name)) => Some(name.clone()),
            (None, None) => self.type_field().map(str::to_owned),
        };
        let is_time_open = self.given.time_field.is_none() && self.given.time_format.is_none();
        let in_digits = self.date_and_clock_in_digits().filter(|_| is_time_open && time_field.is_none());
        let is_log = type_field.as_ref().is_some_and(|name| NAMES.event_type.place_of(name).is_some());
        let time = match (&self.given.time_field, time_field.as_ref().or(self.standard.first_step.as_ref())) {
            (Some(name), _) => self.given(name, "the time field")?,
            (None, Some(name)) => self.find(name),
            (None, None) => self.time_field(is_log).filter(|_| in_digits.is_none()),
        };
        let mut reading = Reading {
            zone: self.given.zone.clone().unwrap_or("UTC".into()),
            level_case: type_field.as_ref().and_then(|name| self.level_case(name)),
            type_field,
            time_field: time.map(|(name, _)| name.to_owned()).or_else(|| time_field.clone()),
            ..Reading::default()
        };
        let own_end = self.standard.end_field.clone().filter(|name| self.find(name).is_some());
        if self.standard.is_exact && is_time_open {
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

    fn given(&self, name: &str, role: &str) -> Result<Option<Named<'a>>> {
        let missing = || {
            Error::input(
                self.name,
                None,
                format!("for {role}, {}", unknown("field", name, self.profile.iter().map(|(name, _)| name))),
            )
        };
        self.find(name).map(Some).ok_or_else(missing)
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
            let place = NAMES.event_type.place_of(name).or_else(|| is_hinted().then_some(NAMES.event_type.len()));
            Some((place.filter(|_| field.values > 0 && field.lists == 0)?, name))
        };
        self.profile.iter().filter_map(likelihood).min_by_key(|(place, _)| *place).map(|(_, name)| name)
    }

    /// How the field spells its levels, if it holds those. Where it has several spellings, capitals win.
    fn level_case(&self, name: &str) -> Option<LetterCase> {
        let (name, field) = self.find(name)?;
        let is_named_so = ["level", "severity", "lvl"].iter().any(|word| plain_name(name).contains(word));
        field.distinct.iter().filter(|text| is_named_so && is_level(text)).map(|level| LetterCase::of(level)).min()
    }
}
