//! Bad input gets its place and a way out, and the archive stays usable.

use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, counts, each, gzip, imported};

const GOOD: &str = "type,time,City\nStart,2024-03-01T08:00:00Z,Vienna\n";

#[test]
fn an_unreadable_file_is_named_and_changes_nothing() {
    let noise: Vec<u8> = (0..4000_u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    let cases: [(&str, &[u8], &str); 6] = [
        ("empty.csv", b"", "empty"),
        ("blank.jsonl", b"\xef\xbb\xbf \n", "empty"),
        ("noise.csv", &noise, "binary"),
        ("header.csv", b"type,time\n", "no events"),
        ("bare.xml", b"<events></events>", "no events"),
        ("stump.gz", &gzip(GOOD)[..6], "cut off"),
    ];
    let (fresh, used) = (Folder::new(), imported("good.csv", GOOD, &[]));
    for folder in [&fresh, &used] {
        assert_says(
            &folder.error(&["import", ARCHIVE, "missing.csv"]),
            &["missing.csv", "no such file", "Check the path"],
        );
        for (name, content, cause) in cases {
            assert_says(&folder.write(name, content).error(&["import", ARCHIVE, name]), &[name, cause]);
        }
    }
    assert!(!fresh.path(ARCHIVE).exists());
    assert_eq!(used.totals("Vienna", &[]), [1, 0, 0]);
}

#[test]
fn one_bad_file_does_not_stop_the_others() {
    let folder = Folder::new();
    assert_says(
        &folder.write("empty.csv", "").write("good.csv", GOOD).error(&["import", ARCHIVE, "empty.csv", "good.csv"]),
        &["empty.csv"],
    );
    assert_eq!(folder.totals("Vienna", &[]), [1, 0, 0]);
}

/// Imports a file with one bad record, and returns its line, reason and raw text.
#[track_caller]
fn rejection(name: &str, content: &str, added: u64) -> (u64, String, String) {
    let folder = Folder::new();
    assert_eq!(counts(&folder.import(name, content, &[])), [added, 0, 1], "{content}");
    let record = &folder.ask("rejected", &[])[0];
    assert_eq!(record["file"], name);
    (
        record["line"].as_u64().unwrap(),
        record["reason"].as_str().unwrap().to_owned(),
        record["raw"].as_str().unwrap().to_owned(),
    )
}

#[test]
fn a_broken_record_costs_only_itself() {
    let (row, object, element) = ("A,2024-03-01,x\r\n", "{\"a\": 1}\n", "<A><t>2024-03-01</t></A>\n");
    let in_csv = |bad: &str| ("a.csv", format!("type,time,note\r\n{row}{bad}\r\n{row}B,2024-03-01,\"y\"\r\n"), 3);
    let in_json = |bad: &str| ("a.jsonl", format!("{object}{object}{bad}\n{object}"), 3);
    let in_xml = |bad: &str| ("a.xml", format!("<log>\n{element}{bad}\n{element}{element}</log>"), 3);
    let deep = format!("{{\"a\": {}{}}}", "[".repeat(100), "]".repeat(100));
    for (make, bad, cause) in [
        (&in_csv as &dyn Fn(&str) -> _, "B,2024-03-01,x,y", "4 cells"),
        (&in_csv, "B,2024-03-01,\"open", "quote"),
        (&in_json, "{\"a\": 1,, \"b\": 2}", "not valid JSON"),
        (&in_json, "{\"a\": \"hal", "cut off"),
        (&in_json, "42", "not a JSON object"),
        (&in_json, &deep, "nested"),
        (&in_xml, "<A><t>1</u></A>", "</u>"),
        (&in_xml, "<A b=c><t>1</t></A>", "attribute"),
        (&in_xml, "<A><t>1</t>", "</A>"),
    ] {
        let (name, content, added) = make(bad);
        let (line, reason, raw) = rejection(name, &content, added);
        assert_eq!((line, raw.as_str()), (3, bad));
        assert_says(&reason, &[cause]);
    }
}

#[test]
fn a_cut_off_file_keeps_its_whole_records() {
    let event = r#"<event><string key="concept:name" value="a"/></event>"#;
    for (name, content, raw) in [
        ("a.csv", "type,time,note\nA,2024-03-01,x\nB,2024-0".to_owned(), "B,2024-0"),
        ("a.csv", "type,time,note\nA,2024-03-01,x\nB,2024-03-01,\"hal".into(), "B,2024-03-01,\"hal"),
        ("a.json", "[\n{\"a\": 1},\n{\"a\": [2".into(), "{\"a\": [2"),
        ("a.xml", "<log>\n<A><t>2024-03-01</t></A>\n<B><t>2024-0".into(), "<B><t>2024-0"),
        ("a.xml", "<log>\n<A><t>2024-03-01</t></A>\n<B t=\"20".into(), "<B t=\"20"),
        ("a.xes", format!("<log><trace>\n{event}\n<event><string ke"), "<event><string ke"),
    ] {
        let (line, reason, kept) = rejection(name, &content, 1);
        assert_eq!((line, kept.as_str()), (3, raw));
        assert_says(&reason.to_lowercase(), &["whole file"]);
    }
    let between_events = Folder::new().import("a.xml", "<log>\n<A><t>2024-03-01</t></A>\n", &[]);
    assert_says(&between_events["warnings"].to_string(), &["cut off at line 3", "</log>"]);
}

#[test]
fn a_cut_off_gzip_is_completed_by_the_whole_one() {
    let whole = gzip(
        (0..3000)
            .fold("type,time,n\n".to_owned(), |text, row| text + &format!("A,2024-03-01T00:00:00Z,{}\n", row * 7919)),
    );
    let folder = Folder::new();
    let report = folder.import("a.csv.gz", &whole[..whole.len() / 2], &[]);
    assert_says(&report["warnings"].to_string(), &["cut off"]);
    let [first, ..] = counts(&report);
    assert_eq!(counts(&folder.import("a.csv.gz", &whole, &[])), [3000 - first, first, 0]);
}

#[test]
fn a_file_with_no_usable_record_fails_every_time() {
    let folder = Folder::new();
    folder.write("a.jsonl", "{\"a\": }\n{\"b\" 1}\n");
    for _ in 0..2 {
        assert_says(&folder.error(&["import", ARCHIVE, "a.jsonl"]), &["a.jsonl, line 1", "no record was usable"]);
    }
}

#[test]
fn a_broken_model_is_refused_before_anything_changes() {
    let (fresh, used) = (Folder::new(), imported("first.csv", GOOD, &["--key", "City"]));
    for folder in [&fresh, &used] {
        folder.write("more.csv", GOOD.replace("Start", "End")).write(
            "m.toml",
            "[[correlation]]\nname = 'c'\nkeys = { '*' = 'City' }\n[[bridge]]\nname = 'b'\nsets = ['cc']\n",
        );
        assert_says(
            &folder.error(&["import", ARCHIVE, "more.csv", "--model", "m.toml"]),
            &["m.toml, line 6", "Did you mean `c`?"],
        );
    }
    assert!(!fresh.path(ARCHIVE).exists());
    assert_eq!(used.totals("*", &[]), [1, 1, 0]);
}

#[test]
fn a_model_that_misses_the_events_is_warned_of() {
    let folder = Folder::new();
    folder.write("m.toml", "[[correlation]]\nname = 'c'\nkeys = { Start = 'Cty', Strat = 'City' }\n[[metric]]\nname = 'M'\non = 'c'\nvalue = 'count(Stat)'\n");
    let warnings = folder.import("a.csv", GOOD, &["--model", "m.toml"])["warnings"].to_string();
    assert_says(&warnings, &["`Cty`. Did you mean `City`?", "`Strat`. Did you mean `Start`?", "metric `M`"]);
}

#[test]
fn wrong_overrides_name_the_choices() {
    let folder = Folder::new();
    folder.write("a.csv", GOOD);
    assert_says(
        &folder.error(&["import", ARCHIVE, "a.csv", "--time-field", "tiem"]),
        &["a.csv", "Did you mean `time`?"],
    );
    assert_says(
        &folder.error(&["import", ARCHIVE, "a.csv", "--time-format", "%d.%m.%Y"]),
        &["does not fit", "2024-03-01T08:00:00Z"],
    );
    assert_says(&folder.error(&["import", ARCHIVE, "a.csv", "--encoding", "klingon"]), &["klingon", "windows-1252"]);
}

#[test]
fn other_folders_and_files_are_never_taken_for_archives() {
    let folder = Folder::new();
    folder.write("a.csv", GOOD).write("b.csv", GOOD).write("papers/thesis.txt", "precious");
    assert_says(&folder.error(&["import", "papers", "a.csv"]), &["papers", "not an archive"]);
    assert_says(&folder.error(&["import", "b.csv", "a.csv"]), &["b.csv", "Name the archive first"]);
    assert_says(&folder.error(&["search", "nowhere.ecloud", "x"]), &["nowhere.ecloud", "no such archive"]);
    assert_eq!((std::fs::read_dir(folder.path("papers")).unwrap().count(), folder.read("b.csv").as_str()), (1, GOOD));
}

#[test]
fn events_cannot_drive_the_terminal() {
    let folder = imported(
        "a.jsonl",
        json!({"type": "A\u{1b}[2J", "k\u{7}": "x\u{1b}]0;title\u{7}\u{9b}\r"}).to_string(),
        &["--key", "k\u{7}"],
    );
    for command in
        [&["search", ARCHIVE, "*"][..], &["show", ARCHIVE, "1"], &["info", ARCHIVE], &["table", ARCHIVE, "--rank", "1"]]
    {
        assert!(!folder.text(command).contains(|c: char| c.is_control() && c != '\n'), "{command:?}");
    }
    assert_eq!(each(&folder.events(), "/0"), json!(["A\u{1b}[2J"]));
}
