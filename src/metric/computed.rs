//! Keeps the values of one expression up to date for every instance.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::InstanceView;
use super::column::MetricColumn;
use super::summary::Overall;
use crate::error::Result;
use crate::event::{FieldRef, Position, Zone};
use crate::expr::{Evaluator, Expression, Tallies};
use crate::parallel::ParMap;
use crate::store::{FieldReader, Store};
use crate::tuning::{MOST_LOADS, VECTOR};

/// So many are done before their values are stored, which bounds those in flight.
const ROUND: usize = VECTOR << 6;
/// An instance of this many events keeps its tallies, so that an append reads only its new events.
const LARGE: u32 = 1024;

/// A bound expression with what it reads.
pub(super) struct Definition {
    pub expression: Expression,
    pub fields: Vec<FieldRef>,
    /// Changes with the expression, with what its names refer to, and with the metrics that it reads.
    pub meaning: u64,
}

impl Definition {
    /// `inputs` are the meanings of the metrics that it reads.
    pub fn new(expression: Expression, fields: Vec<FieldRef>, inputs: &[u64], store: &Store) -> Self {
        let revision = store.revision_of(&fields);
        // If a later release prints these otherwise, the values are merely computed again.
        let meaning = xxhash_rust::xxh3::xxh3_64(format!("{expression:?}{fields:?}{inputs:?}{revision}").as_bytes());
        Self { expression, fields, meaning }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Computed {
    pub values: MetricColumn,
    pub meaning: u64,
    /// Unused by an alert.
    pub overall: Overall,
    pub events_seen: usize,
    tallies: BTreeMap<u32, Tallies>,
    /// From which event on provisional updates have passed over text. The next that is not counts those anew.
    #[serde(skip)]
    untold_since: Option<usize>,
}

/// A large instance with the events that its tallies lack, in event order.
type Resumption = (u32, Tallies, Vec<Position>);

impl Computed {
    pub fn is_of(&self, definition: &Definition) -> bool {
        self.meaning == definition.meaning
    }

    /// Computes the instances of new events. `any` is any instance of the correlation.
    /// Returns how often text stood where a number was needed.
    pub fn update(&mut self, definition: &Definition, any: InstanceView<'_>, is_provisional: bool) -> Result<u64> {
        let InstanceView { store, membership, .. } = any;
        if let Some(since) = self.untold_since.take_if(|_| !is_provisional) {
            (self.events_seen, self.tallies) = (since, BTreeMap::new());
        }
        // A merge is always caused by a new event, so this covers merged instances too.
        let (touched, mut sizes) = (membership.touched_since(self.events_seen), membership.sizes().cursor());
        let may_resume = definition.expression.is_resumable() && membership.totals().largest.0 >= LARGE;
        let (large, small): (Vec<u32>, Vec<u32>) = (touched.ones().map(|number| number as u32))
            .partition(|&number| may_resume && sizes.at(number as usize) >= LARGE);
        let mut passed_over = 0;
        for part in small.chunks(small.len().div_ceil(MOST_LOADS).max(4 * ROUND)) {
            passed_over += self.evaluate(part, definition, any)?;
        }
        self.values.grow(membership.number_count());
        passed_over += self.resume(&large, definition, any)?;
        self.tallies.retain(|&number, _| membership.size(number) > 0);
        if is_provisional && passed_over > 0 {
            self.untold_since.get_or_insert(self.events_seen);
        }
        (self.meaning, self.events_seen) = (definition.meaning, store.len());
        Ok(passed_over)
    }

    fn evaluate(&mut self, numbers: &[u32], definition: &Definition, any: InstanceView<'_>) -> Result<u64> {
        let view = |&number: &u32| InstanceView { number, ..any };
        let events = numbers.iter().flat_map(|number| view(number).members());
        let reader = match numbers.len() == any.membership.totals().instances {
            true => FieldReader::load_all(any.store, definition.fields.clone())?,
            false => FieldReader::load(any.store, definition.fields.clone(), events)?,
        };
        // Stored values cannot follow the display zone, so calendar buckets in metrics are in UTC.
        let evaluator = Evaluator::new(&reader, &Zone::UTC);
        for round in numbers.chunks(ROUND) {
            let vectors = round.chunks(VECTOR).par_map(|numbers| {
                evaluator.on_instances(&definition.expression, &Vec::from_iter(numbers.iter().map(view)))
            });
            let instances = round[0] as usize..round[round.len() - 1] as usize + 1;
            self.values.grow(instances.end);
            for (numbers, values) in round.chunks(VECTOR).zip(vectors) {
                numbers.iter().zip(&values).for_each(|(&number, value)| self.values.set(number, value));
            }
            self.values.seal(instances);
        }
        Ok(evaluator.take_passed_over())
    }

    fn resume(&mut self, large: &[u32], definition: &Definition, any: InstanceView<'_>) -> Result<u64> {
        let mut resumptions = self.resumptions(large, &definition.expression, any);
        let events = resumptions.iter().flat_map(|(.., events)| events).copied();
        let reader = FieldReader::load(any.store, definition.fields.clone(), events)?;
        let evaluator = Evaluator::new(&reader, &Zone::UTC);
        let resume = |(number, tallies, events): &mut Resumption| {
            evaluator.resume(&definition.expression, tallies, events, &InstanceView { number: *number, ..any })
        };
        let values: Vec<_> = resumptions.iter_mut().par_map(resume).collect();
        for ((number, tallies, _), value) in resumptions.into_iter().zip(values) {
            self.values.set(number, &value);
            self.tallies.insert(number, tallies);
        }
        Ok(evaluator.take_passed_over())
    }

    /// Tallies that a merge or a late event has outdated start afresh, with all of the instance's events.
    fn resumptions(&mut self, large: &[u32], expression: &Expression, any: InstanceView<'_>) -> Vec<Resumption> {
        let InstanceView { store, membership, .. } = any;
        let mut arrived: BTreeMap<u32, Vec<Position>> = BTreeMap::new();
        if !self.tallies.is_empty() {
            membership.visit(self.events_seen..store.len(), |event, number| {
                if self.tallies.contains_key(&number) {
                    arrived.entry(number).or_default().push(event);
                }
            });
        }
        let resumption = |&number: &u32| {
            let mut events = arrived.remove(&number).unwrap_or_default();
            store.sort_by_time(&mut events);
            let can_continue = |tallies: &Tallies| {
                tallies.events + events.len() == membership.size(number) as usize
                    && (!expression.resumes_only_in_order()
                        || events.first().is_none_or(|&first| tallies.precede(store.time(first).get())))
            };
            match self.tallies.remove(&number).filter(can_continue) {
                Some(tallies) => (number, tallies, events),
                None => (number, Tallies::default(), InstanceView { number, ..any }.members().into_vec()),
            }
        };
        large.iter().map(resumption).collect()
    }
}
