//! A process map on screen. It is laid out on another thread, for the room that it has.

use std::collections::HashSet;

use egui::{Align2, Color32, Pos2, Rect, Response, Sense, Shape, Stroke, StrokeKind, Ui, Vec2, vec2};

use super::diagram::{BUTTONS_HEIGHT, Layout, Sheet, Shown};
use crate::gui::jobs::{Latest, Shared};
use crate::gui::theme::{Palette, bold, palette, regular};
use crate::gui::widgets::{error_ui, tip};
use crate::gui::workspace::ViewContext;
use crate::process::{
    MAP_BOX_PADDING, MAP_FIGURE_SIZE, MAP_NAME_SIZE, MAP_TERMINAL_RADIUS, MapBox, MapLine, MapMark, Tone,
};
use crate::{Flow, MapDetail, MapFigure, MapPart, ProcessMap, Refinement, Result};

/// The room counts in steps of this size, so that resizing the window does not rearrange the map on every frame.
const ROOM_STEP: f32 = 40.0;

/// What a map writes on its parts, and how it colours them.
#[derive(Clone, PartialEq)]
pub(crate) enum Marking {
    Figure(MapFigure),
    Given(Shared<GivenMarks>),
}

pub(crate) struct GivenMarks {
    pub mark: Box<dyn Fn(MapPart) -> MapMark + Send + Sync>,
    pub legend: String,
}

#[derive(Clone, PartialEq)]
struct LayoutRequest {
    flow: Shared<Flow>,
    marking: Marking,
    detail: MapDetail,
    room: [f32; 2],
}

impl LayoutRequest {
    fn answer(self) -> Result<ProcessMap> {
        let Self { flow: Shared(flow), marking, detail, room } = self;
        match marking {
            Marking::Figure(figure) => ProcessMap::new(flow, figure, detail, room),
            Marking::Given(given) => ProcessMap::marked(flow, detail, room, &given.mark)
                .map(|map| ProcessMap { legend: given.legend.clone(), ..map }),
        }
    }
}

#[derive(Default)]
pub(crate) struct MapWidget {
    map: Latest<LayoutRequest, ProcessMap>,
    asked: Option<LayoutRequest>,
    sheet: Sheet,
}

impl MapWidget {
    /// The map that is on show.
    pub fn map(&self) -> Option<&ProcessMap> {
        self.map.value.as_ref().filter(|_| self.map.error.is_none())
    }

    /// Fills the room that is left, and pans and zooms. `lit` stands out. Returns the cases of what was clicked.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        flow: &Shared<Flow>,
        marking: &Marking,
        detail: MapDetail,
        lit: Option<&HashSet<MapPart>>,
    ) -> Option<Refinement> {
        let room = ui.available_size() - vec2(0.0, BUTTONS_HEIGHT);
        self.keep_current(ui, context, (flow, marking, detail), room);
        let map = self.map.value.as_ref().filter(|_| self.map.error.is_none())?;
        let (layout, extent) = (Layout::of_size(map.size.into()), map.extent());
        let shown = self.sheet.ui(ui, &layout, &format!("Map of {extent}"));
        let chosen = paint(&shown, context, map, lit.filter(|_| std::sync::Arc::ptr_eq(&map.flow, &flow.0)));
        self.sheet.buttons_ui(ui, &shown, &layout, &format!("{}\n{extent}", map.legend));
        chosen
    }

    /// The same, fixed, and with no words around it.
    pub fn small_ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        flow: &Shared<Flow>,
        marking: &Marking,
    ) -> Option<Refinement> {
        let room = ui.available_size();
        self.keep_current(ui, context, (flow, marking, MapDetail::default()), room);
        let map = self.map()?;
        paint(
            &Shown::whole(ui, &Layout::of_size(map.size.into()), &format!("Map of {}", map.extent())),
            context,
            map,
            None,
        )
    }

    fn keep_current(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        (flow, marking, detail): (&Shared<Flow>, &Marking, MapDetail),
        room: Vec2,
    ) {
        let room = ((room / ROOM_STEP).floor().max(Vec2::splat(1.0)) * ROOM_STEP).into();
        let wanted = LayoutRequest { flow: flow.clone(), marking: marking.clone(), detail, room };
        let size = |map: &Latest<_, ProcessMap>| map.value.as_ref().map(|map| map.size);
        let (before, work) = (size(&self.map), || |request: LayoutRequest, _: &_| request.answer());
        // A layout that has begun is finished and shown, or a slider in motion would show none.
        if let Some(asked) = &self.asked {
            self.map.ask(context.jobs, asked, work);
        }
        if !self.map.is_pending() {
            self.map.ask(context.jobs, self.asked.insert(wanted), work);
        }
        // New events reshape the map all the time, and must not take the user's zoom away.
        self.sheet.0.take_if(|_| !context.is_following && size(&self.map) != before);
        self.map.error.iter().for_each(|error| error_ui(ui, error));
    }
}

