//! A query's rows as bars from their start to their end, in a lane for each group.

use egui::{Align, Align2, Rect, ScrollArea, Sense, Ui, pos2, vec2};

use super::Gesture;
use super::chart::{pick, zoom};
use crate::gui::theme::{SMALL, palette, regular};
use crate::gui::widgets::{Line, sentence, weak};
use crate::stream::TimeSeries;

const LANE_HEIGHT: f32 = 20.0;
const SCROLL_BAR: f32 = 14.0;

pub(super) fn lifetimes_ui(ui: &mut Ui, series: &TimeSeries, picked: Option<usize>) -> Option<Gesture> {
    if !series.note.is_empty() {
        weak(ui, sentence(&series.note));
    }
    let (palette, (_, ruler)) = (palette(ui), ui.allocate_space(vec2(ui.available_width(), 16.0)));
    let longest = series.tracks.iter().map(|track| track.name.chars().count()).max().unwrap_or(0);
    let across = egui::Rangef::new(
        ruler.left() + (longest as f32 * 7.0 + 16.0).min(ruler.width() * 0.3),
        ruler.right() - SCROLL_BAR,
    );
    let place = |x: f64| across.min + (x / series.x.range.1) as f32 * across.span();
    let ticks = series.x.ticks(across.span().into(), true);
    for tick in &ticks {
        ui.painter().text(
            pos2(place(tick.at), ruler.center().y),
            Align2::CENTER_CENTER,
            &tick.label,
            regular(SMALL),
            palette.subdued,
        );
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    let shown = ScrollArea::vertical().id_salt("lifetimes").auto_shrink(false).show_rows(
        ui,
        LANE_HEIGHT,
        series.tracks.len(),
        |ui, lanes| {
            let (area, response) = ui.allocate_exact_size(
                vec2(ui.available_width(), lanes.len() as f32 * LANE_HEIGHT),
                Sense::click_and_drag(),
            );
            let (response, mut hovered) = (response.accessible_name("Lifetime bars"), None);
            ticks
                .iter()
                .for_each(|tick| _ = ui.painter().vline(place(tick.at), area.y_range(), (1.0, palette.divider)));
            for (number, track) in series.tracks[lanes].iter().enumerate() {
                let lane = Rect::from_min_size(
                    area.min + vec2(0.0, number as f32 * LANE_HEIGHT),
                    vec2(area.width(), LANE_HEIGHT),
                );
                let pointer = response.hover_pos().filter(|pointer| lane.contains(*pointer));
                if pointer.is_some() {
                    ui.painter().rect_filled(lane, 0.0, palette.hover.gamma_multiply(0.6));
                }
                Line::of(&track.name, regular(12.0), palette.text).paint(
                    ui,
                    lane.with_max_x(across.min - 8.0),
                    Align::Min,
                );
                for stretch in &track.stretches {
                    let (left, right) = (place(stretch.from), place(stretch.to));
                    let bar = Rect::from_x_y_ranges(left..=(right - 1.0).max(left + 2.0), lane.y_range().shrink(4.0));
                    let is_hovered = pointer.is_some_and(|pointer| bar.x_range().expand(3.0).contains(pointer.x));
                    hovered = is_hovered.then_some((track, stretch)).or(hovered);
                    let is_lit = is_hovered || picked == Some(stretch.first_row);
                    ui.painter().rect_filled(
                        bar,
                        2.0,
                        if is_lit { palette.strong } else { palette.link.gamma_multiply(0.75) },
                    );
                }
            }
            let x_at = |x: f32| f64::from((x - across.min) / across.span()) * series.x.range.1;
            zoom(ui, series, &response, Rect::from_x_y_ranges(across, area.y_range()), x_at)
                .or_else(|| pick(ui, series, &response, hovered.filter(|_| !response.dragged())?, None))
        },
    );
    shown.inner
}
