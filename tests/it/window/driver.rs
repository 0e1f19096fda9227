//! Drives the window through real clicks and typing, with no display.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Event, Key, Modifiers, PointerButton, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use eventcloud::gui::{App, Places};

use crate::support::Folder;

pub struct Window {
    harness: Harness<'static, App>,
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &std::path::Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

impl Window {
    pub fn open(folder: &Folder, paths: &[&str]) -> Self {
        let places = Places { preferences: folder.path("window.json"), samples: folder.path("") };
        let paths = paths.iter().map(|path| folder.path(path)).collect();
        let mut window = Self {
            harness: Harness::builder()
                .with_size([1500.0, 1500.0])
                .build_eframe(|creation| App::new(&creation.egui_ctx, places, paths)),
        };
        window.settle();
        window
    }

    /// Runs frames until no job has been running for a few of them.
    fn settle(&mut self) {
        let mut quiet_frames = 0;
        while quiet_frames < 6 {
            self.harness.step();
            quiet_frames += 1;
            while self.harness.state().is_busy() {
                quiet_frames = 0;
                std::thread::sleep(std::time::Duration::from_millis(2));
            }
        }
    }

    /// Every label on screen, for the message of a failure.
    fn labels(&self) -> String {
        let label = |node: egui_kittest::Node<'_>| node.accesskit_node().label().or(node.accesskit_node().value());
        self.harness.root().children_recursive().filter_map(label).collect::<Vec<_>>().join(" | ")
    }

    /// The last widget with this label, which in a dialog is the dialog's.
    #[track_caller]
    fn last<'a>(&'a self, label: &'a str) -> egui_kittest::Node<'a> {
        self.harness.query_all_by_label(label).last().unwrap_or_else(|| panic!("no {label:?} among {}", self.labels()))
    }

    #[track_caller]
    fn last_containing<'a>(&'a self, part: &'a str) -> egui_kittest::Node<'a> {
        self.harness
            .query_all_by_label_contains(part)
            .last()
            .unwrap_or_else(|| panic!("no {part:?} among {}", self.labels()))
    }

    #[track_caller]
    pub fn click(&mut self, label: &str) -> &mut Self {
        self.last(label).click();
        self.settle();
        self
    }

    #[track_caller]
    pub fn scroll_to(&mut self, label: &str) -> &mut Self {
        self.last(label).scroll_to_me();
        self.settle();
        self
    }

    #[track_caller]
    pub fn right_click(&mut self, label: &str) -> &mut Self {
        self.last(label).hover();
        self.settle();
        self.last(label).click_secondary();
        self.settle();
        self
    }

    #[track_caller]
    pub fn click_containing(&mut self, part: &str) -> &mut Self {
        self.last_containing(part).click();
        self.settle();
        self
    }

    /// Drags within a widget, between two points that are given as shares of its size. With the same two it clicks.
    #[track_caller]
    pub fn drag(&mut self, part: &str, from: [f32; 2], to: [f32; 2]) -> &mut Self {
        let rect = self.last_containing(part).rect();
        let [from, to] = [from, to].map(|share| rect.lerp_inside(egui::Vec2::from(share)));
        let button = |pos, pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        for event in [Event::PointerMoved(from), button(from, true), Event::PointerMoved(to), button(to, false)] {
            self.harness.event(event);
        }
        self.settle();
        self
    }

    /// Both clicks come in one frame, since the harness's frames are too far apart for a double click.
    #[track_caller]
    pub fn double_click(&mut self, part: &str) -> &mut Self {
        let pos = self.last_containing(part).rect().center();
        self.harness.event(Event::PointerMoved(pos));
        self.settle();
        let button =
            |pressed| Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE };
        self.harness.input_mut().events.extend([true, false, true, false].map(button));
        self.settle();
        self
    }

    /// Types into whatever has the focus.
    pub fn type_text(&mut self, text: &str) -> &mut Self {
        self.harness.event(Event::Text(text.to_owned()));
        self.settle();
        self
    }

    /// Runs what the command palette finds first.
    pub fn command(&mut self, letters: &str) -> &mut Self {
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::K);
        self.settle();
        self.type_text(letters).press(Key::Enter)
    }

    /// Opens a view, whichever topic it is under.
    pub fn view(&mut self, name: &str) -> &mut Self {
        self.command(&format!("View {name}"))
    }

    /// Replaces the text of an input.
    #[track_caller]
    pub fn fill(&mut self, label: &str, text: &str) -> &mut Self {
        let is_input = |node: &egui_kittest::Node<'_>| {
            matches!(node.accesskit_node().role(), Role::TextInput | Role::MultilineTextInput)
        };
        self.harness.query_all_by_label(label).find(is_input).unwrap_or_else(|| panic!("no input {label:?}")).focus();
        self.harness.step();
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.type_text(text)
    }

    pub fn press(&mut self, key: Key) -> &mut Self {
        self.harness.key_press(key);
        self.settle();
        self
    }

    pub fn drop_files(&mut self, paths: impl IntoIterator<Item = PathBuf>) -> &mut Self {
        self.harness.input_mut().dropped_files.extend(paths.into_iter().map(|path| Arc::new(Dropped(path)) as _));
        self.settle();
        self
    }

    #[track_caller]
    pub fn shows(&mut self, part: &str) -> &mut Self {
        self.last_containing(part);
        self
    }

    /// For what comes from another thread than a job's.
    #[track_caller]
    pub fn wait_for(&mut self, part: &str) -> &mut Self {
        let began = std::time::Instant::now();
        while self.harness.query_all_by_label_contains(part).next().is_none() && began.elapsed().as_secs() < 60 {
            std::thread::sleep(std::time::Duration::from_millis(50));
            self.settle();
        }
        self.shows(part)
    }

    #[track_caller]
    pub fn lacks(&mut self, part: &str) -> &mut Self {
        assert!(self.harness.query_all_by_label_contains(part).next().is_none(), "the window shows {part:?}");
        self
    }
}
