//! Times, however they are written.

use serde_json::{Value, json};

use crate::support::{ARCHIVE, Folder, assert_says, each, imported};

/// The times in file order, and the warnings.
#[track_caller]
fn read(times: &[&str], options: &[&str]) -> (Value, String) {
    let rows: String = times.iter().enumerate().map(|(row, time)| format!("\"{time}\";{row}\n")).collect();
    let folder = Folder::new();
    let report = folder.import("a.csv", format!("time;row\n{rows}"), options);
    (each(&folder.ask("search", &["*", "--sort", "row"])["hits"], "/time"), report["warnings"].to_string())
}

#[test]
fn numbers_count_from_their_epoch() {
    for text in [
        "1155304800",
        "1155304800000",
        "1155304800000000",
        "1155304800000000000",
        "1155304800.0",
        "38940.583333333336",
        "20060811140000",
    ] {
        assert_eq!(read(&[text], &[]).0, json!(["2006-08-11T14:00:00Z"]), "{text}");
    }
    assert_eq!(read(&["20060811"], &[]).0, json!(["2006-08-11T00:00:00Z"]));
    assert_eq!(read(&["1155304800.000123"], &[]).0, json!(["2006-08-11T14:00:00.000123Z"]));
    assert_eq!(read(&["1500"], &["--time-format", "unix-ms"]).0, json!(["1970-01-01T00:00:01.5Z"]));
}

#[test]
fn the_whole_column_decides_the_order_of_day_and_month() {
    let (times, warnings) = read(&["03/04/2024", "05/04/2024"], &[]);
    assert_eq!(times[0], "2024-04-03T00:00:00Z");
    assert_says(&warnings, &["ambiguous", "day first", "--time-format '%m/%d/%Y'"]);
    assert_eq!(read(&["03/04/2024 10:30"], &["--time-format", "%m/%d/%Y"]).0, json!(["2024-03-04T10:30:00Z"]));

    for (name, header, row) in [("a.csv", "time,n\n", "TIME,1\n"), ("a.jsonl", "", "{\"time\": \"TIME\"}\n")] {
        let folder = Folder::new();
        let report = folder.import(
            name,
            format!("{header}{}{}", row.replace("TIME", "03/04/2024").repeat(5000), row.replace("TIME", "04/25/2024")),
            &[],
        );
        assert!(!report["warnings"].to_string().contains("ambiguous"));
        assert_eq!(folder.ask("info", &[])["start"], "2024-03-04T00:00:00Z");
    }
}

#[test]
fn a_time_without_a_zone_is_utc_unless_told() {
    let (times, warnings) = read(&["2024-07-01 12:00"], &[]);
    assert_eq!(times, json!(["2024-07-01T12:00:00Z"]));
    assert_says(&warnings, &["read as UTC", "--timezone"]);

    let (times, warnings) =
        read(&["2024-07-01 12:00", "2024-07-01T12:00:00Z", "2024-10-27 02:30"], &["--timezone", "Europe/Vienna"]);
    assert_eq!(times, json!(["2024-07-01T10:00:00Z", "2024-07-01T12:00:00Z", "2024-10-27T00:30:00Z"]));
    assert_says(&warnings, &["daylight saving", "line 4"]);
}

#[test]
fn far_years_keep_their_time() {
    let times = ["0001-01-01T00:00:00Z", "2964-05-06T07:08:09Z", "9999-12-31T23:59:59.999999Z"];
    assert_eq!(read(&times, &[]).0, json!(times));
}

#[test]
fn an_unreadable_time_leaves_the_event_untimed_and_its_text_kept() {
    let folder = Folder::new();
    let report = folder.import("a.csv", "type,time\nA,?\nB,\nC,2024-03-01T00:00:00Z\n", &[]);
    assert_eq!((&report["added"], &report["untimed"]), (&json!(3), &json!(2)));
    assert_says(&report["warnings"].to_string(), &["2 events kept as untimed", "`?` on line 2"]);
    assert_eq!(
        folder.events(),
        json!([["C", "2024-03-01T00:00:00Z", {}], ["A", null, {"time": "?"}], ["B", null, {}]])
    );
}

