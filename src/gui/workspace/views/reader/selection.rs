//! Selected text: characters within one line, or several whole lines.

use std::ops::Range;

use egui::{Area, Order, PointerButton, Pos2, Rect, Response, Ui, pos2};

use super::actions::Action;
use super::row::{LINE_HEIGHT, PlacedText};
use crate::gui::icons;
use crate::gui::widgets::{button, weak};
use crate::wording::counted;

pub(super) struct TextSelection {
    /// Where it began and where it ends: each a row, and a byte in its text.
    ends: [(usize, usize); 2],
    is_dragged: bool,
    /// Whether it lies in what the line says. Its other fields are attributes already.
    is_in_message: bool,
    /// Where its buttons stand.
    corner: Pos2,
}

impl TextSelection {
    pub fn rows(&self) -> [usize; 2] {
        let [(a, _), (b, _)] = self.ends;
        [a.min(b), a.max(b)]
    }

    pub fn holds_whole(&self, row: usize) -> bool {
        let [first, last] = self.rows();
        first < last && (first..=last).contains(&row)
    }

    pub fn bytes_in(&self, row: usize) -> Option<Range<usize>> {
        let [(_, a), (_, b)] = self.ends;
        (self.rows() == [row, row]).then(|| a.min(b)..a.max(b))
    }

    pub fn is_dragged(&self) -> bool {
        self.is_dragged
    }

    /// A drag selects, a double click takes a word, and a click clears.
    pub fn follow_pointer(selection: &mut Option<Self>, ui: &Ui, response: &Response, text: &PlacedText<'_>) {
        let (origin, pointer, is_down) = ui
            .input(|input| (input.pointer.press_origin(), input.pointer.interact_pos(), input.pointer.primary_down()));
        let Some(pointer) = pointer else { return };
        let new = |bytes: Range<usize>, is_dragged| Self {
            ends: [(text.row, bytes.start), (text.row, bytes.end)],
            is_dragged,
            is_in_message: false,
            corner: pointer,
        };
        if response.drag_started_by(PointerButton::Primary) {
            let start = text.byte_at(origin.unwrap_or(pointer));
            *selection = Some(new(start..start, true));
        } else if response.double_clicked() {
            *selection = Some(new(word_at(&text.shown.line.text, text.byte_at(pointer)), false));
        } else if response.clicked() {
            *selection = None;
        }
        let Some(own) = selection else { return };
        let y = ui.clip_rect().y_range().shrink(1.0).clamp(pointer.y);
        if own.is_dragged && (text.rect.top()..text.rect.bottom()).contains(&y) {
            (own.ends[1], own.corner, own.is_dragged) =
                ((text.row, text.byte_at(pointer)), pos2(pointer.x, y), is_down);
        }
        if let Some(bytes) = own.bytes_in(text.row) {
            let fields = &text.shown.line.fields;
            own.is_in_message = fields.is_empty() || bytes.end <= fields.start || bytes.start > fields.end;
            selection.take_if(|own| bytes.is_empty() && !own.is_dragged);
        }
    }

    /// How far to scroll, while the pointer drags beyond the view.
    pub fn pull(&self, ui: &Ui, view: Rect) -> f32 {
        let y = ui
            .input(|input| input.pointer.interact_pos().filter(|_| self.is_dragged && input.pointer.primary_down()))
            .map(|at| at.y);
        let beyond = y.map_or(0.0, |y| y - view.y_range().clamp(y));
        if beyond != 0.0 {
            ui.ctx().request_repaint();
        }
        beyond / 2.0
    }

    /// What can be done with it, beside where it ends.
    pub fn offer_ui(&self, ui: &Ui, view: Rect, actions: &mut Vec<Action>) {
        if self.is_dragged && ui.input(|input| input.pointer.primary_down()) {
            return;
        }
        let y = if self.corner.y + 4.0 * LINE_HEIGHT < view.bottom() { LINE_HEIGHT } else { -3.0 * LINE_HEIGHT };
        let area = Area::new(ui.scope_id().with("selected text")).order(Order::Middle).constrain_to(view);
        area.fixed_pos(self.corner + egui::vec2(-40.0, y)).show(ui.ctx(), |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            egui::Frame::popup(ui.style()).inner_margin(4).show(ui, |ui| {
                ui.horizontal(|ui| {
                    let [first, last] = self.rows();
                    if first < last {
                        weak(ui, counted((last - first + 1) as u64, "line"));
                    }
                    let offers = [
                        (first == last && self.is_in_message, icons::ADD, "Extract as an attribute…", Action::Extract),
                        (first == last, icons::SEARCH, "Search for it", Action::SearchFor),
                        (true, icons::COPY, "Copy", Action::Copy),
                    ];
                    for (_, icon, name, action) in offers.into_iter().filter(|(applies, ..)| *applies) {
                        actions.extend(button(ui, icon, name).clicked().then_some(action));
                    }
                });
            });
        });
    }
}

/// Ids, addresses and decimals count as one word.
fn word_at(text: &str, at: usize) -> Range<usize> {
    let is_inside = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '@');
    let start = text[..at].trim_end_matches(is_inside).len();
    let end = text.len() - text[at..].trim_start_matches(is_inside).len();
    start..start + text[start..end].trim_end_matches('.').len()
}
