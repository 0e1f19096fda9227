//! The selected instance: its metrics, and its events a page at a time.

use egui::{Label, RichText, Ui, vec2};

use super::attributes::attributes_ui;
use super::{EVENTS_PER_PAGE, Shown};
use crate::gui::theme::{BODY, bold, mono, palette, regular};
use crate::gui::widgets::{Line, one_line, pager_ui, row, section};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::components::cards::event_heading;
use crate::gui::workspace::components::figures::{headings_ui, own_value, paint_figures};
use crate::gui::workspace::place::Place;
use crate::wording::counted;
use crate::{InstanceSummary, Subject};

/// Inside an instance an event shows this many attributes; opened by itself it shows all.
const ATTRIBUTES_IN_BRIEF: usize = 12;

pub(super) fn heading_ui(ui: &mut Ui, context: &ViewContext<'_>, instance: &InstanceSummary) {
    ui.add(
        Label::new(RichText::new(one_line(&instance.title(), 200)).font(bold(16.0)).color(palette(ui).strong))
            .selectable(true),
    );
    if let Some((start, end)) = instance.start.zip(instance.end) {
        let second = |time| context.zone.clock_at(time).strftime("%Y-%m-%d %H:%M:%S");
        ui.label(RichText::new(format!("{} to {}", second(start), second(end))).font(mono()));
    }
}

pub(super) fn instance_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    instance: &InstanceSummary,
    members: &[Shown],
    offset: &mut usize,
    place: &mut Place,
) {
    ui.scope(|ui| levels_ui(ui, context, instance));
    section(ui, &counted(instance.events, "event"));
    pager_ui(ui, offset, EVENTS_PER_PAGE, instance.events as usize);
    members.iter().for_each(|member| member_ui(ui, context, member, place));
}

fn member_ui(ui: &mut Ui, context: &ViewContext<'_>, member: &Shown, place: &mut Place) {
    let event = &member.linked.event;
    let is_matched = context.found.is_some_and(|found| found.results.is_matched(event.id));
    let response = row(ui, 24.0, &format!("Open {} {}", event.event_type, event.id), false);
    if !response.hovered() {
        ui.painter().rect_filled(
            response.rect,
            4.0,
            if is_matched { palette(ui).highlight.gamma_multiply(0.6) } else { palette(ui).raised },
        );
    }
    event_heading(ui, response.rect.shrink2(vec2(6.0, 0.0)), context, event);
    if response.clicked() {
        place.follow(Subject::Event(event.id));
    }
    egui::Frame::new()
        .inner_margin(egui::Margin { left: 6, right: 0, top: 0, bottom: 4 })
        .show(ui, |ui| attributes_ui(ui, context, member, ATTRIBUTES_IN_BRIEF, place));
}

/// The instance's metrics beside the means of the result and of the whole correlation.
fn levels_ui(ui: &mut Ui, context: &ViewContext<'_>, instance: &InstanceSummary) {
    let palette = palette(ui);
    ui.spacing_mut().item_spacing.y = 0.0;
    let width = ((ui.available_width() - 130.0) / 3.0).clamp(56.0, 90.0);
    let levels = |name: &str| {
        context.found?.levels.iter().find(|levels| levels.correlation == instance.correlation && levels.name == name)
    };
    // A correlation that the filters leave out has no result level.
    let headings = if levels("events").is_some() { &["This", "Result", "Overall"][..] } else { &["This"] };
    headings_ui(ui, "Metric", headings, width);
    let spans = if context.info.has_end_times { &["elapsed", "duration"][..] } else { &["duration"] };
    let built_in = spans.iter().map(|name| (*name, own_value(instance, name).readable(context.zone)));
    for (name, own) in instance.readable_metrics(context.zone).chain(built_in) {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 21.0), egui::Sense::hover());
        let means = levels(name).into_iter().flat_map(|levels| {
            [levels.result.avg, levels.overall.avg]
                .map(|mean| Line::of(&levels.scale.show_figure(mean), regular(12.0), palette.subdued))
        });
        paint_figures(
            ui,
            rect,
            Line::of(name, regular(BODY), palette.text),
            std::iter::once(Line::of(&own, bold(BODY), palette.strong)).chain(means).collect(),
            width,
        );
        response
            .on_hover_text(format!("{name}: {own}"))
            .widget_info(|| egui::WidgetInfo::labeled(egui::Role::Cell, true, format!("{name} is {own}")));
    }
}
