//! Merged cells. A workbook keeps their value only in the first, though people read it in all.

use calamine::Dimensions;

use super::book::{Book, CellKind, MOST_COLUMNS, Row};
use crate::error::Result;
use crate::format::table_rows::is_wordy;
use crate::sorting::Arrange;

/// The merged cells of one sheet.
#[derive(Clone, Default)]
pub(super) struct MergedCells {
    /// By their first row.
    ranges: Vec<Dimensions>,
    /// The upper row of a header of two.
    upper_header: Option<u32>,
}

impl MergedCells {
    /// `rows` are the sheet's first.
    pub fn new(mut ranges: Vec<Dimensions>, rows: &[Row]) -> Self {
        ranges.arrange_by_key(|range| range.start);
        let merged = Self { ranges, upper_header: None };
        let is_data = |row: &Row| row.texts.len() > 2 && !is_wordy(&row.texts);
        let mut above_data = rows.windows(2).take_while(|pair| !is_data(&pair[0]));
        let header = above_data.find(|pair| merged.is_header(&pair[0], &pair[1]));
        Self { upper_header: header.map(|pair| pair[0].index), ..merged }
    }

    fn beginning_in(&self, row: u32) -> impl Iterator<Item = &Dimensions> {
        let first = self.ranges.partition_point(|range| range.start.0 < row);
        self.ranges[first..].iter().take_while(move |range| range.start.0 == row)
    }

    /// Whether a cell of `upper` spans several headings in `lower`. A title does so too, but stands alone.
    fn is_header(&self, upper: &Row, lower: &Row) -> bool {
        let spans_headings = |range: &Dimensions| {
            range.end.1 > range.start.1 && [range.start.1, range.end.1].iter().all(|&at| !lower.text(at).is_empty())
        };
        upper.index + 1 == lower.index
            && upper.texts.iter().filter(|text| !text.is_empty()).count() > 1
            && is_wordy(&upper.texts)
            && is_wordy(&lower.texts)
            && self.beginning_in(upper.index).any(spans_headings)
    }

    /// Like [`Book::each_row`], with merged values in each of their rows, and a header of two rows as one.
    pub fn each_row(&self, book: &mut Book, sheet: &str, mut take: impl FnMut(Row) -> Result<bool>) -> Result<()> {
        // The last row, the column and the value of each range that reaches further down.
        let mut hanging: Vec<(u32, u32, (String, CellKind))> = Vec::new();
        let mut upper_header = None;
        book.each_row(sheet, |mut row| {
            if Some(row.index) == self.upper_header {
                upper_header = Some(row);
                return Ok(true);
            }
            if let Some(upper) = upper_header.take() {
                return take(self.joined(upper, row));
            }
            hanging.retain(|(last, ..)| *last >= row.index);
            hanging.iter().for_each(|(_, column, value)| row.set(*column, value.clone()));
            for range in self.beginning_in(row.index).filter(|range| range.end.0 > range.start.0) {
                let column = range.start.1;
                let value = row.kinds.get(column as usize).map(|kind| (row.text(column).to_owned(), *kind));
                hanging.extend(value.map(|value| (range.end.0, column, value)));
            }
            take(row)
        })
    }

    /// `Amount` above `net` and `tax` gives `Amount net` and `Amount tax`.
    fn joined(&self, mut upper: Row, mut lower: Row) -> Row {
        for range in self.beginning_in(upper.index).filter(|range| range.end.0 == range.start.0) {
            let text = upper.text(range.start.1).to_owned();
            (range.start.1..=range.end.1.min(MOST_COLUMNS))
                .for_each(|at| upper.set(at, (text.clone(), CellKind::Text)));
        }
        for (column, text) in (0..).zip(&upper.texts) {
            let name = format!("{text} {}", lower.text(column));
            lower.set(column, (name.trim().to_owned(), CellKind::Text));
        }
        lower
    }
}
