//! Reads chosen fields of any event.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::Store;
use crate::error::Result;
use crate::event::{Column, Field, FieldRef, Position, Time, Value};
use crate::expr::EventData;
use crate::paged::LabelColumn;
use crate::parallel::ParMap;

/// The columns of one field in one batch: one, or several whose names differ only in case.
#[derive(Default)]
pub(crate) struct FieldColumns(pub Vec<Arc<Column>>);

impl FieldColumns {
    /// Which column answers for `row`, and with which code. An empty cell of `t` is not answered by a `T` beside it.
    pub fn cell(&self, row: usize) -> Option<(usize, u32)> {
        let answering = self.0.iter().position(|column| column.code(row).is_some() || column.is_blank(row))?;
        Some((answering, self.0[answering].code(row)?))
    }

    /// Each row that has a value, with its [cell](Self::cell), a column at a time.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize, u32)> {
        self.0.iter().enumerate().flat_map(move |(index, column)| {
            let answers = move |row: usize| index == 0 || self.cell(row).is_some_and(|(own, _)| own == index);
            column.cells().filter(move |&(row, _)| answers(row)).map(move |(row, code)| (row, index, code))
        })
    }
}

impl Store {
    pub fn field_columns(&self, batch: usize, attributes: &[u32]) -> Result<FieldColumns> {
        let columns = attributes.iter().filter_map(|&attribute| self.column(batch, attribute).transpose());
        columns.collect::<Result<_>>().map(FieldColumns)
    }
}

/// Holds the columns that a calculation needs, so that reading a value cannot fail.
pub(crate) struct FieldReader<'a> {
    store: &'a Store,
    fields: Vec<FieldRef>,
    /// For each field, the event types that can have it, which spares the others a look at the columns.
    types_with: Vec<FixedBitSet>,
    /// For each field that is read in place.
    labels: Vec<Option<&'a LabelColumn>>,
    /// For the others: by batch, then by field. Empty for the batches that are not wanted.
    columns: Vec<Vec<FieldColumns>>,
}

impl<'a> FieldReader<'a> {
    /// Loads `fields` for the batches that hold `events`. Other events will seem to have no attributes.
    pub fn load(store: &'a Store, fields: Vec<FieldRef>, events: impl Iterator<Item = Position>) -> Result<Self> {
        let labels = Vec::from_iter(fields.iter().map(|field| store.typed_labels(&field.field)));
        let mut wanted = vec![false; store.batches.len()];
        if fields.iter().zip(&labels).any(|(own, labels)| labels.is_none() && matches!(own.field, Field::Attribute(_)))
        {
            let (mut current, mut unwanted) = (0..0, wanted.len());
            for event in events {
                if !current.contains(&event) {
                    let batch = store.locate(event).0;
                    unwanted -= usize::from(!std::mem::replace(&mut wanted[batch], true));
                    if unwanted == 0 {
                        break;
                    }
                    current = store.batches[batch].positions.clone();
                }
            }
        }
        let load_batch = |(batch, &is_wanted): (usize, &bool)| {
            let load_field = |(field, labels): (&FieldRef, &Option<_>)| match &field.field {
                Field::Attribute(attributes) if labels.is_none() => store.field_columns(batch, attributes),
                _ => Ok(FieldColumns::default()),
            };
            fields.iter().zip(&labels).filter(|_| is_wanted).map(load_field).collect()
        };
        let used = wanted.iter().rposition(|is_wanted| *is_wanted).map_or(0, |last| last + 1);
        let columns = wanted[..used].iter().enumerate().par_map(load_batch).collect::<Result<_>>()?;
        let types_with = |field: &FieldRef| {
            let has = |own: &[u32]| match &field.field {
                Field::Attribute(attributes) => {
                    let is_derived =
                        |one| store.catalog.stands_for(one).is_some() || store.catalog.built_in(one).is_some();
                    attributes.iter().any(|&one| own.contains(&one) || is_derived(one))
                }
                Field::Type | Field::Time => true,
            };
            let types = store.catalog.attributes_of_type.iter().enumerate();
            types
                .filter(|(number, own)| field.applies_to(*number as u32) && has(own))
                .map(|(number, _)| number)
                .collect()
        };
        Ok(Self { store, types_with: fields.iter().map(types_with).collect(), fields, labels, columns })
    }

    /// Loads `fields` for every event.
    pub fn load_all(store: &'a Store, fields: Vec<FieldRef>) -> Result<Self> {
        Self::load(store, fields, store.batches.iter().map(|batch| batch.positions.start))
    }

    fn attribute(&self, field: usize, event: Position) -> Option<Value<'_>> {
        let (batch, row) = self.store.locate(event);
        let columns = self.columns.get(batch)?.get(field)?;
        let (index, code) = columns.cell(row)?;
        Some(columns.0[index].value(code))
    }
}

impl EventData for FieldReader<'_> {
    #[inline]
    fn event_type(&self, event: Position) -> u32 {
        self.store.types.at(event as usize)
    }

    fn time(&self, event: Position) -> Option<Time> {
        self.store.time(event).get()
    }

    fn end(&self, event: Position) -> Option<Time> {
        self.store.end(event).get()
    }

    fn event_types(&self, events: &[Position]) -> Vec<u32> {
        self.store.types_of(events)
    }

    #[inline]
    fn may_have(&self, field: usize, event_type: u32) -> bool {
        self.types_with[field].contains(event_type as usize)
    }

    #[inline]
    fn labels(&self, field: usize) -> Option<&LabelColumn> {
        self.labels[field]
    }

    #[inline]
    fn field_of(&self, field: usize, event: Position, event_type: u32) -> Value<'_> {
        match (&self.fields[field].field, self.labels[field]) {
            _ if !self.may_have(field, event_type) => Value::Null,
            (Field::Type, _) => self.store.catalog.types.get(event_type).into(),
            (Field::Time, _) => self.time(event).into(),
            (Field::Attribute(_), Some(labels)) => labels.value_of(event),
            (Field::Attribute(_), None) => self.attribute(field, event).unwrap_or_default(),
        }
    }
}
