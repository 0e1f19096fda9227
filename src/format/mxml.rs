//! MXML process logs. Their fields get the names that XES gave them later.

use super::tape::Tape;
use super::traces::{CASE_ID, Traces};
use super::xes::{NAME_KEY, TIME_KEY};
use super::xml_element::Element;
use super::xml_stream::{Step, XmlStream};
use super::{Notation, RecordReader, Records};
use crate::error::Result;

const XES_NAMES: [(&str, &str); 4] = [
    ("workflowmodelelement", NAME_KEY),
    ("timestamp", TIME_KEY),
    ("eventtype", "lifecycle:transition"),
    ("originator", "org:resource"),
];

pub(super) struct MxmlReader {
    stream: XmlStream,
    traces: Traces,
}

impl MxmlReader {
    pub fn new(tape: Tape) -> Self {
        Self { stream: XmlStream::new(tape), traces: Traces::default() }
    }
}

impl RecordReader for MxmlReader {
    fn read(&mut self, records: &mut Records) -> Result<bool> {
        let Self { stream, traces } = self;
        let step = stream.step(&mut traces.events)?;
        if step != Step::Open {
            traces.flush(records, step == Step::End);
            return Ok(step == Step::Close);
        }
        match stream.element().name().to_lowercase().as_str() {
            "workflowlog" | "process" => stream.enter()?,
            "processinstance" => {
                traces.flush(records, false);
                traces.begin();
                for (name, value) in stream.element().attributes().filter(|(_, value)| !value.is_empty()) {
                    traces.attributes.push(
                        &if name == "id" { CASE_ID.to_owned() } else { format!("case:{name}") },
                        value,
                        Notation::Text,
                        false,
                    );
                }
                stream.enter()?;
            }
            _ if !stream.read_element(&mut traces.events)? => {}
            "audittrailentry" => {
                push_entry(&mut traces.events, stream.element());
                traces.events.accept(stream.tape().line());
            }
            "data" if traces.is_open() => push_data(&mut traces.attributes, stream.element(), "case:"),
            _ => {}
        }
        Ok(true)
    }
}

fn push_entry(records: &mut Records, entry: Element<'_>) {
    for child in entry.children() {
        match XES_NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(child.name())) {
            Some((_, name)) => {
                records.push(name, child.attribute("unknowntype").unwrap_or(child.text()), Notation::Text, false)
            }
            None if child.name().eq_ignore_ascii_case("data") => push_data(records, child, ""),
            None => records.push_untyped(child.name(), child.text()),
        }
    }
}

fn push_data(records: &mut Records, data: Element<'_>, prefix: &str) {
    // Logs that were converted from XES repeat its standard fields here.
    let attributes = data.children().filter_map(|attribute| Some((attribute.attribute("name")?, attribute.text())));
    for (name, text) in attributes.filter(|(name, _)| XES_NAMES.iter().all(|(_, standard)| standard != name)) {
        records.push_untyped(&format!("{prefix}{name}"), text);
    }
}
