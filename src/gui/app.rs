//! The application: which screen shows, and the jobs that change it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};

use egui::{Key, Modifiers, Theme, Ui};

use super::arrivals::Arrivals;
use super::command::{Command, Done};
use super::dialogs::{Dialog, FollowDialog};
use super::following::{FollowRequest, Following, News};
use super::jobs::{Job, Jobs, finished};
use super::preferences::Preferences;
use super::status_bar::{Status, status_bar_ui};
use super::theme;
use super::toasts::Toasts;
use super::welcome::{drop_overlay_ui, welcome_ui};
use super::workspace::{Opened, Workspace};
use crate::paged::{self, DamagedPage};
use crate::simulate::{Scenario, open_sample, sample_folder};
use crate::warning::Warning;
use crate::wording::counted;
use crate::{Archive, Error, FollowOptions, ImportOptions, Progress, Result};

/// While following, the views change at most once in so many seconds.
const REFRESH_PAUSE: f64 = 0.4;

/// Where the window keeps its own files.
#[derive(Clone)]
pub struct Places {
    /// The file of recent archives and the theme.
    pub preferences: PathBuf,
    /// The folder in which the sample archives are built.
    pub samples: PathBuf,
}

impl Places {
    pub(super) fn of_user() -> Self {
        let folder = dirs::config_dir().unwrap_or_else(std::env::temp_dir);
        Self { preferences: folder.join("eventcloud").join("window.json"), samples: sample_folder() }
    }

