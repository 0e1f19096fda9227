//! The patterns of a log, what changed, and opening a bundle.

use egui::Key;

use super::driver::Window;
use crate::patterns::{bundle, outage};
use crate::support::{ARCHIVE, Folder};

const SERVED: &str = "Served page <*> host=<*> pool=pages took_ms=<*>";
const TIMED_OUT: &str = "Timed out after <*> ms host=<*> pool=orders took_ms=<*>";

#[test]
fn a_pattern_is_hidden_opened_and_pointed_at() {
    let folder = outage();
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.view("Patterns").shows("600 lines in 3 patterns").shows(&format!("{SERVED}: 400 lines"));
    window.click(&format!("Hide {SERVED}")).shows("200 lines in 2 patterns");
    window.click(&format!("Value 1 of {TIMED_OUT}")).shows("Found in 100 of 600 lines").click("Cancel");
    window.click(&format!("{TIMED_OUT}: 100 lines")).shows("Timed out after 300 ms").lacks("Found 0 in the cache");
}

#[test]
fn a_stretch_is_set_against_the_time_before_or_another_search() {
    let folder = outage();
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.view("Patterns").click("What changed").shows("Which stretch?");
    window.fill("From", "2024-03-25 00:05").shows("against 300 lines: 1 new, 1 gone");
    window.shows("pool orders: new, from 0% to 33%").shows("took_ms : longer at the 95th percentile, from 7 to 900");
    window.click("Compare with").click("another search").fill("Other search", "host=web1").press(Key::Enter);
    window.shows("against 200 lines: 1 new");
}

#[test]
fn one_confirmation_opens_a_bundle() {
    let folder = Folder::new();
    folder.write("support.tgz", bundle());
    let mut window = Window::open(&folder, &["support.tgz"]);
    window.shows("7 logs in 5 formats").shows("5 files left out").shows("app/core.4711: This is a binary file");
    window
        .shows("One of 90 cases")
        .click("Import")
        .shows("Imported 361 events; left out 5 files")
        .lacks("Import report");
}
