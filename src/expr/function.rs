//! Functions of single values.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use super::formula::{Setting, any_element, truth};
use crate::event::{Severity, Value};

/// What `weekday` returns, in calendar order.
pub(crate) const WEEKDAY_NAMES: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

#[derive(Clone, Copy, Debug)]
pub(super) enum Function {
    If,
    Coalesce,
    /// `greatest` or `least`: keeps the argument that compares this way with all others.
    Extreme(Ordering),
    Abs,
    Round,
    Contains,
    /// A span as a number of units, each this many seconds long.
    InUnit(f64),
    /// A time as a label in this `strftime` layout. The labels sort in time order.
    Bucket(&'static str),
    Weekday,
    Hour,
    Minute,
    Quarter,
    Floor,
    Ceil,
    Lower,
    Upper,
    Concat,
    /// The number as it is. A table shows it as a percentage.
    Percent,
    /// From a severity to a number that compares as it does, and back. The binder puts these in.
    SeverityRank,
    SeverityName,
}

/// Name, function, how many arguments it takes, and how it is written.
pub(super) const FUNCTIONS: [(&str, Function, RangeInclusive<usize>, &str); 25] = [
    ("if", Function::If, 3..=3, "if(condition, then, otherwise)"),
    ("coalesce", Function::Coalesce, 1..=usize::MAX, "coalesce(a, b, …)"),
    ("greatest", Function::Extreme(Ordering::Greater), 1..=usize::MAX, "greatest(a, b, …)"),
    ("least", Function::Extreme(Ordering::Less), 1..=usize::MAX, "least(a, b, …)"),
    ("abs", Function::Abs, 1..=1, "abs(x)"),
    ("round", Function::Round, 1..=2, "round(x) or round(x, places)"),
    ("floor", Function::Floor, 1..=2, "floor(x) or floor(x, step)"),
    ("ceil", Function::Ceil, 1..=2, "ceil(x) or ceil(x, step)"),
    ("percent", Function::Percent, 1..=1, "percent(share)"),
    ("lower", Function::Lower, 1..=1, "lower(text)"),
    ("upper", Function::Upper, 1..=1, "upper(text)"),
    ("concat", Function::Concat, 1..=usize::MAX, "concat(a, b, …)"),
    ("contains", Function::Contains, 2..=2, "contains(text, part)"),
    ("seconds", Function::InUnit(1.0), 1..=1, "seconds(span)"),
    ("minutes", Function::InUnit(60.0), 1..=1, "minutes(span)"),
    ("hours", Function::InUnit(3600.0), 1..=1, "hours(span)"),
    ("days", Function::InUnit(86_400.0), 1..=1, "days(span)"),
    ("day", Function::Bucket("%Y-%m-%d"), 1..=1, "day(time)"),
    ("week", Function::Bucket("%G-W%V"), 1..=1, "week(time)"),
    ("month", Function::Bucket("%Y-%m"), 1..=1, "month(time)"),
    ("quarter", Function::Quarter, 1..=1, "quarter(time)"),
    ("year", Function::Bucket("%Y"), 1..=1, "year(time)"),
    ("weekday", Function::Weekday, 1..=1, "weekday(time)"),
    ("hour", Function::Hour, 1..=1, "hour(time)"),
    ("minute", Function::Minute, 1..=1, "minute(time)"),
];

/// The functions that the binder treats by themselves, and how each is written.
pub(super) const SPECIAL_FORMS: [(&str, &str); 11] = [
    ("duration", "duration(FirstType, LastType)"),
    ("missing", "missing(x)"),
    ("matches", "matches(text, \"regular expression\")"),
    ("band", "band(x, 100, 1000)"),
    ("share", "share()"),
    ("work_time", "work_time()"),
    ("wait_time", "wait_time()"),
    ("wait", "wait(FirstStep, NextStep)"),
    ("rework", "rework()"),
    ("variant", "variant()"),
    ("business", "business(from, to) or business(from, to, \"Calendar\")"),
];

impl Function {
    pub fn apply<'a>(self, arguments: impl Iterator<Item = Value<'a>>, setting: &Setting) -> Value<'a> {
        self.try_apply(arguments, setting).unwrap_or_default()
    }

    fn try_apply<'a>(self, mut arguments: impl Iterator<Item = Value<'a>>, setting: &Setting) -> Option<Value<'a>> {
        let first = arguments.next()?;
        let clock = || first.clock_in(&setting.zone);
        Some(match self {
            // As in SQL, an unknown condition takes the second branch.
            Self::If => arguments.nth(usize::from(truth(&first) != Some(true)))?,
            Self::Coalesce => std::iter::once(first).chain(arguments).find(|value| !value.is_null())?,
            Self::Extreme(wanted) => {
                let first = Some(first).filter(|first| !first.is_null())?;
                arguments.try_fold(first, |best, next| extreme(best, next, wanted))?
            }
            Self::Abs => match (first.as_integer().and_then(i64::checked_abs), &first) {
                (Some(integer), _) => integer.into(),
                (None, Value::Span(seconds)) => Value::Span(seconds.abs()),
                (None, other) => setting.number(other)?.abs().into(),
            },
            Self::Round => {
                let places = arguments.next().map_or(Some(0), |places| places.as_integer())?.clamp(-18, 18);
                if places >= 0 && matches!(first, Value::Integer(_)) {
                    return Some(first);
                }
                let scale = 10_f64.powi(places as i32);
                ((setting.number(&first)? * scale).round() / scale).into()
            }
            Self::Contains => {
                let part = arguments.next().filter(|part| !part.is_null())?.to_text().to_lowercase();
                any_element(&first, |element| Some(element.to_text().to_lowercase().contains(&part)))
            }
            Self::InUnit(unit) => (setting.number(&first)? / unit).into(),
            Self::Bucket(layout) => clock()?.strftime(layout).to_string().into(),
            Self::Weekday => WEEKDAY_NAMES[clock()?.weekday().to_monday_zero_offset() as usize].into(),
            Self::Hour => i64::from(clock()?.hour()).into(),
            Self::Minute => i64::from(clock()?.minute()).into(),
            Self::Quarter => clock().map(|clock| format!("{:04}-Q{}", clock.year(), (clock.month() + 2) / 3))?.into(),
            Self::Floor => to_multiple(first, arguments.next(), f64::floor, setting)?,
            Self::Ceil => to_multiple(first, arguments.next(), f64::ceil, setting)?,
            Self::Percent => setting.number(&first)?.into(),
            Self::SeverityRank => (Severity::of_level(&first.to_text())? as i64).into(),
            Self::SeverityName => Severity::ALL.get(first.as_integer()? as usize)?.name().into(),
            Self::Lower => recased(&first, str::to_lowercase),
            Self::Upper => recased(&first, str::to_uppercase),
            // As in a spreadsheet, a missing part is empty.
            Self::Concat => {
                std::iter::once(first).chain(arguments).map(|part| part.to_string()).collect::<String>().into()
            }
        })
    }
}

