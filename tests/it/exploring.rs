//! Flows, findings, facets, chains, dots, completion and favoured hits.

use eventcloud::{Archive, DotsRequest, Progress, Search, Viewport};
use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, each, imported, sample};

fn open(folder: &Folder) -> Archive {
    Archive::open(folder.path(ARCHIVE), &Progress::default()).unwrap()
}

fn work_log() -> Folder {
    let rows = "case,type,lifecycle:transition,who,time\n\
        1,Call,SCHEDULE,,2024-01-01 09:00\n1,Call,START,Ann,2024-01-01 10:00\n1,Offer,COMPLETE,Bob,2024-01-01 10:10\n1,Call,COMPLETE,Ann,2024-01-01 10:30\n\
        1,Close,COMPLETE,Ann,2024-01-01 12:00\n2,Call,START,Bob,2024-01-02 10:00\n2,Call,COMPLETE,Bob,2024-01-02 10:10\n2,Close,COMPLETE,Ann,2024-01-02 11:10\n";
    imported("log.csv", rows, &["--key", "case"])
}

#[test]
fn steps_are_types_attributes_or_paired_transitions() {
    let folder = work_log();
    let variants = |options: &[&str]| each(&folder.ask("flow", options)["variants"], "/types");
    assert_eq!(variants(&[]), json!([["Call", "Call", "Close"], ["Call", "Call", "Offer", "Call", "Close"]]));
    assert_eq!(variants(&["--step", "who"]), json!([["Ann", "Bob", "Ann", "Ann"], ["Bob", "Bob", "Ann"]]));
    assert_eq!(variants(&["--lifecycle", "complete"]), json!([["Call", "Close"], ["Offer", "Call", "Close"]]));

    let paired = folder.ask("flow", &["--lifecycle", "pair"]);
    assert_eq!(
        paired["nodes"][0],
        json!({"name": "Call", "count": 2, "instances": 2, "starts": 2, "ends": 0, "median_seconds": 1200.0,
            "work_median_seconds": 1200.0, "work_mean_seconds": 1200.0, "work_total_seconds": 2400.0, "repeats": 0})
    );
    assert_eq!(
        [each(&paired["edges"], "/to"), each(&paired["edges"], "/median_seconds")],
        [json!(["Close", "Offer", "Close"]), json!([3600.0, 0.0, 6600.0])]
    );
    assert_says(&folder.error(&["flow", ARCHIVE, "--lifecycle", "compleet"]), &["Did you mean `COMPLETE`?"]);
}

#[test]
fn every_step_of_an_outline_is_reached_from_a_start() {
    let mut random = fastrand::Rng::with_seed(3);
    let rows: String =
        (0..600).map(|event| format!("2024-01-01,{},T{}\n", event / 6, (event % 6) * 5 + random.u32(..5))).collect();
    let folder = imported("in.csv", format!("time,case,type\n{rows}"), &["--key", "case"]);
    let flow = open(&folder)
        .search(&Search::new("*"))
        .unwrap()
        .flow("case", &Default::default(), &Progress::default())
        .unwrap();
    for (detail, nodes) in [(0.0, 8), (0.25, 19), (1.0, 30)] {
        let outline = flow.outline(detail);
        let mut reached = outline.starts.clone();
        for edge in outline.edges.iter().cycle().take(outline.edges.len() * 6).map(|&edge| &flow.edges[edge]) {
            reached.extend((reached.contains(&edge.from) && !reached.contains(&edge.to)).then_some(edge.to));
        }
        assert_eq!((outline.nodes.len(), reached.len()), (nodes, nodes));
    }
    assert_eq!(flow.outline(1.0).edges.len(), flow.edges.len());
}

#[test]
fn transit_and_rome_stand_out_about_the_thefts() {
    let found = sample()
        .ask("findings", &["London Loss>0", "--in", "AllOrderInformation", "--from", "2006-10", "--to", "2006-12"]);
    let rows = found["rows"].as_array().unwrap();
    let names: Vec<String> =
        rows.iter().map(|row| format!("{} {}", row[0].as_str().unwrap(), row[1].as_str().unwrap())).collect();
    assert_says(&names[..3].join("|"), &["Transit", "Rome"]);
    assert!(
        names.iter().all(|name| !name.contains("London") && !name.starts_with("Loss") && !name.contains("Id")),
        "{names:?}"
    );
}

