//! The few things that need an answer before work goes on.

mod backup;
mod broker_fields;
mod bundle;
mod calendar;
mod export;
mod extraction;
mod follow;
mod import;
mod measure;
mod open;
mod path_field;
mod reading_form;
mod report;
mod shaping;
mod source;
mod tables;

use std::path::PathBuf;

use egui::{Id, Modal, Ui};

use self::backup::BackupDialog;
use self::calendar::CalendarDialog;
pub(super) use self::calendar::take_saved_calendar;
use self::export::ExportDialog;
use self::extraction::ExtractionDialog;
pub(super) use self::follow::FollowDialog;
use self::import::ImportDialog;
pub(super) use self::import::ImportRequest;
pub(super) use self::measure::{Measure, MeasureDialog};
use self::open::OpenDialog;
use self::report::{RejectedDialog, report_ui};
use self::shaping::ShapingDialog;
use self::source::SourceDialog;
use super::command::{Command, Export};
use super::jobs::Jobs;
use super::widgets::{error_ui, primary_button, right_to_left, title};
use crate::{Archive, Error, ImportReport};

pub(super) enum Dialog {
    Open(Box<OpenDialog>),
    Import(Box<ImportDialog>),
    Follow(Box<FollowDialog>),
    Export(Box<ExportDialog>),
    Extraction(Box<ExtractionDialog>),
    Measure(Box<MeasureDialog>),
    Report(Box<ImportReport>),
    Rejected(Box<RejectedDialog>),
    Source(Box<SourceDialog>),
    Shaping(Box<ShapingDialog>),
    Backup(Box<BackupDialog>),
    Calendar(Box<CalendarDialog>),
}

impl Dialog {
    pub fn open() -> Self {
        Self::Open(Box::default())
    }

    /// `archive` is the open one, to which the files would be added.
    pub fn import(files: Vec<PathBuf>, archive: Option<PathBuf>) -> Self {
        Self::Import(ImportDialog::new(files, archive).into())
    }

    pub fn newer_export(archive: Option<PathBuf>) -> Self {
        let mut dialog = ImportDialog::new(Vec::new(), archive);
        dialog.expects_overlap = true;
        Self::Import(dialog.into())
    }

    /// Each choice comes with what it holds, in words. `name` is the file's, without its extension.
    pub fn export(choices: Vec<(Export, String)>, name: &str) -> Self {
        Self::Export(ExportDialog::new(choices, name).into())
    }

    /// Offers to make an attribute of the value that stands at these bytes of a message.
    pub fn extraction(archive: Archive, message: &str, value: std::ops::Range<usize>) -> Self {
        Self::Extraction(ExtractionDialog::new(archive, message, value).into())
    }

    pub fn rejected(archive: Archive, count: u64) -> Self {
        Self::Rejected(RejectedDialog::new(archive, count).into())
    }

    pub fn source(archive: Archive, source: crate::SourceInfo, info: &crate::Info) -> Self {
        // Any attribute could become the type or the time.
        let attributes = info.attributes.iter().map(|(name, _)| name.clone()).collect();
        Self::Source(SourceDialog::new(archive, source, attributes).into())
    }

    pub fn shaping(archive: Archive) -> Self {
        Self::Shaping(ShapingDialog::new(archive).into())
    }

    /// Without a calendar it makes a new one, in `zone`.
    pub fn calendar(archive: Archive, calendar: Option<&crate::model::CalendarForm>, zone: &crate::Zone) -> Self {
        Self::Calendar(CalendarDialog::new(archive, calendar, zone).into())
    }

    pub fn backup(archive: &Archive) -> Self {
        Self::Backup(BackupDialog::new(archive.path()).into())
    }

    /// The dialog as it was left, with the reason why its job failed.
    pub fn with_error(mut self, error: Error) -> Self {
        match &mut self {
            Self::Open(dialog) => dialog.error = Some(error),
            Self::Import(dialog) => dialog.error = Some(error),
            Self::Follow(dialog) => dialog.error = Some(error),
            Self::Export(dialog) => dialog.error = Some(error),
            Self::Extraction(dialog) => dialog.error = Some(error),
            Self::Measure(dialog) => dialog.error = Some(error),
            Self::Source(dialog) => dialog.error = Some(error),
            Self::Shaping(dialog) => dialog.error = Some(error),
            Self::Backup(dialog) => dialog.error = Some(error),
            Self::Calendar(dialog) => dialog.error = Some(error),
            Self::Report(_) | Self::Rejected(_) => {}
        }
        self
    }

