//! `query`, and the scenarios that are made for it.

use serde_json::{Value, json};

use crate::support::{ARCHIVE, Folder, assert_says, each, imported};

const ORDERS: &str = "type,time,OrderId,Store
Ordered,2024-03-01T10:00:10Z,1,North
Ordered,2024-03-01T10:00:20Z,2,North
Delivered,2024-03-01T10:01:32.500Z,1,
Ordered,2024-03-01T10:00:30Z,3,South
Delivered,2024-03-01T10:00:31Z,3,
Delivered,2024-03-01T10:01:40Z,2,
Ordered,2024-03-01T10:02:00Z,4,South
Ordered,,5,South
";
const LATENCY: &str = "from Ordered | lifetime forever | through (from Delivered) on OrderId
| join (from Delivered) as done on OrderId
| select Store, latency = seconds(done.time - time)
| window tumbling 60s | aggregate mean = avg(latency), worst = max(latency) by Store";
const MODEL: &str = r#"
[[query]]
name = "latency"
params = ["first", "second", "key"]
text = "from $first | lifetime forever | through (from $second) on $key | join (from $second) as b on $key | select latency = seconds(b.time - time)"
[[query]]
name = "slow"
text = "from latency(Ordered, Delivered, OrderId) | where latency > 81"
[[query]]
name = "hen"
text = "from egg"
[[query]]
name = "egg"
text = "from hen"
"#;

fn orders() -> Folder {
    let folder = Folder::new();
    folder.write("model.toml", MODEL).import("orders.csv", ORDERS, &["--model", "model.toml"]);
    folder
}

#[test]
fn latency_is_the_whole_span_and_counts_in_the_minute_of_delivery() {
    let folder = orders();
    let expected = json!({"columns": ["start", "end", "Store", "mean", "worst"], "rows": [
        ["2024-03-01T10:00:00Z", "2024-03-01T10:01:00Z", "South", 1, 1],
        ["2024-03-01T10:01:00Z", "2024-03-01T10:02:00Z", "North", 81.25, 82.5]]});
    for settings in [&[][..], &["--wait", "0"], &["--wait", "30s", "--remember", "5m"]] {
        assert_eq!(folder.ask("query", &[&[LATENCY], settings].concat()), expected);
    }
    assert_says(&folder.run(&["query", ARCHIVE, LATENCY]).stderr, &["1 untimed event left out"]);
    assert_says(&folder.run(&["query", ARCHIVE, LATENCY, "--remember", "10s"]).stderr, &["2 late events dropped"]);
    folder.text(&["query", ARCHIVE, LATENCY, "-o", "latency.csv"]);
    assert_says(&folder.read("latency.csv"), &["start,end,Store,mean,worst", "North,81.25,82.5"]);
}

#[test]
fn an_end_that_never_comes_is_null_and_a_search_is_a_source() {
    let open = orders().ask(
        "query",
        &["from search('South Ordered') | lifetime forever | until (from Delivered) on OrderId | select OrderId"],
    );
    assert_eq!(
        open["rows"],
        json!([["2024-03-01T10:00:30Z", "2024-03-01T10:00:31Z", 3], ["2024-03-01T10:02:00Z", null, 4]])
    );
}

#[test]
fn a_row_leads_to_the_events_behind_it() {
    let behind = orders().ask("query", &[LATENCY, "--behind", "2"]);
    assert_eq!(each(&behind["events"], "/attributes/OrderId"), json!([1, 2, 1, 2]));
}

#[test]
fn templates_compose() {
    assert_eq!(each(&orders().ask("query", &["slow"])["rows"], "/2"), json!([82.5]));
}

#[test]
fn the_plan_fuses_chains_shares_parts_and_reads_only_what_is_used() {
    let text = "from Ordered | where OrderId > 1 | lifetime 1h | unless (from Delivered) on OrderId | until (from Delivered) on OrderId | select OrderId";
    let plan = &orders().ask("query", &[text, "--explain"])["plan"];
    assert_eq!(plan[0]["columns"], json!(["OrderId"]));
    assert_eq!(plan[1]["stages"], json!(["where OrderId > 1", "lifetime 1h"]));
    assert_eq!(each(plan, "/shared"), json!([false, false, true, false, false]));
}

