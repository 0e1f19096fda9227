//! Moves the vertices along their layers until the links are short and straight.

use super::{Layers, Vertex};

/// In the first rounds links act as springs. In the later ones a link pulls the harder the straighter it is already,
/// which lines up the heavy ones exactly.
const SPRING_ROUNDS: usize = 60;
const STRAIGHTENING_ROUNDS: usize = 60;

/// Something on a line that wants to be at a place.
pub(super) struct Wish {
    pub place: f32,
    pub strength: f32,
    /// The least distance from the one before it.
    pub distance: f32,
}

/// The places that keep the order and the distances, and are nearest to the wishes by weighted squares.
/// It pools adjacent violators, as isotonic regression does.
pub(super) fn grant(wishes: impl Iterator<Item = Wish>) -> Vec<f32> {
    // Without the distances, the places only have to ascend. A pool is a mean, its strength, and where it ends.
    let (mut offsets, mut pools) = (Vec::<f32>::new(), Vec::<(f32, f32, usize)>::new());
    for Wish { place, mut strength, distance } in wishes {
        let offset = offsets.last().map_or(0.0, |last| last + distance);
        offsets.push(offset);
        let mut mean = place - offset;
        while let Some((earlier, its_strength, _)) = pools.pop_if(|(earlier, ..)| *earlier > mean) {
            mean = (mean * strength + earlier * its_strength) / (strength + its_strength);
            strength += its_strength;
        }
        pools.push((mean, strength, offsets.len()));
    }
    let mut from = 0;
    for (mean, _, to) in pools {
        offsets[from..to].iter_mut().for_each(|offset| *offset += mean);
        from = to;
    }
    offsets
}

fn distance(left: &Vertex, right: &Vertex) -> f32 {
    let gap = match (left.is_box(), right.is_box()) {
        (true, true) => 28.0,
        (false, false) => 14.0,
        _ => 18.0,
    };
    left.reach[1] + gap + right.reach[0]
}

impl Layers {
    /// Sets each vertex's `x`, so that the leftmost reaches to 0.
    pub(super) fn position(&mut self) {
        let count = self.rows.len();
        for round in 0..SPRING_ROUNDS + STRAIGHTENING_ROUNDS {
            let slack = round.checked_sub(SPRING_ROUNDS).map(|done| 1.0 + 60.0 * 0.9_f32.powi(done as i32));
            for step in 0..count {
                let row = &self.rows[if round % 2 == 0 { step } else { count - 1 - step }];
                let wish = |(slot, &own): (usize, &usize)| {
                    let before = slot.checked_sub(1).map(|before| &self.vertices[row[before]]);
                    let vertex = &self.vertices[own];
                    Wish { distance: before.map_or(0.0, |before| distance(before, vertex)), ..self.pull(vertex, slack) }
                };
                let places = grant(row.iter().enumerate().map(wish));
                row.iter().zip(places).for_each(|(&own, x)| self.vertices[own].x = x);
            }
        }
        let left = self.vertices.iter().map(|vertex| vertex.x - vertex.reach[0]).fold(f32::INFINITY, f32::min);
        self.vertices.iter_mut().for_each(|vertex| vertex.x -= left);
    }

    /// Where its links pull a vertex. With a `slack`, those that are off by more than that count for less.
    fn pull(&self, vertex: &Vertex, slack: Option<f32>) -> Wish {
        let (mut sum, mut strength) = (0.0, f32::MIN_POSITIVE);
        for &(other, weight) in vertex.neighbours.iter().flatten() {
            let other = &self.vertices[other];
            let stiffness = (1.0 + 12.0 * weight * weight) * if vertex.is_box() || other.is_box() { 1.0 } else { 3.0 };
            let own = stiffness / slack.map_or(1.0, |slack| slack + (other.x - vertex.x).abs());
            (sum, strength) = (sum + own * other.x, strength + own);
        }
        Wish { place: sum / strength, strength, distance: 0.0 }
    }
}
