//! What a query can ask of one value.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Bound;
use std::sync::Arc;

use regex::{Regex, RegexBuilder};

use super::value_list::ValueList;
use crate::event::{Entry, Period, Severity, Value, Zone, parse_span};
use crate::index::Phrase;

#[derive(Clone, Debug)]
pub(super) enum Condition {
    Exists,
    Has(Phrase),
    /// The text as it is, with its case. No query spells this; a click does.
    Exactly(String),
    Equals(Box<Literal>),
    Differs(Box<Literal>),
    Between(Bound<Box<Literal>>, Bound<Box<Literal>>),
    /// Many `Equals`, or many `Has`. No query spells this; a plan gathers it.
    AnyOf(Arc<ValueList>),
}

/// A typed value in each way that it can be read. The value that it meets decides which counts.
#[derive(Clone, Debug)]
pub(super) struct Literal {
    text: String,
    lower_case: String,
    number: Option<Value<'static>>,
    seconds: Option<f64>,
    period: Option<Period>,
    severity: Option<Severity>,
    zone: Zone,
    wildcard: Option<Box<Regex>>,
}

impl Literal {
    pub fn new(text: &str, is_quoted: bool, zone: &Zone) -> Self {
        let number = match Entry::infer(text) {
            entry @ (Entry::Integer | Entry::Decimal) => Some(entry.value(text).into_owned()),
            // `007` is text, but `.5`, `+3` and `1e6` can only be meant as numbers.
            _ if text.starts_with('0') => None,
            // As text it keeps its currency, and every digit of a long integer.
            _ if Value::from(text).is_amount() || is_integer(text) => Some(text.to_owned().into()),
            _ => Value::from(text).as_number().map(Value::from),
        };
        let wildcard =
            (!is_quoted && text.contains('*')).then(|| format!("^{}$", regex::escape(text).replace(r"\*", ".*")));
        Self {
            text: text.to_owned(),
            lower_case: text.trim().to_lowercase(),
            number,
            seconds: parse_span(text),
            period: Period::parse(text, zone).ok(),
            severity: Severity::of_word(text),
            zone: zone.clone(),
            wildcard: wildcard.and_then(|pattern| {
                RegexBuilder::new(&pattern).case_insensitive(true).dot_matches_new_line(true).build().ok().map(Box::new)
            }),
        }
    }

    pub fn is_time(&self) -> bool {
        self.period.is_some()
    }

    pub fn lower_case(&self) -> &str {
        &self.lower_case
    }

    pub fn number(&self) -> Option<f64> {
        self.number.as_ref()?.as_number()
    }

    pub fn is_pattern_or_span(&self) -> bool {
        self.wildcard.is_some() || self.seconds.is_some()
    }

    pub fn has_order(&self) -> bool {
        self.is_time()
            || self.severity.is_some()
            || self.seconds.is_some()
            || Value::from(self.text.as_str()).as_number().is_some()
    }

    /// Where `value` lies in relation to this. A number counts `unit` seconds, when it meets a span.
    fn place(&self, value: &Value<'_>, unit: f64) -> Option<Ordering> {
        match (value, self.seconds) {
            (Value::Text(text), _) if let Some(wanted) = self.severity => Some(Severity::of_level(text)?.cmp(&wanted)),
            (Value::Time(_) | Value::Date(_), _) => self.period?.place_value(value, &self.zone),
            (Value::Span(seconds), Some(wanted)) => seconds.partial_cmp(&wanted),
            (_, Some(wanted)) => (value.as_number()? * unit).partial_cmp(&wanted),
            (_, None) => match &self.number {
                Some(number) => value.as_number().and(value.compare(number)),
                None => value.as_number()?.partial_cmp(&Value::from(self.text.as_str()).as_number()?),
            },
        }
    }

