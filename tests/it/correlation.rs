//! Keys, sets and bridges.

use serde_json::{Value, json};

use crate::support::{ARCHIVE, Folder, assert_says, each};

fn correlated(keys: &str, events: &[Value]) -> Folder {
    let folder = Folder::new();
    folder.write("m.toml", format!("[[correlation]]\nname = 's'\n{keys}\n"));
    folder.import(
        "a.jsonl",
        events.iter().map(|event| format!("{event}\n")).collect::<String>(),
        &["--model", "m.toml"],
    );
    folder
}

/// Each instance's key and size, in order of appearance.
fn instances(folder: &Folder) -> Value {
    let hits = folder.ask("search", &["*", "--in", "s", "--sort", "time"])["hits"].take();
    hits.as_array().unwrap().iter().map(|hit| json!([hit["keys"]["s"][0], hit["events"]])).collect()
}

#[test]
fn keys_compare_as_trimmed_case_sensitive_text() {
    let keys = [
        json!(7),
        json!(" 7 "),
        json!("007"),
        json!("a"),
        json!("A"),
        json!(9_007_199_254_740_992_i64),
        json!(9_007_199_254_740_993_i64),
        json!("NA"),
        json!(0),
    ];
    let folder = correlated("keys = { '*' = 'k' }", &keys.map(|key| json!({"k": key})));
    folder.import("b.csv", "K,x\n7,y\n", &[]);
    assert_eq!(
        instances(&folder),
        json!([
            ["7", 3],
            ["007", 1],
            ["a", 1],
            ["A", 1],
            ["9007199254740992", 1],
            ["9007199254740993", 1],
            ["NA", 1],
            ["0", 1]
        ])
    );
}

#[test]
fn placeholders_link_nothing_and_are_counted() {
    let events = [json!("-"), json!("null"), json!(""), json!(null), json!("N/A"), json!("none")]
        .map(|key| json!({"k": key, "x": 1}));
    let usual = correlated("keys = { '*' = 'k' }", &events);
    assert_eq!(
        (instances(&usual), &usual.ask("info", &[])["correlations"]["s"]["ignored_keys"]),
        (json!([["none", 1]]), &json!(5))
    );
    assert_eq!(
        instances(&correlated("keys = { '*' = 'k' }\nignore = ['none', 'null']", &events)),
        json!([["-", 1], ["N/A", 1]])
    );
}

#[test]
fn lists_alternatives_and_composites_give_keys() {
    let events = [json!({"a": ["x", "y", "x"], "b": "y"}), json!({"a": "y", "b": "z"}), json!({"a": "x"})];
    assert_eq!(instances(&correlated("keys = { '*' = 'a' }", &events)), json!([["x", 2], ["y", 2]]));
    assert_eq!(
        instances(&correlated("keys = { '*' = { any = ['a', 'b'] } }", &events)),
        json!([["x", 2], ["y", 2], ["z", 1]])
    );
    assert_eq!(
        instances(&correlated("keys = { '*' = ['a', 'b'] }", &events)),
        json!([["x|y", 1], ["y|y", 1], ["y|z", 1]])
    );
    assert_eq!(
        each(
            &instances(&correlated(
                "keys = { '*' = ['a', 'b'] }",
                &[json!({"a": "x|y", "b": "z"}), json!({"a": "x", "b": "y|z"})]
            )),
            "/1"
        ),
        json!([1, 1])
    );
}

#[test]
fn a_type_with_its_own_rule_does_not_use_the_general_one() {
    let events = [json!({"type": "A", "id": 1, "ref": 2}), json!({"type": "B", "id": 2})];
    assert_eq!(instances(&correlated("keys = { '*' = 'id', A = 'ref' }", &events)), json!([["2", 2]]));
}

#[test]
fn a_gap_splits_a_key_and_a_late_event_closes_it() {
    let at = |time: &str| json!({"time": format!("2024-03-01T{time}Z"), "k": "v"});
    let folder = correlated(
        "keys = { '*' = 'k' }\ngap = '30m'",
        &[at("10:00:00"), at("10:30:00"), at("11:00:01"), at("13:00:00")],
    );
    assert_eq!(instances(&folder), json!([["v", 2], ["v", 1], ["v", 1]]));
    assert_says(&folder.error(&["show", ARCHIVE, "s=v"]), &["3 instances", "--nth"]);
    folder.import("late.jsonl", at("10:45:00").to_string(), &[]);
    assert_eq!(instances(&folder), json!([["v", 4], ["v", 1]]));
    assert_eq!(folder.ask("show", &["s=v", "--nth", "2"])["start"], "2024-03-01T13:00:00Z");
}

#[test]
fn an_instance_across_many_batches_is_whole() {
    let folder = Folder::new();
    folder.write(
        "m.toml",
        "[[correlation]]\nname = 's'\nkeys = { '*' = 'k' }\n[[metric]]\nname = 'Sum'\non = 's'\nvalue = 'sum(n)'\n",
    );
    let report = folder.import(
        "a.csv",
        format!("k,n,w\n{}one,2.5,x\none,n/a,needle\n", "one,1,x\n".repeat(40_000)),
        &["--model", "m.toml"],
    );
    assert_says(&report["warnings"].to_string(), &["metric `Sum` passed over 1 value"]);
    let found = folder.ask("search", &["needle x"]);
    assert_eq!((&found["hits"][0]["events"], &found["hits"][0]["metrics"]["Sum"]), (&json!(40_002), &json!(40_002.5)));
}
