//! One question, asked as a search, a table, a metric and a temporal query, has one answer.

use std::collections::BTreeMap;

use eventcloud::{Archive, Progress, Query, Rank, Refinement, Search, Table, TableRequest, Value};
use serde_json::json;

use crate::support::{ARCHIVE, Folder};

const CASES: usize = 6;
const EVENTS: usize = 60;
/// As JSON. Each round takes a few, so that some rounds have only numbers, or only text.
const VALUES: [&str; 22] = [
    "0",
    "7",
    "-3",
    "12",
    "1200",
    "2.5",
    "7.0",
    "-0.25",
    "9007199254740993",
    r#""7""#,
    r#""007""#,
    r#""$1,200.00""#,
    r#""(3)""#,
    r#""12,50 €""#,
    r#""89440000000000000101""#,
    r#""89440000000000000102""#,
    r#""n/a""#,
    r#""late""#,
    "true",
    "null",
    r#"[7, 12]"#,
    r#"["late", 2.5]"#,
];
/// As a search and an expression write them.
const LITERALS: [[&str; 2]; 9] = [
    ["7", "7"],
    ["-3", "-3"],
    ["2.5", "2.5"],
    ["1200", "1200"],
    ["9007199254740992", "9007199254740992"],
    ["89440000000000000101", "89440000000000000101"],
    ["$1,200", "'$1,200'"],
    ["007", "'007'"],
    ["late", "'late'"],
];
const AGGREGATES: [&str; 13] = [
    "count(v)",
    "distinct(v)",
    "first(v)",
    "last(v)",
    "min(v)",
    "max(v)",
    "sum(v)",
    "avg(v)",
    "median(v)",
    "percentile(v, 80)",
    "stddev(v)",
    "deviation(v, 5)",
    "sum(v * 2 where v > 2)",
];

/// A figure for each case, by its key.
type Figures = BTreeMap<String, Value<'static>>;

/// From a table whose keys are in one column, and whose figures are in the last.
fn figures(table: &Table, key: usize) -> Figures {
    table
        .rows(0..usize::MAX)
        .unwrap()
        .into_iter()
        .map(|row| (row[key].to_string(), row[row.len() - 1].clone()))
        .collect()
}

/// Numbers may differ in their last digits, and of equal ones any spelling may be the largest.
fn agree(one: &Figures, other: &Figures) -> bool {
    let is_near = |a: &Value<'_>, b: &Value<'_>| match a.as_number().zip(b.as_number()) {
        Some((a, b)) => (a - b).abs() <= 1e-9 * a.abs().max(b.abs()).max(1.0),
        None => a.to_string() == b.to_string(),
    };
    one.keys().eq(other.keys()) && one.values().zip(other.values()).all(|(a, b)| is_near(a, b))
}

fn table(archive: &Archive, search: &Search, correlation: Option<&str>, measure: &str) -> Figures {
    let mut request = TableRequest::default();
    (request.correlation, request.by, request.measures) =
        (correlation.map(String::from), vec!["k".into()], vec![measure.into()]);
    figures(&archive.search(search).unwrap().table(&request).unwrap(), 0)
}

fn ask_in_every_way(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let kinds = random.usize(2..9);
    let values = random.choose_multiple(VALUES, kinds);
    let line = |event: usize| {
        let (time, value) = (1_709_251_200 + event * 37 % EVENTS, values[random.usize(..values.len())]);
        // The first event makes sure that the attribute is known.
        format!(
            r#"{{"type": "A", "time": {time}, "k": "k{}", "v": {}}}"#,
            event % CASES,
            if event == 0 { "1" } else { value }
        )
    };
    let lines: Vec<String> = (0..EVENTS).map(line).collect();
    let mut conditions: Vec<[String; 2]> = Vec::new();
    for [searched, written] in LITERALS {
        let operators: &[&str] =
            if ["007", "late"].contains(&searched) { &["=", "!="] } else { &["=", "!=", "<", ">="] };
        conditions.extend(
            operators.iter().map(|operator| [format!("v{operator}{searched}"), format!("v {operator} {written}")]),
        );
    }
    let counts = conditions.iter().map(|[_, condition]| format!("count(A where {condition})"));
    let metrics = AGGREGATES.map(String::from).into_iter().chain(counts).enumerate();
    let metrics =
        metrics.map(|(number, value)| format!("[[metric]]\nname = 'M{number}'\non = 'k'\nvalue = {}\n", json!(value)));
    let folder = Folder::new();
    folder.write(
        "model.toml",
        format!("[[correlation]]\nname = 'k'\nkeys = {{ '*' = 'k' }}\n{}", metrics.collect::<String>()),
    );
    folder.import("a.jsonl", lines.join("\n"), &["--model", "model.toml"]);

    let archive = Archive::open(folder.path(ARCHIVE), &Progress::default()).unwrap();
    let temporal = |stages: String| {
        figures(
            &archive.query(&Query::new(format!("from A | {stages} by k")), &Progress::default()).unwrap().table(),
            2,
        )
    };
    let everything = Search::new("*");
    for (number, aggregate) in AGGREGATES.iter().enumerate() {
        let of_events = table(&archive, &everything, None, aggregate);
        for (way, other) in [
            ("metric", table(&archive, &everything, Some("k"), &format!("last(M{number})"))),
            ("table of instances", table(&archive, &everything, Some("k"), &format!("last({aggregate})"))),
            ("temporal query", temporal(format!("window tumbling 1d | aggregate x = {aggregate}"))),
        ] {
            assert!(
                agree(&of_events, &other),
                "seed {seed}, {aggregate} of {values:?}\ntable: {of_events:?}\n{way}: {other:?}"
            );
        }
    }
    for (number, [query, condition]) in (AGGREGATES.len()..).zip(&conditions) {
        let searched = table(&archive, &Search::new(query), None, "count()");
        let mut filtered = everything.clone();
        (filtered.ranks, filtered.refinements) = (vec![Rank::Event], vec![Refinement::condition(condition)]);
        for (way, other) in [
            ("filter", table(&archive, &filtered, None, "count()")),
            ("temporal query", temporal(format!("where {condition} | window tumbling 1d | aggregate x = count()"))),
        ] {
            assert_eq!(searched, other, "seed {seed}, {query} against the {way} {condition} on {values:?}");
        }
        // An aggregate's `where` takes a list element by element, so there `!=` holds if any element differs.
        if !query.contains("!=") || values.iter().all(|value| !value.starts_with('[')) {
            let measured = table(&archive, &Search::new(format!("M{number}>0")), Some("k"), &format!("sum(M{number})"));
            assert_eq!(searched, measured, "seed {seed}, {query} against a metric of {condition} on {values:?}");
        }
    }
}

#[test]
fn a_search_a_table_a_metric_and_a_temporal_query_agree() {
    let seeds = std::env::var("AGREEMENT_SEEDS").map_or(12, |seeds| seeds.parse().unwrap());
    (0..seeds).for_each(ask_in_every_way);
}
