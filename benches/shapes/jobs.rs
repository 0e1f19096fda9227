//! Single commands whose cost once grew faster than their input.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use eventcloud::{Archive, Progress, Search, Time};
use serde_json::json;

use super::ARCHIVE;
use super::support::{Run, run, timed};

pub struct Job {
    pub name: &'static str,
    /// The larger one.
    pub size: u64,
    /// Prepares an empty folder for a size, times the job, and checks its answer.
    pub millis: fn(&Path, u64) -> Result<f64>,
}

/// An archive has at most 20,000 attributes.
const MOST_NAMES: u64 = 19_600;

pub const JOBS: [Job; 16] = [
    Job { name: "small files", size: 2_000, millis: small_files },
    Job { name: "small files", size: 10_000, millis: small_files },
    Job { name: "export with ids as member names", size: MOST_NAMES, millis: export_with_ids_as_names },
    Job { name: "findings with ids as member names", size: MOST_NAMES, millis: findings_with_ids_as_names },
    Job { name: "pasted ids: order=A OR …", size: 2_000, millis: |folder, ids| pasted_ids(folder, ids, "order=") },
    Job { name: "pasted ids: order=A OR …", size: 16_000, millis: |folder, ids| pasted_ids(folder, ids, "order=") },
    Job { name: "pasted ids: order:A OR …", size: 16_000, millis: |folder, ids| pasted_ids(folder, ids, "order:") },
    Job { name: "pasted ids: A OR …", size: 16_000, millis: |folder, ids| pasted_ids(folder, ids, "") },
    Job { name: "keys on one event", size: 320_000, millis: keys_on_one_event },
    Job { name: "XML with open CDATA", size: 100_000, millis: |folder, pairs| open_xml(folder, pairs, "<![CDATA[") },
    Job { name: "XML with open comments", size: 140_000, millis: |folder, pairs| open_xml(folder, pairs, "<!--") },
    Job { name: "XES with open comments", size: 80_000, millis: open_xes },
    Job { name: "opening tags alone", size: 5_000_000, millis: opening_tags },
    Job { name: "a header of one name", size: MOST_NAMES, millis: header_of_one_name },
    Job { name: "stalled clients", size: 100, millis: stalled_clients },
    Job { name: "stalled clients", size: 400, millis: stalled_clients },
];

fn at(second: u64) -> Time {
    Time::from_micros((1_709_251_200 + second as i64) * 1_000_000).expect("a time in 2024 or soon after")
}

