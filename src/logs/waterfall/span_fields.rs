//! Where the formats of traces keep a span's id, its parent and its service.

use crate::event::{Event, Value};

// In lower case and without punctuation, the likeliest first.
const IDS: [&str; 3] = ["spanid", "contextspanid", "id"];
const PARENTS: [&str; 4] = ["parentspanid", "parentid", "referencesspanid", "parent"];
const SERVICES: [&str; 5] =
    ["resourceattributesservicename", "processservicename", "localendpointservicename", "servicename", "service"];

pub(super) struct SpanFields {
    pub id: Option<String>,
    pub parent: Option<String>,
    pub service: Option<String>,
    /// Zipkin gives the server's side of a call the id of the client's, and marks it so.
    pub is_shared: bool,
}

fn is_spelled(name: &str, wanted: &str) -> bool {
    name.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase()).eq(wanted.bytes())
}

/// Only the names that are sure to: a bare `parent` may be anything's.
pub(super) fn names_parent(attribute: &str) -> bool {
    PARENTS[..3].iter().any(|wanted| is_spelled(attribute, wanted))
}

impl SpanFields {
    pub fn of(event: &Event) -> Self {
        let value =
            |wanted: &str| event.attributes.iter().find(|(name, _)| is_spelled(name, wanted)).map(|(_, value)| value);
        let text = |names: &[&str]| {
            let mut texts = names.iter().filter_map(|name| Some(value(name)?.elements().first()?.to_text()));
            texts.find(|text| !text.trim().is_empty()).map(|text| text.trim().to_owned())
        };
        // Some write zeros or a dash for no parent, and some leave off an id's leading zeros.
        let id = |names| text(names).map(|id| id.trim_start_matches('0').to_lowercase());
        Self {
            parent: id(&PARENTS).filter(|id| id != "-"),
            id: id(&IDS),
            service: text(&SERVICES),
            is_shared: value("shared") == Some(&Value::Boolean(true)),
        }
    }
}
