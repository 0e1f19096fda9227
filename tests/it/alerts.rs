//! Alerts are raised and cleared as events arrive.

use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, each};

const MODEL: &str = r#"
correlation = [{ name = "order", keys = { "*" = "order" } }]
bridge = [{ name = "all", sets = ["order"] }]
metric = [{ name = "Owed", on = "all", value = "sum(amount)" }]
alert = [
    { name = "Debt", on = "all", when = "Owed > 100" },
    { name = "Slipping", on = "all", overall = true, when = "avg(Owed) > 80" },
]
"#;

fn import(folder: &Folder, name: &str, events: &[(&str, i64)]) -> serde_json::Value {
    let line = |(order, amount): &(&str, i64)| {
        format!(
            "{{\"time\": \"2024-01-01T00:00:00Z\", \"order\": {order}, \"amount\": {amount}, \"file\": \"{name}\"}}\n"
        )
    };
    folder.write("model.toml", MODEL).import(
        name,
        events.iter().map(line).collect::<String>(),
        &["--model", "model.toml"],
    )["alerts"]
        .take()
}

#[test]
fn later_events_raise_and_clear_alerts() {
    let folder = Folder::new();
    let change = |alert: &str, raised: u64, cleared: u64| json!({"alert": alert, "correlation": "all", "raised": raised, "cleared": cleared});
    assert_eq!(import(&folder, "a.jsonl", &[("1", 150), ("2", 5)]), json!([change("Debt", 1, 0)]));
    assert_eq!(
        folder.ask("alerts", &[])["rows"],
        json!([["Debt", "1", "Owed = 150", "2024-01-01T00:00:00Z", "all", "Owed > 100"]])
    );

    assert_eq!(import(&folder, "b.jsonl", &[("2", 200)]), json!([change("Debt", 1, 0), change("Slipping", 1, 0)]));
    assert_eq!(
        folder.ask("alerts", &[])["rows"][0],
        json!(["Slipping", null, "avg(Owed) = 177.5", null, "all", "avg(Owed) > 80"])
    );

    // A merge leaves one alert standing, and is no news.
    assert_eq!(import(&folder, "c.jsonl", &[("[1, 2]", 0)]), json!([]));
    assert_eq!(each(&folder.ask("alerts", &[])["rows"], "/1"), json!([null, "1, 2"]));

    assert_eq!(import(&folder, "d.jsonl", &[("1", -355)]), json!([change("Debt", 0, 1), change("Slipping", 0, 1)]));
    assert_says(&folder.text(&["alerts", ARCHIVE]), &["No alert is raised"]);
    folder.ask("remove", &["d.jsonl"]);
    assert_eq!(folder.ask("info", &[])["raised_alerts"], 2);
}

#[test]
fn a_changed_metric_reaches_what_is_built_on_it() {
    let folder = Folder::new();
    import(&folder, "a.jsonl", &[("1", 60), ("2", 5)]);
    folder
        .write("model.toml", MODEL.replace("sum(amount)", "sum(amount) * 2"))
        .ask("model", &["--apply", "model.toml"]);
    assert_eq!(each(&folder.ask("alerts", &[])["rows"], "/2"), json!(["Owed = 120"]));
    // A new metric of an attribute's name changes what that name means.
    let with_names = |metrics: &str| {
        MODEL.replace(
            "metric = [",
            &format!("metric = [{{ name = 'Twice', on = 'all', value = 'amount * 2' }}, {metrics}"),
        )
    };
    for (metrics, total) in [("", 130), ("{ name = 'amount', on = 'all', value = '1' },", 4)] {
        folder.write("model.toml", with_names(metrics)).ask("model", &["--apply", "model.toml"]);
        assert_eq!(folder.ask("table", &["--in", "all", "--measure", "sum(Twice)"])["rows"], json!([[total]]));
    }
}

#[test]
fn mistakes_in_alerts_and_thresholds_name_their_line() {
    let folder = Folder::new();
    import(&folder, "a.jsonl", &[("1", 1)]);
    let problem = |from: &str, to: &str| {
        folder.write("m.toml", MODEL.replace(from, to)).error(&["model", ARCHIVE, "--apply", "m.toml"])
    };
    assert_says(&problem("avg(Owed) > 80", "Owed > 80"), &["m.toml, line 7", "needs an aggregate"]);
    assert_says(&problem("Slipping", "Debt"), &["line 7", "declared twice"]);
    assert_says(&problem("value =", "warn_above = 'high', value ="), &["line 4", "a threshold is a number"]);
    let warnings = folder
        .write("m.toml", MODEL.replace("Owed > 100", "Owned > 100"))
        .ask("model", &["--apply", "m.toml"])["warnings"]
        .to_string();
    assert_says(&warnings, &["alert `Debt`", "Did you mean `Owed`?"]);
}
