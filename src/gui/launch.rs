//! Opening the native window, as each system wants it.

#[cfg(windows)]
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use super::{App, Places};

/// Like [`run`], for a start that may have come from an icon and not from a terminal.
pub(crate) fn launch(paths: Vec<PathBuf>) -> Result<(), String> {
    #[cfg(windows)]
    if io::stderr().is_terminal() && leave_console(&paths).is_ok() {
        return Ok(());
    }
    run(paths).inspect_err(|reason| {
        if is_unheard() {
            let message = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error).set_title("EventCloud");
            message.set_description(format!("The window cannot open: {reason}")).show();
        }
    })
}

/// Whether nobody reads standard error, so that a failure needs a message box.
#[cfg(windows)]
fn is_unheard() -> bool {
    use std::os::windows::io::AsRawHandle;
    is_set(DETACHED) || io::stderr().as_raw_handle().is_null()
}

/// macOS tells an application that the Finder has started its own identifier.
#[cfg(not(windows))]
fn is_unheard() -> bool {
    std::env::var_os("__CFBundleIdentifier").is_some_and(|bundle| bundle == "local.eventcloud")
}

/// Set for the copy that has no console.
#[cfg(windows)]
const DETACHED: &str = "EVENTCLOUD_DETACHED";

/// The commands need a console program, and Windows keeps a console open behind one. So a copy without it takes over.
#[cfg(windows)]
fn leave_console(paths: &[PathBuf]) -> io::Result<()> {
    use std::os::windows::process::CommandExt;
    use std::process::{Command, Stdio};
    const DETACHED_PROCESS: u32 = 0x8;
    let mut copy = Command::new(std::env::current_exe()?);
    copy.args(paths.iter().map(std::path::absolute).collect::<io::Result<Vec<_>>>()?).creation_flags(DETACHED_PROCESS);
    copy.env(DETACHED, "1").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// winit takes no dropped files under Wayland, so X11 is used wherever the desktop offers it too.
#[cfg(target_os = "linux")]
fn choose_window_system() -> Option<eframe::EventLoopBuilderHook> {
    use winit::platform::x11::EventLoopBuilderExtX11;
    is_set("DISPLAY").then_some(Box::new(|builder| _ = builder.with_x11()))
}

#[cfg(not(target_os = "linux"))]
fn choose_window_system() -> Option<eframe::EventLoopBuilderHook> {
    None
}

/// Opens the window on an archive, on an import of event files, or with no paths on the welcome screen.
pub(crate) fn run(paths: Vec<PathBuf>) -> Result<(), String> {
    if cfg!(all(unix, not(target_os = "macos"))) && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") {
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
    let options = eframe::NativeOptions { viewport, event_loop_builder: choose_window_system(), ..Default::default() };
    let start = || eframe::run_native("EventCloud", options, Box::new(create));
    // The window system's libraries are loaded at run time, and winit panics if one is missing.
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(start))
        .map_err(|_| "the window system failed; docs/install.md lists the libraries that it needs")?;
    outcome.map_err(|error| error.to_string())
}

fn icon() -> Option<egui::IconData> {
    let drawing = resvg::usvg::Tree::from_str(include_str!("../../assets/eventcloud.svg"), &Default::default()).ok()?;
    let size = drawing.size().to_int_size();
    let mut pixels = resvg::tiny_skia::Pixmap::new(size.width(), size.height())?;
    resvg::render(&drawing, Default::default(), &mut pixels.as_mut());
    Some(egui::IconData { rgba: pixels.take_demultiplied(), width: size.width(), height: size.height() })
}
