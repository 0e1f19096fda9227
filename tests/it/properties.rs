//! Correlation, metrics and search equal the twin, however events are shuffled and cut into imports.

use eventcloud::{Archive, Hit, ImportOptions, ModelFile, Progress, Rank, Search, Source, TableRequest, Time, Value};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::support::temporary_folder;
use crate::twin::{self, CORRELATIONS, Event, MODEL, Query, TYPES, WORDS};

fn any_event(keys: u16) -> impl Strategy<Value = Event> {
    let key = || prop_oneof![9 => (0..keys).prop_map(|key| format!("k{key}")), 1 => Just("-".to_owned())];
    let parts = (
        0..TYPES.len(),
        option::weighted(0.9, 0..60_i64),
        option::of(key()),
        option::of(key()),
        option::weighted(0.4, vec(key(), 1..3)),
        vec(0..WORDS.len(), 0..4),
        option::of(0..10_i64),
    );
    parts.prop_map(|(kind, minute, a, b, list, words, n)| Event {
        kind,
        minute,
        a,
        b,
        list: list.unwrap_or_default(),
        words,
        n,
    })
}

fn any_query() -> impl Strategy<Value = Query> {
    let word = || 0..WORDS.len();
    let leaf = prop_oneof![
        word().prop_map(Query::Word),
        (word(), word()).prop_map(|(first, second)| Query::Phrase(first, second)),
        Just(Query::Prefix),
        (0..TYPES.len()).prop_map(Query::Type),
        (0..10_i64).prop_map(Query::NAbove),
        (0..8_u8).prop_map(Query::ADiffers),
        (0..30_i64).prop_map(Query::TotalAbove),
        (vec(word(), 2..4), option::of(0..30_i64)).prop_map(|(words, within)| Query::Then(words, within)),
    ];
    leaf.prop_recursive(3, 8, 2, |inner| {
        prop_oneof![
            inner.clone().prop_map(|query| Query::Not(query.into())),
            inner.clone().prop_map(|query| Query::Same(query.into())),
            (inner.clone(), inner.clone()).prop_map(|(left, right)| Query::And(left.into(), right.into())),
            (inner.clone(), inner).prop_map(|(left, right)| Query::Or(left.into(), right.into())),
        ]
    })
}

/// An event type, a range of minutes, and a scope.
type Filters = (Option<usize>, Option<(i64, i64)>, Option<Query>);

fn any_filters() -> impl Strategy<Value = Filters> {
    (
        option::weighted(0.3, 0..TYPES.len()),
        option::weighted(0.3, (0..30_i64, 30..60_i64)),
        option::weighted(0.2, any_query()),
    )
}

/// Events in some order, with the places at which a new import begins.
fn any_arrival() -> impl Strategy<Value = (Vec<Event>, Vec<usize>)> {
    // The first few make sure that every name in the queries exists.
    let fixed = (0..TYPES.len()).map(|kind| Event {
        kind,
        minute: Some(0),
        a: Some("k0".into()),
        b: None,
        list: Vec::new(),
        words: Vec::new(),
        n: Some(1),
    });
    let events = vec(any_event(8), 0..40).prop_map(move |events| fixed.clone().chain(events).collect::<Vec<_>>());
    (events.prop_shuffle(), vec(1..43_usize, 0..4))
}

fn time(minute: i64) -> Time {
    Time::from_micros((1_700_000_000 + minute * 60) * 1_000_000).unwrap()
}

