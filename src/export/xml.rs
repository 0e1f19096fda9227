//! Events as XML that says the kind of each value. `format::exported` reads it.

use std::borrow::Cow;
use std::io;

use super::Out;
use super::events::each_event;
use super::shape::Scalar;
use crate::event::{Position, Value};
use crate::format::exported::{XML_ROOT, escaped_for_xml};
use crate::progress::Progress;
use crate::store::Store;

pub(super) const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;

/// Text for an attribute's value. Line ends and tabs become references, or a reader would make spaces of them.
pub(super) fn quoted(text: &str) -> Cow<'_, str> {
    let escaped = quick_xml::escape::escape(escaped_for_xml(text));
    if escaped.contains(['\n', '\r', '\t']) {
        escaped.replace('\n', "&#10;").replace('\r', "&#13;").replace('\t', "&#9;").into()
    } else {
        escaped
    }
}

pub(super) fn write(out: Out<'_>, store: &Store, positions: &[Position], progress: &Progress) -> io::Result<()> {
    writeln!(out, "{DECLARATION}\n{XML_ROOT}")?;
    each_event(store, positions, progress, |_, event| {
        write!(out, r#"<event id="{}" type="{}""#, event.id, quoted(&event.event_type))?;
        event.time.iter().try_for_each(|time| write!(out, r#" time="{time}""#))?;
        // Also where it is empty, since an import looks only at the first events to learn that there are ends.
        if store.has_end_times() {
            write!(out, r#" end="{}""#, Value::from(event.end))?;
        }
        write!(out, ">")?;
        event
            .attributes
            .iter()
            .try_for_each(|(name, value)| write_value(out, &format!(r#" name="{}""#, quoted(name)), value))?;
        writeln!(out, "</event>")
    })?;
    writeln!(out, "</events>")
}

fn write_value(out: Out<'_>, name: &str, value: &Value<'_>) -> io::Result<()> {
    if let Value::List(elements) = value {
        write!(out, "<list{name}>")?;
        elements.iter().try_for_each(|element| write_value(out, "", element))?;
        return write!(out, "</list>");
    }
    let kind = match Scalar::of(value) {
        Scalar::Boolean => "boolean",
        Scalar::Integer | Scalar::Number => "number",
        Scalar::Time => "time",
        Scalar::Text => "text",
    };
    write!(out, r#"<{kind}{name} value="{}"/>"#, quoted(&value.to_text()))
}
