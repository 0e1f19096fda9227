//! The values and durations that have changed, as rows among the patterns.

use egui::{Align, Ui, vec2};

use super::row::{Columns, share_text};
use super::{heading_ui, show_lines};
use crate::expr::quote_name;
use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, row_at};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::place::Place;
use crate::{ChangedValues, Refinement, Scale};

const ROW_HEIGHT: f32 = 26.0;

/// A click keeps the lines that have the value, or that took longer than was usual.
pub(super) fn values_ui(ui: &mut Ui, context: &ViewContext<'_>, changed: &ChangedValues, place: &mut Place) {
    let count = changed.values.len() + changed.durations.len();
    if count == 0 {
        return;
    }
    heading_ui(ui, if changed.is_sampled { "Values, from a sample" } else { "Values" }, count);
    for own in &changed.values {
        let figures = [own.against, own.share].map(share_text);
        if row_ui(ui, [&own.field, &own.value, own.change.name()], figures) && own.share > 0.0 {
            show_lines(context, place, Refinement::value(&own.field, &own.value));
        }
    }
    for own in &changed.durations {
        let figures = [own.against, own.high].map(|number| Scale::Amount.show_figure(Some(number)));
        let (change, operator) = if own.high > own.against { ("longer", ">") } else { ("shorter", "<") };
        if row_ui(ui, [&own.field, "", &format!("{change} at the 95th percentile")], figures) {
            let condition = format!("{} {operator} {}", quote_name(&own.field), own.against);
            show_lines(context, place, Refinement::condition(&condition));
        }
    }
}

fn row_ui(ui: &mut Ui, [field, value, change]: [&str; 3], [against, own]: [String; 2]) -> bool {
    let (palette, (id, rect)) = (palette(ui), ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT)));
    let response = row_at(ui, rect, id, &format!("{field} {value}: {change}, from {against} to {own}"), false);
    let (columns, mut line) = (Columns::new(rect, true), Line::of(field, regular(BODY), palette.text));
    line.push(6.0, value, bold(BODY), palette.strong).push(10.0, change, regular(SMALL), palette.subdued);
    line.paint(ui, columns.text, Align::Min);
    Line::of(&own, regular(BODY), palette.strong).paint(ui, columns.count, Align::Max);
    columns
        .against
        .iter()
        .for_each(|rect| _ = Line::of(&against, regular(BODY), palette.text).paint(ui, *rect, Align::Max));
    ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, (1.0, palette.raised));
    response.clicked()
}
