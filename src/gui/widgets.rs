//! The few building blocks that all views share.

use egui::{
    Align, Button, Color32, Frame, Label, Layout, Margin, Rect, Response, RichText, Role, Sense, Stroke, Ui,
    WidgetInfo, vec2,
};

pub(super) use super::chip::chip;
use super::icons;
pub(super) use super::line::Line;
use super::theme::{BODY, PADDING, SMALL, bold, palette, regular};
pub(super) use super::type_mark::TypeMark;
use crate::advice::Advice;
use crate::wording::{counted, grouped, shortened, with_plain_quotes};

pub(super) fn panel_frame(fill: Color32) -> Frame {
    Frame::new().fill(fill).inner_margin(PADDING)
}

pub(super) fn weak(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.label(RichText::new(text).color(palette(ui).subdued))
}

pub(super) fn title(ui: &mut Ui, text: impl Into<String>, size: f32) -> Response {
    ui.label(RichText::new(text).font(bold(size)).color(palette(ui).strong))
}

pub(super) fn section(ui: &mut Ui, text: &str) {
    ui.add_space(10.0);
    ui.label(RichText::new(text).font(bold(SMALL)).color(palette(ui).subdued));
}

/// A message from the library, which begins in lower case to follow `error:`, and names flags where the window has fields.
pub(super) fn sentence(message: &str) -> String {
    let message = with_plain_quotes(&Advice::for_window(message));
    let first_word = message.split([' ', ',']).next().unwrap_or_default();
    match message.chars().next().filter(|_| first_word.chars().all(|c| c.is_ascii_lowercase())) {
        Some(first) => format!("{}{}", first.to_ascii_uppercase(), &message[1..]),
        None => message,
    }
}

pub(super) fn error_ui(ui: &mut Ui, error: &crate::Error) {
    match error {
        crate::Error::Syntax(error) => notice_ui(ui, icons::ERROR, palette(ui).error, &error.problem),
        other => notice_ui(ui, icons::ERROR, palette(ui).error, &other.to_string()),
    }
}

pub(super) fn warning_ui(ui: &mut Ui, message: &str) {
    notice_ui(ui, icons::WARNING, palette(ui).warning, message);
}

/// A warning, and the button that mends its cause. Returns whether that was clicked.
pub(super) fn remedy_ui(ui: &mut Ui, message: &str, button: Option<&str>) -> bool {
    let row = ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 5.0;
        ui.colored_label(palette(ui).warning, icons::WARNING);
        ui.colored_label(palette(ui).warning, sentence(&shortened(message, 2000)));
        button.is_some_and(|button| ui.small_button(button).clicked())
    });
    row.inner
}

pub(super) fn notice_ui(ui: &mut Ui, icon: &str, colour: Color32, message: &str) {
    ui.horizontal_top(|ui| {
        ui.spacing_mut().item_spacing.x = 5.0;
        ui.colored_label(colour, icon);
        ui.add(Label::new(RichText::new(sentence(&shortened(message, 2000))).color(colour)).wrap().selectable(true));
    });
}

pub(super) fn primary_button(ui: &mut Ui, text: &str) -> Response {
    let palette = palette(ui);
    ui.add(
        Button::new(RichText::new(text).font(bold(BODY)).color(palette.on_accent))
            .fill(palette.accent)
            .stroke(Stroke::NONE)
            .min_size(vec2(80.0, 24.0)),
    )
}

/// A button with an icon before its text. Screen readers hear only the text.
pub(super) fn button(ui: &mut Ui, icon: &str, text: &str) -> Response {
    ui.button(format!("{icon}  {text}")).accessible_name(text)
}

/// A button with no frame until it is hovered.
pub(super) fn icon_button(ui: &mut Ui, icon: &str, name: &str, is_enabled: bool) -> Response {
    let button = Button::new(RichText::new(icon).size(16.0)).frame_when_inactive(false);
    ui.add_enabled(is_enabled, button).accessible_name(name).on_hover_text(name)
}

/// A drop-down list that screen readers know by `name`.
pub(super) fn drop_down(ui: &mut Ui, name: &str, current: &str, choices: impl FnOnce(&mut Ui)) {
    boxed_drop_down(ui, name, current, Box::new(choices));
}

/// What a popup shows. It is boxed, or the whole popup would be compiled for each caller.
pub(super) type Contents<'a> = Box<dyn FnOnce(&mut Ui) + 'a>;

fn boxed_drop_down(ui: &mut Ui, name: &str, current: &str, choices: Contents<'_>) {
    let opener = ui.add(Button::new(one_line(current, 36)).right_text(icons::DOWN)).accessible_name(name);
    take_focus(&opener, name);
    egui::Popup::menu(&opener).show(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        egui::ScrollArea::vertical().max_height(380.0).show(ui, choices);
    });
}

