//! Correlations that are proposed, and hubs that are warned of.

use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, each, imported, project_file};

#[test]
fn bare_medicare_events_get_their_sets_and_bridge() {
    let folder = Folder::new();
    folder.text(&["simulate", "medicare", "-o", "m.jsonl", "--cases", "600"]);
    folder.ask("import", &["m.jsonl"]);
    let proposals = folder.ask("model", &["--suggest"])["proposals"].take();
    let mut names: Vec<_> = proposals
        .as_array()
        .unwrap()
        .iter()
        .map(|proposal| (proposal["name"].as_str().unwrap(), proposal["recommended"] == true))
        .collect();
    names.sort_unstable();
    assert_eq!(
        names,
        [("DataLoggerId", false), ("DemandId", true), ("OrderId", true), ("TransportId", true), ("WholeCase", true)]
    );
    assert_says(&proposals.to_string(), &[r#"{"type":"TransportStart","attributes":["ShipmentId"]}"#]);
    assert_eq!(
        [&proposals[4]["instances"], &proposals[4]["largest"], &proposals[4]["coverage"]],
        [&json!(600), &json!(6), &json!(1.0)]
    );

    let printed = folder.text(&["model", ARCHIVE, "--suggest"]);
    assert_says(&printed, &["# Proposed: covers 100% of the events in 600 instances, the largest of 6."]);
    folder.write("m.toml", printed).ask("model", &["--apply", "m.toml"]);
    assert_eq!(folder.totals("Tosalumn Vienna and London", &["--from", "2006-08", "--to", "2006-08"])[2], 21);
    assert_eq!(folder.ask("model", &["--suggest"])["proposals"], json!([]));
}

#[test]
fn four_events_are_enough() {
    let folder = Folder::new();
    folder.ask("import", &[&project_file("tests/examples/order/events.xml")]);
    folder.write("m.toml", folder.text(&["model", ARCHIVE, "--suggest"])).ask("model", &["--apply", "m.toml"]);
    assert_eq!(folder.totals("*", &[]), [4, 3, 1]);
}

#[test]
fn a_case_column_is_found_by_its_values_and_comes_first() {
    let row = |n: u64| {
        format!(
            "{},{},{},{},{}\n",
            1_700_000_000 + n * 60,
            ["a", "b", "c"][n as usize % 3],
            n * 7919 % 40,
            n / 3,
            n * 31 % 7
        )
    };
    let rows: String = (0..600).map(row).collect();
    let names = |header: &str| {
        each(&imported("a.csv", format!("{header}\n{rows}"), &[]).ask("model", &["--suggest"])["proposals"], "/name")
    };
    assert_eq!(names("time,type,Gewicht,Vorgang,Halle"), json!(["Vorgang"]));
    assert_eq!(names("time,type,CustomerId,Case,Halle"), json!(["Case", "CustomerId"]));
}

#[test]
fn a_hub_is_named_and_can_be_ignored() {
    let rows: String = (0..20)
        .map(|order| {
            format!("Ask,o{order},\nLoad,o{order},{}\n", if order < 16 { "big".into() } else { format!("t{order}") })
        })
        .collect();
    let model = |ignore: &str| {
        format!(
            "correlation = [{{ name = 'order', keys = {{ '*' = 'Order' }} }}, {{ name = 'truck', keys = {{ Load = 'Truck' }}, ignore = [{ignore}] }}]\nbridge = [{{ name = 'all', sets = ['order', 'truck'] }}]"
        )
    };
    let folder = Folder::new();
    let report =
        folder.write("m.toml", model("")).import("a.csv", format!("type,Order,Truck\n{rows}"), &["--model", "m.toml"]);
    assert_says(&report["warnings"].to_string(), &["key `big` of `truck` ties 32 of 40 events", "`ignore`"]);
    assert_eq!(folder.totals("*", &[])[2], 5);
    assert_eq!(
        folder.write("m.toml", model("'big'")).ask("model", &["--apply", "m.toml"])["correlations"]["all"]["instances"],
        20
    );
}

#[test]
fn an_event_with_several_keys_counts_once_in_a_proposal() {
    let line = |row: usize| json!({"type": "A", "order_id": [format!("o{}", row / 2), format!("p{}", row / 2)]});
    let folder = imported("a.jsonl", String::from_iter((0..80).map(|row| format!("{}\n", line(row)))), &[]);
    assert_says(&folder.ask("model", &["--suggest"]).to_string(), &["has 80 values on 80 events"]);
}