fn import(folder: &std::path::Path, events: &[Event], cuts: &[usize]) -> Archive {
    let line = |(serial, event): (usize, &Event)| {
        let words: Vec<_> = event.words.iter().map(|word| WORDS[*word]).collect();
        let Event { kind, minute, a, b, list, n, .. } = event;
        format!(
            "{}\n",
            json!({"type": TYPES[*kind], "time": minute.map(time), "a": a, "b": b, "list": list, "w": words.join(" "), "n": n, "serial": format!("s{serial}")})
        )
    };
    let lines: Vec<String> = events.iter().enumerate().map(line).collect();
    let mut bounds: Vec<usize> =
        cuts.iter().copied().filter(|cut| *cut < lines.len()).chain([0, lines.len()]).collect();
    bounds.sort_unstable();
    bounds.dedup();
    let mut options = ImportOptions::default();
    options.model = Some(ModelFile::new("model", MODEL));
    for part in bounds.windows(2) {
        let source = Source::from_reader("part", lines[part[0]..part[1]].concat().as_bytes()).unwrap();
        Archive::import(folder.join("a"), &[source], &options, &Progress::default()).unwrap();
    }
    Archive::open(folder.join("a"), &Progress::default()).unwrap()
}

/// Events are `None`, and otherwise each correlation in turn.
fn units() -> impl Iterator<Item = Option<&'static str>> {
    std::iter::once(None).chain(CORRELATIONS.map(Some))
}

fn twin_groups(unit: Option<&str>, events: &[Event]) -> Vec<Vec<usize>> {
    unit.map_or_else(
        || (0..events.len()).map(|index| vec![index]).collect(),
        |correlation| twin::instances(correlation, events),
    )
}

