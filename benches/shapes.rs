//! Awkward archives at two sizes, to show that no cost is quadratic: `cargo bench --bench shapes [PART OF A NAME]`.

#[path = "shapes/jobs.rs"]
mod jobs;
mod support;

use std::fmt::Write;
use std::path::Path;

use self::support::{run, size};

const ARCHIVE: &str = "a.ecloud";
const GROWTH: u64 = 4;
const MODEL: &str = "[[correlation]]\nname = 'key'\nkeys = { '*' = { any = ['a', 'b'] } }\n\
                     [[bridge]]\nname = 'all'\nsets = ['key', 'other']\n\
                     [[correlation]]\nname = 'other'\nkeys = { '*' = 'c' }\n\
                     [[metric]]\nname = 'total'\non = 'all'\nvalue = 'sum(n)'\n";

struct Shape {
    name: &'static str,
    /// At the larger size.
    events: u64,
    events_per_import: u64,
    /// The members of an event with this number, among so many.
    members: fn(u64, u64) -> String,
}

const ONE_IMPORT: u64 = u64::MAX;
const SHAPES: [Shape; 7] = [
    Shape {
        name: "one giant instance",
        events: 1_000_000,
        events_per_import: ONE_IMPORT,
        members: |_, _| r#""a":"all""#.into(),
    },
    Shape {
        name: "one long chain, backwards",
        events: 1_000_000,
        events_per_import: ONE_IMPORT,
        // First the links lie apart, and then each event joins two of them.
        members: |event, events| {
            let link = if event < events / 2 { event * 2 } else { (events - event) * 2 - 1 };
            format!(r#""a":"k{link}","b":"k{}""#, link + 1)
        },
    },
    Shape {
        name: "all keys distinct",
        events: 1_000_000,
        events_per_import: ONE_IMPORT,
        members: |event, _| format!(r#""a":"k{event}","c":"o{event}""#),
    },
    Shape {
        name: "keys in no order",
        events: 1_000_000,
        events_per_import: ONE_IMPORT,
        members: |event, events| format!(r#""a":"k{}""#, fastrand::Rng::with_seed(event).u64(..events / 5)),
    },
    Shape {
        name: "400 attributes",
        events: 40_000,
        events_per_import: ONE_IMPORT,
        members: |event, _| {
            (0..400).fold(format!(r#""a":"k{}""#, event / 5), |all, field| {
                all + &format!(r#","f{field}":"v{}""#, event % (field + 2))
            })
        },
    },
    Shape {
        name: "lines of 10,000 words",
        events: 2_000,
        events_per_import: ONE_IMPORT,
        members: |event, _| {
            let mut random = fastrand::Rng::with_seed(event);
            let words: String = (0..10_000).map(|_| format!("w{} ", random.u32(..50_000))).collect();
            format!(r#""a":"k{}","message":"{words}""#, event / 5)
        },
    },
    Shape {
        name: "a thousand small imports",
        events: 20_000,
        events_per_import: 20,
        members: |event, _| format!(r#""a":"k{}""#, event / 50),
    },
];

fn main() -> anyhow::Result<()> {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    for shape in SHAPES.into_iter().filter(|shape| shape.name.contains(&wanted)) {
        let [small, large] = [shape.events / GROWTH, shape.events].map(|events| measure(&shape, events));
        let ([import, search], ([larger_import, larger_search], files, megabytes)) = (small?.0, large?);
        println!(
            "{:26} {:7} events: import {:5.2} s, search {larger_search:4.0} ms; {:.1} and {:.1} times a quarter's; {megabytes} MB, {files} derived files",
            shape.name,
            shape.events,
            larger_import / 1000.0,
            larger_import / import,
            larger_search / search,
        );
    }
    for job in jobs::JOBS.iter().filter(|job| job.name.contains(&wanted)) {
        let [small, large] = [job.size / GROWTH, job.size].map(|size| (job.millis)(tempfile::tempdir()?.path(), size));
        let (small, large) = (small?, large?);
        println!("{:34} {:7}: {:5.2} s; {:.1} times a quarter's", job.name, job.size, large / 1000.0, large / small);
    }
    Ok(())
}

/// The milliseconds of all imports and of one search, how many derived files there are, and the archive's megabytes.
fn measure(shape: &Shape, events: u64) -> anyhow::Result<([f64; 2], usize, u64)> {
    let folder = tempfile::tempdir()?;
    let (folder, mut importing) = (folder.path(), 0.0);
    std::fs::write(folder.join("model.toml"), MODEL)?;
    for first in (0..events).step_by(shape.events_per_import as usize) {
        let mut lines = String::new();
        for event in first..events.min(first.saturating_add(shape.events_per_import)) {
            let (time, members) = (1_700_000_000 + event, (shape.members)(event, events));
            writeln!(lines, r#"{{"type":"Step","time":{time},"n":1,{members}}}"#)?;
        }
        std::fs::write(folder.join("events.jsonl"), lines)?;
        importing += run(folder, &["import", ARCHIVE, "events.jsonl", "--model", "model.toml"])?.millis;
    }
    let found = run(folder, &["search", ARCHIVE, "Step"])?;
    let total = &found.answer["metrics"][0]["overall"]["sum"];
    anyhow::ensure!(total.as_f64() == Some(events as f64), "{}: the metric adds up to {total}", shape.name);
    let archive = folder.join(ARCHIVE);
    Ok(([importing, found.millis], file_count(&archive.join("derived"))?, size(&archive)? >> 20))
}

fn file_count(path: &Path) -> std::io::Result<usize> {
    if path.is_dir() { std::fs::read_dir(path)?.map(|entry| file_count(&entry?.path())).sum() } else { Ok(1) }
}
