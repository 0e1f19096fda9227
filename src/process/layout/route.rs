//! Spaces the layers, and draws each link as a curve through its vertices.

use std::f32::consts::PI;

use super::position::{Wish, grant};
use super::{END, LABEL_GAP, LOOP_REACH, Layers, Layout, Link, Point, Route, labelled};
use crate::sorting::Arrange;

/// The least and the most that a layer of labels is deeper than they are, if its links run straight.
const LABEL_PADDING: (f32, f32) = (6.0, 40.0);
const PORT_DISTANCE: f32 = 13.0;
const BOX_CLEARANCE: f32 = 9.0;
const POINTS_PER_BEND: usize = 8;

impl Layers {
    /// `depth` is the room from the first layer to the last.
    pub(super) fn route(&self, links: &[Link], depth: f32) -> Layout {
        let bands = self.bands(links, depth);
        let centre = |own: usize| {
            let [top, bottom] = bands[self.vertices[own].layer];
            [self.vertices[own].x, f32::midpoint(top, bottom)]
        };
        let ports = self.ports();
        let route = |(link, chain): (&Link, &Vec<usize>)| {
            let &[first, .., last] = &chain[..] else {
                return looped(centre(link.from), self.vertices[link.from].box_size, link.label_size);
            };
            let half_depth = |own: usize| self.vertices[own].box_size[1] / 2.0;
            let mut knots = vec![[ports[chain[1]][0], centre(first)[1] + half_depth(first)]];
            for triple in chain.windows(3) {
                let ([x, y], layer) = (centre(triple[1]), self.vertices[triple[1]].layer);
                match layer % 2 {
                    0 => knots.extend(self.passage(triple, bands[layer], [centre(triple[0]), centre(triple[2])])),
                    _ => knots.push([x, y]),
                }
            }
            knots.push([ports[chain[chain.len() - 2]][1], centre(last)[1] - half_depth(last)]);
            let mut points = curve(&knots);
            if first != link.from {
                points.reverse();
            }
            let [x, y] = centre(labelled(chain));
            Route { points, label: [x + LABEL_GAP + link.label_size[0] / 2.0, y] }
        };
        let width = self.vertices.iter().map(|vertex| vertex.x + vertex.reach[1]).fold(0.0, f32::max);
        Layout {
            centres: (0..self.vertices.len()).take_while(|&own| self.vertices[own].is_box()).map(centre).collect(),
            routes: links.iter().zip(&self.chains).map(route).collect(),
            size: [width, bands[bands.len() - 1][1]],
        }
    }

    /// Where each layer begins and ends. One whose links run far sideways is deeper, so that they can be told apart.
    fn bands(&self, links: &[Link], room: f32) -> Vec<[f32; 2]> {
        let mut depths = vec![0.0_f32; self.rows.len()];
        for vertex in &self.vertices {
            depths[vertex.layer] = depths[vertex.layer].max(vertex.box_size[1]);
        }
        for (link, chain) in links.iter().zip(&self.chains).filter(|(_, chain)| !chain.is_empty()) {
            let layer = self.vertices[labelled(chain)].layer;
            depths[layer] = depths[layer].max(link.label_size[1]);
        }
        for (depth, row) in depths.iter_mut().zip(&self.rows).skip(1).step_by(2) {
            let sideways = |&own: &usize| {
                let vertex = &self.vertices[own];
                let ends = vertex.neighbours.iter().flatten().map(|&(other, _)| &self.vertices[other]);
                ends.map(|end| ((end.x - vertex.x).abs() - end.box_size[0] / 2.0).max(0.0)).sum::<f32>()
            };
            *depth = depth.max(12.0) + (0.1 * row.iter().map(sideways).fold(0.0, f32::max)).min(60.0);
        }
        let spare = (room - depths.iter().sum::<f32>()) / (depths.len() / 2) as f32;
        let (padding, mut top) = (spare.clamp(LABEL_PADDING.0, LABEL_PADDING.1), 0.0);
        let band = |(layer, depth): (usize, f32)| {
            let bottom = top + depth + if layer % 2 == 1 { padding } else { 0.0 };
            [std::mem::replace(&mut top, bottom), bottom]
        };
        depths.into_iter().enumerate().map(band).collect()
    }