/// A single-line input that screen readers know by `name`.
pub(super) fn input(ui: &mut Ui, text: &mut String, name: &str, hint: &str, width: f32) -> Response {
    add_input(ui, egui::TextEdit::singleline(text).desired_width(width), name, hint)
}

/// An input that shows dots.
pub(super) fn secret_input(ui: &mut Ui, text: &mut String, name: &str, hint: &str) -> Response {
    add_input(ui, egui::TextEdit::singleline(text).password(true).desired_width(ui.available_width()), name, hint)
}

fn add_input(ui: &mut Ui, edit: egui::TextEdit<'_>, name: &str, hint: &str) -> Response {
    let edit = edit.id_salt(name).hint_text(hint.to_owned()).margin(Margin::symmetric(6, 4));
    let response = ui.add(edit).accessible_name(name);
    take_focus(&response, name);
    response
}

/// The input or drop-down of this name gets the keyboard when it is next drawn.
pub(super) fn ask_focus(ui: &Ui, name: &str) {
    ui.data_mut(|data| _ = data.insert_temp(egui::Id::unique(("focus", name)), true));
}

pub(super) fn take_focus(response: &Response, name: &str) {
    if response.ctx.data_mut(|data| data.remove_temp::<bool>(egui::Id::unique(("focus", name)))).is_some() {
        response.request_focus();
        response.scroll_to_me(None);
    }
}

/// A label in a column of its own, and a field beside it.
pub(super) fn labelled<R>(ui: &mut Ui, label: &str, field: impl FnOnce(&mut Ui) -> R) -> R {
    let row = ui.horizontal_top(|ui| {
        let (_, rect) = ui.allocate_space(vec2(96.0, 24.0));
        Line::of(label, regular(BODY), palette(ui).subdued).paint(ui, rect, Align::Min);
        ui.vertical(field).inner
    });
    row.inner
}

/// Buttons side by side, of which one is chosen.
pub(super) fn choice<T: PartialEq + Clone>(ui: &mut Ui, current: &mut T, choices: &[(T, &str)]) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for (value, name) in choices {
            if ui.add(Button::selectable(current == value, *name)).clicked() {
                current.clone_from(value);
            }
        }
    });
}

/// Whether something has been busy for a moment. A sign of a quicker job would only flicker.
pub(super) fn is_long_busy(ui: &Ui, name: &str, is_busy: bool) -> bool {
    const DELAY: f64 = 0.2;
    let (id, now) = (ui.scope_id().with(name), ui.input(|input| input.time));
    if !is_busy {
        ui.data_mut(|data| data.remove::<f64>(id));
        return false;
    }
    let is_long = now - ui.data_mut(|data| *data.get_temp_mut_or(id, now)) > DELAY;
    if !is_long {
        ui.ctx().request_repaint_after_secs(DELAY as f32);
    }
    is_long
}

pub(super) fn busy_ui(ui: &mut Ui, is_busy: bool) {
    if is_long_busy(ui, "spinner", is_busy) {
        ui.add(egui::Spinner::new().size(14.0));
    }
}

/// Text beside the pointer at once, for marks that are painted and so have no hover of their own.
pub(super) fn tip(response: &Response, text: &str) {
    let tooltip = egui::Tooltip::always_open(
        response.ctx.clone(),
        response.layer_id,
        response.id.with("tip"),
        egui::PopupAnchor::Pointer,
    );
    tooltip.gap(14.0).show(|ui| ui.add(Label::new(shortened(text, 600)).wrap_mode(egui::TextWrapMode::Extend)));
}

/// From where a drag began to where the pointer is, also on the frame on which it ends.
pub(super) fn dragged_rect(ui: &Ui, response: &Response) -> Option<Rect> {
    // Kept from frame to frame, since the press's origin is gone when the button comes up.
    let id = response.id.with("pressed at");
    if let Some(origin) =
        ui.input(|input| input.pointer.press_origin()).filter(|_| response.is_pointer_button_down_on())
    {
        ui.data_mut(|data| data.insert_temp(id, origin));
    }
    let origin = ui.data(|data| data.get_temp(id)).filter(|_| response.dragged() || response.drag_stopped())?;
    Some(Rect::from_two_pos(origin, response.interact_pointer_pos()?))
}

