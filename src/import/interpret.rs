//! Turns records into a batch of events.

use std::borrow::Cow;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::time_reader::{ReadTime, TimeReader};
use crate::error::Result;
use crate::event::{
    Batch, BatchHead, ColumnBuilder, ColumnSummary, DEFAULT_TYPE, Entry, NumberStyle, Reading, Time, ValueStyle,
    WrittenTime, is_level, trimmed,
};
use crate::format::{Notation, Record, Records};
use crate::store::Provenance;
use crate::warning::Warning;
use crate::wording::{counted, shortened};

/// What was noticed about the times of a source.
#[derive(Clone, Debug, Default)]
pub(super) struct TimeTally {
    pub untimed: u64,
    /// The line and text of the first time that could not be read.
    pub first_unreadable: Option<(u64, String)>,
    pub has_local_times: bool,
    pub ambiguous: u64,
    pub first_ambiguous_line: Option<u64>,
    pub ambiguous_zone: Option<(&'static str, i32)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Type,
    Time,
    /// Serves where `Time` is missing.
    OtherTime,
    Clock,
    End,
    Duration,
    Attribute,
}

pub(super) struct Interpreter<'a> {
    reading: &'a Reading,
    times: TimeReader,
    /// Makes the serial numbers of this file unlike those of any other.
    lineage: i64,
    pub tally: TimeTally,
}

impl<'a> Interpreter<'a> {
    pub fn new(reading: &'a Reading, lineage: i64) -> Result<Self> {
        Ok(Self { reading, times: TimeReader::new(reading)?, lineage, tally: TimeTally::default() })
    }

    fn role(&self, name: &str) -> Role {
        let is = |field: &Option<String>| field.as_deref() == Some(name);
        match self.reading {
            Reading { time_field, .. } if is(time_field) => Role::Time,
            Reading { other_time_fields, .. } if other_time_fields.iter().any(|other| other == name) => Role::OtherTime,
            Reading { type_field, .. } if is(type_field) => Role::Type,
            Reading { clock_field, .. } if is(clock_field) => Role::Clock,
            Reading { end_field, .. } if is(end_field) => Role::End,
            Reading { duration_field: Some(duration), .. } if duration.name == name => Role::Duration,
            _ => Role::Attribute,
        }
    }

    /// What the type is called that a record spells so.
    fn type_name<'t>(&'t self, spelled: &'t str) -> Cow<'t, str> {
        let Reading { standard, given, level_case, .. } = self.reading;
        let coded = standard.type_names.get(spelled).filter(|_| given.type_field.is_none());
        let name = coded.map_or(spelled, String::as_str);
        level_case.filter(|_| is_level(name)).map_or(name.into(), |case| case.spell(name).into())
    }

    /// HAR writes -1 for a duration that is not known.
    fn end_after(&self, start: Time, duration: &str) -> Option<Time> {
        let units = duration.parse::<f64>().ok().filter(|units| *units >= 0.0)?;
        let micros = units * 1e6 / f64::from(self.reading.duration_field.as_ref()?.per_second);
        Time::from_micros(start.micros().checked_add(micros.round() as i64)?)
    }

