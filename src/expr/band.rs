//! Ranges of numbers as labels, and the order of labels that do not sort as text.

use std::cmp::Ordering;

use super::function::WEEKDAY_NAMES;
use super::syntax::{Form, Node};
use crate::error::SyntaxError;
use crate::event::{Severity, Value, parse_span};

/// The ranges below, between and above some limits.
#[derive(Clone, Debug)]
pub(super) struct Bands {
    /// Ascending.
    limits: Vec<f64>,
    /// One more than there are limits.
    labels: Vec<String>,
}

impl Bands {
    /// `nodes` stand in `text`, and there is at least one.
    pub fn between(nodes: &[Node], text: &str) -> Result<Self, SyntaxError> {
        let (mut limits, mut labels, mut previous) = (Vec::new(), Vec::new(), None);
        for node in nodes {
            let error = |problem| SyntaxError::new(text, node.span.clone(), problem);
            let (limit, name) =
                limit(node, text).ok_or_else(|| error("a limit of a band is a number, or a span such as 2d"))?;
            if limits.last().is_some_and(|last| *last >= limit) {
                return Err(error("each limit of a band must be larger than the one before"));
            }
            limits.push(limit);
            labels.push(match previous.replace(name.clone()) {
                Some(lower) => format!("{lower} to {name}"),
                None => format!("under {name}"),
            });
        }
        labels.extend(previous.map(|highest| format!("{highest} and over")));
        Ok(Self { limits, labels })
    }

    pub fn label(&self, number: f64) -> &str {
        &self.labels[self.limits.partition_point(|limit| *limit <= number)]
    }
}

/// A limit with its name. A span keeps the unit in which it was typed.
fn limit(node: &Node, text: &str) -> Option<(f64, String)> {
    match &node.form {
        Form::Literal(Value::Span(seconds)) => {
            Some((*seconds, text[node.span.clone()].trim_matches(['(', ')', ' ']).to_owned()))
        }
        Form::Literal(number @ (Value::Integer(_) | Value::Decimal(_))) => {
            Some((number.as_number()?, number.to_string()))
        }
        Form::Negate(inner) if matches!(inner.form, Form::Literal(_)) => {
            limit(inner, text).map(|(number, name)| (-number, format!("-{name}")))
        }
        _ => None,
    }
}

/// Where the band with this label begins.
fn lower_limit(label: &str) -> Option<f64> {
    let number = |text: &str| text.parse().ok().or_else(|| parse_span(text));
    if let Some(upper) = label.strip_prefix("under ") {
        return number(upper).map(|_| f64::NEG_INFINITY);
    }
    if !label.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '-' | '.')) {
        return None;
    }
    match label.split_once(" to ") {
        Some((lower, upper)) => number(upper).and(number(lower)),
        None => number(label.strip_suffix(" and over")?),
    }
}

/// The order of groups in tables and charts: weekdays, severities and bands each in their own, then all other values.
pub(crate) fn group_order(a: &Value<'_>, b: &Value<'_>) -> Ordering {
    let rank = |value: &Value<'_>| {
        let Value::Text(text) = value else { return (2, 0.0) };
        let mut names = WEEKDAY_NAMES.into_iter().chain(Severity::ALL.map(Severity::name));
        let named = names.position(|name| name == text).map(|place| (0, place as f64));
        named.or_else(|| Some((1, lower_limit(text)?))).unwrap_or((2, 0.0))
    };
    let (one, other) = (rank(a), rank(b));
    one.0.cmp(&other.0).then(one.1.total_cmp(&other.1)).then_with(|| a.sort_order(b))
}
