//! The first screen, and what shows while files hover over the window.

use std::path::PathBuf;

use egui::{
    Align, Align2, CentralPanel, Id, LayerId, Order, Pos2, Rect, ScrollArea, Sense, Stroke, StrokeKind, Ui, UiBuilder,
    vec2,
};

use super::command::Command;
use super::dialogs::Dialog;
use super::icons;
use super::theme::{BODY, bold, palette, regular};
use super::widgets::{Line, icon_button, panel_frame, row, row_at, section, title, weak};
use crate::simulate::{Scenario, write_incident_sample, write_shop_sample};

const WIDTH: f32 = 880.0;

pub(super) fn welcome_ui(ui: &mut Ui, recent: &[PathBuf], commands: &mut Vec<Command>) {
    CentralPanel::no_frame().frame(panel_frame(palette(ui).canvas)).show(ui, |ui| {
        let free = ui.available_rect_before_wrap();
        let column = Rect::from_center_size(free.center(), vec2(WIDTH.min(free.width()), free.height()));
        ui.scope_builder(UiBuilder::new().max_rect(column), |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                ui.add_space(((free.height() - 600.0 - 30.0 * recent.len() as f32) * 0.42).max(12.0));
                ui.horizontal(|ui| {
                    logo_ui(ui, 44.0);
                    title(ui, "EventCloud", 30.0);
                });
                ui.label(
                    egui::RichText::new("Type two words, and get whole business cases with their metrics").size(15.0),
                );
                ui.add_space(22.0);
                cards_ui(ui, actions(), 124.0, commands);
                ui.add_space(6.0);
                drop_target_ui(ui);
                section(ui, "Or try invented data");
                cards_ui(ui, samples(), 96.0, commands);
                recent_ui(ui, recent, commands);
            });
        });
    });
}

/// Three events, linked.
fn logo_ui(ui: &mut Ui, size: f32) {
    let (rect, _) = ui.allocate_exact_size(vec2(size, size), Sense::hover());
    let points = [(0.16, 0.74), (0.46, 0.24), (0.84, 0.62)].map(|(x, y)| rect.lerp_inside(vec2(x, y)));
    ui.painter().line(points.to_vec(), Stroke::new(size / 18.0, palette(ui).subdued));
    for (point, colour) in points.into_iter().zip(palette(ui).categories) {
        ui.painter().circle_filled(point, size / 6.5, colour);
    }
}

