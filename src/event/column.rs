//! One attribute of one batch, dictionary-encoded, so that work is done once per distinct value.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::pool::TextTable;
use super::{Date, TextPool, Time, Value};

/// What a dictionary entry is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    Text,
    Integer,
    Decimal,
    Boolean,
    Time,
    List,
}

impl Kind {
    pub const ALL: [Self; 6] = [Self::Text, Self::Integer, Self::Decimal, Self::Boolean, Self::Time, Self::List];

    /// `kinds` has a bit for each kind that occurs.
    pub fn is_among(self, kinds: u8) -> bool {
        kinds >> self as u8 & 1 == 1
    }

    pub fn name(self) -> &'static str {
        ["text", "integer", "decimal", "boolean", "time", "list"][self as usize]
    }
}

/// What the text of a dictionary entry means.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Entry {
    Text,
    /// Numbers and booleans are parsed from the text when asked for, so they are stored once.
    Integer,
    Decimal,
    Boolean,
    /// Microseconds since the epoch; the text alone would not tell the zone or the date order.
    Time(i64),
    /// A run of `Column::elements`.
    List {
        start: u32,
        len: u32,
    },
}

impl Entry {
    pub fn kind(self) -> Kind {
        match self {
            Self::Text => Kind::Text,
            Self::Integer => Kind::Integer,
            Self::Decimal => Kind::Decimal,
            Self::Boolean => Kind::Boolean,
            Self::Time(_) => Kind::Time,
            Self::List { .. } => Kind::List,
        }
    }

    /// Integer, decimal or boolean if `text` is one and would lose nothing by it: `007` stays text.
    pub fn infer(text: &str) -> Self {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let whole = unsigned.bytes().take_while(u8::is_ascii_digit).count();
        if whole == 0 || (whole > 1 && unsigned.starts_with('0')) {
            let is_boolean = text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false");
            return if is_boolean { Self::Boolean } else { Self::Text };
        }
        let rest = &unsigned[whole..];
        if rest.is_empty() {
            return if text != "-0" && text.parse::<i64>().is_ok() { Self::Integer } else { Self::Text };
        }
        // A bare exponent, as in `12e34`, is more often a piece of a hash than a number.
        let has_fraction =
            rest.strip_prefix('.').is_some_and(|fraction| fraction.starts_with(|c: char| c.is_ascii_digit()));
        let is_decimal = (has_fraction || rest.contains(['+', '-'])) && text.parse::<f64>().is_ok_and(f64::is_finite);
        if is_decimal { Self::Decimal } else { Self::Text }
    }

    /// The value that `text` has under this entry, which is not a list.
    pub fn value(self, text: &str) -> Value<'_> {
        match self {
            Self::Integer => text.parse().map_or(text.into(), Value::Integer),
            Self::Decimal => text.parse().map_or(text.into(), |number| Value::spelled_decimal(number, text)),
            Self::Boolean => text.eq_ignore_ascii_case("true").into(),
            Self::Time(micros) => Time::from_micros(micros)
                .map_or(Value::Null, |time| Date::written(text, time).map_or(Value::Time(time), Value::Date)),
            Self::Text | Self::List { .. } => text.into(),
        }
    }
}

/// The values of one attribute. Rows without a value cost one bit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Column {
    /// One bit a row.
    present: Vec<u64>,
    /// For each word of `present`, how many bits are set before it.
    #[serde(with = "super::deltas")]
    present_before: Vec<u32>,
    /// Rows whose input had an empty cell or a null here. They have no value, but count as ignored keys.
    blank: Vec<u64>,
    /// The dictionary entry of each present row.
    #[serde(with = "super::deltas")]
    codes: Vec<u32>,
    entries: Vec<Entry>,
    /// The text of each entry, as the input spelled it.
    texts: TextPool,
    elements: Vec<u32>,
}

