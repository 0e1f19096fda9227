//! `source`, `source_line` and `severity`, and how they give way to a user's names.

use serde_json::json;

use super::{columns, counted, log};
use crate::support::{ARCHIVE, Folder, assert_says, each, imported, project_file};

#[test]
fn severity_is_the_same_whatever_its_spelling() {
    let request = |status| format!("10.0.0.1 - - [25/Mar/2024:14:05:00 +0000] \"GET / HTTP/1.1\" {status} 5\n");
    let record = |members: &str| format!("{{\"time\":\"2024-03-25T14:05:00Z\",{members}}}\n");
    let span = r#"{"traceID":"1","spans":[{"operationName":"pay","startTime":1711375500000000,"duration":1,
        "tags":[{"key":"error","type":"bool","value":true}]}]}"#;
    let cases = [
        (
            log(["ERR a", "SEVERE b", "CRITICAL c", "FINE d", "NOTICE e"]),
            json!(["error", "error", "fatal", "debug", "info"]),
        ),
        (log(["INFO Error counts were reset", "Error reading it", "all is well"]), json!(["info", "error", null])),
        ("<11>Mar 25 14:05:00 web1 app: a\n<14>Mar 25 14:05:01 web1 app: ERROR b\n".into(), json!(["error", "error"])),
        ([200, 404, 503].map(request).concat(), json!(["info", "warning", "error"])),
        (record(r#""level":50,"msg":"a""#), json!(["error"])),
        (record(r#""severity":"WARN","message":"a""#), json!(["warning"])),
        (record(r#""type":"Pay","log.level":"E""#), json!(["error"])),
        (record(r#""type":"Call","path":"/a","status":502"#), json!(["error"])),
        (record(r#""type":"Fine","status":502"#), json!([null])),
        (span.into(), json!(["error"])),
    ];
    for (text, expected) in cases {
        assert_eq!(each(&columns(&imported("input", &text, &[]), &["severity"]), "/0"), expected, "{text}");
    }
}

#[test]
fn severities_compare_in_their_order() {
    let lines = ["FATAL job=1", "INFO job=1", "WARN job=2", "DEBUG job=2", "ERROR job=1", "no level job=3"];
    let folder = imported("app.log", log(lines), &["--key", "job"]);
    for (query, events) in [
        ("severity>=warning", 3),
        ("severity>ERR", 1),
        ("severity=WARN", 1),
        ("severity:[debug TO warning}", 2),
        ("NOT severity:*", 1),
        ("type>=error", 2),
    ] {
        assert_eq!(folder.totals(query, &[])[0], events, "{query}");
    }
    assert_eq!(folder.totals("*", &["--where", "severity >= 'warning'"])[0], 3);
    let of_jobs = ["--in", "job", "--column", "max(severity)", "--column", "count(severity where severity < 'error')"];
    let rows = &folder.ask("table", &[&of_jobs[..], &["--sort", "job"]].concat())["rows"];
    assert_eq!(rows, &json!([["fatal", 1], ["warning", 2], [null, 0]]));
    let sorted = folder.ask("table", &["severity:*", "--rank", "1", "--column", "type", "--sort", "severity:desc"]);
    assert_eq!(each(&sorted["rows"], "/0"), json!(["FATAL", "ERROR", "WARN", "INFO", "DEBUG"]));
    assert_says(&folder.run(&["search", ARCHIVE, "severity=high"]).stderr, &["`high` is no severity"]);
}

#[test]
fn a_source_has_enough_of_its_path_also_after_batches_are_merged() {
    let folder = Folder::new();
    for number in 0..20 {
        let line = format!("\n2024-03-25 14:05:{number:02} INFO started\n");
        folder.import(&format!("logs/{}/{}.log", ["web1", "web2"][number % 2], number.min(number / 2 + 9)), line, &[]);
    }
    folder.import("logs/web2/0.log", "2024-03-25 14:06:00 INFO started\n\tat a\n2024-03-25 14:06:01 INFO ready\n", &[]);
    assert!(folder.batch_count() < 21);
    let rows = columns(&folder, &["source", "source_line"]);
    assert_eq!(
        [&rows[0], &rows[1], &rows[21]],
        [&json!(["web1/0.log", 2]), &json!(["1.log", 2]), &json!(["web2/0.log", 3])]
    );
    assert_eq!(folder.totals("source=web2/0.log source_line>1", &[])[0], 1);
}

#[test]
fn a_users_name_wins_and_exports_gain_nothing() {
    let table = "type,time,id,severity,source,message\nERROR,2024-03-25,1,high,phone,Disk 1 is full\n";
    let model = "[[correlation]]\nname = \"c\"\nkeys = { \"*\" = \"id\" }\n\
        [[metric]]\nname = \"Pattern\"\non = \"c\"\nvalue = \"7\"\n";
    let folder = Folder::new();
    folder.write("model.toml", model).import("a.csv", table, &["--model", "model.toml"]);
    let names = ["severity", "source", "builtin.severity", "builtin.source", "builtin.pattern"];
    assert_eq!(columns(&folder, &names), json!([["high", "phone", "error", "a.csv", "Disk <*> is full"]]));
    assert_eq!(folder.ask("table", &["--in", "c", "--column", "pattern"])["rows"], json!([[7]]));
    assert_eq!([folder.totals("pattern=7", &[]), folder.totals("pattern:disk", &[])], [[0, 1, 0], [0, 0, 0]]);

    let folder = imported("app.log", log(["ERROR it broke"]), &[]);
    folder.ask("export", &["-o", "out.csv"]);
    let listed = folder.ask("info", &[])["attributes"].to_string()
        + &folder.ask("table", &["--rank", "1"])["columns"].to_string();
    for name in ["source", "severity", "pattern", "builtin"] {
        assert!(!folder.read("out.csv").contains(name) && !listed.contains(name), "{name}");
    }
}

#[test]
fn released_archives_have_the_fields() {
    for format in ["format-3", "format-4"] {
        let (folder, kept) = (Folder::new(), project_file(&format!("tests/archives/{format}/archive.sqlite")));
        folder.write(&format!("{ARCHIVE}/archive.sqlite"), std::fs::read(kept).unwrap());
        assert_eq!(folder.totals("source:* source_line>0", &[])[0], folder.ask("info", &[])["events"], "{format}");
        if format == "format-3" {
            assert_eq!(folder.totals("severity>=error source=app.log", &[])[0], 1);
            let patterns = counted(&folder, &[]);
            assert!(patterns.as_array().unwrap().len() == 2 && !patterns.to_string().contains("2024"), "{patterns}");
        }
    }
}

#[test]
fn a_name_with_spaces_is_a_field_without_its_backticks() {
    let table = "type,time,Order date,Amount (EUR),Delay>2d,shop.city\nSold,2024-03-25,2024-03-01,5,yes,Graz\n";
    let folder = imported("a.csv", table, &[]);
    for query in [
        "Order date<2024-03-02",
        "\"order date\" = 2024-03-01",
        "Amount (EUR)>4",
        "Delay>2d=yes",
        "Sold Amount (EUR)=5",
    ] {
        let outcome = folder.run(&["search", ARCHIVE, query]);
        assert_eq!((folder.totals(query, &[])[0], outcome.stderr.as_str()), (1, ""), "{query}");
    }
    assert_eq!(folder.totals("Amount (EUR)>5", &[])[0], 0);
    assert_says(&folder.run(&["search", ARCHIVE, "city=Graz"]).stderr, &["whole name: `shop.city`"]);
    assert_says(&folder.run(&["search", ARCHIVE, "type!Sold"]).stderr, &["To ask for the field `type`"]);
}

#[test]
fn fractions_of_a_second_have_three_or_six_digits() {
    let readable =
        |micros| eventcloud::Time::from_micros(micros).unwrap().readable(&eventcloud::Zone::UTC)[17..].to_owned();
    assert_eq!([0, 500_000, 120, -250_000].map(readable), ["00", "00.500", "00.000120", "59.750"]);
}