    /// `accepted` are records of `records` that were not rejected.
    pub fn batch(&mut self, records: &Records, accepted: &[Record<'_>]) -> (Batch, Provenance) {
        let roles: Vec<Role> = records.names.iter().map(|name| self.role(name)).collect();
        let styles: Vec<ValueStyle> =
            records.names.iter().map(|name| self.reading.styles.get(name).copied().unwrap_or_default()).collect();
        let mut builders: Vec<Option<ColumnBuilder>> = roles.iter().map(|_| None).collect();
        let mut consumed_builders: Vec<Option<ColumnBuilder>> = roles.iter().map(|_| None).collect();
        let mut head = BatchHead::default();
        let mut type_numbers = HashMap::<&str, u32>::default();
        // For each type, which names it has used, and in which order.
        let mut names_of_type: Vec<(FixedBitSet, Vec<usize>)> = Vec::new();
        let mut last_time = (None, None);
        for (row, record) in accepted.iter().enumerate() {
            // For each role, the first field that can fill it: its place in the record, and its text.
            let mut found = [None; Role::Attribute as usize];
            let mut label = None;
            for (place, field) in record.fields().enumerate() {
                match (field.notation, found.get_mut(roles[field.name as usize] as usize)) {
                    (Notation::Label, _) => label = Some(field.text),
                    (_, Some(slot @ None)) if !trimmed(field.text).is_empty() => {
                        *slot = Some((place, trimmed(field.text)))
                    }
                    _ => {}
                }
            }
            let [event_type, own_time, other_time, clock, end, duration] = found;
            // OpenTelemetry writes 0 for a time that is not known.
            let time_text = own_time.filter(|(_, text)| *text != "0").or(other_time).or(own_time);
            let written = time_text.map(|(_, text)| (text, clock.map(|(_, clock)| clock)));
            // Neighbours often have the same time.
            if written != last_time.0 {
                last_time = (written, written.and_then(|(text, clock)| self.times.read(text, clock)));
            }
            let time = last_time.1;
            self.tally.add(record.line(), time, time_text.map(|(_, text)| text));
            let spelled = event_type.map(|(_, text)| text).or(label).unwrap_or(DEFAULT_TYPE);
            let type_number =
                *type_numbers.entry(spelled).or_insert_with(|| head.type_names.intern(&self.type_name(spelled)));
            names_of_type.resize_with(head.type_names.len(), || (FixedBitSet::with_capacity(roles.len()), Vec::new()));
            let (used_names, name_order) = &mut names_of_type[type_number as usize];
            head.types.push(type_number);
            head.times.push(time.map(|read| read.time).into());
            if self.reading.end_field.is_some() || self.reading.duration_field.is_some() {
                let written = end.and_then(|(_, text)| self.times.read(text, None)).map(|read| read.time);
                head.ends.push(written.or_else(|| self.end_after(time?.time, duration?.1)).into());
            }

            // A time that cannot be read stays, as an attribute. So does the end, which users also search by name.
            let own_end = end.filter(|_| self.reading.standard.end_field.is_some());
            let consumed =
                [event_type, time_text.filter(|_| time.is_some()), clock.filter(|_| time.is_some()), own_end]
                    .map(|found| found.map(|(place, _)| place));
            for (place, field) in record.fields().enumerate() {
                let name = field.name as usize;
                let has_role = roles[name] != Role::Attribute;
                let is_blank_role = field.notation == Notation::Blank && has_role;
                if field.notation == Notation::Label || (has_role && consumed.contains(&Some(place))) {
                    let builder = consumed_builders[name].get_or_insert_default();
                    let code = builder.intern(field.text, 0, || {
                        if field.notation == Notation::Text { Entry::Text } else { Entry::infer(field.text) }
                    });
                    builder.push(row, code, false);
                    continue;
                }
                if is_blank_role {
                    continue;
                }
                let builder = builders[name].get_or_insert_default();
                if field.notation == Notation::Blank {
                    builder.push_blank(row);
                    continue;
                }
                if !used_names.put(name) {
                    name_order.push(name);
                }
                let text = self.spelling(field.text, field.notation, styles[name]);
                let code = builder.intern(&text, field.notation as u8, || {
                    self.meaning(&text, field.notation, roles[name], styles[name])
                });
                builder.push(row, code, field.in_list);
            }
        }
        let columns_before: Vec<u32> = builders
            .iter()
            .scan(0, |count, builder| Some(std::mem::replace(count, *count + u32::from(builder.is_some()))))
            .collect();
        head.columns_of_type = names_of_type
            .into_iter()
            .map(|(_, names)| names.into_iter().map(|name| columns_before[name]).collect())
            .collect();
        let named = records.names.iter().zip(builders).filter_map(|(name, builder)| Some((name, builder?.finish())));
        let (summaries, columns) = named.map(|(name, column)| (ColumnSummary::new(name, &column), column)).unzip();
        let consumed = records
            .names
            .iter()
            .zip(consumed_builders)
            .filter_map(|(name, builder)| Some((name.to_owned(), builder?.finish())));
        let provenance =
            Provenance { lines: accepted.iter().map(|record| record.line()).collect(), consumed: consumed.collect() };
        (Batch { head: BatchHead { columns: summaries, ..head }, columns }, provenance)
    }

    /// The text to store. Local spellings of numbers are made plain, so that they search and link like any other.
    #[inline]
    fn spelling<'t>(&self, text: &'t str, notation: Notation, style: ValueStyle) -> Cow<'t, str> {
        match notation {
            Notation::Serial => format!("#{}.{text}", self.lineage).into(),
            Notation::Untyped if style.numbers != NumberStyle::Plain => {
                style.numbers.to_plain(text).map_or(text.into(), Cow::Owned)
            }
            _ => text.into(),
        }
    }

    fn meaning(&self, text: &str, notation: Notation, role: Role, style: ValueStyle) -> Entry {
        let as_time = || match role {
            Role::End | Role::OtherTime => self.times.read(text, None).map(|read| read.time),
            Role::Time | Role::Clock | Role::Duration => None,
            Role::Type | Role::Attribute => {
                let in_digits = || WrittenTime::scan_digits(text).filter(|_| style.has_digit_dates);
                let written = WrittenTime::scan(text)
                    .or_else(in_digits)
                    .filter(|written| !written.depends_on_order || style.dates.is_some())?;
                written.resolve(style.dates.unwrap_or_default(), &self.times.zone).map(|(time, _)| time)
            }
        };
        let is_time_in_figures = matches!(role, Role::End | Role::OtherTime) || style.has_digit_dates;
        match (notation, Entry::infer(text)) {
            _ if is_time_in_figures && let Some(time) = as_time() => Entry::Time(time.micros()),
            // `1e5` is a number where the format says so. An integer too long for 64 bits stays text, and exact.
            (Notation::Literal, Entry::Text)
                if text.contains(['e', 'E']) && text.parse::<f64>().is_ok_and(f64::is_finite) =>
            {
                Entry::Decimal
            }
            (Notation::Literal | Notation::Untyped | Notation::Excerpt, inferred) if inferred != Entry::Text => {
                inferred
            }
            _ => as_time().map_or(Entry::Text, |time| Entry::Time(time.micros())),
        }
    }
}

