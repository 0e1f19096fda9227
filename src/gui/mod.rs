//! The window. It asks the library, on other threads, and shows the answers.

mod app;
mod chip;
mod command;
mod completer;
mod dialogs;
mod following;
mod function_help;
mod icons;
mod jobs;
mod line;
mod menu;
mod preferences;
mod status_bar;
mod theme;
mod toasts;
mod type_mark;
mod welcome;
mod widgets;
mod workspace;

use std::path::PathBuf;

pub use app::{App, Places};

/// Opens the window on an archive, on an import of event files, or with no paths on the welcome screen.
pub(crate) fn run(paths: Vec<PathBuf>) -> Result<(), String> {
    let has_display =
        ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()));
    if cfg!(all(unix, not(target_os = "macos"))) && !has_display {
        return Err("there is no display".into());
    }
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("eventcloud")
        .with_icon(icon().unwrap_or_default())
        .with_inner_size([1400.0, 880.0])
        .with_min_inner_size([960.0, 620.0]);
    let create = move |creation: &eframe::CreationContext<'_>| {
        Ok(Box::new(App::new(&creation.egui_ctx, Places::of_user(), paths)) as Box<dyn eframe::App>)
    };
    let start =
        || eframe::run_native("EventCloud", eframe::NativeOptions { viewport, ..Default::default() }, Box::new(create));
    // The window system's libraries are loaded at run time, and winit panics if one is missing.
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(start))
        .map_err(|_| "the window system failed; the README lists the libraries that it needs")?;
    outcome.map_err(|error| error.to_string())
}

fn icon() -> Option<egui::IconData> {
    let drawing = resvg::usvg::Tree::from_str(
        include_str!("../../assets/eventcloud.svg"),
        &Default::default(),
        &Default::default(),
    )
    .ok()?;
    let size = drawing.size().to_int_size();
    let mut pixels = resvg::tiny_skia::Pixmap::new(size.width(), size.height())?;
    resvg::render(&drawing, Default::default(), &mut pixels.as_mut());
    Some(egui::IconData { rgba: pixels.take_demultiplied(), width: size.width(), height: size.height() })
}
