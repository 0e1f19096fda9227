//! `import --from --to`. What must not be read is ruined, so that reading it would fail.

use std::fmt::Write;
use std::sync::Arc;

use parquet::data_type::{ByteArrayType, Int32Type, Int64Type, Int96, Int96Type};
use parquet::file::writer::SerializedFileWriter;
use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, counts, imported};

const NEW_YEAR: i64 = 1_704_067_200;
const DAY: i64 = 86_400;
const MARCH: [&str; 4] = ["--from", "2024-03", "--to", "2024-03"];

fn text(second: i64) -> String {
    jiff::Timestamp::from_second(second).unwrap().to_string()
}

/// A row for each time, numbered by its hour of the year.
fn csv(seconds: impl IntoIterator<Item = i64>) -> String {
    let mut table = "type,time,n\n".to_owned();
    seconds.into_iter().for_each(|own| writeln!(table, "A,{},{}", text(own), (own - NEW_YEAR) / 3600).unwrap());
    table
}

/// The same with a row group for each run of times. Those that are `ruined` lose the bytes of `n`.
fn parquet(time_column: &str, groups: &[Vec<i64>], is_ruined: impl Fn(&[i64]) -> bool) -> Vec<u8> {
    let schema = format!("message events {{ required int64 n; required {time_column}; }}");
    let schema = Arc::new(parquet::schema::parser::parse_message_type(&schema).unwrap());
    let mut bytes = Vec::new();
    let mut writer = SerializedFileWriter::new(&mut bytes, schema, Default::default()).unwrap();
    for seconds in groups {
        let mut group = writer.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        let hours = Vec::from_iter(seconds.iter().map(|own| (own - NEW_YEAR) / 3600));
        column.typed::<Int64Type>().write_batch(&hours, None, None).unwrap();
        column.close().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        let each = seconds.iter().copied();
        let old_timestamp = |own: i64| {
            let nanos = (own % DAY) as u64 * 1_000_000_000;
            Int96::from(vec![nanos as u32, (nanos >> 32) as u32, (own / DAY + 2_440_588) as u32])
        };
        match time_column.split(' ').next().unwrap() {
            "int96" => column.typed::<Int96Type>().write_batch(&Vec::from_iter(each.map(old_timestamp)), None, None),
            "int32" => {
                column.typed::<Int32Type>().write_batch(&Vec::from_iter(each.map(|own| (own / DAY) as i32)), None, None)
            }
            "int64" => column.typed::<Int64Type>().write_batch(&Vec::from_iter(each.map(|own| own * 1000)), None, None),
            _ => column.typed::<ByteArrayType>().write_batch(
                &Vec::from_iter(each.map(|own| text(own).as_str().into())),
                None,
                None,
            ),
        }
        .unwrap();
        column.close().unwrap();
        group.close().unwrap();
    }
    let footer = writer.close().unwrap();
    for (group, _) in footer.row_groups().iter().zip(groups).filter(|(_, seconds)| is_ruined(seconds)) {
        let (start, length) = group.column(0).byte_range();
        // The file's signature takes in the first byte.
        bytes[start as usize..][1..length as usize].fill(0xff);
    }
    bytes
}

const TIME_COLUMNS: [&str; 6] = [
    "int64 time (TIMESTAMP(MILLIS,true))",
    "int64 time (TIMESTAMP(MILLIS,false))",
    "int96 time",
    "int32 time (DATE)",
    "int64 time",
    "binary time (STRING)",
];

fn days(range: std::ops::Range<i64>) -> Vec<i64> {
    range.map(|day| NEW_YEAR + day * DAY).collect()
}

fn hours_of_march() -> Vec<u64> {
    (60..91).map(|day| day * 24).collect()
}

fn slice(folder: &Folder, source: &str, period: &[&str]) -> serde_json::Value {
    folder.ask("import", &[&[source], period].concat())
}

#[test]
fn row_groups_outside_the_period_are_not_read() {
    let groups = [days(0..20), days(20..50), days(50..70), days(70..100), days(100..130)];
    for (number, column) in TIME_COLUMNS.iter().enumerate() {
        // Where nothing is declared a time, the first rows show which column is.
        let is_ruined = |seconds: &[i64]| {
            !groups[2..4].contains(&seconds.to_vec())
                && (number < 4 || seconds[0] != NEW_YEAR && seconds[0] > groups[3][0])
        };
        let folder = Folder::new();
        folder.write("a.parquet", parquet(column, &groups, is_ruined));
        assert_eq!(counts(&slice(&folder, "a.parquet", &MARCH)), [31, 0, 0], "{column}");
        assert_eq!(folder.numbers(), hours_of_march(), "{column}");
        assert_says(&folder.error(&["import", "whole.ecloud", "a.parquet"]), &["damaged"]);
    }
}

