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

/// Imports a file with no options, and checks its events and time range.
fn import(name: &str) -> (Folder, Value) {
    import_with(name, &[])
}

fn import_with(name: &str, options: &[&str]) -> (Folder, Value) {
    let answers = std::fs::read_to_string(data_folder().join("expected.json")).expect("the reference data is missing");
    let expected = serde_json::from_str::<Value>(&answers).unwrap()[name.trim_end_matches("_structured.csv")].take();
    let folder = Folder::new();
    let report = folder.ask("import", &[&[data_folder().join(name).to_str().unwrap()], options].concat());
    assert_eq!(counts(&report), [expected["events"].as_u64().unwrap(), 0, 0]);
    assert_eq!(report["untimed"], expected["events_without_timestamp"]);
    let info = folder.ask("info", &[]);
    let instant = |time: &Value| time.as_str().map(|text| text.parse::<jiff::Timestamp>().unwrap());
    assert_eq!(
        [&info["start"], &info["end"]].map(instant),
        [&expected["first_timestamp"], &expected["last_timestamp"]].map(instant)
    );
    (folder, expected)
}

#[track_caller]
fn check_types(folder: &Folder, counts: &Value) {
    assert_eq!(
        folder.ask("info", &[])["types"],
        serde_json::from_str::<Value>(&counts.to_string().replace("(none)", "Event")).unwrap()
    );
}

/// Declares a set for each id and a bridge for each combination, and checks their groups and components.
fn check_links(folder: &Folder, expected: &Value) {
    let sets = expected.get("ids").unwrap_or(&expected["object_types"]).as_object().unwrap();
    let mut model = String::new();
    for (name, set) in expected["ids"].as_object().into_iter().flatten() {
        model += &format!("[[correlation]]\nname = {0}\nkeys = {{ '*' = {0} }}\n", json!(name));
        if let Some(regex) = set["regex"].as_str() {
            let has_group = regex::Regex::new(regex).unwrap().captures_len() > 1;
            let pattern =
                if has_group { regex.replacen('(', &format!("(?<{name}>"), 1) } else { format!("(?<{name}>{regex})") };
            model += &format!("[[extract]]\npattern = {}\n", json!(pattern));
        }
    }
    let bridges = expected["bridged"].as_array().into_iter().flatten().enumerate();
    for (number, bridge) in bridges.clone() {
        model += &match bridge["one_value_space"].as_bool() {
            Some(true) => format!(
                "[[correlation]]\nname = 'any'\nkeys = {{ '*' = {{ any = {} }} }}\n[[bridge]]\nname = 'b{number}'\nsets = ['any']\n",
                bridge["over"]
            ),
            _ => format!("[[bridge]]\nname = 'b{number}'\nsets = {}\n", bridge["over"]),
        };
    }
    let found = folder.write("model.toml", model).ask("model", &["--apply", "model.toml"])["correlations"].take();
    for (name, set) in sets {
        assert_eq!(
            [&found[name]["instances"], &found[name]["largest"]],
            [&set["groups"], &set["largest_group_events"]],
            "{name}"
        );
    }
    for (number, bridge) in bridges {
        let name = format!("b{number}");
        assert_eq!(
            [&found[&name]["instances"], &found[&name]["largest"]],
            [&bridge["components"], &bridge["largest_component_events"]],
            "{bridge}"
        );
        let linked = folder.ask("table", &["--in", &name, "--measure", "sum(events)"])["rows"][0][0].as_u64().unwrap();
        assert_eq!(json!(expected["events"].as_u64().unwrap() - linked), bridge["events_in_no_component"]);
    }
}

