//! Files as people really save them read like clean ones.

mod containers;
mod damaged;
mod growing;
mod known_layouts;
mod process_logs;
mod servers;
mod tables;
mod workbooks;

use serde_json::{Value, json};

use crate::support::{ARCHIVE, Folder, assert_says, counts, each, gzip, imported};

const CLEAN: &str = "type,time,City,Costs\nStart,2024-03-01T08:00:00Z,Köln,2697.75\nEnd,2024-03-02T09:30:00Z,Wien,12\n";

fn expected() -> Value {
    json!([["Start", "2024-03-01T08:00:00Z", {"City": "Köln", "Costs": 2697.75}], ["End", "2024-03-02T09:30:00Z", {"City": "Wien", "Costs": 12}]])
}

#[track_caller]
fn reads_like_clean(name: &str, content: impl AsRef<[u8]>) -> String {
    let folder = Folder::new();
    let report = folder.import(name, &content, &[]);
    assert_eq!(folder.events(), expected(), "{}", String::from_utf8_lossy(content.as_ref()));
    report["warnings"].to_string()
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn tables_in_any_dialect() {
    assert_eq!(reads_like_clean("a.csv", CLEAN), "[]");
    for delimiter in [";", "\t", "|"] {
        reads_like_clean("a.txt", CLEAN.replace(',', delimiter));
    }
    reads_like_clean("a.csv", format!("sep=;\r\n{}", CLEAN.replace(',', ";").replace('\n', "\r\n")));
    reads_like_clean("a.csv", CLEAN.replace('\n', "\r").trim_end());
    reads_like_clean("a.csv", CLEAN.replace(',', " , ").replace("type", "Type"));
    reads_like_clean("a.csv", CLEAN.replace(',', ";").replace("2697.75", "2.697,75"));
    reads_like_clean("a.csv", CLEAN.replace("2697.75", "\"2,697.75\""));
    reads_like_clean("a.csv", CLEAN.replace('\n', ",,\n"));
    reads_like_clean("a.csv.gz", gzip(CLEAN));
    reads_like_clean("a", zstd::encode_all(CLEAN.as_bytes(), 1).unwrap());
}

#[test]
fn text_in_any_encoding() {
    reads_like_clean("a.csv", format!("\u{feff}{CLEAN}"));
    reads_like_clean("a.csv", utf16(&format!("\u{feff}{CLEAN}")));
    assert_says(&reads_like_clean("a.csv", utf16(CLEAN)), &["guessed to be UTF-16LE"]);
    assert_says(
        &reads_like_clean("a.csv", encoding_rs::WINDOWS_1252.encode(CLEAN).0).to_lowercase(),
        &["windows-1252", "--encoding"],
    );

    let mixed = [CLEAN.as_bytes(), b"X,2024-03-03T00:00:00Z,caf\xe9,1\n"].concat();
    let report = Folder::new().import("a.csv", mixed, &[]);
    assert_eq!(counts(&report), [3, 0, 0]);
    assert_says(&report["warnings"].to_string(), &["--encoding"]);
}

#[test]
fn a_legacy_encoding_is_told_from_a_word_wherever_that_stands() {
    use encoding_rs::{SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
    let western = ["£5", "naïve", "µs", "São Paulo"].map(|word| (WINDOWS_1252, word, 0));
    let others = [(WINDOWS_1251, "Заказ доставлен в Москву", 0), (SHIFT_JIS, "東京に配達しました", 0)];
    for (encoding, word, padding) in western.into_iter().chain(others).chain([(WINDOWS_1252, "Köln", 600_000)]) {
        let text = format!("time,note\n2024-03-01,a{}\n2024-03-02,{word}\n", " ".repeat(padding));
        let folder = Folder::new();
        assert_says(&folder.import("a.csv", encoding.encode(&text).0, &[])["warnings"].to_string(), &[encoding.name()]);
        assert_eq!(each(&folder.events(), "/2/note"), json!(["a", word]));
    }
}

#[test]
fn titles_blank_rows_and_totals_are_told_from_data() {
    let dressed = format!(
        "Transport report,,,\nExported,2024-03-05,,\n\n{}\n,,,\nTotal,,,2709.75\n",
        CLEAN.replace("\nEnd", "\n\nEnd")
    );
    assert_says(&reads_like_clean("a.csv", dressed), &["line 1 was skipped", "line 2 was skipped", "row of totals"]);
    let (header, rows) = CLEAN.split_once('\n').unwrap();
    assert_says(
        &reads_like_clean("a.csv", format!("{header}\n{}", rows.replace("\nEnd", &format!("\n{header}\nEnd")))),
        &["repeat the header"],
    );
}

#[test]
fn odd_headers_lose_no_column() {
    let events = imported("a.csv", "time,a,a,,id,start,events\n2024-03-01,1,2,3,4,5,6\n", &[]).events();
    assert_eq!(
        events[0],
        json!(["Event", "2024-03-01T00:00:00Z", {"a": 1, "a_2": 2, "column4": 3, "id": 4, "start": 5, "events": 6}])
    );
    let headless = imported("a.csv", "2024-03-01,x,1\n2024-03-02,y,2\n", &[]).events();
    assert_eq!(each(&headless, "/2/column2"), json!(["x", "y"]));
}

#[test]
fn reading_damages_no_value() {
    let folder = imported(
        "a.csv",
        "time,v\n2024-03-01,007\n2024-03-02,9007199254740993\n2024-03-03,1.10\n2024-03-04,\"a\nb, \"\"c\"\"\"\n2024-03-05,NA\n2024-03-06,123456789012345678901234\n",
        &[],
    );
    let exact = folder.text(&["table", ARCHIVE, "--rank", "1", "--column", "v", "--sort", "time", "-o", "-"]);
    assert_eq!(exact, "v\n007\n9007199254740993\n1.10\n\"a\nb, \"\"c\"\"\"\nNA\n123456789012345678901234\n");

    let folder = imported(
        "a.jsonl",
        r#"{"a": 9007199254740993, "b": "007", "c": 1e5, "d": 123456789012345678901234, "e": "7", "f": 0.10}"#,
        &[],
    );
    assert_says(
        &folder.text(&["show", ARCHIVE, "1", "--json"]),
        &["9007199254740993,", "\"007\"", "1e5", "\"123456789012345678901234\"", "\"7\"", "0.10"],
    );
}

#[test]
fn a_huge_line_and_a_wide_record_are_kept() {
    let folder = imported(
        "a.csv",
        format!("time,text\n2024-03-01,before\n2024-03-02,{} needle\n2024-03-03,after\n", "x".repeat(5 << 20)),
        &[],
    );
    assert_eq!(folder.totals("needle OR before OR after", &["--limit", "0"]), [3, 0, 0]);
    assert!(folder.text(&["search", ARCHIVE, "needle"]).len() < 2000);

    let wide: serde_json::Map<_, _> = (0..400).map(|index| (format!("a{index}"), json!(index))).collect();
    assert_eq!(imported("a.jsonl", json!(wide).to_string(), &[]).events()[0][2], json!(wide));
}

#[test]
fn json_in_any_layout() {
    let objects = expected()
        .as_array()
        .unwrap()
        .iter()
        .map(|event| json!({"type": event[0], "time": event[1], "City": event[2]["City"], "Costs": event[2]["Costs"]}))
        .collect::<Vec<_>>();
    let lines: String = objects.iter().map(|object| format!("{object}\r\n\r\n")).collect();
    reads_like_clean("a.jsonl", &lines);
    assert_says(
        &reads_like_clean("a.log", format!("Starting the service, version 2\n{lines}")),
        &["line 1", "not a JSON object"],
    );
    reads_like_clean("a.json", json!(objects).to_string());
    reads_like_clean("a.json", format!("{}{}", objects[0], objects[1]));
    reads_like_clean("a.jsonl", format!("{} {}\n", objects[0], objects[1]));
    reads_like_clean("a.json", format!("{:#}", json!(objects)));
    reads_like_clean("a.json", format!("{:#}\n{:#}", objects[0], objects[1]));
    assert_says(
        &reads_like_clean("a.json", json!({"count": 2, "result": {"items": objects}, "next": null}).to_string()),
        &["`count`", "skipped"],
    );
}

#[test]
fn events_may_stand_under_their_ids() {
    let keyed = json!({"e1": {"type": "A", "time": "2024-03-01T08:00:00Z", "items": [{"n": 1}]}, "e2": {"type": "B", "id": 7, "time": "2024-03-02T08:00:00Z"}});
    for document in [keyed.to_string(), format!("{:#}", json!({"version": 2, "events": keyed}))] {
        let expected = json!([{"items.n": [1], "id": "e1"}, {"id": 7, "_id": "e2"}]);
        assert_eq!(each(&imported("a.json", document, &[]).events(), "/2"), expected);
    }
    let sections = json!({"request": {"time": "2024-03-01T08:00:00Z", "path": "/"}, "response": {"time": "2024-03-01T08:00:01Z", "status": 200}});
    assert_eq!(each(&imported("a.json", sections.to_string(), &[]).events(), "/2/response.status"), json!([200]));
}

#[test]
fn one_event_with_a_list_of_objects_is_no_wrapper() {
    let items = json!([{"sku": "pen"}, {"sku": "ink"}]);
    for event in [
        json!({"type": "Sold", "ts": 1_711_353_600, "items": items}),
        json!({"type": "Sold", "time": "2024-03-25T08:00:00Z", "data": items}),
    ] {
        let events = imported("a.json", event.to_string(), &[]).events();
        assert_eq!((each(&events, "/0"), each(&events, "/1")), (json!(["Sold"]), json!(["2024-03-25T08:00:00Z"])));
    }
}

#[test]
fn nested_json_is_flattened() {
    let line = r#"{"time": "2024-03-01T08:00:00Z", "a": {"b": {"c": true}}, "tags": ["x"], "items": [{"n": 1}, {"n": 2}], "none": null, "s": "\u00e9\n"}"#;
    assert_eq!(
        imported("a.jsonl", line, &[]).events()[0][2],
        json!({"a.b.c": true, "tags": ["x"], "items.n": [1, 2], "s": "é\n"})
    );
}

#[test]
fn xml_in_any_layout() {
    let start = "<Start><time>2024-03-01T08:00:00Z</time><City>Köln</City><Costs>2697.75</Costs></Start>";
    let end = "<End time='2024-03-02T09:30:00Z' Costs='12'>\n<City><![CDATA[Wien]]></City></End>";
    assert_eq!(reads_like_clean("a.xml", format!("<events>{start}<!-- between -->{end}</events>")), "[]");
    reads_like_clean("a.xml", format!("<?xml version='1.0'?>{start}\n<?xml version='1.0'?>{end}"));
    reads_like_clean("a.xml", format!("<events>{start}</events><events>{end}</events>"));
    reads_like_clean(
        "a.xml",
        format!(
            "<n:events xmlns:n='urn:x'>{}{end}</n:events>",
            start.replace('<', "<n:").replace("<n:/", "</n:").replace('ö', "&#246;")
        ),
    );
    reads_like_clean("a.xml", format!("<export><info><by>x</by></info><events>{start}{end}</events></export>"));
    reads_like_clean(
        "a.xml",
        format!(
            "<events>{}{}</events>",
            start.replace("Start>", "row>").replacen("<row>", "<row type='Start'>", 1),
            end.replace("<End", "<row type='End'").replace("End>", "row>")
        ),
    );
    let legacy = format!("<?xml version='1.0' encoding='ISO-8859-1'?><events>{start}{end}</events>");
    assert_eq!(reads_like_clean("a.xml", encoding_rs::WINDOWS_1252.encode(&legacy).0), "[]");
}

#[test]
fn nested_xml_is_flattened_and_no_entity_is_fetched() {
    let xml = r#"<!DOCTYPE e [<!ENTITY x SYSTEM "file:///etc/hostname">]>
        <events><Read><Head><Time>2024-03-01T08:00:00Z</Time></Head><T>1</T><T>2</T><Price cur="EUR">5</Price><Note>A &amp; B &x;</Note><Data Name="User">ann</Data></Read></events>"#;
    let attributes = json!({"T": [1, 2], "Price": 5, "Price.cur": "EUR", "Note": "A & B &x;", "User": "ann"});
    assert_eq!(imported("a.xml", xml, &[]).events(), json!([["Read", "2024-03-01T08:00:00Z", attributes]]));
}

fn xes(traces: &str) -> String {
    format!(
        r#"<log xes.version="1.0"><global scope="event"><string key="org:resource" value="UNKNOWN"/></global><string key="concept:name" value="A log"/>{traces}</log>"#
    )
}

#[test]
fn each_xes_trace_is_one_case() {
    let event = r#"<event><string key="concept:name" value="a"/></event>"#;
    let named = |id: &str| {
        format!(
            r#"<trace>{event}{event}<string key="concept:name" value="{id}"/><string key="Amount" value="20000"/></trace>"#
        )
    };
    let folder = imported(
        "a.xes",
        xes(&format!(
            "{}{}{}<trace>{event}</trace><trace>{event}</trace><trace/>",
            named("N/A"),
            named("7"),
            named("7")
        )),
        &[],
    );
    assert_eq!(folder.ask("info", &[])["correlations"]["case"]["instances"], 5);
    assert_eq!(folder.events()[0], json!(["a", null, {"case:concept:name": "N/A", "case:Amount": "20000"}]));
    assert_eq!(folder.totals("case:Amount>9000", &[]), [6, 3, 0]);

    assert_eq!(
        counts(&folder.import(
            "b.xes",
            xes(&format!("<trace>{}</trace>", event.replace("\"a\"", "\"b\"")).repeat(5)),
            &[]
        )),
        [5, 0, 0]
    );
    assert_eq!(folder.totals("*", &[])[1], 10);
}

#[test]
fn xes_lists_and_containers_are_flattened() {
    let event = r#"<trace><event><list key="l"><values><int key="n" value="1"/><int key="n" value="2"/><list key="m"><boolean key="b" value="true"/></list></values></list>
        <container key="c"><float key="f" value="1.5"/></container><date key="time:timestamp" value="2024-03-01T10:00:00.000+02:00"/></event></trace>"#;
    let events = imported("a.xes.gz", gzip(xes(event)), &[]).events();
    assert_eq!(
        events,
        json!([["Event", "2024-03-01T08:00:00Z", {"l.n": [1, 2], "l.m.b": [true], "c.f": 1.5, "case:concept:name": "#1.1"}]])
    );
}

#[test]
fn folders_and_standard_input() {
    let folder = Folder::new();
    folder
        .write("logs/a.csv", CLEAN)
        .write("logs/deep/b.jsonl", r#"{"type": "X"}"#)
        .write("logs/.hidden", [0])
        .write("logs/model.toml", "");
    assert_eq!(counts(&folder.ask("import", &["logs"])), [3, 0, 0]);
    assert_says(&folder.run_with_input(&["import", ARCHIVE, "-"], &gzip("{\"type\": \"Y\"}\n")).stdout, &["1 added"]);
    assert_eq!(folder.ask("info", &[])["types"], json!({"Start": 1, "End": 1, "X": 1, "Y": 1}));
}

#[test]
fn detected_fields_can_be_overridden_and_keep_their_names() {
    let folder = imported(
        "a.csv",
        "Activity,Step,Created,Done\nx,One,2024-03-01,2024-04-01\n",
        &["--type-field", "step", "--time-field", "Done"],
    );
    assert_eq!(
        folder.events(),
        json!([["One", "2024-04-01T00:00:00Z", {"Activity": "x", "Created": "2024-03-01T00:00:00Z"}]])
    );
    assert_eq!(folder.totals("Step=One Done>2024-03-15", &[]), [1, 0, 0]);
}

#[test]
fn json_as_python_writes_it() {
    let line = r#"{"type": "A", "time": "2024-03-01T08:00:00Z", "gap": NaN, "top": -Infinity, "note": "\"NaN\" here"}"#;
    assert_eq!(imported("a.jsonl", line, &[]).events()[0][2], json!({"top": "-Infinity", "note": "\"NaN\" here"}));
}
