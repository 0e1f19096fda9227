//! Waiting and working, calendars, maps, and the tables of a process.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use eventcloud::{Archive, Flow, MapDetail, MapFigure, MapPart, ProcessMap, Progress, Search, StepRule};
use serde_json::{Value, json};

use crate::support::{ARCHIVE, Folder, assert_says, each, imported};

const HOUR: f64 = 3600.0;
const OFFICE: &str = r#"
[[correlation]]
name = "case"
keys = { "*" = "case" }

[[calendar]]
name = "Office"
zone = "Europe/Vienna"
hours = { mon-thu = "08:00-17:00", fri = ["08:00-12:00", "13:00-15:00"] }
holidays = ["2025-12-25", "2025-12-26"]

[[calendar]]
name = "Always"
hours = { mon-sun = "00:00-24:00" }
"#;

/// Order 3 is still open, and order 2 is packed twice.
pub fn orders() -> Folder {
    let rows = "case,type,clerk,start,end\n\
        1,Take,Ann,2025-03-03 08:00,2025-03-03 09:00\n1,Pack,Bob,2025-03-03 12:00,2025-03-03 14:00\n1,Ship,Bob,2025-03-04 14:00,\n\
        2,Take,Ann,2025-03-04 08:00,2025-03-04 08:30\n2,Pack,Bob,2025-03-04 09:30,2025-03-04 10:00\n\
        2,Pack,Cem,2025-03-04 11:00,2025-03-04 12:00\n2,Ship,Bob,2025-03-06 12:00,\n\
        3,Take,Ann,2025-03-05 08:00,2025-03-05 09:00\n";
    imported("orders.csv", rows, &["--key", "case"])
}

fn with_calendars(rows: &str) -> Folder {
    let folder = Folder::new();
    folder.write("model.toml", OFFICE).import("log.csv", rows, &["--model", "model.toml"]);
    folder
}

fn columns(folder: &Folder, expressions: &[&str]) -> Value {
    let options = expressions.iter().flat_map(|expression| ["--column", expression]);
    folder.ask("table", &Vec::from_iter(["--in", "case", "--sort", "start"].into_iter().chain(options)))["rows"].clone()
}

fn rows(folder: &Folder, options: &[&str]) -> Value {
    folder.ask("flow", &[&["--table"], options].concat())["rows"].clone()
}

fn flow_of(archive: &Archive) -> Arc<Flow> {
    archive.search(&Search::new("*")).unwrap().flow("case", &StepRule::usual(), &Progress::default()).unwrap().into()
}

#[test]
fn a_wait_runs_from_an_end_to_the_next_start() {
    let flow = orders().ask("flow", &[]);
    assert_eq!(
        flow["edges"][1],
        json!({"from": "Take", "to": "Pack", "count": 2, "instances": 2, "median_seconds": 2.75 * HOUR,
            "wait_median_seconds": 2.0 * HOUR, "wait_mean_seconds": 2.0 * HOUR, "wait_total_seconds": 4.0 * HOUR})
    );
    let figures =
        ["/name", "/work_median_seconds", "/work_total_seconds", "/repeats"].map(|name| each(&flow["nodes"], name));
    assert_eq!(
        json!(figures),
        json!([["Pack", "Take", "Ship"], [HOUR, HOUR, 0.0], [3.5 * HOUR, 2.5 * HOUR, 0.0], [1, 0, 0]])
    );
    assert_eq!(flow["notes"], json!([]));
}

