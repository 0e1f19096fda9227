//! The window, through real clicks and typing, with no display.

mod causes;
mod driver;
mod frame;
mod importing;
mod patterns;
mod process;
mod reader;
mod reports;
mod shaping;
mod stories;
mod table;
mod temporal;
mod workbench;

use driver::Window;

use crate::support::{ARCHIVE, Folder, sample};

/// A window on a copy of the sample, with its list open.
fn on_sample() -> (Folder, Window) {
    let folder = sample();
    std::fs::rename(folder.path(ARCHIVE), folder.path("Medicare.ecloud")).unwrap();
    let mut window = Window::open(&folder, &[]);
    window.click("Medicare sample").view("List").shows("Linked through several keys: 3,000");
    (folder, window)
}
