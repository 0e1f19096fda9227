//! Object-centric event logs: OCEL 1.0 and 2.0.
//!
//! The objects are read first and held in memory, because an event names them only by id and they
//! may follow the events. The events then stream by, each with a list of ids for each object type.

mod json;
mod sink;
mod sqlite;
mod xml;

use std::sync::Arc;

use foldhash::HashMap;

pub(super) use sqlite::is_ocel_database;

use self::sink::Sink;
use super::pump::Pump;
use super::tape::Tape;
use super::{Notation, Source};
use crate::error::Result;
use crate::event::{DateOrder, Interner, Time, WrittenTime, Zone};
use crate::sorting::Arrange;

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
            || (has("objectTypes") && ["eventTypes", "objects", "events"].into_iter().any(has) && is_one_object(head))
            || (has("events") && has("relationships") && has("objectId")))
}

fn is_one_object(head: &str) -> bool {
    let mut tape = Tape::over(head);
    tape.next_json()
        .and_then(|_| tape.skip_json_value())
        .and_then(|_| tape.next_json())
        .is_ok_and(|next| next.is_none())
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
    /// Whether it is one of a list.
    is_element: bool,
    since: Option<WrittenTime>,
}

/// To an object: its id, and a qualifier.
type Link = (String, String);

#[derive(Default)]
struct Object {
    id: String,
    object_type: String,
    attributes: Vec<Attribute>,
    links: Vec<Link>,
}

#[derive(Default)]
struct Event {
    line: u64,
    id: String,
    activity: String,
    time: String,
    attributes: Vec<Attribute>,
    objects: Vec<Link>,
}

/// An object with all that the file says of it.
struct KnownObject {
    object_type: u32,
    /// By name, and then by the time from which they hold.
    values: Vec<(Option<Time>, Attribute)>,
    links: Vec<Link>,
}

pub(super) struct Objects {
    types: Interner,
    by_id: HashMap<String, KnownObject>,
    /// For times that carry no offset.
    zone: Zone,
    literals: Literals,
}

/// For each event type, the attributes whose strings spell numbers or booleans.
type Literals = HashMap<String, foldhash::HashSet<String>>;

impl Objects {
    pub fn read(input: Input, zone: Zone) -> Result<Self> {
        let mut objects =
            Self { types: Interner::default(), by_id: HashMap::default(), zone, literals: Literals::default() };
        let mut literals = Literals::default();
        // An object may be given in parts. Its type is that of the first.
        let mut add = |Object { id, object_type, attributes, links }| {
            let values = Vec::from_iter(attributes.into_iter().map(|value| (objects.instant(value.since), value)));
            let known = objects.by_id.entry(id).or_insert_with(|| {
                let object_type = objects.types.intern(if object_type.is_empty() { "object" } else { &object_type });
                KnownObject { object_type, values: Vec::new(), links: Vec::new() }
            });
            known.values.extend(values);
            known.links.extend(links);
        };
        match input {
            Input::Json(tape) => json::read_objects(tape, &mut add, &mut literals)?,
            Input::Xml(tape) => xml::read_objects(tape, &mut add)?,
            Input::Sqlite(source) => sqlite::read_objects(&source, &mut add)?,
        }
        for object in objects.by_id.values_mut() {
            object.values.arrange_by(|(a_since, a), (b_since, b)| (&a.name, a_since).cmp(&(&b.name, b_since)));
        }
        Ok(Self { literals, ..objects })
    }

    fn instant(&self, time: Option<WrittenTime>) -> Option<Time> {
        Some(time?.resolve(DateOrder::DayFirst, &self.zone)?.0)
    }

    pub fn types(&self) -> impl Iterator<Item = &str> {
        self.types.iter()
    }

    pub fn reader(self: &Arc<Self>, name: &str, input: Input) -> Pump {
        let objects = self.clone();
        Pump::start(name, move |outlet| {
            let mut sink = Sink::new(&objects, outlet);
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
