//! What `--auto` makes of exports that it has never seen.

use serde_json::{Value, json};

use super::{apply, rows};
use crate::support::{ARCHIVE, Folder, assert_says, counts, project_file};

/// A table of 60 rows, counted from 1.
fn table(header: &str, row: impl Fn(u32) -> String) -> String {
    lines(header, 60, row)
}

fn day(n: u32, hour: u32) -> String {
    format!("2024-{:02}-{:02}T{hour:02}:00:00Z", 1 + n / 28, 1 + n % 28)
}

fn auto(tables: &[(&str, String)], flags: &[&str]) -> (Folder, Value) {
    let folder = Folder::new();
    tables.iter().for_each(|(name, text)| _ = folder.write(&format!("export/{name}"), text));
    let report = folder.ask("import", &[&["export", "--auto"], flags].concat());
    (folder, report)
}

/// How many cases there are, and the steps of the commonest.
fn process(folder: &Folder) -> Value {
    let flow = folder.ask("flow", &["--in", "case"]);
    json!([flow["instances"], flow["variants"][0]["types"]])
}

#[test]
fn the_shop_sample_is_what_the_simulator_writes_and_becomes_one_process() {
    let folder = Folder::new();
    folder.text(&["simulate", "shop", "--cases", "600", "-o", "shop"]);
    for name in ["customers", "orders", "order_lines", "deliveries", "invoices"] {
        let committed = std::fs::read_to_string(project_file(&format!("sample-data/shop/{name}.csv"))).unwrap();
        assert!(folder.read(&format!("shop/{name}.csv")) == committed, "{name}");
    }
    let said = folder.text(&["import", ARCHIVE, "shop", "--auto"]);
    assert_says(&said, &["100% of invoices.delivery_id are in deliveries.id", "no step: `due_date`", "the case is"]);
    let steps = ["Ordered", "Approved", "Packed", "Shipped", "Delivered", "Invoiced", "Paid"];
    assert_eq!(process(&folder), json!([600, steps]));
    let waits =
        rows(&folder, &["--in", "case", "--by", "segment", "--measure", "min(hours(approved_at - ordered_at)) > 6"]);
    assert!(waits.as_array().unwrap().iter().all(|row| row[1] == (row[0] == "Public sector")), "{waits}");

    // Next month's export is read the same way, and doubles nothing.
    let model = folder.ask("model", &[])["model"].take();
    folder.text(&["simulate", "shop", "--cases", "700", "--seed", "2", "-o", "next"]);
    assert_eq!(folder.ask("import", &["next", "--auto"])["taken"], json!([]));
    assert_eq!((&folder.ask("model", &[])["model"], process(&folder)), (&model, json!([700, steps])));
}

#[test]
fn a_stored_export_gets_the_same_proposal() {
    let folder = Folder::new();
    assert_eq!(counts(&folder.ask("import", &[&project_file("sample-data/shop")])), [3055, 0, 0]);
    let suggested = folder.ask("model", &["--suggest"]);
    assert_eq!(suggested["shapes"].as_array().unwrap().len(), 5);
    apply(&folder, suggested["model"].as_str().unwrap());
    assert_eq!(process(&folder)[0], 600);
    assert_eq!(folder.ask("model", &["--suggest"])["shapes"], json!([]));
}

#[test]
fn counters_do_not_join_and_the_customer_is_no_case() {
    let (folder, _) = auto(
        &[
            (
                "Clients.csv",
                table("Id,Tier,CreatedOn,LastLogin", |n| format!("{n},T{},{},{}", n % 3, day(0, 1), day(n, 2))),
            ),
            (
                "SalesOrders.csv",
                table("Id,UserId,OrderDate,Status,Quantity", |n| format!("{n},{},{},open,{n}", 1 + n % 40, day(n, 8))),
            ),
            ("Shipments.csv", table("Id,OrderNo,ShipDate", |n| format!("{n},{},{}", 61 - n, day(61 - n, 9)))),
            ("Warehouses.csv", table("Id,City", |n| format!("{n},C{n}"))),
        ],
        &[],
    );
    assert_eq!(process(&folder), json!([60, ["Sales orders", "Shipments"]]));
    assert_eq!(rows(&folder, &["--in", "case", "--by", "Tier"]).as_array().unwrap().len(), 3);
    assert_says(&folder.text(&["model", ARCHIVE]), &["match = \"Warehouses*\"\nlookup = {}"]);
}