#[test]
fn the_figures_of_a_case_are_expressions() {
    let folder = orders();
    assert_eq!(
        columns(
            &folder,
            &["hours(work_time())", "hours(wait_time())", "hours(wait(Take, Ship))", "rework()", "variant()"]
        ),
        json!([
            [3.0, 27.0, 29.0, 0, "Take → Pack → Ship"],
            [2.0, 50.0, 51.5, 1, "Take → Pack → Pack → Ship"],
            [1.0, 0.0, null, 0, "Take"]
        ])
    );
    let share =
        folder.text(&["table", ARCHIVE, "--in", "case", "--measure", "percent(sum(work_time()) / sum(elapsed))"]);
    assert_says(&share, &[" 7%"]);
    assert_says(&folder.error(&["table", ARCHIVE, "--in", "case", "--measure", "wait_time()"]), &["avg(wait_time())"]);
}

#[test]
fn a_metric_of_steps_follows_new_events_and_a_changed_calendar() {
    let folder = with_calendars("case,type,time\n1,Ask,2025-03-03T07:00Z\n1,Answer,2025-03-04T07:00Z\n");
    let model =
        format!("{OFFICE}[[metric]]\nname = 'Office'\non = 'case'\nvalue = 'hours(business(start, end)) + rework()'\n");
    folder.write("model.toml", &model).ask("model", &["--apply", "model.toml"]);
    assert_eq!(columns(&folder, &["Office"]), json!([[9.0]]));
    folder.import("more.csv", "case,type,time\n1,Ask,2025-03-04T08:00Z\n", &[]);
    assert_eq!(columns(&folder, &["Office"]), json!([[11.0]]));
    folder.write("model.toml", model.replace("08:00-17:00", "08:00-16:00")).ask("model", &["--apply", "model.toml"]);
    assert_eq!(columns(&folder, &["Office"]), json!([[10.0]]));
}

#[test]
fn working_hours_skip_nights_holidays_and_the_change_of_the_clocks() {
    // From Friday at 11 to Monday at 9 in Vienna, with summer time beginning between; and over Christmas.
    let folder = with_calendars(
        "case,type,time\n1,Ask,2025-03-28T10:00Z\n1,Answer,2025-03-31T07:00Z\n2,Ask,2025-12-24T15:00Z\n2,Answer,2025-12-29T08:00Z\n",
    );
    assert_eq!(
        columns(&folder, &["hours(business(start, end))", "hours(business(start, end, 'Always'))"]),
        json!([[4.0, 69.0], [2.0, 113.0]])
    );
    assert_eq!(folder.ask("flow", &["--calendar", "office"])["edges"][0]["wait_total_seconds"], 6.0 * HOUR);
    assert_says(&folder.error(&["flow", ARCHIVE, "--calendar", "Ofice"]), &["Did you mean `Office`?"]);
    assert_says(&orders().error(&["flow", ARCHIVE, "--calendar", "Office"]), &["no calendar", "[[calendar]]"]);
    folder.write("bad.toml", "[[calendar]]\nname = 'Never'\nhours = {}\n");
    assert_says(&folder.error(&["model", ARCHIVE, "--apply", "bad.toml"]), &["line 2", "no working hours"]);
    let weekend = with_calendars("case,type,time\n1,Ask,2025-03-01T10:00Z\n1,Answer,2025-03-02T10:00Z\n");
    assert_says(&weekend.run(&["flow", ARCHIVE, "--calendar", "Office"]).stderr, &["None of this time falls within"]);
}

#[test]
fn irregular_times_are_stated_and_never_give_a_negative_wait() {
    let rows = "case,type,lifecycle,start,end\n\
        1,Long,,2025-03-03 08:00,2025-03-03 12:00\n1,Inside,,2025-03-03 09:00,2025-03-03 10:00\n\
        1,Reversed,,2025-03-03 13:00,2025-03-03 11:00\n1,Begun,start,2025-03-03 14:00,\n1,Last,complete,2025-03-03 16:00,\n";
    let folder = imported("log.csv", rows, &["--key", "case", "--time-field", "start"]);
    let flow = folder.ask("flow", &["--lifecycle", "pair"]);
    assert_eq!(each(&flow["edges"], "/from"), json!(["Begun", "Inside", "Long", "Reversed"]));
    assert_eq!(each(&flow["edges"], "/wait_total_seconds"), json!([2.0 * HOUR, 3.0 * HOUR, 0.0, HOUR]));
    assert_says(
        &flow["notes"].to_string(),
        &[
            "1 step with an end before the start",
            "1 step started and never completed",
            "1 step begun before the previous",
        ],
    );
    assert_eq!(columns(&folder, &["hours(work_time())", "hours(wait_time())"]), json!([[4.0, 4.0]]));
}

