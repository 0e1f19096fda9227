//! A flow as a picture, which the window paints and which can be written as SVG.

mod choice;
mod marks;
mod svg;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::choice::Ladder;
pub use self::marks::MapFigure;
pub(crate) use self::marks::{MapMark, Tone};
pub(crate) use self::svg::MAP_PAGE;
use super::Flow;
use super::layout::{END, Layout, Link, Point, Route, START};
use crate::error::Result;
use crate::report::Scale;
use crate::search::{Refinement, StepRule};
use crate::sorting::Arrange;
use crate::wording::{counted, grouped, shortened};

/// Font sizes, in the map's own units.
pub(crate) const MAP_NAME_SIZE: f32 = 13.0;
pub(crate) const MAP_FIGURE_SIZE: f32 = 12.0;
pub(crate) const MAP_BOX_PADDING: f32 = 9.0;
pub(crate) const MAP_TERMINAL_RADIUS: f32 = 7.0;
const WIDEST_TERMINAL_LINE: f32 = 2.0;
const LONGEST_NAME: usize = 44;
/// A map opens with fewer steps rather than smaller than this.
const LEGIBLE_ZOOM: f32 = 0.8;
/// A map runs from the top down unless it is that much larger from left to right.
const SIDEWAYS_ADVANTAGE: f32 = 1.25;

/// What a map should show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct MapRequest {
    pub rule: StepRule,
    pub figure: MapFigure,
    pub detail: MapDetail,
}

impl Default for MapRequest {
    fn default() -> Self {
        Self { rule: StepRule::usual(), figure: MapFigure::default(), detail: MapDetail::default() }
    }
}

/// The two sliders, in per cent. `None` leaves the choice to the map.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MapDetail {
    /// From the usual way alone to all steps.
    pub steps: Option<u8>,
    /// From the paths that keep those steps connected to all paths among them.
    pub paths: Option<u8>,
}

/// Something on a map, by its place in the flow's lists.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MapPart {
    /// A node.
    Step(usize),
    /// An edge.
    Path(usize),
    /// The line from the start to a node.
    Start(usize),
    /// The line from a node to the end.
    End(usize),
}

impl MapPart {
    /// The nodes from which and to which it leads. `None` is the start or the end.
    pub fn steps(self, flow: &Flow) -> [Option<usize>; 2] {
        match self {
            Self::Step(node) => [Some(node); 2],
            Self::Path(edge) => [Some(flow.edges[edge].from), Some(flow.edges[edge].to)],
            Self::Start(node) => [None, Some(node)],
            Self::End(node) => [Some(node), None],
        }
    }

    /// How often it occurs.
    pub fn count(self, flow: &Flow) -> u64 {
        match self {
            Self::Step(node) => flow.nodes[node].count,
            Self::Path(edge) => flow.edges[edge].count,
            Self::Start(node) => flow.nodes[node].starts,
            Self::End(node) => flow.nodes[node].ends,
        }
    }
}

pub(crate) struct MapBox {
    /// A place among the flow's nodes.
    pub node: usize,
    /// Shortened to one line.
    pub name: String,
    pub mark: MapMark,
    pub centre: Point,
    pub size: Point,
}

pub(crate) struct MapLine {
    pub part: MapPart,
    pub mark: MapMark,
    pub width: f32,
    pub route: Route,
}

/// The steps and paths of a flow that are on show, laid out.
#[doc(hidden)]
pub struct ProcessMap {
    pub(crate) flow: Arc<Flow>,
    pub(crate) boxes: Vec<MapBox>,
    /// The rarest first, so that the common ones are drawn over them.
    pub(crate) lines: Vec<MapLine>,
    /// The middles of the start and of the end.
    pub(crate) terminals: [Point; 2],
    /// If it runs from left to right, a box has its figure under its name, and else beside it.
    pub(crate) is_sideways: bool,
    pub(crate) size: Point,
    /// Where the sliders for steps and paths stand.
    pub(crate) sliders: [u8; 2],
    /// What widths and colours mean.
    pub(crate) legend: String,
}

impl ProcessMap {
    /// `room` is the width and height in which it will be shown.
    pub fn new(flow: Arc<Flow>, figure: MapFigure, detail: MapDetail, room: [f32; 2]) -> Result<Self> {
        let marker = marks::Marker::new(&flow, figure);
        let mut map = Self::marked(flow.clone(), detail, room, &|part| marker.mark(part))?;
        marker.shade(&mut map);
        Ok(map)
    }

