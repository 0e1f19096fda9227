//! Settles a file's ambiguous dates, such as `03/04/2024`, by its partition or by the files that come with it.

use foldhash::HashMap;

use super::partition_time::Partition;
use super::survey::{Surveyed, Surveyor};
use super::time_reader::{TimeReader, notation_named};
use crate::error::Result;
use crate::event::{DateOrder, Reading};
use crate::warning::Warning;

/// An ambiguous date of the source, and the layout that would read it the other way.
fn doubt(source: &Surveyed) -> Option<(&str, &str)> {
    source.warnings.iter().find_map(|warning| match warning {
        Warning::AmbiguousDates { example, other_layout, .. } => Some((example.as_str(), other_layout.as_str())),
        _ => None,
    })
}

fn settled(mut source: Surveyed, was_right: bool, survey: Surveyor<'_>) -> Result<Surveyed> {
    if let Some((_, other_layout)) = doubt(&source).filter(|_| !was_right) {
        return survey(&source.detected.source, Some(other_layout));
    }
    source.warnings.retain(|warning| !matches!(warning, Warning::AmbiguousDates { .. }));
    Ok(source)
}

/// If only one reading puts the date into the file's partition.
pub(super) fn by_partition(source: Surveyed, survey: Surveyor<'_>) -> Result<Surveyed> {
    let verdict = doubt(&source).and_then(|(example, other_layout)| {
        let other = Reading { time_notation: notation_named(other_layout), ..source.reading.clone() };
        let [fits, other_fits] = [&source.reading, &other].map(|reading| {
            let times = TimeReader::new(reading).ok()?;
            Some(
                Partition::of(source.detected.source.name(), &times.zone)?
                    .is_near(times.read(example, None)?.time.micros()),
            )
        });
        (fits? != other_fits?).then_some(fits?)
    });
    match verdict {
        Some(was_right) => settled(source, was_right, survey),
        None => Ok(source),
    }
}

/// If the files with the same columns prove one order, and only one.
pub(super) fn by_siblings(sources: Vec<Surveyed>, survey: Surveyor<'_>) -> Result<Vec<Surveyed>> {
    let mut proven = HashMap::<u64, Option<DateOrder>>::default();
    for (signature, order) in sources.iter().filter_map(|own| Some((own.reading.signature, own.proven_order?))) {
        proven.entry(signature).or_insert(Some(order)).take_if(|known| *known != order);
    }
    let settle = |source: Surveyed| match proven.get(&source.reading.signature) {
        Some(&Some(order)) => {
            let was_right = source.reading.date_order == order;
            settled(source, was_right, survey)
        }
        _ => Ok(source),
    };
    sources.into_iter().map(settle).collect()
}
