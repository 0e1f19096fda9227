//! Newer exports: rows that replace rows, files that replace files, and files that overlap.

use serde_json::json;

use super::{ids, rows, shop};
use crate::support::{ARCHIVE, Folder, assert_says, counts, each};

const UPDATE: &str = "id,customer_id,amount,ordered_at,shipped_at,due_date
2,8,55,2024-03-02T08:00:00Z,2024-03-08T08:00:00Z,2024-03-09
4,7,10,2024-03-09T08:00:00Z,,2024-03-19
";

fn sales(numbers: impl IntoIterator<Item = u32>) -> String {
    numbers.into_iter().fold("time,type,n\n".to_owned(), |text, n| format!("{text}2024-03-01T10:{n:02}:00Z,Sale,{n}\n"))
}

fn numbers(folder: &Folder) -> Vec<u32> {
    serde_json::from_value(each(&folder.events(), "/2/n")).unwrap()
}

fn assert_keeps_note(folder: &Folder) {
    let notes = folder.text(&["notes", ARCHIVE]);
    assert!(notes.contains("ask the customer") && !notes.contains("no longer"), "{notes}");
}

#[test]
fn a_later_row_replaces_the_earlier_until_its_file_is_removed() {
    let folder = shop();
    let (before, ids_before) = (folder.events(), ids(&folder));
    folder.ask("notes", &["order=2", "--text", "ask the customer"]);
    let report = folder.import("orders_april.csv", UPDATE, &[]);
    assert_eq!((counts(&report), &report["replaced"]), ([2, 0, 0], &json!(1)));
    assert_eq!(rows(&folder, &["--in", "case", "--measure", "count()", "--measure", "sum(amount)"]), json!([[4, 185]]));
    assert_eq!(folder.totals("amount=50", &[]), [0; 3]);
    // The events of the other rows keep their ids, and the case keeps its note.
    assert_eq!((&ids(&folder)[0], &ids(&folder)[2]), (&ids_before[0], &ids_before[2]));
    assert_says(&folder.error(&["show", ARCHIVE, ids_before[1].as_str().unwrap()]), &["there is no event"]);
    assert_says(&folder.text(&["show", ARCHIVE, "order=2"]), &["Shipped"]);
    assert_keeps_note(&folder);
    assert_eq!(folder.ask("check", &[])["ok"], true);

    folder.ask("remove", &["orders_april.csv"]);
    assert_eq!((folder.events(), ids(&folder)), (before, ids_before));
}

#[test]
fn replace_swaps_a_source_whatever_the_new_file_is_called() {
    let folder = shop();
    folder.ask("notes", &["order=2", "--text", "ask the customer"]);
    let report = folder.import("download (3).csv", UPDATE, &["--replace", "orders.csv"]);
    assert_eq!((counts(&report), &report["replaced"], &report["events"]), ([2, 0, 0], &json!(3), &json!(3)));
    assert_eq!(folder.ask("info", &[])["types"], json!({"Ordered": 2, "Shipped": 1, "Paid": 2}));
    assert_says(&folder.text(&["show", ARCHIVE, "order=2"]), &["Wholesale"]);
    assert_keeps_note(&folder);
    folder.import("customers 2.csv", "id,segment,region_id\n8,Public,N\n", &["--replace", "customers"]);
    assert_eq!(folder.totals("Public North", &[]), [2, 1, 0]);
}

#[test]
fn a_replacement_that_fails_leaves_the_archive_as_it_was() {
    let folder = shop();
    let before = folder.events();
    folder.write("new/orders.csv", UPDATE).write("new/payments.csv", "");
    assert_says(&folder.error(&["import", ARCHIVE, "new", "--replace", "export"]), &["was not replaced", "empty"]);
    assert_says(&folder.error(&["import", ARCHIVE, "new", "--replace", "nothing.csv"]), &["there is no source"]);
    assert_eq!(folder.events(), before);
}

#[test]
fn a_lookup_key_that_is_not_unique_is_warned_of_and_can_be_settled() {
    let folder = shop();
    let report = folder.import("customers_2.csv", "id,segment,region_id\n7,Public,N\n", &[]);
    assert_says(&report["warnings"].to_string(), &["`customers.id` is not unique", "--identity customers.id"]);
    assert_eq!(folder.events()[0][2]["customers:segment"], json!(["Retail", "Public"]));
    folder.ask("import", &["customers_2.csv", "--identity", "customers.id"]);
    assert_eq!(folder.events()[0][2]["customers:segment"], "Public");
}

#[test]
fn skipped_duplicates_come_back_when_their_twins_are_removed() {
    let folder = Folder::new();
    folder.import("old.csv", sales(1..=20), &[]);
    assert_eq!(counts(&folder.import("new.csv", sales(11..=40), &["--skip-duplicates"])), [20, 10, 0]);
    assert_says(&folder.ask("remove", &["old.csv"])["warnings"].to_string(), &["new.csv: 10 records", "came back"]);
    assert_eq!(numbers(&folder), Vec::from_iter(11..=40));
    assert_eq!(counts(&folder.import("new.csv", sales(11..=40), &["--skip-duplicates"])), [0, 30, 0]);
}

#[test]
fn a_small_overlap_is_warned_of_and_a_file_may_grow_at_the_top() {
    let folder = Folder::new();
    folder.import("march.csv", sales(1..=30), &[]);
    assert_says(&folder.import("april.csv", sales(30..=59), &[])["warnings"].to_string(), &["1 event or more equal"]);

    let folder = Folder::new();
    [10, 20, 25].into_iter().for_each(|newest| _ = folder.import("sales.csv", sales((1..=newest).rev()), &[]));
    assert_eq!(numbers(&folder), Vec::from_iter(1..=25));
}

#[test]
fn a_backup_is_whole_although_a_killed_writer_left_its_journal() {
    let folder = shop();
    folder.ask("notes", &["order=2", "--star"]);
    // A transaction that has spilled to the file, copied with its journal, is what a kill leaves.
    let database = folder.database();
    database.execute_batch("PRAGMA cache_size = 1; BEGIN; UPDATE columns SET data = zeroblob(90000)").unwrap();
    for name in ["archive.sqlite", "archive.sqlite-journal"] {
        folder.write(&format!("killed.ecloud/{name}"), std::fs::read(folder.path(ARCHIVE).join(name)).unwrap());
    }
    drop(database);
    folder.text(&["backup", "killed.ecloud", "copy.ecloud"]);
    assert_says(&folder.text(&["check", "copy.ecloud"]), &["is sound", "7 events"]);
    assert_eq!(folder.text(&["notes", "copy.ecloud"]), folder.text(&["notes", ARCHIVE]));
    assert_says(&folder.error(&["backup", ARCHIVE, "copy.ecloud"]), &["an archive here already"]);
}
