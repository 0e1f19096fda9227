//! `eventcloud info` and `eventcloud rejected`.

use anyhow::Result;

use super::arguments::{Info, Rejected};
use super::open;
use super::output::Output;
use crate::Zone;
use crate::wording::{counted, grouped, shortened};

pub(super) fn info(arguments: &Info, out: &mut Output) -> Result<()> {
    let info = open(&arguments.archive)?.info();
    if out.is_json {
        return out.json(&info);
    }
    let range = info
        .start
        .zip(info.end)
        .map(|(start, end)| format!(" from {} to {} UTC", start.readable(&Zone::UTC), end.readable(&Zone::UTC)));
    let untimed = (info.untimed > 0).then(|| format!(", {} untimed", grouped(info.untimed)));
    out.line(&format!(
        "{}{}{}",
        counted(info.events, "event"),
        range.unwrap_or_default(),
        untimed.unwrap_or_default()
    ))?;

    let mut section = |title: &str, headings: &[&str], rows: Vec<Vec<String>>| {
        if rows.is_empty() { Ok(()) } else { out.section(title).and_then(|()| out.grid(headings, rows)) }
    };
    let sources = info.sources.iter().map(|source| {
        let (counts, mut notes) = (source.counts, Vec::new());
        notes.extend((counts.lookup_rows > 0).then(|| counted(counts.lookup_rows, "look-up row")));
        notes.extend((counts.replaced > 0).then(|| format!("{} replaced", counted(counts.replaced, "row"))));
        notes
            .extend(source.unmatched.iter().map(|(table, keys)| format!("{} not in `{table}`", counted(*keys, "key"))));
        let remark = if source.complete { "" } else { "Interrupted; import it again to finish. " };
        vec![
            source.id.to_string(),
            source.name.clone(),
            grouped(counts.events),
            grouped(source.counts.rejected),
            [vec![format!("{remark}{}", source.reading)], notes].concat().join("; "),
        ]
    });
    section("Sources", &["id", "file", "events", "rejected", "read as"], sources.collect())?;
    section("Types", &[], info.types.iter().map(|(name, events)| vec![name.clone(), grouped(*events)]).collect())?;
    let attributes =
        info.attributes.iter().map(|(name, uses)| vec![name.clone(), grouped(uses.events), uses.kinds.join(", ")]);
    section("Attributes", &[], attributes.collect())?;
    let correlations = info.correlations.iter().map(|(name, found)| {
        vec![
            if found.case { format!("{name} (the case)") } else { name.clone() },
            found.rank.number().to_string(),
            grouped(found.instances),
            grouped(found.largest),
            grouped(found.ignored_keys),
            found.sets.join(", "),
        ]
    });
    section(
        "Correlations",
        &["name", "rank", "instances", "largest", "ignored keys", "bridges"],
        correlations.collect(),
    )?;
    let metrics = info.metrics.iter().map(|metric| {
        vec![
            metric.name.clone(),
            metric.correlation.clone(),
            metric.unit.clone().unwrap_or_default(),
            metric.value.clone(),
        ]
    });
    section("Metrics", &["name", "on", "unit", "value"], metrics.collect())?;
    let alerts =
        info.alerts.iter().map(|alert| vec![alert.name.clone(), alert.correlation.clone(), alert.when.clone()]);
    section("Alerts", &["name", "on", "when"], alerts.collect())?;
    let queries = info.queries.iter().map(|query| {
        vec![query.name.clone(), query.params.join(", "), query.text.split_whitespace().collect::<Vec<_>>().join(" ")]
    });
    section("Queries", &["name", "takes", "text"], queries.collect())
}

pub(super) fn rejected(arguments: &Rejected, out: &mut Output) -> Result<()> {
    let records = open(&arguments.archive)?.rejected_records(0, arguments.limit.unwrap_or(usize::MAX))?;
    if out.is_json {
        return out.json(&records);
    }
    if records.is_empty() {
        return out.line("No record was rejected");
    }
    records.iter().try_for_each(|record| {
        out.line(&format!("{}, line {}: {}", record.file, record.line, record.reason))?;
        out.line(&format!("  {}", shortened(&record.raw, 400)))
    })
}
