//! The query box, how the query was read, and the filters that are on.

use std::ops::Range;

use egui::text::LayoutJob;
use egui::{Id, Label, Margin, Popup, PopupCloseBehavior, RichText, Stroke, TextEdit, TextFormat, Ui};

use super::help::{examples_ui, help_ui};
use super::place::{SearchForm, Step};
use super::{Scene, Wishes, archive_name};
use crate::Error;
use crate::gui::app::Command;
use crate::gui::icons;
use crate::gui::theme::{mono, palette, regular};
use crate::gui::widgets::{button, chip, error_ui, icon_button, one_line, right_to_left, title, warning_ui, weak};

/// A spinner shows only for a search that takes longer than this; a quicker one would just flicker.
const SPINNER_DELAY: f64 = 0.2;

pub(super) struct SearchBar {
    pub wants_focus: bool,
    idle_at: f64,
}

impl Default for SearchBar {
    fn default() -> Self {
        Self { wants_focus: true, idle_at: 0.0 }
    }
}

pub(super) fn history_buttons_ui(ui: &mut Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
    for (step, icon, name) in [(Step::Back, icons::BACK, "Back"), (Step::Forward, icons::FORWARD, "Forward")] {
        if icon_button(ui, icon, name, scene.history.can_step(step)).clicked() {
            wishes.step = Some(step);
        }
    }
}

impl SearchBar {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        scene: &Scene<'_>,
        error: Option<&Error>,
        is_searching: bool,
        wishes: &mut Wishes<'_>,
    ) {
        let mut box_left = 0.0;
        ui.horizontal(|ui| {
            ui.set_height(32.0);
            ui.spacing_mut().item_spacing.x = 2.0;
            if icon_button(ui, icons::HOME, "Close archive", true).clicked() {
                wishes.commands.push(Command::CloseArchive);
            }
            title(ui, one_line(&archive_name(scene.archive), 22), 14.0)
                .on_hover_text(scene.archive.path().display().to_string());
            ui.add_space((162.0 - ui.min_rect().width()).max(8.0));
            history_buttons_ui(ui, scene, wishes);
            ui.add_space(6.0);
            box_left = ui.min_rect().width();
            right_to_left(ui, |ui| {
                ui.spacing_mut().item_spacing.x = 6.0;
                if button(ui, icons::IMPORT, "Import…").clicked() {
                    wishes.commands.push(Command::Open(Vec::new()));
                }
                let help = icon_button(ui, icons::HELP, "Query help", true);
                Popup::from_toggle_button_response(&help)
                    .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
                    .show(help_ui);
                self.query_box_ui(ui, &mut wishes.place.search.query, error);
            });
        });
        ui.horizontal(|ui| {
            ui.add_space(box_left + 2.0);
            ui.vertical(|ui| {
                ui.horizontal_wrapped(|ui| {
                    reading_ui(ui, scene, error, wishes);
                    chips_ui(ui, &mut wishes.place.search);
                    self.spinner_ui(ui, is_searching);
                });
                let hints = scene.found.filter(|_| error.is_none()).map_or(&[][..], |found| found.results.0.hints());
                hints.iter().take(3).for_each(|hint| warning_ui(ui, hint));
            });
        });
        ui.add_space(-6.0);
    }

    fn query_box_ui(&mut self, ui: &mut Ui, query: &mut String, error: Option<&Error>) {
        let palette = palette(ui);
        let mut layouter = |ui: &Ui, text: &dyn egui::TextBuffer, _: f32| {
            let faulty = match error {
                Some(Error::Syntax(error)) if error.text == text.as_str() => error.span.clone(),
                _ => 0..0,
            };
            ui.painter().layout_job(underlined(ui, text.as_str(), faulty))
        };
        let edit = TextEdit::singleline(query)
            .id(Id::unique("query"))
            .font(regular(15.0))
            .prefix(RichText::new(format!("{} ", icons::SEARCH)).size(15.0).color(palette.subdued))
            .hint_text(RichText::new("Search events and whole cases").size(15.0))
            .margin(Margin::symmetric(10, 7))
            .desired_width(ui.available_width())
            .return_key(None)
            .layouter(&mut layouter);
        let response = ui.add(edit).accessible_name("Search");
        if std::mem::take(&mut self.wants_focus) {
            response.request_focus();
        }
    }

    fn spinner_ui(&mut self, ui: &mut Ui, is_searching: bool) {
        let now = ui.input(|input| input.time);
        if !is_searching {
            self.idle_at = now;
        } else if now - self.idle_at > SPINNER_DELAY {
            ui.add(egui::Spinner::new().size(14.0));
        } else {
            ui.ctx().request_repaint_after_secs(SPINNER_DELAY as f32);
        }
    }
}

/// `text` with its `faulty` bytes marked as an error.
pub(super) fn underlined(ui: &Ui, text: &str, faulty: Range<usize>) -> LayoutJob {
    let palette = palette(ui);
    let plain = TextFormat::simple(regular(15.0), palette.strong);
    let marked = TextFormat { color: palette.error, underline: Stroke::new(2.0, palette.error), ..plain.clone() };
    let mut job = LayoutJob::default();
    for (part, format) in [(0..faulty.start, &plain), (faulty.clone(), &marked), (faulty.end..text.len(), &plain)] {
        job.append(text.get(part).unwrap_or_default(), 0.0, format.clone());
    }
    job
}

fn reading_ui(ui: &mut Ui, scene: &Scene<'_>, error: Option<&Error>, wishes: &mut Wishes<'_>) {
    match (error, scene.found) {
        (Some(error), _) => error_ui(ui, error),
        (None, Some(found)) if !found.search.query.trim().is_empty() => {
            weak(ui, "Read as");
            ui.add(Label::new(RichText::new(one_line(found.results.0.reading(), 200)).font(mono())).truncate());
        }
        _ if !wishes.place.search.has_filters() => examples_ui(ui, scene, &mut wishes.place.search),
        _ => {}
    }
}

fn chips_ui(ui: &mut Ui, form: &mut SearchForm) {
    if form.within.as_ref().is_some_and(|scope| chip(ui, &format!("Within {}", describe(scope)))) {
        form.within = None;
    }
    form.ranks.retain(|rank| !chip(ui, &format!("Rank {}", rank.number())));
    form.correlations.retain(|name| !chip(ui, &format!("In {name}")));
    form.types.retain(|name| !chip(ui, &format!("Type {name}")));
    for (name, text) in [("From", &mut form.from), ("To", &mut form.to), ("Last", &mut form.last)] {
        if !text.trim().is_empty() && chip(ui, &format!("{name} {text}")) {
            text.clear();
        }
    }
}

fn describe(scope: &SearchForm) -> String {
    let query = if scope.query.trim().is_empty() { "everything" } else { scope.query.trim() };
    let bounds = [("last", &scope.last), ("from", &scope.from), ("to", &scope.to)]
        .into_iter()
        .filter(|(_, text)| !text.trim().is_empty());
    let parts = bounds
        .map(|(name, text)| format!("{name} {text}"))
        .chain(scope.types.iter().cloned())
        .chain(scope.within.as_deref().map(describe));
    std::iter::once(query.to_owned()).chain(parts).collect::<Vec<_>>().join(", ")
}
