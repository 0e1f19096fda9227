//! Columns in which each row has a list of numbers.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Cursor, Paged, Pages};

const NONE: u32 = u32::MAX;
/// Marks an entry that points into `several`.
const SEVERAL: u32 = 1 << 31;

pub(crate) type Several = SmallVec<[u32; 4]>;

/// Lists of any length that never change, end to end.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Lists {
    pub ends: Paged<u32>,
    pub items: Paged<u32>,
}

impl Lists {
    pub fn new(ends: &[u32], items: &[u32]) -> Self {
        Self { ends: Paged::sealed(if items.is_empty() { &[] } else { ends }), items: Paged::sealed(items) }
    }

    /// Where a row's list lies among the items. A row past the end has an empty one.
    #[inline]
    pub fn range(&self, row: usize) -> Range<usize> {
        Self::range_by(&mut self.ends.cursor(), row)
    }

    /// The same through a cursor on the ends.
    #[inline]
    pub fn range_by(ends: &mut Cursor<'_, u32>, row: usize) -> Range<usize> {
        let start = row.checked_sub(1).map_or(0, |before| ends.at(before));
        match ends.at(row) {
            NONE => 0..0,
            end => start as usize..end as usize,
        }
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.ends.list_pages(pages);
        self.items.list_pages(pages);
    }
}

/// Lists that mostly have one number or none, which then cost no more than a plain column. Numbers have 31 bits.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct MultiValued {
    entries: Paged<u32>,
    /// A count, then that many numbers.
    several: Paged<u32>,
}

impl MultiValued {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether so many more numbers can be in lists.
    pub fn has_room(&self, numbers: usize) -> bool {
        self.several.len() + numbers < SEVERAL as usize
    }

    /// The entry for a row that [is a list](Self::is_list) even if it has one number.
    pub fn list_entry(&mut self, numbers: impl ExactSizeIterator<Item = u32>) -> u32 {
        let entry = SEVERAL | self.several.len() as u32;
        self.several.push(numbers.len() as u32);
        numbers.for_each(|number| self.several.push(number));
        entry
    }

    /// Adds rows from `first` on, each a number, `u32::MAX` or a [list](Self::list_entry).
    pub fn extend_at(&mut self, first: usize, entries: &[u32]) {
        self.entries.grow(first, NONE);
        self.entries.extend_from_slice(entries);
    }

    #[inline]
    pub fn push(&mut self, numbers: &[u32]) {
        let entry = match numbers {
            [] => NONE,
            [only] => *only,
            _ => self.list_entry(numbers.iter().copied()),
        };
        self.entries.push(entry);
    }

    pub fn clear(&mut self, row: usize) {
        *self.entries.at_mut(row) = NONE;
    }

    /// Changes one of a row's numbers.
    pub fn set(&mut self, row: usize, index: usize, number: u32) {
        match self.entries.at(row) {
            ..SEVERAL => *self.entries.at_mut(row) = number,
            entry => *self.several.at_mut((entry - SEVERAL) as usize + 1 + index) = number,
        }
    }

    pub fn is_list(&self, row: usize) -> bool {
        (SEVERAL..NONE).contains(&self.entries.at(row))
    }

    #[inline]
    pub fn of(&self, row: usize) -> Several {
        let mut numbers = Several::new();
        self.visit(row, |number| numbers.push(number));
        numbers
    }

    #[inline]
    pub fn first(&self, row: usize) -> Option<u32> {
        match self.entries.at(row) {
            only @ ..SEVERAL => Some(only),
            NONE => None,
            entry => Some(self.several.at((entry - SEVERAL) as usize + 1)),
        }
    }

    #[inline]
    pub fn visit(&self, row: usize, visit: impl FnMut(u32)) {
        visit_entry(self.entries.at(row), &mut self.several.cursor(), visit);
    }

    #[inline]
    pub fn cursor(&self) -> MultiCursor<'_> {
        MultiCursor { entries: self.entries.cursor(), several: self.several.cursor() }
    }

    /// The plain column that it is, if no row has a list. A row without a number has `u32::MAX`.
    pub fn as_single(&self) -> Option<&Paged<u32>> {
        self.several.is_empty().then_some(&self.entries)
    }

    /// Like [`Paged::seal`].
    pub fn seal(&mut self, rows: Range<usize>) {
        self.entries.seal(rows);
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.entries.list_pages(pages);
        self.several.list_pages(pages);
    }
}

pub(crate) struct MultiCursor<'a> {
    entries: Cursor<'a, u32>,
    several: Cursor<'a, u32>,
}

impl MultiCursor<'_> {
    #[inline(always)]
    pub fn visit(&mut self, row: usize, visit: impl FnMut(u32)) {
        visit_entry(self.entries.at(row), &mut self.several, visit);
    }

    /// Whether any of the row's numbers passes. `None` if it has none, and not even an empty list.
    #[inline(always)]
    pub fn any(&mut self, row: usize, test: impl Fn(u32) -> bool) -> Option<bool> {
        let (entry, mut has_passed) = (self.entries.at(row), false);
        visit_entry(entry, &mut self.several, |number| has_passed |= test(number));
        (entry != NONE).then_some(has_passed)
    }
}

#[inline(always)]
fn visit_entry(entry: u32, several: &mut Cursor<'_, u32>, mut visit: impl FnMut(u32)) {
    match entry {
        ..SEVERAL => visit(entry),
        NONE => {}
        _ => {
            let start = (entry - SEVERAL) as usize;
            for index in 0..several.at(start) as usize {
                visit(several.at(start + 1 + index));
            }
        }
    }
}
