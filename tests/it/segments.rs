//! What changes once events fill many segments: reading in pieces, checkpoints, deep pages, cancelling, late checksums.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use eventcloud::{
    Archive, Delivery, Error, EventService, Hit, ImportOptions, ImportPlan, ModelFile, Progress, Rank, Result, Search,
    Source, Writer,
};
use serde_json::{Value, json};

use crate::support::{ARCHIVE, Folder, assert_says, counts, each, imported};

/// Two batches and a part of a third.
const RECORDS: usize = 34_000;

fn open(folder: &Folder) -> Archive {
    Archive::open(folder.path(ARCHIVE), &Progress::default()).unwrap()
}

/// Each event has a time by chance or none, and `red` up to three times. Returns those two.
fn scattered(events: usize) -> (Folder, Vec<(Option<u32>, usize)>) {
    let mut random = fastrand::Rng::with_seed(4);
    let plain =
        Vec::from_iter((0..events).map(|_| (Some(random.u32(..999)).filter(|own| *own > 20), random.usize(..4))));
    let mut text = String::from("type,time,k,colours,amount\n");
    for (row, (second, reds)) in plain.iter().enumerate() {
        let time = second.map_or(String::new(), |own| format!("2024-03-01T10:{:02}:{:02}Z", own / 60, own % 60));
        writeln!(text, "A,{time},{},{}{},{}", row / 3, "red ".repeat(*reds), "tan ".repeat(4 - reds), row % 50)
            .unwrap();
    }
    (imported("a.csv", text, &["--key", "k"]), plain)
}

#[test]
fn json_lines_that_are_read_in_pieces_keep_their_order_and_their_line_numbers() {
    let (mut text, mut line, mut broken) = (String::new(), 0, Vec::new());
    for record in 0..RECORDS {
        line += 1;
        if (16_382..16_387).contains(&record) || record % 9000 == 500 {
            text += "{\"type\":\"A\",\"n\" 7}\r\n\r\n";
            broken.push(line);
            line += 1;
        } else {
            write!(text, "{{\"type\":\"A\",\"n\":{line}}}\r\n").unwrap();
        }
    }
    let folder = Folder::new();
    let report = folder.import("a.jsonl", text.trim_end(), &[]);
    assert_eq!(counts(&report), [(RECORDS - broken.len()) as u64, 0, broken.len() as u64]);
    assert_eq!(Vec::from_iter(open(&folder).rejected_records(0, 99).unwrap().iter().map(|own| own.line)), broken);
    assert_eq!(folder.totals("where(n != source_line)", &[])[0], 0);
    assert_eq!(each(&folder.ask("search", &["*", "--limit", "3"])["hits"], "/attributes/n"), json!([1, 2, 3]));
    assert_eq!(counts(&folder.ask("import", &["a.jsonl"]))[0], 0);
}

#[test]
fn a_stack_trace_stays_with_its_line_wherever_a_log_is_cut_into_pieces() {
    let (mut text, events) = (String::new(), RECORDS / 5);
    for event in 0..events {
        writeln!(text, "2024-03-01 10:00:00,000 ERROR failed job{event}").unwrap();
        writeln!(text, "java.io.IOException: shut\n\tat a.B.c(B.java:1)\n\n\tat last.One.end{event}(One.java:2)")
            .unwrap();
    }
    let folder = Folder::new();
    assert_eq!(counts(&folder.import("app.log", text, &[])), [events as u64, 0, 0]);
    assert_eq!(folder.totals("failed shut last", &[])[0], events as u64);
    assert_eq!(folder.totals("where(source_line % 5 != 1)", &[])[0], 0);
    assert_eq!(folder.totals("job3276 end3276", &[])[0], 1);
}

/// Takes its time, and tells how many events a reader then finds.
struct Onlooker(PathBuf, Sender<u64>);

impl EventService for Onlooker {
    fn process(&mut self, _: &mut Delivery<'_>) -> Result<()> {
        std::thread::sleep(Duration::from_millis(250));
        let results = Archive::open(&self.0, &Progress::default())?.search(&Search::new("Total>0"))?;
        self.1.send(results.totals().rank2 as u64).unwrap();
        Ok(())
    }
}

