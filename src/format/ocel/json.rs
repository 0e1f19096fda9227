//! OCEL in JSON. Version 1.0 keys its events and objects by id; version 2.0 lists them.

use std::io::BufRead;

use foldhash::HashSet;
use serde_json::Value;

use super::{Attribute, Event, Link, Literals, Object, Sink};
use crate::advice::Advice;
use crate::error::Result;
use crate::event::WrittenTime;
use crate::format::Notation;
use crate::format::tape::Tape;

/// Calls `take` with the section and the id, if it is a key, of each entry of these sections. The tape holds the entry.
fn each_entry(
    tape: &mut Tape,
    sections: &[&str],
    mut take: impl FnMut(&str, Option<String>, &Tape) -> Result<()>,
) -> Result<()> {
    if tape.next_json()? != Some(b'{') {
        return Err(tape.fault(format!("an OCEL file is one JSON object, and this is not. {}", Advice::OTHER_FORMAT)));
    }
    tape.consume(1);
    while let Some((name, bracket)) = tape.next_json_member()? {
        let section = name.trim_start_matches("ocel:");
        if !sections.contains(&section) || !matches!(bracket, b'{' | b'[') {
            tape.skip_json_value()?;
            continue;
        }
        tape.consume(1);
        loop {
            let id = if bracket == b'{' {
                let Some((id, _)) = tape.next_json_member()? else { break };
                Some(id)
            } else {
                match tape.next_json()? {
                    Some(b']' | b'}') => break tape.consume(1),
                    Some(_) => None,
                    None => break,
                }
            };
            tape.read_json_value()?;
            take(section, id, tape)?;
        }
    }
    Ok(())
}

/// pandas writes a missing number as a bare `NaN`, which is not JSON.
fn parse(tape: &Tape) -> serde_json::Result<Value> {
    let text = tape.recorded();
    serde_json::from_str(&text).or_else(|error| {
        serde_json::from_str(&text.replace(": NaN", ": null").replace(":NaN", ":null")).map_err(|_| error)
    })
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| if value.is_null() { String::new() } else { value.to_string() }, str::to_owned)
}

/// The first of these members that the entry has.
fn member<'a>(entry: &'a Value, names: [&str; 2]) -> &'a Value {
    names.iter().find_map(|name| entry.get(name)).unwrap_or(&Value::Null)
}

/// One attribute for a plain value, and one for each element of a list.
fn values(name: String, value: &Value, since: &Value) -> Vec<Attribute> {
    let (since, is_element) = (since.as_str().and_then(WrittenTime::scan), value.is_array());
    let elements = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let attribute = |value: &Value| {
        let notation = if value.is_string() { Notation::Text } else { Notation::Literal };
        Attribute { name: name.clone(), text: text(value), notation, is_element, since }
    };
    elements.iter().filter(|value| !value.is_null()).map(attribute).collect()
}

fn attributes(entry: &Value, map: &str) -> Vec<Attribute> {
    let listed = entry["attributes"].as_array().into_iter().flatten();
    let listed = listed.flat_map(|attribute| values(text(&attribute["name"]), &attribute["value"], &attribute["time"]));
    let mapped = entry[map].as_object().into_iter().flatten();
    listed.chain(mapped.flat_map(|(name, value)| values(name.clone(), value, &Value::Null))).collect()
}

fn links(entry: &Value, list: &str) -> Vec<Link> {
    let link = |link: &Value| match link {
        Value::Object(_) => {
            let id = link.get("objectId").unwrap_or_else(|| member(link, ["ocel:oid_2", "ocel:oid"]));
            (text(id), text(member(link, ["qualifier", "ocel:qualifier"])))
        }
        id => (text(id), String::new()),
    };
    member(entry, ["relationships", list]).as_array().into_iter().flatten().map(link).collect()
}

/// The attributes that the entry of an event type declares to be numbers or booleans.
fn declared_literals(entry: &Value) -> HashSet<String> {
    let declared = entry["attributes"].as_array().into_iter().flatten();
    let literals = declared.filter(|own| matches!(own["type"].as_str(), Some("integer" | "float" | "boolean")));
    literals.map(|own| text(&own["name"])).collect()
}

/// Also fills `literals` from the event types, which may follow the events.
pub(super) fn read_objects(mut tape: Tape, add: &mut dyn FnMut(Object), literals: &mut Literals) -> Result<()> {
    each_entry(&mut tape, &["objects", "objectChanges", "eventTypes"], |section, id, tape| {
        // An object that cannot be read shows up later, as the broken links of its events.
        let Ok(entry) = parse(tape) else { return Ok(()) };
        if section == "eventTypes" {
            literals.insert(text(&entry["name"]), declared_literals(&entry));
            return Ok(());
        }
        let mut attributes = attributes(&entry, "ocel:ovmap");
        // PM4Py adds changes to version 1.0, each as a row that names its column.
        if let Some(name) = entry["ocel:field"].as_str() {
            attributes.extend(values(name.to_owned(), &entry[name], &entry["ocel:timestamp"]));
        }
        add(Object {
            id: id.unwrap_or_else(|| text(member(&entry, ["id", "ocel:oid"]))),
            object_type: text(member(&entry, ["type", "ocel:type"])),
            attributes,
            links: links(&entry, "ocel:o2o"),
        });
        Ok(())
    })
}

pub(super) fn read_events(mut tape: Tape, sink: &mut Sink<'_>) -> Result<()> {
    each_entry(&mut tape, &["events"], |_, id, tape| {
        let Some(entry) = parse(tape).ok().filter(Value::is_object) else {
            tape.reject(sink.records(), "this event is cut off or not valid JSON. Get a sound copy of the whole file");
            return Ok(());
        };
        sink.add(&Event {
            line: tape.line(),
            id: id.unwrap_or_else(|| text(&entry["id"])),
            activity: text(member(&entry, ["type", "ocel:activity"])),
            time: text(member(&entry, ["time", "ocel:timestamp"])),
            attributes: attributes(&entry, "ocel:vmap"),
            objects: links(&entry, "ocel:omap"),
        })
    })?;
    if tape.recorded_bytes().is_empty() {
        sink.records().warn(format!("the file is cut off at line {}. Get a sound copy of the whole file", tape.line()));
    }
    tape.finish(sink.records());
    Ok(())
}
