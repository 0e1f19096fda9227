//! Pivots, totals, overall figures, and the hits behind a cell.

mod repeated_rows;

use eventcloud::{Archive, Progress, Search, TableRequest};
use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, imported};

const ORDERS: &str = "time,order,shop,size,price\n\
    2024-01-01,1,North,S,10\n2024-01-02,2,North,L,30\n2024-01-03,3,North,L,\n2024-02-01,4,South,S,20\n2024-02-02,5,South,S,100\n2024-02-03,6,007,,5\n2024-02-04,7,7,S,1\n";

fn orders() -> Folder {
    imported("orders.csv", ORDERS, &["--key", "order"])
}

#[test]
fn totals_and_overall_figures_are_measured_and_not_added_up() {
    let table = orders().ask(
        "table",
        &[
            "NOT price=100 shop=(North OR South)",
            "--by",
            "shop",
            "--measure",
            "avg(price)",
            "--totals",
            "--overall",
            "--rests-on",
        ],
    );
    assert_eq!(table["columns"], json!(["shop", "avg(price)", "avg(price) rests on", "avg(price) overall"]));
    assert_eq!(
        table["rows"],
        json!([["North", 20.0, 2, 20.0], ["South", 20.0, 1, 60.0], ["Total", 20.0, 3, 166.0 / 6.0]])
    );
}

#[test]
fn a_pivot_gives_each_value_its_columns_and_an_empty_cell_no_zero() {
    let folder = orders();
    let table = folder.ask(
        "table",
        &["order<6", "--by", "shop", "--pivot", "size", "--measure", "sum(price)", "--totals", "--sort", "Total:desc"],
    );
    assert_eq!(table["columns"], json!(["shop", "L", "S", "Total"]));
    assert_eq!(table["rows"], json!([["South", null, 120, 120], ["North", 30, 10, 40], ["Total", 30, 130, 160]]));
    let table = folder
        .ask("table", &["--rank", "1", "--pivot", "month(time)", "--measure", "count()", "--measure", "max(price)"]);
    assert_eq!(
        table,
        json!({"columns": ["2024-01 count()", "2024-01 max(price)", "2024-02 count()", "2024-02 max(price)"], "rows": [[3, 30, 4, 100]]})
    );
}

#[test]
fn a_pivot_of_ids_is_refused() {
    let rows: String = (0..1001).map(|order| format!("2024-01-01,{order}\n")).collect();
    let folder = imported("many.csv", format!("time,order\n{rows}"), &[]);
    assert_says(&folder.error(&["table", ARCHIVE, "--pivot", "order"]), &["1,001 values", "Group by it instead"]);
}

#[test]
fn every_cell_opens_exactly_the_hits_that_it_counts() {
    let folder = orders();
    let archive = Archive::open(folder.path(ARCHIVE), &Progress::default()).unwrap();
    let (mut search, mut request) = (Search::new("*"), TableRequest::default());
    search.last = Some(6);
    (request.correlation, request.by, request.pivot, request.totals) =
        (Some("order".into()), vec!["shop".into()], Some("size".into()), true);
    let table = archive.search(&search).unwrap().table(&request).unwrap();
    assert_eq!((table.row_count(), table.columns().len()), (5, 5));
    for (row, cells) in table.rows(0..5).unwrap().into_iter().enumerate() {
        for (column, cell) in cells.iter().enumerate().skip(1) {
            search.refinements = table.hits_behind(row, column).unwrap();
            assert_eq!(Some(archive.search(&search).unwrap().total_in("order") as f64), cell.as_number(), "{search}");
        }
    }
}

#[test]
fn any_expression_filters_and_sorts() {
    let folder = orders();
    let table = folder.ask("table", &["--where", "price * 2 >= 40", "--column", "order", "--sort", "abs(price - 28)"]);
    assert_eq!(table["rows"], json!([[2], [4], [5]]));
    assert_says(
        &folder.error(&["search", ARCHIVE, "*", "--where", "prize > 1"]),
        &["at column 1", "Did you mean `price`?"],
    );
}

#[test]
fn a_table_says_when_it_takes_the_last_of_several_values() {
    let folder =
        imported("labs.csv", "time,case,lab value,ward\n2024-01-01,1,573,A\n2024-01-02,1,228,A\n", &["--key", "case"]);
    let table = |measure| folder.run(&["table", ARCHIVE, "--in", "case", "--by", "ward", "--measure", measure]);
    let (last, all) = (table("max(`lab value`)"), table("max(max(`lab value`))"));
    assert_says(&last.stdout, &["228"]);
    assert_says(&last.stderr, &["several values of `lab value`", "max(max(`lab value`))"]);
    assert_says(&all.stdout, &["573"]);
    assert_eq!(all.stderr, "");
    assert_eq!(folder.ask("table", &["--rank", "1", "--by", "lab value"])["rows"], json!([[228, 1], [573, 1]]));
}

#[test]
fn an_export_does_not_replace_a_source() {
    let folder = orders();
    assert_says(&folder.error(&["export", ARCHIVE, "-o", "./orders.csv"]), &["is a source of this archive"]);
    assert_eq!(folder.read("orders.csv"), ORDERS);
}
