//! Findings and comparisons.

#[path = "../../benches/findings/plant.rs"]
mod plant;

use eventcloud::{Archive, Error, Finding, FindingKind, FindingsRequest, Progress, Search};
use plant::{Cause, Process, Recipe};
use serde_json::{Value, json};

use crate::support::{ARCHIVE, Folder, assert_says, each, imported};

fn open(folder: &Folder) -> Archive {
    Archive::open(folder.path(ARCHIVE), &Progress::default()).unwrap()
}

fn findings(archive: &Archive, query: &str) -> Vec<Finding> {
    archive.search(&Search::new(query)).unwrap().findings(Some("case"), &Progress::default()).unwrap()
}

fn count(archive: &Archive, query: &str) -> u64 {
    archive.search(&Search::new(query)).unwrap().total_in("case") as u64
}

/// Smaller than the benchmark's, and so with a commoner cause.
fn planted(seed: u64, cause: Cause) -> (Process, Vec<plant::Case>, Folder) {
    let mut process = Process::new(Recipe { cases: 700, coverage: 0.1, base_rate: 0.14, ..Recipe::new(seed, cause) });
    let cases = process.cases();
    let folder = imported("log.csv", plant::csv(&cases), &["--key", "case"]);
    (process, cases, folder)
}

#[test]
fn a_cause_of_each_kind_is_named_and_its_search_gives_its_figures() {
    for (seed, cause) in (0..).zip(Cause::PLANTED) {
        let (process, cases, folder) = planted(seed, cause);
        let (archive, query) = (open(&folder), process.recipe.query());
        let found = findings(&archive, query);
        let labels = Vec::from_iter(found.iter().map(|finding| finding.refinement.to_string()));
        let named = found.iter().take(3).find(|finding| process.is_named_by(finding));
        let named = named.unwrap_or_else(|| panic!("{cause:?} is not among {labels:?}"));
        assert!(!found.iter().any(plant::is_decoy), "{cause:?}: {labels:?}");
        let planted_hits = cases.iter().filter(|case| case.has_cause && case.has_outcome).count() as u64;
        assert!(named.hits.abs_diff(planted_hits) * 4 <= planted_hits, "{cause:?}: {} of {planted_hits}", named.hits);
        for finding in &found {
            let mut narrowed = Search::new(query);
            narrowed.refinements.push(finding.refinement.clone());
            assert_eq!(archive.search(&narrowed).unwrap().total_in("case") as u64, finding.hits, "{}", finding.query);
            assert_eq!(count(&archive, &finding.query), finding.instances, "{}", finding.query);
        }
    }
}

#[test]
fn cases_drawn_by_lot_have_no_finding() {
    let (_, cases, folder) = planted(3, Cause::Nothing);
    let archive = open(&folder);
    let has_findings = |seed: &u64| {
        let mut random = fastrand::Rng::with_seed(*seed);
        let drawn = (0..cases.len()).filter(|_| random.u8(..6) == 0).map(|number| format!("case=C{number}"));
        !findings(&archive, &Vec::from_iter(drawn).join(" OR ")).is_empty()
    };
    assert!((0..20).filter(has_findings).count() <= 1);
}

/// Of 600 parcels, the 120 of Linz are late 3 times in 4 and the others once in 10. The North holds Linz and Wels.
/// A late one takes 3 days and some hours, and every second of those ends in a complaint.
pub fn parcels() -> Folder {
    let mut random = fastrand::Rng::with_seed(1);
    let mut order = Vec::from_iter(0..600);
    random.shuffle(&mut order);
    let parcel = |(place, number): (i64, usize)| {
        let (depot, rank) = (["Linz", "Wels", "Graz", "Bern", "Chur"][number % 5], number / 5);
        let is_late = if depot == "Linz" { rank % 4 > 0 } else { rank % 10 == 0 };
        let (region, status) = (if number % 5 < 2 { "North" } else { "South" }, if is_late { "late" } else { "ok" });
        let (start, hours) = (1_740_787_200 + place * 8760, random.i64(1..20) + if is_late { 72 } else { 0 });
        let [sent, received] = [start, start + hours * 3600].map(|time| jiff::Timestamp::from_second(time).unwrap());
        let complaint =
            if is_late && random.bool() { format!("P{number},Complain,{received},,,,\n") } else { String::new() };
        let cost = random.u32(10..20) + if depot == "Bern" { 30 } else { 0 };
        format!("P{number},Send,{sent},{depot},{region},,{cost}\nP{number},Receive,{received},,,{status},\n{complaint}")
    };
    let rows: String = (0..).zip(order).map(parcel).collect();
    imported("parcels.csv", format!("case,type,time,depot,region,status,cost\n{rows}"), &["--key", "case"])
}

