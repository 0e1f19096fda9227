//! The application: which screen shows, and the jobs that change it.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Key, Modifiers, Theme, Ui};

use super::dialogs::{Dialog, ImportRequest};
use super::jobs::{Job, Jobs, finished};
use super::preferences::Preferences;
use super::status_bar::{Status, status_bar_ui};
use super::theme;
use super::welcome::{drop_overlay_ui, welcome_ui};
use super::workspace::Workspace;
use crate::simulate::{open_sample, sample_path};
use crate::wording::counted;
use crate::{Archive, Error, ImportOptions, ImportReport, Info, ModelFile, Progress, Result, Table, Writer};

/// Where the window keeps its own files.
#[derive(Clone)]
pub struct Places {
    /// The file of recent archives and the theme.
    pub preferences: PathBuf,
    /// Where the sample archive is built.
    pub sample: PathBuf,
}

impl Places {
    pub(super) fn of_user() -> Self {
        let folder = dirs::config_dir().unwrap_or_else(std::env::temp_dir);
        Self { preferences: folder.join("eventcloud").join("window.json"), sample: sample_path() }
    }
}

/// What views ask of the application. They queue these, and it acts after the frame.
pub(super) enum Command {
    /// An archive to open, or event files to import.
    Open(Vec<PathBuf>),
    OpenSample,
    Forget(PathBuf),
    CloseArchive,
    Show(Dialog),
    CloseDialog,
    /// `model` is the one with the accepted proposals, if there are any.
    Import {
        request: Box<ImportRequest>,
        model: Option<ModelFile>,
        skips_duplicates: bool,
    },
    Change(Change),
    Export(Arc<Table>, PathBuf),
    ToggleTheme,
}

/// A change to the open archive that needs no file. Sources are named by id.
pub(super) enum Change {
    Model(ModelFile),
    Reread(i64, Box<ImportOptions>),
    Remove(i64),
}

impl Change {
    fn make(self, path: &std::path::Path, progress: &Progress) -> Result<Done> {
        let mut writer = Writer::open_existing(path)?;
        let (done, warnings) = match self {
            Self::Model(model) => ("Applied the model".into(), writer.apply_model(&model, progress)?),
            Self::Reread(source, options) => {
                ("Read the source again".into(), writer.reread(&source.to_string(), &options, progress)?)
            }
            Self::Remove(source) => (
                format!("Removed {}", counted(writer.remove_source(&source.to_string(), progress)?, "event")),
                Vec::new(),
            ),
        };
        let status = if warnings.is_empty() { Status::Done(done) } else { Status::Warned(warnings) };
        Ok(Done::opened(writer.finish(progress)?, status, None))
    }
}

/// How a long job ended.
enum Done {
    Opened(Archive, Box<Info>, Status, Option<Box<ImportReport>>),
    Said(String),
}

impl Done {
    fn opened(archive: Archive, status: Status, report: Option<Box<ImportReport>>) -> Self {
        let info = archive.info().into();
        Self::Opened(archive, info, status, report)
    }
}

/// The whole window.
pub struct App {
    jobs: Jobs,
    places: Places,
    preferences: Preferences,
    saving: Option<Job<()>>,
    workspace: Option<Workspace>,
    dialog: Option<Dialog>,
    /// The one long job, with the dialog to come back to if it fails.
    task: Option<Job<Done>>,
    asked_by: Option<Dialog>,
    status: Status,
}

impl App {
    /// `paths` are an archive to open, or event files to import.
    pub fn new(context: &egui::Context, places: Places, paths: Vec<PathBuf>) -> Self {
        theme::install(context);
        let preferences = Preferences::load(&places.preferences);
        context.set_theme(if preferences.is_light { Theme::Light } else { Theme::Dark });
        let mut app = Self {
            jobs: Jobs::new(context),
            places,
            preferences,
            saving: None,
            workspace: None,
            dialog: None,
            task: None,
            asked_by: None,
            status: Status::Quiet,
        };
        if !paths.is_empty() {
            app.apply(context, Command::Open(paths));
        }
        app
    }

    /// Whether some job is still running.
    pub fn is_busy(&self) -> bool {
        self.jobs.is_busy()
    }

    fn start(&mut self, work: impl FnOnce(&Progress) -> Result<Done> + Send + 'static) {
        if self.task.is_some() {
            self.status = Status::Failed(Error::Request("another job is running. Wait for it, or cancel it".into()));
            return;
        }
        (self.task, self.asked_by, self.status) = (Some(self.jobs.start(work)), self.dialog.take(), Status::Quiet);
    }

