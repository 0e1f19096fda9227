//! A condition as a search, and the search for the cases among which it is compared.

use std::borrow::Cow;

use jiff::civil::DateTime;

use super::mining::{Condition, Constraint, Ruler, Subject};
use crate::event::{MICROS_PER_SECOND, clock_from_micros};
use crate::expr::quote_name;

pub(super) struct QueryWriter<'a> {
    pub is_of_events: bool,
    /// The attribute with the transitions, and its values that complete a step.
    pub completions: Option<&'a (String, Vec<String>)>,
}

impl QueryWriter<'_> {
    /// The searches of two conditions can be joined by a space.
    pub fn query(&self, Condition { subject, constraint }: &Condition) -> String {
        let negation = if *constraint == Constraint::Is(false) { "NOT " } else { "" };
        match (subject, constraint) {
            (Subject::Attribute { name, step }, Constraint::NoneOf(values)) => {
                let [any, these] =
                    [":*".into(), one_of(values)].map(|test| at_step(step, format!("{}{test}", field(name))));
                format!("{any} NOT {these}")
            }
            (Subject::Attribute { name, step }, _) => at_step(step, format!("{}{}", field(name), test(constraint))),
            (Subject::Metric { name, .. }, _) => format!("{}{}", field(name), test(constraint)),
            (Subject::Presence(name), _) => format!("{negation}{}:*", field(name)),
            (Subject::Pattern { name, text }, _) => format!("{negation}{}={}", field(name), value(text)),
            (Subject::Step(step), _) => format!("{negation}{}", has_step(step)),
            (Subject::Order(early, late), Constraint::Is(false)) => {
                format!("{0} {1} NOT ({0} -> {1})", has_step(early), has_step(late))
            }
            (Subject::Order(early, late), _) => format!("({} -> {})", has_step(early), has_step(late)),
            (Subject::Repeats(step), _) => condition(&self.count(step), constraint),
            (Subject::Wait(from, to), _) => {
                condition(&format!("wait({}, {})", quote_name(from), quote_name(to)), constraint)
            }
            (Subject::Period { step: None }, _) => format!("{}{}", self.time(None), test(constraint)),
            (Subject::Period { step }, _) => at_step(step, format!("time{}", test(constraint))),
            (Subject::Weekday { step }, _) => {
                condition(&format!("weekday({})", self.time(step.as_deref())), constraint)
            }
            (Subject::Hour { step }, _) => condition(&format!("hour({})", self.time(step.as_deref())), constraint),
        }
    }

    /// `None` if every case has an answer.
    pub fn domain(&self, subject: &Subject) -> Option<String> {
        match subject {
            Subject::Attribute { name, step } => Some(at_step(step, format!("{}:*", field(name)))),
            Subject::Metric { name, .. } => Some(format!("{}:*", field(name))),
            Subject::Presence(_) | Subject::Pattern { .. } | Subject::Step(_) => None,
            Subject::Repeats(step) => Some(has_step(step)),
            Subject::Order(one, other) => Some(format!("{} {}", has_step(one), has_step(other))),
            Subject::Wait(from, to) => Some(format!("{} -> {}", has_step(from), has_step(to))),
            Subject::Period { step } | Subject::Weekday { step } | Subject::Hour { step } => {
                Some(step.as_deref().map_or_else(|| format!("{}:*", self.time(None)), has_step))
            }
        }
    }

    fn time(&self, step: Option<&str>) -> String {
        match step {
            Some(step) => quote_name(&format!("{step}.time")).into_owned(),
            None if self.is_of_events => "time".into(),
            None => "start".into(),
        }
    }

    /// A start and its completion are one step.
    fn count(&self, step: &str) -> String {
        let Some((attribute, words)) = self.completions else { return format!("count({})", quote_name(step)) };
        let attribute = quote_name(attribute);
        let tests = words.iter().map(|word| format!("lower({attribute}) = {}", quoted(word)));
        let tests = Vec::from_iter(tests.chain([format!("missing({attribute})")]));
        format!("count({} where {})", quote_name(step), tests.join(" or "))
    }
}

