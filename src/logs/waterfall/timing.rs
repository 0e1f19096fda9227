//! Self time, and the critical path.

use super::tree::Tree;
use super::{WaterfallRow, to_the_microsecond};
use crate::sorting::Arrange;

/// A span's start and end. One that ends before it starts takes no time.
fn stretch(row: &WaterfallRow) -> Option<[f64; 2]> {
    row.extent.filter(|_| row.is_span).map(|[start, end]| [start, end.max(start)])
}

pub(super) fn measure(rows: &mut [WaterfallRow], tree: &Tree) {
    for &row in &tree.order {
        let Some([start, end]) = stretch(&rows[row]) else { continue };
        let (mut covered_until, mut alone) = (start, 0.0);
        for [from, to] in tree.children[row].iter().filter_map(|&child| stretch(&rows[child])) {
            alone += (from.min(end) - covered_until).max(0.0);
            covered_until = covered_until.max(to);
        }
        rows[row].self_seconds = to_the_microsecond(alone + (end - covered_until).max(0.0));
    }
    mark_critical_path(rows, tree);
}

/// From the end backwards, each span was waiting for the child that finished last, and before that child began, for
/// the last that had finished by then. The rest of its time is its own.
fn mark_critical_path(rows: &mut [WaterfallRow], tree: &Tree) {
    // A span counts as long as its descendants run, since work that it only set off may be what ends the trace.
    let mut reach: Vec<Option<[f64; 2]>> = rows.iter().map(stretch).collect();
    for &row in tree.order.iter().rev() {
        let below = tree.children[row].iter().filter_map(|&child| reach[child]);
        reach[row] = match reach[row] {
            Some([start, end]) => Some([start, below.fold(end, |end, [_, own]| end.max(own))]),
            None => below.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]),
        };
    }
    let mut pending = vec![(rows.len(), [f64::NEG_INFINITY, f64::INFINITY])];
    while let Some((row, [floor, mut cursor])) = pending.pop() {
        let mut children = Vec::from_iter(tree.children[row].iter().filter_map(|&child| Some((child, reach[child]?))));
        children.arrange_by(|a, b| b.1[1].total_cmp(&a.1[1]));
        let mut gaps = Vec::new();
        for (child, [start, end]) in children {
            if end <= cursor && end > start.max(floor) {
                gaps.push([end, cursor]);
                cursor = start.max(floor);
                pending.push((child, [cursor, end]));
            }
        }
        gaps.push([floor, cursor]);
        if let Some([start, end]) = rows.get(row).and_then(stretch) {
            let own = gaps.into_iter().rev().map(|[from, to]| [from.max(start), to.min(end)]);
            rows[row].critical = own.filter(|[from, to]| from < to).collect();
        }
    }
}
