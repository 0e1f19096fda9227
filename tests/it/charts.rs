//! Charts hold every hit once, lead back to their hits, and are written as pictures.

use eventcloud::{Archive, ChartKind, ChartRequest, Progress, Search, Shape};

use crate::support::{ARCHIVE, Folder, assert_says, imported};

fn parcels() -> Folder {
    let mut random = fastrand::Rng::with_seed(7);
    let row = |parcel: u32| {
        let kg =
            if parcel.is_multiple_of(10) { String::new() } else { (f64::from(random.u32(..30)) / 10.0).to_string() };
        format!(
            "2024-0{}-1{} 10:00,{parcel},{},{kg},{}\n",
            random.u32(1..7),
            random.u32(..9),
            ["<b>&", "Rome", "007"][random.usize(..3)],
            random.u32(..4)
        )
    };
    imported(
        "in.csv",
        format!("time,parcel,city,kg,stops\n{}", (0..120).map(row).collect::<String>()),
        &["--key", "parcel"],
    )
}

#[test]
fn each_mark_leads_to_exactly_its_hits() {
    let folder = parcels();
    let archive = Archive::open(folder.path(ARCHIVE), &Progress::default()).unwrap();
    for kind in [
        ChartKind::Histogram,
        ChartKind::Trend,
        ChartKind::Bars("city".into()),
        ChartKind::Boxes("stops".into()),
        ChartKind::Scatter("stops".into()),
    ] {
        let (mut search, mut request) = (Search::new("*"), ChartRequest::default());
        search.zone = "Europe/Vienna".parse().unwrap();
        (request.correlation, request.metric, request.kind) = (Some("parcel".into()), "kg".into(), kind);
        let chart = archive.search(&search).unwrap().chart(&request).unwrap();
        assert_eq!(
            (chart.note.as_str(), chart.references.iter().any(|line| line.is_overall)),
            ("108 of 120 cases have a value", true)
        );
        for mark in &chart.marks {
            search.refinements = chart.hits_within((mark.x, mark.x), (mark.y, mark.y));
            let behind = archive.search(&search).unwrap().chart(&request).unwrap();
            assert_eq!(behind.marks.iter().map(|own| own.hits).sum::<u64>(), mark.hits, "{search}");
        }
    }
}

#[test]
fn a_box_has_the_quartiles() {
    let folder =
        imported("in.csv", "time,n\n2024-01-01,1\n2024-01-01,2\n2024-01-01,4\n2024-01-01,8\n2024-01-01,100\n", &[]);
    let mut request = ChartRequest::default();
    (request.metric, request.kind) = ("n".into(), ChartKind::Boxes("type".into()));
    let chart = Archive::open(folder.path(ARCHIVE), &Progress::default())
        .unwrap()
        .search(&Search::new("*"))
        .unwrap()
        .chart(&request)
        .unwrap();
    assert_eq!((chart.marks[0].y, chart.marks[0].shape), (4.0, Shape::Box([1.0, 2.0, 8.0, 100.0])));
}

#[test]
fn pictures_keep_text_as_text() {
    let folder = parcels();
    folder.ask("chart", &["--metric", "kg", "--bars", "city", "-o", "out.svg"]);
    let svg = folder.read("out.svg");
    let texts: Vec<String> = roxmltree::Document::parse(&svg)
        .unwrap()
        .descendants()
        .filter_map(|node| Some(node.text()?.to_owned()))
        .collect();
    assert_says(&texts.join("|"), &["|<b>&|", "kg by city", "overall mean", "108 of 120 cases have a value"]);
    folder.ask("chart", &["--metric", "kg", "-o", "out.png"]);
    assert!(std::fs::read(folder.path("out.png")).unwrap().starts_with(b"\x89PNG"));
    assert_says(
        &folder.error(&["chart", ARCHIVE, "Rome", "--metric", "city", "-o", "out.png"]),
        &["`city` is not a number"],
    );
}

#[test]
fn a_lone_hit_has_a_visible_bar_and_no_hit_is_refused() {
    let folder = imported("in.csv", "time,parcel,price\n2024-01-01,1,20\n2024-01-02,2,9000\n", &["--key", "parcel"]);
    let archive = Archive::open(folder.path(ARCHIVE), &Progress::default()).unwrap();
    let mut request = ChartRequest::default();
    (request.correlation, request.metric) = (Some("parcel".into()), "price".into());
    let chart = archive.search(&Search::new("price=20")).unwrap().chart(&request).unwrap();
    let (Shape::Bar(width), (low, high)) = (chart.marks[0].shape, chart.x.range) else { panic!("no bar") };
    assert!(width > (high - low) / 200.0 && low > -0.05 * high, "{width} in {low} to {high}");
    assert_says(
        &folder.error(&["chart", ARCHIVE, "price=1", "--metric", "price", "-o", "c.svg"]),
        &["nothing to draw"],
    );
}
