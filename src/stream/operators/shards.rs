//! Spreads an operator's groups over the cores. All changes with one key go to one shard, in their order.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{Output, Runner};
use crate::error::Result;
use crate::expr::Setting;
use crate::parallel::ParMap;
use crate::stream::cell::{Cell, Key};
use crate::stream::rows::{Change, Frontier, Micros, Rows, check_size};

/// More than one for each core, since groups differ in size.
const SHARDS_A_THREAD: usize = 2;

pub(super) const LEFT: usize = 0;
pub(super) const RIGHT: usize = 1;

/// An operator whose groups do not affect each other.
pub(super) trait Keyed: Send + Sync + Sized + 'static {
    type Shard: Default + Send;

    /// `None` drops the row.
    fn key(&self, side: usize, cells: &[Cell]) -> Option<Key>;

    /// Returns the output's frontier, and how much the shard now holds.
    fn step(&self, shard: &mut Self::Shard, inbox: &Inbox<'_>, output: &mut Rows) -> Result<(Frontier, usize)>;
}

/// Where a change is among the pieces of one step.
#[derive(Clone, Copy)]
pub(super) struct Address {
    piece: u32,
    row: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Letter {
    pub key: Key,
    pub start: Micros,
    pub address: Address,
}

/// One shard's part of a step.
pub(super) struct Inbox<'a> {
    pub frontier: Frontier,
    /// Whether no change of this step can take back an earlier one.
    pub has_only_inserts: bool,
    pieces: &'a [&'a Rows],
    left_pieces: usize,
    /// One list for each piece.
    letters: Vec<&'a [Letter]>,
    /// How many rows all shards have reported in this step.
    made: &'a AtomicUsize,
}

impl<'a> Inbox<'a> {
    /// Reports so many more rows of output, and fails once those of all shards together are too many.
    pub fn report_output(&self, rows: usize, width: usize) -> Result<()> {
        check_size(self.made.fetch_add(rows, Relaxed) + rows, width)
    }

    pub fn letters(&self) -> impl Iterator<Item = &'a Letter> {
        self.letters.iter().copied().flatten()
    }

    /// Those with one key together, and then by start, which keeps the order of the changes to any one row.
    pub fn letters_by_key(&self) -> Vec<Letter> {
        let mut letters = self.letters.concat();
        // Numbering the keys and counting them off is several times as quick as sorting by them.
        let (hasher, mut firsts) = (RandomState::default(), HashTable::<u32>::with_capacity(letters.len()));
        let hash = |place: &u32| hasher.hash_one(letters[*place as usize].key);
        let mut ends = vec![0_u32; letters.len() + 1];
        // A key has the number of its first letter.
        let groups = Vec::from_iter((0..).zip(&letters).map(|(place, letter)| {
            let is_same = |first: &u32| letters[*first as usize].key == letter.key;
            let group = *firsts.entry(hash(&place), is_same, hash).or_insert(place).get();
            ends[group as usize + 1] += 1;
            group
        }));
        (1..ends.len()).for_each(|group| ends[group] += ends[group - 1]);
        for (letter, group) in self.letters().zip(groups) {
            letters[ends[group as usize] as usize] = *letter;
            ends[group as usize] += 1;
        }
        letters.chunk_by_mut(|a, b| a.key == b.key).for_each(|same| same.sort_by_key(|letter| letter.start));
        letters
    }

    pub fn side(&self, address: Address) -> usize {
        if (address.piece as usize) < self.left_pieces { LEFT } else { RIGHT }
    }

    #[inline]
    pub fn payload(&self, Address { piece, row }: Address) -> &'a [Cell] {
        self.pieces[piece as usize].payload(row as usize)
    }

    #[inline]
    pub fn open(&self, Address { piece, row }: Address) -> (Change, &'a [Cell]) {
        let piece = self.pieces[piece as usize];
        (piece.changes[row as usize], piece.payload(row as usize))
    }
}

pub(super) struct Sharded<K: Keyed> {
    operator: K,
    shards: Vec<K::Shard>,
    width: usize,
}

impl<K: Keyed> Sharded<K> {
    pub fn boxed(operator: K, width: usize) -> Box<dyn Runner> {
        let shards = (0..rayon::current_num_threads() * SHARDS_A_THREAD).map(|_| K::Shard::default()).collect();
        Box::new(Self { operator, shards, width })
    }
}

impl<K: Keyed> Runner for Sharded<K> {
    fn step(&mut self, inputs: &[&[Rows]], frontier: Frontier, _: &Setting) -> Result<Output> {
        let Self { operator, shards, width } = self;
        let (pieces, left_pieces, count) =
            (Vec::from_iter(inputs.iter().copied().flatten()), inputs[LEFT].len(), shards.len());
        let route = |(piece, rows): (usize, &&Rows)| {
            let mut by_shard: Vec<Vec<Letter>> =
                (0..count).map(|_| Vec::with_capacity(rows.len() * 2 / count)).collect();
            for (row, (change, cells)) in rows.iter().enumerate() {
                if let Some(key) = operator.key(usize::from(piece >= left_pieces), cells) {
                    let address = Address { piece: piece as u32, row: row as u32 };
                    by_shard[key.shard(count)].push(Letter { key, start: change.start, address });
                }
            }
            (by_shard, rows.changes.iter().all(|change| change.is_insert()))
        };
        let routed: Vec<_> = pieces.iter().enumerate().par_map(route).collect();
        let has_only_inserts = routed.iter().all(|(_, has_only_inserts)| *has_only_inserts);
        let made = AtomicUsize::new(0);
        let run = |(number, shard): (usize, &mut K::Shard)| {
            let letters = routed.iter().map(|(by_shard, _)| &by_shard[number][..]).collect();
            let inbox = Inbox { frontier, has_only_inserts, pieces: &pieces, left_pieces, letters, made: &made };
            // One row for each of the left input is the commonest case, and growing would copy them all.
            let mut rows = Rows::with_capacity(
                *width,
                if inputs.len() > 1 {
                    inbox.letters[..left_pieces].iter().map(|letters| letters.len()).sum()
                } else {
                    0
                },
            );
            operator.step(shard, &inbox, &mut rows).map(|(frontier, held)| (rows, frontier, held))
        };
        let mut output = Output { pieces: Vec::new(), frontier: Frontier::CLOSED, held: 0 };
        for (rows, frontier, held) in shards.iter_mut().enumerate().par_map(run).collect::<Result<Vec<_>>>()? {
            (output.frontier, output.held) = (output.frontier.min(frontier), output.held + held);
            output.pieces.extend(Some(rows).filter(|rows| rows.len() > 0));
        }
        check_size(output.held + output.pieces.iter().map(Rows::len).sum::<usize>(), *width)?;
        Ok(output)
    }
}
