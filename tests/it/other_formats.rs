//! Workbooks, Parquet, zip, MXML and OCEL.

use std::io::Write;
use std::sync::Arc;

use parquet::data_type::{ByteArrayType, Int64Type};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, counts, each, gzip, imported};

#[test]
fn a_workbook_with_a_cover_a_title_and_real_dates() {
    let mut book = Workbook::new();
    book.add_worksheet().set_name("Cover").unwrap().write(0, 0, "Confidential").unwrap();
    for (name, day) in [("March", "2024-03-01T08:30:00"), ("April", "2024-04-01T08:30:00")] {
        let sheet = book.add_worksheet().set_name(name).unwrap();
        sheet.write(0, 1, "Orders").unwrap().write_row(2, 1, ["type", "time", "Id", "Costs"]).unwrap();
        sheet.write(3, 1, "Ask").unwrap().write(3, 3, "007").unwrap().write(3, 4, 0.1 + 0.2).unwrap();
        sheet
            .write_with_format(
                3,
                2,
                ExcelDateTime::parse_from_str(day).unwrap(),
                &Format::new().set_num_format("dd.mm.yyyy hh:mm"),
            )
            .unwrap();
    }
    let (folder, bytes) = (Folder::new(), book.save_to_buffer().unwrap());
    assert_says(&folder.import("a.xlsx", &bytes, &[])["warnings"].to_string(), &["Cover", "--sheet"]);
    let event = |time: &str| json!(["Ask", time, {"Id": "007", "Costs": 0.3}]);
    assert_eq!(folder.events(), json!([event("2024-03-01T08:30:00Z"), event("2024-04-01T08:30:00Z")]));
    assert_eq!(imported("a.xlsx", &bytes, &["--sheet", "april"]).events(), json!([event("2024-04-01T08:30:00Z")]));
    assert_says(
        &folder.write("cut.xlsx", &bytes[..bytes.len() / 2]).error(&["import", ARCHIVE, "cut.xlsx"]),
        &["cut.xlsx", "cannot be read"],
    );
}

#[test]
fn delimited_text_in_one_column_is_split() {
    let mut book = Workbook::new();
    book.add_worksheet().write_column(0, 0, ["type;time;City", "Ask;2024-03-01;Köln", "Pay;2024-03-02;Wien"]).unwrap();
    assert_eq!(
        imported("a.xlsx", book.save_to_buffer().unwrap(), &[]).events()[0],
        json!(["Ask", "2024-03-01T00:00:00Z", {"City": "Köln"}])
    );
}

