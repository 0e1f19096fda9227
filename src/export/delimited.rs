//! CSV and TSV.

use std::borrow::Cow;
use std::io;

use super::{Out, PAGE_ROWS, Rows};
use crate::error::Result;
use crate::event::{Entry, Value};
use crate::format::exported::is_json_cell;
use crate::format::formula_guard::needs_guard;
use crate::progress::Progress;

pub(super) struct Delimited {
    pub delimiter: u8,
    /// Leaves out the apostrophe that keeps a spreadsheet from running text.
    pub raw: bool,
    /// Writes text so that an import cannot take it for anything else; see `format::exported`.
    pub marks_text: bool,
}

/// Whether the file should begin with a byte-order mark, without which Excel reads UTF-8 as Windows-1252.
pub(super) fn needs_mark(rows: &impl Rows) -> Result<bool> {
    let is_ascii = |page: Vec<super::Row>| page.iter().flatten().all(|cell| cell.to_text().is_ascii());
    Ok(!(rows.names().iter().all(|name| name.is_ascii())
        && rows.count() <= PAGE_ROWS
        && is_ascii(rows.page(0..rows.count())?)))
}

impl Delimited {
    // Not the `csv` crate's writer, which cannot be told to quote one cell and not another.
    pub fn write(&self, out: Out<'_>, rows: &impl Rows, progress: &Progress) -> io::Result<()> {
        let mut write_row = |row: &[Value<'_>]| {
            for (index, cell) in row.iter().enumerate() {
                out.write_all(&[self.delimiter][..index.min(1)])?;
                let (text, is_marked) = self.text_of(cell);
                let is_blank_line = row.len() == 1 && text.is_empty();
                if is_marked || is_blank_line || text.contains([char::from(self.delimiter), '"', '\n', '\r']) {
                    write!(out, "\"{}\"", text.replace('"', "\"\""))?;
                } else {
                    out.write_all(text.as_bytes())?;
                }
            }
            out.write_all(b"\n")
        };
        write_row(&rows.names().into_iter().map(Value::from).collect::<Vec<_>>())?;
        rows.each_row(progress, |row| write_row(row))
    }

    /// Also whether it needs quotes in order to stay text.
    fn text_of<'a>(&self, cell: &'a Value<'_>) -> (Cow<'a, str>, bool) {
        match cell {
            Value::Text(text) if !self.raw && needs_guard(text) => (format!("'{text}").into(), self.marks_text),
            Value::Text(text) if self.marks_text && is_json_cell(text) => {
                (serde_json::Value::from(&**text).to_string().into(), true)
            }
            Value::Text(text) if self.marks_text => {
                let is_like_a_number = Entry::infer(text) != Entry::Text || text.parse::<f64>().is_ok();
                (Cow::Borrowed(&**text), is_like_a_number || text.is_empty() || text.trim() != text)
            }
            other => (other.to_text(), false),
        }
    }
}
