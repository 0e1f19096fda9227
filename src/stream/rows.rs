//! What flows between operators: changes to rows, and how far time has got.

use super::cell::{Cell, Key};
use crate::error::{Error, Result};
use crate::event::Position;
use crate::wording::grouped;

/// Microseconds since the epoch.
pub(crate) type Micros = i64;

pub(crate) const FOREVER: Micros = Micros::MAX;
pub(super) const BEGINNING: Micros = Micros::MIN;
/// Of a row that stands for many events.
pub(crate) const NO_EVENT: Position = Position::MAX;
/// About 2.4 GB. It bounds a result, and what one operator holds or makes at once.
const MOST_CELLS: usize = 100_000_000;

/// A row's end moves. It begins equal to the start, so an insert and a deletion are such moves too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Change {
    pub start: Micros,
    pub was: Micros,
    pub end: Micros,
    /// The event that the row stems from.
    pub event: Position,
}

impl Change {
    pub fn insert(start: Micros, end: Micros, event: Position) -> Self {
        Self { start, was: start, end, event }
    }

    pub fn is_insert(self) -> bool {
        self.was == self.start
    }

    pub fn is_deletion(self) -> bool {
        self.end == self.start
    }

    /// The history is the same before this time.
    pub fn earliest_effect(self) -> Micros {
        self.was.min(self.end)
    }
}

/// Changes with their payloads, in the order in which they apply.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rows {
    pub changes: Vec<Change>,
    /// `width` for each change.
    pub cells: Vec<Cell>,
    pub width: usize,
}

impl Rows {
    pub fn with_capacity(width: usize, rows: usize) -> Self {
        Self { changes: Vec::with_capacity(rows), cells: Vec::with_capacity(rows * width), width }
    }

    pub fn new(width: usize) -> Self {
        Self::with_capacity(width, 0)
    }

    pub fn len(&self) -> usize {
        self.changes.len()
    }

    #[inline]
    pub fn payload(&self, row: usize) -> &[Cell] {
        &self.cells[row * self.width..][..self.width]
    }

    pub fn iter(&self) -> impl Iterator<Item = (Change, &[Cell])> {
        self.changes.iter().enumerate().map(|(row, change)| (*change, self.payload(row)))
    }

    /// A change that changes nothing is left out.
    #[inline]
    pub fn push(&mut self, change: Change, payload: &[Cell]) {
        if change.was != change.end {
            self.changes.push(change);
            self.cells.extend_from_slice(payload);
        }
    }
}

/// A row that an operator keeps.
#[derive(Clone, Debug)]
pub(super) struct Row {
    pub start: Micros,
    pub end: Micros,
    pub event: Position,
    pub cells: Box<[Cell]>,
}

impl Row {
    pub fn after(change: Change, cells: &[Cell]) -> Self {
        Self { start: change.start, end: change.end, event: change.event, cells: cells.into() }
    }

    pub fn is_changed_by(&self, change: Change, cells: &[Cell]) -> bool {
        (self.start, self.end, self.event) == (change.start, change.was, change.event) && *self.cells == *cells
    }
}

/// Tells a row from all others but its duplicates, whatever its end.
pub(super) fn identity(start: Micros, event: Position, cells: &[Cell]) -> Key {
    Key::of(cells.iter()).with(start).with(event.into())
}

/// How far a stream has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Frontier {
    /// Nothing will change before this time.
    pub watermark: Micros,
    /// Answers from this time on are held back. It is never before the watermark.
    pub horizon: Micros,
}

impl Frontier {
    pub const OPEN: Self = Self { watermark: BEGINNING, horizon: BEGINNING };
    pub const CLOSED: Self = Self { watermark: FOREVER, horizon: FOREVER };

    pub fn map(self, change: impl Fn(Micros) -> Micros) -> Self {
        let moved = |time| if time == FOREVER || time == BEGINNING { time } else { change(time) };
        Self { watermark: moved(self.watermark), horizon: moved(self.horizon) }
    }

    pub fn min(self, other: Self) -> Self {
        Self { watermark: self.watermark.min(other.watermark), horizon: self.horizon.min(other.horizon) }
    }
}

/// A lifetime counts as two cells.
pub(super) fn check_size(rows: usize, width: usize) -> Result<()> {
    if rows * (width + 2) <= MOST_CELLS {
        return Ok(());
    }
    Err(Error::Request(format!(
        "the query would hold more than {} values at once. Filter or select earlier, shorten its lifetimes, or join on a finer key",
        grouped(MOST_CELLS as u64)
    )))
}
