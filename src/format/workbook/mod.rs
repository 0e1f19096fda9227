//! Workbooks: XLSX, XLSB, Excel 97 and OpenDocument.

mod book;
mod merged;

use std::io::{BufWriter, Write};

use book::{Book, CellKind, Row};
use merged::MergedCells;

use super::csv_dialect::Dialect;
use super::pump::Pump;
use super::table_rows::{TableRows, TableShape};
use super::{Records, Source};
use crate::error::{Error, Result};
use crate::warning::Warning;
use crate::wording::{counted, unknown};

const SAMPLE_ROWS: usize = 200;

/// The sheets that hold the events.
#[derive(Clone)]
pub(super) struct Sheets(Vec<Sheet>);

pub(super) enum Workbook {
    Sheets(Sheets),
    /// Delimited text that was pasted into one column, as text again.
    Text(Source),
}

#[derive(Clone)]
struct Sheet {
    name: String,
    merged: MergedCells,
    shape: TableShape,
    /// The first rows that are not empty.
    rows: Vec<Vec<String>>,
}

impl Sheet {
    /// `None` if it is empty.
    fn sample(book: &mut Book, name: String) -> Result<Option<Self>> {
        let unmerged = first_rows(book, &name, &MergedCells::default())?;
        let merged = MergedCells::new(book.merged_cells(&name), &unmerged);
        let rows: Vec<_> = first_rows(book, &name, &merged)?.into_iter().map(|row| row.texts).collect();
        Ok((!rows.is_empty()).then(|| Self { name, merged, shape: TableShape::of(&rows), rows }))
    }

    fn has_header_of(&self, other: &Self) -> bool {
        self.shape.has_header && self.rows[self.shape.title_rows] == other.rows[other.shape.title_rows]
    }

    /// Whether it is a table of some rows, and no cover or note.
    fn is_table(&self) -> bool {
        let is_wide = self.rows[self.shape.title_rows].iter().filter(|cell| !cell.is_empty()).count() > 1;
        self.rows.len() > self.shape.title_rows + usize::from(self.shape.has_header)
            && (is_wide || self.shape.has_times || self.is_one_column())
    }

    /// Whether it holds delimited text that was never split.
    fn is_one_column(&self) -> bool {
        let dialect = Dialect::sniff(&self.rows.iter().map(|row| rejoined(row)).collect::<String>());
        let is_joined = |header: &Vec<String>| header.len() == 1 && header[0].contains(char::from(dialect.delimiter));
        dialect.is_convincing && self.rows.get(dialect.shape.title_rows).is_some_and(is_joined)
    }
}

fn first_rows(book: &mut Book, sheet: &str, merged: &MergedCells) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    merged.each_row(book, sheet, |row| {
        rows.extend(Some(row).filter(|row| row.texts.iter().any(|text| !text.trim().is_empty())));
        Ok(rows.len() < SAMPLE_ROWS)
    })?;
    Ok(rows)
}

fn samples(book: &mut Book, names: Vec<String>) -> Result<Vec<Sheet>> {
    names.into_iter().filter_map(|name| Sheet::sample(book, name).transpose()).collect()
}

/// The names of the sheets that are tables, grouped by their header.
pub(super) fn layouts(source: &Source) -> Result<Vec<Vec<String>>> {
    let mut book = Book::open(source)?;
    let names = book.sheet_names();
    let mut groups: Vec<Vec<Sheet>> = Vec::new();
    for sheet in samples(&mut book, names)?.into_iter().filter(Sheet::is_table) {
        match groups.iter_mut().find(|group| sheet.has_header_of(&group[0]) && !sheet.is_one_column()) {
            Some(group) => group.push(sheet),
            None => groups.push(vec![sheet]),
        }
    }
    Ok(groups.into_iter().map(|group| group.into_iter().map(|sheet| sheet.name).collect()).collect())
}

