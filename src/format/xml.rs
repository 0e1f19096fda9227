//! XML with an element for each event, whose attributes and child elements are its values.

use super::tape::Tape;
use super::xml_element::Element;
use super::xml_layout::wrappers;
use super::xml_stream::{Step, XmlStream};
use super::{Notation, RecordReader, Records};
use crate::error::Result;

/// Element names that say nothing about an event's type.
const GENERIC_NAMES: [&str; 12] =
    ["event", "row", "record", "item", "entry", "log", "logentry", "message", "e", "r", "element", "result"];

pub(super) struct XmlReader {
    stream: XmlStream,
    wrappers: Vec<String>,
}

impl XmlReader {
    pub fn new(tape: Tape, head: &str) -> Self {
        Self { stream: XmlStream::new(tape), wrappers: wrappers(head) }
    }

    /// For a text in which each document is an event.
    pub fn of_documents(tape: Tape) -> Self {
        Self { stream: XmlStream::new(tape), wrappers: Vec::new() }
    }
}

impl RecordReader for XmlReader {
    fn read(&mut self, records: &mut Records) -> Result<bool> {
        let Self { stream, wrappers } = self;
        let step = stream.step(records)?;
        if step != Step::Open {
            return Ok(step == Step::Close);
        }
        // Of many documents in a row, a later one may be a bare event.
        let wrapper = wrappers.get(stream.depth());
        if wrapper.is_some_and(|wrapper| wrapper == stream.element().name()) {
            stream.enter()?;
        } else if stream.read_element(records)? {
            let element = stream.element();
            let is_lone_value = element.size() == 1
                && element.attributes().next().is_none()
                && GENERIC_NAMES.iter().all(|name| !name.eq_ignore_ascii_case(element.name()));
            if stream.depth() > 0 && (wrapper.is_some() || (is_lone_value && !element.text().is_empty())) {
                records.warn(format!("<{}> describes the file rather than an event, and was skipped", element.name()));
            } else {
                push_event(records, element);
                records.accept(stream.tape().line());
            }
        }
        Ok(true)
    }
}

fn push_event(records: &mut Records, element: Element<'_>) {
    if !GENERIC_NAMES.iter().any(|name| name.eq_ignore_ascii_case(element.name())) {
        records.push("", element.name(), Notation::Label, false);
    }
    if !element.text().is_empty() {
        records.push_untyped("text", element.text());
    }
    push_content(records, element, &mut String::new());
}

/// Adds the attributes and children of `element`, their names following `path`.
fn push_content(records: &mut Records, element: Element<'_>, path: &mut String) {
    let parent = path.len();
    let descend = |path: &mut String, name: &str| {
        path.truncate(parent);
        path.extend([if parent > 0 { "." } else { "" }, name]);
    };
    for (name, value) in element.attributes() {
        descend(path, name);
        records.push_untyped(path, value);
    }
    for child in element.children() {
        if let Some((name, value)) = named_value(child) {
            descend(path, name);
            records.push_untyped(path, value);
            continue;
        }
        descend(path, child.name());
        if !child.text().is_empty() || (child.size() == 1 && child.attributes().next().is_none()) {
            records.push_untyped(path, child.text());
        }
        push_content(records, child, path);
    }
    path.truncate(parent);
}

/// `<Data Name="User">ann</Data>` and `<field key="User" value="ann"/>` both mean `User`.
fn named_value(element: Element<'_>) -> Option<(&str, &str)> {
    const CARRIERS: [&str; 8] = ["data", "field", "attribute", "attr", "property", "param", "parameter", "value"];
    CARRIERS.iter().find(|carrier| carrier.eq_ignore_ascii_case(element.name())).filter(|_| element.size() == 1)?;
    let mut attributes = element.attributes();
    let (_, name) = attributes
        .next()
        .filter(|(key, name)| (key.eq_ignore_ascii_case("name") || *key == "key") && !name.is_empty())?;
    match (attributes.next(), attributes.next()) {
        (None, _) => Some((name, element.text())),
        (Some((key, value)), None) if key.eq_ignore_ascii_case("value") && element.text().is_empty() => {
            Some((name, value))
        }
        _ => None,
    }
}
