//! The database is the truth; everything else catches up with it.

use std::fs;
use std::io::Write;

use eventcloud::tuning::PAGE_SIZE;
use eventcloud::{Archive, Progress, Search, Writer};

use crate::support::{ARCHIVE, Folder, assert_says, copy_folder, counts, imported};

const FIRST: &str = "type,time,k\nA,2024-03-01,1\nB,2024-03-02,1\n";
const SECOND: &str = "type,time,k\nC,2024-03-03,1\n";

fn page_files(folder: &Folder) -> Vec<std::path::PathBuf> {
    let files = fs::read_dir(folder.path(ARCHIVE).join("derived")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.file_name().unwrap().to_string_lossy().starts_with("instances-")).collect()
}

#[test]
fn outdated_pages_are_cleared_away_and_an_open_archive_keeps_its_own() {
    // Many pages, so that the one which an append writes again is a small share.
    let (folder, keys) = (Folder::new(), 24 * PAGE_SIZE.get());
    let rows: String = (0..keys).map(|key| format!("A,2024-03-01,{key}\n")).collect();
    folder.import("first.csv", format!("type,time,k\n{rows}"), &["--key", "k"]);
    let (first_file, opened) =
        (page_files(&folder), Archive::open(folder.path(ARCHIVE), &Progress::default()).unwrap());
    // As after a save that was interrupted, and long enough to be worth a new file.
    fs::File::options().append(true).open(&first_file[0]).unwrap().write_all(&[7; 1 << 20].repeat(4)).unwrap();
    folder.import("second.csv", SECOND, &[]);
    let mut second_file = page_files(&folder);
    // Windows keeps the file that the open archive has mapped.
    second_file.retain(|file| !cfg!(windows) || *file != first_file[0]);
    assert!(second_file.len() == 1 && second_file != first_file);

    let before = fs::read(&second_file[0]).unwrap();
    folder.import("third.csv", "type,time,k\nD,2024-03-04,1\n", &[]);
    let after = fs::read(&second_file[0]).unwrap();
    assert!(after.starts_with(&before) && after.len() - before.len() < before.len() / 10);
    assert_eq!(folder.totals("A C D", &[]), [0, 1, 0]);
    assert_eq!(opened.search(&Search::new("NOT C")).unwrap().totals().rank2, keys);
}

#[test]
fn derived_files_that_are_missing_damaged_or_behind_are_rebuilt() {
    let folder = imported("first.csv", FIRST, &["--key", "k"]);
    let derived = folder.path(ARCHIVE).join("derived");
    copy_folder(&derived, &folder.path("older"));
    folder.import("second.csv", SECOND, &[]);
    let stranger = imported("other.csv", format!("{FIRST}D,2024-03-03,1\n"), &["--key", "k"]);
    let replace_with = |other: &std::path::Path| {
        fs::remove_dir_all(&derived).unwrap();
        copy_folder(other, &derived);
    };
    let change_pages = |change: fn(&mut Vec<u8>)| {
        let file = page_files(&folder).remove(0);
        let mut bytes = fs::read(&file).unwrap();
        change(&mut bytes);
        fs::write(file, bytes).unwrap();
    };
    let damages: [&dyn Fn(); 9] = [
        &|| change_pages(|bytes| bytes.truncate(bytes.len() - 1)),
        &|| change_pages(|bytes| bytes.iter_mut().for_each(|byte| *byte ^= 1)),
        &|| fs::remove_file(page_files(&folder).remove(0)).unwrap(),
        &|| fs::remove_dir_all(&derived).unwrap(),
        &|| fs::remove_file(derived.join("manifest")).unwrap(),
        &|| fs::write(derived.join("manifest"), b"garbage").unwrap(),
        &|| _ = fs::copy(folder.path("older/manifest"), derived.join("manifest")).unwrap(),
        &|| replace_with(&folder.path("older")),
        &|| replace_with(&stranger.path(ARCHIVE).join("derived")),
    ];
    for (number, damage) in damages.iter().enumerate() {
        damage();
        assert_eq!(folder.totals("A C", &[]), [0, 1, 0], "damage {number}");
        assert_eq!(folder.totals("C", &[]), [1, 1, 0], "damage {number}");
    }
}

#[test]
fn a_second_writer_is_refused_and_readers_are_not() {
    let folder = imported("first.csv", FIRST, &[]);
    let writer = Writer::open(folder.path(ARCHIVE)).unwrap();
    assert_says(&folder.write("second.csv", SECOND).error(&["import", ARCHIVE, "second.csv"]), &["another import"]);
    assert_eq!(folder.totals("*", &[]), [2, 0, 0]);
    writer.finish(&Progress::default()).unwrap();
}

#[test]
fn a_killed_import_is_completed_by_running_it_again() {
    const EVENTS: u64 = 70_000;
    let folder = Folder::new();
    folder.write("big.csv", (0..EVENTS).fold("k,n\n".to_owned(), |text, n| text + &format!("{},{n}\n", n % 10)));
    let mut child = folder.command(&["import", ARCHIVE, "big.csv", "--key", "k"]).spawn().unwrap();
    let stored = || {
        let database = rusqlite::Connection::open_with_flags(
            folder.path(ARCHIVE).join("archive.sqlite"),
            rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY,
        )?;
        database.query_row("SELECT count(*) FROM batches", [], |row| row.get::<_, i64>(0))
    };
    while stored().unwrap_or(0) == 0 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    child.kill().unwrap();
    child.wait().unwrap();

    let [survivors, ..] = folder.totals("*", &[]);
    assert!(survivors > 0);
    assert_eq!(counts(&folder.ask("import", &["big.csv"])), [EVENTS - survivors, survivors, 0]);
    assert_eq!(folder.totals("69999 OR n=0", &[]), [2, 2, 0]);
    let sources = &folder.ask("info", &[])["sources"];
    assert_eq!((sources.as_array().unwrap().len(), counts(&sources[0])), (1, [EVENTS, 0, 0]));
}
