//! One expression over many hits.

use rayon::prelude::*;

use super::Unit;
use crate::error::{Result, SyntaxError};
use crate::event::{Field, FieldRef, Kind, Value, Zone};
use crate::expr::{Binder, Evaluator, EventData, Expression, Level, quote_name};
use crate::index::Snapshot;

pub(crate) struct HitValues<'a> {
    snapshot: &'a Snapshot,
    unit: Unit,
    pub expression: Expression,
    fields: Vec<FieldRef>,
    unknown_name: Option<SyntaxError>,
}

impl<'a> HitValues<'a> {
    /// A name that the unit lacks is an error.
    pub fn new(snapshot: &'a Snapshot, unit: Unit, text: &str) -> Result<Self> {
        let mut values = Self::lenient(snapshot, unit, text)?;
        values.unknown_name.take().map_or(Ok(values), |unknown| Err(unknown.into()))
    }

    /// A name that the unit lacks, such as another correlation's metric, is null.
    pub fn lenient(snapshot: &'a Snapshot, unit: Unit, text: &str) -> Result<Self> {
        let metrics = unit.metric_names(snapshot);
        let mut binder = Binder::new(&snapshot.store.catalog, &metrics);
        let expression = binder.bind_text(text, Level::Instance)?;
        Ok(Self {
            snapshot,
            unit,
            expression,
            fields: binder.fields,
            unknown_name: binder.unknown_names.into_iter().next(),
        })
    }

    /// Refuses an expression with a name that neither the events nor any correlation has.
    pub fn check_known(snapshot: &Snapshot, text: &str) -> Result<()> {
        let metrics: Vec<String> = snapshot.model().correlations.iter().flat_map(|spec| spec.metric_names()).collect();
        let mut binder = Binder::new(&snapshot.store.catalog, &metrics);
        binder.bind_text(text, Level::Instance)?;
        binder.unknown_names.into_iter().next().map_or(Ok(()), |unknown| Err(unknown.into()))
    }

    pub fn caveats(&self, numbers: &[u32]) -> Result<Vec<String>> {
        let fields = self.expression.last_valued_fields().map(|field| self.fields[field].clone());
        last_value_caveats(self.snapshot, self.unit, numbers.iter().copied(), fields.collect())
    }

    /// What `convert` makes of each hit's value.
    pub fn map<T: Send>(
        &self,
        numbers: &[u32],
        zone: &Zone,
        convert: impl Fn(Value<'_>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let reader = self.unit.reader(self.snapshot, numbers, self.fields.clone())?;
        let evaluator = Evaluator::new(&reader, zone);
        let value =
            |&number: &u32| convert(evaluator.on_instance(&self.expression, &self.unit.view(self.snapshot, number)));
        Ok(numbers.par_iter().map(value).collect())
    }
}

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
            let events = unit.events(snapshot, number).iter().take(MOST_EVENTS_OF_A_HIT);
            let mut values = events.map(|&event| reader.field(index, event)).filter(|value| !value.is_null());
            values.next().is_some_and(|first| values.any(|value| value != first))
        };
        let catalog = &snapshot.store.catalog;
        let name = catalog.attributes.get(attributes[0]);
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
