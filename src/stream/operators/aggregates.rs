//! All measures of one group of rows.

use crate::expr::{Accumulator, Change};
use crate::stream::cell::Cell;
use crate::stream::plan::Grouping;
use crate::stream::rows::Micros;

pub(super) struct Aggregates {
    by: Vec<Cell>,
    rows: i64,
    /// Each with the column that it reads. One that counts rows needs neither.
    measures: Vec<Option<(usize, Accumulator)>>,
}

impl Aggregates {
    /// `cells` are those of any row of the group.
    pub fn new(grouping: &Grouping, cells: &[Cell]) -> Self {
        let measures = grouping
            .measures
            .iter()
            .map(|measured| Some((measured.column?, Accumulator::retractable(measured.aggregate, measured.parameter))));
        Self {
            by: grouping.by.iter().map(|&column| cells[column].clone()).collect(),
            rows: 0,
            measures: measures.collect(),
        }
    }

    /// A row that `is_final` will never be removed.
    #[inline]
    pub fn add(&mut self, start: Micros, cells: &[Cell], is_final: bool) {
        self.rows += 1;
        self.change(start, cells, if is_final { Change::Settle } else { Change::Open });
    }

    pub fn remove(&mut self, start: Micros, cells: &[Cell]) {
        self.rows -= 1;
        self.change(start, cells, Change::Retract);
    }

    #[inline]
    fn change(&mut self, start: Micros, cells: &[Cell], change: Change) {
        for (column, accumulator) in self.measures.iter_mut().flatten() {
            match &cells[*column] {
                Cell::Null => {}
                // Spelled out, so that the commonest values never take another form.
                &Cell::Integer(integer) => accumulator.change(&integer.into(), (start, 0, 0), change),
                other => (0..).zip(other.elements()).for_each(|(place, element)| {
                    accumulator.change(&element.value(), (start, 0, place), change);
                }),
            }
        }
    }

    /// `None` while the group has no rows.
    pub fn row(&mut self) -> Option<Vec<Cell>> {
        let rows = Some(self.rows).filter(|rows| *rows > 0)?;
        let results = self.measures.iter_mut().map(|measure| match measure {
            Some((_, accumulator)) => accumulator.finish().into(),
            None => Cell::Integer(rows),
        });
        Some(self.by.iter().cloned().chain(results).collect())
    }
}
