//! The directly-follows diagram.

use egui::{Align, Align2, Color32, Pos2, Rect, Response, Sense, StrokeKind, Ui, Vec2, vec2};

use super::{Lit, mark_of};
use crate::gui::jobs::Shared;
use crate::gui::theme::{SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, tip};
use crate::gui::workspace::Scene;
use crate::gui::workspace::diagram::{Layout, Link, Sheet, Shown};
use crate::wording::{counted, grouped};
use crate::{Flow, FlowEdge, Refinement, Scale};

const LABEL_SIZE: Vec2 = vec2(52.0, 16.0);
/// Beside a node, for the edge that returns to it.
const LOOP_ROOM: f32 = 74.0;
/// The layout's first two nodes are where instances begin and end.
const TERMINALS: usize = 2;

pub(super) struct FlowMap {
    pub flow: Shared<Flow>,
    pub layout: Layout,
    /// For each route: its place among the flow's edges, or else how many instances begin or end by it.
    routes: Vec<Result<usize, u64>>,
    /// For each node: the edge that returns to it, if that is shown.
    loops: Vec<Option<usize>>,
}

impl FlowMap {
    pub fn new(flow: Shared<Flow>, detail: f32) -> Self {
        let (node_count, edges) = flow.simplified(detail);
        let (nodes, mut loops) = (&flow.nodes[..node_count], vec![None; node_count]);
        let weight = |count: u64| 1 + (9 * count / flow.nodes[0].count) as i32;
        let (mut links, mut routes) = (Vec::new(), Vec::new());
        let (most_starts, most_ends) =
            nodes.iter().fold((0, 0), |(starts, ends), node| (node.starts.max(starts), node.ends.max(ends)));
        for (index, node) in (TERMINALS..).zip(nodes) {
            for (ends, count, most) in [((0, index), node.starts, most_starts), ((index, 1), node.ends, most_ends)] {
                if count > 0 && count as f32 >= most as f32 * 0.3 * (1.0 - detail) {
                    links.push(Link { ends, weight: weight(count), label_size: LABEL_SIZE });
                    routes.push(Err(count));
                }
            }
        }
        for (index, edge) in edges.into_iter().map(|index| (index, &flow.edges[index])) {
            if edge.from == edge.to {
                loops[edge.from] = Some(index);
            } else {
                links.push(Link {
                    ends: (edge.from + TERMINALS, edge.to + TERMINALS),
                    weight: weight(edge.count),
                    label_size: LABEL_SIZE,
                });
                routes.push(Ok(index));
            }
        }
        // The room for a loop is on both sides, so that edges still aim at the middle of the box.
        let size = |(node, own): (&crate::FlowNode, &Option<usize>)| {
            vec2(
                node.name.chars().count().clamp(12, 32) as f32 * 7.6 + 36.0 + own.map_or(0.0, |_| 2.0 * LOOP_ROOM),
                40.0,
            )
        };
        let sizes: Vec<Vec2> =
            [Vec2::splat(16.0); TERMINALS].into_iter().chain(nodes.iter().zip(&loops).map(size)).collect();
        let mut layout = Layout::new(&sizes, &links, false);
        for (node, _) in (TERMINALS..).zip(&loops).filter(|(_, own)| own.is_some()) {
            layout.narrow(node, LOOP_ROOM, &links);
        }
        Self { flow, layout, routes, loops }
    }

    /// Returns what narrows the search to the part that was clicked.
    pub fn ui(
        &self,
        ui: &mut Ui,
        scene: &Scene<'_>,
        sheet: &mut Sheet,
        shows_times: bool,
        lit: Option<&Lit>,
    ) -> Option<Refinement> {
        let (palette, flow) = (palette(ui), &self.flow);
        let edges = self.routes.iter().flatten().count() + self.loops.iter().flatten().count();
        let extent = format!(
            "{} of {}, {} of {}",
            self.loops.len(),
            counted(flow.nodes.len() as u64, "step"),
            edges,
            counted(flow.edges.len() as u64, "edge")
        );
        let mut shown = sheet.ui(ui, &self.layout, &format!("Flow diagram: {extent}"));
        let looped = self
            .loops
            .iter()
            .zip(&self.layout.nodes[TERMINALS..])
            .filter_map(|(own, rect)| Some((Ok((*own)?), loop_beside(*rect))));
        let routed = self
            .routes
            .iter()
            .zip(&self.layout.routes)
            .map(|(edge, route)| (*edge, (route.points.clone(), route.label)));
        let all: Vec<_> = routed.chain(looped).collect();

        let figure = |edge: &FlowEdge| if shows_times { edge.median_seconds.unwrap_or(0.0) } else { edge.count as f64 };
        let largest =
            all.iter().filter_map(|(edge, _)| Some(figure(&flow.edges[edge.ok()?]))).fold(f64::MIN_POSITIVE, f64::max);
        let pointed = all.iter().position(|(edge, (points, _))| edge.is_ok() && shown.is_pointed_at(points));
        for (index, (edge, (points, _))) in all.iter().enumerate() {
            let weight = edge.map_or(0.0, |edge| (figure(&flow.edges[edge]) / largest).sqrt() as f32);
            let colour = match edge {
                _ if pointed == Some(index) => palette.strong,
                Ok(edge) if lit.is_some_and(|[_, edges, _]| edges.contains(edge)) => palette.link,
                _ => palette.canvas.lerp_to_gamma(
                    if shows_times && edge.is_ok() { palette.warning } else { palette.subdued },
                    0.5 + 0.5 * weight,
                ),
            };
            shown.arrow(points, 1.0 + 4.0 * weight, colour);
        }
        let mut chosen = None;
        for (index, (edge, (_, at))) in all.iter().enumerate() {
            match *edge {
                Ok(edge) => {
                    chosen = self.edge_label_ui(&shown, edge, *at, shows_times, pointed == Some(index)).or(chosen)
                }
                Err(count) if !shows_times => _ = paint_label(&shown, *at, &grouped(count), palette.subdued),
                Err(_) => {}
            }
        }
        shown.painter().circle_filled(
            shown.place(self.layout.nodes[0].center()),
            7.0 * shown.zoom,
            palette.categories[2],
        );
        shown.painter().rect_filled(shown.rect(self.layout.nodes[1].shrink(1.0)), 2.0, palette.subdued);
        for node in 0..self.loops.len() {
            let is_lit = lit.is_some_and(|[nodes, ..]| nodes.contains(&node));
            chosen = self
                .node_ui(&shown, scene, node, shows_times, is_lit)
                .clicked()
                .then(|| flow.hits_through(&[node]))
                .or(chosen);
        }
        shown.painter().text(
            shown.response.rect.left_bottom() + vec2(108.0, -14.0),
            Align2::LEFT_CENTER,
            extent,
            regular(SMALL),
            palette.subdued,
        );
        sheet.buttons_ui(&mut shown, &self.layout);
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

    fn node_ui(&self, shown: &Shown, scene: &Scene<'_>, index: usize, shows_times: bool, is_lit: bool) -> Response {
        let (ui, node, rect) = (&shown.ui, &self.flow.nodes[index], shown.rect(self.layout.nodes[index + TERMINALS]));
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

        let (mark, inner) = (mark_of(scene, &self.flow, index), rect.shrink2(vec2(6.0, 4.0) * shown.zoom));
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
