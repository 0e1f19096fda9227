//! The query language, term by term. Boolean logic and filters are covered by the properties.

use eventcloud::{Archive, Error, Hit, ImportOptions, ModelFile, Progress, Rank, Search, Source};

use crate::support::temporary_folder;

const EVENTS: &str = r#"
{"type": "TransportStart", "time": "2006-08-07T23:30:00Z", "T": 1, "Location": "Zürich", "Carrier": "MegaTrans", "Costs": 900, "duration": 5}
{"type": "TransportEnd", "time": "2006-08-10T08:00:00Z", "T": 1, "Location": "New York", "Acceptor": "Jane Smith", "Status": "OK"}
{"type": "TransportStart", "time": "2006-08-09T08:00:00Z", "T": 2, "Location": "Vienna", "Carrier": "Techtrans", "Costs": 2500.5, "Due": "2006-08-07T10:00:00Z"}
{"type": "TransportEnd", "time": "2006-08-09T09:00:00Z", "T": 2, "Location": "Jane", "Acceptor": "Smith", "Status": "FAILED", "Temps": [4, 48]}
{"type": "Log", "ip": "10.0.0.1", "org:resource": "Pete", "Case ID": "007", "text": "GET https://h.example/a?b=1 file not found E404 blk_-42"}
{"type": "Log", "ip": "10.0.0.11", "Case ID": "7", "text": "open(C:\\tmp\\a.log) /usr/bin/ fe80::1 at 12:30:05 東京駅で Research and Development", "hash": "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"}
"#;
const MODEL: &str = "
[[correlation]]
name = 't'
keys = { '*' = 'T' }
[[metric]]
name = 'Hours'
on = 't'
value = 'hours(duration)'
unit = 'h'
[[metric]]
name = 'Fine'
on = 't'
value = 'Status = \"OK\"'
";

struct Searcher {
    archive: Archive,
    _folder: tempfile::TempDir,
}

impl Searcher {
    fn new() -> Self {
        let (folder, mut options) = (temporary_folder(), ImportOptions::default());
        options.model = Some(ModelFile::new("model", MODEL));
        let (archive, _) = Archive::import(
            folder.path().join("a"),
            &[Source::embedded("a", EVENTS.as_bytes())],
            &options,
            &Progress::default(),
        )
        .unwrap();
        Self { archive, _folder: folder }
    }

    /// The ids of the events that are hits, then the keys of the instances: `1 3 | T1`.
    fn hits(&self, search: &Search) -> String {
        let results = self.archive.search(search).unwrap_or_else(|error| panic!("{error}"));
        let names = |rank| {
            let name = |hit: Hit| match hit {
                Hit::Event { event, .. } => event.id.to_string(),
                Hit::Instance(instance) => format!("T{}", instance.title()),
            };
            let mut names: Vec<String> = results.hits_at(rank, 0, 10).unwrap().into_iter().map(name).collect();
            names.sort();
            names.join(" ")
        };
        format!("{} | {}", names(Rank::Event), names(Rank::Direct)).trim().to_owned()
    }

    #[track_caller]
    fn check(&self, cases: &[(&str, &str)]) {
        for (query, expected) in cases {
            assert_eq!(self.hits(&Search::new(*query)), *expected, "{query}");
        }
    }
}

#[test]
fn words_and_phrases() {
    Searcher::new().check(&[
        ("zurich", "1 | T1"),
        ("ZÜRICH york", "| T1"),
        ("Transport End", "2 4 | T1 T2"),
        ("transportstart", "1 3 | T1 T2"),
        ("Location", "|"),
        ("Jane Smith", "2 4 | T1 T2"),
        ("\"Jane Smith\"", "2 | T1"),
        ("“Jane Smith”", "2 | T1"),
        ("file not found", "5 |"),
        ("Transport -OK", "1 3 4 | T2"),
        ("zurich oR vienna megatrans", "1 | T1"),
        ("京駅", "6 |"),
        ("東駅", "|"),
    ]);
}

#[test]
fn pasted_text_finds_its_own_event() {
    Searcher::new().check(&[
        ("10.0.0.1", "5 |"),
        ("10.0.0.11", "6 |"),
        ("https://h.example/a?b=1", "5 |"),
        ("blk_-42", "5 |"),
        ("-42", "5 |"),
        (r"C:\tmp\a.log", "6 |"),
        (r"(open(C:\tmp\a.log) OR nothing)", "6 |"),
        ("/usr/bin/", "6 |"),
        ("fe80::1", "6 |"),
        ("12:30:05", "6 |"),
        ("GET - [file] found", "5 |"),
        ("9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08", "6 |"),
    ]);
}

#[test]
fn patterns() {
    Searcher::new().check(&[
        ("Mega*", "1 | T1"),
        ("*trans", "1 3 | T1 T2"),
        ("T?ch*", "3 | T2"),
        ("Vieena~1", "3 | T2"),
        ("Vieeea~1", "|"),
        ("/E[0-9]+/", "5 |"),
        ("10.0.0.*", "5 6 |"),
        ("10.*.0.11", "6 |"),
    ]);
}