/// Takes the sheets that `source` stands for, or the `wanted` one, or the first with times and all with its header.
pub(super) fn examine(source: &Source, wanted: Option<&str>, warnings: &mut Vec<Warning>) -> Result<Workbook> {
    let mut book = Book::open(source)?;
    let names = book.sheet_names();
    let names = match wanted {
        _ if !source.parts.is_empty() => source.parts.clone(),
        Some(wanted) => {
            let missing = Error::input(source.name(), None, unknown("sheet", wanted, names.iter().map(String::as_str)));
            vec![names.into_iter().find(|name| name.eq_ignore_ascii_case(wanted)).ok_or(missing)?]
        }
        None => names,
    };
    let sheets = samples(&mut book, names)?;
    let main = sheets.iter().rev().max_by_key(|sheet| (sheet.shape.has_times, sheet.rows.len().min(3)));
    let main =
        main.ok_or_else(|| Error::input(source.name(), None, "the workbook is empty. Choose one that holds events"))?;
    let is_one_column = main.is_one_column();
    let is_like_main = |sheet: &&Sheet| sheet.name == main.name || (!is_one_column && sheet.has_header_of(main));
    let (read, skipped): (Vec<_>, Vec<_>) = sheets.iter().partition(is_like_main);
    if !skipped.is_empty() {
        let unread = skipped.iter().map(|sheet| sheet.name.clone()).collect();
        warnings.push(Warning::UnreadSheets { read: main.name.clone(), unread });
    }
    if is_one_column {
        return as_text(source, &mut book, &main.name).map(Workbook::Text);
    }
    Ok(Workbook::Sheets(Sheets(read.into_iter().cloned().collect())))
}

/// Excel splits a line of semicolons at its decimal commas, so the cells are joined with commas again.
fn rejoined(row: &[String]) -> String {
    row.join(",") + "\n"
}

fn as_text(source: &Source, book: &mut Book, sheet: &str) -> Result<Source> {
    let mut outcome = Ok(());
    let text = Source::spooled(source.name(), |copy| {
        let (mut out, mut next, mut written) = (BufWriter::new(copy), 0, Ok(()));
        outcome = book.each_row(sheet, |row| {
            // Empty rows become empty lines, so that line numbers stay row numbers.
            let empty = row.index.saturating_sub(std::mem::replace(&mut next, row.index.saturating_add(1)));
            written = write!(out, "{}{}", "\n".repeat(empty.min(1 << 20) as usize), rejoined(&row.texts));
            Ok(written.is_ok())
        });
        written.and_then(|()| out.flush())
    });
    outcome.and(text)
}

impl Sheets {
    pub fn reader(&self, source: &Source) -> Pump {
        let (name, source, sheets) = (source.name(), source.clone(), self.0.clone());
        Pump::start(name, move |outlet| {
            let (mut book, mut odd_cells) = (Book::open(&source)?, OddCells::default());
            for sheet in sheets {
                let mut rows = TableRows::new(sheet.shape, true);
                sheet.merged.each_row(&mut book, &sheet.name, |row| {
                    let (line, cells) = (u64::from(row.index) + 1, row.texts.iter().map(String::as_str));
                    let is_number = |at| matches!(row.kinds.get(at), Some(CellKind::Number | CellKind::Duration));
                    if let Err(reason) = rows.take(line, cells, is_number, &mut outlet.records) {
                        outlet.records.reject(line, reason, &row.texts.join("\t"));
                    }
                    odd_cells.count(&row);
                    outlet.flow().map(|()| true)
                })?;
            }
            odd_cells.warn(&mut outlet.records);
            Ok(())
        })
    }
}

/// Cells that are not stored as the sheet shows them.
#[derive(Default)]
struct OddCells {
    errors: u64,
    durations: u64,
}

impl OddCells {
    fn count(&mut self, row: &Row) {
        for kind in &row.kinds {
            self.errors += u64::from(*kind == CellKind::Error);
            self.durations += u64::from(*kind == CellKind::Duration);
        }
    }

    fn warn(&self, records: &mut Records) {
        if self.errors > 0 {
            records.warn(format!("{} with an error such as #N/A counted as empty", counted(self.errors, "cell")));
        }
        if self.durations > 0 {
            records.warn(format!("{} with a length of time became seconds", counted(self.durations, "cell")));
        }
    }
}
