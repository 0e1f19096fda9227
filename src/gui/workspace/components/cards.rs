//! One hit as a row of the list.

use egui::{Align, Id, Rect, Response, Ui, pos2, vec2};

use crate::gui::workspace::ViewContext;
use crate::gui::workspace::found::{Card, Found};

use crate::gui::icons;
use crate::gui::theme::{BODY, bold, mono, palette, regular};
use crate::gui::widgets::{Line, row_at};
use crate::wording::{counted, grouped};
use crate::{Event, Hit, InstanceSummary, Rank, Scale, Subject, Value};

const LINE: f32 = 20.0;
const MARGIN: f32 = 6.0;

pub(crate) fn selection_of(card: &Card) -> Subject {
    match &card.hit {
        Hit::Event { event, .. } => Subject::Event(event.id),
        Hit::Instance(instance) => Subject::Instance(instance.id),
    }
}

/// An instance has a third line if there can be something to put on it: matched values or metrics.
pub(crate) fn card_height(context: &ViewContext<'_>, found: &Found, rank: Rank) -> f32 {
    let is_of_rank =
        |name: &String| context.info.correlations.iter().any(|(known, found)| known == name && found.rank == rank);
    let has_more =
        found.results.reading() != "*" || context.info.metrics.iter().any(|metric| is_of_rank(&metric.correlation));
    2.0 * MARGIN + LINE * if rank != Rank::Event && has_more { 3.0 } else { 2.0 }
}

pub(crate) fn card_ui(
    ui: &Ui,
    rect: Rect,
    id: Id,
    context: &ViewContext<'_>,
    card: &Card,
    is_selected: bool,
) -> Response {
    let name = match &card.hit {
        Hit::Event { event, .. } => format!("{} event {}", event.event_type, event.id),
        Hit::Instance(instance) => format!("{} {}", instance.correlation, instance.title()),
    };
    let response = row_at(ui, rect, id, &name, is_selected);
    let line = |number: f32| {
        Rect::from_min_size(rect.min + vec2(10.0, MARGIN + number * LINE), vec2(rect.width() - 20.0, LINE))
    };
    match &card.hit {
        Hit::Event { event, .. } => {
            event_heading(ui, line(0.0), context, event);
            attributes_line(ui, context, event, &card.highlights).paint_readable(
                ui,
                line(1.0).with_min_x(line(1.0).left() + 17.0),
                id.with("rest"),
            );
        }
        Hit::Instance(instance) => {
            instance_heading(ui, line(0.0), context, instance);
            paint_steps(ui, line(1.0), context, instance);
            let mut details = Line::default();
            card.matched_values
                .iter()
                .for_each(|(name, value)| push_value(&mut details, ui, context, name, value, true));
            instance.readable_metrics(context.zone).for_each(|(name, value)| details.push_pair(ui, name, &value));
            details.paint_readable(ui, line(2.0), id.with("rest"));
        }
    }
    response
}

/// Mark, type and time.
pub(crate) fn event_heading(ui: &Ui, rect: Rect, context: &ViewContext<'_>, event: &Event) {
    let palette = palette(ui);
    let time = event.time.map_or("untimed".into(), |time| context.time_text(time));
    let rect =
        Line::of(&time, mono(), palette.subdued).paint(ui, context.lead_type(ui, rect, &event.event_type), Align::Max);
    let mut heading = Line::of(&event.event_type, bold(BODY), palette.strong);
    push_note_marks(&mut heading, ui, context, Subject::Event(event.id));
    heading.paint(ui, rect, Align::Min);
}

fn push_note_marks(line: &mut Line, ui: &Ui, context: &ViewContext<'_>, subject: Subject) {
    let Some(note) = context.note(subject) else { return };
    for (icon, _) in
        [(icons::STAR, note.starred), (icons::NOTE, !note.text.is_empty())].into_iter().filter(|(_, applies)| *applies)
    {
        line.push(6.0, icon, regular(14.0), palette(ui).warning);
    }
}

/// What the query asked for comes first, since the line may be cut short.
fn attributes_line(ui: &Ui, context: &ViewContext<'_>, event: &Event, highlights: &[bool]) -> Line {
    let mut line = Line::default();
    for wanted in [true, false] {
        for ((name, value), _) in
            event.attributes.iter().zip(highlights).filter(|(_, is_highlighted)| **is_highlighted == wanted).take(24)
        {
            push_value(&mut line, ui, context, name, value, wanted);
        }
    }
    line
}