#[test]
fn chance_rare_values_and_ids_are_no_findings_but_a_planted_cause_is() {
    let mut random = fastrand::Rng::with_seed(6);
    let row = |id: u32| {
        let (is_drawn, is_slow) = (random.u32(..20) == 0, random.u32(..20) == 0);
        let host = if is_slow && random.bool() { 3 } else { random.u32(..12) };
        format!(
            "2024-01-01,{id},h{host},u{},{},{}\n",
            random.u32(..300),
            if is_drawn { "drawn" } else { "" },
            if is_slow { "slow" } else { "" }
        )
    };
    let folder = imported(
        "in.csv",
        format!("time,id,host,user,lot,speed\n{}", (0..3000).map(row).collect::<String>()),
        &["--key", "id"],
    );
    for query in ["drawn", "id=17", "id<4", "*"] {
        assert_eq!(folder.ask("findings", &[query])["rows"], json!([]), "{query}");
    }
    for options in [&["slow"][..], &["slow", "--rank", "1"]] {
        assert_eq!(each(&folder.ask("findings", options)["rows"], "/1"), json!(["= h3"]));
    }
}

#[test]
fn facets_findings_and_periods_count_what_their_filters_keep() {
    let folder = sample();
    let (archive, bridge, mut search) = (open(&folder), "AllOrderInformation", Search::new("FAILED"));
    search.correlations = vec![bridge.into()];
    let results = archive.search(&search).unwrap();
    let total = |change: &dyn Fn(&mut Search)| {
        let mut search = search.clone();
        change(&mut search);
        archive.search(&search).unwrap().total_in(bridge) as u64
    };
    let (facets, findings) = (
        results.facets(Some(bridge), &Progress::default()).unwrap(),
        results.findings(Some(bridge), &Progress::default()).unwrap(),
    );
    assert!(facets.len() > 5 && !findings.is_empty() && facets.iter().all(|facet| facet.field != "OrderId"));
    for (facet, (value, count)) in facets.iter().map(|facet| (facet, &facet.values[0])) {
        let refinement = eventcloud::Refinement::value(&facet.field, value);
        assert_eq!(total(&|search| search.refinements.push(refinement.clone())), *count, "{refinement}");
        assert_eq!(total(&|search| search.refinements.push(refinement.clone().negated())), total(&|_| {}) - count);
    }
    for finding in findings {
        assert_eq!(
            total(&|search| search.refinements.push(finding.refinement.clone())),
            finding.hits,
            "{}",
            finding.refinement
        );
    }
    let activity = results.activity(Some(bridge), 14).unwrap();
    assert!(activity.counts.len() >= 12);
    for (period, count) in activity.bounds.windows(2).zip(activity.counts) {
        assert_eq!(total(&|search| (search.from, search.to) = (Some(period[0]), Some(period[1]))), count);
    }
}

#[test]
fn a_chain_prefers_the_case_to_a_hub_and_neighbours_pass_over_filters() {
    let rows = "time,a,b,truck\n2024-01-03,1,,T\n2024-01-01,1,5,T\n2024-01-02,,5,T\n2024-01-02,2,,T\n2024-01-05,3,,\n";
    let folder = imported("in.csv", rows, &["--key", "a", "--key", "b", "--key", "truck"]);
    let model = folder.text(&["model", ARCHIVE]) + "[[bridge]]\nname = 'case'\nsets = ['a', 'b']\n";
    folder.write("m.toml", model).ask("model", &["--apply", "m.toml"]);
    let chain = |to: &str| each(&folder.ask("show", &["1", "--why", to])["chain"], "/key");
    assert_eq!([chain("3"), chain("4"), chain("5")], [json!(["1", "5"]), json!(["T"]), json!([])]);
    assert_eq!(each(&folder.ask("show", &["4", "--neighbours", "1"])["events"], "/id"), json!(["3", "4", "1"]));
}

