//! Findings and comparisons in the window.

use super::driver::Window;
use crate::causes::parcels;
use crate::support::ARCHIVE;

#[test]
fn a_finding_opens_its_cases() {
    let folder = parcels();
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.view("Findings").shows("Of the 120 cases with depot Linz").shows("on average, against");
    window.fill("Search", "late").shows("75% take 3d or more, against 10% of the others").shows("region = North");
    window.click_containing("Show 90 cases").shows("90, of 600 cases");
    window.click("Back").click("Search for all 120").shows("120, of 600 cases");
    window.fill("Search", "case=P7").view("Findings").shows("Too few to say anything");
}

#[test]
fn months_the_rest_and_another_search_are_compared() {
    let folder = parcels();
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.view("Compare").shows("April 2025").shows("306 cases").shows("which could be chance");
    window.fill("Search", "late").shows("462 cases").shows("In A, 65% of the cases have depot Linz, against 6% in B");
    window.click("Against a search").shows("Against what?").fill("Search for B", "Graz ok").shows("108 cases");
    window.click("These against the rest").click("462 cases").shows("462, of 600 cases");
}
