//! Arithmetic and logic over values that have already been fetched.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use regex::Regex;

use super::band::Bands;
use super::function::Function;
use crate::event::{Calendar, MICROS_PER_SECOND, Period, Time, Value, Zone};
use crate::wording::shortened;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// A calculation over numbered inputs.
#[derive(Clone, Debug)]
pub(super) enum Formula {
    Literal(Value<'static>),
    Input(usize),
    Not(Box<Formula>),
    IsNull(Box<Formula>),
    Binary(Operator, Box<Formula>, Box<Formula>),
    Call(Function, Vec<Formula>),
    Matches(Box<Formula>, Regex),
    Band(Box<Formula>, Bands),
    /// The working time from one to the other.
    Business(Box<[Formula; 2]>, Arc<Calendar>),
}

/// What every calculation of one run shares.
#[derive(Debug)]
pub(crate) struct Setting {
    pub zone: Zone,
    /// How often text such as `n/a` stood where a number was needed.
    pub passed_over: AtomicU64,
    /// One such text.
    example: OnceLock<String>,
}

impl Setting {
    pub fn new(zone: &Zone) -> Self {
        Self { zone: zone.clone(), passed_over: AtomicU64::new(0), example: OnceLock::new() }
    }

    pub fn number(&self, value: &Value<'_>) -> Option<f64> {
        let number = value.as_number();
        if number.is_none() && matches!(value, Value::Text(_)) {
            self.pass_over(value, 1);
        }
        number
    }

    #[cold]
    pub fn pass_over(&self, example: &Value<'_>, count: u64) {
        self.passed_over.fetch_add(count, Relaxed);
        self.example.get_or_init(|| example.to_string());
    }

    /// What to tell the reader of `figure`, if its calculation has passed over text.
    pub fn caveat(&self, figure: &str) -> Option<String> {
        self.example.get().map(|example| passed_over_caveat(example, figure))
    }
}

pub(crate) fn passed_over_caveat(example: &str, figure: &str) -> String {
    format!("Text such as `{}` is no number, and was left out of {figure}", shortened(example, 40))
}

impl Formula {
    /// Whether it can only be true, false or null.
    pub fn is_condition(&self) -> bool {
        use Operator::{Add, Divide, Multiply, Remainder, Subtract};
        match self {
            Self::Binary(operator, ..) => !matches!(operator, Add | Subtract | Multiply | Divide | Remainder),
            other => {
                matches!(other, Self::Not(_) | Self::IsNull(_) | Self::Matches(..) | Self::Call(Function::Contains, _))
            }
        }
    }

    /// An input that makes it null by being null, as far as its form plainly shows one.
    pub fn needed_input(&self) -> Option<usize> {
        use Operator::{Add, Divide, Multiply, Subtract};
        match self {
            Self::Input(slot) => Some(*slot),
            Self::Binary(Add | Subtract | Multiply | Divide, left, right) => match (&**left, &**right) {
                (Self::Literal(Value::Integer(_) | Value::Decimal(_)), other)
                | (other, Self::Literal(Value::Integer(_) | Value::Decimal(_))) => other.needed_input(),
                _ => None,
            },
            Self::Call(Function::Extreme(_), arguments) => arguments.iter().find_map(Self::needed_input),
            _ => None,
        }
    }

    /// Borrows what needs no calculation.
    #[inline]
    fn operand<'v, 'a>(&'v self, inputs: &'v [Value<'a>], setting: &Setting) -> Cow<'v, Value<'a>> {
        match self {
            Self::Literal(value) => Cow::Borrowed(value),
            Self::Input(slot) => Cow::Borrowed(&inputs[*slot]),
            _ => Cow::Owned(self.evaluate(inputs, setting)),
        }
    }

    pub fn evaluate<'a>(&self, inputs: &[Value<'a>], setting: &Setting) -> Value<'a> {
        let evaluate = |formula: &Self| formula.evaluate(inputs, setting);
        match self {
            Self::Literal(value) => value.clone(),
            Self::Input(slot) => inputs[*slot].clone(),
            Self::Not(operand) => truth(&evaluate(operand)).map(|truth| !truth).into(),
            Self::IsNull(operand) => evaluate(operand).is_null().into(),
            Self::Binary(operator, left, right) => {
                operator.apply(&left.operand(inputs, setting), &right.operand(inputs, setting), setting)
            }
            Self::Call(function, arguments) => function.apply(arguments.iter().map(evaluate), setting),
            Self::Matches(subject, regex) => {
                any_element(&evaluate(subject), |element| Some(regex.is_match(&element.to_text())))
            }
            Self::Business(ends, calendar) => {
                let [from, to] = ends.each_ref().map(|end| instant(&evaluate(end), calendar.zone()));
                from.zip(to).map(|(from, to)| Value::Span(calendar.seconds(from, to))).into()
            }
            Self::Band(subject, bands) => {
                setting.number(&evaluate(subject)).map(|number| bands.label(number).to_owned()).into()
            }
        }
    }
}

/// A date, and text that spells a time, are read in `zone`.
fn instant(value: &Value<'_>, zone: &Zone) -> Option<Time> {
    match value {
        Value::Date(_) => Time::from_micros(zone.micros_at(value.clock_in(zone)?).0),
        Value::Text(text) => Period::parse(text, zone).ok().map(Period::start),
        other => other.as_time(),
    }
}

