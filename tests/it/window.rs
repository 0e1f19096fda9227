//! The window, through real clicks and typing, with no display.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Key, Modifiers, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use eventcloud::gui::{App, Places};

use crate::support::{ARCHIVE, Folder, project_file};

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
        let places = Places { preferences: folder.path("window.json"), sample: folder.path("Medicare.ecloud") };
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
        while quiet_frames < 4 {
            self.harness.step();
            quiet_frames += 1;
            while self.harness.state().is_busy() {
                quiet_frames = 0;
                std::thread::sleep(std::time::Duration::from_millis(2));
            }
        }
    }

    /// Clicks the last widget with this label, which in a dialog is the dialog's.
    #[track_caller]
    pub fn click(&mut self, label: &str) -> &mut Self {
        self.harness.get_all_by_label(label).last().unwrap().click();
        self.settle();
        self
    }

    #[track_caller]
    pub fn click_containing(&mut self, part: &str) -> &mut Self {
        self.harness.get_all_by_label_contains(part).last().unwrap().click();
        self.settle();
        self
    }

    /// Replaces the text of an input.
    #[track_caller]
    pub fn fill(&mut self, label: &str, text: &str) -> &mut Self {
        self.harness.get_by_role_and_label(Role::TextInput, label).focus();
        self.harness.step();
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.harness.get_by_role_and_label(Role::TextInput, label).type_text(text);
        self.settle();
        self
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
        assert!(
            self.harness.query_all_by_label_contains(part).next().is_some(),
            "the window does not show {part:?}:\n{:#?}",
            self.harness.root()
        );
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, part: &str) -> &mut Self {
        assert!(self.harness.query_all_by_label_contains(part).next().is_none(), "the window shows {part:?}");
        self
    }
}

/// One test, since importing the sample takes a debug build a few seconds.
#[test]
fn the_sample_stories_in_the_window() {
    let folder = Folder::new();
    let mut window = Window::open(&folder, &[]);
    window.click("Open sample data").shows("Rank 3: 3,000 hits");

    // The carrier report: one search, one grouping, one export.
    window.fill("Search", "Tosalumn Vienna and London").fill("From", "2006-08").fill("To", "2006-08");
    window.shows("tosalumn AND vienna AND london").shows("Rank 3: 21 hits").shows("TransportOk: 86%, overall 89%");
    window.click("Metrics").shows("CostsOrder: result 2,697.67");
    window
        .click("Table")
        .click("Group by")
        .fill("Expression", "Carrier")
        .press(Key::Enter)
        .shows("4 groups")
        .shows("71%")
        .shows("3,445");
    window
        .click("Export…")
        .fill("Export path", &folder.path("carriers.csv").display().to_string())
        .click("Export")
        .shows("Wrote 4 rows");
    assert!(folder.read("carriers.csv").starts_with("Carrier,count(),avg(TransportOk),avg(CostsOrder),"));
    assert!(folder.read("carriers.csv").contains("\nSpediTour,3,1,3445,"));
    window.click("Hits").click("Remove From 2006-08").click("Remove To 2006-08");

    // A stuck order.
    window
        .fill("Search", "306717")
        .shows("Rank 3: 1 hit")
        .click_containing("· 306717 ·")
        .shows("Peter Jackson")
        .shows("Delay is –")
        .shows("Timeline of");

    // The broken logger, and back again.
    window
        .fill("Search", "Tosalumn 07.08.2006 Vienna FAILED")
        .click_containing("· 20475")
        .shows("MaxTempViolation is 38 °C");
    window.click("DataLoggerId 777").shows("MaxTemp is 48 °C").shows("TransportId 20111").shows("TransportId 20214");
    window.click("TransportId 20111").shows("Timeline of 20111");
    window.click("Back").shows("MaxTemp is 48 °C").click("Back one step").shows("MaxTempViolation is 38 °C");
    window.click("Forward").shows("MaxTemp is 48 °C").press(Key::Escape).lacks("Timeline of");

    // Checking a claim.
    window
        .fill("Search", "Mechatronic")
        .click("Filter AllOrderInformation")
        .fill("Last", "100")
        .shows("Rank 3: 100 hits")
        .shows("TransportOk: 92%");
    window.click("Search within these hits").fill("Search", "NOT OK").shows("Rank 3: 8 hits").lacks("Rank 1");
}

fn order_example() -> Folder {
    let folder = Folder::new();
    folder.ask(
        "import",
        &[
            &project_file("tests/examples/order/events.xml"),
            "--model",
            &project_file("tests/examples/order/model.toml"),
        ],
    );
    folder
}

