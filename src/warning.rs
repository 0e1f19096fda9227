//! Warnings as values. The command line words a remedy as a flag, and the window as a button.

use std::fmt;

use crate::wording::{counted, first_few};

/// A guess that could be wrong, or something that was skipped.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Warning {
    /// Nothing decides by it, and no setting changes it.
    Remark(String),
    /// `others` is the number of further files that the same holds for.
    InFile {
        file: String,
        others: u64,
        warning: Box<Warning>,
    },
    /// `inside` is the XML element that is still open.
    CutOff {
        line: u64,
        is_compressed: bool,
        inside: Option<String>,
    },
    GuessedEncoding(&'static str),
    MisfitCharacters(u64),
    UnreadSheets {
        read: String,
        unread: Vec<String>,
    },
    NumberAsTime,
    AssumedYear(i16),
    YearOfOtherLogs(i16),
    SmallUnixTimes {
        field: String,
        notation: String,
    },
    /// `first` is the part of the date that was taken to come first.
    AmbiguousDates {
        field: String,
        example: String,
        first: &'static str,
        other_layout: String,
    },
    MixedDateOrders {
        field: String,
    },
    ShortYear {
        field: String,
        example: String,
        is_first: bool,
        other_layout: String,
    },
    MixedDecimalMarks {
        field: String,
    },
    AmbiguousNumbers {
        field: String,
        example: String,
        read_as: String,
        other_mark: &'static str,
    },
    /// `noun` is what was kept, and `place` where the first such text stands.
    UnreadableTimes {
        count: u64,
        noun: &'static str,
        text: String,
        place: String,
    },
    NoTimeField(u64),
    LocalTimes,
    AmbiguousZone {
        name: String,
        minutes: i32,
    },
    /// So many events, or more, equal those of earlier imports.
    Overlap(u64),
    RepeatedLookupKey {
        table: String,
        column: String,
        keys: u64,
        example: String,
    },
    /// `flags` gives the answers as the command line takes them.
    Question {
        text: String,
        flags: String,
    },
    CorrelationGone(String),
}

/// One of the settings by which a source is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    Format,
    Encoding,
    Sheet,
    Year,
    TimeField,
    TimeFormat,
    Zone,
    DecimalMark,
}

/// What the user can do if a guess was wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Remedy<'a> {
    /// Only the user knows the right value.
    Choose(Setting),
    /// There is one other reading, which `outcome` describes.
    Set {
        setting: Setting,
        value: &'a str,
        outcome: String,
    },
    SkipDuplicates,
    IdentityOrLines {
        table: &'a str,
        column: &'a str,
    },
    Answer {
        flags: &'a str,
    },
}

impl Warning {
    pub fn in_file(self, file: &str) -> Self {
        Self::InFile { file: file.to_owned(), others: 0, warning: self.into() }
    }

    pub fn file(&self) -> Option<&str> {
        if let Self::InFile { file, .. } = self { Some(file) } else { None }
    }

    pub fn without_file(&self) -> &Self {
        if let Self::InFile { warning, .. } = self { warning } else { self }
    }

    /// What was found, without the remedy.
    pub fn fact(&self) -> String {
        match self {
            Self::Remark(text) | Self::Question { text, .. } => text.clone(),
            Self::InFile { file, others: 0, warning } => format!("{file}: {}", warning.fact()),
            Self::InFile { file, others, warning } => {
                format!("{file} and {}: {}", counted(*others, "more file"), warning.fact())
            }
            Self::CutOff { line, is_compressed, inside } => {
                let what = if *is_compressed { "compressed data" } else { "file" };
                let before = inside.as_ref().map_or(String::new(), |name| format!(", before </{name}>"));
                format!("the {what} is cut off at line {line}{before}. Import the whole file again to add the rest")
            }
            Self::GuessedEncoding(name) => format!("the encoding was guessed to be {name}"),
            Self::MisfitCharacters(count) => {
                format!("some text ({}) did not fit the encoding, and shows as \u{fffd}", counted(*count, "character"))
            }
            Self::UnreadSheets { read, unread } => {
                let unread = first_few(&Vec::from_iter(unread.iter().map(String::as_str)), 8);
                format!("sheet `{read}` was read, and sheets with other columns were not: {unread}")
            }
            Self::NumberAsTime => "its lines have no dates, so a long number was read as a Unix time".into(),
            Self::AssumedYear(year) => {
                format!("its times have no year; from the file's date, the first was assumed to be in {year}")
            }
            Self::YearOfOtherLogs(year) => {
                format!("its times have no year; from the other logs, the first was assumed to be in {year}")
            }
            Self::SmallUnixTimes { field, notation } => format!("the numbers in `{field}` were read as {notation}"),
            Self::AmbiguousDates { field, example, first, .. } => {
                format!("dates in `{field}` such as {example} are ambiguous, and were read {first} first")
            }
            Self::MixedDateOrders { field } => {
                format!("`{field}` has both day-first and month-first dates; the commoner order was taken for all")
            }
            Self::ShortYear { field, example, is_first, .. } => {
                let how = if *is_first {
                    "year first, since only then are they close together"
                } else {
                    "with the year last"
                };
                format!("dates in `{field}` such as {example} were read {how}")
            }
            Self::MixedDecimalMarks { field } => {
                format!("`{field}` mixes numbers with a decimal comma and others; those with a comma were kept as text")
            }
            Self::AmbiguousNumbers { field, example, read_as, .. } => {
                format!("numbers in `{field}` are ambiguous: {example} was read as {read_as}")
            }
            Self::UnreadableTimes { count, noun, text, place } => {
                format!("{} kept as untimed: `{text}` {place} is not a time", counted(*count, noun))
            }
            Self::NoTimeField(count) => {
                format!("{} kept as untimed: no time field was found", counted(*count, "event"))
            }
            Self::LocalTimes => "times without a zone were read as UTC".into(),
            Self::AmbiguousZone { name, minutes } => {
                let (sign, hours, minutes) =
                    (if *minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60);
                format!("the zone {name} has several meanings, and was read as {sign}{hours:02}:{minutes:02}")
            }
            Self::Overlap(count) => {
                format!("{} or more equal ones from earlier imports, and were kept", counted(*count, "event"))
            }
            Self::RepeatedLookupKey { table, column, keys, example } => format!(
                "the look-up key `{table}.{column}` is not unique: {} with several rows, such as `{example}`, got lists of values",
                counted(*keys, "key")
            ),
            Self::CorrelationGone(name) => format!("the new model has no `{name}`, so that correlation is gone"),
        }
    }

