//! Finds the delimiter of a table.

use std::collections::BTreeMap;

use super::csv::RowReader;
use super::table_rows::TableShape;
use super::tape::Tape;

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
const SAMPLE_ROWS: usize = 200;

pub(super) struct Dialect {
    pub delimiter: u8,
    /// Whether the first line is Excel's `sep=;`.
    pub has_declaration: bool,
    pub has_escapes: bool,
    pub shape: TableShape,
    /// Whether the text is a table beyond doubt, rather than lines that happen to hold commas.
    pub is_convincing: bool,
}

impl Dialect {
    pub fn sniff(head: &str) -> Self {
        let first_line = head.split(['\r', '\n']).next().unwrap_or_default();
        let declared =
            first_line.trim_matches('"').strip_prefix("sep=").and_then(|rest| rest.bytes().next()).filter(u8::is_ascii);
        let body = if declared.is_some() { &head[first_line.len()..] } else { head };
        let candidates = declared.as_ref().map_or(&DELIMITERS[..], std::slice::from_ref);
        let dumped = is_dump(body).then_some((b'\t', true));
        let plain = candidates.iter().rev().map(|&delimiter| (delimiter, false));
        let tried = plain.chain(dumped).map(|(delimiter, has_escapes)| {
            let rows = sample_rows(body, delimiter, has_escapes);
            (regularity(&rows), delimiter, has_escapes, rows)
        });
        let ((regular_rows, width), delimiter, has_escapes, rows) =
            tried.max_by_key(|(regularity, ..)| *regularity).unwrap_or_default();
        let shape = TableShape::of(&rows);
        let is_regular =
            regular_rows * 10 >= rows.len().saturating_sub(shape.title_rows) * if shape.has_header { 5 } else { 9 };
        let is_convincing =
            declared.is_some() || (is_regular && rows.len() > 1 && width >= if shape.has_header { 2 } else { 3 });
        Self { delimiter, has_declaration: declared.is_some(), has_escapes, shape, is_convincing }
    }
}

/// Whether every backslash is an escape of a database's dump, and some could hardly be part of a Windows path.
fn is_dump(text: &str) -> bool {
    let (mut bytes, mut is_telling) = (text.as_bytes(), false);
    while let Some(backslash) = memchr::memchr(b'\\', bytes) {
        match &bytes[backslash + 1..] {
            [b'N', b'\t' | b'\n' | b'\r', ..] | [b'N'] | [b'\t' | b'\n' | b'\r', ..] => is_telling = true,
            [b'\\' | b'n' | b'r' | b't' | b'0', ..] | [] => {}
            _ => return false,
        }
        bytes = bytes.get(backslash + 2..).unwrap_or_default();
    }
    is_telling
}

fn sample_rows(text: &str, delimiter: u8, has_escapes: bool) -> Vec<Vec<String>> {
    let mut reader = RowReader::new(Tape::over(text), delimiter);
    reader.has_escapes = has_escapes;
    let mut rows = Vec::new();
    while rows.len() < SAMPLE_ROWS && matches!(reader.read(), Ok(Some(_))) {
        if reader.cells().any(|cell| !cell.trim().is_empty()) {
            rows.push(reader.cells().map(str::to_owned).collect());
        }
    }
    rows
}

/// How many rows have the commonest width above one, and that width.
fn regularity(rows: &[Vec<String>]) -> (usize, usize) {
    let mut rows_of_width = BTreeMap::new();
    for row in rows.iter().filter(|row| row.len() > 1) {
        *rows_of_width.entry(row.len()).or_insert(0) += 1;
    }
    rows_of_width.into_iter().map(|(width, rows)| (rows, width)).max().unwrap_or((0, 1))
}
