//! Public event files against answers that were computed independently.
//!
//! The files may not be redistributed, so they are read from `../shared/data`, or from the folder
//! that `EVENTCLOUD_REFERENCE_DATA` names. Run with `cargo test --test reference`.

#[allow(dead_code, reason = "shared with the main test binary")]
#[path = "it/support.rs"]
mod support;

use std::path::PathBuf;

use serde_json::{Value, json};
use support::{Folder, counts, project_file};

fn data_folder() -> PathBuf {
    std::env::var("EVENTCLOUD_REFERENCE_DATA").unwrap_or_else(|_| project_file("../shared/data")).into()
}

/// Imports a file with no options, and checks its events, types and time range.
fn import(name: &str) -> (Folder, Value) {
    let answers = std::fs::read_to_string(data_folder().join("expected.json")).expect("the reference data is missing");
    let expected = serde_json::from_str::<Value>(&answers).unwrap()[name].take();
    let folder = Folder::new();
    let report = folder.ask("import", &[&data_folder().join(name).display().to_string()]);
    assert_eq!(counts(&report), [expected["events"].as_u64().unwrap(), 0, 0]);
    assert_eq!(report["untimed"], expected["events_without_timestamp"]);

    let info = folder.ask("info", &[]);
    let types: Value =
        serde_json::from_str(&expected["event_type_counts"].to_string().replace("(none)", "Event")).unwrap();
    assert_eq!(info["types"], types);
    let instant = |time: &Value| time.as_str().map(|text| text.parse::<jiff::Timestamp>().unwrap());
    assert_eq!(
        [&info["start"], &info["end"]].map(instant),
        [&expected["first_timestamp"], &expected["last_timestamp"]].map(instant)
    );
    (folder, expected)
}

fn check_cases(folder: &Folder, set: &str, expected: &Value) {
    let cases = &folder.ask("info", &[])["correlations"][set];
    assert_eq!([&cases["instances"], &cases["largest"]], [&expected["cases"], &expected["largest_case_events"]]);
    for (metric, name) in [("duration", "case_duration_seconds"), ("elapsed", "case_duration_start_to_end_seconds")] {
        let Some(durations) = expected.get(name) else { continue };
        for (aggregate, figure) in [("avg", "mean"), ("median", "median"), ("max", "max")] {
            let found = folder.ask("table", &["--in", set, "--measure", &format!("round({aggregate}({metric}), 3)")]);
            assert_eq!(found["rows"][0][0].as_f64(), durations[figure].as_f64(), "{figure} of {metric}");
        }
    }
    check_keywords(folder, set, expected);
    for query in expected["temporal_queries"].as_array().into_iter().flatten() {
        let sequence = format!("type={} -> type={}", query["first"], query["then"]);
        assert_eq!(folder.totals(&sequence, &["--in", set])[1], query["cases_eventually_followed"], "{sequence}");
        assert_eq!(
            folder.totals(&format!("{sequence} within {}s", query["within_seconds"]), &["--in", set])[1],
            query["cases_within"],
            "{sequence}"
        );
    }
}

fn check_keywords(folder: &Folder, set: &str, expected: &Value) {
    for query in expected["keyword_queries"].as_array().into_iter().flatten() {
        let words =
            query["terms"].as_array().unwrap().iter().map(|term| term.as_str().unwrap()).collect::<Vec<_>>().join(" ");
        let found = json!([folder.totals(&words, &[])[0], folder.totals(&words, &["--in", set])[1]]);
        assert_eq!(found, json!([query["matching_events"], query["matching_cases"]]), "{words}");
    }
}

fn check_xes(name: &str) {
    let (folder, expected) = import(name);
    check_cases(&folder, "case", &expected);
}

#[test]
fn sepsis_xes() {
    check_xes("xes/sepsis.xes.gz");
}

#[test]
fn bpic2012_xes() {
    check_xes("xes/bpic2012.xes.gz");
}

#[test]
fn xes_without_times() {
    check_xes("xes/partial-order-example-3.xes");
}

#[test]
fn xes_without_ids() {
    check_xes("xes/xes_20.xes");
}
