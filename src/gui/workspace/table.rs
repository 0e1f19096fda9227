//! The hits as a table: one by one with chosen columns, or grouped, measured and pivoted.

use egui::Ui;

use super::found::Found;
use super::grid::Grid;
use super::place::Place;
use super::{Scene, Wishes};
use crate::expr::quote_name;
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::menu::Menu;
use crate::gui::widgets::{busy_ui, button, caveat_ui, chip, error_ui, right_to_left, weak};
use crate::{Results, TableRequest};

const FIRST_MEASURES: usize = 4;

#[derive(Default)]
pub(super) struct TableView {
    /// The answer also tells whether it is grouped.
    grid: Latest<(Shared<Results>, TableRequest), (Grid, bool)>,
}

/// The table that the place shows. The form remembers more: its columns while it is grouped, and the reverse.
pub(super) fn request(scene: &Scene<'_>, place: &Place) -> TableRequest {
    let (form, correlation) = (place.table.clone(), scene.focus.map(str::to_owned));
    match form.is_grouped() {
        true => TableRequest { correlation, columns: Vec::new(), ..form },
        false => TableRequest { correlation, columns: form.columns, ..TableRequest::default() },
    }
}

/// One action gives a useful table: the count, the mean of the first metrics, and totals.
pub(super) fn group_by(scene: &Scene<'_>, form: &mut TableRequest, by: String) {
    if form.measures.is_empty() {
        let means = scene.levels().take(FIRST_MEASURES).map(|levels| format!("avg({})", quote_name(&levels.name)));
        (form.measures, form.totals) = (["count()".into()].into_iter().chain(means).collect(), true);
    }
    add(&mut form.by, Some(by));
}

fn add(list: &mut Vec<String>, item: Option<String>) {
    list.extend(item.filter(|item| !list.contains(item)));
}

impl TableView {
    /// Groups keep their places, and single hits do not.
    pub fn is_scrolled(&self) -> bool {
        self.grid.value.as_ref().is_some_and(|(grid, is_grouped)| grid.is_scrolled && !is_grouped)
    }

    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene<'_>, found: &Found, wishes: &mut Wishes<'_>) {
        ui.horizontal_wrapped(|ui| form_ui(ui, scene, &mut wishes.place.table));
        self.grid.ask(scene.jobs, &(found.results.clone(), request(scene, &wishes.place)), || {
            |(results, request): (Shared<Results>, TableRequest), _: &_| {
                Ok((Grid::new(results.table(&request)?)?, request.is_grouped()))
            }
        });
        if let Some(error) = &self.grid.error {
            return error_ui(ui, error);
        }
        let is_pending = self.grid.is_pending();
        let Some((grid, is_grouped)) = &mut self.grid.value else { return busy_ui(ui, is_pending) };
        ui.horizontal(|ui| {
            weak(ui, grid.size_text(if *is_grouped { "group" } else { "row" }));
            if *is_grouped {
                options_ui(ui, &mut wishes.place.table);
            }
            busy_ui(ui, is_pending);
            right_to_left(ui, |ui| {
                ui.add_enabled_ui(!is_pending, |ui| grid.buttons_ui(ui, scene, scene.focus.unwrap_or("events"), wishes))
            });
        });
        grid.table.caveats().iter().for_each(|caveat| caveat_ui(ui, caveat));
        let place = &mut wishes.place;
        let sort = if *is_grouped { place.table.sort.clone() } else { place.search.sort.clone() };
        match grid.ui(ui, scene, sort.as_ref(), place) {
            Some(sort) if *is_grouped => place.table.sort = Some(sort),
            // Ids and keys are no expressions, and have no order to sort by.
            Some(sort) if sort.name != "id" && scene.info.correlations.iter().all(|(name, _)| *name != sort.name) => {
                place.search.sort = Some(sort)
            }
            _ => {}
        }
    }
}

fn form_ui(ui: &mut Ui, scene: &Scene<'_>, form: &mut TableRequest) {
    let before = form.clone();
    let menu = |ui: &mut Ui, name: &str, choices: &dyn Fn() -> Vec<String>| {
        Menu::OF_EXPRESSIONS.ui(&button(ui, icons::ADD, name), choices)
    };
    menu(ui, "Group by", &|| scene.categories()).into_iter().for_each(|by| group_by(scene, form, by));
    form.by.retain(|by| !chip(ui, by));
    if !before.by.is_empty() && form.by.is_empty() && form.pivot.is_none() {
        form.measures.clear();
    }
    add(&mut form.measures, menu(ui, "Measure", &|| scene.measures()));
    form.measures.retain(|measure| !chip(ui, measure));
    if form.is_grouped() {
        form.pivot = menu(ui, "Pivot", &|| scene.categories()).or(form.pivot.take());
        form.pivot.take_if(|pivot| chip(ui, pivot));
    } else {
        add(&mut form.columns, menu(ui, "Column", &|| scene.columns()));
        form.columns.retain(|column| !chip(ui, column));
    }
    // The column that the groups were sorted by may be gone.
    if *form != before {
        form.sort.take_if(|sort| {
            !form.by.contains(&sort.name) && (form.pivot.is_some() || !form.measures.contains(&sort.name))
        });
    }
}

fn options_ui(ui: &mut Ui, form: &mut TableRequest) {
    ui.add_space(8.0);
    let options = [
        (&mut form.totals, "Totals", "All hits together, in a last row"),
        (&mut form.overall, "Overall", "Beside each figure, the same one for the whole correlation"),
        (&mut form.rests_on, "Rests on", "Beside each figure, how many hits have a value for it"),
    ];
    for (is_on, name, meaning) in options {
        if ui.checkbox(is_on, name).on_hover_text(meaning).changed() && !*is_on {
            form.sort.take_if(|sort| !form.by.contains(&sort.name) && !form.measures.contains(&sort.name));
        }
    }
}
