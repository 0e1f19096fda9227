//! Every aggregate equals a plain twin, however events are shuffled and cut into imports.

use eventcloud::{Archive, ImportOptions, ModelFile, Progress, Search, Source, TableRequest};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::support::temporary_folder;

/// The engine continues the tallies of an instance from about this size on, instead of starting again.
const LARGE: usize = 1024;

#[derive(Clone, Debug)]
struct Event {
    is_start: bool,
    second: Option<i64>,
    /// Two keys merge their instances in the bridge.
    keys: Vec<u8>,
    x: Option<f64>,
    list: Vec<i64>,
}

type Twin = fn(&[&Event]) -> Option<f64>;

fn xs(events: &[&Event]) -> Vec<f64> {
    events.iter().filter_map(|event| event.x).collect()
}

fn elements(events: &[&Event]) -> Vec<f64> {
    events.iter().flat_map(|event| &event.list).map(|&element| element as f64).collect()
}

fn mean(numbers: Vec<f64>) -> Option<f64> {
    (!numbers.is_empty()).then(|| numbers.iter().sum::<f64>() / numbers.len() as f64)
}

fn sum(numbers: Vec<f64>) -> Option<f64> {
    numbers.into_iter().reduce(|a, b| a + b)
}

fn percentile(mut numbers: Vec<f64>, share: f64) -> Option<f64> {
    numbers.sort_by(f64::total_cmp);
    let rank = share * numbers.len().checked_sub(1)? as f64;
    Some(numbers[rank.floor() as usize] * (1.0 - rank.fract()) + numbers[rank.ceil() as usize] * rank.fract())
}

fn stddev(numbers: Vec<f64>) -> Option<f64> {
    let mean = mean(numbers.clone()).filter(|_| numbers.len() > 1)?;
    Some((numbers.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (numbers.len() - 1) as f64).sqrt())
}

fn forecast(ys: Vec<f64>) -> Option<f64> {
    let (y_mean, count) = (mean(ys.clone())?, ys.len() as f64);
    let offsets = || (0..ys.len()).map(|x| x as f64 - (count - 1.0) / 2.0);
    let slope = offsets().zip(&ys).map(|(x, y)| x * y).sum::<f64>() / offsets().map(|x| x * x).sum::<f64>();
    Some(if ys.len() == 1 { y_mean } else { y_mean + slope * (count + 1.0) / 2.0 })
}

fn distinct(mut numbers: Vec<f64>) -> Option<f64> {
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    Some(numbers.len() as f64).filter(|count| *count > 0.0)
}

const METRICS: [(&str, Twin); 21] = [
    ("count()", |events| Some(events.len() as f64)),
    ("count(Start where x > 0)", |events| {
        Some(events.iter().filter(|event| event.is_start && event.x > Some(0.0)).count() as f64)
    }),
    ("count(list where list > 4)", |events| Some(elements(events).into_iter().filter(|x| *x > 4.0).count() as f64)),
    ("sum(x)", |events| sum(xs(events))),
    ("sum(list)", |events| sum(elements(events))),
    ("avg(x where x < 3)", |events| mean(xs(events).into_iter().filter(|x| *x < 3.0).collect())),
    ("min(x)", |events| xs(events).into_iter().reduce(f64::min)),
    ("max(list)", |events| elements(events).into_iter().reduce(f64::max)),
    ("median(x)", |events| percentile(xs(events), 0.5)),
    ("percentile(list, 90)", |events| percentile(elements(events), 0.9)),
    ("stddev(x)", |events| stddev(xs(events))),
    ("distinct(x)", |events| distinct(xs(events))),
    ("first(x)", |events| xs(events).first().copied()),
    ("first(list)", |events| elements(events).first().copied()),
    ("last(list)", |events| elements(events).last().copied()),
    ("deviation(x, 5)", |events| mean(xs(events).into_iter().map(|x| (x - 5.0).abs()).collect())),
    ("forecast(x)", |events| forecast(xs(events))),
    ("Start.x", |events| events.iter().rev().filter(|event| event.is_start).find_map(|event| event.x)),
    ("duration(Start, Step)", |events| {
        let times =
            |is_start| events.iter().filter(move |event| event.is_start == is_start).filter_map(|event| event.second);
        Some((times(false).next_back()? - times(true).next()?) as f64)
    }),
    ("count(x where x > median(x))", |events| {
        Some(xs(events).into_iter().filter(|x| Some(*x) > percentile(xs(events), 0.5)).count() as f64)
    }),
    ("M3 / M0", |events| Some(sum(xs(events))? / events.len() as f64)),
];

type Fold = fn(Vec<f64>) -> Option<f64>;

/// Each aggregate over the instances' sums.
const MEASURES: [(&str, Fold); 6] = [
    ("avg(M3)", mean),
    ("sum(M3)", sum),
    ("stddev(M3)", stddev),
    ("distinct(M3)", distinct),
    ("percentile(M3, 25)", |sums| percentile(sums, 0.25)),
    ("deviation(M3, 1)", |sums| mean(sums.into_iter().map(|x| (x - 1.0).abs()).collect())),
];

fn any_event(
    keys: impl Strategy<Value = Vec<u8>>,
    seconds: impl Strategy<Value = Option<i64>>,
) -> impl Strategy<Value = Event> {
    let x = option::weighted(0.8, (-40..40_i32).prop_map(|quarters| f64::from(quarters) / 4.0));
    (any::<bool>(), seconds, keys, x, vec(0..9_i64, 0..3)).prop_map(|(is_start, second, keys, x, list)| Event {
        is_start,
        second,
        keys,
        x,
        list,
    })
}

