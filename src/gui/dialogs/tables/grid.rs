//! The first rows of one table. A click on a header sets the column's role.

use egui::{Align, Popup, PopupCloseBehavior, Rect, ScrollArea, Sense, Ui, vec2};

use crate::Preview;
use crate::gui::icons;
use crate::gui::theme::{SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, drop_down, input, one_line, row_at, title, weak};
use crate::suggest::{Choice, Choices, ColumnName, ColumnRole, Proposed, TableRole};

const HEADER_HEIGHT: f32 = 40.0;
const ROW_HEIGHT: f32 = 19.0;
const SHOWN_ROWS: usize = 5;
const TABLE_ROLES: [(TableRole, &str); 5] = [
    (TableRole::Steps, "Each filled time is a step"),
    (TableRole::Log, "Each row is an event, and a column names its step"),
    (TableRole::Lookup, "Its columns describe the events that hold its key"),
    (TableRole::Lines, "Several rows belong to one key, and become lists"),
    (TableRole::Unused, "Its rows are kept, and can be used later"),
];
const COLUMN_ROLES: [(ColumnRole, &str); 4] = [
    (ColumnRole::StepTime, "Time of a step"),
    (ColumnRole::StepName, "Name of the step"),
    (ColumnRole::Identity, "Identity: a newer row replaces the older"),
    (ColumnRole::Attribute, "Attribute"),
];

pub(super) fn role_name(role: TableRole) -> &'static str {
    match role {
        TableRole::Log => "Log",
        TableRole::Steps => "Steps",
        TableRole::Lookup => "Look-up",
        TableRole::Lines => "Lines",
        TableRole::Unused => "Not used",
    }
}

struct Grid<'a> {
    preview: &'a Preview,
    proposed: &'a Proposed,
    table: usize,
}

pub(super) fn table_ui(ui: &mut Ui, preview: &Preview, proposed: &Proposed, table: usize, choices: &mut Choices) {
    let (profile, proposal) = (&preview.tables.tables[table], &proposed.tables[table]);
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        title(ui, one_line(&profile.name, 40), 14.0);
        ui.add_enabled_ui(profile.is_table && !choices.keeps_rows, |ui| {
            drop_down(ui, "Role of the table", role_name(proposal.role), |ui| {
                for (role, meaning) in TABLE_ROLES {
                    if ui.selectable_label(role == proposal.role, role_name(role)).on_hover_text(meaning).clicked() {
                        choices.take(&Choice::Table(profile.name.clone(), role));
                    }
                }
            })
        });
        let (_, rect) = ui.allocate_space(vec2(ui.available_width() - 12.0, 24.0));
        let rest =
            Line::of("Click a header to change it", regular(12.0), palette(ui).subdued).paint(ui, rect, Align::Max);
        Line::of(&super::evidence_text(&proposal.evidence), regular(12.0), palette(ui).text).paint(
            ui,
            rest,
            Align::Min,
        );
    });
    let grid = Grid { preview, proposed, table };
    ScrollArea::horizontal().id_salt(("rows", table)).show(ui, |ui| {
        let rows = profile.columns.iter().map(|column| column.cells.len()).max().unwrap_or(0).min(SHOWN_ROWS);
        let widths = Vec::from_iter((0..profile.columns.len()).map(|column| grid.width(column)));
        let size = vec2(widths.iter().sum(), HEADER_HEIGHT + rows as f32 * ROW_HEIGHT + 10.0);
        let (area, _) = ui.allocate_exact_size(size.max(vec2(ui.available_width() - 12.0, 0.0)), Sense::hover());
        ui.painter().rect_filled(area, 4.0, palette(ui).canvas);
        let mut left = area.left();
        for (column, width) in widths.into_iter().enumerate() {
            let rect = Rect::from_x_y_ranges(left..=left + width, area.y_range());
            if ui.is_rect_visible(rect) {
                grid.column_ui(ui, rect, column, choices);
            }
            left += width;
        }
    });
}

