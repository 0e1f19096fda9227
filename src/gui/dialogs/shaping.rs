//! Shapes the tables that an archive has otherwise, without their files.

use egui::Ui;

use super::tables::TablesPanel;
use super::{footer_ui, tall_area};
use crate::gui::command::{Change, Command};
use crate::gui::jobs::{Jobs, Latest, Shared};
use crate::gui::widgets::{error_ui, weak};
use crate::{Archive, Error, Preview, Progress};

pub(in crate::gui) struct ShapingDialog {
    archive: Archive,
    preview: Latest<(), Shared<Preview>>,
    panel: TablesPanel,
    pub error: Option<Error>,
}

impl ShapingDialog {
    pub fn new(archive: Archive) -> Self {
        Self { archive, preview: Latest::default(), panel: TablesPanel::default(), error: None }
    }

    pub fn ui(&mut self, ui: &mut Ui, jobs: &Jobs, commands: &mut Vec<Command>) {
        self.preview.ask(jobs, &(), || {
            let archive = self.archive.clone();
            move |(), progress: &Progress| Preview::of_archive(&archive, progress).map(|preview| Shared(preview.into()))
        });
        weak(ui, "The stored rows stay as they are, so every change can be taken back");
        self.preview.error.iter().for_each(|error| error_ui(ui, error));
        tall_area(ui, 200.0).show(ui, |ui| match &self.preview.value {
            Some(preview) => self.panel.ui(ui, jobs, preview, false),
            None => _ = self.preview.is_pending().then(|| ui.spinner()),
        });
        let changed = self.panel.current().filter(|proposed| proposed.model.text != self.archive.model());
        if footer_ui(ui, self.error.as_ref(), "Apply", changed.is_some(), commands) {
            commands.extend(changed.map(|proposed| Command::Change(Change::Model(proposed.model_file.clone()))));
        }
    }
}
