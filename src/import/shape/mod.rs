//! Makes events of rows, as the model says.
//!
//! A table that a `[[source]]` matches keeps its rows in the store, and its events are made anew from them whenever
//! the model changes. Look-ups, computed attributes and new names for types only add to events, and so are undone
//! by taking that off again.

mod cells;
mod computed;
mod identity;
mod lookup;
mod steps;
mod table;
mod tally;

use std::sync::Arc;

use fixedbitset::FixedBitSet;

pub(crate) use self::identity::Identities;
pub(crate) use self::lookup::{Lookup, lookup_key};
pub(crate) use self::table::{DATE_AND_CLOCK, Table, TimeCell};
pub(crate) use self::tally::ShapeTally;
use super::extract::extract;
use crate::error::Result;
use crate::event::{Batch, Column, ColumnBuilder, ColumnOrigin, ColumnSummary, Entry, Reading, is_bare_name, is_named};
use crate::model::{EventType, Extraction, Linking, Model, Output, Shape, Shaping};
use crate::store::{Numbering, RowBatch, SourceRow, UsedColumns};

/// Given to an input column whose name the model takes for other values.
const DISPLACED_SUFFIX: &str = ".original";
/// In a batch's provenance: the types that were renamed. No input field can have this name.
const OWN_TYPE: &str = "\0type";

/// The events that a batch of rows gives.
#[derive(Default)]
pub(crate) struct Shaped {
    pub events: RowBatch,
    pub numbering: Numbering,
    /// The numbers that the events of replaced rows would have.
    pub holes: Vec<u32>,
}

#[derive(Clone)]
pub(crate) struct Shaper {
    shaping: Shaping,
    extractions: Vec<Extraction>,
    /// Each after those that give its key.
    lookups: Arc<[Lookup]>,
    /// The only attributes that events are to have, where just their links are of interest.
    wanted: Option<Vec<String>>,
}

impl Shaper {
    /// `rows_of` gives the rows of a source, and is asked for those that are look-ups.
    pub fn new<R: AsRef<[RowBatch]>>(
        model: &Model,
        sources: &[SourceRow],
        rows_of: impl Fn(&SourceRow) -> Result<R>,
    ) -> Result<Self> {
        let mut lookups = Vec::new();
        for shape in model.shaping.shapes.iter().filter(|shape| shape.is_lookup()) {
            let mut tables = Vec::new();
            let own = Vec::from_iter(sources_with(shape, &model.shaping, sources));
            for source in &own {
                for rows in rows_of(source)?.as_ref() {
                    tables.push(Table::open(rows, source, shape)?.batch);
                }
            }
            lookups.extend(own.first().and_then(|first| Lookup::new(shape, first.known_as(), tables)));
        }
        let (shaping, extractions) = (model.shaping.clone(), model.extractions.clone());
        Ok(Self { shaping, extractions, lookups: lookup::in_chain_order(lookups).into(), wanted: None })
    }

    /// A quicker one, whose events may lack all but the keys of `model`.
    pub fn for_keys_of(&self, model: &Model) -> Self {
        let sets = model
            .correlations
            .iter()
            .filter_map(|own| if let Linking::Set(set) = &own.linking { Some(set) } else { None });
        let keys = sets.flat_map(|set| &set.rules).flat_map(|rule| rule.keys.iter().flatten());
        let inputs = self.shaping.attributes.iter().flat_map(|attribute| &attribute.inputs);
        let wanted = keys.chain(inputs).chain(self.lookups.iter().flat_map(|lookup| &lookup.attributes));
        Self { wanted: Some(wanted.cloned().collect()), ..self.clone() }
    }

    /// The quickest, whose events have their types, times and numbers, and nothing else.
    pub fn for_numbering(&self) -> Self {
        let shaping = Shaping { attributes: Vec::new(), ..self.shaping.clone() };
        Self { shaping, extractions: Vec::new(), lookups: [].into(), wanted: Some(Vec::new()) }
    }

    fn wants(&self, column: &str) -> bool {
        self.wanted
            .as_ref()
            .is_none_or(|wanted| wanted.iter().any(|name| is_named(column, name) || is_bare_name(column, name)))
    }

    pub fn lookups(&self) -> &[Lookup] {
        &self.lookups
    }

    pub fn shape_of(&self, source: &SourceRow) -> Option<&Shape> {
        self.shaping.shape_for(source.known_as())
    }

    /// Adds what the model says to events that are their rows, once patterns have been extracted from them.
    pub fn enrich(&self, events: &mut RowBatch, tally: &mut ShapeTally) {
        let pending = self.look_up(&mut events.batch, self.lookups.iter().collect(), tally);
        self.finish(events, &[], pending, tally);
    }

    /// The events of a source whose rows are kept. Those of the `replaced` rows are left out.
    pub fn events(
        &self,
        rows: &RowBatch,
        source: &SourceRow,
        replaced: &FixedBitSet,
        tally: &mut ShapeTally,
    ) -> Result<Shaped> {
        let as_read = Shape::default();
        let shape = self.shape_of(source).unwrap_or(&as_read);
        tally.add_rows(rows, source, shape, replaced);
        if shape.is_lookup() {
            return Ok(Shaped::default());
        }
        let mut table = Table::open(rows, source, shape)?;
        extract(&mut table.batch, &self.extractions);
        let pending = self.look_up(&mut table.batch, self.lookups.iter().collect(), tally);
        let (mut shaped, step_times) = steps::events(&table, shape, replaced, self, tally)?;
        self.finish(&mut shaped.events, &step_times, pending, tally);
        tally.add_events(&shaped.events.batch);
        Ok(shaped)
    }

