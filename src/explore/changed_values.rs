//! The values that some events have more or less often than others, and the durations that have grown or shrunk.

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::change::{Change, Share, fraction, surprise};
use super::pattern_counts::{events_in, fold_batches};
use crate::error::Result;
use crate::event::{BuiltIn, Field, FieldRef, Interner, Kind, Position, Severity};
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::sorting::Arrange;
use crate::store::{Store, StoredBatch};

const MOST_FIELDS: usize = 24;
const MOST_OF_A_FIELD: usize = 3;
const MOST_VALUES: usize = 12;
/// Of more events on one side, attributes are read in evenly spread batches that hold about so many.
const SAMPLED_EVENTS: usize = 400_000;
/// Among hundreds of values, one in a thousand would be too low a bar. This is one in a hundred thousand.
const LEAST_SURPRISE: f64 = 19.5;
/// A duration has changed if its 95th percentile has by this factor, over enough events on both sides.
const LEAST_FACTOR: f64 = 2.0;
const FEWEST_DURATIONS: usize = 40;
const DURATION_WORDS: [&str; 8] = ["ms", "millis", "seconds", "time", "duration", "latency", "elapsed", "took"];

/// What sets the values of some events apart from those of others.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ChangedValues {
    /// Those that are new or have risen come first, and the least likely by chance among them.
    pub values: Vec<ChangedValue>,
    /// The largest change first.
    pub durations: Vec<ChangedDuration>,
    /// Whether the figures of attributes are from a sample. Those of severities, sources and types never are.
    pub is_sampled: bool,
}

/// One value of one field. Its shares are among the events that have the field.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChangedValue {
    /// As a search spells it.
    pub field: String,
    /// As the input spells it.
    pub value: String,
    /// Never [`Change::Same`].
    pub change: Change,
    /// From 0 to 1.
    pub share: f64,
    /// Its share among the events that they are compared with.
    pub against: f64,
    surprise: f64,
}

/// An attribute whose name says that it is a duration.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChangedDuration {
    /// The attribute.
    pub field: String,
    /// Its 95th percentile.
    pub high: f64,
    /// The same among the events that they are compared with.
    pub against: f64,
}

/// The events of one side, and the batches in which their attributes are read.
struct Side<'a> {
    events: &'a FixedBitSet,
    batches: Vec<usize>,
    is_sampled: bool,
}

impl<'a> Side<'a> {
    fn new(store: &Store, events: &'a FixedBitSet) -> Self {
        let holds_any = |batch: &usize| events_in(&store.batches[*batch], events).next().is_some();
        let holding = Vec::from_iter((0..store.batches.len()).filter(holds_any));
        let step = events.count_ones(..).div_ceil(SAMPLED_EVENTS).max(1);
        // Each source gives its first batch, so that a small one is not passed over.
        let runs = holding.chunk_by(|&a, &b| store.batches[a].source == store.batches[b].source);
        let batches = Vec::from_iter(runs.flat_map(|run| run.iter().copied().step_by(step)));
        Self { events, is_sampled: batches.len() < holding.len(), batches }
    }

    /// How many events have each value of an attribute, and how many have any.
    fn count_texts(&self, store: &Store, attributes: &[u32]) -> Result<(HashMap<String, u64>, u64)> {
        let (mut counts, mut total) = (HashMap::<String, u64>::default(), 0);
        for &batch in &self.batches {
            let (columns, stored) = (store.field_columns(batch, attributes)?, &store.batches[batch]);
            let mut uses = Vec::from_iter(columns.0.iter().map(|column| vec![0; column.code_count() as usize]));
            for event in events_in(stored, self.events).take_while(|_| !columns.0.is_empty()) {
                let Some((index, code)) = columns.cell((event - stored.positions.start) as usize) else { continue };
                columns.0[index].scalars(&code).iter().for_each(|&scalar| uses[index][scalar as usize] += 1);
                total += 1;
            }
            for (column, uses) in columns.0.iter().zip(uses) {
                for (code, uses) in (0..).zip(uses).filter(|(_, uses)| *uses > 0) {
                    *counts.entry(column.text(code).to_owned()).or_default() += uses;
                }
            }
        }
        Ok((counts, total))
    }

    /// The 95th percentile of an attribute, if enough events have it.
    fn high(&self, store: &Store, attribute: u32) -> Result<Option<f64>> {
        let mut numbers = Vec::new();
        for &batch in &self.batches {
            let Some(column) = store.column(batch, attribute)? else { continue };
            let of_code = Vec::from_iter((0..column.code_count()).map(|code| column.value(code).as_number()));
            let (stored, first) = (&store.batches[batch], store.batches[batch].positions.start);
            let number = |event: Position| of_code[column.code((event - first) as usize)? as usize];
            numbers.extend(events_in(stored, self.events).filter_map(number));
        }
        let place = numbers.len() * 95 / 100;
        Ok((numbers.len() >= FEWEST_DURATIONS).then(|| *numbers.select_nth_unstable_by(place, f64::total_cmp).1))
    }
}

/// For a field whose values all events have at hand as numbers.
fn count_numbers(
    store: &Store,
    events: &FixedBitSet,
    (names, number): (&Interner, impl Fn(Position) -> Option<u32> + Sync),
    progress: &Progress,
) -> Result<(HashMap<String, u64>, u64)> {
    let fold = |counts: &mut [u64], batch: &StoredBatch| {
        events_in(batch, events).filter_map(&number).for_each(|own| counts[own as usize] += 1);
    };
    let counts = fold_batches(store, (0, names.len()), progress, fold, |total, part| *total += part)?;
    let total = counts.iter().sum();
    Ok((names.iter().map(str::to_owned).zip(counts).collect(), total))
}

