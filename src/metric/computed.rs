//! Keeps the values of one expression up to date for every instance.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::InstanceView;
use super::column::MetricColumn;
use super::summary::Overall;
use crate::error::Result;
use crate::event::{FieldRef, Position, Zone};
use crate::expr::{Evaluator, Expression, Tallies};
use crate::parallel::ParMap;
use crate::store::{FieldReader, Store};

/// Instances are evaluated this many at a time, which bounds the values in flight.
const CHUNK: usize = 1 << 16;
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
}

/// A large instance with the events that its tallies lack, in event order.
type Resumption = (u32, Tallies, Vec<Position>);

impl Computed {
    pub fn is_of(&self, definition: &Definition) -> bool {
        self.meaning == definition.meaning
    }

    /// Computes the instances of new events. `any` is any instance of the correlation.
    /// Returns how often text stood where a number was needed.
    pub fn update(&mut self, definition: &Definition, any: InstanceView<'_>) -> Result<u64> {
        let InstanceView { store, membership, .. } = any;
        let (view, expression) = (|number| InstanceView { number, ..any }, &definition.expression);
        // A merge is always caused by a new event, so this covers merged instances too.
        let touched = membership.lift(self.events_seen..store.len());
        let (large, small): (Vec<u32>, Vec<u32>) = (touched.ones().map(|number| number as u32))
            .partition(|&number| membership.size(number) >= LARGE && expression.is_resumable());
        let mut resumptions = self.resumptions(&large, expression, any);

        let whole = small.iter().flat_map(|&number| view(number).members());
        let events = whole.chain(resumptions.iter().flat_map(|(.., events)| events));
        let reader = FieldReader::load(store, definition.fields.clone(), events.copied())?;
        // Stored values cannot follow the display zone, so calendar buckets in metrics are in UTC.
        let evaluator = Evaluator::new(&reader, &Zone::UTC);

        self.values.grow(membership.number_count());
        for chunk in small.chunks(CHUNK) {
            let values: Vec<_> =
                chunk.par_iter().map(|&number| evaluator.on_instance(expression, &view(number))).collect();
            chunk.iter().zip(values).for_each(|(&number, value)| self.values.set(number, &value));
        }
        let resume =
            |(number, tallies, events): &mut Resumption| evaluator.resume(expression, tallies, events, &view(*number));
        let values: Vec<_> = resumptions.iter_mut().par_map(resume).collect();
        for ((number, tallies, _), value) in resumptions.into_iter().zip(values) {
            self.values.set(number, &value);
            self.tallies.insert(number, tallies);
        }
        self.tallies.retain(|&number, _| membership.size(number) > 0);
        (self.meaning, self.events_seen) = (definition.meaning, store.len());
        Ok(evaluator.take_passed_over())
    }

    /// Tallies that a merge or a late event has outdated start afresh, with all of the instance's events.
    fn resumptions(&mut self, large: &[u32], expression: &Expression, any: InstanceView<'_>) -> Vec<Resumption> {
        let InstanceView { store, membership, .. } = any;
        let mut arrived: BTreeMap<u32, Vec<Position>> = BTreeMap::new();
        for event in (self.events_seen as Position..store.len() as Position).take_while(|_| !self.tallies.is_empty()) {
            for number in membership.instances_of(event).iter().filter(|number| self.tallies.contains_key(number)) {
                arrived.entry(*number).or_default().push(event);
            }
        }
        let resumption = |&number: &u32| {
            let mut events = arrived.remove(&number).unwrap_or_default();
            events.sort_by_key(|&event| store.time(event));
            let can_continue = |tallies: &Tallies| {
                tallies.events + events.len() == membership.size(number) as usize
                    && (!expression.resumes_only_in_order()
                        || events.first().is_none_or(|&first| tallies.precede(store.time(first).get())))
            };
            match self.tallies.remove(&number).filter(can_continue) {
                Some(tallies) => (number, tallies, events),
                None => (number, Tallies::default(), InstanceView { number, ..any }.members().to_vec()),
            }
        };
        large.iter().map(resumption).collect()
    }
}
