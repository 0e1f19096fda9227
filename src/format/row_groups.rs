//! What a Parquet file tells of its row groups without their rows being read.

use std::fs::File;

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::column::reader::ColumnReader;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::statistics::Statistics;
use parquet::schema::types::ColumnDescriptor;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Source, exported};
use crate::event::MICROS_PER_DAY;

/// The least and the greatest value of a column in one row group.
pub(crate) enum Extent {
    /// Microseconds since 1970.
    Instants([i64; 2]),
    /// The same on a clock whose zone the file does not tell.
    Clocks([i64; 2]),
    Integers([i64; 2]),
    /// In the order of their bytes, and perhaps cut short.
    Texts([String; 2]),
}

pub(crate) struct Footer(SerializedFileReader<File>);

impl Footer {
    /// `None` unless the source is a sound Parquet file.
    pub fn of(source: &Source) -> Option<Self> {
        SerializedFileReader::new(source.open_file().ok()?).ok().map(Self)
    }

    fn columns(&self) -> impl Iterator<Item = &ColumnDescriptor> {
        self.0.metadata().file_metadata().schema_descr().columns().iter().map(AsRef::as_ref)
    }

    /// The same for the files of one table.
    pub fn schema_digest(&self) -> u64 {
        self.columns().fold(0, |digest, column| xxh3_64_with_seed(format!("{column:?}").as_bytes(), digest))
    }

    pub fn group_count(&self) -> usize {
        self.0.num_row_groups()
    }

    pub fn column_count(&self) -> usize {
        self.columns().count()
    }

    /// The number of the column that gives the records this field.
    pub fn column_of(&self, field: &str) -> Option<usize> {
        let name = if field == exported::TIME { "time" } else { field };
        self.columns().position(|column| column.max_rep_level() == 0 && column.path().string() == name)
    }

    /// `None` if the file does not say.
    pub fn extent(&self, group: usize, column: usize) -> Option<Extent> {
        let chunk = self.0.metadata().row_group(group).columns().get(column)?;
        if chunk.column_type() == Physical::INT96 {
            return self.scan_old_timestamps(group, column);
        }
        let ends = match chunk.statistics()? {
            Statistics::Int32(own) => [*own.min_opt()?, *own.max_opt()?].map(i64::from),
            Statistics::Int64(own) => [*own.min_opt()?, *own.max_opt()?],
            Statistics::ByteArray(own) => {
                let [least, greatest] = [own.min_opt()?, own.max_opt()?].map(|end| end.as_utf8().map(str::to_owned));
                return Some(Extent::Texts([least.ok()?, greatest.ok()?]));
            }
            _ => return None,
        };
        let scaled = |factor: i64| ends.map(|end| end.saturating_mul(factor));
        let descriptor = chunk.column_descr();
        Some(match (descriptor.logical_type_ref(), descriptor.converted_type()) {
            (Some(LogicalType::Timestamp(kind)), _) => {
                let micros = match kind.unit {
                    TimeUnit::MILLIS => scaled(1000),
                    TimeUnit::MICROS => ends,
                    TimeUnit::NANOS => ends.map(|end| end.div_euclid(1000)),
                };
                if kind.is_adjusted_to_u_t_c { Extent::Instants(micros) } else { Extent::Clocks(micros) }
            }
            (_, ConvertedType::TIMESTAMP_MILLIS) => Extent::Instants(scaled(1000)),
            (_, ConvertedType::TIMESTAMP_MICROS) => Extent::Instants(ends),
            (_, ConvertedType::DATE) => Extent::Clocks(scaled(MICROS_PER_DAY)),
            (_, ConvertedType::NONE | ConvertedType::INT_32 | ConvertedType::INT_64) => Extent::Integers(ends),
            _ => return None,
        })
    }

    /// Spark's usual timestamps have no statistics, so that one column is read.
    fn scan_old_timestamps(&self, group: usize, column: usize) -> Option<Extent> {
        const ROWS_AT_ONCE: usize = 1 << 14;
        let group = self.0.get_row_group(group).ok()?;
        let ColumnReader::Int96ColumnReader(mut reader) = group.get_column_reader(column).ok()? else { return None };
        let [mut least, mut greatest] = [i64::MAX, i64::MIN];
        loop {
            let (mut levels, mut repeats, mut values) = (Vec::new(), Vec::new(), Vec::new());
            if reader.read_records(ROWS_AT_ONCE, Some(&mut levels), Some(&mut repeats), &mut values).ok()?.0 == 0 {
                // Rows give these times in milliseconds.
                return (least <= greatest).then(|| Extent::Instants([least.saturating_sub(1000), greatest]));
            }
            for micros in values.iter().map(|value| value.to_micros()) {
                (least, greatest) = (least.min(micros), greatest.max(micros));
            }
        }
    }
}
