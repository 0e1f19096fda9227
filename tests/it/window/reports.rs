//! From the sample's tables to a report, and to next month's.

use egui::Key;

use super::Window;
use crate::support::{ARCHIVE, Folder, assert_says};

fn export(folder: &Folder, window: &mut Window, name: &str) -> String {
    window.click("Export report…").fill("Export path", &folder.path(name).display().to_string()).click("Export");
    window.shows("Wrote 4 parts");
    folder.read(name)
}

#[test]
fn a_report_is_gathered_edited_exported_and_refreshed() {
    let folder = Folder::new();
    folder.text(&["simulate", "shop", "--cases", "40", "-o", "shop"]);
    folder.text(&["simulate", "shop", "--cases", "60", "-o", "newer"]);
    folder.ask("import", &["shop", "--auto"]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.view("Reports").shows("No report yet");
    window.view("Map").click("Add to report…").type_text("Review").press(Key::Enter).shows("Added to Review");
    window.view("Chart").click("Add to report…").click("Add to Review");
    window.command("group by customers:segment").click("Add to report…").click("Add to Review");
    window.view("Reports").click("Add a paragraph").type_text("All <b>well</b>");
    window.click("Move part 4 up").fill("Title of part 1", "The process").shows("40 orders");
    let page = export(&folder, &mut window, "one.html");
    assert_says(&page, &["<h2>The process</h2>", "All &lt;b&gt;well&lt;/b&gt;", "40 orders", "<td>Retail</td>"]);
    assert!(page.find("well&lt;") < page.find("<td>Retail"), "the paragraph has moved above the table");
    assert_eq!(page.matches("<svg").count(), 2);

    window.click("Change part 2").click("Over time").click("Add to report…").click_containing("Replace “Orders by");
    window
        .view("Reports")
        .click("Import a newer export…")
        .drop_files([folder.path("newer")])
        .click("Import")
        .press(Key::Escape);
    window.shows("60 orders").lacks("40 orders").click("Rename the report…").type_text("May").press(Key::Enter);
    let page = export(&folder, &mut window, "two.html");
    assert_says(&page, &["<h1>May</h1>", "Duration over time", "60 orders"]);

    window.fill("Report to", "2025-02");
    assert_says(&export(&folder, &mut window, "three.html"), &["to 2025-02-28", " of 60 orders"]);
}

#[test]
fn a_newer_export_without_identities_doubles_nothing_unasked() {
    let rows = "time,type,call\n2025-01-01,Ring,1\n2025-01-02,Answer,1\n";
    let folder = crate::support::imported("calls.csv", rows, &["--key", "call"]);
    folder.ask("report", &["Review", "--add-text", "Calls"]);
    folder.write("new/calls.csv", "time,type,call\n2025-01-03,Ring,2\n2025-01-01,Ring,1\n2025-01-02,Answer,1\n");
    folder.write("newer/calls.csv", "time,type,call\n2025-01-04,Ring,2\n");
    let mut window = Window::open(&folder, &[crate::support::ARCHIVE]);
    window.view("Reports").click("Import a newer export…").drop_files([folder.path("new/calls.csv")]);
    window.shows("will count twice").click("Import").press(Key::Escape).shows("3 events from");
    window.click("Import a newer export…").drop_files([folder.path("newer/calls.csv")]);
    window.click("Replace the earlier file").shows("Replace").lacks("will count twice");
}
