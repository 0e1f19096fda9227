//! XLSX, with real numbers, dates and percentages, and a sheet that records the query.

use std::io;

use jiff::civil::datetime;
use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError};

use super::{Out, Rows};
use crate::event::{MICROS_PER_DAY, Value, Zone};
use crate::progress::Progress;
use crate::report::{Scale, Table};
use crate::wording::grouped;

/// Below the headings.
const MOST_ROWS: usize = 1_048_575;
const MOST_COLUMNS: usize = 16_384;
/// So many first rows decide a column's width and side.
const TELLING_ROWS: usize = 200;
const LONGEST_TEXT: usize = 32_767;
/// A spreadsheet keeps 15 digits, and would round a longer id.
const LARGEST_WHOLE: u64 = 999_999_999_999_999;

pub(super) fn write(out: Out<'_>, table: &Table, progress: &Progress) -> io::Result<()> {
    check_size(table, 0)?;
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet_with_constant_memory().map_err(io::Error::other)?;
    sheet.set_name("Report").and_then(|sheet| sheet.set_freeze_panes(1, 0)).map_err(io::Error::other)?;
    set_widths(sheet.set_landscape().set_print_fit_to_pages(1, 0), [table])?;
    write_rows(sheet, 0, table, progress)?;
    write_query(workbook.add_worksheet(), table).map_err(io::Error::other)?;
    save(&mut workbook, out)
}

pub(crate) fn save(workbook: &mut Workbook, out: Out<'_>) -> io::Result<()> {
    workbook
        .save_to_writer(out)
        .map_err(|error| if let XlsxError::IoError(error) = error { error } else { io::Error::other(error) })
}

/// Refuses a table that does not fit on a sheet below the row `top`.
pub(crate) fn check_size(table: &Table, top: u32) -> io::Result<()> {
    let most_rows = MOST_ROWS.saturating_sub(top as usize);
    for (count, most, what) in
        [(table.row_count(), most_rows, "rows"), (table.columns().len(), MOST_COLUMNS, "columns")]
    {
        if count > most {
            let [count, most] = [count, most].map(|number| grouped(number as u64));
            return Err(io::Error::other(format!(
                "the table has {count} {what}, and a sheet holds {most}. Narrow it, or export as CSV or Parquet"
            )));
        }
    }
    Ok(())
}

/// Makes each column wide enough for the first rows of all these tables.
pub(crate) fn set_widths<'t>(sheet: &mut Worksheet, tables: impl IntoIterator<Item = &'t Table>) -> io::Result<()> {
    let mut widths: Vec<usize> = Vec::new();
    for table in tables {
        let rows = table.rows(0..TELLING_ROWS).map_err(io::Error::other)?;
        widths.resize(widths.len().max(table.columns().len().min(MOST_COLUMNS)), 9);
        for (index, (width, column)) in widths.iter_mut().zip(table.columns()).enumerate() {
            let cells = rows.iter().map(|row| column.scale.show(&row[index], &table.zone).chars().count());
            *width = cells.fold(column.name.chars().count().max(*width), usize::max);
        }
    }
    for (column, width) in (0..).zip(widths) {
        sheet.set_column_width(column, (width.min(60) + 3) as f64).map_err(io::Error::other)?;
    }
    Ok(())
}

/// The headings go into the row `top`. Returns the first row that is left free.
pub(crate) fn write_rows(sheet: &mut Worksheet, top: u32, table: &Table, progress: &Progress) -> io::Result<u32> {
    let first_rows = table.rows(0..TELLING_ROWS).map_err(io::Error::other)?;
    for (index, column) in table.columns().iter().enumerate() {
        let is_numeric =
            first_rows.iter().any(|row| matches!(typed(&row[index], &column.scale, &table.zone), Cell::Number(..)));
        let side = if is_numeric { FormatAlign::Right } else { FormatAlign::Left };
        let format = Format::new().set_bold().set_border_bottom(FormatBorder::Thin).set_align(side);
        sheet.write_string_with_format(top, index as u16, &column.name, &format).map_err(io::Error::other)?;
    }
    let mut row = 0;
    table.each_row(progress, |cells| {
        let is_total = table.is_total(row);
        row += 1;
        for ((column, cell), heading) in (0..).zip(cells).zip(table.columns()) {
            let mut format = if is_total { Format::new().set_bold().set_border_top(FormatBorder::Thin) } else { Format::new() };
            let written = match typed(cell, &heading.scale, &table.zone) {
                Cell::Blank => sheet.write_blank(top + row as u32, column, &format),
                Cell::Boolean(truth) => sheet.write_boolean_with_format(top + row as u32, column, truth, &format),
                Cell::Number(number, layout) => {
                    format = format.set_num_format(layout);
                    sheet.write_number_with_format(top + row as u32, column, number, &format)
                }
                Cell::Text(text) if text.len() > LONGEST_TEXT && text.encode_utf16().count() > LONGEST_TEXT => {
                    return Err(io::Error::other(format!(
                        "`{}` in row {} is longer than the 32,767 characters that a cell holds. Leave the column out, or export as CSV or Parquet",
                        heading.name, grouped(row as u64)
                    )));
                }
                Cell::Text(text) => sheet.write_string_with_format(top + row as u32, column, text, &format),
            };
            written.map_err(io::Error::other)?;
        }
        Ok(())
    })?;
    Ok(top + row as u32 + 1)
}

