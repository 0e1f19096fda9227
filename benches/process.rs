//! Times flows, figures of cases and the layout of maps: `cargo bench --bench process [-- EVENTS | XES_FILE]`.

mod support;

use std::path::Path;
use std::sync::Arc;

use eventcloud::simulate::Scenario;
use eventcloud::{
    Archive, Flow, ImportOptions, MapDetail, MapFigure, ModelFile, ProcessMap, Progress, Search, Source, StepRule,
    TableRequest,
};

use self::support::{BRIDGE, events_asked_for, quantile, repeated, simulate, timed};

const CALENDAR: &str = "\n[[calendar]]\nname = 'Office'\nzone = 'Europe/Vienna'\nhours = { mon-fri = '08:00-17:00' }\n";
/// About what the window leaves to a map on a laptop.
const ROOM: [f32; 2] = [900.0, 640.0];

fn main() -> anyhow::Result<()> {
    let (folder, progress) = (tempfile::tempdir()?, Progress::default());
    let (log, correlation, model) = match std::env::args().skip(1).find(|argument| Path::new(argument).is_file()) {
        Some(log) => (log.into(), "case", ""),
        None => {
            simulate(folder.path(), events_asked_for(1_000_000))?;
            (folder.path().join("events.jsonl"), BRIDGE, Scenario::Medicare.model())
        }
    };
    let (path, mut options) = (folder.path().join("bench.ecloud"), ImportOptions::default());
    options.model = Some(ModelFile::new("model", format!("{model}{CALENDAR}")));
    Archive::import(&path, &Source::at(&log)?, &options, &progress)?;
    let (archive, mut search) = (Archive::open(&path, &progress)?, Search::new("*"));
    search.correlations = vec![correlation.into()];
    let results = archive.search(&search)?;
    println!("{} events in {} cases", archive.info().events, results.total_in(correlation));

    let mut rule = StepRule::usual();
    let (flow, first, median) = repeated(|| results.flow(correlation, &rule, &progress))?;
    println!("flow of {} paths: first {first:.0} ms, median {median:.0} ms", flow.edges.len());
    rule.calendar = Some("Office".into());
    let (_, first, median) = repeated(|| results.flow(correlation, &rule, &progress))?;
    println!("the same in working hours: first {first:.0} ms, median {median:.0} ms");
    for measure in ["avg(wait_time())", "avg(business(start, end))", "distinct(variant())"] {
        let mut request = TableRequest::default();
        (request.correlation, request.measures) = (Some(correlation.into()), vec![measure.into()]);
        let (_, first, median) = repeated(|| Ok(results.table(&request)?.row_count()))?;
        println!("{measure}: first {first:.0} ms, median {median:.0} ms");
    }
    move_the_sliders(&flow.into())
}

/// Lays the map out at every fifth position of both sliders.
fn move_the_sliders(flow: &Arc<Flow>) -> anyhow::Result<()> {
    let millis = |steps, paths| {
        Ok(timed(|| ProcessMap::new(flow.clone(), MapFigure::Median, MapDetail { steps, paths }, ROOM))?.1)
    };
    println!("the map as it opens: {:.1} ms", millis(None, None)?);
    let positions = || (0..=100).step_by(5).map(Some);
    let settings = positions().flat_map(|steps| positions().map(move |paths| (steps, paths)));
    let times = settings.map(|(steps, paths)| millis(steps, paths)).collect::<anyhow::Result<Vec<f64>>>()?;
    let [median, slow, worst] = [0.5, 0.95, 1.0].map(|share| quantile(times.clone(), share));
    println!(
        "{} settings of the sliders: median {median:.1} ms, 95% within {slow:.1} ms, worst {worst:.1} ms",
        times.len()
    );
    Ok(())
}
