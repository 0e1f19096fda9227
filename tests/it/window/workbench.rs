//! The views beyond the list of hits, and the work that an archive keeps.

use egui::Key;

use super::{Window, on_sample};
use crate::support::{ARCHIVE, assert_says, order_example};

#[test]
fn typing_is_completed_and_a_slip_is_mended() {
    let (_folder, mut window) = on_sample();
    window.fill("Search", "carr").shows("Complete Carrier 6,000").press(Key::Tab).shows("Complete MegaTrans");
    window.type_text("sp").press(Key::ArrowDown).press(Key::Enter).shows("Carrier=SpediTour").lacks("Complete ");
    window
        .fill("Search", "Tosalumm Viena")
        .press(Key::Enter)
        .click("Did you mean Tosalumn Vienna?")
        .shows("tosalumn AND vienna")
        .shows("Linked through several keys: ");
}

#[test]
fn the_histogram_and_the_facets_narrow_the_search() {
    let (_folder, mut window) = on_sample();
    window
        .click("Carrier report")
        .shows("Keep Carrier = MegaTrans: 7")
        .click("Exclude Carrier = MegaTrans")
        .shows("Linked through several keys: 14");
    window
        .click("Remove Not Carrier = MegaTrans")
        .drag("Over time", [0.01, 0.3], [0.5, 0.3])
        .shows("Remove To 2006-08-1")
        .lacks("Linked through several keys: 21");
    window.click("Back").shows("Linked through several keys: 21");
}

#[test]
fn a_metric_is_previewed_saved_and_at_once_searchable() {
    let (_folder, mut window) = on_sample();
    window.click("Carrier report").view("Chart").click("New metric…").fill("Name", "Overrun");
    window.fill("Value", "CostsOrder - PlanedCosts").shows("Did you mean “PlannedCosts”?");
    window.fill("Value", "CostsOrder - ShipmentCreated.PlannedC").press(Key::Tab).shows("21 of 21 orders have a value");
    window
        .click("Pinned")
        .fill("Red above", "-100000")
        .click("Save")
        .shows("Applied the model")
        .shows("Overrun: result");
    window
        .view("List")
        .shows(", above -100,000")
        .fill("Search", "Tosalumn Vienna London Overrun>-100000")
        .shows("Linked through several keys: 21");
}

#[test]
fn alerts_link_to_their_cases_and_can_be_edited() {
    let (_folder, mut window) = on_sample();
    window
        .view("Alerts")
        .shows("avg(TransportOk) = 89%")
        .shows("TransportOk: 89%")
        .click("Edit alert Late delivery")
        .click("Remove");
    window
        .click("Edit alert Overheated")
        .fill("Raised when", "MaxTempViolation = 38")
        .press(Key::Enter)
        .shows("It would be raised for 3 of 3,000 orders")
        .click("Save");
    window.shows("4 raised").click_containing("· 20475").shows("MaxTempViolation is 38 °C");
}

#[test]
fn charts_narrow_the_search_and_are_saved() {
    let (folder, mut window) = on_sample();
    window.click("Carrier report").command("box plots by carrier").shows("CostsOrder by Carrier. From 21 orders");
    window
        .click("Save chart…")
        .fill("Export path", &folder.path("costs.svg").display().to_string())
        .click("Export")
        .shows("Wrote the chart");
    assert_says(&folder.read("costs.svg"), &["CostsOrder by Carrier", "overall mean", "SpediTour"]);
    window
        .click("Bars")
        .drag("CostsOrder by Carrier", [0.14, 0.9], [0.14, 0.9])
        .shows("Remove Carrier = MegaTrans")
        .shows("From 7 orders");
    window
        .click("Scatter")
        .shows("CostsOrder against")
        .click("Over time")
        .shows("CostsOrder over time")
        .click("Histogram");
    window.drag("Orders by CostsOrder", [0.02, 0.5], [0.98, 0.5]).shows("Remove CostsOrder ").shows("From 7 orders");
}

#[test]
fn timelines_show_the_whole_result_and_select_from_it() {
    let (_folder, mut window) = on_sample();
    window
        .view("Timeline")
        .shows("Dotted chart: 17,997 events in view")
        .command("story 1")
        .view("Timeline")
        .shows("Dotted chart: 126 events in view");
    window.drag("Dotted chart:", [0.9, 0.02], [0.9, 0.02]).shows("CostsOrder is ");
    window.command("colour by carrier").click("Tunnel").shows("Event tunnel: 126 events in 4 sectors");
}

#[test]
fn the_graph_expands_and_explains_a_link() {
    let (_folder, mut window) = on_sample();
    window
        .click("The broken logger")
        .click_containing("· 20475")
        .view("Links")
        .shows("Key transportInfo 20475")
        .lacks("Key transportInfo 20214");
    window
        .click_containing("Expand DataLoggerHistory 777")
        .shows("Key transportInfo 20214")
        .click("Fold all")
        .lacks("Key transportInfo 20214");
    window
        .click_containing("Node Demand")
        .shows("Neighbour ")
        .shows("medicare.xml, line")
        .click("Why are these linked?")
        .shows("Select a second event");
    window
        .click_containing("Node TransportEnd")
        .shows("Linked by demandToShipment")
        .shows("Linked by shipmentInfo")
        .shows("Linked by transportInfo 20475");
}

#[test]
fn notes_searches_the_zone_and_the_place_outlive_the_window() {
    let folder = order_example();
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window
        .fill("Search", "Madrid Vienna")
        .press(Key::Enter)
        .click("Save this view…")
        .type_text("South")
        .press(Key::Enter)
        .shows("Saved as South");
    window
        .view("List")
        .click_containing("AllOrderInformation 1")
        .click("Star")
        .click("Write a note")
        .type_text("Call Jane");
    window.click("Time zone for display").type_text("Tokyo").press(Key::Enter).shows("2006-08-01 17:00:00 to");
    drop(window);

    let mut window = Window::open(&folder, &[]);
    window.shows("madrid AND vienna").shows("Take the star away").shows("2006-08-01 17:00:00 to");
    window
        .command("start afresh")
        .view("Saved")
        .shows(": Call Jane")
        .shows("Open Madrid Vienna")
        .click_containing("Open South")
        .shows("madrid AND vienna");
    assert_eq!(folder.ask("notes", &[])[0]["text"], "Call Jane");
}
