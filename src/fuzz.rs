//! Feeds our parsers mutations of good input. None may panic. `FUZZ_ROUNDS` and `FUZZ_SEED` make it a longer search.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use fastrand::Rng;

use crate::event::{Batch, BatchHead, Column, EventId, Period, WrittenTime, parse_span};
use crate::import::{chunks, prepare_in_memory, survey};
use crate::{Archive, Consistency, ImportOptions, ModelFile, Progress, Query, Search, Source, TableRequest, Zone};

/// Pieces that parsers get wrong: marks of syntax, the ends of ranges, and characters of odd widths and cases.
const PIECES: &str = "( ) [ ] { } < > \" ' ` \\ / | , ; : = ! - -> + * ? ~ . $ % & # @ ^ \n \r \t \0 0 1 9 60 00 99999 1e308 1e-320 NaN \
    9223372036854775807 -9223372036854775808 99999999999999999999 0001 9999 é ß İ ǅ ﬁ 漢 🙂 \u{301} \u{feff} \u{a0} T Z us d y null";

fn mutated(seeds: &[&[u8]], random: &mut Rng) -> Vec<u8> {
    static SPLIT: LazyLock<Vec<&str>> = LazyLock::new(|| PIECES.split(' ').chain([" "]).collect());
    let mut bytes = seeds[random.usize(..seeds.len())].to_vec();
    for _ in 0..random.usize(1..5) {
        let (at, other) = (random.usize(..=bytes.len()), seeds[random.usize(..seeds.len())]);
        let (end, from) = (bytes.len().min(at + [0, 0, 1, 3, 12, 200][random.usize(..6)]), random.usize(..other.len()));
        let new = match random.u8(..8) {
            0 => Vec::new(),
            1 => vec![random.u8(..); end - at],
            2 => bytes[at..end].repeat(random.usize(2..6)),
            3 | 4 => other[from..other.len().min(from + random.usize(1..40))].to_vec(),
            _ => SPLIT[random.usize(..SPLIT.len())].into(),
        };
        bytes.splice(at..end, new);
    }
    bytes
}

/// `target` says whether the input was accepted. Both outcomes must be common, or the search is not reaching far.
fn fuzz(seeds: &[&[u8]], usual_rounds: u64, target: impl Fn(&[u8]) -> bool) {
    let setting = |name| std::env::var(name).ok().and_then(|number| number.parse().ok());
    let (rounds, mut random) =
        (setting("FUZZ_ROUNDS").unwrap_or(usual_rounds), Rng::with_seed(setting("FUZZ_SEED").unwrap_or(1)));
    let inputs = seeds.iter().map(|seed| seed.to_vec()).chain((0..rounds).map(|_| mutated(seeds, &mut random)));
    let try_one = |input: &Vec<u8>| {
        catch_unwind(AssertUnwindSafe(|| target(input)))
            .unwrap_or_else(|_| panic!("on {:?}", String::from_utf8_lossy(input)))
    };
    let accepted = inputs.filter(try_one).count() as u64;
    assert!((rounds / 100..rounds).contains(&accepted), "{accepted} of {rounds} were accepted");
}

fn fuzz_text(seeds: &[&str], usual_rounds: u64, target: impl Fn(&str) -> bool) {
    fuzz(&Vec::from_iter(seeds.iter().map(|seed| seed.as_bytes())), usual_rounds, |bytes| {
        target(&String::from_utf8_lossy(bytes))
    });
}

const EVENTS: &str = r#"{"type":"A","time":"2024-03-01T10:00:00Z","k":1,"v":[1.5,-2],"who":"Jane Smith","due":"2024-05-05"}
{"type":"B","time":"9999-12-30T10:05:00Z","k":1,"v":9223372036854775807,"who":"Zürich 漢字"}
{"type":"B","time":"0001-01-02T00:00:00Z","k":2,"v":"n/a","ok":true}
{"type":"A","k":2,"v":1e300}"#;
const MODEL: &str = "[[correlation]]\nname = 'case'\nkeys = { '*' = 'k' }\ngap = '30m'\n[[metric]]\nname = 'Most'\non = 'case'\nvalue = 'max(v)'\nunit = 'h'\n\
    [[query]]\nname = 'of'\nparams = ['type']\ntext = 'from $type | lifetime 1h'\n[[alert]]\nname = 'High'\non = 'case'\nwhen = 'Most > 2'\n";

fn with_archive(work: impl FnOnce(&Archive)) {
    let (folder, options) = (
        tempfile::tempdir().unwrap(),
        ImportOptions { model: Some(ModelFile::new("", MODEL)), ..ImportOptions::default() },
    );
    let sources = [Source::embedded("a.jsonl", EVENTS.as_bytes())];
    work(&Archive::import(folder.path().join("a"), &sources, &options, &Progress::default()).unwrap().0);
}

/// An error must also be fit to show, with its place.
fn is_answered<T>(outcome: crate::Result<T>) -> bool {
    outcome.map_err(|error| error.to_string()).is_ok()
}

