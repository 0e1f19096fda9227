//! Reads archive events as rows.

use fixedbitset::FixedBitSet;

use super::cell::Cell;
use super::plan::Events;
use super::rows::{Change, Rows};
use crate::bits::places_where;
use crate::error::Result;
use crate::event::{Field, Kind, Position, Time, Zone};
use crate::index::Snapshot;
use crate::search::{self, Search};
use crate::store::Store;

/// A source with its names looked up. That is done for each snapshot, since new events bring new names.
pub(super) struct Source {
    choice: Choice,
    /// With whether the attribute has both numbers and text, so that `42` and `"42"` must be made one.
    fields: Vec<(Field, bool)>,
    type_names: Vec<Cell>,
}

enum Choice {
    Types(FixedBitSet),
    Events(FixedBitSet),
}

impl Source {
    pub fn new(snapshot: &Snapshot, events: &Events, columns: &[String], zone: &Zone) -> Result<Self> {
        let catalog = &snapshot.store.catalog;
        let choice = match events {
            Events::All => Choice::Types((0..catalog.types.len()).collect()),
            Events::OfType(name) => {
                Choice::Types(catalog.event_types(name).into_iter().flatten().map(|own| own as usize).collect())
            }
            Events::Matching(query) => {
                Choice::Events(search::matching_events(snapshot, &Search { zone: zone.clone(), ..Search::new(query) })?)
            }
            Events::Happenings => Choice::Types(FixedBitSet::new()),
        };
        let field = |name: &String| match catalog.field(name).map(|found| found.field) {
            Some(Field::Attribute(attributes)) => {
                let kinds = attributes.iter().fold(0, |kinds, &own| kinds | catalog.attribute_uses[own as usize].kinds);
                (Field::Attribute(attributes), Kind::Integer.is_among(kinds))
            }
            other => (other.unwrap_or(Field::Attribute(Vec::new())), false),
        };
        Ok(Self {
            choice,
            fields: columns.iter().map(field).collect(),
            type_names: catalog.types.iter().map(Cell::from).collect(),
        })
    }

    /// Those of these events that it takes, if they have a time.
    pub fn taken(&self, store: &Store, events: &[Position]) -> Vec<Position> {
        let mut taken = events.to_vec();
        match &self.choice {
            Choice::Types(wanted) if wanted.count_ones(..) == store.catalog.types.len() => {}
            Choice::Types(wanted) => {
                taken = places_where(&store.types_of(events), |own| wanted.contains(own as usize));
                taken.iter_mut().for_each(|place| *place = events[*place as usize]);
            }
            Choice::Events(hits) => taken.retain(|&event| hits.contains(event as usize)),
        }
        if !store.withdrawn.events.is_empty() {
            taken.retain(|&event| !store.is_withdrawn(event));
        }
        taken
    }

    /// `events` are timed, and all in one batch.
    pub fn read(&self, store: &Store, events: &[Position]) -> Result<Rows> {
        let (mut rows, taken) = (Rows::new(self.fields.len()), self.taken(store, events));
        let ends = if store.has_end_times() {
            Vec::from_iter(taken.iter().map(|&event| store.end(event)))
        } else {
            Vec::new()
        };
        rows.changes.reserve(taken.len());
        for (row, (start, &event)) in store.times.gather(&taken).into_iter().zip(&taken).enumerate() {
            let Some(start) = start.get().map(Time::micros) else { continue };
            let end = ends.get(row).and_then(|end| end.get()).map_or(i64::MIN, Time::micros);
            rows.changes.push(Change::insert(start, end.max(start + 1), event));
        }
        let Some(any) = rows.changes.first() else { return Ok(rows) };
        let batch = store.locate(any.event).0;
        let (first, batch_length) = (store.batches[batch].positions.start, store.batches[batch].positions.len());
        rows.cells.resize_with(rows.len() * rows.width, Cell::default);
        for (number, (field, reads_integers)) in self.fields.iter().enumerate() {
            let cells = rows.changes.iter().zip(rows.cells[number..].iter_mut().step_by(rows.width));
            match field {
                Field::Time => cells.for_each(|(change, cell)| *cell = Cell::Time(Time::saturating(change.start))),
                Field::Type => cells.for_each(|(change, cell)| {
                    cell.clone_from(&self.type_names[store.types.at(change.event as usize) as usize])
                }),
                Field::Attribute(attributes) => {
                    let columns = store.field_columns(batch, attributes)?;
                    for (index, column) in columns.0.iter().enumerate() {
                        let answers = |row: usize| index == 0 || columns.cell(row).is_some_and(|(own, _)| own == index);
                        let decode = |code| Cell::of_entry(column, code, *reads_integers);
                        let repeats = (column.code_count() as usize) < events.len() / 4;
                        let known: Vec<Cell> = (0..column.code_count()).take_while(|_| repeats).map(decode).collect();
                        // For many rows, one walk through the column is quicker than finding each.
                        let mut codes = vec![None; if rows.len() * 8 > batch_length { batch_length } else { 0 }];
                        column.cells().take(codes.len()).for_each(|(row, code)| codes[row] = Some(code));
                        for (change, cell) in
                            rows.changes.iter().zip(rows.cells[number..].iter_mut().step_by(rows.width))
                        {
                            let row = (change.event - first) as usize;
                            if let Some(code) =
                                codes.get(row).map_or_else(|| column.code(row), |code| *code).filter(|_| answers(row))
                            {
                                *cell = known.get(code as usize).map_or_else(|| decode(code), Cell::clone);
                            }
                        }
                    }
                }
            }
        }
        Ok(rows)
    }
}