#[test]
fn an_import_with_checkpoints_can_be_read_on_its_way_and_ends_like_one_without() {
    const MODEL: &str = "[[correlation]]\nname = 'k'\nkeys = { A = 'k' }\n\
        [[metric]]\nname = 'Total'\non = 'k'\nvalue = 'sum(amount)'\n\
        [[alert]]\nname = 'Much'\non = 'k'\nwhen = 'Total > 500'\n";
    let rows = (0..RECORDS).map(|row| {
        format!(
            "A,{},{}\n",
            row / 16,
            match row {
                5 => "many",
                50 => "900",
                _ => "1",
            }
        )
    });
    let text = rows.fold(String::from("type,k,amount\n"), |all, row| all + &row);
    let [with, without] = [true, false].map(|has_checkpoints| {
        let (folder, progress, mut options) = (Folder::new(), Progress::default(), ImportOptions::default());
        options.model = Some(ModelFile::new("model", MODEL));
        let sources = Source::at(folder.write("a.csv", &text).path("a.csv")).unwrap();
        let plan = ImportPlan::new(folder.path(ARCHIVE), &sources, &options, &progress).unwrap();
        let (mut writer, (sender, seen)) = (Writer::open(folder.path(ARCHIVE)).unwrap(), channel());
        if has_checkpoints {
            progress.ask_for_checkpoints();
            writer.register(Onlooker(folder.path(ARCHIVE), sender));
        }
        let report = writer.import(&plan, &progress).unwrap();
        drop(writer);
        assert_eq!(Vec::from_iter(seen.try_iter().take(2)), if has_checkpoints { vec![0, 1024] } else { vec![] });
        assert_eq!(folder.ask("check", &[])["ok"], true);
        let told = report.warnings.iter().filter(|warning| warning.contains("passed over")).cloned();
        (Vec::from_iter(told), Vec::from_iter(report.alerts.iter().map(ToString::to_string)), folder.ask("alerts", &[]))
    });
    assert_eq!((with.0.len(), with.1.len()), (1, 1));
    assert_eq!(with, without);
}

#[test]
fn any_page_is_its_part_of_the_whole_order() {
    let (folder, plain) = scattered(9000);
    let archive = open(&folder);
    for (query, fewest_reds) in [("*", 0), ("red", 1)] {
        let mut expected = Vec::from_iter((0..plain.len()).filter(|&row| plain[row].1 >= fewest_reds));
        expected.sort_by_key(|&row| std::cmp::Reverse((plain[row].1 * fewest_reds, plain[row].0)));
        let results = archive.search(&Search::new(query)).unwrap();
        for offset in [0, 70, 2040, 2048, 5000, 5020, 3000, expected.len() - 7, expected.len() + 1] {
            let row = |hit: Hit| if let Hit::Event { event, .. } = hit { event.id.to_string() } else { panic!() };
            let page = Vec::from_iter(results.hits_at(Rank::Event, offset, 20).unwrap().into_iter().map(row));
            let ids = expected.iter().skip(offset).take(20).map(|row| (row + 1).to_string());
            assert_eq!(page, Vec::from_iter(ids), "{query} from {offset}");
        }
    }
}

#[test]
fn a_word_counts_each_time_however_often_an_instance_has_it() {
    let reds = [255, 1, 513, 256, 0, 257, 512];
    let row = |(key, reds): (usize, &usize)| format!("A,{key},{}{}\n", "red ".repeat(*reds), "tan ".repeat(600 - reds));
    let folder = imported(
        "a.csv",
        "type,k,colours\n".to_owned() + &String::from_iter(reds.iter().enumerate().map(row)),
        &["--key", "k"],
    );
    let found = folder.ask("search", &["red", "--rank", "2"]);
    assert_eq!(each(&found["hits"], "/keys/k/0"), json!(["2", "6", "5", "3", "0", "1"]));
}

