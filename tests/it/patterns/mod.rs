//! Message patterns, the fields that every event has, and bundles of logs.

mod bundles;
mod changes;
mod fields;

use std::collections::BTreeMap;

use eventcloud::{Archive, ImportOptions, PatternRequest, Progress, Search, Source, TableRequest};
use serde_json::{Value, json};

#[cfg(feature = "gui")]
pub use self::bundles::bundle;
#[cfg(feature = "gui")]
pub use self::changes::outage;
use crate::support::{ARCHIVE, Folder, assert_says, each, imported};

/// A line of log4j for each message, a second apart.
fn log(messages: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let line = |(second, message): (usize, _)| {
        let (hour, minute, message): (_, _, &str) = (second / 3600, second / 60 % 60, AsRef::as_ref(&message));
        format!("2024-03-25 {hour:02}:{minute:02}:{:02},000 {message}\n", second % 60)
    };
    messages.into_iter().enumerate().map(line).collect()
}

/// Each pattern with its count.
fn counted(folder: &Folder, arguments: &[&str]) -> Value {
    let rows = &folder.ask("patterns", arguments)["rows"];
    rows.as_array().unwrap().iter().map(|row| json!([row[0], row[1]])).collect()
}

/// The events' values of some expressions, in the order of import.
fn columns(folder: &Folder, expressions: &[&str]) -> Value {
    let named = expressions.iter().flat_map(|expression| ["--column", expression]);
    folder.ask("table", &Vec::from_iter(["--rank", "1", "--sort", "time"].into_iter().chain(named)))["rows"].clone()
}

#[test]
fn the_header_goes_in_any_layout() {
    let headers = [
        "2024-03-25 14:05:00,123 WARN [pool worker 3] org.shop.Client: ",
        "2024-03-25 14:05:00,123 - shop.till - WARNING - ",
        "2024-03-25 14:05:00.123 | WARNING  | shop.till:pay:12 - ",
        "2024-03-25 14:05:00.1234|WARN|Shop.Till|",
        "2024-03-25T14:05:00.123Z\tWARN\tcontroller\ttill/pay.go:12\t",
        "2024-03-25T14:05:00.123Z  WARN shop::till: ",
        "[2024-03-25T14:05:00,123][WARN ][o.s.DiskMonitor] [node-1] ",
        "[2024-03-25 14:05:00] production.WARNING: ",
        "[2024-03-25 14:05:00,123: WARNING/Worker-2] ",
        "2024-03-25 14:05:00.123 +01:00 [WRN] ",
        "WARN  [Compactor:3] 2024-03-25 14:05:00,123 Task.java:241 - ",
        "web1  | 2024-03-25 14:05:00 WARN ",
        "W0325 14:05:00.910849       1 till.go:59] ",
        "03-25 14:05:00.811  2024  2395 W Till: ",
        "<12>Mar 25 14:05:00 web1 till[812]: ",
        "2024-03-25T14:05:00.123+0000 W  NETWORK  [conn7] ",
        "2024-03-25 14:05:00 E ",
    ];
    let folder = Folder::new();
    for (number, header) in headers.iter().enumerate() {
        folder.write(
            &format!("logs/{number}.log"),
            format!("{header}Connection to 10.0.0.{number} timed out after 5{number} ms\n"),
        );
    }
    folder.write(
        "logs/a.jsonl",
        r#"{"ts":"2024-03-25T14:05:00Z","level":"warn","msg":"Connection to db7 timed out after 9 ms"}"#,
    );
    folder.write(
        "logs/b.csv",
        "time,Level,Message\n2024-03-25T14:05:00Z,W,Connection to db.example timed out after 1 ms\n",
    );
    folder.ask("import", &["logs"]);
    assert_eq!(counted(&folder, &[]), json!([["Connection to <*> timed out after <*> ms", headers.len() + 2]]));
    assert_eq!(folder.totals("severity=warning", &[])[0], headers.len() as u64 + 1);
    assert_eq!(folder.totals("severity=error", &[])[0], 1);
}

