//! The values of one metric, in nine bytes an instance.

use serde::{Deserialize, Serialize};

use crate::event::{Interner, Time, Value};

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Tag {
    Null,
    Boolean,
    Integer,
    Decimal,
    Span,
    Time,
    Text,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct MetricColumn {
    tags: Vec<Tag>,
    bits: Vec<i64>,
    texts: Interner,
}

impl MetricColumn {
    pub fn resize(&mut self, instances: usize) {
        self.tags.resize(instances, Tag::Null);
        self.bits.resize(instances, 0);
    }

    pub fn get(&self, instance: u32) -> Value<'_> {
        let bits = self.bits[instance as usize];
        match self.tags[instance as usize] {
            Tag::Null => Value::Null,
            Tag::Boolean => (bits != 0).into(),
            Tag::Integer => bits.into(),
            Tag::Decimal => float_from_bits(bits).into(),
            Tag::Span => Value::Span(float_from_bits(bits)),
            Tag::Time => Time::from_micros(bits).into(),
            Tag::Text => self.texts.get(bits as u32).into(),
        }
    }

    /// A list is kept as its text.
    pub fn set(&mut self, instance: u32, value: &Value<'_>) {
        (self.tags[instance as usize], self.bits[instance as usize]) = match value {
            Value::Null => (Tag::Null, 0),
            Value::Boolean(truth) => (Tag::Boolean, i64::from(*truth)),
            Value::Integer(integer) => (Tag::Integer, *integer),
            Value::Decimal(decimal) => (Tag::Decimal, bits_from_float(decimal.number())),
            Value::Span(seconds) => (Tag::Span, bits_from_float(*seconds)),
            Value::Time(time) => (Tag::Time, time.micros()),
            Value::Text(_) | Value::List(_) => (Tag::Text, i64::from(self.texts.intern(&value.to_text()))),
        };
    }
}

/// Round numbers end in zero bytes. Swapped to the front, those vanish from the stored varint.
fn bits_from_float(number: f64) -> i64 {
    number.to_bits().swap_bytes() as i64
}

fn float_from_bits(bits: i64) -> f64 {
    f64::from_bits((bits as u64).swap_bytes())
}