#[test]
fn parquet_with_local_nanoseconds_and_nulls() {
    let schema =
        "message m { required binary type (STRING); required int64 time (TIMESTAMP(NANOS, false)); optional int64 n; }";
    let mut bytes = Vec::new();
    let mut file = parquet::file::writer::SerializedFileWriter::new(
        &mut bytes,
        Arc::new(parquet::schema::parser::parse_message_type(schema).unwrap()),
        Arc::default(),
    )
    .unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<ByteArrayType>().write_batch(&["A".into(), "B".into()], None, None).unwrap();
    column.close().unwrap();
    for (values, present) in [
        (&[1_709_287_200_000_001_000, 1_709_287_260_000_000_000][..], None),
        (&[9_007_199_254_740_993], Some(&[0, 1][..])),
    ] {
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<Int64Type>().write_batch(values, present, None).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    file.close().unwrap();

    let expected = json!([["A", "2024-03-01T09:00:00.000001Z", {}], ["B", "2024-03-01T09:01:00Z", {"n": 9_007_199_254_740_993_i64}]]);
    assert_eq!(imported("a.gz", gzip(&bytes), &["--timezone", "Europe/Vienna"]).events(), expected);
    assert_says(
        &Folder::new().write("a.parquet", &bytes[..bytes.len() - 9]).error(&["import", ARCHIVE, "a.parquet"]),
        &["a.parquet", "cut off or damaged"],
    );
}

#[test]
fn each_member_of_a_zip_is_a_source() {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in
        [("logs/b.jsonl", "{\"type\": \"B\"}"), ("a.csv", "type,n\nA,1\n"), ("__MACOSX/._a.csv", "\0\0")]
    {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    let folder = imported("x.zip", zip.finish().unwrap().into_inner(), &[]);
    assert_eq!(each(&folder.ask("info", &[])["sources"], "/name"), json!(["x.zip/a.csv", "x.zip/logs/b.jsonl"]));
}

#[test]
fn mxml_reads_like_xes() {
    let entry = "<AuditTrailEntry><Data><Attribute name='n'>3</Attribute></Data><WorkflowModelElement>Ask</WorkflowModelElement><EventType>complete</EventType>\
        <Timestamp>2024-03-01T10:00:00.000+01:00</Timestamp><Originator>Ann</Originator></AuditTrailEntry>";
    let log = format!(
        "<WorkflowLog><Source program='x'/><Process id='p'><ProcessInstance id='7'><Data><Attribute name='Shop'>a</Attribute></Data>{entry}{entry}</ProcessInstance><ProcessInstance>{entry}</ProcessInstance></Process></WorkflowLog>"
    );
    let folder = imported("a.mxml", log, &[]);
    let attributes = json!({"n": 3, "lifecycle:transition": "complete", "org:resource": "Ann", "case:concept:name": "7", "case:Shop": "a"});
    assert_eq!(
        (&folder.events()[0], folder.totals("Ask", &[])),
        (&json!(["Ask", "2024-03-01T09:00:00Z", attributes]), [3, 2, 0])
    );
}

#[test]
fn ocel_in_five_syntaxes() {
    const TIME: &str = "2024-03-01T10:00:00Z";
    let json1 = json!({"ocel:events": {"e1": {"ocel:activity": "Pay", "ocel:timestamp": TIME, "ocel:omap": ["o1", "ghost"], "ocel:vmap": {"by": "Ann"}}},
                       "ocel:objects": {"o1": {"ocel:type": "Sales Order", "ocel:ovmap": {"state": "open"}}}});
    let history = [("2024-01-01", "new"), ("2024-02-01", "open"), ("2024-04-01", "closed")];
    let json2 = json!({"objectTypes": [], "events": [{"id": "e1", "type": "Pay", "time": TIME, "attributes": [{"name": "by", "value": "Ann"}], "relationships": [{"objectId": "o1"}, {"objectId": "ghost"}]}],
                       "objects": [{"id": "o1", "type": "Sales Order", "attributes": history.map(|(time, value)| json!({"name": "state", "time": time, "value": value}))}]});
    let xml1 = format!(
        r#"<log><events><event><string key="id" value="e1"/><string key="activity" value="Pay"/><date key="timestamp" value="{TIME}"/>
        <list key="omap"><string key="object-id" value="o1"/><string key="object-id" value="ghost"/></list><list key="vmap"><string key="by" value="Ann"/></list></event></events>
        <objects><object><string key="id" value="o1"/><string key="type" value="Sales Order"/><list key="ovmap"><string key="state" value="open"/></list></object></objects></log>"#
    );
    let states =
        history.map(|(time, value)| format!("<attribute name='state' time='{time}'>{value}</attribute>")).concat();
    let xml2 = format!(
        "<log><object-types/><objects><object id='o1' type='Sales Order'><attributes>{states}</attributes></object></objects><events><event id='e1' type='Pay' time='{TIME}'>\
        <attributes><attribute name='by'>Ann</attribute></attributes><objects><relationship object-id='o1'/><relationship object-id='ghost'/></objects></event></events></log>"
    );
    let scratch = Folder::new();
    let tables = format!(
        "CREATE TABLE event AS SELECT 'e1' ocel_id, 'Pay' ocel_type; CREATE TABLE event_map_type AS SELECT 'Pay' ocel_type, 'P\"y' ocel_type_map;
         CREATE TABLE \"event_P\"\"y\" AS SELECT 'e1' ocel_id, '{TIME}' ocel_time, 'Ann' \"by\"; CREATE TABLE object AS SELECT 'o1' ocel_id, 'Sales Order' ocel_type;
         CREATE TABLE object_map_type AS SELECT 'Sales Order' ocel_type, 'Order' ocel_type_map; CREATE TABLE object_Order AS SELECT 'o1' ocel_id, '2024-02-01' ocel_time, 'open' state;
         CREATE TABLE event_object AS SELECT 'e1' ocel_event_id, 'o1' ocel_object_id UNION SELECT 'e1', 'ghost';"
    );
    rusqlite::Connection::open(scratch.path("log")).unwrap().execute_batch(&tables).unwrap();

    for content in [
        json1.to_string().into_bytes(),
        json2.to_string().into(),
        xml1.into(),
        xml2.into(),
        std::fs::read(scratch.path("log")).unwrap(),
    ] {
        let folder = Folder::new();
        let report = folder.import("log", &content, &[]);
        assert_eq!((counts(&report), report["warnings"].as_array().unwrap().len()), ([1, 0, 0], 1), "{report}");
        assert_says(&report["warnings"].to_string(), &["undeclared object", "ghost"]);
        let attributes = json!({"by": "Ann", "Sales Order": ["o1"], "ocel:undeclared": ["ghost"], "Sales Order:state": "open", "ocel:eid": "e1"});
        assert_eq!(
            (folder.events(), folder.totals("open", &["--in", "Sales Order"])),
            (json!([["Pay", TIME, attributes]]), [0, 1, 0])
        );
    }
}
