//! Any table on screen: a fixed header, and only the rows in view.

use std::sync::Arc;

use egui::{Align, Layout, Pos2, ScrollArea, Sense, Ui, vec2};
use egui_extras::{Column, TableBuilder, TableRow};

use crate::gui::command::{Command, Export};
use crate::gui::icons;
use crate::gui::jobs::Pages;
use crate::gui::theme::{BODY, bold, mono, palette, regular};
use crate::gui::widgets::{Line, button, error_ui, icon_button, row_at};
use crate::gui::workspace::inspector::brief;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::counted;
use crate::{Result, Scale, Sort, Table, Value, Zone};

type Row = Vec<Value<'static>>;

const ROW_HEIGHT: f32 = 22.0;
/// In characters. Only the last column can be wider, where there is room to spare.
const WIDEST_CELL: usize = 48;
const MENU_WIDTH: f32 = 18.0;
/// More columns than this are left to the export: nobody reads them by scrolling.
const MOST_COLUMNS: usize = 120;

pub(crate) struct Grid {
    pub table: Arc<Table>,
    pages: Pages<Row>,
    /// For each column that is shown: its width, and the side to which its cells keep.
    layout: Vec<(f32, Align)>,
    /// The row that was clicked last, if rows are picked rather than opened.
    picked: Option<Option<usize>>,
    pub is_scrolled: bool,
    has_heading_menus: bool,
    /// The column whose menu was asked for, and where that belongs.
    pub opened_heading: Option<(usize, Pos2)>,
}

fn width_of(characters: usize) -> f32 {
    (characters + 2) as f32 * 7.2 + 8.0
}

fn text_of(cell: &Value<'_>, scale: &Scale, zone: &Zone) -> String {
    if matches!(cell, Value::Text(_) | Value::List(_)) { brief(cell, zone) } else { scale.show_neatly(cell, zone) }
}

impl Grid {
    /// Reads the first rows, so it belongs in a job.
    pub fn new(table: Table) -> Result<Self> {
        let first = table.rows(0..Pages::<Row>::SIZE)?;
        let layout = table.columns().iter().take(MOST_COLUMNS).enumerate().map(|(index, column)| {
            let cells = || first.iter().map(|row| &row[index]).filter(|cell| !cell.is_null());
            let longest = cells()
                .map(|cell| text_of(cell, &column.scale, &Zone::UTC).chars().count())
                .max()
                .unwrap_or(0)
                .min(WIDEST_CELL);
            let is_numeric = cells().all(Value::is_figure) && cells().next().is_some();
            (width_of(longest.max(column.name.chars().count())), if is_numeric { Align::Max } else { Align::Min })
        });
        Ok(Self {
            layout: layout.collect(),
            pages: Pages::starting_with(first),
            table: table.into(),
            picked: None,
            is_scrolled: false,
            has_heading_menus: false,
            opened_heading: None,
        })
    }

    pub fn with_heading_menus(mut self) -> Self {
        let headings = self.layout.iter_mut().zip(self.table.columns());
        for ((width, _), column) in headings {
            *width = width.max(width_of(column.name.chars().count()) + MENU_WIDTH);
        }
        Self { has_heading_menus: true, ..self }
    }

    /// The next table with other columns scrolls to its last, which would else be added out of sight.
    pub fn show_last_column(&self, ui: &Ui) {
        ui.data_mut(|data| data.insert_temp(egui::Id::unique("last column"), Arc::as_ptr(&self.table) as usize));
    }

    /// `4 groups`, and the columns that only the export has.
    pub fn size_text(&self, noun: &str) -> String {
        let rows = self.table.row_count();
        let rows = counted((rows - usize::from(self.table.is_total(rows.saturating_sub(1)))) as u64, noun);
        match self.table.columns().len() - self.layout.len() {
            0 => rows,
            hidden => format!("{rows}; the export has {}", counted(hidden as u64, "more column")),
        }
    }

