//! XES and OCEL files, against the standards that they claim to follow.

use roxmltree::{Document, Node};
use serde_json::{Value, json};

use crate::support::{assert_says, each, imported};

fn children<'a, 'input>(node: Node<'a, 'input>, name: &str) -> Vec<Node<'a, 'input>> {
    node.children().filter(|child| child.tag_name().name() == name).collect()
}

/// The kind, key and value of each attribute.
fn attributes(node: Node<'_, '_>) -> Value {
    node.children().map(|own| json!([own.tag_name().name(), own.attribute("key"), own.attribute("value")])).collect()
}

#[test]
fn xes_declares_what_it_uses_and_gives_standard_keys_their_kinds() {
    let event = json!({"type": "Sold", "time": "2024-03-25T08:00:00Z", "order": "A7", "org:resource": 112, "cost:total": 5,
                       "lifecycle:transition": "complete", "Cost_x0020_Centre": "North_x0020_East", "note": "a\tb\u{1b}"});
    let folder = imported("in.jsonl", event.to_string(), &["--key", "order"]);
    assert_says(
        &folder.ask("export", &["--in", "order", "-o", "out.xes"])["warnings"].to_string(),
        &["1 control character replaced"],
    );
    let text = folder.read("out.xes");
    let document = Document::parse(&text).unwrap();
    let log = document.root_element();
    let prefixes: Vec<_> =
        children(log, "extension").iter().filter_map(|extension| extension.attribute("prefix")).collect();
    assert_eq!(prefixes, ["concept", "time", "org", "lifecycle", "cost"]);
    let global = children(log, "global").into_iter().find(|global| global.attribute("scope") == Some("event")).unwrap();
    assert_eq!(
        each(&attributes(global), "/1"),
        json!([children(log, "classifier")[0].attribute("keys"), "time:timestamp"])
    );
    assert_eq!(
        attributes(children(children(log, "trace")[0], "event")[0]),
        json!([
            ["string", "concept:name", "Sold"],
            ["date", "time:timestamp", "2024-03-25T08:00:00+00:00"],
            ["string", "order", "A7"],
            ["string", "org:resource", "112"],
            ["float", "cost:total", "5"],
            ["string", "lifecycle:transition", "complete"],
            ["string", "Cost_x0020_Centre", "North_x0020_East"],
            ["string", "note", "a\tb\u{fffd}"]
        ])
    );
}

#[test]
fn ocel_has_values_as_strings_and_imports_back_with_the_same_instances() {
    let rows = "type,time,order,invoice,pieces,paid\nSold,2024-03-25T08:00:00Z,1,,3,false\nBilled,2024-03-25T09:00:00Z,1,1,3,true\n";
    let folder = imported("in.csv", rows, &["--key", "order", "--key", "invoice"]);
    folder.ask("export", &["-o", "out.jsonocel"]);
    let log: Value = serde_json::from_str(&folder.read("out.jsonocel")).unwrap();
    assert_eq!(
        log["events"][1]["attributes"],
        json!([{"name": "pieces", "value": "3"}, {"name": "paid", "value": "true"}])
    );
    assert_eq!(
        log["eventTypes"][0]["attributes"],
        json!([{"name": "paid", "type": "boolean"}, {"name": "pieces", "type": "integer"}])
    );
    let again = imported("out.jsonocel", folder.read("out.jsonocel"), &[]);
    let correlations = again.ask("info", &[])["correlations"].take();
    assert_eq!([&correlations["order"]["instances"], &correlations["invoice"]["instances"]], [1, 1]);
}
