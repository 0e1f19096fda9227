//! Boxes and arrows in layers, laid out by dagre, on a sheet that pans and zooms.

use dagre::graph::{Graph, GraphOptions};
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, RankDir};
use egui::{Color32, FontId, Painter, Pos2, Rect, Response, Sense, Shape, Stroke, Ui, UiBuilder, Vec2, pos2, vec2};

use crate::gui::icons;
use crate::gui::widgets::icon_button;

/// Smaller than this, text cannot be read, so a large diagram opens on its start rather than whole.
const LEAST_OPENING_ZOOM: f32 = 0.68;
const MARGIN: f32 = 8.0;
pub(super) const BUTTONS_HEIGHT: f32 = 34.0;

/// How wide a name is in a box. Layout runs on another thread, where the fonts are not at hand.
pub(crate) fn rough_width(name: &str) -> f32 {
    let width = |c: char| {
        if c.is_lowercase() || c == ' ' {
            7.2
        } else if c.is_ascii() {
            9.2
        } else {
            13.0
        }
    };
    name.chars().take(60).map(width).sum()
}

pub(crate) struct Layout {
    pub nodes: Vec<Rect>,
    /// The points of each link.
    pub routes: Vec<Vec<Pos2>>,
    pub bounds: Rect,
    /// The node that is in view at first, if not all are.
    pub focus: usize,
    least_opening_zoom: f32,
}

impl Layout {
    /// A link joins two different nodes. It can take longer than a frame.
    pub fn new(sizes: &[Vec2], links: &[(usize, usize)], is_sideways: bool) -> Self {
        let mut graph = Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: true });

        for (node, size) in sizes.iter().enumerate() {
            graph.set_node(
                node.to_string(),
                Some(NodeLabel { width: size.x.into(), height: size.y.into(), ..NodeLabel::default() }),
            );
        }
        // Backwards, since dagre puts what comes last first within a layer.
        for (from, to) in links.iter().rev() {
            graph.set_edge(
                from.to_string(),
                to.to_string(),
                Some(EdgeLabel { weight: 1, ..EdgeLabel::default() }),
                None,
            );
        }
        let rankdir = if is_sideways { RankDir::LR } else { RankDir::TB };
        dagre::layout(
            &mut graph,
            Some(LayoutOptions {
                rankdir,
                nodesep: if is_sideways { 12.0 } else { 20.0 },
                edgesep: 12.0,
                ranksep: if is_sideways { 44.0 } else { 26.0 },
                ..LayoutOptions::default()
            }),
        );

        let point = |x: Option<f64>, y: Option<f64>| Some(pos2(x? as f32, y? as f32));
        let centre = |node: usize| {
            graph.node(&node.to_string()).and_then(|placed| point(placed.x, placed.y)).unwrap_or_default()
        };
        let route = |&(from, to): &(usize, usize)| {
            let placed = graph.edge(&from.to_string(), &to.to_string(), None);
            let corners: Vec<Pos2> = placed
                .into_iter()
                .flat_map(|edge| &edge.points)
                .map(|corner| pos2(corner.x as f32, corner.y as f32))
                .collect();
            rounded(rounded(rounded(if corners.len() < 2 { vec![centre(from), centre(to)] } else { corners })))
        };
        let nodes: Vec<Rect> =
            sizes.iter().enumerate().map(|(node, &size)| Rect::from_center_size(centre(node), size)).collect();
        let routes: Vec<Vec<Pos2>> = links.iter().map(route).collect();
        let extents = nodes.iter().copied().chain(routes.iter().map(|route| Rect::from_points(route).expand(12.0)));
        let bounds = extents.reduce(Rect::union).unwrap_or(Rect::ZERO);
        Self { bounds, nodes, routes, focus: 0, least_opening_zoom: LEAST_OPENING_ZOOM }
    }

    /// For a drawing that is laid out elsewhere, and that always opens whole.
    pub fn of_size(size: Vec2) -> Self {
        let bounds = Rect::from_min_size(Pos2::ZERO, size);
        Self { nodes: Vec::new(), routes: Vec::new(), bounds, focus: 0, least_opening_zoom: 0.0 }
    }

    /// The zoom at which all of it fits in `room`.
    pub fn fitting_zoom(&self, room: Vec2) -> f32 {
        ((room - Vec2::splat(2.0 * MARGIN)) / self.bounds.size().max(Vec2::splat(1.0))).min_elem().clamp(0.05, 1.1)
    }
}

/// Chaikin's corner cutting, which keeps both ends.
fn rounded(points: Vec<Pos2>) -> Vec<Pos2> {
    let cuts = points.windows(2).flat_map(|leg| [leg[0].lerp(leg[1], 0.25), leg[0].lerp(leg[1], 0.75)]);
    let inner = cuts.skip(1).take((points.len() * 2).saturating_sub(4));
    points.first().copied().into_iter().chain(inner).chain(points.last().copied()).collect()
}

/// How far the user has moved a diagram: its zoom, and the point of it that is in the middle. `None` fits it.
#[derive(Default)]
pub(crate) struct Sheet(pub Option<(f32, Pos2)>);

/// A sheet on screen.
pub(crate) struct Shown {
    /// Clipped to the sheet.
    pub ui: Ui,
    pub response: Response,
    pub zoom: f32,
    middle: Pos2,
}