#[test]
fn a_finding_is_a_sentence_and_a_shadow_a_restatement_and_a_consequence_are_none() {
    let folder = parcels();
    let found = folder.ask("findings", &["status=late"]);
    let released = ["field", "condition", "hits", "share", "share of the rest", "strength"];
    assert_eq!(found["columns"].as_array().unwrap()[..6], released);
    let [row] = &found["rows"].as_array().unwrap()[..] else { panic!("{found}") };
    assert_eq!(row.as_array().unwrap()[..4], [json!("depot"), json!("= Linz"), json!(90), json!(90.0 / 138.0)]);
    let sentence = "Of the 120 cases with depot Linz, 75% take 3d or more, against 10% of the others. At the others' rate, there would be 78 fewer.";
    assert_eq!([&row[11], &row[12], &row[13]], [sentence, "depot=Linz", "region = North"]);
    let text = folder.text(&["findings", ARCHIVE, "status=late"]);
    assert_says(&text, &[sentence, "saying the same again: duration, status", "following from it: Through Complain"]);
    for spelling in
        [&["late"][..], &["duration>2d"], &["NOT ok"], &["--where", "status = 'late'"], &["*", "--within", "late"]]
    {
        assert_eq!(folder.ask("findings", spelling), found, "{spelling:?}");
    }
}

#[test]
fn a_number_is_explained_by_its_means_and_not_by_what_it_is_made_of() {
    let folder = parcels();
    let rows = &folder.ask("findings", &["--metric", "cost * 2 as Price"])["rows"];
    assert_eq!(each(rows, "/1"), json!(["= Bern"]));
    let means = folder.ask("table", &["--by", "depot = 'Bern'", "--measure", "avg(cost * 2)"]);
    for (column, row) in [(15, 1), (16, 0)] {
        assert!((rows[0][column].as_f64().unwrap() - means["rows"][row][1].as_f64().unwrap()).abs() < 1e-9);
    }
    assert_says(rows[0][11].as_str().unwrap(), &["have Price", "Their mean Price is"]);
    for metric in ["duration", "status = 'late'"] {
        assert_eq!(folder.ask("findings", &["--metric", metric])["rows"][0][1], "= Linz", "{metric}");
    }
    assert_says(&folder.run(&["findings", ARCHIVE, "--metric", "depot"]).stderr, &["`depot` is no number"]);
    assert_says(&folder.run(&["findings", ARCHIVE, "--metric", "cots"]).stderr, &["Did you mean `cost`"]);
}

#[test]
fn the_rest_can_be_what_the_filters_leave() {
    let found = parcels().ask("findings", &["late", "--within", "North", "--among-filtered"]);
    assert_eq!([&found["rows"][0][8], &found["rows"][0][9]], [0.75, 0.1]);
    assert_eq!(found["rows"][0][3], 90.0 / 102.0);
}

#[test]
fn too_few_cases_get_a_plain_statement() {
    let folder = parcels();
    for (question, statement) in [
        (&["case=P7"][..], "Too few to say anything: 1 case is selected"),
        (&["nowhere"], "0 cases are selected"),
        (&["NOT case=P7"], "1 case is left to compare with"),
        (&["*"], "All cases are selected"),
        (&["case=P7", "--metric", "cost"], "cost is a number for 1 case"),
        (&["--metric", "count(Send)"], "is the same for all"),
    ] {
        assert_says(&folder.text(&[&["findings", ARCHIVE], question].concat()), &[statement]);
        assert_says(&folder.run(&[&["findings", ARCHIVE, "--json"], question].concat()).stderr, &[statement]);
    }
}

#[test]
fn findings_can_be_cancelled() {
    let (folder, progress) = (parcels(), Progress::default());
    let results = open(&folder).search(&Search::new("late")).unwrap();
    progress.cancel();
    assert!(matches!(results.explain(Some("case"), &FindingsRequest::default(), &progress), Err(Error::Cancelled)));
}

