//! The hits as a table: one by one, or grouped and measured.

use std::sync::Arc;

use egui::{Align, Layout, ScrollArea, Sense, Ui, vec2};
use egui_extras::{Column, TableBuilder};

use super::found::{Found, SharedResults};
use super::inspector::brief;
use super::place::{Place, Selection, TableForm};
use super::{Scene, Wishes, archive_name};
use crate::expr::quote_name;
use crate::gui::app::Command;
use crate::gui::dialogs::Dialog;
use crate::gui::icons;
use crate::gui::jobs::{Latest, Pages};
use crate::gui::theme::{BODY, bold, mono, palette, regular};
use crate::gui::widgets::{Line, button, chip, error_ui, input, right_to_left, was_submitted, weak};
use crate::wording::counted;
use crate::{Result, Scale, Sort, Table, TableRequest, Value};

type Row = Vec<Value<'static>>;

const ROW_HEIGHT: f32 = 20.0;
/// More columns than this are left to the export: nobody reads them by scrolling.
const MOST_COLUMNS: usize = 120;

struct Loaded {
    table: Arc<Table>,
    is_grouped: bool,
    pages: Pages<Row>,
    /// For each column: its width, and whether it holds numbers.
    layout: Vec<(f32, bool)>,
}

#[derive(Default)]
pub(super) struct TableView {
    loaded: Latest<(SharedResults, TableRequest), Loaded>,
    typed: String,
}

fn load(results: &SharedResults, request: &TableRequest) -> Result<Loaded> {
    let table = results.0.table(request)?;
    let first = table.rows(0..Pages::<Row>::SIZE)?;
    let layout = table.columns().iter().enumerate().map(|(index, column)| {
        let cells = || first.iter().map(|row| &row[index]);
        let longest = cells().map(|cell| brief(cell, &crate::Zone::UTC).chars().count()).max().unwrap_or(0).min(48);
        let is_numeric = cells()
            .all(|cell| matches!(cell, Value::Null | Value::Integer(_) | Value::Decimal(_) | Value::Span(_)))
            && cells().any(|cell| !cell.is_null());
        ((longest + 2).max(column.name.chars().count() + 2) as f32 * 7.2 + 8.0, is_numeric)
    });
    Ok(Loaded {
        layout: layout.collect(),
        is_grouped: request.is_grouped(),
        pages: Pages::starting_with(first),
        table: table.into(),
    })
}

