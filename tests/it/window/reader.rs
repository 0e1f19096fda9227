//! The log reader, the histogram, extraction, the waterfall and the story.

use egui::Key;
use serde_json::json;

use super::Window;
use crate::reader::incident;
use crate::support::{ARCHIVE, Folder, assert_says, each, imported};

/// A line a second. Each hundredth sells a pear, and the 700th and 900th are errors with a stack trace.
fn till() -> Folder {
    let line = |number: usize| {
        let (level, message) = match number {
            700 | 900 => ("ERROR", format!("jammed at {number}\n\tat shop.Drawer.open(Drawer.java:{number})")),
            _ if number.is_multiple_of(100) => ("INFO", format!("sold a pear for {number} cents")),
            _ => ("INFO", format!("waiting since {number}.")),
        };
        format!("2024-03-01 10:{:02}:{:02},000 {level} [main] shop.Till - {message}\n", number / 60, number % 60)
    };
    imported("till.log", (1..1000).map(line).collect::<String>(), &[])
}

fn reading(folder: &Folder) -> Window {
    let mut window = Window::open(folder, &[ARCHIVE]);
    window.view("Log");
    window
}

#[test]
fn keys_go_to_errors_and_stars_and_unfold_a_trace() {
    let folder = till();
    let mut window = reading(&folder);
    window
        .click("waiting since 1.")
        .lacks("jammed at 7")
        .press(Key::E)
        .shows("jammed at 700")
        .lacks("waiting since 1.");
    window.click("Unfold").shows("jammed at 700  at shop.Drawer").press(Key::M).shows("1 star");
    window.press(Key::E).shows("jammed at 900").press(Key::E).shows("No later error");
    window.press(Key::Home).shows("waiting since 1.").press(Key::S).shows("waiting since 699.");
    window.press(Key::End).shows("waiting since 999.").click("Previous error").shows("jammed at 900");
    window.fill("Go to a time", "10:05").press(Key::Enter).shows("sold a pear for 300").lacks("waiting since 299.");
    window.fill("Go to a time", "teatime").press(Key::Enter).shows("teatime");
}

#[test]
fn a_hit_opens_in_its_context_and_the_way_back_keeps_the_place() {
    let folder = till();
    let mut window = reading(&folder);
    window.fill("Search", "waiting").fill("Go to a time", "10:08:00").press(Key::Enter).lacks("pear");
    window.click("waiting since 499.").press(Key::C).shows("sold a pear for 500").shows("In context: 999 lines");
    window.press(Key::N).press(Key::End).shows("waiting since 999.");
    window.click("Back to what was found").shows("waiting since 480.").lacks("waiting since 479.");

    window.fill("Search", "pear 600").view("List").click_containing("INFO event").click("Show in context");
    window.shows("waiting since 590.").shows("1 hit").click("Back to what was found").shows("INFO event");
}

#[test]
fn hiding_a_pattern_is_one_click() {
    let folder = till();
    let mut window = reading(&folder);
    window.click("waiting since 5.").click("Hide lines like this").shows("sold a pear for 800").shows("jammed at 900");
    window.click_containing("Remove Not").shows("waiting since");
}

#[test]
fn a_stretch_of_the_histogram_is_kept_or_asked_about() {
    let folder = till();
    let mut window = reading(&folder);
    window.shows("error: 2 lines").click("By pattern").shows("jammed at <*>: 2 lines").click("By severity");
    window.drag("Over time", [0.6, 0.4], [0.8, 0.4]).shows("What changed here?").click("Keep only this");
    window.shows("error: 1 line").lacks("waiting since 1.").lacks("What changed here?");
}

#[test]
fn a_value_that_is_pointed_at_becomes_an_attribute() {
    let log = "2024-03-01 10:00:00,000 INFO [main] shop.Till - sold {}\n";
    let long = "pear".repeat(100);
    let folder = imported("till.log", log.replace("{}", &long) + &log.replace("{}", "plum"), &[]);
    let mut window = reading(&folder);
    window.double_click("sold pearpear").click("Extract as an attribute…").shows("Found in 2 of 2 lines");
    window
        .fill("Name of the attribute", "fruit")
        .fill("Regular expression", "bought (?<value>.+)")
        .shows("matches nothing");
    window.fill("Regular expression", r"sold (?<value>\w+)").click("Add the attribute").shows("Applied the model");
    assert_eq!(each(&folder.events(), "/2/fruit"), json!([long, "plum"]));
}

#[test]
fn a_huge_line_and_a_terminals_escapes_are_shown_harmlessly() {
    let line =
        |message: &str| format!("{}\n", json!({"time": "2024-03-01T10:00:00Z", "level": "info", "msg": message}));
    let folder = imported("a.jsonl", line(&"long ".repeat(1_000_000)) + &line("ring \u{7}\u{1b}[2J"), &[]);
    reading(&folder).shows("long long").click("Wrap").shows(r"ring \x07\x1b[2J");
}

#[test]
fn the_incident_is_read_on_the_right_clock_and_its_story_is_exported() {
    let folder = incident(200);
    let mut window = reading(&folder);
    window.shows("The clock of app-2/shop.log seems to be 47s behind").click("Correct it").lacks("The clock of");
    window.fill("Search", "Deploying").click("Deploying version 2.14.0 in place of 2.13.2").press(Key::M);
    window.fill("Search", "\"Timed out\"").click("Next error").press(Key::M).press(Key::R).shows("In context: 4 lines");
    window.view("Story").fill("Note in the story", "The deploy").click("Export as Markdown…");
    window.fill("Export path", &folder.path("story.md").display().to_string()).click("Export").shows("Wrote the story");
    assert_says(
        &folder.read("story.md"),
        &["## 2025-03-11 14:30:00 · app-2/shop.log", "\n\nThe deploy\n\n", "Timed out after"],
    );
}

#[test]
fn a_waterfall_folds_and_leads_to_its_flaws() {
    let span = |id: &str, parent: Option<&str>, start: u64, length: u64| json!({"traceId": "t1", "id": id, "parentId": parent, "name": id, "timestamp": 1_709_287_200_000_000 + start, "duration": length});
    let spans = [
        span("order", None, 0, 900),
        span("pay", Some("order"), 100, 700),
        span("audit", Some("order"), 200, 100),
        span("stray", Some("gone"), 5, 5),
    ];
    let folder = imported("trace.json", json!(spans).to_string(), &["--key", "traceId"]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window
        .view("Waterfall")
        .shows("4 spans")
        .shows("stray parent is missing")
        .click("Fold order")
        .shows("Unfold order");
    window
        .click("Only the critical path")
        .lacks("stray parent")
        .click("1 flaw")
        .shows("stray parent")
        .shows("Fold order");
    window.drag("Time axis", [0.2, 0.5], [0.6, 0.5]).click("Show the whole time").lacks("Show the whole time");
}
