//! Delimited text.

use std::io::BufRead;

use csv_core::ReadRecordResult;

use super::csv_dialect::Dialect;
use super::csv_parser::Parser;
use super::quoting::{has_stray_quote, has_swallowed_a_row};
use super::table_rows::TableRows;
use super::tape::Tape;
use super::{RecordReader, Records};
use crate::error::Result;

/// How a row ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    LineEnd,
    FileEnd,
    InsideQuotes,
}

/// Splits a tape into rows. It uses csv-core, because the `csv` reader hides a row's raw text.
pub(super) struct RowReader {
    pub tape: Tape,
    parser: Parser,
    delimiter: u8,
    /// Whether a backslash guards the next character and quotes mean nothing, as in the dumps of MySQL and PostgreSQL.
    pub has_escapes: bool,
    /// How many cells the rows have, once that is known.
    width: Option<usize>,
    output: Vec<u8>,
    ends: Vec<usize>,
    text: String,
    cell_count: usize,
}

impl RowReader {
    pub fn new(tape: Tape, delimiter: u8) -> Self {
        let parser = Parser::new(delimiter);
        Self {
            tape,
            parser,
            delimiter,
            has_escapes: false,
            width: None,
            output: vec![0; 1024],
            ends: vec![0; 64],
            text: String::new(),
            cell_count: 0,
        }
    }

    /// Reads the next row; `None` at the end of the input.
    pub fn read(&mut self) -> Result<Option<Ending>> {
        if self.tape.mark_after(|byte| byte == b'\r' || byte == b'\n')?.is_none() {
            return Ok(None);
        }
        if self.has_escapes {
            return self.read_escaped().map(Some);
        }
        self.parser.reset();
        let (mut written, mut ending) = (0, Ending::LineEnd);
        self.cell_count = 0;
        loop {
            let ahead = self.tape.ahead()?;
            let is_end = ahead.is_empty();
            // An added line end finishes the last row, unless it falls inside quotes.
            let input = if is_end { b"\n" } else { ahead };
            let (result, read, bytes, cells) =
                self.parser.read_record(input, &mut self.output[written..], &mut self.ends[self.cell_count..]);
            (written, self.cell_count) = (written + bytes, self.cell_count + cells);
            if is_end {
                ending = Ending::FileEnd;
            } else {
                self.tape.consume(read);
            }
            match result {
                ReadRecordResult::OutputFull => self.output.resize(self.output.len() * 2, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(self.ends.len() * 2, 0),
                ReadRecordResult::InputEmpty if is_end || self.has_swallowed_a_row() => {
                    break ending = Ending::InsideQuotes;
                }
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::Record | ReadRecordResult::End => break,
            }
        }
        self.text.clear();
        self.text.push_str(&String::from_utf8_lossy(&self.output[..written]));
        Ok(Some(ending))
    }

    /// csv-core knows escapes only within quotes.
    fn read_escaped(&mut self) -> Result<Ending> {
        let ending = loop {
            let has_line_end = self.tape.read_to_line_end()?;
            let backslashes = self.tape.recorded_bytes().iter().rev().take_while(|byte| **byte == b'\\').count();
            match has_line_end {
                false => break Ending::FileEnd,
                true if backslashes % 2 == 0 => break Ending::LineEnd,
                true => {
                    let line_end = if self.tape.peek(2)? == b"\r\n" { 2 } else { 1 };
                    self.tape.consume(line_end);
                }
            }
        };
        let row = self.tape.recorded();
        let mut letters = row.chars();
        self.text.clear();
        self.ends.clear();
        while let Some(letter) = letters.next() {
            match letter {
                '\\' => self.text.extend(letters.next().and_then(unescaped)),
                _ if letter == char::from(self.delimiter) => self.ends.push(self.text.len()),
                _ => self.text.push(letter),
            }
        }
        self.ends.push(self.text.len());
        self.cell_count = self.ends.len();
        Ok(ending)
    }

    /// An open quote need not show at the end of the input: a later one may close it, and a live source has no end.
    fn has_swallowed_a_row(&self) -> bool {
        let spans_lines = || memchr::memchr2(b'\r', b'\n', self.tape.recorded_bytes().trim_ascii_end()).is_some();
        self.width
            .is_some_and(|width| spans_lines() && has_swallowed_a_row(&self.tape.recorded(), self.delimiter, width))
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        let ends = &self.ends[..self.cell_count];
        std::iter::once(&0).chain(ends).zip(ends).map(|(&start, &end)| self.text.get(start..end).unwrap_or_default())
    }
}

/// What a backslash makes of the next character. `\N` is no value.
fn unescaped(letter: char) -> Option<char> {
    match letter {
        'N' => None,
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        '0' => Some('\0'),
        other => Some(other),
    }
}

pub(super) struct CsvReader {
    reader: RowReader,
    rows: TableRows,
    skips_first_row: bool,
}

impl CsvReader {
    pub fn new(tape: Tape, dialect: Dialect, keeps_guards: bool) -> Self {
        Self {
            reader: RowReader { has_escapes: dialect.has_escapes, ..RowReader::new(tape, dialect.delimiter) },
            rows: TableRows::new(dialect.shape, keeps_guards),
            skips_first_row: dialect.has_declaration,
        }
    }
}

impl RecordReader for CsvReader {
    fn read(&mut self, records: &mut Records) -> Result<bool> {
        self.reader.width = self.rows.width();
        let Some(ending) = self.reader.read()? else { return Ok(self.reader.tape.finish(records)) };
        if std::mem::take(&mut self.skips_first_row) {
            return Ok(true);
        }
        let RowReader { tape, cell_count, delimiter, has_escapes, .. } = &self.reader;
        let width = self.rows.width();
        let raw = tape.recorded_bytes().trim_ascii_end();
        let first_line = memchr::memchr2(b'\r', b'\n', raw);
        // A stray quote swallows the rows after it. Only its own line is given up; the others are read again.
        let is_misquoted = || {
            width.is_some_and(|width| width != *cell_count)
                || has_stray_quote(raw, *delimiter)
                || self.reader.has_swallowed_a_row()
        };
        if ending == Ending::InsideQuotes || (first_line.is_some() && !has_escapes && is_misquoted()) {
            self.reader.tape.rewind(first_line.unwrap_or(raw.len()));
            self.reader.tape.reject(records, "a quote opens on this line and is not closed. Close it, or import the whole file if this one was cut off");
        } else if ending == Ending::FileEnd
            && (tape.is_cut() || width.is_some_and(|width| *cell_count < width))
            && !raw.is_empty()
        {
            tape.reject(
                records,
                "the file ends in the middle of this row. Import the whole file again to add the rest",
            );
        } else if let Err(reason) = self.rows.take(tape.line(), self.reader.cells(), |_| false, records) {
            tape.reject(records, reason);
        } else if ending == Ending::FileEnd {
            records.mark_unfinished();
        }
        Ok(true)
    }
}
