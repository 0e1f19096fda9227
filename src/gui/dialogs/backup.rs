//! Asks where to put a copy of the archive.

use std::path::{Path, PathBuf};

use egui::Ui;

use super::footer_ui;
use super::path_field::{Browse, PathField};
use crate::Error;
use crate::gui::command::Command;
use crate::gui::jobs::Jobs;
use crate::gui::widgets::weak;

pub(in crate::gui) struct BackupDialog {
    archive: PathBuf,
    target: PathField,
    pub error: Option<Error>,
}

impl BackupDialog {
    pub fn new(archive: &Path) -> Self {
        let (mut target, today) = (PathField::focused(), jiff::Timestamp::now().strftime("%Y-%m-%d"));
        let name = archive.file_stem().unwrap_or_default().to_string_lossy();
        target.set(&archive.with_file_name(format!("{name} {today}.ecloud")));
        Self { archive: archive.to_owned(), target, error: None }
    }

    pub fn ui(&mut self, ui: &mut Ui, jobs: &Jobs, commands: &mut Vec<Command>) {
        weak(
            ui,
            "A whole copy with the model and the notes, which opens like any archive. Following goes on meanwhile",
        );
        let is_settled = !self.target.ui(ui, jobs, "Backup path", "A new folder", Browse::Folder).is_empty();
        if footer_ui(ui, self.error.as_ref(), "Back up", self.target.path().is_some(), commands) || is_settled {
            commands.extend(self.target.path().map(|target| Command::BackUp(self.archive.clone(), target)));
        }
    }
}
