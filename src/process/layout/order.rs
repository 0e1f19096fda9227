//! Orders each layer so that few links cross, and heavy ones least of all.

use super::Layers;

const SWEEPS: usize = 8;
const MOST_SWAP_ROUNDS: usize = 6;
/// Attempts start from different orders. Their number falls as the vertices grow, to keep the time in bounds.
const VERTICES_IN_ALL_ATTEMPTS: usize = 4000;
const MOST_ATTEMPTS: usize = 16;

/// What crossing a link of this weight costs.
fn cost(weight: f32) -> f32 {
    1.0 + 2.0 * weight
}

impl Layers {
    pub(super) fn untangle(&mut self) {
        let mut best = (f32::INFINITY, Vec::new());
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..(VERTICES_IN_ALL_ATTEMPTS / self.vertices.len()).clamp(1, MOST_ATTEMPTS) {
            let mut places = self.order_depth_first(&mut random);
            for sweep in 0..SWEEPS {
                self.sort_by_neighbours(sweep % 2, &mut places);
                self.swap_neighbours(&mut places);
                let crossings = self.crossings(&places);
                if crossings < best.0 {
                    best = (crossings, self.rows.clone());
                }
                if crossings == 0.0 {
                    return;
                }
            }
        }
        self.rows = best.1;
    }

    /// Fills the rows so that a tree has no crossings. Returns each vertex's place in its row.
    fn order_depth_first(&mut self, random: &mut fastrand::Rng) -> Vec<usize> {
        self.rows.iter_mut().for_each(Vec::clear);
        let mut places = vec![usize::MAX; self.vertices.len()];
        let mut pending: Vec<usize> = (0..self.vertices.len()).rev().collect();
        while let Some(own) = pending.pop() {
            if places[own] == usize::MAX {
                let (vertex, known) = (&self.vertices[own], pending.len());
                places[own] = self.rows[vertex.layer].len();
                self.rows[vertex.layer].push(own);
                pending.extend(vertex.neighbours[1].iter().map(|(next, _)| next));
                random.shuffle(&mut pending[known..]);
            }
        }
        places
    }

    /// Sorts row after row by the mean place of the neighbours on one side.
    fn sort_by_neighbours(&mut self, side: usize, places: &mut [usize]) {
        let count = self.rows.len();
        for layer in (1..count).map(|step| if side == 0 { step } else { count - 1 - step }) {
            let row = &mut self.rows[layer];
            let mean = |own: usize| {
                let neighbours = self.vertices[own].neighbours[side].iter();
                let total: f32 = neighbours.clone().map(|&(_, weight)| cost(weight)).sum();
                let sum: f32 = neighbours.map(|&(other, weight)| places[other] as f32 * cost(weight)).sum();
                (total > 0.0).then(|| (sum / total, own))
            };
            // A vertex with no neighbour on that side keeps its place.
            let (slots, mut movable): (Vec<usize>, Vec<(f32, usize)>) =
                row.iter().enumerate().filter_map(|(slot, &own)| Some((slot, mean(own)?))).unzip();
            movable.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (slot, (_, own)) in slots.into_iter().zip(movable) {
                (row[slot], places[own]) = (own, slot);
            }
        }
    }

    fn swap_neighbours(&mut self, places: &mut [usize]) {
        for _ in 0..MOST_SWAP_ROUNDS {
            let mut has_improved = false;
            for layer in 0..self.rows.len() {
                for slot in 1..self.rows[layer].len() {
                    let (left, right) = (self.rows[layer][slot - 1], self.rows[layer][slot]);
                    let both_sides = |a, b| self.crossed(a, b, 0, places) + self.crossed(a, b, 1, places);
                    if both_sides(right, left) < both_sides(left, right) {
                        self.rows[layer].swap(slot - 1, slot);
                        places.swap(left, right);
                        has_improved = true;
                    }
                }
            }
            if !has_improved {
                break;
            }
        }
    }

    /// The cost of the crossings between two vertices' links on one side, if `left` stands before `right`.
    fn crossed(&self, left: usize, right: usize, side: usize, places: &[usize]) -> f32 {
        let mut total = 0.0;
        for &(one, weight) in &self.vertices[left].neighbours[side] {
            for &(other, other_weight) in &self.vertices[right].neighbours[side] {
                total += if places[one] > places[other] { cost(weight) * cost(other_weight) } else { 0.0 };
            }
        }
        total
    }

    fn crossings(&self, places: &[usize]) -> f32 {
        let mut total = 0.0;
        for (row, next) in self.rows.iter().zip(&self.rows[1..]) {
            // For each place in the next row, the cost of the links so far that end to the right of it.
            let mut beyond = vec![0.0; next.len()];
            for links in row.iter().map(|&own| &self.vertices[own].neighbours[1]) {
                total += links.iter().map(|&(to, weight)| beyond[places[to]] * cost(weight)).sum::<f32>();
                for &(to, weight) in links {
                    beyond[..places[to]].iter_mut().for_each(|sum| *sum += cost(weight));
                }
            }
        }
        total
    }
}
