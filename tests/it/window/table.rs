//! Columns, as a spreadsheet has them.

use egui::Key;

use super::Window;
use crate::support::{ARCHIVE, Folder, imported};

fn on_sales() -> (Folder, Window) {
    let rows = (1..=10).map(|day| format!("2025-01-{day:02},Sale,{},{}\n", ["North", "South"][day % 2], day * 100));
    let folder = imported("sales.csv", "time,type,shop,price\n".to_owned() + &rows.collect::<String>(), &[]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.view("Table");
    (folder, window)
}

fn exported(folder: &Folder, window: &mut Window) -> String {
    window.click("Export…").fill("Export path", &folder.path("out.csv").display().to_string()).click("Export");
    folder.read("out.csv").trim_start_matches('\u{feff}').replace('\r', "")
}

#[test]
fn a_new_column_joins_the_others_and_any_is_named_moved_or_removed() {
    let (folder, mut window) = on_sales();
    window.click("Column").fill("Expression", "round(pri").shows("The nearest whole number");
    window.fill("Expression", "price / 2000").press(Key::Enter).shows("Edit column shop");
    window.click("Edit column price / 2000").type_text("Part of ").type_text("budget").click("As a percentage");
    window.shows("50%").click("Move left").press(Key::Escape).click("Edit column type").click("Remove column");
    window.click("Part of budget");
    let table = exported(&folder, &mut window);
    assert!(table.starts_with("id,time,shop,Part of budget,price\n10,"), "{table}");
}

#[test]
fn groups_bands_and_measures_need_no_formula() {
    let (folder, mut window) = on_sales();
    window.click("Group by").click("price in bands").shows("under 300").shows("800 and over").click("Remove price");
    window
        .click("Group by")
        .fill("Expression", "shop")
        .press(Key::Enter)
        .click("Measure")
        .click("Total price")
        .click("Open Total price");
    window.fill("Column name", "Revenue").fill("Column formula", "sum(prize)").shows("Did you mean “price”?");
    window.fill("Column formula", "sum(price)").press(Key::Enter);
    let expected = "shop,Events,Share,Revenue\nNorth,5,0.5,3000\nSouth,5,0.5,2500\nTotal,10,1,5500\n";
    assert_eq!(exported(&folder, &mut window), expected);
}

#[test]
fn a_table_that_cannot_be_made_cannot_join_a_report() {
    let (_folder, mut window) = on_sales();
    window.click("Measure").fill("Expression", "sum(prize)").press(Key::Enter).shows("Did you mean “price”?");
    window.click("Add to report…").lacks("Begin a new report");
    window.click("Remove sum(prize)").click("Add to report…").shows("Begin a new report");
}
