//! Text logs.

use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, counts, each, imported};

#[test]
fn an_access_log_gets_its_fields() {
    let line = r#"192.0.2.7 - - [10/Oct/2023:13:55:36 -0700] "GET /a?b=1 HTTP/1.1" 404 - "-" "Browser, like another""#;
    let events = imported("access_log", format!("{line}\n{line}\n"), &[]).events();
    let attributes = json!({"message": line, "client": "192.0.2.7", "path": "/a?b=1", "protocol": "HTTP/1.1", "status": 404, "agent": "Browser, like another"});
    assert_eq!(events[1], json!(["GET", "2023-10-10T20:55:36Z", attributes]));
}

#[test]
fn a_stack_trace_belongs_to_its_event() {
    let log = "2024-03-01 10:00:00,123 ERROR payment failed\r\njava.io.IOException: closed since 2024-02-01 09:00:00\r\n\tat com.shop.Pay.run(Pay.java:1)\r\n\r\n\tat java.lang.Thread.run\r\n2024-03-01 10:00:01,000 INFO retrying\r\n";
    let folder = imported("app.log", log, &[]);
    assert_eq!(each(&folder.events(), "/0"), json!(["ERROR", "INFO"]));
    assert_eq!((folder.totals("payment Thread", &[]), &folder.ask("show", &["2"])["line"]), ([1, 0, 0], &json!(6)));
    assert_eq!(folder.events()[0][1], "2024-03-01T10:00:00.123Z");
}

#[test]
fn syslog_crosses_a_year_only_at_new_year() {
    let times = |days: [&str; 2], options: &[&str]| {
        let folder = Folder::new();
        folder.write("messages", days.map(|day| format!("{day} 12:00:00 web1 cron[9]: done\n")).concat());
        let written = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_718_000_000);
        std::fs::File::options().write(true).open(folder.path("messages")).unwrap().set_modified(written).unwrap();
        let warnings = folder.ask("import", &[&["messages"], options].concat())["warnings"].to_string();
        (["1", "2"].map(|id| folder.ask("show", &[id])["time"].as_str().unwrap()[..10].to_owned()), warnings)
    };
    let (new_year, warnings) = times(["Dec 31", "Jan  1"], &[]);
    assert_eq!(new_year, ["2023-12-31", "2024-01-01"]);
    assert_says(&warnings, &["assumed to be in 2023", "--year"]);
    assert_eq!(times(["Mar  1", "Feb 28"], &[]).0, ["2024-03-01", "2024-02-28"]);
    assert_eq!(times(["Dec 31", "Jan  1"], &["--year", "2006"]).0, ["2006-12-31", "2007-01-01"]);
}

#[test]
fn logfmt_is_all_fields() {
    let line = r#"ts=2024-03-01T10:00:00Z level=warn msg="order \"7\", late" order=7"#;
    assert_eq!(
        imported("a.log", line, &[]).events(),
        json!([["warn", "2024-03-01T10:00:00Z", {"line": line, "msg": "order \"7\", late", "order": 7}]])
    );
}

#[test]
fn ids_and_pairs_become_attributes_unasked() {
    let uuid = "38101a0b-2096-447d-96ea-a692162415ae";
    let line = format!(
        "node7 2024-03-01 10:00:00 INFO [req-{uuid}] [instance: {uuid}] blk_-4411589101 from 10.0.0.1 (user=ann, n=3) see /x?a=b"
    );
    let attributes = json!({"message": line, "level": "INFO", "user": "ann", "n": 3, "req": format!("req-{uuid}"), "instance": uuid, "blk": "blk_-4411589101", "ip": "10.0.0.1"});
    let mut event = imported("a.log", &line, &[]).events()[0].take();
    event[2]["level"] = event[0].clone();
    assert_eq!(event[2], attributes);
}

#[test]
fn extraction_gives_lists_and_can_change_later() {
    let folder = imported(
        "a.log",
        "2024-03-01 10:00:00 INFO order 7 and order 8 by Ann\n2024-03-01 10:00:01 INFO order 8 paid\n",
        &["--extract", r"order (?P<order>\d+)", "--key", "order"],
    );
    assert_eq!((each(&folder.events(), "/2/order"), folder.totals("Ann paid", &[])), (json!([[7, 8], 8]), [0, 1, 0]));

    std::fs::remove_file(folder.path("a.log")).unwrap();
    folder.write("m.toml", "[[extract]]\npattern = 'by (?<who>\\w+)'").ask("model", &["--apply", "m.toml"]);
    assert_eq!(
        (each(&folder.events(), "/2/who"), each(&folder.events(), "/2/order")),
        (json!(["Ann", null]), json!([null, null]))
    );
    assert_says(
        &folder.write("b.log", "2024-03-01 10:00:00 x").error(&["import", ARCHIVE, "b.log", "--extract", r"\d+"]),
        &["the pattern to extract", "(?<name>"],
    );
}

