//! The functions of the language, for completion and help.

use super::aggregate::{AGGREGATES, Aggregate};
use super::function::{FUNCTIONS, SPECIAL_FORMS};
use super::naming::unquoted;

/// A function's name, and how a call is written.
pub(crate) struct Spelling {
    pub name: &'static str,
    pub usage: String,
}

impl Spelling {
    /// What it gives, in one sentence.
    pub fn help(&self) -> &'static str {
        HELP.iter().find(|(name, _)| *name == self.name).map_or("", |(_, sentence)| sentence)
    }
}

pub(crate) fn spellings() -> impl Iterator<Item = Spelling> {
    let aggregates = AGGREGATES.into_iter().map(|(name, aggregate)| {
        let arguments = match aggregate {
            Aggregate::Count => "Type where condition",
            Aggregate::Percentile => "x, 95",
            Aggregate::Deviation => "x, target",
            _ => "x where condition",
        };
        Spelling { name, usage: format!("{name}({arguments})") }
    });
    let functions = FUNCTIONS.into_iter().map(|(name, .., usage)| (name, usage)).chain(SPECIAL_FORMS);
    aggregates.chain(functions.map(|(name, usage)| Spelling { name, usage: usage.to_owned() }))
}

/// The functions whose names begin with the last word of `typed`, else that of [`open_call`].
pub(crate) fn spellings_at(typed: &str) -> Vec<Spelling> {
    let word = last_word(typed).to_lowercase();
    let begun = Vec::from_iter(spellings().filter(|spelling| word.len() > 1 && spelling.name.starts_with(&word)));
    if begun.is_empty() { open_call(typed).into_iter().collect() } else { begun }
}

/// The innermost function whose bracket is still open, or has only just been closed.
pub(crate) fn open_call(typed: &str) -> Option<Spelling> {
    let mut open = Vec::new();
    for (index, c) in unquoted(typed.strip_suffix(')').unwrap_or(typed)) {
        match c {
            '(' => open.push(last_word(&typed[..index])),
            ')' => _ = open.pop(),
            _ => {}
        }
    }
    open.iter().rev().find_map(|name| spellings().find(|spelling| spelling.name.eq_ignore_ascii_case(name)))
}

fn last_word(text: &str) -> &str {
    text.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}

const HELP: &[(&str, &str)] = &[
    ("count", "How many there are, of all or of one type"),
    ("distinct", "How many different values there are"),
    ("first", "The earliest value"),
    ("last", "The latest value"),
    ("min", "The smallest value"),
    ("max", "The largest value"),
    ("sum", "The total of the values"),
    ("avg", "The mean of the values; of a condition, how often it holds"),
    ("median", "The middle value: half are smaller"),
    ("percentile", "The value that this percentage of all values stays under"),
    ("stddev", "How widely the values spread: their standard deviation"),
    ("deviation", "How far the values lie from a target, on average"),
    ("forecast", "The next value, if the trend goes on in a straight line"),
    ("if", "One value where the condition holds, and another where it does not"),
    ("coalesce", "The first of these that is not missing"),
    ("greatest", "The largest of these"),
    ("least", "The smallest of these"),
    ("abs", "The number without its sign"),
    ("round", "The nearest whole number, or the nearest with so many decimal places"),
    ("floor", "Rounded down to a whole number, or to a multiple of the step"),
    ("ceil", "Rounded up to a whole number, or to a multiple of the step"),
    ("percent", "A share such as 0.25, shown in a table as 25%"),
    ("lower", "The text in small letters"),
    ("upper", "The text in capitals"),
    ("concat", "These joined into one text, leaving out what is missing"),
    ("contains", "Whether the text holds the part, in capitals or not"),
    ("seconds", "A length of time as a number of seconds"),
    ("minutes", "A length of time as a number of minutes"),
    ("hours", "A length of time as a number of hours"),
    ("days", "A length of time as a number of days"),
    ("day", "The date, such as 2025-05-01"),
    ("week", "The calendar week, such as 2025-W18"),
    ("month", "The month, such as 2025-05"),
    ("quarter", "The quarter, such as 2025-Q2"),
    ("year", "The year, such as 2025"),
    ("weekday", "The day of the week, such as Thursday"),
    ("hour", "The hour of the day, from 0 to 23"),
    ("minute", "The minute of the hour, from 0 to 59"),
    ("duration", "The time from the first event of one type to the last of another"),
    ("missing", "Whether there is no value"),
    ("matches", "Whether a regular expression is found in the text"),
    ("band", "The range that a number or a length of time lies in, such as 100 to 1000"),
    ("share", "The group's part of all that were found"),
    ("work_time", "The time in which some step of the case is at work"),
    ("wait_time", "The time in which no step of the case is at work"),
    ("wait", "The time from the end of one step to the next start of another"),
    ("rework", "How many steps of the case repeat an earlier one"),
    ("variant", "The steps of the case in their order"),
    ("business", "The working hours between two times, by a calendar"),
];
