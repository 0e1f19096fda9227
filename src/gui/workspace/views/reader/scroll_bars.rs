//! The reader's scroll bars. The upright one shows where the errors are.

use std::ops::Range;

use egui::{Id, Rangef, Rect, Sense, Ui};

use crate::gui::theme::palette;
use crate::{LogLines, Stop};

pub(super) const BAR_WIDTH: f32 = 12.0;
const SHORTEST_HANDLE: f32 = 28.0;
const MARK_HEIGHT: f32 = 3.0;

/// Returns the row that it was dragged to.
pub(super) fn rows_ui(ui: &Ui, id: Id, track: Rect, lines: &LogLines, in_view: &Range<usize>) -> Option<usize> {
    let hidden =
        Some(lines.count().saturating_sub(in_view.len())).filter(|hidden| *hidden > 0 && !in_view.is_empty())?;
    let marks = (track.height() / MARK_HEIGHT) as usize;
    for mark in (0..marks).filter(|_| lines.error_count() < lines.count()) {
        let [from, to] = [mark, mark + 1].map(|mark| lines.count() * mark / marks);
        if lines.next(Stop::Error, from).is_some_and(|row| row < to) {
            let y = track.top() + (mark as f32 + 0.5) * MARK_HEIGHT;
            ui.painter().hline(track.right() - 3.0..=track.right(), y, (MARK_HEIGHT, palette(ui).error));
        }
    }
    let (share, at) = (in_view.len() as f32 / lines.count() as f32, in_view.start as f64 / hidden as f64);
    let dragged = handle_ui(ui, id, track, 1, share, at)?;
    Some(if dragged < 1.0 { (dragged * hidden as f64) as usize } else { lines.count() })
}

/// Returns how far text of this width is scrolled now.
pub(super) fn sideways_ui(ui: &Ui, id: Id, track: Rect, width: f32, left: f32) -> f32 {
    let hidden = width - track.width();
    if hidden <= 0.0 || track.height() == 0.0 {
        return 0.0;
    }
    let (hidden, left) = (hidden + BAR_WIDTH, left.clamp(0.0, hidden + BAR_WIDTH));
    handle_ui(ui, id, track, 0, track.width() / width, f64::from(left / hidden)).map_or(left, |at| at as f32 * hidden)
}

/// `share` of the whole is in view. `at` and the answer go from 0 to 1.
fn handle_ui(ui: &Ui, id: Id, track: Rect, axis: usize, share: f32, at: f64) -> Option<f64> {
    let (response, whole) = (ui.interact(track, id, Sense::DRAG), track.size()[axis]);
    let length = (whole * share).max(SHORTEST_HANDLE);
    let travel = (whole - length).max(1.0);
    let start = track.min[axis] + at.min(1.0) as f32 * travel;
    let along = Rangef::new(start, start + length);
    let mut handle = track.shrink(3.0);
    (handle.min[axis], handle.max[axis]) = (along.min, along.max);
    let strength = if response.hovered() || response.dragged() { 0.9 } else { 0.45 };
    ui.painter().rect_filled(handle, 3.0, palette(ui).subdued.gamma_multiply(strength));

    let pointer = response.interact_pointer_pos()?[axis];
    if response.drag_started() {
        ui.data_mut(|data| data.insert_temp(id, if along.contains(pointer) { pointer - start } else { length / 2.0 }));
    }
    // Among millions of rows, the width of a hair is thousands, so merely holding the handle must not move them.
    let has_moved = response.drag_delta()[axis] != 0.0 || !along.contains(pointer);
    let grip: f32 = ui.data(|data| data.get_temp(id)).filter(|_| has_moved)?;
    Some(f64::from((pointer - grip - track.min[axis]) / travel).clamp(0.0, 1.0))
}