    /// Returns the look-ups whose keys the batch does not have.
    fn look_up<'a>(&self, batch: &mut Batch, mut lookups: Vec<&'a Lookup>, tally: &mut ShapeTally) -> Vec<&'a Lookup> {
        lookups.retain(|lookup| !lookup.apply(batch, |column| self.wants(column), tally));
        lookups
    }

    fn finish(
        &self,
        events: &mut RowBatch,
        step_times: &[(String, Column)],
        pending: Vec<&Lookup>,
        tally: &mut ShapeTally,
    ) {
        self.rename_types(events);
        for attribute in &self.shaping.attributes {
            computed::add(&mut events.batch, attribute, step_times, tally);
        }
        // A computed attribute may be the key.
        self.look_up(&mut events.batch, pending, tally);
    }

    fn rename_types(&self, RowBatch { batch, provenance }: &mut RowBatch) {
        let (own, types) = (batch.head.type_names.clone(), batch.head.types.clone());
        let new: Vec<&str> = own.iter().map(|name| self.shaping.type_name(name)).collect();
        if own.iter().eq(new.iter().copied()) {
            return;
        }
        let mut kept = ColumnBuilder::default();
        for (row, &event_type) in types.iter().enumerate() {
            let code = kept.intern(own.get(event_type), 0, || Entry::Text);
            kept.push(row, code, false);
        }
        provenance.consumed.push((OWN_TYPE.into(), kept.finish()));
        batch.retype(|row| new[types[row] as usize]);
    }
}

/// The sources that have this shape, in import order.
pub(crate) fn sources_with<'a>(
    shape: &'a Shape,
    shaping: &'a Shaping,
    sources: &'a [SourceRow],
) -> impl Iterator<Item = &'a SourceRow> {
    sources.iter().filter(|source| shaping.shape_for(source.known_as()).is_some_and(|own| own.pattern == shape.pattern))
}

/// The columns that become type and time under a shape.
pub(crate) fn used_columns(source: &SourceRow, shape: Option<&Shape>) -> UsedColumns {
    let (reading, as_read) = (&source.reading, Output::default());
    match shape.map_or(&as_read, |shape| &shape.output) {
        Output::Events { event_type, time } => UsedColumns {
            event_type: match event_type {
                EventType::AsRead => reading.type_field.clone(),
                EventType::Named(_) => None,
                EventType::FromColumn(column) => Some(column.clone()),
            },
            times: Vec::from_iter(time.clone().or(reading.time_field.clone())),
        },
        Output::Steps(steps) => {
            UsedColumns { event_type: None, times: steps.iter().map(|step| step.0.clone()).collect() }
        }
        Output::Lookup { .. } => UsedColumns::default(),
    }
}

/// How a source is read and shaped, for reports.
pub(crate) fn reading_in_words(reading: &Reading, shape: Option<&Shape>) -> String {
    match shape {
        None => reading.to_string(),
        Some(shape) if shape.output == Output::default() => format!("{reading}; {shape}"),
        Some(shape) if reading.encoding.is_empty() => format!("{}; {shape}", reading.format),
        Some(shape) => format!("{} in {}; {shape}", reading.format, reading.encoding),
    }
}

/// Takes off all that the model has added to events that are their rows. Returns whether there was anything.
pub(crate) fn strip(RowBatch { batch, provenance }: &mut RowBatch) -> bool {
    // Derived columns were added last, so the others keep their numbers.
    let kept = batch.head.columns.iter().take_while(|column| !column.origin.is_derived()).count();
    let had_columns = kept < batch.columns.len();
    batch.columns.truncate(kept);
    batch.head.columns.truncate(kept);
    batch.head.columns_of_type.iter_mut().for_each(|columns| columns.retain(|&column| (column as usize) < kept));
    for column in batch.head.columns.iter_mut().filter(|column| column.origin == ColumnOrigin::Displaced) {
        column.name.truncate(column.name.len() - DISPLACED_SUFFIX.len());
        column.origin = ColumnOrigin::Input;
    }
    let Some((_, own)) = provenance.consumed.extract_if(.., |(name, _)| name == OWN_TYPE).next() else {
        return had_columns;
    };
    let (names, types) = (batch.head.type_names.clone(), batch.head.types.clone());
    batch.retype(|row| own.code(row).map_or(names.get(types[row]), |code| own.text(code)));
    true
}

/// Adds a derived column. One that has its name already is kept under another.
pub(super) fn push_derived(batch: &mut Batch, name: &str, origin: ColumnOrigin, column: Column) {
    batch.head.columns.iter_mut().filter(|known| known.name == name).for_each(displace);
    batch.push_column(name, origin, column);
}

fn displace(column: &mut ColumnSummary) {
    column.name += DISPLACED_SUFFIX;
    if column.origin == ColumnOrigin::Input {
        column.origin = ColumnOrigin::Displaced;
    }
}
