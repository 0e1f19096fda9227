//! The events of one instance as nested spans, with log lines at their place.

mod drawing;
mod span_fields;
mod timing;
mod tree;

use self::span_fields::SpanFields;
use super::LogLine;
use super::line::push_harmless;
use crate::error::Result;
use crate::event::{Event, EventId, Interner, Reading, Severity, Time, Value};
use crate::index::Snapshot;
use crate::report::{InstanceId, Scale, Subject, Table};
use crate::search::Search;
use crate::wording::{counted, grouped, shortened};

/// Of a larger instance, the first so many events are drawn.
const MOST_EVENTS: usize = 20_000;
const LONGEST_NAME: usize = 300;

/// What is wrong with a span. It is drawn all the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flaw {
    /// It stands at the top level.
    MissingParent,
    /// It is among its own ancestors. The earliest span of the cycle stands at the top level.
    Cycle,
    /// It is drawn from its end to its start, and counts as taking no time.
    NegativeLength,
    /// It has a row, and no bar.
    NoTime,
}

impl Flaw {
    const ALL: [Self; 4] = [Self::MissingParent, Self::Cycle, Self::NegativeLength, Self::NoTime];

    /// In words.
    pub fn text(self) -> &'static str {
        ["parent is missing", "parents form a cycle", "ends before it starts", "has no time"][self as usize]
    }
}

/// A span or a log line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WaterfallRow {
    /// The event.
    pub id: EventId,
    /// A span's type, or what a line says.
    pub name: String,
    /// Its service, as a number into [`Waterfall::services`].
    pub service: Option<usize>,
    /// False for a log line.
    pub is_span: bool,
    /// How many ancestors it has. Its descendants are the deeper rows that follow it.
    pub depth: usize,
    /// Its start and its end, in seconds from the waterfall's start.
    pub extent: Option<[f64; 2]>,
    /// The seconds of a span in which none of its children runs.
    pub self_seconds: f64,
    /// The stretches in which the whole was waiting for this span itself, in time order.
    pub critical: Vec<[f64; 2]>,
    /// How grave it is.
    pub severity: Option<Severity>,
    /// What is wrong with it.
    pub flaws: Vec<Flaw>,
}

impl WaterfallRow {
    /// How long a span took. It is negative for one that ends before it starts.
    pub fn seconds(&self) -> Option<f64> {
        self.extent.filter(|_| self.is_span).map(|[start, end]| to_the_microsecond(end - start))
    }

    /// How much of the critical path is this span's own.
    pub fn critical_seconds(&self) -> f64 {
        to_the_microsecond(self.critical.iter().fold(0.0, |sum, [start, end]| sum + (end - start)))
    }

    /// Whether it is an error or worse.
    pub fn is_error(&self) -> bool {
        self.severity >= Some(Severity::Error)
    }

    pub(crate) fn flaws_text(&self) -> String {
        Vec::from_iter(self.flaws.iter().map(|flaw| flaw.text())).join(", ")
    }
}

fn to_the_microsecond(seconds: f64) -> f64 {
    (seconds * 1e6).round() / 1e6
}

/// The spans of a trace, or the steps of any case that have an end.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Waterfall {
    /// The instance.
    pub instance: InstanceId,
    /// Its keys.
    pub title: String,
    /// The earliest time in it.
    pub start: Option<Time>,
    /// From that to the latest.
    pub seconds: f64,
    /// Each parent stands before its children, and those in time order.
    pub rows: Vec<WaterfallRow>,
    /// The services in order of appearance; or the sources, where spans name no service.
    pub services: Vec<String>,
    /// How many of the instance's events are past the limit, and have no row.
    pub left_out: u64,
}