#[test]
fn tables_tell_who_hands_over_and_what_is_still_open() {
    let folder = orders();
    assert_eq!(each(&rows(&folder, &["resources"]), "/0"), json!(["Bob", "Ann", "Cem"]));
    let handovers = rows(&folder, &["handovers", "--sort", "total wait:desc"]);
    assert_eq!(
        json!(["/0", "/1", "/2"].map(|column| each(&handovers, column))),
        json!([["Cem", "Ann", "Bob"], ["Bob", "Bob", "Cem"], [1, 2, 1]])
    );
    assert_eq!(rows(&folder, &["open"]), json!([["3", "Take", 27.0 * HOUR, 28.0 * HOUR, "2025-03-05T08:00:00Z"]]));
    assert_eq!(each(&rows(&folder, &["open", "--end", "Take"]), "/0"), json!(["1", "2"]));
    let backlog = rows(&folder, &["backlog"]);
    let mut open = each(&backlog, "/4").as_array().unwrap().clone();
    open.dedup();
    assert_eq!(json!(open), json!([1, 2, 1, 2, 1]));

    folder.text(&["flow", ARCHIVE, "--table", "variants", "-o", "variants.csv"]);
    assert_says(&folder.read("variants.csv"), &["Take → Pack → Pack → Ship"]);
    assert_says(&folder.error(&["flow", ARCHIVE, "--table", "open", "--end", "Shipp"]), &["Did you mean `Ship`?"]);
    assert_says(&folder.error(&["flow", ARCHIVE, "--table", "steps", "--sort", "Time"]), &["Did you mean `Times`?"]);
}

#[test]
fn steps_that_are_recorded_together_close_a_case_in_any_order() {
    let ends = [["Paid", "Filed"], ["Filed", "Paid"], ["Filed", "Thanked"], ["Paid", "Filed"]];
    let case = |(case, [first, second]): (usize, [&str; 2])| {
        let day = format!("2025-03-0{}", case + 1);
        format!(
            "{case},Sent,{day} 08:00:00\n{case},Checked,{day} 17:00:00\n{case},{first},{day} 17:00:00\n{case},{second},{day} 17:00:00.002\n"
        )
    };
    let closed: String = ends.into_iter().enumerate().map(case).collect();
    let log = format!("case,type,time\n{closed}late,Sent,2025-03-05 08:00:00\nlate,Checked,2025-03-05 17:00:00\n");
    let folder = imported("log.csv", log, &["--key", "case"]);
    assert_eq!(each(&rows(&folder, &["open"]), "/0"), json!(["late"]));
    assert_eq!(each(&rows(&folder, &["open", "--end", "Filed"]), "/0"), json!(["late"]));
}

#[test]
fn a_map_is_drawn_with_names_as_text_and_joins_a_report() {
    let folder = imported(
        "log.csv",
        "case,type,time\n1,<b>&Ask,2025-03-03 08:00\n1,Answer,2025-03-03 09:30\n",
        &["--key", "case"],
    );
    folder.text(&["flow", ARCHIVE, "-o", "map.svg", "--figure", "median", "--add-to", "Weekly"]);
    assert_says(&folder.read("map.svg"), &["&lt;b&gt;&amp;Ask", ">1h 30m<", "Nothing is left out"]);
    folder.text(&["flow", ARCHIVE, "-o", "map.png"]);
    assert!(std::fs::read(folder.path("map.png")).unwrap().starts_with(b"\x89PNG"));
    assert_eq!(folder.run(&["flow", ARCHIVE, "-o", "map.csv"]).status, 2);
    assert_says(&folder.error(&["flow", ARCHIVE, "nowhere", "-o", "none.svg"]), &["nothing to map"]);

    folder.text(&["flow", ARCHIVE, "--table", "backlog", "--add-to", "Weekly"]);
    folder.text(&["report", ARCHIVE, "Weekly", "-o", "weekly.html"]);
    let page = folder.read("weekly.html");
    assert_says(&page, &["100% of all waiting is from &lt;b&gt;&amp;Ask to Answer", "Backlog of cases"]);
    assert_eq!(page.matches("<svg").count(), 2);
}

