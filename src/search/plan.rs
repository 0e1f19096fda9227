//! A query whose leaves have been evaluated over events, ready to be asked at any rank.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use super::condition::Condition;
use super::query::{Query, Target};
use super::relevance::{WORDS_AT_ONCE, Word};
use super::scan::{events_in_time, events_satisfying};
use super::value_list::ValueList;
use super::{HitValues, Unit};
use crate::bits::{numbers_where, ones_in};
use crate::error::Result;
use crate::event::{MICROS_PER_SECOND, OptionalTime, Position, Zone, unit_seconds};
use crate::expr::truth;
use crate::index::{Occurrences, Snapshot};
use crate::paged::Paged;
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::tuning::segments;

/// From so many alternatives on, those of one kind share a pass over the events.
const LONG_LIST: usize = 16;

pub(super) enum Plan {
    All,
    Leaf(Leaf),
    Where(String, Zone),
    Not(Box<Plan>),
    And(Vec<Plan>),
    Or(Vec<Plan>),
    Sequence { steps: Vec<Leaf>, within_micros: Option<i64> },
}

pub(super) struct Leaf {
    events: FixedBitSet,
    /// Comparisons only filter, and have none.
    words: Vec<Word>,
    /// Whether its events are just those of one word.
    is_one_word: bool,
    /// For the correlations that have a metric of the name, it answers instead of the events.
    metrics: Option<(Vec<Option<usize>>, Condition)>,
}

impl Plan {
    pub fn new(snapshot: &Snapshot, query: &Query, progress: &Progress) -> Result<Self> {
        progress.check()?;
        let store = &snapshot.store;
        let all = |parts: &[Query]| {
            parts.iter().par_map(|part| Self::new(snapshot, part, progress)).collect::<Result<Vec<_>>>()
        };
        Ok(match query {
            Query::All => Self::All,
            Query::Words(phrase) => {
                let occurrences = snapshot.indexes.words.find(phrase, progress);
                Self::Leaf(Leaf::of_word(holding(snapshot, [&occurrences]), occurrences))
            }
            Query::Date { period, phrase, .. } => {
                let mut events = events_in_time(store, |time| period.place(time), progress);
                events.union_with(&holding(snapshot, [&snapshot.indexes.words.find(phrase, progress)]));
                let occurrences = once_each(&events);
                Self::Leaf(Leaf::of_word(events, occurrences))
            }
            Query::Field(target, condition) => Self::Leaf(Leaf::of_field(snapshot, target, condition, progress)?),
            Query::Where(expression, zone) => Self::Where(expression.clone(), zone.clone()),
            Query::Not(inner) => Self::Not(Self::new(snapshot, inner, progress)?.into()),
            Query::And(parts) if parts.len() >= LONG_LIST => {
                let unwanted =
                    parts.iter().filter_map(|part| if let Query::Not(inner) = part { Some(&**inner) } else { None });
                let none_of = Self::Not(Self::any_of(snapshot, unwanted, progress)?.into());
                let wanted = parts.iter().filter(|part| !matches!(part, Query::Not(_)));
                Self::And(
                    wanted
                        .par_map(|part| Self::new(snapshot, part, progress))
                        .chain([Ok(none_of)])
                        .collect::<Result<_>>()?,
                )
            }
            Query::Or(parts) if parts.len() >= LONG_LIST => Self::any_of(snapshot, parts.iter(), progress)?,
            Query::And(parts) => Self::And(all(parts)?),
            Query::Or(parts) => Self::Or(all(parts)?),
            Query::Same(inner) => Self::Leaf(Self::new(snapshot, inner, progress)?.on_one_event(snapshot, progress)?),
            Query::Sequence { steps, within } => Self::Sequence {
                steps: all(steps)?
                    .into_iter()
                    .map(|step| step.on_one_event(snapshot, progress))
                    .collect::<Result<_>>()?,
                within_micros: within.map(|seconds| (seconds * MICROS_PER_SECOND as f64).round() as i64),
            },
        })
    }

