//! Notices text that an aggregate passes over, as `avg` does with `n/a`.

use rayon::prelude::*;

use super::cell::Cell;
use super::plan::{Node, Operator, Rule};
use super::rows::Rows;
use crate::expr::{Aggregate, passed_over_caveat};

/// Watches the input of one measure that needs numbers.
pub(super) struct StrayText {
    column: usize,
    /// The measure's name.
    figure: String,
    example: Option<Cell>,
    /// `min` and `max` take text as it is, until a number or a time comes.
    needs_numbers: bool,
}

impl StrayText {
    pub fn of_measures(node: &Node) -> Vec<Self> {
        use Aggregate::{Count, Distinct, First, Last, Max, Min};
        let (Operator::Windows { grouping, .. }
        | Operator::Revised(Rule::Stretches(grouping) | Rule::Sessions(_, grouping))) = &node.operator
        else {
            return Vec::new();
        };
        let named = grouping.measures.iter().zip(&node.columns[grouping.by.len()..]);
        named
            .filter(|(measured, _)| !matches!(measured.aggregate, Count | Distinct | First | Last))
            .filter_map(|(measured, name)| {
                let needs_numbers = !matches!(measured.aggregate, Min | Max);
                Some(Self { column: measured.column?, figure: format!("`{name}`"), example: None, needs_numbers })
            })
            .collect()
    }

    pub fn watch(&mut self, pieces: &[Rows]) {
        let is_stray = |cell: &Cell| cell.text().is_some() && cell.value().as_number().is_none();
        let find = |wanted: bool| {
            pieces.par_iter().find_map_first(|piece| {
                let cells = piece.cells.iter().skip(self.column).step_by(piece.width);
                let cells = cells.filter(|cell| !wanted || !matches!(cell, Cell::Integer(_) | Cell::Number(_)));
                cells.flat_map(Cell::elements).find(|cell| is_stray(cell) == wanted)
            })
        };
        let needs_numbers = self.needs_numbers || find(false).is_some();
        self.example = self.example.clone().or_else(|| find(true).cloned());
        self.needs_numbers = needs_numbers;
    }

    pub fn caveat(&self) -> Option<String> {
        let example = self.example.as_ref().filter(|_| self.needs_numbers)?;
        Some(passed_over_caveat(&example.value().to_text(), &self.figure))
    }
}
