//! A query as it was understood. Printing one shows the user how their text was read.

use std::fmt;

use super::condition::Condition;
use crate::event::{Catalog, Field, FieldRef, Period, Value, Zone, readable_span};
use crate::index::Phrase;

#[derive(Clone, Debug)]
pub(super) enum Query {
    All,
    Words(Phrase),
    /// The event's own time is in the period, or a value holds the text.
    Date {
        period: Period,
        phrase: Phrase,
        shown: String,
    },
    Field(Target, Condition),
    /// An expression is true of the hit. Its calendar functions follow the zone.
    Where(String, Zone),
    Not(Box<Query>),
    And(Vec<Query>),
    Or(Vec<Query>),
    /// All on one event.
    Same(Box<Query>),
    /// Matching events in this order, the last at most `within` seconds after the first.
    Sequence {
        steps: Vec<Query>,
        within: Option<f64>,
    },
}

/// A name before an operator. It may mean a field of events, a metric of instances, or both.
#[derive(Clone, Debug)]
pub(super) struct Target {
    pub name: String,
    pub field: Option<FieldRef>,
    /// For each correlation, its metric of that name.
    pub metrics: Vec<Option<usize>>,
}

impl Query {
    /// Whether the query asks for this value, outside any `NOT`, on this type or on any. It tells why a hit is one.
    pub fn asks_for(&self, catalog: &Catalog, event_type: Option<&str>, attribute: &str, value: &Value<'_>) -> bool {
        let any = |parts: &[Self]| parts.iter().any(|part| part.asks_for(catalog, event_type, attribute, value));
        match self {
            Self::All | Self::Where(..) | Self::Not(_) => false,
            Self::Words(phrase) | Self::Date { phrase, .. } => {
                value.elements().iter().any(|element| phrase.occurs_in(&element.to_text()))
            }
            Self::Field(
                Target { field: Some(wanted @ FieldRef { field: Field::Attribute(numbers), .. }), .. },
                condition,
            ) => {
                let is_meant = numbers.iter().any(|&number| catalog.attributes.get(number) == attribute)
                    && event_type
                        .is_none_or(|name| catalog.types.find(name).is_some_and(|number| wanted.applies_to(number)));
                is_meant
                    && condition.verdict(
                        value.elements().iter().any(|element| condition.concerns(element, &element.to_text(), 1.0)),
                    )
            }
            Self::Field(..) => false,
            Self::Same(inner) => inner.asks_for(catalog, event_type, attribute, value),
            Self::And(parts) | Self::Or(parts) | Self::Sequence { steps: parts, .. } => any(parts),
        }
    }

    /// Like `asks_for`, but also under a `NOT`, and also for the type and for metrics.
    pub fn mentions(&self, catalog: &Catalog, name: &str, value: Option<&Value<'_>>) -> bool {
        match self {
            Self::Not(inner) | Self::Same(inner) => inner.mentions(catalog, name, value),
            Self::And(parts) | Self::Or(parts) | Self::Sequence { steps: parts, .. } => {
                parts.iter().any(|part| part.mentions(catalog, name, value))
            }
            Self::Field(target, _) if target.name.eq_ignore_ascii_case(name) => true,
            leaf => value.is_some_and(|value| leaf.asks_for(catalog, None, name, value)),
        }
    }

    /// How tightly the query's outermost operator binds.
    fn strength(&self) -> u8 {
        match self {
            Self::Or(_) | Self::And(_) | Self::Sequence { .. } => 0,
            Self::Not(_) => 1,
            _ => 2,
        }
    }

    /// Brackets are shown wherever operators mix, so that nobody needs to know the precedence.
    fn write_parts(f: &mut fmt::Formatter<'_>, parts: &[Self], separator: &str, weakest: u8) -> fmt::Result {
        for (index, part) in parts.iter().enumerate() {
            f.write_str(if index > 0 { separator } else { "" })?;
            if part.strength() < weakest { write!(f, "({part})")? } else { write!(f, "{part}")? }
        }
        Ok(())
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("*"),
            Self::Words(phrase) => phrase.fmt(f),
            Self::Date { shown, .. } => f.write_str(shown),
            Self::Field(target, condition) if target.name.contains(char::is_whitespace) => {
                write!(f, "`{}`{condition}", target.name)
            }
            Self::Field(target, condition) => write!(f, "{}{condition}", target.name),
            Self::Not(inner) => {
                f.write_str("NOT ")?;
                Self::write_parts(f, std::slice::from_ref(inner), "", 1)
            }
            Self::And(parts) => Self::write_parts(f, parts, " AND ", 1),
            Self::Or(parts) => Self::write_parts(f, parts, " OR ", 1),
            Self::Where(expression, _) => write!(f, "where({expression})"),
            Self::Same(inner) => write!(f, "same({inner})"),
            Self::Sequence { steps, within } => {
                Self::write_parts(f, steps, " -> ", 2)?;
                within.map_or(Ok(()), |seconds| write!(f, " within {}", readable_span(seconds).replace(' ', "")))
            }
        }
    }
}