#[test]
fn partitions_outside_the_period_are_not_read() {
    for layout in ["year=2024/month=#", "region=north/month=2024-0#", "event_month=20240#"] {
        let folder = Folder::new();
        for month in 1..6 {
            let content = if month == 3 { csv(days(60..91)) } else { "PAR1 ruined".into() };
            folder.write(&format!("lake/{}/part-0", layout.replace('#', &month.to_string())), content);
        }
        let report = slice(&folder, "lake", &MARCH);
        assert_eq!(
            (folder.numbers(), json!([report["warnings"], report["passed_over"]])),
            (hours_of_march(), json!([[], 4])),
            "{layout}"
        );
    }
}

#[test]
fn partitions_of_another_date_or_zone_lose_nothing_silently() {
    let folder = Folder::new();
    folder
        .write("due/due_month=2024-03/a.csv", csv(days(30..70)))
        .write("due/due_month=2024-09/a.csv", csv(days(70..130)));
    assert_says(&slice(&folder, "due", &MARCH)["warnings"].to_string(), &["do not follow `time`"]);
    assert_eq!(folder.numbers(), hours_of_march());

    // These months were cut five hours west of Greenwich.
    let [february, march] = [days(31..61), days(61..92)];
    let folder = Folder::new();
    for (month, seconds) in [("02", february), ("03", march)] {
        folder.write(&format!("text/month=2024-{month}/a.csv"), csv(seconds.clone()));
        folder.write(&format!("lake/month=2024-{month}/a.parquet"), parquet(TIME_COLUMNS[0], &[seconds], |_| false));
    }
    slice(&folder, "lake", &MARCH);
    assert_eq!(folder.numbers(), hours_of_march());
    let said = folder.run(&[&["import", "text.ecloud", "text"][..], &MARCH].concat()).stderr;
    assert_says(&said, &["lie outside its partition", "--timezone"]);
}

#[test]
fn any_periods_of_any_layout_add_up_to_what_a_plain_filter_gives() {
    let mut random = fastrand::Rng::with_seed(19);
    for round in 0..14 {
        let (folder, mut hours) = (Folder::new(), Vec::from_iter((0..120 * 24).filter(|_| random.u8(..20) == 0)));
        let column = TIME_COLUMNS.get(round % 7);
        hours.retain(|hour| column.is_none_or(|own| !own.contains("DATE")) || hour % 24 == 0);
        let seconds = Vec::from_iter(hours.iter().map(|hour| NEW_YEAR + hour * 3600));
        for month in seconds.chunk_by(|a, b| round < 7 || text(*a)[..7] == text(*b)[..7]) {
            let place = if round < 7 { "all".into() } else { format!("month={}", &text(month[0])[..7]) };
            let mut groups = Vec::from_iter(month.chunks(random.usize(3..20)).map(<[i64]>::to_vec));
            random.shuffle(&mut groups);
            let content =
                column.map_or_else(|| csv(groups.concat()).into(), |column| parquet(column, &groups, |_| false));
            folder.write(&format!("lake/{place}/part-0"), content);
        }
        let mut wanted = std::collections::BTreeSet::new();
        for _ in 0..3 {
            let first = random.usize(..seconds.len());
            let (from, to) = (seconds[first], seconds[random.usize(first..seconds.len())] + random.i64(1..3));
            slice(&folder, "lake", &["--from", &text(from), "--to", &text(to)]);
            wanted.extend(
                seconds.iter().filter(|own| (from..to).contains(own)).map(|own| (own - NEW_YEAR) as u64 / 3600),
            );
            assert_eq!(folder.numbers(), Vec::from_iter(wanted.iter().copied()), "round {round}");
        }
    }
}

