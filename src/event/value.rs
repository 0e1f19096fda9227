//! The values of attributes, metrics and table cells.

mod amount;
mod date;
mod order;

use std::borrow::Cow;
use std::fmt;

use jiff::civil::DateTime;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use self::amount::Amount;
pub use self::date::Date;
use super::{Time, Zone};
use crate::wording::grouped;

/// Sums of whole numbers below this cannot overflow 128 bits.
const WIDEST_INTEGER: u128 = 10_u128.pow(27);

/// One value. Text is borrowed from a column where it can be.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// No value. It is never counted as zero.
    #[default]
    Null,
    /// True or false.
    Boolean(bool),
    /// A whole number.
    Integer(i64),
    /// Any other number.
    Decimal(Decimal<'a>),
    /// A length of time in seconds.
    Span(f64),
    /// An instant.
    Time(Time),
    /// A day without a time of day. Its exact form is the instant of its [start](Date::start).
    Date(Date),
    /// Anything else.
    Text(Cow<'a, str>),
    /// Several values that are not lists themselves.
    List(Vec<Value<'a>>),
}

/// A finite number that remembers how the input spelled it, so `1.10` never turns into `1.1`.
#[derive(Clone, Debug)]
pub struct Decimal<'a> {
    number: f64,
    /// Empty for a computed number.
    spelling: Cow<'a, str>,
}

impl Decimal<'_> {
    /// The nearest floating-point number.
    pub fn number(&self) -> f64 {
        self.number
    }

    /// The spelling, unless writing the number surely gives it back.
    pub(crate) fn unusual_spelling(&self) -> Option<&str> {
        let text = &*self.spelling;
        (text.len() > 15 || text.ends_with('0') || text.contains(['e', 'E'])).then_some(text)
    }
}

impl PartialEq for Decimal<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl<'a> Value<'a> {
    pub(crate) fn spelled_decimal(number: f64, spelling: &'a str) -> Self {
        Self::Decimal(Decimal { number, spelling: spelling.into() })
    }

    /// Whether this is [`Value::Null`].
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Whether it is a number or a span as it stands, which tables set flush right.
    pub(crate) fn is_figure(&self) -> bool {
        matches!(self, Self::Integer(_) | Self::Decimal(_) | Self::Span(_))
    }

    /// The value as a number: a span in seconds, a boolean as 0 or 1, and text if it spells a number or an
    /// amount such as `$1,200.00`.
    #[inline]
    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Boolean(truth) => Some(f64::from(*truth)),
            Self::Integer(integer) => Some(*integer as f64),
            Self::Decimal(decimal) => Some(decimal.number),
            Self::Span(seconds) => Some(*seconds),
            Self::Text(text) => match text.trim().parse::<f64>() {
                Ok(number) => number.is_finite().then_some(number),
                Err(_) => Some(Amount::parse(text)?.number),
            },
            Self::Null | Self::Time(_) | Self::Date(_) | Self::List(_) => None,
        }
    }

    /// The value as a whole number, without the rounding of [`as_number`](Self::as_number).
    #[inline]
    pub(crate) fn as_integer(&self) -> Option<i64> {
        match self {
            Self::Boolean(truth) => Some(i64::from(*truth)),
            Self::Integer(integer) => Some(*integer),
            Self::Text(text) => text.trim().parse().ok(),
            _ => None,
        }
    }

    /// Like [`as_integer`](Self::as_integer), also for one that is too long for 64 bits.
    #[inline]
    pub(crate) fn as_wide_integer(&self) -> Option<i128> {
        match self {
            Self::Decimal(Decimal { number, .. }) if number.abs() < i64::MAX as f64 => None,
            Self::Decimal(Decimal { spelling: text, .. }) | Self::Text(text) => {
                text.trim().parse().ok().filter(|wide: &i128| wide.unsigned_abs() < WIDEST_INTEGER)
            }
            other => other.as_integer().map(i128::from),
        }
    }

    /// A whole number of any length. One that is too long for 64 bits keeps its digits as its spelling.
    pub(crate) fn wide_integer(wide: i128) -> Self {
        let spelled = |_| Self::Decimal(Decimal { number: wide as f64, spelling: wide.to_string().into() });
        i64::try_from(wide).map_or_else(spelled, Self::Integer)
    }

    fn amount(&self) -> Option<Amount<'_>> {
        if let Self::Text(text) = self { Amount::parse(text) } else { None }
    }

    /// Whether this is text such as `$1,200.00` or `(50)`, which counts as a number.
    pub(crate) fn is_amount(&self) -> bool {
        self.amount().is_some()
    }

    /// The sign or code of an amount, as it is written: `$` or `EUR`.
    pub(crate) fn currency(&self) -> Option<&str> {
        self.amount()?.currency
    }

    /// The instant, if this is one, or the start of a date.
    #[inline]
    pub fn as_time(&self) -> Option<Time> {
        match self {
            Self::Time(time) => Some(*time),
            Self::Date(date) => Some(date.start()),
            _ => None,
        }
    }

    /// What a clock in `zone` showed at this time. A date is at its midnight everywhere.
    pub(crate) fn clock_in(&self, zone: &Zone) -> Option<DateTime> {
        if let Self::Date(date) = self { Some(date.midnight()) } else { Some(zone.clock_at(self.as_time()?)) }
    }

    /// The elements of a list, nothing for null, and otherwise the value itself.
    pub fn elements(&self) -> &[Self] {
        match self {
            Self::Null => &[],
            Self::List(elements) => elements,
            single => std::slice::from_ref(single),
        }
    }

    /// The same value, borrowing nothing.
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Boolean(truth) => Value::Boolean(truth),
            Self::Integer(integer) => Value::Integer(integer),
            Self::Decimal(Decimal { number, spelling }) => {
                Value::Decimal(Decimal { number, spelling: spelling.into_owned().into() })
            }
            Self::Span(seconds) => Value::Span(seconds),
            Self::Time(time) => Value::Time(time),
            Self::Date(date) => Value::Date(date),
            Self::Text(text) => Value::Text(text.into_owned().into()),
            Self::List(elements) => Value::List(elements.into_iter().map(Value::into_owned).collect()),
        }
    }

    /// The exact text: what [`Display`](fmt::Display) writes, without copying text that is already there.
    pub(crate) fn to_text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            other => other.to_string().into(),
        }
    }

    /// For reading rather than for reuse: computed numbers are rounded, spans get units, null is a dash.
    pub fn readable(&self, zone: &Zone) -> String {
        match self {
            Self::Null => "–".into(),
            Self::Decimal(decimal) if decimal.spelling.is_empty() => readable_number(decimal.number),
            Self::Span(seconds) => readable_span(*seconds),
            Self::Time(time) => time.readable(zone),
            Self::Date(date) => date.midnight().date().to_string(),
            Self::List(elements) => {
                elements.iter().map(|element| element.readable(zone)).collect::<Vec<_>>().join(", ")
            }
            exact => exact.to_string(),
        }
    }
}

