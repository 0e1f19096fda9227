//! XES process logs. Globals are not applied: in real logs their values are placeholders.

use super::tape::Tape;
use super::traces::Traces;
use super::xml_element::Element;
use super::xml_stream::{Step, XmlStream};
use super::{Notation, RecordReader, Records};
use crate::error::Result;

pub(super) const NAME_KEY: &str = "concept:name";
pub(super) const TIME_KEY: &str = "time:timestamp";

/// Whether the text is XES, and not other XML whose root happens to be `log`.
pub(super) fn is_xes(head: &str) -> bool {
    let mut stream = XmlStream::new(Tape::over(head));
    if !matches!(stream.step(&mut Records::default()), Ok(Step::Open)) || stream.element().name() != "log" {
        return false;
    }
    stream.read_leniently();
    let is_typed = |element: Element<'_>| {
        element.attribute("key").is_some()
            && ["string", "date", "int", "float", "boolean", "id", "list", "container"].contains(&element.name())
    };
    let log = stream.element();
    log.attribute("xes.version").is_some() || has_descendant(log, &is_typed)
}

fn has_descendant(element: Element<'_>, test: &impl Fn(Element<'_>) -> bool) -> bool {
    element.children().any(|child| test(child) || has_descendant(child, test))
}

pub(super) struct XesReader {
    stream: XmlStream,
    traces: Traces,
    /// The keys that make up an activity, for events without a name.
    classifier: Vec<String>,
    path: String,
}

impl XesReader {
    pub fn new(tape: Tape) -> Self {
        Self { stream: XmlStream::new(tape), traces: Traces::default(), classifier: Vec::new(), path: String::new() }
    }
}

impl RecordReader for XesReader {
    fn read(&mut self, records: &mut Records) -> Result<bool> {
        let Self { stream, traces, classifier, path } = self;
        let step = stream.step(&mut traces.events)?;
        if step != Step::Open {
            traces.flush(records, step == Step::End);
            return Ok(step == Step::Close);
        }
        if matches!(stream.element().name(), "log" | "trace") {
            traces.flush(records, false);
            if stream.element().name() == "trace" {
                traces.begin();
            }
            stream.enter()?;
        } else if stream.read_element(&mut traces.events)? {
            let element = stream.element();
            if element.name() == "event" {
                element.children().for_each(|attribute| push_attribute(&mut traces.events, attribute, "", path, false));
                if let Some(activity) = classified(element, classifier) {
                    traces.events.push(NAME_KEY, &activity, Notation::Excerpt, false);
                }
                traces.events.accept(stream.tape().line());
            } else if element.name() == "classifier"
                && classifier.is_empty()
                && element.attribute("scope") != Some("trace")
            {
                *classifier = classifier_keys(element.attribute("keys").unwrap_or_default());
            } else if traces.is_open() {
                push_attribute(&mut traces.attributes, element, "case:", path, false);
            }
        }
        if !traces.is_open() {
            traces.flush(records, false);
        }
        Ok(true)
    }
}

/// Spaces part the keys, except within single quotes. The transition is a step of an activity, and not part of its name.
fn classifier_keys(keys: &str) -> Vec<String> {
    let pieces = keys.split('\'').enumerate();
    let keys = pieces.flat_map(|(place, piece)| piece.split(move |c: char| c.is_whitespace() && place % 2 == 0));
    keys.filter(|key| !["", NAME_KEY, "lifecycle:transition"].contains(key)).map(str::to_owned).collect()
}

/// The activity of an event that has no name.
fn classified(event: Element<'_>, keys: &[String]) -> Option<String> {
    let value = |key: &str| event.children().find(|child| child.attribute("key") == Some(key))?.attribute("value");
    if keys.is_empty() || value(NAME_KEY).is_some() {
        return None;
    }
    // Old logs leave the quotes out.
    let values: Vec<&str> = keys.iter().filter_map(|key| value(key)).collect();
    if values.is_empty() { value(&keys.join(" ")).map(str::to_owned) } else { Some(values.join("+")) }
}

/// Adds an attribute, and those nested in it under dotted names. `separator` joins its key to `path`.
fn push_attribute(records: &mut Records, attribute: Element<'_>, separator: &str, path: &mut String, in_list: bool) {
    let parent = path.len();
    // `<values>` only wraps the elements of a list, and has no key.
    if let Some(key) = attribute.attribute("key").or((attribute.name() != "values").then_some("_")) {
        path.extend([separator, key]);
    }
    if let Some(value) = attribute.attribute("value") {
        let (meant, notation) = match (attribute.name(), value) {
            // PM4Py writes this for an empty cell.
            ("int" | "float", "nan" | "NaN") | ("date", "NaT") => ("", Notation::Blank),
            ("boolean", "1") => ("true", Notation::Literal),
            ("boolean", "0") => ("false", Notation::Literal),
            ("int" | "float" | "boolean", _) => (value, Notation::Literal),
            _ => (value, Notation::Text),
        };
        if meant != value {
            records.push(path, value, Notation::Original, false);
        }
        records.push(path, meant, notation, in_list);
    }
    for child in attribute.children() {
        push_attribute(records, child, ".", path, in_list || attribute.name() == "list");
    }
    path.truncate(parent);
}
