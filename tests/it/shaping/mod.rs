//! Tables become events as the model says, and can be shaped otherwise without their files.

mod newer;
mod proposals;

use serde_json::{Value, json};

use crate::support::{ARCHIVE, Folder, assert_says, counts, each};

const ORDERS: &str = "id,customer_id,amount,ordered_at,shipped_at,due_date
1,7,100,2024-03-01T08:00:00Z,2024-03-03T08:00:00Z,2024-03-02
2,8,50,2024-03-02T08:00:00Z,,2024-03-09
3,9,20,2024-03-03T08:00:00Z,2024-03-04T08:00:00Z,2024-03-09
";
const CUSTOMERS: &str = "id,segment,region_id\n7,Retail,N\n8,Wholesale,S\n";
const REGIONS: &str = "code,name\nN,North\nS,South\n";
const PAYMENTS: &str = "id,order_id,paid_on,type\n1,1,2024-03-05T08:00:00Z,card\n2,1,2024-03-06T08:00:00Z,cash\n";
const ITEMS: &str = "order_id,price,pieces\n1,30,2\n1,40,1\n2,50,1\n";
const MODEL: &str = r#"
[[source]]
match = "orders*"
steps = { ordered_at = "Ordered", shipped_at = "Shipped" }
identity = "id"
rename = { id = "order_id" }

[[source]]
match = "payments*"
type = "Paid"

[[source]]
match = "regions*"
lookup = { code = "region_id" }

[[source]]
match = "customers*"
lookup = { id = "customer_id" }

[[source]]
match = "items*"
lookup = { order_id = "order_id" }

[[correlation]]
name = "order"
keys = { "*" = "order_id" }
case = true
"#;
const TABLES: [(&str, &str); 5] = [
    ("orders.csv", ORDERS),
    ("payments.csv", PAYMENTS),
    ("customers.csv", CUSTOMERS),
    ("regions.csv", REGIONS),
    ("items.csv", ITEMS),
];

fn with_tables() -> Folder {
    let folder = Folder::new();
    TABLES.iter().for_each(|(name, text)| _ = folder.write(&format!("export/{name}"), text));
    folder.write("m.toml", MODEL);
    folder
}

fn shop() -> Folder {
    let folder = with_tables();
    folder.ask("import", &["export", "--model", "m.toml"]);
    folder
}

fn apply(folder: &Folder, model: &str) -> Value {
    folder.write("m.toml", model).ask("model", &["--apply", "m.toml"])
}

fn rows(folder: &Folder, arguments: &[&str]) -> Value {
    folder.ask("table", arguments)["rows"].take()
}

fn ids(folder: &Folder) -> Value {
    each(&folder.ask("search", &["*", "--rank", "1", "--sort", "time"])["hits"], "/id")
}

#[test]
fn steps_lookups_and_lines_make_one_process_and_every_row_is_accounted_for() {
    let folder = with_tables();
    let report = folder.ask("import", &["export", "--model", "m.toml"]);
    assert_eq!((counts(&report), &report["events"], &report["lookup_rows"]), ([12, 0, 0], &json!(7), &json!(7)));
    assert_says(&report["warnings"].to_string(), &["orders.csv: 1 key found no row in `customers`, such as `9`"]);
    assert_eq!(
        folder.events()[0],
        json!(["Ordered", "2024-03-01T08:00:00Z", {
            "order_id": 1, "customer_id": 7, "amount": 100, "due_date": "2024-03-02T00:00:00Z",
            "customers:segment": "Retail", "customers:region_id": "N", "regions:name": "North",
            "items:price": [30, 40], "items:pieces": [2, 1],
        }])
    );
    assert_eq!(folder.totals("North cash", &[]), [0, 1, 0]);
    assert_eq!(
        rows(
            &folder,
            &[
                "--in",
                "case",
                "--by",
                "segment",
                "--measure",
                "sum(price)",
                "--measure",
                "avg(days(shipped_at - ordered_at))"
            ]
        ),
        json!([["Retail", 70, 2.0], ["Wholesale", 50, null], [null, null, 1.0]])
    );
    let sources = folder.ask("info", &[])["sources"].take();
    assert_eq!(sources[3]["unmatched"], json!({"customers": 1, "items": 1}));
}