impl Sheet {
    /// Fills the room that is left. Dragging and the wheel pan, and Ctrl with the wheel zooms.
    pub fn ui(&mut self, ui: &mut Ui, layout: &Layout, name: &str) -> Shown {
        let (rect, response) = ui.allocate_exact_size(
            (ui.available_size() - vec2(0.0, BUTTONS_HEIGHT)).max(Vec2::ZERO),
            Sense::click_and_drag(),
        );
        let response = response.accessible_name(name);
        let fitting = layout.fitting_zoom(rect.size());
        let (mut zoom, mut middle) = self.0.unwrap_or_else(|| {
            let zoom = fitting.max(layout.least_opening_zoom);
            // As near to the focus as leaves no side of the sheet empty.
            let focus = layout.nodes.get(layout.focus).map_or(Pos2::ZERO, Rect::center);
            let slack = (layout.bounds.size() - (rect.size() - Vec2::splat(2.0 * MARGIN)) / zoom).max(Vec2::ZERO);
            (zoom, Rect::from_center_size(layout.bounds.center(), slack).clamp(focus))
        });
        let pointer = ui.input(|input| input.pointer.hover_pos()).filter(|_| ui.rect_contains_pointer(rect));
        let (factor, scrolled) =
            pointer.map_or((1.0, Vec2::ZERO), |_| ui.input(|input| (input.zoom_delta(), input.smooth_scroll_delta)));
        if factor != 1.0 || scrolled + response.drag_delta() != Vec2::ZERO {
            let (offset, before) = (pointer.unwrap_or(rect.center()) - rect.center(), zoom);
            zoom = (zoom * factor).clamp(fitting.min(0.3), 2.5);
            middle = layout.bounds.clamp(middle + offset / before - (offset + scrolled + response.drag_delta()) / zoom);
            self.0 = Some((zoom, middle));
        }
        let mut inner = ui.new_child(UiBuilder::new().max_rect(rect));
        inner.shrink_clip_rect(rect);
        Shown { ui: inner, response, zoom, middle }
    }

    /// The row below the sheet, which ends in a `remark` of one line or two.
    pub fn buttons_ui(&mut self, ui: &mut Ui, shown: &Shown, layout: &Layout, remark: &str) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            for (icon, name, factor) in [(icons::ADD, "Zoom in", 1.25), (icons::MINUS, "Zoom out", 0.8)] {
                if icon_button(ui, icon, name, true).clicked() {
                    self.0 = Some(((shown.zoom * factor).clamp(0.05, 2.5), shown.middle));
                }
            }
            if icon_button(ui, icons::FIT, "Fit the diagram", true).clicked() || shown.response.double_clicked() {
                self.0 = Some((layout.fitting_zoom(shown.response.rect.size()), layout.bounds.center()));
            }
            ui.add_space(8.0);
            let advice = if shown.zoom > layout.fitting_zoom(shown.response.rect.size()) + 0.01 {
                "  ·  Drag or scroll to see the rest"
            } else {
                ""
            };
            let text = format!("{remark}{advice}");
            let line_ui = |ui: &mut Ui, line: &str| {
                _ = ui.add(egui::Label::new(egui::RichText::new(line).small().weak()).truncate())
            };
            match text.split_once('\n') {
                None => line_ui(ui, &text),
                Some((first, second)) => {
                    _ = ui.vertical(|ui| {
                        ui.spacing_mut().item_spacing.y = 0.0;
                        [first, second].into_iter().for_each(|line| line_ui(ui, line));
                    })
                }
            }
        });
    }
}

impl Shown {
    /// Fills the room that is left, and neither pans nor zooms.
    pub fn whole(ui: &mut Ui, layout: &Layout, name: &str) -> Self {
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::click());
        let (ui, response) = (ui.new_child(UiBuilder::new().max_rect(rect)), response.accessible_name(name));
        Self { ui, response, zoom: layout.fitting_zoom(rect.size()), middle: layout.bounds.center() }
    }

    pub fn painter(&self) -> &Painter {
        self.ui.painter()
    }

    pub fn place(&self, point: Pos2) -> Pos2 {
        self.response.rect.center() + (point - self.middle) * self.zoom
    }

    pub fn rect(&self, rect: Rect) -> Rect {
        Rect::from_min_max(self.place(rect.min), self.place(rect.max))
    }

    /// In half points, so that zooming does not fill the glyph atlas with sizes.
    pub fn font(&self, font: FontId) -> FontId {
        FontId { size: ((font.size * self.zoom * 2.0).round() / 2.0).max(1.0), ..font }
    }

    /// Whether the pointer is on a route.
    pub fn is_pointed_at(&self, points: &[Pos2]) -> bool {
        let Some(pointer) = self.response.hover_pos() else { return false };
        points.windows(2).any(|leg| {
            let (from, along) = (self.place(leg[0]), (leg[1] - leg[0]) * self.zoom);
            (from + along * ((pointer - from).dot(along) / along.length_sq()).clamp(0.0, 1.0)).distance(pointer) < 5.0
        })
    }

    pub fn line(&self, points: &[Pos2], width: f32, colour: Color32) {
        self.painter().line(
            points.iter().map(|&point| self.place(point)).collect(),
            Stroke::new((width * self.zoom).max(0.8), colour),
        );
    }

    pub fn arrow(&self, points: &[Pos2], width: f32, colour: Color32) {
        let (Some(&tip), length) = (points.last(), 6.0 + width * 1.4) else { return };
        // The line ends under the head, or a wide one would blunt it.
        let kept = points.iter().rposition(|point| point.distance(tip) >= length).unwrap_or(0);
        let along = (tip - points[kept]).normalized();
        self.line(&[&points[..=kept], &[tip - along * length * 0.8]].concat(), width, colour);
        let head = [
            tip,
            tip - along * length + along.rot90() * length * 0.5,
            tip - along * length - along.rot90() * length * 0.5,
        ];
        self.painter().add(Shape::convex_polygon(head.map(|point| self.place(point)).to_vec(), colour, Stroke::NONE));
    }
}
