//! Random operator trees, against an evaluator that knows only history tables.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use eventcloud::{Archive, Consistency, ImportOptions, Progress, Query, Source, Value};
use fastrand::Rng;

use crate::support::temporary_folder;

const FOREVER: i64 = i64::MAX;
/// Times are microseconds, so that ties and touching lifetimes are common.
const ORIGIN: i64 = 1_700_000_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    start: i64,
    end: i64,
    k: Option<i64>,
    v: i64,
    event: Option<usize>,
}

type Events = [(&'static str, Row)];
type Evaluator = Box<dyn Fn(&Events) -> Vec<Row>>;

impl Row {
    fn is_alive(self, time: i64) -> bool {
        self.start <= time && time < self.end
    }

    fn shares_key(self, other: &Self) -> bool {
        self.k.is_some() && self.k == other.k
    }
}

fn edges<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Vec<i64> {
    rows.into_iter().flat_map(|row| [row.start, row.end]).collect::<BTreeSet<_>>().into_iter().collect()
}

/// The longest stretches between `edges` in which `holds`, each as `row`.
fn while_holding(row: Row, edges: &[i64], holds: impl Fn(i64) -> bool) -> Vec<Row> {
    let mut parts: Vec<Row> = Vec::new();
    for pair in edges.windows(2).filter(|pair| holds(pair[0])) {
        match parts.last_mut() {
            Some(last) if last.end == pair[0] => last.end = pair[1],
            _ => parts.push(Row { start: pair[0], end: pair[1], ..row }),
        }
    }
    parts
}

/// `rows` are sorted by start, then value.
type Measure = fn(&[Row]) -> i64;
const MEASURES: [(&str, Measure); 8] = [
    ("count()", |rows| rows.len() as i64),
    ("sum(v)", |rows| rows.iter().map(|row| row.v).sum()),
    ("min(v)", |rows| rows.iter().map(|row| row.v).min().unwrap()),
    ("max(v)", |rows| rows.iter().map(|row| row.v).max().unwrap()),
    ("distinct(v)", |rows| rows.iter().map(|row| row.v).collect::<BTreeSet<_>>().len() as i64),
    ("first(v)", |rows| rows[0].v),
    ("last(v)", |rows| rows[rows.len() - 1].v),
    ("median(v) * 2", |rows| {
        let mut values: Vec<i64> = rows.iter().map(|row| row.v).collect();
        values.sort_unstable();
        values[(values.len() - 1) / 2] + values[values.len() / 2]
    }),
];

/// Each window of one group: its start, its end, and its rows.
type Windows = Box<dyn Fn(&[Row]) -> Vec<(i64, i64, Vec<Row>)>>;

fn random_windows(random: &mut Rng) -> (String, Windows) {
    let those = |rows: &[Row], is_in: &dyn Fn(&Row) -> bool| rows.iter().copied().filter(is_in).collect::<Vec<_>>();
    let (size, hop, gap) = (random.i64(1..15), random.i64(1..9), random.i64(0..6));
    let hopping = |hop: i64| -> Windows {
        Box::new(move |rows| {
            let starts = (rows[0].start - size..=rows[rows.len() - 1].start).filter(|start| start % hop == 0);
            starts
                .map(|start| (start, start + size, those(rows, &|row| (start..start + size).contains(&row.start))))
                .collect()
        })
    };
    match random.u8(..5) {
        0 => (format!("| window tumbling {size}us"), hopping(size)),
        1 => (format!("| window hopping {size}us every {hop}us"), hopping(hop)),
        2 => {
            let session = |rows: &[Row]| (rows[0].start, rows[rows.len() - 1].start + 1, rows.to_vec());
            (
                format!("| window gap {gap}us"),
                Box::new(move |rows| rows.chunk_by(|a, b| b.start - a.start <= gap).map(session).collect()),
            )
        }
        _ => (
            String::new(),
            Box::new(move |rows| {
                edges(rows)
                    .windows(2)
                    .map(|pair| (pair[0], pair[1], those(rows, &|row| row.is_alive(pair[0]))))
                    .collect()
            }),
        ),
    }
}

/// A stage's text, and what it makes of its input and of the inner query's rows.
type Stage = (String, Box<dyn Fn(&[Row], &[Row]) -> Vec<Row>>);

fn random_aggregate(random: &mut Rng) -> Stage {
    let ((window, windows), (call, measure), is_grouped) =
        (random_windows(random), MEASURES[random.usize(..8)], random.u8(..4) > 0);
    let text = format!("{window} | aggregate v = {call} {}", if is_grouped { "by k" } else { "| select k = 0, v" });
    let evaluate = move |rows: &[Row], _: &[Row]| {
        let (mut groups, mut output) = (BTreeMap::<_, Vec<Row>>::new(), Vec::new());
        rows.iter().for_each(|row| groups.entry(if is_grouped { row.k } else { Some(0) }).or_default().push(*row));
        for (k, mut rows) in groups {
            rows.sort_by_key(|row| (row.start, row.v));
            let filled = windows(&rows).into_iter().filter(|(.., rows)| !rows.is_empty());
            output.extend(filled.map(|(start, end, rows)| Row { start, end, k, v: measure(&rows), event: None }));
        }
        output
    };
    (text, Box::new(evaluate))
}

fn random_stage(random: &mut Rng, inner: &str) -> Stage {
    let (number, span) = (random.i64(1..4), random.i64(1..20));
    type OfEachRow = Box<dyn Fn(Row, &[Row], &[Row]) -> Vec<Row>>;
    let each = |text: String, change: OfEachRow| -> Stage {
        (
            text,
            Box::new(move |rows, others| {
                rows.iter().flat_map(|row| change(*row, rows, others)).filter(|row| row.start < row.end).collect()
            }),
        )
    };
    match random.u8(..16) {
        0 => each(
            format!("| where v > {number}"),
            Box::new(move |row, _, _| Vec::from_iter((row.v > number).then_some(row))),
        ),
        1 => each(
            "| select k = v % 2, v = v % 3".into(),
            Box::new(|row, _, _| vec![Row { k: Some(row.v % 2), v: row.v % 3, ..row }]),
        ),
        2 => {
            each(format!("| lifetime {span}us"), Box::new(move |row, _, _| vec![Row { end: row.start + span, ..row }]))
        }
        3 => each("| lifetime forever".into(), Box::new(|row, _, _| vec![Row { end: FOREVER, ..row }])),
        4 => each(
            format!("| shift {}us", span - 10),
            Box::new(move |row, _, _| {
                vec![Row {
                    start: row.start + span - 10,
                    end: if row.end == FOREVER { FOREVER } else { row.end + span - 10 },
                    ..row
                }]
            }),
        ),
        5 | 6 => each(
            format!("| {} ({inner}) on k", ["until", "through"][number as usize % 2]),
            Box::new(move |row, _, others| {
                let stops = |other: &&Row| {
                    row.shares_key(other)
                        && other.start >= row.start
                        && (row.event.is_none() || row.event != other.event)
                };
                vec![Row {
                    end: others.iter().filter(stops).map(|other| other.start + number % 2).fold(row.end, i64::min),
                    ..row
                }]
            }),
        ),
        7 => each(
            format!("| join ({inner}) as b on k | select k, v = (v + b.v) % 7"),
            Box::new(|row, _, others| {
                let pair = |other: &Row| Row {
                    start: row.start.max(other.start),
                    end: row.end.min(other.end),
                    v: (row.v + other.v) % 7,
                    ..row
                };
                others.iter().filter(|other| row.shares_key(other)).map(pair).collect()
            }),
        ),
        8 => each(
            format!("| unless ({inner}) on k"),
            Box::new(|row, _, others| {
                let is_free = |time| {
                    row.is_alive(time) && !others.iter().any(|other| row.shares_key(other) && other.is_alive(time))
                };
                while_holding(row, &edges(others.iter().chain([&row])), is_free)
            }),
        ),
        9 => each(
            format!("| top {number} by v"),
            Box::new(move |row, rows, _| {
                let larger = |time| rows.iter().filter(|other| other.v > row.v && other.is_alive(time)).count() as i64;
                while_holding(row, &edges(rows), |time| row.is_alive(time) && larger(time) < number)
            }),
        ),
        10 => (format!("| union ({inner})"), Box::new(|rows, others| [rows, others].concat())),
        11 => (
            "| merge".into(),
            Box::new(|rows, _| {
                let payloads: BTreeSet<_> = rows.iter().map(|row| (row.k, row.v)).collect();
                let merged = |(k, v)| {
                    let is_alive = |time| rows.iter().any(|row| (row.k, row.v) == (k, v) && row.is_alive(time));
                    while_holding(Row { start: 0, end: 0, k, v, event: None }, &edges(rows), is_alive)
                };
                payloads.into_iter().flat_map(merged).collect()
            }),
        ),
        _ => random_aggregate(random),
    }
}

/// Every stream has the columns `k` and `v`, so that any stage can follow any other.
fn random_query(random: &mut Rng, depth: u8) -> (String, Evaluator) {
    if depth == 0 {
        let (name, length) = (["A", "B", "*"][random.usize(..3)], [1, 1, 4, 12][random.usize(..4)]);
        let rows = move |events: &Events| {
            let chosen = events.iter().filter(|(own, _)| name == "*" || name == *own);
            chosen.map(|(_, row)| Row { end: row.start + length, ..*row }).collect()
        };
        return (format!("from {name} | select k, v | lifetime {length}us"), Box::new(rows));
    }
    let inner_depth = random.u8(..depth.min(3));
    let ((before, input), (inner, other)) = (random_query(random, depth - 1), random_query(random, inner_depth));
    let (stage, evaluate) = random_stage(random, &inner);
    (format!("{before} {stage}"), Box::new(move |events| evaluate(&input(events), &other(events))))
}

/// In their order of arrival, which is shuffled or only roughly by time, and in several imports.
fn random_archive(random: &mut Rng, folder: &std::path::Path) -> (Archive, Vec<(&'static str, Row)>) {
    let disorder = [0, 6, 1000][random.usize(..3)];
    let mut events: Vec<_> = (0..24)
        .map(|event| {
            let (start, k) = (ORIGIN + random.i64(0..50), (event < 2 || random.u8(..10) > 0).then(|| random.i64(0..3)));
            (["A", "B"][event % 2], Row { start, end: start + 1, k, v: random.i64(0..6), event: Some(event) })
        })
        .collect();
    events.sort_by_cached_key(|(_, row)| row.start + random.i64(0..=disorder));
    let line = |(name, row): &(&str, Row)| {
        format!("{}\n", serde_json::json!({"type": name, "time": row.start, "k": row.k, "v": row.v, "n": row.event}))
    };
    let source = |part: &Events| {
        Source::from_reader("part.jsonl", part.iter().map(line).collect::<String>().as_bytes()).unwrap()
    };
    let mut options = ImportOptions::default();
    (options.time_format, options.type_field) = (Some("unix-us".into()), Some("type".into()));
    let sources: Vec<Source> = events.chunks(5).map(source).collect();
    (Archive::import(folder.join("a.ecloud"), &sources, &options, &Progress::default()).unwrap().0, events)
}

#[test]
fn any_tree_ends_in_the_naive_history_under_any_order_and_any_wait() {
    let seeds = std::env::var("STREAM_SEEDS").map_or(10, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let (mut random, folder) = (Rng::with_seed(seed), temporary_folder());
        let (archive, events) = random_archive(&mut random, folder.path());
        for _ in 0..40 {
            let depth = random.u8(1..5);
            let (text, evaluate) = random_query(&mut random, depth);
            let (wait, remember) = (random.u64(1..30), random.u64(0..30));
            for setting in
                [None, Some((0, None)), Some((wait, None)), Some((0, Some(remember))), Some((wait / 3, Some(remember)))]
            {
                let mut query = Query::new(&text);
                query.consistency = setting.map(|(wait, remember)| {
                    let mut consistency = Consistency::default();
                    (consistency.wait, consistency.remember) =
                        (Duration::from_micros(wait), remember.map(Duration::from_micros));
                    consistency
                });
                let (memory, mut clock) =
                    (setting.and_then(|(wait, remember)| Some(remember?.max(wait))).unwrap_or(1 << 40) as i64, 0);
                let mut on_time = events.clone();
                on_time.retain(|(_, row)| {
                    clock = row.start.max(clock);
                    row.start >= clock - memory
                });
                let mut expected: Vec<_> =
                    evaluate(&on_time).into_iter().map(|row| (row.start, row.end, row.k, row.v)).collect();
                let answer = archive.query(&query, &Progress::default()).unwrap_or_else(|error| panic!("{error}"));
                let time = |value: &Value<'_>| value.as_time().map_or(FOREVER, |time| time.micros());
                let whole = |value: &Value<'_>| value.as_number().map(|number| number as i64);
                let rows = answer.table().rows(0..usize::MAX).unwrap();
                let mut found: Vec<_> = rows
                    .iter()
                    .map(|row| (time(&row[0]), time(&row[1]), whole(&row[2]), whole(&row[3]).unwrap()))
                    .collect();
                assert!(found.is_sorted_by_key(|row| row.0));
                [&mut found, &mut expected].into_iter().for_each(|rows| rows.sort_unstable());
                assert_eq!(found, expected, "seed {seed}, wait and remember {setting:?}: {text}");
                assert_eq!(answer.late_events(), (events.len() - on_time.len()) as u64);
            }
        }
    }
}
