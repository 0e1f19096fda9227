//! Hive's partitions. A folder called `region=north` holds a column that its files leave out.

use percent_encoding::percent_decode_str;

use super::{RecordReader, Records};
use crate::error::Result;

pub(crate) const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

fn column(folder: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-%".contains(c));
    folder.split_once('=').filter(|(name, _)| is_name(name))
}

/// Hive writes `:` as `%3A`.
fn unescaped(text: &str) -> String {
    percent_decode_str(text).decode_utf8().unwrap_or(text.into()).into_owned()
}

/// The columns and values of the partition in which a file lies, the outermost first.
pub(crate) fn values_of(path: &str) -> Vec<(String, String)> {
    let value = |(name, value)| (unescaped(name), if value == NO_VALUE { String::new() } else { unescaped(value) });
    let mut values: Vec<_> = path.rsplit(['/', '\\']).skip(1).map_while(column).map(value).collect();
    values.reverse();
    values
}

/// Adds the values of a file's partition to each of its records.
pub(super) struct Partitioned {
    reader: Box<dyn RecordReader>,
    values: Vec<(String, String)>,
    read: Records,
}

impl Partitioned {
    /// `reader` itself, unless `path` lies in a partition.
    pub fn around(reader: Box<dyn RecordReader>, path: &str) -> Box<dyn RecordReader> {
        let values = values_of(path);
        if values.is_empty() { reader } else { Box::new(Self { reader, values, read: Records::default() }) }
    }
}

impl RecordReader for Partitioned {
    fn read(&mut self, records: &mut Records) -> Result<bool> {
        let outcome = self.reader.read(&mut self.read);
        records.append_with(&mut self.read, |records, record| {
            records.push_all(record);
            // Some writers keep the column in the files as well.
            for (name, value) in self.values.iter().filter(|(name, _)| record.field(name).is_none()) {
                records.push_untyped(name, value);
            }
        });
        outcome
    }
}