#[test]
fn the_engines_happenings_are_a_stream() {
    let text = "from engine() | window tumbling 1d | aggregate n = count() by type | where type != 'Statistics' | select type, n";
    let found = orders().ask("query", &[text, "--with", LATENCY, "--remember", "10s"]);
    assert_eq!(
        (each(&found["rows"], "/2"), each(&found["rows"], "/3")),
        (json!(["LateEventDropped", "QueryStarted"]), json!([2, 2]))
    );
}

#[test]
fn a_bad_query_is_refused_with_its_place() {
    let folder = orders();
    for (text, says) in [
        ("from Ordred", &["at column 6", "Did you mean `Ordered`?"][..]),
        ("from Ordered | wher x", &["at column 16", "Did you mean `where`?"]),
        ("from Ordered | select Store | where OrderId > 1", &["at column 37", "no column `OrderId`"]),
        ("from Ordered | window tumbling 1m", &["needs an aggregate"]),
        ("from Ordered | window tumbling 0s | aggregate n = count()", &["at least 1us"]),
        ("from Ordered | window hopping 1d every 1s | aggregate n = count()", &["more than 10,000 windows"]),
        ("from hen", &["hen → egg → hen"]),
        ("from latency(Ordered)", &["takes 3 arguments"]),
        ("from latency(Ordered, Delivered, Store)", &["in `latency`", "no column `Store`"]),
        ("from search('(open')", &["in this search"]),
    ] {
        assert_says(&folder.error(&["query", ARCHIVE, text]), says);
    }
}

#[test]
fn a_list_is_taken_apart_and_keys_match_across_formats() {
    let folder = imported("a.jsonl", r#"{"type":"Load","time":"2024-03-01T10:00:00Z","ids":["7","8"]}"#, &[]);
    folder.import("b.csv", "type,time,id\nScan,2024-03-01T10:30:00Z,8\n", &[]);
    let found = folder
        .ask("query", &["from Load | unnest ids | lifetime 1h | join (from Scan) as s on ids = s.id | select s.id"]);
    assert_eq!(each(&found["rows"], "/2"), json!([8]));
}

fn simulated(scenario: &str, options: &[&str]) -> Folder {
    let folder = Folder::new();
    folder.text(
        &[&["simulate", scenario, "-o", "events.jsonl", "--model", "model.toml", "--cases", "900"], options].concat(),
    );
    folder.ask("import", &["events.jsonl", "--model", "model.toml"]);
    folder
}

fn rows(folder: &Folder, query: &str) -> Vec<Value> {
    folder.ask("query", &[query])["rows"].as_array().unwrap().clone()
}

#[test]
fn one_store_of_the_orders_scenario_slows_down_whatever_the_disorder() {
    let (ordered, disordered) = (simulated("orders", &[]), simulated("orders", &["--disorder", "20s"]));
    assert_ne!(ordered.read("events.jsonl"), disordered.read("events.jsonl"));
    assert_eq!(rows(&ordered, "store latency"), rows(&disordered, "store latency"));
    let slow = rows(&ordered, "from `store latency` | where mean > 800");
    assert!(!slow.is_empty() && slow.iter().all(|row| row[2] == "Harbour"), "{slow:?}");
    let info = ordered.ask("info", &[]);
    let lost = info["types"]["Ordered"].as_u64().unwrap() - info["types"]["Delivered"].as_u64().unwrap();
    assert!(lost > 0 && rows(&ordered, "never delivered").len() as u64 == lost);
}

#[test]
fn scores_of_the_clicks_scenario_fade_and_its_visits_are_the_correlations() {
    let folder = simulated("clicks", &[]);
    assert_eq!(rows(&folder, "visits").len(), folder.ask("info", &[])["correlations"]["visit"]["instances"]);
    assert!(rows(&folder, "segments").len() > 20 && rows(&folder, "segment sizes").len() > 20);

    let lone = Folder::new();
    lone.write("model.toml", folder.read("model.toml"));
    lone.import(
        "one.csv",
        "type,time,User,Category,Page\nPageView,2024-05-06T00:00:00Z,u1,cars,/\n",
        &["--model", "model.toml"],
    );
    assert_eq!(each(&rows(&lone, "scores").into(), "/4"), json!([1, 0.5, 0.25, 0.125]));
}

#[test]
fn a_rate_changes_nothing_but_the_pace() {
    let (folder, arguments) = (Folder::new(), ["simulate", "orders", "--cases", "50", "-o"]);
    folder.text(&[&arguments[..], &["paced.jsonl", "--rate", "5000"]].concat());
    assert_eq!(folder.read("paced.jsonl"), folder.text(&[&arguments[..], &["-"]].concat()));
}
