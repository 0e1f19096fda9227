//! Values that are easy to get plausibly wrong, in searches, tables, metrics and temporal queries.

use serde_json::{Value, json};

use crate::support::{ARCHIVE, Folder, assert_says, each, imported};

/// An event of the type `Sale` for each value of `v`, a minute apart, numbered by `n` and all in one `case`.
fn sales(values: &[Value]) -> Folder {
    let line =
        |(n, v)| format!("{}\n", json!({"type": "Sale", "time": 1_709_251_200 + n * 60, "case": "c", "n": n, "v": v}));
    imported("sales.jsonl", values.iter().enumerate().map(line).collect::<String>(), &["--key", "case"])
}

impl Folder {
    /// The rows of a temporal query, without their lifetimes.
    #[track_caller]
    pub(super) fn payloads(&self, query: &str) -> Value {
        let rows = self.ask("query", &[query])["rows"].take();
        rows.as_array().unwrap().iter().map(|row| Value::from(&row.as_array().unwrap()[2..])).collect()
    }

    /// The `n` of the events that a table selects with these arguments, in event order unless they sort.
    #[track_caller]
    fn selected(&self, arguments: &[&str]) -> Value {
        let order: &[&str] = if arguments.contains(&"--sort") { &[] } else { &["--sort", "time"] };
        each(&self.ask("table", &[&["--rank", "1", "--column", "n"], order, arguments].concat())["rows"], "/0")
    }

    #[track_caller]
    fn measured(&self, measure: &str) -> Value {
        self.ask("table", &["--rank", "1", "--measure", measure])["rows"][0][0].take()
    }
}

#[test]
fn amounts_count_as_numbers_and_keep_their_spelling() {
    let values = [json!("$1,200.00"), json!("(50)"), json!("30-"), json!("900,50 €"), json!("EUR 12.50"), json!(100)];
    let folder = sales(&values);
    assert_eq!(each(&folder.events(), "/2/v"), json!(values));
    assert_eq!(
        ["sum(v)", "min(v)", "max(v)"].map(|measure| folder.measured(measure)),
        [json!(2133.0), json!("(50)"), json!("$1,200.00")]
    );
    assert_eq!(folder.selected(&["--sort", "v"]), json!([1, 2, 4, 5, 3, 0]));
    assert_eq!(folder.selected(&["v>$100"]), json!([0, 3]));
    assert_eq!(folder.selected(&["v=1200 OR v=-30 OR v=€100"]), json!([0, 2, 5]));
    assert_eq!(folder.selected(&["v=€1200"]), json!([]));
    assert_eq!(folder.selected(&["--where", "greatest(v, '$999') = 999"]), json!([1, 2, 3, 4, 5]));
    assert_eq!(
        folder.payloads("from Sale | where v < 100 | window tumbling 1d | aggregate total = sum(v)"),
        json!([[-67.5]])
    );
    let model = "[[correlation]]\nname = 'case'\nkeys = { '*' = 'case' }\n[[metric]]\nname = 'Total'\non = 'case'\nvalue = 'sum(v)'\n";
    folder.write("model.toml", model).ask("model", &["--apply", "model.toml"]);
    assert_eq!(folder.totals("Total=2133", &[]), [0, 1, 0]);
}

#[test]
fn a_code_is_not_its_number() {
    let folder = sales(&[json!("007"), json!(7), json!(70), json!("7")]);
    for (search, condition, expected) in [
        ("v=007", "v = '007'", json!([0])),
        ("v=7", "v = 7", json!([1, 3])),
        ("v!=007", "v != '007'", json!([1, 2, 3])),
    ] {
        assert_eq!(folder.selected(&[search]), expected);
        assert_eq!(folder.selected(&["--where", condition]), expected);
        assert_eq!(each(&folder.payloads(&format!("from Sale | where {condition} | select n")), "/0"), expected);
    }
}

#[test]
fn integers_of_twenty_digits_are_exact() {
    let serial = |end: u32| format!("89440000000000000{end}");
    let folder = sales(&[105, 101, 109, 103].map(|end| json!(serial(end))));
    assert_eq!(
        ["min(v)", "max(v)", "max(v) - min(v)"].map(|measure| folder.measured(measure)),
        [json!(serial(101)), json!(serial(109)), json!(8)]
    );
    assert_eq!(
        folder.payloads("from Sale | window tumbling 1d | aggregate low = min(v), high = max(v)"),
        json!([[serial(101), serial(109)]])
    );
    assert_eq!(folder.selected(&["--sort", "v"]), json!([1, 3, 0, 2]));
    assert_eq!(folder.selected(&[&format!("v>{}", serial(103))]), json!([0, 2]));
    assert_eq!(folder.selected(&["--where", &format!("v = {}", serial(103))]), json!([3]));
    for question in [
        ["table", ARCHIVE, "--measure=sum(sum(v))"],
        ["query", ARCHIVE, "from Sale | window tumbling 1d | aggregate total = sum(v)"],
    ] {
        assert_says(&folder.text(&question), &["357760000000000000418"]);
    }
}

