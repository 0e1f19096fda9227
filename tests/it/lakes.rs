//! `export --lake`, and what other engines make of it.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{ARCHIVE, Folder, assert_says, imported, project_file, sample};

const EVENTS: &str = r#"{"type":"A","time":"2024-01-31T23:59:59Z","order":"1","month":"own","order_instance":1.10}
{"type":"B","time":"2024-02-01T00:00:00Z","order":["1","2"],"note":"=1+1"}
{"type":"B","time":"2024-04-02T00:00:00Z","order":"3"}
{"type":"C","order":"4"}
"#;

fn files(folder: &Folder, below: &str) -> Vec<String> {
    let root = folder.path(below);
    let found = glob::glob(&format!("{}/**/*", root.display())).unwrap().flatten().filter(|path| path.is_file());
    found.map(|path| path.strip_prefix(&root).unwrap().display().to_string().replace('\\', "/")).collect()
}

#[test]
fn a_lake_has_a_partition_for_each_month_and_imports_back_to_the_same_events() {
    let folder = imported("a.jsonl", EVENTS, &["--key", "order"]);
    let report = folder.ask("export", &["--lake", "lake"]);
    assert_eq!(json!([report["written"], report["partitions"], report["instances"]]), json!([4, 4, {"order": 4}]));
    assert_says(&report["warnings"].to_string(), &["`order_instance_2` is a list", "are called `utc_month`"]);
    let parts = |table: &str| {
        ["2024-01", "2024-02", "2024-04", "__HIVE_DEFAULT_PARTITION__"]
            .map(|month| format!("{table}={month}/part-0.parquet"))
    };
    assert_eq!(files(&folder, "lake/events"), parts("utc_month"));
    assert_eq!(files(&folder, "lake/instances"), parts("order/month"));

    let copy = Folder::new();
    let [lake, model] = ["lake", "lake/model.toml"].map(|name| folder.path(name).display().to_string());
    copy.ask("import", &[&lake, "--model", &model]);
    assert_eq!((copy.events(), copy.totals("*", &[])), (folder.events(), [4, 4, 0]));
    assert_says(&copy.error(&["export", ARCHIVE, "--lake", &lake]), &["it is a source of this archive"]);
}

#[test]
fn its_model_does_not_shape_the_events_a_second_time() {
    let folder = Folder::new();
    folder.write("model.toml", "[[source]]\nmatch = '*'\nclock = '+1h'").import(
        "a.jsonl",
        EVENTS,
        &["--model", "model.toml"],
    );
    folder.ask("export", &["--lake", "lake"]);
    let copy = Folder::new();
    let [lake, model] = ["lake", "lake/model.toml"].map(|name| folder.path(name).display().to_string());
    copy.ask("import", &[&lake, "--model", &model]);
    assert_eq!(copy.events(), folder.events());
}

#[test]
fn an_automatic_import_takes_an_exports_rows_for_events() {
    let (folder, copy) = (Folder::new(), Folder::new());
    folder.text(&["simulate", "shop", "--cases", "40", "-o", "shop"]);
    folder.ask("import", &["shop", "--auto"]);
    folder.ask("export", &["--lake", "lake"]);
    copy.ask("import", &[folder.path("lake").to_str().unwrap(), "--auto"]);
    let steps = |folder: &Folder| folder.ask("flow", &["--in", "case"])["variants"].clone();
    assert_eq!((copy.events(), steps(&copy)), (folder.events(), steps(&folder)));
}

#[test]
fn only_an_earlier_lake_is_replaced_and_nothing_of_it_stays() {
    let folder = imported("a.jsonl", EVENTS, &["--key", "order"]);
    folder.ask("export", &["--lake", "lake"]);
    let report = folder.ask("export", &["order=3", "--in", "order", "--lake", "lake"]);
    assert_eq!(json!([report["written"], report["instances"]]), json!([1, {"order": 1}]));
    let kept = [
        "_eventcloud_lake",
        "events/month=2024-04/part-0.parquet",
        "instances/order/month=2024-04/part-0.parquet",
        "model.toml",
    ];
    assert_eq!(files(&folder, "lake"), kept);

    folder.write("lake/events/notes.txt", "mine").write("own/events/month=2024-01/part-0.parquet", "mine");
    for (place, problem) in [
        ("lake", "notes.txt, which no export wrote"),
        ("own", "it holds events"),
        (ARCHIVE, "it holds"),
        ("a.jsonl", "this is a file"),
    ] {
        assert_says(&folder.error(&["export", ARCHIVE, "--lake", place]), &[problem]);
    }
    assert_eq!((folder.read("lake/events/notes.txt"), files(&folder, "lake").len()), ("mine".into(), 5));
}

/// Whole numbers and floats alike, to nine figures.
fn rounded(rows: &Value) -> Vec<Vec<String>> {
    let cell = |cell: &Value| cell.as_f64().map_or(cell.to_string(), |number| format!("{number:.8e}"));
    let mut rows = Vec::from_iter(
        rows.as_array().unwrap().iter().map(|row| Vec::from_iter(row.as_array().unwrap().iter().map(cell))),
    );
    rows.sort();
    rows
}

fn engine_gets_our_figures(engine: &str) {
    let folder = sample();
    folder.ask("export", &["--lake", "lake"]);
    // Each question as our table, and as SQL.
    let questions: [(&[&str], &str); 4] = [
        (&["--rank", "1", "--by", "type"], "SELECT type, count(*) FROM events GROUP BY type"),
        (
            &[
                "--in",
                "AllOrderInformation",
                "--by",
                "Carrier",
                "--measure",
                "count()",
                "--measure",
                "avg(TransportOk)",
                "--measure",
                "avg(CostsOrder)",
                "--measure",
                "max(duration)",
            ],
            "SELECT Carrier, count(*), avg(CAST(TransportOk AS DOUBLE)), avg(CostsOrder), max(duration) FROM cases
             JOIN (SELECT AllOrderInformation_instance, max_by(Carrier, CASE WHEN Carrier IS NOT NULL THEN time END) AS Carrier
                   FROM events GROUP BY 1) USING (AllOrderInformation_instance) GROUP BY Carrier",
        ),
        (
            &[
                "--in",
                "AllOrderInformation",
                "--by",
                "events",
                "--measure",
                "sum(events)",
                "--measure",
                "sum(sum(ShipmentReceived.Costs))",
            ],
            "SELECT c.events, count(*), sum(CASE WHEN e.type = 'ShipmentReceived' THEN e.Costs END)
             FROM events e JOIN cases c USING (AllOrderInformation_instance) GROUP BY c.events",
        ),
        (
            &["--rank", "1", "--from", "2006-08", "--to", "2006-08", "--measure", "count()"],
            "SELECT count(*) FROM events WHERE month = '2006-08'",
        ),
    ];
    let mut peer = Command::new(std::env::var("PYTHON").unwrap_or("python3".into()));
    peer.args([&project_file("tests/lake_peer.py"), engine, "lake", "AllOrderInformation"])
        .current_dir(folder.path(""));
    let output = peer.args(questions.map(|(_, sql)| sql)).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let answers: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(answers.len(), questions.len());
    for ((arguments, sql), answer) in questions.iter().zip(&answers) {
        assert_eq!(rounded(answer), rounded(&folder.ask("table", arguments)["rows"]), "{sql}");
    }
}

#[test]
#[ignore = "needs Python with DuckDB"]
fn duckdb_gets_our_figures() {
    engine_gets_our_figures("duckdb");
}

#[test]
#[ignore = "needs Python with PySpark, and Java"]
fn spark_gets_our_figures() {
    engine_gets_our_figures("spark");
}