#[test]
fn searches() {
    let seeds = [
        r#"Jane (who:"Jane Smith" OR -Zürich) NOT ok=true"#,
        "v:[1 TO 2} Most>2h duration<=2d time>=2024-03-01 B.k!=1 `who`:* 07.08.2006",
        "same(A k=1) -> B within 24h Sm?th* Jame~1 /J[a-z]+/ 10.0.0.* who=Jane Smith 漢",
    ];
    with_archive(|archive| {
        fuzz_text(&seeds, 1500, |text| {
            let show = |results: crate::Results| results.did_you_mean().and(results.hits(0, 9));
            is_answered(archive.complete_query(text, text.len() / 2))
                && is_answered(archive.search(&Search::new(text)).and_then(show))
        });
    });
}

#[test]
fn expressions() {
    let seeds = [
        "if(count(A where v > 1) = 0 or not ok, round(avg(v) / 3, 2), -percentile(v, 95) % 7)",
        "hours(B.time - A.due + 90s * 2) + days(duration(A, B)) * forecast(v) - stddev(v) + deviation(v, 5)",
        "coalesce(matches(who, '^J.*'), contains(`who`, \"x\"), greatest(Most, abs(sum(v))), week(start + 400d), median(time))",
        "month(end - 1d * k)",
        "sum(v) * k - min(v)",
    ];
    with_archive(|archive| {
        let results = archive.search(&Search::new("*")).unwrap();
        fuzz_text(&seeds, 1500, |text| {
            let listed = TableRequest {
                correlation: Some("case".into()),
                columns: vec![text.into()],
                ..TableRequest::default()
            };
            let grouped = TableRequest { measures: listed.columns.clone(), columns: Vec::new(), ..listed.clone() };
            let shown = |request| results.table(request).and_then(|table| table.clipboard_text(&Progress::default()));
            is_answered(archive.complete_expression(None, text, text.len() / 2))
                && is_answered(shown(&listed)) | is_answered(shown(&grouped))
        });
    });
}

#[test]
fn temporal_queries() {
    let seeds = [
        "from A | lifetime forever | through (from B) on k | join (from *) as b on k = b.k | select x = b.time - time, start",
        "from of(B) | shift -5m | window hopping 1h every 5m | aggregate n = count(), p = percentile(v, 9) by k | top 1 by n",
        "from search('Jane') | unnest v | union (from engine()) | unless (from B) on k | where v > 1 | merge",
        "from * | window gap 30d | aggregate sum(v), avg(time), stddev(v), first(who) | lifetime 36000d | aggregate count()",
    ];
    with_archive(|archive| {
        fuzz_text(&seeds, 1500, |text| {
            archive.complete_temporal(text, text.len() / 2);
            let wait = std::time::Duration::from_secs(text.len() as u64);
            let query = Query {
                consistency: (text.len() % 2 == 0).then_some(Consistency { wait, remember: Some(wait) }),
                ..Query::new(text)
            };
            is_answered(archive.query(&query, &Progress::default()).and_then(|answer| {
                answer.series(answer.measures().first().map(|(name, _)| name.as_str()), None);
                is_answered(answer.events_behind(0, &Progress::default()));
                answer.table().clipboard_text(&Progress::default())
            }))
        });
    });
}

#[test]
fn models() {
    let seeds =
        [MODEL, include_str!("../sample-data/medicare.toml"), include_str!("../tests/examples/order/model.xml")];
    with_archive(|archive| {
        fuzz_text(&seeds, 500, |text| is_answered(archive.try_model(&ModelFile::new("", text), &Progress::default())))
    });
}

#[test]
fn times() {
    let seeds = [
        "2024-03-31T02:30:00.123456789+01:00",
        "10/Oct/2000:13:55:36 -0700",
        "Tue, 3 Jun 2008 11:05:30 GMT",
        "3/4/21 12:00 AM",
        "07.08.2006",
        "9999-12",
        "20240301T101500Z",
        "1h30m",
    ];
    let zone: Zone = "Pacific/Apia".parse().unwrap();
    fuzz_text(&seeds, 20_000, |text| {
        let time = WrittenTime::scan(text).and_then(|written| written.resolve(Default::default(), &zone));
        let period = Period::parse(text, &zone).ok().map(Period::upper_bound);
        let shown = time
            .map(|(time, _)| time)
            .into_iter()
            .chain(period)
            .map(|time| time.readable(&zone) + &time.to_string())
            .collect::<String>();
        !shown.is_empty() | parse_span(text).is_some() | text.parse::<Zone>().is_ok()
    });
}

