//! Reads stored rows again, without their file.

use super::interpret::{Interpreter, TimeTally};
use super::shape::strip;
use crate::error::Result;
use crate::event::{Column, Kind, NumberStyle, Reading};
use crate::format::{Notation, Records};
use crate::store::{RowBatch, RowKind, SourceRow, Store};

/// Where a run of a source's records lies.
#[derive(Clone, Copy)]
pub(crate) enum StoredRows {
    /// In the batch of events with this number.
    Events(usize),
    /// In the batch of rows with this id.
    Kept(i64),
}

impl StoredRows {
    /// In the order of the file. Events that share a batch with another source's are passed over.
    pub fn of(store: &Store, source: &SourceRow) -> Result<Vec<Self>> {
        if source.has_rows() {
            return Ok(store.row_batches(source.id, RowKind::Shaped)?.into_iter().map(Self::Kept).collect());
        }
        let own = (0..store.batches.len()).filter(|&batch| store.batches[batch].source == Some(source.id));
        Ok(own.map(Self::Events).collect())
    }

    /// With nothing of the model on them.
    pub fn read(self, store: &Store) -> Result<RowBatch> {
        match self {
            Self::Kept(id) => store.read_rows(id),
            Self::Events(batch) => {
                let mut rows = RowBatch { batch: store.read_batch(batch)?, provenance: store.read_provenance(batch)? };
                strip(&mut rows);
                Ok(rows)
            }
        }
    }
}

/// The reading for records that come from the store, whose numbers are plain already.
pub(super) fn for_stored(reading: &Reading) -> Reading {
    let mut reading = reading.clone();
    reading.styles.values_mut().for_each(|style| style.numbers = NumberStyle::Plain);
    reading
}

/// The same records under another reading. `rows` have nothing of the model on them, and `tally` is of those before.
pub(super) fn reinterpreted(
    rows: &RowBatch,
    reading: &Reading,
    lineage: i64,
    tally: TimeTally,
) -> Result<(RowBatch, TimeTally)> {
    let (records, reading) = (records_of(rows), for_stored(reading));
    let mut interpreter = Interpreter::new(&reading, lineage)?;
    interpreter.tally = tally;
    let (batch, provenance) = interpreter.batch(&records, &records.iter().collect::<Vec<_>>());
    Ok((RowBatch { batch, provenance }, interpreter.tally))
}

/// The records from which a batch was made.
pub(super) fn records_of(RowBatch { batch, provenance }: &RowBatch) -> Records {
    let mut records = Records::default();
    let push = |records: &mut Records, name: &str, column: &Column, row: usize| {
        let Some(code) = column.code(row) else { return };
        for &scalar in column.scalars(&code) {
            let notation = match column.entry(scalar).kind() {
                _ if name.is_empty() => Notation::Label,
                Kind::Text | Kind::Time => Notation::Text,
                _ => Notation::Literal,
            };
            records.push(name, column.text(scalar), notation, scalar != code);
        }
    };
    for (row, &line) in provenance.lines.iter().enumerate() {
        provenance.consumed.iter().for_each(|(name, column)| push(&mut records, name, column, row));
        for &column in &batch.head.columns_of_type[batch.head.types[row] as usize] {
            push(&mut records, &batch.head.columns[column as usize].name, &batch.columns[column as usize], row);
        }
        batch
            .column_names()
            .zip(&batch.columns)
            .filter(|(_, column)| column.is_blank(row))
            .for_each(|(name, _)| records.push(name, "", Notation::Blank, false));
        records.accept(line);
    }
    records
}
