//! One source: how it was read, reading it otherwise, and taking it back.

use egui::Ui;

use super::import::ImportDialog;
use super::reading_form::{ReadingForm, type_origin};
use super::{Dialog, footer_ui};
use crate::gui::command::{Change, Command};
use crate::gui::widgets::{input, section, title, warning_ui, weak};
use crate::wording::{counted, grouped};
use crate::{Archive, Error, SourceInfo};

pub(in crate::gui) struct SourceDialog {
    archive: Archive,
    source: SourceInfo,
    /// What is to be added to its times.
    clock: String,
    /// The fields that could become type or time.
    fields: Vec<String>,
    reading: ReadingForm,
    is_removing: bool,
    pub error: Option<Error>,
}

impl SourceDialog {
    pub fn new(archive: Archive, source: SourceInfo, attributes: Vec<String>) -> Self {
        let fields = source.type_field.iter().chain(&source.time_field).cloned().chain(attributes).collect();
        Self {
            archive,
            source,
            clock: String::new(),
            fields,
            reading: ReadingForm::default(),
            is_removing: false,
            error: None,
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let SourceInfo { id, name, reading, counts, .. } = &self.source;
        title(ui, name, 13.0);
        let content = match counts.lookup_rows {
            0 => format!("{}, {} untimed", counted(counts.events, "event"), grouped(counts.untimed)),
            rows => counted(rows, "look-up row"),
        };
        weak(ui, format!("{content}, {} rejected. Read as {}", grouped(counts.rejected), reading.replace('`', "")));
        for (table, keys) in &self.source.unmatched {
            warning_ui(ui, &format!("{} found no row in `{table}`", counted(*keys, "key")));
        }
        if self.is_removing {
            warning_ui(
                ui,
                &format!(
                    "its {} will leave the archive. Only importing the file again brings them back",
                    counted(counts.added, "record")
                ),
            );
            if footer_ui(ui, self.error.as_ref(), "Remove", true, commands) {
                commands.push(Command::Change(Change::Remove(*id)));
            }
            return;
        }
        section(ui, "Read it otherwise; the file is not needed");
        ui.horizontal(|ui| {
            self.reading.fields_ui(
                ui,
                Some(type_origin(self.source.type_field.as_deref(), &self.source.format)),
                self.source.time_field.as_deref(),
                &self.fields,
            )
        });
        ui.horizontal(|ui| self.reading.times_ui(ui, &self.source.zone, "as it is"));
        ui.add_space(6.0);
        self.clock_ui(ui, commands);
        ui.add_space(6.0);
        ui.horizontal(|ui| {
            if ui.button("Shape the tables…").clicked() {
                commands.push(Command::Show(Dialog::shaping(self.archive.clone())));
            }
            if ui.button("Replace with a newer export…").clicked() {
                let mut dialog = ImportDialog::new(Vec::new(), Some(self.archive.path().to_owned()));
                dialog.replaces = Some((self.source.id, self.source.name.clone()));
                commands.push(Command::Show(Dialog::Import(dialog.into())));
            }
            self.is_removing = ui.button("Remove this source…").clicked();
        });
        if footer_ui(ui, self.error.as_ref(), "Read again", self.reading != ReadingForm::default(), commands) {
            match self.reading.options() {
                Ok(options) => commands.push(Command::Change(Change::Reread(self.source.id, options.into()))),
                Err(error) => self.error = Some(error),
            }
        }
    }

    fn clock_ui(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        ui.horizontal(|ui| {
            weak(ui, "Move its clock by");
            input(ui, &mut self.clock, "Clock offset", "-90s", 80.0)
                .on_hover_text("Added to every time. 0s takes it back");
            if ui.add_enabled(!self.clock.trim().is_empty(), egui::Button::new("Move")).clicked() {
                match self.archive.model_with_clock(self.source.id, &self.clock) {
                    Ok(model) => commands.push(Command::Change(Change::Model(model))),
                    Err(error) => self.error = Some(error),
                }
            }
        });
    }
}
