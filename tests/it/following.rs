//! `follow` on files, folders and standard input.

use std::fs;
use std::io::Write;

use serde_json::json;

use crate::live::{event, events};
use crate::support::{ARCHIVE, Folder, assert_says, counts, each, gzip};

#[test]
fn a_half_written_line_waits_and_a_malformed_one_is_rejected_alone() {
    let folder = Folder::new();
    let (first, rest) = (event(1), event(2));
    let following = folder.write("live.jsonl", first + &rest[..20]).follow(&["live.jsonl", "--key", "n"]);
    following.wait_for(1);
    folder.append("live.jsonl", format!("{}{{broken\n{}", &rest[20..], event(3).trim_end()));
    following.wait_for(3);
    following.wait_to_say("rejected: live.jsonl, line 3");
    assert_eq!((folder.numbers(), each(&folder.ask("rejected", &[]), "/raw")), (vec![1, 2, 3], json!(["{broken"])));
    assert_eq!(folder.totals("n=3", &[]), [1, 1, 0]);
}

#[test]
fn a_restart_after_a_kill_loses_and_doubles_nothing() {
    let folder = Folder::new();
    folder.import("live.jsonl", events(0..5), &[]);
    for round in 1..4 {
        folder.append("live.jsonl", events(round * 10 - 5..round * 10));
        let following = folder.follow(&["live.jsonl"]);
        following.wait_for(u64::from(round) * 10);
        // These may or may not be stored by the time of the kill.
        folder.append("live.jsonl", events(round * 10..round * 10 + 5));
    }
    folder.follow(&["live.jsonl"]).wait_for(35);
    assert_eq!(folder.numbers(), Vec::from_iter(0..35));
    assert_eq!(counts(&folder.ask("import", &["live.jsonl"])), [0, 35, 0]);
    assert_eq!(counts(&folder.ask("info", &[])["sources"][0]), [35, 0, 0]);
}

#[test]
fn rotation_by_renaming_is_followed_also_while_nobody_looks() {
    let folder = Folder::new();
    folder.write("app.log.9", events(900..901));
    let following = folder.write("app.log", events(0..3)).follow(&["app.log"]);
    following.wait_for(3);
    fs::rename(folder.path("app.log"), folder.path("app.log.1")).unwrap();
    folder.append("app.log.1", events(3..5));
    folder.write("app.log", events(5..8));
    following.wait_for(8);
    drop(following);

    folder.write("app.log.2.gz", gzip(events(0..5))).write("app.log.1", events(5..10)).write("app.log", events(10..12));
    folder.follow(&["app.log"]).wait_for(12);
    assert_eq!(folder.numbers(), Vec::from_iter(0..12));
}

#[test]
fn rotation_by_copying_and_emptying_is_followed() {
    let folder = Folder::new();
    let following = folder.write("logs/app.log", events(0..3)).follow(&["logs"]);
    following.wait_for(3);
    // The copy has a line that was never seen in the original, which is at once longer than before.
    folder.write("logs/app.log.1", events(0..4)).write("logs/app.log", events(4..9));
    following.wait_for(9);
    folder.write("logs/old.log", events(4..6));
    following.wait_to_say("taken for a copy");
    assert_eq!(folder.numbers(), Vec::from_iter(0..9));
    // The same first line does not make a copy of a file that goes on otherwise.
    folder.write("logs/other.log", event(4) + &events(20..26));
    following.wait_for(16);
}

#[test]
fn a_folder_takes_new_files_of_any_format_as_they_grow() {
    let folder = Folder::new();
    let following = folder.write("in/a.csv", "type,time,n\n").write("in/notes.txt", "no events here\n").follow(&["in"]);
    following.wait_to_say("notes.txt");
    folder.append("in/a.csv", "A,2024-03-01T10:00:01Z,1\nA,2024-03-01T10:00:02Z,");
    folder.write(
        "in/deep/b.xml",
        "<events>\n<A><time>2024-03-01T10:00:03Z</time><n>3</n></A>\n<A><time>2024-03-01T10:00:04Z</time>",
    );
    folder.write("in/c.jsonl.gz", gzip(events(5..7)));
    following.wait_for(4);
    folder.append("in/a.csv", "2\nA,\"2024-03-01T10:00:09Z,9\nA,2024-03-01T10:00:07Z,7\n");
    folder.append("in/deep/b.xml", "<n>4</n></A>\n");
    following.wait_for(7);
    following.wait_to_say("a quote opens on this line");
    assert_eq!(folder.numbers(), Vec::from_iter(1..8));
}

#[test]
fn more_files_than_can_be_read_at_once_take_turns() {
    let folder = Folder::new();
    (0..70).for_each(|number| _ = folder.write(&format!("in/{number}.jsonl"), event(number)));
    let following = folder.follow(&["in"]);
    following.wait_for(70);
    folder.append("in/0.jsonl", event(70));
    following.wait_for(71);
}

