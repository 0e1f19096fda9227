//! Proposed corrections of clocks.

use eventcloud::Time;
use serde_json::{Value, json};

use crate::support::{Folder, each};

/// A gateway that logs each request and its answer, and a worker that logs once, so many milliseconds after the request.
fn two_logs(mut delay: impl FnMut() -> i64, model: &str) -> Folder {
    let line = |millis: i64, message: &str, request: i64| {
        let time = Time::from_micros((1_709_287_200_000 + millis) * 1000).unwrap();
        format!(
            "{}\n",
            json!({"time": time.to_string(), "level": "info", "msg": message, "request": format!("r{request}")})
        )
    };
    let (mut gateway, mut worker) = (String::new(), String::new());
    for request in 0..40 {
        gateway += &(line(request * 7000, "asked", request) + &line(request * 7000 + 100, "answered", request));
        worker += &line(request * 7000 + delay(), "worked", request);
    }
    let folder = Folder::new();
    folder.write("gateway/app.jsonl", gateway).write("worker/app.jsonl", worker).write("model.toml", model);
    folder.ask("import", &["gateway", "worker", "--model", "model.toml", "--key", "request"]);
    folder
}

fn proposed(folder: &Folder) -> Value {
    let clocks = &folder.ask("clocks", &[])["clocks"];
    json!([each(clocks, "/source"), each(clocks, "/clock")])
}

#[test]
fn the_incidents_skewed_host_is_found_and_corrected() {
    let folder = super::incident(200);
    assert_eq!(proposed(&folder), json!([["app-2/shop.log"], [47.0]]));
    assert_eq!(folder.ask("clocks", &["--apply"])["applied"], true);
    assert_eq!(proposed(&folder), json!([[], []]));
    assert_eq!(folder.totals("duration>10s", &[])[1], 0);
    assert_eq!(folder.ask("search", &["Deploying"])["hits"][0]["time"], "2025-03-11T14:30:00Z");
}

#[test]
fn a_clock_is_found_ahead_or_behind() {
    let mut random = fastrand::Rng::with_seed(1);
    for seconds in [-3600, -90, -2, 2, 90] {
        let folder = two_logs(|| seconds * 1000 + random.i64(10..90), "");
        assert_eq!(proposed(&folder), json!([["worker/app.jsonl"], [-seconds as f64]]));
    }
}

#[test]
fn neither_a_quick_answer_nor_a_queue_is_taken_for_a_clock() {
    let mut random = fastrand::Rng::with_seed(2);
    for delays in [10..90, 110..140, 5000..60_000] {
        assert_eq!(proposed(&two_logs(|| random.i64(delays.clone()), "")), json!([[], []]));
    }
}

#[test]
fn a_correction_adds_to_a_shared_setting_for_its_source_alone() {
    let folder = two_logs(|| -90_000 + 50, "[[source]]\nmatch = \"app*\"\nclock = \"1h\"\n");
    folder.ask("clocks", &["--apply"]);
    let first = each(&folder.events(), "/1").as_array().unwrap()[..3].to_vec();
    assert_eq!(first, ["2024-03-01T11:00:00Z", "2024-03-01T11:00:00.05Z", "2024-03-01T11:00:00.1Z"]);
}

#[test]
fn the_other_logs_of_a_machine_move_with_it_and_the_story_says_so() {
    let folder = two_logs(|| 50 - 60_000, "");
    folder.write("worker/var/cron.log", "2024-03-01 10:00:00 INFO rotated\n");
    folder
        .write("gateway/var/boot.log", "2024-03-01 10:00:00 INFO booted\n")
        .ask("import", &["worker/var", "gateway/var"]);
    assert_eq!(folder.ask("clocks", &["--apply"])["clocks"][0]["also"], json!(["cron.log"]));
    let time = |word: &str| folder.ask("search", &[word])["hits"][0]["time"].clone();
    assert_eq!([time("rotated"), time("booted")], ["2024-03-01T10:01:00Z", "2024-03-01T10:00:00Z"]);
    folder.ask("notes", &["1", "--star"]);
    folder.ask("story", &["-o", "story.md"]);
    crate::support::assert_says(&folder.read("story.md"), &["cron.log are corrected to 1m later than written"]);
}
