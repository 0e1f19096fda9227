//! XES and OCEL as their specifications allow them.

use serde_json::{Value, json};

use crate::support::{ARCHIVE, Folder, assert_says, each, imported, project_file};

fn xes(head: &str, events: &[(&str, String)]) -> String {
    let event = |(clock, more): &(&str, String)| {
        format!(r#"<event><date key="time:timestamp" value="2024-03-25T{clock}:00Z"/>{more}</event>"#)
    };
    format!(r#"<log xes.version="1.0">{head}<trace>{}</trace></log>"#, String::from_iter(events.iter().map(event)))
}

fn text(key: &str, value: &str) -> String {
    format!(r#"<string key="{key}" value="{value}"/>"#)
}

/// Each step is its clock, its transition and its run.
fn lifecycle(steps: &[&str]) -> Folder {
    let events = steps.iter().map(|step| {
        let mut words = step.split(' ');
        let clock = words.next().unwrap();
        let values = ["lifecycle:transition", "concept:instance"].into_iter().zip(words);
        (clock, values.map(|(key, value)| text(key, value)).chain([text("concept:name", "Check")]).collect())
    });
    imported("a.xes", xes("", &Vec::from_iter(events)), &[])
}

#[test]
fn a_completion_is_paired_with_its_own_start() {
    let interleaved =
        ["08:00 start a", "08:10 start b", "08:20 complete b", "08:30 start c", "08:40 complete c", "09:40 complete a"];
    let aborted = ["08:00 start", "08:10 ate_abort", "11:00 start", "11:10 complete"];
    for steps in [&interleaved[..], &aborted, &["08:00 start", "08:10 end"]] {
        let flow = lifecycle(steps).ask("flow", &["--in", "case", "--lifecycle", "pair"]);
        assert_eq!(each(&flow["nodes"], "/median_seconds"), json!([600.0]), "{steps:?}");
    }
    let said = lifecycle(&["08:00 open"]).error(&["flow", ARCHIVE, "--in", "case", "--lifecycle", "pair"]);
    assert_says(&said, &["(open)", "nothing can be paired"]);
}

#[test]
fn a_classifier_names_the_activity_and_values_have_their_schema_spellings() {
    let values = text("Step name", "Weigh")
        + &text("Part", "A")
        + r#"<float key="invoice" value="nan"/><boolean key="paid" value="1"/>"#;
    let log =
        xes(r#"<classifier name="Activity" keys="'Step name' Part lifecycle:transition"/>"#, &[("08:00", values)]);
    let attributes = json!({"Step name": "Weigh", "Part": "A", "paid": true, "case:concept:name": "#1.1"});
    assert_eq!(imported("a.xes", log, &[]).events(), json!([["Weigh+A", "2024-03-25T08:00:00Z", attributes]]));
}

fn event(event_type: &str, clock: &str, object: &str) -> Value {
    json!({"type": event_type, "time": format!("2024-03-25T{clock}:00"), "relationships": [{"objectId": object}]})
}

#[test]
fn links_between_objects_are_shown_and_can_be_bridged() {
    let holds = |item: &str| json!({"objectId": item, "qualifier": "holds"});
    let log = json!({"objectTypes": [],
        "objects": [{"id": "o1", "type": "order", "relationships": [holds("i1"), holds("i2")]}, {"id": "i1", "type": "item"}, {"id": "i2", "type": "item"}, {"id": "i3", "type": "item"}],
        "events": [event("Place", "08:00", "o1"), event("Pick", "09:00", "i1"), event("Pick", "10:00", "i2"), event("Pick", "11:00", "i3")]});
    let folder = imported("a.jsonocel", log.to_string(), &[]);
    assert_eq!(
        folder.events()[0][2],
        json!({"order": ["o1"], "order:links:item": ["i1", "i2"], "order:links:qualifier": ["holds"]})
    );
    assert_eq!(folder.ask("flow", &["--in", "item"])["variants"][0]["count"], 3);

    let manual = std::fs::read_to_string(project_file("docs/formats.md")).unwrap();
    let model = manual.split("```").find(|block| block.contains("[[bridge]]")).unwrap().trim_start_matches("toml");
    folder.write("m.toml", model).ask("model", &["--apply", "m.toml"]);
    let variants = each(&folder.ask("flow", &["Place", "--in", "whole"])["variants"], "/types");
    assert_eq!(variants, json!([["Place", "Pick", "Pick"]]));
}

#[test]
fn an_object_has_the_values_of_the_events_time() {
    let state =
        |time: &str, value: Value| json!({"name": "state", "time": format!("2024-03-25T{time}:00Z"), "value": value});
    let mut first = event("Check", "08:00", "o1");
    first["attributes"] = json!([{"name": "order", "value": "by phone"}]);
    let log = json!({"objectTypes": [], "events": [first, event("Check", "09:00", "o1"), event("Check", "10:00", "o1")],
        "objects": [{"id": "o1", "type": "order", "attributes": [state("07:30", json!("open")), state("08:30", json!(["paid", "packed"]))]}]});
    let events = imported("a.jsonocel", log.to_string(), &["--timezone", "Europe/Vienna"]).events();
    assert_eq!(events[0][2], json!({"event:order": "by phone", "order": ["o1"]}));
    assert_eq!(each(&events, "/2/order:state"), json!([null, "open", ["paid", "packed"]]));
}

#[test]
fn changes_that_pm4py_adds_to_the_first_version() {
    let event = |time: &str| json!({"ocel:activity": "Check", "ocel:timestamp": time, "ocel:omap": ["o1"]});
    let log = json!({"ocel:events": {"e1": event("2024-03-25"), "e2": event("2024-03-27")},
        "ocel:objects": {"o1": {"ocel:type": "order", "ocel:ovmap": {"state": "open"}}},
        "ocel:objectChanges": [{"ocel:oid": "o1", "ocel:type": "order", "ocel:timestamp": "2024-03-26", "ocel:field": "state", "state": "paid"}]});
    assert_eq!(each(&imported("a.jsonocel", log.to_string(), &[]).events(), "/2/order:state"), json!(["open", "paid"]));
}

#[test]
fn json_lines_that_speak_of_object_types_are_no_ocel() {
    let line = format!("{}\n", json!({"type": "Seen", "objectTypes": ["car"], "objects": 1}));
    assert_eq!(each(&imported("a.jsonl", line.repeat(2), &[]).events(), "/2/objectTypes"), json!([["car"], ["car"]]));
}