    /// One leaf for all words, and one for the values of each field.
    fn any_of<'q>(snapshot: &Snapshot, parts: impl Iterator<Item = &'q Query>, progress: &Progress) -> Result<Self> {
        let (mut phrases, mut others) = (Vec::new(), Vec::new());
        let mut lists: BTreeMap<(&str, bool), (&Target, ValueList)> = BTreeMap::new();
        for part in parts {
            match part {
                Query::Words(phrase) => phrases.push(phrase),
                Query::Field(target, condition) if ValueList::can_hold(condition) => {
                    let list = lists.entry((&target.name, condition.asks_for_words()));
                    list.or_insert_with(|| (target, ValueList::default())).1.add(condition);
                }
                other => others.push(other),
            }
        }
        let occurrences =
            Vec::from_iter(phrases.iter().par_map(|phrase| snapshot.indexes.words.find(phrase, progress)));
        let (events, words) = (holding(snapshot, &occurrences), occurrences.into_iter().map(Word::new).collect());
        let mut plans = vec![Self::Leaf(Leaf { events, words, is_one_word: false, metrics: None })];
        for (target, list) in lists.into_values() {
            plans.push(Self::Leaf(Leaf::of_field(snapshot, target, &Condition::AnyOf(list.into()), progress)?));
        }
        plans.extend(others.iter().par_map(|part| Self::new(snapshot, part, progress)).collect::<Result<Vec<_>>>()?);
        Ok(Self::Or(plans))
    }

    /// A leaf of the events that satisfy the whole plan by themselves.
    fn on_one_event(mut self, snapshot: &Snapshot, progress: &Progress) -> Result<Leaf> {
        let (events, mut words) = (self.hits(snapshot, Unit::Event, progress)?, Vec::new());
        self.visit_wanted(true, &mut |leaf| words.append(&mut leaf.words));
        let runs = words.iter_mut().flat_map(|word| &mut word.occurrences);
        runs.for_each(|run| run.retain(|&event| events.contains(event as usize)));
        Ok(Leaf { events, words, is_one_word: false, metrics: None })
    }

    /// For hits that will be scored.
    pub fn keep_frequencies(&mut self) {
        let mut places = 0..WORDS_AT_ONCE;
        self.visit_wanted(true, &mut |leaf| {
            leaf.words.iter_mut().zip(&mut places).for_each(|(word, _)| word.keep_frequencies())
        });
    }

    pub fn hits(&self, snapshot: &Snapshot, unit: Unit, progress: &Progress) -> Result<FixedBitSet> {
        progress.check()?;
        Ok(match self {
            Self::All => unit.everything(snapshot),
            Self::Leaf(leaf) => leaf.hits(snapshot, unit, progress),
            Self::Where(expression, zone) => {
                let values = HitValues::lenient(snapshot, unit, expression)?;
                values.passing(&unit.everything(snapshot), zone, progress, &|value| truth(value) == Some(true))?
            }
            Self::Not(inner) => {
                let mut hits = unit.everything(snapshot);
                hits.difference_with(&inner.hits(snapshot, unit, progress)?);
                hits
            }
            Self::And(parts) => {
                let mut hits = unit.everything(snapshot);
                for part in parts {
                    // A word has no mistake to tell of.
                    if !(matches!(part, Self::Leaf(_)) && hits.is_clear()) {
                        hits.intersect_with(&part.hits(snapshot, unit, progress)?);
                    }
                }
                hits
            }
            Self::Or(parts) => {
                let mut hits = FixedBitSet::with_capacity(unit.number_count(snapshot));
                parts
                    .iter()
                    .try_for_each(|part| part.hits(snapshot, unit, progress).map(|own| hits.union_with(&own)))?;
                hits
            }
            Self::Sequence { .. } if unit == Unit::Event => FixedBitSet::with_capacity(unit.number_count(snapshot)),
            Self::Sequence { steps, within_micros } => {
                let begun = steps[0].hits(snapshot, unit, progress);
                let occurs = |number: usize| {
                    let events = || unit.events(snapshot, number as u32);
                    begun.contains(number) && holds_sequence(&events(), &snapshot.store.times, steps, *within_micros)
                };
                numbers_where(begun.len(), progress, |_| Some(occurs))
            }
        })
    }

    /// The events that hold something which a hit should have, and the words among that.
    pub fn into_wanted(mut self, snapshot: &Snapshot) -> (FixedBitSet, Vec<Word>) {
        let (mut events, mut words) = (FixedBitSet::with_capacity(snapshot.store.len()), Vec::new());
        self.visit_wanted(true, &mut |leaf| {
            events.union_with(&leaf.events);
            words.append(&mut leaf.words);
        });
        (events, words)
    }

    /// Visits the leaves that a hit should have, as opposed to those under a `NOT`.
    fn visit_wanted(&mut self, is_wanted: bool, visit: &mut dyn FnMut(&mut Leaf)) {
        match self {
            Self::Leaf(leaf) if is_wanted => visit(leaf),
            Self::Sequence { steps, .. } if is_wanted => steps.iter_mut().for_each(visit),
            Self::Not(inner) => inner.visit_wanted(!is_wanted, visit),
            Self::And(parts) | Self::Or(parts) => parts.iter_mut().for_each(|part| part.visit_wanted(is_wanted, visit)),
            _ => {}
        }
    }
}

