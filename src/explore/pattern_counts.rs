//! The patterns of some events, counted, and set against those of others.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;

use super::Change;
use crate::chart::bulk;
use crate::error::Result;
use crate::event::{EventId, OptionalTime, Position, Severity, Time};
use crate::parallel::ParMap;
use crate::patterns::{MOST_FORMS, OTHER_MESSAGES};
use crate::progress::Progress;
use crate::sorting::Arrange;
use crate::store::{Store, StoredBatch};
use crate::wording::{counted, grouped};

/// A trend has this many equal periods.
const PERIODS: usize = 48;
/// The span of the trends is judged from about so many times.
const SAMPLED_TIMES: usize = 10_000;

/// The message patterns of a search.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Patterns {
    /// The most frequent first. In a comparison, those whose share has changed most.
    pub rows: Vec<PatternRow>,
    /// How many of the events have a message.
    pub messages: u64,
    /// The same for the events that they are compared with.
    pub against: Option<u64>,
    /// From when to when the trends run.
    pub(crate) span: Option<(Time, Time)>,
}

/// One pattern among the events of a search.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PatternRow {
    /// With `<*>` for what varies.
    pub pattern: String,
    /// How many events have it.
    pub count: u64,
    /// How many of the events that they are compared with have it.
    pub against: Option<u64>,
    /// The time of its earliest event.
    pub first: Option<Time>,
    /// The time of its latest event.
    pub last: Option<Time>,
    /// The gravest among its events.
    pub severity: Option<Severity>,
    /// How many of its events have that severity.
    pub at_severity: u64,
    /// Its earliest event, or for a pattern that has vanished, the earliest of the others.
    pub example: EventId,
    /// The source of its events, if the archive has several and they are all from one.
    pub only_source: Option<String>,
    /// Its events on both sides in each period.
    pub(crate) trend: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Tally {
    count: u64,
    /// The earliest event.
    first: (OptionalTime, Position),
    last: Option<Time>,
    /// The gravest, and how many events have it.
    severity: (Option<Severity>, u64),
    /// The lowest and the highest number of a source.
    sources: (u32, u32),
}

impl Tally {
    const EMPTY: Self = Self {
        count: 0,
        first: (OptionalTime::NONE, Position::MAX),
        last: None,
        severity: (None, 0),
        sources: (u32::MAX, 0),
    };

    #[inline]
    fn merge(&mut self, other: Self) {
        *self = Self {
            count: self.count + other.count,
            first: self.first.min(other.first),
            last: self.last.max(other.last),
            severity: match (self.severity, other.severity) {
                ((own, count), (same, more)) if own == same => (own, count + more),
                (own, other) => own.max(other),
            },
            sources: (self.sources.0.min(other.sources.0), self.sources.1.max(other.sources.1)),
        };
    }
}

/// The chosen events of a batch.
pub(super) fn events_in<'a>(batch: &StoredBatch, chosen: &'a FixedBitSet) -> impl Iterator<Item = Position> + use<'a> {
    let end = chosen.len().min(batch.positions.end as usize);
    let range = end.min(batch.positions.start as usize)..end;
    let is_any = chosen.contains_any_in_range(range.clone());
    range.take_while(move |_| is_any).filter(|&event| chosen.contains(event)).map(|event| event as Position)
}

/// Folds the batches into `slots` values, with one set of those for each core.
pub(super) fn fold_batches<T: Clone + Send + Sync>(
    store: &Store,
    (empty, slots): (T, usize),
    progress: &Progress,
    fold: impl Fn(&mut [T], &StoredBatch) + Sync,
    merge: impl Fn(&mut T, T),
) -> Result<Vec<T>> {
    let cores = rayon::current_num_threads().min(store.batches.len()).max(1);
    let share = |core: usize| {
        let mut own = vec![empty.clone(); slots];
        for batch in store.batches.iter().skip(core).step_by(cores) {
            progress.check()?;
            fold(&mut own, batch);
        }
        Ok(own)
    };
    let mut shares: Vec<Vec<T>> = (0..cores).par_map(share).collect::<Result<_>>()?;
    let mut all = shares.pop().unwrap_or_default();
    shares.into_iter().for_each(|own| all.iter_mut().zip(own).for_each(|(total, part)| merge(total, part)));
    Ok(all)
}

