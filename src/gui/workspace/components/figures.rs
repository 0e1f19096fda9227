//! Rows of a name and its figures, under headings.

use egui::{Align, Rect, Ui, vec2};

use crate::gui::theme::{SMALL, bold, palette};
use crate::gui::widgets::Line;
use crate::{InstanceSummary, Value};

pub(crate) const ROW_HEIGHT: f32 = 23.0;

/// The instance's own value of a metric, declared or built in.
pub(crate) fn own_value(instance: &InstanceSummary, name: &str) -> Value<'static> {
    let span = |seconds: Option<f64>| seconds.map_or(Value::Null, Value::Span);
    match name {
        "events" => (instance.events as i64).into(),
        "duration" => span(instance.duration),
        "elapsed" => span(instance.elapsed),
        _ => instance.metrics.iter().find(|(known, _)| known == name).map_or(Value::Null, |(_, value)| value.clone()),
    }
}

/// Paints a name at the left of `rect`, and figures in columns at its right.
pub(crate) fn paint_figures(ui: &Ui, rect: Rect, name: Line, figures: Vec<Line>, column_width: f32) {
    let rect = rect.shrink2(vec2(6.0, 0.0));
    let left = rect.right() - column_width * figures.len() as f32;
    name.paint(ui, rect.with_max_x(left), Align::Min);
    for (index, figure) in figures.into_iter().enumerate() {
        let column = left + column_width * index as f32;
        figure.paint(ui, rect.with_min_x(column + 2.0).with_max_x(column + column_width), Align::Max);
    }
}

pub(crate) fn headings_ui(ui: &mut Ui, first: &str, others: &[&str], column_width: f32) {
    let heading = |text: &str| Line::of(text, bold(SMALL), palette(ui).subdued);
    let (first, others) = (heading(first), others.iter().map(|text| heading(text)).collect());
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
    paint_figures(ui, rect, first, others, column_width);
    ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, (1.0, palette(ui).divider));
}