fn changes_in(
    store: &Store,
    sides: &[Side<'_>; 2],
    (name, field): &(String, FieldRef),
    progress: &Progress,
) -> Result<Vec<ChangedValue>> {
    progress.check()?;
    let count = |side: &Side<'_>| match (&field.field, store.catalog.as_built_in(&field.field)) {
        (_, Some(own)) => {
            let names = store.built_in_names(own).unwrap_or_default();
            count_numbers(store, side.events, (&names, |event| store.built_in_number(own, event)), progress)
        }
        (Field::Attribute(attributes), _) => side.count_texts(store, attributes),
        _ => {
            let of_event = |event: Position| Some(store.types.at(event as usize));
            count_numbers(store, side.events, (&store.catalog.types, of_event), progress)
        }
    };
    let (now, before) = (count(&sides[0])?, count(&sides[1])?);
    let changed = |value: &String| {
        let share = |(counts, total): &(HashMap<String, u64>, u64)| -> Share {
            (counts.get(value).map_or(0, |count| *count.min(total)), *total)
        };
        let (now, before) = (share(&now), share(&before));
        let (change, surprise) = (Change::between(before, now), surprise(before, now));
        // The severity says the same as a type that is a level.
        let is_told = field.field == Field::Type && Severity::of_type(value).is_some();
        let is_rotation =
            || store.catalog.as_built_in(&field.field) == Some(BuiltIn::Source) && is_rotated(store, value);
        (change != Change::Same && surprise >= LEAST_SURPRISE && !is_told && !is_rotation()).then(|| ChangedValue {
            field: name.clone(),
            value: value.clone(),
            change,
            share: fraction(now),
            against: fraction(before),
            surprise,
        })
    };
    let values = now.0.keys().chain(before.0.keys().filter(|value| !now.0.contains_key(*value)));
    Ok(most_telling(values.filter_map(changed).collect(), MOST_OF_A_FIELD))
}

/// Whether a source is one of `access.log`, `access.log.1.gz` and `access.log-20250301`, which only take turns.
fn is_rotated(store: &Store, source: &str) -> bool {
    let continues = |older: &str, current: &str| {
        let ending = older.strip_prefix(current).and_then(|rest| rest.strip_prefix(['.', '-', '_']));
        ending.is_some_and(|ending| ending.starts_with(|c: char| c.is_ascii_digit()))
    };
    store.source_names().iter().any(|current| continues(source, current) || continues(current, source))
}

fn most_telling(mut values: Vec<ChangedValue>, most: usize) -> Vec<ChangedValue> {
    let has_fallen = |value: &ChangedValue| value.share < value.against;
    values.arrange_by(|a, b| {
        let by_weight = has_fallen(a).cmp(&has_fallen(b)).then(b.surprise.total_cmp(&a.surprise));
        by_weight.then_with(|| (&a.field, &a.value).cmp(&(&b.field, &b.value)))
    });
    values.truncate(most);
    values
}

fn is_duration(store: &Store, attribute: u32) -> bool {
    let (name, kinds) =
        (store.catalog.attributes.get(attribute), store.catalog.attribute_uses[attribute as usize].kinds);
    let name = crate::index::words::camel_case_parts(name).unwrap_or_else(|| name.into()).to_lowercase();
    (Kind::Integer.is_among(kinds) || Kind::Decimal.is_among(kinds))
        && name.split(|c: char| !c.is_alphabetic()).any(|word| DURATION_WORDS.contains(&word))
}

impl ChangedValues {
    pub(crate) fn of(store: &Store, events: &FixedBitSet, against: &FixedBitSet, progress: &Progress) -> Result<Self> {
        let sides = [Side::new(store, events), Side::new(store, against)];
        let durations = (0..store.catalog.attributes.len() as u32).filter(|&own| is_duration(store, own));
        let durations = Vec::from_iter(durations.take(MOST_FIELDS));
        let mut fields = store.categories(MOST_FIELDS)?;
        fields.retain(|(_, FieldRef { field, .. })| {
            store.catalog.as_built_in(field) != Some(BuiltIn::Pattern)
                && !matches!(field, Field::Attribute(own) if durations.contains(&own[0]))
        });
        fields.push(("type".into(), FieldRef { event_types: None, field: Field::Type }));
        let values = fields.iter().par_map(|field| changes_in(store, &sides, field, progress));
        let values = most_telling(values.collect::<Result<Vec<_>>>()?.concat(), MOST_VALUES);

        let factor = |own: &ChangedDuration| (own.high / own.against).ln().abs();
        let compared = |&attribute: &u32| {
            progress.check()?;
            let field = store.catalog.attributes.get(attribute).to_owned();
            let both = sides[0].high(store, attribute)?.zip(sides[1].high(store, attribute)?);
            let both = both.filter(|(high, against)| high.min(*against) > 0.0);
            let changed = both.map(|(high, against)| ChangedDuration { field, high, against });
            Ok(changed.filter(|own| factor(own) >= LEAST_FACTOR.ln()))
        };
        let durations: Vec<_> = durations.iter().par_map(compared).collect::<Result<_>>()?;
        let mut durations = Vec::from_iter(durations.into_iter().flatten());
        durations.arrange_by(|a, b| factor(b).total_cmp(&factor(a)));
        Ok(Self { values, durations, is_sampled: sides.iter().any(|side| side.is_sampled) })
    }
}