/// The hits of one unit in their order, each as the indexes of its events.
fn found_groups(archive: &Archive, unit: Option<&str>, mut search: Search) -> Vec<Vec<usize>> {
    match unit {
        Some(correlation) => search.correlations = vec![correlation.into()],
        None => search.ranks = vec![Rank::Event],
    }
    let results = archive.search(&search).unwrap();
    let index = |event: &eventcloud::Event| event.id.to_string().parse::<usize>().unwrap() - 1;
    let members = |hit: Hit| match hit {
        Hit::Event { event, .. } => vec![index(&event)],
        Hit::Instance(instance) => archive
            .instance_events(instance.id, 0, usize::MAX)
            .unwrap()
            .iter()
            .map(|member| index(&member.event))
            .collect(),
    };
    let groups: Vec<_> = results.hits(0, 1000).unwrap().into_iter().map(members).collect();
    assert_eq!(groups.len(), results.totals().sum());
    groups
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

fn members<'a>(group: &[usize], events: &'a [Event]) -> Vec<&'a Event> {
    group.iter().map(|&index| &events[index]).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(2006), failure_persistence: None, max_shrink_iters: 200, ..ProptestConfig::default() })]

    #[test]
    fn instances_and_metrics_equal_the_twin((events, cuts) in any_arrival()) {
        let folder = temporary_folder();
        let archive = import(folder.path(), &events, &cuts);
        for unit in units() {
            prop_assert_eq!(sorted(found_groups(&archive, unit, Search::new("*"))), sorted(twin_groups(unit, &events)), "{:?}", unit);
        }

        let mut search = Search::new("*");
        search.correlations = vec!["all".into()];
        let results = archive.search(&search).unwrap();
        for (hit, group) in results.hits(0, 1000).unwrap().into_iter().zip(found_groups(&archive, Some("all"), search)) {
            let (Hit::Instance(instance), group) = (hit, members(&group, &events)) else { unreachable!() };
            let last_beta = group.iter().rev().filter(|event| event.kind == 1).find_map(|event| event.n);
            let big = group.iter().filter(|event| event.n > Some(4)).count() as i64 + twin::total(&group).unwrap_or(0);
            let values: Vec<Value<'_>> = instance.metrics.into_iter().map(|(_, value)| value).collect();
            prop_assert_eq!(values, vec![twin::total(&group).into(), last_beta.into(), big.into()]);
            let minutes = || group.iter().filter_map(|event| event.minute);
            prop_assert_eq!((instance.start, instance.end), (minutes().min().map(time), minutes().max().map(time)));
        }
        let totals: Vec<i64> = twin::instances("all", &events).iter().filter_map(|group| twin::total(&members(group, &events))).collect();
        let overall = results.metrics()[0].overall;
        prop_assert_eq!((overall.count, overall.sum), (totals.len() as u64, Some(totals.iter().sum::<i64>() as f64)));
    }

    #[test]
    fn hits_equal_the_twin((events, cuts) in any_arrival(), searches in vec((any_query(), any_filters()), 8)) {
        let folder = temporary_folder();
        let archive = import(folder.path(), &events, &cuts);
        for (query, (kind, range, scope)) in searches {
            let mut search = Search::new(query.text());
            search.types = kind.iter().map(|&kind| TYPES[kind].to_owned()).collect();
            (search.from, search.to) = (range.map(|(from, _)| time(from)), range.map(|(_, to)| time(to)));
            search.within = scope.as_ref().map(|scope| Search::new(scope.text()).into());
            for unit in units() {
                let has_total = matches!(unit, Some("all" | "visit"));
                let is_hit = |group: &Vec<usize>| {
                    let group = members(group, &events);
                    query.holds(&group, has_total)
                        && scope.as_ref().is_none_or(|scope| scope.holds(&group, has_total))
                        && kind.is_none_or(|kind| group.iter().any(|event| event.kind == kind))
                        && range.is_none_or(|(from, to)| group.iter().filter_map(|event| event.minute).any(|minute| (from..to).contains(&minute)))
                };
                let expected = twin_groups(unit, &events).into_iter().filter(is_hit).collect();
                prop_assert_eq!(sorted(found_groups(&archive, unit, search.clone())), sorted(expected), "{} in {:?}", search.query, unit);
            }
        }
    }

    #[test]
    fn flows_equal_the_twin_and_lead_to_their_hits((events, cuts) in any_arrival()) {
        let folder = temporary_folder();
        let archive = import(folder.path(), &events, &cuts);
        let flow = archive.search(&Search::new("*")).unwrap().flow("either", &Default::default(), &Progress::default()).unwrap();
        let traces: Vec<Vec<&str>> = twin::instances("either", &events).iter().map(|group| group.iter().map(|&index| TYPES[events[index].kind]).collect()).collect();
        let hits = |refinement| {
            let mut search = Search::new("*");
            search.refinements.push(refinement);
            archive.search(&search).unwrap().total_in("either")
        };
        prop_assert_eq!(flow.variants.iter().map(|variant| variant.count as usize).sum::<usize>(), traces.len());
        for variant in &flow.variants {
            let count = traces.iter().filter(|trace| flow.names(variant).eq(trace.iter().copied())).count();
            prop_assert_eq!((variant.count as usize, hits(flow.hits_of_variant(variant))), (count, count));
        }
        prop_assert_eq!(flow.edges.iter().map(|edge| edge.count as usize).sum::<usize>(), traces.iter().map(|trace| trace.len() - 1).sum::<usize>());
        for edge in &flow.edges {
            let pair = [edge.from, edge.to].map(|node| flow.nodes[node].name.as_str());
            let counts = || traces.iter().map(|trace| trace.windows(2).filter(|run| *run == pair).count());
            prop_assert_eq!((edge.count as usize, hits(flow.hits_through(&[edge.from, edge.to]))), (counts().sum(), counts().filter(|count| *count > 0).count()));
        }
    }

    #[test]
    fn orders_equal_the_twin((events, cuts) in any_arrival(), words in vec(0..WORDS.len(), 1..3), last in 0..6_usize) {
        let folder = temporary_folder();
        let archive = import(folder.path(), &events, &cuts);
        let start = |group: &Vec<usize>| events[group[0]].minute;
        for unit in units() {
            let groups = twin_groups(unit, &events);
            let scores = twin::scores(&groups.iter().map(|group| members(group, &events)).collect::<Vec<_>>(), &words);
            let score = |group: &Vec<usize>| scores[groups.iter().position(|known| known == group).unwrap()];
            let query: Vec<_> = words.iter().map(|word| WORDS[*word]).collect();
            for pair in found_groups(&archive, unit, Search::new(query.join(" OR "))).windows(2) {
                prop_assert!(score(&pair[0]) > score(&pair[1]) - 1e-5, "{:?} in {:?}", pair, unit);
            }

            let mut latest = Search::new("*");
            latest.last = Some(last);
            let expected: Vec<_> = sorted(groups.iter().map(start).collect()).into_iter().rev().take(last).collect();
            prop_assert_eq!(found_groups(&archive, unit, latest).iter().map(start).collect::<Vec<_>>(), expected);
        }

        let mut by_total = Search::new("*");
        by_total.sort = Some("Total:desc".parse().unwrap());
        let totals: Vec<_> = found_groups(&archive, Some("visit"), by_total).iter().map(|group| twin::total(&members(group, &events))).collect();
        prop_assert!(totals.is_sorted_by(|a, b| a >= b), "{:?}", totals);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3, rng_seed: RngSeed::Fixed(2006), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    /// Pages hold 64 numbers in the tests, so these events fill several, and each import leaves some unchanged.
    #[test]
    fn indexes_of_many_pages_equal_the_twin(events in vec(any_event(600), 400), cuts in vec(1..400_usize, 6), late in 390..400_usize) {
        let folder = temporary_folder();
        let archive = import(folder.path(), &events, &[cuts, vec![late]].concat());
        for unit in units() {
            let groups = twin_groups(unit, &events);
            prop_assert_eq!(sorted(found_groups(&archive, unit, Search::new("*"))), sorted(groups.clone()), "{:?}", unit);
            let scores = twin::scores(&groups.iter().map(|group| members(group, &events)).collect::<Vec<_>>(), &[0]);
            let score = |group: &Vec<usize>| scores[groups.iter().position(|known| known == group).unwrap()];
            let found = found_groups(&archive, unit, Search::new(WORDS[0]));
            prop_assert!(found.windows(2).all(|pair| score(&pair[0]) > score(&pair[1]) - 1e-5), "{:?}", unit);

            let results = archive.search(&Search::new(WORDS[0])).unwrap();
            let holders = |test: &dyn Fn(&Event) -> bool| found.iter().filter(|group| members(group, &events).into_iter().any(test)).count() as u64;
            for facet in results.facets(unit, &Progress::default()).unwrap().into_iter().filter(|facet| ["type", "n"].contains(&facet.field.as_str())) {
                for (value, count) in facet.values {
                    prop_assert_eq!(count, holders(&|event| TYPES[event.kind] == value || event.n.is_some_and(|n| n.to_string() == value)));
                }
            }
            let activity = results.activity(unit, 8).unwrap();
            for (period, count) in activity.bounds.windows(2).zip(activity.counts) {
                prop_assert_eq!(count, holders(&|event| event.minute.is_some_and(|minute| (period[0]..period[1]).contains(&time(minute)))));
            }
        }
        let groups = twin::instances("all", &events);
        let totals: Vec<i64> = groups.iter().filter_map(|group| twin::total(&members(group, &events))).collect();
                let mut by_n = TableRequest::default();
        (by_n.correlation, by_n.by) = (Some("all".into()), vec!["n".into()]);
        let rows = archive.search(&Search::new("*")).unwrap().table(&by_n).unwrap().rows(0..usize::MAX).unwrap();
        let last_values: Vec<Value<'_>> = groups.iter().map(|group| group.iter().rev().find_map(|&index| events[index].n).into()).collect();
        prop_assert_eq!(rows.iter().filter_map(|row| row[1].as_number()).sum::<f64>(), groups.len() as f64);
        for row in rows {
            prop_assert_eq!(&row[1], &Value::from(last_values.iter().filter(|value| **value == row[0]).count() as i64));
        }
        let levels = archive.search(&Search::new("*")).unwrap().metrics();
        let overall = |name: &str| levels.iter().find(|levels| levels.correlation == "all" && levels.name == name).unwrap().overall;
        prop_assert_eq!((overall("Total").count, overall("Total").sum), (totals.len() as u64, Some(totals.iter().sum::<i64>() as f64)));
        prop_assert_eq!((overall("events").count, overall("events").max), (groups.len() as u64, groups.iter().map(Vec::len).max().map(|size| size as f64)));
    }
}
