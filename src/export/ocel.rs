//! OCEL 2.0 JSON: an object type for each set, and an object for each of its instances.

use std::collections::BTreeMap;
use std::io;

use foldhash::{HashMap, HashSet};
use serde_json::{Value as Json, json};

use super::events::each_event;
use super::shape::{Scalar, Shape};
use super::{ExportReport, Out};
use crate::event::{Position, Value};
use crate::index::Snapshot;
use crate::progress::Progress;
use crate::wording::counted;

/// `positions` are in event order.
pub(super) fn write(
    out: Out<'_>,
    snapshot: &Snapshot,
    positions: &[Position],
    progress: &Progress,
) -> io::Result<ExportReport> {
    let timed = &positions[..positions.partition_point(|&event| snapshot.store.time(event).get().is_some())];
    let sets = 0..snapshot.model().correlations.iter().take_while(|spec| spec.rank() == 2).count();
    let objects_of = |event| {
        sets.clone().flat_map(move |set| {
            snapshot.membership(set).instances_of(event).into_iter().map(move |number| (set, number))
        })
    };

    // The object types go first, by which readers know the format.
    let object_types: Vec<Json> =
        sets.clone().map(|set| json!({"name": snapshot.spec(set).name, "attributes": []})).collect();
    write!(out, "{{\"objectTypes\": {},\n\"objects\": [", Json::from(object_types))?;
    let (mut ids, mut taken, mut separator) = (HashMap::<(usize, u32), String>::default(), HashSet::default(), "");
    for (set, number) in timed.iter().flat_map(|&event| objects_of(event)) {
        if let std::collections::hash_map::Entry::Vacant(slot) = ids.entry((set, number)) {
            // Ids are shared by all object types, and keys are not.
            let (name, key) =
                (&snapshot.spec(set).name, snapshot.indexes.correlations[set].key(number).unwrap_or_default());
            let mut candidates = [key.to_owned(), format!("{name}:{key}")]
                .into_iter()
                .chain((number..).map(|number| format!("{name}:{key} ({number})")));
            let id = slot.insert(candidates.find(|id| taken.insert(id.clone())).unwrap_or_default());
            write!(
                out,
                "{}\n{}",
                std::mem::replace(&mut separator, ","),
                json!({"id": id, "type": name, "attributes": [], "relationships": []})
            )?;
        }
    }

    write!(out, "\n],\n\"events\": [")?;
    let (mut shapes, mut unlinked, mut separator) = (BTreeMap::<String, BTreeMap<String, Shape>>::new(), 0, "");
    each_event(&snapshot.store, timed, progress, |position, event| {
        let link = |object: (usize, u32)| json!({"objectId": ids[&object], "qualifier": snapshot.spec(object.0).name});
        let relationships: Vec<Json> = objects_of(position).map(link).collect();
        unlinked += u64::from(relationships.is_empty());
        let of_type = shapes.entry(event.event_type.clone()).or_default();
        let mut attributes = Vec::new();
        for (name, value) in event.attributes {
            let set = sets.clone().find(|&set| snapshot.spec(set).name == name);
            // Readers keep an event's objects under their type's name, so its keys would stand there twice.
            if set.is_some_and(|set| holds_only_keys(snapshot, set, position, &value)) {
                continue;
            }
            // OCEL has no lists, and its tools keep the `ocel:` names for themselves.
            let value = if let Value::List(_) = value { value.to_string().into() } else { value };
            let name = if set.is_some() || name.starts_with("ocel:") { format!("event.{name}") } else { name };
            of_type.entry(name.clone()).or_default().add(&value);
            // The schema has every value as a string, whose kind the event type declares.
            attributes.push(json!({"name": name, "value": value.to_text()}));
        }
        let entry = json!({"id": format!("e{}", event.id), "type": event.event_type, "time": event.time, "attributes": attributes, "relationships": relationships});
        write!(out, "{}\n{entry}", std::mem::replace(&mut separator, ","))
    })?;
    writeln!(
        out,
        "\n],\n\"eventTypes\": {}}}",
        shapes.iter().map(|(name, shapes)| event_type(name, shapes)).collect::<Json>()
    )?;

    let left_out = (positions.len() - timed.len()) as u64;
    let warnings = [
        (left_out > 0).then(|| format!("{} left out, since OCEL needs a time", counted(left_out, "untimed event"))),
        (unlinked > 0).then(|| {
            format!(
                "{} written without an object, for being in no set. Some tools drop those",
                counted(unlinked, "event")
            )
        }),
    ];
    Ok(ExportReport {
        written: timed.len() as u64,
        left_out,
        warnings: warnings.into_iter().flatten().collect(),
        ..ExportReport::default()
    })
}

/// Whether the event's objects of this set say all that `value` does.
fn holds_only_keys(snapshot: &Snapshot, set: usize, event: Position, value: &Value<'_>) -> bool {
    let instances = snapshot.membership(set).instances_of(event).into_iter();
    let keys: HashSet<&str> = instances.filter_map(|number| snapshot.indexes.correlations[set].key(number)).collect();
    value.elements().iter().all(|element| keys.contains(element.to_text().trim()))
}

fn event_type(name: &str, shapes: &BTreeMap<String, Shape>) -> Json {
    let kind = |shape: &Shape| match shape.scalar() {
        Scalar::Boolean => "boolean",
        Scalar::Integer => "integer",
        Scalar::Number => "float",
        Scalar::Time => "time",
        Scalar::Text => "string",
    };
    json!({"name": name, "attributes": shapes.iter().map(|(name, shape)| json!({"name": name, "type": kind(shape)})).collect::<Json>()})
}
