//! What the layers of a log's histogram stand for. A click on one keeps only its lines.

use egui::{Align, Rect, Ui, vec2};

use crate::event::BuiltIn;
use crate::gui::theme::{palette, regular};
use crate::gui::widgets::{Line, choice, one_line, right_to_left, row_at};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::components::log_colours::layer_colour;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::views::reader::ReaderView;
use crate::wording::{counted, grouped};
use crate::{Refinement, StackBy, StackedActivity};

/// Of an entry, beside its texts.
const PADDING: f32 = 34.0;

pub(super) fn legend_ui(ui: &mut Ui, context: &ViewContext<'_>, activity: Option<&StackedActivity>, place: &mut Place) {
    ui.horizontal(|ui| {
        right_to_left(ui, |ui| {
            let choices =
                [(StackBy::Pattern, "By pattern"), (StackBy::Source, "By source"), (StackBy::Severity, "By severity")];
            place.edit::<ReaderView>(|state| choice(ui, &mut state.stack_by, &choices));
            let room = ui.available_rect_before_wrap();
            activity.into_iter().for_each(|activity| entries_ui(ui, context, activity, room, place));
        });
    });
}

fn entries_ui(ui: &Ui, context: &ViewContext<'_>, activity: &StackedActivity, mut room: Rect, place: &mut Place) {
    let (palette, font) = (palette(ui), regular(12.0));
    let width = |text: &str| ui.painter().layout_no_wrap(one_line(text, 60), font.clone(), palette.text).size().x;
    let field = context.archive.field_name(match activity.by {
        StackBy::Severity => BuiltIn::Severity,
        StackBy::Source => BuiltIn::Source,
        StackBy::Pattern => BuiltIn::Pattern,
    });
    let has_counts = activity.by == StackBy::Severity;
    for (number, layer) in activity.layers.iter().enumerate() {
        let count = if has_counts { grouped(layer.total()) } else { String::new() };
        // Long names share what room is left.
        let share = if has_counts { room.width() } else { room.width() / (activity.layers.len() - number) as f32 };
        let (rect, rest) =
            room.split_left_right_at_x(room.left() + (PADDING + width(layer.name()) + width(&count)).min(share));
        room = rest;
        let name = format!("{}: {}", one_line(layer.name(), 300), counted(layer.total(), "line"));
        let response = row_at(ui, rect, ui.scope_id().with(("layer", number)), &name, false).on_hover_text(name);
        if let Some(value) = layer.value.as_ref().filter(|_| response.clicked()) {
            place.search.refine(Refinement::value(field, value));
        }
        ui.painter().rect_filled(
            Rect::from_center_size(rect.left_center() + vec2(8.0, 0.0), vec2(8.0, 8.0)),
            2.0,
            layer_colour(ui, layer),
        );
        let mut line = Line::of(layer.name(), font.clone(), palette.text);
        line.push(5.0, &count, font.clone(), palette.subdued);
        line.paint(ui, rect.with_min_x(rect.left() + 17.0), Align::Min);
    }
}
