//! Tables as databases and business systems export them.

use serde_json::{Value, json};

use crate::support::{Folder, assert_says, counts, each, imported};

/// The time of the first event.
#[track_caller]
fn time_of(header: &str, row: &str) -> Value {
    imported("a.csv", format!("{header}\n{row}\n"), &[]).events()[0][1].take()
}

#[test]
fn a_row_is_at_its_creation_or_first_step() {
    let row = "1,2024-03-27 09:00:00,2024-03-26 09:00:00,2024-03-25 14:05:00";
    for header in [
        "id,_fivetran_synced,DueDate,paid_at",
        "id,updated_on,closed_on,opened_on",
        "id,delivered_at,shipped_at,approved_at",
        "id,_loaded_at,estimated_delivery,last_modified",
    ] {
        assert_eq!(time_of(header, row), "2024-03-25T14:05:00Z", "{header}");
    }
    assert_eq!(time_of("id,visit_time,joined_on", "1,2024-03-25 14:05:00,2020-01-01"), "2024-03-25T14:05:00Z");
    assert_eq!(time_of("id,birth_date,_airbyte_emitted_at", "1,1990-01-01,2024-03-25 14:05:00"), Value::Null);
}

#[test]
fn a_date_gets_its_own_clock() {
    for (header, row) in [
        ("BLDAT,AEDAT,CPUDT,CPUTM", "20240301,00000000,20240325,090500"),
        ("vbeln,erdat,ernam,erzet", "7,20240325,ann,90500"),
        ("vbeln,udate,utime", "7,20240325.0,90500.0"),
        ("ship_time,order_date,order_time,ship_date", "17:00,2024-03-25,09:05,2024-03-26"),
        ("date,duration,begins", "2024-03-25,00:20:00,09:05"),
    ] {
        assert_eq!(time_of(header, row), "2024-03-25T09:05:00Z", "{header}");
    }
}

#[test]
fn other_dates_in_digits_are_times_and_other_numbers_stay() {
    let events = imported("a.csv", "belnr,budat,erdat,erzet\n10000017,20240301,20240325,090500\n", &[]).events();
    assert_eq!(events[0][2], json!({"belnr": 10_000_017, "budat": "2024-03-01T00:00:00Z"}));
}

#[test]
fn a_dump_escapes_with_backslashes() {
    let folder = Folder::new();
    let dump = "1\t2024-03-25 14:05:00\t\\N\tring\\\nthe \"bell\n2\t2024-03-25 14:06:00\tT9\tleft\\\tright\\\\\n";
    assert_eq!(counts(&folder.import("a.txt", dump, &[])), [2, 0, 0]);
    assert_eq!(
        each(&folder.events(), "/2"),
        json!([{"column1": 1, "column4": "ring\nthe \"bell"}, {"column1": 2, "column3": "T9", "column4": "left\tright\\"}])
    );
    let paths = imported("a.tsv", "time\tfolder\tn\n2024-03-25\tC:\\temp\\\t1\n2024-03-26\tC:\\new\t2\n", &[]).events();
    assert_eq!(each(&paths, "/2/folder"), json!(["C:\\temp\\", "C:\\new"]));
}

#[test]
fn lists_as_python_writes_them() {
    let table = "time,item\n2024-03-25,\"['i1', \"\"i'2\"\"]\"\n2024-03-26,[]\n2024-03-27,['open] end\n";
    assert_eq!(each(&imported("a.csv", table, &[]).events(), "/2/item"), json!([["i1", "i'2"], null, "['open] end"]));
}

#[test]
fn a_heading_may_be_repeated_thousands_of_times() {
    let table = format!("time,a_3{}\n2024-03-25,0{}\n", ",a".repeat(5000), ",1".repeat(5000));
    let attributes = imported("a.csv", table, &[]).events()[0][2].take();
    assert_eq!(
        (attributes.as_object().unwrap().len(), &attributes["a_3"], &attributes["a_5001"]),
        (5001, &json!(0), &json!(1))
    );
}

#[test]
fn a_file_is_known_again_by_its_spelling() {
    let docker = r#"{"log":"sold\n","stream":"stdout","time":"2024-03-25T14:05:00Z"}"#;
    // The digests are those that version 0.1 stored for these files.
    for (content, digest) in
        [("time,a,b,c\n2024-03-25,[],\\N,['x']\n", "9393620818885744177"), (docker, "10070993934411330096")]
    {
        let marks: String = imported("a", content, &[])
            .database()
            .query_row("SELECT marks FROM sources", [], |row| row.get(0))
            .unwrap();
        assert_says(&marks, &[digest]);
    }
}
