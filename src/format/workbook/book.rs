//! The rows of a sheet, whatever kind of workbook holds it.

use std::fs::File;
use std::io::BufReader;

use calamine::{Data, Dimensions, ExcelDateTime, Reader, SheetType, Sheets};

use crate::error::{Error, Result};
use crate::format::Source;
use crate::format::signature::Signature;

/// Excel has 16,384 columns; a damaged file may claim billions.
pub(super) const MOST_COLUMNS: u32 = 1 << 14;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum CellKind {
    #[default]
    Text,
    Number,
    /// A length of time, spelled in seconds.
    Duration,
    /// A formula that failed, such as `#N/A`. Its text is empty.
    Error,
}

#[derive(Clone, Default)]
pub(super) struct Row {
    /// Counted from 0.
    pub index: u32,
    pub texts: Vec<String>,
    pub kinds: Vec<CellKind>,
}

impl Row {
    pub fn text(&self, column: u32) -> &str {
        self.texts.get(column as usize).map_or("", String::as_str)
    }

    pub fn set(&mut self, column: u32, (text, kind): (String, CellKind)) {
        let column = column.min(MOST_COLUMNS) as usize;
        if column >= self.texts.len() {
            self.texts.resize(column + 1, String::new());
            self.kinds.resize(column + 1, CellKind::Text);
        }
        (self.texts[column], self.kinds[column]) = (text, kind);
    }
}

pub(super) struct Book {
    name: String,
    sheets: Sheets<BufReader<File>>,
}

fn damaged(name: &str, error: impl std::fmt::Display) -> Error {
    let problem =
        format!("this workbook cannot be read ({error}). Save it again as .xlsx without a password, or as CSV");
    Error::input(name, None, problem)
}

impl Book {
    pub fn open(source: &Source) -> Result<Self> {
        let has_member = |name: &str| {
            let zip = source.open_file().ok().and_then(|file| zip::ZipArchive::new(BufReader::new(file)).ok());
            zip.is_some_and(|zip| zip.index_for_name(name).is_some())
        };
        let file = BufReader::new(source.open_file()?);
        let sheets = if source.signature()? == Some(Signature::Compound) {
            Reader::new(file).map(Sheets::Xls).map_err(calamine::Error::Xls)
        } else if has_member("mimetype") {
            Reader::new(file).map(Sheets::Ods).map_err(calamine::Error::Ods)
        } else if has_member("xl/workbook.bin") {
            Reader::new(file).map(Sheets::Xlsb).map_err(calamine::Error::Xlsb)
        } else {
            Reader::new(file).map(Sheets::Xlsx).map_err(calamine::Error::Xlsx)
        };
        Ok(Self { name: source.name().to_owned(), sheets: sheets.map_err(|error| damaged(source.name(), error))? })
    }

    pub fn sheet_names(&self) -> Vec<String> {
        let worksheets = self.sheets.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        worksheets.map(|sheet| sheet.name.clone()).collect()
    }

    /// A fault is left to the reading of the rows, which keeps those before it.
    pub fn merged_cells(&mut self, sheet: &str) -> Vec<Dimensions> {
        match &mut self.sheets {
            Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(sheet).unwrap_or_default(),
            Sheets::Xlsb(book) => book.merge_cells_by_sheet_name(sheet).unwrap_or_default(),
            Sheets::Xls(book) => book.merge_cells_by_sheet_name(sheet).unwrap_or_default(),
            Sheets::Ods(_) => Vec::new(),
        }
    }

    /// Hands each row that has cells to `take`, until that returns false. Only XLSX streams.
    pub fn each_row(&mut self, sheet: &str, take: impl FnMut(Row) -> Result<bool>) -> Result<()> {
        let Self { name, sheets } = self;
        if let Sheets::Xlsx(book) = sheets {
            let mut reader = book.worksheet_cells_reader(sheet).map_err(|error| damaged(name, error))?;
            let cells = std::iter::from_fn(|| reader.next_cell().transpose()).map(|cell| {
                let cell = cell.map_err(|error| damaged(name, error))?;
                Ok((cell.get_position(), cell.get_value().clone().into()))
            });
            return in_rows(cells, take);
        }
        let range = sheets.worksheet_range(sheet).map_err(|error| damaged(name, error))?;
        let (top, left) = range.start().unwrap_or_default();
        let cells = range.used_cells();
        in_rows(cells.map(|(down, across, data)| Ok(((top + down as u32, left + across as u32), data.clone()))), take)
    }
}

fn in_rows(
    cells: impl Iterator<Item = Result<((u32, u32), Data)>>,
    mut take: impl FnMut(Row) -> Result<bool>,
) -> Result<()> {
    let mut row = Row::default();
    for cell in cells {
        let ((index, column), data) = cell?;
        if index != row.index && !row.texts.is_empty() && !take(std::mem::take(&mut row))? {
            return Ok(());
        }
        row.index = index;
        let (text, kind) = cell_text(data);
        if !text.is_empty() || kind == CellKind::Error {
            row.set(column, (text, kind));
        }
    }
    if row.texts.is_empty() { Ok(()) } else { take(row).map(drop) }
}

fn cell_text(cell: Data) -> (String, CellKind) {
    match cell {
        Data::Empty => (String::new(), CellKind::Text),
        Data::Int(integer) => (integer.to_string(), CellKind::Number),
        Data::Float(number) => {
            // Excel keeps 15 digits; the rest is noise such as 0.30000000000000004.
            let rounded = format!("{number:.14e}").parse().ok().filter(|_| number.fract() != 0.0);
            (rounded.unwrap_or(number).to_string(), CellKind::Number)
        }
        Data::Bool(truth) => (truth.to_string(), CellKind::Text),
        Data::String(text) | Data::DateTimeIso(text) => (text, CellKind::Text),
        // OpenDocument spells a time of day as a duration.
        Data::DurationIso(text) => {
            (text.parse::<jiff::SignedDuration>().map_or(text, |span| clock(span.as_millis() as i64)), CellKind::Text)
        }
        Data::Error(_) => (String::new(), CellKind::Error),
        Data::DateTime(time) if time.is_duration() => ((millis(&time) as f64 / 1e3).to_string(), CellKind::Duration),
        Data::DateTime(time) if time.as_f64() < 1.0 => (clock(millis(&time)), CellKind::Text),
        Data::DateTime(time) => (calendar_time(&time), CellKind::Text),
    }
}

fn millis(time: &ExcelDateTime) -> i64 {
    (time.as_f64() * 86_400_000.0).round() as i64
}

fn clock(millis: i64) -> String {
    let fraction = if millis % 1000 == 0 { String::new() } else { format!(".{:03}", millis % 1000) };
    format!("{:02}:{:02}:{:02}{fraction}", millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60)
}

fn calendar_time(time: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    match ((i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second)) * 1000 + i64::from(milli) {
        0 => date,
        millis => format!("{date} {}", clock(millis)),
    }
}
