//! Excel workbooks.

use std::fs::File;
use std::io::{BufReader, BufWriter, Write};

use calamine::{DataRef, Reader, Xlsx};

use super::Source;
use super::csv_dialect::Dialect;
use super::pump::Pump;
use super::table_rows::{TableRows, TableShape};
use crate::error::{Error, Result};
use crate::wording::{first_few, unknown};

const SAMPLE_ROWS: usize = 200;

type Book = Xlsx<BufReader<File>>;

/// The sheets that hold the events.
#[derive(Clone)]
pub(super) struct Sheets(Vec<(String, TableShape)>);

pub(super) enum Workbook {
    Sheets(Sheets),
    /// Delimited text that was pasted into one column, as text again.
    Text(Source),
}

fn damaged(source: &Source, error: impl std::fmt::Display) -> Error {
    Error::input(source.name(), None, format!("this workbook cannot be read ({error}). Save it again as .xlsx or CSV"))
}

fn open(source: &Source) -> Result<Book> {
    Xlsx::new(BufReader::new(source.open_file()?)).map_err(|error| damaged(source, error))
}

/// Hands each row that has cells to `take` with its number, until that returns false.
fn each_row(
    source: &Source,
    book: &mut Book,
    sheet: &str,
    mut take: impl FnMut(u64, &[String]) -> Result<bool>,
) -> Result<()> {
    let mut cells = book.worksheet_cells_reader(sheet).map_err(|error| damaged(source, error))?;
    let (mut number, mut row) = (0, Vec::new());
    loop {
        let cell = cells.next_cell().map_err(|error| damaged(source, error))?;
        if cell.as_ref().is_none_or(|cell| cell.get_position().0 != number)
            && !row.is_empty()
            && !take(u64::from(number) + 1, &std::mem::take(&mut row))?
        {
            return Ok(());
        }
        let Some(cell) = cell else { return Ok(()) };
        let (text, (row_number, column)) = (cell_text(cell.get_value()), cell.get_position());
        number = row_number;
        if !text.is_empty() {
            // Excel has 16,384 columns; a damaged file may claim billions.
            row.resize(row.len().max(column.min(1 << 14) as usize), String::new());
            row.push(text);
        }
    }
}

fn cell_text(cell: &DataRef<'_>) -> String {
    match cell {
        DataRef::Empty => String::new(),
        DataRef::Int(integer) => integer.to_string(),
        // Excel keeps 15 digits; the rest is noise such as 0.30000000000000004.
        DataRef::Float(number) => {
            format!("{number:.14e}").parse().ok().filter(|_| number.fract() != 0.0).unwrap_or(*number).to_string()
        }
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let millis = (time.as_f64() * 86_400_000.0).round() as i64;
            let fraction = if millis % 1000 == 0 { String::new() } else { format!(".{:03}", millis % 1000) };
            format!("{:02}:{:02}:{:02}{fraction}", millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60)
        }
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, milli) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
                    .trim_end_matches(".000")
                    .to_owned()
            }
        },
    }
}

/// Takes the `wanted` sheet, or else the first that has times and all with the same header.
pub(super) fn examine(source: &Source, wanted: Option<&str>, warnings: &mut Vec<String>) -> Result<Workbook> {
    let mut book = open(source)?;
    let is_worksheet = |sheet: &&calamine::Sheet| sheet.typ == calamine::SheetType::WorkSheet;
    let mut names: Vec<String> =
        book.sheets_metadata().iter().filter(is_worksheet).map(|sheet| sheet.name.clone()).collect();
    if let Some(wanted) = wanted {
        let missing = Error::input(source.name(), None, unknown("sheet", wanted, names.iter().map(String::as_str)));
        names = vec![names.into_iter().find(|name| name.eq_ignore_ascii_case(wanted)).ok_or(missing)?];
    }
    let mut samples = Vec::new();
    for name in names {
        let mut rows = Vec::new();
        each_row(source, &mut book, &name, |_, row| {
            rows.push(row.to_vec());
            Ok(rows.len() < SAMPLE_ROWS)
        })?;
        samples.extend((!rows.is_empty()).then(|| (name, TableShape::of(&rows), rows)));
    }
    let main = samples.iter().rev().max_by_key(|(_, shape, rows)| (shape.has_times, rows.len().min(3)));
    let (main_name, main_shape, main_rows) =
        main.ok_or_else(|| Error::input(source.name(), None, "the workbook is empty. Choose one that holds events"))?;
    let dialect = Dialect::sniff(&main_rows.iter().map(|row| rejoined(row)).collect::<String>());
    let is_one_column = dialect.is_convincing
        && main_rows
            .get(dialect.shape.title_rows)
            .is_some_and(|header| header.len() == 1 && header[0].contains(char::from(dialect.delimiter)));

    let is_like_main = |(name, shape, rows): &&(String, TableShape, Vec<Vec<String>>)| {
        name == main_name
            || (!is_one_column && shape.has_header && rows[shape.title_rows] == main_rows[main_shape.title_rows])
    };
    let (read, skipped): (Vec<_>, Vec<_>) = samples.iter().partition(is_like_main);
    if !skipped.is_empty() {
        let skipped: Vec<&str> = skipped.iter().map(|(name, ..)| name.as_str()).collect();
        warnings.push(format!(
            "sheet `{main_name}` was read, and sheets with other columns were not: {}. --sheet chooses one",
            first_few(&skipped, 8)
        ));
    }
    if is_one_column {
        return as_text(source, &mut book, main_name).map(Workbook::Text);
    }
    Ok(Workbook::Sheets(Sheets(read.into_iter().map(|(name, shape, _)| (name.clone(), *shape)).collect())))
}

/// Excel splits a line of semicolons at its decimal commas, so the cells are joined with commas again.
fn rejoined(row: &[String]) -> String {
    row.join(",") + "\n"
}

fn as_text(source: &Source, book: &mut Book, sheet: &str) -> Result<Source> {
    let mut outcome = Ok(());
    let text = Source::spooled(source.name(), |copy| {
        let (mut out, mut lines, mut written) = (BufWriter::new(copy), 0, Ok(()));
        outcome = each_row(source, book, sheet, |number, row| {
            // Empty rows become empty lines, so that line numbers stay row numbers.
            written = write!(
                out,
                "{}{}",
                "\n".repeat(number.saturating_sub(std::mem::replace(&mut lines, number) + 1).min(1 << 20) as usize),
                rejoined(row)
            );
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
            let mut book = open(&source)?;
            for (sheet, shape) in sheets {
                let mut rows = TableRows::new(shape, true);
                each_row(&source, &mut book, &sheet, |number, row| {
                    if let Err(reason) = rows.take(number, row.iter().map(String::as_str), &mut outlet.records) {
                        outlet.records.reject(number, reason, &row.join("\t"));
                    }
                    outlet.flow().map(|()| true)
                })?;
            }
            Ok(())
        })
    }
}
