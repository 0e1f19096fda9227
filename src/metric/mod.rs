//! The metric engine: a value for each metric and instance, recomputed only where events arrived.

mod alerts;
mod column;
mod computed;
mod cursor;
mod summary;

use std::ops::Deref;

use serde::{Deserialize, Serialize};

pub use self::alerts::AlertChange;
use self::computed::{Computed, Definition};
pub(crate) use self::cursor::MetricCursor;
use self::summary::Overall;
pub(crate) use self::summary::Statistics;
pub use self::summary::Summary;
use crate::correlate::{Members, Membership};
use crate::error::{Error, Result};
use crate::event::{Position, Value};
use crate::expr::{Binder, Instance, Numbers};
use crate::model::{BUILT_IN_METRICS, CorrelationSpec};
use crate::paged::Pages;
use crate::store::Store;
use crate::warning::Warning;
use crate::wording::counted;

/// The declared metrics and the alerts of one correlation, each in the model's order.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Metrics {
    built_in: [Overall; BUILT_IN_METRICS.len()],
    metrics: Vec<Computed>,
    alerts: Vec<alerts::AlertState>,
}

/// What an update has to tell.
#[derive(Default)]
pub(crate) struct Remarks {
    /// Whether nobody will hear them. The next update that is not then tells of both.
    pub is_provisional: bool,
    /// About names and values that could not be used.
    pub warnings: Vec<Warning>,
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
    #[inline]
    pub fn members(&self) -> Members {
        let mut members = Members::new();
        self.membership.append_events(self.number, &self.store.times, &mut members);
        members
    }
}

impl<'a> Instance<'a> for InstanceView<'a> {
    fn events(&self) -> impl Deref<Target = [Position]> {
        self.members()
    }

    fn gather(instances: &[Self]) -> (Vec<u32>, Vec<Position>) {
        let numbers = Vec::from_iter(instances.iter().map(|instance| instance.number));
        instances.first().map(|any| any.membership.gather_events(&numbers, &any.store.times)).unwrap_or_default()
    }

    #[inline]
    fn metric(&self, metric: usize) -> Value<'a> {
        match metric.checked_sub(BUILT_IN_METRICS.len()) {
            Some(declared) => self.metrics.metrics[declared].values.get(self.number),
            None => MetricCursor::built_in(self.membership, metric).value(self.number),
        }
    }

    fn numbers_of(&self, metric: usize, instances: &[u32]) -> Option<Numbers> {
        self.metrics.cursor(self.membership, metric).numbers(instances)
    }
}

impl Metrics {
    pub fn cursor<'a>(&'a self, membership: &'a Membership, metric: usize) -> MetricCursor<'a> {
        match metric.checked_sub(BUILT_IN_METRICS.len()) {
            Some(declared) => MetricCursor::Declared(self.metrics[declared].values.cursor()),
            None => MetricCursor::built_in(membership, metric),
        }
    }

    /// One metric over every instance.
    pub fn overall(&self, metric: usize) -> Summary {
        self.built_in.get(metric).unwrap_or_else(|| &self.metrics[metric - BUILT_IN_METRICS.len()].overall).summary()
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        let conditions = self.alerts.iter_mut().map(|alert| &mut alert.condition);
        self.metrics.iter_mut().chain(conditions).for_each(|computed| computed.values.list_pages(pages));
    }

    /// Catches up with the store and with the model. A metric that means what it did keeps its values.
    pub fn update(
        &mut self,
        spec: &CorrelationSpec,
        store: &Store,
        membership: &Membership,
        remarks: &mut Remarks,
    ) -> Result<()> {
        for (metric, overall) in self.built_in.iter_mut().enumerate() {
            overall.update(membership, || MetricCursor::built_in(membership, metric));
        }
        let mut earlier = std::mem::take(&mut self.metrics);
        self.metrics.resize_with(spec.metrics.len(), Computed::default);
        for (declared, definition) in definitions_in_order(spec, store, &mut remarks.warnings)? {
            let mut computed = earlier.extract_if(.., |known| known.is_of(&definition)).next().unwrap_or_default();
            let any = InstanceView { store, membership, metrics: self, number: 0 };
            let passed_over = computed.update(&definition, any, remarks.is_provisional)?;
            computed.overall.update(membership, || MetricCursor::Declared(computed.values.cursor()));
            self.metrics[declared] = computed;
            if passed_over > 0 {
                let (name, values) = (&spec.metrics[declared].name, counted(passed_over, "value"));
                remarks
                    .warnings
                    .push(format!("metric `{name}` passed over {values} that held text instead of a number").into());
            }
        }
        self.update_alerts(spec, store, membership, remarks)
    }
}

/// Binds the declared metrics, each after those that it reads, and warns of unknown names.
fn definitions_in_order(
    spec: &CorrelationSpec,
    store: &Store,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<(usize, Definition)>> {
    let (names, mut pending) = (spec.metric_names(), Vec::new());
    for (declared, metric) in spec.metrics.iter().enumerate() {
        let mut binder = Binder::new(&store.catalog, &names);
        let expression = binder.bind_metric(&metric.value, BUILT_IN_METRICS.len() + declared)?;
        warnings.extend(lacking_input("metric", &metric.name, &binder).map(Warning::from));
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
        order.push((declared, Definition::new(expression, binder.fields, &inputs, store)));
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
