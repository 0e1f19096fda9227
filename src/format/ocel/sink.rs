//! Turns the events of an object-centric log into records, with what is known of their objects.

use foldhash::HashSet;

use super::{Attribute, Event, KnownObject, Objects, TIME_FIELD, TYPE_FIELD};
use crate::error::Result;
use crate::event::{Time, WrittenTime};
use crate::format::pump::Outlet;
use crate::format::{Notation, Records};
use crate::wording::counted;

/// An object with more links shows them only on its first event. On all, they could outweigh the log.
const MOST_REPEATED_LINKS: usize = 100;

pub(super) struct Sink<'a> {
    objects: &'a Objects,
    outlet: &'a mut Outlet,
    used: HashSet<&'a str>,
    broken_links: u64,
    first_broken: Option<String>,
}

impl<'a> Sink<'a> {
    pub fn new(objects: &'a Objects, outlet: &'a mut Outlet) -> Self {
        Self { objects, outlet, used: HashSet::default(), broken_links: 0, first_broken: None }
    }

    pub fn records(&mut self) -> &mut Records {
        &mut self.outlet.records
    }

    pub fn add(&mut self, event: &Event) -> Result<()> {
        let (objects, time) = (self.objects, self.objects.instant(WrittenTime::scan(&event.time)));
        for (name, text) in [(TYPE_FIELD, &event.activity), (TIME_FIELD, &event.time)] {
            if !text.is_empty() {
                self.records().push(name, text, Notation::Text, false);
            }
        }
        let literals = objects.literals.get(&event.activity);
        for Attribute { name, text, notation, .. } in &event.attributes {
            let notation = if literals.is_some_and(|own| own.contains(name)) { Notation::Literal } else { *notation };
            // Under the name of an object type, its value would be taken for an object.
            let renamed = objects.types.find(name).map(|_| format!("event:{name}"));
            self.records().push(renamed.as_ref().unwrap_or(name), text, notation, false);
        }
        let (mut seen, mut own) = (HashSet::default(), Vec::new());
        for (id, _) in event.objects.iter().filter(|(id, _)| seen.insert(id)) {
            let Some((id, object)) = objects.by_id.get_key_value(id) else {
                self.records().push("ocel:undeclared", id, Notation::Text, true);
                self.note_broken_link(id);
                continue;
            };
            self.records().push(objects.types.get(object.object_type), id, Notation::Text, true);
            own.push((object, self.used.insert(id)));
        }
        for (object, _) in &own {
            let object_type = objects.types.get(object.object_type);
            for (_, value) in values_at(object, time) {
                self.records().push(&format!("{object_type}:{}", value.name), &value.text, value.notation, false);
            }
        }
        self.push_links(&own);
        let mut seen = HashSet::default();
        for (_, qualifier) in
            event.objects.iter().filter(|(_, qualifier)| !qualifier.is_empty() && seen.insert(qualifier))
        {
            self.records().push("ocel:qualifier", qualifier, Notation::Text, true);
        }
        if !event.id.is_empty() {
            self.records().push("ocel:eid", &event.id, Notation::Text, false);
        }
        self.records().accept(event.line);
        self.outlet.flow()
    }

    /// Adds the lists `TYPE:links:OTHERTYPE`. With each object comes whether this is its first event.
    fn push_links(&mut self, own: &[(&'a KnownObject, bool)]) {
        let (objects, mut seen) = (self.objects, HashSet::default());
        for &(object, is_first) in
            own.iter().filter(|(object, is_first)| *is_first || object.links.len() <= MOST_REPEATED_LINKS)
        {
            for (id, qualifier) in &object.links {
                let target = objects.by_id.get(id).map(|target| objects.types.get(target.object_type));
                if target.is_none() && is_first {
                    self.note_broken_link(id);
                }
                for (kind, text) in [(target.unwrap_or("undeclared"), id), ("qualifier", qualifier)] {
                    if !text.is_empty() && seen.insert((object.object_type, kind, text)) {
                        let name = format!("{}:links:{kind}", objects.types.get(object.object_type));
                        self.records().push(&name, text, Notation::Excerpt, true);
                    }
                }
            }
        }
    }

    fn note_broken_link(&mut self, id: &str) {
        self.broken_links += 1;
        self.first_broken.get_or_insert_with(|| id.to_owned());
    }

    pub fn finish(self) {
        let records = &mut self.outlet.records;
        if let Some(first) = self.first_broken {
            let links = counted(self.broken_links, "link");
            records.warn(format!(
                "{links} named an undeclared object, such as `{first}`. Those ids are kept in `ocel:undeclared` or `TYPE:links:undeclared`, and link nothing"
            ));
        }
        if let unused @ 1.. = self.objects.by_id.len() - self.used.len() {
            records.warn(format!(
                "{} took part in no event, and was left out with its own links",
                counted(unused as u64, "object")
            ));
        }
    }
}

/// For each attribute, the value that holds at `time`, or all elements of such a list. An untimed event gets the first.
fn values_at(object: &KnownObject, time: Option<Time>) -> impl Iterator<Item = &(Option<Time>, Attribute)> {
    object.values.chunk_by(|(_, a), (_, b)| a.name == b.name).flat_map(move |history| {
        let past = &history[..history.partition_point(|(since, _)| *since <= time.or(history[0].0))];
        let latest = past.last().map(|(since, _)| *since);
        let tied = &past[past.partition_point(|(since, _)| Some(*since) < latest)..];
        // Two changes at one instant are no list: the later holds.
        if tied.iter().all(|(_, value)| value.is_element) { tied } else { &tied[tied.len() - 1..] }
    })
}
