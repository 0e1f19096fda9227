//! Tar, bzip2, xz, databases and partitioned folders.

use std::io::Write;
use std::sync::Arc;

use eventcloud::{Progress, Source};
use parquet::data_type::{FixedLenByteArrayType, Int64Type};
use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, counts, each, gzip, imported};

const TABLE: &str = "type,time\nSold,2024-03-25T14:05:00Z\n";

/// Its members are from June 2019.
fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mtime(1_560_000_000);
        tar.append_data(&mut header, name, *content).unwrap();
    }
    tar.into_inner().unwrap()
}

pub fn table_names(folder: &Folder, name: &str) -> Vec<String> {
    let tables = Source::at(folder.path(name)).unwrap()[0].tables(&Progress::default()).unwrap();
    let own = |table: &Source| table.name()[table.name().rfind(name).unwrap()..].to_owned();
    tables.iter().map(own).collect()
}

#[test]
fn bzip2_and_xz_read_like_plain_text() {
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip2.write_all(TABLE.as_bytes()).unwrap();
    // The library is built without its encoder.
    let hex = "fd377a585a000004e6d6b446020021010c0000008f98419c010023747970652c74696d650a536f6c642c323032342d30\
        332d32355431343a30353a30305a0a00b4af0f14e6bacec600013c240528766f1fb6f37d010000000004595a";
    let xz: Vec<u8> = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect();
    for packed in [bzip2.finish().unwrap(), xz] {
        assert_eq!(imported("a", &packed, &[]).events(), json!([["Sold", "2024-03-25T14:05:00Z", {}]]));
        assert_says(&Folder::new().write("cut", &packed[..30]).error(&["import", ARCHIVE, "cut"]), &["cut", "cut off"]);
    }
}

#[test]
fn nested_members_are_sources_with_their_own_dates() {
    let inner =
        gzip(tar(&[("var/messages", b"Mar 25 08:00:00 web1 cron[9]: done\n"), ("var/empty", b""), (".hidden", b"\0")]));
    let folder = imported("a.tar", tar(&[("./b.csv", TABLE.as_bytes()), ("logs.tgz", &inner)]), &[]);
    assert_eq!(
        each(&folder.ask("info", &[])["sources"], "/name"),
        json!(["a.tar/b.csv", "a.tar/logs.tgz/var/messages"])
    );
    assert_eq!(folder.events()[0][1], "2019-03-25T08:00:00Z");
}

#[test]
fn a_damaged_member_costs_only_itself() {
    let whole = tar(&[("a.csv", TABLE.as_bytes()), ("b.zip", b"PK\x03\x04 no zip"), ("c.log", &[b' '; 2000])]);
    let folder = Folder::new();
    let said = folder.write("a.tar", &whole[..3000]).error(&["import", ARCHIVE, "a.tar"]);
    assert_says(&said, &["a.tar/b.zip: this zip file cannot be read", "cut off"]);
    assert_eq!(folder.totals("Sold", &[]), [1, 0, 0]);
}

#[test]
fn each_table_of_a_database_is_a_source() {
    let folder = Folder::new();
    let tables = "CREATE TABLE \"Sales Order\" (id INTEGER PRIMARY KEY AUTOINCREMENT, created TEXT, code TEXT, total REAL, scan BLOB);
        INSERT INTO \"Sales Order\" VALUES (1, '2024-03-25 14:05:00', '007', 1.5, x'ff00'); CREATE TABLE unused (a);
        CREATE TABLE customer AS SELECT 'Ann' name, NULL city; CREATE VIEW everyone AS SELECT * FROM customer";
    rusqlite::Connection::open(folder.path("shop.db")).unwrap().execute_batch(tables).unwrap();
    assert_eq!(table_names(&folder, "shop.db"), ["shop.db/Sales Order", "shop.db/customer"]);
    folder.ask("import", &["shop.db"]);
    assert_eq!(each(&folder.events(), "/1"), json!(["2024-03-25T14:05:00Z", null]));
    assert_eq!(
        each(&folder.events(), "/2"),
        json!([{"id": 1, "code": "007", "total": 1.5, "scan": "ff00"}, {"name": "Ann"}])
    );
    assert_eq!(counts(&folder.ask("import", &["shop.db"])), [0, 2, 0]);
}

/// One row, with a column of each kind that Parquet's row interface gets wrong.
fn parquet() -> Vec<u8> {
    let schema = "message m { required int64 date (TIMESTAMP(MILLIS, true)); required int64 opens (TIME(NANOS, false));
        required int64 pieces (DECIMAL(10, 0)); required fixed_len_byte_array(16) basket (UUID); required fixed_len_byte_array(12) wait (INTERVAL); }";
    let schema = Arc::new(parquet::schema::parser::parse_message_type(schema).unwrap());
    let mut file = parquet::file::writer::SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    for number in [1_711_375_500_000, 8 * 3_600_000_000_000, 100] {
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<Int64Type>().write_batch(&[number], None, None).unwrap();
        column.close().unwrap();
    }
    for length in [16, 12] {
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<FixedLenByteArrayType>().write_batch(&[Vec::from_iter(0..length).into()], None, None).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[test]
fn partitions_become_columns_of_parquet_files() {
    let folder = Folder::new();
    for partition in ["year=2024/shop=A%3A1", "year=2024/shop=__HIVE_DEFAULT_PARTITION__"] {
        folder.write(&format!("sales/{partition}/part-0.parquet"), parquet());
    }
    let report = folder.write("sales/_SUCCESS", "").ask("import", &["sales"]);
    assert_eq!(counts(&report), [2, 0, 0]);
    assert_says(&report["warnings"].to_string(), &["`wait` holds intervals"]);
    let basket = "00010203-0405-0607-0809-0a0b0c0d0e0f";
    let events = folder.events();
    assert_eq!(
        events[0][2],
        json!({"opens": "08:00:00.000000", "pieces": 100, "basket": basket, "year": 2024, "shop": "A:1"})
    );
    assert_eq!(each(&events, "/2/shop"), json!(["A:1", null]));
}
