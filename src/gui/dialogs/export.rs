//! Asks where to write a table.

use std::path::Path;
use std::sync::Arc;

use egui::Ui;

use super::footer_ui;
use super::path_field::{Browse, PathField};
use crate::gui::app::Command;
use crate::gui::jobs::{Jobs, Latest};
use crate::gui::widgets::{warning_ui, weak};
use crate::wording::counted;
use crate::{Error, Table, TableFormat};

pub(in crate::gui) struct ExportDialog {
    table: Arc<Table>,
    path: PathField,
    exists: Latest<std::path::PathBuf, bool>,
    pub error: Option<Error>,
}

impl ExportDialog {
    pub fn new(table: Arc<Table>, suggested: &Path) -> Self {
        let mut path = PathField::focused();
        path.set(suggested);
        Self { table, path, exists: Latest::default(), error: None }
    }

    pub fn ui(&mut self, ui: &mut Ui, jobs: &Jobs, commands: &mut Vec<Command>) {
        let (rows, columns) =
            (counted(self.table.row_count() as u64, "row"), counted(self.table.columns().len() as u64, "column"));
        weak(ui, format!("{rows} and {columns}, with exact values"));
        let is_settled = !self.path.ui(ui, jobs, "Export path", "Path of the new file", Browse::NewFile).is_empty();
        let path = self.path.path().unwrap_or_default();
        ui.horizontal(|ui| {
            for (format, extension) in TableFormat::ALL {
                if ui
                    .selectable_label(TableFormat::of_path(&path).ok() == Some(format), extension.to_uppercase())
                    .clicked()
                {
                    self.path.set(&path.with_extension(extension));
                }
            }
        });
        let replaces =
            self.exists.ask(jobs, &path, || |path: std::path::PathBuf, _: &_| Ok(path.is_file())) == Some(&true);
        if replaces {
            warning_ui(ui, "a file of this name exists, and will be replaced");
        }
        if footer_ui(
            ui,
            self.error.as_ref(),
            if replaces { "Replace" } else { "Export" },
            self.path.path().is_some(),
            commands,
        ) || is_settled
        {
            commands.push(Command::Export(self.table.clone(), path));
        }
    }
}
