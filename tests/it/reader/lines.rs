//! The reader's lines and the stacked histogram, against a plain list.

use eventcloud::{LineScope, LogLine, Refinement, Search, Severity, StackBy, Stop, Time};

use super::open;
use crate::support::{Folder, imported};

const START: i64 = 1_709_287_200;
const LEVELS: [(&str, Severity); 4] =
    [("INFO", Severity::Info), ("WARN", Severity::Warning), ("ERROR", Severity::Error), ("FATAL", Severity::Fatal)];
const MESSAGES: [&str; 3] = ["opened the till", "sold an apple", "counted the money twice"];

struct Plain {
    second: i64,
    source: String,
    severity: Severity,
    message: String,
}

fn time(second: i64) -> Time {
    Time::from_micros((START + second) * 1_000_000).unwrap()
}

/// Three files whose lines are out of order and often of one second. The list is in time order.
fn random_logs(seed: u64) -> (Folder, Vec<Plain>) {
    let (folder, mut random, mut all) = (Folder::new(), fastrand::Rng::with_seed(seed), Vec::new());
    for source in ["a.log", "b.log", "c.log"] {
        let mut text = String::new();
        for _ in 0..random.usize(30..90) {
            let (second, (level, severity)) = (random.i64(0..50), LEVELS[random.usize(..9).saturating_sub(5)]);
            let message = format!("{} {}", MESSAGES[random.usize(..3)], 1000 + all.len());
            text += &format!("2024-03-01 10:00:{second:02},000 {level} [main] shop.Till - {message}\n");
            all.push(Plain { second, source: source.into(), severity, message });
        }
        folder.import(source, text, &[]);
    }
    all.sort_by_key(|line| line.second);
    (folder, all)
}

#[test]
fn lines_stand_in_time_order_and_jumps_land_where_a_scan_does() {
    for seed in 0..3 {
        let (folder, all) = random_logs(seed);
        let archive = open(&folder);
        for (query, scope) in [
            ("", LineScope::Found),
            ("apple", LineScope::Found),
            ("1017", LineScope::Found),
            ("apple", LineScope::Everything),
        ] {
            let lines = archive.search(&Search::new(query)).unwrap().lines(None, scope).unwrap();
            let plain =
                Vec::from_iter(all.iter().filter(|own| scope == LineScope::Everything || own.message.contains(query)));
            let (read, sources) = (lines.read(0..usize::MAX).unwrap(), lines.sources());
            let shown = read.iter().map(|line| (line.summary(), sources[line.source].as_str(), line.severity));
            assert!(
                shown.eq(plain.iter().map(|own| (own.message.as_str(), own.source.as_str(), Some(own.severity)))),
                "{seed} {query}"
            );

            let stars = Vec::from_iter(read.iter().step_by(7).map(|line| line.id));
            type IsStop<'a> = &'a dyn Fn(&usize) -> bool;
            let stops: [(Stop<'_>, IsStop<'_>); 3] = [
                (Stop::Error, &|&row| plain[row].severity >= Severity::Error),
                (Stop::Hit, &|&row| plain[row].message.contains(query)),
                (Stop::Among(&stars), &|&row| row % 7 == 0),
            ];
            for row in 0..=plain.len() {
                for (stop, is_stop) in stops {
                    assert_eq!(lines.next(stop, row), (row..plain.len()).find(is_stop));
                    assert_eq!(lines.previous(stop, row), (0..row).rfind(is_stop));
                }
            }
            (0..plain.len()).for_each(|row| assert_eq!(lines.row_of(read[row].id), Some(row)));
            (-1..52).for_each(|second| {
                assert_eq!(lines.row_at(time(second)), plain.iter().filter(|own| own.second < second).count())
            });
        }
    }
}

