//! The commonest values among the hits of a search.

use std::cmp::Reverse;

use crate::error::Result;
use crate::event::{Field, FieldRef, Interner};
use crate::index::Snapshot;
use crate::progress::Progress;
use crate::search::{Hits, LabelCounts};
use crate::sorting::Arrange;
use crate::store::{Labels, Store};

const MOST_VALUES: usize = 40;
/// Of a record of hundreds of attributes, the most used are looked at.
const MOST_FIELDS: usize = 64;
/// An attribute with no label column is counted only where that takes no more events out of the database.
const MOST_LOADED: usize = 2_000_000;

/// One field's values among all hits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Facet {
    /// `type`, or an attribute.
    pub field: String,
    /// The commonest values, each with how many hits have it on some event.
    pub values: Vec<(String, u64)>,
    /// How many values the hits have.
    pub distinct: usize,
}

impl Facet {
    /// `None` for an attribute in which nearly each hit has a value of its own.
    fn new(field: String, is_type: bool, names: &Interner, counts: Vec<u64>, hits: usize) -> Option<Self> {
        let (distinct, commonest) =
            (counts.iter().filter(|count| **count > 0).count(), counts.iter().copied().max().unwrap_or(0));
        let is_telling = commonest > 0 && (distinct <= 8 || (commonest > 2 && commonest * 50 >= hits as u64));
        (is_telling || is_type).then(|| {
            let mut values: Vec<(&str, u64)> = names.iter().zip(counts).filter(|(_, count)| *count > 0).collect();
            values.arrange_by_key(|&(value, count)| (Reverse(count), value));
            values.truncate(if is_type { usize::MAX } else { MOST_VALUES });
            Self {
                field,
                values: values.into_iter().map(|(value, count)| (value.to_owned(), count)).collect(),
                distinct,
            }
        })
    }
}

/// The type, then the attributes whose values repeat.
pub(crate) fn countable_fields(store: &Store) -> Result<Vec<(String, FieldRef)>> {
    let mut fields = store.categories(MOST_FIELDS)?;
    fields.insert(0, ("type".into(), FieldRef { event_types: None, field: Field::Type }));
    Ok(fields)
}

/// The types come first, then the attributes that split the hits most simply.
pub(crate) fn facets(snapshot: &Snapshot, hits: &Hits, progress: &Progress) -> Result<Vec<Facet>> {
    let (store, events) = (&snapshot.store, std::cell::LazyCell::new(|| hits.events(snapshot)));
    let mut fields = countable_fields(store)?;
    let may_load =
        std::cell::LazyCell::new(|| store.len() <= MOST_LOADED || store.events_around(&events) <= MOST_LOADED);
    fields.retain(|(_, field)| Labels::at_hand(store, field).is_some() || *may_load);
    let labels = |(_, field): &(String, FieldRef)| {
        Labels::at_hand(store, field).map_or_else(|| Labels::load(store, field, Some(&events), progress), Ok)
    };
    let labels = fields.iter().map(labels).collect::<Result<Vec<_>>>()?;
    let counts = hits.collect(&LabelCounts::new(snapshot, hits.unit, &Vec::from_iter(&labels)), progress)?;
    let facet = |(((name, field), labels), counts): (((String, FieldRef), &Labels), Vec<u64>)| {
        Facet::new(name, field.field == Field::Type, labels.names(store), counts, hits.count)
    };
    let mut facets = Vec::from_iter(fields.into_iter().zip(&labels).zip(counts).filter_map(facet));
    facets[1..].arrange_by_key(|facet| (facet.distinct == 1, facet.distinct));
    Ok(facets)
}
