//! Values as rows hold them: cheap to copy, and equal only if they are the same. All calculation is on [`Value`].

use std::cmp::Ordering;
use std::sync::Arc;

use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use crate::event::{Column, Date, Entry, Time, Value};

/// Whole numbers up to here are exact as `f64`.
const MOST_EXACT: f64 = (1_u64 << 53) as f64;

/// Every variant is whole words. With odd bytes in some, as a crate's small string has, each copy stalls the processor.
#[derive(Clone, Debug, Default, PartialEq)]
#[repr(u64)]
pub(crate) enum Cell {
    #[default]
    Null,
    False,
    True,
    /// Also a computed number that came out whole, so that equal numbers are equal cells.
    Integer(i64),
    Number(f64),
    Span(f64),
    Time(Time),
    /// As its bits.
    Date(i64),
    Short(ShortText),
    /// Too long to be `Short`.
    Long(Arc<str>),
    /// A decimal whose spelling the number would not give back, such as `1.10`.
    Spelled(Arc<str>),
    List(Arc<[Cell]>),
}

/// Up to 15 bytes, and then how many they are.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(8))]
pub(crate) struct ShortText([u8; 16]);

impl ShortText {
    fn new(text: &str) -> Option<Self> {
        let mut bytes = [0; 16];
        bytes[..15].get_mut(..text.len())?.copy_from_slice(text.as_bytes());
        bytes[15] = text.len() as u8;
        Some(Self(bytes))
    }

    fn as_str(&self) -> &str {
        std::str::from_utf8(&self.0[..usize::from(self.0[15])]).unwrap_or_default()
    }
}

