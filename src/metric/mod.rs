//! The metric engine: a value for each metric and instance, recomputed only where events arrived.

mod alerts;
mod column;
mod computed;
mod summary;

use serde::{Deserialize, Serialize};

pub use self::alerts::AlertChange;
use self::computed::{Computed, Definition};
pub use self::summary::Summary;
use crate::correlate::Membership;
use crate::error::{Error, Result};
use crate::event::{Position, Value};
use crate::expr::{Binder, Instance};
use crate::model::{BUILT_IN_METRICS, CorrelationSpec};
use crate::store::Store;
use crate::wording::counted;

/// The declared metrics and the alerts of one correlation, each in the model's order.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Metrics {
    metrics: Vec<Computed>,
    alerts: Vec<alerts::AlertState>,
}

/// What an update has to tell.
#[derive(Default)]
pub(crate) struct Remarks {
    /// About names and values that could not be used.
    pub warnings: Vec<String>,
    pub alerts: Vec<AlertChange>,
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
            None => self.metrics.metrics[metric - BUILT_IN_METRICS.len()].values.get(number),
        }
    }
}

impl Metrics {
    /// Catches up with the store and with the model. A metric that means what it did keeps its values.
    pub fn update(
        &mut self,
        spec: &CorrelationSpec,
        store: &Store,
        membership: &Membership,
        remarks: &mut Remarks,
    ) -> Result<()> {
        let mut earlier = std::mem::take(&mut self.metrics);
        self.metrics.resize_with(spec.metrics.len(), Computed::default);
        for (declared, definition) in definitions_in_order(spec, store, &mut remarks.warnings)? {
            let mut computed = earlier.extract_if(.., |known| known.is_of(&definition)).next().unwrap_or_default();
            let passed_over =
                computed.update(&definition, InstanceView { store, membership, metrics: self, number: 0 })?;
            self.metrics[declared] = computed;
            if passed_over > 0 {
                let (name, values) = (&spec.metrics[declared].name, counted(passed_over, "value"));
                remarks
                    .warnings
                    .push(format!("metric `{name}` passed over {values} that held text instead of a number"));
            }
        }
        self.update_alerts(spec, store, membership, remarks)
    }
}

/// Binds the declared metrics, each after those that it reads, and warns of unknown names.
fn definitions_in_order(
    spec: &CorrelationSpec,
    store: &Store,
    warnings: &mut Vec<String>,
) -> Result<Vec<(usize, Definition)>> {
    let (names, mut pending) = (spec.metric_names(), Vec::new());
    for (declared, metric) in spec.metrics.iter().enumerate() {
        let mut binder = Binder::new(&store.catalog, &names);
        let expression = binder.bind_metric(&metric.value, BUILT_IN_METRICS.len() + declared)?;
        warnings.extend(lacking_input("metric", &metric.name, &binder));
        pending.push((declared, expression, binder));
    }
    let mut order: Vec<(usize, Definition)> = Vec::new();
    while !pending.is_empty() {
        let meaning = |declared: usize| order.iter().find(|(done, _)| *done == declared).map(|(_, done)| done.meaning);
        let ready = pending.iter().position(|(.., binder)| declared_inputs(binder).all(|need| meaning(need).is_some()));
        let (declared, expression, binder) = pending.remove(ready.ok_or_else(|| {
            Error::Request(format!("the metrics of `{}` depend on each other in a circle", spec.name))
        })?);
        let inputs: Vec<u64> = declared_inputs(&binder).filter_map(meaning).collect();
        order.push((declared, Definition::new(expression, binder.fields, &inputs)));
    }
    Ok(order)
}

/// The declared metrics that a bound expression reads.
fn declared_inputs(binder: &Binder<'_>) -> impl Iterator<Item = usize> {
    binder.metrics_read.iter().filter_map(|number| number.checked_sub(BUILT_IN_METRICS.len()))
}

fn lacking_input(kind: &str, name: &str, binder: &Binder<'_>) -> Option<String> {
    binder.unknown_names.first().map(|unknown| format!("{kind} `{name}` lacks an input so far: {}", unknown.problem))
}