impl Grid<'_> {
    fn name(&self, (table, column): (usize, usize)) -> ColumnName {
        let table = &self.preview.tables.tables[table];
        (table.name.clone(), table.columns[column].name.clone())
    }

    fn joined_to(&self, column: usize) -> Option<(usize, usize)> {
        self.proposed.joins.iter().find(|join| join.from == (self.table, column)).map(|join| join.to)
    }

    /// What stands under the column's name, and whether it is more than an attribute.
    fn role_text(&self, column: usize) -> (String, bool) {
        let table = &self.preview.tables.tables[self.table];
        let reading = &self.preview.tables.sources[table.sources[0]].source.reading;
        let is_end = reading.end_field.as_ref() == Some(&table.columns[column].name);
        let is_key = self.proposed.joins.iter().any(|join| join.to == (self.table, column));
        match (&self.proposed.tables[self.table].columns[column], self.joined_to(column).map(|to| self.name(to))) {
            ((ColumnRole::StepTime, Some(step)), _) => (format!("Step: {step}"), true),
            ((ColumnRole::StepTime, None), _) => ("Time".into(), true),
            ((ColumnRole::StepName, _), _) => ("Name of the step".into(), true),
            (_, Some((table, key))) => (format!("Joins {table}.{key}"), true),
            ((ColumnRole::Identity, _), _) => ("Identity".into(), true),
            _ if is_end => ("End of the step".into(), true),
            _ if is_key => ("Key".into(), true),
            _ => ("Attribute".into(), false),
        }
    }

    fn width(&self, column: usize) -> f32 {
        let own = &self.preview.tables.tables[self.table].columns[column];
        let lengths = own.cells.iter().take(SHOWN_ROWS).map(|cell| cell.chars().count());
        let longest =
            lengths.chain([own.name.chars().count() + 3, self.role_text(column).0.chars().count() * 9 / 10]).max();
        (longest.unwrap_or(0) as f32 * 6.9 + 20.0).clamp(76.0, 230.0)
    }

    fn column_ui(&self, ui: &mut Ui, rect: Rect, column: usize, choices: &mut Choices) {
        let (palette, profile) = (palette(ui), &self.preview.tables.tables[self.table]);
        let (own, (role, is_special)) = (&profile.columns[column], self.role_text(column));
        let is_step =
            matches!(self.proposed.tables[self.table].columns[column].0, ColumnRole::StepTime | ColumnRole::StepName);
        let colour = if is_step {
            palette.categories[2]
        } else if is_special {
            palette.link
        } else {
            palette.subdued
        };
        let header = rect.with_max_y(rect.top() + HEADER_HEIGHT).with_max_x(rect.right() - 1.0);
        if is_special {
            ui.painter().rect_filled(rect.with_max_x(header.right()), 0.0, colour.gamma_multiply(0.07));
        }
        ui.painter().rect_filled(header, 0.0, palette.raised);
        ui.painter().hline(
            header.x_range(),
            header.bottom(),
            (if is_special { 2.0 } else { 1.0 }, if is_special { colour } else { palette.divider }),
        );
        let response = row_at(
            ui,
            header,
            ui.scope_id().with((self.table, column)),
            &format!("Column {}: {role}", own.name),
            false,
        );
        let (top, bottom) = header.shrink2(vec2(8.0, 3.0)).split_top_bottom_at_fraction(0.55);
        let top = Line::of(icons::DOWN, regular(SMALL), palette.subdued).paint(ui, top, Align::Max);
        Line::of(&own.name, bold(12.0), palette.strong).paint(ui, top.with_max_x(top.right() + 8.0), Align::Min);
        Line::of(&role, regular(SMALL), colour).paint(ui, bottom, Align::Min);
        for (row, cell) in own.cells.iter().take(SHOWN_ROWS).enumerate() {
            let place = Rect::from_min_size(
                header.left_bottom() + vec2(8.0, 3.0 + row as f32 * ROW_HEIGHT),
                vec2(rect.width() - 14.0, ROW_HEIGHT),
            );
            let (text, colour) = if cell.is_empty() { ("–", palette.subdued) } else { (cell.as_str(), palette.text) };
            Line::of(text, regular(12.0), colour).paint(ui, place, Align::Min);
        }
        if profile.is_table && !choices.keeps_rows {
            Popup::menu(&response)
                .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
                .show(|ui| self.menu_ui(ui, column, choices));
        }
    }

    fn menu_ui(&self, ui: &mut Ui, column: usize, choices: &mut Choices) {
        ui.spacing_mut().item_spacing.y = 2.0;
        let (name, (current, step)) =
            (self.name((self.table, column)), &self.proposed.tables[self.table].columns[column]);
        if let Some(step) = step {
            weak(ui, "Call this step");
            let mut typed = choices.step_names.get(&name).cloned().unwrap_or_default();
            let field = input(ui, &mut typed, "Step name", step, 250.0);
            if field.changed() {
                choices.step_names.insert(name.clone(), typed);
            }
            if crate::gui::widgets::was_submitted(ui, &field) {
                ui.close();
            }
            ui.separator();
        }
        let is_time = self.preview.tables.tables[self.table].columns[column].is_time();
        for (role, text) in COLUMN_ROLES {
            let button = egui::Button::selectable(role == *current, text);
            if ui
                .add_enabled(role != ColumnRole::StepTime || is_time, button)
                .on_disabled_hover_text("Its values are no times")
                .clicked()
            {
                choices.take(&Choice::Column(name.clone(), role));
                ui.close();
            }
        }
        if self.preview.tables.tables.len() > 1 && !is_time {
            ui.separator();
            self.joins_ui(ui, column, choices);
        }
    }

    fn joins_ui(&self, ui: &mut Ui, column: usize, choices: &mut Choices) {
        let (name, joined, mut chosen) = (self.name((self.table, column)), self.joined_to(column), None);
        if joined.is_some() && ui.button("Do not join").clicked() {
            chosen = Some(None);
        }
        for (table, other) in
            self.preview.tables.tables.iter().enumerate().filter(|(table, _)| *table != self.table).take(30)
        {
            ui.menu_button(format!("Join to {}", one_line(&other.name, 40)), |ui| {
                ScrollArea::vertical().max_height(320.0).show(ui, |ui| {
                    for (key, own) in other.columns.iter().enumerate().filter(|(_, own)| !own.is_time()) {
                        if ui.selectable_label(joined == Some((table, key)), one_line(&own.name, 50)).clicked() {
                            chosen = Some(Some(self.name((table, key))));
                        }
                    }
                })
            });
        }
        if let Some(to) = chosen {
            choices.joins.insert(name, to);
            Popup::close_all(ui.ctx());
        }
    }
}
