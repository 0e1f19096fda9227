//! Nested spans, self time and the critical path.

use eventcloud::Waterfall;
use serde_json::{Value, json};

use super::open;
use crate::support::{ARCHIVE, Folder, assert_says, each, imported};

const START_MICROS: i64 = 1_709_287_200_000_000;

/// In Zipkin's form. Times are in seconds, and the span's name is its id.
fn span(id: &str, parent: &str, start: i64, end: i64) -> Value {
    let mut span = json!({
        "traceId": "t1", "id": id, "name": id, "timestamp": START_MICROS + start * 1_000_000,
        "duration": (end - start) * 1_000_000, "localEndpoint": {"serviceName": "till"},
    });
    if !parent.is_empty() {
        span["parentId"] = parent.into();
    }
    span
}

fn trace(spans: &[Value]) -> Folder {
    imported("trace.json", json!(spans).to_string(), &["--key", "traceId"])
}

fn waterfall(folder: &Folder) -> Waterfall {
    let archive = open(folder);
    archive.waterfall(archive.instances_with_key("traceId", "t1").unwrap()[0]).unwrap()
}

/// Each row's cell in the column of this name.
fn column(table: &Value, name: &str) -> Value {
    let number = table["columns"].as_array().unwrap().iter().position(|own| own == name).unwrap();
    each(&table["rows"], &format!("/{number}"))
}

#[test]
fn the_critical_path_follows_what_finished_last() {
    let mut failed = span("pay", "order", 6, 9);
    failed["tags"] = json!({"error": "declined"});
    let folder = trace(&[
        span("order", "", 0, 10),
        span("stock", "order", 1, 4),
        span("price", "order", 2, 5),
        span("tax", "price", 3, 4),
        failed,
    ]);
    let table = folder.ask("waterfall", &["traceId=t1"]);
    assert_eq!(column(&table, "name"), json!(["order", "stock", "price", "tax", "pay"]));
    assert_eq!(column(&table, "depth"), json!([0, 1, 1, 2, 1]));
    assert_eq!(column(&table, "self"), json!([3.0, 3.0, 2.0, 1.0, 3.0]));
    assert_eq!(column(&table, "critical"), json!([4.0, 0.0, 2.0, 1.0, 3.0]));
    assert_eq!(column(&table, "severity")[4], "error");
    assert_eq!(folder.ask("waterfall", &[]), table);
}

#[test]
fn self_times_and_critical_paths_agree_with_counting_seconds() {
    for seed in 0..4 {
        let (mut random, mut plain) = (fastrand::Rng::with_seed(seed), vec![(usize::MAX, 0, 200)]);
        for _ in 0..40 {
            let parent = random.usize(..plain.len());
            let [a, b] = [(); 2].map(|()| random.i64(plain[parent].1..=plain[parent].2));
            plain.push((parent, a.min(b), a.max(b)));
        }
        let name = |number: usize| if number < plain.len() { format!("s{number}") } else { String::new() };
        let mut spans = Vec::from_iter(
            plain.iter().enumerate().map(|(own, &(parent, start, end))| span(&name(own), &name(parent), start, end)),
        );
        random.shuffle(&mut spans);
        let rows = waterfall(&trace(&spans)).rows;
        assert_eq!(rows.len(), plain.len());
        for (place, row) in rows.iter().enumerate() {
            let own: usize = row.name[1..].parse().unwrap();
            let (parent, start, end) = plain[own];
            let is_alone =
                |second: &i64| !plain.iter().any(|child| child.0 == own && (child.1..child.2).contains(second));
            assert_eq!(row.self_seconds, (start..end).filter(is_alone).count() as f64);
            let above = rows[..place].iter().rfind(|other| other.depth < row.depth);
            assert_eq!(above.map_or("", |above| &above.name), name(parent));
            assert!(row.critical.iter().all(|[from, to]| start as f64 <= *from && *to <= end as f64));
        }
        for moment in (0..200).map(|second| f64::from(second) + 0.5) {
            assert_eq!(
                rows.iter().flat_map(|row| &row.critical).filter(|[from, to]| (*from..*to).contains(&moment)).count(),
                1
            );
        }
    }
}