/// Two decimals, or three significant digits for a small number.
fn readable_number(number: f64) -> String {
    let size = number.abs();
    if size >= 1e15 || (size > 0.0 && size < 1e-6) {
        return format!("{number:.2e}");
    }
    let places = if size > 0.0 && size < 1.0 { (2.0 - size.log10().floor()) as usize } else { 2 };
    let rounded = format!("{size:.places$}");
    let (whole, fraction) = rounded.split_once('.').unwrap_or((&rounded, ""));
    let sign = if number < 0.0 { "-" } else { "" };
    let text = format!("{sign}{}.{}", grouped(whole.parse().unwrap_or(0)), fraction.trim_end_matches('0'));
    text.trim_end_matches('.').to_owned()
}

/// The two largest units: `2d 4h`, `16h`, `1m 30s`, `800µs`.
pub(crate) fn readable_span(seconds: f64) -> String {
    let (sign, size) = (if seconds < 0.0 { "-" } else { "" }, seconds.abs());
    for (large, large_name, small, small_name) in [(86_400, "d", 3600, "h"), (3600, "h", 60, "m"), (60, "m", 1, "s")] {
        if size >= large as f64 {
            let (smalls, per_large) = ((size / small as f64).round() as u64, large / small);
            return match (smalls / per_large, smalls % per_large) {
                (larges, 0) => format!("{sign}{}{large_name}", grouped(larges)),
                (larges, smalls) => format!("{sign}{}{large_name} {smalls}{small_name}", grouped(larges)),
            };
        }
    }
    let (scale, unit) = match size {
        0.0 | 1.0.. => (1.0, "s"),
        0.001.. => (1e3, "ms"),
        _ => (1e6, "µs"),
    };
    format!("{sign}{}{unit}", readable_number(size * scale))
}

/// The exact value: null is empty, a span is seconds, a time is RFC 3339 and a list is JSON.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => Ok(()),
            Self::Boolean(truth) => truth.fmt(f),
            Self::Integer(integer) => integer.fmt(f),
            Self::Decimal(decimal) if decimal.spelling.is_empty() => decimal.number.fmt(f),
            Self::Decimal(Decimal { spelling: text, .. }) | Self::Text(text) => f.write_str(text),
            Self::Span(seconds) => seconds.fmt(f),
            Self::Time(time) => time.fmt(f),
            Self::Date(date) => date.start().fmt(f),
            Self::List(_) => f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?),
        }
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_none(),
            Self::Boolean(truth) => truth.serialize(serializer),
            Self::Integer(integer) => integer.serialize(serializer),
            Self::Decimal(decimal) => match serde_json::from_str::<&RawValue>(&decimal.spelling) {
                Ok(spelling) => spelling.serialize(serializer),
                Err(_) => decimal.number.serialize(serializer),
            },
            Self::Span(seconds) => seconds.serialize(serializer),
            Self::Time(time) => time.serialize(serializer),
            Self::Date(date) => date.start().serialize(serializer),
            Self::Text(text) => text.serialize(serializer),
            Self::List(elements) => elements.serialize(serializer),
        }
    }
}

/// Null for a number that is not finite.
impl From<f64> for Value<'_> {
    fn from(number: f64) -> Self {
        if number.is_finite() {
            Self::Decimal(Decimal { number: number + 0.0, spelling: "".into() })
        } else {
            Self::Null
        }
    }
}

impl From<i64> for Value<'_> {
    fn from(integer: i64) -> Self {
        Self::Integer(integer)
    }
}

impl From<bool> for Value<'_> {
    fn from(truth: bool) -> Self {
        Self::Boolean(truth)
    }
}

impl From<Time> for Value<'_> {
    fn from(time: Time) -> Self {
        Self::Time(time)
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decimal_keeps_its_spelling() {
        let version = Value::spelled_decimal(1.1, "1.10");
        assert_eq!(version.to_string(), "1.10");
        assert_eq!(serde_json::to_string(&version).unwrap(), "1.10");
    }

    #[test]
    fn figures_read_well() {
        assert_eq!([2697.666, 16.0, 0.004_567, -0.5].map(readable_number), ["2,697.67", "16", "0.00457", "-0.5"]);
        assert_eq!(
            [0.0, 0.0008, 90.0, 57_600.0, 187_200.0].map(readable_span),
            ["0s", "800µs", "1m 30s", "16h", "2d 4h"]
        );
    }
}
