//! Past each limit in docs/limits.md comes a clear refusal, under a cap on memory and on processor time.

#![cfg(target_os = "linux")]

use std::process::Command;

use crate::support::{ARCHIVE, Folder, assert_says, gzip, imported};

const EVENT: &str = "{\"type\":\"A\",\"time\":\"2024-03-01T10:00:00Z\",\"k\":1}\n";

/// What it writes to both streams. A kill by either cap has no exit status, and fails the test.
#[track_caller]
fn capped(folder: &Folder, arguments: &[&str]) -> String {
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -d 3000000; ulimit -t 60; exec \"$@\" 2>&1", "sh", env!("CARGO_BIN_EXE_eventcloud")]);
    // Each thread reserves memory, so the cap must not depend on the machine's cores.
    shell.env("RAYON_NUM_THREADS", "2").env("EVENTCLOUD_UNPACK_BYTES", (16 << 20).to_string());
    let output = shell.args(arguments).current_dir(folder.path("")).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn members(count: usize) -> String {
    (0..count).map(|number| format!("\"k{number}\":1")).collect::<Vec<_>>().join(",")
}

#[test]
fn input_past_a_limit_is_refused_and_what_came_before_is_kept() {
    let after_an_event = |rest: String| format!("{EVENT}{rest}\n").into_bytes();
    let blank_lines = zstd::encode_all(&after_an_event(" \n".repeat(9 << 20))[..], 1).unwrap();
    for (name, content, says) in [
        ("long.jsonl", after_an_event(format!("{{\"text\":\"{}", "x".repeat(65 << 20))), "longer than 64 MB"),
        ("deep.jsonl", after_an_event("{\"a\":".repeat(5000) + "1" + &"}".repeat(5000)), "64 levels"),
        (
            "deep.xml",
            format!("<events><A k='1'/><A k='2'/>{}{}</events>", "<A>".repeat(5000), "</A>".repeat(5000)).into(),
            "64 deep",
        ),
        (
            "name.jsonl",
            after_an_event(format!("{{\"{}\":{{{}}}}}", "n".repeat(1 << 20), members(4000))),
            "longer than 1,000 bytes",
        ),
        ("wide.jsonl", after_an_event(format!("{{{}}}", members(20_001))), "at most 20,000 attributes"),
        ("bomb.jsonl.zst", blank_lines, "more than 300 times its size"),
        ("bomb.jsonl.gz", [gzip(EVENT), gzip(vec![0; 1 << 20]).repeat(70)].concat(), "bomb.jsonl.gz"),
    ] {
        let folder = Folder::new();
        assert_says(&capped(folder.write(name, content), &["import", ARCHIVE, name]), &[name, says]);
        assert!(name.ends_with(".gz") || folder.totals("k=1", &[])[0] == 1, "{name}");
    }
}

#[test]
fn entities_are_neither_expanded_nor_fetched() {
    let folder = Folder::new();
    let levels: String =
        (1..12).map(|level| format!("<!ENTITY e{level} \"{}\">", format!("&e{};", level - 1).repeat(10))).collect();
    let document = format!(
        "<!DOCTYPE events [<!ENTITY e0 \"lol\">{levels}<!ENTITY file SYSTEM \"own.txt\">]><events><A v=\"&e11;\"><w>&file;</w></A><A v=\"1\"/></events>"
    );
    capped(folder.write("own.txt", "fetched").write("a.xml", document), &["import", ARCHIVE, "a.xml"]);
    assert_eq!(folder.events()[0][2], serde_json::json!({"v": "&e11;", "w": "&file;"}));
}

#[test]
fn a_question_past_a_limit_is_refused() {
    let doubling =
        |level: usize| format!("[[query]]\nname = 'q{level}'\ntext = 'from q{0} | union (from q{0})'\n", level + 1);
    let model = (0..30).map(doubling).collect::<String>()
        + "[[query]]\nname = 'q30'\ntext = 'from A'\n[[query]]\nname = 'grow'\nparams = ['x']\ntext = 'from grow(($x, $x))'\n";
    let folder = imported("a.jsonl", EVENT, &[]);
    folder.write("model.toml", model).ask("model", &["--apply", "model.toml"]);
    let nested = |open: &str, inner: &str| open.repeat(2000) + inner + &")".repeat(2000);
    let measure = |text: String| vec!["table".into(), "--rank".into(), "1".into(), "--column".into(), text];
    for (arguments, says) in [
        (vec!["search".into(), nested("(", "a")], "64"),
        (vec!["search".into(), "NOT ".repeat(20_000) + "a"], "64"),
        (vec!["search".into(), "/((a{1000}){1000}){1000}/".into()], "size limit"),
        (measure(nested("abs(", "k")), "100 levels"),
        (measure("k".to_owned() + &"+k".repeat(50_000)), "100 levels"),
        (measure("matches(type, '((a{1000}){1000}){1000}')".into()), "size limit"),
        (vec!["query".into(), "from (".repeat(2000) + "from A" + &")".repeat(2000)], "at most 32 deep"),
        (vec!["query".into(), "from A".to_owned() + &" | merge".repeat(3000)], "longer than 20,000 bytes"),
        (vec!["query".into(), "q0".into()], "at most 1,000 stages"),
        (vec!["query".into(), "from grow(a)".into()], "longer than 20,000 bytes"),
        (
            vec!["query".into(), "from A | window hopping 100d every 1us | aggregate n = count()".into()],
            "10,000 windows",
        ),
        (vec!["query".into(), "from A | lifetime 99999999999d".into()], "100 years"),
    ] {
        let said = capped(
            &folder,
            &[&[arguments[0].as_str(), ARCHIVE], &Vec::from_iter(arguments[1..].iter().map(String::as_str))[..]]
                .concat(),
        );
        assert_says(said.lines().next().unwrap(), &["error: ", says]);
    }
}

#[test]
fn control_characters_in_events_never_reach_the_terminal() {
    let hostile = r"\u001b]0;title\u0007\u009b2J\u202e\u007f";
    let lines = format!(
        "{{\"type\":\"A{hostile}\",\"time\":\"2024-03-01\",\"k\":\"{hostile}\",\"n{hostile}\":1}}\n\u{1b}[31m{{\n"
    );
    let folder = imported("a.jsonl", lines, &["--key", "k"]);
    let commands: [&[&str]; 8] = [
        &["info"],
        &["search", "*"],
        &["show", "1"],
        &["table", "--rank", "1"],
        &["flow", "--in", "k"],
        &["rejected"],
        &["query", "from *"],
        &["follow", "-", "--query", "from *"],
    ];
    for (command, form) in commands.into_iter().flat_map(|command| [(command, &[][..]), (command, &["--json"])]) {
        let said = capped(&folder, &[&[command[0], ARCHIVE], &command[1..], form].concat());
        assert!(
            said.contains("1b") && !said.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'),
            "{command:?}: {said:?}"
        );
    }
    assert_eq!(folder.events()[0][2]["k"], "\u{1b}]0;title\u{7}\u{9b}2J\u{202e}\u{7f}");
}
