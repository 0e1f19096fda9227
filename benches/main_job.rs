//! Imports simulated events and times searches on them: `cargo bench --bench main_job [-- EVENTS]`.

mod support;

use std::path::Path;

use eventcloud::simulate::{SAMPLE_SEED, Scenario};
use eventcloud::{Archive, ImportOptions, ModelFile, Progress, Search, Source, TableRequest};

use self::support::{peak_memory, repeated, size, timed};

const EVENTS_PER_ORDER: u64 = 6;
const QUERIES: [&str; 6] = [
    "Vienna London",
    "Tosalumn FAILED",
    "Transport 20475",
    "\"Jane Smith\" Madrid",
    "Mega* NOT OK",
    "Carrier=Transit Loss>0",
];

fn main() -> anyhow::Result<()> {
    let events: u64 = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(1_000_000);
    let folder = tempfile::tempdir()?;
    let [input, more, path] = ["events.jsonl", "more.jsonl", "bench.ecloud"].map(|name| folder.path().join(name));
    let events = Scenario::Medicare.write(&input, (events + 3).div_ceil(EVENTS_PER_ORDER), SAMPLE_SEED)?;
    println!(
        "{events} events, {} MB of JSON lines, {} cores",
        size(&input)? >> 20,
        std::thread::available_parallelism()?
    );

    let mut options = ImportOptions::default();
    options.model = Some(ModelFile::new("medicare.toml", Scenario::Medicare.model()));
    let import = |file: &Path| {
        Archive::import(&path, &Source::at(file)?, &options, &Progress::default())
            .map(|(_, report)| report.counts.added)
    };
    let (added, millis) = timed(|| import(&input))?;
    anyhow::ensure!(added == events, "only {added} events were imported");
    println!("import: {:.2} s, peak memory {}, archive {} MB", millis / 1000.0, peak_memory(), size(&path)? >> 20);

    let (archive, millis) = timed(|| Archive::open(&path, &Progress::default()))?;
    println!("open: {millis:.0} ms");
    for query in QUERIES {
        // What the window asks for: exact totals, the first hits of each rank, and all metric levels.
        let search = || {
            let results = archive.search(&Search::new(query))?;
            eventcloud::Rank::ALL.into_iter().try_for_each(|rank| results.hits_at(rank, 0, 20).map(drop))?;
            std::hint::black_box(results.metrics());
            Ok(results.totals())
        };
        let (totals, first, median) = repeated(search)?;
        println!(
            "search {query:24} first {first:6.1} ms, median {median:6.1} ms, hits {} / {} / {}",
            totals.rank1, totals.rank2, totals.rank3
        );
    }

    let mut request = TableRequest::default();
    request.correlation = Some("AllOrderInformation".into());
    (request.by, request.measures) =
        (vec!["Carrier".into()], vec!["count()".into(), "avg(TransportOk)".into(), "avg(CostsOrder)".into()]);
    let (rows, first, median) = repeated(|| Ok(archive.search(&Search::new("*"))?.table(&request)?.row_count()))?;
    println!("table of all orders by carrier:  first {first:6.1} ms, median {median:6.1} ms, {rows} rows");
    drop(archive);

    Scenario::Medicare.write(&more, 167, 1)?;
    let (added, millis) = timed(|| import(&more))?;
    println!("append {added} events: {millis:.0} ms");
    Ok(())
}
