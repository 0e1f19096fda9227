//! Tables whose header stands in a comment: `#Fields:` as the W3C defines it, and Zeek's `#fields`.

use std::borrow::Cow;

use super::table_rows::distinct_names;
use super::tape::Tape;
use super::{Notation, RecordReader, Records};
use crate::advice::Advice;
use crate::error::Result;

const NO_VALUE: [&str; 3] = ["", "-", "(empty)"];

/// Whether a list of fields is among the comments that open the text.
pub(super) fn is_w3c(head: &str) -> bool {
    let lines = head.split(['\n', '\r']).map(str::trim_start).filter(|line| !line.is_empty());
    lines.take_while(|line| line.starts_with('#')).any(|line| directive(line, "fields").is_some())
}

/// What follows `#Name:`, or `#name` and a tab.
fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let (own, rest) = line.strip_prefix('#')?.trim_start().split_once([':', '\t'])?;
    own.eq_ignore_ascii_case(name).then_some(rest.trim())
}

pub(super) struct W3cReader {
    tape: Tape,
    /// They change wherever a server was set up anew.
    names: Vec<String>,
    /// For each column, whether Zeek declares it a list.
    lists: Vec<bool>,
    /// Exchange parts names and values with commas.
    has_commas: bool,
}

impl W3cReader {
    pub fn new(tape: Tape) -> Self {
        Self { tape, names: Vec::new(), lists: Vec::new(), has_commas: false }
    }

    fn push_row(&self, line: &str, records: &mut Records) -> Result<(), String> {
        // CloudFront parts its names with spaces, and its values with tabs.
        let cells: Vec<Cow<'_, str>> = match (self.has_commas, line.contains('\t')) {
            (true, _) => quoted_cells(line, ','),
            (_, true) => line.split('\t').map(Cow::Borrowed).collect(),
            _ => quoted_cells(line.trim(), ' '),
        };
        if cells.len() != self.names.len() {
            return Err(format!(
                "this line has {} values, but `#Fields` names {}. {}",
                cells.len(),
                self.names.len(),
                Advice::MEND_AND_IMPORT
            ));
        }
        for (column, (name, cell)) in self.names.iter().zip(&cells).enumerate() {
            if NO_VALUE.contains(&cell.as_ref()) {
                records.push(name, "", Notation::Blank, false);
            } else if self.lists.get(column) == Some(&true) {
                cell.split(',').for_each(|element| records.push(name, element, Notation::Untyped, true));
            } else {
                records.push_untyped(name, cell);
            }
        }
        Ok(())
    }
}

/// A cell in quotes may hold the delimiter, and doubles its own quotes.
fn quoted_cells(line: &str, delimiter: char) -> Vec<Cow<'_, str>> {
    let (mut cells, mut rest) = (Vec::new(), Some(line));
    while let Some(text) = rest {
        let (is_quoted, mut is_open) = (text.starts_with('"'), false);
        let end = text.find(|c| {
            is_open ^= is_quoted && c == '"';
            c == delimiter && !is_open
        });
        let cell = &text[..end.unwrap_or(text.len())];
        let inner = cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"'));
        cells.push(inner.map_or(cell.into(), |inner| inner.replace("\"\"", "\"").into()));
        rest = end.map(|end| &text[end + 1..]);
    }
    cells
}

impl RecordReader for W3cReader {
    fn read(&mut self, records: &mut Records) -> Result<bool> {
        if self.tape.mark_after(|byte| byte.is_ascii_whitespace())?.is_none() {
            return Ok(self.tape.finish(records));
        }
        let has_line_end = self.tape.read_to_line_end()?;
        let recorded = self.tape.recorded();
        let line = recorded.trim_start_matches('\u{feff}');
        if let Some(names) = directive(line, "fields") {
            self.has_commas = names.contains(',');
            let is_mark = |c: char| if self.has_commas { c == ',' } else { c.is_whitespace() };
            (self.names, self.lists) =
                (distinct_names(names.split(is_mark).filter(|name| !name.is_empty())), Vec::new());
        } else if let Some(types) = directive(line, "types") {
            self.lists = types.split('\t').map(|name| name.ends_with(']')).collect();
        } else if line.starts_with('#') || line.split(',').eq(&self.names) {
            // A comment, or the plain header that Exchange adds.
        } else if let Err(reason) = self.push_row(line, records) {
            self.tape.reject(records, reason);
        } else {
            records.accept(self.tape.line());
            if !has_line_end {
                records.mark_unfinished();
            }
        }
        Ok(true)
    }
}
