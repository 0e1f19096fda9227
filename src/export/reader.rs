//! Reads many events at a cost that follows their values, however many attributes their types have.

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use crate::error::Result;
use crate::event::{Event, Position};
use crate::parallel::ParMap;
use crate::store::Store;

/// Finding a cell's event costs about as much as asking so many events for their cell.
const SEARCH_COST: usize = 8;

pub(super) struct EventReader<'a> {
    store: &'a Store,
    /// The attributes of the types that will be asked for.
    attributes: FixedBitSet,
    /// For a type and an attribute, its place in the order of the input.
    places: HashMap<(u32, u32), usize>,
}

/// An event of one batch, and where the caller wants it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Wanted {
    batch: usize,
    row: usize,
    index: usize,
}

impl<'a> EventReader<'a> {
    /// `positions` are all that will be asked for.
    pub fn new(store: &'a Store, positions: &[Position]) -> Self {
        let types: FixedBitSet = positions.iter().map(|&event| store.types.at(event as usize) as usize).collect();
        let places_in = |event_type: usize| {
            let own = store.catalog.attributes_of_type[event_type].iter().enumerate();
            own.map(move |(place, &attribute)| ((event_type as u32, attribute), place))
        };
        let places: HashMap<_, _> = types.ones().flat_map(places_in).collect();
        Self { store, attributes: places.keys().map(|(_, attribute)| *attribute as usize).collect(), places }
    }

    /// In the order given.
    pub fn read(&self, positions: &[Position]) -> Result<Vec<Event>> {
        let located = positions.iter().map(|&event| self.store.locate(event)).enumerate();
        let mut wanted: Vec<Wanted> = located.map(|(index, (batch, row))| Wanted { batch, row, index }).collect();
        wanted.sort_unstable();
        let runs = wanted.chunk_by(|a, b| a.batch == b.batch).par_map(|run| self.read_run(run, positions));
        let events = runs.collect::<Result<Vec<_>>>()?.into_iter().flatten();
        let mut events: Vec<(usize, Event)> = wanted.iter().map(|own| own.index).zip(events).collect();
        events.sort_unstable_by_key(|(index, _)| *index);
        Ok(events.into_iter().map(|(_, event)| event).collect())
    }

    /// `run` is of one batch, by row.
    fn read_run(&self, run: &[Wanted], positions: &[Position]) -> Result<Vec<Event>> {
        let store = self.store;
        let columns = store.wanted_columns(run[0].batch, |attribute| self.attributes.contains(attribute as usize))?;
        // For each event, the columns in which it has a value.
        let mut filled = vec![Vec::new(); run.len()];
        for (number, (_, column)) in columns.iter().enumerate() {
            if column.cell_count() * SEARCH_COST < run.len() {
                for (row, _) in column.cells() {
                    let first = run.partition_point(|own| own.row < row);
                    (first..run.len()).take_while(|&own| run[own].row == row).for_each(|own| filled[own].push(number));
                }
            } else {
                let with_value = filled.iter_mut().zip(run).filter(|(_, own)| column.code(own.row).is_some());
                with_value.for_each(|(filled, _)| filled.push(number));
            }
        }
        let event = |(own, mut filled): (&Wanted, Vec<usize>)| {
            let event = positions[own.index];
            filled.sort_by_cached_key(|&number| self.places.get(&(store.types.at(event as usize), columns[number].0)));
            let named =
                filled.iter().map(|&number| (store.catalog.attributes.get(columns[number].0), &*columns[number].1));
            Event::from_row(
                store.id(event),
                store.type_name(event),
                store.time(event),
                store.end(event),
                named,
                own.row,
            )
        };
        Ok(run.iter().zip(filled).map(event).collect())
    }
}
