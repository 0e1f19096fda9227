//! The application: which screen shows, and the jobs that change it.

use std::path::PathBuf;

use egui::{Key, Modifiers, Theme, Ui};

use super::command::{Command, Done};
use super::dialogs::Dialog;
use super::jobs::{Job, Jobs, finished};
use super::preferences::Preferences;
use super::status_bar::{Status, status_bar_ui};
use super::theme;
use super::welcome::{drop_overlay_ui, welcome_ui};
use super::workspace::Workspace;
use crate::simulate::{open_sample, sample_path};
use crate::wording::counted;
use crate::{Archive, Error, ImportOptions, Progress, Result};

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
    /// `paths` are an archive to open, or event files to import. With none it opens what was open last time.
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
        let paths = if paths.is_empty() {
            Vec::from_iter(app.preferences.open.clone().filter(|path| Archive::exists(path)))
        } else {
            paths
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
            Command::CloseArchive => {
                self.change_preferences(|preferences| preferences.open = None);
                self.show_workspace(context, None);
            }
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
                let alerts: String = report.alerts.iter().map(|change| format!("; {change}")).collect();
                let status = Status::Done(format!("Imported {}{alerts}", counted(report.counts.added, "event")));
                Ok(Done::opened(archive, status, needs_a_look.then(|| report.into())))
            }),
            Command::Change(change) => {
                if let Some(path) = self.workspace.as_ref().map(|workspace| workspace.archive.path().to_owned()) {
                    self.start(move |progress| change.make(&path, progress));
                }
            }
            Command::Export(export, path) => self.start(move |progress| export.write(&path, progress)),
            Command::Copy(table) => {
                self.start(move |progress| Ok(Done::Copied(table.clipboard_text(progress)?, table.row_count())))
            }
            Command::Say(status) => self.status = status,
            Command::SetZone(zone) => self.change_preferences(|preferences| preferences.zone = zone),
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
        self.jobs.discard(std::mem::replace(&mut self.workspace, workspace));
    }

    fn collect_finished_jobs(&mut self, context: &egui::Context) {
        if let Some(Err(error)) = finished(&mut self.saving) {
            self.status = Status::Failed(error);
        }
        let Some(outcome) = finished(&mut self.task) else { return };
        match (outcome, self.asked_by.take()) {
            (Ok(Done::Opened(opened, status, report)), _) => {
                let path = opened.archive.path();
                let is_sample = path == self.places.sample;
                self.change_preferences(|preferences| preferences.remember(path, !is_sample));
                let previous = self.workspace.as_ref().filter(|open| open.archive.path() == path);
                let workspace = Workspace::new(*opened, is_sample, previous);
                self.show_workspace(context, Some(workspace));
                (self.status, self.dialog) = (status, report.map(Dialog::Report));
            }
            (Ok(Done::Said(status)), _) => self.status = status,
            (Ok(Done::Copied(text, rows)), _) => {
                context.copy_text(text);
                self.status = Status::Done(format!("Copied {}", counted(rows as u64, "row")));
            }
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

        let zone = &self.preferences.zone;
        let summary = self.workspace.as_ref().map(|workspace| workspace.summary(zone));
        status_bar_ui(
            ui,
            &mut self.status,
            self.task.as_ref().map(|task| &task.progress),
            summary.as_deref(),
            zone,
            &mut commands,
        );
        match &mut self.workspace {
            Some(workspace) => workspace.ui(ui, &self.jobs, zone, self.dialog.is_none(), &mut commands),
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
