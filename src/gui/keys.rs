//! The names of keys. Shortcuts are written for a PC's keyboard, and shown for the one at hand.

use egui::Ui;
use egui::os::OperatingSystem;

pub(super) fn spelled(ui: &Ui, text: &str) -> String {
    match ui.ctx().os() {
        OperatingSystem::Mac => text.replace("Ctrl", "Cmd").replace("Alt+", "Option+"),
        _ => text.to_owned(),
    }
}
