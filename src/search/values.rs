//! One expression over many hits.

use fixedbitset::FixedBitSet;

use super::{Unit, last_value_caveats};
use crate::error::{Result, SyntaxError};
use crate::event::{FieldRef, Value, Zone};
use crate::expr::{Binder, Evaluator, Expression, Level};
use crate::index::Snapshot;
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::tuning::{MOST_LOADS, PAGE_SIZE, VECTOR};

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
        self.map_with(numbers, zone, &Progress::default(), &convert)
    }

    fn map_with<T: Send>(
        &self,
        numbers: &[u32],
        zone: &Zone,
        progress: &Progress,
        convert: &(dyn Fn(Value<'_>) -> T + Sync),
    ) -> Result<Vec<T>> {
        let reader = self.unit.reader(self.snapshot, numbers, self.fields.clone())?;
        let evaluator = Evaluator::new(&reader, zone);
        let of_vector = |numbers: &[u32]| {
            let numbers = numbers.iter().filter(|_| !progress.is_cancelled());
            let hits = Vec::from_iter(numbers.map(|&number| self.unit.view(self.snapshot, number)));
            Vec::from_iter(evaluator.on_instances(&self.expression, &hits).into_iter().map(convert))
        };
        let values = numbers.chunks(VECTOR).par_map(of_vector).flatten().collect();
        progress.check().map(|()| values)
    }

    /// Like [`map`](Self::map), for any number of hits. `take` gets some of them at a time, with what was made of each.
    pub fn in_parts<T: Send>(
        &self,
        hits: &FixedBitSet,
        zone: &Zone,
        progress: &Progress,
        convert: impl Fn(Value<'_>) -> T + Sync,
        mut take: impl FnMut(&[u32], Vec<T>),
    ) -> Result<()> {
        let size = (hits.count_ones(..) / MOST_LOADS).max(16 * PAGE_SIZE.get());
        let mut numbers = hits.ones().map(|number| number as u32);
        while let part = Vec::from_iter(numbers.by_ref().take(size))
            && !part.is_empty()
        {
            take(&part, self.map_with(&part, zone, progress, &convert)?);
        }
        Ok(())
    }

    /// Those of `hits` whose value passes the test.
    pub fn passing(
        &self,
        hits: &FixedBitSet,
        zone: &Zone,
        progress: &Progress,
        test: &(dyn Fn(&Value<'_>) -> bool + Sync),
    ) -> Result<FixedBitSet> {
        let mut passing = FixedBitSet::with_capacity(hits.len());
        let note = |numbers: &[u32], verdicts: Vec<bool>| {
            numbers.iter().zip(verdicts).for_each(|(&number, passes)| passing.set(number as usize, passes))
        };
        self.in_parts(hits, zone, progress, |value| test(&value), note)?;
        Ok(passing)
    }
}