impl Cell {
    #[inline]
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Short(text) => Some(text.as_str()),
            Self::Long(text) => Some(text),
            _ => None,
        }
    }

    /// With `reads_integers`, text that spells an integer is one.
    #[inline]
    pub fn of_entry(column: &Column, code: u32, reads_integers: bool) -> Self {
        let text = column.text(code);
        match column.entry(code) {
            Entry::Integer => text.parse().map_or_else(|_| text.into(), Self::Integer),
            Entry::Text if reads_integers => integer_in(text).map_or_else(|| text.into(), Self::Integer),
            Entry::Text => text.into(),
            _ => column.value(code).into(),
        }
    }

    #[inline]
    pub fn value(&self) -> Value<'_> {
        match self {
            Self::Null => Value::Null,
            Self::False | Self::True => Value::Boolean(*self == Self::True),
            Self::Integer(integer) => Value::Integer(*integer),
            Self::Number(number) => (*number).into(),
            Self::Span(seconds) => Value::Span(*seconds),
            Self::Time(time) => Value::Time(*time),
            Self::Date(bits) => Value::Date(Date::from_bits(*bits)),
            Self::Short(text) => text.as_str().into(),
            Self::Long(text) => text.as_ref().into(),
            Self::Spelled(text) => Entry::Decimal.value(text),
            Self::List(elements) => Value::List(elements.iter().map(Self::value).collect()),
        }
    }

    /// The elements of a list, nothing for null, and otherwise the cell itself.
    #[inline]
    pub fn elements(&self) -> &[Self] {
        match self {
            Self::Null => &[],
            Self::List(elements) => elements,
            single => std::slice::from_ref(single),
        }
    }

    /// The order of values, in which cells that differ are never equal.
    pub fn order(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a.cmp(b),
            (Self::Number(a), Self::Number(b)) => a.total_cmp(b),
            (Self::Time(a), Self::Time(b)) => a.cmp(b),
            _ if self == other => Ordering::Equal,
            _ => self.value().sort_order(&other.value()).then_with(|| self.key().cmp(&other.key())),
        }
    }

    pub fn order_rows(a: &[Self], b: &[Self]) -> Ordering {
        a.iter().zip(b).map(|(a, b)| a.order(b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    #[inline(always)]
    fn key(&self) -> Key {
        let tagged = |tag: u128, bits: u64| tag << 64 | u128::from(bits);
        Key(match self {
            Self::Null => 1,
            Self::False => tagged(1, 0),
            Self::True => tagged(1, 1),
            Self::Integer(integer) => tagged(2, *integer as u64),
            Self::Number(number) => tagged(3, number.to_bits()),
            Self::Span(seconds) => tagged(4, seconds.to_bits()),
            Self::Time(time) => tagged(5, time.micros() as u64),
            Self::Date(bits) => tagged(6, *bits as u64),
            Self::Short(text) => u128::from_le_bytes(text.0) | 1 << 127,
            Self::Long(text) => xxh3_128(text.as_bytes()),
            Self::Spelled(text) => xxh3_128_with_seed(text.as_bytes(), 1),
            Self::List(elements) => Key::of_list(elements).0,
        })
    }

    /// Like the keys of a correlation, these match by their text, whichever format brought them.
    #[inline]
    fn linking_key(&self) -> Option<Key> {
        if let Self::Integer(_) = self { Some(self.key()) } else { self.linking_key_of_other() }
    }

    fn linking_key_of_other(&self) -> Option<Key> {
        match self {
            Self::Null => None,
            Self::Short(_) | Self::Long(_) => Some(
                self.text().and_then(integer_in).map_or_else(|| self.key(), |integer| Self::Integer(integer).key()),
            ),
            Self::List(elements) if elements.len() == 1 => elements[0].linking_key(),
            Self::Date(bits) => Some(Self::Time(Date::from_bits(*bits).start()).key()),
            Self::Spelled(_) => Some(self.value().as_number().map_or(Self::Null, Self::of_number).key()),
            _ => Some(self.key()),
        }
    }

    #[inline]
    fn of_number(number: f64) -> Self {
        let whole = number as i64;
        if whole as f64 == number && number.abs() < MOST_EXACT { Self::Integer(whole) } else { Self::Number(number) }
    }
}

fn integer_in(text: &str) -> Option<i64> {
    text.parse().ok().filter(|_| Entry::infer(text) == Entry::Integer)
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        ShortText::new(text).map_or_else(|| Self::Long(text.into()), Self::Short)
    }
}

impl From<Value<'_>> for Cell {
    #[inline]
    fn from(value: Value<'_>) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Boolean(false) => Self::False,
            Value::Boolean(true) => Self::True,
            Value::Integer(integer) => Self::Integer(integer),
            Value::Decimal(decimal) => match decimal.unusual_spelling() {
                Some(spelling) => Self::Spelled(spelling.into()),
                None => Self::of_number(decimal.number()),
            },
            Value::Span(seconds) => Self::Span(seconds + 0.0),
            Value::Time(time) => Self::Time(time),
            Value::Date(date) => Self::Date(date.to_bits()),
            Value::Text(text) => text.as_ref().into(),
            Value::List(elements) => Self::List(elements.into_iter().map(Self::from).collect()),
        }
    }
}

/// Stands for some cells. It is wide enough never to collide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key(u128);

impl Key {
    #[inline]
    pub fn of<'a>(cells: impl Iterator<Item = &'a Cell>) -> Self {
        cells.fold(Self::default(), |key, cell| key.and(cell.key()))
    }

    #[inline]
    pub fn of_columns(cells: &[Cell], columns: &[usize]) -> Self {
        Self::of(columns.iter().map(|&column| &cells[column]))
    }

    /// For `on`. `None` if a part is null, which matches nothing.
    #[inline]
    pub fn linking(cells: &[Cell], columns: &[usize]) -> Option<Self> {
        columns.iter().try_fold(Self::default(), |key, &column| Some(key.and(cells[column].linking_key()?)))
    }

    #[inline]
    fn and(self, next: Self) -> Self {
        if self.0 == 0 { next } else { Self(xxh3_128(&self.0.to_le_bytes()) ^ next.0) }
    }

    #[cold]
    fn of_list(elements: &[Cell]) -> Self {
        Self::of(elements.iter()).and(Self(2))
    }

    pub fn with(self, number: i64) -> Self {
        self.and(Cell::Integer(number).key())
    }

    /// Which of `count` shards has it.
    #[inline]
    pub fn shard(self, count: usize) -> usize {
        let mixed = (self.0 as u64 ^ (self.0 >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        ((mixed * count as u64) >> 32) as usize
    }
}