/// `base`, moved towards the tone's colour by at most `most`.
fn toned(palette: &Palette, base: Color32, tone: Tone, most: f32) -> Color32 {
    let (colour, strength) = match tone {
        Tone::Plain => (base, 0.0),
        Tone::Frequency(strength) => (palette.accent, strength),
        Tone::Time(strength) => (palette.error, strength),
        Tone::Difference(signed) => (if signed < 0.0 { palette.link } else { palette.error }, signed.abs()),
    };
    base.lerp_to_gamma(colour, strength.min(1.0) * most)
}

/// How a part stands beside the variant that is picked out, if one is.
#[derive(Clone, Copy, PartialEq)]
enum Emphasis {
    Usual,
    Lit,
    Dimmed,
}

impl Emphasis {
    fn applied_to(self, colour: Color32, palette: &Palette) -> Color32 {
        if self == Self::Dimmed { palette.canvas.lerp_to_gamma(colour, 0.4) } else { colour }
    }
}

fn paint(
    shown: &Shown,
    context: &ViewContext<'_>,
    map: &ProcessMap,
    lit: Option<&HashSet<MapPart>>,
) -> Option<Refinement> {
    let palette = palette(&shown.ui);
    let emphasis =
        |part| lit.map_or(Emphasis::Usual, |lit| if lit.contains(&part) { Emphasis::Lit } else { Emphasis::Dimmed });
    let labels: Vec<Response> = map.lines.iter().map(|line| label_response(shown, line)).collect();
    let is_pointed_at = |line: &MapLine| shown.is_pointed_at(&Vec::from_iter(line.route.points.iter().map(Pos2::from)));
    let pointed = (labels.iter().position(|label| label.hovered() || label.has_focus()))
        .or_else(|| map.lines.iter().rposition(is_pointed_at));
    for (index, line) in map.lines.iter().enumerate() {
        let colour = match emphasis(line.part) {
            _ if pointed == Some(index) => palette.strong,
            Emphasis::Lit => palette.link,
            other => other.applied_to(
                toned(palette, palette.canvas.lerp_to_gamma(palette.subdued, 0.72), line.mark.tone, 1.0),
                palette,
            ),
        };
        paint_line(shown, line, colour);
    }
    map.lines.iter().for_each(|line| paint_label(shown, line, emphasis(line.part)));
    let ([start, end], radius) = (map.terminals.map(|at| shown.place(at.into())), MAP_TERMINAL_RADIUS * shown.zoom);
    shown.painter().circle_filled(start, radius, palette.categories[2]);
    shown.painter().rect_filled(Rect::from_center_size(end, Vec2::splat(2.0 * radius)), radius * 0.4, palette.subdued);

    let mut clicked = labels.iter().position(Response::clicked).map(|index| map.lines[index].part);
    let mut about = pointed.map(|index| &map.lines[index].mark.about);
    clicked = clicked.or(pointed.filter(|_| shown.response.clicked()).map(|index| map.lines[index].part));
    for step in &map.boxes {
        let part = MapPart::Step(step.node);
        let response = step_ui(shown, step, map.is_sideways, emphasis(part));
        context.offer_type_menu(&shown.ui, response.rect, &map.flow.nodes[step.node].name);
        about = response.hovered().then_some(&step.mark.about).or(about);
        clicked = response.clicked().then_some(part).or(clicked);
    }
    if let Some(about) = about.filter(|_| shown.response.contains_pointer()) {
        shown.ui.ctx().set_cursor_icon(egui::CursorIcon::PointingHand);
        tip(&shown.response, about);
    }
    clicked.map(|part| map.cases_of(part))
}

