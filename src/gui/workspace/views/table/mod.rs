//! What was found as a table: one by one with chosen columns, or grouped, measured and pivoted.

mod column_editor;
mod columns;

use egui::Ui;

use self::column_editor::ColumnEditor;
use self::columns::{ColumnKind, group_by};
use crate::expr::quote_name;
use crate::gui::chip::chip_parts;
use crate::gui::command::Command;
use crate::gui::icons;
use crate::gui::jobs::{Job, Latest, Shared, finished};
use crate::gui::menu::{Choice, Menu};
use crate::gui::status_bar::Status;
use crate::gui::widgets::{busy_ui, button, caveat_ui, error_ui, right_to_left, weak};
use crate::gui::workspace::components::grid::Grid;
use crate::gui::workspace::frame::palette::PaletteEntries;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::view::{Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::{Question, Results, Sort, TableRequest};

/// Marks the choices of "Group by" whose limits the library has yet to propose.
const IN_BANDS: &str = " in bands";

#[derive(Default)]
pub(crate) struct TableView {
    /// With the request that it answers.
    grid: Latest<(Shared<Results>, TableRequest), (Grid, TableRequest)>,
    editor: Option<ColumnEditor>,
    bands: Option<Job<String>>,
}

/// The table that is shown. The form remembers more: its columns while it is grouped, and the reverse.
fn request(context: &ViewContext<'_>, form: &TableRequest) -> TableRequest {
    match form.is_grouped() {
        // The usual columns would have `duration` beside `elapsed`.
        false if form.columns.is_empty() && context.focus.is_some() && context.info.has_end_times => {
            let metrics =
                context.info.metrics.iter().filter(|metric| Some(metric.correlation.as_str()) == context.focus);
            let names =
                ["events", "start", "end", "elapsed"].into_iter().chain(metrics.map(|metric| metric.name.as_str()));
            let columns = names.map(|name| quote_name(name).into_owned()).collect();
            TableRequest { columns, with_keys: true, ..TableRequest::default() }
        }
        true => TableRequest { columns: Vec::new(), with_keys: false, ..form.clone() },
        false => TableRequest { columns: form.columns.clone(), with_keys: form.with_keys, ..TableRequest::default() },
    }
}

impl View for TableView {
    type State = TableRequest;

    const INFO: ViewInfo = ViewInfo { has_timeline: true, ..ViewInfo::new("Table", icons::TABLE, Topic::HowMuch) };

    fn question(context: &ViewContext<'_>, form: &Self::State) -> Option<Question> {
        Some(Question::Table(request(context, form)))
    }

    fn state_of(question: &Question, _: &mut Place) -> Option<Self::State> {
        let Question::Table(table) = question else { return None };
        Some(TableRequest { correlation: None, ..table.clone() })
    }

    fn commands<'a>(context: &'a ViewContext<'a>, entries: &mut PaletteEntries<'a>) {
        for name in context.some_attributes() {
            entries.open::<Self>(format!("Group by {name}"), |form| group_by(context, form, quote_name(name).into()));
        }
    }

    /// Groups keep their places, and single rows do not.
    fn is_being_read(&self) -> bool {
        self.grid.value.as_ref().is_some_and(|(grid, shown)| grid.is_scrolled && !shown.is_grouped())
    }

    fn has_fault(&self) -> bool {
        self.grid.error.is_some()
    }

    fn wants_escape(&self) -> bool {
        self.editor.is_some()
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, form: &mut Self::State, requests: &mut ViewRequests<'_>) {
        let Some(found) = context.found else { return };
        match finished(&mut self.bands) {
            Some(Ok(bands)) => group_by(context, form, bands),
            Some(Err(error)) => requests.commands.push(Command::Say(Status::Failed(error))),
            None => {}
        }
        let before = form.clone();
        ui.horizontal_wrapped(|ui| self.form_ui(ui, context, form));
        self.editor.take_if(|editor| !editor.ui(ui, context, form, requests));
        columns::settle(context, &before, form);

        let asked = TableRequest { correlation: context.focus.map(str::to_owned), ..request(context, form) };
        self.grid.ask(context.jobs, &(found.results.clone(), asked), || {
            |(results, request): (Shared<Results>, TableRequest), _: &_| {
                Ok((Grid::new(results.table(&request)?)?.with_heading_menus(), request))
            }
        });
        if let Some(error) = &self.grid.error {
            error_ui(ui, error);
            // The last table that could be made stays, so that a half-typed formula does not empty the view.
            ui.disable();
        }
        self.grid_ui(ui, context, form, requests);
    }
}