fn once_each(events: &FixedBitSet) -> Occurrences {
    segments(events.len()).par_map(|segment| ones_in(events, segment)).collect()
}

/// The events in which any of the words occurs.
fn holding<'a>(snapshot: &Snapshot, words: impl IntoIterator<Item = &'a Occurrences>) -> FixedBitSet {
    let mut events = FixedBitSet::with_capacity(snapshot.store.len());
    words.into_iter().flatten().flatten().for_each(|&event| events.insert(event as usize));
    events
}

impl Leaf {
    fn of_word(events: FixedBitSet, occurrences: Occurrences) -> Self {
        Self { events, words: vec![Word::new(occurrences)], is_one_word: true, metrics: None }
    }

    fn of_field(snapshot: &Snapshot, target: &Target, condition: &Condition, progress: &Progress) -> Result<Self> {
        let events = match &target.field {
            Some(field) => events_satisfying(&snapshot.store, field, condition, progress)?,
            None => FixedBitSet::with_capacity(snapshot.store.len()),
        };
        let words = Vec::from_iter(condition.asks_for_words().then(|| Word::new(once_each(&events))));
        Ok(Self {
            events,
            is_one_word: !words.is_empty(),
            words,
            metrics: Some((target.metrics.clone(), condition.clone())),
        })
    }

    fn hits(&self, snapshot: &Snapshot, unit: Unit, progress: &Progress) -> FixedBitSet {
        if let (Unit::Instance(correlation), Some((metrics, condition))) = (unit, &self.metrics)
            && let Some(metric) = metrics[correlation]
        {
            let seconds_per_unit = snapshot.spec(correlation).unit(metric).and_then(unit_seconds).unwrap_or(1.0);
            let mut hits = numbers_where(unit.number_count(snapshot), progress, |_| {
                let mut values = snapshot.metric_cursor(correlation, metric);
                Some(move |number| condition.holds_for(&values.value(number as u32), seconds_per_unit))
            });
            hits.intersect_with(&unit.everything(snapshot));
            return hits;
        }
        match unit {
            Unit::Instance(correlation) if self.is_one_word => self.words[0].holders(snapshot, correlation, progress),
            _ => unit.lift(snapshot, &self.events, progress),
        }
    }
}

/// Whether distinct events, in event order, match the steps one after another.
fn holds_sequence(
    events: &[Position],
    times: &Paged<OptionalTime>,
    steps: &[Leaf],
    within_micros: Option<i64>,
) -> bool {
    // For each step, the latest start of a match that has got that far. A later start is never worse.
    let mut latest_start: Vec<Option<OptionalTime>> = vec![None; steps.len()];
    for &event in events {
        let time = times.at(event as usize);
        // Backwards, so that one event cannot serve two steps.
        for step in (0..steps.len()).rev().filter(|&step| steps[step].events.contains(event as usize)) {
            let start = if step == 0 { Some(time) } else { latest_start[step - 1] };
            let is_in_time = |start: &OptionalTime| {
                within_micros.is_none_or(|most| {
                    start.get().zip(time.get()).is_some_and(|(start, time)| time.micros() - start.micros() <= most)
                })
            };
            latest_start[step] = latest_start[step].max(start.filter(is_in_time));
        }
        if latest_start[steps.len() - 1].is_some() {
            return true;
        }
    }
    false
}
