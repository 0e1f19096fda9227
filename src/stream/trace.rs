//! Follows rows back to their causes, and events forward to what they caused.
//!
//! Rows carry no lineage, which would slow every query. Instead each operator says when an input row and an output
//! row are linked, and the part of the plan below it is run again to find the rows that are.

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::cell::{Cell, Key};
use super::history::History;
use super::operators::{run_chain, unnest};
use super::plan::{Operator, Plan, Rule, Stream};
use super::rows::{Change, Micros, NO_EVENT, Rows, identity};
use super::run::{Consistency, Run};
use crate::error::Result;
use crate::event::{Position, Zone};
use crate::expr::Setting;
use crate::index::Snapshot;
use crate::parallel::ParMap;
use crate::progress::Progress;

/// Two rows are linked if they have a link with the same key, and those overlap in time.
#[derive(Clone, Copy)]
struct Link {
    row: usize,
    key: Key,
    when: When,
}

#[derive(Clone, Copy)]
enum When {
    At(Micros),
    /// The row's lifetime.
    Alive,
    /// That, and the instants before and after.
    Touching,
    /// The instant after its last.
    Ending,
}

impl When {
    fn range(self, start: Micros, end: Micros) -> (Micros, Micros) {
        match self {
            Self::At(time) => (time, time + 1),
            Self::Alive => (start, end),
            Self::Touching => (start - 1, end.saturating_add(1)),
            Self::Ending => (end, end.saturating_add(1)),
        }
    }
}

/// One input of one node.
#[derive(Clone, Copy)]
struct Edge {
    node: usize,
    side: usize,
}

pub(super) struct Tracer<'a> {
    pub snapshot: &'a Snapshot,
    pub plan: &'a Plan,
    /// The events that count; `None` for all.
    pub events: Option<&'a FixedBitSet>,
    pub zone: &'a Zone,
    pub progress: &'a Progress,
}