/// A type, and its start and end in minutes.
type Step = (usize, i64, i64);

/// Cases that mostly move forwards through some types, with overlaps and with ends before starts.
fn random_cases(random: &mut fastrand::Rng) -> Vec<Vec<Step>> {
    let types = random.usize(1..30);
    let case = |random: &mut fastrand::Rng| {
        let (mut kind, mut start) = (random.usize(..types.min(3)), random.i64(0..500));
        let mut step = |random: &mut fastrand::Rng| {
            (kind, start) = ((kind + random.usize(..4)) % types, start + random.i64(1..40));
            (kind, start, start + random.i64(-5..30))
        };
        (0..random.usize(1..12)).map(|_| step(random)).collect()
    };
    (0..random.usize(1..60)).map(|_| case(random)).collect()
}

fn folder_of(cases: &[Vec<Step>]) -> Folder {
    let time = |minute: i64| jiff::Timestamp::from_second(1_700_000_000 + minute * 60).unwrap();
    let row = |case: usize, &(kind, start, end): &Step| format!("{case},T{kind},{},{}\n", time(start), time(end));
    let rows: String =
        cases.iter().enumerate().flat_map(|(case, steps)| steps.iter().map(move |step| row(case, step))).collect();
    imported("log.csv", format!("case,type,start,end\n{rows}"), &["--key", "case"])
}

#[test]
fn waits_and_work_equal_those_counted_minute_by_minute() {
    for seed in 0..6 {
        let cases = random_cases(&mut fastrand::Rng::with_seed(seed));
        let folder = folder_of(&cases);
        let mut waits: BTreeMap<[String; 2], f64> = BTreeMap::new();
        for pair in cases.iter().flat_map(|steps| steps.windows(2)) {
            let ((from, start, end), (to, next, _)) = (pair[0], pair[1]);
            let minutes = (start..next).filter(|minute| *minute >= end).count();
            *waits.entry([from, to].map(|kind| format!("T{kind}"))).or_default() += minutes as f64 * 60.0;
        }
        let flow = flow_of(&Archive::open(folder.path(ARCHIVE), &Progress::default()).unwrap());
        let own = flow.edges.iter().map(|edge| {
            ([edge.from, edge.to].map(|node| flow.nodes[node].name.clone()), edge.wait_total_seconds.unwrap())
        });
        assert_eq!(own.collect::<BTreeMap<_, _>>(), waits, "seed {seed}");

        for row in columns(&folder, &["case", "work_time()", "wait_time()"]).as_array().unwrap() {
            let steps = &cases[row[0].as_u64().unwrap() as usize];
            let minutes = steps[0].1..steps.iter().map(|(_, start, end)| *start.max(end)).max().unwrap();
            let (busy, idle): (Vec<i64>, Vec<i64>) =
                minutes.partition(|minute| steps.iter().any(|(_, start, end)| (start..end).contains(&minute)));
            assert_eq!(
                [&row[1], &row[2]],
                [busy, idle].map(|own| json!(own.len() as f64 * 60.0)).each_ref(),
                "seed {seed}"
            );
        }
    }
}

