//! The values of one metric, as a kind and 64 bits for each instance.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::event::{Date, Interner, Time, Value};
use crate::expr::Numbers;
use crate::paged::{Cursor, Page, Paged, Pages};

const NULL: u8 = 0;
const BOOLEAN: u8 = 1;
const INTEGER: u8 = 2;
const DECIMAL: u8 = 3;
const SPAN: u8 = 4;
const TIME: u8 = 5;
const TEXT: u8 = 6;
const DATE: u8 = 7;
/// Of a null. It widens no block.
const NO_BITS: i64 = i64::MAX;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct MetricColumn {
    kinds: Paged<u8>,
    bits: Paged<i64>,
    texts: Page<Interner>,
}

impl MetricColumn {
    pub fn grow(&mut self, instances: usize) {
        self.kinds.grow(instances, NULL);
        self.bits.grow(instances, NO_BITS);
    }

    #[inline]
    pub fn get(&self, instance: u32) -> Value<'_> {
        self.value(self.kinds.at(instance as usize), self.bits.at(instance as usize))
    }

    #[inline(always)]
    fn value(&self, kind: u8, bits: i64) -> Value<'_> {
        match kind {
            BOOLEAN => (bits != 0).into(),
            INTEGER => bits.into(),
            DECIMAL => f64::from_bits(bits as u64).into(),
            SPAN => Value::Span(f64::from_bits(bits as u64)),
            TIME => Time::from_micros(bits).into(),
            DATE => Value::Date(Date::from_bits(bits)),
            TEXT => self.texts.get().get(bits as u32).into(),
            _ => Value::Null,
        }
    }

    pub fn cursor(&self) -> ColumnCursor<'_> {
        ColumnCursor { column: self, kinds: self.kinds.cursor(), bits: self.bits.cursor() }
    }

    /// Packs the values of these instances, as far as they fill pages.
    pub fn seal(&mut self, instances: Range<usize>) {
        rayon::join(|| self.kinds.seal(instances.clone()), || self.bits.seal(instances.clone()));
    }

    /// A list is kept as its text.
    pub fn set(&mut self, instance: u32, value: &Value<'_>) {
        (*self.kinds.at_mut(instance as usize), *self.bits.at_mut(instance as usize)) = match value {
            Value::Null => (NULL, NO_BITS),
            Value::Boolean(truth) => (BOOLEAN, i64::from(*truth)),
            Value::Integer(integer) => (INTEGER, *integer),
            Value::Decimal(decimal) => (DECIMAL, decimal.number().to_bits() as i64),
            Value::Span(seconds) => (SPAN, seconds.to_bits() as i64),
            Value::Time(time) => (TIME, time.micros()),
            Value::Date(date) => (DATE, date.to_bits()),
            Value::Text(_) | Value::List(_) => (TEXT, i64::from(self.texts.get_mut().intern(&value.to_text()))),
        };
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.kinds.list_pages(pages);
        self.bits.list_pages(pages);
        pages.push(&mut self.texts);
    }
}

pub(crate) struct ColumnCursor<'a> {
    column: &'a MetricColumn,
    kinds: Cursor<'a, u8>,
    bits: Cursor<'a, i64>,
}

impl<'a> ColumnCursor<'a> {
    #[inline(always)]
    pub fn value(&mut self, instance: u32) -> Value<'a> {
        self.column.value(self.kinds.at(instance as usize), self.bits.at(instance as usize))
    }

    /// `None` unless all are plain numbers or null. A boolean is 0 or 1.
    pub fn numbers(&self, instances: &[u32]) -> Option<Numbers> {
        let (kinds, bits) = (self.column.kinds.gather(instances), self.column.bits.gather(instances));
        let present = kinds.iter().fold(0_u8, |present, kind| present | 1 << kind);
        let of_kinds = |wanted: u8| {
            // Without a branch, since kinds often alternate.
            let (mut own, mut kept) = (vec![0; if present & wanted == 0 { 0 } else { bits.len() }], 0);
            for (kind, &bits) in kinds.iter().zip(&bits).take(own.len()) {
                own[kept] = bits;
                kept += usize::from(wanted >> kind & 1);
            }
            own.truncate(kept);
            own
        };
        let floats = |kind: u8| of_kinds(1 << kind).into_iter().map(|bits| f64::from_bits(bits as u64)).collect();
        (present < 1 << TIME).then(|| Numbers {
            integers: of_kinds(1 << BOOLEAN | 1 << INTEGER),
            decimals: floats(DECIMAL),
            spans: floats(SPAN),
        })
    }
}