#[test]
fn a_history_names_its_steps_and_joins_its_tickets() {
    let changes = table("id,ticket_id,new_status,changed_at", |n| {
        let ticket = n.div_ceil(2);
        format!("{n},{ticket},{},{}", ["Solved", "Assigned"][n as usize % 2], day(ticket, 12 - n % 2))
    });
    let tickets = (1..=30).fold("id,type,created_at,updated_at\n".to_owned(), |text, n| {
        format!("{text}{n},bug,{},{}\n", day(n, 8), day(n, 20))
    });
    let (folder, _) = auto(&[("ticket_changes.csv", changes), ("tickets.csv", tickets)], &[]);
    assert_eq!(process(&folder), json!([30, ["Tickets", "Assigned", "Solved"]]));
    assert_eq!(folder.totals("event.type=bug", &[])[0], 30);
}

#[test]
fn lines_link_tables_that_share_no_column() {
    let (folder, _) = auto(
        &[
            ("orders.csv", table("order_no,ordered,confirmed", |n| format!("SO-{n},{},{}", day(n, 8), day(n, 9)))),
            ("invoices.csv", table("invoice_no,issued,settled", |n| format!("RE-{n},{},{}", day(n, 10), day(n, 11)))),
            ("invoice_lines.csv", table("invoice_no,reference,net", |n| format!("RE-{n},SO-{n},12.5"))),
        ],
        &[],
    );
    assert_eq!(process(&folder), json!([60, ["Ordered", "Confirmed", "Issued", "Settled"]]));
}

#[test]
fn a_sheet_without_a_key_has_a_case_for_each_row() {
    let (folder, _) = auto(
        &[(
            "visits.csv",
            table("ward,Arrived,Seen,Birth date", |n| format!("A,{},{},1980-01-01", day(n, 8), day(n, 9))),
        )],
        &[],
    );
    assert_eq!(process(&folder), json!([60, ["Arrived", "Seen"]]));
}

#[test]
fn what_cannot_be_decided_is_a_warning_with_its_flag() {
    let log = table("parcel_id,tour_id,activity,time", |n| {
        format!("P{},T{},{},{}", n / 2, n % 25, ["In", "Out"][n as usize % 2], day(n, 8))
    });
    let (_, report) = auto(&[("moves.csv", log.clone())], &[]);
    assert_says(&report["warnings"].to_string(), &["two keys could be the case", "--case tour_id"]);
    let (folder, report) = auto(&[("moves.csv", log)], &["--case", "tour_id"]);
    assert_eq!((&report["warnings"], &process(&folder)[0]), (&json!([]), &json!(25)));
    assert_says(&folder.error(&["import", "b.ecloud", "export", "--case", "tor_id"]), &["Did you mean `tour_id`?"]);

    let tables = [
        ("orders.csv", table("id,customer_id,placed,sent", |n| format!("{n},{n},{},{}", day(n, 8), day(n, 9)))),
        ("customers.csv", table("id,tier", |n| format!("{},T{n}", n.max(2)))),
    ];
    let (folder, report) = auto(&tables, &[]);
    assert_says(&report["warnings"].to_string(), &["`customers.id` is not unique", "--lines customers"]);
    assert_eq!(folder.events()[2][2]["customers:tier"], "T2");
    assert_eq!(auto(&tables, &["--lines", "customers"]).0.events()[2][2]["customers:tier"], json!(["T1", "T2"]));
}

