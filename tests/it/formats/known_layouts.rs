//! Every sample in `assets/` is imported, and read as it says.

use serde_json::{Value, json};

use crate::support::{Folder, assert_says, counts, each, imported, project_file};

const SAMPLE_TIME: &str = "2024-03-25T14:05:00";

fn entries(file: &str, kind: &str) -> Vec<Value> {
    let data: Value = toml::from_str(&std::fs::read_to_string(project_file(file)).unwrap()).unwrap();
    data[kind].as_array().unwrap().clone()
}

/// The folder, and how the import says that it read the sample.
fn import_sample(text: &str) -> (Folder, String) {
    let folder = Folder::new();
    let report = folder.import("sample", text, &["--year", "2024"]);
    assert_eq!(counts(&report)[2], 0, "{report}");
    match folder.events()[0][1].as_str() {
        Some(time) => assert_says(time, &[SAMPLE_TIME]),
        None => assert!(text.starts_with("14:05:00"), "only a time without a date stays untimed: {text}"),
    }
    (folder, report["sources"][0]["reading"].as_str().unwrap().to_owned())
}

#[test]
fn each_layout_reads_its_samples() {
    for layout in entries("assets/layouts.toml", "layout") {
        for sample in layout["sample"].as_array().unwrap() {
            let name = layout["name"].as_str().unwrap();
            let (folder, reading) = import_sample(sample["text"].as_str().unwrap());
            assert_says(&reading, &[&format!("({name})")]);
            let events = folder.events();
            assert_eq!(each(&events, "/0"), sample["types"], "{name}");
            for (attribute, value) in sample["attributes"].as_object().unwrap() {
                assert_eq!(events[0][2][attribute], *value, "{name}: {}", events[0]);
            }
            if let Some(seconds) = sample["seconds"].as_u64() {
                assert_eq!(folder.ask("show", &["1"])["end"], format!("2024-03-25T14:05:{seconds:02}Z"), "{name}");
            }
        }
    }
}

#[test]
fn each_text_format_reads_its_samples() {
    for format in entries("assets/text-formats.toml", "format") {
        for sample in format["samples"].as_array().unwrap().iter().map(|sample| sample.as_str().unwrap()) {
            let Some(program) = format["program"][0].as_str() else {
                let reading = import_sample(sample).1;
                assert_eq!(reading.split(' ').next(), format["name"].as_str(), "{sample}");
                continue;
            };
            let (folder, _) = import_sample(&format!("Mar 25 14:05:00 web1 {program}[7]: {sample}\n"));
            let first_group =
                format["pattern"].as_str().unwrap().split("(?<").nth(1).unwrap().split('>').next().unwrap();
            assert!(sample.starts_with(folder.events()[0][2][first_group].as_str().unwrap()), "{sample}");
        }
    }
}

#[test]
fn a_layout_is_stored_with_its_keys_and_can_be_overridden() {
    let spans = r#"[{"traceId":"5b","id":"01","name":"pay","kind":"SERVER","timestamp":1711375500000000}]"#;
    let folder = imported("a.json", spans, &["--type-field", "kind"]);
    assert_eq!(each(&folder.events(), "/0"), json!(["SERVER"]));
    let reading: String = folder.database().query_row("SELECT reading FROM sources", [], |row| row.get(0)).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&reading).unwrap()["standard"]["keys"], json!(["traceId"]));
}

#[test]
fn lines_that_a_shipper_has_trimmed_are_not_joined() {
    let line = |text: &str| format!("{}\n", json!({"log": text, "stream": "stdout", "time": "2024-03-25T14:05:00Z"}));
    assert_eq!(each(&imported("a.log", line("a") + &line("b"), &[]).events(), "/2/log"), json!(["a", "b"]));
    // A last piece is kept, though its end never came.
    assert_eq!(each(&imported("a.log", line("a\n") + &line("b"), &[]).events(), "/2/log"), json!(["a", "b"]));
}

#[test]
fn a_banner_and_other_signals_among_spans_are_rejected_and_not_lost() {
    let spans = r#"{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"5b","name":"a","startTimeUnixNano":"1711375500000000000"}]}]}]}"#;
    assert_eq!(
        counts(&Folder::new().import(
            "a.jsonl",
            format!("Exporting\n{spans}\n{{\"resourceMetrics\":[]}}\n{spans}\n"),
            &[]
        )),
        [2, 0, 2]
    );
}
