//! Changes as JSON lines.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use super::Outlet;
use crate::error::{Error, Result};
use crate::event::{Time, Value};
use crate::stream::{RowChange, Update};

type Row = Map<String, serde_json::Value>;

#[derive(Deserialize, Serialize)]
#[serde(tag = "change", rename_all = "lowercase")]
enum Change {
    Insert { row: Row },
    Delete { row: Row },
    Retract { row: Row, end: serde_json::Value },
    Watermark { time: String },
}

#[derive(Deserialize, Serialize)]
struct Line {
    table: String,
    #[serde(flatten)]
    change: Change,
}

pub(super) struct Lines {
    path: PathBuf,
    out: BufWriter<Box<dyn Write + Send>>,
    /// For each table, the rows that the earlier lines of the file add up to, with how many of each.
    earlier: HashMap<String, HashMap<String, (Row, i64)>>,
    watermarks: HashMap<String, Time>,
}

impl Lines {
    pub fn new(path: &Path, out: Box<dyn Write + Send>) -> Self {
        Self {
            path: path.to_owned(),
            out: BufWriter::new(out),
            earlier: HashMap::default(),
            watermarks: HashMap::default(),
        }
    }

    pub fn continuing(path: &Path) -> Result<Self> {
        let open = || File::options().read(true).append(true).create(true).open(path).map_err(Error::io("write", path));
        let (mut lines, mut input) = (Self::new(path, Box::new(open()?)), BufReader::new(open()?));
        let (mut text, mut length) = (Vec::new(), 0);
        for number in 1.. {
            text.clear();
            input.read_until(b'\n', &mut text).map_err(Error::io("read", path))?;
            // A crash can leave half a line, whose change is then written anew.
            if !text.ends_with(b"\n") && text.iter().zip(br#"{"table":"#).all(|(found, own)| found == own) {
                break;
            }
            let refusal = |_| {
                Error::input(
                    &path.display().to_string(),
                    Some(number),
                    "this is not a line that a sink has written. Choose a new file",
                )
            };
            lines.recall(serde_json::from_slice(&text).map_err(refusal)?);
            length += text.len() as u64;
        }
        File::options()
            .write(true)
            .open(path)
            .and_then(|file| file.set_len(length))
            .map_err(Error::io("write", path))?;
        Ok(lines)
    }

    fn recall(&mut self, Line { table, change }: Line) {
        let rows = self.earlier.entry(table).or_default();
        let mut count = |row: Row, weight: i64| {
            let text = json!(row).to_string();
            let (_, count) = rows.entry(text.clone()).or_insert((row, 0));
            *count += weight;
            if *count == 0 {
                rows.remove(&text);
            }
        };
        match change {
            Change::Insert { row } => count(row, 1),
            Change::Delete { row } => count(row, -1),
            Change::Retract { mut row, end } => {
                count(row.clone(), -1);
                row.insert("end".into(), end);
                count(row, 1);
            }
            Change::Watermark { .. } => {}
        }
    }

    fn write_update(&mut self, Update { name, columns, is_whole, changes, watermark }: Update) -> io::Result<()> {
        let row_of = |values: Vec<Value<'_>>| -> Row {
            columns.iter().cloned().zip(values.iter().map(|value| json!(value))).collect()
        };
        let mut changes: Vec<Change> = changes
            .into_iter()
            .map(|change| match change {
                RowChange::Insert(values) => Change::Insert { row: row_of(values) },
                RowChange::Delete(values) => Change::Delete { row: row_of(values) },
                RowChange::Retract(values, end) => Change::Retract { row: row_of(values), end: json!(end) },
            })
            .collect();
        if let Some(mut earlier) = is_whole.then(|| self.earlier.remove(&name)).flatten() {
            let mut is_written = |row: &Row| {
                earlier
                    .get_mut(&json!(row).to_string())
                    .filter(|(_, count)| *count > 0)
                    .map(|(_, count)| *count -= 1)
                    .is_some()
            };
            changes.retain(|change| !matches!(change, Change::Insert { row } if is_written(row)));
            let outdated =
                earlier.into_values().flat_map(|(row, count)| std::iter::repeat_n(row, count.max(0) as usize));
            changes.splice(..0, outdated.map(|row| Change::Delete { row }));
        }
        let has_moved = |time: &Time| self.watermarks.insert(name.clone(), *time) != Some(*time);
        changes.extend(watermark.filter(has_moved).map(|time| Change::Watermark { time: time.to_string() }));
        for change in changes {
            serde_json::to_writer(&mut self.out, &Line { table: name.clone(), change })?;
            self.out.write_all(b"\n")?;
        }
        self.out.flush()
    }
}

impl Outlet for Lines {
    fn write(&mut self, updates: Vec<Update>) -> Result<()> {
        updates.into_iter().try_for_each(|update| self.write_update(update)).map_err(Error::io("write", &self.path))
    }
}