fn write_query(sheet: &mut Worksheet, table: &Table) -> Result<(), XlsxError> {
    sheet.set_name("Query")?.set_print_fit_to_pages(1, 0).set_column_width(0, 14)?.set_column_width(1, 70)?;
    for (row, (name, text)) in (0..).zip(table.about.iter().chain([&("Times in", table.zone.to_string())])) {
        sheet.write_string_with_format(row, 0, *name, &Format::new().set_bold())?.write_string(row, 1, text)?;
    }
    Ok(())
}

enum Cell {
    Blank,
    Boolean(bool),
    /// With its number format.
    Number(f64, String),
    Text(String),
}

/// What a spreadsheet would round is written as text.
fn typed(value: &Value<'_>, scale: &Scale, zone: &Zone) -> Cell {
    match (value, value.as_number()) {
        (Value::Null, _) => Cell::Blank,
        (Value::Boolean(truth), _) => Cell::Boolean(*truth),
        (Value::Time(_) | Value::Date(_), _) => date(value, zone).unwrap_or_else(|| Cell::Text(value.readable(zone))),
        (Value::Integer(integer), _) if integer.unsigned_abs() > LARGEST_WHOLE => Cell::Text(integer.to_string()),
        (Value::Integer(_) | Value::Decimal(_) | Value::Span(_), Some(number)) => {
            // As many places as the window shows.
            let digits = match number.abs() {
                _ if number.fract() == 0.0 => "#,##0".to_owned(),
                1.0.. => "#,##0.00".to_owned(),
                size => format!("0.0{}", "#".repeat((1.0 - size.log10().floor()).min(28.0) as usize)),
            };
            match scale {
                _ if matches!(value, Value::Span(_)) || *scale == Scale::Span => {
                    // Spreadsheets count spans in days, and cannot show negative or very short ones as a clock.
                    let layout = match number {
                        ..1.0 if number != 0.0 => return Cell::Text(Value::Span(number).readable(zone)),
                        ..60.0 if number.fract() != 0.0 => "[h]:mm:ss.000",
                        _ => "[h]:mm:ss",
                    };
                    Cell::Number(number / 86_400.0, layout.into())
                }
                Scale::Share => Cell::Number(
                    number,
                    if (0.01..=0.99).contains(&number) || number.fract() == 0.0 { "0%" } else { "0.00%" }.into(),
                ),
                Scale::Unit(unit) => Cell::Number(
                    number,
                    format!("{digits}\" {}\"", unit.replace(|c: char| c == '"' || c.is_control(), "'")),
                ),
                Scale::Amount => Cell::Number(number, digits),
                _ => Cell::Number(number, "General".into()),
            }
        }
        _ => Cell::Text(value.to_string()),
    }
}

/// `None` for a time that is earlier or finer than a spreadsheet's dates.
fn date(value: &Value<'_>, zone: &Zone) -> Option<Cell> {
    let clock = value.clock_in(zone)?;
    let days = clock.duration_since(datetime(1899, 12, 30, 0, 0, 0, 0)).as_micros() as f64 / MICROS_PER_DAY as f64;
    let layout = match (value, clock.subsec_nanosecond()) {
        (Value::Date(_), _) => "yyyy-mm-dd",
        (_, 0) => "yyyy-mm-dd hh:mm:ss",
        _ => "yyyy-mm-dd hh:mm:ss.000",
    };
    (clock.year() > 1900 && clock.microsecond() == 0).then(|| Cell::Number(days, layout.into()))
}
