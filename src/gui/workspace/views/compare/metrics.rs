//! A row for each figure: its means, their difference, and the two distributions.

use egui::text::LayoutJob;
use egui::{Align, Color32, Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, tip};
use crate::{MetricDifference, Scale};

const ROW_HEIGHT: f32 = 54.0;
/// The left edges of the columns, as parts of the width.
const COLUMNS: [f32; 6] = [0.0, 0.22, 0.375, 0.53, 0.74, 1.0];

fn cells(row: Rect) -> [Rect; 5] {
    let edge = |column: usize| row.left() + COLUMNS[column] * row.width();
    std::array::from_fn(|column| Rect::from_x_y_ranges(edge(column) + 4.0..=edge(column + 1) - 4.0, row.y_range()))
}

pub(super) fn metrics_ui(ui: &mut Ui, metrics: &[MetricDifference], colours: [Color32; 2]) {
    if metrics.is_empty() {
        return;
    }
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let (palette, (_, row)) = (palette(ui), ui.allocate_space(vec2(ui.available_width(), 24.0)));
        let headings = ["Figure", "Mean of A", "Mean of B", "Difference, 95% range", "Distribution"];
        for (column, (heading, cell)) in headings.into_iter().zip(cells(row)).enumerate() {
            let colour = colours.get(column.wrapping_sub(1)).copied().unwrap_or(palette.subdued);
            Line::of(heading, bold(SMALL), colour).paint(ui, cell, if column == 0 { Align::Min } else { Align::Max });
        }
        ui.painter().hline(row.x_range(), row.bottom() - 0.5, (1.0, palette.divider));
        metrics.iter().for_each(|metric| metric_ui(ui, metric, colours));
    });
}

fn metric_ui(ui: &mut Ui, metric: &MetricDifference, colours: [Color32; 2]) {
    let (palette, (row, response)) =
        (palette(ui), ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover()));
    let [name, a, b, difference, interval, median_a, median_b] = metric.cells();
    let verdict = if metric.is_clear() { "" } else { ", which could be chance" };
    let about = format!("{name}: {a} against {b}. The difference is {difference}{verdict}");
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, &about));
    let [name_cell, a_cell, b_cell, difference_cell, chart] = cells(row);
    let two_lines = |cell: Rect, first: Line, second: &str| {
        let (upper, lower) = cell.shrink2(vec2(0.0, 9.0)).split_top_bottom_at_fraction(0.55);
        first.paint(ui, upper, Align::Max);
        Line::of(second, regular(SMALL - 0.5), palette.subdued).paint(ui, lower, Align::Max);
    };
    let mut title = LayoutJob::simple(name, regular(BODY), palette.strong, name_cell.width());
    title.wrap.max_rows = 3;
    let title = ui.painter().layout_job(title);
    ui.painter().galley(name_cell.left_center() - vec2(0.0, title.size().y / 2.0), title, palette.strong);
    for (cell, mean, median) in [(a_cell, a, median_a), (b_cell, b, median_b)] {
        let median = if metric.scale == Scale::Share { String::new() } else { format!("median {median}") };
        two_lines(cell, Line::of(&mean, regular(BODY), palette.text), &median);
    }
    let (font, colour) =
        if metric.is_clear() { (bold(BODY), palette.strong) } else { (regular(BODY), palette.subdued) };
    two_lines(difference_cell, Line::of(&difference, font, colour), &interval);
    let chart = chart.with_min_x(chart.left() + 12.0).shrink2(vec2(0.0, 3.0));
    distributions_ui(ui, chart, metric, colours);
    ui.painter().hline(row.x_range(), row.bottom() - 0.5, (1.0, palette.raised));
    if let Some(at) = response.hover_pos() {
        let bins = metric.bounds.len() - 1;
        let bin = (((at.x - chart.left()) / chart.width() * bins as f32) as usize).min(bins - 1);
        let [a, b] = metric.sides.each_ref().map(|side| Scale::Share.show_figure(Some(side.shares[bin])));
        let text = match at.x < chart.left() {
            true => format!("{about}\n95% interval: {interval}"),
            false => format!("{}\n{a} of A, {b} of B", metric.bin_label(bin)),
        };
        tip(&response, &text);
    }
}

fn distributions_ui(ui: &Ui, rect: Rect, metric: &MetricDifference, colours: [Color32; 2]) {
    let (plot, labels) = rect.split_top_bottom_at_y(rect.bottom() - 13.0);
    let highest =
        metric.sides.iter().flat_map(|side| &side.shares).fold(f64::MIN_POSITIVE, |highest, own| highest.max(*own));
    let slot = plot.width() / (metric.bounds.len() - 1) as f32;
    let width = (slot * 0.42).min(14.0);
    for (side, (distribution, colour)) in metric.sides.iter().zip(colours).enumerate() {
        for (bin, share) in distribution.shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
            let left = plot.left() + (bin as f32 + 0.5) * slot + (side as f32 - 1.0) * width;
            let top = plot.bottom() - ((share / highest) as f32 * plot.height()).max(1.0);
            ui.painter().rect_filled(
                Rect::from_min_max(pos2(left, top), pos2(left + width, plot.bottom())),
                0.0,
                colour,
            );
        }
    }
    ui.painter().hline(plot.x_range(), plot.bottom() + 0.5, (1.0, palette(ui).divider));
    for (label, side) in metric.axis_labels().iter().zip([Align::Min, Align::Max]) {
        Line::of(label, regular(SMALL - 1.5), palette(ui).subdued).paint(ui, labels.translate(vec2(0.0, 1.0)), side);
    }
}
