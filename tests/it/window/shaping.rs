//! From a folder of tables to a process, and changing its shapes afterwards.

use egui::Key;

use super::driver::Window;
use crate::support::{ARCHIVE, Folder, assert_says};

fn shop() -> Folder {
    let folder = Folder::new();
    folder.text(&["simulate", "shop", "--cases", "40", "-o", "shop"]);
    folder
}

#[test]
fn the_sample_tables_become_a_flow_with_one_confirmation() {
    let folder = Folder::new();
    let mut window = Window::open(&folder, &[]);
    window.click("Shop tables").shows("One of 600 cases in 4,067 events").shows("Table order_lines: Lines");
    window.shows("100% of orders.customer_id are in customers.id").shows("Ordered at 2025-01-06");
    window.click("Import").shows("Orders: 600, all").click_containing("Keep customers:segment = Public sector");
    window.lacks("Orders: 600").shows(", of 600 orders").shows("Commonest variants");
}

#[test]
fn a_click_on_a_header_sets_the_role_of_a_column() {
    let folder = shop();
    let mut window = Window::open(&folder, &["shop"]);
    window.click("Column packed_at: Step: Packed").click("Attribute").lacks("Packed at 2025");
    window
        .click("Column ordered_at: Step: Ordered")
        .fill("Step name", "Placed")
        .press(Key::Enter)
        .shows("Placed at 2025");
    window.click("Table invoices: Steps").click("Column delivery_id: Joins deliveries.id").click("Do not join");
    window.shows("No key links “invoices”").click("Role of the table").click("Not used").lacks("No key links");
    window.fill("Archive path", &folder.path(ARCHIVE).display().to_string()).click("Import").shows("Imported");
    let types = folder.ask("info", &[])["types"].to_string();
    assert!(types.contains("Placed") && !types.contains("Packed") && !types.contains("Paid"), "{types}");

    window.command("shape the tables").click("Column packed_at: Attribute").click("Time of a step").click("Apply");
    assert_says(&folder.ask("info", &[])["types"].to_string(), &["Placed", "Packed"]);
}

#[test]
fn a_right_click_renames_merges_and_hides_a_type() {
    let folder = shop();
    folder.ask("import", &["shop", "--auto"]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.right_click("Filter Packed").fill("New name of the type", "Boxed").press(Key::Enter).shows("Filter Boxed");
    window.right_click("Filter Boxed").click_containing("Merge into").click("Shipped").lacks("Filter Boxed");
    window.right_click("Filter Approved").click("Hide from flows and charts");
    let variant = folder.ask("flow", &["--in", "case"])["variants"][0]["types"].to_string();
    assert_says(&variant, &[r#"["Ordered","Shipped","Shipped","Delivered""#]);
    window.right_click("Filter Shipped").click("Undo renaming and merging").shows("Filter Packed");
}

#[test]
fn attributes_are_computed_clocks_moved_sources_replaced_and_the_archive_backed_up() {
    let folder = shop();
    folder.ask("import", &["shop", "--auto"]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.view("Model").fill("Name of the attribute", "Tax").fill("Value of the attribute", "total * 0.2");
    window.click("Add the attribute").click("Apply").shows("Applied the model");
    assert!(folder.totals("Tax>0", &[])[0] > 0);

    window.scroll_to("Source invoices.csv").click("Source invoices.csv").fill("Clock offset", "-90s").click("Move");
    assert_says(&folder.text(&["model", ARCHIVE]), &["clock = \"-90s\""]);

    folder.write("newer.csv", "id,name,segment,country,signup_date\n1,A,Charity,Italy,2020-01-01\n");
    window
        .scroll_to("Source customers.csv")
        .click("Source customers.csv")
        .click("Replace with a newer export…")
        .drop_files([folder.path("newer.csv")]);
    window.click("Replace").shows("Import report").click("Close");
    assert_eq!(folder.totals("Retail", &[]), [0; 3]);

    window.command("back up").fill("Backup path", &folder.path("b.ecloud").display().to_string()).click("Back up");
    window.shows("Backed up to");
    assert_says(&folder.text(&["model", "b.ecloud"]), &["Tax"]);
}

#[test]
fn a_warning_has_its_remedy_as_a_button() {
    let folder = Folder::new();
    folder.write("log.csv", "time,type\n01/02/2024 10:00,A\n03/02/2024 10:00,B\n");
    let mut window = Window::open(&folder, &["log.csv"]);
    window
        .shows("were read day first")
        .lacks("--time-format")
        .click("Read the month first")
        .lacks("were read day first");
    window.click("Set the time zone…").type_text("+02:00").lacks("were read as UTC");
    window.fill("Archive path", &folder.path(ARCHIVE).display().to_string()).click("Import").shows("Imported");
    assert_says(&folder.ask("search", &["B"]).to_string(), &["2024-03-02T08:00:00"]);
}

#[test]
fn back_and_forward_outlast_a_new_model() {
    let folder = shop();
    folder.ask("import", &["shop", "--auto"]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.click("Filter Cancelled").shows("Orders: 3, of 40").click("Filter Cancelled").shows("Orders: 40, all");
    window.right_click("Filter Packed").click("Hide from flows and charts").shows("Applied the model");
    window.click("Back").shows("Orders: 3, of 40").click("Forward").shows("Orders: 40, all");
}
