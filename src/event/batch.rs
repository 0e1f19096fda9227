//! A run of events from one source, held as columns.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Column, Event, EventId, Interner, OptionalTime, Time, is_bare_name, names_matching};
use crate::sorting::Arrange;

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

impl BatchHead {
    /// Whether its parts fit each other. A decoded one is checked before it is used.
    pub fn is_sound(&self) -> bool {
        let (rows, types) = (self.types.len(), self.type_names.len());
        rows > 0
            && self.times.len() == rows
            && [0, rows].contains(&self.ends.len())
            && self
                .times
                .iter()
                .chain(&self.ends)
                .all(|time| time.get().is_none_or(|time| Time::from_micros(time.micros()).is_some()))
            && self.type_names.is_sound()
            && self.types.iter().all(|own| (*own as usize) < types)
            && self.columns_of_type.len() == types
            && self.columns_of_type.iter().flatten().all(|column| (*column as usize) < self.columns.len())
    }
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
    /// From another table, as `TABLE:COLUMN`.
    LookedUp,
    /// By one of the model's expressions.
    Computed,
}

impl ColumnOrigin {
    /// Whether the model added the column, and so can take it out again.
    pub fn is_derived(self) -> bool {
        matches!(self, Self::Extracted | Self::LookedUp | Self::Computed)
    }
}

impl ColumnSummary {
    pub fn new(name: &str, column: &Column) -> Self {
        let kinds = (0..column.code_count()).fold(0, |kinds, code| kinds | 1 << column.entry(code).kind() as u8);
        Self { name: name.to_owned(), events: column.cell_count() as u32, kinds, origin: ColumnOrigin::Input }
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
    /// Some rows of each part, one part after another. Columns of one name must have one origin.
    pub fn gather(parts: &[(&Self, Range<usize>)]) -> Self {
        let mut summaries: Vec<&ColumnSummary> = parts.iter().flat_map(|(batch, _)| &batch.head.columns).collect();
        // Derived columns come last, so that they can be taken out again.
        summaries.arrange_by_key(|summary| summary.origin.is_derived());
        let (mut gathered, mut names) = (Self::default(), Interner::default());
        let by_name: Vec<foldhash::HashMap<&str, &Column>> =
            parts.iter().map(|(batch, _)| batch.column_names().zip(&batch.columns).collect()).collect();
        for ColumnSummary { name, origin, .. } in summaries {
            if names.intern(name) as usize == gathered.columns.len() {
                let column = Column::gather(
                    parts
                        .iter()
                        .zip(&by_name)
                        .map(|((_, rows), columns)| (columns.get(name.as_str()).copied(), rows.clone())),
                );
                gathered.head.columns.push(ColumnSummary { origin: *origin, ..ColumnSummary::new(name, &column) });
                gathered.columns.push(column);
            }
        }
        let (head, mut listed) = (&mut gathered.head, foldhash::HashSet::default());
        let has_ends = parts.iter().any(|(batch, _)| !batch.head.ends.is_empty());
        for (batch, rows) in parts {
            let numbers: Vec<u32> = batch.column_names().map(|name| names.intern(name)).collect();
            for row in rows.clone() {
                let event_type = head.type_names.intern(batch.event_type(row));
                head.types.push(event_type);
                head.times.push(batch.head.times[row]);
                head.ends.extend(has_ends.then(|| batch.end(row)));
                head.columns_of_type.resize(head.type_names.len(), Vec::new());
                let own =
                    batch.head.columns_of_type[batch.head.types[row] as usize].iter().map(|&column| column as usize);
                let used =
                    own.filter(|&column| batch.columns[column].code(row).is_some()).map(|column| numbers[column]);
                head.columns_of_type[event_type as usize]
                    .extend(used.filter(|&column| listed.insert((event_type, column))));
            }
        }
        gathered
    }

    pub fn len(&self) -> usize {
        self.head.types.len()
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.head.columns.iter().map(|summary| summary.name.as_str())
    }

    /// The columns that `name` means, the best match first. A looked-up one also answers to its bare name.
    pub fn columns_named(&self, name: &str) -> Vec<&Column> {
        let own = names_matching(name, self.column_names()).into_iter().map(|number| &self.columns[number as usize]);
        let is_bare =
            |summary: &ColumnSummary| summary.origin == ColumnOrigin::LookedUp && is_bare_name(&summary.name, name);
        let all = self.head.columns.iter().zip(&self.columns);
        own.chain(all.filter(|(summary, _)| is_bare(summary)).map(|(_, column)| column)).collect()
    }

    /// Adds a column after the others.
    pub fn push_column(&mut self, name: &str, origin: ColumnOrigin, column: Column) {
        let number = self.columns.len() as u32;
        for (row, _) in column.cells() {
            let columns = &mut self.head.columns_of_type[self.head.types[row] as usize];
            if columns.last() != Some(&number) {
                columns.push(number);
            }
        }
        self.head.columns.push(ColumnSummary { origin, ..ColumnSummary::new(name, &column) });
        self.columns.push(column);
    }

    /// Gives each row the type that `name` says. Rows whose types get one name become one type.
    pub fn retype<'a>(&mut self, name: impl Fn(usize) -> &'a str) {
        let head = &mut self.head;
        let earlier = std::mem::take(&mut head.columns_of_type);
        let mut merged = foldhash::HashSet::default();
        head.type_names = Interner::default();
        for (row, event_type) in head.types.iter_mut().enumerate() {
            let old = std::mem::replace(event_type, head.type_names.intern(name(row)));
            if merged.insert((old, *event_type)) {
                head.columns_of_type.resize(head.type_names.len(), Vec::new());
                let known = &mut head.columns_of_type[*event_type as usize];
                let new: Vec<u32> = earlier[old as usize].iter().filter(|own| !known.contains(own)).copied().collect();
                known.extend(new);
            }
        }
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
