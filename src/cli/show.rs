//! `eventcloud show`.

use std::num::NonZeroUsize;

use anyhow::{Result, anyhow};
use serde::Serialize;
use serde_json::json;

use super::arguments::usage_error;
use super::open;
use super::output::{Output, event_row, time_text};
use crate::wording::{counted, first_few, grouped};
use crate::{Archive, EventDetail, EventId, Hop, InstanceId, InstanceSummary, LinkedEvent, Scale, Subject, Zone};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The archive's folder
    archive: std::path::PathBuf,
    /// An event's id, or CORRELATION=KEY
    #[arg(value_name = "ID | CORRELATION=KEY")]
    subject: String,
    /// Which instance, counted from the earliest, if several have the key
    #[arg(long, value_name = "N")]
    nth: Option<NonZeroUsize>,
    /// Show instead the chain of keys that links the event to this other one
    #[arg(long, value_name = "ID", conflicts_with = "neighbours")]
    why: Option<EventId>,
    /// Show instead this many events before and after it in time
    #[arg(long, value_name = "N")]
    neighbours: Option<usize>,
    /// The zone in which times are shown
    #[arg(long, value_name = "ZONE", default_value = "UTC", allow_hyphen_values = true)]
    timezone: Zone,
}

pub(super) fn show(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let (archive, zone) = (open(&arguments.archive)?, &arguments.timezone);
    match (subject(&archive, &arguments.subject, arguments.nth)?, arguments.why, arguments.neighbours) {
        (Subject::Event(id), Some(other), _) => show_chain(&archive.chain(id, other)?, out),
        (Subject::Event(id), _, Some(each_side)) if out.is_json => {
            out.json(&json!({"events": archive.neighbours(id, each_side)?}))
        }
        (Subject::Event(id), _, Some(each_side)) => out.grid(
            &["id", "time", "type", "attributes"],
            archive.neighbours(id, each_side)?.iter().map(|event| event_row(event, zone)),
        ),
        (Subject::Event(id), ..) => show_event(&archive.event(id)?, zone, out),
        (Subject::Instance(id), None, None) => show_instance(&archive, id, zone, out),
        (Subject::Instance(_), ..) => Err(usage_error("--why and --neighbours are about an event. Give its id")),
    }
}

/// Reads `ID` or `CORRELATION=KEY`.
pub(super) fn subject(archive: &Archive, text: &str, nth: Option<NonZeroUsize>) -> Result<Subject> {
    let Some((correlation, key)) = text.split_once('=') else { return Ok(Subject::Event(text.parse()?)) };
    let found = archive.instances_with_key(correlation, key)?;
    let chosen = nth.map(|nth| nth.get() - 1).or((found.len() == 1).then_some(0)).and_then(|index| found.get(index));
    chosen.copied().map(Subject::Instance).ok_or_else(|| {
        anyhow!(
            "`{correlation}` has {} with the key `{key}`. Choose one with --nth 1 to {}",
            counted(found.len() as u64, "instance"),
            found.len()
        )
    })
}

fn show_chain(hops: &[Hop], out: &mut Output) -> Result<()> {
    if out.is_json {
        return out.json(&json!({"chain": hops}));
    }
    let Some(Hop { from, .. }) = hops.first() else { return out.line("No chain of keys links these events") };
    out.line(&format!("{} {}", from.event_type, from.id))?;
    hops.iter().try_for_each(|Hop { set, key, to, .. }| {
        out.line(&format!("  shares {set}={key} with"))?;
        out.line(&format!("{} {}", to.event_type, to.id))
    })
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

fn show_instance(archive: &Archive, id: InstanceId, zone: &Zone, out: &mut Output) -> Result<()> {
    let instance =
        WholeInstance { summary: archive.instance(id)?, members: archive.instance_events(id, 0, usize::MAX)? };
    if out.is_json {
        return out.json(&instance);
    }
    let summary = &instance.summary;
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
