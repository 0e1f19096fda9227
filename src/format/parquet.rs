//! Parquet files, a row at a time.

use foldhash::HashMap;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::Type;

use super::lake::DERIVED_COLUMNS;
use super::pump::Pump;
use super::records::text_or_hex;
use super::{Notation, Records, Source};
use crate::error::Error;
use crate::event::{MICROS_PER_DAY, Time};
use crate::progress::Progress;

/// Whether the file's first column has this name.
pub(super) fn begins_with(source: &Source, name: &str) -> bool {
    let file = source.open_file().ok().and_then(|file| SerializedFileReader::new(file).ok());
    file.is_some_and(|file| {
        file.metadata().file_metadata().schema_descr().columns().first().is_some_and(|first| first.name() == name)
    })
}

pub(super) fn reader(source: &Source, progress: &Progress, stage: &str) -> Pump {
    let (name, stage) = (source.name(), format!("{stage} {}", source.short_name()));
    let (source, progress) = (source.clone(), progress.clone());
    Pump::start(name, move |outlet| {
        let damaged = |row: Option<u64>, error| {
            Error::input(
                source.name(),
                row,
                format!("this Parquet file is cut off or damaged ({error}). Get a sound copy of it"),
            )
        };
        let file = SerializedFileReader::new(source.open_file()?).map_err(|error| damaged(None, error))?;
        let metadata = file.metadata().file_metadata();
        let sizes = Vec::from_iter(file.metadata().row_groups().iter().map(|group| group.num_rows() as u64));
        let is_wanted = |group: &usize| source.row_groups.as_ref().is_none_or(|wanted| wanted.contains(group));
        progress.begin(stage, (0..sizes.len()).filter(is_wanted).map(|group| sizes[group]).sum());
        let logical_types = metadata.schema_descr().columns().iter().filter_map(|column| {
            // Lists are stored under two levels that rows do not show.
            let path = column.path().string().replace(".list.element", "").replace(".list.item", "");
            Some((path, column.logical_type_ref()?.clone()))
        });
        let mut flattener = Flattener { logical_types: logical_types.collect(), path: String::new() };
        let (unread, mut read): (Vec<_>, Vec<_>) =
            metadata.schema().get_fields().iter().cloned().partition(|column| has_intervals(column));
        for column in unread {
            let name = column.name();
            outlet.records.warn(format!("the column `{name}` holds intervals, and was left out. Export it as seconds"));
        }
        let derived = derived_columns(metadata);
        read.retain(|column| !derived.iter().any(|name| name == column.name()));
        let columns = Type::group_type_builder(metadata.schema().name()).with_fields(read).build();
        let columns = columns.map_err(|error| damaged(None, error))?;
        for index in (0..sizes.len()).filter(is_wanted) {
            let first = sizes[..index].iter().sum::<u64>() + 1;
            let group = file.get_row_group(index).map_err(|error| damaged(Some(first), error))?;
            let rows = group.get_row_iter(Some(columns.clone())).map_err(|error| damaged(Some(first), error))?;
            for (number, row) in (first..).zip(rows) {
                for (name, field) in row.map_err(|error| damaged(Some(number), error))?.get_column_iter() {
                    flattener.push_named(&mut outlet.records, name, field, false);
                }
                outlet.records.accept(number);
                progress.advance(1);
                outlet.flow()?;
            }
        }
        Ok(())
    })
}

/// Those that an export to a lake has added to the events.
fn derived_columns(metadata: &FileMetaData) -> Vec<String> {
    let note = metadata.key_value_metadata().into_iter().flatten().find(|note| note.key == DERIVED_COLUMNS);
    note.and_then(|note| serde_json::from_str(note.value.as_ref()?).ok()).unwrap_or_default()
}

/// The row interface cannot give those.
fn has_intervals(column: &Type) -> bool {
    column.get_basic_info().converted_type() == ConvertedType::INTERVAL
        || (column.is_group() && column.get_fields().iter().any(|inner| has_intervals(inner)))
}

fn uuid(bytes: &[u8; 16]) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(*bytes));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

struct Flattener {
    /// What the row interface does not tell about a column.
    logical_types: HashMap<String, LogicalType>,
    path: String,
}

impl Flattener {
    fn push_named(&mut self, records: &mut Records, name: &str, field: &Field, in_list: bool) {
        let parent = self.path.len();
        self.path.extend([if parent > 0 { "." } else { "" }, name]);
        self.push(records, field, in_list);
        self.path.truncate(parent);
    }

    fn push(&mut self, records: &mut Records, field: &Field, in_list: bool) {
        let logical_type = || self.logical_types.get(&self.path);
        let time = |micros: i64, is_utc: bool| {
            let text = Time::from_micros(micros).map_or(micros.to_string(), |time| time.to_string());
            (if is_utc { text } else { text.trim_end_matches('Z').to_owned() }, Notation::Text)
        };
        let is_utc = || !matches!(logical_type(), Some(LogicalType::Timestamp(kind)) if !kind.is_adjusted_to_u_t_c);
        let (text, notation) = match field {
            Field::Group(row) => {
                return row.get_column_iter().for_each(|(name, field)| self.push_named(records, name, field, in_list));
            }
            Field::ListInternal(list) => {
                return list.elements().iter().for_each(|element| self.push(records, element, true));
            }
            Field::MapInternal(map) => {
                return map.entries().iter().for_each(|(key, value)| {
                    self.push_named(records, key.to_string().trim_matches('"'), value, in_list)
                });
            }
            Field::Str(text) => return records.push(&self.path, text, Notation::Text, in_list),
            Field::Null => (String::new(), Notation::Blank),
            // pandas writes NaN for a missing number.
            Field::Double(number) if number.is_nan() => (String::new(), Notation::Blank),
            Field::Float(number) if number.is_nan() => (String::new(), Notation::Blank),
            Field::Double(number) => (number.to_string(), Notation::Literal),
            Field::Float(number) => (number.to_string(), Notation::Literal),
            Field::Bytes(bytes) => match (logical_type(), bytes.data().try_into()) {
                (Some(LogicalType::Uuid), Ok(bytes)) => (uuid(bytes), Notation::Text),
                _ => (text_or_hex(bytes.data()).into_owned(), Notation::Text),
            },
            // With a scale of 0, the library writes `100.`.
            Field::Decimal(_) => (field.to_string().trim_end_matches('.').to_owned(), Notation::Literal),
            Field::Date(days) => (
                time(i64::from(*days).saturating_mul(MICROS_PER_DAY), false).0.replace("T00:00:00", ""),
                Notation::Text,
            ),
            Field::TimestampMillis(millis) => time(millis.saturating_mul(1000), is_utc()),
            Field::TimestampMicros(micros) => time(*micros, is_utc()),
            Field::Long(number) => match logical_type() {
                Some(LogicalType::Timestamp(kind)) if kind.unit == TimeUnit::NANOS => {
                    time(number.div_euclid(1000), is_utc())
                }
                Some(LogicalType::Time(_)) => (Field::TimeMicros(number / 1000).to_string(), Notation::Text),
                _ => (number.to_string(), Notation::Literal),
            },
            other => (other.to_string(), Notation::Literal),
        };
        records.push(&self.path, &text, notation, in_list);
    }
}
