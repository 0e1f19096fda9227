//! The values of one field as numbers, for counting and comparing them across batches.

use fixedbitset::FixedBitSet;

use super::built_in::BuiltInReader;
use super::{Store, StoredBatch};
use crate::bits::places_where;
use crate::error::{Error, Result};
use crate::event::{BuiltIn, Field, FieldRef, Interner, Position};
use crate::paged::{Cursor, LabelColumn, MultiCursor, Paged};
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::wording::unknown;

/// Batches are decoded this many at a time.
const RUN: usize = 16;

/// Each event's values of one field. Values are equal if their text is. It is read with the store that it is of.
pub(crate) enum Labels {
    Types,
    BuiltIn(BuiltIn, Interner),
    /// One of the store's label columns.
    Stored(usize),
    Loaded(LabelColumn),
}

/// Reads the labels of many events, and quickly those near the one before.
pub(crate) enum LabelReader<'a> {
    Types(Cursor<'a, u32>),
    BuiltIn(BuiltInReader<'a>),
    Column(MultiCursor<'a>),
}

impl Labels {
    /// The labels of the field with this name, or of the type. Events outside `wanted` may seem to have none.
    pub fn named(store: &Store, name: Option<&str>, wanted: Option<&FixedBitSet>) -> Result<Self> {
        let name = name.unwrap_or("type");
        let field = store.catalog.field(name).filter(|found| found.field != Field::Time);
        let known = || store.catalog.field_names().filter(|name| *name != "time");
        let field = field.ok_or_else(|| Error::Request(unknown("attribute", name, known())))?;
        Self::at_hand(store, &field).map_or_else(|| Self::load(store, &field, wanted, &Progress::default()), Ok)
    }

    /// `None` if they must be [loaded](Self::load).
    pub fn at_hand(store: &Store, field: &FieldRef) -> Option<Self> {
        match store.catalog.as_built_in(&field.field) {
            _ if !matches!(field.field, Field::Attribute(_)) => Some(Self::Types),
            _ if field.event_types.is_some() => None,
            Some(built_in) => Some(Self::BuiltIn(built_in, store.built_in_names(built_in)?)),
            None => store.category_number(&field.field).map(Self::Stored),
        }
    }

    /// Those whose labels never change: the types, and each label column.
    pub fn all_stored(store: &Store) -> impl Iterator<Item = Self> {
        [Self::Types].into_iter().chain((0..store.categories.columns.len()).map(Self::Stored))
    }

    /// For one of those, the name of its attribute. The type has none.
    pub fn stored_name<'a>(&self, store: &'a Store) -> Option<Option<&'a str>> {
        match self {
            Self::Types => Some(None),
            Self::Stored(number) => Some(Some(&store.categories.columns[*number].0)),
            Self::BuiltIn(..) | Self::Loaded(_) => None,
        }
    }

    /// Reads an attribute from the database.
    pub fn load(store: &Store, field: &FieldRef, wanted: Option<&FixedBitSet>, progress: &Progress) -> Result<Self> {
        let Field::Attribute(attributes) = &field.field else { return Ok(Self::Types) };
        let is_wanted = |&batch: &usize| wanted.is_none_or(|wanted| store.batches[batch].holds_any(wanted));
        let mut labels = LabelColumn::default();
        for run in (0..store.batches.len()).filter(is_wanted).collect::<Vec<_>>().chunks(RUN) {
            progress.check()?;
            let loaded =
                run.iter().par_map(|&batch| store.field_columns(batch, attributes)).collect::<Result<Vec<_>>>()?;
            let known = labels.labels.len();
            for (&batch, columns) in run.iter().zip(loaded) {
                let first = store.batches[batch].positions.start as usize;
                let applies = |row: usize| field.event_types.is_none() || field.applies_to(store.types.at(first + row));
                let cells = columns.cells().filter(|&(row, ..)| applies(row));
                labels.add(first, &Vec::from_iter(columns.0.iter().map(|column| &**column)), cells);
            }
            labels.labels.seal(known..usize::MAX);
        }
        Ok(Self::Loaded(labels))
    }

    /// Whether two events with the same label have the same value of `field`, which these are of. A list has several.
    pub fn tell_values(&self, store: &Store, field: &FieldRef) -> bool {
        match self {
            Self::Types => field.field == Field::Type && field.event_types.is_none(),
            Self::BuiltIn(..) => true,
            Self::Stored(_) => store.typed_labels(&field.field).is_some_and(|own| own.labels.as_single().is_some()),
            Self::Loaded(_) => false,
        }
    }

    /// The values, by label.
    pub fn names<'a>(&'a self, store: &'a Store) -> &'a Interner {
        match self {
            Self::Types => &store.catalog.types,
            Self::BuiltIn(_, names) | Self::Loaded(LabelColumn { names, .. }) => names,
            Self::Stored(number) => &store.categories.columns[*number].1.names,
        }
    }

    /// For each event type, false if its events surely have no label.
    fn types_with(&self, store: &Store) -> Vec<bool> {
        let attribute = self.stored_name(store).flatten().and_then(|name| store.catalog.attributes.find(name));
        let has = |own: &Vec<u32>| attribute.is_none_or(|attribute| own.contains(&attribute));
        store.catalog.attributes_of_type.iter().map(has).collect()
    }

    #[inline]
    pub fn reader<'a>(&'a self, store: &'a Store) -> LabelReader<'a> {
        match self {
            Self::Types => LabelReader::Types(store.types.cursor()),
            Self::BuiltIn(field, _) => LabelReader::BuiltIn(store.built_in_reader(*field)),
            Self::Stored(number) => LabelReader::Column(store.categories.columns[*number].1.labels.cursor()),
            Self::Loaded(column) => LabelReader::Column(column.labels.cursor()),
        }
    }

    /// A label or `u32::MAX` for each event, if they are stored so.
    fn as_single<'a>(&'a self, store: &'a Store) -> Option<&'a Paged<u32>> {
        match self {
            Self::Types => Some(&store.types),
            Self::BuiltIn(..) => None,
            Self::Stored(number) => store.categories.columns[*number].1.labels.as_single(),
            Self::Loaded(column) => column.labels.as_single(),
        }
    }

    /// Calls `visit` with each label of each of these events, and with its place among them. `types` are theirs.
    #[inline]
    pub fn visit_rows(&self, store: &Store, events: &[Position], types: &[u32], mut visit: impl FnMut(usize, u32)) {
        if let Self::Types = self {
            return types.iter().enumerate().for_each(|(row, &own)| visit(row, own));
        }
        let (may_have, mut reader) = (self.types_with(store), self.reader(store));
        for row in places_where(types, |own| may_have[own as usize]) {
            reader.visit(events[row as usize], |label| visit(row as usize, label));
        }
    }

    /// Adds one to a label's count for each of these events that has it.
    pub fn count(&self, store: &Store, events: &[Position], counts: &mut [u64]) {
        if let Some(single) = self.as_single(store) {
            return single
                .visit_at(events, |label| counts.get_mut(label as usize).into_iter().for_each(|count| *count += 1));
        }
        let (mut reader, mut last_holder) = (self.reader(store), vec![u32::MAX; counts.len()]);
        for &event in events {
            reader.visit(event, |label| {
                counts[label as usize] +=
                    u64::from(std::mem::replace(&mut last_holder[label as usize], event) != event);
            });
        }
    }

    /// The label of a single value, or of a list's first.
    #[inline]
    pub fn first(&self, store: &Store, event: Position) -> Option<u32> {
        match self {
            Self::Types => Some(store.types.at(event as usize)),
            Self::BuiltIn(field, _) => store.built_in_number(*field, event),
            Self::Stored(number) => store.categories.columns[*number].1.labels.first(event as usize),
            Self::Loaded(column) => column.labels.first(event as usize),
        }
    }
}

impl StoredBatch {
    fn holds_any(&self, events: &FixedBitSet) -> bool {
        events.contains_any_in_range(self.positions.start as usize..self.positions.end as usize)
    }
}

impl Store {
    /// How many events the batches have that hold any of these, which is what loading an attribute for them reads.
    pub fn events_around(&self, events: &FixedBitSet) -> usize {
        self.batches.iter().filter(|batch| batch.holds_any(events)).map(|batch| batch.positions.len()).sum()
    }
}

impl LabelReader<'_> {
    #[inline(always)]
    pub fn visit(&mut self, event: Position, mut visit: impl FnMut(u32)) {
        match self {
            Self::Types(types) => visit(types.at(event as usize)),
            Self::BuiltIn(numbers) => numbers.at(event).into_iter().for_each(visit),
            Self::Column(labels) => labels.visit(event as usize, visit),
        }
    }
}
