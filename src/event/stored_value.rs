//! Serializes a value with its kind, for derived files. `Value`'s own form is JSON, which does not tell kinds apart.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Date, Time, Value};

#[derive(Serialize, Deserialize)]
enum Stored {
    Null,
    Boolean(bool),
    Integer(i64),
    Decimal(f64),
    Span(f64),
    Time(i64),
    Text(String),
    List(Vec<Stored>),
    Date(i64),
}

fn stored(value: &Value<'_>) -> Stored {
    match value {
        Value::Null => Stored::Null,
        Value::Boolean(truth) => Stored::Boolean(*truth),
        Value::Integer(integer) => Stored::Integer(*integer),
        Value::Decimal(decimal) => Stored::Decimal(decimal.number()),
        Value::Span(seconds) => Stored::Span(*seconds),
        Value::Time(time) => Stored::Time(time.micros()),
        Value::Date(date) => Stored::Date(date.to_bits()),
        Value::Text(text) => Stored::Text(text.to_string()),
        Value::List(elements) => Stored::List(elements.iter().map(stored).collect()),
    }
}

fn restored(stored: Stored) -> Value<'static> {
    match stored {
        Stored::Null => Value::Null,
        Stored::Boolean(truth) => truth.into(),
        Stored::Integer(integer) => integer.into(),
        Stored::Decimal(number) => number.into(),
        Stored::Span(seconds) => Value::Span(seconds),
        Stored::Time(micros) => Time::from_micros(micros).into(),
        Stored::Date(bits) => Value::Date(Date::from_bits(bits)),
        Stored::Text(text) => text.into(),
        Stored::List(elements) => Value::List(elements.into_iter().map(restored).collect()),
    }
}

pub(crate) fn serialize<S: Serializer>(value: &Value<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    stored(value).serialize(serializer)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value<'static>, D::Error> {
    Stored::deserialize(deserializer).map(restored)
}