#[test]
fn the_order_of_importing_does_not_matter() {
    let expected = shop().events();
    for order in [[0, 1, 2, 3, 4], [3, 0, 4, 1, 2]] {
        let folder = with_tables();
        order
            .iter()
            .for_each(|&own| _ = folder.ask("import", &[&format!("export/{}", TABLES[own].0), "--model", "m.toml"]));
        assert_eq!(folder.events(), expected);
        assert_eq!(folder.ask("check", &[])["ok"], true);
    }
}

#[test]
fn shapes_come_and_go_without_the_files_and_events_get_their_ids_back() {
    let folder = with_tables();
    folder.ask("import", &["export"]);
    std::fs::remove_dir_all(folder.path("export")).unwrap();
    let (plain, plain_ids) = (folder.events(), ids(&folder));
    apply(&folder, MODEL);
    let shaped_ids = ids(&folder);
    assert_eq!(folder.events(), shop().events());
    apply(&folder, "");
    assert_eq!((folder.events(), ids(&folder)), (plain, plain_ids));
    apply(&folder, MODEL);
    assert_eq!(ids(&folder), shaped_ids);
}

#[test]
fn steps_on_one_day_keep_the_order_of_their_tables_when_one_is_shaped_anew() {
    let folder = Folder::new();
    folder.import("orders.csv", "order,placed,checked\nA,2024-03-01,2024-03-01\n", &["--key", "order"]);
    folder.import("bills.csv", "order,type,day\nA,Billed,2024-03-01\n", &[]);
    apply(&folder, "source = [{ match = 'orders', steps = { placed = 'Placed', checked = 'Checked' } }]");
    assert_eq!(each(&folder.events(), "/0"), json!(["Placed", "Checked", "Billed"]));
    folder.import("new.csv", "order,placed,checked\nA,2024-03-01,\n", &["--replace", "orders.csv"]);
    assert_eq!(each(&folder.events(), "/0"), json!(["Placed", "Billed"]));
}

#[test]
fn a_sum_that_counts_a_row_twice_says_so() {
    let folder = shop();
    let said = |measure: &str| folder.run(&["table", ARCHIVE, "--rank", "1", "--measure", measure]).stderr;
    assert_says(&said("sum(amount)"), &["counts a row more than once", "sum(amount where type = \"Ordered\")"]);
    assert_eq!(said("sum(amount where type = \"Ordered\")"), "");
    assert_eq!(rows(&folder, &["--in", "case", "--measure", "sum(amount)"]), json!([[170]]));
}

#[test]
fn computed_attributes_are_searched_grouped_and_keyed() {
    let folder = shop();
    let attributes = r#"
        [[attribute]]
        name = "Late"
        value = "shipped_at > due_date"
        [[attribute]]
        name = "Worth"
        value = "price * pieces"
        [[attribute]]
        name = "Size"
        value = "if(amount * 0.1 + 0.2 > 5, 'large', 'small')"
        [[correlation]]
        name = "size"
        keys = { "*" = "Size" }"#;
    apply(&folder, &format!("{MODEL}{attributes}"));
    assert_eq!(folder.totals("Late=true", &["--in", "order"]), [0, 1, 0]);
    assert_eq!(rows(&folder, &["--in", "case", "--measure", "sum(Worth)"]), json!([[150]]));
    assert_eq!(folder.ask("info", &[])["correlations"]["size"]["instances"], 2);
    let warnings =
        apply(&folder, &format!("{MODEL}[[attribute]]\nname = 'Net'\nvalue = 'amont - 1'"))["warnings"].to_string();
    assert_says(&warnings, &["attribute `Net`", "Did you mean `amount`?"]);
}

#[test]
fn types_are_renamed_merged_and_hidden() {
    let folder = Folder::new();
    let log = "type,time,a,b\nCheck 1,2024-03-01T08:00:00Z,K,\nReminder,2024-03-01T09:00:00Z,K,\nCheck 2,2024-03-01T10:00:00Z,,K\n";
    let sets = "correlation = [{ name = 'k', keys = { 'Check 1' = 'a', 'Check 2' = 'b', Reminder = 'a' } }]\n";
    folder.write("m.toml", sets).import("a.csv", log, &["--model", "m.toml"]);
    let before = folder.events();
    apply(
        &folder,
        &format!("{sets}[types]\nrename = {{ 'Check 1' = 'Check', 'Check 2' = 'Check' }}\nhide = ['Reminder']"),
    );
    assert_eq!(folder.ask("flow", &["--in", "k"])["variants"][0]["types"], json!(["Check", "Check"]));
    assert_eq!(folder.totals("Reminder", &[]), [1, 1, 0]);
    folder.ask("chart", &["--rank", "1", "--metric", "hour(time)", "-o", "c.svg"]);
    assert_says(&folder.read("c.svg"), &["2 of 3 events have a value"]);
    apply(&folder, sets);
    assert_eq!(folder.events(), before);
}