/// Rounds to a multiple of `step`, or to a whole number. A span stays a span.
fn to_multiple<'a>(
    value: Value<'a>,
    step: Option<Value<'a>>,
    round: fn(f64) -> f64,
    setting: &Setting,
) -> Option<Value<'a>> {
    if step.is_none() && matches!(value, Value::Integer(_)) {
        return Some(value);
    }
    let step = step.map_or(Some(1.0), |step| setting.number(&step)).filter(|step| *step > 0.0)?;
    // In binary, 0.3 / 0.1 is just under 3, and 3 * 0.1 just over 0.3.
    let tidied = |number: f64| if step.fract() == 0.0 { Some(number) } else { format!("{number:.14e}").parse().ok() };
    let multiple = tidied(round(tidied(setting.number(&value)? / step)?) * step)?;
    Some(match value {
        Value::Span(_) => Value::Span(multiple),
        _ if multiple.fract() == 0.0 && multiple.abs() < i64::MAX as f64 => (multiple as i64).into(),
        _ => multiple.into(),
    })
}

fn recased<'a>(value: &Value<'a>, change: fn(&str) -> String) -> Value<'a> {
    match value {
        Value::Text(text) => change(text).into(),
        Value::List(elements) => Value::List(elements.iter().map(|element| recased(element, change)).collect()),
        other => other.clone(),
    }
}

/// The winner takes the loser's kind of number, so that `greatest(0, span)` is always a span.
fn extreme<'a>(best: Value<'a>, next: Value<'a>, wanted: Ordering) -> Option<Value<'a>> {
    let (winner, loser) = if next.compare(&best)? == wanted { (next, best) } else { (best, next) };
    Some(match (&winner, loser) {
        (Value::Integer(_) | Value::Decimal(_), Value::Span(_)) => Value::Span(winner.as_number()?),
        (Value::Integer(integer), Value::Decimal(_)) => (*integer as f64).into(),
        _ => winner,
    })
}