    /// With the texts and colours that `mark` gives.
    pub(crate) fn marked(
        flow: Arc<Flow>,
        detail: MapDetail,
        room: Point,
        mark: &dyn Fn(MapPart) -> MapMark,
    ) -> Result<Self> {
        let ladder = Ladder::new(&flow)?;
        let last = ladder.rungs.len() - 1;
        let share = |percent: u8| f32::from(percent.min(100)) / 100.0;
        let percent = |part: usize, all: usize| if all == 0 { 1.0 } else { part as f32 / all as f32 };
        let mut rung =
            detail.steps.map_or_else(|| ladder.opening_rung(), |own| (share(own) * last as f32).round() as usize);
        loop {
            let (steps, paths) = (ladder.steps(rung), ladder.paths(ladder.steps(rung)));
            let all = paths.optional.len();
            // Squared, since a few paths more matter most while there are few.
            let chosen = detail.paths.map(|own| (share(own).powi(2) * all as f32).ceil() as usize);
            let count = chosen.unwrap_or_else(|| paths.opening_count(&flow, steps.len()));
            let mut map = Self::laid_out(&flow, steps, [&paths.needed, &paths.optional[..count]].concat(), room, mark);
            map.sliders = [percent(rung, last), percent(count, all).sqrt()].map(|own| (own * 100.0) as u8);
            if detail.steps.is_some() || rung <= ladder.landmark_rung || map.zoom_to_fit(room) >= LEGIBLE_ZOOM {
                return Ok(map);
            }
            rung -= 1;
        }
    }

    fn laid_out(
        flow: &Arc<Flow>,
        steps: &[usize],
        mut paths: Vec<MapPart>,
        room: Point,
        mark: &dyn Fn(MapPart) -> MapMark,
    ) -> Self {
        paths.arrange_by_key(|path| path.count(flow));
        let commonest = paths.last().map_or(1, |path| path.count(flow)) as f32;
        let names: Vec<String> = steps
            .iter()
            .map(|&node| shortened(&flow.nodes[node].name, LONGEST_NAME).replace(char::is_control, " "))
            .collect();
        let step_marks: Vec<MapMark> = steps.iter().map(|&node| mark(MapPart::Step(node))).collect();
        let path_marks: Vec<MapMark> = paths.iter().map(|&path| mark(path)).collect();
        let place = |node: Option<usize>| Some(END + 1 + steps.iter().position(|&own| Some(own) == node)?);
        let link = |(path, mark): (&MapPart, &MapMark)| {
            let [from, to] = path.steps(flow).map(place);
            let label_size = [text_width(&mark.text, MAP_FIGURE_SIZE), MAP_FIGURE_SIZE + 2.0];
            let weight = (path.count(flow) as f32 / commonest).sqrt();
            Link { from: from.unwrap_or(START), to: to.unwrap_or(END), weight, label_size }
        };
        let links: Vec<Link> = paths.iter().zip(&path_marks).map(link).collect();
        let attempt = |is_sideways: bool| {
            let boxes = names.iter().zip(&step_marks).map(|(name, mark)| box_size(name, &mark.text, is_sideways));
            let sizes: Vec<Point> = [[2.0 * MAP_TERMINAL_RADIUS; 2]; 2].into_iter().chain(boxes).collect();
            (Layout::new(&sizes, &links, is_sideways, room), sizes, is_sideways)
        };
        let (down, across) = rayon::join(|| attempt(false), || attempt(true));
        let zoom = |layout: &Layout| zoom_to_fit(layout.size, room).min(1.0);
        let (layout, sizes, is_sideways) =
            if zoom(&across.0) > zoom(&down.0) * SIDEWAYS_ADVANTAGE { across } else { down };
        let placed = layout.centres.iter().zip(sizes).skip(END + 1);
        let boxes = (steps.iter().zip(names).zip(step_marks).zip(placed))
            .map(|(((&node, name), mark), (&centre, size))| MapBox { node, name, mark, centre, size });
        let lines =
            (paths.into_iter().zip(path_marks).zip(&links).zip(layout.routes)).map(|(((part, mark), link), route)| {
                let widest = if matches!(part, MapPart::Path(_)) { f32::INFINITY } else { WIDEST_TERMINAL_LINE };
                MapLine { part, mark, width: (0.9 + 3.6 * link.weight.powf(1.5)).min(widest), route }
            });
        Self {
            flow: flow.clone(),
            boxes: boxes.collect(),
            lines: lines.collect(),
            terminals: [layout.centres[START], layout.centres[END]],
            is_sideways,
            size: layout.size,
            sliders: [100; 2],
            legend: String::new(),
        }
    }

    pub(crate) fn zoom_to_fit(&self, room: Point) -> f32 {
        zoom_to_fit(self.size, room)
    }

    /// The steps on show, and then the lines.
    pub fn parts(&self) -> impl Iterator<Item = MapPart> {
        self.boxes.iter().map(|step| MapPart::Step(step.node)).chain(self.lines.iter().map(|line| line.part))
    }

