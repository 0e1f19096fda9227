//! Opening, importing, and editing the model.

use egui::Key;

use super::driver::Window;
use crate::support::{ARCHIVE, Folder, order_example, project_file};

#[test]
fn filters_errors_and_empty_results() {
    let folder = order_example();
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window
        .view("List")
        .shows("Single events: 4")
        .lacks("Demand event 1")
        .click("Single events: 4")
        .shows("Demand event 1");
    window
        .fill("Search", "Madrid")
        .shows("Single events: 2")
        .shows("Linked by one key: 2")
        .shows("Linked through several keys: 1");
    window
        .press(Key::ArrowDown)
        .shows("Belongs to")
        .click_containing("Open AllOrderInformation")
        .shows("ReactionHours is 2.5");
    window.fill("Search", "Madrid \"Jane").shows("This quote is never closed").shows("Single events: 2");
    window.fill("Search", "Locaton=Madrid").shows("Did you mean “Location”?").shows("Nothing found");
    window.fill("Search", "Madrid").click("Filter Single events").click("Filter TransportStart").shows("Nothing found");
    window.click("Clear filters").shows("Linked through several keys: 1");
    window.fill("From", "soon").shows("“soon” is not a time");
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
    window.shows("Import report").shows("bad,row,with,extra").click("Close").view("List").shows("Linked by one key: 5");
    window.click("1 rejected record").shows("more.csv, line 3").press(Key::Escape).click("Light theme");

    Window::open(&folder, &[])
        .shows("Dark theme")
        .click("Close archive")
        .click("Open events")
        .view("List")
        .shows("Single events: 9");
}

#[test]
fn failures_show_as_messages_and_the_window_lives_on() {
    let folder = order_example();
    folder.write("empty.csv", "");
    let mut window = Window::open(&folder, &["empty.csv"]);
    window.shows("the file is empty").click("Cancel");
    window.click("Open archive…").fill("Archive path", "nowhere.ecloud").press(Key::Enter).shows("no such archive");
    window.fill("Archive path", &folder.path(ARCHIVE).display().to_string()).press(Key::Enter).shows("Cases: 1, all");
}

#[test]
fn bare_events_become_cases_with_one_confirmation() {
    let folder = Folder::new();
    let mut window = Window::open(&folder, &[]);
    window
        .drop_files([project_file("sample-data/medicare.xml").into()])
        .fill("Archive path", &folder.path(ARCHIVE).display().to_string());
    window
        .shows("Demand at 2006-01-01")
        .shows("WholeCase")
        .click("Import")
        .view("List")
        .shows("Linked through several keys: 3,000");
    window
        .fill("Search", "Tosalumn Vienna and London")
        .fill("From", "2006-08")
        .fill("To", "2006-08")
        .shows("Linked through several keys: 21");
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
        .view("List")
        .shows("Single events: 2");

    window.click("Source a.csv").click("Type").click("type").click("Read again").shows("x event 1");
    window
        .click("Source b.csv")
        .click("Remove this source…")
        .click("Remove")
        .shows("Removed 1 event")
        .shows("Single events: 1");
}

#[test]
fn the_model_editor_counts_before_it_applies() {
    let folder = Folder::new();
    folder.ask("import", &[&project_file("tests/examples/order/events.xml")]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.view("Model").click("Add WholeCase").shows("WholeCase: 1 case").click("TransportId: 1 case");
    window.fill("Gap", "1h").press(Key::Enter).shows("TransportId: 2 cases").shows("WholeCase: 2 cases");
    window.fill("Gap", "soon").press(Key::Enter).shows("“soon” is not a span").fill("Gap", "2d").press(Key::Enter);
    assert_eq!(folder.totals("*", &[]), [4, 0, 0]);
    window
        .click("Apply")
        .shows("Applied the model")
        .view("List")
        .fill("Search", "ProductA Jane")
        .shows("Linked through several keys: 1");
}
