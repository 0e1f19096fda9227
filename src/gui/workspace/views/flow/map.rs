//! The directly-follows diagram.

use egui::{Align, Align2, Color32, Pos2, Rect, Response, Sense, StrokeKind, Ui, Vec2, vec2};

use super::{Lit, mark_of};
use crate::gui::jobs::Shared;
use crate::gui::theme::{SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, tip};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::components::diagram::{Layout, Link, Sheet, Shown, rough_width};
use crate::wording::{counted, grouped};
use crate::{Flow, FlowEdge, Refinement, Scale};

const LABEL_SIZE: Vec2 = vec2(46.0, 14.0);
/// Beside a node, for the edge that returns to it.
const LOOP_ROOM: f32 = 74.0;
/// The layout's first two nodes are where instances begin and end.
const TERMINALS: usize = 2;

#[derive(Clone, Copy)]
enum Meaning {
    /// A place among the flow's edges.
    Edge(usize),
    /// So many instances begin or end this way.
    Terminal(u64),
}

impl Meaning {
    fn edge(self) -> Option<usize> {
        if let Self::Edge(edge) = self { Some(edge) } else { None }
    }
}

pub(super) struct FlowMap {
    pub flow: Shared<Flow>,
    pub layout: Layout,
    /// For each route of the layout.
    routes: Vec<Meaning>,
    /// For each box: its place among the flow's nodes, and the edge that returns to it if that is shown.
    boxes: Vec<(usize, Option<usize>)>,
}

impl FlowMap {
    pub fn new(flow: Shared<Flow>, detail: f32) -> Self {
        let outline = flow.outline(detail);
        let mut boxes: Vec<(usize, Option<usize>)> = outline.nodes.iter().map(|&node| (node, None)).collect();
        let box_of = |node: usize| outline.nodes.iter().position(|&known| known == node).unwrap_or(0);
        let (mut links, mut routes) = (Vec::new(), Vec::new());
        let mut join = |ends: (usize, usize), count: u64, route: Meaning| {
            links.push(Link { ends, weight: 1 + (9 * count / flow.nodes[0].count) as i32, label_size: LABEL_SIZE });
            routes.push(route);
        };
        for (node, count) in outline.starts.iter().map(|&node| (node, flow.nodes[node].starts)) {
            join((0, TERMINALS + box_of(node)), count, Meaning::Terminal(count));
        }
        for (index, edge) in outline.edges.iter().map(|&index| (index, &flow.edges[index])) {
            if edge.from == edge.to {
                boxes[box_of(edge.from)].1 = Some(index);
            } else {
                join((TERMINALS + box_of(edge.from), TERMINALS + box_of(edge.to)), edge.count, Meaning::Edge(index));
            }
        }
        for (node, count) in outline.ends.iter().map(|&node| (node, flow.nodes[node].ends)) {
            join((TERMINALS + box_of(node), 1), count, Meaning::Terminal(count));
        }
        // The room for a loop is on both sides, so that edges still aim at the middle of the box.
        let size = |&(node, own): &(usize, Option<usize>)| {
            vec2(
                rough_width(&flow.nodes[node].name).clamp(84.0, 260.0) + 36.0 + own.map_or(0.0, |_| 2.0 * LOOP_ROOM),
                40.0,
            )
        };
        let sizes: Vec<Vec2> = [Vec2::splat(16.0); TERMINALS].into_iter().chain(boxes.iter().map(size)).collect();
        let mut layout = Layout::new(&sizes, &links, false);
        for (node, _) in (TERMINALS..).zip(&boxes).filter(|(_, (_, own))| own.is_some()) {
            layout.narrow(node, LOOP_ROOM, &links);
        }
        Self { flow, layout, routes, boxes }
    }

