//! Asks what to write, where, and in which format.

use std::path::{Path, PathBuf};

use egui::Ui;

use super::footer_ui;
use super::path_field::{Browse, PathField};
use crate::files::{extension, portable_name};
use crate::format::lake::MARKER;
use crate::gui::command::{Command, Export};
use crate::gui::jobs::{Jobs, Latest};
use crate::gui::widgets::{warning_ui, weak};
use crate::{Error, EventFormat, TableFormat};

pub(in crate::gui) struct ExportDialog {
    /// Never empty.
    choices: Vec<(Export, String)>,
    chosen: usize,
    /// Whether events go to a folder of tables, and not to a file.
    is_lake: bool,
    path: PathField,
    exists: Latest<PathBuf, bool>,
    pub error: Option<Error>,
}

impl ExportDialog {
    pub fn new(choices: Vec<(Export, String)>, name: &str) -> Self {
        let mut dialog = Self {
            choices,
            chosen: 0,
            is_lake: false,
            path: PathField::focused(),
            exists: Latest::default(),
            error: None,
        };
        let name = portable_name(name);
        dialog.path.set(
            &dirs::document_dir()
                .or_else(dirs::home_dir)
                .unwrap_or_default()
                .join(format!("{name}.{}", dialog.extensions()[0])),
        );
        dialog
    }

    pub fn heading(&self) -> &'static str {
        match self.choices[self.chosen].0 {
            Export::Table(_) => "Export table",
            Export::Events(..) | Export::Lake(..) => "Export events",
            Export::Chart(_) => "Save chart",
            Export::Report(..) => "Export report",
            Export::Story(..) => "Export the story",
            Export::Drawing(..) | Export::Screen(_) => "Save picture",
        }
    }

    fn extensions(&self) -> Vec<&'static str> {
        match &self.choices[self.chosen].0 {
            Export::Table(_) => TableFormat::ALL.iter().map(|(_, extension)| *extension).collect(),
            Export::Events(_, correlation) => {
                let possible =
                    EventFormat::ALL.iter().filter(|(format, _)| *format != EventFormat::Xes || correlation.is_some());
                possible.map(|(_, extension)| *extension).collect()
            }
            Export::Chart(_) | Export::Drawing(..) => vec!["png", "svg"],
            Export::Screen(_) => vec!["png"],
            Export::Story(..) => vec!["md"],
            Export::Lake(..) => Vec::new(),
            Export::Report(..) => crate::Document::EXTENSIONS.to_vec(),
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, jobs: &Jobs, commands: &mut Vec<Command>) {
        match self.choices.as_slice() {
            [(_, about)] => _ = weak(ui, about),
            several => several
                .iter()
                .enumerate()
                .for_each(|(index, (_, about))| _ = ui.radio_value(&mut self.chosen, index, about)),
        }
        let (hint, browse) = match self.is_lake {
            true => ("A new or an empty folder", Browse::Folder),
            false => ("Path of the new file", Browse::NewFile),
        };
        let is_settled = !self.path.ui(ui, jobs, "Export path", hint, browse).is_empty();
        let path = self.path.path().unwrap_or_default();
        let export = match self.choices[self.chosen].0.clone() {
            Export::Events(results, correlation) if self.is_lake => Export::Lake(results, correlation),
            other => other,
        };
        ui.horizontal(|ui| self.formats_ui(ui, &path));
        let exists = || |path: PathBuf, _: &_| Ok(path.is_file() || path.join(MARKER).is_file());
        let replaces = self.exists.ask(jobs, &path, exists) == Some(&true);
        if replaces {
            warning_ui(
                ui,
                &format!("a {} of this name exists, and will be replaced", if self.is_lake { "lake" } else { "file" }),
            );
        }
        if footer_ui(
            ui,
            self.error.as_ref(),
            if replaces { "Replace" } else { "Export" },
            self.path.path().is_some(),
            commands,
        ) || is_settled
        {
            commands.push(Command::Export(export, path));
        }
    }

    fn formats_ui(&mut self, ui: &mut Ui, path: &Path) {
        let extensions = self.extensions();
        // A full stop in a folder's name begins no extension.
        let stem = if extensions.contains(&extension(path).as_str()) || !self.is_lake {
            path.with_extension("")
        } else {
            path.to_owned()
        };
        for own in extensions {
            let name = own.replace("jsonocel", "ocel").to_uppercase();
            if ui.selectable_label(!self.is_lake && extension(path) == own, name).clicked() {
                self.path.set(&stem.with_added_extension(own));
                (self.is_lake, self.error) = (false, None);
            }
        }
        let about = "A folder of monthly Parquet tables, with the events, their cases and the metrics, for Spark, Trino or DuckDB";
        if matches!(self.choices[self.chosen].0, Export::Events(..))
            && ui.selectable_label(self.is_lake, "LAKE").on_hover_text(about).clicked()
        {
            self.path.set(&stem);
            (self.is_lake, self.error) = (true, None);
        }
    }
}
