//! What counts as a duplicate, and what a later import does to instances.

use serde_json::json;

use crate::support::{Folder, counts, each, gzip, imported};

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