#[test]
fn the_last_event_of_a_log_does_not_wait_for_the_next() {
    let (folder, line) = (Folder::new(), |second: u32, text: &str| {
        format!("2024-03-01 10:00:0{second},000 ERROR [main] shop.Cart - {text}\n")
    });
    let following =
        folder.write("app.log", line(1, "first") + &line(2, "second") + "\tat shop.Cart.add\n").follow(&["app.log"]);
    following.wait_for(2);
    folder.append("app.log", line(3, "third"));
    following.wait_for(3);
    assert_eq!(folder.totals("second add", &[]), [1, 0, 0]);
    // Lines that come after a pause are not lost: their event is added again, whole.
    folder.append("app.log", "\tat shop.Cart.pay\n");
    following.wait_for(4);
    drop(following);
    folder.append("app.log", line(4, "fourth"));
    folder.follow(&["app.log"]).wait_for(5);
    assert_eq!(folder.totals("third pay", &[]), [1, 0, 0]);
}

#[test]
fn standard_input_is_followed_until_it_ends_and_is_known_again() {
    let folder = Folder::new();
    let mut following = folder.follow(&["-"]);
    let mut input = following.child.stdin.take().unwrap();
    input.write_all(events(0..2).as_bytes()).unwrap();
    following.wait_for(2);
    input.write_all(events(2..4).as_bytes()).unwrap();
    drop(input);
    assert!(following.child.wait().unwrap().success());
    let again = folder.run_with_input(&["follow", ARCHIVE, "-", "--json"], events(0..6).as_bytes());
    assert_eq!(counts(&serde_json::from_str(&again.stdout).unwrap()), [2, 4, 0]);
}

#[test]
fn a_type_can_be_committed_sooner_than_the_others() {
    let folder = Folder::new();
    let following = folder.write("live.jsonl", events(0..3) + "broken\n").follow(&[
        "live.jsonl",
        "--commit-every",
        "1h",
        "--commit-every",
        "Alarm=1",
    ]);
    following.wait_to_say("rejected");
    following.wait_for(0);
    folder.append("live.jsonl", event(3).replace("\"A\"", "\"Alarm\""));
    following.wait_for(4);
}

#[test]
fn a_missing_file_or_a_bad_rule_is_refused_before_an_archive_is_made() {
    let folder = Folder::new();
    assert_says(&folder.error(&["follow", ARCHIVE, "missing.log"]), &["missing.log", "no such file"]);
    assert_eq!(folder.run(&["follow", ARCHIVE, "-", "--commit-every", "often"]).status, 2);
    assert!(!folder.path(ARCHIVE).exists());
}

#[test]
fn a_longer_export_beside_or_in_place_of_the_first_adds_only_its_rest() {
    let (folder, rows) =
        (Folder::new(), |count: u32| (0..count).fold("n,what\n".to_owned(), |text, n| text + &format!("{n},x\n")));
    let following = folder.write("in/export.csv", rows(20)).follow(&["in"]);
    following.wait_for(20);
    folder.write("in/export (1).csv", rows(25));
    following.wait_for(25);
    following.replace("in/export (1).csv", rows(30));
    following.wait_for(30);
    // Without times, too, a shorter copy is known.
    folder.write("in/partial.csv", rows(18));
    following.wait_to_say("partial.csv: it begins like");
    assert_eq!(folder.numbers(), Vec::from_iter(0..30));
}

#[test]
fn rotated_files_are_read_when_the_known_one_is_gone() {
    let folder = Folder::new();
    folder.import("app.log", events(0..2), &[]);
    folder.write("app.log.1", events(2..4)).write("app.log", events(4..6)).follow(&["app.log"]).wait_for(6);
}

#[test]
fn an_archive_inside_a_followed_folder_is_no_source() {
    let folder = Folder::new();
    folder.write("in/a.jsonl", event(1)).text(&["import", "in/inner", "in/a.jsonl"]);
    assert_eq!(
        each(&folder.ask("import", &["in"])["sources"], "/name"),
        json!([std::path::Path::new("in").join("a.jsonl")])
    );
}

#[test]
fn an_edited_file_adds_only_what_has_changed() {
    let folder = Folder::new();
    let following = folder.write("live.jsonl", events(0..40)).follow(&["live.jsonl"]);
    following.wait_for(40);
    following.replace("live.jsonl", events(0..20) + &event(99) + &events(21..42));
    following.wait_for(43);
    following.wait_to_say("it was edited");
    assert_eq!(folder.numbers(), Vec::from_iter((0..42).chain([99])));
}

#[test]
fn a_restart_keeps_the_zone_that_a_file_was_given() {
    let folder = Folder::new();
    folder.write("a.csv", "time,n\n2024-03-01 09:00:00,1\n").follow(&["a.csv", "--timezone", "Asia/Tokyo"]).wait_for(1);
    folder.append("a.csv", "2024-03-01 10:00:00,2\n");
    folder.follow(&["a.csv"]).wait_for(2);
    let info = folder.ask("info", &[]);
    assert_eq!((&info["end"], info["sources"].as_array().unwrap().len()), (&json!("2024-03-01T01:00:00Z"), 1));
}