#[test]
fn a_model_can_add_a_format() {
    let model = "[[format]]\nname = 'till'\npattern = '^(?<till>T\\d+)#(?<time>\\d{12})#(?<what>\\w+)'\ntype = 'what'\ntime_format = '%d%m%Y%H%M'\nsamples = ['T1#010320241000#Sale']\n";
    let folder = Folder::new();
    folder.write("m.toml", model).import("a.txt", "T4#250320241405#Refund\n", &["--model", "m.toml"]);
    assert_eq!(
        folder.events(),
        json!([["Refund", "2024-03-25T14:05:00Z", {"message": "T4#250320241405#Refund", "till": "T4"}]])
    );
    assert_eq!(counts(&folder.import("b.txt", "T5#260320241405#Sale\n", &[])), [1, 0, 0]);
    assert_says(
        &folder.write("m.toml", model.replace("'T1#", "'X1#")).error(&["model", ARCHIVE, "--apply", "m.toml"]),
        &["m.toml, line 6", "does not match this sample"],
    );
}

#[test]
fn lines_without_times_are_read_only_when_asked() {
    let folder = Folder::new();
    assert_says(
        &folder.write("notes.txt", "Dear all\nnothing happened\n").error(&["import", ARCHIVE, "notes.txt"]),
        &["--format text"],
    );
    assert_eq!(counts(&folder.ask("import", &["notes.txt", "--format", "text"])), [2, 0, 0]);
}

#[test]
fn colour_codes_and_no_break_spaces_do_not_hide_a_log() {
    let clean = "2024-03-01 10:00:00,123 ERROR payment failed, again\n2024-03-01 10:00:01,000 INFO retrying, slowly\n";
    let coloured = clean.replace("2024", "\x1b[1;31m2024").replace('\n', "\x1b[0m\n");
    let expected = imported("app.log", clean, &[]).events();
    assert_eq!(each(&expected, "/0"), json!(["ERROR", "INFO"]));
    for saved in [coloured, clean.replace(' ', "\u{a0}")] {
        assert_eq!(imported("app.log", &saved, &[]).events(), expected, "{saved:?}");
    }
}

#[test]
fn an_excerpt_begins_shortly_before_the_match() {
    let line = "2024-03-01 10:00:00 WARN the nightly job of the billing service for Köln ran into a timeout again";
    let folder = imported("app.log", line, &[]);
    let archive = eventcloud::Archive::open(folder.path(ARCHIVE), &eventcloud::Progress::default()).unwrap();
    let message = |query: &str| {
        let results = archive.search(&eventcloud::Search::new(query)).unwrap();
        let hit = results.hits_at(eventcloud::Rank::Event, 0, 1).unwrap().remove(0);
        let eventcloud::Hit::Event { event, .. } = hit else { panic!("an event was asked for") };
        results.excerpt(event).attributes.into_iter().find(|(name, _)| name == "message").unwrap().1.to_string()
    };
    assert_eq!(message("timeout"), "… service for Köln ran into a timeout again");
    assert_eq!(message("2024"), line);
    let results = archive.search(&eventcloud::Search::new("koln message:night* NOT error")).unwrap();
    let words: Vec<&str> = results.matched_words("message", line).into_iter().map(|word| &line[word]).collect();
    assert_eq!(words, ["nightly", "Köln"]);
}

#[test]
fn a_level_is_one_type_in_any_case() {
    let lines =
        |levels: &[&str]| String::from_iter(levels.iter().map(|level| format!("{}\n", json!({"level": level}))));
    let folder = imported("a.jsonl", lines(&["error", "ERROR", "Info", "custom"]), &[]);
    folder.import("b.jsonl", lines(&["info", "warn"]), &[]);
    assert_eq!(folder.ask("info", &[])["types"], json!({"ERROR": 2, "INFO": 2, "WARN": 1, "custom": 1}));
}

#[test]
fn blank_lines_before_a_log_do_not_make_it_empty() {
    let folder = imported("a.log", " \r\n".repeat(200_000) + "2024-03-01 10:00:00 INFO at last\n", &[]);
    assert_eq!((each(&folder.events(), "/0"), &folder.ask("show", &["1"])["line"]), (json!(["INFO"]), &json!(200_001)));
}

#[test]
fn a_traceback_continues_a_logfmt_line() {
    let log = "ts=2024-03-25T08:00:00Z level=error order=7\nTraceback:\n  order=9\nKeyError\nts=2024-03-25T09:00:00Z level=info order=8\n";
    let folder = imported("app.log", log, &[]);
    assert_eq!(
        (each(&folder.events(), "/2/order"), folder.totals("KeyError order=7", &[])),
        (json!([7, 8]), [1, 0, 0])
    );
}

#[test]
fn json_after_a_prefix_gives_attributes() {
    let line = r#"[pod/shop/till] 2024-03-25T14:05:00Z {"level": "error", "message": "jam", "order": {"id": "A-17"}}"#;
    assert_eq!(
        imported("pods.log", line, &[]).events(),
        json!([["ERROR", "2024-03-25T14:05:00Z", {"message": line, "payload.message": "jam", "order.id": "A-17"}]])
    );
}

#[test]
fn an_own_pattern_may_skip_a_time_and_spell_out_the_zone() {
    let line = "sent 2024-03-24 10:00:00 got 2024-03-25 14:05:00 JST";
    let model = format!(
        "[[format]]\nname = 'relay'\npattern = 'got (?<time>{{time}}) (?<zone>[A-Z]+)'\nsamples = ['{line}']\n"
    );
    let folder = Folder::new();
    folder.write("m.toml", model).import("a.log", line, &["--model", "m.toml"]);
    assert_eq!(folder.events(), json!([["Event", "2024-03-25T14:05:00Z", {"message": line, "zone": "JST"}]]));
}
