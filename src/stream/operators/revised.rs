//! Runs a rule incrementally: derives a group's output anew from its earliest change on, and sends what differs.

use std::cmp::Ordering;

use foldhash::HashMap;

use super::groups::Groups;
use super::rules::Piece;
use super::shards::{Inbox, Keyed, LEFT};
use crate::error::Result;
use crate::stream::cell::{Cell, Key};
use crate::stream::plan::Rule;
use crate::stream::rows::{Change, FOREVER, Frontier, Micros, Row, Rows, identity};

pub(super) struct Group {
    inputs: [Vec<Row>; 2],
    /// The rows that `inputs` should lose, by identity and end, with how many of each.
    taken_back: HashMap<(usize, Key, Micros), u32>,
    /// The part of the output that can still change.
    shown: Vec<Piece>,
    /// The output is right before this time.
    outdated_from: Micros,
    /// There is nothing to do until the horizon is past this time.
    due: Micros,
}

pub(super) struct Shard {
    groups: Groups<Key, Group>,
    frontier: Frontier,
}

impl Default for Shard {
    fn default() -> Self {
        Self { groups: Groups::default(), frontier: Frontier::OPEN }
    }
}

impl Rule {
    /// For sessions, how far past its start a row can draw in another.
    fn gap(&self) -> Option<Micros> {
        if let Self::Sessions(gap, _) = self { Some(*gap) } else { None }
    }

    /// Changes before this time can reach the piece.
    fn reach(&self, piece: &Piece) -> Micros {
        piece.row.end.saturating_add(self.gap().unwrap_or(1))
    }

    /// A session is held back until it is over, and anything else until it begins.
    fn due(&self, piece: &Piece) -> Micros {
        self.gap().map_or(piece.row.start, |gap| piece.row.end + gap - 1)
    }
}

impl Group {
    fn new() -> Self {
        Self {
            inputs: Default::default(),
            taken_back: HashMap::default(),
            shown: Vec::new(),
            outdated_from: FOREVER,
            due: FOREVER,
        }
    }

    fn apply(&mut self, side: usize, change: Change, cells: &[Cell]) {
        if !change.is_insert() {
            *self.taken_back.entry((side, identity(change.start, change.event, cells), change.was)).or_default() += 1;
        }
        if !change.is_deletion() {
            self.inputs[side].push(Row::after(change, cells));
        }
        (self.outdated_from, self.due) = (self.outdated_from.min(change.earliest_effect()), Micros::MIN);
    }

    fn settle_inputs(&mut self) {
        let mut taken_back = std::mem::take(&mut self.taken_back);
        for (side, rows) in self.inputs.iter_mut().enumerate() {
            rows.retain(|row| {
                let name = || (side, identity(row.start, row.event, &row.cells), row.end);
                let count = if taken_back.is_empty() { None } else { taken_back.get_mut(&name()) };
                count.filter(|count| **count > 0).map(|count| *count -= 1).is_none()
            });
            rows.sort_by_key(|row| row.start);
        }
    }