#[test]
fn dots_open_on_the_bulk_crowd_into_a_density_and_part_again_by_the_microsecond() {
    let rows: String =
        (0..7000).map(|micros| format!("2025-01-01T00:00:00.{:06}Z,{}\n", micros * 100, micros % 7)).collect();
    let folder = imported("in.csv", format!("time,case\n{rows}2070-01-01T00:00:00Z,1\n?,1\n"), &["--key", "case"]);
    let mut request = DotsRequest::default();
    request.correlation = Some("case".into());
    let dots = open(&folder).search(&Search::new("*")).unwrap().dots(&request).unwrap();
    assert_eq!((dots.seconds, dots.row_count(), dots.untimed), ((0.0, 0.6999), 7, 1));
    let viewport = |seconds| Viewport { seconds, rows: (0.0, 7.0), size: [400.0, 300.0] };
    let whole = dots.picture(&viewport(dots.seconds), None);
    assert_eq!((whole.dots.len(), whole.density.iter().map(|(count, _)| count).sum::<u32>()), (0, 7000));
    let near = dots.tunnel(&viewport((0.000_05, 0.000_95)), dots.instance_at(1));
    assert_eq!(
        (near.dots.len(), near.selected_path.len(), near.dots[8].time.micros() - near.dots[0].time.micros()),
        (9, 2, 800)
    );
}

#[test]
fn completions_count_and_quote() {
    let archive = open(&imported(
        "in.csv",
        "type,time,Sent by,org:unit\nER Triage,2024-01-01,Jane Smith,a\nER Triage,2024-01-01,Jane Smith,b\nExit,2024-01-01,Jan,b\n",
        &[],
    ));
    let complete = |query: &str| {
        let found = archive.complete_query(query, query.len()).unwrap();
        found
            .offers
            .into_iter()
            .map(|offer| format!("{}{} {}", &query[..found.replaces.start], offer.text, offer.count.unwrap_or(0)))
            .collect::<Vec<_>>()
    };
    assert_eq!(complete("x (-sen"), ["x (-`Sent by`= 3"]);
    assert_eq!(complete("`Sent by`=j"), ["`Sent by`=\"Jane Smith\" 2", "`Sent by`=Jan 1"]);
    assert_eq!(complete("org:unit!="), ["org:unit!=b 2", "org:unit!=a 1"]);
    assert_eq!(complete("Smi"), ["Smith 2"]);
    assert_eq!(complete("type=er"), ["type=\"ER Triage\" 2"]);
    let offers = |text: &str| {
        archive
            .complete_expression(None, text, text.len())
            .unwrap()
            .offers
            .into_iter()
            .map(|offer| offer.text)
            .collect::<Vec<_>>()
    };
    assert_eq!([offers("1 + percenti"), offers("Exit.s")], [["percentile("], ["`Sent by`"]]);
}

#[test]
fn no_hits_bring_a_did_you_mean_and_favours_shift_the_order() {
    let folder = imported(
        "in.csv",
        "type,time,city,note\nOld,2020-01-01,Vienna,Vienna\nMid,2022-01-01,Vienna,x\nNew,2024-01-01,Vienna,x y\n",
        &[],
    );
    assert_says(&folder.run(&["search", ARCHIVE, "citty=Viena"]).stderr, &["Did you mean `city=Vienna`?"]);
    let order = |options: &[&str]| each(&folder.ask("search", &[&["Vienna"], options].concat())["hits"], "/type");
    assert_eq!(order(&[]), json!(["Old", "Mid", "New"]));
    assert_eq!(order(&["--favour-recent"]), json!(["New", "Mid", "Old"]));
    assert_eq!(order(&["--favour-type", "Mid"]), json!(["Mid", "Old", "New"]));
}

#[test]
fn what_the_scope_asks_for_is_no_finding() {
    let findings = sample().ask("findings", &["NOT OK", "--within", "Mechatronic", "--in", "AllOrderInformation"]);
    let conditions = each(&findings["rows"], "/1").to_string();
    assert!(!conditions.contains("FAILED") && !conditions.contains("Mechatronic"), "{conditions}");
}
