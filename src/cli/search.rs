//! `eventcloud search`.

use anyhow::Result;
use serde::Serialize;

use super::filters::Filters;
use super::output::{Output, event_row, time_text};
use super::{find, kept, open};
use crate::wording::{counted, grouped};
use crate::{Favour, Hit, InstanceSummary, MetricLevels, Rank, Results, Scale, Search, Sort, Totals, Zone};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The archive's folder
    archive: std::path::PathBuf,
    /// What to find; * matches everything
    #[arg(allow_hyphen_values = true)]
    query: String,
    /// How many hits to list
    #[arg(long, value_name = "N", default_value_t = USUAL_LIMIT)]
    limit: usize,
    /// How many hits to pass over first
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,
    /// Order by time, a metric, an attribute or an expression [default: relevance]
    #[arg(long, value_name = "NAME[:desc]")]
    sort: Option<Sort>,
    /// Rank later hits higher
    #[arg(long, conflicts_with = "sort")]
    favour_recent: bool,
    /// Rank hits higher that match on an event of this type (repeatable)
    #[arg(long = "favour-type", value_name = "TYPE", conflicts_with = "sort")]
    favoured_types: Vec<String>,
    /// Also keep the search in the archive, for `report` and the window
    #[arg(long, value_name = "NAME")]
    save: Option<String>,
    #[command(flatten)]
    filters: Filters,
}

pub(super) const USUAL_LIMIT: usize = 20;

/// A page of a search, as `--json` prints it.
#[derive(Serialize)]
pub(super) struct Page<'a> {
    query: &'a str,
    total: Totals,
    hits: Vec<Hit>,
    metrics: Vec<MetricLevels>,
    built_in_metrics: Vec<MetricLevels>,
    hints: &'a [String],
}

pub(super) fn search(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let favour = Favour { recent: arguments.favour_recent, types: arguments.favoured_types.clone() };
    let search = Search { favour, ..arguments.filters.search(&arguments.query, arguments.sort.as_ref())? };
    let archive = open(&arguments.archive)?;
    let results = find(&archive, &search)?;
    kept::save(&archive, arguments.save.as_deref(), &search, None)?;
    show_page(&results, arguments.offset, arguments.limit, &search.zone, out)
}

pub(super) fn show_page(results: &Results, offset: usize, limit: usize, zone: &Zone, out: &mut Output) -> Result<()> {
    let page = Page::new(results, offset, limit)?;
    if out.is_json { out.json(&page) } else { page.print(offset, zone, out) }
}

impl<'a> Page<'a> {
    pub fn new(results: &'a Results, offset: usize, limit: usize) -> Result<Self> {
        let (built_in_metrics, metrics) = results.metrics().into_iter().partition(|levels| levels.is_built_in);
        Ok(Self {
            query: results.reading(),
            total: results.totals(),
            hits: results.hits(offset, limit)?,
            metrics,
            built_in_metrics,
            hints: results.hints(),
        })
    }

    pub fn print(&self, offset: usize, zone: &Zone, out: &mut Output) -> Result<()> {
        let [events, direct, bridged] = Rank::ALL.map(|rank| self.total.of(rank) as u64);
        out.line(&format!("Read as  {}", self.query))?;
        out.line(&format!(
            "Found    {} (rank 1), {} (rank 2), {} (rank 3)",
            counted(events, "event"),
            counted(direct, "direct instance"),
            counted(bridged, "bridged instance")
        ))?;

        let events: Vec<_> = self
            .hits
            .iter()
            .filter_map(|hit| if let Hit::Event { event, .. } = hit { Some(event_row(event, zone)) } else { None })
            .collect();
        if !events.is_empty() {
            out.section(&format!("Rank 1, times in {zone}"))?;
            out.grid(&["id", "time", "type", "attributes"], events)?;
        }
        for rank in [Rank::Direct, Rank::Bridged] {
            let instances = self
                .hits
                .iter()
                .filter_map(|hit| if let Hit::Instance(instance) = hit { Some(instance) } else { None });
            let rows: Vec<_> = instances
                .filter(|instance| instance.rank == rank)
                .map(|instance| instance_row(instance, zone))
                .collect();
            if !rows.is_empty() {
                out.section(&format!("Rank {}, times in {zone}", rank.number()))?;
                out.grid(&["correlation", "keys", "start", "events", "duration", "metrics"], rows)?;
            }
        }
        let end = offset.saturating_add(self.hits.len());
        if !self.hits.is_empty() && end < self.total.sum() {
            let [first, last, total] = [offset + 1, end, self.total.sum()].map(|number| grouped(number as u64));
            out.section(&format!("Hits {first} to {last} of {total}. See others with --offset {end}, --rank or --in"))?;
        }
        self.print_metrics(out)
    }

    fn print_metrics(&self, out: &mut Output) -> Result<()> {
        let has_hits = |levels: &&MetricLevels| levels.name == "events" && levels.result.count > 0;
        for with_hits in self.built_in_metrics.iter().filter(has_hits) {
            let [hits, all] = [with_hits.result.count, with_hits.overall.count].map(grouped);
            out.section(&format!("Metrics of {}: {hits} of {all} instances", with_hits.correlation))?;
            let own = self
                .metrics
                .iter()
                .chain(&self.built_in_metrics)
                .filter(|levels| levels.correlation == with_hits.correlation);
            let row = |levels @ MetricLevels { name, scale, result, .. }: &MetricLevels| {
                let [least, greatest] = [result.min, result.max].map(|figure| scale.show_figure(figure));
                let range = if *scale == Scale::Share { Default::default() } else { [least, greatest] };
                [name.clone(), levels.headline_name().into()]
                    .into_iter()
                    .chain(levels.readable_headlines())
                    .chain(range)
                    .chain([grouped(result.count)])
                    .collect()
            };
            out.grid(&["metric", "figure", "result", "overall", "min", "max", "rests on"], own.map(row))?;
        }
        Ok(())
    }
}

fn instance_row(instance: &InstanceSummary, zone: &Zone) -> Vec<String> {
    let metrics: Vec<_> = instance.readable_metrics(zone).map(|(name, value)| format!("{name}={value}")).collect();
    vec![
        instance.correlation.clone(),
        instance.title(),
        time_text(instance.start, zone),
        grouped(instance.events),
        Scale::Span.show_figure(instance.duration),
        metrics.join("  "),
    ]
}
