//! Saved searches, reports, stars and notes live in the archive.

use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, each, imported};

const BRIDGED: &str =
    "[[correlation]]\nname = 'order'\nkeys = { '*' = 'order' }\n[[bridge]]\nname = 'all'\nsets = ['order']\n";

fn orders() -> Folder {
    imported("a.csv", "time,order,shop\n2024-01-01 23:30,1,North\n2024-01-02 10:00,2,South\n", &["--key", "order"])
}

#[test]
fn a_saved_report_runs_again_on_todays_events() {
    let folder = orders();
    let first = folder.ask(
        "table",
        &[
            "North",
            "--from",
            "2024-01-02",
            "--timezone",
            "Europe/Vienna",
            "--by",
            "day(start)",
            "--where",
            "order < 9",
            "--save",
            "Days",
        ],
    );
    assert_eq!(folder.ask("report", &["days"]), first);
    folder.import("b.csv", "time,order,shop\n2024-01-02 11:00,3,North\n2024-01-02 11:00,9,North\n", &[]);
    folder.ask("report", &["Days", "-o", "days.csv"]);
    assert_eq!(folder.read("days.csv"), "day(start),count()\n2024-01-02,2\n");

    folder.ask("search", &["South", "--save", "The south"]);
    assert_eq!(folder.ask("report", &["The south"])["total"]["rank2"], 1);
    assert_says(&folder.error(&["report", ARCHIVE, "Dais"]), &["Did you mean `Days`?"]);
    folder.ask("report", &["Days", "--remove"]);
    assert_eq!(folder.ask("report", &[])["rows"], json!([["The south", "search", "South"]]));
}

#[test]
fn notes_survive_merges_new_models_and_lost_indexes() {
    let folder = orders();
    let apply = |model: &str| folder.write("m.toml", model).ask("model", &["--apply", "m.toml"]);
    let notes = || {
        let notes = folder.ask("notes", &[]);
        json!([each(&notes, "/correlation"), each(&notes, "/title"), each(&notes, "/text")])
    };
    apply(BRIDGED);
    folder.ask("notes", &["all=1", "--text", "First", "--star"]);
    folder.ask("notes", &["all=2", "--text", "Second"]);
    folder.import("b.jsonl", r#"{"time": "2024-01-03", "order": [1, 2]}"#, &[]);
    assert_eq!(notes(), json!([["all"], ["1, 2"], ["First\n\nSecond"]]));
    assert_eq!(folder.ask("notes", &["all=2"])[0]["starred"], true);

    // Without their correlation they wait on their first events.
    apply("");
    assert_eq!(notes(), json!([[null, null], ["Event 2", "Event 1"], ["Second", "First"]]));
    apply(BRIDGED);
    folder.ask("remove", &["b.jsonl"]);
    std::fs::remove_dir_all(folder.path("a.ecloud/derived")).unwrap();
    assert_eq!(notes(), json!([["all", "all"], ["2", "1"], ["Second", "First"]]));

    folder.ask("notes", &["all=2", "--text", ""]);
    folder.ask("remove", &["a.csv"]);
    assert_says(&folder.text(&["notes", ARCHIVE]), &["all 1 (starred) (no longer in the archive)\n  First"]);
}

#[test]
fn an_archive_of_format_1_is_migrated() {
    let folder = orders();
    let database = rusqlite::Connection::open(folder.path("a.ecloud/archive.sqlite")).unwrap();
    database
        .execute_batch(
            "DROP TABLE rows; DROP TABLE withdrawn; DROP INDEX batch_order; DROP INDEX batch_source;
             ALTER TABLE batches DROP place; ALTER TABLE batches DROP holes;
             DROP TABLE kept; ALTER TABLE batches DROP weight; ALTER TABLE batches DROP parts; PRAGMA user_version = 1",
        )
        .unwrap();
    assert_eq!(folder.ask("notes", &["1", "--star"])[0]["title"], "Event 1");
    assert_eq!(folder.totals("*", &[]), [2, 2, 0]);
}

#[test]
fn a_note_follows_a_renamed_correlation() {
    let folder = crate::support::imported("a.csv", "time,order\n2024-01-01,7\n2024-01-02,7\n", &["--key", "order"]);
    folder.ask("notes", &["order=7", "--text", "Call them"]);
    folder.write("model.toml", "[[correlation]]\nname = 'Purchase'\nkeys = { '*' = 'order' }\n");
    folder.ask("model", &["--apply", "model.toml"]);
    let notes = folder.ask("notes", &[]);
    assert_eq!([&notes[0]["correlation"], &notes[0]["text"]], ["Purchase", "Call them"]);
}
