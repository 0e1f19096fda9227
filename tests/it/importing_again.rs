//! What counts as a duplicate, and what a later import does to instances.

use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, counts, each, gzip, imported};

const THREE: &str = "type,time,k\nA,2024-03-01,1\nB,2024-03-02,1\nC,2024-03-03,2\n";

#[test]
fn the_same_file_renamed_or_grown_adds_only_what_is_new() {
    let folder = Folder::new();
    let grown = format!("{THREE}D,2024-03-04,2\n");
    assert_eq!(counts(&folder.import("a.csv", THREE, &["--key", "k"])), [3, 0, 0]);
    assert_eq!(counts(&folder.import("a.csv", THREE, &[])), [0, 3, 0]);
    assert_eq!(counts(&folder.import("b.csv.gz", gzip(THREE.replace('\n', "\r\n")), &[])), [0, 3, 0]);
    assert_eq!(counts(&folder.import("a.csv", &grown, &[])), [1, 3, 0]);
    assert_eq!(counts(&folder.import("a.csv", &grown, &[])), [0, 4, 0]);
    assert_eq!(counts(&folder.import("a.csv", THREE, &[])), [0, 3, 0]);
    assert_eq!(
        each(&folder.ask("search", &["*", "--sort", "time"])["hits"], "/id"),
        json!(["1", "2", "3", "4", null, null])
    );
    assert_eq!(folder.ask("show", &["4"])["line"], 5);
}

#[test]
fn equal_records_are_otherwise_all_kept() {
    let folder = imported("a.csv", THREE, &[]);
    assert_eq!(
        counts(&folder.import("b.csv", "type,time,k\nA,2024-03-01,1\nX,2024-03-02,1\nX,2024-03-02,1\n", &[])),
        [3, 0, 0]
    );
    assert_eq!(counts(&folder.import("c.csv", THREE.replace(",k\n", ",other\n"), &[])), [3, 0, 0]);
}

#[test]
fn a_half_written_line_is_added_once_it_is_whole() {
    let folder = Folder::new();
    assert_eq!(counts(&folder.import("a.jsonl", "{\"n\": 1}\n{\"n\":", &[])), [1, 0, 1]);
    assert_eq!(counts(&folder.import("a.jsonl", "{\"n\": 1}\n{\"n\": 2}\n", &[])), [1, 1, 0]);
    assert_eq!(each(&folder.events(), "/2/n"), json!([1, 2]));
}

#[test]
fn a_key_or_a_model_can_be_given_later() {
    let folder = imported("a.csv", THREE, &[]);
    assert_eq!(counts(&folder.import("a.csv", THREE, &["--key", "k"])), [0, 3, 0]);
    assert_eq!(folder.totals("A B", &[]), [0, 1, 0]);

    folder.write("m.toml", "[[correlation]]\nname = 'byType'\nkeys = { A = 'k', C = 'k' }\n");
    assert!(folder.import("a.csv", THREE, &["--model", "m.toml"])["warnings"].to_string().contains("no `k`"));
    assert_eq!(folder.totals("*", &[]), [3, 2, 0]);
}

#[test]
fn a_last_record_that_has_grown_does_not_double_the_others() {
    let folder = Folder::new();
    let log = "2024-03-01 10:00:00 INFO one\n2024-03-01 10:00:01 ERROR two\n";
    assert_eq!(counts(&folder.import("a.log", log, &[])), [2, 0, 0]);
    assert_eq!(counts(&folder.import("a.log", format!("{log}\tat frame\n"), &[])), [1, 1, 0]);
    assert_eq!(counts(&folder.import("b.log", log.replace("two", "other"), &[])), [2, 0, 0]);
}

#[test]
fn a_large_overlap_is_warned_of_and_can_be_left_out() {
    let shifted = "k,time,type\n1,2024-03-02,B\n2,2024-03-03,C\n2,2024-03-03,C\n3,2024-03-04,D\n";
    let report = imported("a.csv", THREE, &[]).import("b.csv", shifted, &[]);
    assert_eq!(counts(&report), [4, 0, 0]);
    assert_says(&report["warnings"].to_string(), &["2 events", "--skip-duplicates"]);

    let folder = imported("a.csv", THREE, &[]);
    assert_eq!(counts(&folder.import("b.csv", shifted, &["--skip-duplicates"])), [2, 2, 0]);
    assert_eq!(each(&folder.events(), "/0"), json!(["A", "B", "C", "C", "D"]));
}

#[test]
fn a_removed_source_takes_its_links_along_and_leaves_other_ids() {
    let folder = imported("a.csv", THREE, &["--key", "k"]);
    folder.import("b.csv", "type,time,k\nX,2024-03-05,1\n", &[]);
    folder.import("a.csv", format!("{THREE}D,2024-03-04,2\n"), &[]);
    assert_says(&folder.error(&["remove", ARCHIVE, "1"]), &["source 3", "continues"]);
    assert_says(&folder.error(&["remove", ARCHIVE, "c.csv"]), &["no source `c.csv`", "2 (b.csv)"]);
    assert_eq!(folder.ask("remove", &["a.csv"]), json!({"removed": 4, "events": 1}));
    assert_eq!((folder.totals("A", &[]), folder.totals("*", &[])), ([0, 0, 0], [1, 1, 0]));
    assert_eq!(folder.ask("show", &["4"])["type"], "X");
    assert_eq!(counts(&folder.import("a.csv", THREE, &[])), [3, 0, 0]);
}

#[test]
fn zone_and_type_field_change_without_the_file() {
    let folder = imported(
        "a.csv",
        "type,time,Step,Due,Costs\nA,2024-03-31 02:30,one,2024-07-01 12:00,\"1,5\"\nB,2024-07-01T12:00:00Z,two,,2\n",
        &[],
    );
    let before = folder.events();
    std::fs::remove_file(folder.path("a.csv")).unwrap();
    folder.ask("reread", &["a.csv", "--timezone", "Europe/Vienna"]);
    folder.ask("reread", &["1", "--type-field", "Step"]);
    let expected = json!([["one", "2024-03-31T01:30:00Z", {"type": "A", "Due": "2024-07-01T10:00:00Z", "Costs": 1.5}], ["two", "2024-07-01T12:00:00Z", {"type": "B", "Costs": 2}]]);
    assert_eq!((folder.events(), folder.totals("type=two", &[])), (expected, [1, 0, 0]));
    folder.ask("reread", &["1", "--type-field", "type", "--timezone", "UTC"]);
    assert_eq!(folder.events(), before);
}