#[test]
fn filters_errors_and_empty_results() {
    let folder = order_example();
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.shows("Rank 1: 4 hits").lacks("Demand event 1").click("Rank 1: 4 hits").shows("Demand event 1");
    window.fill("Search", "Madrid").shows("Rank 1: 2 hits").shows("Rank 2: 2 hits").shows("Rank 3: 1 hit");
    window
        .press(Key::ArrowDown)
        .shows("Belongs to")
        .click_containing("Open AllOrderInformation")
        .shows("ReactionHours is 2.5");
    window.fill("Search", "Madrid \"Jane").shows("This quote is never closed").shows("Rank 1: 2 hits");
    window.fill("Search", "Locaton=Madrid").shows("Did you mean `Location`?").shows("No hits");
    window.fill("Search", "Madrid").click("Filter Events").click("Filter TransportStart").shows("No hits");
    window.click("Clear filters").shows("Rank 3: 1 hit");
    window.fill("From", "soon").shows("`soon` is not a time");
}

#[test]
fn dropped_files_are_imported_and_the_archive_is_remembered() {
    let folder = Folder::new();
    let copy = |name: &str| {
        folder.write(name, std::fs::read(project_file(&format!("tests/examples/durations/{name}"))).unwrap()).path(name)
    };
    let mut window = Window::open(&folder, &[]);
    window
        .drop_files([copy("events.csv"), copy("model.toml")])
        .click("Import")
        .shows("Imported 8 events")
        .shows("Hours: 15.25");

    folder.write("more.csv", "type,time,TransportId\nTransportStart,2006-09-01T00:00:00Z,99\nbad,row,with,extra\n");
    window
        .click("Import…")
        .fill("Event file", &folder.path("more.csv").display().to_string())
        .press(Key::Enter)
        .click("Import");
    window.shows("Import report").shows("bad,row,with,extra").click("Close").shows("Rank 2: 5 hits");
    window.click("1 rejected record").shows("more.csv, line 3").press(Key::Escape).click("Light theme");

    Window::open(&folder, &[]).shows("Dark theme").click("Open events").shows("Rank 1: 9 hits");
}

#[test]
fn failures_show_as_messages_and_the_window_lives_on() {
    let folder = order_example();
    folder.write("empty.csv", "");
    let mut window = Window::open(&folder, &["empty.csv"]);
    window.shows("the file is empty").click("Cancel");
    window.click("Open archive…").fill("Archive path", "nowhere.ecloud").press(Key::Enter).shows("no such archive");
    window.fill("Archive path", &folder.path(ARCHIVE).display().to_string()).press(Key::Enter).shows("Rank 3: 1 hit");
}

#[test]
fn bare_events_become_cases_with_one_confirmation() {
    let folder = Folder::new();
    let mut window = Window::open(&folder, &[]);
    window
        .drop_files([project_file("sample-data/medicare.xml").into()])
        .fill("Archive path", &folder.path(ARCHIVE).display().to_string());
    window.shows("Demand at 2006-01-01").shows("WholeCase").click("Import").shows("Rank 3: 3,000 hits");
    window
        .fill("Search", "Tosalumn Vienna and London")
        .fill("From", "2006-08")
        .fill("To", "2006-08")
        .shows("Rank 3: 21 hits");
}

#[test]
fn corrections_update_the_preview_and_hold_for_the_next_such_file() {
    let folder = Folder::new();
    folder
        .write("a.csv", "type,time,Step\nx,2024-07-01 12:00,One\n")
        .write("b.csv", "type,time,Step\ny,2024-07-02 12:00,Two\n");
    let mut window = Window::open(&folder, &["a.csv"]);
    window
        .shows("x at 2024-07-01 12:00:00 UTC")
        .fill("Time zone", "Europe/Vienna")
        .click("Type")
        .click("Step")
        .shows("One at 2024-07-01 10:00:00 UTC");
    window
        .click("Import")
        .drop_files([folder.path("b.csv")])
        .shows("Two at 2024-07-02 10:00:00 UTC")
        .click("Import")
        .shows("Rank 1: 2 hits");

    window.click("Source a.csv").click("Type").click("type").click("Read again").shows("x event 1");
    window
        .click("Source b.csv")
        .click("Remove this source…")
        .click("Remove")
        .shows("Removed 1 event")
        .shows("Rank 1: 1 hit");
}

#[test]
fn the_model_editor_counts_before_it_applies() {
    let folder = Folder::new();
    folder.ask("import", &[&project_file("tests/examples/order/events.xml")]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.click("Model").click("Add WholeCase").shows("WholeCase: 1 instance").click("TransportId: 1 instance");
    window.fill("Gap", "1h").press(Key::Enter).shows("TransportId: 2 instances").shows("WholeCase: 2 instances");
    window.fill("Gap", "soon").press(Key::Enter).shows("`soon` is not a span").fill("Gap", "2d").press(Key::Enter);
    assert_eq!(folder.totals("*", &[]), [4, 0, 0]);
    window
        .click("Apply")
        .shows("Applied the model")
        .click("Hits")
        .fill("Search", "ProductA Jane")
        .shows("Rank 3: 1 hit");
}
