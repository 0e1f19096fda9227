//! The query box, how the query was read, and the filters that are on.

use egui::{Label, Popup, PopupCloseBehavior, RichText, Ui};

use super::help::{examples_ui, help_ui};
use super::place::{SearchForm, Step};
use super::{Scene, Wishes, archive_name};
use crate::Error;
use crate::gui::command::Command;
use crate::gui::completer::{Completer, Look};
use crate::gui::icons;
use crate::gui::theme::{mono, regular};
use crate::gui::widgets::{
    busy_ui, button, chip, error_ui, icon_button, one_line, right_to_left, title, warning_ui, weak,
};

pub(super) struct SearchBar {
    pub wants_focus: bool,
    pub completer: Completer,
}

pub(super) fn history_buttons_ui(ui: &mut Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
    for (step, icon, name) in [(Step::Back, icons::BACK, "Back"), (Step::Forward, icons::FORWARD, "Forward")] {
        if icon_button(ui, icon, name, scene.history.can_step(step)).clicked() {
            wishes.step = Some(step);
        }
    }
}

fn follow_switch_ui(ui: &mut Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
    if !scene.is_following {
        return wishes.commands.extend(button(ui, icons::LIVE, "Follow…").clicked().then_some(Command::AskToFollow));
    }
    let switch = ui.add(egui::Button::selectable(true, format!("{}  Following", icons::LIVE)));
    wishes.commands.extend(
        switch
            .accessible_name("Stop following")
            .on_hover_text("Stop following")
            .clicked()
            .then_some(Command::StopFollowing),
    );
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
                follow_switch_ui(ui, scene, wishes);
                let help = icon_button(ui, icons::HELP, "Query help", true);
                Popup::from_toggle_button_response(&help)
                    .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
                    .show(help_ui);
                wishes.opens_palette |= icon_button(ui, icons::COMMANDS, "Commands (Ctrl+K)", true).clicked();
                self.query_box_ui(ui, scene, &mut wishes.place.search.query, error);
            });
        });
        ui.horizontal(|ui| {
            ui.add_space(box_left + 2.0);
            ui.vertical(|ui| {
                ui.horizontal_wrapped(|ui| {
                    reading_ui(ui, scene, error, wishes);
                    chips_ui(ui, &mut wishes.place.search);
                    busy_ui(ui, is_searching);
                });
                let hints = scene.found.filter(|_| error.is_none()).map_or(&[][..], |found| found.results.hints());
                hints.iter().take(3).for_each(|hint| warning_ui(ui, hint));
            });
        });
        ui.add_space(-6.0);
    }

    fn query_box_ui(&mut self, ui: &mut Ui, scene: &Scene<'_>, query: &mut String, error: Option<&Error>) {
        let look = Look {
            rows: 1,
            name: "Search",
            hint: "Search events and whole cases",
            icon: Some(icons::SEARCH),
            font: regular(15.0),
            error,
        };
        let complete = || {
            let archive = scene.archive.clone();
            move |text: &str, cursor| archive.complete_query(text, cursor)
        };
        let response = self.completer.ui(ui, scene.jobs, &look, query, complete);
        if std::mem::take(&mut self.wants_focus) {
            response.request_focus();
            Completer::put_cursor(ui, response.id, query);
        }
    }
}

fn reading_ui(ui: &mut Ui, scene: &Scene<'_>, error: Option<&Error>, wishes: &mut Wishes<'_>) {
    match (error, scene.found) {
        (Some(error), _) => error_ui(ui, error),
        (None, Some(found)) if !found.search.query.trim().is_empty() => {
            weak(ui, "Read as");
            ui.add(Label::new(RichText::new(one_line(found.results.reading(), 200)).font(mono())).truncate());
        }
        _ if !wishes.place.search.has_filters() => examples_ui(ui, scene, &mut wishes.place),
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
    form.refinements.retain(|refinement| !chip(ui, &refinement.to_string()));
    form.sort.take_if(|sort| chip(ui, &format!("By {}", sort.name)));
    form.favour.recent = form.favour.recent && !chip(ui, "Favouring recent");
    form.favour.types.retain(|name| !chip(ui, &format!("Favouring {name}")));
}

fn describe(scope: &SearchForm) -> String {
    let query = if scope.query.trim().is_empty() { "everything" } else { scope.query.trim() };
    let bounds = [("last", &scope.last), ("from", &scope.from), ("to", &scope.to)]
        .into_iter()
        .filter(|(_, text)| !text.trim().is_empty());
    let parts = bounds
        .map(|(name, text)| format!("{name} {text}"))
        .chain(scope.types.iter().cloned())
        .chain(scope.refinements.iter().map(ToString::to_string))
        .chain(scope.within.as_deref().map(describe));
    std::iter::once(query.to_owned()).chain(parts).collect::<Vec<_>>().join(", ")
}
