//! Event types, the sets that link them, and the bridges over those, from left to right.

use egui::epaint::CubicBezierShape;
use egui::{Align, Color32, Rect, Stroke, StrokeKind, Ui, pos2, vec2};

use crate::gui::icons;
use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, row_at};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::frame::filters::rank_icon;
use crate::wording::{counted, grouped};
use crate::{CorrelationOutline, ModelTrial, Rank, Scale};

const MOST_TYPES: usize = 40;
const HEADING: f32 = 24.0;
const TYPE_HEIGHT: f32 = 26.0;
const BOX_HEIGHT: f32 = 66.0;

/// Boxes of one height, spread evenly down a column.
fn column(area: Rect, from: f32, to: f32, count: usize, height: f32) -> Vec<Rect> {
    let step = area.height() / count.max(1) as f32;
    let left = area.left() + area.width() * from;
    (0..count)
        .map(|index| {
            Rect::from_min_size(
                pos2(left, area.top() + step * (index as f32 + 0.5) - height / 2.0),
                vec2(area.width() * (to - from), height),
            )
        })
        .collect()
}

fn connect(ui: &Ui, from: Rect, to: Rect, colour: Color32, is_lit: bool) {
    let (start, end) = (from.right_center(), to.left_center());
    let bend = vec2((end.x - start.x) / 2.0, 0.0);
    let stroke = if is_lit { Stroke::new(2.0, colour) } else { Stroke::new(1.2, colour.gamma_multiply(0.5)) };
    ui.painter().add(CubicBezierShape::from_points_stroke(
        [start, start + bend, end - bend, end],
        false,
        Color32::TRANSPARENT,
        stroke,
    ));
}

pub(super) fn diagram_ui(ui: &mut Ui, context: &ViewContext<'_>, trial: &ModelTrial, selected: &mut Option<String>) {
    let (palette, types) = (palette(ui), &context.info.types[..context.info.types.len().min(MOST_TYPES)]);
    let (sets, bridges): (Vec<_>, Vec<_>) = trial.correlations.iter().partition(|outline| outline.rank == Rank::Direct);
    let height = (types.len() as f32 * (TYPE_HEIGHT + 4.0))
        .max(sets.len().max(bridges.len()) as f32 * (BOX_HEIGHT + 14.0))
        .max(240.0);
    let (id, whole) = ui.allocate_space(vec2(ui.available_width(), height + HEADING));
    let area = whole.with_min_y(whole.top() + HEADING);
    let type_boxes = column(area, 0.0, 0.27, types.len(), TYPE_HEIGHT);
    let (set_boxes, bridge_boxes) =
        (column(area, 0.38, 0.66, sets.len(), BOX_HEIGHT), column(area, 0.73, 1.0, bridges.len(), BOX_HEIGHT));
    let type_heading = if types.len() < context.info.types.len() {
        format!("The first {MOST_TYPES} event types")
    } else {
        "Event types".into()
    };
    for (text, from) in [(type_heading.as_str(), 0.0), ("Sets", 0.38), ("Bridges", 0.73)] {
        Line::of(text, bold(SMALL), palette.subdued).paint(
            ui,
            whole.with_max_y(area.top()).with_min_x(area.left() + area.width() * from),
            Align::Min,
        );
    }

    let is_selected = |outline: &CorrelationOutline| selected.as_ref() == Some(&outline.name);
    for (set, &set_box) in sets.iter().zip(&set_boxes) {
        for ((name, _), &type_box) in types
            .iter()
            .zip(&type_boxes)
            .filter(|((name, _), _)| set.keys.iter().any(|key| key.linked_types.contains(name)))
        {
            connect(ui, type_box, set_box, context.mark(name).colour(ui), is_selected(set));
        }
        for (bridge, &bridge_box) in
            bridges.iter().zip(&bridge_boxes).filter(|(bridge, _)| bridge.sets.contains(&set.name))
        {
            connect(ui, set_box, bridge_box, palette.link, is_selected(bridge) || is_selected(set));
        }
    }
    for ((name, events), rect) in types.iter().zip(type_boxes) {
        ui.painter().rect_filled(rect, 4.0, palette.raised);
        let rest = Line::of(&grouped(*events), regular(12.0), palette.subdued).paint(
            ui,
            context.lead_type(ui, rect.shrink2(vec2(8.0, 0.0)), name),
            Align::Max,
        );
        Line::of(name, regular(BODY), palette.text).paint(ui, rest, Align::Min);
    }
    for (outline, rect) in sets.into_iter().zip(set_boxes).chain(bridges.into_iter().zip(bridge_boxes)) {
        if box_ui(ui, id.with(&outline.name), rect, outline, selected.as_ref() == Some(&outline.name)) {
            *selected = Some(outline.name.clone());
        }
    }
}

/// True when it is clicked.
fn box_ui(ui: &Ui, id: egui::Id, rect: Rect, outline: &CorrelationOutline, is_selected: bool) -> bool {
    let (palette, reach) = (palette(ui), &outline.reach);
    ui.painter().rect(
        rect,
        4.0,
        palette.raised,
        Stroke::new(1.0, if is_selected { palette.link } else { palette.divider }),
        StrokeKind::Outside,
    );
    let response =
        row_at(ui, rect, id, &format!("{}: {}", outline.name, counted(reach.instances, "case")), is_selected);
    let line =
        |number: f32| Rect::from_min_size(rect.min + vec2(8.0, 5.0 + 19.0 * number), vec2(rect.width() - 16.0, 19.0));
    let (icon, colour) = if reach.hubs.is_empty() && reach.instances > 0 {
        (rank_icon(outline.rank), palette.link)
    } else {
        (icons::WARNING, palette.warning)
    };
    let mut name = Line::of(icon, regular(14.0), colour);
    name.push(6.0, &outline.name, bold(BODY), palette.strong);
    name.paint(ui, line(0.0), Align::Min);
    let keys: std::collections::BTreeSet<&str> = outline.keys.iter().map(|key| key.key.as_str()).collect();
    let basis = if outline.sets.is_empty() {
        Vec::from_iter(keys).join(" = ")
    } else {
        counted(outline.sets.len() as u64, "set")
    };
    Line::of(&basis, regular(12.0), palette.text).paint(ui, line(1.0), Align::Min);
    let figures =
        format!("{} · {} of events", counted(reach.instances, "case"), Scale::Share.show_figure(Some(reach.coverage)));
    Line::of(&figures, regular(SMALL), palette.subdued).paint(ui, line(2.0), Align::Min);
    response.clicked()
}
