//! The row above the centre: which view, and what it is about.

use egui::{Button, RichText, Ui};

use super::place::{SearchForm, View};
use super::{Scene, Wishes};
use crate::Sort;
use crate::gui::icons;
use crate::gui::theme::palette;
use crate::gui::widgets::{drop_down, icon_button, right_to_left, weak};

/// In less width, the tabs would run under the controls at the right.
const ROOM_FOR_NAMES: f32 = 540.0;

pub(super) fn toolbar_ui(ui: &mut Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
    let place = &mut wishes.place;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let has_room = ui.available_width() > ROOM_FOR_NAMES;
        for (view, icon, name) in [
            (View::Hits, icons::LIST, "Hits"),
            (View::Metrics, icons::CHART, "Metrics"),
            (View::Table, icons::TABLE, "Table"),
            (View::Model, icons::BRIDGE, "Model"),
        ] {
            let colour = if place.view == view { palette(ui).strong } else { palette(ui).subdued };
            let is_named = has_room || place.view == view;
            let label = RichText::new(if is_named { format!("{icon}  {name}") } else { icon.into() }).color(colour);
            let tab = ui.add(Button::selectable(place.view == view, label)).accessible_name(name);
            let tab = if is_named { tab } else { tab.on_hover_text(name) };
            if tab.clicked() {
                place.view = view;
            }
        }
        right_to_left(ui, |ui| {
            let can_narrow =
                place.search != SearchForm::default() && scene.found.is_some_and(|found| found.totals.sum() > 0);
            if icon_button(ui, icons::SCOPE, "Search within these hits", can_narrow).clicked() {
                let scope = std::mem::take(&mut place.search);
                place.search = SearchForm {
                    ranks: scope.ranks.clone(),
                    correlations: scope.correlations.clone(),
                    sort: scope.sort.clone(),
                    within: Some(scope.into()),
                    ..SearchForm::default()
                };
                ui.memory_mut(|memory| memory.request_focus(egui::Id::unique("query")));
            }
            match place.view {
                View::Hits => sort_ui(ui, scene, &mut place.search.sort),
                View::Metrics if scene.focus.is_some() => focus_ui(ui, scene, &mut place.focus, None),
                View::Metrics | View::Model => {}
                View::Table => focus_ui(ui, scene, &mut place.focus, Some(&mut place.table.of_events)),
            }
        });
    });
    ui.add_space(2.0);
}

fn sort_ui(ui: &mut Ui, scene: &Scene<'_>, sort: &mut Option<Sort>) {
    if let Some(Sort { descending, .. }) = sort {
        let (icon, name) =
            if *descending { (icons::SORT_DOWN, "Largest first") } else { (icons::SORT_UP, "Smallest first") };
        *descending ^= icon_button(ui, icon, name, true).clicked();
    }
    let metrics = scene
        .found
        .zip(scene.focus)
        .into_iter()
        .flat_map(|(found, focus)| found.levels_of(focus))
        .map(|levels| levels.name.as_str());
    let current = sort.as_ref().map_or("relevance", |sort| &sort.name).to_owned();
    drop_down(ui, "Sort", &format!("By {current}"), |ui| {
        ui.selectable_value(sort, None, "relevance");
        for name in ["time"].into_iter().chain(metrics) {
            if ui.selectable_label(current == name, name).clicked() {
                *sort = Some(Sort { name: name.to_owned(), descending: true });
            }
        }
    });
}

/// Chooses among the correlations that were searched, and for a table also the events.
fn focus_ui(ui: &mut Ui, scene: &Scene<'_>, focus: &mut Option<String>, mut of_events: Option<&mut bool>) {
    let current = scene.focus.filter(|_| of_events.as_deref() != Some(&true));
    drop_down(ui, "Correlation", current.unwrap_or("Events"), |ui| {
        let searched = scene
            .info
            .correlations
            .iter()
            .rev()
            .filter(|(name, _)| scene.found.is_some_and(|found| found.levels_of(name).next().is_some()));
        for choice in searched.map(|(name, _)| Some(name.as_str())).chain(of_events.is_some().then_some(None)) {
            if ui.selectable_label(current == choice, choice.unwrap_or("Events")).clicked() {
                *focus = choice.map(str::to_owned);
                of_events.iter_mut().for_each(|of_events| **of_events = choice.is_none());
            }
        }
    });

    if ui.available_width() > 30.0 {
        weak(ui, "Of");
    }
}
