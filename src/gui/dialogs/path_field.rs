//! A path that can be typed or browsed for.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::Ui;
use percent_encoding::percent_decode_str;
use rfd::FileDialog;

use crate::gui::jobs::{Job, Jobs, finished};
use crate::gui::widgets::{input, right_to_left, warning_ui, was_submitted};

/// Nobody cancels a dialog this quickly, so an empty answer within it means that none appeared.
const QUICKER_THAN_A_PERSON: Duration = Duration::from_millis(400);

#[derive(Clone, Copy)]
pub(super) enum Browse {
    File,
    Files,
    Folder,
    NewFile,
}

#[derive(Default)]
pub(super) struct PathField {
    pub text: String,
    /// Set to move the cursor into the field on the next frame.
    pub wants_focus: bool,
    /// Answers `None` where the desktop has no file dialog.
    browsing: Option<Job<Option<Vec<PathBuf>>>>,
    lacks_dialog: bool,
}

impl PathField {
    pub fn focused() -> Self {
        Self { wants_focus: true, ..Self::default() }
    }

    pub fn set(&mut self, path: &Path) {
        self.text = path.display().to_string();
    }

    /// The path as file managers and shells copy it: perhaps quoted, as a URL, or from `~`.
    pub fn path(&self) -> Option<PathBuf> {
        let text = self.text.trim().trim_matches(['"', '\'']);
        if let Some(url) = text.strip_prefix("file://") {
            // The slash in `/C:/` is the URL's.
            let path = url.strip_prefix('/').filter(|rest| cfg!(windows) && rest.get(1..2) == Some(":")).unwrap_or(url);
            return Some(percent_decode_str(path).decode_utf8_lossy().as_ref().into());
        }
        let below_home = text.strip_prefix('~').and_then(|rest| rest.strip_prefix(std::path::is_separator));
        let in_home = below_home.and_then(|rest| Some(dirs::home_dir()?.join(rest)));
        in_home.or_else(|| (!text.is_empty()).then(|| text.into()))
    }

    /// Returns the paths that the user has just settled on, with Enter or in the system's dialog.
    pub fn ui(&mut self, ui: &mut Ui, jobs: &Jobs, name: &str, hint: &str, browse: Browse) -> Vec<PathBuf> {
        let mut settled = Vec::new();
        ui.horizontal(|ui| {
            right_to_left(ui, |ui| {
                if ui
                    .add_enabled(self.browsing.is_none(), egui::Button::new("Browse…"))
                    .accessible_name(format!("Browse for {name}"))
                    .clicked()
                {
                    let current = self.path();
                    self.browsing = Some(jobs.start(move |_| Ok(pick(browse, current))));
                }
                let field = input(ui, &mut self.text, name, hint, ui.available_width());
                if was_submitted(ui, &field) {
                    settled.extend(self.path());
                }
                if self.wants_focus && !ui.is_sizing_pass() {
                    self.wants_focus = false;
                    field.request_focus();
                }
            });
        });
        if let Some(Ok(picked)) = finished(&mut self.browsing) {
            self.lacks_dialog = picked.is_none();
            self.wants_focus = picked.is_none();
            settled = picked.unwrap_or_default();
            settled.first().inspect(|first| self.set(first));
        }
        if self.lacks_dialog {
            warning_ui(ui, "this desktop offers no file dialog. Type the path instead");
        }
        settled
    }
}

fn pick(browse: Browse, current: Option<PathBuf>) -> Option<Vec<PathBuf>> {
    let (mut dialog, asked) = (FileDialog::new(), Instant::now());
    if let Some((folder, name)) = current.as_deref().and_then(|path| path.parent().zip(path.file_name())) {
        dialog = dialog.set_directory(folder).set_file_name(name.to_string_lossy());
    }
    let picked: Vec<PathBuf> = match browse {
        Browse::File => dialog.pick_file().into_iter().collect(),
        Browse::Files => dialog.pick_files().unwrap_or_default(),
        Browse::Folder => dialog.pick_folder().into_iter().collect(),
        Browse::NewFile => dialog.save_file().into_iter().collect(),
    };
    (!picked.is_empty() || asked.elapsed() > QUICKER_THAN_A_PERSON).then_some(picked)
}
