//! The story.

use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, each, imported};

const LOG: &str = "\
2024-03-01 10:00:00,000 INFO [main] shop.Till - deployed
2024-03-01 10:04:00,000 ERROR [main] shop.Till - jammed order=A7
```
# not a heading
2024-03-01 10:04:02,000 INFO [main] shop.Till - gave up order=A7
";

fn told() -> Folder {
    let folder = imported("till.log", LOG, &["--key", "order"]);
    let id = |word| folder.ask("search", &[word])["hits"][0]["id"].as_str().unwrap().to_owned();
    folder.ask("notes", &[&id("jammed"), "--text", "# It <b>began</b>\n1. here"]);
    folder.ask("notes", &[&id("deployed"), "--star"]);
    folder
}

#[test]
fn the_story_is_in_time_order_and_its_text_stays_text() {
    let folder = told();
    folder.text(&["story", ARCHIVE, "-o", "story.md"]);
    let expected = r"# The story of a

Times are in UTC.

## 2024-03-01 10:00:00 · till.log, line 1

```text
2024-03-01 10:00:00,000 INFO [main] shop.Till - deployed
```

## 2024-03-01 10:04:00 (+4m) · till.log, line 2

\# It \<b\>began\</b\>

1\. here

````text
2024-03-01 10:04:00,000 ERROR [main] shop.Till - jammed order=A7
```
# not a heading
````
";
    assert_eq!(folder.read("story.md"), expected);
    assert_eq!(folder.text(&["story", ARCHIVE]), expected);
}

#[test]
fn it_is_a_table_and_a_part_of_a_report_that_takes_in_later_notes() {
    let folder = told();
    folder.text(&["story", ARCHIVE, "--add-to", "Review"]);
    folder.ask("notes", &["order=A7", "--text", "The first order that was hurt"]);
    let rows = &folder.ask("story", &[])["rows"];
    assert_eq!(each(rows, "/1"), json!([0.0, 240.0, 240.0]));
    assert_says(&rows.to_string(), &["Case A7", "2 events in 2s"]);
    assert_eq!(each(&folder.ask("story", &["--to", "2024-03-01T10:01:00"])["rows"], "/3"), json!(["deployed"]));
    folder.text(&["report", ARCHIVE, "Review", "-o", "review.html"]);
    assert_says(&folder.read("review.html"), &["deployed", "&lt;b&gt;began", "The first order that was hurt"]);
}

#[test]
fn a_note_outlasts_its_line() {
    let folder = told();
    folder.ask("remove", &["till.log"]);
    assert_says(&folder.text(&["story", ARCHIVE]), &["No longer in the archive", "began"]);
}