#[test]
fn what_is_cancelled_gives_no_answer_and_spoils_no_later_one() {
    let (folder, cancelled) = (scattered(600).0, Progress::default());
    let (archive, search) = (open(&folder), Search::new("red amount>9"));
    cancelled.cancel();
    assert!(matches!(archive.search_with(&search, &cancelled), Err(Error::Cancelled)));
    let results = archive.search(&search).unwrap();
    assert!(matches!(results.score(&cancelled), Err(Error::Cancelled)));
    assert!(matches!(results.metrics_with(&cancelled), Err(Error::Cancelled)));
    assert!(matches!(results.facets(Some("k"), &cancelled), Err(Error::Cancelled)));
    assert!(matches!(results.activity_with(None, 9, &cancelled), Err(Error::Cancelled)));
    assert_eq!(json!(results.hits(0, 999).unwrap()), json!(archive.search(&search).unwrap().hits(0, 999).unwrap()));
}

#[test]
fn a_metric_over_lists_is_what_its_expression_gives_one_instance_at_a_time() {
    let mut random = fastrand::Rng::with_seed(6);
    let event = |row: usize| {
        let temps = Value::from_iter((0..random.usize(..4)).map(|_| random.i32(-9..15)));
        json!({"type": if random.bool() { "A" } else { "B" }, "k": row / 5, "t": temps, "u": random.u8(..3)})
            .to_string()
    };
    let lines = Vec::from_iter((0..1500).map(event)).join("\n");
    let values = [
        "count(t where t < -5 or t > 10)",
        "max(greatest(0, t - 10, -5 - t))",
        "avg(A.t)",
        "last(t)",
        "count(B)",
        "count(where t > 3)",
        "sum(u where t > 3)",
        "A.u",
    ];
    let metric = |(number, value)| format!("[[metric]]\nname = 'm{number}'\non = 'k'\nvalue = '{value}'\n");
    let folder = Folder::new();
    folder.write(
        "m.toml",
        "[[correlation]]\nname = 'k'\nkeys = { A = 'k', B = 'k' }\n".to_owned()
            + &String::from_iter(values.iter().enumerate().map(metric)),
    );
    folder.import("a.jsonl", lines, &["--model", "m.toml"]);
    for (number, value) in values.iter().enumerate() {
        let column = |text: &str| folder.ask("table", &["--in", "k", "--column", text])["rows"].clone();
        assert_eq!(column(&format!("m{number}")), column(value), "{value}");
        assert_eq!(column(value).as_array().unwrap().len(), 300);
    }
}

#[test]
fn damage_that_shows_only_when_a_page_is_read_gives_a_rebuild_and_the_same_answer() {
    let folder = scattered(6000).0;
    let ask = || folder.text(&["search", ARCHIVE, "red amount>9", "--json"]);
    let expected = ask();
    for kind in ["events-", "instances-"] {
        let files = || fs::read_dir(folder.path(ARCHIVE).join("derived")).unwrap().map(|entry| entry.unwrap().path());
        let file = files().find(|file| file.file_name().unwrap().to_string_lossy().starts_with(kind)).unwrap();
        let (mut bytes, modified) = (fs::read(&file).unwrap(), file.metadata().unwrap().modified().unwrap());
        // As a failing disk would, without a new date.
        bytes.iter_mut().step_by(20).for_each(|byte| *byte ^= 4);
        fs::write(&file, bytes).unwrap();
        File::options().append(true).open(&file).unwrap().set_modified(modified).unwrap();
        assert_says(&folder.error(&["check", ARCHIVE]), &["--repair"]);
        assert_eq!(ask(), expected);
        assert!(files().all(|other| other != file));
    }
}

#[test]
fn a_rebuild_tells_whether_the_indexes_were_damaged_or_missing() {
    let (folder, cancelled) = (scattered(60).0, Progress::default());
    let derived = folder.path(ARCHIVE).join("derived");
    cancelled.cancel();
    let stage = || {
        assert!(matches!(Archive::open(folder.path(ARCHIVE), &cancelled), Err(Error::Cancelled)));
        cancelled.stage()
    };
    fs::write(derived.join("manifest"), "scribbled over").unwrap();
    assert_eq!(stage(), "Rebuilding damaged indexes from the stored events");
    fs::remove_dir_all(derived).unwrap();
    assert_eq!(stage(), "Building the indexes from the stored events");
}