#[test]
fn a_source_has_its_own_zone_and_clock() {
    let folder = Folder::new();
    folder.import("till.csv", "type,time,until\nSold,2024-07-01 12:00:00,2024-07-01 13:00:00\n", &[]);
    apply(&folder, "source = [{ match = 'till*', timezone = 'Europe/Vienna', clock = '-90s' }]");
    assert_eq!(folder.events(), json!([["Sold", "2024-07-01T09:58:30Z", {"until": "2024-07-01T11:00:00Z"}]]));
    let report = folder.import("till 2.csv", "type,time,until\nSold,2024-01-01 12:00:00,\n", &[]);
    assert_eq!((&report["warnings"], &folder.events()[0][1]), (&json!([]), &json!("2024-01-01T10:58:30Z")));
}

#[test]
fn placeholders_are_no_steps_and_unreadable_times_are_kept() {
    let folder = Folder::new();
    folder.write("m.toml", "source = [{ match = 'jobs', steps = { began = 'Began', ended = 'Ended' } }]");
    let jobs = "job,began,ended\nA,2024-03-01,NULL\nB,2024-03-02,9999-12-31\nC,2024-03-03,soon\nD,,0000-00-00\nE,2024-03-04,2024-03-05\n";
    let report = folder.import("jobs.csv", jobs, &["--model", "m.toml"]);
    assert_says(&report["warnings"].to_string(), &["`soon` in `ended` on line 4", "1 row had no time of a step"]);
    assert_eq!(folder.ask("info", &[])["types"], json!({"Began": 4, "Ended": 2, "jobs": 1}));
    assert_eq!(folder.events()[5], json!(["Ended", null, {"job": "C", "ended": "soon"}]));
}

#[test]
fn a_shape_that_does_not_fit_is_named() {
    let folder = shop();
    let warnings = apply(&folder, &MODEL.replace("shipped_at =", "shiped_at ="))["warnings"].to_string();
    assert_says(&warnings, &["there is no column `shiped_at`. Did you mean `shipped_at`?"]);
    let error = |model: &str| folder.write("m.toml", model).error(&["model", ARCHIVE, "--apply", "m.toml"]);
    assert_says(&error("[[source]]\nmatch = 'a'\ntype = 'A'\nlookup = { id = 'a' }"), &["m.toml, line 2", "one shape"]);
    assert_says(&error("[[source]]\nmatch = 'a'\nclock = 'fast'"), &["m.toml, line 3", "not a span"]);
    assert_says(&folder.error(&["follow", ARCHIVE, "export/orders.csv"]), &["cannot be followed"]);
}

#[test]
fn the_name_of_a_time_column_answers_for_its_own_events_alone() {
    let folder = Folder::new();
    folder.import("orders.csv", "order,order_date\nA,2024-03-01\n", &["--key", "order"]);
    folder.import("deliveries.csv", "order,Activity,delivered_at\nA,Came,2024-03-09\n", &[]);
    assert_eq!(rows(&folder, &["--in", "order", "--measure", "avg(days(delivered_at - order_date))"]), json!([[8.0]]));
    assert_eq!([folder.totals("order_date>=2024-03-02", &[]), folder.totals("Activity=Event", &[])], [[0; 3]; 2]);
    assert_eq!(folder.totals("delivered_at>=2024-03-02 Activity=Came", &[]), [1, 1, 0]);
}

#[test]
fn mixed_currencies_are_warned_of() {
    let report = Folder::new().import("a.csv", "time,price\n2024-03-01,$5.00\n2024-03-02,€7.50\n", &[]);
    assert_says(&report["warnings"].to_string(), &["`price` mixes currencies ($, €)"]);
}

#[test]
fn grouping_by_a_column_of_lines_says_that_its_lists_are_the_groups() {
    let said = shop().command(&["table", ARCHIVE, "--in", "case", "--by", "items:price"]).output().unwrap();
    assert_says(&String::from_utf8_lossy(&said.stderr), &["items:price holds lists"]);
}
