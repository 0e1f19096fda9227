//! Asks which archive to open.

use egui::Ui;

use super::footer_ui;
use super::path_field::{Browse, PathField};
use crate::Error;
use crate::gui::command::Command;
use crate::gui::jobs::Jobs;
use crate::gui::widgets::weak;

pub(in crate::gui) struct OpenDialog {
    path: PathField,
    pub error: Option<Error>,
}

impl Default for OpenDialog {
    fn default() -> Self {
        Self { path: PathField::focused(), error: None }
    }
}

impl OpenDialog {
    pub fn ui(&mut self, ui: &mut Ui, jobs: &Jobs, commands: &mut Vec<Command>) {
        weak(ui, "An archive is a folder, by convention NAME.ecloud. The path of an event file starts an import");
        let is_settled = !self.path.ui(ui, jobs, "Archive path", "Path of the archive", Browse::Folder).is_empty();
        if footer_ui(ui, self.error.as_ref(), "Open", self.path.path().is_some(), commands) || is_settled {
            self.path.wants_focus = true;
            commands.push(Command::Open(self.path.path().into_iter().collect()));
        }
    }
}
