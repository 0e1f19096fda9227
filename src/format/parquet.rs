//! Parquet files, a row at a time.

use foldhash::HashMap;
use parquet::basic::{LogicalType, TimeUnit};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

use super::pump::Pump;
use super::{Notation, Records, Source};
use crate::error::Error;
use crate::event::{MICROS_PER_DAY, Time};
use crate::progress::Progress;

/// What the row interface does not tell about a column of timestamps.
#[derive(Clone, Copy)]
struct Clock {
    is_utc: bool,
    is_in_nanoseconds: bool,
}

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
        progress.begin(stage, metadata.num_rows() as u64);
        let clocks = metadata.schema_descr().columns().iter().filter_map(|column| {
            let LogicalType::Timestamp(kind) = column.logical_type_ref()? else { return None };
            // Lists are stored under two levels that rows do not show.
            let path = column.path().string().replace(".list.element", "").replace(".list.item", "");
            Some((path, Clock { is_utc: kind.is_adjusted_to_u_t_c, is_in_nanoseconds: kind.unit == TimeUnit::NANOS }))
        });
        let mut flattener = Flattener { clocks: clocks.collect(), path: String::new() };
        for (number, row) in (1..).zip(file) {
            for (name, field) in row.map_err(|error| damaged(Some(number), error))?.get_column_iter() {
                flattener.push_named(&mut outlet.records, name, field, false);
            }
            outlet.records.accept(number);
            progress.advance(1);
            outlet.flow()?;
        }
        Ok(())
    })
}

struct Flattener {
    clocks: HashMap<String, Clock>,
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
        let clock = || self.clocks.get(&self.path).copied();
        let time = |micros: i64, is_utc: bool| {
            let text = Time::from_micros(micros).map_or(micros.to_string(), |time| time.to_string());
            (if is_utc { text } else { text.trim_end_matches('Z').to_owned() }, Notation::Text)
        };
        let is_utc = || clock().is_none_or(|clock| clock.is_utc);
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
            Field::Bytes(bytes) => (
                bytes
                    .as_utf8()
                    .map_or_else(|_| bytes.data().iter().map(|byte| format!("{byte:02x}")).collect(), str::to_owned),
                Notation::Text,
            ),
            Field::Date(days) => (
                time(i64::from(*days).saturating_mul(MICROS_PER_DAY), false).0.replace("T00:00:00", ""),
                Notation::Text,
            ),
            Field::TimestampMillis(millis) => time(millis.saturating_mul(1000), is_utc()),
            Field::TimestampMicros(micros) => time(*micros, is_utc()),
            Field::Long(nanos) if clock().is_some_and(|clock| clock.is_in_nanoseconds) => {
                time(nanos.div_euclid(1000), is_utc())
            }
            other => (other.to_string(), Notation::Literal),
        };
        records.push(&self.path, &text, notation, in_list);
    }
}