impl TableView {
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene<'_>, found: &Found, wishes: &mut Wishes<'_>) {
        let correlation = scene.focus.filter(|_| !wishes.place.table.of_events);
        ui.horizontal_wrapped(|ui| self.grouping_ui(ui, scene, found, correlation, &mut wishes.place.table));
        let TableForm { by, measures, sort, .. } = wishes.place.table.clone();
        let sort = sort.filter(|sort| by.contains(&sort.name) || measures.contains(&sort.name));
        let request =
            TableRequest { correlation: correlation.map(str::to_owned), by, measures, sort, columns: Vec::new() };
        self.loaded.ask(scene.jobs, &(found.results.clone(), request), || {
            |(results, request): (SharedResults, TableRequest), _: &_| load(&results, &request)
        });
        if let Some(error) = &self.loaded.error {
            return error_ui(ui, error);
        }
        let is_pending = self.loaded.is_pending();
        let Some(loaded) = &mut self.loaded.value else { return };
        ui.horizontal(|ui| {
            let (rows, hidden) = (
                counted(loaded.table.row_count() as u64, if loaded.is_grouped { "group" } else { "row" }),
                loaded.layout.len().saturating_sub(MOST_COLUMNS),
            );
            weak(
                ui,
                if hidden > 0 {
                    format!("{rows}; the export has {}", counted(hidden as u64, "more column"))
                } else {
                    rows
                },
            );
            if right_to_left(ui, |ui| ui.add_enabled_ui(!is_pending, |ui| button(ui, icons::EXPORT, "Export…")).inner)
                .clicked()
            {
                let folder = dirs::document_dir().or_else(dirs::home_dir).unwrap_or_default();
                let name = format!("{} {}.csv", archive_name(scene.archive), correlation.unwrap_or("events"))
                    .replace(['/', '\\', ':'], "-");
                wishes.commands.push(Command::Show(Dialog::export(loaded.table.clone(), folder.join(name))));
            }
        });
        loaded.pages.error.iter().for_each(|error| error_ui(ui, error));
        // Solid bars, or nothing would hint at the columns out of view.
        ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
        ScrollArea::horizontal().auto_shrink(false).show(ui, |ui| loaded.grid_ui(ui, scene, &mut wishes.place));
    }

    fn grouping_ui(
        &mut self,
        ui: &mut Ui,
        scene: &Scene<'_>,
        found: &Found,
        correlation: Option<&str>,
        form: &mut TableForm,
    ) {
        let metrics: Vec<_> = correlation.into_iter().flat_map(|correlation| found.levels_of(correlation)).collect();
        let attributes = || scene.info.attributes.iter().filter(|(_, uses)| !uses.kinds.contains(&"time"));
        let time = if correlation.is_some() { "start" } else { "time" };
        let groupings = || {
            let named = attributes()
                .map(|(name, _)| name)
                .chain(metrics.iter().filter(|levels| levels.scale == Scale::Share).map(|levels| &levels.name));
            let mut names: Vec<String> = named.map(|name| quote_name(name).into_owned()).collect();
            names.sort_by_key(|name| name.trim_matches('`').to_lowercase());
            let of_type = if correlation.is_some() { "last(type)" } else { "type" };
            names
                .into_iter()
                .chain([of_type.into()])
                .chain(["month", "week", "day", "weekday", "hour"].map(|bucket| format!("{bucket}({time})")))
                .collect()
        };
        if let Some(by) = self.menu_ui(ui, "Group by", groupings) {
            // One action gives a useful table: the count, and the mean of the first metrics.
            if form.measures.is_empty() {
                form.measures = ["count()".into()]
                    .into_iter()
                    .chain(metrics.iter().take(4).map(|levels| format!("avg({})", quote_name(&levels.name))))
                    .collect();
            }
            form.by.push(by);
        }
        let was_grouped = !form.by.is_empty();
        form.by.retain(|by| !chip(ui, by));
        if was_grouped && form.by.is_empty() {
            form.measures.clear();
        }
        let measures = || {
            let numeric = attributes()
                .filter(|(_, uses)| uses.kinds.contains(&"integer") || uses.kinds.contains(&"decimal"))
                .map(|(name, _)| name);
            let names = metrics.iter().map(|levels| &levels.name).chain(numeric.filter(|_| correlation.is_none()));
            let each = names.flat_map(|name| {
                ["avg", "median", "sum", "max"].map(|aggregate| format!("{aggregate}({})", quote_name(name)))
            });
            ["count()".into()].into_iter().chain(each).collect()
        };
        form.measures.extend(self.menu_ui(ui, "Measure", measures));
        form.measures.retain(|measure| !chip(ui, measure));
    }

    /// A menu of expressions, narrowed by typing. What is typed can also be taken as it is.
    fn menu_ui(&mut self, ui: &mut Ui, name: &str, choices: impl FnOnce() -> Vec<String>) -> Option<String> {
        let opener = button(ui, icons::ADD, name);
        if opener.clicked() {
            self.typed.clear();
        }
        let popup =
            egui::Popup::menu(&opener).close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
                let field = input(ui, &mut self.typed, "Expression", "Find, or type an expression", 260.0);
                let typed = self.typed.trim();
                let choices: Vec<String> = choices()
                    .into_iter()
                    .filter(|choice| choice.to_lowercase().contains(&typed.to_lowercase()))
                    .collect();
                let mut chosen = match choices.as_slice() {
                    _ if !was_submitted(ui, &field) || typed.is_empty() => None,
                    [only] => Some(only.clone()),
                    _ => Some(typed.to_owned()),
                };
                if !field.has_focus() {
                    field.request_focus();
                }
                ui.spacing_mut().item_spacing.y = 1.0;
                ScrollArea::vertical().max_height(340.0).show_rows(ui, 24.0, choices.len(), |ui, rows| {
                    chosen = chosen.take().or(choices[rows]
                        .iter()
                        .filter(|choice| ui.button(*choice).clicked())
                        .last()
                        .cloned());
                });
                if choices.is_empty() {
                    weak(ui, "Enter adds it as an expression");
                }
                chosen.inspect(|_| ui.close())
            });
        popup?.inner
    }
}

