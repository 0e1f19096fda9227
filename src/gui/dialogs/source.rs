//! One source: how it was read, reading it otherwise, and taking it back.

use egui::Ui;

use super::footer_ui;
use super::reading_form::{ReadingForm, type_origin};
use crate::gui::command::{Change, Command};
use crate::gui::widgets::{section, title, warning_ui, weak};
use crate::wording::{counted, grouped};
use crate::{Error, SourceInfo};

pub(in crate::gui) struct SourceDialog {
    source: SourceInfo,
    /// The fields that could become type or time.
    fields: Vec<String>,
    reading: ReadingForm,
    is_removing: bool,
    pub error: Option<Error>,
}

impl SourceDialog {
    pub fn new(source: SourceInfo, attributes: Vec<String>) -> Self {
        let fields = source.type_field.iter().chain(&source.time_field).cloned().chain(attributes).collect();
        Self { source, fields, reading: ReadingForm::default(), is_removing: false, error: None }
    }

    pub fn ui(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let SourceInfo { id, name, reading, counts, .. } = &self.source;
        title(ui, name, 13.0);
        weak(
            ui,
            format!(
                "{}, {} untimed, {} rejected. Read as {reading}",
                counted(counts.added, "event"),
                grouped(counts.untimed),
                grouped(counts.rejected)
            ),
        );
        if self.is_removing {
            warning_ui(
                ui,
                &format!(
                    "its {} will leave the archive. Only importing the file again brings them back",
                    counted(counts.added, "event")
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
        self.is_removing = ui.button("Remove this source…").clicked();
        if footer_ui(ui, self.error.as_ref(), "Read again", self.reading != ReadingForm::default(), commands) {
            match self.reading.options() {
                Ok(options) => commands.push(Command::Change(Change::Reread(*id, options.into()))),
                Err(error) => self.error = Some(error),
            }
        }
    }
}
