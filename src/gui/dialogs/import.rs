//! Asks what to import, and into which archive.

use std::path::PathBuf;

use egui::Ui;

use super::footer_ui;
use super::path_field::{Browse, PathField};
use crate::gui::app::Command;
use crate::gui::jobs::Jobs;
use crate::gui::widgets::{chip, input, section};
use crate::{Error, ImportOptions};

pub(in crate::gui) struct ImportDialog {
    files: Vec<PathBuf>,
    next_file: PathField,
    archive: PathField,
    model: PathField,
    key: String,
    pub error: Option<Error>,
}

impl ImportDialog {
    pub fn new(files: Vec<PathBuf>, archive: Option<PathBuf>) -> Self {
        let mut dialog = Self {
            files: Vec::new(),
            next_file: PathField::focused(),
            archive: PathField::default(),
            model: PathField::default(),
            key: String::new(),
            error: None,
        };
        archive.inspect(|archive| dialog.archive.set(archive));
        dialog.add(files);
        dialog
    }

    pub fn add(&mut self, paths: Vec<PathBuf>) {
        for path in paths {
            if crate::files::extension(&path) == "toml" {
                self.model.set(&path);
            } else if !self.files.contains(&path) {
                self.files.push(path);
            }
        }
        if let Some(first) = self.files.first().filter(|_| self.archive.path().is_none()) {
            let name = first.file_prefix().unwrap_or_default().to_string_lossy();
            self.archive.set(&first.with_file_name(format!("{name}.ecloud")));
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, jobs: &Jobs, commands: &mut Vec<Command>) {
        section(ui, "Event files");
        ui.horizontal_wrapped(|ui| {
            self.files.retain(|file| !chip(ui, &file.file_name().unwrap_or_default().to_string_lossy()))
        });
        let added = self.next_file.ui(ui, jobs, "Event file", "Path of a file or a folder", Browse::Files);
        if !added.is_empty() {
            self.next_file.text.clear();
            self.add(added);
        }
        section(ui, "Archive");
        self.archive.ui(ui, jobs, "Archive path", "Beside the first file", Browse::Folder);
        section(ui, "Model");
        self.model.ui(ui, jobs, "Model file", "Optional", Browse::File);
        section(ui, "Correlate by");
        input(ui, &mut self.key, "Key attribute", "Optional", 200.0);
        if footer_ui(
            ui,
            self.error.as_ref(),
            "Import",
            !self.files.is_empty() || self.next_file.path().is_some(),
            commands,
        ) {
            self.add(self.next_file.path().into_iter().collect());
            self.next_file.text.clear();
            let options = ImportOptions {
                keys: self.key.split_whitespace().map(str::to_owned).collect(),
                ..ImportOptions::default()
            }
            .into();
            commands.push(Command::Import {
                archive: self.archive.path().unwrap_or_default(),
                files: self.files.clone(),
                model: self.model.path(),
                options,
            });
        }
    }
}
