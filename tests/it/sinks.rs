//! What `follow` writes of standing queries, alerts and metrics.

use std::io::Write;

use serde_json::{Value, json};

use crate::live::{event, events};
use crate::support::{ARCHIVE, Folder, assert_says};

const COUNTS: &str = "from A | window tumbling 10s | aggregate n = count()";
const UNTIL_NEXT: &str = "from A | lifetime forever | until (from A) on type | select n";

/// The rows that a table's lines add up to, sorted.
fn folded(lines: &str, table: &str) -> Vec<Value> {
    let mut rows: Vec<Value> = Vec::new();
    let whole = lines.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    for mut line in whole.map(|line| serde_json::from_str::<Value>(line).unwrap()).filter(|line| line["table"] == table)
    {
        let change = line["change"].as_str().unwrap().to_owned();
        if change == "delete" || change == "retract" {
            rows.remove(rows.iter().position(|row| *row == line["row"]).expect("a row that was inserted"));
        }
        if change == "retract" {
            line["row"]["end"] = line["end"].clone();
        }
        rows.extend((change == "insert" || change == "retract").then(|| line["row"].clone()));
    }
    sorted(rows.iter().map(|row| row.as_object().unwrap().values().cloned().collect()).collect())
}

fn sorted(mut rows: Vec<Value>) -> Vec<Value> {
    rows.sort_by_key(Value::to_string);
    rows
}

fn exact(folder: &Folder, query: &str) -> Vec<Value> {
    sorted(folder.ask("query", &[query])["rows"].as_array().unwrap().clone())
}

#[test]
fn json_lines_add_up_to_the_exact_answer_across_late_events_and_a_restart() {
    let (folder, named) = (Folder::new(), format!("next={UNTIL_NEXT}"));
    let arguments = ["in", "--query", COUNTS, "--query", &named, "-o", "in/out.jsonl"];
    let following = folder.write("in/live.jsonl", events(5..15)).follow(&arguments);
    let is_true = || {
        [("query", COUNTS), ("next", UNTIL_NEXT)]
            .iter()
            .all(|(table, query)| folded(&folder.read("in/out.jsonl"), table) == exact(&folder, query))
    };
    following.wait_for(10);
    following.wait_until("a true sink", is_true);
    folder.append("in/live.jsonl", event(20) + &event(2));
    following.wait_for(12);
    following.wait_until("a true sink", is_true);
    drop(following);
    let before = folder.read("in/out.jsonl");
    assert_says(&before, &[r#""change":"retract""#, r#""change":"delete""#]);

    folder.import("other.jsonl", event(21), &[]);
    folder.append("in/out.jsonl", r#"{"table":"que"#);
    let following = folder.follow(&arguments);
    following.wait_for(13);
    following.wait_until("a true sink", is_true);
    assert_eq!(folder.read("in/out.jsonl").strip_prefix(&before).unwrap().lines().count(), 5);
}

#[test]
fn a_sqlite_table_is_kept_true_and_a_foreign_one_is_left_alone() {
    let folder = Folder::new();
    let query = "from A | lifetime forever | until (from A) on type | select `n\"; DROP TABLE mine; --` = n";
    let database = rusqlite::Connection::open(folder.path("out.sqlite")).unwrap();
    database.execute_batch("CREATE TABLE mine (x); INSERT INTO mine VALUES (1)").unwrap();
    let mut following = folder.follow(&["-", "--query", query, "-o", "out.sqlite"]);
    let stored = || -> rusqlite::Result<Vec<Value>> {
        let row = |row: &rusqlite::Row<'_>| {
            Ok(json!([row.get::<_, String>(0)?, row.get::<_, Option<String>>(1)?, row.get::<_, i64>(2)?]))
        };
        database.prepare("SELECT * FROM query")?.query_map([], row)?.collect()
    };
    for (lines, count) in [(events(3..6), 3), (event(1) + &event(9), 5)] {
        following.child.stdin.as_ref().unwrap().write_all(lines.as_bytes()).unwrap();
        following.wait_for(count);
        following.wait_until("a true table", || stored().is_ok_and(|rows| sorted(rows) == exact(&folder, query)));
    }
    assert!(following.child.wait().unwrap().success());
    assert_says(
        &folder.error(&["follow", ARCHIVE, "-", "--query", "mine=from A", "-o", "out.sqlite"]),
        &["out.sqlite", "`mine` is not a sink's"],
    );
    assert_eq!(database.query_row("SELECT x FROM mine", [], |row| row.get::<_, i64>(0)).unwrap(), 1);
}

#[test]
fn a_wait_spares_the_retractions() {
    let folder = Folder::new();
    let following = folder.write("live.jsonl", events(0..5)).follow(&[
        "live.jsonl",
        "--query",
        COUNTS,
        "--wait",
        "5s",
        "--remember",
        "5s",
        "-o",
        "out.jsonl",
    ]);
    following.wait_for(5);
    folder.append("live.jsonl", events(5..16) + &event(1));
    following.wait_to_say("1 late event dropped");
    let written = folder.read("out.jsonl");
    assert_eq!(folded(&written, "query"), [json!(["2024-03-01T10:00:00Z", "2024-03-01T10:00:10Z", 10])]);
    assert!(
        !written.contains("delete")
            && written.ends_with("\"change\":\"watermark\",\"time\":\"2024-03-01T10:00:10Z\"}\n"),
        "{written}"
    );
}

#[test]
fn alerts_and_metrics_follow_their_instances_through_a_merge() {
    let model = "[[correlation]]\nname = 'a'\nkeys = { '*' = 'a' }\n[[correlation]]\nname = 'b'\nkeys = { '*' = 'b' }\n\
        [[bridge]]\nname = 'both'\nsets = ['a', 'b']\n[[metric]]\nname = 'Sum'\non = 'both'\nvalue = 'sum(n)'\n\
        [[alert]]\nname = 'Small'\non = 'both'\nwhen = 'Sum < 5'\n";
    let folder = Folder::new();
    folder.write("model.toml", model).write("live.csv", "type,time,a,b,n\nA,2024-03-01,1,,2\nA,2024-03-02,,7,9\n");
    let following =
        folder.follow(&["live.csv", "--model", "model.toml", "--alerts", "--metric", "Sum", "-o", "out.jsonl"]);
    let last_column =
        |table| folded(&folder.read("out.jsonl"), table).iter().map(|row| row[3].clone()).collect::<Value>();
    following.wait_for(2);
    following
        .wait_until("two sums", || (last_column("Sum"), last_column("alerts")) == (json!([2, 9]), json!(["Small"])));
    folder.append("live.csv", "A,2024-03-03,1,7,1\n");
    following.wait_until("one sum", || (last_column("Sum"), last_column("alerts")) == (json!([12]), json!([])));
}

#[test]
fn a_bad_query_or_a_foreign_file_is_refused() {
    let folder = Folder::new();
    assert_says(&folder.error(&["follow", ARCHIVE, "-", "--query", "from A | sort n"]), &["at column 10"]);
    let unbound = folder.run_with_input(&["follow", ARCHIVE, "-", "--query", "from A | select m"], event(1).as_bytes());
    assert_eq!((unbound.status, folder.numbers()), (1, vec![1]));
    assert_says(&unbound.stderr, &["no column `m`"]);
    assert_says(
        &folder.write("mine.jsonl", event(1)).error(&["follow", ARCHIVE, "-", "--alerts", "-o", "mine.jsonl"]),
        &["mine.jsonl, line 1"],
    );
    assert_eq!(folder.read("mine.jsonl"), event(1));
}
