//! The few building blocks that all views share.

use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align, Button, Color32, FontId, Frame, Label, Layout, Margin, Painter, Pos2, Rect, Response, RichText, Role, Sense,
    Shape, Stroke, TextFormat, Ui, WidgetInfo, vec2,
};

use super::icons;
use super::theme::{BODY, PADDING, SMALL, bold, palette, regular};
use crate::wording::{counted, grouped, shortened};

/// No view lays out more of one value than this; a five-megabyte line would stall it.
const LONGEST_SHOWN: usize = 400;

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

const FIELDS_FOR_FLAGS: [(&str, &str); 9] = [
    ("--timezone", "“Zone”"),
    ("--time-format", "“Time format”"),
    ("--time-field", "“Time”"),
    ("--type-field", "“Type”"),
    ("--format", "“Format”"),
    ("--encoding", "“Encoding”"),
    ("--decimal", "“Decimals”"),
    ("--extract", "“Extract”"),
    ("--skip-duplicates", "“Leave out events that the archive has already”"),
];

/// A message from the library, which begins in lower case to follow `error:`, and names flags where the window has fields.
pub(super) fn sentence(message: &str) -> String {
    let message =
        FIELDS_FOR_FLAGS.iter().fold(message.to_owned(), |message, (flag, field)| message.replace(flag, field));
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
    let opener = ui.add(Button::new(one_line(current, 32)).right_text(icons::DOWN)).accessible_name(name);
    egui::Popup::menu(&opener).show(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        egui::ScrollArea::vertical().max_height(380.0).show(ui, choices);
    });
}

/// A filter that is on. True when it is clicked away.
pub(super) fn chip(ui: &mut Ui, text: &str) -> bool {
    let palette = palette(ui);
    let label = RichText::new(format!("{}  {}", one_line(text, 60), icons::CLOSE)).size(12.0).color(palette.link);
    ui.add(Button::new(label).fill(palette.selection).stroke(Stroke::NONE).corner_radius(12))
        .accessible_name(format!("Remove {text}"))
        .clicked()
}

/// A single-line input that screen readers know by `name`.
pub(super) fn input(ui: &mut Ui, text: &mut String, name: &str, hint: &str, width: f32) -> Response {
    let edit = egui::TextEdit::singleline(text)
        .id_salt(name)
        .hint_text(hint.to_owned())
        .margin(Margin::symmetric(6, 4))
        .desired_width(width);
    ui.add(edit).accessible_name(name)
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

/// `3,000 instances, largest 6, 100% of events`.
pub(super) fn reach_text(reach: &crate::Reach) -> String {
    let share = crate::Scale::Share.show_figure(Some(reach.coverage));
    format!("{}, largest {}, {share} of events", counted(reach.instances, "instance"), grouped(reach.largest))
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

/// One line of differently styled pieces, cut short with an ellipsis where it does not fit.
#[derive(Default)]
pub(super) struct Line(LayoutJob);

impl Line {
    pub fn of(text: &str, font: FontId, colour: Color32) -> Self {
        let mut line = Self::default();
        line.push(0.0, text, font, colour);
        line
    }

    pub fn push(&mut self, gap: f32, text: &str, font: FontId, colour: Color32) -> &mut Self {
        self.push_marked(gap, text, font, colour, Color32::TRANSPARENT)
    }

    pub fn push_marked(
        &mut self,
        gap: f32,
        text: &str,
        font_id: FontId,
        color: Color32,
        background: Color32,
    ) -> &mut Self {
        if self.0.text.len() < LONGEST_SHOWN {
            let gap = if self.0.text.is_empty() { 0.0 } else { gap };
            self.0.append(
                &one_line(text, LONGEST_SHOWN),
                gap,
                TextFormat { font_id, color, background, valign: Align::Center, ..Default::default() },
            );
        }
        self
    }

    /// A name in grey, then its value.
    pub fn push_pair(&mut self, ui: &Ui, name: &str, value: &str) {
        self.push_lit_pair(ui, name, &[(value, false)]);
    }

    /// A name in grey, then the pieces of its value, on yellow where they are lit.
    pub fn push_lit_pair(&mut self, ui: &Ui, name: &str, pieces: &[(&str, bool)]) {
        let palette = palette(ui);
        self.push(12.0, name, regular(12.0), palette.subdued);
        for (index, &(piece, is_lit)) in pieces.iter().enumerate() {
            let (colour, background) =
                if is_lit { (palette.strong, palette.highlight) } else { (palette.text, Color32::TRANSPARENT) };
            self.push_marked(if index == 0 { 5.0 } else { 0.0 }, piece, regular(12.0), colour, background);
        }
    }

    /// Paints the line in `rect`, centred vertically, and returns the part of `rect` that is left beside it.
    pub fn paint(mut self, ui: &Ui, rect: Rect, side: Align) -> Rect {
        if rect.width() < 12.0 || self.0.text.is_empty() {
            return rect;
        }
        self.0.wrap = TextWrapping::truncate_at_width(rect.width());
        let galley = ui.painter().layout_job(self.0);
        let (size, taken) = (galley.size(), galley.size().x + 10.0);
        let left = if side == Align::Max { rect.right() - size.x } else { rect.left() };
        ui.painter().galley(Pos2::new(left, rect.center().y - size.y / 2.0).round(), galley, Color32::PLACEHOLDER);
        if side == Align::Max { rect.with_max_x(rect.right() - taken) } else { rect.with_min_x(rect.left() + taken) }
    }
}

/// How one event type looks in every view. Past seven types the shape changes too.
#[derive(Clone, Copy)]
pub(super) struct TypeMark(pub usize);

impl TypeMark {
    pub fn colour(self, ui: &Ui) -> Color32 {
        palette(ui).categories[self.0 % 7]
    }

    pub fn shape(self) -> egui_plot::MarkerShape {
        use egui_plot::MarkerShape::{Circle, Diamond, Down, Square, Up};
        [Circle, Square, Diamond, Up, Down][self.0 / 7 % 5]
    }

    pub fn paint(self, painter: &Painter, centre: Pos2, radius: f32, colour: Color32) {
        let corners: &[(f32, f32)] = match self.shape() {
            egui_plot::MarkerShape::Square => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            egui_plot::MarkerShape::Diamond => &[(0.0, -1.2), (1.2, 0.0), (0.0, 1.2), (-1.2, 0.0)],
            egui_plot::MarkerShape::Up => &[(0.0, -1.1), (1.1, 0.9), (-1.1, 0.9)],
            egui_plot::MarkerShape::Down => &[(-1.1, -0.9), (1.1, -0.9), (0.0, 1.1)],
            _ => &[],
        };
        let points: Vec<Pos2> = corners.iter().map(|&(x, y)| centre + vec2(x, y) * radius).collect();
        painter.add(if points.is_empty() {
            Shape::circle_filled(centre, radius, colour)
        } else {
            Shape::convex_polygon(points, colour, Stroke::NONE)
        });
    }

    /// Paints the mark at the left of `rect`, and returns the rest.
    pub fn lead(self, ui: &Ui, rect: Rect) -> Rect {
        self.paint(ui.painter(), rect.left_center() + vec2(5.0, 0.0), 4.0, self.colour(ui));
        rect.with_min_x(rect.left() + 17.0)
    }
}