    /// How much is on show, and how much is left out.
    pub fn extent(&self) -> String {
        let flow = &self.flow;
        let edges: Vec<_> = self
            .parts()
            .filter_map(|part| if let MapPart::Path(edge) = part { Some(&flow.edges[edge]) } else { None })
            .collect();
        let [steps, paths] =
            [(flow.nodes.len(), "step"), (flow.edges.len(), "path")].map(|(all, noun)| counted(all as u64, noun));
        if self.boxes.len() == flow.nodes.len() && edges.len() == flow.edges.len() {
            return format!("{steps} and {paths}. Nothing is left out");
        }
        let rest = |shown: f64, all: f64| Scale::Share.show_figure(Some((1.0 - shown / all).max(0.0)));
        let moves = |edges: &mut dyn Iterator<Item = &super::FlowEdge>| edges.map(|edge| edge.count as f64).sum();
        let some =
            if self.boxes.len() == flow.nodes.len() { String::new() } else { format!("{} of ", self.boxes.len()) };
        let mut text = format!("{some}{steps} and {} of {paths}", grouped(edges.len() as u64));
        if !flow.edges.is_empty() {
            let left_out = rest(moves(&mut edges.iter().copied()), moves(&mut flow.edges.iter()));
            text += &format!(". Left out: {left_out} of the moves from step to step");
        }
        if let all @ f64::MIN_POSITIVE.. = flow.total_wait() {
            text += &format!(
                ", {} of the waiting",
                rest(edges.iter().filter_map(|edge| edge.wait_total_seconds).sum(), all)
            );
        }
        text
    }

    /// `How 1,204 orders run`.
    pub(crate) fn title(&self) -> String {
        let verb = if self.flow.instances == 1 { "runs" } else { "run" };
        format!("How {} {verb}", self.flow.noun.counted(self.flow.instances))
    }

    /// What narrows the search to the cases behind a step or a path.
    pub fn cases_of(&self, part: MapPart) -> Refinement {
        let flow = &self.flow;
        match part {
            MapPart::Step(node) => flow.hits_through(&[node]),
            MapPart::Path(edge) => flow.hits_through(&[flow.edges[edge].from, flow.edges[edge].to]),
            MapPart::Start(node) => flow.hits_at_terminal(node, true),
            MapPart::End(node) => flow.hits_at_terminal(node, false),
        }
    }
}

impl MapLine {
    pub fn is_terminal(&self) -> bool {
        !matches!(self.part, MapPart::Path(_))
    }

    /// The line up to its arrowhead, under which it ends so as not to blunt it, and the corners of that head.
    pub fn arrow(&self) -> (Vec<Point>, [Point; 3]) {
        let (points, length) = (&self.route.points, 5.5 + self.width * 1.1);
        let tip @ [x, y] = points[points.len() - 1];
        let distance = |point: &Point| (x - point[0]).hypot(y - point[1]);
        let kept = points.iter().rposition(|point| distance(point) >= length).unwrap_or(0);
        let [dx, dy] = [x - points[kept][0], y - points[kept][1]].map(|part| part / distance(&points[kept]) * length);
        let shaft = [&points[..=kept], &[[x - 0.8 * dx, y - 0.8 * dy]]].concat();
        (shaft, [tip, [x - dx - 0.55 * dy, y - dy + 0.55 * dx], [x - dx + 0.55 * dy, y - dy - 0.55 * dx]])
    }
}

fn zoom_to_fit(size: Point, room: Point) -> f32 {
    (room[0] / size[0]).min(room[1] / size[1])
}

/// Height is scarce in a map that runs down, and width in one that runs sideways.
fn box_size(name: &str, figure: &str, is_sideways: bool) -> Point {
    let [name, figure] = [text_width(name, MAP_NAME_SIZE * 1.05), text_width(figure, MAP_FIGURE_SIZE)];
    match is_sideways {
        true => [name.max(figure).max(40.0) + 2.0 * MAP_BOX_PADDING, 42.0],
        false => [(name + figure).max(40.0) + 3.0 * MAP_BOX_PADDING, 24.0],
    }
}

/// About how wide a text is in Inter. Layout runs where no fonts are at hand.
fn text_width(text: &str, size: f32) -> f32 {
    let share = |c: char| match c {
        'i' | 'j' | 'l' | 'I' | ' ' | '.' | ',' | ':' | '·' | '\'' => 0.28,
        'f' | 'r' | 't' | '(' | ')' | '/' => 0.38,
        'm' | 'w' | 'M' | 'W' | '%' | '@' | '…' => 0.93,
        '_' | '-' => 0.47,
        '0'..='9' => 0.62,
        '\u{1100}'.. => 1.0,
        _ if c.is_uppercase() => 0.69,
        _ => 0.58,
    };
    text.chars().map(share).sum::<f32>() * size
}
