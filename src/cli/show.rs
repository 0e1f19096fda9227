//! `eventcloud show`.

use anyhow::{Result, anyhow};
use serde::Serialize;

use super::arguments::Show;
use super::open;
use super::output::{Output, event_row, time_text};
use crate::wording::{counted, first_few, grouped};
use crate::{Archive, EventDetail, InstanceSummary, LinkedEvent, Scale, Zone};

pub(super) fn show(arguments: &Show, out: &mut Output) -> Result<()> {
    let archive = open(&arguments.archive)?;
    match arguments.subject.split_once('=') {
        Some((correlation, key)) => show_instance(&archive, correlation, key, arguments, out),
        None => show_event(&archive.event(arguments.subject.parse()?)?, &arguments.timezone, out),
    }
}

fn show_event(detail: &EventDetail, zone: &Zone, out: &mut Output) -> Result<()> {
    if out.is_json {
        return out.json(detail);
    }
    let LinkedEvent { event, instances } = &detail.linked;
    let when = event.time.map_or("untimed".into(), |time| format!("{} {zone}", time.readable(zone)));
    out.line(&format!("Event {}: {}, {when}", event.id, event.event_type))?;
    out.line(&format!("From {}, line {}", detail.source, detail.line))?;
    out.section("Attributes")?;
    // Not a grid, which would shorten long values.
    let width = event.attributes.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    for (name, value) in &event.attributes {
        let text = value.readable(zone);
        for (index, line) in text.split('\n').enumerate() {
            out.line(&format!("  {:width$}  {}", if index == 0 { name } else { "" }, line.replace('\t', "    ")))?;
        }
    }
    if instances.is_empty() {
        return Ok(());
    }
    out.section("Instances")?;
    out.grid(
        &[],
        instances.iter().map(|link| {
            vec![
                format!("{}={}", link.correlation, link.key),
                format!("rank {}", link.rank.number()),
                counted(link.events, "event"),
            ]
        }),
    )
}

/// An instance as in a search hit, and its events under `members`.
#[derive(Serialize)]
struct WholeInstance {
    #[serde(flatten)]
    summary: InstanceSummary,
    members: Vec<LinkedEvent>,
}

fn show_instance(archive: &Archive, correlation: &str, key: &str, arguments: &Show, out: &mut Output) -> Result<()> {
    let found = archive.instances_with_key(correlation, key)?;
    let chosen =
        arguments.nth.map(|nth| nth.get() - 1).or((found.len() == 1).then_some(0)).and_then(|index| found.get(index));
    let &id = chosen.ok_or_else(|| {
        anyhow!(
            "`{correlation}` has {} with the key `{key}`. Choose one with --nth 1 to {}",
            counted(found.len() as u64, "instance"),
            found.len()
        )
    })?;
    let instance =
        WholeInstance { summary: archive.instance(id)?, members: archive.instance_events(id, 0, usize::MAX)? };
    if out.is_json {
        return out.json(&instance);
    }
    let (summary, zone) = (&instance.summary, &arguments.timezone);
    out.line(&format!("{} (rank {}), times in {zone}", summary.correlation, summary.rank.number()))?;
    out.section("Keys")?;
    out.grid(&[], summary.keys.iter().map(|(set, keys)| vec![set.clone(), first_few(keys, 10)]))?;
    out.section("Metrics")?;
    let built_in = [
        ("events", grouped(summary.events)),
        ("start", time_text(summary.start, zone)),
        ("end", time_text(summary.end, zone)),
        ("duration", Scale::Span.show_figure(summary.duration)),
    ];
    let elapsed = (summary.elapsed != summary.duration).then(|| ("elapsed", Scale::Span.show_figure(summary.elapsed)));
    out.grid(
        &[],
        built_in
            .into_iter()
            .chain(elapsed)
            .chain(summary.readable_metrics(zone))
            .map(|(name, value)| vec![name.to_owned(), value]),
    )?;
    out.section("Events")?;
    out.grid(
        &["id", "time", "type", "attributes"],
        instance.members.iter().map(|member| event_row(&member.event, zone)),
    )
}
