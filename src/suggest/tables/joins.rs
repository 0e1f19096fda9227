//! Finds the columns that hold another table's keys: their values meet, and their names agree.

use super::profile::{ColumnProfile, TableProfile};
use crate::parallel::ParMap;
use crate::sorting::Arrange;

/// Exports of different periods share only a part of their keys.
const LEAST_SHARE: f64 = 0.3;
/// Where only the values speak for a join.
const LEAST_SHARE_UNNAMED: f64 = 0.7;

/// A column of a table, by their numbers.
pub(crate) type ColumnPlace = (usize, usize);

/// The values of one column are keys of another table.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Join {
    pub from: ColumnPlace,
    pub to: ColumnPlace,
    /// Of the rows with a value in `from`: those that find one in `to`.
    pub share: f64,
    /// Whether the rows of `from` mostly come before those that they find.
    pub(super) precedes: bool,
    /// How many microseconds later they are on average.
    pub(super) delay: f64,
    /// Whether `to` is its table's own key, and not merely the same key in a third table's absence.
    pub(super) is_reference: bool,
    agreement: u8,
}

impl Join {
    pub(super) fn measure(tables: &[TableProfile], from: ColumnPlace, to: ColumnPlace) -> Self {
        let (own, other) = (&tables[from.0].columns[from.1], &tables[to.0].columns[to.1]);
        let (mut found, mut balance, mut delays, mut timed) = (0, 0_i64, 0.0, 0.0_f64);
        for (key, seen) in own.keys.iter().flatten() {
            let Some(theirs) = other.keys.as_ref().and_then(|keys| keys.get(key)) else { continue };
            found += seen.rows as usize;
            if let Some((own, theirs)) = seen.first.zip(theirs.first) {
                balance += own.cmp(&theirs) as i64;
                (delays, timed) = (delays + (own.micros() - theirs.micros()) as f64, timed + 1.0);
            }
        }
        let share = found as f64 / own.filled.max(1) as f64;
        Self {
            from,
            to,
            share,
            precedes: balance < 0,
            delay: delays / timed.max(1.0),
            is_reference: tables[to.0].is_nearly_unique(other),
            agreement: 0,
        }
    }

    /// Rounded down, so that 100% means all.
    pub fn share_text(&self) -> String {
        format!("{}%", (self.share * 1000.0 + 1e-9).floor() / 10.0)
    }

    /// `99.2% of payments.order_id are in orders.id`
    pub fn evidence(&self, tables: &[TableProfile]) -> String {
        let name =
            |(table, column): ColumnPlace| format!("{}.{}", tables[table].name, tables[table].columns[column].name);
        let share = self.share_text();
        let basis =
            if tables[self.from.0].is_whole && tables[self.to.0].is_whole { "" } else { ", in their first rows" };
        format!("{share} of {} are in {}{basis}", name(self.from), name(self.to))
    }
}

/// How well the names speak for `own` holding the keys of `key` in `table`: from 0 for not at all, to 4.
fn agreement(own: &ColumnProfile, table: &TableProfile, key: &ColumnProfile) -> u8 {
    match () {
        () if own.words.is_generic() => 0,
        () if own.words.refers_to(&table.words) => 4,
        () if own.words == key.words => 3,
        () if own.words.agrees_with(&key.words) && own.words.is_key() => 2,
        () => own.words.may_refer_to(&table.words).into(),
    }
}

fn reference(tables: &[TableProfile], from: ColumnPlace, to: ColumnPlace) -> Option<Join> {
    let (table, parent) = (&tables[from.0], &tables[to.0]);
    let (own, key) = (&table.columns[from.1], &parent.columns[to.1]);
    let is_main_key = parent.own_key() == Some(to.1);
    let agreement = match agreement(own, parent, key) {
        // A second key, such as the order's number beside its id, counts only if it is the table's own.
        _ if !is_main_key && !key.words.subject().is_empty() && !key.words.refers_to(&parent.words) => return None,
        0 if own.is_distinctive() && key.is_distinctive() && own.key_count() >= 2 => 0,
        0 => return None,
        // A table's own key refers to no other, except where two tables have a row each for the same things.
        1 if table.own_key() == Some(from.1) => return None,
        agreement => agreement,
    };
    let (join, back) = (Join::measure(tables, from, to), || Join::measure(tables, to, from).share);
    let meets = match agreement {
        0 | 1 => join.share >= LEAST_SHARE_UNNAMED,
        _ if !parent.is_whole => join.share > 0.0,
        _ => join.share >= LEAST_SHARE || back() >= LEAST_SHARE,
    };
    meets.then_some(Join { agreement, ..join })
}

pub(super) fn find(tables: &[TableProfile]) -> Vec<Join> {
    let places = |is_wanted: &dyn Fn(&TableProfile, usize) -> bool| {
        let of_table = |(number, table): (usize, &TableProfile)| {
            Vec::from_iter((0..table.columns.len()).filter(|&own| is_wanted(table, own)).map(|own| (number, own)))
        };
        Vec::from_iter(tables.iter().enumerate().flat_map(of_table))
    };
    let holders = places(&|table, own| table.columns[own].key_count() > 0);
    let keys = places(&|table, own| {
        let column = &table.columns[own];
        table.is_table && (table.own_key() == Some(own) || (column.words.is_key() && table.is_nearly_unique(column)))
    });
    let strength =
        |join: &Join| (join.agreement, (join.share * 100.0) as u32, tables[join.to.0].own_key() == Some(join.to.1));
    let best = |&from: &ColumnPlace| {
        keys.iter().rev().filter(|to| to.0 != from.0).filter_map(|&to| reference(tables, from, to)).max_by_key(strength)
    };
    let mut found: Vec<Join> = holders.iter().par_map(best).flatten().collect();
    // Of two tables with a row each for the same things, the one that begins, or that has more of them, is referred to.
    let is_timed = |table: usize| tables[table].columns.iter().any(ColumnProfile::is_time);
    found.arrange_by_key(|join| {
        std::cmp::Reverse((join.agreement, is_timed(join.to.0), !join.precedes, strength(join)))
    });
    let mut joins: Vec<Join> = Vec::new();
    for join in found {
        let is_same_pair = |known: &Join| (known.from.0, known.to.0) == (join.from.0, join.to.0);
        if !joins.iter().any(|known| is_same_pair(known) || (known.from, known.to) == (join.to, join.from)) {
            joins.push(join);
        }
    }
    // Where the table of a key is missing, those that hold it still meet.
    let mut free = holders;
    free.retain(|&place| joins.iter().all(|join| join.from != place && join.to != place));
    let column = |(table, column): ColumnPlace| &tables[table].columns[column];
    for (index, &from) in free.iter().enumerate() {
        let words = &column(from).words;
        let is_alike = |to: &&ColumnPlace| to.0 != from.0 && column(**to).words == *words;
        let first = free[..index].iter().find(is_alike).filter(|_| words.is_key() && !words.is_generic());
        let is_twin = |to: ColumnPlace| {
            tables[to.0].columns.iter().map(|own| &own.name).eq(tables[from.0].columns.iter().map(|own| &own.name))
        };
        let shared = first.map(|&to| Join { is_reference: false, ..Join::measure(tables, from, to) });
        joins.extend(shared.filter(|join| {
            join.share >= LEAST_SHARE || is_twin(join.to) || Join::measure(tables, join.to, from).share >= LEAST_SHARE
        }));
    }
    joins
}
