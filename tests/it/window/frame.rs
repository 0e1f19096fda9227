//! What all views share: the tabs, the filters and their chips, saved views, and the overview.

use egui::Key;

use super::{Window, on_sample};
use crate::support::{ARCHIVE, Folder, assert_says, imported};

const LOG: &str = "2025-03-01 10:00:00.100 INFO started worker 1\n2025-03-01 10:05:00.000 WARN slow answer from db\n\
    2025-03-01 10:10:00.250 ERROR java.net.TimeoutException in worker 1\n2025-03-01 10:20:00.000 INFO started worker 2\n";

#[test]
fn each_figure_of_a_process_is_a_way_in() {
    let folder = Folder::new();
    folder.text(&["simulate", "shop", "--cases", "40", "-o", "shop"]);
    folder.ask("import", &["shop", "--auto"]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.shows("Orders: 40, all").shows("Still open: ").shows("How orders run").shows("Longest waits");
    window.click_containing("Slowest tenth: ").shows("Linked through several keys: 4").click("Back");
    window.click_containing("Median duration: ").shows("Orders by duration").click("Back");
    window.click_containing("Cancelled: 3, ").shows("Linked through several keys: 3").view("Overview");
    window.shows("Orders: 3, of 40 orders");
}

#[test]
fn a_log_opens_on_its_errors_and_sources_and_has_no_map() {
    let folder = imported("app.log", LOG, &[]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.shows("Events: 4, all").shows("Warnings: 1, 25%").shows("app.log: 4, 1").lacks("Topic Where time goes");
    window.click("Errors: 1, 25%").shows("Remove Errors").view("Overview").shows("Events: 1, of 4 events");
}

#[test]
fn a_clock_time_is_a_bound_and_a_part_of_a_word_leads_to_the_word() {
    let folder = imported("app.log", LOG, &[]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.fill("From", "10:05").shows("Events: 3, of 4").click("Open From 2025-03-01 10:05");
    window.fill("Change From", "10:15").shows("Events: 1, of 4").press(Key::Escape).click_containing("Remove From");
    window.view("Table").shows("2025-03-01 10:05:00.000").shows("2025-03-01 10:00:00.100");
    window.fill("Search", "Exception").shows("Nothing found").click_containing("imeout").shows("1 row");
}

#[test]
fn a_chip_opens_and_only_its_cross_removes_it() {
    let (_folder, mut window) = on_sample();
    window.click("Carrier report").click("Keep Carrier = MegaTrans: 7").click("Open Carrier = MegaTrans");
    window.shows("Linked through several keys: 7").click("Leave these out").shows("Linked through several keys: 14");
    window.press(Key::Escape).click("Remove Not Carrier = MegaTrans").shows("Linked through several keys: 21");
}

#[test]
fn a_saved_view_reopens_as_it_was() {
    let (_folder, mut window) = on_sample();
    window
        .click("Carrier report")
        .command("box plots by carrier")
        .click("Save this view…")
        .type_text("Costs")
        .press(Key::Enter);
    window.click("Histogram").command("start afresh").view("Saved").click_containing("Open Costs");
    window.shows("CostsOrder by Carrier. From 21 orders");
}

#[test]
fn queries_and_alerts_obey_the_search() {
    let (_folder, mut window) = on_sample();
    window.click("Carrier report").view("Over time").fill("Temporal query", "from Demand").shows("21 rows");
    window.command("start afresh").view("Alerts").shows("65 raised").fill("Search", "20475").shows("· 20475");
    window.fill("Search", "306717").lacks("· 20475");
}

#[test]
fn the_model_is_typed_without_losing_the_keyboard_and_names_its_cases() {
    let folder = imported("a.csv", "time,type,k\n2025-01-01,A,1\n2025-01-02,B,1\n", &["--key", "k"]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.view("Model").click("k: 1 case").fill("Label", "delivery").press(Key::Enter).click("Apply");
    window.view("Overview").shows("Deliveries: 1, all").view("Model").click("Text");
    // The model is broken in between, which must not take the keyboard away.
    window.fill("Model text", "[[correlation]]\nname = '").type_text("n'\nkeys = {").type_text(" A = 'k' }");
    window.click("Apply").shows("n: 1 case");
    assert_says(&folder.text(&["model", ARCHIVE]), &["name = 'n'\nkeys = { A = 'k' }"]);
}

#[test]
fn a_message_counts_among_the_errors_only_where_it_is_one() {
    let line = |second: usize| {
        let level = if second < 3 { "ERROR" } else { "INFO" };
        format!("2025-03-01 10:00:{second:02} {level} Answered in {second} ms\n")
    };
    let folder = imported("app.log", (0..10).map(line).collect::<String>(), &[]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.shows("Answered in <*> ms: 7").click("Answered in <*> ms: 3").view("Overview").shows("Events: 3, of 10");
}

#[test]
fn the_overview_tells_what_slow_cases_have_in_common_and_not_that_they_ran_to_the_end() {
    let folder = Folder::new();
    eventcloud::simulate::write_shop(folder.path("shop"), 600, 1).unwrap();
    folder.ask("import", &["shop", "--auto"]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.shows("What slow orders have in common").lacks("go through Paid");
    window.click_containing("segment Wholesale").shows("Remove customers:segment = Wholesale");
}

#[test]
fn a_condition_compares_two_attributes_and_the_search_says_so() {
    let rows = "time,type,k,due,done\n2025-01-01,A,1,2025-01-05,2025-01-09\n2025-01-02,A,2,2025-01-05,2025-01-03\n";
    let folder = imported("a.csv", rows, &["--time-field", "time"]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.fill("Search", "done>due").shows("“Condition” on the left").command("start afresh");
    window.click("Condition").fill("New condition", "done > due").press(Key::Enter).shows("Events: 1, of 2");
}

#[test]
fn asking_for_a_picture_leaves_the_window_running() {
    let folder = imported("app.log", LOG, &[]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.click("Export or copy…").click("Copy as a picture").lacks("Copy as a picture").shows("Events: 4, all");
}