impl Loaded {
    fn grid_ui(&mut self, ui: &mut Ui, scene: &Scene<'_>, place: &mut Place) {
        let Self { table, is_grouped, pages, layout } = self;
        let (palette, columns) = (palette(ui), &table.columns()[..layout.len().min(MOST_COLUMNS)]);
        let side = |is_numeric: bool| if is_numeric { Align::Max } else { Align::Min };
        let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        ui.spacing_mut().item_spacing = vec2(8.0, 0.0);
        let builder = TableBuilder::new(ui)
            .id_salt(&names)
            .sense(Sense::CLICK)
            .striped(false)
            .resizable(true)
            .auto_shrink(false)
            .cell_layout(Layout::left_to_right(Align::Center));
        let builder = layout
            .iter()
            .take(MOST_COLUMNS)
            .fold(builder, |builder, (width, _)| builder.column(Column::initial(*width).at_least(40.0).clip(true)));
        let sort = if *is_grouped { &mut place.table.sort } else { &mut place.search.sort };
        let header = builder.header(24.0, |mut header| {
            for (name, (_, is_numeric)) in names.iter().zip(&*layout) {
                let own = sort.as_ref().filter(|sort| sort.name == *name).map(|sort| sort.descending);
                let (_, response) = header.col(|ui| {
                    let mut line = Line::of(name, bold(12.0), palette.strong);
                    line.push(
                        3.0,
                        own.map_or("", |descending| if descending { icons::DOWN } else { icons::UP }),
                        regular(12.0),
                        palette.link,
                    );
                    line.paint(ui, ui.max_rect(), side(*is_numeric));
                    ui.painter().hline(
                        ui.max_rect().x_range().expand(8.0),
                        ui.max_rect().bottom() - 0.5,
                        (1.0, palette.divider),
                    );
                });
                let can_sort = *is_grouped
                    || (*name != "id" && scene.info.correlations.iter().all(|(correlation, _)| correlation != name));
                response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::ColumnHeader, true, name));
                if response.clicked() && can_sort {
                    *sort = Some(Sort {
                        name: (*name).to_owned(),
                        descending: own.map_or(*is_numeric, |descending| !descending),
                    });
                }
            }
        });
        header.body(|body| {
            body.rows(ROW_HEIGHT, table.row_count(), |mut row| {
                let index = row.index();
                let selection = table
                    .instance_at(index)
                    .map(Selection::Instance)
                    .or_else(|| table.event_at(index).map(Selection::Event));
                row.set_selected(selection.is_some() && selection == place.selection);
                let fetch = || {
                    let table = table.clone();
                    move |first: usize| table.rows(first..first + Pages::<Row>::SIZE)
                };
                let Some(cells) = pages.row(scene.jobs, index, fetch) else { return };
                for ((cell, column), (_, is_numeric)) in cells.iter().zip(columns).zip(&*layout) {
                    let text = if matches!(cell, Value::Text(_) | Value::List(_)) {
                        brief(cell, scene.zone)
                    } else {
                        column.scale.show(cell, scene.zone)
                    };
                    let (font, colour) = (
                        if cell.as_time().is_some() { mono() } else { regular(BODY) },
                        if cell.is_null() { palette.subdued } else { palette.text },
                    );
                    let (_, response) =
                        row.col(|ui| _ = Line::of(&text, font, colour).paint(ui, ui.max_rect(), side(*is_numeric)));
                    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Cell, true, &text));
                    if text.len() > 24 {
                        response.on_hover_text(text);
                    }
                }
                if row.response().clicked() && selection.is_some() {
                    place.selection = selection;
                }
            });
        });
    }
}
