//! The window, through real clicks and typing, with no display.

mod causes;
mod driver;
mod importing;
mod patterns;
mod process;
mod reader;
mod shaping;
mod stories;
mod temporal;
mod workbench;

use driver::Window;

use crate::support::{ARCHIVE, Folder, sample};

/// A window on a copy of the sample.
fn on_sample() -> (Folder, Window) {
    let folder = sample();
    std::fs::rename(folder.path(ARCHIVE), folder.path("Medicare.ecloud")).unwrap();
    let mut window = Window::open(&folder, &[]);
    window.click("Medicare sample").shows("Rank 3: 3,000 hits");
    (folder, window)
}
