//! Finds which elements of an unknown XML file are the events.

use super::Records;
use super::known_layout::KnownLayout;
use super::tape::Tape;
use super::xml_element::Element;
use super::xml_stream::{Step, XmlStream};
use crate::event::WrittenTime;

/// The names of the elements around the events, outermost first. Empty where each document is one event.
pub(super) fn wrappers(head: &str) -> Vec<String> {
    let mut stream = XmlStream::new(Tape::over(head));
    let mut path = Vec::new();
    if matches!(stream.step(&mut Records::default()), Ok(Step::Open)) {
        stream.read_leniently();
        let layouts =
            KnownLayout::all().iter().filter(|layout| layout.element.is_some() && layout.is_suggested_by(head));
        if let Some(known) = layouts.filter_map(|layout| way_to(layout.element.as_ref()?, stream.element())).next() {
            return known;
        }
        let mut wrapper = Some(stream.element()).filter(|root| !is_event(*root));
        while let Some(element) = wrapper {
            path.push(element.name().to_owned());
            wrapper = element.children().find(|child| holds_the_bulk(*child, element) && !is_event(*child));
        }
    }
    path
}

/// The names of the elements around the first that is called `name`.
fn way_to(name: &str, element: Element<'_>) -> Option<Vec<String>> {
    if element.name() == name {
        return Some(Vec::new());
    }
    let inner = element.children().find_map(|child| way_to(name, child))?;
    Some([element.name().to_owned()].into_iter().chain(inner).collect())
}

/// Whether the siblings of `child` can only be a header or a footer.
fn holds_the_bulk(child: Element<'_>, parent: Element<'_>) -> bool {
    child.size() * 2 >= parent.size() && parent.children().filter(|sibling| sibling.name() == child.name()).count() == 1
}

fn has_time_attribute(element: Element<'_>) -> bool {
    element.attributes().any(|(_, value)| WrittenTime::scan(value).is_some())
}

fn has_time(element: Element<'_>) -> bool {
    has_time_attribute(element) || WrittenTime::scan(element.text()).is_some() || element.children().any(has_time)
}

fn has_own_time(element: Element<'_>) -> bool {
    element.children().any(|child| WrittenTime::scan(child.text()).is_some())
}

fn is_named_like_a_list(element: Element<'_>) -> bool {
    let name = element.name().to_lowercase();
    ["events", "rows", "records", "entries", "log", "logs", "list", "root", "history"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

/// An element that could be a record, as opposed to one field.
fn is_structured(element: Element<'_>) -> bool {
    let attributes = element.attributes().count();
    element.children().next().is_some()
        || attributes > 2
        || has_time_attribute(element)
        || (attributes > 0 && element.text().is_empty())
}

/// Whether the element's children are the fields of one event, rather than events themselves.
fn is_event(element: Element<'_>) -> bool {
    let records = element.children().filter(|child| is_structured(*child));
    let (structured, children) = (records.clone().count(), element.children().count());
    match records.clone().filter(|record| has_time(*record)).count() {
        _ if children == 0 => element.attributes().count() > 1 || has_time_attribute(element),
        _ if structured > 0 && is_named_like_a_list(element) && !has_own_time(element) => false,
        // Without times below it, it is a list only if it has no time itself and holds little but records.
        0 => has_time(element) || structured * 2 <= children,
        // One timed child is a section such as `Header`, unless it is the only one, or a list in turn.
        1 => {
            children > 1
                && records.clone().all(|record| !holds_the_bulk(record, element) || is_event(record))
                && !repeats_a_name(element)
        }
        _ => structured * 2 <= children && !repeats_a_name(element),
    }
}

/// Whether its first two structured children are of one kind, as the entries of a list tend to be.
fn repeats_a_name(element: Element<'_>) -> bool {
    let mut names = element.children().filter(|child| is_structured(*child)).map(Element::name);
    names.next().is_some_and(|first| names.next() == Some(first))
}