fn field(name: &str) -> Cow<'_, str> {
    let is_plain =
        name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || "_.:".contains(c));
    if is_plain { name.into() } else { format!("`{name}`").into() }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

fn value(text: &str) -> Cow<'_, str> {
    let is_keyword = ["and", "or", "not", "within"].iter().any(|word| word.eq_ignore_ascii_case(text));
    let is_plain = text.starts_with(char::is_alphanumeric) && text.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_plain && !is_keyword { text.into() } else { quoted(text).into() }
}

fn one_of(values: &[String]) -> String {
    match values {
        [only] => format!("={}", value(only)),
        _ => format!("=({})", Vec::from_iter(values.iter().map(|own| value(own))).join(" OR ")),
    }
}

fn has_step(step: &str) -> String {
    format!("type={}", value(step))
}

fn at_step(step: &Option<String>, query: String) -> String {
    match step {
        Some(step) => format!("same({} {query})", has_step(step)),
        None => query,
    }
}

pub(super) fn clock(seconds: f64) -> DateTime {
    clock_from_micros((seconds * MICROS_PER_SECOND as f64).round() as i64)
}

/// Exactly, and in the largest unit that leaves it whole.
fn literal(number: f64, ruler: Ruler) -> String {
    match ruler {
        Ruler::Number | Ruler::Truth => number.to_string(),
        Ruler::Span => {
            let units = [(86_400.0, "d"), (3600.0, "h"), (60.0, "m")].into_iter();
            let (size, unit) =
                units.filter(|_| number != 0.0).find(|(size, _)| number % size == 0.0).unwrap_or((1.0, "s"));
            format!("{}{unit}", number / size)
        }
        Ruler::Clock if number % 86_400.0 == 0.0 => clock(number).date().to_string(),
        Ruler::Clock => clock(number).to_string(),
    }
}

/// What follows a field's name in a search.
fn test(constraint: &Constraint) -> String {
    match *constraint {
        Constraint::OneOf(ref values) => one_of(values),
        Constraint::Between { from, ruler: Ruler::Truth, .. } => format!("={}", from.is_some()),
        Constraint::Between { from, to, ruler } => match [from, to].map(|end| Some(literal(end?, ruler))) {
            [Some(from), Some(to)] => format!(":[{from} TO {to}}}"),
            [Some(from), None] => format!(">={from}"),
            [None, Some(to)] => format!("<{to}"),
            [None, None] => ":*".into(),
        },
        Constraint::Is(_) | Constraint::NoneOf(_) | Constraint::Hours { .. } => ":*".into(),
    }
}

/// `where(…)`, for what no field tells.
fn condition(expression: &str, constraint: &Constraint) -> String {
    let each = |operator: &str, values: &[String]| {
        Vec::from_iter(values.iter().map(|own| format!("{expression} {operator} {}", quoted(own))))
    };
    let ends = |ends: [Option<String>; 2]| {
        let test = |(operator, end): (&str, Option<String>)| Some(format!("{expression} {operator} {}", end?));
        Vec::from_iter([">=", "<"].into_iter().zip(ends).filter_map(test))
    };
    let text = match *constraint {
        Constraint::Is(_) => expression.to_owned(),
        Constraint::OneOf(ref values) => each("=", values).join(" or "),
        Constraint::NoneOf(ref values) => each("!=", values).join(" and "),
        Constraint::Between { from, to, ruler } => ends([from, to].map(|end| Some(literal(end?, ruler)))).join(" and "),
        Constraint::Hours { from, to } => {
            let tests = ends([from, to].map(|hour| (hour % 24 > 0).then(|| hour.to_string())));
            tests.join(if from < to { " and " } else { " or " })
        }
    };
    format!("where({text})")
}
