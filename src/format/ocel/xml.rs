//! OCEL in XML. Version 1.0 spells fields as XES does; version 2.0 uses attributes.

use super::{Attribute, Event, Link, Object, Sink};
use crate::error::Result;
use crate::event::WrittenTime;
use crate::format::tape::Tape;
use crate::format::xml_element::Element;
use crate::format::xml_stream::{Step, XmlStream};
use crate::format::{Notation, Records};

/// Goes on to the next sound element called `wanted` in the section of that name. False at the end.
fn next_entry(stream: &mut XmlStream, wanted: &str, records: &mut Records) -> Result<bool> {
    loop {
        match stream.step(records)? {
            Step::End => return Ok(false),
            Step::Close => {}
            // The root and the sections, which can be of any size.
            Step::Open if stream.depth() < 2 => stream.enter()?,
            Step::Open if stream.element().name() == wanted => {
                if stream.read_element(records)? {
                    return Ok(true);
                }
            }
            Step::Open => _ = stream.read_element(&mut Records::default())?,
        }
    }
}

fn keyed<'a>(entry: Element<'a>, key: &str) -> Option<Element<'a>> {
    entry.children().find(|child| child.attribute("key").is_some_and(|known| known.trim_start_matches("ocel:") == key))
}

fn field(entry: Element<'_>, attribute: &str, key: &str) -> String {
    entry.attribute(attribute).or_else(|| keyed(entry, key)?.attribute("value")).unwrap_or_default().to_owned()
}

/// The children of the 2.0 section with this name, or of the 1.0 list with this key.
fn entries<'a>(entry: Element<'a>, section: &str, key: &str) -> impl Iterator<Item = Element<'a>> {
    entry
        .children()
        .find(|child| child.name() == section)
        .or_else(|| keyed(entry, key))
        .into_iter()
        .flat_map(Element::children)
}

fn attributes(entry: Element<'_>, key: &str) -> Vec<Attribute> {
    let attribute = |element: Element<'_>| {
        let (name, text) = (
            element.attribute("name").or(element.attribute("key"))?,
            element.attribute("value").unwrap_or(element.text()),
        );
        (!text.is_empty()).then(|| Attribute {
            name: name.to_owned(),
            text: text.to_owned(),
            notation: Notation::Literal,
            is_element: false,
            since: element.attribute("time").and_then(WrittenTime::scan),
        })
    };
    entries(entry, "attributes", key).filter_map(attribute).collect()
}

fn links(entry: Element<'_>, key: &str) -> Vec<Link> {
    let link = |link: Element<'_>| {
        let id = link.attribute("object-id").or(link.attribute("value"))?;
        Some((id.to_owned(), link.attribute("qualifier").unwrap_or_default().to_owned()))
    };
    entries(entry, "objects", key).filter_map(link).collect()
}

pub(super) fn read_objects(tape: Tape, add: &mut dyn FnMut(Object)) -> Result<()> {
    let mut stream = XmlStream::new(tape);
    while next_entry(&mut stream, "object", &mut Records::default())? {
        let entry = stream.element();
        add(Object {
            id: field(entry, "id", "id"),
            object_type: field(entry, "type", "type"),
            attributes: attributes(entry, "ovmap"),
            links: links(entry, "o2o"),
        });
    }
    Ok(())
}

pub(super) fn read_events(tape: Tape, sink: &mut Sink<'_>) -> Result<()> {
    let mut stream = XmlStream::new(tape);
    while next_entry(&mut stream, "event", sink.records())? {
        let entry = stream.element();
        sink.add(&Event {
            line: stream.tape().line(),
            id: field(entry, "id", "id"),
            activity: field(entry, "type", "activity"),
            time: field(entry, "time", "timestamp"),
            attributes: attributes(entry, "vmap"),
            objects: links(entry, "omap"),
        })?;
    }
    Ok(())
}
