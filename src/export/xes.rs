//! XES: a trace for each instance.

use std::io;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::events::each_event;
use super::shape::Scalar;
use super::xml::{DECLARATION, quoted};
use super::{ExportReport, Out};
use crate::event::{Event, Position, Value};
use crate::index::Snapshot;
use crate::progress::Progress;
use crate::report::InstanceId;
use crate::search::Hits;
use crate::wording::counted;

const HEADER: &str = r#"<log xes.version="1849-2016" xes.features="nested-attributes" xmlns="http://www.xes-standard.org/">
<extension name="Concept" prefix="concept" uri="http://www.xes-standard.org/concept.xesext"/>
<extension name="Time" prefix="time" uri="http://www.xes-standard.org/time.xesext"/>
<classifier name="Activity" keys="concept:name"/>"#;
const NAME: &str = "concept:name";
const TIME: &str = "time:timestamp";
const CASE_ID: &str = "case:concept:name";

/// `matching` are the events that are hits by themselves.
pub(super) fn write(
    out: Out<'_>,
    snapshot: &Snapshot,
    correlation: usize,
    hits: &Hits,
    matching: &FixedBitSet,
    progress: &Progress,
) -> io::Result<ExportReport> {
    let membership = snapshot.membership(correlation);
    let mut numbers: Vec<u32> = hits.iter().collect();
    numbers.sort_by_key(|&number| membership.start(number));
    let positions: Vec<Position> =
        numbers.iter().flat_map(|&number| snapshot.instance(correlation, number).members()).copied().collect();

    writeln!(out, "{DECLARATION}\n{HEADER}")?;
    let (mut traces, mut left_in_trace) = (numbers.iter(), 0);
    let (mut of_trace, mut uses_of_name) = (Vec::new(), HashMap::<String, u32>::default());
    each_event(&snapshot.store, &positions, progress, |_, event| {
        if left_in_trace == 0
            && let Some(&number) = traces.next()
        {
            left_in_trace = membership.size(number);
            // A key that is split at gaps names several traces, which tools would join again.
            let title = InstanceId { correlation, number }.title(snapshot);
            let uses = uses_of_name.entry(title.clone()).and_modify(|uses| *uses += 1).or_insert(1);
            of_trace = open_trace(out, &if *uses > 1 { format!("{title} ({uses})") } else { title }, &event)?;
        }
        write_event(out, &event, &of_trace)?;
        left_in_trace -= 1;
        if left_in_trace == 0 { writeln!(out, "</trace>") } else { Ok(()) }
    })?;
    writeln!(out, "</log>")?;

    let left_out =
        matching.ones().filter(|&event| membership.instances_of(event as Position).is_empty()).count() as u64;
    let repeated = (positions.len() - hits.events(snapshot).count_ones(..)) as u64;
    let name = &snapshot.spec(correlation).name;
    let warnings = [
        (left_out > 0)
            .then(|| format!("{} left out for being in no instance of `{name}`", counted(left_out, "matching event"))),
        (repeated > 0).then(|| {
            format!("{} repeated for being in more than one instance of `{name}`", counted(repeated, "event"))
        }),
    ];
    Ok(ExportReport {
        written: positions.len() as u64,
        traces: Some(numbers.len() as u64),
        left_out,
        repeated,
        warnings: warnings.into_iter().flatten().collect(),
    })
}

/// A trace that came from XES gets its `case:` attributes back. Returns those.
fn open_trace(out: Out<'_>, name: &str, first: &Event) -> io::Result<Vec<(String, Value<'static>)>> {
    writeln!(out, "<trace>")?;
    write_attribute(out, NAME, &name.into())?;
    let is_same_case = first.attribute(CASE_ID).is_some_and(|id| id.to_text() == name);
    let own: Vec<_> =
        first.attributes.iter().filter(|(name, _)| is_same_case && name.starts_with("case:")).cloned().collect();
    own.iter()
        .filter(|(name, _)| name != CASE_ID)
        .try_for_each(|(name, value)| write_attribute(out, &name["case:".len()..], value))?;
    writeln!(out)?;
    Ok(own)
}

fn write_event(out: Out<'_>, event: &Event, of_trace: &[(String, Value<'static>)]) -> io::Result<()> {
    write!(out, "<event>")?;
    write_attribute(out, NAME, &event.event_type.as_str().into())?;
    event.time.iter().try_for_each(|&time| write_attribute(out, TIME, &time.into()))?;
    for (name, value) in event.attributes.iter().filter(|attribute| !of_trace.contains(attribute)) {
        let prefix = if [NAME, TIME, CASE_ID].contains(&name.as_str()) { "event." } else { "" };
        write_attribute(out, &format!("{prefix}{name}"), value)?;
    }
    writeln!(out, "</event>")
}

fn write_attribute(out: Out<'_>, key: &str, value: &Value<'_>) -> io::Result<()> {
    if let Value::List(elements) = value {
        write!(out, r#"<list key="{}"><values>"#, quoted(key))?;
        elements.iter().try_for_each(|element| write_attribute(out, "item", element))?;
        return write!(out, "</values></list>");
    }
    let (kind, text) = match Scalar::of(value) {
        Scalar::Boolean => ("boolean", value.to_text()),
        Scalar::Integer => ("int", value.to_text()),
        Scalar::Number => ("float", value.to_text()),
        // Some readers know an offset, but not `Z`.
        Scalar::Time => ("date", value.to_text().replace('Z', "+00:00").into()),
        Scalar::Text => ("string", value.to_text()),
    };
    write!(out, r#"<{kind} key="{}" value="{}"/>"#, quoted(key), quoted(&text))
}
