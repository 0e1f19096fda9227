//! The query box, how the query was read, and the filters that are on.

use egui::{Label, Popup, PopupCloseBehavior, RichText, Ui};

use super::SearchStatus;
use super::chips::chips_ui;
use super::help::{examples_ui, help_ui};
use crate::Error;
use crate::gui::command::Command;
use crate::gui::completer::{Completer, Look};
use crate::gui::icons;
use crate::gui::keys::spelled;
use crate::gui::theme::{mono, regular};
use crate::gui::widgets::{busy_ui, button, error_ui, icon_button, one_line, right_to_left, title, warning_ui, weak};
use crate::gui::workspace::history::Step;
use crate::gui::workspace::{ViewContext, ViewRequests};

#[derive(Default)]
pub(super) struct SearchBar {
    pub wants_focus: bool,
    pub completer: Completer,
}

fn history_buttons_ui(ui: &mut Ui, context: &ViewContext<'_>, requests: &mut ViewRequests<'_>) {
    for (step, icon, name) in [(Step::Back, icons::BACK, "Back"), (Step::Forward, icons::FORWARD, "Forward")] {
        if icon_button(ui, icon, name, context.history.can_step(step)).clicked() {
            requests.step = Some(step);
        }
    }
}

fn follow_switch_ui(ui: &mut Ui, context: &ViewContext<'_>, requests: &mut ViewRequests<'_>) {
    if !context.is_following {
        return requests.commands.extend(button(ui, icons::LIVE, "Follow…").clicked().then_some(Command::AskToFollow));
    }
    let switch = ui.add(egui::Button::selectable(true, format!("{}  Following", icons::LIVE)));
    requests.commands.extend(
        switch
            .accessible_name("Stop following")
            .on_hover_text("Stop following")
            .clicked()
            .then_some(Command::StopFollowing),
    );
}

impl SearchBar {
    /// Returns whether Enter was pressed in the box.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        SearchStatus { error, is_running }: SearchStatus<'_>,
        requests: &mut ViewRequests<'_>,
    ) -> bool {
        let (mut box_left, mut is_entered) = (0.0, false);
        ui.horizontal(|ui| {
            ui.set_height(32.0);
            ui.spacing_mut().item_spacing.x = 2.0;
            if icon_button(ui, icons::HOME, "Close archive", true).clicked() {
                requests.commands.push(Command::CloseArchive);
            }
            title(ui, one_line(&context.archive.name(), 22), 14.0)
                .on_hover_text(context.archive.path().display().to_string());
            ui.add_space((162.0 - ui.min_rect().width()).max(8.0));
            history_buttons_ui(ui, context, requests);
            ui.add_space(6.0);
            box_left = ui.min_rect().width();
            right_to_left(ui, |ui| {
                ui.spacing_mut().item_spacing.x = 6.0;
                if button(ui, icons::IMPORT, "Import…").clicked() {
                    requests.commands.push(Command::Open(Vec::new()));
                }
                follow_switch_ui(ui, context, requests);
                let help = icon_button(ui, icons::HELP, "How to search", true);
                Popup::from_toggle_button_response(&help)
                    .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
                    .show(help_ui);
                requests.opens_palette |=
                    icon_button(ui, icons::COMMANDS, &spelled(ui, "Commands (Ctrl+K)"), true).clicked();
                is_entered = self.query_box_ui(ui, context, &mut requests.place.search.query, error);
            });
        });
        ui.horizontal(|ui| {
            ui.add_space(box_left + 2.0);
            ui.vertical(|ui| {
                ui.horizontal_wrapped(|ui| {
                    reading_ui(ui, context, error, requests);
                    chips_ui(ui, context, &mut requests.place.search);
                    busy_ui(ui, is_running);
                });
                let hints = context.found.filter(|_| error.is_none()).map_or(&[][..], |found| found.results.hints());
                hints.iter().take(3).for_each(|hint| warning_ui(ui, hint));
            });
        });
        ui.add_space(-6.0);
        is_entered
    }

    fn query_box_ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        query: &mut String,
        error: Option<&Error>,
    ) -> bool {
        let look = Look {
            rows: 1,
            name: "Search",
            hint: "Search events and whole cases",
            icon: Some(icons::SEARCH),
            font: regular(15.0),
            error,
        };
        let complete = || {
            let archive = context.archive.clone();
            move |text: &str, cursor| archive.complete_query(text, cursor)
        };
        let response = self.completer.ui(ui, context.jobs, &look, query, complete);
        if std::mem::take(&mut self.wants_focus) {
            response.request_focus();
            Completer::put_cursor(ui, response.id, query);
        }
        response.has_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter))
    }
}

fn reading_ui(ui: &mut Ui, context: &ViewContext<'_>, error: Option<&Error>, requests: &mut ViewRequests<'_>) {
    match (error, context.found) {
        (Some(error), _) => error_ui(ui, error),
        (None, Some(found)) if !found.search.query.trim().is_empty() => {
            weak(ui, "Read as");
            ui.add(Label::new(RichText::new(one_line(found.results.reading(), 200)).font(mono())).truncate());
        }
        _ if !requests.place.search.has_filters() => examples_ui(ui, context, &mut requests.place),
        _ => {}
    }
}
