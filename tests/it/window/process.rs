//! The map, the tables of a process, and the calendar's editor.

use egui::Key;

use super::Window;
use crate::process::orders;
use crate::support::{ARCHIVE, assert_says, imported};

#[test]
fn a_map_pairs_lifecycles_and_narrows_by_any_part() {
    let rows = "case,type,lifecycle,time\n1,Check,start,2024-01-01 10:00\n1,Check,complete,2024-01-01 10:30\n1,Pay,complete,2024-01-01 11:00\n\
        2,Check,start,2024-01-02 10:00\n2,Check,complete,2024-01-02 10:10\n2,Pay,complete,2024-01-02 12:00\n3,Pay,start,2024-01-03 09:00\n";
    let folder = imported("log.csv", rows, &["--key", "case"]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.view("Map").shows("1 step started and never completed").lacks("Check → Check");
    window.click("Median").shows("Check: 20m").click("Check → Pay: 1h 10m").shows("1 variant of 2 cases");
    window.click("Back").click("Variant Pay: 1 case").shows("1 variant of 1 case").click("Back");
    window.click_containing("Begins with Check").shows("1 variant of 2 cases").click("Back");
    window.click("Lifecycle").click("Every event a step").shows("Check → Check: 20m");
}

#[test]
fn the_sliders_take_paths_away_and_the_map_says_so() {
    let folder = orders();
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.view("Map").shows("Nothing is left out").shows("Pack → Pack: 1");
    window.drag("Paths on the map", [0.9, 0.5], [0.0, 0.5]).shows("2 of 3 paths. Left out: 20% of the moves");
    window.click("Reset the sliders").shows("Nothing is left out");
}

#[test]
fn a_calendar_is_made_in_a_form_and_the_map_counts_by_it() {
    let folder = orders();
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.view("Map").click("Total time").shows("Pack → Ship: 3d");
    window.click("Hours that count").click("New working hours…").fill("Monday", " ").click("Use on all weekdays");
    window.shows("There are no working hours").fill("Monday", "8-25").shows("8-25 is not a range of hours");
    window.fill("Monday", "8-16").click("Use on all weekdays").fill("Holidays", "2025-03-05").click("Save");
    window.shows("Pack → Ship: 16h");
    assert_says(&folder.text(&["model", ARCHIVE]), &[r#"hours = { mon-fri = "8-16" }"#, "2025-03-05"]);
    window.click("Hours that count").click("Edit Office hours…").click("Remove").shows("Pack → Ship: 3d");
}

#[test]
fn the_tables_of_a_process_sort_and_lead_to_their_cases() {
    let folder = orders();
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.view("Steps").click("Paths").click("Total wait").click("3d").shows("Remove Pack → Ship").click("Back");
    window.click("Handovers").click("Bob → Cem: 1 handover").shows("Remove Bob → Cem").click("Back");
    window.click("Show as a map").shows("Ann → Bob: 2").click("Back");
    window.click("Still open").shows("1 open case").shows("the last step is not Ship");
    window.click("Closing steps").click("Take closes").press(Key::Escape).shows("None is open");
    window.click("Closing steps").click("Take closes").press(Key::Escape).click("Backlog").shows("1 open at the end");
    window.drag("Backlog over time", [0.5, 0.5], [0.5, 0.5]).shows("Remove Open at 2025-03-04");
}