#[test]
fn fields() {
    Searcher::new().check(&[
        ("Location:york", "2 | T1"),
        ("location:(Vienna OR Zurich)", "1 3 | T1 T2"),
        ("Acceptor:Jane", "2 | T1"),
        ("Costs:*", "1 3 | T1 T2"),
        ("Location=york", "|"),
        ("Carrier=megatrans", "1 | T1"),
        ("Status!=OK", "4 | T2"),
        ("type=TransportEnd", "2 4 | T1 T2"),
        ("Acceptor=Jane Smith OK", "2 | T1"),
        ("(Location=New York)", "2 | T1"),
        ("Location=Jane Smith", "4 | T2"),
        ("TransportEnd.Location=Vienna", "|"),
        ("TransportStart.Location = Vienna", "3 | T2"),
        ("org:resource=Pete", "5 |"),
        ("`Case ID`=007", "5 |"),
        ("`Case ID`=7", "6 |"),
        ("Temps=48", "4 | T2"),
        ("Location=Zürich Status=OK", "| T1"),
        ("same(Location=Zürich Status=OK)", "|"),
    ]);
}

#[test]
fn comparisons_go_by_kind() {
    Searcher::new().check(&[
        ("Costs>1000", "3 | T2"),
        ("Costs=2500.50", "3 | T2"),
        ("Costs:[900 TO 2500]", "1 | T1"),
        ("Costs:{900 TO *]", "3 | T2"),
        ("Temps>10", "4 | T2"),
        ("time>=2006-08-09 09:00", "2 4 | T1 T2"),
        ("time<=2006-08-07", "1 | T1"),
        ("time>2006-08-09", "2 | T1"),
        ("Due<2006-08-08", "3 | T2"),
        ("Hours>2", "| T1"),
        ("Hours>2d", "| T1"),
        ("Fine=false", "| T2"),
        ("events>=2", "| T1 T2"),
        ("duration>2d", "| T1"),
        ("duration=5", "1 |"),
        ("event.duration=5", "1 | T1"),
    ]);
}

#[test]
fn a_date_is_a_day_in_the_display_zone_or_text_in_a_value() {
    let searcher = Searcher::new();
    searcher.check(&[("2006-08-07", "1 3 | T1 T2"), ("07.08.2006", "1 | T1"), ("08.08.2006", "|")]);
    let mut in_vienna = Search::new("08.08.2006");
    in_vienna.zone = "Europe/Vienna".parse().unwrap();
    assert_eq!(searcher.hits(&in_vienna), "1 | T1");
}

#[test]
fn sequences() {
    Searcher::new().check(&[
        ("TransportStart -> TransportEnd", "| T1 T2"),
        ("TransportEnd -> TransportStart", "|"),
        ("Zurich -> Zurich", "|"),
        ("TransportStart -> TransportEnd within 1h", "| T2"),
        ("TransportStart NOT (TransportStart -> TransportEnd within 48h)", "1 3 | T1"),
    ]);
}

#[test]
fn the_reading_and_hints_are_shown() {
    let archive = Searcher::new();
    let results = archive.archive.search(&Search::new("a or b -c 10.0.0.1 Acceptor=Jane Smith Carier=x")).unwrap();
    assert_eq!(results.reading(), r#"a OR (b AND NOT c AND "10 0 0 1" AND Acceptor="Jane Smith" AND "carier x")"#);
    assert_eq!(
        results.hints(),
        ["`Carier` is not a field, so `Carier=x` was searched as text. Did you mean `Carrier`?"]
    );
}

#[test]
fn a_syntax_error_points_at_its_place() {
    let searcher = Searcher::new();
    let deep = "(".repeat(5000);
    for (query, place, advice) in [
        ("Madrid \"Jane Smith", 7, "quote is never closed"),
        ("Madrid\"", 6, "quote is never closed"),
        ("(a OR b", 0, "bracket is never closed"),
        ("a ) b", 2, "closes nothing"),
        ("a OR", 2, "needs something after"),
        ("and a", 0, "needs something before"),
        ("Costs>", 6, "needs a value"),
        ("Costs>much", 6, "only a number"),
        ("time>soon", 5, "expected a time"),
        ("/[a/", 0, "regular expression"),
        ("a -> b within soon", 14, "needs a span"),
        ("`Cse ID`=1", 0, "Did you mean `Case ID`?"),
        ("&&", 0, "no letters"),
        (&deep, 65, "levels deep"),
    ] {
        let Err(Error::Syntax(error)) = searcher.archive.search(&Search::new(query)) else {
            panic!("{query} is accepted")
        };
        assert!(error.span.start == place && error.problem.contains(advice), "{error}");
    }
}

#[test]
fn no_query_panics() {
    const PIECES: [&str; 30] = [
        "a",
        " ",
        " ",
        "(",
        ")",
        "\"",
        "“",
        "-",
        "*",
        "?",
        "/",
        "~",
        ":",
        "=",
        "!=",
        ">",
        "[",
        "]",
        " TO ",
        "Costs",
        "time",
        "`",
        " -> ",
        " within ",
        "NOT ",
        " or ",
        "same(",
        "é",
        "2006-08-07",
        "Hours",
    ];
    let (searcher, mut random) = (Searcher::new(), fastrand::Rng::with_seed(1));
    let mut accepted = 0;
    for _ in 0..4000 {
        let query: String = (0..random.usize(1..8)).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
        match searcher.archive.search(&Search::new(&query)) {
            Ok(_) => accepted += 1,
            Err(Error::Syntax(error)) => assert!(query.get(error.span.clone()).is_some(), "{query}: {:?}", error.span),
            Err(other) => panic!("{query}: {other}"),
        }
    }
    assert!(accepted > 500);
}
