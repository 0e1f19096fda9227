//! The first rows of sources, in memory, from which proposals are made and previews drawn.

use super::account::time_warnings;
use super::bundle::is_log;
use super::interpret::{Interpreter, TimeTally};
use super::reinterpret::StoredRows;
use super::survey::Surveyed;
use super::{BATCH_RECORDS, chunks};
use crate::error::Result;
use crate::event::Reading;
use crate::format::exported;
use crate::model::Shape;
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::store::{RowBatch, SourceRow, Store};
use crate::warning::Warning;
use crate::wording::counted;

/// Keys of two tables meet only if enough of both is seen. A log need only show which ids it has.
const MOST_TABLE_ROWS: usize = 2 << 20;
const MOST_LOG_RECORDS: usize = 1 << 16;
const FEWEST_RECORDS: usize = 1 << 8;
const TABLE_FORMATS: [&str; 6] = ["csv", "xlsx", "xls", "ods", "parquet", "sqlite"];

/// The beginning of one source.
pub(crate) struct SampledSource {
    /// As it is stored, or would be.
    pub source: SourceRow,
    pub rows: Vec<RowBatch>,
    pub is_whole: bool,
    pub is_stored: bool,
    /// The names of its fields, in the order of the file.
    pub fields: Vec<String>,
    times: TimeTally,
    remarks: Vec<Warning>,
}

/// Whether its records may be rows of a business table, as opposed to a log that names its own time and type.
fn is_table(reading: &Reading) -> bool {
    let is_open = reading.standard.time_field.is_none() && reading.standard.sets.is_empty();
    // An export holds events already, whatever other dates they have.
    let is_export = reading.standard.time_field.as_deref() == Some(exported::TIME);
    (TABLE_FORMATS.contains(&reading.format.as_str()) && !is_export)
        || (is_open && reading.format == "json" && !is_log(reading))
}

/// How many records to take from each of these sources. A lone table has nothing to meet.
fn allowances<'a>(readings: impl Iterator<Item = &'a Reading> + Clone) -> impl Iterator<Item = usize> {
    let (tables, logs): (Vec<_>, Vec<_>) = readings.clone().partition(|reading| is_table(reading));
    let first = readings.clone().next().map(|any| any.signature);
    let has_several = readings.clone().any(|own| Some(own.signature) != first);
    readings.map(move |reading| {
        match is_table(reading) {
            true if has_several => MOST_TABLE_ROWS / tables.len().min(4).max(tables.len() / 8),
            true => MOST_LOG_RECORDS / tables.len(),
            false => MOST_LOG_RECORDS / logs.len(),
        }
        .max(FEWEST_RECORDS)
    })
}

impl SampledSource {
    pub fn is_table(&self) -> bool {
        is_table(&self.source.reading)
    }

    pub fn len(&self) -> usize {
        self.rows.iter().map(|rows| rows.batch.len()).sum()
    }

    /// What an import would say about these records.
    pub fn warnings(&self, surveyed: &Surveyed, shape: Option<&Shape>) -> Vec<Warning> {
        [surveyed.warnings.clone(), self.remarks.clone(), time_warnings(self.times.clone(), surveyed, shape)].concat()
    }
}

/// `first_id` is the number that the first would get in the archive.
pub(crate) fn sample_files(sources: &[Surveyed], first_id: i64, progress: &Progress) -> Result<Vec<SampledSource>> {
    let most: Vec<usize> = allowances(sources.iter().map(|source| &source.reading)).collect();
    progress.begin("Looking for steps and keys", 0);
    let sample =
        |(number, source): (usize, &Surveyed)| sample_file(source, first_id + number as i64, most[number], progress);
    sources.iter().enumerate().par_map(sample).collect()
}

pub(super) fn sample_file(surveyed: &Surveyed, id: i64, most: usize, progress: &Progress) -> Result<SampledSource> {
    let (name, reading) = (surveyed.detected.source.name().to_owned(), surveyed.reading.clone());
    let mut interpreter = Interpreter::new(&surveyed.reading, id)?;
    let (mut rows, mut remarks, mut read, mut rejected) = (Vec::new(), Vec::new(), 0, Vec::new());
    // A fault in the file only ends the look. The import meets it again, and reports it.
    for records in chunks(surveyed.open(&Progress::default(), "")?, most.min(BATCH_RECORDS)).map_while(Result::ok) {
        progress.check()?;
        let (accepted, refused): (Vec<_>, Vec<_>) = records.iter().partition(|record| record.rejection().is_none());
        rejected.extend(refused.iter().filter_map(|record| Some((record.line(), record.rejection()?.0.clone()))));
        let (batch, provenance) = interpreter.batch(&records, &accepted);
        rows.extend((batch.len() > 0).then_some(RowBatch { batch, provenance }));
        remarks.extend(records.warnings.iter().take(2).cloned());
        read += records.len();
        if read >= most {
            break;
        }
    }
    remarks.dedup();
    remarks.extend(rejected.first().map(|(line, reason)| {
        format!("{} would be rejected, first on line {line}: {reason}", counted(rejected.len() as u64, "record")).into()
    }));
    let source = SourceRow { id, name, lineage: id, reading, ..SourceRow::default() };
    let (fields, times) = (surveyed.fields.clone(), interpreter.tally);
    Ok(SampledSource { source, rows, is_whole: read < most, is_stored: false, fields, times, remarks })
}

/// The stored sources that are tables.
pub(crate) fn sample_store(store: &Store, progress: &Progress) -> Result<Vec<SampledSource>> {
    let tables = Vec::from_iter(store.sources.iter().filter(|source| is_table(&source.reading)));
    let mut sampled = Vec::new();
    for (source, most) in tables.iter().zip(allowances(tables.iter().map(|source| &source.reading))) {
        progress.check()?;
        let stored = StoredRows::of(store, source)?;
        let read = stored
            .iter()
            .take(most.div_ceil(BATCH_RECORDS).max(16 / tables.len()).max(1))
            .par_map(|own| own.read(store));
        let rows: Vec<RowBatch> = read.collect::<Result<_>>()?;
        let Some(RowBatch { batch, provenance }) = rows.first() else { continue };
        let consumed = provenance.consumed.iter().map(|(name, _)| name.as_str()).filter(|name| !name.is_empty());
        let fields: crate::event::Interner = {
            // The store forgets where the time and the type stood. After the first column is the likeliest place.
            batch.column_names().take(1).chain(consumed).chain(batch.column_names()).collect()
        };
        sampled.push(SampledSource {
            source: (*source).clone(),
            is_whole: rows.len() == stored.len(),
            is_stored: true,
            fields: fields.iter().map(str::to_owned).collect(),
            rows,
            times: TimeTally::default(),
            remarks: Vec::new(),
        });
    }
    Ok(sampled)
}
