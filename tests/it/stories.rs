//! The sample's stories, through the real binary.

use serde_json::{Value, json};

use crate::support::{ARCHIVE, Folder, assert_says, each, project_file};

const ORDERS: [&str; 2] = ["--in", "AllOrderInformation"];
const AUGUST: [&str; 4] = ["--from", "2006-08-01", "--to", "2006-08-31"];
const LAST_QUARTER: [&str; 4] = ["--from", "2006-10-01", "--to", "2006-12-31"];

fn orders(sample: &Folder, query: &str, options: &[&str]) -> Value {
    sample.ask("search", &[&[query, "--limit", "200"], &ORDERS[..], options].concat())
}

fn level(found: &Value, metric: &str, level: &str, figure: &str) -> f64 {
    let levels = found["metrics"].as_array().unwrap().iter().find(|levels| levels["name"] == metric).unwrap();
    levels[level][figure].as_f64().unwrap()
}

/// One test, since importing the sample takes a debug build a few seconds.
#[test]
fn the_sample_tells_its_stories() {
    let sample = Folder::new();
    if cfg!(target_os = "linux") {
        assert_says(&sample.text(&["demo", ARCHIVE]), &["21 bridged instances", "MegaTrans", "71%", "2,450"]);
    } else {
        // There is always a display, so the window would open.
        sample.ask("demo", &[]);
    }
    assert_eq!(level(&orders(&sample, "*", &[]), "TransportOk", "overall", "avg").mul_add(100.0, 0.5).floor(), 89.0);
    assert_eq!(orders(&sample, "(OK TransportOk=false) OR (FAILED TransportOk=true)", &[])["total"]["rank3"], 0);
    carrier_report(&sample);
    stuck_order(&sample);
    half_remembered_case(&sample);
    checking_a_claim(&sample);
    broken_logger(&sample);
    thief(&sample);
}

fn carrier_report(sample: &Folder) {
    const QUERY: &str = "Tosalumn Vienna and London";
    let found = orders(sample, QUERY, &AUGUST);
    assert_eq!(found["total"], json!({"rank1": 0, "rank2": 0, "rank3": 21}));
    assert_eq!((level(&found, "TransportOk", "result", "avg") * 100.0).round(), 86.0);
    assert_eq!(level(&found, "CostsOrder", "result", "avg").round(), 2698.0);

    let measures = [
        "--by",
        "Carrier",
        "--measure",
        "count()",
        "--measure",
        "round(100 * avg(TransportOk))",
        "--measure",
        "avg(CostsOrder)",
        "-o",
        "carriers.csv",
    ];
    sample.text(&[&["table", ARCHIVE, QUERY], &ORDERS[..], &AUGUST, &measures].concat());
    let rows = "MegaTrans,7,71,2450\nSpediTour,3,100,3445\nTechtrans,3,67,2986\nTranstrasit,8,100,2526\n";
    assert_eq!(
        sample.read("carriers.csv"),
        format!("Carrier,count(),round(100 * avg(TransportOk)),avg(CostsOrder)\n{rows}")
    );

    let columns = [
        "--column",
        "OrderId",
        "--column",
        "Carrier",
        "--column",
        "TempViolations > 0",
        "--column",
        "Delay > 0",
        "--column",
        "Loss",
        "--sort",
        "OrderId",
    ];
    let failed = sample.ask("table", &[&[format!("{QUERY} FAILED").as_str()], &ORDERS[..], &AUGUST, &columns].concat());
    assert_eq!(
        failed["rows"],
        json!([
            [137_624, "Techtrans", true, true, 48],
            [714_170, "MegaTrans", true, false, 0],
            [860_543, "MegaTrans", true, false, 0]
        ])
    );
    assert_eq!(sample.ask("show", &["shipmentInfo=137624"])["members"][0]["attributes"]["Amount"], 370);
}

fn stuck_order(sample: &Folder) {
    let found = sample.ask("search", &["306717", "--rank", "3"]);
    assert_eq!(each(&found["hits"], "/events"), json!([3]));
    assert!(found["hits"][0]["metrics"].as_object().unwrap().values().all(Value::is_null));
    let columns = ["FromLocation", "ToLocation", "Contact", "TransportStart.time > PlannedTransportStart"]
        .map(|column| ["--column", column])
        .concat();
    assert_eq!(
        sample.ask("table", &[&["306717"], &ORDERS[..], &columns].concat())["rows"],
        json!([["Vienna", "Munich", "Peter Jackson", true]])
    );
}

fn half_remembered_case(sample: &Folder) {
    let found = orders(sample, "Tosalumn 07.08.2006 Vienna FAILED", &[]);
    assert_eq!(each(&found["hits"], "/keys/transportInfo"), json!([["20475"]]));
    assert_eq!(found["hits"][0]["metrics"]["MaxTempViolation"], 38);
    assert_says(&sample.text(&["show", ARCHIVE, "transportInfo=20475"]), &["Location=Paris", "48, 48"]);
}

fn checking_a_claim(sample: &Folder) {
    let last = orders(sample, "Mechatronic", &["--last", "100"]);
    assert_eq!((&last["total"]["rank3"], level(&last, "TransportOk", "result", "sum")), (&json!(100), 92.0));
    assert_eq!(orders(sample, "NOT OK", &["--within", "Mechatronic", "--last", "100"])["total"]["rank3"], 8);
}

fn broken_logger(sample: &Folder) {
    let history =
        sample.ask("table", &["DataLoggerId=777 Temps=48", "--rank", "1", "--column", "TransportId", "--sort", "time"]);
    assert_eq!(history["rows"], json!([[20_111], [20_214], [20_475]]));
}

fn thief(sample: &Folder) {
    let by = |query: &str, options: &[&str]| {
        sample.ask("table", &[&[query], &ORDERS[..], &LAST_QUARTER, options].concat())["rows"].take()
    };
    assert_eq!(
        by(
            "London Loss>0",
            &["--by", "Carrier", "--by", "FromLocation", "--measure", "count()", "--measure", "avg(Loss)"]
        ),
        json!([["Transit", "Rome", 25, 3.0]])
    );
    let measures = ["count()", "count(where not TransportOk)", "count(where ToLocation = 'London')"]
        .map(|measure| ["--measure", measure])
        .concat();
    assert_eq!(by("Transit", &measures), json!([[229, 29, 35]]));
}

#[test]
fn the_sample_file_is_what_the_simulator_writes() {
    let folder = Folder::new();
    folder.text(&["simulate", "medicare", "-o", "medicare.xml"]);
    let committed = std::fs::read_to_string(project_file("sample-data/medicare.xml")).unwrap();
    assert!(folder.read("medicare.xml") == committed, "run `eventcloud simulate medicare -o sample-data/medicare.xml`");
}

#[test]
fn simulated_events_are_the_same_in_every_format() {
    let events_of = |name: &str, seed: &str| {
        let folder = Folder::new();
        folder.text(&["simulate", "medicare", "-o", name, "--cases", "40", "--seed", seed, "--model", "model.toml"]);
        folder.ask("import", &[name, "--model", "model.toml"]);
        assert_eq!(folder.totals("*", &["--rank", "1,3"]), [240, 0, 40]);
        folder.events()
    };
    let from_xml = events_of("a.xml", "1");
    assert_eq!(from_xml, events_of("a.jsonl.gz", "1"));
    assert_eq!(from_xml, events_of("a.csv", "1"));
    assert_ne!(from_xml, events_of("a.xml", "2"));
}
