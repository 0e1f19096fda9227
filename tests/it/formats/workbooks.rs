//! Workbooks as people keep them.

use std::io::Write;

use rust_xlsxwriter::{Format, Formula, Workbook};
use serde_json::json;

use super::containers::table_names;
use crate::support::{Folder, assert_says, each, imported};

#[test]
fn each_layout_of_sheets_is_a_table() {
    let mut book = Workbook::new();
    book.add_worksheet().set_name("Cover").unwrap().write(0, 0, "Confidential").unwrap();
    let (folder, mut names) = (Folder::new(), Vec::new());
    for (name, header) in [("Orders", ["id", "time"]), ("More orders", ["id", "time"]), ("Customers", ["id", "since"])]
    {
        book.add_worksheet().set_name(name).unwrap().write_row_matrix(0, 0, [header, ["A7", "2024-03-25"]]).unwrap();
        names = table_names(folder.write("a.xlsx", book.save_to_buffer().unwrap()), "a.xlsx");
        assert!(name == "Customers" || names == ["a.xlsx"]);
    }
    assert_eq!(names, ["a.xlsx/Orders", "a.xlsx/Customers"]);
}

#[test]
fn merged_cells_and_a_header_of_two_rows() {
    let (mut book, plain) = (Workbook::new(), Format::new());
    let sheet = book.add_worksheet();
    for (top, left, bottom, right, text) in
        [(0, 0, 0, 3, "Sales"), (1, 0, 2, 0, "order"), (1, 1, 2, 1, "time"), (1, 2, 1, 3, "Amount"), (3, 0, 4, 0, "A7")]
    {
        sheet.merge_range(top, left, bottom, right, text, &plain).unwrap();
    }
    sheet.write_row(2, 2, ["net", "tax"]).unwrap().write_column(3, 1, ["2024-03-25", "2024-03-26"]).unwrap();
    sheet.write_row_matrix(3, 2, [[100, 20], [50, 10]]).unwrap();
    assert_eq!(
        each(&imported("a.xlsx", book.save_to_buffer().unwrap(), &[]).events(), "/2"),
        json!([{"order": "A7", "Amount net": 100, "Amount tax": 20}, {"order": "A7", "Amount net": 50, "Amount tax": 10}])
    );
}

#[test]
fn numbers_durations_and_errors_are_what_their_cells_declare() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet().write_row(0, 0, ["date", "weight", "length", "took", "order"]).unwrap();
    sheet.write(1, 0, "2024-03-25").unwrap().write(1, 1, 1.234).unwrap().write(1, 2, "2,5").unwrap();
    sheet.write_with_format(1, 3, 0.0625, &Format::new().set_num_format("[h]:mm:ss")).unwrap();
    sheet.write(1, 4, Formula::new("NA()").set_result("#N/A")).unwrap();
    let folder = Folder::new();
    let report = folder.import("a.xlsx", book.save_to_buffer().unwrap(), &[]);
    assert_says(&report["warnings"].to_string(), &["#N/A", "became seconds"]);
    assert_eq!(
        folder.events(),
        json!([["Event", "2024-03-25T00:00:00Z", {"weight": 1.234, "length": 2.5, "took": 5400}]])
    );
}

const CELLS: [[&str; 2]; 2] = [["type", "time"], ["Sold", "2024-03-25T14:05:00Z"]];

fn open_document() -> Vec<u8> {
    let cell =
        |text| format!("<table:table-cell office:value-type=\"string\"><text:p>{text}</text:p></table:table-cell>");
    let rows = CELLS.map(|row| format!("<table:table-row>{}</table:table-row>", row.map(cell).concat())).concat();
    let content =
        format!("<office:spreadsheet><table:table table:name=\"Events\">{rows}</table:table></office:spreadsheet>");
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let kind = "application/vnd.oasis.opendocument.spreadsheet";
    for (name, text) in [("mimetype", kind), ("content.xml", &content), ("META-INF/manifest.xml", "<manifest/>")] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// BIFF8 records in a compound file: a header, a table of sectors, a directory and eight sectors of data.
fn excel_97() -> Vec<u8> {
    let words = |words: &[u16]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let longs = |longs: &[i32]| Vec::from_iter(longs.iter().flat_map(|long| long.to_le_bytes()));
    let wide = |text: &str| words(&Vec::from_iter(text.encode_utf16()));
    let padded = |bytes: Vec<u8>, length: usize, filler: u8| [&bytes[..], &vec![filler; length - bytes.len()]].concat();
    let record = |kind: u16, data: &[u8]| [&words(&[kind, data.len() as u16]), data].concat();
    let begin = |kind| record(0x809, &words(&[0x600, kind, 0, 1997, 0, 0, 6, 0]));
    let book = |sheet_at: usize| {
        let sheet = record(0x85, &[&longs(&[sheet_at as i32]), &b"\0\0\x06\0Events"[..]].concat());
        [begin(5), record(0x42, &words(&[1200])), record(0xe0, &[0; 20]), sheet, record(0xa, &[])].concat()
    };
    let mut stream = [book(book(0).len()), begin(0x10)].concat();
    for (down, across) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let text = CELLS[down as usize][across as usize];
        stream.extend(record(0x204, &[words(&[down, across, 0, text.len() as u16]), vec![1], wide(text)].concat()));
    }
    stream.extend(record(0xa, &[]));
    let entry = |name: &str, kind: u16, child, start, size| {
        let head =
            [padded(wide(name), 64, 0), words(&[name.len() as u16 * 2 + 2, kind + 256]), longs(&[-1, -1, child])];
        [padded(head.concat(), 116, 0), longs(&[start, size, 0])].concat()
    };
    let magic = padded(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".into(), 24, 0);
    let header =
        [magic, words(&[0x3e, 3, 0xfffe, 9, 6, 0, 0, 0]), longs(&[0, 1, 1, 0, 4096, -2, 0, -2, 0, 0])].concat();
    let directory = [entry("Root Entry", 5, 1, -2, 0), entry("Workbook", 2, -1, 2, 4096)].concat();
    let sectors = longs(&[-3, -2, 3, 4, 5, 6, 7, 8, 9, -2]);
    [padded(header, 512, 0xff), padded(sectors, 512, 0xff), padded(directory, 512, 0), padded(stream, 4096, 0)].concat()
}

#[test]
fn opendocument_and_excel_97() {
    for book in [open_document(), excel_97()] {
        assert_eq!(imported("book", book, &[]).events(), json!([["Sold", "2024-03-25T14:05:00Z", {}]]));
    }
}