#[test]
fn names_vary_and_outcomes_do_not() {
    let users = ["ann", "bertil", "chiara"].map(|user| format!("INFO Session opened for user {user}"));
    let others = ["INFO Session closed for user ann", "INFO Job 1 succeeded", "ERROR Job 2 failed\n\tat shop.Job.run"];
    let folder = imported("app.log", log(users.iter().map(String::as_str).chain(others)), &[]);
    let answer = folder.ask("patterns", &[]);
    assert_eq!(answer["columns"], json!(["pattern", "count", "first", "last", "severity"]));
    assert_eq!(
        answer["rows"][0],
        json!(["Session opened for user <*>", 3, "2024-03-25T00:00:00Z", "2024-03-25T00:00:02Z", "info"])
    );
    assert_eq!(
        answer["rows"][1],
        json!(["Job <*> failed", 1, "2024-03-25T00:00:05Z", "2024-03-25T00:00:05Z", "error"])
    );
    assert_eq!(answer["rows"].as_array().unwrap().len(), 4);
    assert_eq!(folder.totals("pattern=\"Session opened for user <*>\"", &[])[0], 3);
    assert_eq!(folder.totals("pattern:job", &[])[0], 2);
    assert_says(&folder.text(&["patterns", ARCHIVE]), &["6 lines in 4 patterns", "Job <*> succeeded"]);
}

#[test]
fn a_later_import_makes_patterns_and_their_metrics_more_general() {
    let model = "[[correlation]]\nname = \"job\"\nkeys = { \"*\" = \"job\" }\n\
        [[metric]]\nname = \"Said\"\non = \"job\"\nvalue = \"first(pattern)\"\n";
    let folder = Folder::new();
    folder.write("model.toml", model).import(
        "a.log",
        log(["INFO job=1 was started by ann"]),
        &["--model", "model.toml"],
    );
    let said = || each(&folder.ask("table", &["--in", "job", "--column", "Said"])["rows"], "/0");
    assert_eq!(said(), json!(["job=<*> was started by ann"]));
    folder.import("b.log", log(["INFO job=2 was started by bertil"]), &[]);
    assert_eq!(said(), json!(["job=<*> was started by <*>", "job=<*> was started by <*>"]));
    folder.ask("check", &[]);
    let steps = folder.ask("flow", &["--in", "job", "--step", "pattern"]);
    assert_eq!(steps["variants"][0]["types"], json!(["job=<*> was started by <*>"]));
    folder.ask("remove", &["b.log"]);
    assert_eq!(said(), json!(["job=<*> was started by ann"]));
}

fn random_message(random: &mut fastrand::Rng) -> String {
    let name =
        |random: &mut fastrand::Rng| String::from_iter((0..3).map(|_| random.choice(['q', 'x', 'z', 'j']).unwrap()));
    match random.u8(..5) {
        0 => format!("INFO Session opened for user {}", name(random)),
        1 => format!("WARN {} cannot reach {} in {} ms", name(random), name(random), random.u16(..)),
        2 => format!("ERROR Job {} {}", random.u8(..), ["failed", "stopped"][random.usize(..2)]),
        3 => format!("DEBUG cache {} holds [{}]", name(random), vec!["7"; random.usize(..4)].join(", ")),
        _ => String::from_iter(
            (0..random.usize(..12)).map(|_| random.choice(Vec::from_iter("a 1\"[]é:=|\u{1}<*>語".chars())).unwrap()),
        ),
    }
}

