//! Gives each row its parent. Nothing here recurses, since a trace can be thousands of spans deep.

use foldhash::HashMap;

use super::span_fields::SpanFields;
use super::{Flaw, WaterfallRow};

/// A log line looks for its span among so many that began last.
const MOST_OPEN_SPANS: usize = 256;

pub(super) struct Tree {
    /// For each row, in time order. The last entry holds the rows without a parent.
    pub children: Vec<Vec<usize>>,
    /// Each parent before its children.
    pub order: Vec<usize>,
}

impl Tree {
    /// `rows` are in time order. They get their depths, and the flaws of their parents.
    pub fn new(rows: &mut [WaterfallRow], fields: &[SpanFields]) -> Self {
        let mut parents = parents(rows, fields);
        break_cycles(rows, &mut parents);
        let mut children = vec![Vec::new(); rows.len() + 1];
        parents.iter().enumerate().for_each(|(row, parent)| children[parent.unwrap_or(rows.len())].push(row));
        let (mut order, mut pending) = (Vec::new(), Vec::from_iter(children[rows.len()].iter().rev().copied()));
        while let Some(row) = pending.pop() {
            rows[row].depth = parents[row].map_or(0, |parent| rows[parent].depth + 1);
            order.push(row);
            pending.extend(children[row].iter().rev());
        }
        Self { children, order }
    }
}

fn parents(rows: &mut [WaterfallRow], fields: &[SpanFields]) -> Vec<Option<usize>> {
    let spans = Vec::from_iter((0..rows.len()).filter(|&row| rows[row].is_span));
    let (mut by_id, mut by_service) = (HashMap::default(), HashMap::default());
    let (servers, clients): (Vec<usize>, _) = spans.iter().partition(|&&row| fields[row].is_shared);
    // Of several spans with one id, the first that is no server's side is the one that is meant.
    for (row, id) in clients.iter().chain(&servers).filter_map(|&row| Some((row, fields[row].id.as_deref()?))) {
        by_id.entry(id).or_insert(row);
    }
    // But what a server calls hangs under the server's side.
    for (row, id) in servers.iter().filter_map(|&row| Some((row, fields[row].id.as_deref()?))) {
        by_service.entry((id, rows[row].service)).or_insert(row);
    }
    let mut parents = Vec::new();
    for (row, own) in fields.iter().enumerate() {
        let span_of = |id: &str| by_service.get(&(id, rows[row].service)).or(by_id.get(id)).copied();
        let client = own.id.as_deref().filter(|_| own.is_shared).and_then(|id| by_id.get(id).copied());
        let parent = match (rows[row].is_span, &own.parent) {
            (false, _) => own.id.as_deref().and_then(span_of).or_else(|| span_around(rows, &spans, row)),
            (true, _) if client.is_some_and(|client| !fields[client].is_shared) => client,
            (true, Some(parent)) => {
                let found = span_of(parent);
                let is_missing = found.is_none() && !parent.is_empty();
                rows[row].flaws.extend(is_missing.then_some(Flaw::MissingParent));
                found
            }
            (true, None) => None,
        };
        parents.push(parent);
    }
    parents
}

/// The span that began last of those that are running at a line's time, and if possible one of its service.
fn span_around(rows: &[WaterfallRow], spans: &[usize], line: usize) -> Option<usize> {
    let [time, _] = rows[line].extent?;
    let begun = &spans[..spans.partition_point(|&span| rows[span].extent.is_some_and(|[start, _]| start <= time))];
    // The first is the root, which outlasts any number of others.
    let recent = begun.first().into_iter().chain(&begun[begun.len().saturating_sub(MOST_OPEN_SPANS)..]);
    let running = recent.filter(|&&span| rows[span].extent.is_some_and(|[_, end]| time <= end));
    running.max_by_key(|&&span| (rows[span].service == rows[line].service, span)).copied()
}

fn break_cycles(rows: &mut [WaterfallRow], parents: &mut [Option<usize>]) {
    let mut first_reached_from = vec![None; rows.len()];
    for start in 0..rows.len() {
        let mut at = Some(start);
        while let Some(row) = at.filter(|&row| first_reached_from[row].is_none()) {
            (first_reached_from[row], at) = (Some(start), parents[row]);
        }
        let Some(entry) = at.filter(|&row| first_reached_from[row] == Some(start)) else { continue };
        let cycle =
            Vec::from_iter(std::iter::successors(Some(entry), |&row| parents[row].filter(|&next| next != entry)));
        cycle.iter().for_each(|&row| rows[row].flaws.push(Flaw::Cycle));
        parents[cycle.into_iter().min().unwrap_or(entry)] = None;
    }
}
