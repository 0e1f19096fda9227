//! A stream's history table: the rows that are left when all its changes have applied.

use foldhash::HashMap;

use super::cell::{Cell, Key};
use super::rows::{Change, Micros, Rows, check_size, identity};
use crate::error::Result;
use crate::sorting::Arrange;

#[derive(Clone)]
pub(super) struct History {
    /// Inserts only.
    rows: Rows,
    /// How many rows of each identity and end have since been changed.
    outdated: HashMap<(Key, Micros), u32>,
}

impl History {
    pub fn new(width: usize) -> Self {
        Self { rows: Rows::new(width), outdated: HashMap::default() }
    }

    pub fn apply(&mut self, pieces: &[Rows]) -> Result<()> {
        self.apply_where(pieces, |_, _, _| true)
    }

    /// Keeps only the rows that `is_wanted`, given their piece, their number there, and their end.
    pub fn apply_where(&mut self, pieces: &[Rows], is_wanted: impl Fn(usize, usize, Micros) -> bool) -> Result<()> {
        for (piece, rows) in pieces.iter().enumerate() {
            for (row, (change, cells)) in rows.iter().enumerate() {
                if !change.is_insert() && is_wanted(piece, row, change.was) {
                    *self.outdated.entry((identity(change.start, change.event, cells), change.was)).or_default() += 1;
                }
                if is_wanted(piece, row, change.end) {
                    self.rows.push(Change { was: change.start, ..change }, cells);
                }
            }
        }
        if self.outdated.len() > self.rows.len() / 4 {
            self.settle(usize::MAX);
        }
        check_size(self.rows.len(), self.rows.width)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Drops what is outdated, and all but the `most` rows that came last.
    pub fn settle(&mut self, most: usize) {
        if self.outdated.is_empty() && self.rows.len() <= most {
            return;
        }
        let mut is_outdated = |change: Change, cells: &[Cell]| {
            let count = self.outdated.get_mut(&(identity(change.start, change.event, cells), change.end));
            count.filter(|count| **count > 0).map(|count| *count -= 1).is_some()
        };
        let current: Vec<_> = self.rows.iter().filter(|(change, cells)| !is_outdated(*change, cells)).collect();
        let mut rows = Rows::with_capacity(self.rows.width, current.len().min(most));
        current[current.len().saturating_sub(most)..].iter().for_each(|(change, cells)| rows.push(*change, cells));
        *self = Self { rows, outdated: HashMap::default() };
    }

    /// By start, then by payload.
    pub fn into_rows(mut self) -> Rows {
        self.settle(usize::MAX);
        let mut rows = self.rows;
        let mut order: Vec<(Micros, usize)> = rows.changes.iter().map(|change| change.start).zip(0..).collect();
        order.par_arrange_by(|&(a_start, a), &(b_start, b)| {
            let rest = |row: usize| (rows.changes[row].end, rows.changes[row].event);
            a_start
                .cmp(&b_start)
                .then_with(|| Cell::order_rows(rows.payload(a), rows.payload(b)))
                .then_with(|| rest(a).cmp(&rest(b)))
        });
        let mut sorted = Rows::with_capacity(rows.width, rows.len());
        for (_, row) in order {
            sorted.changes.push(rows.changes[row]);
            sorted.cells.extend(rows.cells[row * rows.width..][..rows.width].iter_mut().map(std::mem::take));
        }
        sorted
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stream::rows::FOREVER;

    #[test]
    fn retractions_leave_the_last_end() {
        let mut rows = Rows::new(1);
        for (name, start, was, end) in [
            ("E0", 1, 1, FOREVER),
            ("E0", 1, FOREVER, 10),
            ("E0", 1, 10, 5),
            ("E1", 4, 4, 9),
            ("E2", 2, 2, 3),
            ("E2", 2, 3, 2),
        ] {
            rows.push(Change { start, was, end, event: 0 }, &[name.into()]);
        }
        let mut history = History::new(1);
        history.apply(&[rows]).unwrap();
        let rows = history.into_rows();
        assert_eq!(rows.changes, [Change::insert(1, 5, 0), Change::insert(4, 9, 0)]);
        assert_eq!(rows.cells, ["E0".into(), "E1".into()]);
    }
}
