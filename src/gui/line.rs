//! One line of styled text, painted without a widget.

use egui::text::{LayoutJob, TextWrapping};
use egui::{Align, Color32, FontId, Pos2, Rect, TextFormat, Ui};

use super::theme::{palette, regular};
use super::widgets::one_line;

/// No view lays out more of one value than this; a five-megabyte line would stall it.
const LONGEST_SHOWN: usize = 400;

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

    /// Like [`paint`](Self::paint) at the left. If the line is cut short, hovering shows it wrapped.
    pub fn paint_readable(self, ui: &Ui, rect: Rect, id: egui::Id) {
        let whole = ui.rect_contains_pointer(rect).then(|| self.0.clone());
        if let Some(whole) = whole.filter(|whole| ui.painter().layout_job(whole.clone()).size().x > rect.width()) {
            ui.interact(rect, id, egui::Sense::hover()).on_hover_ui_at_pointer(|ui| _ = ui.label(whole));
        }
        self.paint(ui, rect, Align::Min);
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
