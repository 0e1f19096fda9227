//! Which boxes come before which.

use super::{END, Link, START};
use crate::sorting::Arrange;

/// Each box's rank. Linked boxes never share one, the start alone has the first, and the end alone the last.
pub(super) fn ranks(count: usize, links: &[Link]) -> Vec<usize> {
    let (arcs, before) = without_cycles(count, links);
    let mut in_order: Vec<usize> = (0..count).collect();
    in_order.arrange_by_key(|&own| before[own]);
    let mut ranks = vec![1; count];
    ranks[START] = 0;
    for &own in &in_order {
        for &(_, to, _) in arcs.iter().filter(|(from, ..)| *from == own) {
            ranks[to] = ranks[to].max(ranks[own] + 1);
        }
    }
    ranks[END] = ranks[END + 1..].iter().max().map_or(1, |last| last + 1);
    // Each box is as early as it can be. One that is tied more strongly to what follows it moves down to that.
    for &own in in_order.iter().rev().filter(|&&own| own > END) {
        let outgoing = arcs.iter().filter(|(from, ..)| *from == own);
        let pull_down: f32 = outgoing.clone().filter(|(_, to, _)| *to != END).map(|(.., weight)| weight).sum();
        let pull_up: f32 = arcs.iter().filter(|(_, to, _)| *to == own).map(|(.., weight)| weight).sum();
        if pull_down > pull_up {
            ranks[own] = outgoing.map(|(_, to, _)| ranks[*to] - 1).min().unwrap_or(ranks[own]);
        }
    }
    ranks
}

/// The links as arcs with their weights, and for each box how many others lead to it.
/// A link is turned round if it would close a cycle with heavier ones.
fn without_cycles(count: usize, links: &[Link]) -> (Vec<(usize, usize, f32)>, Vec<usize>) {
    let mut arcs: Vec<_> =
        links.iter().filter(|link| link.from != link.to).map(|link| (link.from, link.to, link.weight)).collect();
    arcs.arrange_by(|a, b| b.2.total_cmp(&a.2));
    let mut reaches: Vec<Vec<bool>> = (0..count).map(|own| (0..count).map(|other| own == other).collect()).collect();
    for (from, to, _) in &mut arcs {
        if reaches[*to][*from] {
            std::mem::swap(from, to);
        }
        if !reaches[*from][*to] {
            let onward = reaches[*to].clone();
            for row in reaches.iter_mut().filter(|row| row[*from]) {
                row.iter_mut().zip(&onward).for_each(|(known, new)| *known |= new);
            }
        }
    }
    (arcs, (0..count).map(|own| reaches.iter().filter(|row| row[own]).count()).collect())
}