    pub fn equals(&self, value: &Value<'_>, text: &str, unit: f64) -> bool {
        let text = text.trim();
        let is_same_text = if text.is_ascii() {
            text.eq_ignore_ascii_case(&self.lower_case)
        } else {
            text.to_lowercase() == self.lower_case
        };
        let is_same_by_kind = || match (value, &self.number) {
            (Value::Boolean(_), _) => false,
            (Value::Text(_), number) => {
                number.as_ref().is_some_and(|number| value.is_amount() && value.is_same(number))
            }
            _ if value.as_time().is_some() || self.seconds.is_some() => {
                self.place(value, unit) == Some(Ordering::Equal)
            }
            (_, number) => number.as_ref().is_some_and(|number| value.is_same(number)),
        };
        is_same_text || is_same_by_kind() || self.wildcard.as_ref().is_some_and(|wildcard| wildcard.is_match(text))
    }
}

fn is_integer(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

impl Condition {
    pub fn asks_for_words(&self) -> bool {
        matches!(self, Self::Has(_)) || matches!(self, Self::AnyOf(list) if list.has_phrases())
    }

    /// Whether one value, spelled `text`, is what the condition speaks of. `Differs` speaks of what equals.
    pub fn concerns(&self, value: &Value<'_>, text: &str, unit: f64) -> bool {
        let bound = |bound: &Bound<Box<Literal>>, side: Ordering| match bound {
            Bound::Included(literal) => literal.place(value, unit).is_some_and(|place| place != side.reverse()),
            Bound::Excluded(literal) => literal.place(value, unit) == Some(side),
            Bound::Unbounded => true,
        };
        match self {
            Self::Exists => true,
            Self::Has(phrase) => phrase.occurs_in(text),
            // A time or a boolean may be stored in another spelling than it is shown in.
            Self::Exactly(wanted) => {
                text == wanted
                    || ((value.as_time().is_some() || matches!(value, Value::Boolean(_)))
                        && value.to_text() == **wanted)
            }
            Self::Equals(literal) | Self::Differs(literal) => literal.equals(value, text, unit),
            Self::AnyOf(list) => list.holds(value, text, unit),
            Self::Between(low, high) => bound(low, Ordering::Greater) && bound(high, Ordering::Less),
        }
    }

    /// The verdict on a field that is there, given whether the condition concerns any of its values.
    pub fn verdict(&self, concerns_any: bool) -> bool {
        concerns_any != matches!(self, Self::Differs(_))
    }

    /// For a value that has no spelling of its own: a time, or a metric.
    pub fn holds_for(&self, value: &Value<'_>, unit: f64) -> bool {
        let needs_text = self.asks_for_words() || matches!(value, Value::Text(_) | Value::Boolean(_));
        let text = if needs_text { value.to_text() } else { "\0".into() };
        !value.is_null() && self.verdict(self.concerns(value, &text, unit))
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let needs_quotes =
            self.text.is_empty() || self.text.contains(|c: char| c.is_whitespace() || "()\"".contains(c));
        if needs_quotes { write!(f, "\"{}\"", self.text.replace('"', "\"\"")) } else { f.write_str(&self.text) }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Bound::{Excluded, Included, Unbounded};
        match self {
            Self::Exists | Self::Between(Unbounded, Unbounded) => f.write_str(":*"),
            Self::Has(phrase) => write!(f, ":{phrase}"),
            Self::AnyOf(_) => f.write_str("=(…)"),
            Self::Exactly(text) => write!(f, "={text}"),
            Self::Equals(literal) => write!(f, "={literal}"),
            Self::Differs(literal) => write!(f, "!={literal}"),
            Self::Between(Included(low), Unbounded) => write!(f, ">={low}"),
            Self::Between(Excluded(low), Unbounded) => write!(f, ">{low}"),
            Self::Between(Unbounded, Included(high)) => write!(f, "<={high}"),
            Self::Between(Unbounded, Excluded(high)) => write!(f, "<{high}"),
            Self::Between(open @ (Included(low) | Excluded(low)), close @ (Included(high) | Excluded(high))) => {
                let bracket = |bound: &Bound<Box<Literal>>, included, excluded| {
                    if matches!(bound, Included(_)) { included } else { excluded }
                };
                write!(f, ":{}{low} TO {high}{}", bracket(open, '[', '{'), bracket(close, ']', '}'))
            }
        }
    }
}
