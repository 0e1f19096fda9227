//! Exports are complete, keep text as text, and import back to the same events.

mod standards;

use calamine::{Data, Reader};
use serde_json::{Value, json};

use crate::support::{ARCHIVE, Folder, assert_says, each, imported, order_example, sample};

const ROUND_TRIPS: [&str; 8] = ["jsonl", "json", "csv", "tsv", "xml", "parquet", "csv.gz", "ndjson.gz"];

/// Events as their JSON text, which tells `1.10` from `1.1`, with sorted attributes and no ids.
fn exact_events(folder: &Folder) -> Vec<String> {
    type Members = std::collections::BTreeMap<String, Box<serde_json::value::RawValue>>;
    let page: Members = serde_json::from_str(
        &folder.text(&["search", ARCHIVE, "*", "--rank", "1", "--sort", "time", "--limit", "99999", "--json"]),
    )
    .unwrap();
    let exact = |mut hit: Members| {
        let attributes: Members = serde_json::from_str(hit.remove("attributes").unwrap().get()).unwrap();
        hit.remove("id");
        format!("{hit:?} {attributes:?}")
    };
    serde_json::from_str::<Vec<Members>>(page["hits"].get()).unwrap().into_iter().map(exact).collect()
}

#[track_caller]
fn check_round_trips(folder: &Folder) {
    for extension in ROUND_TRIPS {
        let (name, again) = (format!("out.{extension}"), Folder::new());
        folder.ask("export", &["-o", &name]);
        assert_eq!(again.ask("import", &[folder.path(&name).to_str().unwrap()])["rejected"], 0, "{extension}");
        assert_eq!(exact_events(&again), exact_events(folder), "{extension}");
    }
}

#[test]
fn awkward_values_come_back_as_they_were() {
    let texts = [
        "007",
        "7",
        "1e5",
        "true",
        "",
        " padded ",
        "=1+1",
        "'=1+1",
        "'quoted",
        "-",
        "@x",
        "[1,2]",
        "\"json\"",
        "a,b;c\td",
        "two\r\nlines\n",
        "<b>&amp;</b>",
        "\u{1b}[31m\u{0}",
        "_x0041_",
        "_x0041\u{1}",
        "Köln 東京",
        "1,234",
        "03/04/2024",
        "Total",
    ];
    let mut lines: Vec<String> = texts
        .iter()
        .map(|text| {
            json!({"kind": "Text", "at": "2024-01-01T12:00:00.000900Z", "value": text, "list": [text]}).to_string()
        })
        .collect();
    lines.extend(
        [
            r#"{"kind": "=Odd <type>", "at": "2024-01-01T12:00:00.000100Z", "value": 9007199254740993, "price": 1.10, "list": [1, "1", 2.50, true], "type": "mine", "time": 5}"#,
            r#"{"kind": "Numbers", "at": "0001-01-01T00:00:00Z", "value": -1.68, "price": 2, "Price": 2.0, "list": 3, "event.type": 1, "eventcloud:id": "x", "a b": {"c:d": 1e5}}"#,
            r#"{"kind": "Numbers", "at": "9999-12-31T23:59:59Z", "due": "2024-05-01T10:00:00+02:00", "end": "2024-05-01T10:00:00Z", "flag": false}"#,
            r#"{"kind": "Untimed", "at": "?", "due": "2024-05-02T00:00:00Z"}"#,
            r#"{"at": "2024-01-01T12:00:00.000900Z"}"#,
        ]
        .map(String::from),
    );
    let folder = imported("in.jsonl", lines.join("\n"), &["--type-field", "kind", "--time-field", "at"]);
    assert_eq!(exact_events(&folder).len(), lines.len());
    check_round_trips(&folder);
    assert_says(&folder.read("out.csv"), &["\"'=1+1\"", ",-1.68,"]);
}

#[test]
fn events_that_each_have_an_attribute_of_their_own_come_back_as_they_were() {
    let line = |n: u32| {
        format!(
            "{}\n",
            json!({"type": "Count", "time": 1_709_251_200 - n, "stock": {format!("sku{n}"): n}, "shelf": n / 3})
        )
    };
    check_round_trips(&imported("in.jsonl", (0..60).map(line).collect::<String>(), &[]));
}

#[test]
fn ends_and_untimed_events_come_back_as_they_were() {
    check_round_trips(&imported(
        "in.csv",
        "activity,start,end\nA,2024-01-01 10:00,\nB,2024-01-01 10:00,2024-01-01 11:00\n",
        &[],
    ));
    let untimed = imported("in.csv", "type,time,due\nA,?,2024-01-01 10:00\n", &["--time-field", "time"]);
    assert_eq!(untimed.ask("info", &[])["untimed"], 1);
    check_round_trips(&untimed);
}

