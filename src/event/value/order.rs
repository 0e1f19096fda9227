//! When two values are equal, and which comes first.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::Value;

/// From here on, several whole numbers share one `f64`.
const FIRST_INEXACT: f64 = (1_u64 << 53) as f64;

impl Value<'_> {
    /// Compares by kind. `None` where the two cannot be compared, as a time and a number cannot.
    pub(crate) fn compare(&self, other: &Value<'_>) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(a), Value::Integer(b)) => Some(a.cmp(b)),
            (Self::Text(_), Value::Text(_)) if !self.is_amount() && !other.is_amount() => Some(self.sort_order(other)),
            _ => match (self.as_time(), other.as_time()) {
                (Some(a), Some(b)) => Some(a.cmp(&b)),
                _ => Some(number_order((self, self.as_number()?), (other, other.as_number()?))),
            },
        }
    }

    /// Whether the two stand for one thing. `007` lies level with 7 and is not 7, while `$7.00` is.
    pub(crate) fn is_same(&self, other: &Value<'_>) -> bool {
        match (self, other) {
            (Self::Text(a), Value::Text(b)) if a == b => true,
            (Self::Text(_), Value::Text(_)) if !self.is_amount() && !other.is_amount() => false,
            _ if self.is_code() || other.is_code() => false,
            _ if self.currency().zip(other.currency()).is_some_and(|(a, b)| a != b) => false,
            _ => self.compare(other) == Some(Ordering::Equal),
        }
    }

    /// Digits that a number would not keep, as in `007` or `+4312345`.
    fn is_code(&self) -> bool {
        matches!(self, Self::Text(text) if matches!(text.trim().as_bytes(), [b'0' | b'+', b'0'..=b'9', ..]))
    }

    /// A total order for sorting: numbers, times, text, lists, and null last.
    pub(crate) fn sort_order(&self, other: &Value<'_>) -> Ordering {
        match (self.as_number(), other.as_number()) {
            (Some(a), Some(b)) => number_order((self, a), (other, b)),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => {
                let class =
                    |value: &Value<'_>| (value.is_null(), matches!(value, Value::List(_)), value.as_time().is_none());
                class(self)
                    .cmp(&class(other))
                    .then(self.as_time().cmp(&other.as_time()))
                    .then_with(|| self.to_text().cmp(&other.to_text()))
            }
        }
    }
}

/// Each value comes with its nearest `f64`. Where that cannot tell them apart, their digits do.
#[inline]
fn number_order((one, a): (&Value<'_>, f64), (other, b): (&Value<'_>, f64)) -> Ordering {
    match (one, other) {
        (Value::Integer(a), Value::Integer(b)) => a.cmp(b),
        _ if a != b => a.total_cmp(&b),
        _ if a.abs() < FIRST_INEXACT => Ordering::Equal,
        _ => {
            let [one, other] = [digits(one, a), digits(other, b)];
            let by_size = (one.len(), &one).cmp(&(other.len(), &other));
            if a < 0.0 { by_size.reverse() } else { by_size }
        }
    }
}

/// Without the sign and leading zeros.
fn digits<'a>(value: &'a Value<'_>, number: f64) -> Cow<'a, str> {
    let text = value.to_text();
    let bare = text.trim().trim_start_matches(['-', '+', '0']);
    match bare.bytes().all(|byte| byte.is_ascii_digit()) {
        true if bare.len() == text.len() => text,
        true => bare.to_owned().into(),
        false => format!("{:.0}", number.abs()).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_integers_compare_exactly() {
        let forty_digits = "1".repeat(39);
        let ascending = [
            "-89440000000000000102".into(),
            "-89440000000000000101".into(),
            Value::Integer(9_007_199_254_740_992),
            Value::Integer(9_007_199_254_740_993),
            Value::Integer(i64::MAX),
            "9223372036854775808".into(),
            "89440000000000000101".into(),
            "89440000000000000102".into(),
            format!("{forty_digits}1").into(),
            format!("{forty_digits}2").into(),
        ];
        for pair in ascending.windows(2) {
            assert_eq!(pair[0].compare(&pair[1]), Some(Ordering::Less), "{pair:?}");
            assert_eq!(pair[1].sort_order(&pair[0]), Ordering::Greater, "{pair:?}");
        }
    }

    #[test]
    fn an_amount_is_its_number_and_a_code_is_not() {
        let is_seven = |text: &str| Value::from(text).is_same(&7.into());
        assert_eq!(["7", "$7.00", "007", "+7", "(7)"].map(is_seven), [true, true, false, false, false]);
        let is_seven_dollars = |text: &str| Value::from(text).is_same(&"$7".into());
        assert_eq!(["$7.00", "7", "€7", "007"].map(is_seven_dollars), [true, true, false, false]);
    }
}
