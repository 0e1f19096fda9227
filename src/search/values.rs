//! One expression over many hits.

use rayon::prelude::*;

use super::{Unit, last_value_caveats};
use crate::error::{Result, SyntaxError};
use crate::event::{FieldRef, Value, Zone};
use crate::expr::{Binder, Evaluator, Expression, Level};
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