#[test]
fn flawed_spans_are_drawn_and_marked() {
    let hostile = span("<b>&\u{1b}", "root", 1, 2);
    let folder = trace(&[
        span("root", "", 0, 9),
        hostile,
        span("orphan", "gone", 2, 3),
        span("hen", "egg", 3, 6),
        span("egg", "hen", 4, 5),
        span("own", "own", 6, 7),
        span("back", "root", 8, 5),
    ]);
    let table = folder.ask("waterfall", &[]);
    assert_eq!(column(&table, "name"), json!(["root", r"<b>&\x1b", "back", "orphan", "hen", "egg", "own"]));
    let cycle = "parents form a cycle";
    assert_eq!(
        column(&table, "flaws"),
        json!([null, null, "ends before it starts", "parent is missing", cycle, cycle, cycle])
    );
    assert_eq!((&column(&table, "duration")[2], &column(&table, "self")[0]), (&json!(-3.0), &json!(8.0)));

    folder.text(&["waterfall", ARCHIVE, "-o", "trace.svg", "--add-to", "Trace"]);
    let svg = folder.read("trace.svg");
    roxmltree::Document::parse(&svg).unwrap();
    assert_says(&svg, &["&lt;b&gt;&amp;", "parent is missing", cycle, "ends before it starts"]);
    folder.text(&["report", ARCHIVE, "Trace", "-o", "trace.html"]);
    assert_says(&folder.read("trace.html"), &["<svg", "3 rows marked"]);
}

#[test]
fn a_servers_side_hangs_under_the_clients_and_log_lines_under_their_spans() {
    let at_the_bank = |mut span: Value| {
        span["localEndpoint"]["serviceName"] = "bank".into();
        span
    };
    let mut served = at_the_bank(span("call", "root", 2, 7));
    (served["shared"], served["name"]) = (true.into(), "served".into());
    let folder =
        trace(&[span("root", "", 0, 9), span("call", "root", 1, 8), served, at_the_bank(span("book", "call", 3, 5))]);
    let lines = [
        json!({"time": "2024-03-01T10:00:04Z", "level": "info", "msg": "by its time", "traceId": "t1"}),
        json!({"time": "2024-03-01T10:00:06Z", "level": "error", "msg": "by its id", "traceId": "t1", "span_id": "root"}),
    ];
    folder.import("app.jsonl", format!("{}\n{}\n", lines[0], lines[1]), &[]);
    let table = folder.ask("waterfall", &[]);
    assert_eq!(column(&table, "name"), json!(["root", "call", "served", "book", "by its time", "by its id"]));
    assert_eq!(column(&table, "depth"), json!([0, 1, 2, 3, 4, 1]));
}

#[test]
fn a_trace_may_be_thousands_deep() {
    let spans = Vec::from_iter(
        (0..3000).map(|depth| span(&format!("s{}", depth + 1), &format!("s{depth}"), depth, 6000 - depth)),
    );
    let folder = trace(&spans);
    folder.text(&["waterfall", ARCHIVE, "-o", "trace.svg"]);
    assert_says(&folder.read("trace.svg"), &["s1<", "s100<", "2,900 more rows"]);
    let rows = waterfall(&folder).rows;
    assert_eq!((rows[2999].depth, rows[1500].self_seconds, rows[1500].critical_seconds()), (2999, 2.0, 2.0));
}

#[test]
fn an_archive_without_cases_says_how_to_get_some() {
    let folder = imported("a.csv", "type,time\nA,2024-03-01\n", &[]);
    assert_says(&folder.error(&["waterfall", ARCHIVE]), &["no trace or case", "--key"]);
}

#[test]
fn a_trace_is_the_case_although_its_root_has_the_same_id() {
    let zipkin = json!([span("t1", "", 0, 9), span("b", "t1", 1, 4), span("c", "b", 2, 3)]);
    let jaeger = |id: &str, references: Value| json!({"traceID": "t1", "spanID": id, "operationName": id, "references": references, "startTime": START_MICROS, "duration": 5});
    let child_of = |parent: &str| json!([{"refType": "CHILD_OF", "traceID": "t1", "spanID": parent}]);
    let spans = [jaeger("t1", json!([])), jaeger("b", child_of("t1")), jaeger("c", child_of("b"))];
    for (content, name) in [(zipkin, "traceId"), (json!({"data": [{"spans": spans}]}), "traceID")] {
        let folder = imported("trace.json", content.to_string(), &["--auto"]);
        let case = &folder.ask("info", &[])["correlations"][name];
        assert_eq!((&case["case"], &case["instances"]), (&json!(true), &json!(1)));
        assert_eq!(column(&folder.ask("waterfall", &[]), "depth"), json!([0, 1, 2]));
    }
}
