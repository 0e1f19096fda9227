//! The row above the centre: which view, which hits it is about, and what to do with them.

use egui::{Button, Popup, PopupCloseBehavior, RichText, Ui};

use super::keeper::Write;
use super::place::{Focus, SearchForm, View};
use super::{Scene, Wishes};
use crate::gui::command::Command;
use crate::gui::icons;
use crate::gui::status_bar::Status;
use crate::gui::theme::palette;
use crate::gui::widgets::{
    drop_down, icon_button, input, one_line, primary_button, right_to_left, warning_ui, was_submitted, weak,
};
use crate::wording::grouped;
use crate::{Saved, TableRequest};

/// With less width than each of these, the tabs lose their icons, and then their names.
const ROOM_FOR_BOTH: f32 = 1320.0;
const ROOM_FOR_NAMES: f32 = 850.0;

pub(super) fn toolbar_ui(ui: &mut Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        let width = ui.available_width();
        for (view, icon, name, key) in View::ALL {
            let is_open = wishes.place.view == view;
            let mut label = match width {
                ROOM_FOR_BOTH.. => format!("{icon}  {name}"),
                ROOM_FOR_NAMES.. => name.to_owned(),
                _ if is_open => format!("{icon}  {name}"),
                _ => icon.to_owned(),
            };
            if view == View::Alerts && scene.info.raised_alerts > 0 {
                label += &format!(" {}", grouped(scene.info.raised_alerts));
            }
            let label = RichText::new(label).color(if is_open { palette(ui).strong } else { palette(ui).subdued });
            if ui
                .add(Button::selectable(is_open, label))
                .accessible_name(name)
                .on_hover_text(format!("{name} (Alt+{})", key.name()))
                .clicked()
            {
                wishes.place.view = view;
            }
        }
        if wishes.place.view.is_about_hits() {
            right_to_left(ui, |ui| actions_ui(ui, scene, wishes));
        }
    });
}

fn actions_ui(ui: &mut Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
    let has_hits = scene.found.is_some_and(|found| found.totals.sum() > 0);
    if icon_button(ui, icons::EXPORT, "Export events…", has_hits).clicked() {
        scene.export_events().into_iter().for_each(|dialog| wishes.show(dialog));
    }
    save_ui(ui, scene, wishes);
    if icon_button(
        ui,
        icons::SCOPE,
        "Search within these hits",
        has_hits && wishes.place.search != SearchForm::default(),
    )
    .clicked()
    {
        wishes.place.search.search_within();
        wishes.focuses_search = true;
    }
    let Some(found) = scene.found.filter(|_| !scene.info.correlations.is_empty()) else { return };
    ui.add_space(6.0);
    drop_down(
        ui,
        "Correlation",
        &one_line(scene.focus.unwrap_or("Events"), (((ui.available_width() - 50.0) / 8.0) as usize).clamp(4, 24)),
        |ui| {
            let choices = scene.info.correlations.iter().rev().map(|(name, _)| Some(name.as_str())).chain([None]);
            for choice in choices.filter(|choice| found.has_searched(*choice)) {
                let hits = choice.map_or(found.totals.rank1, |name| found.results.total_in(name));
                let button = Button::selectable(scene.focus == choice, choice.unwrap_or("Events"))
                    .shortcut_text(grouped(hits as u64));
                if ui
                    .add_enabled(hits > 0, button)
                    .accessible_name(format!("Of {}", choice.unwrap_or("events")))
                    .clicked()
                {
                    wishes.place.focus = choice.map_or(Focus::Events, |name| Focus::Correlation(name.to_owned()));
                }
            }
        },
    );
    if ui.available_width() > 30.0 {
        ui.add_space(4.0);
        weak(ui, "Of");
    }
}

/// From the table it saves a report, and from anywhere else a search.
fn save_ui(ui: &mut Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
    let is_report = wishes.place.view == View::Table;
    let opener = icon_button(
        ui,
        icons::SAVED,
        if is_report { "Save this report…" } else { "Save this search…" },
        scene.found.is_some(),
    );
    let id = opener.id.with("name");
    let mut name: String = ui.data(|data| data.get_temp(id)).filter(|_| !opener.clicked()).unwrap_or_default();
    Popup::menu(&opener).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        let field = input(ui, &mut name, "Name to save under", "Name", 240.0);
        let is_submitted = was_submitted(ui, &field);
        if !field.has_focus() {
            field.request_focus();
        }
        if scene.kept.saved.iter().any(|saved| saved.name == name.trim()) {
            warning_ui(ui, "this replaces the one of that name");
        }
        let is_pressed = ui.horizontal(|ui| primary_button(ui, "Save")).inner.clicked() || is_submitted;
        if let Some(found) = scene.found.filter(|_| is_pressed && !name.trim().is_empty()) {
            let table: Option<TableRequest> = is_report.then(|| super::table::request(scene, &wishes.place));
            wishes
                .writes
                .push(Write::Save(Saved { name: name.trim().to_owned(), search: found.search.clone(), table }.into()));
            wishes.commands.push(Command::Say(Status::Done(format!("Saved as {}", name.trim()))));
            ui.close();
        }
    });
    ui.data_mut(|data| data.insert_temp(id, name));
}