/// Accepts the proposals, the first of which must be the case column.
fn check_table(name: &str, options: &[&str]) -> (Folder, Value) {
    let (folder, expected) = import_with(name, options);
    check_types(&folder, &expected["event_type_counts"]);
    let suggested = folder.ask("model", &["--suggest"]);
    assert_eq!(suggested["proposals"][0]["name"], expected["reading"]["case"]);
    folder.write("model.toml", suggested["model"].as_str().unwrap()).ask("model", &["--apply", "model.toml"]);
    check_cases(&folder, expected["reading"]["case"].as_str().unwrap(), &expected);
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
    check_flow(folder, set, expected);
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

fn check_flow(folder: &Folder, set: &str, expected: &Value) {
    let flow = folder.ask("flow", &["--in", set]);
    let [variants, edges] = ["variants", "edges"].map(|name| flow[name].as_array().unwrap());
    assert_eq!(json!([variants.len(), edges.len()]), json!([expected["variants"], expected["directly_follows_edges"]]));
    let top = edges.iter().take(5).map(|edge| json!({"from": edge["from"], "to": edge["to"], "count": edge["count"]}));
    assert_eq!(top.collect::<Value>(), expected["top_directly_follows"]);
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
    check_types(&folder, &expected["event_type_counts"]);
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

#[test]
fn ocel_in_every_syntax() {
    for name in [
        "ocel20_example.jsonocel",
        "ocel20_example.xmlocel",
        "ocel20_example.sqlite",
        "logistics.sqlite",
        "p2p-normal.jsonocel",
    ] {
        let (folder, expected) = import(&format!("ocel/{name}"));
        check_types(&folder, &expected["event_type_counts"]);
        check_links(&folder, &expected);
    }
}

#[test]
fn sepsis_csv_equals_the_xes_once_it_has_its_zone() {
    let (folder, _) = check_table("tabular/sepsis.csv", &[]);
    folder.ask("reread", &["sepsis.csv", "--timezone", "Europe/Amsterdam"]);
    let info = folder.ask("info", &[]);
    assert_eq!([&info["start"], &info["end"]], ["2013-11-07T07:18:29Z", "2015-06-05T10:25:11Z"]);
}

#[test]
fn callcenter_csv() {
    let (folder, mut expected) = check_table("tabular/CallcenterExample.csv", &[]);
    expected["ids"]["Service ID"] =
        json!({"groups": expected["cases"], "largest_group_events": expected["largest_case_events"]});
    check_links(&folder, &expected);
}

#[test]
fn parquet() {
    check_table("tabular/receipt.parquet", &[]);
}

#[test]
fn a_workbook_with_year_day_month_asks_for_its_layout() {
    let name = "tabular/test9-differentiate-dates.xlsx";
    let refusal = Folder::new().error(&["import", "a.ecloud", data_folder().join(name).to_str().unwrap()]);
    support::assert_says(&refusal, &["--time-format '%Y-%d-%m'"]);
    check_table(name, &["--time-format", "%Y-%d-%m"]);
}

#[test]
fn application_logs() {
    for (name, types) in
        [("HDFS_2k.log", "level_counts"), ("OpenStack_2k.log", "level_counts"), ("zookeeper.out", "event_type_counts")]
    {
        let (folder, expected) = import(&format!("text/{name}"));
        check_types(&folder, &expected[types]);
        check_links(&folder, &expected);
        check_keywords(&folder, expected["keyword_case_id"].as_str().unwrap_or_default(), &expected);
    }
}

#[test]
fn the_tables_made_from_those_logs() {
    for name in ["text/HDFS_2k.log_structured.csv", "text/OpenStack_2k.log_structured.csv"] {
        let (folder, expected) = import(name);
        folder.ask("reread", &["1", "--type-field", "EventId"]);
        check_types(&folder, &expected["event_type_counts"]);
    }
}

#[test]
fn access_log() {
    let (folder, expected) = import("text/apache_access.log");
    check_types(&folder, &expected["event_type_counts"]);
    assert_eq!(folder.ask("table", &["--rank", "1", "--measure", "sum(bytes)"])["rows"][0][0], expected["bytes_sum"]);
    check_links(&folder, &expected);
    for visits in expected["visits"].as_array().unwrap() {
        folder.write(
            "visits.toml",
            format!("[[correlation]]\nname = 'visit'\nkeys = {{ '*' = 'client' }}\ngap = '{}s'", visits["gap_seconds"]),
        );
        folder.ask("model", &["--apply", "visits.toml"]);
        let measures = ["count()", "max(events)", "count(where events = 1)", "round(avg(duration), 3)"]
            .map(|measure| ["--measure", measure])
            .concat();
        let figures = json!([
            visits["visits"],
            visits["largest_visit_events"],
            visits["single_event_visits"],
            visits["duration_seconds"]["mean"]
        ]);
        assert_eq!(folder.ask("table", &measures)["rows"][0], figures);
        assert_eq!(folder.totals("status=404", &[])[1], visits["visits_with_status_404"]);

        let windows = format!(
            "from * | window gap {}s | aggregate n = count(), span = seconds(max(time) - min(time)) by client
             | window tumbling 36500d | aggregate count(), max(n), count(where n = 1), round(avg(span), 3)",
            visits["gap_seconds"]
        );
        for settings in [&[][..], &["--wait", "0"], &["--wait", "30s", "--remember", "2m"]] {
            let found = folder.ask("query", &[&[windows.as_str()], settings].concat());
            assert_eq!(found["rows"][0].as_array().unwrap()[2..], figures.as_array().unwrap()[..]);
        }
    }
}

#[test]
fn json_and_generic_xml() {
    for name in ["json/github-events-2021-07-21.jsonl", "xml/PostHistory.xml", "json/zipkin-mobile-web-install.json"] {
        let (folder, expected) = import(name);
        if name.contains("zipkin") {
            folder.ask("reread", &["1", "--type-field", "localEndpoint.serviceName"]);
        }
        check_types(&folder, &expected["event_type_counts"]);
        check_links(&folder, &expected);
    }
}
