//! Lays out a process in layers, after Sugiyama: the commonest ways run straight from the start to the end.
//!
//! Boxes lie in the even layers and the labels of links in the odd ones. A link has a vertex in each layer that it
//! passes. Inside this module, `x` runs along a layer and `y` from layer to layer.

use crate::sorting::Arrange;

mod order;
mod position;
mod ranks;
mod route;

pub(crate) type Point = [f32; 2];

/// The first two boxes are the start and the end.
pub(super) const START: usize = 0;
pub(super) const END: usize = 1;
/// How far a loop reaches out from its box.
const LOOP_REACH: f32 = 20.0;
const LABEL_GAP: f32 = 5.0;
const MARGIN: f32 = 4.0;

/// From one box to another, or to itself.
pub(super) struct Link {
    pub from: usize,
    pub to: usize,
    /// From 0 to 1. Heavier links point forwards, and are kept short and straight.
    pub weight: f32,
    pub label_size: Point,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Route {
    /// Close enough together to be drawn as a curve.
    pub points: Vec<Point>,
    /// The middle of its label.
    pub label: Point,
}

pub(super) struct Layout {
    /// The middle of each box.
    pub centres: Vec<Point>,
    /// For each link.
    pub routes: Vec<Route>,
    pub size: Point,
}

#[derive(Default)]
struct Vertex {
    layer: usize,
    /// The room that it takes to the left and to the right of its `x`.
    reach: [f32; 2],
    /// Zero for a point of a link.
    box_size: Point,
    /// Its neighbours in the layer before and in the layer after, with the weights of their links.
    neighbours: [Vec<(usize, f32)>; 2],
    x: f32,
}

/// The boxes are the first vertices.
struct Layers {
    vertices: Vec<Vertex>,
    /// The vertices of each layer from left to right.
    rows: Vec<Vec<usize>>,
    /// For each link, its vertices by layer. Empty for a loop.
    chains: Vec<Vec<usize>>,
}

impl Layout {
    /// From the top down, or from left to right. Where `room` is ample, the layers are set further apart.
    pub fn new(sizes: &[Point], links: &[Link], is_sideways: bool, room: Point) -> Self {
        let turned = |[a, b]: Point| if is_sideways { [b, a] } else { [a, b] };
        let sizes: Vec<Point> = sizes.iter().copied().map(turned).collect();
        let links: Vec<Link> = links.iter().map(|link| Link { label_size: turned(link.label_size), ..*link }).collect();
        let mut layers = Layers::new(&sizes, &links);
        layers.untangle();
        layers.position();
        let mut layout = layers.route(&links, turned(room)[1] - 2.0 * MARGIN);
        let routed = layout.routes.iter_mut().flat_map(|route| route.points.iter_mut().chain([&mut route.label]));
        for point in layout.centres.iter_mut().chain(routed) {
            *point = turned(point.map(|length| length + MARGIN));
        }
        layout.size = turned(layout.size.map(|length| length + 2.0 * MARGIN));
        layout
    }
}

impl Layers {
    fn new(sizes: &[Point], links: &[Link]) -> Self {
        let of_box = |(rank, &size): (usize, &Point)| Vertex {
            layer: 2 * rank,
            reach: [size[0] / 2.0; 2],
            box_size: size,
            ..Vertex::default()
        };
        let mut vertices: Vec<Vertex> = ranks::ranks(sizes.len(), links).into_iter().zip(sizes).map(of_box).collect();
        let mut chains = Vec::new();
        for link in links {
            if link.from == link.to {
                vertices[link.from].reach[1] += LOOP_REACH + LABEL_GAP + link.label_size[0];
                chains.push(Vec::new());
                continue;
            }
            let mut ends = [link.from, link.to];
            ends.arrange_by_key(|&end| vertices[end].layer);
            let mut chain = vec![ends[0]];
            for layer in vertices[ends[0]].layer + 1..vertices[ends[1]].layer {
                chain.push(vertices.len());
                vertices.push(Vertex { layer, ..Vertex::default() });
            }
            chain.push(ends[1]);
            vertices[labelled(&chain)].reach[1] = LABEL_GAP + link.label_size[0];
            for pair in chain.windows(2) {
                vertices[pair[0]].neighbours[1].push((pair[1], link.weight));
                vertices[pair[1]].neighbours[0].push((pair[0], link.weight));
            }
            chains.push(chain);
        }
        Self { rows: vec![Vec::new(); vertices[END].layer + 1], vertices, chains }
    }
}

impl Vertex {
    fn is_box(&self) -> bool {
        self.box_size[0] > 0.0
    }
}

/// The vertex beside which a link's label stands: the one in an odd layer that is nearest to its middle.
fn labelled(chain: &[usize]) -> usize {
    chain[(chain.len() / 2 - 1) | 1]
}