#[test]
fn awkward_names_and_values_stay_searchable() {
    for (name, value) in
        [("org:unit name", "say \"OR\" (x*)"), ("duration", "not"), ("-ü.1", "2025-01-01 x"), ("where", "007")]
    {
        let event = |number: usize| {
            let own = if number.is_multiple_of(4) { value.to_owned() } else { format!("v{}", number % 3) };
            let is_bad = number.is_multiple_of(4) != number.is_multiple_of(7);
            json!({"case": format!("C{number}"), "type": "A (b)", "time": "2025-01-01", name: own, "bad": is_bad})
                .to_string()
                + "\n"
        };
        let folder =
            imported("in.jsonl", (0..200).map(event).collect::<String>(), &["--key", "case", "--time-field", "time"]);
        let archive = open(&folder);
        let first = findings(&archive, "bad=true").remove(0);
        assert_eq!((first.condition, count(&archive, &first.query)), (format!("= {value}"), 50), "{}", first.query);
    }
}

#[test]
fn a_start_and_its_completion_are_no_repetition() {
    let case = |number: usize| {
        let (runs, is_bad) =
            (1 + usize::from(number.is_multiple_of(5)), number.is_multiple_of(5) != number.is_multiple_of(11));
        let run = |hour| {
            format!(
                "C{number},Check it,START,2025-01-01 {hour}:00,{is_bad}\nC{number},Check it,COMPLETE,2025-01-01 {hour}:30,\n"
            )
        };
        (10..10 + runs).map(run).collect::<String>()
    };
    let rows = format!("case,type,lifecycle:transition,time,bad\n{}", (0..200).map(case).collect::<String>());
    let folder = imported("in.csv", rows, &["--key", "case"]);
    let first = findings(&open(&folder), "bad=true").remove(0);
    assert_eq!((first.kind, first.instances), (FindingKind::Repeated, 40));
}

#[test]
fn a_search_can_hold_an_expression() {
    let folder = parcels();
    let archive = open(&folder);
    assert_eq!(count(&archive, "North NOT where(hours(duration) > 48 and depot != 'Wels')"), 150);
    let pasted = archive.search(&Search::new("where(nothing here")).unwrap();
    assert_says(&pasted.hints().join(" "), &["`where(` was searched as text"]);
}

fn metric<'a>(comparison: &'a Value, name: &str) -> &'a Value {
    comparison["metrics"].as_array().unwrap().iter().find(|metric| metric["name"] == name).unwrap()
}

/// Welch's first example in Wikipedia's article on his test has means 20.82 and 22.99, t = -2.46 and 24.99 degrees of freedom.
#[test]
fn a_difference_of_means_has_welchs_interval() {
    let a = [275, 210, 190, 236, 170, 179, 169, 201, 219, 226, 231, 196, 190, 217, 214];
    let b = [271, 220, 208, 234, 234, 235, 258, 220, 248, 202, 219, 221, 229, 205, 244];
    let case = |(number, seconds): (usize, &i32)| {
        let side = if number < 15 { "a" } else { "b" };
        format!(
            "C{number},Begin,2025-01-01 00:00:00,{side}\nC{number},End,2025-01-01 00:{:02}:{:02},\n",
            seconds / 60,
            seconds % 60
        )
    };
    let rows: String = a.iter().chain(&b).enumerate().map(case).collect();
    let folder = imported("in.csv", format!("case,type,time,side\n{rows}"), &["--key", "case"]);
    let comparison = folder.ask("compare", &["side=a", "side=b"]);
    let duration = metric(&comparison, "duration");
    let figures = ["/difference", "/interval/0", "/interval/1", "/a/median"]
        .map(|path| duration.pointer(path).unwrap().as_f64().unwrap());
    assert_eq!(figures.map(|figure| (figure * 100.0).round() / 100.0), [-21.67, -39.84, -3.49, 210.0]);
    let shares = duration["b"]["shares"].as_array().unwrap();
    assert!((shares.iter().filter_map(Value::as_f64).sum::<f64>() - 1.0).abs() < 1e-9);
}

