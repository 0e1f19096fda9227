//! Small batches are merged, and nobody can tell.

use eventcloud::{Archive, Progress, Search};
use serde_json::{Value, json};

use crate::support::{ARCHIVE, Folder};

/// Files that differ in all that a batch has: types, columns, kinds, lists, blanks, ends and zones.
fn file(number: usize) -> (String, String) {
    let (extension, content) = match number % 3 {
        0 => (
            "csv",
            format!(
                "type,time,end,k,due,v\nA,2024-03-01 10:{number:02},2024-03-01 11:00,{number},2024-05-05 10:00,\nB,soon,,,,1.10\n"
            ),
        ),
        1 => (
            "jsonl",
            format!(
                r#"{{"type":"C{number}","time":"2024-03-02T00:00:00Z","k":["0","{number}"],"v":["1.10"],"due":"2024-05-05 10:00"}}"#
            ),
        ),
        _ => {
            ("xml", format!("<B><time>2024-03-03T00:00:{number:02}Z</time><text>order {number}</text><v>true</v></B>"))
        }
    };
    (format!("{number}.{extension}"), content)
}

fn import(folder: &Folder, numbers: std::ops::Range<usize>) {
    let mut arguments = vec!["--key".to_owned(), "k".into(), "--extract".into(), r"order (?<order>\d+)".into()];
    arguments.extend(["--timezone".into(), if numbers.start == 0 { "UTC" } else { "Asia/Tokyo" }.into()]);
    arguments.extend(numbers.map(file).map(|(name, content)| (folder.write(&name, content), name).1));
    folder.ask("import", &Vec::from_iter(arguments.iter().map(String::as_str)));
}

fn details(archive: &Archive, events: u64) -> Vec<Value> {
    let detail = |id: u64| archive.event(id.to_string().parse().unwrap()).unwrap();
    (1..=events).map(detail).map(|detail| json!([detail.linked.event, detail.source, detail.line])).collect()
}

#[test]
fn merged_events_are_the_same_for_old_readers_and_new_ones_and_can_be_taken_back() {
    let folder = Folder::new();
    import(&folder, 0..9);
    import(&folder, 9..18);
    let open = || Archive::open(folder.path(ARCHIVE), &Progress::default()).unwrap();
    let (before, unread) = (details(&open(), 24), open());
    import(&folder, 18..19);
    assert_eq!(folder.batch_count(), 4);
    assert_eq!((details(&open(), 24), details(&unread, 24)), (before.clone(), before));
    assert_eq!(unread.search(&Search::new("order>4")).unwrap().totals().rank1, 5);
    assert_eq!(folder.ask("check", &[])["events"], 26);

    let mut expected = folder.events().as_array().unwrap().clone();
    folder.ask("remove", &["4.jsonl"]);
    expected.retain(|event| event[0] != "C4");
    assert_eq!(folder.events(), Value::from(expected));
    folder.ask("reread", &["3.csv", "--timezone", "+01:00"]);
    assert_eq!(folder.totals("time=2024-03-01T09:03:00Z OR time=2024-03-01T10:06:00Z", &[])[0], 2);
    assert_eq!(folder.ask("check", &[])["events"], 25);
}
