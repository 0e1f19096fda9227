//! Asks what to import, and shows how it will be read before anything is written.

use std::collections::BTreeMap;
use std::path::PathBuf;

use egui::{Align, ScrollArea, Ui, vec2};

use super::footer_ui;
use super::path_field::{Browse, PathField};
use super::reading_form::ReadingForm;
use crate::gui::command::Command;
use crate::gui::jobs::{Jobs, Latest};
use crate::gui::theme::{BODY, bold, mono, palette, regular};
use crate::gui::widgets::{Line, chip, error_ui, labelled, reach_text, section, warning_ui, weak};
use crate::gui::workspace::brief;
use crate::wording::counted;
use crate::{Error, ImportOptions, ModelEdit, ModelFile, Preview, Proposal, Result, Source, Zone};

const SHOWN_EVENTS: usize = 6;

/// Everything that the preview depends on.
#[derive(Clone, Default, PartialEq)]
pub(in crate::gui) struct ImportRequest {
    pub archive: PathBuf,
    files: Vec<PathBuf>,
    model: Option<PathBuf>,
    reading: ReadingForm,
}

impl ImportRequest {
    pub fn sources(&self) -> Result<Vec<Source>> {
        Ok(self.files.iter().map(Source::at).collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn options(&self) -> Result<ImportOptions> {
        Ok(ImportOptions {
            model: self.model.as_ref().map(ModelFile::read).transpose()?,
            like_earlier: true,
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
    preview: Latest<ImportRequest, Preview>,
    /// The proposals that the user ticked or unticked, by name.
    ticks: BTreeMap<String, bool>,
    skips_duplicates: bool,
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
            ticks: BTreeMap::new(),
            skips_duplicates: false,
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
        };
        if self.files.is_empty() {
            self.preview = Latest::default();
        } else {
            self.preview.ask(jobs, &request, || {
                |request: ImportRequest, progress: &_| {
                    Preview::new(&request.archive, &request.sources()?, &request.options()?, progress)
                }
            });
            let height = (ui.ctx().content_rect().height() - 330.0).min(480.0);
            // The height is fixed so that the buttons stay under the pointer while the preview changes.
            ScrollArea::vertical()
                .max_height(height)
                .min_scrolled_height(height)
                .auto_shrink(false)
                .show(ui, |ui| self.preview_ui(ui));
            ui.checkbox(&mut self.skips_duplicates, "Leave out events that the archive has already");
        }
        let preview =
            self.preview.value.as_ref().filter(|_| self.preview.error.is_none() && !self.preview.is_pending());
        let is_ready = (preview.is_some() && self.archive.path().is_some()) || self.next_file.path().is_some();
        if !footer_ui(
            ui,
            self.error.as_ref(),
            if self.next_file.path().is_some() { "Add" } else { "Import" },
            is_ready,
            commands,
        ) {
            return;
        }
        match (self.next_file.path(), preview) {
            (None, Some(preview)) => {
                let edits: Vec<ModelEdit> = self.accepted(preview).collect();
                let model = (!edits.is_empty())
                    .then(|| edits.iter().try_fold(preview.model.clone(), |model, edit| model.edited(edit)));
                match model.transpose() {
                    Ok(model) => commands.push(Command::Import {
                        request: request.into(),
                        model,
                        skips_duplicates: self.skips_duplicates,
                    }),
                    Err(error) => self.error = Some(error),
                }
            }
            (typed, _) => {
                self.next_file.text.clear();
                self.add(typed.into_iter().collect());
            }
        }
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
        labelled(ui, "Into archive", |ui| {
            self.archive.ui(ui, jobs, "Archive path", "Beside the first file", Browse::Folder)
        });
        labelled(ui, "Model", |ui| {
            self.model.ui(ui, jobs, "Model file", "Optional; without one, correlations are proposed", Browse::File)
        });
    }

    fn preview_ui(&mut self, ui: &mut Ui) {
        section(ui, "Read as");
        self.reading.ui(ui, self.preview.value.as_ref());
        self.preview.error.iter().for_each(|error| error_ui(ui, error));
        let Some(preview) = self.preview.value.as_ref().filter(|_| self.preview.error.is_none()) else {
            if self.preview.error.is_none() {
                ui.horizontal(|ui| (ui.spinner(), weak(ui, "Reading the first records")));
            }
            return;
        };
        ui.multiply_opacity(if self.preview.is_pending() { 0.5 } else { 1.0 });
        events_ui(ui, preview);
        preview.warnings.iter().take(4).for_each(|warning| {
            warning_ui(ui, warning.strip_prefix(&format!("{}: ", self.files[0].display())).unwrap_or(warning))
        });

        let basis = if preview.is_whole {
            counted(preview.examined, "event")
        } else {
            format!("the first {}", counted(preview.examined, "event"))
        };
        section(ui, &format!("Correlations, from {basis}"));
        if !preview.correlations.is_empty() {
            weak(ui, format!("In the model: {}", crate::wording::first_few(&preview.correlations, 10)));
        } else if preview.proposals.is_empty() {
            weak(ui, "No attribute looks like a key. Correlations can be added later, under Model");
        }
        ui.spacing_mut().item_spacing.y = 1.0;
        for proposal in &preview.proposals {
            let mut is_ticked = is_ticked(&self.ticks, preview, proposal);
            ui.horizontal(|ui| {
                if ui.checkbox(&mut is_ticked, egui::RichText::new(&proposal.name).font(bold(BODY))).changed() {
                    self.ticks.insert(proposal.name.clone(), is_ticked);
                }
                let (_, rect) = ui.allocate_space(vec2(ui.available_width() - 12.0, 20.0));
                let rect = Line::of(&reach_text(&proposal.reach), regular(12.0), palette(ui).subdued).paint(
                    ui,
                    rect,
                    Align::Max,
                );
                let kind = if proposal.sets.is_empty() { "by" } else { "bridges" };
                Line::of(&format!("{kind} {}", proposal.basis()), regular(12.0), palette(ui).subdued).paint(
                    ui,
                    rect,
                    Align::Min,
                );
            });
            proposal.reach.hubs.iter().take(1).for_each(|hub| warning_ui(ui, &hub.to_string()));
        }
    }

    /// A ticked bridge joins those of its sets that are ticked too.
    fn accepted<'a>(&'a self, preview: &'a Preview) -> impl Iterator<Item = ModelEdit> {
        let is_left_out = move |set: &String| {
            preview.proposals.iter().any(|proposal| proposal.name == *set && !is_ticked(&self.ticks, preview, proposal))
        };
        preview.proposals.iter().filter(move |proposal| is_ticked(&self.ticks, preview, proposal)).filter_map(
            move |proposal| match proposal.edit() {
                ModelEdit::AddBridge(name, mut sets) => {
                    sets.retain(|set| !is_left_out(set));
                    (sets.len() > 1).then_some(ModelEdit::AddBridge(name, sets))
                }
                set => Some(set),
            },
        )
    }
}

/// A model that has correlations already is not added to unasked.
fn is_ticked(ticks: &BTreeMap<String, bool>, preview: &Preview, proposal: &Proposal) -> bool {
    ticks.get(&proposal.name).copied().unwrap_or(proposal.recommended && preview.correlations.is_empty())
}

fn events_ui(ui: &mut Ui, preview: &Preview) {
    let palette = palette(ui);
    egui::Frame::new().fill(palette.canvas).inner_margin(6).corner_radius(4).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for event in preview.events.iter().take(SHOWN_EVENTS) {
            let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 20.0), egui::Sense::hover());
            let time = event.time.map_or("untimed".into(), |time| format!("{} UTC", time.readable(&Zone::UTC)));
            response.widget_info(|| {
                egui::WidgetInfo::labeled(egui::Role::Row, true, format!("{} at {time}", event.event_type))
            });
            let column = |from: f32, to: f32| {
                rect.with_min_x(rect.left() + from).with_max_x((rect.left() + to).min(rect.right()))
            };
            Line::of(&time, mono(), if event.time.is_some() { palette.subdued } else { palette.warning }).paint(
                ui,
                column(0.0, 204.0),
                Align::Min,
            );
            Line::of(&event.event_type, bold(12.0), palette.strong).paint(ui, column(210.0, 360.0), Align::Min);
            let mut values = Line::default();
            event
                .attributes
                .iter()
                .take(16)
                .for_each(|(name, value)| values.push_pair(ui, name, &brief(value, &Zone::UTC)));
            values.paint(ui, column(366.0, f32::INFINITY), Align::Min);
        }
    });
}