#[test]
fn an_export_that_a_spreadsheet_saved_again_reads_like_any_table() {
    let expected = json!([["Order", "2024-03-01T10:00:00Z", {"type": "mine", "amount": 12.5}]]);
    for saved in [
        "\"eventcloud:id\",\"type\",\"time\",\"event.type\",\"amount\"\n\"1\",\"Order\",\"2024-03-01T10:00:00Z\",\"mine\",\"12.5\"\n",
        "eventcloud:id; type; time; event.type; amount\r\n1; Order; 2024-03-01 10:00; mine; 12,5\r\n",
        "eventcloud:id,type,time,event.type,amount\n1,Order,2024-03-01T10:00:00Z,mine,12.5\n,,,,\nTotal,,,,12.5\n",
    ] {
        assert_eq!(imported("saved.csv", saved, &[]).events(), expected, "{saved}");
    }
}

#[test]
fn all_of_10001_filtered_hits_are_exported() {
    let rows: String = (0..20_002).map(|row| format!("{},2024-01-01,{row}\n", ["A", "B"][row % 2])).collect();
    let folder = imported("in.csv", format!("type,time,n\n{rows}"), &[]);
    assert_eq!(folder.ask("export", &["--type", "A", "-o", "a.jsonl"])["written"], 10_001);
    folder.ask("table", &["--type", "A", "-o", "a.csv"]);
    assert_eq!([folder.read("a.jsonl"), folder.read("a.csv")].map(|text| text.lines().count()), [10_001, 10_002]);
}

#[test]
fn a_correlation_or_a_rank_brings_all_events_of_the_hits() {
    let folder = order_example();
    let written = |options: &[&str]| {
        folder.ask("export", &[&["Madrid Vienna", "-o", "out.csv"], options].concat())["written"].take()
    };
    assert_eq!(
        [written(&["--in", "transportInfo"]), written(&["--rank", "3"]), written(&["--rank", "2,3"])],
        [2, 4, 4].map(Value::from)
    );
    assert_says(
        &folder.run(&["export", ARCHIVE, "ProductA Jane", "-o", "out.csv"]).stderr,
        &["no single event matches", "--in or --rank"],
    );
    assert_eq!(folder.run(&["export", ARCHIVE, "-o", "out.xes"]).status, 2);
    assert_says(&folder.error(&["export", ARCHIVE, "-o", "out.doc"]), &["out.doc", ".jsonl"]);
}

fn shipments() -> Folder {
    let lines = [
        json!({"type": "Pack", "time": "2024-01-01T10:00:00Z", "order": ["1", "2"], "truck": "1", "note": "<a & \"b\">\n"}),
        json!({"type": "Ship", "time": "2024-01-01T11:00:00Z", "order": ["1"], "kg": 2.5}),
        json!({"type": "Idle", "time": "2024-01-01T12:00:00Z"}),
        json!({"type": "Lost", "time": null, "order": ["2"]}),
    ];
    imported("in.jsonl", lines.map(|line| line.to_string()).join("\n"), &["--key", "order", "--key", "truck"])
}

#[test]
fn xes_has_a_trace_for_each_instance_and_says_what_that_costs() {
    let (folder, again) = (shipments(), Folder::new());
    let report = folder.ask("export", &["--in", "order", "-o", "out.xes"]);
    assert_eq!(
        ["written", "traces", "left_out", "repeated"].map(|name| report[name].clone()),
        [4, 2, 1, 1].map(Value::from)
    );
    again.import("out.xes", folder.read("out.xes"), &[]);
    assert_eq!(each(&again.ask("flow", &[])["variants"], "/types"), json!([["Pack", "Lost"], ["Pack", "Ship"]]));
    assert_eq!(again.events()[0][2]["note"], "<a & \"b\">\n");
    // What came from XES goes back without piling up `case:` attributes.
    again.ask("export", &["-o", "again.xes"]);
    assert_eq!(
        imported("again.xes", again.read("again.xes"), &[]).ask("info", &[])["attributes"]["case:concept:name"]["kinds"],
        json!(["text"])
    );
}