    pub fn remedy(&self) -> Option<Remedy<'_>> {
        let set = |setting, value, outcome: &str| Remedy::Set { setting, value, outcome: outcome.to_owned() };
        Some(match self {
            Self::Remark(_) | Self::CutOff { .. } | Self::CorrelationGone(_) => return None,
            Self::InFile { warning, .. } => return warning.remedy(),
            Self::GuessedEncoding(_) | Self::MisfitCharacters(_) => Remedy::Choose(Setting::Encoding),
            Self::UnreadSheets { .. } => Remedy::Choose(Setting::Sheet),
            Self::NumberAsTime => set(Setting::Format, "text", "read the lines without times"),
            Self::AssumedYear(_) | Self::YearOfOtherLogs(_) => Remedy::Choose(Setting::Year),
            Self::SmallUnixTimes { .. } | Self::MixedDateOrders { .. } | Self::UnreadableTimes { .. } => {
                Remedy::Choose(Setting::TimeFormat)
            }
            Self::AmbiguousDates { first, other_layout, .. } => {
                let outcome = if *first == "day" { "read the month first" } else { "read the day first" };
                set(Setting::TimeFormat, other_layout, outcome)
            }
            Self::ShortYear { is_first, other_layout, .. } => {
                let outcome = if *is_first { "read the year last" } else { "read the year first" };
                set(Setting::TimeFormat, other_layout, outcome)
            }
            Self::MixedDecimalMarks { .. } => set(Setting::DecimalMark, "comma", "read them as numbers"),
            Self::AmbiguousNumbers { other_mark, .. } => {
                set(Setting::DecimalMark, other_mark, &format!("read a decimal {other_mark}"))
            }
            Self::NoTimeField(_) => Remedy::Choose(Setting::TimeField),
            Self::LocalTimes | Self::AmbiguousZone { .. } => Remedy::Choose(Setting::Zone),
            Self::Overlap(_) => Remedy::SkipDuplicates,
            Self::RepeatedLookupKey { table, column, .. } => Remedy::IdentityOrLines { table, column },
            Self::Question { flags, .. } if flags.is_empty() => return None,
            Self::Question { flags, .. } => Remedy::Answer { flags },
        })
    }
}

impl Setting {
    fn flag(self) -> &'static str {
        match self {
            Self::Format => "--format",
            Self::Encoding => "--encoding",
            Self::Sheet => "--sheet",
            Self::Year => "--year",
            Self::TimeField => "--time-field",
            Self::TimeFormat => "--time-format",
            Self::Zone => "--timezone",
            Self::DecimalMark => "--decimal",
        }
    }
}

impl From<String> for Warning {
    fn from(text: String) -> Self {
        Self::Remark(text)
    }
}

/// As the command line and the public `warnings` have it.
impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.fact())?;
        match self.remedy() {
            None => Ok(()),
            Some(Remedy::Choose(setting)) => {
                let effect = match setting {
                    Setting::Sheet => "chooses one",
                    Setting::TimeField => "names one",
                    Setting::TimeFormat => "sets a layout",
                    _ => "sets another",
                };
                write!(f, ". {} {effect}", setting.flag())
            }
            Some(Remedy::Set { setting: Setting::TimeFormat, value, outcome }) => {
                write!(f, ". To {outcome}, use --time-format '{value}'")
            }
            Some(Remedy::Set { setting, value, outcome }) => {
                write!(f, ". To {outcome}, use {} {value}", setting.flag())
            }
            Some(Remedy::SkipDuplicates) => {
                f.write_str(". To leave them out, remove this source and import it with --skip-duplicates")
            }
            Some(Remedy::IdentityOrLines { table, column }) => {
                write!(f, ". --identity {table}.{column} takes the last row, and --lines {table} keeps all")
            }
            Some(Remedy::Answer { flags }) => write!(f, ". {flags}"),
        }
    }
}

/// For the public functions, which return warnings as texts.
pub(crate) fn texts(warnings: Vec<Warning>) -> Vec<String> {
    warnings.iter().map(Warning::to_string).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_command_line_names_a_flag() {
        let dates = Warning::AmbiguousDates {
            field: "day".into(),
            example: "01/02/2024".into(),
            first: "day",
            other_layout: "%m/%d/%Y".into(),
        };
        let warning = dates.clone().in_file("a.csv");
        assert_eq!(warning.fact(), "a.csv: dates in `day` such as 01/02/2024 are ambiguous, and were read day first");
        assert_eq!(warning.to_string(), warning.fact() + ". To read the month first, use --time-format '%m/%d/%Y'");
        assert_eq!((warning.file(), warning.without_file()), (Some("a.csv"), &dates));
    }
}