const FILES: [&str; 16] = [
    EVENTS,
    "{\"meta\":1,\"events\":[\n{\"ts\":1700000000000,\"a\":{\"b\":[{\"c\":null},NaN]}},\n{\"ts\":1700000001000,\"s\":\"\\u00e9\\\"\"}]}",
    "sep=;\nActivity;Date;Time;End;Cost\nA;01.03.2024;10:00;02.03.2024 10:00;\"2.697,75\"\n\"B\nb\";13.03.2024;11:00;;[1, 2]\nTotal;;;;5\n",
    "eventcloud:id,type,time,end,v\n1,A,2024-03-01T10:00:00Z,,\"[1,\"\"a\"\"]\"\n2,'=B,,,1.10\n",
    "<?xml version='1.0' encoding='latin1'?><log><A id='1'><time>2024-03-01 10:00</time><Data Name='x'>&amp;<![CDATA[<]]></Data></A><!-- c --><A/></log>",
    "<log xes.version='1.0'><trace><string key='concept:name' value='1'/><event><date key='time:timestamp' value='2024-03-01T10:00:00Z'/><list key='l'><int key='i' value='1'/></list></event></trace></log>",
    "<WorkflowLog><Process><ProcessInstance id='1'><AuditTrailEntry><WorkflowModelElement>A</WorkflowModelElement><Timestamp>2024-03-01T10:00:00Z</Timestamp></AuditTrailEntry></ProcessInstance></Process></WorkflowLog>",
    r#"{"objectTypes":[],"eventTypes":[],"objects":[{"id":"o","type":"T","attributes":[{"name":"a","time":"2024-01-01T00:00:00Z","value":1}]}],"events":[{"id":"e","type":"A","time":"2024-03-01T10:00:00Z","relationships":[{"objectId":"o"}]}]}"#,
    "2024-03-01 10:00:00,000 \u{1b}[31mERROR [main] a.B - id=\"x y\" req-12345678-1234-1234-1234-123456789abc 10.0.0.1\r\n\tat a.b\r\n",
    "Dec 31 23:59:59 host sshd[1]: user=root\nJan  1 00:00:00 host cron[2]: blk_-1234567\n",
    "10.0.0.1 - - [01/Mar/2024:10:00:00 +0000] \"GET / HTTP/1.1\" 200 512 \"-\" \"curl\"\ntime=2024-03-01T10:00:00Z level=info msg=\"a\"\n",
    r#"{"data":[{"traceID":"a","spans":[{"operationName":"b","startTime":1,"duration":2,"tags":[{"key":"c","value":{"intValue":"1"}}],"processID":"p"}],"processes":{"p":{"d":1}}}]}"#,
    "2024-03-01T10:00:00Z stdout P {\"level\":\n2024-03-01T10:00:01Z stdout F \"info\"}\n",
    "#Fields: date time cs-method sc-status\n2024-03-01 10:00:00 \"GET\" 200\n",
    "__REALTIME_TIMESTAMP=1700000000000000\nMESSAGE\n\u{1}\0\0\0\0\0\0\0a\nPRIORITY=3\n\n",
    "1\t24/03/01 10:00 CST\t\\N\ta\\\nb\n2\t24/03/02 10:00 Europe/Vienna\t['x']\tc\n",
];

fn batches_of(bytes: &[u8]) -> crate::Result<Vec<Batch>> {
    let progress = Progress::default();
    let source = survey(&Source::received("file", bytes.into()), &ImportOptions::default(), &[], &[], &progress)?;
    chunks(source.detected.open(&progress, "")?, 3)
        .map(|records| prepare_in_memory(&source.reading, &records?))
        .collect()
}

fn read_out(batch: &Batch) {
    let copy = Batch::gather(&[(batch, 0..batch.len())]);
    crate::index::WordIndex::default().add(batch);
    (0..batch.len())
        .for_each(|row| _ = serde_json::to_string(&[batch, &copy].map(|batch| batch.event(row, EventId(1)))));
}

#[test]
fn readers() {
    let is_sound =
        |batch: &Batch| batch.head.is_sound() && batch.columns.iter().all(|column| column.is_sound(batch.len()));
    fuzz(&FILES.map(str::as_bytes), 1500, |bytes| {
        is_answered(batches_of(bytes).inspect(|batches| {
            assert!(batches.iter().all(|batch| batch.len() == 0 || is_sound(batch)));
            batches.iter().for_each(read_out);
        }))
    });
}

/// As if the checksum had been made to fit.
#[test]
fn stored_blocks() {
    let encoded = |file: &str| {
        batches_of(file.as_bytes()).map(|batches| postcard::to_stdvec(&(&batches[0].head, &batches[0].columns)))
    };
    let seeds = [FILES[0], FILES[2]].map(|file| encoded(file).unwrap().unwrap());
    fuzz(&seeds.each_ref().map(Vec::as_slice), 20_000, |bytes| {
        let Ok((head, columns)) = postcard::from_bytes::<(BatchHead, Vec<Column>)>(bytes) else { return false };
        let is_sound = head.is_sound()
            && columns.len() == head.columns.len()
            && columns.iter().all(|column| column.is_sound(head.types.len()));
        is_sound.then(|| read_out(&Batch { head, columns })).is_some()
    });
}
