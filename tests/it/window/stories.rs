//! The six stories of the sample.

use egui::Key;

use super::on_sample;

#[test]
fn the_carrier_report_takes_one_search_one_grouping_and_one_export() {
    let (folder, mut window) = on_sample();
    window.fill("Search", "Tosalumn Vienna and London").press(Key::Enter).fill("From", "2006-08").fill("To", "2006-08");
    window
        .shows("tosalumn AND vienna AND london")
        .shows("Linked through several keys: 21")
        .shows("TransportOk: 86%, all: 89%");
    window.view("Chart").shows("CostsOrder: result 2,697.67");
    window
        .view("Table")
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
        .shows("Wrote 5 rows");
    let table = folder.read("carriers.csv");
    crate::support::assert_says(
        &table,
        &[
            "Carrier,Orders,Share,Share TransportOk,Mean CostsOrder,",
            "\nSpediTour,3,0.142857",
            ",1,3445,",
            "\nTotal,21,",
        ],
    );
    // A cell opens the hits behind it.
    window.click("71%").shows("Linked through several keys: 7").shows("Remove Carrier = MegaTrans").shows("· 714170 ·");
    window.click("Back").shows("4 groups");
}

#[test]
fn a_stuck_order_shows_dashes_and_its_contact() {
    let (_folder, mut window) = on_sample();
    window.fill("Search", "306717").shows("Linked through several keys: 1").click_containing("· 306717 ·");
    window.shows("Peter Jackson").shows("Munich").shows("Delay is –").shows("3 events in view");
}

#[test]
fn a_half_remembered_case_is_found_by_words_from_several_events() {
    let (_folder, mut window) = on_sample();
    window
        .fill("Search", "Tosalumn 07.08.2006 Vienna FAILED")
        .press(Key::Enter)
        .shows("Linked through several keys: 1")
        .lacks("Single events: ");
    window.click_containing("· 20475").shows("Paris").shows("MaxTempViolation is 38 °C");
}

#[test]
fn a_claim_is_checked_within_the_last_hundred_orders() {
    let (_folder, mut window) = on_sample();
    window
        .fill("Search", "Mechatronic")
        .click("Filter Orders")
        .fill("Last", "100")
        .shows("Linked through several keys: 100")
        .shows("TransportOk: 92%");
    window
        .click("Search within these")
        .type_text("NOT OK")
        .shows("Linked through several keys: 8")
        .lacks("Single events: ");
    window.shows("TransportOk: 0%, below 85%");
}

#[test]
fn the_broken_logger_is_reached_through_keys_and_back_retraces_each_step() {
    let (_folder, mut window) = on_sample();
    window.click("The broken logger").click_containing("· 20475").shows("MaxTempViolation is 38 °C");
    window.click("DataLoggerId 777").shows("MaxTemp is 48 °C").shows("TransportId 20111").shows("TransportId 20214");
    window.click("TransportId 20111").shows("Timeline of 20111").shows("Back to 777");
    window.click("Back").shows("MaxTemp is 48 °C").click("Back one step").shows("MaxTempViolation is 38 °C");
    window.click("Forward").shows("MaxTemp is 48 °C").click_containing("Back to ").shows("MaxTempViolation is 38 °C");
    window.press(Key::Escape).lacks("Timeline of");
}

#[test]
fn the_thief_is_pointed_out_without_being_asked_for() {
    let (_folder, mut window) = on_sample();
    window
        .fill("Search", "London Loss>0")
        .fill("From", "2006-10")
        .fill("To", "2006-12")
        .shows("Linked through several keys: 25")
        .shows("Loss: 3, all");
    // The period is a filter, and so no finding.
    window.shows("Carrier Transit").shows("FromLocation Rome").lacks("orders that start from");
    window.click("All findings").shows("apart from the other").lacks("orders that start from");
    window.view("List").fill("Search", "Carrier=Transit").shows("Linked through several keys: 229");
    window.click("Keep Status = FAILED: 29").shows("Linked through several keys: 29");
}
