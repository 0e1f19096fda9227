//! Tables in each of their formats.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use super::delimited::Delimited;
use super::{Out, Row, Rows, format_named, parquet, shape, sqlite, workbook, write_file};
use crate::error::{Error, Result};
use crate::event::Value;
use crate::progress::Progress;
use crate::report::{Scale, Table};
use crate::wording::grouped;

const MOST_COPIED_ROWS: usize = 100_000;
/// A column is known to hold spans by its scale, or by so many first rows.
const ROWS_TELLING_SPANS: usize = 1000;

/// A file format for tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableFormat {
    /// A workbook, with a second sheet that records the query.
    Xlsx,
    /// Commas between cells.
    Csv,
    /// Tabs between cells.
    Tsv,
    /// `{"columns": […], "rows": [[…]]}`.
    Json,
    /// A GitHub-flavoured table.
    Markdown,
    /// Typed columns.
    Parquet,
    /// A database with the tables `report` and `query`.
    Sqlite,
}

impl TableFormat {
    /// Each format with its file extension.
    pub const ALL: &[(Self, &str)] = &[
        (Self::Xlsx, "xlsx"),
        (Self::Csv, "csv"),
        (Self::Tsv, "tsv"),
        (Self::Json, "json"),
        (Self::Markdown, "md"),
        (Self::Parquet, "parquet"),
        (Self::Sqlite, "sqlite"),
    ];

    /// The format that the extension of `path` stands for.
    pub fn of_path(path: &Path) -> Result<Self> {
        format_named(path, &path.to_string_lossy(), "a table", Self::ALL)
    }

    /// Whether its cells show their units. The others hold bare numbers, for programs to read.
    pub(crate) fn shows_units(self) -> bool {
        matches!(self, Self::Xlsx | Self::Markdown)
    }
}

impl Rows for Table {
    fn names(&self) -> Vec<String> {
        self.columns().iter().map(|column| column.name.clone()).collect()
    }

    fn count(&self) -> usize {
        self.row_count()
    }

    fn page(&self, rows: Range<usize>) -> Result<Vec<Row>> {
        self.rows(rows)
    }
}

impl Table {
    /// Writes all rows to a file, in the format of its extension. A failure leaves an older file as it was.
    ///
    /// Unless `raw`, text that a spreadsheet would run gets a leading apostrophe in CSV and TSV.
    pub fn save(&self, path: &Path, raw: bool, progress: &Progress) -> Result<()> {
        let format = TableFormat::of_path(path)?;
        let needs_mark = matches!(format, TableFormat::Csv | TableFormat::Tsv) && super::delimited::needs_mark(self)?;
        write_file(path, progress, |out| {
            out.write_all(if needs_mark { "\u{feff}".as_bytes() } else { b"" })?;
            self.write(out, format, raw, progress)
        })
    }

    /// For each column, the unit of its numbers as a file holds them. A span is in seconds, whatever the screen shows.
    fn units(&self) -> Result<Vec<Option<&str>>> {
        let first_rows = self.rows(0..ROWS_TELLING_SPANS)?;
        let has_spans = |index: usize| first_rows.iter().any(|row| matches!(row[index], Value::Span(_)));
        let units = self.columns().iter().enumerate().map(|(index, column)| match &column.scale {
            scale if *scale == Scale::Span || has_spans(index) => Some("seconds"),
            Scale::Unit(unit) => Some(unit.as_str()),
            _ => None,
        });
        Ok(units.collect())
    }

    /// Such as "avg(duration) is in seconds", for a format that does not [show units](TableFormat::shows_units).
    pub(crate) fn unit_note(&self) -> Result<Option<String>> {
        let with_units = self.columns().iter().zip(self.units()?);
        let parts: Vec<String> =
            with_units.filter_map(|(column, unit)| Some(format!("{} is in {}", column.name, unit?))).collect();
        Ok((!parts.is_empty()).then(|| parts.join("; ")))
    }

    /// All rows with tabs between the cells, which is what spreadsheets take from the clipboard.
    pub fn clipboard_text(&self, progress: &Progress) -> Result<String> {
        if self.row_count() > MOST_COPIED_ROWS {
            let [rows, most] = [self.row_count(), MOST_COPIED_ROWS].map(|count| grouped(count as u64));
            return Err(Error::Request(format!(
                "the table has {rows} rows, and the clipboard takes {most}. Export it to a file"
            )));
        }
        let mut bytes = Vec::new();
        self.write(&mut bytes, TableFormat::Tsv, false, progress).map_err(|error| Error::Request(error.to_string()))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Writes all rows to a stream. See [`save`](Self::save) for `raw`.
    pub fn write(
        &self,
        out: &mut (dyn Write + Send),
        format: TableFormat,
        raw: bool,
        progress: &Progress,
    ) -> io::Result<()> {
        match format {
            TableFormat::Csv => Delimited { delimiter: b',', raw, marks_text: false }.write(out, self, progress),
            TableFormat::Tsv => Delimited { delimiter: b'\t', raw, marks_text: false }.write(out, self, progress),
            TableFormat::Json => self.write_json(out, progress),
            TableFormat::Markdown => self.write_markdown(out, progress),
            TableFormat::Xlsx => workbook::write(out, self, progress),
            TableFormat::Parquet => parquet::write(out, self, &shape::of_columns(self, progress)?, progress),
            TableFormat::Sqlite => sqlite::write(out, self, progress),
        }
    }

    fn write_json(&self, out: Out<'_>, progress: &Progress) -> io::Result<()> {
        write!(out, "{{\"columns\": {}, \"rows\": [", serde_json::to_string(&self.names())?)?;
        let mut separator = "";
        self.each_row(progress, |row| {
            write!(out, "{}\n  {}", std::mem::replace(&mut separator, ","), serde_json::to_string(row)?)
        })?;
        writeln!(out, "\n]}}")
    }

    fn write_markdown(&self, out: Out<'_>, progress: &Progress) -> io::Result<()> {
        let line =
            |row: &[Value<'_>]| row.iter().map(|cell| format!("| {} ", markdown_text(cell))).collect::<String>() + "|";
        let heading =
            |(name, unit): (String, Option<&str>)| unit.map_or(name.clone(), |unit| format!("{name} ({unit})")).into();
        let headings: Vec<Value<'_>> =
            self.names().into_iter().zip(self.units().map_err(io::Error::other)?).map(heading).collect();
        writeln!(out, "{}\n{}|", line(&headings), "| --- ".repeat(headings.len()))?;
        self.each_row(progress, |row| writeln!(out, "{}", line(row)))
    }
}

pub(crate) fn markdown_text(cell: &Value<'_>) -> String {
    let escaped = |c: char| match c {
        '\n' => "<br>".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' => format!("\\{c}"),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    cell.to_text().chars().map(escaped).collect()
}
