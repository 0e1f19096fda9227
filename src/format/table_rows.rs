//! Turns the rows of a table as people keep them into records: titles, headers and footers are told from data.

use foldhash::HashMap;

use super::json::{push_list, push_python_list};
use super::{Notation, Records, formula_guard};
use crate::event::{Entry, WrittenTime};
use crate::wording::shortened;

/// A header is looked for among this many rows.
const MOST_TITLE_ROWS: usize = 30;
const TOTAL_WORDS: [&str; 7] = ["total", "totals", "subtotal", "grand total", "sum", "summe", "gesamt"];

/// Where the data of a table begins. Empty rows are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct TableShape {
    pub title_rows: usize,
    pub has_header: bool,
    width: usize,
    /// Whether the last column has no heading, as in what Event Viewer saves.
    has_unnamed_last: bool,
    /// Whether the first row of data holds a time, so that a row without one stands out.
    pub has_times: bool,
}

/// Whether the row could be a header.
pub(super) fn is_wordy(row: &[String]) -> bool {
    !row.iter().any(|cell| is_time(cell) || is_number(cell))
}

fn is_time(cell: &str) -> bool {
    WrittenTime::scan(cell).is_some()
}

fn is_number(cell: &str) -> bool {
    matches!(Entry::infer(cell.trim()), Entry::Integer | Entry::Decimal)
}

impl TableShape {
    /// A header in the first row, and events with times below it.
    pub const HEADED: Self =
        Self { title_rows: 0, has_header: true, width: 0, has_unnamed_last: false, has_times: true };

    /// `rows` are the first ones that are not empty.
    pub fn of(rows: &[Vec<String>]) -> Self {
        let filled = |row: &[String]| row.iter().filter(|cell| !cell.trim().is_empty()).count();
        let mut counts: Vec<usize> = rows.iter().map(|row| filled(row)).collect();
        counts.sort_unstable();
        // Upper quartile: in a very short table, titles and totals may be most of the rows.
        let usual = counts.get(counts.len() * 3 / 4).copied().unwrap_or(0);
        let is_full = |row: &[String]| filled(row) * 2 > usual;
        let first_full = rows.iter().take(MOST_TITLE_ROWS).position(|row| is_full(row)).unwrap_or(0);
        // A title such as `Exported,2024-03-01` can look full; the header after it is fuller.
        let is_better =
            |row: &Vec<String>| is_wordy(row) && filled(row) >= usual && filled(row) > filled(&rows[first_full]);
        let heads_data = |row: &[String]| {
            is_wordy(row)
                && filled(row) * 4 >= usual * 3
                && rows.get(first_full + 1).is_some_and(|next| !is_wordy(next) && filled(next) == filled(row))
        };
        let is_settled = rows.get(first_full).is_none_or(|row| filled(row) >= usual || heads_data(row));
        let later = rows
            .iter()
            .take(MOST_TITLE_ROWS)
            .take_while(|row| filled(row) < usual || is_wordy(row))
            .position(is_better);
        let title_rows = later.filter(|_| !is_settled).unwrap_or(first_full);

        let has_header = match rows.get(title_rows..).unwrap_or_default() {
            [first, ..] if first.iter().any(|cell| is_time(cell)) => false,
            [first, second, ..] => {
                is_wordy(first)
                    || !first.iter().zip(second).all(|(a, b)| is_number(a) == is_number(b))
                    || second.iter().any(|cell| is_time(cell))
            }
            _ => true,
        };
        let has_times =
            rows.get(title_rows + usize::from(has_header)).is_some_and(|row| row.iter().any(|cell| is_time(cell)));
        let width = rows.iter().skip(title_rows).map(Vec::len).max().unwrap_or(0);
        let has_unnamed_last = has_header && has_unnamed_last(rows.get(title_rows..).unwrap_or_default());
        Self { title_rows, has_header, width, has_unnamed_last, has_times }
    }
}

/// Whether every row has one cell more than the header, and its time shows that the headings are not shifted.
fn has_unnamed_last(table: &[Vec<String>]) -> bool {
    let [header, rows @ ..] = table else { return false };
    let is_of_times = |heading: &String| ["time", "date"].iter().any(|word| heading.to_lowercase().contains(word));
    let Some(time) = header.iter().position(is_of_times) else { return false };
    // The last row of a sample may be cut off.
    let whole = &rows[..rows.len().saturating_sub(1).max(1).min(rows.len())];
    let is_prose = |cell: &String| !cell.trim().is_empty() && !is_number(cell);
    whole.iter().all(|row| row.len() == header.len() + 1 && is_time(&row[time]))
        && whole.iter().any(|row| row.last().is_some_and(is_prose))
}