#[test]
fn event_order_is_time_then_import_order() {
    let rows = "C,2024-03-01T12:00:00.000900Z,k\nA,2024-03-01T14:00:00.000900+02:00,k\nB,2024-03-01T12:00:00.000900Z,k\nfirst,2024-03-01T12:00:00.000100Z,k\n";
    let folder = imported("a.csv", format!("type,time,key\n{rows}"), &["--key", "key"]);
    let case = folder.ask("show", &["key=k"]);
    assert_eq!((each(&case["members"], "/type"), &case["duration"]), (json!(["first", "C", "A", "B"]), &json!(0.0008)));
    assert_eq!(each(&folder.events(), "/0"), json!(["first", "C", "A", "B"]));
    assert_eq!(each(&folder.ask("search", &["*", "--rank", "1"])["hits"], "/type"), json!(["C", "A", "B", "first"]));
    assert_says(&folder.text(&["show", ARCHIVE, "key=k"]), &["800µs"]);
}

#[test]
fn date_and_clock_may_have_a_column_each_and_events_an_end() {
    assert_eq!(
        imported("a.csv", "Date,Time,x\n25.03.2024,2:05 PM,1\n", &[]).events(),
        json!([["Event", "2024-03-25T14:05:00Z", {"x": 1}]])
    );

    let folder = imported(
        "a.csv",
        "Case,Start Date,End Date\n1,25.3.10 8:00,25.3.10 9:30\n1,25.3.10 9:00,25.3.10 9:10\n",
        &["--key", "Case"],
    );
    let case = folder.ask("show", &["Case=1"]);
    assert_eq!((&case["duration"], &case["elapsed"]), (&json!(3600.0), &json!(5400.0)));
}

#[test]
fn records_may_name_their_time_differently() {
    let events =
        imported("a.jsonl", "{\"time\": \"2024-03-01T00:00:00Z\"}\n{\"timestamp\": \"2024-03-02T00:00:00Z\"}\n", &[])
            .events();
    assert_eq!(each(&events, "/1"), json!(["2024-03-01T00:00:00Z", "2024-03-02T00:00:00Z"]));
}

#[test]
fn a_log_and_a_table_read_the_same_times() {
    let spellings = [
        "Mar 25, 2024 2:05:00\u{202f}PM",
        "2024-03-25 2:05:00 pm",
        "2024-03-25 14:05:00:000",
        "2024-03-25 16:05:00 GMT+02:00",
        "2024-03-25 17:05:00+03",
        "2024-03-25 16:05:00 EET",
        "2024-03-25 23:05:00 JST",
        "2024-03-25 15:05:00 Europe/Vienna",
        "2024-03-25 15:05:00 +0100 CET",
        "2024-W13-1T14:05:00Z",
        "2024-085T14:05:00Z",
        "20240325T140500Z",
        "25 mars 2024 14:05:00",
        "25-Mar-2024 14:05:00.000",
        "2024年3月25日 14:05:00",
    ];
    let expected = json!(spellings.map(|_| "2024-03-25T14:05:00Z"));
    assert_eq!(read(&spellings, &[]).0, expected);
    let log = spellings.map(|time| format!("{time} INFO the job began\n")).concat();
    assert_eq!(each(&imported("app.log", log, &[]).events(), "/1"), expected);
}

#[test]
fn an_abbreviation_with_several_meanings_is_settled_by_the_zone() {
    let (times, warnings) = read(&["2024-01-25 14:05:00 CST"], &[]);
    assert_eq!(times, json!(["2024-01-25T20:05:00Z"]));
    assert_says(&warnings, &["CST has several meanings", "-06:00", "--timezone"]);
    assert_eq!(
        read(&["2024-01-25 14:05:00 CST"], &["--timezone", "Asia/Shanghai"]),
        (json!(["2024-01-25T06:05:00Z"]), "[]".into())
    );
    // The abbreviation tells the second half past one from the first.
    assert_eq!(read(&["2024-11-03 01:30 CST"], &["--timezone", "America/Chicago"]).0, json!(["2024-11-03T07:30:00Z"]));
    assert_says(
        &Folder::new().import("a.log", "2024-07-01 10:00:00 IST up", &[])["warnings"].to_string(),
        &["IST has several"],
    );
}

#[test]
fn a_short_year_comes_first_where_only_that_keeps_the_times_together() {
    let (times, warnings) = read(&["24/03/25 23:59", "24/03/26 00:01"], &[]);
    assert_eq!(times, json!(["2024-03-25T23:59:00Z", "2024-03-26T00:01:00Z"]));
    assert_says(&warnings, &["year first", "--time-format '%d/%m/%y'"]);
    assert_says(&read(&["24/03/25 23:59"], &[]).1, &["year last", "--time-format '%y/%m/%d'"]);

    let like_spark = "25/03/24 23:59:00 INFO shop.Till: shut\n26/03/24 00:01:00 INFO shop.Till: open\n";
    assert_eq!(each(&imported("a.log", like_spark, &[]).events(), "/1"), times);
}