fn line((serial, event): (usize, &Event)) -> String {
    let time = event.second.and_then(|second| eventcloud::Time::from_micros((1_700_000_000 + second) * 1_000_000));
    format!(
        "{}\n",
        json!({"type": if event.is_start { "Start" } else { "Step" }, "time": time, "key": event.keys, "x": event.x, "list": event.list, "serial": format!("s{serial}")})
    )
}

/// In event order, by the smallest key.
fn instances(events: &[Event]) -> Vec<Vec<&Event>> {
    let mut root: Vec<u8> = (0..8).collect();
    for keys in events.iter().map(|event| &event.keys) {
        let roots: Vec<u8> = keys.iter().map(|&key| root[usize::from(key)]).collect();
        root.iter_mut().filter(|own| roots.contains(own)).for_each(|own| *own = *roots.iter().min().unwrap());
    }
    let of_root = |wanted: u8| {
        let mut members: Vec<&Event> =
            events.iter().filter(|event| root[usize::from(event.keys[0])] == wanted).collect();
        members.sort_by_key(|event| event.second.unwrap_or(i64::MAX));
        members
    };
    (0..8).map(of_root).filter(|members| !members.is_empty()).collect()
}

fn check(imports: &[Vec<Event>]) -> Result<(), TestCaseError> {
    let folder = temporary_folder();
    let metrics: String = (0..)
        .zip(METRICS)
        .map(|(number, (value, _))| format!("[[metric]]\nname = 'M{number}'\non = 'all'\nvalue = '{value}'\n"))
        .collect();
    let mut options = ImportOptions::default();
    options.model = Some(ModelFile::new(
        "m",
        format!(
            "[[correlation]]\nname = 'key'\nkeys = {{ '*' = 'key' }}\n[[bridge]]\nname = 'all'\nsets = ['key']\n{metrics}"
        ),
    ));
    // These make sure that every name exists, and go last, so that names also change their meaning on the way.
    let known = [true, false]
        .map(|is_start| Event { is_start, second: Some(0), keys: vec![7], x: Some(1.0), list: vec![1] })
        .to_vec();
    let mut events: Vec<Event> = Vec::new();
    for part in imports.iter().chain([&known]) {
        let lines: String = (events.len()..).zip(part).map(line).collect();
        events.extend(part.iter().cloned());
        Archive::import(
            folder.path().join("a"),
            &[Source::from_reader("part", lines.as_bytes()).unwrap()],
            &options,
            &Progress::default(),
        )
        .unwrap();
    }
    let results =
        Archive::open(folder.path().join("a"), &Progress::default()).unwrap().search(&Search::new("*")).unwrap();
    let table = |columns: Vec<String>, measures: Vec<String>| {
        let mut request = TableRequest::default();
        (request.correlation, request.columns, request.measures) = (Some("all".into()), columns, measures);
        let rows = results.table(&request).unwrap().rows(0..100).unwrap();
        rows.iter().map(|row| row.iter().map(|cell| cell.as_number()).collect()).collect::<Vec<Vec<_>>>()
    };
    let is_close =
        |a: Option<f64>, b: Option<f64>| a.zip(b).map_or(a == b, |(a, b)| (a - b).abs() <= 1e-9 * a.abs().max(1.0));

    let mut rows = table(
        ["min(key)".into()].into_iter().chain((0..METRICS.len()).map(|number| format!("M{number}"))).collect(),
        Vec::new(),
    );
    rows.sort_by_key(|row| row[0].map(|key| key as u8));
    let instances = instances(&events);
    prop_assert_eq!(rows.len(), instances.len());
    for (row, members) in rows.iter().zip(&instances) {
        for (&found, (text, twin)) in row[1..].iter().zip(METRICS) {
            prop_assert!(
                is_close(found, twin(members)),
                "{text}: {found:?}, not {:?}, over {} events",
                twin(members),
                members.len()
            );
        }
    }
    let sums: Vec<f64> = instances.iter().filter_map(|members| sum(xs(members))).collect();
    for (&found, (text, twin)) in
        table(Vec::new(), MEASURES.map(|(text, _)| text.into()).to_vec())[0].iter().zip(MEASURES)
    {
        prop_assert!(is_close(found, twin(sums.clone())), "{text}: {found:?}");
    }
    Ok(())
}

fn any_keys() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![8 => vec(0..7_u8, 1), 1 => vec(0..7_u8, 2)]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10, rng_seed: RngSeed::Fixed(4), failure_persistence: None, max_shrink_iters: 50, ..ProptestConfig::default() })]

    #[test]
    fn small_instances_equal_the_twin(imports in vec(vec(any_event(any_keys(), option::weighted(0.9, 0..20_i64)), 1..12), 1..4)) {
        check(&imports)?;
    }

    #[test]
    fn large_instances_equal_the_twin_after_timely_and_late_events_and_merges(
        first in vec(any_event(Just(vec![1]), (0..500_i64).prop_map(Some)), LARGE),
        timely in vec(any_event(Just(vec![1]), (499..520_i64).prop_map(Some)), 1..5),
        others in vec(vec(any_event(prop_oneof![2 => Just(vec![1]), 1 => vec(0..3_u8, 1..3)], option::weighted(0.9, 0..600_i64)), 1..5), 1..3),
    ) {
        check(&[vec![first, timely], others].concat())?;
    }
}