    /// For each vertex next to a box: the `x` at which its link meets the box before it, and the box after it.
    fn ports(&self) -> Vec<[f32; 2]> {
        let mut ports = vec![[0.0; 2]; self.vertices.len()];
        for (own, vertex) in self.vertices.iter().enumerate().take_while(|(_, vertex)| vertex.is_box()) {
            let reach = if own <= END { 0.0 } else { (vertex.box_size[0] / 2.0 - 8.0).max(0.0) };
            for (side, neighbours) in vertex.neighbours.iter().enumerate() {
                let mut others: Vec<(usize, f32)> = neighbours.clone();
                others.arrange_by(|a, b| self.vertices[a.0].x.total_cmp(&self.vertices[b.0].x));
                let distance = PORT_DISTANCE.min(2.0 * reach / others.len() as f32);
                let wish = |(index, &(other, weight)): (usize, &(usize, f32))| {
                    // Each leaves room for those on either side of it.
                    let low = vertex.x - reach + distance * index as f32;
                    let high = vertex.x + reach - distance * (others.len() - 1 - index) as f32;
                    Wish { place: self.vertices[other].x.max(low).min(high), strength: 0.1 + weight, distance }
                };
                for (&(other, _), x) in others.iter().zip(grant(others.iter().enumerate().map(wish))) {
                    ports[other][1 - side] = x;
                }
            }
        }
        ports
    }

    /// Where a link enters and leaves a layer of boxes: towards the `ends` of this leg, but clear of the boxes.
    fn passage(&self, triple: &[usize], band: [f32; 2], ends: [Point; 2]) -> [Point; 2] {
        let (vertex, middle) = (&self.vertices[triple[1]], f32::midpoint(band[0], band[1]));
        let (mut low, mut high) = (f32::NEG_INFINITY, f32::INFINITY);
        for other in self.rows[vertex.layer].iter().map(|&other| &self.vertices[other]).filter(|other| other.is_box()) {
            // Only a part of the way, so that links side by side stay apart.
            if other.x < vertex.x {
                low = low.max(0.7 * (other.x + other.reach[1] + BOX_CLEARANCE - vertex.x));
            } else {
                high = high.min(0.7 * (other.x - other.reach[0] - BOX_CLEARANCE - vertex.x));
            }
        }
        let slope = gentler([0, 1].map(|side| (ends[side][0] - vertex.x) / (ends[side][1] - middle)));
        band.map(|y| [vertex.x + (slope * (y - middle)).max(low).min(high), y])
    }
}

/// The slope at a point between two legs with which a curve overshoots neither (Fritsch and Butland).
fn gentler([before, after]: [f32; 2]) -> f32 {
    if before * after > 0.0 { 2.0 * before * after / (before + after) } else { 0.0 }
}

/// A smooth line through knots of ascending `y`, which leaves the first and meets the last head-on.
fn curve(knots: &[Point]) -> Vec<Point> {
    let slope = |leg: usize| (knots[leg + 1][0] - knots[leg][0]) / (knots[leg + 1][1] - knots[leg][1]).max(0.01);
    let tangent = |at: usize| if at == 0 || at + 1 == knots.len() { 0.0 } else { gentler([slope(at - 1), slope(at)]) };
    let mut points = vec![knots[0]];
    for (leg, pair) in knots.windows(2).enumerate() {
        let ([x0, y0], [x1, y1]) = (pair[0], pair[1]);
        let [leaving, arriving] = [leg, leg + 1].map(|at| tangent(at) * (y1 - y0));
        let count = if (x1 - x0).abs() < 0.5 { 1 } else { POINTS_PER_BEND };
        points.extend((1..=count).map(|step| step as f32 / count as f32).map(|t| {
            let bend = t * (1.0 - t) * ((1.0 - t) * leaving - t * arriving);
            [x0 + (x1 - x0) * t * t * (3.0 - 2.0 * t) + bend, y0 + (y1 - y0) * t]
        }));
    }
    points
}

/// A link that returns to its box, on the right.
fn looped([x, y]: Point, size: Point, label_size: Point) -> Route {
    let (side, half_height) = (x + size[0] / 2.0, (size[1] * 0.3).min(10.0));
    let on_arc = |step: u8| {
        let (sine, cosine) = (f32::from(step) / 16.0 * PI).sin_cos();
        [side + LOOP_REACH * sine, y - half_height * cosine]
    };
    Route { points: (0..=16).map(on_arc).collect(), label: [side + LOOP_REACH + LABEL_GAP + label_size[0] / 2.0, y] }
}
