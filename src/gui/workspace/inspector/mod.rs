//! The right panel: the selected event or instance, the way to it, and the user's note on it.

mod attributes;
mod event;
mod instance;
mod selection;

use egui::{Align, Button, Panel, RichText, ScrollArea, TextEdit, Ui, vec2};

pub(crate) use self::attributes::brief;
pub(crate) use self::selection::Selection;
use self::selection::{Inspected, InspectedEvent, Question, Shown};
use super::frame::filters::rank_icon;
use super::history::Step;
use super::place::Place;
use super::saved_items::Write;
use super::views::timeline::{Canvas, LANE_HEIGHT, rows_ui};
use super::{ViewContext, ViewRequests};
use crate::Subject;
use crate::gui::icons;
use crate::gui::theme::{BODY, bold, palette, regular};
use crate::gui::widgets::{Line, error_ui, icon_button, one_line, panel_frame, right_to_left, weak};
use crate::wording::{capitalised, grouped};

const EVENTS_PER_PAGE: usize = 40;
const MOST_LINKS: usize = 40;

/// A note as it is being typed.
struct Draft {
    subject: Subject,
    text: String,
    starred: bool,
}

#[derive(Default)]
pub(crate) struct Inspector {
    offset: usize,
    draft: Option<Draft>,
    canvas: Canvas,
}

impl Inspector {
    pub fn timeline_panel(&mut self, ui: &mut Ui, context: &ViewContext<'_>, requests: &mut ViewRequests<'_>) {
        let Some((instance, dots)) =
            context.selection.inspected.value.as_ref().and_then(|inspected| inspected.instance.as_ref())
        else {
            return;
        };
        let (palette, height) =
            (palette(ui), (80.0 + LANE_HEIGHT * dots.row_count().max(1) as f32).min(ui.available_height() * 0.4));
        let frame = panel_frame(palette.panel).inner_margin(egui::Margin::symmetric(12, 8));
        Panel::bottom("timeline").frame(frame).resizable(false).exact_size(height).show(ui, |ui| {
            let (_, rect) = ui.allocate_space(vec2(ui.available_width(), 18.0));
            let mut heading = Line::of("Timeline", bold(BODY), palette.strong);
            heading.push(8.0, &instance.title(), regular(BODY), palette.text);
            if dots.untimed > 0 {
                heading.push(
                    8.0,
                    &format!("without {} untimed", grouped(dots.untimed)),
                    regular(12.0),
                    palette.subdued,
                );
            }
            let rest = heading.paint(ui, rect, Align::Min);
            if rest.width() > 300.0 {
                Line::of("The wheel zooms · dragging pans · a double click resets", regular(11.5), palette.subdued)
                    .paint(ui, rest, Align::Max);
            }
            if dots.row_count() > 0 {
                rows_ui(
                    ui,
                    context,
                    &mut self.canvas,
                    dots,
                    None,
                    &format!("Timeline of {}", instance.title()),
                    &mut requests.place,
                );
            }
        });
    }

    pub fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, requests: &mut ViewRequests<'_>) {
        let Some(inspected) = &context.selection.inspected.value else {
            ui.take_available_space();
            return context.selection.inspected.error.iter().for_each(|error| error_ui(ui, error));
        };
        let Question { subject, offset, .. } = inspected.question;
        egui::Frame::new().inner_margin(egui::Margin { left: 6, right: 6, top: 8, bottom: 0 }).show(ui, |ui| {
            ui.horizontal(|ui| header_ui(ui, context, inspected, &mut self.draft, requests));
        });
        ScrollArea::vertical()
            .id_salt((subject, offset))
            .auto_shrink(false)
            .content_margin(egui::Margin::symmetric(12, 2))
            .show(ui, |ui| {
                context.selection.inspected.error.iter().for_each(|error| error_ui(ui, error));
                crumbs_ui(ui, inspected, &mut requests.place);
                match (&inspected.event, &inspected.instance) {
                    (Some(event), _) => event::heading_ui(ui, context, &event.shown.linked.event),
                    (None, instance) => {
                        instance.iter().for_each(|(instance, _)| instance::heading_ui(ui, context, instance))
                    }
                }
                note_ui(ui, context, subject, &mut self.draft, requests);
                if requests.place.link_from.is_some() {
                    event::chain_ui(
                        ui,
                        context,
                        inspected.event.as_ref().and_then(|event| event.chain.as_deref()),
                        &mut requests.place,
                    );
                }
                match (&inspected.event, &inspected.instance) {
                    (Some(event), _) => event::event_ui(ui, context, event, &mut requests.place),
                    (None, Some((instance, _))) => instance::instance_ui(
                        ui,
                        context,
                        instance,
                        &inspected.members,
                        &mut self.offset,
                        &mut requests.place,
                    ),
                    (None, None) => {}
                }
                ui.add_space(12.0);
            });
    }
}