    /// For a layout from right to left. `what` goes into the name of the file.
    pub fn buttons_ui(&self, ui: &mut Ui, context: &ViewContext<'_>, what: &str, requests: &mut ViewRequests<'_>) {
        if button(ui, icons::EXPORT, "Export…").clicked() {
            let [rows, columns] = [(self.table.row_count(), "row"), (self.table.columns().len(), "column")]
                .map(|(count, noun)| counted(count as u64, noun));
            requests.show(context.export(
                what,
                Export::Table(self.table.clone()),
                format!("{rows} and {columns}, with exact values"),
            ));
        }
        if icon_button(ui, icons::COPY, "Copy the table", true).clicked() {
            requests.commands.push(Command::Copy(self.table.clone()));
        }
    }

    /// Returns the order that a click on a heading asks for.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        sort: Option<&Sort>,
        place: &mut Place,
    ) -> Option<Sort> {
        self.pages.error.iter().for_each(|error| error_ui(ui, error));
        // Solid bars, or nothing would hint at the columns out of view.
        ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
        let mut asked = None;
        let (id, own) = (egui::Id::unique("last column"), Arc::as_ptr(&self.table) as usize);
        let shows_last = ui.data(|data| data.get_temp::<usize>(id)).is_some_and(|earlier| earlier != own);
        let spare = ui.available_width() - self.layout.iter().map(|(width, _)| width + 8.0).sum::<f32>() - 24.0;
        if let Some((width, _)) = self.layout.last_mut().filter(|(width, _)| *width >= width_of(WIDEST_CELL)) {
            *width += spare.max(0.0);
        }
        let mut area = ScrollArea::horizontal().auto_shrink(false);
        if shows_last {
            ui.data_mut(|data| data.remove::<usize>(id));
            area = area.horizontal_scroll_offset(
                self.layout.iter().map(|(width, _)| width + 8.0).sum::<f32>() - ui.available_width() + 24.0,
            );
        }
        area.show(ui, |ui| {
            ui.spacing_mut().item_spacing = vec2(8.0, 0.0);
            let names: Vec<&str> = self.table.columns().iter().map(|column| column.name.as_str()).collect();
            let builder = TableBuilder::new(ui)
                // A column that began empty gets its width anew once it holds long values.
                .id_salt((&names, self.layout.iter().map(|(width, _)| *width > 120.0).collect::<Vec<_>>()))
                .min_scrolled_height(0.0)
                .sense(Sense::CLICK)
                .striped(false)
                .resizable(true)
                .auto_shrink(false)
                .cell_layout(Layout::left_to_right(Align::Center));
            let builder = self
                .layout
                .iter()
                .fold(builder, |builder, (width, _)| builder.column(Column::initial(*width).at_least(40.0).clip(true)));
            let header = builder.header(26.0, |header| asked = self.header_ui(header, sort));
            let shown = header
                .body(|body| body.rows(ROW_HEIGHT, self.table.row_count(), |row| self.row_ui(row, context, place)));
            self.is_scrolled = shown.state.clamped_offset().y > 0.0;
        });
        asked
    }

    /// For rows that have no event or instance of their own. Returns the one that is clicked.
    pub fn picking_ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        picked: Option<usize>,
        place: &mut Place,
    ) -> Option<usize> {
        self.picked = Some(picked);
        self.ui(ui, context, None, place);
        self.picked.take().flatten().filter(|row| Some(*row) != picked)
    }

    fn header_ui(&mut self, mut header: TableRow<'_, '_>, sort: Option<&Sort>) -> Option<Sort> {
        let mut asked = None;
        for (index, (column, &(_, side))) in self.table.columns().iter().zip(&self.layout).enumerate() {
            let (has_menu, mut opens) = (self.has_heading_menus && index >= self.table.key_columns(), false);
            let own = sort.filter(|sort| sort.name == column.name).map(|sort| sort.descending);
            let (_, response) = header.col(|ui| {
                let (palette, rect) = (palette(ui), ui.max_rect());
                let mut line = Line::of(&column.name, bold(12.0), palette.strong);
                line.push(
                    3.0,
                    own.map_or("", |descending| if descending { icons::DOWN } else { icons::UP }),
                    regular(12.0),
                    palette.link,
                );
                // The button keeps to the side away from the cells, so that the heading stands above them.
                let [name, menu] = match (has_menu, side) {
                    (false, _) => [rect, rect],
                    (true, Align::Max) => {
                        [rect.with_min_x(rect.left() + MENU_WIDTH), rect.with_max_x(rect.left() + MENU_WIDTH)]
                    }
                    (true, _) => {
                        [rect.with_max_x(rect.right() - MENU_WIDTH), rect.with_min_x(rect.right() - MENU_WIDTH)]
                    }
                };
                let rest = line.paint(ui, name, side);
                if has_menu {
                    let beside = if side == Align::Max {
                        rest.right() + 6.0 - menu.right()
                    } else {
                        rest.left() - 6.0 - menu.left()
                    };
                    let menu = menu
                        .translate(vec2(if side == Align::Max { beside.max(0.0) } else { beside.min(0.0) }, 0.0))
                        .shrink2(vec2(0.0, 4.0));
                    let opener = row_at(
                        ui,
                        menu,
                        ui.scope_id().with(("menu", index)),
                        &format!("Edit column {}", column.name),
                        false,
                    );
                    ui.painter().text(
                        menu.center(),
                        egui::Align2::CENTER_CENTER,
                        icons::EDIT,
                        regular(12.0),
                        palette.subdued,
                    );
                    opens = opener.on_hover_text("Name, change, move or remove").clicked();
                }
                ui.painter().hline(rect.x_range().expand(8.0), rect.bottom() - 0.5, (1.0, palette.divider));
            });
            response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::ColumnHeader, true, &column.name));
            if has_menu && (opens || response.secondary_clicked()) {
                self.opened_heading = Some((index, response.rect.left_bottom()));
            } else if response.clicked() {
                asked = Some(Sort {
                    name: column.name.clone(),
                    descending: own.map_or(side == Align::Max, |descending| !descending),
                });
            }
        }
        asked
    }

    /// A click selects the row's event or instance, or opens the hits behind the cell.
    fn row_ui(&mut self, mut row: TableRow<'_, '_>, context: &ViewContext<'_>, place: &mut Place) {
        let (table, index) = (&self.table, row.index());
        let (subject, is_total) = (table.subject_at(index), table.is_total(index));
        row.set_selected((subject.is_some() && subject == place.selection) || self.picked == Some(Some(index)));
        row.set_overline(is_total);
        let fetch = || {
            let table = table.clone();
            move |first: usize| table.rows(first..first + Pages::<Row>::SIZE)
        };
        let Some(cells) = self.pages.row(context.jobs, index, fetch) else { return };
        for (column, ((cell, heading), &(_, side))) in cells.iter().zip(table.columns()).zip(&self.layout).enumerate() {
            let mut text = String::new();
            let (_, response) = row.col(|ui| {
                if !ui.is_rect_visible(ui.max_rect()) {
                    return;
                }
                text = match cell {
                    Value::Time(time) if heading.name == "time" => context.time_text(*time),
                    _ => text_of(cell, &heading.scale, context.zone),
                };
                let font = if is_total {
                    bold(BODY)
                } else if cell.as_time().is_some() {
                    mono()
                } else {
                    regular(BODY)
                };
                let is_quiet = cell.is_null() || table.is_comparison(column);
                Line::of(&text, font, if is_quiet { palette(ui).subdued } else { palette(ui).text }).paint(
                    ui,
                    ui.max_rect(),
                    side,
                );
            });
            response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Cell, true, &text));
            let behind = response.hovered().then(|| table.hits_behind(index, column)).flatten();
            if let Some(refinements) = response.clicked().then(|| table.hits_behind(index, column)).flatten() {
                place.narrow(context.focus, refinements);
                context.show_results(place);
            }
            let response =
                if behind.is_some() { response.on_hover_cursor(egui::CursorIcon::PointingHand) } else { response };
            match table.rests_on(index, column) {
                Some(count) => _ = response.on_hover_text(format!("{} with a value", context.noun().counted(count))),
                None if text.len() as f32 * 6.0 > response.rect.width() => _ = response.on_hover_text(text),
                None => {}
            }
        }
        match (row.response().clicked(), &mut self.picked) {
            (true, Some(picked)) => *picked = Some(index),
            (true, None) if subject.is_some() => place.select(subject),
            _ => {}
        }
    }
}
