//! Holds events to their declared types.

use crate::event::{Batch, ColumnOrigin, Kind, Value, is_named, names_matching};
use crate::model::{TypeSpec, Types};

/// For each event that breaks its type's declaration: its row, and why.
pub(super) fn violations(batch: &Batch, types: &Types) -> Vec<(usize, String)> {
    let spec_of = |name| {
        names_matching(name, types.specs.iter().map(|spec| spec.name.as_str()))
            .first()
            .map(|&number| &types.specs[number as usize])
    };
    let checks: Vec<Option<Check<'_>>> =
        batch.head.type_names.iter().map(|name| Some(Check::new(spec_of(name)?, batch))).collect();
    let violation =
        |(row, &event_type): (usize, &u32)| Some((row, checks[event_type as usize].as_ref()?.violation(batch, row)?));
    batch.head.types.iter().enumerate().filter_map(violation).collect()
}

struct Check<'a> {
    spec: &'a TypeSpec,
    /// The columns of each declared attribute.
    declared: Vec<Vec<u32>>,
    /// The columns in which the type may have no value.
    forbidden: Vec<usize>,
}

impl<'a> Check<'a> {
    fn new(spec: &'a TypeSpec, batch: &Batch) -> Self {
        let is_forbidden = |&column: &usize| {
            let summary = &batch.head.columns[column];
            !spec.allows_undeclared
                && summary.origin == ColumnOrigin::Input
                && !spec.attributes.iter().any(|attribute| is_named(&summary.name, &attribute.name))
        };
        let declared =
            spec.attributes.iter().map(|attribute| names_matching(&attribute.name, batch.column_names())).collect();
        Self { spec, declared, forbidden: (0..batch.columns.len()).filter(is_forbidden).collect() }
    }

    fn violation(&self, batch: &Batch, row: usize) -> Option<String> {
        let event_type = &self.spec.name;
        for (attribute, columns) in self.spec.attributes.iter().zip(&self.declared) {
            let name = &attribute.name;
            let value = columns
                .iter()
                .map(|&column| &batch.columns[column as usize])
                .find_map(|column| Some(column.value(column.code(row)?)));
            match (value, attribute.kind) {
                (None, _) if attribute.is_required => {
                    return Some(format!(
                        "type `{event_type}` requires `{name}`, which this event lacks. Add it, or change the model"
                    ));
                }
                (Some(value), Some(kind)) if !value.elements().iter().all(|element| is_of_kind(element, kind)) => {
                    let text = crate::wording::shortened(&value.to_text(), 40).into_owned();
                    return Some(format!(
                        "type `{event_type}` declares `{name}` as {}, but it is `{text}`. Correct it, or change the model",
                        kind.name()
                    ));
                }
                _ => {}
            }
        }
        let name = &batch.head.columns
            [*self.forbidden.iter().find(|&&column| batch.columns[column].code(row).is_some())?]
        .name;
        Some(format!("type `{event_type}` does not declare `{name}`. Declare it, or set allow_undeclared = true"))
    }
}

/// Anything can be text, and a list may have one element.
fn is_of_kind(value: &Value<'_>, kind: Kind) -> bool {
    match (kind, value) {
        (Kind::Text | Kind::List, _) => true,
        (Kind::Boolean, _) => ["true", "false"].contains(&value.to_text().to_lowercase().as_str()),
        (_, Value::Boolean(_)) => false,
        (Kind::Integer, _) => value.as_integer().is_some(),
        (Kind::Decimal, _) => value.as_number().is_some(),
        (Kind::Time, _) => value.as_time().is_some(),
    }
}