    fn sample_at(&self, path: &Path) -> Option<Scenario> {
        Scenario::ALL.into_iter().find(|scenario| scenario.sample_in(&self.samples) == path)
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
    /// If that job is an import.
    arrivals: Option<Arrivals>,
    status: Status,
    following: Option<Following>,
    /// What was followed last, and whether that only gave way to the long job.
    followed: Option<(FollowRequest, bool)>,
    /// When following last changed the views.
    refreshed_at: f64,
    toasts: Toasts,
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
            arrivals: None,
            status: Status::Quiet,
            following: None,
            followed: None,
            refreshed_at: f64::NEG_INFINITY,
            toasts: Toasts::default(),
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

    /// An archive has one writer, so following gives way until the job is done.
    fn start_writing(&mut self, work: impl FnOnce(&Progress) -> Result<Done> + Send + 'static) {
        let following = self.following.take_if(|_| self.task.is_none());
        self.followed = following.as_ref().map(|following| (following.request.clone(), true)).or(self.followed.take());
        self.start(move |progress| {
            drop(following);
            work(progress)
        });
    }

    /// Ends with a fresh look at the archive, since the last commit comes as the following ends.
    fn stop_following(&mut self) {
        let Some(following) = self.following.take_if(|_| self.task.is_none()) else { return };
        let path = following.request.archive.clone();
        self.followed = Some((following.request.clone(), false));
        self.start(move |progress| {
            drop(following);
            Ok(Done::Grown(Opened::new(Archive::open(path, progress)?).into()))
        });
    }

    fn apply(&mut self, context: &egui::Context, command: Command) {
        match command {
            Command::Open(paths) => self.open(paths),
            Command::ImportNewer => self.dialog = Some(Dialog::newer_export(self.open_archive())),
            Command::OpenSample(scenario) => {
                let path = scenario.sample_in(&self.places.samples);
                self.start(move |progress| {
                    Ok(Done::opened(open_sample(scenario, &path, progress)?, Status::Quiet, None))
                });
            }
            Command::AskToFollow => {
                let archive = self.open_archive();
                let earlier = self
                    .followed
                    .as_ref()
                    .map(|(request, _)| request)
                    .filter(|request| Some(&request.archive) == archive.as_ref());
                let stored = || {
                    let brokers = self.workspace.iter().flat_map(Workspace::last_broker).collect();
                    FollowOptions { brokers, ..FollowOptions::default() }
                };
                let earlier = earlier.map_or_else(stored, |request| request.options.clone());
                self.dialog = Some(Dialog::Follow(FollowDialog::new(archive.as_deref(), &earlier).into()));
            }
            Command::Follow(request) => {
                (self.following, self.asked_by) = (Some(Following::start(context, *request)), self.dialog.take())
            }
            Command::StopFollowing => self.stop_following(),
            Command::Forget(path) => {
                self.change_preferences(|preferences| preferences.recent.retain(|known| *known != path))
            }
            Command::CloseArchive => {
                self.change_preferences(|preferences| preferences.open = None);
                self.show_workspace(context, None);
            }
            Command::Show(dialog) => self.dialog = Some(dialog),
            Command::ShowSource(name) => self.dialog = self.workspace.as_ref().and_then(|own| own.source_dialog(&name)),
            Command::CloseDialog => self.dialog = None,
            Command::OpenSampleFiles(name, write) => {
                let folder = self.places.samples.join(name);
                self.start(move |_| write(&folder).map(|()| Done::Written(folder)));
            }
            Command::BackUp(archive, target) => self.start(move |progress| {
                progress.begin("Copying the archive", 0);
                Archive::back_up(&archive, &target)?;
                Ok(Done::Said(Status::Done(format!("Backed up to {}", target.display()))))
            }),
            Command::Import { request, choices, seen, skips_duplicates } => {
                self.arrivals.get_or_insert_with(|| Arrivals::new(request.archive.clone()));
                self.start_writing(move |progress| {
                    progress.ask_for_checkpoints();
                    let options = ImportOptions {
                        auto: true,
                        choices: *choices,
                        skip_duplicates: skips_duplicates,
                        ..request.options()?
                    };
                    let (archive, report) = Archive::import(&request.archive, &request.sources()?, &options, progress)?;
                    let is_news = |warning: &Warning| !seen.contains(warning.without_file());
                    let needs_a_look = !report.is_success()
                        || report.diagnostics.iter().any(is_news)
                        || report.counts.duplicates + report.counts.replaced > 0;
                    let alerts: String = report.alerts.iter().map(|change| format!("; {change}")).collect();
                    let left_out = match report.left_out.len() {
                        0 => String::new(),
                        count => format!("; left out {}", counted(count as u64, "file")),
                    };
                    let status =
                        Status::Done(format!("Imported {}{left_out}{alerts}", counted(report.counts.events, "event")));
                    Ok(Done::opened(archive, status, needs_a_look.then(|| report.into())))
                })
            }
            Command::Change(change) => {
                if let Some(path) = self.workspace.as_ref().map(|workspace| workspace.archive.path().to_owned()) {
                    self.start_writing(move |progress| change.make(&path, progress));
                }
            }
            Command::Export(export, path) => self.start(move |progress| export.write(&path, progress)),
            Command::Copy(table) => self.start(move |progress| {
                Ok(Done::Copied(table.clipboard_text(progress)?, counted(table.row_count() as u64, "row")))
            }),
            Command::CopyPart(archive, part) => self.start(move |progress| {
                let section = archive.answer_part(&part, Default::default(), progress);
                section.problem.clone().map_or(Ok(()), |problem| Err(Error::Request(problem)))?;
                Ok(Done::Copied(section.clipboard_text(progress)?, part.title))
            }),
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
            (_, Some(Dialog::Follow(dialog))) => dialog.add(paths),
            _ => self.dialog = Some(Dialog::import(paths, self.open_archive())),
        }
    }

    /// The archive to which an import would add. A sample is never one.
    fn open_archive(&self) -> Option<PathBuf> {
        self.workspace
            .as_ref()
            .map(|workspace| workspace.archive.path().to_owned())
            .filter(|path| self.places.sample_at(path).is_none())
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
        let path = workspace.as_ref().map(|workspace| workspace.archive.path());
        let left = self.following.take_if(|following| Some(following.request.archive.as_path()) != path);
        self.jobs.discard((left, std::mem::replace(&mut self.workspace, workspace)));
    }

    fn show_opened(&mut self, context: &egui::Context, opened: Opened) {
        let path = opened.archive.path();
        let sample = self.places.sample_at(path);
        self.change_preferences(|preferences| preferences.remember(path, sample.is_none()));
        let previous = self.workspace.as_ref().filter(|open| open.archive.path() == path);
        let workspace = Workspace::new(opened, sample, previous);
        self.show_workspace(context, Some(workspace));
    }

    fn show_grown(&mut self, context: &egui::Context, opened: Opened) {
        match self.workspace.as_mut().filter(|open| open.archive.path() == opened.archive.path()) {
            Some(workspace) => workspace.refresh(opened, &self.jobs),
            None => self.show_opened(context, opened),
        }
    }

    /// Not while the views still work on the last news, which they would never finish, nor in the middle of a click.
    fn collect_news(&mut self, context: &egui::Context) {
        let Some(following) = &self.following else { return };
        let (now, is_pointing) =
            context.input(|input| (input.time, input.pointer.any_down() || input.pointer.any_released()));
        if self.jobs.is_busy() || is_pointing || now - self.refreshed_at < REFRESH_PAUSE {
            return context.request_repaint_after_secs(0.1);
        }
        let News { opened, report, end } = following.take_news(self.holds_views());
        self.toasts.add(&report.alerts, now);
        let rejected = report
            .first_rejected
            .iter()
            .map(|record| format!("{}, line {} was rejected: {}", record.file, record.line, record.reason));
        let facts = report.diagnostics.iter().map(crate::warning::Warning::fact);
        let warnings: Vec<String> = report.errors.into_iter().chain(rejected).chain(facts).collect();
        if !warnings.is_empty() {
            self.status = Status::Warned(warnings);
        }
        if let Some(opened) = opened {
            (self.refreshed_at, self.asked_by) = (now, None);
            self.show_grown(context, opened);
        }
        if let Some(outcome) = end {
            self.followed = self.following.take().map(|following| (following.request.clone(), false));
            outcome.unwrap_or_else(|error| self.show_failure(error));
        }
    }

    fn collect_arrivals(&mut self, context: &egui::Context) {
        let is_pointing = context.input(|input| input.pointer.any_down() || input.pointer.any_released());
        let may_change = !is_pointing && !self.holds_views();
        let watched = self.arrivals.as_mut().zip(self.task.as_ref()).filter(|_| may_change);
        if let Some(opened) = watched.and_then(|(arrivals, import)| arrivals.poll(&self.jobs, &import.progress)) {
            self.show_grown(context, opened);
        }
    }

    /// A part of the indexes has failed its checksum. Opening the archive again rebuilds them.
    fn mend_damage(&mut self) {
        if let Some(workspace) = self.workspace.as_ref().filter(|_| self.task.is_none() && paged::has_met_damage()) {
            let (path, told) =
                (workspace.archive.path().to_owned(), Status::Done("Rebuilt the damaged indexes".into()));
            self.start_writing(move |progress| Ok(Done::opened(Archive::open(path, progress)?, told, None)));
        }
    }

    fn holds_views(&self) -> bool {
        self.workspace.as_ref().is_some_and(Workspace::is_being_read)
    }

    fn show_failure(&mut self, error: Error) {
        match (error, self.asked_by.take()) {
            (Error::Cancelled, _) => self.status = Status::Done("Cancelled".into()),
            (error, Some(dialog)) => self.dialog = Some(dialog.with_error(error)),
            (error, None) => self.status = Status::Failed(error),
        }
    }

    fn collect_finished_jobs(&mut self, context: &egui::Context) {
        if let Some(Err(error)) = finished(&mut self.saving) {
            self.status = Status::Failed(error);
        }
        let Some(outcome) = finished(&mut self.task) else { return self.collect_arrivals(context) };
        self.arrivals = None;
        match outcome {
            Ok(Done::Opened(opened, status, report)) => {
                self.show_opened(context, *opened);
                (self.status, self.dialog) = (status, report.map(Dialog::Report));
            }
            Ok(Done::Grown(opened)) => self.show_grown(context, *opened),
            Ok(Done::Written(folder)) => self.dialog = Some(Dialog::import(vec![folder], None)),
            Ok(Done::Said(status)) => self.status = status,
            Ok(Done::Copied(text, what)) => {
                context.copy_text(text);
                self.status = Status::Done(format!("Copied {what}"));
            }
            Err(error) => self.show_failure(error),
        }
        self.asked_by = None;
        if let Some((request, _)) = self.followed.take_if(|(_, has_given_way)| *has_given_way) {
            self.following =
                (self.open_archive().as_ref() == Some(&request.archive)).then(|| Following::start(context, request));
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
        self.collect_news(&context);
        self.mend_damage();
        let mut commands = Vec::new();
        self.read_input(ui, &mut commands);

        let zone = &self.preferences.zone;
        let following = self
            .following
            .as_ref()
            .map_or(String::new(), |following| format!("  ·  {}", following.summary(self.holds_views())));
        let is_partial = self.arrivals.as_ref().is_some_and(Arrivals::has_any);
        let remark = if is_partial { "  ·  What has arrived so far" } else { &following };
        let summary = self.workspace.as_ref().map(|workspace| workspace.summary(zone) + remark);
        status_bar_ui(
            ui,
            &mut self.status,
            self.task.as_ref().map(|task| &task.progress),
            summary.as_deref(),
            zone,
            &mut commands,
        );
        match &mut self.workspace {
            Some(workspace) => {
                (workspace.is_following, workspace.is_importing) = (self.following.is_some(), is_partial);
                let draw =
                    AssertUnwindSafe(|| workspace.ui(ui, &self.jobs, zone, self.dialog.is_none(), &mut commands));
                if let Some(panic) = catch_unwind(draw).err().filter(|panic| !panic.is::<DamagedPage>()) {
                    resume_unwind(panic);
                }
                if self.toasts.ui(ui) {
                    workspace.show_alerts();
                }
            }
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