#[test]
fn two_selections_are_told_apart_by_figures_paths_and_findings() {
    let folder = parcels();
    let comparison = folder.ask("compare", &["depot=Bern", "depot=Linz", "--in", "case"]);
    assert_eq!([&comparison["a"]["instances"], &comparison["b"]["instances"]], [120, 120]);
    assert!(metric(&comparison, "duration")["interval"][1].as_f64().unwrap() < 0.0);
    let complaints = count(&open(&folder), "Linz type=Complain");
    assert_eq!(
        [&comparison["edges"][0]["to"], &comparison["edges"][0]["b"]["instances"]],
        [&json!("Complain"), &json!(complaints)]
    );
    assert_says(&each(&comparison["findings"], "/sentence").to_string(), &["of the cases"]);

    let months = folder.ask("compare", &["--months"]);
    assert_eq!([&months["a"]["name"], &months["b"]["name"]], ["April 2025", "March 2025"]);
    assert_eq!((&months["b"]["instances"], &months["findings"]), (&json!(306), &json!([])));
    let rest = folder.ask("compare", &["late"]);
    assert_eq!(
        [&rest["b"]["instances"], &rest["findings"][0]["condition"], &rest["findings"][0]["more_in"]],
        [&json!(462), &json!("= Linz"), &json!("a")]
    );
    assert_says(&folder.text(&["compare", ARCHIVE, "North", "late"]), &["102 of the cases are on both sides"]);
    assert_says(&folder.text(&["compare", ARCHIVE, "late", "nowhere"]), &["Too few to say anything: 0 cases are in B"]);
    assert_says(&folder.text(&["compare", ARCHIVE, "late", "NOT ok"]), &["A and B are the same cases"]);
}

#[test]
fn a_condition_that_explains_it_alone_goes_before_the_pair_that_refines_it() {
    let row = |job: usize| {
        let (has_failed, turn) = (job.is_multiple_of(3), job / 3);
        let version = if turn.is_multiple_of(10) == has_failed { "v1" } else { "v2" };
        let pool = if turn % 20 == 1 || (!has_failed && turn % 20 < 11) { "old" } else { "new" };
        format!("2024-01-01,J{job},{},{version},{pool}\n", if has_failed { "failed" } else { "ok" })
    };
    let rows = format!("time,job,status,version,pool\n{}", (0..600).map(row).collect::<String>());
    let found = crate::support::imported("jobs.csv", rows, &["--key", "job"]).ask("findings", &["status=failed"]);
    assert_eq!([&found["rows"][0][0], &found["rows"][0][1]], ["version", "= v2"]);
}

#[test]
fn an_outcome_that_is_a_step_sets_aside_no_time_or_resource_of_the_other_steps() {
    let case = |number: usize| {
        let (day, clerk) =
            (1 + number % 28, if number.is_multiple_of(11) { "Uma".into() } else { format!("C{}", number % 5) });
        let is_escalated = (day % 7 == 0 || clerk == "Uma") && !number.is_multiple_of(3) || number.is_multiple_of(23);
        let steps = [("Open", "Desk"), ("Check", &clerk), ("Close", "Desk"), ("Escalate", "Boss")];
        let row = |(hour, (step, who))| format!("2025-02-{day:02} 1{hour}:00,{step},K{number},{who}\n");
        steps.into_iter().take(3 + usize::from(is_escalated)).enumerate().map(row).collect::<String>()
    };
    let rows = format!("time,type,case,resource\n{}", (0..2000).map(case).collect::<String>());
    let found = crate::support::imported("a.csv", rows, &["--key", "case"]).ask("findings", &["type=Escalate"]);
    crate::support::assert_says(&found["rows"].to_string(), &["Friday", "Uma"]);
}

#[test]
fn the_bar_of_a_finding_shows_the_rate_of_its_sentence_although_a_sample_was_mined() {
    // With this seed, the sample's estimate rounds to another percentage.
    let (mut random, mut text) = (fastrand::Rng::with_seed(1), String::from("type,region,supplier,state\n"));
    let (mut both, mut late) = (0_u32, 0_u32);
    for _ in 0..50_000 {
        let (region, supplier) = (["West", "East", "North", "South"][random.usize(..4)], random.u8(..12));
        let is_both = region == "West" && supplier == 0;
        let is_late = random.f64() < if is_both { 0.6 } else { 0.02 };
        (both, late) = (both + u32::from(is_both), late + u32::from(is_both && is_late));
        text += &format!("A,{region},S{supplier},{}\n", if is_late { "late" } else { "fine" });
    }
    let folder = imported("a.csv", text, &[]);
    folder.text(&["findings", ARCHIVE, "state=late", "--add-to", "Late"]);
    folder.text(&["report", ARCHIVE, "Late", "-o", "page.html"]);
    let rate = (f64::from(late) * 100.0 / f64::from(both)).round();
    assert_says(&folder.read("page.html"), &["a sample of", &format!(">{rate}%</text>"), ">West only</text>"]);
}
