//! Patterns and values against another query, and against the time before.

use serde_json::json;

use super::log;
use crate::support::{ARCHIVE, Folder, assert_says, each, imported};

/// Ten minutes of a line a second. From 00:05 on, web2 times out where it used to find its cache.
pub fn outage() -> Folder {
    let message = |second: usize| match (second % 3, second >= 300) {
        (0, false) => format!("INFO Found {second} in the cache host=web2 took_ms=5"),
        (0, true) => format!("ERROR Timed out after {second} ms host=web2 pool=orders took_ms=900"),
        _ => format!("INFO Served page {second} host=web1 pool=pages took_ms=7"),
    };
    imported("app.log", log((0..600).map(message)), &[])
}

const FROM: [&str; 2] = ["--from", "2024-03-25 00:05"];

#[test]
fn new_and_vanished_patterns_come_first() {
    let folder = outage();
    let answer = folder.ask("patterns", &["time>=2024-03-25T00:05", "--against", "time<2024-03-25T00:05"]);
    assert_eq!(answer["columns"], json!(["pattern", "count", "first", "last", "severity", "against"]));
    assert_eq!(
        [each(&answer["rows"], "/1"), each(&answer["rows"], "/5")],
        [json!([100, 0, 200]), json!([0, 100, 200])]
    );
    assert_eq!(answer["rows"][1], json!(["Found <*> in the cache host=<*> took_ms=<*>", 0, null, null, "info", 100]));
    assert_eq!(folder.ask("patterns", &[&FROM[..], &["--before"]].concat())["rows"], answer["rows"]);
    let text = folder.text(&[&["patterns", ARCHIVE, "--before"], &FROM[..]].concat());
    assert_says(&text, &["300 lines in 2 patterns, against 300 lines: 1 new, 1 gone"]);

    let outcome = folder.run(&[&["patterns", ARCHIVE, "--against", "cache"], &FROM[..]].concat());
    assert_says(&outcome.stderr, &["no lines to compare with", "filters hold for --against"]);
    assert_eq!(folder.run(&["patterns", ARCHIVE, "--before"]).status, 2);
}

#[test]
fn values_and_durations_that_changed_are_told_and_no_others() {
    let rows = &outage().ask("patterns", &[&FROM[..], &["--before", "--values"]].concat())["rows"];
    let mut told =
        Vec::from_iter(rows.as_array().unwrap().iter().map(|row| format!("{} {} {}", row[0], row[1], row[2])));
    told.sort();
    let expected = [
        r#""pool" "orders" "new""#,
        r#""pool" "pages" "less often""#,
        r#""severity" "error" "new""#,
        r#""severity" "info" "less often""#,
        r#""took_ms" "95th percentile 900, against 7" "longer""#,
    ];
    assert_eq!(told, expected);
}

#[test]
fn patterns_go_into_files_and_reports() {
    let folder = outage();
    folder.ask("patterns", &["-o", "patterns.csv"]);
    assert!(folder.read("patterns.csv").contains("Served page <*> host=<*> pool=pages took_ms=<*>,400,"));
    folder.ask("patterns", &[&FROM[..], &["--before", "--add-to", "Outage"]].concat());
    folder.ask("report", &["Outage", "-o", "outage.html"]);
    assert_says(
        &folder.read("outage.html"),
        &["What changed against the time before", "Timed out after &lt;*&gt; ms", "orders"],
    );
}