/// Its icon, if it has one, its name, what it is for, and what it does.
type Card = (Option<&'static str>, &'static str, &'static str, Command);

fn actions() -> [Card; 3] {
    [
        (
            Some(icons::IMPORT),
            "Import events…",
            "Make a searchable archive from your own files",
            Command::Open(Vec::new()),
        ),
        (Some(icons::LIVE), "Follow live events…", "Keep up with a log, a folder or a broker", Command::AskToFollow),
        (
            Some(icons::FOLDER),
            "Open archive…",
            "Continue with an archive that you made before",
            Command::Show(Dialog::open()),
        ),
    ]
}

fn samples() -> [Card; 5] {
    [
        (
            None,
            "Shop tables",
            "Turn five database tables into one process",
            Command::OpenSampleFiles("Shop", write_shop_sample),
        ),
        (
            None,
            "Incident logs",
            "Find what a deploy broke, in the logs of four machines",
            Command::OpenSampleFiles("Incident", write_incident_sample),
        ),
        (None, "Medicare sample", "Find whole cases in a year of shipments", Command::OpenSample(Scenario::Medicare)),
        (None, "Orders sample", "See which store is slowing down", Command::OpenSample(Scenario::Orders)),
        (
            None,
            "Clicks sample",
            "Watch visitors enter and leave interest segments",
            Command::OpenSample(Scenario::Clicks),
        ),
    ]
}

fn cards_ui<const N: usize>(ui: &mut Ui, cards: [Card; N], height: f32, commands: &mut Vec<Command>) {
    let (palette, gap) = (palette(ui), 12.0);
    let (id, band) = ui.allocate_space(vec2(ui.available_width(), height));
    let width = (band.width() + gap) / N as f32 - gap;
    for (index, (icon, name, detail, command)) in cards.into_iter().enumerate() {
        let card = Rect::from_min_size(band.min + vec2(index as f32 * (width + gap), 0.0), vec2(width, band.height()));
        ui.painter().rect(card, 4.0, palette.raised, Stroke::new(1.0, palette.divider), StrokeKind::Outside);
        if row_at(ui, card, id.with(index), name, false).on_hover_cursor(egui::CursorIcon::PointingHand).clicked() {
            commands.push(command);
        }
        let at = |y: f32| card.min + vec2(16.0, if icon.is_some() { y } else { y - 39.0 });
        ui.painter().text(at(14.0), Align2::LEFT_TOP, icon.unwrap_or_default(), regular(24.0), palette.link);
        ui.painter().text(at(50.0), Align2::LEFT_TOP, name, bold(15.0), palette.strong);
        ui.painter().galley(
            at(74.0),
            ui.painter().layout(detail.into(), regular(BODY), palette.subdued, width - 32.0),
            palette.subdued,
        );
    }
}

fn dashed_outline(painter: &egui::Painter, rect: Rect, stroke: Stroke) {
    let corners: [Pos2; 5] =
        [rect.left_top(), rect.right_top(), rect.right_bottom(), rect.left_bottom(), rect.left_top()];
    painter.extend(egui::Shape::dashed_line(&corners, stroke, 5.0, 4.0));
}

fn drop_target_ui(ui: &mut Ui) {
    let (palette, (_, rect)) = (palette(ui), ui.allocate_space(vec2(ui.available_width(), 84.0)));
    dashed_outline(ui.painter(), rect.shrink(1.0), Stroke::new(1.0, palette.subdued.gamma_multiply(0.5)));
    ui.painter().text(
        rect.center() - vec2(0.0, 11.0),
        Align2::CENTER_CENTER,
        "Or drop files or a folder anywhere in this window",
        regular(14.0),
        palette.text,
    );
    let formats = "Tables, workbooks, databases, JSON, XML, process logs and text logs. Nothing leaves this computer";
    ui.painter().text(rect.center() + vec2(0.0, 11.0), Align2::CENTER_CENTER, formats, regular(12.0), palette.subdued);
}

fn recent_ui(ui: &mut Ui, recent: &[PathBuf], commands: &mut Vec<Command>) {
    let palette = palette(ui);
    section(ui, "Recent archives");
    if recent.is_empty() {
        weak(ui, "The archives that you open will be listed here");
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    for path in recent {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let response = row(ui, 30.0, &format!("Open {name}"), false);
        let inner = response.rect.shrink2(vec2(8.0, 0.0));
        let mut line = Line::of(icons::ARCHIVE, regular(15.0), palette.subdued);
        line.push(8.0, &name, bold(BODY), palette.strong).push(
            12.0,
            &path.parent().unwrap_or(path).display().to_string(),
            regular(12.0),
            palette.subdued,
        );
        line.paint(ui, inner.with_max_x(inner.right() - 32.0), Align::Min);
        let mut corner =
            ui.new_child(UiBuilder::new().max_rect(response.rect).layout(egui::Layout::right_to_left(Align::Center)));
        if icon_button(&mut corner, icons::CLOSE, &format!("Take {name} off this list"), true).clicked() {
            commands.push(Command::Forget(path.clone()));
        } else if response.clicked() {
            commands.push(Command::Open(vec![path.clone()]));
        }
    }
}

pub(super) fn drop_overlay_ui(ui: &Ui) {
    if ui.input(|input| input.raw.hovered_files.is_empty()) {
        return;
    }
    let (palette, window) = (palette(ui), ui.ctx().content_rect());
    let painter = ui.ctx().layer_painter(LayerId::new(Order::Foreground, Id::unique("drop overlay")));
    painter.rect_filled(window, 0.0, palette.canvas.gamma_multiply(0.9));
    dashed_outline(&painter, window.shrink(24.0), Stroke::new(2.0, palette.link));
    painter.text(window.center(), Align2::CENTER_CENTER, "Drop to open", bold(24.0), palette.strong);
}
