//! What an import did, and the records that it could not read.

use egui::{Frame, Label, RichText, ScrollArea, Ui};

use super::close_ui;
use crate::gui::command::Command;
use crate::gui::icons;
use crate::gui::jobs::{Jobs, Latest};
use crate::gui::theme::{mono, palette};
use crate::gui::widgets::{error_ui, notice_ui, pager_ui, remedy_ui, section, sentence, title, warning_ui, weak};
use crate::warning::{Remedy, Setting};
use crate::wording::{grouped, shortened};
use crate::{Archive, ImportReport, RejectedRecord};

const PAGE: usize = 50;

fn scroll_area(ui: &Ui) -> ScrollArea {
    ScrollArea::vertical().max_height(ui.ctx().content_rect().height() - 280.0).auto_shrink([false, true])
}

pub(super) fn report_ui(ui: &mut Ui, report: &ImportReport, commands: &mut Vec<Command>) {
    let counts = report.counts;
    let mut figures = vec![
        (counts.read, "read"),
        (counts.added, "added"),
        (counts.duplicates, "already present"),
        (counts.rejected, "rejected"),
    ];
    figures.extend((counts.events != counts.added).then_some((counts.events, "events")));
    figures.extend(
        [(counts.lookup_rows, "look-up rows"), (counts.replaced, "replaced")]
            .into_iter()
            .filter(|(count, _)| *count > 0),
    );
    figures.push((counts.untimed, "untimed"));
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(26.0, 0.0);
        for (figure, name) in figures {
            ui.vertical(|ui| (title(ui, grouped(figure), 20.0), weak(ui, name)));
        }
    });
    if counts.replaced > 0 {
        let new = grouped(counts.added.saturating_sub(counts.replaced));
        weak(ui, format!("The replaced rows have left the process, so it has {new} rows more than before"));
    }
    ui.add_space(6.0);
    scroll_area(ui).show(ui, |ui| {
        if report.cancelled {
            warning_ui(
                ui,
                "the import was cancelled. What it had stored is kept; import the files again to add the rest",
            );
        }
        report.errors.iter().for_each(|error| notice_ui(ui, icons::ERROR, palette(ui).error, error));
        for warning in report.diagnostics.iter().take(PAGE) {
            let button = match warning.remedy().filter(|_| warning.file().is_some()) {
                Some(Remedy::SkipDuplicates) => Some("Remove this source…"),
                Some(Remedy::Set { setting, .. } | Remedy::Choose(setting)) => {
                    matches!(setting, Setting::TimeField | Setting::TimeFormat | Setting::Zone)
                        .then_some("Read it otherwise…")
                }
                _ => None,
            };
            if remedy_ui(ui, &warning.fact(), button) {
                commands.extend(warning.file().map(|file| Command::ShowSource(file.to_owned())));
            }
        }
        super::bundle::left_out_ui(ui, &report.left_out);
        if !report.first_rejected.is_empty() {
            section(ui, "The first rejected records");
            report.first_rejected.iter().for_each(|record| record_ui(ui, record));
        }
    });
    close_ui(ui, commands);
}

fn record_ui(ui: &mut Ui, record: &RejectedRecord) {
    weak(ui, format!("{}, line {}", record.file, grouped(record.line)));
    ui.label(sentence(&record.reason));
    Frame::new().fill(palette(ui).canvas).inner_margin(6).corner_radius(4).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.add(Label::new(RichText::new(shortened(&record.raw, 400)).font(mono())).selectable(true));
    });
    ui.add_space(4.0);
}

pub(in crate::gui) struct RejectedDialog {
    archive: Archive,
    count: u64,
    offset: usize,
    page: Latest<usize, Vec<RejectedRecord>>,
}

impl RejectedDialog {
    pub fn new(archive: Archive, count: u64) -> Self {
        Self { archive, count, offset: 0, page: Latest::default() }
    }

    pub fn ui(&mut self, ui: &mut Ui, jobs: &Jobs, commands: &mut Vec<Command>) {
        pager_ui(ui, &mut self.offset, PAGE, self.count as usize);
        let archive = self.archive.clone();
        let records = self.page.ask(jobs, &self.offset, || move |offset, _: &_| archive.rejected_records(offset, PAGE));
        scroll_area(ui).show(ui, |ui| records.into_iter().flatten().for_each(|record| record_ui(ui, record)));
        self.page.error.iter().for_each(|error| error_ui(ui, error));
        close_ui(ui, commands);
    }
}