#[test]
fn a_log_gets_its_request_and_never_a_constant_a_version_or_an_address() {
    let line = |n: u32| {
        format!(
            "{} INFO served request_id=r{:05} build_id=2.{}.0 tenant_id=77001 from 10.0.0.{}",
            day(n, 8),
            n / 3,
            n % 6,
            n % 7
        )
    };
    let (folder, report) = auto(&[("app.log", (0..90).map(|n| line(n) + "\n").collect())], &[]);
    assert_says(&report["taken"].to_string(), &["the case is `request_id`"]);
    assert_eq!(folder.ask("info", &[])["correlations"].as_object().unwrap().len(), 1);
}

#[test]
fn a_kind_of_event_a_severity_and_a_rarely_seen_person_are_no_case() {
    let row = |n: u32| format!("{},INFO,E{},{},{}\n", day(n, 8), n % 9, 10_000 + n % 6, 70_000 + n * 2 / 3);
    let table = format!("time,level,EventId,severityNumber,assignee_id\n{}", (0..90).map(row).collect::<String>());
    let (folder, _) = auto(&[("log.csv", table)], &[]);
    assert_eq!(folder.ask("info", &[])["correlations"], json!({}));
}

#[test]
fn keys_with_a_point_join_and_a_spreadsheets_days_are_steps() {
    let orders: String = (1..=20).map(|n| format!("{n},{}.5,{}.25\n", 45_300 + n, 45_302 + n)).collect();
    let payments: String = (1..=20).map(|n| format!("{},{n}.0,2024-03-{n:02}T10:00:00Z\n", 100 + n)).collect();
    let tables = [
        ("orders.csv", format!("id,ordered_at,shipped_at\n{orders}")),
        ("payments.csv", format!("id,order_id,paid_at\n{payments}")),
    ];
    let (folder, _) = auto(&tables, &[]);
    let variants = &folder.ask("flow", &["--in", "case"])["variants"];
    assert_eq!(
        (&variants[0]["count"], &variants[0]["types"]),
        (&json!(20), &json!(["Ordered", "Shipped", "Payments"]))
    );
    assert_says(&folder.text(&["show", ARCHIVE, "order_id=1"]), &["2024-01-10 12:00:00", "2024-01-12 06:00:00"]);
}

#[test]
fn steps_of_the_same_day_keep_the_order_of_the_process_also_after_a_newer_export() {
    // The first order is sent, received and invoiced on one day.
    let rows = |row: &dyn Fn(u32, u32) -> String| (1..=9).map(|n| row(n, u32::from(n > 1)) + "\n").collect::<String>();
    let orders = |rows: &str| format!("po_no,requested_date,sent_date,buyer\n{rows}");
    let tables = [
        (
            "a_invoices.csv",
            format!("inv_no,po_no,inv_date\n{}", rows(&|n, late| format!("I{n},450{n},2025-03-{}", 10 + n + 5 * late))),
        ),
        (
            "b_receipts.csv",
            format!(
                "gr_no,po_no,gr_date\n{}G0,4500,2025-03-20\n",
                rows(&|n, late| format!("G{n},450{n},2025-03-{}", 10 + n + 2 * late))
            ),
        ),
        ("po_header.csv", orders(&rows(&|n, _| format!("450{n},2025-03-0{n},2025-03-1{n},Ann")))),
    ];
    let (folder, report) = auto(&tables, &[]);
    assert_says(&report["warnings"].to_string(), &["`b_receipts` has 1 row whose key is not in `po_header`"]);
    let commonest = || folder.ask("flow", &["--in", "case"])["variants"][0]["count"].clone();
    assert_eq!(commonest(), 9);
    folder.import("po_header_2.csv", orders("4501,2025-03-01,2025-03-11,Bob\n"), &[]);
    assert_eq!((commonest(), folder.totals("Bob", &[])[0]), (json!(9), 2));
}

