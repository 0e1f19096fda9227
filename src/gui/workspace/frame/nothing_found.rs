//! What stands in a view's place when the search finds nothing, with the ways on.

use egui::Ui;

use crate::gui::command::Command;
use crate::gui::icons;
use crate::gui::widgets::{button, empty_state, one_line, primary_button, weak};
use crate::gui::workspace::found::Found;
use crate::gui::workspace::search_form::SearchForm;
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::counted;

pub(super) fn nothing_found_ui(ui: &mut Ui, context: &ViewContext<'_>, found: &Found, requests: &mut ViewRequests<'_>) {
    let form = &mut requests.place.search;
    if context.info.events == 0 && context.is_following {
        return empty_state(ui, "Waiting for events", "They appear here as they come", |_| {});
    }
    if context.is_importing {
        return empty_state(ui, "Nothing found so far", "The import goes on, and hits appear as they arrive", |_| {});
    }
    if context.info.events == 0 {
        return empty_state(ui, "This archive has no events", "Import a file, or drop one on the window", |ui| {
            if button(ui, icons::IMPORT, "Import events…").clicked() {
                requests.commands.push(Command::Open(Vec::new()));
            }
        });
    }
    if found.correction.is_some() || !found.longer_words.is_empty() {
        return empty_state(ui, "Nothing found", "The archive does not hold one of these words or fields", |ui| {
            if !found.longer_words.is_empty() {
                weak(ui, "It is a part of these words");
            }
            for offer in &found.longer_words {
                let text = format!("{} ({})", one_line(&offer.word, 60), counted(offer.events, "event"));
                if ui.link(text).clicked() {
                    form.query.clone_from(&offer.query);
                }
            }
            ui.add_space(6.0);
            if let Some(query) = &found.correction
                && primary_button(ui, &format!("Did you mean {}?", one_line(query, 60))).clicked()
            {
                form.query.clone_from(query);
            }
        });
    }
    let advice = match (form.has_filters(), context.info.correlations.is_empty()) {
        (true, _) => "The filters under the search box are on, and may be hiding some",
        (false, true) => "These events are not linked into cases, so all words must stand on one event",
        (false, false) => "Words match whole. Try fewer of them, or a star for the rest of one, as in time*",
    };
    empty_state(ui, "Nothing found", advice, |ui| {
        if form.has_filters() && ui.button("Clear filters").clicked() {
            *form = form.without_filters();
        } else if !form.has_filters() && ui.button("Show everything").clicked() {
            *form = SearchForm::default();
        }
    });
}
