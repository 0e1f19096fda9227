//! Damage is noticed: derived files are rebuilt, and a damaged store is never shown as a smaller or another one.

use std::fs;
use std::path::PathBuf;

use eventcloud::{Archive, Progress, Search};
use serde_json::{Value, json};

use crate::support::{ARCHIVE, Folder, assert_says, copy_folder, imported};

const FIRST: &str =
    "type,time,k,who\nA,2024-03-01,1,Jane Smith\nB,2024-03-02,1,Smith Jane\nbroken,row,with,many,cells\n";

fn noted() -> Folder {
    let folder = imported("first.csv", FIRST, &["--key", "k"]);
    folder.import("second.csv", "type,time,k\nC,2024-03-03,1\n", &[]);
    folder.ask("notes", &["k=1", "--text", "Call them"]);
    folder
}

fn content(folder: &Folder) -> eventcloud::Result<Value> {
    let archive = Archive::open(folder.path(ARCHIVE), &Progress::default())?;
    let hits = |query| archive.search(&Search::new(query))?.hits(0, 99);
    Ok(json!([hits("*")?, hits("\"jane smith\" C")?, archive.notes()?, archive.model(), archive.info().sources]))
}

fn derived_files(folder: &Folder) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.path(ARCHIVE).join("derived")).unwrap();
    let mut files = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    files.sort();
    files
}

#[test]
fn any_derived_file_that_is_missing_cut_short_or_altered_is_rebuilt() {
    let folder = noted();
    let expected = content(&folder).unwrap();
    for kind in 0..derived_files(&folder).len() {
        for damage in 0..3 {
            let file = derived_files(&folder).remove(kind);
            let mut bytes = fs::read(&file).unwrap();
            let middle = bytes.len() / 2;
            match damage {
                0 => fs::remove_file(&file).unwrap(),
                1 => fs::write(&file, &bytes[..middle]).unwrap(),
                _ => {
                    bytes[..middle].iter_mut().for_each(|byte| *byte ^= 1);
                    fs::write(&file, bytes).unwrap();
                }
            }
            assert_eq!(content(&folder).unwrap(), expected, "damage {damage} to {file:?}");
            fs::remove_dir_all(folder.path(ARCHIVE).join("derived")).unwrap();
            content(&folder).unwrap();
        }
    }
}

#[test]
fn check_reports_faulty_indexes_and_repair_mends_them() {
    let folder = noted();
    assert_says(&folder.text(&["check", ARCHIVE]), &["is sound: its 3 events"]);
    fs::write(&derived_files(&folder)[0], "altered").unwrap();
    assert_says(&folder.error(&["check", ARCHIVE]), &["events are sound", "--repair"]);
    let repaired = folder.ask("check", &["--repair"]);
    assert_says(&repaired["repaired"][0].to_string(), &["cut short or altered"]);
    assert_eq!(
        folder.ask("check", &[]),
        json!({"ok": true, "events": 3, "damage": [], "problems": [], "repaired": []})
    );
}

#[test]
fn check_finds_indexes_that_are_whole_but_wrong() {
    // Two blocks that are each sound, in each other's place.
    let folder = imported("a.csv", "type,time,k,j\nA,2024-03-01,1,5\nA,2024-03-02,1,6\n", &["--key", "k"]);
    folder
        .database()
        .execute_batch("UPDATE columns SET number = number + 2; UPDATE columns SET number = 3 - number")
        .unwrap();
    assert_says(&folder.run(&["check", ARCHIVE]).stdout, &["`k` differs from a recomputation"]);

    let other = imported("a.csv", "type,time,k,j\nA,2024-03-01,7,8\nA,2024-03-02,7,9\n", &[]);
    let block: Vec<u8> = other.database().query_row("SELECT data FROM columns", [], |row| row.get(0)).unwrap();
    folder.database().execute("UPDATE columns SET data = ?", [block]).unwrap();
    assert_says(&folder.run(&["check", ARCHIVE]).stdout, &["search index differs"]);
}