    fn revise(&mut self, rule: &Rule, horizon: Micros, output: &mut Rows) -> Result<()> {
        self.settle_inputs();
        let mut old: Vec<Piece> = self.shown.extract_if(.., |piece| rule.reach(piece) > self.outdated_from).collect();
        // A session is derived whole. Any other piece that began earlier is derived from the instant before the
        // change, which tells it from one that begins there.
        let from = match rule.gap() {
            Some(_) => old.iter().map(|piece| piece.row.start).fold(self.outdated_from, Micros::min),
            None => self.outdated_from - 1,
        };
        let is_needed = |row: &&Row| if rule.gap().is_some() { row.start >= from } else { row.end > from };
        let mut new = rule.derive(&self.inputs.each_ref().map(|rows| rows.iter().filter(is_needed).collect()), from)?;
        (self.outdated_from, self.due) = (FOREVER, FOREVER);
        // What goes on from earlier is on show already, even if the horizon has since moved back.
        let is_held =
            |piece: &mut Piece| rule.due(piece) >= horizon && (rule.gap().is_some() || piece.row.start > from);
        for held in new.extract_if(.., is_held) {
            (self.outdated_from, self.due) = (self.outdated_from.min(held.row.start), self.due.min(rule.due(&held)));
        }

        let compare = |a: &Piece, b: &Piece| {
            let head = |piece: &Piece| (piece.row.start.max(from), piece.origin, piece.row.event);
            head(a).cmp(&head(b)).then_with(|| Cell::order_rows(&a.row.cells, &b.row.cells))
        };
        // The longest of duplicates meet first, since the shorter ones are the first to be freed.
        [&mut old, &mut new]
            .into_iter()
            .for_each(|pieces| pieces.sort_by(|a, b| compare(a, b).then(b.row.end.cmp(&a.row.end))));
        let mut old = old.into_iter().peekable();
        let delete = |Piece { row, .. }: Piece, output: &mut Rows| {
            output.push(Change { start: row.start, was: row.end, end: row.start, event: row.event }, &row.cells);
        };
        for mut piece in new {
            while let Some(gone) = old.next_if(|known| compare(known, &piece) == Ordering::Less) {
                delete(gone, output);
            }
            let known = old.next_if(|known| compare(known, &piece) == Ordering::Equal);
            let (start, was) =
                known.map_or((piece.row.start, piece.row.start), |known| (known.row.start, known.row.end));
            piece.row.start = start;
            output.push(Change { start, was, end: piece.row.end, event: piece.row.event }, &piece.row.cells);
            self.shown.push(piece);
        }
        old.for_each(|gone| delete(gone, output));
        Ok(())
    }

    /// Frees what the watermark has passed. Returns the earliest time at which the output can still change.
    fn free(&mut self, rule: &Rule, watermark: Micros) -> Micros {
        self.shown.retain(|piece| rule.reach(piece) > watermark);
        if rule.gap().is_none() {
            self.inputs.iter_mut().for_each(|rows| rows.retain(|row| row.end >= watermark));
            return watermark;
        }
        let open = self.shown.iter().map(|piece| piece.row.start).fold(watermark.min(self.outdated_from), Micros::min);
        self.inputs[LEFT].retain(|row| row.start >= open);
        open
    }
}

impl Keyed for Rule {
    type Shard = Shard;

    fn key(&self, side: usize, cells: &[Cell]) -> Option<Key> {
        match self {
            Self::Unless(keys) => Key::linking(cells, &keys[side]).or((side == LEFT).then(Key::default)),
            Self::Merge => Some(Key::of(cells.iter())),
            Self::Top(_) => cells.last().filter(|rank| **rank != Cell::Null).map(|_| Key::default()),
            Self::Stretches(grouping) | Self::Sessions(_, grouping) => Some(Key::of_columns(cells, &grouping.by)),
        }
    }

    fn step(&self, shard: &mut Shard, inbox: &Inbox<'_>, output: &mut Rows) -> Result<(Frontier, usize)> {
        for letter in inbox.letters() {
            let (mut change, cells) = inbox.open(letter.address);
            if self.gap().is_some() {
                [change.was, change.end] = [change.was, change.end].map(|end| end.min(change.start + 1));
            }
            if change.was != change.end {
                shard.groups.touch(letter.key, Group::new).apply(inbox.side(letter.address), change, cells);
            }
        }
        // The least over all groups is found when all are visited. Until then it can only have risen.
        let mut least = if shard.groups.has_moved_to(inbox.frontier) { inbox.frontier } else { shard.frontier };
        let mut outcome = Ok(());
        let held = shard.groups.tend(inbox.frontier, |_, group| {
            if group.due < inbox.frontier.horizon && outcome.is_ok() {
                outcome = group.revise(self, inbox.frontier.horizon, output);
            }
            let watermark = group.free(self, inbox.frontier.watermark);
            least = least.min(Frontier { watermark, horizon: group.outdated_from });
            group.inputs.iter().map(Vec::len).sum()
        });
        shard.frontier = least;
        outcome.map(|()| (least, held))
    }
}
