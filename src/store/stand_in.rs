//! The values of an input field that became the type or the time of just some events.

use super::Store;
use crate::error::Result;
use crate::event::{Column, ColumnBuilder, Entry, Field, Position};

impl Store {
    /// The type or the time of those events in the batch that have it from the field `name`.
    pub(super) fn stand_in_column(&self, batch: usize, name: &str, field: &Field) -> Result<Column> {
        let (provenance, mut builder) = (self.read_provenance(batch)?, ColumnBuilder::default());
        let consumed = provenance.consumed.iter().find(|(own, _)| own == name);
        for (row, _) in consumed.into_iter().flat_map(|(_, column)| column.cells()) {
            let event = self.batches[batch].positions.start + row as Position;
            let code = match (field, self.time(event).get()) {
                (Field::Time, Some(time)) => builder.intern(&time.to_string(), 0, || Entry::Time(time.micros())),
                (Field::Time, None) => continue,
                _ => builder.intern(self.type_name(event), 0, || Entry::Text),
            };
            builder.push(row, code, false);
        }
        Ok(builder.finish())
    }
}