#[test]
fn the_indexes_of_a_copy_that_has_grown_apart_are_not_used() {
    let (folder, twin) = (noted(), Folder::new());
    copy_folder(&folder.path(ARCHIVE), &twin.path(ARCHIVE));
    folder.import("third.csv", "type,time,k\nD,2024-03-04,1\n", &[]);
    twin.import("third.csv", "type,time,k\nD,2024-03-04,2\n", &[]);
    fs::copy(twin.path("a.ecloud/archive.sqlite"), folder.path("a.ecloud/archive.sqlite")).unwrap();
    assert_eq!((folder.totals("2", &[]), folder.totals("*", &[])), ([1, 1, 0], [4, 2, 0]));
}

#[test]
fn rows_that_are_lost_or_altered_are_reported_and_no_repair_drops_events() {
    for (change, says, is_acceptable) in [
        ("DELETE FROM batches WHERE first_event = 3", "holds 2 events, and its sources have brought 3", false),
        ("DELETE FROM columns WHERE number = 1", "from event 1 on, of first.csv", false),
        ("UPDATE columns SET data = substr(data, 1, 20)", "cannot be decoded", false),
        ("UPDATE kept SET body = replace(body, 'Call', 'Fire')", "notes and saved searches", true),
        ("UPDATE settings SET value = '' WHERE name = 'model'", "the model does not match", true),
        ("UPDATE sources SET name = 'other.csv'", "the list of sources", true),
    ] {
        let folder = noted();
        folder.database().execute_batch(change).unwrap();
        assert_says(&content(&folder).unwrap_err().to_string(), &["the archive is damaged", "eventcloud check"]);
        let checked = folder.run(&["check", ARCHIVE]);
        assert!(checked.status == 1 && checked.stdout.contains(says), "{change}: {}", checked.stdout);
        assert_eq!(folder.run(&["check", ARCHIVE, "--repair"]).status == 0, is_acceptable, "{change}");
        assert_eq!(content(&folder).is_ok(), is_acceptable, "{change}");
    }
}

#[test]
fn a_database_that_is_cut_short_or_has_a_bit_flipped_is_refused_or_reads_the_same() {
    let (folder, mut random) = (noted(), fastrand::Rng::with_seed(8));
    let (expected, file) = (content(&folder).unwrap(), folder.path("a.ecloud/archive.sqlite"));
    let sound = fs::read(&file).unwrap();
    for length in [0, 50, 4096, sound.len() / 2, sound.len() - 4096] {
        fs::write(&file, &sound[..length]).unwrap();
        assert_says(&folder.error(&["import", ARCHIVE, "second.csv"]), &["the archive is damaged"]);
        assert_eq!(fs::read(&file).unwrap(), &sound[..length]);
    }
    let used: Vec<usize> = (0..sound.len()).filter(|&place| sound[place] != 0).collect();
    let mut refused = 0;
    for _ in 0..std::env::var("DAMAGE_ROUNDS").map_or(150, |rounds| rounds.parse().unwrap()) {
        let (mut bytes, place, bit) = (sound.clone(), used[random.usize(..used.len())], random.u8(..8));
        bytes[place] ^= 1 << bit;
        fs::write(&file, bytes).unwrap();
        match content(&folder) {
            Ok(found) => assert_eq!(found, expected, "bit {bit} of byte {place}"),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 30);
}

#[test]
fn a_newer_format_and_a_foreign_database_are_refused_untouched() {
    for (change, says) in
        [("PRAGMA user_version = 99", "format 99"), ("PRAGMA application_id = 7", "not an EventCloud database")]
    {
        let folder = noted();
        folder.database().execute_batch(change).unwrap();
        fs::remove_dir_all(folder.path("a.ecloud/derived"))
            .and_then(|()| fs::remove_file(folder.path("a.ecloud/writer.lock")))
            .unwrap();
        let before = fs::read(folder.path("a.ecloud/archive.sqlite")).unwrap();
        for command in [
            &["info", ARCHIVE][..],
            &["import", ARCHIVE, "first.csv"],
            &["remove", ARCHIVE, "1"],
            &["check", ARCHIVE, "--repair"],
        ] {
            assert_says(&folder.error(command), &[says]);
        }
        assert_eq!(
            (
                fs::read(folder.path("a.ecloud/archive.sqlite")).unwrap(),
                fs::read_dir(folder.path(ARCHIVE)).unwrap().count()
            ),
            (before, 1)
        );
    }
}
