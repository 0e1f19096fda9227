//! An attribute of all events, with each distinct value numbered once.

use serde::{Deserialize, Serialize};

use super::{MultiValued, Pages};
use crate::event::{Column, Entry, Interner, Kind, Position, Value};

const NONE: u32 = u32::MAX;

/// Values are equal if their text is. The number of a value is its label.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LabelColumn {
    pub names: Interner,
    /// What each name meant where it first stood.
    entries: Vec<Entry>,
    /// Whether some name has meant two things, such as a number and a text.
    is_ambiguous: bool,
    /// By position. It ends with the last batch that has the attribute.
    pub labels: MultiValued,
}

impl LabelColumn {
    /// Takes in the batch that begins at `first`. `cells` are its rows that have a value, with the column and code of each.
    pub fn add(&mut self, first: usize, columns: &[&Column], cells: impl Iterator<Item = (usize, usize, u32)>) {
        let mut known = Vec::from_iter(columns.iter().map(|column| vec![NONE; column.code_count() as usize]));
        let mut rows = Vec::new();
        for (row, index, code) in cells {
            let (column, known) = (columns[index], &mut known[index]);
            if known[code as usize] == NONE {
                for &scalar in column.scalars(&code) {
                    if known[scalar as usize] == NONE {
                        known[scalar as usize] = self.intern(column.text(scalar), column.entry(scalar));
                    }
                }
                if column.entry(code).kind() == Kind::List {
                    let elements = column.scalars(&code).iter().map(|&element| known[element as usize]);
                    known[code as usize] = self.labels.list_entry(elements);
                }
            }
            if row >= rows.len() {
                rows.resize(row * 2 + 1, NONE);
            }
            rows[row] = known[code as usize];
        }
        let used = rows.iter().rposition(|entry| *entry != NONE).map_or(0, |last| last + 1);
        self.labels.extend_at(first, &rows[..used]);
    }

    fn intern(&mut self, text: &str, entry: Entry) -> u32 {
        let label = self.names.intern(text);
        match self.entries.get(label as usize) {
            Some(known) => self.is_ambiguous |= *known != entry,
            None => self.entries.push(entry),
        }
        label
    }

    /// Whether a label tells the value, and not only its text.
    pub fn is_typed(&self) -> bool {
        !self.is_ambiguous
    }

    pub fn value(&self, label: u32) -> Value<'_> {
        self.entries[label as usize].value(self.names.get(label))
    }

    #[inline]
    pub fn value_of(&self, event: Position) -> Value<'_> {
        match self.labels.first(event as usize) {
            None => Value::Null,
            Some(only) if self.labels.as_single().is_some() || !self.labels.is_list(event as usize) => self.value(only),
            Some(_) => Value::List(self.labels.of(event as usize).iter().map(|&label| self.value(label)).collect()),
        }
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.labels.list_pages(pages);
    }
}
