//! A query whose leaves have been evaluated over events, ready to be asked at any rank.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use super::condition::Condition;
use super::query::{Query, Target};
use super::scan::{events_satisfying, events_where};
use super::value_list::ValueList;
use super::{HitValues, Unit};
use crate::error::Result;
use crate::event::{MICROS_PER_SECOND, OptionalTime, Position, Zone, unit_seconds};
use crate::expr::{Instance, truth};
use crate::index::{Occurrences, Snapshot};
use crate::paged::Paged;
use crate::parallel::ParMap;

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
    /// What counts towards relevance, a list for each word. Comparisons only filter, and have none.
    pub occurrences: Vec<Occurrences>,
    /// For the correlations that have a metric of the name, it answers instead of the events.
    metrics: Option<(Vec<Option<usize>>, Condition)>,
}

impl Plan {
    pub fn new(snapshot: &Snapshot, query: &Query) -> Result<Self> {
        let store = &snapshot.store;
        let all = |parts: &[Query]| parts.iter().par_map(|part| Self::new(snapshot, part)).collect::<Result<Vec<_>>>();
        Ok(match query {
            Query::All => Self::All,
            Query::Words(phrase) => {
                let occurrences = snapshot.text.find(phrase)?;
                Self::Leaf(Leaf {
                    events: holding(snapshot, [&occurrences]),
                    occurrences: vec![occurrences],
                    metrics: None,
                })
            }
            Query::Date { period, phrase, .. } => {
                let mut events = events_where(store, |event| {
                    store.times[event].get().is_some_and(|time| period.place(time).is_eq())
                });
                events.union_with(&holding(snapshot, [&snapshot.text.find(phrase)?]));
                Self::Leaf(Leaf { occurrences: vec![once_each(&events)], events, metrics: None })
            }
            Query::Field(target, condition) => Self::Leaf(Leaf::of_field(snapshot, target, condition)?),
            Query::Where(expression, zone) => Self::Where(expression.clone(), zone.clone()),
            Query::Not(inner) => Self::Not(Self::new(snapshot, inner)?.into()),
            Query::And(parts) if parts.len() >= LONG_LIST => {
                let unwanted =
                    parts.iter().filter_map(|part| if let Query::Not(inner) = part { Some(&**inner) } else { None });
                let none_of = Self::Not(Self::any_of(snapshot, unwanted)?.into());
                let wanted = parts.iter().filter(|part| !matches!(part, Query::Not(_)));
                Self::And(wanted.par_map(|part| Self::new(snapshot, part)).chain([Ok(none_of)]).collect::<Result<_>>()?)
            }
            Query::Or(parts) if parts.len() >= LONG_LIST => Self::any_of(snapshot, parts.iter())?,
            Query::And(parts) => Self::And(all(parts)?),
            Query::Or(parts) => Self::Or(all(parts)?),
            Query::Same(inner) => Self::Leaf(Self::new(snapshot, inner)?.on_one_event(snapshot)?),
            Query::Sequence { steps, within } => Self::Sequence {
                steps: all(steps)?.into_iter().map(|step| step.on_one_event(snapshot)).collect::<Result<_>>()?,
                within_micros: within.map(|seconds| (seconds * MICROS_PER_SECOND as f64).round() as i64),
            },
        })
    }

