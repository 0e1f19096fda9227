//! Damage in the middle of a file costs only the record that it hits.

use serde_json::{Value, json};

use crate::support::{ARCHIVE, Folder, assert_says, counts, each, imported};

fn at(minute: u32) -> String {
    format!("2024-03-01T00:{minute:02}:00Z")
}

/// The numbers of the events, and how many records were rejected.
#[track_caller]
fn numbers(name: &str, content: &str) -> (Value, u64) {
    let folder = Folder::new();
    let [.., rejected] = counts(&folder.import(name, content, &[]));
    (each(&folder.events(), "/2/n"), rejected)
}

#[test]
fn an_unclosed_quote_swallows_no_row() {
    for (later_row, later) in
        [(7, "\"(fragile)\""), (7, "\"Überweisung\""), (7, "screen 24\""), (3, "screen 24\""), (3, "\"\"")]
    {
        let note = |n| {
            if n == 2 {
                "\"left at the door"
            } else if n == later_row {
                later
            } else {
                "fine"
            }
        };
        let rows: String = (1..=8).map(|n| format!("{},{n},{}\n", at(n), note(n))).collect();
        assert_eq!(numbers("a.csv", &format!("time,n,note\n{rows}")), (json!([1, 3, 4, 5, 6, 7, 8]), 1), "{later}");
    }
}

#[test]
fn a_cell_of_several_lines_that_look_like_rows_is_one_cell() {
    let note = "Calls:\n2024-03-02, no answer, again\nMill Lane 4, Leeds, \"England\"\n";
    let table = format!("time,n,note\n{},1,\"{}\"\n{},2,x\n", at(1), note.replace('"', "\"\""), at(2));
    assert_eq!(each(&imported("a.csv", table, &[]).events(), "/2/note"), json!([note.trim(), "x"]));
}

#[test]
fn a_broken_object_in_an_array_costs_only_itself() {
    let object = |n| format!(r#"{{"time": "{}", "n": {n}, "items": [{{"a": 1}}, {{"a": "}}"}}]}}"#, at(n));
    for (sound, broken) in [("Z\",", "Z,"), ("]}", "]"), ("]}", "}"), ("\"n\"", "n\""), (": 2", " 2")] {
        let objects = [object(1), object(2).replace(sound, broken), object(3), object(4)];
        for document in [
            format!("[\n  {}\n]\n", objects.join(",\n  ")),
            format!("[{}]", objects.join(",")),
            format!("{{\"events\": [\n{}\n]}}", objects.join(",\n")),
        ] {
            assert_eq!(numbers("a.json", &document), (json!([1, 3, 4]), 1), "{document}");
        }
    }
}

#[test]
fn objects_may_be_joined_on_any_line() {
    let object = |n| format!(r#"{{"time": "{}", "n": {n}}}"#, at(n));
    let lines = format!("{}\n{}{}{}\n{}\n", object(1), object(2), object(3), object(4), object(5));
    assert_eq!(numbers("a.jsonl", &lines), (json!([1, 2, 3, 4, 5]), 0));
}

#[test]
fn the_zeros_that_a_crash_leaves_are_skipped() {
    let zeros = "\0".repeat(300_000);
    let (log, object) = (|n| format!("{} INFO n={n}\n", at(n)), |n| format!("{}\n", json!({"time": at(n), "n": n})));
    assert_eq!(
        numbers("a.log", &[&zeros, &log(1), &zeros, &log(2), &zeros].map(String::as_str).concat()),
        (json!([1, 2]), 0)
    );
    assert_eq!(numbers("a.jsonl", &format!("{}{{\"ti{zeros}{}", object(1), object(2))), (json!([1, 2]), 1));
    assert_says(&Folder::new().import("a.log", log(1) + &zeros, &[])["warnings"].to_string(), &["300,000 NUL bytes"]);
}

#[test]
fn markup_that_is_never_closed_costs_only_its_event() {
    for opener in ["<![CDATA[", "<!--", "<?"] {
        let pair =
            format!("<event time=\"{0}\" n=\"1\"/>\n<event time=\"{0}\"><note>{opener} left</note></event>\n", at(1));
        let report = Folder::new().import("a.xml", format!("<events>\n{}</events>\n", pair.repeat(3000)), &[]);
        assert_eq!(counts(&report), [3000, 0, 3000], "{opener}");
    }
    let endless = Folder::new().write("a.xml", "<a>".repeat(500_000)).error(&["import", ARCHIVE, "a.xml"]);
    assert_says(&endless, &["a.xml", "more than 64 deep"]);
}

#[test]
fn a_web_page_is_refused() {
    let page = "<!DOCTYPE html>\n<html><body><div><time datetime=\"2024-03-25T14:05:00Z\">a</time></div></body></html>";
    assert_says(&Folder::new().write("a.xes", page).error(&["import", ARCHIVE, "a.xes"]), &["a.xes", "web page"]);
}

#[test]
fn a_damaged_event_log_or_journal_is_named() {
    assert_says(
        &Folder::new().write("a.evtx", b"ElfFile\0cut").error(&["import", ARCHIVE, "a.evtx"]),
        &["a.evtx", "cannot be read"],
    );
    let journal = b"__REALTIME_TIMESTAMP=1711375500000000\nMESSAGE=a\n\n__REALTIME_TIMESTAMP=1\nMESSAGE\n\xff\xff\xff\xff\xff\xff\xff\xff";
    assert_eq!(counts(&Folder::new().import("journal", journal, &[])), [1, 0, 1]);
}
