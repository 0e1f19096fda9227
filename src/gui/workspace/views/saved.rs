//! The user's own work: saved views, stars and notes, and earlier searches.

use egui::{Align, ScrollArea, Ui, UiBuilder, vec2};

use crate::gui::icons;
use crate::gui::theme::{BODY, bold, palette, regular};
use crate::gui::widgets::{Line, icon_button, one_line, row_at, title, visible_rows, weak};
use crate::gui::workspace::saved_items::Write;
use crate::gui::workspace::search_form::SearchForm;
use crate::gui::workspace::view::{Scope, Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};

const ROW_HEIGHT: f32 = 28.0;

enum Click {
    Open,
    Remove,
}

#[derive(Default)]
pub(crate) struct SavedView;

impl View for SavedView {
    type State = ();

    const INFO: ViewInfo =
        ViewInfo { scope: Scope::Archive, has_timeline: true, ..ViewInfo::new("Saved", icons::SAVED, Topic::Reports) };

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, (): &mut Self::State, requests: &mut ViewRequests<'_>) {
        let items = context.saved_items;
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.set_max_width(ui.available_width().min(900.0));
            list_ui(
                ui,
                "Saved views",
                "The bookmark at the top right saves a view with its search",
                items.saved.len(),
                |ui, index| {
                    let saved = &items.saved[index];
                    match entry_ui(
                        ui,
                        if saved.table.is_some() { icons::TABLE } else { icons::SEARCH },
                        &saved.name,
                        &saved.search.to_string(),
                        true,
                        false,
                    ) {
                        Some(Click::Open) => requests.place.open_saved(saved, context.zone),
                        Some(Click::Remove) => requests.writes.push(Write::RemoveSaved(saved.name.clone())),
                        None => {}
                    }
                },
            );
            list_ui(
                ui,
                "Stars and notes",
                "Select an event or a case, and give it a star or a note at the right",
                items.notes.len(),
                |ui, index| {
                    let note = &items.notes[index];
                    let text = if note.subject.is_some() {
                        note.text.clone()
                    } else {
                        format!("(no longer in the archive) {}", note.text)
                    };
                    let is_selected = note.subject.is_some() && note.subject == requests.place.selection;
                    match entry_ui(
                        ui,
                        if note.starred { icons::STAR } else { icons::NOTE },
                        &note.title,
                        &text,
                        true,
                        is_selected,
                    ) {
                        Some(Click::Open) => requests.place.select(note.subject),
                        Some(Click::Remove) => requests.writes.push(Write::RemoveNote(note.clone())),
                        None => {}
                    }
                },
            );
            list_ui(
                ui,
                "Earlier searches",
                "A search is listed here once you have stayed with it for a moment",
                items.history.len(),
                |ui, index| {
                    let (search, words) = (&items.history[index], items.history[index].to_string());
                    let (query, filters) = words.split_at(words.len().min(search.query.trim().len().max(1)));
                    if entry_ui(ui, icons::HISTORY, query, filters.trim_start_matches("; "), false, false).is_some() {
                        requests.place.search = SearchForm::of(search, context.zone);
                        context.show_results(&mut requests.place);
                    }
                },
            );
            if !items.history.is_empty() && ui.button("Clear the history").clicked() {
                requests.writes.push(Write::ClearHistory);
            }
        });
    }
}

fn list_ui(ui: &mut Ui, heading: &str, when_empty: &str, count: usize, row_ui: impl FnMut(&mut Ui, usize)) {
    title(ui, heading, 14.0);
    if count == 0 {
        weak(ui, when_empty);
    }
    ui.push_id(heading, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        visible_rows(ui, ROW_HEIGHT, count, row_ui);
    });
    ui.add_space(10.0);
}

fn entry_ui(ui: &mut Ui, icon: &str, name: &str, detail: &str, is_removable: bool, is_selected: bool) -> Option<Click> {
    let (palette, (id, whole)) = (palette(ui), ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT)));
    let (rect, end) = whole.split_left_right_at_x(whole.right() - 36.0);
    let response =
        row_at(ui, rect, id, &format!("Open {}: {}", one_line(name, 100), one_line(detail, 200)), is_selected);
    let mut line = Line::of(icon, regular(15.0), palette.subdued);
    line.push(8.0, name, bold(BODY), palette.strong).push(12.0, detail, regular(BODY), palette.subdued);
    line.paint(ui, rect.shrink2(vec2(6.0, 0.0)), Align::Min);
    if is_removable {
        let mut corner =
            ui.new_child(UiBuilder::new().max_rect(end).layout(egui::Layout::left_to_right(Align::Center)));
        let remover = icon_button(&mut corner, icons::REMOVE, &format!("Remove {}…", one_line(name, 100)), true);
        // Nothing brings it back, so it takes a second click.
        if egui::Popup::menu(&remover)
            .show(|ui| ui.button("Remove for good").clicked())
            .is_some_and(|asked| asked.inner)
        {
            return Some(Click::Remove);
        }
    }
    response.clicked().then_some(Click::Open)
}
