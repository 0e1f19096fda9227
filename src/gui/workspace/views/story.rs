//! The story: the user's stars and notes in time order, to be completed and handed over.

use egui::{Align, Label, RichText, ScrollArea, TextEdit, Ui, vec2};

use super::reader::{ReaderView, show_in_context};
use crate::archive::LogQuestion;
use crate::event::readable_span;
use crate::gui::command::Export;
use crate::gui::icons;
use crate::gui::jobs::Latest;
use crate::gui::theme::{mono, palette, regular};
use crate::gui::widgets::{
    Line, button, empty_state, error_ui, icon_button, one_line, primary_button, right_to_left, title,
};
use crate::gui::workspace::components::log_colours::severity_colour;
use crate::gui::workspace::frame::actions::add_to_report_ui;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::saved_items::Write;
use crate::gui::workspace::view::{Scope, Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::logs::{Story, StoryEntry};
use crate::{Note, Question, Search, Severity, Subject};

const WIDEST: f32 = 940.0;
const RAIL: f32 = 22.0;

#[derive(Default)]
pub(crate) struct StoryView {
    story: Latest<(Vec<Note>, u64), Story>,
    /// The note that is being typed, since the stored one lags behind.
    draft: Option<(Subject, String)>,
}

impl View for StoryView {
    type State = ();

    const INFO: ViewInfo = ViewInfo { scope: Scope::Archive, ..ViewInfo::new("Story", icons::STORY, Topic::Reports) };

    fn state_of(question: &Question, _: &mut Place) -> Option<()> {
        (*question == Question::Logs(LogQuestion::Story)).then_some(())
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, (): &mut (), requests: &mut ViewRequests<'_>) {
        self.story.ask(context.jobs, &(context.saved_items.notes.clone(), context.generation), || {
            let archive = context.archive.clone();
            move |_, _: &_| archive.story(None, None)
        });
        self.story.error.iter().for_each(|error| error_ui(ui, error));
        let Some(story) = &self.story.value else { return };
        if story.entries.is_empty() {
            let advice = "Star the lines and cases that matter. They stand here in time order with your notes, ready to hand over";
            return empty_state(ui, Story::HOW_TO_BEGIN, advice, |_| {});
        }
        ui.set_max_width(ui.available_width().min(WIDEST));
        ui.horizontal(|ui| {
            title(ui, "The story", 16.0);
            right_to_left(ui, |ui| handover_ui(ui, context, story, requests));
        });
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for (number, entry) in story.entries.iter().enumerate() {
                let frame =
                    egui::Frame::new().inner_margin(egui::Margin { left: RAIL as i8, right: 12, top: 0, bottom: 10 });
                let shown = frame.show(ui, |ui| {
                    ui.push_id((number, entry.subject), |ui| {
                        ui.spacing_mut().item_spacing.y = 3.0;
                        heading_ui(ui, context, story, entry, requests);
                        entry
                            .subject
                            .into_iter()
                            .for_each(|subject| note_ui(ui, context, subject, &mut self.draft, requests));
                    })
                });
                paint_rail(ui, shown.response.rect, entry, number + 1 == story.entries.len());
            }
        });
    }
}

fn handover_ui(ui: &mut Ui, context: &ViewContext<'_>, story: &Story, requests: &mut ViewRequests<'_>) {
    if primary_button(ui, "Export as Markdown…").clicked() {
        let export = Export::Story(context.archive.clone(), context.zone.clone());
        requests.show(context.export("story", export, "The stars and notes in time order, with their lines".into()));
    }
    if button(ui, icons::COPY, "Copy as Markdown").clicked() {
        ui.ctx().copy_text(story.markdown(context.zone));
        requests.say("Copied the story".into());
    }
    let search = Search { zone: context.zone.clone(), ..Search::default() };
    add_to_report_ui(
        ui,
        context,
        Some(&context.archive.part(&search, None, Question::Logs(LogQuestion::Story))),
        requests,
    );
}

fn paint_rail(ui: &Ui, rect: egui::Rect, entry: &StoryEntry, is_last: bool) {
    let (palette, dot) = (palette(ui), rect.min + vec2(7.0, 12.0));
    if !is_last {
        ui.painter().vline(dot.x, dot.y..=rect.bottom() + 18.0, (1.5, palette.divider));
    }
    let gravest = entry.lines.iter().filter_map(|line| line.severity).max().filter(|own| *own >= Severity::Warning);
    ui.painter().circle_filled(dot, 5.0, gravest.map_or(palette.link, |own| severity_colour(ui, Some(own))));
}

fn heading_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    story: &Story,
    entry: &StoryEntry,
    requests: &mut ViewRequests<'_>,
) {
    let palette = palette(ui);
    ui.horizontal(|ui| {
        right_to_left(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            if let Some(subject) = entry.subject {
                let remover = icon_button(ui, icons::REMOVE, "Take out of the story…", true);
                // Nothing brings its note back, so it takes a second click.
                if egui::Popup::menu(&remover)
                    .show(|ui| ui.button("Remove its star and note").clicked())
                    .is_some_and(|asked| asked.inner)
                {
                    requests.writes.push(Write::Note { subject, text: String::new(), starred: false });
                }
                if let Subject::Event(id) = subject
                    && ReaderView::fits(context)
                {
                    if icon_button(ui, icons::CONTEXT, "Show in context", true).clicked() {
                        show_in_context(context, &mut requests.place, id);
                    }
                } else if icon_button(ui, icons::SEARCH, "Inspect", true).clicked() {
                    requests.place.select(Some(subject));
                }
            }
            let mut heading =
                Line::of(&entry.time.map_or("untimed".into(), |time| context.time_text(time)), mono(), palette.strong);
            if let Some(seconds) = story.seconds_in(entry).filter(|seconds| *seconds > 0.0) {
                heading.push(10.0, &format!("{} after the first", readable_span(seconds)), regular(12.0), palette.link);
            }
            heading.push(10.0, &entry.place, regular(12.0), palette.subdued);
            heading.paint(ui, ui.available_rect_before_wrap(), Align::Min);
        });
    });
    let is_error = matches!(&entry.lines[..], [only] if only.severity >= Some(Severity::Error));
    let summary = RichText::new(one_line(&entry.summary, 400)).font(mono()).color(if is_error {
        palette.error
    } else {
        palette.text
    });
    ui.add(Label::new(summary).wrap().selectable(true));
    if entry.subject.is_none() {
        ui.label(&entry.note);
    }
}

/// Every keystroke is kept.
fn note_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    subject: Subject,
    draft: &mut Option<(Subject, String)>,
    requests: &mut ViewRequests<'_>,
) {
    let typed = draft.as_ref().filter(|(own, _)| *own == subject).map(|(_, text)| text.clone());
    let (stored, is_starred) = context.note(subject).map(|note| (note.text.clone(), note.starred)).unwrap_or_default();
    let mut text = typed.unwrap_or(stored);
    let edit = TextEdit::multiline(&mut text)
        .hint_text("What this means")
        .desired_rows(1)
        .desired_width(f32::INFINITY)
        .margin(6);
    let response = ui.add(edit).accessible_name("Note in the story");
    if response.changed() {
        // With neither a star nor a word, the entry would vanish under the user's hands.
        requests.writes.push(Write::Note {
            subject,
            text: text.clone(),
            starred: is_starred || text.trim().is_empty(),
        });
        *draft = Some((subject, text));
    }
    draft.take_if(|(own, _)| *own == subject && !response.has_focus());
}