#[test]
fn a_figure_that_passes_over_text_says_so() {
    let folder = sales(&[json!(1), json!("n/a"), json!(3)]);
    let said = |command: &str, argument: &str| folder.run(&[command, ARCHIVE, argument]).stderr;
    for (command, argument, figure) in [
        ("table", "--measure=avg(avg(v))", "avg(avg(v))"),
        ("table", "--measure=max(max(v))", "max(max(v))"),
        ("table", "--column=sum(v * 2)", "sum(v * 2)"),
        ("query", "from Sale | aggregate mean = avg(v)", "`mean`"),
        ("query", "from Sale | window tumbling 1d | aggregate most = max(v)", "`most`"),
        ("query", "from Sale | select twice = v * 2", "a calculation"),
    ] {
        assert_says(&said(command, argument), &["note: Text such as `n/a` is no number", figure]);
    }
    assert_eq!(said("table", "--measure=sum(count(v))"), "");
    assert_eq!(said("query", "from Sale | aggregate last = max(type), total = sum(n)"), "");
}

#[test]
fn columns_that_differ_only_in_case_stay_apart() {
    let rows = "time,type,t,T\n2024-03-01T00:01:00Z,Reading,1,180\n2024-03-01T00:02:00Z,Reading,2,220\n";
    let folder = imported("oven.csv", rows, &[]);
    assert_eq!(folder.payloads("from Reading | select elapsed = t, heat = T"), json!([[1, 180], [2, 220]]));
    let united = "from Reading | where t = 1 | select t | union (from Reading | where t = 2 | select t, T)";
    assert_eq!(folder.payloads(united), json!([[1, null], [2, 220]]));
}

#[test]
fn a_long_list_of_alternatives_finds_what_its_parts_do() {
    let values = [
        json!("A-1"),
        json!("a-2"),
        json!(3),
        json!("003"),
        json!(4.5),
        json!("$6.00"),
        json!(["x", "B 7"]),
        json!("Zeta"),
        json!("2024-05-01T10:00:00Z"),
        json!("other"),
    ];
    let folder = sales(&values);
    let long = |terms: &[&str], joint: &str, pattern: &str| {
        let fillers = (100..120).map(|number| format!("id{number}"));
        let terms = terms.iter().map(|&term| term.to_owned()).chain(fillers).map(|term| pattern.replace("{}", &term));
        folder.selected(&[&terms.collect::<Vec<_>>().join(joint)])
    };
    let wanted = ["A-2", "3", "4.50", "6", "b 7", "Z*", "2024-05-01"];
    assert_eq!(long(&wanted, " OR ", "v={}"), json!([1, 2, 4, 5, 6, 7, 8]));
    assert_eq!(long(&wanted, " ", "NOT v={}"), json!([0, 3, 9]));
    for pattern in ["v:{}", "{}"] {
        assert_eq!(long(&["a-1", "b", "zet*"], " OR ", pattern), json!([0, 6, 7]), "{pattern}");
    }
}

#[test]
fn a_join_below_the_limit_is_answered_on_any_number_of_cores() {
    let row =
        |second: u32| ["Offer", "Visit"].map(|step| format!("{},{step},North\n", 1_709_251_200 + second)).concat();
    let folder = imported("shop.csv", format!("time,type,shop\n{}", (0..500).map(row).collect::<String>()), &[]);
    let query = "from Offer | lifetime 1d | join (from Visit | lifetime 1d) as v on shop | window tumbling 1d | aggregate pairs = count()";
    let output = folder.command(&["query", ARCHIVE, query, "--json"]).env("RAYON_NUM_THREADS", "128").output().unwrap();
    assert_says(&String::from_utf8_lossy(&output.stdout), &[",250000]"]);
}

#[test]
fn an_exported_span_has_its_unit() {
    let folder = sales(&[json!(1), json!(2)]);
    let export = |name: &str| folder.run(&["table", ARCHIVE, "--measure", "avg(duration)", "-o", name]).stderr;
    assert_says(&export("out.csv"), &["note: avg(duration) is in seconds"]);
    assert_eq!(folder.read("out.csv"), "avg(duration)\n60\n");
    assert_eq!(export("out.md"), "");
    assert_says(&folder.read("out.md"), &["| avg(duration) (seconds) |"]);
    let query = "from Sale | window tumbling 1d | aggregate took = max(time) - min(time)";
    assert_says(&folder.run(&["query", ARCHIVE, query, "-o", "-"]).stderr, &["took is in seconds"]);
}

#[test]
fn a_saved_report_follows_its_correlation_to_a_new_name() {
    let rows = "time,type,trip,van\n2024-03-01,Stop,1,1\n2024-03-02,Stop,2,1\n2024-03-03,Stop,3,2\n";
    let model = |names: [&str; 2]| {
        let set = |name: &str, key: &str| format!("[[correlation]]\nname = '{name}'\nkeys = {{ '*' = '{key}' }}\n");
        set(names[0], "van") + &set(names[1], "trip")
    };
    let folder = Folder::new();
    folder.write("model.toml", model(["Van", "Trip"])).import("trips.csv", rows, &["--model", "model.toml"]);
    let expected = folder.ask("table", &["--in", "Trip", "--by", "event.van", "--within", "Stop", "--save", "Vans"]);
    assert_eq!(expected["rows"], json!([[1, 2], [2, 1]]));
    folder.write("model.toml", model(["Vehicle", "Journey"])).ask("model", &["--apply", "model.toml"]);
    assert_eq!(folder.ask("report", &["Vans"]), expected);
    // Another set that shares a key by chance does not take its place.
    folder
        .write("model.toml", "[[correlation]]\nname = 'Vehicle'\nkeys = { '*' = 'van' }\n")
        .ask("model", &["--apply", "model.toml"]);
    assert_says(&folder.error(&["report", ARCHIVE, "Vans"]), &["there is no correlation `Trip`"]);
}
