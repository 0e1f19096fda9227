//! Notes on figures that are right as asked, and easy to misread.

use super::Unit;
use crate::error::Result;
use crate::event::{Field, FieldRef, Kind};
use crate::expr::{EventData, quote_name};
use crate::index::Snapshot;
use crate::store::Store;

/// An attribute of an instance is its last value, which misleads where the instance has several. The first hits are checked.
pub(crate) fn last_value_caveats(
    snapshot: &Snapshot,
    unit: Unit,
    numbers: impl Iterator<Item = u32>,
    fields: Vec<FieldRef>,
) -> Result<Vec<String>> {
    const MOST_HITS: usize = 1000;
    const MOST_EVENTS_OF_A_HIT: usize = 1000;
    if unit == Unit::Event || fields.is_empty() {
        return Ok(Vec::new());
    }
    let numbers: Vec<u32> = numbers.take(MOST_HITS).collect();
    let reader = unit.reader(snapshot, &numbers, fields.clone())?;
    let mut caveats = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let Field::Attribute(attributes) = &field.field else { continue };
        let varies = |number: &u32| {
            let events = unit.events(snapshot, *number).into_iter().take(MOST_EVENTS_OF_A_HIT);
            let mut values = events.map(|event| reader.field(index, event)).filter(|value| !value.is_null());
            values.next().is_some_and(|first| values.any(|value| value != first))
        };
        let catalog = &snapshot.store.catalog;
        let built_in = catalog.built_in(attributes[0]).map(|field| catalog.name_of(field));
        let name = built_in.unwrap_or(catalog.attributes.get(attributes[0]));
        let kinds = catalog.attribute_uses[attributes[0] as usize].kinds;
        let advice = match Kind::Integer.is_among(kinds) || Kind::Decimal.is_among(kinds) {
            true => format!("An inner aggregate, as in max(max({})), takes them all", quote_name(name)),
            false => "A table of events counts them all".into(),
        };
        let caveat =
            format!("Some hits have several values of {}, and only the last counts. {advice}", quote_name(name));
        if !caveats.contains(&caveat) && numbers.iter().any(varies) {
            caveats.push(caveat);
        }
    }
    Ok(caveats)
}

/// A table row of several steps puts its cells on each of its events, so a sum over those counts it more than once.
/// `is_summed` tells the event types that go into the sum.
pub(crate) fn repeated_row_caveat(store: &Store, field: &FieldRef, is_summed: impl Fn(u32) -> bool) -> Option<String> {
    let Field::Attribute(attributes) = &field.field else { return None };
    let (catalog, attribute) = (&store.catalog, *attributes.first()?);
    let has_attribute = |&event_type: &u32| catalog.attributes_of_type[event_type as usize].contains(&attribute);
    let types = (0..catalog.types.len() as u32).filter(|&own| is_summed(own) && field.applies_to(own));
    let summed = Vec::from_iter(types.filter(has_attribute).map(|own| catalog.types.get(own)));
    // A look-up's row goes on every event with its key, whatever table that is from.
    let is_looked_up = catalog.attribute_uses[attribute as usize].is_looked_up;
    let of_one_row =
        |steps: &Vec<String>| Vec::from_iter(summed.iter().copied().filter(|own| steps.iter().any(|step| step == own)));
    let mut repeated =
        is_looked_up.then(|| summed.clone()).into_iter().chain(catalog.step_types.iter().map(of_one_row));
    let (name, step) = (quote_name(catalog.attributes.get(attribute)), repeated.find(|steps| steps.len() > 1)?[0]);
    Some(format!(
        "{name} stands on each step of its row, so this sum counts a row more than once. Take one step, as in sum({name} where type = {step:?})"
    ))
}
