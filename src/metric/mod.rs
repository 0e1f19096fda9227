//! The metric engine: a value for each metric and instance, recomputed only where events arrived.

mod column;
mod summary;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::column::MetricColumn;
pub use self::summary::Summary;
use crate::correlate::Membership;
use crate::error::{Error, Result};
use crate::event::{Position, Value, Zone};
use crate::expr::{Binder, Evaluator, Expression, Instance};
use crate::model::{BUILT_IN_METRICS, CorrelationSpec};
use crate::store::{FieldReader, Store};
use crate::wording::counted;

/// Instances are evaluated this many at a time, which bounds the values in flight.
const CHUNK: usize = 1 << 16;

/// The declared metrics of one correlation.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Metrics {
    columns: Vec<MetricColumn>,
    events_seen: usize,
    /// The catalog's name count at the last update. A new name can change what an expression means.
    names_seen: usize,
}

/// One instance, as expressions and views read it.
#[derive(Clone, Copy)]
pub(crate) struct InstanceView<'a> {
    pub store: &'a Store,
    pub membership: &'a Membership,
    pub metrics: &'a Metrics,
    pub number: u32,
}

impl<'a> InstanceView<'a> {
    /// In event order.
    pub fn members(&self) -> &'a [Position] {
        self.membership.events(self.number, &self.store.times)
    }
}

impl<'a> Instance<'a> for InstanceView<'a> {
    fn events(&self) -> &[Position] {
        self.members()
    }

    fn metric(&self, metric: usize) -> Value<'a> {
        let Self { membership, number, .. } = *self;
        let (start, end) = (membership.start(number), membership.end(number));
        let span_to = |end: Option<_>| {
            start
                .get()
                .zip(end)
                .map_or(Value::Null, |(start, end)| Value::Span(crate::event::Time::seconds_since(end, start)))
        };
        match BUILT_IN_METRICS.get(metric) {
            Some(&"events") => i64::from(membership.size(number)).into(),
            Some(&"start") => start.get().into(),
            Some(&"end") => end.get().into(),
            Some(&"duration") => span_to(end.get()),
            Some(_) => span_to(end.latest(membership.finish(number)).get()),
            None => self.metrics.columns[metric - BUILT_IN_METRICS.len()].get(number),
        }
    }
}

impl Metrics {
    /// Catches up with the store. Returns warnings about names and values that it could not use.
    pub fn update(&mut self, spec: &CorrelationSpec, store: &Store, membership: &Membership) -> Result<Vec<String>> {
        self.columns.resize_with(spec.metrics.len(), MetricColumn::default);
        let first_new = if self.names_seen == store.catalog.name_count() { self.events_seen } else { 0 };
        if spec.metrics.is_empty() || first_new == store.len() {
            return Ok(Vec::new());
        }
        // A merge is always caused by a new event, so this covers merged instances too.
        let touched: Vec<u32> =
            membership.lift(first_new..store.len()).ones().map(|instance| instance as u32).collect();

        let names = spec.metric_names();
        let mut binder = Binder::new(&store.catalog, &names);
        let mut warnings = Vec::new();
        let order = bind_in_order(spec, &mut binder, &mut warnings)?;
        let events = touched.iter().flat_map(|&instance| membership.events(instance, &store.times)).copied();
        let reader = FieldReader::load(store, binder.fields, events)?;
        // Stored values cannot follow the display zone, so calendar buckets in metrics are in UTC.
        let evaluator = Evaluator::new(&reader, &Zone::UTC);
        for (declared, expression) in order {
            self.columns[declared].resize(membership.number_count());
            for chunk in touched.chunks(CHUNK) {
                let evaluate = |&number: &u32| {
                    evaluator
                        .on_instance(&expression, &InstanceView { store, membership, metrics: self, number })
                        .into_owned()
                };
                let values: Vec<_> = chunk.par_iter().map(evaluate).collect();
                chunk.iter().zip(values).for_each(|(&instance, value)| self.columns[declared].set(instance, &value));
            }
            if let passed_over @ 1.. = evaluator.take_passed_over() {
                let (name, values) = (&spec.metrics[declared].name, counted(passed_over, "value"));
                warnings.push(format!("metric `{name}` passed over {values} that held text instead of a number"));
            }
        }
        (self.events_seen, self.names_seen) = (store.len(), store.catalog.name_count());
        Ok(warnings)
    }
}

/// Binds the declared metrics, each after those that it reads, and warns of unknown names.
fn bind_in_order(
    spec: &CorrelationSpec,
    binder: &mut Binder<'_>,
    warnings: &mut Vec<String>,
) -> Result<Vec<(usize, Expression)>> {
    let mut pending = Vec::new();
    for (declared, metric) in spec.metrics.iter().enumerate() {
        let expression = binder.bind_metric(&metric.value, BUILT_IN_METRICS.len() + declared)?;
        let needs: Vec<usize> =
            binder.metrics_read.drain(..).filter_map(|number| number.checked_sub(BUILT_IN_METRICS.len())).collect();
        warnings.extend(
            binder
                .unknown_names
                .drain(..)
                .take(1)
                .map(|unknown| format!("metric `{}` lacks an input so far: {}", metric.name, unknown.problem)),
        );
        pending.push((declared, expression, needs));
    }
    let mut order: Vec<(usize, Expression)> = Vec::new();
    while !pending.is_empty() {
        let is_ready = |(.., needs): &(usize, Expression, Vec<usize>)| {
            needs.iter().all(|need| order.iter().any(|(done, _)| done == need))
        };
        let ready = pending.iter().position(is_ready).ok_or_else(|| {
            Error::Request(format!("the metrics of `{}` depend on each other in a circle", spec.name))
        })?;
        let (declared, expression, _) = pending.remove(ready);
        order.push((declared, expression));
    }
    Ok(order)
}