fn push_value(line: &mut Line, ui: &Ui, context: &ViewContext<'_>, name: &str, value: &Value<'_>, is_asked_for: bool) {
    let text = crate::gui::workspace::inspector::brief(value, context.zone);
    match context.found.filter(|_| is_asked_for) {
        Some(found) => line.push_lit_pair(ui, name, &found.lit_pieces(name, &text)),
        None => line.push_pair(ui, name, &text),
    }
}

fn instance_heading(ui: &Ui, rect: Rect, context: &ViewContext<'_>, instance: &InstanceSummary) {
    let palette = palette(ui);
    let mut facts = Line::of(&counted(instance.events, "event"), regular(12.0), palette.subdued);
    if let Some(start) = instance.start {
        facts.push(12.0, &Scale::Span.show_figure(instance.elapsed), regular(12.0), palette.text);
        if rect.width() > 480.0 {
            facts.push(
                12.0,
                &context.zone.clock_at(start).strftime("%Y-%m-%d %H:%M").to_string(),
                mono(),
                palette.subdued,
            );
        }
    }
    let mut heading = Line::of(&instance.title(), bold(BODY), palette.strong);
    heading.push(10.0, &instance.correlation, regular(12.0), palette.subdued);
    push_note_marks(&mut heading, ui, context, Subject::Instance(instance.id));
    heading.paint(ui, facts.paint(ui, rect, Align::Max), Align::Min);
}

/// The instance's events in order, the matched ones lit. Names give way to bare marks where they would not fit.
fn paint_steps(ui: &Ui, rect: Rect, context: &ViewContext<'_>, instance: &InstanceSummary) {
    const MARK_WIDTH: f32 = 16.0;
    let (palette, painter) = (palette(ui), ui.painter());
    let label = |step: &crate::Step| {
        painter.layout_no_wrap(
            crate::gui::widgets::one_line(&step.event_type, 32),
            regular(12.0),
            if step.is_matched { palette.strong } else { palette.subdued },
        )
    };
    let labels: Vec<_> = instance.steps.iter().map(label).collect();
    let name_width = |index: usize| labels[index].size().x + 8.0;
    let mut spare = rect.width() - 44.0 - MARK_WIDTH * labels.len() as f32;
    let all_fit = (0..labels.len()).map(name_width).sum::<f32>() <= spare + 44.0;

    let (mut left, mut painted) = (rect.left() - 3.0, 0);
    for (index, step) in instance.steps.iter().enumerate() {
        let is_first_match = step.is_matched
            && !instance.steps[..index]
                .iter()
                .any(|earlier| earlier.is_matched && earlier.event_type == step.event_type);
        let is_named = all_fit || (is_first_match && name_width(index) <= spare);
        spare -= if is_named { name_width(index) } else { 0.0 };
        let width = MARK_WIDTH + if is_named { name_width(index) } else { 0.0 };
        if left + width > rect.right() - if all_fit { 0.0 } else { 40.0 } {
            break;
        }
        if step.is_matched {
            painter.rect_filled(
                Rect::from_min_size(pos2(left + 1.0, rect.top() + 1.0), vec2(width - 2.0, LINE - 2.0)),
                4.0,
                palette.highlight,
            );
        }
        context.offer_type_menu(ui, Rect::from_x_y_ranges(left..=left + width, rect.y_range()), &step.event_type);
        let mark = context.mark(&step.event_type);
        mark.paint(
            painter,
            pos2(left + MARK_WIDTH / 2.0 + if is_named { 1.0 } else { 0.0 }, rect.center().y),
            3.5,
            mark.colour(ui),
        );
        if is_named {
            painter.galley(
                pos2(left + MARK_WIDTH + 1.0, rect.center().y - labels[index].size().y / 2.0).round(),
                labels[index].clone(),
                palette.text,
            );
        }
        (left, painted) = (left + width, painted + 1);
    }
    if let more @ 1.. = instance.events - painted {
        Line::of(&format!("+{}", grouped(more)), regular(12.0), palette.subdued).paint(
            ui,
            rect.with_min_x(left + 4.0),
            Align::Min,
        );
    }
}