    pub fn ui(&mut self, context: &egui::Context, jobs: &Jobs, commands: &mut Vec<Command>) {
        let (heading, width): (_, f32) = match self {
            Self::Open(_) => ("Open archive", 560.0),
            Self::Import(_) => ("Import events", 1240.0),
            Self::Shaping(_) => ("Shape the tables", 1240.0),
            Self::Calendar(_) => ("Working hours", 560.0),
            Self::Backup(_) => ("Back up the archive", 600.0),
            Self::Follow(_) => ("Follow live events", 680.0),
            Self::Source(_) => ("Source", 600.0),
            Self::Export(dialog) => (dialog.heading(), 600.0),
            Self::Extraction(_) => ("Extract an attribute", 720.0),
            Self::Measure(dialog) => (dialog.heading(), 680.0),
            Self::Report(_) => ("Import report", 760.0),
            Self::Rejected(_) => ("Rejected records", 760.0),
        };
        let frame = egui::Frame::window(&context.global_style());
        // In the layer of the menus, a dialog that is opened again would cover those that it had opened before.
        let area = Modal::default_area(Id::unique(heading)).order(egui::Order::Middle);
        let modal = Modal::new(Id::unique(heading)).area(area).frame(frame).show(context, |ui| {
            ui.set_width(width.min(context.content_rect().width() - 80.0));
            title(ui, heading, 16.0);
            ui.add_space(6.0);
            match self {
                Self::Open(dialog) => dialog.ui(ui, jobs, commands),
                Self::Import(dialog) => dialog.ui(ui, jobs, commands),
                Self::Follow(dialog) => dialog.ui(ui, jobs, commands),
                Self::Export(dialog) => dialog.ui(ui, jobs, commands),
                Self::Extraction(dialog) => dialog.ui(ui, jobs, commands),
                Self::Measure(dialog) => dialog.ui(ui, jobs, commands),
                Self::Source(dialog) => dialog.ui(ui, commands),
                Self::Shaping(dialog) => dialog.ui(ui, jobs, commands),
                Self::Calendar(dialog) => dialog.ui(ui, commands),
                Self::Backup(dialog) => dialog.ui(ui, jobs, commands),
                Self::Report(report) => report_ui(ui, report, commands),
                Self::Rejected(dialog) => dialog.ui(ui, jobs, commands),
            }
        });
        // A stray click beside the dialog must not throw away what was typed, so only Escape closes it.
        if !modal.any_popup_open
            && context.input_mut(|input| input.consume_key(egui::Modifiers::NONE, egui::Key::Escape))
        {
            commands.push(Command::CloseDialog);
        }
    }
}

/// As high as the window allows beside `others`. The height is fixed, so that the buttons stay under the pointer.
fn tall_area(ui: &Ui, others: f32) -> egui::ScrollArea {
    let height = (ui.ctx().content_rect().height() - others).min(700.0);
    egui::ScrollArea::vertical().max_height(height).min_scrolled_height(height).auto_shrink(false)
}

/// The error, if any, and the buttons. True when the main one is pressed.
fn footer_ui(ui: &mut Ui, error: Option<&Error>, action: &str, is_ready: bool, commands: &mut Vec<Command>) -> bool {
    if let Some(error) = error {
        ui.add_space(4.0);
        error_ui(ui, error);
    }
    ui.add_space(10.0);
    let buttons = |ui: &mut Ui| {
        let is_pressed = ui.add_enabled_ui(is_ready, |ui| primary_button(ui, action)).inner.clicked();
        if ui.button("Cancel").clicked() {
            commands.push(Command::CloseDialog);
        }
        is_pressed
    };
    ui.horizontal(|ui| right_to_left(ui, buttons)).inner
}

/// A lone button that closes the dialog.
fn close_ui(ui: &mut Ui, commands: &mut Vec<Command>) {
    ui.add_space(10.0);
    if ui.horizontal(|ui| right_to_left(ui, |ui| primary_button(ui, "Close"))).inner.clicked() {
        commands.push(Command::CloseDialog);
    }
}
