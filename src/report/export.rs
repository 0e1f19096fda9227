//! Writes a table, a page at a time.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use super::Table;
use crate::error::{Error, Result};
use crate::event::Value;
use crate::files::{extension, replace_file};
use crate::format::formula_guard::needs_guard;
use crate::progress::Progress;

const PAGE_ROWS: usize = 1 << 14;

/// A file format for tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableFormat {
    /// Commas between cells.
    Csv,
    /// Tabs between cells.
    Tsv,
    /// `{"columns": […], "rows": [[…]]}`.
    Json,
    /// A GitHub-flavoured table.
    Markdown,
}

impl TableFormat {
    /// Each format with its file extension.
    pub const ALL: [(Self, &str); 4] =
        [(Self::Csv, "csv"), (Self::Tsv, "tsv"), (Self::Json, "json"), (Self::Markdown, "md")];

    /// The format that the extension of `path` stands for.
    pub fn of_path(path: &Path) -> Result<Self> {
        let wanted = extension(path);
        Self::ALL.iter().find(|(_, known)| *known == wanted).map(|(format, _)| *format).ok_or_else(|| {
            let choices = Self::ALL.map(|(_, extension)| format!(".{extension}")).join(", ");
            Error::input(
                &path.display().to_string(),
                None,
                format!("a table cannot be written in this format. End the name in one of {choices}"),
            )
        })
    }
}

impl Table {
    /// Writes all rows to a file, in the format of its extension. A failure leaves an older file as it was.
    ///
    /// Unless `raw`, text that a spreadsheet would run gets a leading apostrophe in CSV and TSV.
    pub fn save(&self, path: &Path, raw: bool, progress: &Progress) -> Result<()> {
        let format = TableFormat::of_path(path)?;
        let needs_mark = matches!(format, TableFormat::Csv | TableFormat::Tsv) && !self.is_surely_ascii()?;
        replace_file(path, |out| {
            // Without a byte-order mark, Excel reads UTF-8 as Windows-1252.
            out.write_all(if needs_mark { "\u{feff}".as_bytes() } else { b"" })?;
            self.write(out, format, raw, progress)
        })
        .map_err(|error| if progress.is_cancelled() { Error::Cancelled } else { error })
    }

    fn is_surely_ascii(&self) -> Result<bool> {
        let has_ascii_headings = self.columns().iter().all(|column| column.name.is_ascii());
        Ok(has_ascii_headings
            && self.row_count() <= PAGE_ROWS
            && self.rows(0..PAGE_ROWS)?.iter().flatten().all(|cell| cell.to_text().is_ascii()))
    }

    /// Writes all rows to a stream. See [`save`](Self::save) for `raw`.
    pub fn write(&self, out: &mut dyn Write, format: TableFormat, raw: bool, progress: &Progress) -> io::Result<()> {
        let headings: Vec<Value<'_>> = self.columns().iter().map(|column| column.name.as_str().into()).collect();
        match format {
            TableFormat::Csv | TableFormat::Tsv => {
                let mut writer = csv::WriterBuilder::new()
                    .delimiter(if format == TableFormat::Csv { b',' } else { b'\t' })
                    .from_writer(out);
                let mut write_row = |row: &[Value<'_>]| {
                    let written =
                        row.iter().try_for_each(|cell| writer.write_field(delimited_text(cell, raw).as_bytes()));
                    written.and_then(|()| writer.write_record(None::<&[u8]>)).map_err(|error| match error.into_kind() {
                        csv::ErrorKind::Io(error) => error,
                        other => io::Error::other(format!("{other:?}")),
                    })
                };
                write_row(&headings)?;
                self.each_row(progress, write_row)?;
                writer.flush()
            }
            TableFormat::Json => {
                write!(out, "{{\"columns\": {}, \"rows\": [", serde_json::to_string(&headings)?)?;
                let mut separator = "";
                self.each_row(progress, |row| {
                    write!(out, "{}\n  {}", std::mem::replace(&mut separator, ","), serde_json::to_string(row)?)
                })?;
                writeln!(out, "\n]}}")
            }
            TableFormat::Markdown => {
                let line = |row: &[Value<'_>]| {
                    row.iter().map(|cell| format!("| {} ", markdown_text(cell))).collect::<String>() + "|"
                };
                writeln!(out, "{}\n{}|", line(&headings), "| --- ".repeat(headings.len()))?;
                self.each_row(progress, |row| writeln!(out, "{}", line(row)))
            }
        }
    }

    fn each_row(&self, progress: &Progress, mut write: impl FnMut(&[Value<'_>]) -> io::Result<()>) -> io::Result<()> {
        progress.begin("Writing the table", self.row_count() as u64);
        for start in (0..self.row_count()).step_by(PAGE_ROWS) {
            let page = progress.check().and_then(|()| self.rows(start..start + PAGE_ROWS)).map_err(io::Error::other)?;
            page.iter().try_for_each(|row| write(row))?;
            progress.advance(page.len() as u64);
        }
        Ok(())
    }
}

fn delimited_text<'a>(cell: &'a Value<'_>, raw: bool) -> Cow<'a, str> {
    match cell {
        Value::Text(text) if !raw && needs_guard(text) => format!("'{text}").into(),
        other => other.to_text(),
    }
}

fn markdown_text(cell: &Value<'_>) -> String {
    let escaped = |c: char| match c {
        '\n' => "<br>".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' => format!("\\{c}"),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    cell.to_text().chars().map(escaped).collect()
}