    /// Returns what narrows the search to the part that was clicked.
    pub fn ui(
        &self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        sheet: &mut Sheet,
        shows_times: bool,
        lit: Option<&Lit>,
    ) -> Option<Refinement> {
        let (palette, flow) = (palette(ui), &self.flow);
        let looped = self
            .boxes
            .iter()
            .zip(&self.layout.nodes[TERMINALS..])
            .filter_map(|((_, own), rect)| Some((Meaning::Edge((*own)?), loop_beside(*rect))));
        let routed = self
            .routes
            .iter()
            .zip(&self.layout.routes)
            .map(|(meaning, route)| (*meaning, (route.points.clone(), route.label)));
        let all: Vec<_> = routed.chain(looped).collect();
        let edges = all.iter().filter_map(|(meaning, _)| meaning.edge()).count();
        let extent = format!(
            "{} of {}, {edges} of {}",
            self.boxes.len(),
            counted(flow.nodes.len() as u64, "step"),
            counted(flow.edges.len() as u64, "edge")
        );
        let shown = sheet.ui(ui, &self.layout, &format!("Flow diagram: {extent}"));

        let figure = |edge: &FlowEdge| if shows_times { edge.median_seconds.unwrap_or(0.0) } else { edge.count as f64 };
        let largest = all
            .iter()
            .filter_map(|(meaning, _)| Some(figure(&flow.edges[meaning.edge()?])))
            .fold(f64::MIN_POSITIVE, f64::max);
        let pointed =
            all.iter().position(|(meaning, (points, _))| meaning.edge().is_some() && shown.is_pointed_at(points));
        for (index, (meaning, (points, _))) in all.iter().enumerate() {
            let weight = meaning.edge().map_or(0.0, |edge| (figure(&flow.edges[edge]) / largest).sqrt() as f32);
            let colour = match meaning {
                _ if pointed == Some(index) => palette.strong,
                Meaning::Edge(edge) if lit.is_some_and(|[_, edges, _]| edges.contains(edge)) => palette.link,
                _ => palette.canvas.lerp_to_gamma(
                    if shows_times && meaning.edge().is_some() { palette.warning } else { palette.subdued },
                    0.5 + 0.5 * weight,
                ),
            };
            shown.arrow(points, 1.0 + 4.0 * weight, colour);
        }
        let mut chosen = None;
        for (index, (meaning, (_, at))) in all.iter().enumerate() {
            match *meaning {
                Meaning::Edge(edge) => {
                    chosen = self.edge_label_ui(&shown, edge, *at, shows_times, pointed == Some(index)).or(chosen)
                }
                Meaning::Terminal(count) if !shows_times => {
                    _ = paint_label(&shown, *at, &grouped(count), palette.subdued)
                }
                Meaning::Terminal(_) => {}
            }
        }
        shown.painter().circle_filled(
            shown.place(self.layout.nodes[0].center()),
            7.0 * shown.zoom,
            palette.categories[2],
        );
        shown.painter().rect_filled(shown.rect(self.layout.nodes[1].shrink(1.0)), 2.0, palette.subdued);
        for (&(node, _), rect) in self.boxes.iter().zip(&self.layout.nodes[TERMINALS..]) {
            let is_lit = lit.is_some_and(|[nodes, ..]| nodes.contains(&node));
            chosen = self
                .node_ui(&shown, context, node, shown.rect(*rect), shows_times, is_lit)
                .clicked()
                .then(|| flow.hits_through(&[node]))
                .or(chosen);
        }
        sheet.buttons_ui(ui, &shown, &self.layout, &extent);
        chosen
    }