/// Receives the rows of one table in order.
pub(super) struct TableRows {
    shape: TableShape,
    keeps_guards: bool,
    /// Rows that were not empty, so far.
    seen: usize,
    header: Vec<String>,
    names: Vec<String>,
}

impl TableRows {
    pub fn new(shape: TableShape, keeps_guards: bool) -> Self {
        Self { shape, keeps_guards, seen: 0, header: Vec::new(), names: Vec::new() }
    }

    /// The number of columns, once the header has passed.
    pub fn width(&self) -> Option<usize> {
        Some(self.names.len()).filter(|width| *width > 0)
    }

    /// Takes one row. `is_number` tells the columns whose cell is declared a number. An error is the reason to reject it.
    pub fn take<'a>(
        &mut self,
        line: u64,
        cells: impl Iterator<Item = &'a str> + Clone,
        is_number: impl Fn(usize) -> bool,
        records: &mut Records,
    ) -> Result<(), String> {
        let mut filled = cells.clone().map(str::trim).filter(|cell| !cell.is_empty());
        let Some(first) = filled.clone().next() else { return Ok(()) };
        self.seen += 1;
        if self.seen <= self.shape.title_rows {
            records.warn(format!(
                "line {line} was skipped as a title: {}",
                shortened(&filled.collect::<Vec<_>>().join(" "), 80)
            ));
            return Ok(());
        }
        if self.names.is_empty() {
            if self.shape.has_header {
                self.header = cells.map(str::to_owned).collect();
                let headings = self.header.iter().map(|cell| self.unguarded(cell).unwrap_or(cell));
                self.names = distinct_names(headings.chain(self.shape.has_unnamed_last.then_some("")));
                if self.shape.has_unnamed_last {
                    records.warn(format!(
                        "the rows have one cell more than the header; it is called column{}",
                        self.names.len()
                    ));
                }
                return Ok(());
            }
            self.names = distinct_names(std::iter::repeat_n("", self.shape.width));
            records.warn("the table has no header, so its columns are called column1, column2 and so on".to_owned());
        }
        // Files that were joined end to end repeat their header, perhaps behind a byte-order mark.
        if cells.clone().map(|cell| cell.trim_start_matches('\u{feff}')).eq(self.header.iter().map(String::as_str)) {
            records.warn("lines that repeat the header were skipped".to_owned());
            return Ok(());
        }
        let (count, width) = (cells.clone().count(), self.names.len());
        if cells.clone().skip(width).any(|cell| !cell.trim().is_empty()) {
            return Err(format!(
                "this row has {count} cells, but the table has {width} columns. Put quotes around a value that holds the delimiter"
            ));
        }
        let label = first.trim_end_matches(':');
        if TOTAL_WORDS.iter().any(|word| word.eq_ignore_ascii_case(label))
            && self.shape.has_times
            && !filled.clone().any(is_time)
        {
            return Err("this is a row of totals, not an event".into());
        }
        if width > 2 && filled.nth(1).is_none() && (count == 1 || self.shape.has_times) && !is_time(first) {
            return Err(format!(
                "this line has one value, but the table has {width} columns, so it was taken for a remark"
            ));
        }
        for (column, (name, cell)) in self.names.iter().zip(cells.chain(std::iter::repeat(""))).enumerate() {
            match self.unguarded(cell) {
                _ if is_number(column) => records.push(name, cell, Notation::Literal, false),
                Some(text) => records.push(name, text, Notation::Text, false),
                None if cell.starts_with('[')
                    && (push_list(records, name, cell) || push_python_list(records, name, cell)) => {}
                // A database's way to write no value.
                None if cell == r"\N" => records.push_null(name, cell),
                None => records.push_untyped(name, cell),
            }
        }
        records.accept(line);
        Ok(())
    }

    fn unguarded<'c>(&self, cell: &'c str) -> Option<&'c str> {
        formula_guard::unguarded(cell).filter(|_| !self.keeps_guards)
    }
}

/// Names an empty header by its place, and numbers a repeated one.
pub(super) fn distinct_names<'a>(header: impl Iterator<Item = &'a str>) -> Vec<String> {
    // Each name that is taken, and the last number that was tried after it.
    let mut taken = HashMap::<String, u32>::default();
    let name = |(index, cell): (usize, &str)| {
        let words = cell.split_whitespace().collect::<Vec<_>>().join(" ");
        let base = if words.is_empty() { format!("column{}", index + 1) } else { words };
        let mut name = base.clone();
        while taken.contains_key(&name) {
            let number = taken.entry(base.clone()).and_modify(|number| *number += 1).or_default();
            name = format!("{base}_{number}");
        }
        taken.insert(name.clone(), 1);
        name
    };
    header.enumerate().map(name).collect()
}
