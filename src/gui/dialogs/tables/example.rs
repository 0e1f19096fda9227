//! One whole case as it will come out, or the first events.

use egui::{Align, Rect, ScrollArea, Sense, Ui, vec2};

use super::inset;
use crate::gui::theme::{bold, mono, palette, regular};
use crate::gui::widgets::{Line, TypeMark, one_line, section};
use crate::gui::workspace::brief;
use crate::suggest::Proposed;
use crate::wording::{counted, grouped};
use crate::{Event, Scale, Zone};

const ROW_HEIGHT: f32 = 20.0;
const MOST_ROWS: usize = 8;

pub(super) fn height(proposed: &Proposed) -> f32 {
    proposed.outcome.example.len().clamp(2, MOST_ROWS) as f32 * ROW_HEIGHT + 12.0
}

pub(super) fn example_ui(ui: &mut Ui, proposed: &Proposed, height: f32) {
    let (outcome, events) = (&proposed.outcome, counted(proposed.outcome.events, "event"));
    let events = if outcome.is_whole { events } else { format!("the first {events}") };
    section(
        ui,
        &match outcome.cases {
            Some(1) => format!("The only case in {events}"),
            Some(cases) => format!("One of {} cases in {events}", grouped(cases)),
            None => format!("The beginning of {events}"),
        },
    );
    inset(ui, height, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let longest = outcome.example.iter().map(|event| event.event_type.chars().count()).max().unwrap_or(0);
        let type_width = (longest as f32 * 7.0 + 24.0).min(200.0);
        let mut types = crate::event::Interner::default();
        ScrollArea::vertical().id_salt("example").auto_shrink(false).show(ui, |ui| {
            for (number, event) in outcome.example.iter().enumerate() {
                let before =
                    number.checked_sub(1).map(|before| &outcome.example[before]).filter(|_| outcome.cases.is_some());
                event_ui(
                    ui,
                    event,
                    before,
                    TypeMark::named(types.intern(&event.event_type) as usize, &event.event_type),
                    type_width,
                );
            }
        });
    });
}

/// It shows only the values that the event `before` it in its case does not have too.
fn event_ui(ui: &mut Ui, event: &Event, before: Option<&Event>, mark: TypeMark, type_width: f32) {
    let (palette, (rect, response)) =
        (palette(ui), ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover()));
    let time = event.time.map_or("untimed".into(), |time| time.readable(&Zone::UTC));
    response.widget_info(|| {
        egui::WidgetInfo::labeled(egui::Role::Row, true, format!("{} at {time} UTC", event.event_type))
    });
    let column = |from: f32, to: f32| -> Rect {
        rect.with_min_x(rect.left() + type_width + from).with_max_x((rect.left() + type_width + to).min(rect.right()))
    };
    Line::of(&event.event_type, bold(12.0), palette.strong).paint(
        ui,
        mark.lead(ui, column(-type_width, 0.0)),
        Align::Min,
    );
    let colour = if event.time.is_some() { palette.subdued } else { palette.warning };
    Line::of(time.split('.').next().unwrap_or_default(), mono(), colour).paint(ui, column(4.0, 150.0), Align::Min);
    let wait = before.and_then(|before| Some(event.time?.seconds_since(before.time?)));
    if let Some(seconds) = wait {
        Line::of(&format!("+{}", Scale::Span.show_figure(Some(seconds))), regular(12.0), palette.text).paint(
            ui,
            column(146.0, 208.0),
            Align::Max,
        );
    }
    let mut values = Line::default();
    let is_new = |pair: &&(String, _)| before.is_none_or(|before| !before.attributes.contains(pair));
    event
        .attributes
        .iter()
        .filter(is_new)
        .take(16)
        .for_each(|(name, value)| values.push_pair(ui, name, &brief(value, &Zone::UTC)));
    values.paint(ui, column(220.0, f32::INFINITY), Align::Min);
    response.on_hover_ui(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.strong(format!("{} at {time} UTC", one_line(&event.event_type, 60)));
        for (name, value) in event.attributes.iter().take(30) {
            ui.label(format!("{}: {}", one_line(name, 40), one_line(&brief(value, &Zone::UTC), 80)));
        }
    });
}
