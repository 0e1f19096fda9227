//! A setting that is on, as a small pill with a cross.

use std::fmt::Debug;
use std::hash::Hash;

use egui::{Align2, Popup, PopupCloseBehavior, Response, Role, Sense, Ui, WidgetInfo, vec2};

use super::icons;
use super::theme::{palette, regular};
use super::widgets::{Contents, one_line};

const HEIGHT: f32 = 24.0;
const PADDING: f32 = 10.0;

/// True when its cross is clicked.
pub(super) fn chip(ui: &mut Ui, text: &str) -> bool {
    pill(ui, ui.scope_id().with(text), text).1.clicked()
}

/// A click on its text opens `editor` under it. `key` stays the same while the text is edited.
pub(super) fn opening_chip(ui: &mut Ui, key: impl Hash + Debug, text: &str, editor: impl FnOnce(&mut Ui)) -> bool {
    let (body, cross) = chip_parts(ui, key, text);
    let editor: Contents<'_> = Box::new(editor);
    Popup::from_toggle_button_response(&body).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(editor);
    cross.clicked()
}

/// The text and the cross, for one whose editor is elsewhere.
pub(super) fn chip_parts(ui: &mut Ui, key: impl Hash + Debug, text: &str) -> (Response, Response) {
    let (body, cross) = pill(ui, ui.scope_id().with(key), text);
    (body.on_hover_cursor(egui::CursorIcon::PointingHand), cross)
}

fn pill(ui: &mut Ui, id: egui::Id, text: &str) -> (Response, Response) {
    let palette = palette(ui);
    let galley = ui.painter().layout_no_wrap(one_line(text, 60), regular(12.0), palette.link);
    let (_, rect) = ui.allocate_space(vec2(PADDING + galley.size().x + HEIGHT, HEIGHT));
    let (left, right) = rect.split_left_right_at_x(rect.right() - HEIGHT + 2.0);
    let [body, cross] = [(left, "Open"), (right, "Remove")].map(|(rect, verb)| {
        let response = ui.interact(rect, id.with(verb), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("{verb} {text}")));
        response
    });
    let is_active = |response: &Response| response.hovered() || response.has_focus();
    let outline = if is_active(&body) { palette.link } else { palette.selection };
    ui.painter().rect(rect, HEIGHT / 2.0, palette.selection, (1.0, outline), egui::StrokeKind::Inside);
    ui.painter().galley((rect.left_center() + vec2(PADDING, -galley.size().y / 2.0)).round(), galley, palette.link);
    let colour = if is_active(&cross) { palette.strong } else { palette.subdued };
    ui.painter().text(right.center() - vec2(1.0, 0.0), Align2::CENTER_CENTER, icons::CLOSE, regular(12.0), colour);
    let body = if text.chars().count() > 60 { body.on_hover_text(one_line(text, 600)) } else { body };
    (body, cross.on_hover_text("Remove"))
}
