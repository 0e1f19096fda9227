//! Object-centric event logs: OCEL 1.0 and 2.0.
//!
//! The objects are read first and held in memory, because an event names them only by id and they
//! may follow the events. The events then stream by, each with a list of ids for each object type.

mod json;
mod sqlite;
mod xml;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

pub(super) use sqlite::is_ocel_database;

use super::pump::{Outlet, Pump};
use super::tape::Tape;
use super::{Notation, Records, Source};
use crate::error::Result;
use crate::event::{DateOrder, Interner, Time, WrittenTime, Zone};
use crate::wording::counted;

pub(super) const TYPE_FIELD: &str = "ocel:activity";
pub(super) const TIME_FIELD: &str = "ocel:timestamp";

/// A file in one of OCEL's three syntaxes, opened for one pass.
pub(super) enum Input {
    Json(Tape),
    Xml(Tape),
    Sqlite(Source),
}

pub(super) fn is_json_ocel(head: &str) -> bool {
    let has = |member: &str| head.contains(&format!("\"{member}\""));
    head.trim_start().starts_with('{')
        && (has("ocel:events")
            || has("ocel:objects")
            || has("ocel:global-log")
            || has("objectTypes")
            || (has("events") && has("relationships") && has("objectId")))
}

pub(super) fn is_xml_ocel(head: &str) -> bool {
    ["<object-types", "key=\"omap\"", "key=\"ovmap\"", "key=\"object-types\"", "<relationship object-id"]
        .iter()
        .any(|sign| head.contains(sign))
}

/// One value of an attribute, for an object perhaps only from some time on.
struct Attribute {
    name: String,
    text: String,
    notation: Notation,
    since: Option<Time>,
}

#[derive(Default)]
struct Object {
    id: String,
    object_type: String,
    attributes: Vec<Attribute>,
    links: u64,
}

#[derive(Default)]
struct Event {
    line: u64,
    id: String,
    activity: String,
    time: String,
    attributes: Vec<Attribute>,
    /// Object ids with their qualifiers.
    objects: Vec<(String, String)>,
}

/// Only for ordering an object's values against its events, so the zone does not matter.
fn instant(text: &str) -> Option<Time> {
    Some(WrittenTime::scan(text)?.resolve(DateOrder::DayFirst, &Zone::UTC)?.0)
}

#[derive(Default)]
pub(super) struct Objects {
    types: Interner,
    /// Each object's type, and its values by name and time.
    by_id: HashMap<String, (u32, Vec<Attribute>)>,
    links: u64,
}

impl Objects {
    pub fn read(input: Input) -> Result<Self> {
        let mut objects = Self::default();
        let mut add = |Object { id, object_type, attributes, links }| {
            let object_type =
                objects.types.intern(Some(object_type.as_str()).filter(|name| !name.is_empty()).unwrap_or("object"));
            objects.by_id.entry(id).or_insert((object_type, Vec::new())).1.extend(attributes);
            objects.links += links;
        };
        match input {
            Input::Json(tape) => json::read_objects(tape, &mut add)?,
            Input::Xml(tape) => xml::read_objects(tape, &mut add)?,
            Input::Sqlite(source) => sqlite::read_objects(&source, &mut add)?,
        }
        objects
            .by_id
            .values_mut()
            .for_each(|(_, attributes)| attributes.sort_by(|a, b| (&a.name, a.since).cmp(&(&b.name, b.since))));
        Ok(objects)
    }

    pub fn types(&self) -> impl Iterator<Item = &str> {
        self.types.iter()
    }

    pub fn reader(self: &Arc<Self>, name: &str, input: Input) -> Pump {
        let objects = self.clone();
        Pump::start(name, move |outlet| {
            let mut sink =
                Sink { objects: &objects, outlet, used: HashSet::default(), broken_links: 0, first_broken: None };
            match input {
                Input::Json(tape) => json::read_events(tape, &mut sink)?,
                Input::Xml(tape) => xml::read_events(tape, &mut sink)?,
                Input::Sqlite(source) => sqlite::read_events(&source, &mut sink)?,
            }
            sink.finish();
            Ok(())
        })
    }
}

/// Turns events into records.
struct Sink<'a> {
    objects: &'a Objects,
    outlet: &'a mut Outlet,
    used: HashSet<&'a str>,
    broken_links: u64,
    first_broken: Option<String>,
}

impl Sink<'_> {
    fn records(&mut self) -> &mut Records {
        &mut self.outlet.records
    }

    fn add(&mut self, event: &Event) -> Result<()> {
        let (records, time) = (&mut self.outlet.records, instant(&event.time));
        for (name, text) in
            [(TYPE_FIELD, &event.activity), (TIME_FIELD, &event.time)].into_iter().filter(|(_, text)| !text.is_empty())
        {
            records.push(name, text, Notation::Text, false);
        }
        event
            .attributes
            .iter()
            .for_each(|attribute| records.push(&attribute.name, &attribute.text, attribute.notation, false));
        let (mut seen, mut values) = (HashSet::default(), Vec::new());
        for (id, _) in event.objects.iter().filter(|(id, _)| seen.insert(id)) {
            let Some((id, (object_type, attributes))) = self.objects.by_id.get_key_value(id) else {
                records.push("ocel:undeclared", id, Notation::Text, true);
                self.broken_links += 1;
                self.first_broken.get_or_insert_with(|| id.clone());
                continue;
            };
            let object_type = self.objects.types.get(*object_type);
            records.push(object_type, id, Notation::Text, true);
            self.used.insert(id);
            // The value that holds at the event's time, or the first if none does yet.
            let histories = attributes.chunk_by(|a, b| a.name == b.name);
            values.extend(histories.map(|history| {
                (object_type, &history[history.partition_point(|value| value.since <= time).saturating_sub(1)])
            }));
        }
        for (object_type, value) in values {
            records.push(&format!("{object_type}:{}", value.name), &value.text, value.notation, false);
        }
        let mut seen = HashSet::default();
        for (_, qualifier) in
            event.objects.iter().filter(|(_, qualifier)| !qualifier.is_empty() && seen.insert(qualifier))
        {
            records.push("ocel:qualifier", qualifier, Notation::Text, true);
        }
        if !event.id.is_empty() {
            records.push("ocel:eid", &event.id, Notation::Text, false);
        }
        records.accept(event.line);
        self.outlet.flow()
    }

    fn finish(self) {
        let records = &mut self.outlet.records;
        if let Some(first) = self.first_broken {
            records.warn(format!("{} named an undeclared object, such as `{first}`. Those ids are kept in `ocel:undeclared`, and link nothing", counted(self.broken_links, "link")));
        }
        if let unused @ 1.. = self.objects.by_id.len() - self.used.len() {
            records.warn(format!("{} took part in no event, and was left out", counted(unused as u64, "object")));
        }
        if self.objects.links > 0 {
            records.warn(format!(
                "{} between objects left out: only events link objects here",
                counted(self.objects.links, "link")
            ));
        }
    }
}
