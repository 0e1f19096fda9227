//! The commonest values among the hits of a search.

use std::cmp::Reverse;

use crate::error::Result;
use crate::event::{Field, FieldRef, Interner};
use crate::index::Snapshot;
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::search::{Hits, Unit};
use crate::sorting::Arrange;
use crate::store::{Labels, Store};

const MOST_VALUES: usize = 40;
/// Of a record of hundreds of attributes, the most used are looked at.
const MOST_FIELDS: usize = 64;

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

/// For each label, how many of the given hits have it.
pub(crate) fn holders(
    snapshot: &Snapshot,
    unit: Unit,
    numbers: impl Iterator<Item = u32>,
    labels: &Labels,
) -> Vec<u64> {
    // Each count with the last hit that added to it.
    let mut counts = vec![(0, u32::MAX); labels.names.len()];
    for number in numbers {
        for &label in unit.events(snapshot, &number).iter().flat_map(|&event| labels.of(event)) {
            let (count, last) = &mut counts[label as usize];
            *count += u64::from(std::mem::replace(last, number) != number);
        }
    }
    counts.into_iter().map(|(count, _)| count).collect()
}

/// The types come first, then the attributes that split the hits most simply.
pub(crate) fn facets(snapshot: &Snapshot, hits: &Hits, progress: &Progress) -> Result<Vec<Facet>> {
    // A few hits lie in a few batches, which are read sooner than all.
    let are_few = hits.count * 4 < snapshot.store.batches.len();
    let events = (are_few || hits.unit == Unit::Event).then(|| hits.events(snapshot));
    let facet = |(name, field): (String, FieldRef)| {
        progress.check()?;
        let kept = match hits.unit {
            Unit::Instance(correlation) => match snapshot.kept_holders(correlation, &field) {
                None if !are_few => Some(snapshot.keep_holders(correlation, &field)?),
                kept => kept,
            },
            Unit::Event => None,
        };
        let is_type = field.field == Field::Type;
        if let Some(kept) = kept {
            return Ok(Facet::new(name, is_type, &kept.names, kept.counts(&hits.numbers), hits.count));
        }
        let labels = Labels::load(&snapshot.store, &field, events.as_ref())?;
        let counts = holders(snapshot, hits.unit, hits.iter(), &labels);
        Ok(Facet::new(name, is_type, &labels.names, counts, hits.count))
    };
    let facets: Vec<_> = countable_fields(&snapshot.store)?.into_iter().par_map(facet).collect::<Result<_>>()?;
    let mut facets: Vec<Facet> = facets.into_iter().flatten().collect();
    facets[1..].arrange_by_key(|facet| (facet.distinct == 1, facet.distinct));
    Ok(facets)
}