impl Column {
    #[inline]
    pub fn code(&self, row: usize) -> Option<u32> {
        let (word, bit) = (*self.present.get(row / 64)?, 1 << (row % 64));
        let rank = self.present_before[row / 64] + (word & (bit - 1)).count_ones();
        (word & bit != 0).then(|| self.codes[rank as usize])
    }

    pub fn is_blank(&self, row: usize) -> bool {
        self.blank.get(row / 64).is_some_and(|word| word >> (row % 64) & 1 == 1)
    }

    /// Each row that has a value, with its code.
    #[inline]
    pub fn cells(&self) -> impl Iterator<Item = (usize, u32)> {
        let (mut words, mut left) = (0, 0_u64);
        // There are as many codes as bits.
        self.codes.iter().map(move |&code| {
            while left == 0 {
                (left, words) = (self.present[words], words + 1);
            }
            let row = (words - 1) * 64 + left.trailing_zeros() as usize;
            left &= left - 1;
            (row, code)
        })
    }

    /// How many rows have a value.
    pub fn cell_count(&self) -> usize {
        self.codes.len()
    }

    /// Codes run from 0 to this.
    pub fn code_count(&self) -> u32 {
        self.entries.len() as u32
    }

    #[inline]
    pub fn entry(&self, code: u32) -> Entry {
        self.entries[code as usize]
    }

    /// The text as the input spelled it; empty for a list.
    #[inline]
    pub fn text(&self, code: u32) -> &str {
        self.texts.get(code)
    }

    /// The codes of a list's elements, or just `code`.
    #[inline]
    pub fn scalars<'a>(&'a self, code: &'a u32) -> &'a [u32] {
        match self.entry(*code) {
            Entry::List { start, len } => &self.elements[start as usize..][..len as usize],
            _ => std::slice::from_ref(code),
        }
    }

    pub fn value(&self, code: u32) -> Value<'_> {
        match self.entry(code) {
            Entry::List { .. } => Value::List(self.scalars(&code).iter().map(|&element| self.value(element)).collect()),
            scalar => scalar.value(self.text(code)),
        }
    }

    /// Whether every lookup stays in bounds, for a column of so many rows. A decoded one is checked before it is used.
    pub fn is_sound(&self, rows: usize) -> bool {
        let is_within =
            |bits: &[u64]| bits.last().is_none_or(|last| bits.len() * 64 - last.leading_zeros() as usize <= rows);
        let mut counts =
            self.present.iter().scan(0, |count, word| Some(std::mem::replace(count, *count + word.count_ones())));
        let is_scalar = |code: &u32| self.entries.get(*code as usize).is_some_and(|entry| entry.kind() != Kind::List);
        let is_whole = |entry: &Entry| match *entry {
            Entry::List { start, len } => start as usize + len as usize <= self.elements.len(),
            _ => true,
        };
        is_within(&self.present)
            && is_within(&self.blank)
            && self.present_before.len() == self.present.len()
            && self.present_before.iter().all(|before| counts.next() == Some(*before))
            && self.present.iter().map(|word| word.count_ones() as usize).sum::<usize>() == self.codes.len()
            && self.codes.iter().max().is_none_or(|code| *code < self.code_count())
            && self.texts.len() == self.entries.len()
            && self.texts.is_sound()
            && self.entries.iter().all(is_whole)
            && self.elements.iter().all(is_scalar)
    }

    /// Some rows of each part, one part after another. A part without a column has no values.
    pub fn gather<'a>(parts: impl Iterator<Item = (Option<&'a Self>, Range<usize>)>) -> Self {
        let (mut builder, mut codes, mut first) = (ColumnBuilder::default(), foldhash::HashMap::default(), 0);
        for (column, rows) in parts {
            for (row, own) in (first..).zip(rows.clone()) {
                let Some(column) = column else { break };
                if column.is_blank(own) {
                    builder.push_blank(row);
                }
                let Some(code) = column.code(own) else { continue };
                for &scalar in column.scalars(&code) {
                    let (text, entry) = (column.text(scalar), column.entry(scalar));
                    // The same text can be another time in another source's zone.
                    let meaning = if let Entry::Time(micros) = entry { Err(micros) } else { Ok(entry.kind() as u8) };
                    let new = *codes.entry((text, meaning)).or_insert_with(|| builder.add(text, entry));
                    builder.push(row, new, scalar != code);
                }
            }
            first += rows.len();
        }
        builder.finish()
    }

    /// Roughly how much memory the column takes.
    pub fn bytes(&self) -> usize {
        self.present.len() * 20
            + (self.codes.len() + self.elements.len()) * 4
            + self.entries.len() * 24
            + self.texts.bytes()
    }
}

