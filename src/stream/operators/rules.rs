//! `unless`, `merge`, `top`, and `aggregate` over stretches and sessions, each as a function of one group's rows.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use super::aggregates::Aggregates;
use crate::error::Result;
use crate::stream::cell::Cell;
use crate::stream::plan::{Grouping, Rule};
use crate::stream::rows::{FOREVER, Micros, NO_EVENT, Row, check_size};

/// A row of the output.
pub(super) struct Piece {
    pub row: Row,
    /// The start of the input row that it is a part of, which tells it from parts of others.
    pub origin: Micros,
}

impl Piece {
    fn part_of(row: &Row, start: Micros, end: Micros, width: usize) -> Self {
        Self { row: Row { start, end, event: row.event, cells: row.cells[..width].into() }, origin: row.start }
    }

    fn of_many(start: Micros, end: Micros, cells: impl Into<Box<[Cell]>>) -> Self {
        Self { row: Row { start, end, event: NO_EVENT, cells: cells.into() }, origin: 0 }
    }
}

impl Rule {
    /// The output from `from` on. The inputs are sorted by start, and all live after `from`.
    pub(super) fn derive(&self, [left, right]: &[Vec<&Row>; 2], from: Micros) -> Result<Vec<Piece>> {
        Ok(match self {
            Self::Unless(_) => unless(left, &covered(right), from)?,
            Self::Merge => {
                let piece =
                    |(start, end): (Micros, Micros)| Piece::of_many(start.max(from), end, left[0].cells.clone());
                covered(left).into_iter().map(piece).collect()
            }
            Self::Top(count) => top(left, *count, from)?,
            Self::Stretches(grouping) => stretches(left, grouping, from),
            Self::Sessions(gap, grouping) => sessions(left, *gap, grouping),
        })
    }
}

/// The stretches of time in which some row lives.
fn covered(rows: &[&Row]) -> Vec<(Micros, Micros)> {
    let mut stretches: Vec<(Micros, Micros)> = Vec::new();
    for row in rows {
        match stretches.last_mut() {
            Some((_, end)) if row.start <= *end => *end = row.end.max(*end),
            _ => stretches.push((row.start, row.end)),
        }
    }
    stretches
}

fn unless(rows: &[&Row], blocked: &[(Micros, Micros)], from: Micros) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    for row in rows {
        let mut free_from = row.start.max(from);
        let later = &blocked[blocked.partition_point(|(_, end)| *end <= free_from)..];
        for &(start, end) in later.iter().take_while(|(start, _)| *start < row.end).chain(&[(row.end, FOREVER)]) {
            pieces.extend((free_from < start).then(|| Piece::part_of(row, free_from, start, row.cells.len())));
            free_from = end;
        }
        check_size(pieces.len() * 4, row.cells.len())?;
    }
    Ok(pieces)
}

/// Where a row starts or ends.
struct Edge {
    time: Micros,
    is_start: bool,
    row: usize,
}

/// In time order.
fn edges(rows: &[&Row], from: Micros) -> Vec<Edge> {
    let starts = rows.iter().enumerate().map(|(row, own)| Edge { time: own.start.max(from), is_start: true, row });
    let ends = rows.iter().enumerate().map(|(row, own)| Edge { time: own.end, is_start: false, row });
    let mut edges: Vec<Edge> = starts.chain(ends).collect();
    edges.sort_by_key(|edge| edge.time);
    edges
}

fn stretches(rows: &[&Row], grouping: &Grouping, from: Micros) -> Vec<Piece> {
    let Some(any) = rows.first() else { return Vec::new() };
    let (mut aggregates, edges) = (Aggregates::new(grouping, &any.cells), edges(rows, from));
    let (mut instants, mut pieces) = (edges.chunk_by(|a, b| a.time == b.time).peekable(), Vec::new());
    while let (Some(now), Some(next)) = (instants.next(), instants.peek()) {
        for edge in now {
            let Row { start, end, cells, .. } = rows[edge.row];
            if edge.is_start {
                aggregates.add(*start, cells, *end == FOREVER)
            } else {
                aggregates.remove(*start, cells)
            }
        }
        pieces.extend(aggregates.row().map(|cells| Piece::of_many(now[0].time, next[0].time, cells)));
    }
    pieces
}

fn sessions(rows: &[&Row], gap: Micros, grouping: &Grouping) -> Vec<Piece> {
    let session = |rows: &[&Row]| {
        let mut aggregates = Aggregates::new(grouping, &rows[0].cells);
        rows.iter().for_each(|row| aggregates.add(row.start, &row.cells, true));
        Some(Piece::of_many(rows[0].start, rows[rows.len() - 1].start + 1, aggregates.row()?))
    };
    rows.chunk_by(|a, b| b.start - a.start <= gap).filter_map(session).collect()
}

/// A row is on top while fewer than `count` live rows are larger, so ties are all kept.
fn top(rows: &[&Row], count: usize, from: Micros) -> Result<Vec<Piece>> {
    let width = rows.first().map_or(0, |row| row.cells.len() - 1);
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by(|&a, &b| rows[b].cells[width].order(&rows[a].cells[width]));
    let mut ranks = vec![0; rows.len()];
    for (rank, equals) in
        order.chunk_by(|&a, &b| rows[a].cells[width].order(&rows[b].cells[width]) == Ordering::Equal).enumerate()
    {
        equals.iter().for_each(|&row| ranks[row] = rank);
    }

    // Every rank in `leading` is better than every rank in `waiting`. A leading row has the time since which it leads.
    let (mut leading, mut waiting) =
        (BTreeMap::<usize, BTreeMap<usize, Micros>>::new(), BTreeSet::<(usize, usize)>::new());
    let (mut leaders, mut pieces) = (0, Vec::new());
    for now in edges(rows, from).chunk_by(|a, b| a.time == b.time) {
        let time = now[0].time;
        let mut retire = |row: usize, since: Micros| {
            pieces.extend((since < time).then(|| Piece::part_of(rows[row], since, time, width)));
        };
        for &Edge { is_start, row, .. } in now {
            let rank = ranks[row];
            if is_start && leading.last_key_value().is_some_and(|(worst, _)| rank <= *worst) {
                leading.entry(rank).or_default().insert(row, time);
                leaders += 1;
            } else if is_start {
                waiting.insert((rank, row));
            } else if let Some(since) = leading.get_mut(&rank).and_then(|equals| equals.remove(&row)) {
                retire(row, since);
                leaders -= 1;
                if leading[&rank].is_empty() {
                    leading.remove(&rank);
                }
            } else {
                waiting.remove(&(rank, row));
            }
        }
        while let Some(worst) = leading.last_entry().filter(|worst| leaders - worst.get().len() >= count) {
            let (rank, equals) = worst.remove_entry();
            leaders -= equals.len();
            for (row, since) in equals {
                retire(row, since);
                waiting.insert((rank, row));
            }
        }
        while let Some(&(rank, row)) = waiting.first().filter(|(rank, _)| leaders < count || leading.contains_key(rank))
        {
            waiting.pop_first();
            leading.entry(rank).or_default().insert(row, time);
            leaders += 1;
        }
        check_size(pieces.len() * 4, width)?;
    }
    Ok(pieces)
}
