//! Scrolling through millions of rows. egui's scroll area counts in `f32`, which cannot tell them apart.

use std::ops::Range;

use egui::{Rect, Sense, Ui, UiBuilder, vec2};

use crate::gui::theme::palette;

const BAR_WIDTH: f32 = 10.0;
const SHORTEST_HANDLE: f32 = 28.0;

#[derive(Clone, Default)]
pub(crate) struct VirtualList {
    offset: f64,
    view_height: f64,
}

/// The part of the list that is in view.
pub(crate) struct VisibleRange {
    rect: Rect,
    offset: f64,
}

impl VisibleRange {
    /// Which of `count` rows, each `height` high and the first at `top`, are in view.
    pub fn rows(&self, top: f64, height: f32, count: usize) -> Range<usize> {
        let row_at = |y: f64| ((y - top) / f64::from(height)).clamp(0.0, count as f64);
        row_at(self.offset) as usize..row_at(self.offset + f64::from(self.rect.height())).ceil() as usize
    }

    /// Where on the screen a row that begins at `top` is.
    pub fn rect(&self, top: f64, height: f32) -> Rect {
        Rect::from_min_size(
            self.rect.min + vec2(0.0, (top - self.offset).round() as f32),
            vec2(self.rect.width(), height),
        )
    }
}

impl VirtualList {
    pub fn is_scrolled(&self) -> bool {
        self.offset > 0.0
    }

    /// Scrolls just far enough to show this stretch.
    pub fn reveal(&mut self, top: f64, height: f32) {
        self.offset = self.offset.max(top + f64::from(height) - self.view_height).min(top);
    }

    pub fn ui(&mut self, ui: &mut Ui, total_height: f64, contents: impl FnOnce(&mut Ui, &VisibleRange)) {
        let (id, whole) = ui.allocate_space(ui.available_size());
        self.view_height = whole.height().into();
        let most = (total_height - self.view_height).max(0.0);
        if ui.rect_contains_pointer(whole) {
            self.offset -= f64::from(ui.input_mut(|input| std::mem::take(&mut input.smooth_scroll_delta.y)));
        }
        let track = whole.with_min_x(whole.right() - BAR_WIDTH);
        let length = (track.height() * (self.view_height / total_height) as f32).max(SHORTEST_HANDLE);
        let travel = f64::from((track.height() - length).max(1.0));
        let handle_at = |offset: f64| {
            Rect::from_min_size(track.min + vec2(4.0, (offset / most * travel) as f32), vec2(BAR_WIDTH - 4.0, length))
        };
        if most > 0.0 {
            let bar = ui.interact(track, id, Sense::DRAG);
            match bar.interact_pointer_pos() {
                Some(pointer) if bar.drag_started() && !handle_at(self.offset).y_range().contains(pointer.y) => {
                    self.offset = f64::from(pointer.y - track.top() - length / 2.0) / travel * most;
                }
                _ => self.offset += f64::from(bar.drag_delta().y) / travel * most,
            }
            let colour = palette(ui).subdued.gamma_multiply(if bar.hovered() || bar.dragged() { 0.9 } else { 0.35 });
            ui.painter().rect_filled(handle_at(self.offset.clamp(0.0, most)), 3.0, colour);
        }
        self.offset = self.offset.clamp(0.0, most);

        let rect = if most > 0.0 { whole.with_max_x(track.left()) } else { whole };
        let mut inner = ui.new_child(UiBuilder::new().max_rect(rect));
        inner.shrink_clip_rect(rect);
        contents(&mut inner, &VisibleRange { rect, offset: self.offset });
    }
}