/// Builds only those of `count` equal rows that are in view.
pub(super) fn visible_rows(ui: &mut Ui, height: f32, count: usize, mut row_ui: impl FnMut(&mut Ui, usize)) {
    let step = height + ui.spacing().item_spacing.y;
    let row_at = |y: f32| (((y - ui.cursor().top()) / step).max(0.0) as usize).min(count);
    let visible = row_at(ui.clip_rect().top())..row_at(ui.clip_rect().bottom() + step);
    ui.add_space(visible.start as f32 * step);
    visible.clone().for_each(|index| _ = ui.push_id(index, |ui| row_ui(ui, index)));
    ui.add_space((count - visible.end) as f32 * step);
}

/// `3,000 cases, largest 6, 100% of events`.
pub(super) fn reach_text(reach: &crate::Reach) -> String {
    let share = crate::Scale::Share.show_figure(Some(reach.coverage));
    format!("{}, largest {}, {share} of events", counted(reach.instances, "case"), grouped(reach.largest))
}

pub(super) fn was_submitted(ui: &Ui, input: &Response) -> bool {
    input.lost_focus() && ui.input(|state| state.key_pressed(egui::Key::Enter))
}

pub(super) fn right_to_left<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::right_to_left(Align::Center), contents).inner
}

/// `51 to 100 of 175` between two arrows. Nothing, if one page holds all.
pub(super) fn pager_ui(ui: &mut Ui, offset: &mut usize, page: usize, total: usize) {
    if total <= page {
        return;
    }
    ui.horizontal(|ui| {
        if icon_button(ui, icons::PREVIOUS, "Previous page", *offset > 0).clicked() {
            *offset = offset.saturating_sub(page);
        }
        let [first, last, all] = [*offset + 1, total.min(*offset + page), total].map(|number| grouped(number as u64));
        weak(ui, format!("{first} to {last} of {all}"));
        if icon_button(ui, icons::NEXT, "Next page", *offset + page < total).clicked() {
            *offset += page;
        }
        if total > page * 3 {
            let mut number = *offset / page;
            ui.add(egui::Slider::new(&mut number, 0..=(total - 1) / page).show_value(false)).accessible_name("Page");
            *offset = number * page;
        }
    });
}

/// A centred title with a line of advice, for a view that has nothing to show.
pub(super) fn empty_state(ui: &mut Ui, heading: &str, advice: &str, actions: impl FnOnce(&mut Ui)) {
    ui.vertical_centered(|ui| {
        ui.add_space((ui.available_height() * 0.25).min(140.0));
        ui.set_max_width(ui.available_width().min(460.0));
        title(ui, heading, 16.0);
        weak(ui, advice);
        ui.add_space(6.0);
        actions(ui);
    });
}

/// Makes `rect` a clickable row, and paints its background.
pub(super) fn row_at(ui: &Ui, rect: Rect, id: egui::Id, name: &str, is_selected: bool) -> Response {
    let (response, palette) = (ui.interact(rect, id, Sense::click()), palette(ui));
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_selected, name));
    if is_selected || response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect, 4.0, if is_selected { palette.selection } else { palette.hover });
    }
    if response.has_focus() {
        ui.painter().rect_stroke(rect, 4.0, (1.0, palette.link), egui::StrokeKind::Inside);
    }
    response
}

/// A row as wide as the view.
pub(super) fn row(ui: &mut Ui, height: f32, name: &str, is_selected: bool) -> Response {
    let (id, rect) = ui.allocate_space(vec2(ui.available_width(), height));
    row_at(ui, rect, id, name, is_selected)
}

pub(super) fn one_line(text: &str, most: usize) -> String {
    shortened(text, most).replace(char::is_control, " ")
}

/// A line that keeps a figure from being misread.
pub(super) fn caveat_ui(ui: &mut Ui, caveat: &str) {
    ui.label(
        egui::RichText::new(format!("{}  {}", icons::WARNING, sentence(caveat))).size(12.0).color(palette(ui).warning),
    );
}

/// A field that keeps the keyboard while its popup is open. Returns the name once it is confirmed.
pub(super) fn name_ui(ui: &mut Ui, opener: &Response, [field, hint, verb]: [&str; 3]) -> (String, bool) {
    let id = opener.id.with("name");
    let mut name: String = ui.data(|data| data.get_temp(id)).filter(|_| !opener.clicked()).unwrap_or_default();
    let row = ui.horizontal(|ui| {
        let field = input(ui, &mut name, field, hint, 200.0);
        let is_submitted = was_submitted(ui, &field);
        if !field.has_focus() {
            field.request_focus();
        }
        ui.add_enabled_ui(!name.trim().is_empty(), |ui| primary_button(ui, verb)).inner.clicked() || is_submitted
    });
    let trimmed = name.trim().to_owned();
    ui.data_mut(|data| data.insert_temp(id, name));
    let is_confirmed = row.inner && !trimmed.is_empty();
    (trimmed, is_confirmed)
}