impl TimeTally {
    pub fn warnings(self, reading: &Reading) -> Vec<Warning> {
        let Self { untimed, first_unreadable, has_local_times, ambiguous, first_ambiguous_line, ambiguous_zone } = self;
        let mut warnings = Vec::new();
        if untimed > 0 {
            warnings.push(match (first_unreadable, &reading.time_field) {
                (Some((line, text)), _) => Warning::UnreadableTimes {
                    count: untimed,
                    noun: "event",
                    text: shortened(&text, 60).to_string(),
                    place: format!("on line {line}"),
                },
                (None, Some(field)) => {
                    format!("{} kept as untimed: `{field}` is missing or empty there", counted(untimed, "event")).into()
                }
                (None, None) => Warning::NoTimeField(untimed),
            });
        }
        if has_local_times && reading.given.zone.is_none() {
            warnings.push(Warning::LocalTimes);
        }
        if let Some((name, minutes)) = ambiguous_zone.filter(|_| reading.zone == "UTC") {
            warnings.push(Warning::AmbiguousZone { name: name.to_string(), minutes });
        }
        if let Some(line) = first_ambiguous_line {
            let times = counted(ambiguous, "time");
            warnings.push(format!("{times} fell in an hour that daylight saving repeats or skips, first on line {line}; the offset before the change was used").into());
        }
        warnings
    }

    /// Takes in that of later records.
    pub fn merge(&mut self, later: Self) {
        (self.untimed, self.ambiguous) = (self.untimed + later.untimed, self.ambiguous + later.ambiguous);
        self.has_local_times |= later.has_local_times;
        self.first_unreadable = self.first_unreadable.take().or(later.first_unreadable);
        self.first_ambiguous_line = self.first_ambiguous_line.or(later.first_ambiguous_line);
        self.ambiguous_zone = self.ambiguous_zone.or(later.ambiguous_zone);
    }

    fn add(&mut self, line: u64, time: Option<ReadTime>, text: Option<&str>) {
        let Some(time) = time else {
            self.untimed += 1;
            self.first_unreadable = self.first_unreadable.take().or_else(|| Some((line, text?.to_owned())));
            return;
        };
        self.has_local_times |= time.is_local;
        self.ambiguous_zone = self.ambiguous_zone.or(time.ambiguous_zone);
        if time.is_ambiguous {
            self.ambiguous += 1;
            self.first_ambiguous_line.get_or_insert(line);
        }
    }
}
