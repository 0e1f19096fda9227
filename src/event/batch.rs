//! A run of events from one source, held as columns.

use serde::{Deserialize, Serialize};

use super::{Column, Event, EventId, Interner, OptionalTime};

/// What every event has. It is small enough to keep in memory for a whole archive.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct BatchHead {
    pub type_names: Interner,
    /// Numbers into `type_names`, one a row.
    pub types: Vec<u32>,
    #[serde(with = "super::deltas")]
    pub times: Vec<OptionalTime>,
    /// Empty where the source has no end times.
    #[serde(with = "super::deltas")]
    pub ends: Vec<OptionalTime>,
    pub columns: Vec<ColumnSummary>,
    /// For each type, the columns in which its events have values, in the order in which the input gave them.
    pub columns_of_type: Vec<Vec<u32>>,
}

/// What a column holds, known without reading it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ColumnSummary {
    pub name: String,
    /// Rows with a value.
    pub events: u32,
    /// A bit for each `Kind` that occurs.
    pub kinds: u8,
    pub origin: ColumnOrigin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ColumnOrigin {
    #[default]
    Input,
    /// Made by one of the model's extraction patterns.
    Extracted,
    /// From the input, but renamed because an extraction took its name.
    Displaced,
}

impl ColumnSummary {
    pub fn new(name: &str, column: &Column) -> Self {
        let kinds = (0..column.code_count()).fold(0, |kinds, code| kinds | 1 << column.entry(code).kind() as u8);
        Self { name: name.to_owned(), events: column.cells().count() as u32, kinds, origin: ColumnOrigin::Input }
    }
}

/// The unit in which events are stored and handed to services.
#[derive(Clone, Debug, Default)]
pub(crate) struct Batch {
    pub head: BatchHead,
    /// In the order of `head.columns`.
    pub columns: Vec<Column>,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.head.types.len()
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.head.columns.iter().map(|summary| summary.name.as_str())
    }

    pub fn event_type(&self, row: usize) -> &str {
        self.head.type_names.get(self.head.types[row])
    }

    pub fn end(&self, row: usize) -> OptionalTime {
        self.head.ends.get(row).copied().unwrap_or(OptionalTime::NONE)
    }

    pub fn event(&self, row: usize, id: EventId) -> Event {
        let own = self.head.columns_of_type[self.head.types[row] as usize].iter().map(|&column| column as usize);
        let columns = own.map(|column| (self.head.columns[column].name.as_str(), &self.columns[column]));
        Event::from_row(id, self.event_type(row), self.head.times[row], self.end(row), columns, row)
    }
}