/// Fills a [`Column`] row by row, in ascending order.
#[derive(Default)]
pub(crate) struct ColumnBuilder {
    column: Column,
    known: TextTable,
    last_row: Option<usize>,
}

impl ColumnBuilder {
    /// The code for `text`. Texts with different tags are kept apart, and `meaning` runs once for each.
    pub fn intern(&mut self, text: &str, tag: u8, meaning: impl FnOnce() -> Entry) -> u32 {
        let hash = self.known.hash(text, tag);
        self.known.find(hash, &self.column.texts, text).unwrap_or_else(|| {
            let code = self.add(text, meaning());
            self.known.insert(hash, code)
        })
    }

    fn add(&mut self, text: &str, entry: Entry) -> u32 {
        self.column.entries.push(entry);
        self.column.texts.push(text)
    }

    /// Gives `row` a value. A second value for the same row makes a list, as does `in_list`.
    #[inline]
    pub fn push(&mut self, row: usize, code: u32, in_list: bool) {
        let is_repeat = self.last_row.replace(row) == Some(row);
        let column = &mut self.column;
        if !is_repeat {
            set_bit(&mut column.present, row);
            column.present_before.resize(column.present.len(), column.codes.len() as u32);
            column.codes.push(code);
        }
        let current = column.codes.len() - 1;
        if (is_repeat || in_list) && column.entry(column.codes[current]).kind() != Kind::List {
            column.entries.push(Entry::List { start: column.elements.len() as u32, len: 1 });
            column.elements.push(column.codes[current]);
            column.codes[current] = column.texts.push("");
        }
        if is_repeat && let Entry::List { len, .. } = &mut column.entries[column.codes[current] as usize] {
            *len += 1;
            column.elements.push(code);
        }
    }

    pub fn push_blank(&mut self, row: usize) {
        set_bit(&mut self.column.blank, row);
    }

    pub fn finish(self) -> Column {
        self.column
    }
}

fn set_bit(words: &mut Vec<u64>, bit: usize) {
    if words.len() <= bit / 64 {
        words.resize(bit / 64 + 1, 0);
    }
    words[bit / 64] |= 1 << (bit % 64);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inference_damages_nothing() {
        for text in ["007", "+43", "-0", "12e34", "1.", "99999999999999999999", "10.0.0.1", "NaN", "2006-08", "1.0e999"]
        {
            assert_eq!(Entry::infer(text), Entry::Text, "{text}");
        }
        assert_eq!(
            ["-7", "0.50", "1e-05", "TRUE"].map(Entry::infer),
            [Entry::Integer, Entry::Decimal, Entry::Decimal, Entry::Boolean]
        );
    }

    #[test]
    fn sparse_rows_and_lists_come_back() {
        let mut builder = ColumnBuilder::default();
        for (row, text, in_list) in [(1, "a", false), (200, "1", false), (200, "a", false), (201, "1", true)] {
            let code = builder.intern(text, 0, || Entry::infer(text));
            builder.push(row, code, in_list);
        }
        let column = builder.finish();
        let shown = |row| column.code(row).map(|code| column.value(code).to_string());
        assert_eq!(
            [0, 1, 100, 200, 201, 999].map(shown),
            [None, Some("a"), None, Some(r#"[1,"a"]"#), Some("[1]"), None].map(|text| text.map(String::from))
        );
        assert_eq!(column.cells().map(|(row, _)| row).collect::<Vec<_>>(), [1, 200, 201]);
    }
}