#[test]
fn a_context_drops_the_search_and_keeps_what_is_hidden() {
    let (folder, all) = random_logs(7);
    let mut search = Search::new("apple");
    search.refinements.push(Refinement::value("pattern", "opened the till <*>").negated());
    let results = open(&folder).search(&search).unwrap();
    let found = results.lines(None, LineScope::Found).unwrap();
    let first = found.read(0..1).unwrap().remove(0);
    let in_sight = all.iter().filter(|own| !own.message.starts_with("opened"));
    assert_eq!(results.lines(None, LineScope::Everything).unwrap().count(), in_sight.clone().count());
    let own_source = in_sight.filter(|own| own.source == found.sources()[first.source]);
    assert_eq!(results.lines(None, LineScope::SourceOf(first.id)).unwrap().count(), own_source.count());
}

#[test]
fn the_lines_of_a_case_are_all_its_own_and_its_hits_stand_out() {
    let folder = super::incident(120);
    let results = open(&folder).search(&Search::new("\"Timed out\"")).unwrap();
    let (lines, hurt) = (results.lines(Some("request_id"), LineScope::Found).unwrap(), results.total_in("request_id"));
    // The proxy's line, and the host's three.
    assert_eq!((lines.count(), lines.hit_count()), (4 * hurt, Some(hurt)));
    let own = results.lines(None, LineScope::CaseOf(lines.id(0).unwrap())).unwrap();
    assert_eq!((own.count(), own.hit_count()), (4, Some(1)));
}

#[test]
fn every_layer_counts_its_own_lines_in_each_period() {
    let (folder, all) = random_logs(11);
    let results = open(&folder).search(&Search::new("")).unwrap();
    for by in [StackBy::Severity, StackBy::Source, StackBy::Pattern] {
        let activity = results.stacked_activity(None, by, 12).unwrap();
        let value = |own: &Plain| match by {
            StackBy::Severity => own.severity.to_string(),
            StackBy::Source => own.source.clone(),
            StackBy::Pattern => format!("{}<*>", own.message.trim_end_matches(|c: char| c.is_ascii_digit())),
        };
        for layer in &activity.layers {
            let own = all.iter().filter(|own| Some(value(own)) == layer.value);
            let count =
                |ends: &[Time]| own.clone().filter(|own| (ends[0]..ends[1]).contains(&time(own.second))).count() as u64;
            assert_eq!(layer.counts, Vec::from_iter(activity.bounds.windows(2).map(count)), "{layer:?}");
        }
        assert_eq!((activity.totals().iter().sum::<u64>(), activity.outside), (all.len() as u64, 0));
    }
    assert_eq!(
        results.stacked_activity(None, StackBy::Severity, 12).unwrap().layers[0].severity,
        Some(Severity::Fatal)
    );
}

fn only_line(name: &str, content: &str) -> (LogLine, String) {
    let folder = imported(name, content, &[]);
    let lines = open(&folder).search(&Search::new("")).unwrap().lines(None, LineScope::Found).unwrap();
    assert_eq!(lines.count(), 1);
    (lines.read(0..1).unwrap().remove(0), lines.whole_text(0..1).unwrap())
}

#[test]
fn a_huge_line_is_cut_and_says_by_how_much() {
    let text = format!("2024-03-01 10:00:00,000 INFO [main] shop.Till - sent {}", "é".repeat(2_500_000));
    let (line, whole) = only_line("a.log", &format!("{text}\n"));
    assert!(line.text.len() < 3000 && line.text.ends_with("é…"));
    assert_eq!(line.text.len() - '…'.len_utf8() + line.bytes_left_out, text.len());
    assert!(whole == text);
}

#[test]
fn control_characters_are_written_out_and_a_field_with_lines_folds() {
    let record = r#"{"time":"2024-03-01T10:00:00Z","level":"error","msg":"a\u001b]0;x\u0007b\u202ec\u009b","till":7,"stack":"at one\nat two"}"#;
    let (line, whole) = only_line("a.jsonl", record);
    assert_eq!(line.summary(), r"a\x1b]0;x\x07b\u{202e}c\x9b  till=7");
    assert_eq!(
        (&line.text[line.fields.clone()], &line.text[line.first_line_end()..]),
        ("  till=7", "\nstack=at one\nat two")
    );
    assert_eq!(whole, line.text);
}
