//! How the records of one source become events.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{DateOrder, LetterCase};

/// What was detected about a source, or told. It is stored with the source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Reading {
    /// The name of the format, as `--format` takes it.
    pub format: String,
    pub encoding: String,
    pub type_field: Option<String>,
    pub time_field: Option<String>,
    /// Fields that hold the time in records without `time_field`.
    pub other_time_fields: Vec<String>,
    /// The time of day, where it has a field of its own.
    pub clock_field: Option<String>,
    pub end_field: Option<String>,
    /// Gives the end where there is no `end_field`.
    pub duration_field: Option<DurationField>,
    /// Where the types are levels: the one spelling that `ERROR` and `error` both get.
    pub level_case: Option<LetterCase>,
    pub time_notation: TimeNotation,
    pub date_order: DateOrder,
    /// For times that carry no offset.
    pub zone: String,
    /// Only for the fields that differ from the default.
    pub styles: BTreeMap<String, ValueStyle>,
    pub standard: Standard,
    pub given: Given,
    /// A hash of the format and the first record's names, by which the next such file is known.
    pub signature: u64,
}

/// What a format says by itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Standard {
    pub type_field: Option<String>,
    pub time_field: Option<String>,
    pub time_format: Option<String>,
    /// It gives the end, and is no attribute.
    pub end_field: Option<String>,
    /// Whether dates and numbers are surely written plainly.
    pub is_exact: bool,
    pub prefers_decimal_comma: bool,
    pub sets: Vec<ImpliedSet>,
    /// Fields that the layout knows to hold keys, the case's first. They are proposed, not declared.
    pub keys: Vec<String>,
    /// The name of the known layout that the fields fit.
    pub layout: Option<String>,
    /// For records without `time_field`, the likeliest first.
    pub other_time_fields: Vec<String>,
    /// In a table with several times: the one at which a row began.
    pub first_step: Option<String>,
    /// Like `end_field`, but it stays an attribute.
    pub end_attribute: Option<String>,
    pub duration_field: Option<DurationField>,
    /// The field that holds what a log record says.
    pub message_field: Option<String>,
    /// What codes in the type field stand for: `50` is `ERROR`.
    pub type_names: BTreeMap<String, String>,
}

/// A field that says how long an event took.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DurationField {
    pub name: String,
    /// How many of its units make a second.
    pub per_second: u32,
}

/// A set that an import declares by itself: `--key`, the `case` of an XES file, or an object type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ImpliedSet {
    pub name: String,
    pub attribute: String,
    /// A trace called `N/A` is still a trace.
    pub keeps_placeholders: bool,
}

/// What the user said about a source's fields. It holds until they say otherwise.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Given {
    pub type_field: Option<String>,
    pub time_field: Option<String>,
    pub time_format: Option<String>,
    pub zone: Option<String>,
    pub has_decimal_comma: Option<bool>,
}

impl Given {
    /// These choices, and the `earlier` ones where there is none.
    pub fn or(self, earlier: &Self) -> Self {
        let Self { type_field, time_field, time_format, zone, has_decimal_comma } = earlier.clone();
        Self {
            type_field: self.type_field.or(type_field),
            time_field: self.time_field.or(time_field),
            time_format: self.time_format.or(time_format),
            zone: self.zone.or(zone),
            has_decimal_comma: self.has_decimal_comma.or(has_decimal_comma),
        }
    }
}

/// In words, for reports.
impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format)?;
        self.standard.layout.iter().try_for_each(|layout| write!(f, " ({layout})"))?;
        if !self.encoding.is_empty() {
            write!(f, " in {}", self.encoding)?;
        }
        match &self.type_field {
            Some(field) => write!(f, "; type from `{field}`")?,
            None if self.format == "xml" => f.write_str("; type from the element's name")?,
            None => f.write_str("; no type field")?,
        }
        let Some(time_field) = &self.time_field else { return f.write_str("; no time field") };
        write!(f, "; time from `{time_field}`")?;
        self.other_time_fields.iter().try_for_each(|field| write!(f, " or `{field}`"))?;
        self.clock_field.iter().try_for_each(|field| write!(f, " and `{field}`"))?;
        if self.time_notation != TimeNotation::Calendar {
            write!(f, " as {}", self.time_notation)?;
        }
        if self.zone != "UTC" {
            write!(f, " in {}", self.zone)?;
        }
        self.end_field.iter().try_for_each(|field| write!(f, "; end from `{field}`"))?;
        self.duration_field.iter().try_for_each(|field| write!(f, "; duration from `{}`", field.name))?;
        let with_comma = self.styles.iter().filter(|(_, style)| style.numbers == NumberStyle::DecimalComma);
        if with_comma.count() > 0 {
            f.write_str("; decimal commas")?;
        }
        Ok(())
    }
}

/// How the time field spells its times.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum TimeNotation {
    /// Any calendar date that `WrittenTime` knows.
    #[default]
    Calendar,
    /// Ticks since 1970; there are `10^n` in a second.
    Unix(u32),
    /// Days since 1899-12-30, as spreadsheets count.
    Serial,
    Strftime(String),
}

impl fmt::Display for TimeNotation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Calendar => f.write_str("calendar dates"),
            Self::Unix(places) => {
                write!(f, "{}seconds since 1970", ["", "milli", "micro", "nano"][(*places as usize / 3).min(3)])
            }
            Self::Serial => f.write_str("spreadsheet dates"),
            Self::Strftime(layout) => write!(f, "'{layout}'"),
        }
    }
}

/// How an attribute spells its dates and numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ValueStyle {
    /// `None` where the attribute is not known to hold dates such as `03/04/24`.
    pub dates: Option<DateOrder>,
    pub numbers: NumberStyle,
    /// Whether `20060425` is a date here, and no number.
    pub has_digit_dates: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum NumberStyle {
    /// `2697.75`
    #[default]
    Plain,
    /// `2,697.75`
    Grouped,
    /// `2.697,75`
    DecimalComma,
}

impl NumberStyle {
    /// The plain spelling of `text`, if it is a number in this style.
    pub fn to_plain(self, text: &str) -> Option<String> {
        let (point, mark) = if self == Self::DecimalComma { (',', '.') } else { ('.', ',') };
        let (sign, unsigned) = text.strip_prefix(['-', '−']).map_or(("", text), |unsigned| ("-", unsigned));
        let (whole, fraction) =
            unsigned.split_once(point).map_or((unsigned, None), |(whole, fraction)| (whole, Some(fraction)));
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let mut groups = whole.split([mark, '\'', '’', '\u{a0}', '\u{202f}']);
        let first = groups.next().filter(|first| is_digits(first))?;
        let may_lead = first.len() == whole.len() || (first.len() <= 3 && first != "0");
        let is_number =
            may_lead && groups.all(|group| group.len() == 3 && is_digits(group)) && fraction.is_none_or(is_digits);
        is_number.then(|| {
            let digits: String = whole.chars().filter(char::is_ascii_digit).collect();
            format!("{sign}{digits}{}{}", if fraction.is_some() { "." } else { "" }, fraction.unwrap_or_default())
        })
    }
}
