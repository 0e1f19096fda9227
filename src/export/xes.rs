//! XES: a trace for each instance.

use std::borrow::Cow;
use std::io;

use fixedbitset::FixedBitSet;
use foldhash::{HashMap, HashSet};

use super::events::each_event;
use super::shape::Scalar;
use super::xml::Document;
use super::{ExportReport, Out};
use crate::event::{Catalog, Event, Position, Value};
use crate::index::Snapshot;
use crate::progress::Progress;
use crate::report::InstanceId;
use crate::search::Hits;
use crate::sorting::Arrange;
use crate::wording::counted;

/// The standard extensions: prefix and name. Each is defined at `PREFIX.xesext`.
const EXTENSIONS: [(&str, &str); 7] = [
    ("concept", "Concept"),
    ("time", "Time"),
    ("org", "Organizational"),
    ("lifecycle", "Lifecycle"),
    ("cost", "Cost"),
    ("identity", "Identity"),
    ("semantic", "Semantic"),
];
/// What those define as text, even where it is all digits.
const STRING_KEYS: [&str; 12] = [
    "concept:name",
    "concept:instance",
    "org:resource",
    "org:role",
    "org:group",
    "lifecycle:model",
    "lifecycle:transition",
    "lifecycle:state",
    "cost:currency",
    "cost:driver",
    "cost:type",
    "semantic:modelReference",
];
const FLOAT_KEYS: [&str; 2] = ["cost:total", "cost:amount"];
const NAMESPACE: &str = "http://www.xes-standard.org/";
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
    numbers.arrange_by_key(|&number| membership.start(number));
    let positions: Vec<Position> =
        numbers.iter().flat_map(|&number| snapshot.instance(correlation, number).members()).collect();

    let mut log = Log { document: Document::begin(out)?, replaced: 0 };
    log.open(&snapshot.store.catalog, positions.iter().all(|&event| snapshot.store.time(event).get().is_some()))?;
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
            of_trace = log.open_trace(&if *uses > 1 { format!("{title} ({uses})") } else { title }, &event)?;
        }
        log.write_event(&event, &of_trace)?;
        left_in_trace -= 1;
        if left_in_trace == 0 { log.document.close_line("trace") } else { Ok(()) }
    })?;
    log.document.close_line("log")?;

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
        (log.replaced > 0).then(|| {
            format!(
                "{} replaced by \u{fffd}, since XML cannot hold them. An export as .xml or .jsonl keeps them",
                counted(log.replaced, "control character")
            )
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

struct Log<'a> {
    document: Document<'a>,
    /// How many characters XML could not hold. XES has no escape for them.
    replaced: u64,
}

impl Log<'_> {
    fn open(&mut self, catalog: &Catalog, is_all_timed: bool) -> io::Result<()> {
        let document = &mut self.document;
        document.open(
            "log",
            &[("xes.version", "1849-2016"), ("xes.features", "nested-attributes"), ("xmlns", NAMESPACE)],
        )?;
        document.end_line()?;
        let keys = catalog.attributes.iter().map(|name| name.strip_prefix("case:").unwrap_or(name)).chain([NAME, TIME]);
        let prefixes: HashSet<&str> = keys.filter_map(|key| Some(key.split_once(':')?.0)).collect();
        for (prefix, name) in EXTENSIONS.into_iter().filter(|(prefix, _)| prefixes.contains(prefix)) {
            let uri = format!("{NAMESPACE}{prefix}.xesext");
            document.empty("extension", &[("name", name), ("prefix", prefix), ("uri", &uri)])?;
            document.end_line()?;
        }
        // A global promises that every trace or event has the key, which a classifier needs. Its value is a placeholder.
        for scope in ["trace", "event"] {
            document.open("global", &[("scope", scope)])?;
            document.empty("string", &[("key", NAME), ("value", "__INVALID__")])?;
            if scope == "event" && is_all_timed {
                document.empty("date", &[("key", TIME), ("value", "1970-01-01T00:00:00+00:00")])?;
            }
            document.close_line("global")?;
        }
        document.empty("classifier", &[("name", "Activity"), ("keys", NAME)])?;
        document.end_line()
    }

    /// A trace that came from XES gets its `case:` attributes back. Returns those.
    fn open_trace(&mut self, name: &str, first: &Event) -> io::Result<Vec<(String, Value<'static>)>> {
        self.document.open("trace", &[])?;
        self.document.end_line()?;
        self.write_attribute(NAME, &name.into())?;
        let is_same_case = first.attribute(CASE_ID).is_some_and(|id| id.to_text() == name);
        let own: Vec<_> =
            first.attributes.iter().filter(|(name, _)| is_same_case && name.starts_with("case:")).cloned().collect();
        for (name, value) in own.iter().filter(|(name, _)| name != CASE_ID) {
            self.write_attribute(&name["case:".len()..], value)?;
        }
        self.document.end_line().map(|()| own)
    }

    fn write_event(&mut self, event: &Event, of_trace: &[(String, Value<'static>)]) -> io::Result<()> {
        self.document.open("event", &[])?;
        self.write_attribute(NAME, &event.event_type.as_str().into())?;
        event.time.iter().try_for_each(|&time| self.write_attribute(TIME, &time.into()))?;
        for (name, value) in event.attributes.iter().filter(|attribute| !of_trace.contains(attribute)) {
            let prefix = if [NAME, TIME, CASE_ID].contains(&name.as_str()) { "event." } else { "" };
            self.write_attribute(&format!("{prefix}{name}"), value)?;
        }
        self.document.close_line("event")
    }

    fn write_attribute(&mut self, key: &str, value: &Value<'_>) -> io::Result<()> {
        let (key, text) = (self.fit_for_xml(key), value.to_text());
        let (kind, text) = match (value, Scalar::of(value)) {
            _ if STRING_KEYS.contains(&&*key) => ("string", text),
            (Value::List(elements), _) => {
                self.document.open("list", &[("key", &key)])?;
                self.document.open("values", &[])?;
                elements.iter().try_for_each(|element| self.write_attribute("item", element))?;
                return self.document.close("values").and_then(|()| self.document.close("list"));
            }
            _ if key == "identity:id" => ("id", text),
            (_, Scalar::Boolean) => ("boolean", text),
            (_, Scalar::Integer) if !FLOAT_KEYS.contains(&&*key) => ("int", text),
            (_, Scalar::Integer | Scalar::Number) => ("float", text),
            // Some readers know an offset, but not `Z`.
            (_, Scalar::Time) => ("date", text.replace('Z', "+00:00").into()),
            (_, Scalar::Text) => ("string", text),
        };
        let text = self.fit_for_xml(&text);
        self.document.empty(kind, &[("key", &key), ("value", &text)])
    }

    fn fit_for_xml<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        let is_unfit = |c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
        let unfit = text.matches(is_unfit).count();
        self.replaced += unfit as u64;
        if unfit == 0 { text.into() } else { text.replace(is_unfit, "\u{fffd}").into() }
    }
}