/// Some seeds make enough forms of one kind for their names to be masked on arrival.
#[test]
fn patterns_do_not_depend_on_the_cuts_and_their_counts_are_those_of_the_events() {
    for seed in 0..3 {
        let (mut random, progress) = (fastrand::Rng::with_seed(seed), Progress::default());
        let text = log((0..200 + seed * 400).map(|_| random_message(&mut random)));
        let lines = Vec::from_iter(text.split_inclusive('\n'));
        let of_each_event = |archive: &Archive| {
            let mut request = TableRequest::default();
            request.columns = vec!["pattern".into()];
            let mut search = Search::new("*");
            search.sort = Some("time".parse().unwrap());
            let rows = archive.search(&search).unwrap().table(&request).unwrap().rows(0..usize::MAX).unwrap();
            Vec::from_iter(rows.iter().map(|row| row[0].to_string()))
        };
        let import = |length: usize| {
            let (folder, mut options) = (Folder::new(), ImportOptions::default());
            options.format = Some("text".into());
            let add = |(number, part): (usize, &[&str])| {
                let path = folder.write(&format!("{number}.log"), part.concat()).path(&format!("{number}.log"));
                Archive::import(folder.path(ARCHIVE), &Source::at(path).unwrap(), &options, &progress).unwrap().0
            };
            let archive = lines.chunks(length).enumerate().map(add).fold(None, |_, archive| Some(archive)).unwrap();
            (archive, folder)
        };
        let ((whole, _kept), (cut, _also_kept)) = (import(lines.len()), import(lines.len() / 4 + 1));
        assert_eq!(of_each_event(&whole), of_each_event(&cut), "seed {seed}");

        let mut expected = BTreeMap::new();
        of_each_event(&whole).into_iter().for_each(|pattern| *expected.entry(pattern).or_insert(0) += 1);
        let listed = cut.search(&Search::new("*")).unwrap().patterns(&PatternRequest::default(), &progress).unwrap();
        assert!(listed.rows.is_sorted_by(|a, b| a.count >= b.count));
        assert_eq!(BTreeMap::from_iter(listed.rows.into_iter().map(|row| (row.pattern, row.count))), expected);
    }
}

#[test]
fn past_the_limit_the_rest_are_counted_together() {
    let word =
        |number: usize| format!("do{}{}ed", (b'a' + number as u8 % 26) as char, (b'a' + number as u8 / 26) as char);
    let lines = (0..50_100).map(|number| format!("{{\"msg\":\"{} {}\"}}\n", word(number % 250), word(number / 250)));
    let folder = imported("all.jsonl", String::from_iter(lines), &[]);
    let outcome = folder.run(&["patterns", ARCHIVE, "source_line>49999", "--json"]);
    let rows = &serde_json::from_str::<Value>(&outcome.stdout).unwrap()["rows"];
    assert_eq!((&rows[0][0], &rows[0][1], &rows[1][1]), (&json!("(other messages)"), &json!(100), &json!(1)));
    assert_says(&outcome.stderr, &["50,000 kinds", "100 lines"]);
}

#[test]
fn huge_lines_and_escapes_are_harmless() {
    let huge = format!("ERROR dumped {}", "word ".repeat(200_000));
    let folder = imported("app.log", log([&huge, "INFO set the title \u{1b}]0;owned\u{7} \u{9b}31m now"]), &[]);
    let text = folder.text(&["patterns", ARCHIVE]);
    assert!(text.len() < 1000 && !text.contains(['\u{1b}', '\u{7}', '\u{9b}']), "{text}");
    assert!(folder.ask("patterns", &[])["rows"][0][0].as_str().unwrap().len() < 500);
}

#[test]
fn an_archive_without_messages_says_so() {
    let outcome = imported("a.csv", "type,time\nSold,2024-03-25\n", &[]).run(&["patterns", ARCHIVE]);
    assert_eq!(outcome.status, 0);
    assert_says(&outcome.stderr, &["no event has a message"]);
}

#[test]
fn colours_and_hard_spaces_make_no_other_message() {
    let messages =
        ["slow query took 5 ms", "\u{1b}[31mslow\u{1b}[0m query took 6 ms", "slow\u{a0}query took 7\u{a0}ms"];
    let lines = messages.map(|message| json!({"time": "2024-03-25T14:05:00Z", "msg": message}).to_string() + "\n");
    let folder = crate::support::imported("a.jsonl", lines.concat(), &[]);
    assert_eq!(counted(&folder, &[]), json!([["slow query took <*> ms", 3]]));
}