    fn apply(&mut self, context: &egui::Context, command: Command) {
        match command {
            Command::Open(paths) => self.open(paths),
            Command::OpenSample => {
                let path = self.places.sample.clone();
                self.start(move |progress| Ok(Done::opened(open_sample(&path, progress)?, Status::Quiet, None)));
            }
            Command::Forget(path) => {
                self.change_preferences(|preferences| preferences.recent.retain(|known| *known != path))
            }
            Command::CloseArchive => self.show_workspace(context, None),
            Command::Show(dialog) => self.dialog = Some(dialog),
            Command::CloseDialog => self.dialog = None,
            Command::Import { request, model, skips_duplicates } => self.start(move |progress| {
                let options = request.options()?;
                let options = ImportOptions {
                    model: model.or(options.model.clone()),
                    skip_duplicates: skips_duplicates,
                    ..options
                };
                let (archive, report) = Archive::import(&request.archive, &request.sources()?, &options, progress)?;
                let needs_a_look = !report.is_success() || !report.warnings.is_empty() || report.counts.duplicates > 0;
                let status = Status::Done(format!("Imported {}", counted(report.counts.added, "event")));
                Ok(Done::opened(archive, status, needs_a_look.then(|| report.into())))
            }),
            Command::Change(change) => {
                if let Some(path) = self.workspace.as_ref().map(|workspace| workspace.archive.path().to_owned()) {
                    self.start(move |progress| change.make(&path, progress));
                }
            }
            Command::Export(table, path) => self.start(move |progress| {
                table.save(&path, false, progress)?;
                Ok(Done::Said(format!("Wrote {} to {}", counted(table.row_count() as u64, "row"), path.display())))
            }),
            Command::ToggleTheme => self.change_preferences(|preferences| preferences.is_light ^= true),
        }
    }

    fn open(&mut self, paths: Vec<PathBuf>) {
        match (paths.as_slice(), &mut self.dialog) {
            ([path], _) if Archive::exists(path) || crate::files::extension(path) == "ecloud" || !path.exists() => {
                let path = path.clone();
                self.start(move |progress| Ok(Done::opened(Archive::open(path, progress)?, Status::Quiet, None)));
            }
            (_, Some(Dialog::Import(dialog))) => dialog.add(paths),
            _ => self.dialog = Some(Dialog::import(paths, self.open_archive())),
        }
    }

    /// The archive to which an import would add. The sample is never one.
    fn open_archive(&self) -> Option<PathBuf> {
        self.workspace
            .as_ref()
            .map(|workspace| workspace.archive.path().to_owned())
            .filter(|path| *path != self.places.sample)
    }

    fn change_preferences(&mut self, change: impl FnOnce(&mut Preferences)) {
        change(&mut self.preferences);
        let (preferences, path) = (self.preferences.clone(), self.places.preferences.clone());
        self.saving = Some(self.jobs.start(move |_| preferences.save(&path)));
    }

    fn show_workspace(&mut self, context: &egui::Context, workspace: Option<Workspace>) {
        let title =
            workspace.as_ref().map_or("EventCloud".into(), |workspace| format!("{} – EventCloud", workspace.name()));
        context.send_viewport_cmd(egui::ViewportCommand::Title(title));
        // Freeing a large archive takes longer than a frame.
        let closed = std::mem::replace(&mut self.workspace, workspace);
        drop(self.jobs.start(move |_| Ok(closed.is_some())));
    }

    fn collect_finished_jobs(&mut self, context: &egui::Context) {
        if let Some(Err(error)) = finished(&mut self.saving) {
            self.status = Status::Failed(error);
        }
        let Some(outcome) = finished(&mut self.task) else { return };
        match (outcome, self.asked_by.take()) {
            (Ok(Done::Opened(archive, info, status, report)), _) => {
                let is_sample = archive.path() == self.places.sample;
                if !is_sample {
                    self.change_preferences(|preferences| preferences.remember(archive.path()));
                }
                let previous = self.workspace.as_ref().filter(|open| open.archive.path() == archive.path());
                let workspace = Workspace::new(archive, *info, is_sample, previous);
                self.show_workspace(context, Some(workspace));
                (self.status, self.dialog) = (status, report.map(Dialog::Report));
            }
            (Ok(Done::Said(message)), _) => self.status = Status::Done(message),
            (Err(Error::Cancelled), _) => self.status = Status::Done("Cancelled".into()),
            (Err(error), Some(dialog)) => self.dialog = Some(dialog.with_error(error)),
            (Err(error), None) => self.status = Status::Failed(error),
        }
    }

    fn read_input(&self, ui: &Ui, commands: &mut Vec<Command>) {
        ui.input_mut(|input| {
            if !input.raw.dropped_files.is_empty() {
                commands
                    .push(Command::Open(input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect()));
            }
            if input.consume_key(Modifiers::COMMAND, Key::O) {
                commands.push(Command::Show(Dialog::open()));
            }
            if input.consume_key(Modifiers::COMMAND, Key::I) {
                commands.push(Command::Open(Vec::new()));
            }
        });
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let context = ui.ctx().clone();
        context.set_theme(if self.preferences.is_light { Theme::Light } else { Theme::Dark });
        self.collect_finished_jobs(&context);
        let mut commands = Vec::new();
        self.read_input(ui, &mut commands);

        let summary = self.workspace.as_ref().map(Workspace::summary);
        status_bar_ui(
            ui,
            &mut self.status,
            self.task.as_ref().map(|task| &task.progress),
            summary.as_deref(),
            &mut commands,
        );
        match &mut self.workspace {
            Some(workspace) => workspace.ui(ui, &self.jobs, self.dialog.is_none(), &mut commands),
            None => welcome_ui(ui, &self.preferences.recent, &mut commands),
        }
        if let Some(dialog) = &mut self.dialog {
            dialog.ui(&context, &self.jobs, &mut commands);
        }
        drop_overlay_ui(ui);

        for command in commands {
            self.apply(&context, command);
            context.request_repaint();
        }
    }
}