#[test]
fn a_slice_of_our_own_lake_has_the_events_of_that_period() {
    let folder = imported("a.csv", csv(days(0..130)), &[]);
    folder.ask("export", &["--lake", "lake"]);
    folder.write("lake/events/month=2024-02/part-0.parquet", "ruined");
    let copy = Folder::new();
    slice(&copy, folder.path("lake").to_str().unwrap(), &["--from", "2024-03-01", "--to", "2024-03-10"]);
    assert_eq!(copy.numbers(), hours_of_march()[..10]);
}

#[test]
fn look_ups_are_whole_and_the_untimed_are_told_of() {
    let folder = Folder::new();
    let orders = (0..90).map(|day| format!("O{day},C{},{}\n", day % 9, text(NEW_YEAR + day * DAY)));
    folder.write(
        "erp/orders.csv",
        "order_id,customer_id,ordered_at\n".to_owned() + &String::from_iter(orders) + "O99,C1,\n",
    );
    let customers = (0..9).map(|number| format!("C{number},Town{number},2019-05-1{number}\n"));
    folder.write("erp/customers.csv", "customer_id,city,customer_since\n".to_owned() + &String::from_iter(customers));
    let report = slice(&folder, "erp", &["--auto", "--from", "2024-03"]);
    assert_says(&report["warnings"].to_string(), &["1 record without a readable time left out"]);
    assert_eq!([folder.totals("*", &[])[0], folder.totals("city:Town*", &[])[0]], [30, 30]);
}

#[test]
fn a_partitions_date_is_no_step_and_a_look_up_may_be_of_another_day() {
    let folder = Folder::new();
    for day in 1..9 {
        let rows = (0..5).map(|n| format!("O{day}{n},C{n},2024-03-0{day}T1{n}:00:00Z,2024-03-1{day}T08:00:0{n}Z\n"));
        let table = "order_id,customer_id,created_at,shipped_at\n".to_owned() + &String::from_iter(rows);
        folder.write(&format!("erp/orders/date=2024-03-0{day}/part-0.csv"), table);
    }
    let customers = String::from_iter((0..5).map(|n| format!("C{n},Town{n}\n")));
    folder.write("erp/customers/dt=2023-12-01/part-0.csv", "customer_id,city\n".to_owned() + &customers);
    slice(&folder, "erp", &["--auto", "--from", "2024-03-03", "--to", "2024-03-06"]);
    assert_eq!(folder.ask("info", &[])["types"], json!({"Created": 20, "Shipped": 20}));
    assert_eq!(folder.totals("city:Town*", &[])[0], 40);
}

#[test]
fn day_and_month_are_settled_by_the_partition_or_by_other_files() {
    let row = |day: u64| format!("type,time,n\nA,02/{day:02}/2024 10:00,{day}\n");
    for (layout, period, wanted) in
        [("dt=2024-02-#/a.csv", ["2024-02-03", "2024-02-05"], 3..6), ("#.csv", ["2024-02"; 2], 1..15)]
    {
        let folder = Folder::new();
        (1..15)
            .for_each(|day| _ = folder.write(&format!("lake/{}", layout.replace('#', &format!("{day:02}"))), row(day)));
        let report = slice(&folder, "lake", &["--from", period[0], "--to", period[1], "--timezone", "UTC"]);
        assert_eq!((folder.numbers(), &report["warnings"]), (Vec::from_iter(wanted), &json!([])), "{layout}");
    }
}

#[test]
fn an_empty_or_inverted_period_is_refused_and_leaves_no_archive() {
    let folder = Folder::new();
    folder.write("a.csv", csv(days(0..9)));
    assert_says(&folder.error(&["import", ARCHIVE, "a.csv", "--from", "2025"]), &["no event in that period"]);
    assert_says(
        &folder.error(&["import", ARCHIVE, "a.csv", "--from", "2025", "--to", "2023"]),
        &["ends before it begins"],
    );
    assert_eq!(folder.run(&["import", ARCHIVE, "a.csv", "--from", "soon"]).status, 2);
    assert!(!folder.path(ARCHIVE).exists());
}

#[test]
fn a_pattern_that_no_shell_has_expanded_names_its_files() {
    let folder = Folder::new();
    folder
        .write("[old]/a.csv", csv(days(0..2)))
        .write("[old]/b.csv", csv(days(2..3)))
        .write("[old]/c.txt", csv(days(3..4)));
    assert_eq!(counts(&slice(&folder, "[old]/*.csv", &[])), [3, 0, 0]);
    assert_says(&folder.error(&["import", ARCHIVE, "*.xes"]), &["*.xes"]);
}
