//! Notifications of raised alerts, in a corner of the window.

use std::time::Duration;

use egui::{Align, Align2, Area, Frame, Id, Order, Ui, vec2};

use super::icons;
use super::theme::{BODY, bold, palette, regular};
use super::widgets::{Line, row};
use crate::AlertChange;
use crate::wording::counted;

const SECONDS_SHOWN: f64 = 8.0;
const MOST_SHOWN: usize = 4;

/// Each alert's name, for how many instances it was raised, and when that was last.
#[derive(Default)]
pub(super) struct Toasts(Vec<(String, u64, f64)>);

impl Toasts {
    pub fn add(&mut self, changes: &[AlertChange], now: f64) {
        for change in changes.iter().filter(|change| change.raised > 0) {
            let earlier: u64 =
                self.0.extract_if(.., |(name, ..)| *name == change.alert).map(|(_, raised, _)| raised).sum();
            self.0.push((change.alert.clone(), earlier + change.raised, now));
        }
        self.0.drain(..self.0.len().saturating_sub(MOST_SHOWN));
    }

    /// True when one is clicked.
    pub fn ui(&mut self, ui: &Ui) -> bool {
        let (palette, now) = (palette(ui), ui.input(|input| input.time));
        self.0.retain(|(.., since)| now - since < SECONDS_SHOWN);
        if self.0.is_empty() {
            return false;
        }
        ui.ctx().request_repaint_after(Duration::from_millis(500));
        let toast_ui = |ui: &mut Ui, (name, raised, _): &(String, u64, f64)| {
            ui.set_width(320.0);
            let times = format!("raised {}", counted(*raised, "time"));
            let response = row(ui, 32.0, &format!("Alert {name}, {times}"), false);
            let rest = Line::of(&times, regular(12.0), palette.subdued).paint(
                ui,
                response.rect.shrink2(vec2(8.0, 0.0)),
                Align::Max,
            );
            let mut line = Line::of(icons::ALERT, regular(16.0), palette.error);
            line.push(8.0, name, bold(BODY), palette.strong);
            line.paint(ui, rest, Align::Min);
            response.clicked()
        };
        let corner =
            Area::new(Id::unique("toasts")).order(Order::Foreground).anchor(Align2::RIGHT_BOTTOM, vec2(-16.0, -44.0));
        let frame = Frame::popup(ui.style()).stroke((1.0, palette.error));
        let clicked = corner
            .show(ui.ctx(), |ui| self.0.iter().filter(|toast| frame.show(ui, |ui| toast_ui(ui, toast)).inner).count());
        (clicked.inner > 0).then(|| self.0.clear()).is_some()
    }
}
