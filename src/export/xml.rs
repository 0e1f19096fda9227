//! Events as XML that says the kind of each value. `format::exported` reads it.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, BytesText, Event as Markup};

use super::Out;
use super::events::each_event;
use super::shape::Scalar;
use crate::event::{Position, Value};
use crate::format::exported::{XML_ROOT, escaped_for_xml};
use crate::progress::Progress;
use crate::store::Store;

/// A document whose data is all in attributes, with line ends where the caller wants them.
pub(super) struct Document<'a>(Writer<Out<'a>>);

impl<'a> Document<'a> {
    pub fn begin(out: Out<'a>) -> io::Result<Self> {
        let mut document = Self(Writer::new(out));
        document.0.write_event(Markup::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        document.end_line().map(|()| document)
    }

    pub fn open(&mut self, name: &str, attributes: &[(&str, &str)]) -> io::Result<()> {
        self.0.write_event(Markup::Start(BytesStart::new(name).with_attributes(attributes.iter().copied())))
    }

    pub fn empty(&mut self, name: &str, attributes: &[(&str, &str)]) -> io::Result<()> {
        self.0.write_event(Markup::Empty(BytesStart::new(name).with_attributes(attributes.iter().copied())))
    }

    pub fn close(&mut self, name: &str) -> io::Result<()> {
        self.0.write_event(Markup::End(BytesEnd::new(name)))
    }

    pub fn end_line(&mut self) -> io::Result<()> {
        self.0.write_event(Markup::Text(BytesText::new("\n")))
    }

    pub fn close_line(&mut self, name: &str) -> io::Result<()> {
        self.close(name).and_then(|()| self.end_line())
    }
}

pub(super) fn write(out: Out<'_>, store: &Store, positions: &[Position], progress: &Progress) -> io::Result<()> {
    const ROOT: &str = "events";
    let mut document = Document::begin(out)?;
    // An import knows an export by just this line.
    document.0.write_event(Markup::Start(BytesStart::from_content(XML_ROOT.trim_matches(['<', '>']), ROOT.len())))?;
    document.end_line()?;
    each_event(store, positions, progress, |_, event| {
        let (id, event_type) = (event.id.to_string(), escaped_for_xml(&event.event_type));
        let [time, end] = [event.time, event.end].map(|time| Value::from(time).to_string());
        let mut attributes = vec![("id", &*id), ("type", &*event_type)];
        attributes.extend(event.time.map(|_| ("time", &*time)));
        // Also where it is empty, since an import looks only at the first events to learn that there are ends.
        attributes.extend(store.has_end_times().then_some(("end", &*end)));
        document.open("event", &attributes)?;
        for (name, value) in &event.attributes {
            write_value(&mut document, &[("name", &escaped_for_xml(name))], value)?;
        }
        document.close_line("event")
    })?;
    document.close_line(ROOT)
}

/// `naming` is empty for an element of a list.
fn write_value(document: &mut Document<'_>, naming: &[(&str, &str)], value: &Value<'_>) -> io::Result<()> {
    if let Value::List(elements) = value {
        document.open("list", naming)?;
        elements.iter().try_for_each(|element| write_value(document, &[], element))?;
        return document.close("list");
    }
    let kind = match Scalar::of(value) {
        Scalar::Boolean => "boolean",
        Scalar::Integer | Scalar::Number => "number",
        Scalar::Time => "time",
        Scalar::Text => "text",
    };
    document.empty(kind, &[naming, &[("value", &escaped_for_xml(&value.to_text()))]].concat())
}