    fn edge_label_ui(
        &self,
        shown: &Shown,
        index: usize,
        at: Pos2,
        shows_times: bool,
        is_pointed_at: bool,
    ) -> Option<Refinement> {
        let (flow, edge) = (&self.flow, &self.flow.edges[index]);
        let (count, median) = (grouped(edge.count), Scale::Span.show_figure(edge.median_seconds));
        let rect = paint_label(shown, at, if shows_times { &median } else { &count }, palette(&shown.ui).text);
        let name = format!("{} → {}", flow.nodes[edge.from].name, flow.nodes[edge.to].name);
        let response = shown.ui.interact(rect, shown.response.id.with(("edge", index)), Sense::click());
        response.widget_info(|| {
            egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Edge {name}: {count}, median {median}"))
        });
        if response.hovered() || is_pointed_at {
            tip(
                &response,
                &format!(
                    "{name}\n{} in {}\nMedian {median}",
                    counted(edge.count, "time"),
                    counted(edge.instances, "instance")
                ),
            );
        }
        (response.clicked() || (is_pointed_at && shown.response.clicked()))
            .then(|| flow.hits_through(&[edge.from, edge.to]))
    }

    fn node_ui(
        &self,
        shown: &Shown,
        context: &ViewContext<'_>,
        index: usize,
        rect: Rect,
        shows_times: bool,
        is_lit: bool,
    ) -> Response {
        let (ui, node) = (&shown.ui, &self.flow.nodes[index]);
        let (palette, response) =
            (palette(ui), ui.interact(rect, shown.response.id.with(("node", index)), Sense::click()));
        response.widget_info(|| {
            egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Step {}: {}", node.name, grouped(node.count)))
        });
        let share = node.count as f32 / self.flow.nodes[0].count as f32;
        let outline = if response.hovered() || response.has_focus() {
            (1.5, palette.strong)
        } else if is_lit {
            (2.0, palette.link)
        } else {
            (1.0, palette.divider)
        };
        ui.painter().rect(
            rect,
            6.0 * shown.zoom,
            palette.raised.lerp_to_gamma(palette.accent, 0.28 * share),
            outline,
            StrokeKind::Inside,
        );

        context.offer_type_menu(ui, rect, &node.name);
        let (mark, inner) = (mark_of(context, &self.flow, index), rect.shrink2(vec2(6.0, 4.0) * shown.zoom));
        mark.paint(ui.painter(), inner.left_center() + vec2(7.0 * shown.zoom, 0.0), 4.5 * shown.zoom, mark.colour(ui));
        let (top, bottom) = inner.with_min_x(inner.left() + 19.0 * shown.zoom).split_top_bottom_at_fraction(0.55);
        let working = node.median_seconds.map(|seconds| format!("takes {}", Scale::Span.show_figure(Some(seconds))));
        Line::of(&node.name, shown.font(bold(12.5)), palette.strong).paint(ui, top, Align::Min);
        Line::of(
            &working.clone().filter(|_| shows_times).unwrap_or(grouped(node.count)),
            shown.font(regular(SMALL)),
            palette.text,
        )
        .paint(ui, bottom, Align::Min);
        if response.hovered() {
            let working = working.map_or(String::new(), |working| format!("\nIn the median it {working}"));
            tip(
                &response,
                &format!(
                    "{}\n{} in {}{working}",
                    node.name,
                    counted(node.count, "time"),
                    counted(node.instances, "instance")
                ),
            );
        }
        response
    }
}

/// The points of an edge that returns to its node, and the middle of its label.
fn loop_beside(node: Rect) -> (Vec<Pos2>, Pos2) {
    let on_arc = |step: u8| {
        node.right_center() + Vec2::angled((f32::from(step) / 12.0 - 0.5) * std::f32::consts::PI) * vec2(22.0, 11.0)
    };
    ((0..=12).map(on_arc).collect(), node.right_center() + vec2(24.0 + LABEL_SIZE.x / 2.0, 0.0))
}

fn paint_label(shown: &Shown, at: Pos2, text: &str, colour: Color32) -> Rect {
    let label = shown.painter().layout_no_wrap(text.to_owned(), shown.font(regular(SMALL)), colour);
    let rect = Align2::CENTER_CENTER.anchor_size(shown.place(at), label.size());
    shown.painter().rect_filled(rect.expand2(vec2(3.0, 0.0)), 3.0, palette(&shown.ui).canvas);
    shown.painter().galley(rect.min.round(), label, colour);
    rect.expand(3.0)
}