fn paint_line(shown: &Shown, line: &MapLine, colour: Color32) {
    let (shaft, head) = line.arrow();
    let place = |point: &[f32; 2]| shown.place(point.into());
    let stroke = Stroke::new((line.width * shown.zoom).max(0.8), colour);
    if line.is_terminal() {
        shown.painter().extend(Shape::dashed_line(&Vec::from_iter(shaft.iter().map(place)), stroke, 4.0, 3.0));
    } else {
        shown.painter().line(shaft.iter().map(place).collect(), stroke);
    }
    shown.painter().add(Shape::convex_polygon(head.iter().map(place).collect(), colour, Stroke::NONE));
}

fn name_for_screen_readers(response: &Response, mark: &MapMark) {
    let name = || format!("{}: {}", mark.about.lines().next().unwrap_or_default(), mark.text);
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, name()));
}

fn label_response(shown: &Shown, line: &MapLine) -> Response {
    let size = vec2(line.mark.text.chars().count().max(1) as f32 * 0.6, 1.3) * MAP_FIGURE_SIZE;
    let rect = shown.rect(Rect::from_center_size(line.route.label.into(), size));
    let response = shown.ui.interact(rect, shown.response.id.with(line.part), Sense::click());
    name_for_screen_readers(&response, &line.mark);
    response
}

fn paint_label(shown: &Shown, line: &MapLine, emphasis: Emphasis) {
    let palette = palette(&shown.ui);
    let colour = toned(palette, if line.is_terminal() { palette.subdued } else { palette.text }, line.mark.tone, 1.0);
    let colour = emphasis.applied_to(colour, palette);
    let label = shown.painter().layout_no_wrap(line.mark.text.clone(), shown.font(regular(MAP_FIGURE_SIZE)), colour);
    let rect = Align2::CENTER_CENTER.anchor_size(shown.place(line.route.label.into()), label.size());
    shown.painter().rect_filled(rect.shrink2(vec2(0.0, 1.0)), 3.0, palette.canvas.gamma_multiply(0.85));
    shown.painter().galley(rect.min.round(), label, colour);
}

fn step_ui(shown: &Shown, step: &MapBox, is_stacked: bool, emphasis: Emphasis) -> Response {
    let (palette, rect) =
        (palette(&shown.ui), shown.rect(Rect::from_center_size(step.centre.into(), step.size.into())));
    let response = shown.ui.interact(rect, shown.response.id.with(MapPart::Step(step.node)), Sense::click());
    name_for_screen_readers(&response, &step.mark);
    let outline = match emphasis {
        _ if response.hovered() || response.has_focus() => (1.5, palette.strong),
        Emphasis::Lit => (1.5, palette.link),
        other => (
            1.0,
            other.applied_to(
                toned(palette, palette.divider.lerp_to_gamma(palette.subdued, 0.3), step.mark.tone, 0.8),
                palette,
            ),
        ),
    };
    let fill = emphasis.applied_to(toned(palette, palette.raised, step.mark.tone, 0.36), palette);
    shown.painter().rect(rect, 5.0 * shown.zoom, fill, outline, StrokeKind::Inside);
    let (inner, lift) = (rect.shrink2(vec2(MAP_BOX_PADDING * shown.zoom, 0.0)), vec2(0.0, 8.5 * shown.zoom));
    let places = match is_stacked {
        _ if step.mark.text.is_empty() => [(inner.center(), Align2::CENTER_CENTER); 2],
        true => [inner.center() - lift, inner.center() + lift].map(|at| (at, Align2::CENTER_CENTER)),
        false => [(inner.left_center(), Align2::LEFT_CENTER), (inner.right_center(), Align2::RIGHT_CENTER)],
    };
    let texts =
        [(&step.name, bold(MAP_NAME_SIZE), palette.strong), (&step.mark.text, regular(MAP_FIGURE_SIZE), palette.text)];
    for ((at, anchor), (text, font, colour)) in places.into_iter().zip(texts) {
        shown.painter().text(at, anchor, text, shown.font(font), emphasis.applied_to(colour, palette));
    }
    response
}
