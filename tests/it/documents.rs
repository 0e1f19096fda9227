//! Reports of several parts, as pages and as workbooks.

use calamine::{Data, Reader};
use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, each, imported};

const MARKUP: &str = "</td></svg><script>document.title='ran'</script><img src=x onerror=alert(1)>";
const ORDERS: &str = "time,type,order,shop,price\n\
    2025-01-06 09:00,Ordered,1,North,50\n2025-01-07 09:00,Shipped,1,North,\n\
    2025-01-20 09:00,Ordered,2,South,500\n2025-01-23 09:00,Shipped,2,South,\n\
    2025-02-03 09:00,Ordered,3,North,1500\n2025-02-08 09:00,Shipped,3,North,\n";

fn add(folder: &Folder, command: &str, arguments: &[&str]) {
    folder.text(&[&[command, ARCHIVE], arguments, &["--add-to", "Review"]].concat());
}

/// A paragraph, a map, a chart and a table.
fn review(rows: &str) -> Folder {
    let folder = imported("orders.csv", rows, &["--key", "order"]);
    folder.ask("report", &["Review", "--add-text", "First thoughts\n\nSecond thoughts"]);
    add(&folder, "flow", &["--in", "order"]);
    add(&folder, "chart", &["--in", "order", "--metric", "duration", "--bars", "shop"]);
    add(&folder, "table", &["--in", "order", "--by", "shop as Shop", "--measure", "sum(price) as Revenue"]);
    folder
}

fn revenues(folder: &Folder, options: &[&str]) -> serde_json::Value {
    folder.ask("report", &[&["Review"], options].concat())["parts"][3]["tables"][0]["rows"].clone()
}

#[test]
fn a_report_is_answered_afresh_and_for_another_period() {
    let folder = review(ORDERS);
    assert_eq!(revenues(&folder, &[]), json!([["North", 1550], ["South", 500]]));
    assert_eq!(revenues(&folder, &["--from", "2025-02"]), json!([["North", 1500]]));
    folder.import("march.csv", "time,type,order,shop,price\n2025-03-01 09:00,Ordered,4,South,7\n", &[]);
    assert_eq!(revenues(&folder, &[]), json!([["North", 1550], ["South", 507]]));
    assert_eq!(folder.ask("report", &[])["rows"], json!([["Review", "report", "4 parts"]]));
}

#[test]
fn the_page_needs_no_other_file() {
    let folder = review(ORDERS);
    folder.ask("report", &["Review", "-o", "out.html"]);
    let page = folder.read("out.html");
    assert_says(&page, &["<h1>Review</h1>", "Second thoughts</p>", "<th>Shop</th>", ">1,550</td>", "3 cases"]);
    assert_eq!(page.matches("<svg").count(), 2);
    assert!(["src=", "<link", "<script", "@import", "url(http"].iter().all(|outside| !page.contains(outside)));
    assert_says(&folder.error(&["report", ARCHIVE, "Review", "-o", "out.pdf"]), &["out.pdf", ".html or .xlsx"]);
}

#[test]
fn the_workbook_has_a_sheet_for_each_part_with_real_numbers_and_no_formula() {
    let folder = review(&ORDERS.replace("South", "=1+1"));
    folder.ask("report", &["Review", "-o", "out.xlsx"]);
    let mut workbook: calamine::Xlsx<_> = calamine::open_workbook(folder.path("out.xlsx")).unwrap();
    let names = workbook.sheet_names();
    assert_eq!((names.len(), names[3].as_str()), (4, "4 Cases by Shop"));
    assert!(names.iter().all(|name| workbook.worksheet_formula(name).unwrap().is_empty()));
    let table = workbook.worksheet_range(&names[3]).unwrap();
    assert!(table.rows().any(|row| row[..2] == [Data::String("=1+1".into()), Data::Float(500.0)]));
}

#[test]
fn a_part_that_no_longer_fits_says_so_and_spoils_no_other() {
    let folder = imported("orders.csv", ORDERS, &["--key", "order"]);
    let plain = folder.text(&["model", ARCHIVE]);
    folder.write("with.toml", plain.clone() + "\n[[metric]]\nname = 'Worth'\non = 'order'\nvalue = 'sum(price)'\n");
    folder.write("without.toml", plain).ask("model", &["--apply", "with.toml"]);
    add(&folder, "table", &["--in", "order", "--measure", "avg(Worth)"]);
    add(&folder, "table", &["--rank", "1", "--by", "shop"]);
    folder.ask("model", &["--apply", "without.toml"]);
    let written = folder.ask("report", &["Review", "-o", "out.html"]);
    assert_says(&written["warnings"].to_string(), &["part 1", "Worth"]);
    assert_says(&folder.read("out.html"), &["This part no longer fits the archive", "<td>North</td>"]);

    folder.ask("report", &["Review", "--remove-part", "1"]);
    assert_eq!(each(&folder.ask("report", &["Review"])["parts"], "/title"), json!(["Events by shop"]));
}

/// Markup in a type, in a value, in a heading and in a paragraph.
fn page_of_markup() -> Folder {
    let folder = review(&ORDERS.replace("South", MARKUP).replace("Shipped", MARKUP));
    folder.ask("report", &["Review", "--add-text", MARKUP]);
    add(&folder, "table", &["--by", &format!("type as {MARKUP}")]);
    folder.ask("report", &["Review", "-o", "out.html"]);
    folder
}

#[test]
fn the_users_text_stays_text() {
    let page = page_of_markup().read("out.html");
    assert!(page.matches("&lt;script&gt;").count() >= 5 && !page.contains("<script") && !page.contains("<img"));
}

#[test]
#[ignore = "needs Chromium; see docs/development.md"]
fn a_browser_shows_every_part_and_runs_nothing() {
    let folder = page_of_markup();
    let profile = format!("--user-data-dir={}", folder.path("profile").display());
    let mut browser = std::process::Command::new("chromium");
    browser.args(["--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update"]);
    // Chromium refuses to start its sandbox as root.
    browser.args(
        (std::process::Command::new("id").arg("-u").output().unwrap().stdout == b"0\n").then_some("--no-sandbox"),
    );
    let shown = browser.args(["--no-first-run", &profile, "--dump-dom"]).arg(folder.path("out.html")).output().unwrap();
    let tree = String::from_utf8(shown.stdout).unwrap();
    assert_says(&tree, &["<title>Review</title>", "&lt;script&gt;document.title"]);
    assert_eq!(["<section", "<svg", "<script", "<img"].map(|element| tree.matches(element).count()), [6, 2, 0, 0]);
}

#[test]
fn by_its_start_a_case_counts_in_one_period_only() {
    let folder = review(ORDERS);
    let halves = |options: &[&str]| {
        [["--to", "2025-01-21"], ["--from", "2025-01-22"]].map(|half| revenues(&folder, &[&half, options].concat()))
    };
    let first = json!([["North", 50], ["South", 500]]);
    assert_eq!(halves(&[]), [first.clone(), json!([["North", 1500], ["South", 500]])]);
    assert_eq!(halves(&["--by-start"]), [first, json!([["North", 1500]])]);
}
