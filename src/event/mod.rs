//! Events, their values and times, and the column batches in which they travel.

mod batch;
mod built_in;
mod calendar;
mod catalog;
mod column;
pub(crate) mod deltas;
mod level;
mod period;
mod pool;
mod reading;
mod severity;
pub(crate) mod stored_value;
mod time;
mod value;
mod written_time;

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

pub(crate) use batch::{Batch, BatchHead, ColumnOrigin, ColumnSummary};
pub(crate) use built_in::BuiltIn;
pub(crate) use calendar::Calendar;
pub(crate) use catalog::{Catalog, Family, Field, FieldRef, is_bare_name, is_named, names_matching};
pub(crate) use column::{Column, ColumnBuilder, Entry, Kind};
pub(crate) use level::{LetterCase, is_level};
pub use period::Period;
pub(crate) use period::{parse_duration, parse_span, unit_seconds};
pub(crate) use pool::{Interner, TextPool, trimmed, widened};
pub(crate) use reading::{DurationField, Given, ImpliedSet, NumberStyle, Reading, Standard, TimeNotation, ValueStyle};
pub use severity::Severity;
pub(crate) use time::{MICROS_PER_DAY, MICROS_PER_SECOND, OptionalTime, clock_from_micros, micros_from_clock};
pub use time::{Time, Zone};
pub(crate) use value::readable_span;
pub use value::{Date, Decimal, Value};
pub(crate) use written_time::{DateOrder, FoundTime, WrittenTime, parse_clock, parse_digit_clock};

use crate::error::Error;

/// An event's place in import order within one snapshot, counted from 0 without holes.
pub(crate) type Position = u32;

/// The type of an event whose input names none.
pub(crate) const DEFAULT_TYPE: &str = "Event";

/// Names one event for as long as its archive holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventId(pub(crate) u64);

impl fmt::Display for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for EventId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.trim().parse().map(Self).map_err(|_| {
            Error::Request(format!(
                "`{text}` is not an event id. Give the number of a search hit, or CORRELATION=KEY for an instance"
            ))
        })
    }
}

impl Serialize for EventId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// One event with everything that is known about it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// Stable within the archive.
    pub id: EventId,
    /// `Event` where the input names no type.
    #[serde(rename = "type")]
    pub event_type: String,
    /// `None` for an untimed event.
    pub time: Option<Time>,
    /// When the event ended, if the input says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<Time>,
    /// In the order of the input.
    #[serde(serialize_with = "serialize_as_map")]
    pub attributes: Vec<(String, Value<'static>)>,
}

impl Event {
    pub(crate) fn from_row<'a>(
        id: EventId,
        event_type: &str,
        time: OptionalTime,
        end: OptionalTime,
        columns: impl Iterator<Item = (&'a str, &'a Column)>,
        row: usize,
    ) -> Self {
        let attribute =
            |(name, column): (&str, &Column)| Some((name.to_owned(), column.value(column.code(row)?).into_owned()));
        Self {
            id,
            event_type: event_type.to_owned(),
            time: time.get(),
            end: end.get(),
            attributes: columns.filter_map(attribute).collect(),
        }
    }

    /// The value of the attribute with exactly this name.
    pub fn attribute(&self, name: &str) -> Option<&Value<'static>> {
        self.attributes.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }
}

/// Writes named values as a JSON object that keeps their order.
pub(crate) fn serialize_as_map<S: Serializer, V: Serialize>(
    pairs: &[(String, V)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}