impl TableView {
    fn form_ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, form: &mut TableRequest) {
        let menu = |ui: &mut Ui, name: &str, choices: &dyn Fn() -> Vec<Choice>| {
            Menu::OF_EXPRESSIONS.ui(&button(ui, icons::ADD, name), choices)
        };
        let banded = || context.amounts().into_iter().map(|number| number + IN_BANDS);
        let groupings = || context.groupings().into_iter().chain(banded().map(Choice::from)).collect();
        if let Some(by) = menu(ui, "Group by", &groupings) {
            match (by.strip_suffix(IN_BANDS).filter(|_| banded().any(|known| known == by)), context.found) {
                (Some(number), Some(found)) => {
                    let (results, focus) = (found.results.clone(), context.focus.map(str::to_owned));
                    let number = number.to_owned();
                    self.bands = Some(context.jobs.start(move |_| results.bands_of(focus.as_deref(), &number)));
                }
                _ => group_by(context, form, by),
            }
        }
        self.chips_ui(ui, context, form, ColumnKind::Group);
        menu(ui, "Measure", &|| context.measures()).into_iter().for_each(|text| ColumnKind::Measure.add(form, text));
        self.chips_ui(ui, context, form, ColumnKind::Measure);
        if form.is_grouped() {
            form.pivot = menu(ui, "Pivot", &|| context.groupings()).or(form.pivot.take());
            return self.chips_ui(ui, context, form, ColumnKind::Pivot);
        }
        if let Some(column) = menu(ui, "Column", &|| context.columns()) {
            self.choose_shown_columns(form);
            ColumnKind::Single.add(form, column);
            self.grid.value.iter().for_each(|(grid, _)| grid.show_last_column(ui));
        }
        if !form.columns.is_empty() && ui.button("Usual columns").clicked() {
            form.columns.clear();
        }
        // Single columns are edited at their headings, and a table with a fault has none.
        if self.grid.error.is_some() && self.editor.is_none() {
            self.chips_ui(ui, context, form, ColumnKind::Single);
        }
    }

    fn chips_ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, form: &mut TableRequest, kind: ColumnKind) {
        for (index, text) in kind.texts(form).to_vec().iter().enumerate() {
            let (expression, name) = context.archive.split_name(text);
            let (body, cross) = chip_parts(ui, (kind, index), name.unwrap_or(expression));
            if body.clicked() {
                self.editor = Some(ColumnEditor::new(context, kind, index, text, body.rect.left_bottom()));
            }
            if cross.clicked() {
                kind.remove(form, index);
                self.editor = None;
            }
        }
    }

    /// Makes the usual columns chosen ones, so that a change to one leaves the others.
    fn choose_shown_columns(&self, form: &mut TableRequest) {
        let shown = self.grid.value.as_ref().filter(|(_, shown)| !shown.is_grouped() && self.grid.current().is_some());
        if let Some((Grid { table, .. }, _)) = shown.filter(|_| form.columns.is_empty()) {
            let names = table.columns()[table.key_columns()..].iter().map(|column| quote_name(&column.name).into());
            (form.columns, form.with_keys) = (names.collect(), true);
        }
    }

    fn grid_ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        form: &mut TableRequest,
        requests: &mut ViewRequests<'_>,
    ) {
        let is_pending = self.grid.is_pending() || self.bands.is_some();
        let Some((grid, shown)) = &mut self.grid.value else { return busy_ui(ui, is_pending) };
        ui.horizontal(|ui| {
            weak(ui, grid.size_text(if shown.is_grouped() { "group" } else { "row" }));
            if shown.is_grouped() {
                options_ui(ui, context, form);
            }
            busy_ui(ui, is_pending);
            right_to_left(ui, |ui| {
                ui.add_enabled_ui(!is_pending, |ui| grid.buttons_ui(ui, context, &context.noun().many, requests))
            });
        });
        grid.table.caveats().iter().for_each(|caveat| caveat_ui(ui, caveat));
        let (place, table) = (&mut requests.place, grid.table.clone());
        if shown.is_grouped() {
            form.sort = grid.ui(ui, context, form.sort.as_ref(), place).or(form.sort.take());
        } else {
            // The search orders single rows, and knows their columns by expression. Keys have no order.
            let sortable = columns::sortable(context, &table, shown);
            let own = place.search.sort.as_ref().and_then(|sort| {
                let (heading, _) = sortable.iter().find(|(_, expression)| *expression == sort.name)?;
                Some(Sort { name: heading.clone(), ..*sort })
            });
            if let Some(sort) = grid.ui(ui, context, own.as_ref(), place)
                && let Some((_, expression)) = sortable.iter().find(|(heading, _)| *heading == sort.name)
            {
                place.search.sort = Some(Sort { name: expression.clone(), ..sort });
            }
        }
        let opened =
            grid.opened_heading.take().and_then(|(column, at)| Some((columns::behind(&table, shown, column)?, at)));
        if let Some(((kind, index), at)) = opened {
            if kind == ColumnKind::Single {
                self.choose_shown_columns(form);
            }
            self.editor = kind.texts(form).get(index).map(|text| ColumnEditor::new(context, kind, index, text, at));
        }
    }
}

fn options_ui(ui: &mut Ui, context: &ViewContext<'_>, form: &mut TableRequest) {
    ui.add_space(8.0);
    let (before, many) = (form.clone(), context.noun().many);
    let options = [
        (&mut form.totals, "Totals", format!("All these {many} together, in a last row")),
        (&mut form.overall, "Overall", format!("Beside each figure, the same one for all {many} in the archive")),
        (&mut form.rests_on, "With a value", format!("Beside each figure, how many {many} have a value for it")),
    ];
    for (is_on, name, meaning) in options {
        ui.checkbox(is_on, name).on_hover_text(meaning);
    }
    columns::settle(context, &before, form);
}
