//! Asks what to import, and shows how it will be read before anything is written.

use std::path::PathBuf;

use egui::Ui;

use super::path_field::{Browse, PathField};
use super::reading_form::ReadingForm;
use super::tables::TablesPanel;
use super::{footer_ui, tall_area};
use crate::gui::command::Command;
use crate::gui::jobs::{Jobs, Latest, Shared};
use crate::gui::widgets::{chip, drop_down, error_ui, labelled, one_line, remedy_ui, weak};
use crate::wording::counted;
use crate::{Error, ImportOptions, ModelFile, Preview, Progress, Result, Source};

/// Everything that the preview depends on.
#[derive(Clone, Default, PartialEq)]
pub(in crate::gui) struct ImportRequest {
    pub archive: PathBuf,
    files: Vec<PathBuf>,
    model: Option<PathBuf>,
    reading: ReadingForm,
    /// The source that the files replace: its number, and its name.
    replaces: Option<(i64, String)>,
}

impl ImportRequest {
    pub fn sources(&self) -> Result<Vec<Source>> {
        Ok(self.files.iter().map(Source::at).collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn options(&self) -> Result<ImportOptions> {
        Ok(ImportOptions {
            model: self.model.as_ref().map(ModelFile::read).transpose()?,
            like_earlier: true,
            replace: self.replaces.as_ref().map(|(id, _)| id.to_string()),
            ..self.reading.options()?
        })
    }
}

pub(in crate::gui) struct ImportDialog {
    files: Vec<PathBuf>,
    next_file: PathField,
    archive: PathField,
    model: PathField,
    reading: ReadingForm,
    preview: Latest<ImportRequest, Shared<Preview>>,
    panel: TablesPanel,
    pub replaces: Option<(i64, String)>,
    shows_reading: bool,
    skips_duplicates: bool,
    /// Until the first preview tells whether identities will keep a newer export from doubling its events.
    pub expects_overlap: bool,
    pub error: Option<Error>,
}

impl ImportDialog {
    pub fn new(files: Vec<PathBuf>, archive: Option<PathBuf>) -> Self {
        let mut dialog = Self {
            next_file: if files.is_empty() { PathField::focused() } else { PathField::default() },
            files: Vec::new(),
            archive: PathField::default(),
            model: PathField::default(),
            reading: ReadingForm::default(),
            preview: Latest::default(),
            panel: TablesPanel::default(),
            replaces: None,
            shows_reading: false,
            skips_duplicates: false,
            expects_overlap: false,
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
        self.paths_ui(ui, jobs);
        let request = ImportRequest {
            archive: self.archive.path().unwrap_or_default(),
            files: self.files.clone(),
            model: self.model.path(),
            reading: self.reading.clone(),
            replaces: self.replaces.clone(),
        };
        if self.files.is_empty() {
            (self.preview, self.panel) = Default::default();
            self.replaces.iter().for_each(|(_, name)| _ = weak(ui, format!("It will replace {}", one_line(name, 80))));
        } else {
            self.preview.ask(jobs, &request, || {
                |request: ImportRequest, progress: &Progress| {
                    Preview::new(&request.archive, &request.sources()?, &request.options()?, progress)
                        .map(|own| Shared(own.into()))
                }
            });
            tall_area(ui, 262.0).show(ui, |ui| self.preview_ui(ui, jobs));
            self.switches_ui(ui);
        }
        let is_settled =
            self.preview.current().is_some() && self.panel.current().is_some() && self.archive.path().is_some();
        let typed = self.next_file.path();
        let action = match (&typed, &self.replaces) {
            (Some(_), _) => "Add",
            (None, Some(_)) => "Replace",
            (None, None) => "Import",
        };
        if !footer_ui(ui, self.error.as_ref(), action, is_settled || typed.is_some(), commands) {
            return;
        }
        if typed.is_some() {
            self.next_file.text.clear();
            return self.add(typed.into_iter().collect());
        }
        let (choices, skips_duplicates) =
            (self.panel.choices.clone().into(), self.skips_duplicates && self.replaces.is_none());
        commands.push(Command::Import {
            request: request.into(),
            choices,
            seen: self.panel.shown_warnings(),
            skips_duplicates,
        });
    }

    fn switches_ui(&mut self, ui: &mut Ui) {
        let Some(preview) = &self.preview.value else { return ui.add_space(30.0) };
        ui.horizontal(|ui| {
            if preview.tables.tables.iter().any(|table| table.is_table) {
                ui.checkbox(&mut self.panel.choices.keeps_rows, "Keep every row as one event");
            }
            if preview.stored_sources.is_empty() {
                return;
            }
            let skips =
                egui::Checkbox::new(&mut self.skips_duplicates, "Leave out events that the archive has already");
            ui.add_enabled(self.replaces.is_none(), skips);
            let file = |name: &str| one_line(name.rsplit(['/', '\\']).next().unwrap_or(name), 60);
            let has_identity = |own: &crate::suggest::Proposed| {
                own.model.shaping.shapes.iter().any(|shape| !shape.identity.is_empty())
            };
            let has_identity = self.panel.current().map(has_identity);
            if let Some(has_identity) = has_identity.filter(|_| self.expects_overlap) {
                (self.skips_duplicates, self.expects_overlap) = (!has_identity, false);
            }
            let by_identity = if has_identity == Some(true) { "rows of the same identity" } else { "nothing" };
            let current = self.replaces.as_ref().map_or(by_identity.into(), |(_, name)| file(name));
            drop_down(ui, "Source to replace", &format!("Replaces {current}"), |ui| {
                ui.selectable_value(&mut self.replaces, None, "No whole source");
                for source in preview.stored_sources.iter().rev().take(1000) {
                    ui.selectable_value(&mut self.replaces, Some(source.clone()), file(&source.1));
                }
            });
            // It may hold all the old rows or only the next month's, so only the user can say.
            let is_namesake =
                |source: &&(i64, String)| matches!(&self.files[..], [only] if only.ends_with(file(&source.1)));
            let namesake = preview.stored_sources.iter().rfind(is_namesake);
            if let Some(source) = namesake.filter(|_| has_identity == Some(false) && self.replaces.is_none())
                && remedy_ui(ui, "changed rows will count twice", Some("Replace the earlier file"))
            {
                self.replaces = Some(source.clone());
            }
        });
    }

    fn paths_ui(&mut self, ui: &mut Ui, jobs: &Jobs) {
        let added = labelled(ui, "Files", |ui| {
            if !self.files.is_empty() {
                let mut shown = 0..8;
                ui.horizontal_wrapped(|ui| {
                    self.files.retain(|file| {
                        shown.next().is_none() || !chip(ui, &file.file_name().unwrap_or_default().to_string_lossy())
                    });
                    if self.files.len() > 8 {
                        weak(ui, format!("and {}", counted(self.files.len() as u64 - 8, "more file")));
                    }
                });
            }
            self.next_file.ui(
                ui,
                jobs,
                "Event file",
                if self.files.is_empty() {
                    "Path of a file or a folder, or drop one here"
                } else {
                    "Path of another file"
                },
                Browse::Files,
            )
        });
        if !added.is_empty() {
            self.next_file.text.clear();
            self.add(added);
        }
        ui.columns(2, |columns| {
            labelled(&mut columns[0], "Into archive", |ui| {
                self.archive.ui(ui, jobs, "Archive path", "Beside the first file", Browse::Folder)
            });
            columns[1].horizontal(|ui| {
                ui.add_space(16.0);
                weak(ui, "Model");
                self.model.ui(ui, jobs, "Model file", "Optional; without one, it is proposed", Browse::File)
            });
        });
    }

    fn preview_ui(&mut self, ui: &mut Ui, jobs: &Jobs) {
        let preview = self.preview.value.as_deref();
        labelled(ui, "Read as", |ui| self.reading.ui(ui, preview, &mut self.shows_reading));
        self.preview.error.iter().for_each(|error| error_ui(ui, error));
        match (&self.preview.value, &self.preview.error) {
            (Some(preview), None) => {
                super::bundle::bundle_ui(ui, preview);
                let clicked = self.panel.ui(ui, jobs, preview, self.preview.is_pending());
                if let Some(remedy) = clicked.as_ref().and_then(|warning| warning.remedy()) {
                    self.reading.apply(ui, &remedy, &mut self.shows_reading);
                }
            }
            (None, None) => _ = ui.horizontal(|ui| (ui.spinner(), weak(ui, "Reading the first records"))),
            (_, Some(_)) => self.shows_reading = true,
        }
    }
}