fn lines(header: &str, rows: u32, row: impl Fn(u32) -> String) -> String {
    (1..=rows).fold(format!("{header}\n"), |text, n| text + &row(n) + "\n")
}

/// Cases and their events, by a looked-up column.
fn cases_by(folder: &Folder, column: &str) -> Value {
    rows(folder, &["--in", "case", "--by", column, "--measure", "count()", "--measure", "sum(events)"])
}

#[test]
fn row_counters_join_nothing_and_a_rare_date_leaves_a_look_up() {
    let stay = |n| format!("{n},{},{},{},{}", 100 + n % 20 + 1, 5000 + n, day(n, 8), day(n, 20));
    let lab = |n: u32| format!("{n},{},{}", 5000 + n.div_ceil(2), day(n.div_ceil(2), 10 + n % 2));
    let patient = |n| {
        format!("{n},{},{},{}", 100 + n, ["F", "M"][n as usize % 2], if n == 3 { day(n, 9) } else { String::new() })
    };
    let tables = [
        ("STAYS.csv", lines("ROW_ID,SUBJECT_ID,HADM_ID,ADMITTIME,DISCHTIME", 40, stay)),
        ("LABS.csv", lines("ROW_ID,HADM_ID,CHARTTIME", 80, lab)),
        ("PATIENTS.csv", lines("ROW_ID,SUBJECT_ID,GENDER,MOVED_ON", 20, patient)),
    ];
    assert_eq!(cases_by(&auto(&tables, &[]).0, "GENDER"), json!([["F", 20, 80], ["M", 20, 80]]));
}

#[test]
fn saps_documents_chain_and_its_customers_are_looked_up() {
    let document = |first: u32, before: u32, month: u32| {
        move |n: u32| {
            format!("100,{:010},2024{month:02}{n:02},101500,{:010},{:010}", first + n, 1001 + n % 4, before + n)
        }
    };
    let tables = [
        (
            "KNA1.csv",
            lines("KUNNR,LAND1,ERDAT", 4, |n| format!("{:010},{},201{n}0315", 1000 + n, ["AT", "CH"][n as usize % 2])),
        ),
        ("VBAK.csv", lines("MANDT,VBELN,ERDAT,ERZET,KUNNR,BSTNK", 24, document(5000, 700, 1))),
        ("LIKP.csv", lines("MANDT,VBELN,ERDAT,ERZET,KUNNR,VGBEL", 24, document(80_000, 5000, 2))),
        ("VBRK.csv", lines("MANDT,VBELN,ERDAT,ERZET,KUNAG,VGBEL", 24, document(90_000, 80_000, 3))),
    ];
    assert_eq!(cases_by(&auto(&tables, &[]).0, "LAND1"), json!([["AT", 12, 36], ["CH", 12, 36]]));
}

#[test]
fn stages_name_the_steps_of_a_history_and_lines_are_known_by_their_product() {
    let deal = |n| format!("{n},{},{},{}", day(n, 8), day(n, 22), day(n, 23));
    let stage = |n: u32| {
        format!("{n},{},{},{}", n.div_ceil(2), ["Won", "Offered"][n as usize % 2], day(n.div_ceil(2), 12 - n % 2))
    };
    let items =
        |quantity: u32| lines("DealId,ProductId,Quantity", 40, |n| format!("{},{},{quantity}", n.div_ceil(2), n % 7));
    let tables = [
        ("Deal.csv", lines("Id,CreatedDate,Wunschtermin,SystemModstamp", 20, deal)),
        ("DealHistory.csv", lines("Id,DealId,StageName,CreatedDate", 40, stage)),
        ("DealItems.csv", items(1)),
    ];
    let (folder, _) = auto(&tables, &[]);
    assert_eq!(folder.ask("info", &[])["types"], json!({"Deal": 20, "Offered": 20, "Won": 20}));
    folder.import("DealItems_2.csv", items(2), &[]);
    assert_eq!(rows(&folder, &["--in", "case", "--measure", "sum(Quantity)"]), json!([[80]]));
}
