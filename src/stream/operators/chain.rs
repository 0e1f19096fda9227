//! The stages that keep nothing: `where`, `select`, `lifetime` and `shift` in one pass, and `unnest`.

use crate::event::{Time, Value};
use crate::expr::{RowFormula, Setting, truth};
use crate::stream::cell::Cell;
use crate::stream::plan::Step;
use crate::stream::rows::{Change, FOREVER, Micros, Rows};

#[inline]
fn value_of<'a>(formula: &RowFormula, start: Micros, cells: &'a [Cell], setting: &Setting) -> Value<'a> {
    // The one column past the cells is the start.
    formula.evaluate(|column| cells.get(column).map_or_else(|| Time::from_micros(start).into(), Cell::value), setting)
}

/// `came_from` is told the input row of each output row.
pub(in crate::stream) fn run_chain(
    steps: &[Step],
    input: &Rows,
    width: usize,
    setting: &Setting,
    mut came_from: impl FnMut(usize),
) -> Rows {
    let mut output = Rows::with_capacity(width, input.len());
    let (mut selected, mut next) = (Vec::new(), Vec::new());
    'rows: for (row, (mut change, given)) in input.iter().enumerate() {
        let mut has_selected = false;
        for step in steps {
            let cells = if has_selected { &selected[..] } else { given };
            match step {
                Step::Where(condition) if truth(&value_of(condition, change.start, cells, setting)) == Some(true) => {}
                Step::Where(_) => continue 'rows,
                Step::Select(formulas) => {
                    next.clear();
                    next.extend(formulas.iter().map(|formula| {
                        match formula.as_column().and_then(|column| cells.get(column)) {
                            Some(cell) => cell.clone(),
                            None => value_of(formula, change.start, cells, setting).into(),
                        }
                    }));
                    std::mem::swap(&mut selected, &mut next);
                    has_selected = true;
                }
                Step::Lifetime(length) => {
                    let Change { start, was, end, .. } = change;
                    let new_end = if *length == FOREVER { FOREVER } else { start + length };
                    [change.was, change.end] = [was, end].map(|end| if end == start { start } else { new_end });
                }
                Step::Shift(span) => {
                    let shifted = |time: Micros| if time == FOREVER { time } else { time + span };
                    [change.start, change.was, change.end] = [change.start, change.was, change.end].map(shifted);
                }
            }
        }
        if change.was != change.end {
            came_from(row);
            output.changes.push(change);
            if has_selected { output.cells.append(&mut selected) } else { output.cells.extend_from_slice(given) }
        }
    }
    output
}

/// A row for each element of a list, and none where there is no value.
pub(in crate::stream) fn unnest(column: usize, input: &Rows, mut came_from: impl FnMut(usize)) -> Rows {
    let mut output = Rows::with_capacity(input.width, input.len());
    for (row, (change, cells)) in input.iter().enumerate() {
        for element in cells[column].elements() {
            came_from(row);
            let first = output.cells.len();
            output.push(change, cells);
            output.cells[first + column] = element.clone();
        }
    }
    output
}