/// The draft of this subject's note, begun from the kept one if need be.
fn draft_of<'d>(context: &ViewContext<'_>, subject: Subject, draft: &'d mut Option<Draft>) -> &'d mut Draft {
    draft.take_if(|draft| draft.subject != subject);
    let (text, starred) = context.note(subject).map(|note| (note.text.clone(), note.starred)).unwrap_or_default();
    draft.get_or_insert(Draft { subject, text, starred })
}

impl Draft {
    fn write(&self) -> Write {
        Write::Note { subject: self.subject, text: self.text.clone(), starred: self.starred }
    }
}

fn header_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    inspected: &Inspected,
    draft: &mut Option<Draft>,
    requests: &mut ViewRequests<'_>,
) {
    let (palette, subject) = (palette(ui), inspected.question.subject);
    ui.spacing_mut().item_spacing.x = 2.0;
    if icon_button(ui, icons::BACK, "Back one step", context.history.can_step(Step::Back)).clicked() {
        requests.step = Some(Step::Back);
    }
    right_to_left(ui, |ui| {
        if icon_button(ui, icons::CLOSE, "Clear the selection", true).clicked() {
            requests.place.select(None);
        }
        if icon_button(ui, icons::NOTE, "Write a note", true).clicked() {
            draft_of(context, subject, draft);
            ui.data_mut(|data| data.insert_temp(note_id(), true));
        }
        let is_starred = context.note(subject).is_some_and(|note| note.starred);
        let (name, colour) = if is_starred { ("Take the star away", palette.warning) } else { ("Star", palette.text) };
        let star = Button::new(RichText::new(icons::STAR).size(16.0).color(colour)).frame_when_inactive(is_starred);
        if ui
            .add(if is_starred { star.fill(palette.highlight) } else { star })
            .accessible_name(name)
            .on_hover_text(name)
            .clicked()
        {
            let draft = draft_of(context, subject, draft);
            draft.starred = !is_starred;
            requests.writes.push(draft.write());
        }
        let kind = match (subject, &inspected.instance) {
            (Subject::Instance(_), Some((instance, _))) => {
                let noun = capitalised(&context.noun_of(Some(&instance.correlation)).one);
                format!("{}  {noun} in {}", rank_icon(instance.rank), instance.correlation)
            }
            (Subject::Event(id), _) => format!("{}  Event {id}", icons::EVENT),
            _ => String::new(),
        };
        ui.with_layout(egui::Layout::left_to_right(Align::Center), |ui| {
            ui.add(egui::Label::new(RichText::new(kind).color(palette.subdued)).truncate())
        });
    });
}

fn crumbs_ui(ui: &mut Ui, inspected: &Inspected, place: &mut Place) {
    if inspected.crumbs.is_empty() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        (ui.spacing_mut().item_spacing, ui.spacing_mut().interact_size.y) = (vec2(3.0, 2.0), 16.0);
        for (title, &subject) in inspected.crumbs.iter().zip(&inspected.question.trail) {
            if ui
                .link(RichText::new(one_line(title, 28).replace(' ', "\u{a0}")).size(12.0))
                .accessible_name(format!("Back to {title}"))
                .clicked()
            {
                place.follow(subject);
            }
            weak(ui, icons::NEXT);
        }
    });
}

fn note_id() -> egui::Id {
    egui::Id::unique("note")
}

/// It shows once there is a note or the user has asked for one, and every keystroke is kept.
fn note_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    subject: Subject,
    draft: &mut Option<Draft>,
    requests: &mut ViewRequests<'_>,
) {
    let wants_focus = ui.data_mut(|data| data.remove_temp(note_id())).unwrap_or(false);
    let has_text = context.note(subject).is_some_and(|note| !note.text.is_empty());
    if !(has_text || wants_focus || ui.memory(|memory| memory.has_focus(note_id()))) {
        return;
    }
    let draft = draft_of(context, subject, draft);
    // The reader gives and takes stars too.
    draft.starred = context.note(subject).is_some_and(|note| note.starred);
    let edit = TextEdit::multiline(&mut draft.text)
        .id(note_id())
        .hint_text("A note, kept in the archive")
        .desired_rows(2)
        .desired_width(f32::INFINITY)
        .margin(6);
    let response = ui.add(edit).accessible_name("Note");
    if wants_focus {
        response.request_focus();
    }
    requests.writes.extend(response.changed().then(|| draft.write()));
}
