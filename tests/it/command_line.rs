//! Exit status, paging and the shape of the JSON.

use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, each, project_file};

fn order_example() -> Folder {
    let folder = Folder::new();
    let report = folder.ask(
        "import",
        &[
            &project_file("tests/examples/order/events.xml"),
            "--model",
            &project_file("tests/examples/order/model.toml"),
        ],
    );
    assert_eq!(
        ["read", "added", "duplicates", "rejected", "untimed", "warnings"].map(|name| report[name].clone()),
        [json!(4), json!(4), json!(0), json!(0), json!(0), json!([])]
    );
    folder
}

#[test]
fn info_and_show() {
    let folder = order_example();
    let info = folder.ask("info", &[]);
    assert_eq!(
        [&info["events"], &info["start"], &info["end"], &info["types"]["Demand"]],
        [&json!(4), &json!("2006-08-01T08:00:00Z"), &json!("2006-08-02T20:00:00Z"), &json!(1)]
    );
    assert_eq!(
        info["correlations"]["transportInfo"],
        json!({"rank": 2, "instances": 1, "largest": 2, "ignored_keys": 0})
    );

    let hit = &folder.ask("search", &["Jane"])["hits"][0];
    assert_eq!(
        *hit,
        json!({"rank": 1, "id": "3", "type": "TransportEnd", "time": "2006-08-02T20:00:00Z", "attributes": {"TransportId": "T2000", "Location": "Madrid", "Acceptor": "Jane Smith"}})
    );
    let event = folder.ask("show", &["3"]);
    assert_eq!(
        (each(&event["instances"], "/correlation"), &event["line"]),
        (json!(["transportInfo", "AllOrderInformation"]), &json!(5))
    );
    assert_eq!(
        each(&folder.ask("show", &["AllOrderInformation=T2000"])["members"], "/type"),
        json!(["Demand", "ShipmentCreated", "TransportStart", "TransportEnd"])
    );
    assert_says(
        &folder.text(&["show", ARCHIVE, "3", "--timezone", "Europe/Vienna"]),
        &["2006-08-02 22:00:00", "transportInfo=T2000"],
    );
    assert_says(&folder.error(&["show", ARCHIVE, "99"]), &["no event 99"]);
    assert_says(&folder.error(&["show", ARCHIVE, "transportInfo=t2000"]), &["case-sensitive"]);
}

#[test]
fn pages_run_through_the_ranks() {
    let folder = order_example();
    assert_eq!(each(&folder.ask("search", &["Madrid"])["hits"], "/rank"), json!([1, 1, 2, 2, 3]));
    assert_eq!(
        each(&folder.ask("search", &["Madrid", "--offset", "1", "--limit", "2"])["hits"], "/rank"),
        json!([1, 2])
    );
    assert_eq!(folder.ask("search", &["Madrid", "--offset", "9"])["hits"], json!([]));
    assert_eq!(folder.totals("-Madrid", &["--in", "shipmentInfo"]), [0, 1, 0]);
}

#[test]
fn exit_status_tells_failure_from_wrong_usage() {
    let folder = order_example();
    for (arguments, status, says) in [
        (&["search", ARCHIVE, "nothing"][..], 0, ""),
        (&["search", ARCHIVE, "Jane \"Smith"], 1, "at column 6"),
        (&["search", ARCHIVE, "*", "--type", "Demnd"], 1, "Did you mean `Demand`?"),
        (&["search", ARCHIVE, "*", "--sort", "ReactionHour"], 1, "Did you mean `ReactionHours`?"),
        (&["search", ARCHIVE], 2, "QUERY"),
        (&["search", ARCHIVE, "*", "--rank", "4"], 2, "1 (events)"),
        (&["search", ARCHIVE, "*", "--from", "soon"], 2, "not a time"),
        (&["search", ARCHIVE, "*", "--timezone", "Mars/Base"], 2, "Europe/Vienna"),
        (&["table", ARCHIVE, "--bogus"], 2, "--bogus"),
        (&["table", ARCHIVE], 2, "--in with one of"),
        (&["serach", ARCHIVE, "x"], 2, "search"),
        // Elsewhere there is always a display.
        #[cfg(target_os = "linux")]
        (&[ARCHIVE], 1, "cannot open the window"),
    ] {
        let outcome = folder.run(arguments);
        assert_eq!(outcome.status, status, "{arguments:?}: {}", outcome.stderr);
        assert_says(&outcome.stderr, &[says]);
        assert_eq!(outcome.stdout.is_empty(), status != 0, "{arguments:?}");
    }
}