impl Waterfall {
    /// Whether an archive with these attributes has spans that name their parents.
    pub(crate) fn has_parents<'a>(mut attributes: impl Iterator<Item = &'a str>) -> bool {
        attributes.any(span_fields::names_parent)
    }

    pub(crate) fn of(snapshot: &Snapshot, instance: InstanceId) -> Result<Self> {
        let (store, members) = (&snapshot.store, instance.check(snapshot)?.members(snapshot));
        let positions = &members[..members.len().min(MOST_EVENTS)];
        let mut events = store.events(positions)?;
        for (event, &position) in events.iter_mut().zip(positions) {
            event.end = event.end.or_else(|| end_before_start(event, store.reading_of(position)?));
        }
        let times =
            events.iter().filter(|event| event.time.is_some()).flat_map(|event| [event.time, event.end]).flatten();
        let (start, end) = (times.clone().min(), times.max());
        let has_several_sources =
            positions.iter().any(|&own| store.source_number(own) != store.source_number(positions[0]));

        let mut services = Interner::default();
        let (mut rows, mut fields) = (Vec::new(), Vec::new());
        for (event, &position) in events.iter().zip(positions) {
            let own = SpanFields::of(event);
            let is_span = event.end.is_some()
                || (store.message_field(position).is_none() && (own.id.is_some() || own.parent.is_some()));
            let source = has_several_sources.then(|| store.source_names().get(store.source_number(position)));
            let name = match store.message_field(position).filter(|_| !is_span) {
                Some(_) => {
                    let line = LogLine::new(store, position, event);
                    shortened(&line.text[line.header..line.fields.start], LONGEST_NAME).into_owned()
                }
                None => harmless(&event.event_type),
            };
            let extent = start
                .zip(event.time)
                .map(|(start, time)| [time, event.end.unwrap_or(time)].map(|own| own.seconds_since(start)));
            let flaws = [
                (extent.is_none(), Flaw::NoTime),
                (extent.is_some_and(|[start, end]| end < start), Flaw::NegativeLength),
            ];
            rows.push(WaterfallRow {
                id: event.id,
                name,
                service: own.service.as_deref().or(source).map(|name| services.intern(&harmless(name)) as usize),
                is_span,
                depth: 0,
                extent,
                self_seconds: 0.0,
                critical: Vec::new(),
                severity: store.severity(position),
                flaws: flaws.into_iter().filter_map(|(applies, flaw)| applies.then_some(flaw)).collect(),
            });
            fields.push(own);
        }
        let tree = tree::Tree::new(&mut rows, &fields);
        timing::measure(&mut rows, &tree);
        Ok(Self {
            instance,
            title: harmless(&instance.title(snapshot)),
            start,
            seconds: start.zip(end).map_or(0.0, |(start, end)| end.seconds_since(start)),
            rows: tree.order.iter().map(|&row| rows[row].clone()).collect(),
            services: services.iter().map(str::to_owned).collect(),
            left_out: (members.len() - positions.len()) as u64,
        })
    }

    /// The row's service, or nothing.
    pub(crate) fn service_of(&self, row: &WaterfallRow) -> &str {
        row.service.map_or("", |number| &self.services[number])
    }

    /// What is wrong or left out, a sentence for each kind.
    pub(crate) fn caveats(&self) -> Vec<String> {
        let flawed = Flaw::ALL.into_iter().filter_map(|flaw| {
            let count = self.rows.iter().filter(|row| row.flaws.contains(&flaw)).count() as u64;
            (count > 0).then(|| format!("{} marked “{}”", counted(count, "row"), flaw.text()))
        });
        let cut = format!(
            "only the first {} events are drawn, and {} are not",
            grouped(MOST_EVENTS as u64),
            grouped(self.left_out)
        );
        flawed.chain((self.left_out > 0).then_some(cut)).collect()
    }

    pub(crate) fn table(&self, search: &Search) -> Table {
        let row = |row: &WaterfallRow| {
            let text = |text: &str| if text.is_empty() { Value::Null } else { Value::Text(text.to_owned().into()) };
            let of_span = |seconds: f64| row.seconds().map(|_| seconds);
            let spans = [
                row.extent.map(|[start, _]| start),
                row.seconds(),
                of_span(row.self_seconds),
                of_span(row.critical_seconds()),
            ];
            let cells = [text(&row.name), text(self.service_of(row)), Value::Integer(row.depth as i64)]
                .into_iter()
                .chain(spans.map(|seconds| seconds.map_or(Value::Null, Value::Span)))
                .chain([text(row.severity.map_or("", Severity::name)), text(&row.flaws_text())]);
            (cells.collect(), Some(Subject::Event(row.id)))
        };
        let names = ["name", "service", "depth", "start", "duration", "self", "critical", "severity", "flaws"];
        let scale = |number| if (3..7).contains(&number) { Scale::Span } else { Scale::Plain };
        let columns = Vec::from_iter(names.into_iter().enumerate().map(|(number, name)| (name, scale(number))));
        let mut table = Table::of_rows(&columns, self.rows.iter().map(row).collect(), search);
        self.caveats().into_iter().for_each(|caveat| table.add_caveat(caveat));
        table
    }
}

/// An import makes no end of a negative duration, and keeps that as an attribute.
fn end_before_start(event: &Event, reading: &Reading) -> Option<Time> {
    let field = reading.duration_field.as_ref()?;
    let seconds = event.attribute(&field.name)?.as_number().filter(|own| *own < 0.0)? / f64::from(field.per_second);
    Time::from_micros(event.time?.micros().checked_add((seconds * 1e6).round() as i64)?)
}

fn harmless(name: &str) -> String {
    let mut text = String::new();
    push_harmless(&mut text, &shortened(name, LONGEST_NAME));
    text
}