fn lines(count: u64, line: impl Fn(u64) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

fn import(folder: &Path, name: &str, content: String, options: &[&str]) -> Result<Run> {
    fs::write(folder.join(name), content)?;
    run(folder, &[&["import", ARCHIVE, name], options].concat())
}

fn with_at_least(events: u64, imported: &Run) -> Result<f64> {
    ensure!(imported.answer["added"].as_u64() >= Some(events), "only {} events were added", imported.answer["added"]);
    Ok(imported.millis)
}

fn small_files(folder: &Path, meters: u64) -> Result<f64> {
    fs::create_dir(folder.join("meters"))?;
    for meter in 0..meters {
        let rows = lines(24, |hour| format!("{},Reading,M{meter},{hour}", at(hour * 3600 + meter)));
        fs::write(folder.join(format!("meters/{meter:05}.csv")), format!("time,type,meter,kwh\n{rows}"))?;
    }
    with_at_least(24 * meters, &run(folder, &["import", ARCHIVE, "meters"])?)
}

fn import_with_ids_as_names(folder: &Path, events: u64) -> Result<f64> {
    let event =
        |n| json!({"time": at(n), "type": "Count", "shelf": n / 3, "stock": {format!("sku{n}"): n}}).to_string();
    with_at_least(events, &import(folder, "stock.jsonl", lines(events, event), &["--key", "shelf"])?)
}

fn export_with_ids_as_names(folder: &Path, events: u64) -> Result<f64> {
    import_with_ids_as_names(folder, events)?;
    let exported = run(folder, &["export", ARCHIVE, "-o", "out.jsonl"])?;
    ensure!(exported.answer["written"] == events, "{}", exported.answer);
    Ok(exported.millis)
}

fn findings_with_ids_as_names(folder: &Path, events: u64) -> Result<f64> {
    import_with_ids_as_names(folder, events)?;
    Ok(run(folder, &["findings", ARCHIVE, "shelf<100", "--in", "shelf"])?.millis)
}

/// Through the library, since an argument of a command has at most 128 kB.
fn pasted_ids(folder: &Path, ids: u64, field: &str) -> Result<f64> {
    let rows = lines(40 * ids, |n| format!("{},Sale,A{n:06}", at(n)));
    import(folder, "orders.csv", format!("time,type,order\n{rows}"), &[])?;
    let search = Search::new((0..ids).map(|id| format!("{field}A{:06}", 40 * id)).collect::<Vec<_>>().join(" OR "));
    let (found, millis) = timed(|| Archive::open(folder.join(ARCHIVE), &Progress::default())?.search(&search))?;
    ensure!(found.totals().rank1 as u64 == ids, "{:?}", found.totals());
    Ok(millis)
}

fn keys_on_one_event(folder: &Path, keys: u64) -> Result<f64> {
    let parcels: Vec<String> = (0..keys).map(|key| format!("P{key}")).collect();
    import(
        folder,
        "truck.jsonl",
        json!({"time": at(0), "type": "Loaded", "parcel": parcels}).to_string(),
        &["--key", "parcel"],
    )?;
    let shown = run(folder, &["show", ARCHIVE, "1"])?;
    ensure!(shown.answer["instances"].as_array().map(Vec::len) == Some(parcels.len()), "instances are missing");
    Ok(shown.millis)
}

fn open_xml(folder: &Path, pairs: u64, opener: &str) -> Result<f64> {
    let pair = |n| {
        format!("<event time='{0}' n='1'/>\n<event time='{0}'><note>{opener} left at the door</note></event>", at(n))
    };
    with_at_least(pairs, &import(folder, "a.xml", format!("<events>\n{}</events>\n", lines(pairs, pair)), &[])?)
}

fn open_xes(folder: &Path, traces: u64) -> Result<f64> {
    let event = |n, opener| {
        format!(
            "<event><string key='concept:name' value='Pay'/><date key='time:timestamp' value='{}'/>{opener}</event>\n",
            at(n)
        )
    };
    let trace = |n| format!("<trace>\n{}{}</trace>", event(n, ""), event(n, "<!-- checked"));
    with_at_least(
        traces,
        &import(folder, "a.xes", format!("<log xes.version='1.0'>\n{}</log>\n", lines(traces, trace)), &[])?,
    )
}

fn program(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_eventcloud"));
    command.current_dir(folder).args(arguments).stdout(Stdio::null()).stderr(Stdio::piped());
    command
}

fn opening_tags(folder: &Path, tags: u64) -> Result<f64> {
    fs::write(folder.join("a.xml"), "<a>".repeat(tags as usize))?;
    let (start, refused) = (Instant::now(), program(folder, &["import", ARCHIVE, "a.xml"]).output()?);
    ensure!(refused.status.code() == Some(1), "it ended with {}", refused.status);
    Ok(start.elapsed().as_secs_f64() * 1000.0)
}

fn header_of_one_name(folder: &Path, columns: u64) -> Result<f64> {
    let [header, row] = [",value", ",1"].map(|cell| cell.repeat(columns as usize));
    with_at_least(1, &import(folder, "wide.csv", format!("time{header}\n{}{row}\n", at(0)), &[])?)
}

/// From the first of them connecting, to the answer to another one's event.
fn stalled_clients(folder: &Path, clients: u64) -> Result<f64> {
    let mut follower = program(folder, &["follow", ARCHIVE, "--listen", "0", "--token", "sesame"]).spawn()?;
    let mut said = BufReader::new(follower.stderr.take().context("no standard error")?).lines();
    let mut post = || {
        let line = said.next().context("the follower said nothing")??;
        let address = line.split('/').nth(2).context("the follower gave no address")?;
        let start = Instant::now();
        let _stalled = (0..clients).map(|_| TcpStream::connect(address)).collect::<Result<Vec<_>, _>>()?;
        let (mut stream, mut answer) = (TcpStream::connect(address)?, String::new());
        let body = json!({"time": at(0), "type": "Sale"}).to_string();
        write!(
            stream,
            "POST / HTTP/1.0\r\nAuthorization: Bearer sesame\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )?;
        stream.read_to_string(&mut answer)?;
        ensure!(answer.contains(" 200 "), "{answer}");
        Ok(start.elapsed().as_secs_f64() * 1000.0)
    };
    let millis = post();
    follower.kill().and_then(|()| follower.wait())?;
    millis
}
