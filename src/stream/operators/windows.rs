//! `aggregate` over tumbling and hopping windows.

use super::aggregates::Aggregates;
use super::groups::Groups;
use super::shards::{Inbox, Keyed};
use crate::error::Result;
use crate::stream::cell::{Cell, Key};
use crate::stream::plan::Grouping;
use crate::stream::rows::{Change, FOREVER, Frontier, Micros, NO_EVENT, Rows, check_size};

pub(super) struct Windows {
    pub size: Micros,
    pub hop: Micros,
    pub grouping: Grouping,
}

pub(super) struct Window {
    aggregates: Aggregates,
    /// The row that the output has for it.
    shown: Option<Vec<Cell>>,
    is_outdated: bool,
}

impl Windows {
    /// The start of the first window that ends after `time`.
    #[inline]
    fn first_open_at(&self, time: Micros) -> Micros {
        ((time - self.size).div_euclid(self.hop) + 1) * self.hop
    }
}

impl Keyed for Windows {
    type Shard = Groups<(Key, Micros), Window>;

    #[inline]
    fn key(&self, _: usize, cells: &[Cell]) -> Option<Key> {
        Some(Key::of_columns(cells, &self.grouping.by))
    }

    fn step(&self, windows: &mut Self::Shard, inbox: &Inbox<'_>, output: &mut Rows) -> Result<(Frontier, usize)> {
        let Frontier { watermark, horizon } = inbox.frontier;
        let (mut first, mut opened) = (0, 0);
        for letter in inbox.letters() {
            // The letter alone says enough of an insert, which spares a look into distant memory.
            let (change, cells) = match inbox.has_only_inserts {
                true => (Change::insert(letter.start, FOREVER, NO_EVENT), inbox.payload(letter.address)),
                false => inbox.open(letter.address),
            };
            // Rows belong to windows by their start, so a new end alone means nothing.
            if !change.is_insert() && !change.is_deletion() {
                continue;
            }
            // Neighbours mostly share their windows, and dividing is slow.
            if !(first + self.size - self.hop..first + self.size).contains(&change.start) {
                first = self.first_open_at(change.start);
            }
            let mut start = first;
            while start <= change.start {
                let window = windows.touch((letter.key, start), || {
                    opened += 1;
                    Window { aggregates: Aggregates::new(&self.grouping, cells), shown: None, is_outdated: true }
                });
                window.is_outdated = true;
                match change.is_insert() {
                    true => {
                        window.aggregates.add(change.start, cells, inbox.has_only_inserts && change.start < watermark)
                    }
                    false => window.aggregates.remove(change.start, cells),
                }
                start += self.hop;
            }
            if self.size > self.hop {
                // A window's state is much larger than its row.
                check_size(opened * 32, output.width)?;
            }
        }
        let held = windows.tend(inbox.frontier, |(_, start), window| {
            let insert = Change::insert(start, start + self.size, NO_EVENT);
            if insert.end <= horizon && std::mem::take(&mut window.is_outdated) {
                let row = window.aggregates.row();
                if row != window.shown {
                    window
                        .shown
                        .iter()
                        .for_each(|old| output.push(Change { was: insert.end, end: start, ..insert }, old));
                    row.iter().for_each(|new| output.push(insert, new));
                    window.shown = row;
                }
            }
            usize::from(insert.end > watermark)
        });
        Ok((inbox.frontier.map(|time| self.first_open_at(time)), held))
    }
}