/// The steps that the map's lines lead to from its start, or back from its end.
fn reached(map: &ProcessMap, flow: &Flow, side: usize) -> BTreeSet<usize> {
    let lines: Vec<_> =
        map.parts().filter(|part| !matches!(part, MapPart::Step(_))).map(|part| part.steps(flow)).collect();
    let mut reached = BTreeSet::new();
    for line in lines.iter().cycle().take(lines.len() * flow.nodes.len()) {
        reached.extend(line[1 - side].filter(|_| line[side].is_none_or(|known| reached.contains(&known))));
    }
    reached
}

#[test]
fn a_map_is_connected_at_any_setting_and_its_parts_lead_to_their_cases() {
    for seed in 0..8 {
        let folder = folder_of(&random_cases(&mut fastrand::Rng::with_seed(seed)));
        let archive = Archive::open(folder.path(ARCHIVE), &Progress::default()).unwrap();
        let flow = flow_of(&archive);
        let map = |steps, paths| {
            ProcessMap::new(flow.clone(), MapFigure::Median, MapDetail { steps, paths }, [900.0, 600.0]).unwrap()
        };
        for (steps, paths) in [(0, 0), (0, 100), (35, 20), (70, 0), (100, 0), (100, 100)] {
            let map = map(Some(steps), Some(paths));
            let shown: BTreeSet<usize> =
                map.parts().filter_map(|part| if let MapPart::Step(node) = part { Some(node) } else { None }).collect();
            assert_eq!(
                [0, 1].map(|side| reached(&map, &flow, side)),
                [shown.clone(), shown],
                "seed {seed} at {steps}, {paths}"
            );
            assert!(!map.to_svg("").contains("NaN"));
            assert!((steps, paths) != (100, 100) || map.extent().ends_with("Nothing is left out"), "{}", map.extent());
        }

        let opening = map(None, None);
        let has_the_largest = |figure: &dyn Fn(MapPart) -> f64, all: Vec<MapPart>| {
            opening.parts().map(figure).fold(0.0, f64::max) == all.into_iter().map(figure).fold(0.0, f64::max)
        };
        let wait =
            |part| if let MapPart::Path(edge) = part { flow.edges[edge].wait_total_seconds.unwrap() } else { 0.0 };
        let ends = |part| if let MapPart::End(node) = part { flow.nodes[node].ends as f64 } else { 0.0 };
        assert!(has_the_largest(&wait, (0..flow.edges.len()).map(MapPart::Path).collect()), "seed {seed}");
        assert!(has_the_largest(&ends, (0..flow.nodes.len()).map(MapPart::End).collect()), "seed {seed}");
        for part in opening.parts() {
            let mut search = Search::new("*");
            search.refinements.push(opening.cases_of(part));
            let expected = match part {
                MapPart::Step(node) => flow.nodes[node].instances,
                MapPart::Path(edge) => flow.edges[edge].instances,
                terminal => terminal.count(&flow),
            };
            assert_eq!(archive.search(&search).unwrap().totals().rank2 as u64, expected, "seed {seed}: {part:?}");
        }
    }
}

#[test]
fn branches_that_take_turns_to_come_last_both_close_a_case() {
    let case = |number: usize| {
        let steps = if number == 7 {
            &["Ask", "Stop"][..]
        } else {
            &[["Ask", "Print", "File"], ["Ask", "File", "Print"]][number % 2]
        };
        String::from_iter(
            steps.iter().enumerate().map(|(hour, step)| format!("2025-01-01 1{hour}:00,{step},{number}\n")),
        )
    };
    let rows = format!(
        "time,type,k\n2025-01-01,Ask,waiting\n{}",
        (0..41).filter(|own| *own != 8).map(case).collect::<String>()
    );
    let open = crate::support::imported("a.csv", rows, &["--key", "k"]).ask("flow", &["--in", "k", "--table", "open"]);
    assert_eq!(open["rows"].as_array().unwrap().len(), 1);
}
