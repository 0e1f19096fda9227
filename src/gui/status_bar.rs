//! The bottom line: the running job, or the last thing that happened.

use std::time::Duration;

use egui::{Frame, Margin, Panel, ProgressBar, Ui};

use super::command::Command;
use super::icons;
use super::menu::Menu;
use super::theme::palette;
use super::widgets::{error_ui, icon_button, right_to_left, warning_ui, weak};
use crate::{Error, Progress, Zone};

pub(super) enum Status {
    Quiet,
    Done(String),
    Warned(Vec<String>),
    Failed(Error),
}

pub(super) fn status_bar_ui(
    ui: &mut Ui,
    status: &mut Status,
    running: Option<&Progress>,
    summary: Option<&str>,
    zone: &Zone,
    commands: &mut Vec<Command>,
) {
    let palette = palette(ui);
    let frame = Frame::new().fill(palette.panel).inner_margin(Margin::symmetric(12, 2));
    Panel::bottom("status").frame(frame).resizable(false).show(ui, |ui| {
        ui.horizontal(|ui| {
            running.into_iter().for_each(|progress| progress_ui(ui, progress));
            summary.into_iter().for_each(|summary| drop(weak(ui, summary)));
            right_to_left(ui, |ui| {
                let (icon, name) =
                    if ui.visuals().dark_mode { (icons::LIGHT, "Light theme") } else { (icons::DARK, "Dark theme") };
                if icon_button(ui, icon, name, true).clicked() {
                    commands.push(Command::ToggleTheme);
                }
                if summary.is_some() {
                    let opener =
                        egui::Button::new(format!("{}  Times in {zone}", icons::ZONE)).frame_when_inactive(false);
                    let menu = Menu { field: "Zone", hint: "Find a zone, or type an offset", takes_typed: true };
                    match menu
                        .ui(&ui.add(opener).accessible_name("Time zone for display"), Zone::names)
                        .map(|name| name.parse())
                    {
                        Some(Ok(zone)) => commands.push(Command::SetZone(zone)),
                        Some(Err(error)) => *status = Status::Failed(error),
                        None => {}
                    }
                }
                if let Status::Done(message) = status {
                    ui.add(egui::Label::new(message.as_str()).truncate());
                    ui.colored_label(palette.link, icons::CHECK);
                }
            });
        });
    });
    if matches!(status, Status::Quiet | Status::Done(_)) {
        return;
    }
    let is_dismissed =
        Panel::bottom("failure").frame(frame.fill(palette.raised).inner_margin(12)).resizable(false).show(ui, |ui| {
            match status {
                Status::Failed(error) => error_ui(ui, error),
                Status::Warned(warnings) => warnings.iter().take(6).for_each(|warning| warning_ui(ui, warning)),
                Status::Quiet | Status::Done(_) => {}
            }
            ui.button("Dismiss").clicked()
        });
    if is_dismissed.inner {
        *status = Status::Quiet;
    }
}

fn progress_ui(ui: &mut Ui, progress: &Progress) {
    match progress.fraction() {
        Some(fraction) => {
            ui.add(ProgressBar::new(fraction).desired_width(180.0).desired_height(6.0).fill(palette(ui).accent))
        }
        None => ui.spinner(),
    };
    ui.label(if progress.is_cancelled() { "Stopping…".into() } else { progress.stage() });
    if ui.add_enabled(!progress.is_cancelled(), egui::Button::new("Cancel").small()).clicked() {
        progress.cancel();
    }
    ui.ctx().request_repaint_after(Duration::from_millis(100));
}
