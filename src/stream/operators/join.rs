//! `join`: pairs of rows with one key, living where both do.

use super::pairs::{Group, Pairs};
use super::shards::{Address, Inbox, Keyed, LEFT, Letter};
use crate::error::Result;
use crate::event::Position;
use crate::stream::cell::{Cell, Key};
use crate::stream::plan::Keys;
use crate::stream::rows::{Change, Frontier, Micros, Rows};

/// The shards share one limit on their pairs. Counting each pair against it would make them wait for each other.
const REPORT_EVERY: usize = 1 << 12;

pub(super) struct Join {
    pub keys: Keys,
}

pub(super) struct Member {
    start: Micros,
    end: Micros,
    event: Position,
    payload: Payload,
}

/// Most rows are freed in the step that brings them, and so are never copied.
enum Payload {
    Passing(Address),
    Kept(Box<[Cell]>),
}

impl Member {
    #[inline]
    fn cells<'a>(&'a self, inbox: &Inbox<'a>) -> &'a [Cell] {
        match &self.payload {
            Payload::Passing(address) => inbox.payload(*address),
            Payload::Kept(cells) => cells,
        }
    }
}

/// Sorted by end, then start. Changes come by start, so the rows that a change can meet are the last ones.
type Side = Vec<Member>;

fn apply(side: &mut Side, address: Address, inbox: &Inbox<'_>) {
    let (change, cells) = inbox.open(address);
    let place = |side: &Side, end| side.partition_point(|member| (member.end, member.start) <= (end, change.start));
    if !change.is_insert() {
        let alike = side[..place(side, change.was)].iter().enumerate().rev();
        let mut alike = alike.take_while(|(_, member)| (member.end, member.start) == (change.was, change.start));
        if let Some((index, _)) = alike.find(|(_, member)| member.event == change.event && member.cells(inbox) == cells)
        {
            side.remove(index);
        }
    }
    if !change.is_deletion() {
        let Change { start, end, event, .. } = change;
        side.insert(place(side, end), Member { start, end, event, payload: Payload::Passing(address) });
    }
}

/// Sends out what one change does to the pairs, and then applies it.
fn pair(sides: &mut [Side; 2], address: Address, inbox: &Inbox<'_>, output: &mut Rows) {
    let ((change, cells), side) = (inbox.open(address), inbox.side(address));
    let others = &sides[1 - side];
    for other in &others[others.partition_point(|other| other.end <= change.earliest_effect())..] {
        let start = change.start.max(other.start);
        let [was, end] = [change.was, change.end].map(|end| end.min(other.end).max(start));
        if was != end {
            let (event, pair) = match side {
                LEFT => (change.event, [cells, other.cells(inbox)]),
                _ => (other.event, [other.cells(inbox), cells]),
            };
            output.changes.push(Change { start, was, end, event });
            pair.into_iter().for_each(|cells| output.cells.extend_from_slice(cells));
        }
    }
    apply(&mut sides[side], address, inbox);
}

impl Group for [Side; 2] {
    fn held(&self) -> usize {
        self[0].len() + self[1].len()
    }
}

impl Keyed for Join {
    type Shard = Pairs<[Side; 2]>;

    #[inline]
    fn key(&self, side: usize, cells: &[Cell]) -> Option<Key> {
        Key::linking(cells, &self.keys[side])
    }

    fn step(&self, groups: &mut Self::Shard, inbox: &Inbox<'_>, output: &mut Rows) -> Result<(Frontier, usize)> {
        let mut reported = 0;
        let change = |sides: &mut [Side; 2], letters: &[Letter]| {
            letters.iter().try_for_each(|letter| {
                pair(sides, letter.address, inbox, output);
                match output.len() - reported {
                    ..REPORT_EVERY => Ok(()),
                    _ => {
                        inbox.report_output(output.len() - std::mem::replace(&mut reported, output.len()), output.width)
                    }
                }
            })
        };
        let free = |sides: &mut [Side; 2]| {
            for side in sides {
                match side.partition_point(|member| member.end < inbox.frontier.watermark) {
                    all if all == side.len() => side.clear(),
                    ended => drop(side.drain(..ended)),
                }
                for member in side {
                    if let Payload::Passing(address) = member.payload {
                        member.payload = Payload::Kept(inbox.payload(address).into());
                    }
                }
            }
        };
        Ok((inbox.frontier, groups.step(inbox, change, free)?))
    }
}
