//! Tells where the model and the events do not fit each other.

use crate::correlate::{Hub, hubs};
use crate::index::Indexes;
use crate::model::{KeyRule, Linking};
use crate::store::Store;
use crate::wording::{counted, unknown};

pub(super) fn model_warnings(store: &Store, indexes: &Indexes) -> Vec<String> {
    let catalog = &store.catalog;
    // A rule for a parent or a virtual type is used through its copies, any of which may have no events yet.
    let is_own = |rule: &KeyRule| {
        !rule.is_inherited && rule.event_type.as_ref().is_none_or(|name| catalog.family(name).is_none())
    };
    let mut warnings = Vec::new();
    for attribute in indexes.model.shaping.attributes.iter().filter(|_| store.len() > 0) {
        let missing = attribute.inputs.iter().find(|name| catalog.field(name).is_none());
        let cause = missing.map(|name| unknown("attribute", name, catalog.field_names()));
        warnings.extend(cause.map(|cause| format!("attribute `{}` lacks an input so far: {cause}", attribute.name)));
    }
    for (number, spec) in indexes.model.correlations.iter().enumerate() {
        let advice =
            |hub: &Hub| format!("in `{}`, {hub}. If it is not one case, add it to that set's `ignore` list", spec.name);
        warnings.extend(hubs(&indexes.model, &indexes.correlations, number).iter().map(advice));
    }
    for (spec, correlation) in indexes.model.correlations.iter().zip(&indexes.correlations).filter(|_| store.len() > 0)
    {
        let Linking::Set(set) = &spec.linking else { continue };
        for (_, rule) in
            set.rules.iter().enumerate().filter(|(number, rule)| !correlation.has_used(*number) && is_own(rule))
        {
            let mut attributes = rule.keys.iter().flatten();
            let cause = match (&rule.event_type, attributes.clone().find(|name| catalog.attribute(name).is_none())) {
                (Some(event_type), _) if catalog.event_types(event_type).is_none() => {
                    unknown("event type", event_type, catalog.type_names())
                }
                (_, Some(attribute)) => unknown("attribute", attribute, catalog.own_attributes()),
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