    /// One leaf for all words, and one for the values of each field.
    fn any_of<'q>(snapshot: &Snapshot, parts: impl Iterator<Item = &'q Query>) -> Result<Self> {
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
        let occurrences = phrases.iter().par_map(|phrase| snapshot.text.find(phrase)).collect::<Result<Vec<_>>>()?;
        let mut plans = vec![Self::Leaf(Leaf { events: holding(snapshot, &occurrences), occurrences, metrics: None })];
        for (target, list) in lists.into_values() {
            plans.push(Self::Leaf(Leaf::of_field(snapshot, target, &Condition::AnyOf(list.into()))?));
        }
        plans.extend(others.iter().par_map(|part| Self::new(snapshot, part)).collect::<Result<Vec<_>>>()?);
        Ok(Self::Or(plans))
    }

    /// A leaf of the events that satisfy the whole plan by themselves.
    fn on_one_event(self, snapshot: &Snapshot) -> Result<Leaf> {
        let events = self.hits(snapshot, Unit::Event)?;
        let narrowed =
            |word: &Occurrences| word.iter().copied().filter(|(event, _)| events.contains(*event as usize)).collect();
        let occurrences = self.wanted_leaves().iter().flat_map(|leaf| &leaf.occurrences).map(narrowed).collect();
        Ok(Leaf { events, occurrences, metrics: None })
    }

    pub fn hits(&self, snapshot: &Snapshot, unit: Unit) -> Result<FixedBitSet> {
        let combined = |parts: &[Self], combine: fn(&mut FixedBitSet, &FixedBitSet)| {
            let fold = |hits: Result<FixedBitSet>, next: Result<FixedBitSet>| {
                let mut hits = hits?;
                combine(&mut hits, &next?);
                Ok(hits)
            };
            parts.iter().map(|part| part.hits(snapshot, unit)).reduce(fold).unwrap_or(Ok(FixedBitSet::new()))
        };
        Ok(match self {
            Self::All => unit.everything(snapshot),
            Self::Leaf(leaf) => leaf.hits(snapshot, unit),
            Self::Where(expression, zone) => {
                let mut hits = unit.everything(snapshot);
                let numbers: Vec<u32> = hits.ones().map(|number| number as u32).collect();
                let values = HitValues::lenient(snapshot, unit, expression)?;
                let verdicts = values.map(&numbers, zone, |value| truth(&value) == Some(true))?;
                numbers.iter().zip(verdicts).for_each(|(&number, holds)| hits.set(number as usize, holds));
                hits
            }
            Self::Not(inner) => {
                let mut hits = unit.everything(snapshot);
                hits.difference_with(&inner.hits(snapshot, unit)?);
                hits
            }
            Self::And(parts) => combined(parts, FixedBitSet::intersect_with)?,
            Self::Or(parts) => combined(parts, FixedBitSet::union_with)?,
            Self::Sequence { steps, within_micros } => {
                let mut hits = FixedBitSet::with_capacity(unit.number_count(snapshot));
                if let Unit::Instance(correlation) = unit {
                    let occurs = |&number: &usize| {
                        holds_sequence(
                            snapshot.instance(correlation, number as u32).members(),
                            &snapshot.store.times,
                            steps,
                            *within_micros,
                        )
                    };
                    hits.extend(steps[0].hits(snapshot, unit).ones().filter(occurs));
                }
                hits
            }
        })
    }

    /// The leaves that a hit should have, as opposed to those under a `NOT`.
    pub fn wanted_leaves(&self) -> Vec<&Leaf> {
        let mut leaves = Vec::new();
        self.collect_leaves(true, &mut leaves);
        leaves
    }

    fn collect_leaves<'a>(&'a self, is_wanted: bool, leaves: &mut Vec<&'a Leaf>) {
        match self {
            Self::Leaf(leaf) if is_wanted => leaves.push(leaf),
            Self::Sequence { steps, .. } if is_wanted => leaves.extend(steps),
            Self::Not(inner) => inner.collect_leaves(!is_wanted, leaves),
            Self::And(parts) | Self::Or(parts) => parts.iter().for_each(|part| part.collect_leaves(is_wanted, leaves)),
            _ => {}
        }
    }

    pub fn matched_events(&self, snapshot: &Snapshot) -> FixedBitSet {
        let mut events = FixedBitSet::with_capacity(snapshot.store.len());
        self.wanted_leaves().iter().for_each(|leaf| events.union_with(&leaf.events));
        events
    }
}

fn once_each(events: &FixedBitSet) -> Occurrences {
    events.ones().map(|event| (event as Position, 1)).collect()
}

/// The events in which any of the words occurs.
fn holding<'a>(snapshot: &Snapshot, words: impl IntoIterator<Item = &'a Occurrences>) -> FixedBitSet {
    let mut events = FixedBitSet::with_capacity(snapshot.store.len());
    words.into_iter().flatten().for_each(|(event, _)| events.insert(*event as usize));
    events
}

impl Leaf {
    fn of_field(snapshot: &Snapshot, target: &Target, condition: &Condition) -> Result<Self> {
        let events = match &target.field {
            Some(field) => events_satisfying(&snapshot.store, field, condition)?,
            None => FixedBitSet::with_capacity(snapshot.store.len()),
        };
        let occurrences = Vec::from_iter(condition.asks_for_words().then(|| once_each(&events)));
        Ok(Self { events, occurrences, metrics: Some((target.metrics.clone(), condition.clone())) })
    }

    fn hits(&self, snapshot: &Snapshot, unit: Unit) -> FixedBitSet {
        if let (Unit::Instance(correlation), Some((metrics, condition))) = (unit, &self.metrics)
            && let Some(metric) = metrics[correlation]
        {
            let seconds_per_unit = snapshot.spec(correlation).unit(metric).and_then(unit_seconds).unwrap_or(1.0);
            let holds = |&number: &u32| {
                condition.holds_for(&snapshot.instance(correlation, number).metric(metric), seconds_per_unit)
            };
            let mut hits = FixedBitSet::with_capacity(unit.number_count(snapshot));
            hits.extend(snapshot.membership(correlation).instances().filter(holds).map(|number| number as usize));
            return hits;
        }
        unit.lift(snapshot, &self.events)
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
        let time = times[event as usize];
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