#[test]
fn ocel_has_an_object_for_each_key() {
    let folder = shipments();
    let report = folder.ask("export", &["-o", "out.jsonocel"]);
    assert_says(
        &report.to_string(),
        &["\"written\":3", "1 untimed event left out", "1 event written without an object"],
    );
    let log: Value = serde_json::from_str(&folder.read("out.jsonocel")).unwrap();
    assert_eq!(each(&log["objects"], "/id"), json!(["1", "2", "truck:1"]));
    assert_eq!(each(&log["events"][0]["relationships"], "/objectId"), json!(["1", "2", "truck:1"]));
    assert_eq!(log["eventTypes"][2], json!({"name": "Ship", "attributes": [{"name": "kg", "type": "float"}]}));
}

fn sheet(folder: &Folder, name: &str) -> Vec<Vec<Data>> {
    let mut workbook: calamine::Xlsx<_> = calamine::open_workbook(folder.path("out.xlsx")).unwrap();
    assert!(workbook.worksheet_formula(name).unwrap().is_empty());
    workbook.worksheet_range(name).unwrap().rows().map(<[Data]>::to_vec).collect()
}

#[test]
fn the_carrier_workbook_has_real_numbers_and_its_query() {
    let folder = sample();
    let search = [
        "Tosalumn Vienna and London",
        "--in",
        "AllOrderInformation",
        "--from",
        "2006-08",
        "--to",
        "2006-08",
        "--by",
        "Carrier",
    ];
    folder.ask(
        "table",
        &[
            &search[..],
            &[
                "--measure",
                "count()",
                "--measure",
                "avg(TransportOk)",
                "--measure",
                "avg(CostsOrder)",
                "-o",
                "out.xlsx",
            ],
        ]
        .concat(),
    );
    assert_eq!(
        sheet(&folder, "Report")[1],
        [Data::String("MegaTrans".into()), Data::Float(7.0), Data::Float(5.0 / 7.0), Data::Float(2450.0)]
    );
    assert_says(
        &format!("{:?}", sheet(&folder, "Query")),
        &["Tosalumn Vienna and London", "2006-08-01 00:00:00", "2006-09-01 00:00:00", "Carrier", "UTC"],
    );
}

#[test]
fn typed_formats_keep_text_as_text_and_round_nothing() {
    let folder = imported(
        "in.csv",
        "time,city,x\"; DROP,n,id\n2024-01-01T12:00:00Z,Köln,=1+1,-1.68,9007199254740993\n2024-01-01T12:00:00.000100Z,007,@x,2,1\n",
        &[],
    );
    let export = |name: &str| folder.ask("table", &["--sort", "time", "--timezone", "+01:00", "-o", name]);
    export("out.xlsx");
    let rows = sheet(&folder, "Report");
    assert_eq!(
        rows[1][3..],
        [
            Data::String("Köln".into()),
            Data::String("=1+1".into()),
            Data::Float(-1.68),
            Data::String("9007199254740993".into())
        ]
    );
    assert!(matches!(rows[1][2], Data::DateTime(date) if (date.as_f64() - (45_292.0 + 13.0 / 24.0)).abs() < 1e-9));
    assert_eq!(rows[2][2..4], [Data::String("2024-01-01 13:00:00.000100".into()), Data::String("007".into())]);

    export("out.sqlite");
    let database = rusqlite::Connection::open(folder.path("out.sqlite")).unwrap();
    let row = database.query_row(r#"SELECT city, "x""; DROP", n, "event.id" FROM report"#, [], |row| row.try_into());
    assert_eq!(row, Ok(("Köln".to_owned(), "=1+1".to_owned(), -1.68, 9_007_199_254_740_993_i64)));

    export("out.parquet");
    let again = imported("out.parquet", std::fs::read(folder.path("out.parquet")).unwrap(), &[]);
    assert_eq!(
        again.events()[1],
        json!(["Event", "2024-01-01T12:00:00.0001Z", {"id": "2", "city": "007", "x\"; DROP": "@x", "n": 2, "event.id": 1}])
    );
}

#[test]
fn a_refused_export_leaves_the_old_file_and_the_archive() {
    let folder = imported("in.jsonl", json!({"time": "2024-01-01", "text": "x".repeat(40_000)}).to_string(), &[]);
    assert_says(
        &folder.write("out.xlsx", "old").error(&["table", ARCHIVE, "-o", "out.xlsx"]),
        &["out.xlsx", "`text` in row 1", "32,767", "CSV"],
    );
    assert_eq!(folder.read("out.xlsx"), "old");
    assert_says(&folder.error(&["table", ARCHIVE, "-o", "a.ecloud/archive.sqlite"]), &["an archive's database"]);
    assert_eq!(folder.totals("*", &[]), [1, 0, 0]);
}
