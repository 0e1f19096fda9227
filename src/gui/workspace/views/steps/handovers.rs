//! Who hands over to whom, as a matrix of the busiest resources.

use egui::{Align, Align2, Rect, Sense, Ui, Vec2, vec2};

use crate::gui::theme::{SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, tip};
use crate::wording::{counted, grouped};
use crate::{Flow, Refinement, Scale};

const ROW_HEIGHT: f32 = 23.0;
const NAME_WIDTH: f32 = 130.0;
const CELL_WIDTHS: (f32, f32) = (62.0, 120.0);

/// Takes at most `room`. Returns the cases of the handover that was clicked.
pub(super) fn matrix_ui(ui: &mut Ui, flow: &Flow, room: Vec2) -> Option<Refinement> {
    let fitting = ((room.x - NAME_WIDTH) / CELL_WIDTHS.0).min(room.y / ROW_HEIGHT - 2.0) as usize;
    // The nodes are the busiest first.
    let (palette, count) = (palette(ui), flow.nodes.len().min(fitting));
    if count < 2 {
        return None;
    }
    let size = vec2(((room.x - NAME_WIDTH) / count as f32).min(CELL_WIDTHS.1), ROW_HEIGHT);
    let (id, rect) = ui.allocate_space(vec2(room.x, ROW_HEIGHT * (count + 2) as f32 + 6.0));
    let origin = rect.min + vec2(NAME_WIDTH, 2.0 * ROW_HEIGHT);
    let cell = |row: f32, column: f32| Rect::from_min_size(origin + vec2(column, row) * size, size).shrink(1.0);
    let mut heading = Line::of("From each row to each column", bold(12.0), palette.strong);
    if count < flow.nodes.len() {
        let extent = format!("The {count} busiest of {}. The table has all", grouped(flow.nodes.len() as u64));
        heading.push(10.0, &extent, regular(SMALL), palette.subdued);
    }
    heading.paint(ui, rect.with_max_y(rect.top() + ROW_HEIGHT), Align::Min);
    for (place, node) in flow.nodes.iter().take(count).enumerate() {
        let (name, at) = (|| Line::of(&node.name, regular(12.0), palette.text), place as f32);
        name().paint(ui, cell(-1.0, at).shrink2(vec2(5.0, 0.0)), Align::Max);
        name().paint(ui, cell(at, 0.0).with_min_x(rect.left()).with_max_x(origin.x - 8.0), Align::Max);
        for column in (0..count).filter(|column| *column != place) {
            ui.painter().rect_filled(cell(at, column as f32), 2.0, palette.panel);
        }
    }
    let handovers = flow.edges.iter().filter(|edge| edge.from != edge.to && edge.from.max(edge.to) < count);
    let (most, mut chosen) = (handovers.clone().next()?.count as f32, None);
    for edge in handovers {
        let rect = cell(edge.from as f32, edge.to as f32);
        let response = ui.interact(rect, id.with((edge.from, edge.to)), Sense::click());
        let name = || format!("{}: {}", flow.edge_name(edge), counted(edge.count, "handover"));
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, name()));
        let fill = palette.raised.lerp_to_gamma(palette.accent, 0.6 * (edge.count as f32 / most).sqrt());
        let outline = if response.hovered() || response.has_focus() { palette.strong } else { fill };
        ui.painter().rect(rect, 2.0, fill, (1.0, outline), egui::StrokeKind::Inside);
        let at = rect.right_center() - vec2(5.0, 0.0);
        ui.painter().text(at, Align2::RIGHT_CENTER, grouped(edge.count), regular(12.0), palette.strong);
        if response.hovered() {
            ui.ctx().set_cursor_icon(egui::CursorIcon::PointingHand);
            tip(
                &response,
                &format!("{}\nWaits {} in the median", name(), Scale::Span.show_figure(edge.wait_median_seconds)),
            );
        }
        chosen = response.clicked().then(|| flow.hits_through(&[edge.from, edge.to])).or(chosen);
    }
    chosen
}