/// True, false, or `None` for unknown.
#[inline]
pub(crate) fn truth(value: &Value<'_>) -> Option<bool> {
    match value {
        Value::Boolean(truth) => Some(*truth),
        Value::Text(text) => text.trim().to_lowercase().parse().ok(),
        other => other.as_number().map(|number| number != 0.0),
    }
}

/// Whether some element passes, or null if `test` can tell for none.
pub(super) fn any_element<'a>(value: &Value<'_>, test: impl Fn(&Value<'_>) -> Option<bool>) -> Value<'a> {
    value.elements().iter().filter_map(test).reduce(|a, b| a || b).into()
}

impl Operator {
    fn apply<'a>(self, left: &Value<'_>, right: &Value<'_>, setting: &Setting) -> Value<'a> {
        let any_pair = |test: &dyn Fn(&Value<'_>, &Value<'_>) -> Option<bool>| {
            any_element(left, |left| truth(&any_element(right, |right| test(left, right))))
        };
        let compared = |accept: fn(Ordering) -> bool| match (left, right) {
            (Value::Integer(left), Value::Integer(right)) => accept(left.cmp(right)).into(),
            _ => any_pair(&|left, right| compare(left, right, &setting.zone).map(accept)),
        };
        match self {
            Self::And | Self::Or => {
                let decisive = self == Self::Or;
                match (truth(left), truth(right)) {
                    (Some(known), _) | (_, Some(known)) if known == decisive => decisive.into(),
                    (Some(_), Some(_)) => (!decisive).into(),
                    _ => Value::Null,
                }
            }
            Self::Equal | Self::NotEqual => match (left, right) {
                (Value::Integer(left), Value::Integer(right)) => ((left == right) == (self == Self::Equal)).into(),
                // A list differs from a value only if no element equals it, as in a search.
                _ => truth(&any_pair(&|left, right| Some(is_same(left, right, &setting.zone))))
                    .map(|is_equal| is_equal == (self == Self::Equal))
                    .into(),
            },
            Self::Less => compared(Ordering::is_lt),
            Self::LessOrEqual => compared(Ordering::is_le),
            Self::Greater => compared(Ordering::is_gt),
            Self::GreaterOrEqual => compared(Ordering::is_ge),
            _ => self.calculate(left, right, setting).unwrap_or_default(),
        }
    }

    fn calculate<'a>(self, left: &Value<'_>, right: &Value<'_>, setting: &Setting) -> Option<Value<'a>> {
        let shifted = |time: &Value<'_>, seconds: f64| match time {
            Value::Date(date) if let Some(later) = date.later(seconds) => Some(Value::Date(later)),
            _ => {
                let micros =
                    time.as_time()?.micros().checked_add((seconds * MICROS_PER_SECOND as f64).round() as i64)?;
                Time::from_micros(micros).map(Value::Time)
            }
        };
        match (left.as_time(), self, right.as_time()) {
            (_, Self::Subtract, _) if let (Value::Date(a), Value::Date(b)) = (left, right) => {
                return Some(Value::Span(a.seconds_since(*b)));
            }
            (Some(a), Self::Subtract, Some(b)) => return Some(Value::Span(a.seconds_since(b))),
            (Some(_), Self::Add, _) => return shifted(left, right.as_number()?),
            (_, Self::Add, Some(_)) => return shifted(right, left.as_number()?),
            (Some(_), Self::Subtract, _) => return shifted(left, -right.as_number()?),
            _ => {}
        }
        let wholes = left.as_wide_integer().zip(right.as_wide_integer());
        if let Some(exact) = wholes.and_then(|(a, b)| self.calculate_exactly(a, b)) {
            return Some(Value::wide_integer(exact));
        }
        let (a, b) = (setting.number(left)?, setting.number(right)?);
        let (left_is_span, right_is_span) = (matches!(left, Value::Span(_)), matches!(right, Value::Span(_)));
        let (number, is_span) = match self {
            Self::Add => (a + b, left_is_span || right_is_span),
            Self::Subtract => (a - b, left_is_span || right_is_span),
            Self::Multiply => (a * b, left_is_span != right_is_span),
            Self::Divide => (a / b, left_is_span && !right_is_span),
            _ => (a % b, left_is_span),
        };
        number.is_finite().then(|| if is_span { Value::Span(number) } else { number.into() })
    }

    /// `None` where the result is no whole number, or too large for one.
    fn calculate_exactly(self, a: i128, b: i128) -> Option<i128> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::Remainder => a.checked_rem(b),
            _ => None,
        }
    }
}

/// Like `Value::compare`, but text beside a time is read as one: `start >= "2006-08-01"`.
fn compare(left: &Value<'_>, right: &Value<'_>, zone: &Zone) -> Option<Ordering> {
    match (left.as_time(), right) {
        (Some(_), Value::Text(text)) => Period::parse(text, zone).ok()?.place_value(left, zone),
        _ if matches!(left, Value::Text(_)) && right.as_time().is_some() => {
            compare(right, left, zone).map(Ordering::reverse)
        }
        _ => left.compare(right),
    }
}

fn is_same(left: &Value<'_>, right: &Value<'_>, zone: &Zone) -> bool {
    match left.as_time().or(right.as_time()) {
        Some(_) => compare(left, right, zone) == Some(Ordering::Equal),
        None => left.is_same(right),
    }
}
