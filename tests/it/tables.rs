//! Tables and their export.

mod agreement;
mod values;

use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, imported};

fn orders() -> Folder {
    let rows = "Ask,2024-03-04T23:00:00Z,1,a,\nPay,2024-03-05T01:00:00Z,1,,10\nAsk,2024-03-05T00:00:00Z,2,a,\nPay,2024-03-05T04:00:00Z,2,,30\nAsk,2024-04-01T00:00:00Z,3,b,\nAsk,2024-04-02T00:00:00Z,4,,\n";
    imported("a.csv", format!("type,time,Order,Shop,Costs\n{rows}"), &["--key", "Order"])
}

#[test]
fn a_row_for_each_instance_or_event() {
    let folder = orders();
    let instances = folder.ask("table", &["Pay", "--in", "Order", "--sort", "duration:desc"]);
    assert_eq!(instances["columns"], json!(["Order", "events", "start", "end", "duration"]));
    assert_eq!(instances["rows"][0], json!(["2", 2, "2024-03-05T00:00:00Z", "2024-03-05T04:00:00Z", 14400.0]));
    let events = folder.ask("table", &["Costs=10", "--rank", "1"]);
    assert_eq!(
        events,
        json!({"columns": ["id", "type", "time", "Order", "Shop", "Costs"], "rows": [["2", "Pay", "2024-03-05T01:00:00Z", 1, null, 10]]})
    );
}

#[test]
fn groups_leave_nulls_out_of_averages() {
    let folder = orders();
    let measures =
        ["--measure", "count()", "--measure", "avg(Costs)", "--measure", "median(duration)", "--measure", "count(Pay)"];
    let by_shop = folder.ask("table", &[&["--by", "Shop"], &measures[..]].concat());
    assert_eq!(by_shop["rows"], json!([["a", 2, 20.0, 10800.0, 2], ["b", 1, null, 0.0, 0], [null, 1, null, 0.0, 0]]));
    assert_eq!(folder.ask("table", &measures)["rows"], json!([[4, 20.0, 3600.0, 2]]));
    assert_eq!(folder.ask("table", &[&["nothing"], &measures[..]].concat())["rows"], json!([[0, null, null, 0]]));
    assert_eq!(
        folder.ask("table", &["--rank", "1", "--by", "type", "--measure", "sum(Costs)", "--sort", "sum(Costs):desc"])["rows"],
        json!([["Pay", 40], ["Ask", null]])
    );
}

#[test]
fn calendar_buckets_follow_the_zone() {
    let folder = orders();
    assert_eq!(
        folder.ask("table", &["Pay", "--by", "day(start)"])["rows"],
        json!([["2024-03-04", 1], ["2024-03-05", 1]])
    );
    assert_eq!(
        folder.ask("table", &["Pay", "--by", "day(start)", "--timezone", "Europe/Vienna"])["rows"],
        json!([["2024-03-05", 2]])
    );
}

#[test]
fn mistakes_in_expressions_are_caught_before_running() {
    let folder = orders();
    assert_says(&folder.error(&["table", ARCHIVE, "--by", "Shp"]), &["Did you mean `Shop`?", "^^^"]);
    assert_says(&folder.error(&["table", ARCHIVE, "--measure", "Costs"]), &["avg(Costs)"]);
    assert_says(&folder.error(&["table", ARCHIVE, "--in", "Ordr"]), &["Did you mean `Order`?"]);
    assert_says(&folder.error(&["table", ARCHIVE, "-o", "table.doc"]), &["table.doc", ".csv"]);
}

#[test]
fn text_stays_text_in_a_spreadsheet_and_comes_back() {
    let values = [json!("Köln"), json!("=1+1"), json!("@x"), json!("'=y"), json!("'plain"), json!(-1.68)];
    let folder = imported(
        "a.jsonl",
        values.iter().map(|value| format!("{}\n", json!({"v": value, "w": 1}))).collect::<String>(),
        &[],
    );
    folder.text(&["table", ARCHIVE, "--column", "v", "--column", "w", "-o", "out.csv"]);
    assert_eq!(folder.read("out.csv"), "\u{feff}v,w\nKöln,1\n'=1+1,1\n'@x,1\n''=y,1\n'plain,1\n-1.68,1\n");
    assert_eq!(imported("back.csv", folder.read("out.csv"), &[]).events(), folder.events());
    assert_says(&folder.text(&["table", ARCHIVE, "--column", "v", "--raw", "-o", "-"]), &["\n=1+1\n"]);
}

#[test]
fn markup_stays_text_in_markdown() {
    let folder = imported("a.jsonl", json!({"v": "a|b <i>\n*c*"}).to_string(), &[]);
    folder.text(&["table", ARCHIVE, "--column", "v", "-o", "out.md"]);
    assert_eq!(folder.read("out.md"), "| v |\n| --- |\n| a\\|b \\<i\\><br>\\*c\\* |\n");
}

#[test]
fn an_export_has_every_hit() {
    let folder = imported("a.csv", format!("type,n\n{}{}", "Wanted,1\n".repeat(20_001), "Other,1\n".repeat(50)), &[]);
    folder.text(&["table", ARCHIVE, "--type", "Wanted", "-o", "out.tsv"]);
    assert_eq!(folder.read("out.tsv").lines().skip(1).filter(|line| line.contains("\tWanted\t")).count(), 20_001);
    assert_eq!(folder.read("out.tsv").lines().count(), 20_002);
}