fn tallies(store: &Store, events: &FixedBitSet, progress: &Progress) -> Result<Vec<Tally>> {
    let fold = |tallies: &mut [Tally], batch: &StoredBatch| {
        let shared = batch.source.map(|_| store.source_number(batch.positions.start));
        for event in events_in(batch, events) {
            let Some(pattern) = store.pattern(event) else { continue };
            let (time, source) = (store.time(event), shared.unwrap_or_else(|| store.source_number(event)));
            let (first, severity) = ((time, event), (store.severity(event), 1));
            let own = Tally { count: 1, first, last: time.get(), severity, sources: (source, source) };
            tallies[pattern as usize].merge(own);
        }
    };
    fold_batches(store, (Tally::EMPTY, store.pattern_names().len()), progress, fold, Tally::merge)
}

/// Times outside `span` count in its first or its last period.
fn trends(store: &Store, events: &FixedBitSet, (from, to): (Time, Time), progress: &Progress) -> Result<Vec<u32>> {
    let scale = PERIODS as f64 / (to.micros() - from.micros() + 1) as f64;
    let fold = |counts: &mut [u32], batch: &StoredBatch| {
        for event in events_in(batch, events) {
            if let Some((pattern, time)) = store.pattern(event).zip(store.time(event).get()) {
                let period = ((time.micros() - from.micros()) as f64 * scale) as usize;
                counts[pattern as usize * PERIODS + period.min(PERIODS - 1)] += 1;
            }
        }
    };
    fold_batches(store, (0, store.pattern_names().len() * PERIODS), progress, fold, |total, part| *total += part)
}

impl Patterns {
    pub(crate) fn of(
        store: &Store,
        events: &FixedBitSet,
        against: Option<&FixedBitSet>,
        progress: &Progress,
    ) -> Result<Self> {
        // Grouping runs once, and not while the other cores wait for it.
        let names = store.pattern_names();
        let own = tallies(store, events, progress)?;
        let others = against.map(|others| tallies(store, others, progress)).transpose()?;
        let mut both = events.clone();
        against.into_iter().for_each(|others| both.union_with(others));
        let ends = own.iter().chain(others.iter().flatten()).flat_map(|tally| [tally.first.0.get(), tally.last]);
        let sampled = (0..store.len()).step_by(store.len() / SAMPLED_TIMES + 1).filter(|&event| both.contains(event));
        let times = Vec::from_iter(sampled.map(|event| store.times.at(event).get()).chain(ends).flatten());
        let span = bulk(times.iter().copied());
        let trends = span.map(|span| trends(store, &both, span, progress)).transpose()?.unwrap_or_default();

        let row = |(number, tally): (usize, &Tally)| {
            let other = others.as_ref().map(|others| others[number]);
            let telling = [Some(*tally), other].into_iter().flatten().find(|tally| tally.count > 0)?;
            let (source, is_only) = (telling.sources.0, telling.sources.0 == telling.sources.1);
            Some(PatternRow {
                pattern: names.get(number as u32).to_owned(),
                count: tally.count,
                against: other.map(|other| other.count),
                first: tally.first.0.get(),
                last: tally.last,
                severity: telling.severity.0,
                at_severity: tally.severity.1,
                example: store.id(telling.first.1),
                only_source: (is_only && store.source_names().len() > 1)
                    .then(|| store.source_names().get(source).to_owned()),
                trend: trends.chunks(PERIODS).nth(number).unwrap_or_default().to_vec(),
            })
        };
        let total = |tallies: &[Tally]| tallies.iter().map(|tally| tally.count).sum();
        let (messages, against) = (total(&own), others.as_deref().map(total));
        let mut rows = Vec::from_iter(own.iter().enumerate().filter_map(row));
        // The difference of two shares, times both totals, is a whole number, so that ties are exact.
        let shift = |row: &PatternRow| {
            let (other, others) = row.against.zip(against).unwrap_or((0, 1));
            (row.count * others.max(1)).abs_diff(other * messages.max(1))
        };
        let key = |row: &PatternRow| Reverse((shift(row), row.count));
        rows.arrange_by(|a, b| key(a).cmp(&key(b)).then_with(|| a.pattern.cmp(&b.pattern)));
        Ok(Self { rows, messages, against, span })
    }

    /// How a row differs from the events that it is compared with.
    pub fn change(&self, row: &PatternRow) -> Option<Change> {
        Some(Change::between((row.against?, self.against?), (row.count, self.messages)))
    }

    /// What a reader must know if the archive has reached the limit of patterns.
    pub fn caveat(&self) -> Option<String> {
        let others = self.rows.iter().find(|row| row.pattern == OTHER_MESSAGES)?;
        Some(format!(
            "An archive tells {} kinds of message apart. The {} of further kinds are counted together as {OTHER_MESSAGES}",
            grouped(MOST_FORMS as u64),
            counted(others.count.max(others.against.unwrap_or(0)), "line"),
        ))
    }
}
