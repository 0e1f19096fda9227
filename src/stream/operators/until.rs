//! `until` and `through`: each left row ends where the next right row with its key starts.

use super::pairs::{self, Pairs};
use super::shards::{Inbox, Keyed, LEFT, Letter, RIGHT};
use crate::error::Result;
use crate::event::Position;
use crate::stream::cell::{Cell, Key};
use crate::stream::plan::Keys;
use crate::stream::rows::{Change, FOREVER, Frontier, Micros, NO_EVENT, Row, Rows};

pub(super) struct Until {
    pub keys: Keys,
    pub delay: Micros,
}

/// Both lists are sorted by start.
#[derive(Default)]
pub(super) struct Group {
    /// Each with the end that it has in the output.
    rows: Vec<(Row, Micros)>,
    stoppers: Vec<(Micros, Position)>,
}

impl pairs::Group for Group {
    fn held(&self) -> usize {
        self.rows.len() + self.stoppers.len()
    }
}

impl Group {
    /// The latest that a row may end.
    #[inline]
    fn limit(&self, start: Micros, event: Position, delay: Micros) -> Micros {
        let later = &self.stoppers[self.stoppers.partition_point(|stopper| stopper.0 < start)..];
        later
            .iter()
            .find(|stopper| stopper.1 != event || event == NO_EVENT)
            .map_or(FOREVER, |stopper| stopper.0 + delay)
    }

    fn change_stopper(&mut self, change: Change, delay: Micros, output: &mut Rows) {
        let stopper = (change.start, change.event);
        let place = self.stoppers.partition_point(|known| *known < stopper);
        if change.is_insert() {
            self.stoppers.insert(place, stopper);
        } else if change.is_deletion() && self.stoppers.get(place) == Some(&stopper) {
            self.stoppers.remove(place);
        } else {
            return;
        }
        // A row passes over the stoppers of its own event, so two different events stop all rows before them.
        let mut earlier = self.stoppers[..place].iter().rev().skip_while(|known| known.0 == change.start);
        let nearest = earlier.clone().next().map(|known| known.1).filter(|event| *event != NO_EVENT);
        let reach = earlier.find(|known| Some(known.1) != nearest).map_or(Micros::MIN, |known| known.0);
        let affected = [reach, change.start].map(|time| self.rows.partition_point(|(row, _)| row.start <= time));
        for index in affected[0]..affected[1] {
            let Row { start, end, event, .. } = self.rows[index].0;
            let end = end.min(self.limit(start, event, delay));
            let (row, shown) = &mut self.rows[index];
            output.push(Change { start, was: std::mem::replace(shown, end), end, event }, &row.cells);
        }
    }

    #[inline]
    fn change_row(&mut self, change: Change, cells: &[Cell], delay: Micros, final_before: Micros, output: &mut Rows) {
        let end = change.end.min(self.limit(change.start, change.event, delay));
        let place = self.rows.partition_point(|(row, _)| row.start <= change.start);
        if change.is_insert() {
            output.push(Change { end, ..change }, cells);
            if end >= final_before {
                self.rows.insert(place, (Row::after(change, cells), end));
            }
            return;
        }
        // A row that is not found was stopped for good, and freed.
        let mut alike = (0..place).rev().take_while(|&index| self.rows[index].0.start == change.start);
        let Some(index) = alike.find(|&index| self.rows[index].0.is_changed_by(change, cells)) else { return };
        let (row, shown) = &mut self.rows[index];
        row.end = change.end;
        output.push(Change { was: std::mem::replace(shown, end), end, ..change }, cells);
        if change.is_deletion() {
            self.rows.remove(index);
        }
    }
}

impl Keyed for Until {
    type Shard = Pairs<Group>;

    /// Left rows without a key are one group, which nothing stops.
    #[inline]
    fn key(&self, side: usize, cells: &[Cell]) -> Option<Key> {
        Key::linking(cells, &self.keys[side]).or((side == LEFT).then(Key::default))
    }

    fn step(&self, groups: &mut Self::Shard, inbox: &Inbox<'_>, output: &mut Rows) -> Result<(Frontier, usize)> {
        let watermark = inbox.frontier.watermark;
        let final_before = if inbox.has_only_inserts { watermark } else { Micros::MIN };
        let change = |group: &mut Group, letters: &[Letter]| {
            let of = |side| {
                letters
                    .iter()
                    .filter(move |letter| inbox.side(letter.address) == side)
                    .map(|letter| inbox.open(letter.address))
            };
            // Stoppers go first, so that most rows are born with their last end.
            of(RIGHT).for_each(|(change, _)| group.change_stopper(change, self.delay, output));
            of(LEFT).for_each(|(change, cells)| group.change_row(change, cells, self.delay, final_before, output));
            Ok(())
        };
        let free = |Group { rows, stoppers }: &mut Group| {
            rows.retain(|(_, shown)| *shown >= watermark);
            stoppers.drain(..stoppers.partition_point(|stopper| stopper.0 + self.delay < watermark));
        };
        Ok((inbox.frontier, groups.step(inbox, change, free)?))
    }
}
