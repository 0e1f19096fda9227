//! The tables as boxes, and their joins as lines.

use egui::epaint::CubicBezierShape;
use egui::{Align, Align2, Color32, Rect, ScrollArea, Sense, Stroke, StrokeKind, Ui, pos2, vec2};

use super::grid::role_name;
use crate::Preview;
use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, row_at};
use crate::suggest::{Proposed, TableRole};
use crate::wording::counted;

const BOX_HEIGHT: f32 = 42.0;
const ROW_STEP: f32 = 56.0;
const NARROWEST: f32 = 120.0;
const WIDEST: f32 = 160.0;
/// Between two columns of boxes. It holds a share such as `99.2%`.
const GAP: f32 = 50.0;
const MOST_ROWS: usize = 5;

/// The tables by how many joins lie between them and the first. Those that none reaches come last.
fn columns(proposed: &Proposed) -> Vec<Vec<usize>> {
    let (mut columns, mut pending) = (vec![vec![proposed.table_order[0]]], proposed.table_order[1..].to_vec());
    while !pending.is_empty() {
        let joins = |a: usize, b: usize| {
            proposed.joins.iter().any(|join| [join.from.0, join.to.0] == [a, b] || [join.to.0, join.from.0] == [a, b])
        };
        let mut next = Vec::new();
        for &near in &columns[columns.len() - 1] {
            next.extend(pending.extract_if(.., |own| joins(near, *own)));
        }
        if next.is_empty() {
            next.extend(pending.drain(..pending.len().min(MOST_ROWS)));
        }
        columns.push(next);
    }
    columns
}

pub(super) fn height(proposed: &Proposed) -> f32 {
    columns(proposed).iter().map(Vec::len).max().unwrap_or(1).min(MOST_ROWS) as f32 * ROW_STEP + 12.0
}

pub(super) fn diagram_ui(ui: &mut Ui, preview: &Preview, proposed: &Proposed, selected: &mut usize) {
    let (columns, room, palette) = (columns(proposed), ui.available_size(), palette(ui));
    let width = ((room.x + GAP) / columns.len() as f32 - GAP).clamp(NARROWEST, WIDEST);
    let tallest = columns.iter().map(Vec::len).max().unwrap_or(1) as f32 * ROW_STEP;
    let size = vec2(columns.len() as f32 * (width + GAP) - GAP, tallest);
    ScrollArea::both().id_salt("joins").auto_shrink(false).show(ui, |ui| {
        let (area, _) = ui.allocate_exact_size(size.max(room), Sense::hover());
        let mut boxes = vec![Rect::NOTHING; proposed.tables.len()];
        for (across, column) in columns.iter().enumerate() {
            for (down, &table) in column.iter().enumerate() {
                let x = (across as f32 - (columns.len() - 1) as f32 / 2.0) * (width + GAP);
                let y = (down as f32 - (column.len() - 1) as f32 / 2.0) * ROW_STEP;
                boxes[table] = Rect::from_center_size((area.center() + vec2(x, y)).round(), vec2(width, BOX_HEIGHT));
            }
        }
        for (number, join) in proposed.joins.iter().enumerate() {
            let (mut a, mut b) = (boxes[join.from.0], boxes[join.to.0]);
            if a.left() > b.left() {
                std::mem::swap(&mut a, &mut b);
            }
            let is_beside = a.left() < b.left();
            let (start, end) = (a.right_center(), if is_beside { b.left_center() } else { b.right_center() });
            let points =
                [start, start + vec2(GAP / 2.0, 0.0), end + vec2(if is_beside { -GAP } else { GAP } / 2.0, 0.0), end];
            let is_lit = [join.from.0, join.to.0].contains(selected);
            let stroke = Stroke::new(1.5, if is_lit { palette.link } else { palette.subdued });
            let curve = CubicBezierShape::from_points_stroke(points, false, Color32::TRANSPARENT, stroke);
            let label = Rect::from_center_size(curve.sample(0.5), vec2(38.0, 15.0));
            ui.painter().add(curve);
            ui.painter().rect_filled(label, 7.0, palette.canvas);
            let colour = if join.share < 0.9 { palette.warning } else { palette.subdued };
            ui.painter().text(label.center(), Align2::CENTER_CENTER, join.share_text(), regular(10.5), colour);
            let evidence = join.evidence(&preview.tables.tables);
            let response = ui.interact(label, ui.scope_id().with(("join", number)), Sense::hover());
            response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Label, true, &evidence));
            response.on_hover_text(evidence);
        }
        for (number, (rect, table)) in boxes.into_iter().zip(&preview.tables.tables).enumerate() {
            let (role, is_selected) = (proposed.tables[number].role, number == *selected);
            let has_events = matches!(role, TableRole::Log | TableRole::Steps);
            let outline = Stroke::new(1.0, if is_selected { palette.link } else { palette.divider });
            ui.painter().rect(rect, 4.0, palette.raised, outline, StrokeKind::Outside);
            let name = format!("Table {}: {}", table.name, role_name(role));
            if row_at(ui, rect, ui.scope_id().with(("table", number)), &name, is_selected)
                .on_hover_text(&table.name)
                .clicked()
            {
                *selected = number;
            }
            if has_events {
                let edge = Rect::from_min_max(rect.min, pos2(rect.left() + 3.0, rect.bottom()));
                ui.painter().rect_filled(edge, 2.0, palette.categories[2]);
            }
            let (top, bottom) = rect.shrink2(vec2(10.0, 4.0)).split_top_bottom_at_fraction(0.55);
            let colour = if role == TableRole::Unused { palette.subdued } else { palette.strong };
            Line::of(&table.name, bold(BODY), colour).paint(ui, top, Align::Min);
            let rows = match (table.sources.len(), table.is_whole) {
                // Their rows may replace each other, so a sum would mislead.
                (files @ 2.., _) => counted(files as u64, "file"),
                (_, true) => counted(table.rows as u64, "row"),
                (_, false) => format!("over {}", counted(table.rows as u64, "row")),
            };
            Line::of(&format!("{} · {rows}", role_name(role)), regular(SMALL), palette.subdued).paint(
                ui,
                bottom,
                Align::Min,
            );
        }
    });
}