impl Tracer<'_> {
    /// For each node, its rows that led to `rows` of `node`.
    pub fn causes(&self, node: usize, rows: Rows) -> Result<Vec<Rows>> {
        let mut found = self.nothing();
        found[node] = rows;
        for node in (0..=node).rev() {
            for (side, &input) in self.plan.nodes[node].inputs.iter().enumerate() {
                let rows = self.linked(Edge { node, side }, &found[node], true)?;
                add_new(&mut found[input], &rows);
            }
        }
        Ok(found)
    }

    /// For each node, its rows that `event` had a part in.
    pub fn effects(&self, event: Position) -> Result<Vec<Rows>> {
        let mut found = self.nothing();
        for (node, own) in self.plan.nodes.iter().enumerate() {
            if own.inputs.is_empty() && self.events.is_none_or(|events| events.contains(event as usize)) {
                let only = FixedBitSet::from_iter([event as usize]);
                let mut history = History::new(own.columns.len());
                self.run(node, Some(&only), &mut |pieces| {
                    history.apply_where(pieces, |piece, row, _| pieces[piece].changes[row].event == event)
                })?;
                found[node] = history.into_rows();
            }
            for (side, &input) in own.inputs.iter().enumerate() {
                let rows = self.linked(Edge { node, side }, &found[input], false)?;
                add_new(&mut found[node], &rows);
            }
        }
        Ok(found)
    }

    /// The events among traced rows, in event order.
    pub fn events_in(&self, traced: &[Rows]) -> Vec<Position> {
        let sources = self.plan.nodes.iter().zip(traced).filter(|(node, _)| node.inputs.is_empty());
        let mut events: Vec<_> =
            sources.flat_map(|(_, rows)| &rows.changes).map(|change| (change.start, change.event)).collect();
        events.sort_unstable();
        events.dedup();
        events.into_iter().map(|(_, event)| event).filter(|event| *event != NO_EVENT).collect()
    }

    fn nothing(&self) -> Vec<Rows> {
        self.plan.nodes.iter().map(|node| Rows::new(node.columns.len())).collect()
    }

    fn run(
        &self,
        node: usize,
        events: Option<&FixedBitSet>,
        take: &mut dyn FnMut(&[Rows]) -> Result<()>,
    ) -> Result<()> {
        let plan = self.plan.leading_to(vec![Stream { node, ..Stream::default() }]);
        let result = plan.results[0].node;
        let mut observe = |node, pieces: &[Rows]| if node == result { take(pieces) } else { Ok(()) };
        let mut run = Run::new(plan, &[""; 0], Consistency::default(), self.zone);
        run.load(self.snapshot, events, true, self.progress, &mut observe)
    }

    /// The rows at the edge's other end that are linked to `known`, which are its output if `looks_back`.
    fn linked(&self, edge: Edge, known: &Rows, looks_back: bool) -> Result<Rows> {
        let other = if looks_back { self.plan.nodes[edge.node].inputs[edge.side] } else { edge.node };
        let mut history = History::new(self.plan.nodes[other].columns.len());
        // For each key, the ranges by their start, each with the latest end so far.
        let mut ranges: HashMap<Key, Vec<(Micros, Micros)>> = HashMap::default();
        for Link { row, key, when } in self.links(edge, known, looks_back) {
            ranges.entry(key).or_default().push(when.range(known.changes[row].start, known.changes[row].end));
        }
        for ranges in ranges.values_mut() {
            ranges.sort_unstable();
            (1..ranges.len()).for_each(|index| ranges[index].1 = ranges[index].1.max(ranges[index - 1].1));
        }
        let overlaps = |key: &Key, (start, end): (Micros, Micros)| {
            ranges[key][..ranges[key].partition_point(|range| range.0 < end)]
                .last()
                .is_some_and(|range| range.1 > start)
        };
        let mut take = |pieces: &[Rows]| {
            let candidates = |rows: &Rows| {
                self.links(edge, rows, !looks_back).into_iter().filter(|link| ranges.contains_key(&link.key)).collect()
            };
            let links: Vec<Vec<Link>> = pieces.iter().par_map(candidates).collect();
            history.apply_where(pieces, |piece, row, end| {
                let (links, start) = (&links[piece], pieces[piece].changes[row].start);
                let mut own =
                    links[links.partition_point(|link| link.row < row)..].iter().take_while(|link| link.row == row);
                own.any(|link| overlaps(&link.key, link.when.range(start, end)))
            })
        };
        if !ranges.is_empty() {
            self.run(other, self.events, &mut take)?;
        }
        Ok(history.into_rows())
    }

    /// In the order of the rows.
    fn links(&self, Edge { node, side }: Edge, rows: &Rows, are_output: bool) -> Vec<Link> {
        let node = &self.plan.nodes[node];
        let (width, left_width) = (node.columns.len(), self.plan.nodes[node.inputs[0]].columns.len());
        let mut origins = Vec::new();
        let changed = match &node.operator {
            Operator::Chain(steps) if !are_output => {
                Some(run_chain(steps, rows, width, &Setting::new(self.zone), |row| origins.push(row)))
            }
            Operator::Unnest(column) if !are_output => Some(unnest(*column, rows, |row| origins.push(row))),
            _ => None,
        };
        let link = |Change { start, event, .. }: Change, cells: &[Cell]| {
            let same_row = |cells: &[Cell]| Key::of(cells.iter()).with(event.into());
            let group =
                |by: &[usize]| if are_output { Key::of(cells[..by.len()].iter()) } else { Key::of_columns(cells, by) };
            let linking = |keys: &[Vec<usize>; 2]| Key::linking(cells, &keys[usize::from(!are_output)]);
            Some(match (&node.operator, side, are_output) {
                (Operator::Until { keys, delay }, 1, false) => (linking(keys)?, When::At(start + delay)),
                (Operator::Until { keys, .. }, 1, true) => (linking(keys)?, When::Ending),
                (Operator::Join(_), 0, _) => (same_row(&cells[..left_width]), When::Alive),
                (Operator::Join(_), _, _) => {
                    (Key::of(cells[if are_output { left_width } else { 0 }..].iter()), When::Alive)
                }
                (Operator::Revised(Rule::Unless(keys)), 1, false) => (linking(keys)?, When::Touching),
                (Operator::Revised(Rule::Unless(keys)), 1, true) => (linking(keys)?, When::Alive),
                (Operator::Revised(Rule::Unless(_) | Rule::Top(_)), ..) => (same_row(&cells[..width]), When::Alive),
                (Operator::Revised(Rule::Merge), ..) => (Key::of(cells.iter()), When::Alive),
                (Operator::Revised(Rule::Stretches(grouping)), ..) => (group(&grouping.by), When::Alive),
                (Operator::Windows { grouping, .. } | Operator::Revised(Rule::Sessions(_, grouping)), ..) => {
                    (group(&grouping.by), if are_output { When::Alive } else { When::At(start) })
                }
                _ => (same_row(cells), When::At(start)),
            })
        };
        let rows = changed.as_ref().unwrap_or(rows).iter().enumerate();
        rows.filter_map(|(row, (change, cells))| {
            link(change, cells).map(|(key, when)| Link { row: origins.get(row).copied().unwrap_or(row), key, when })
        })
        .collect()
    }
}

/// A shared node is reached along several edges, and each may find the same rows.
fn add_new(known: &mut Rows, found: &Rows) {
    let name = |(change, cells): (Change, &[Cell])| (identity(change.start, change.event, cells), change.end);
    let seen: foldhash::HashSet<_> = known.iter().map(name).collect();
    found.iter().filter(|row| !seen.contains(&name(*row))).for_each(|(change, cells)| known.push(change, cells));
}
