//! Tells where the model and the events do not fit each other.

use crate::index::InstanceIndex;
use crate::model::Linking;
use crate::store::Store;
use crate::wording::{counted, unknown};

pub(super) fn model_warnings(store: &Store, instances: &InstanceIndex) -> Vec<String> {
    let catalog = &store.catalog;
    let mut warnings = Vec::new();
    for (spec, correlation) in
        instances.model.correlations.iter().zip(&instances.correlations).filter(|_| store.len() > 0)
    {
        let Linking::Set(set) = &spec.linking else { continue };
        for (_, rule) in set.rules.iter().enumerate().filter(|(number, _)| !correlation.has_used(*number)) {
            let mut attributes = rule.keys.iter().flatten();
            let cause = match (&rule.event_type, attributes.clone().find(|name| catalog.attribute(name).is_none())) {
                (Some(event_type), _) if catalog.event_type(event_type).is_none() => {
                    unknown("event type", event_type, catalog.types.iter())
                }
                (_, Some(attribute)) => unknown("attribute", attribute, catalog.attributes.iter()),
                (event_type, None) => format!(
                    "no {} has `{}`",
                    event_type.as_deref().unwrap_or("event"),
                    attributes.next().map_or("", String::as_str)
                ),
            };
            warnings.push(format!("set `{}` lacks a key so far: {cause}", spec.name));
        }
        if let ignored @ 1.. = correlation.ignored_keys() {
            warnings.push(format!(
                "set `{}` ignored {}: empty values and placeholders link nothing",
                spec.name,
                counted(ignored, "key")
            ));
        }
    }
    warnings
}
