//! The window. It asks the library, on other threads, and shows the answers.

mod app;
mod arrivals;
mod chip;
mod command;
mod completer;
mod dialogs;
mod following;
mod function_help;
mod icons;
mod jobs;
mod keys;
mod launch;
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

pub use app::{App, Places};
pub(crate) use launch::{launch, run};
