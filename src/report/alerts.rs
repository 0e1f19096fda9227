//! The raised alerts as a table.

use std::cmp::Reverse;

use super::table::ColumnBinder;
use super::{InstanceId, Scale, Subject, Table};
use crate::error::Result;
use crate::event::{Value, Zone};
use crate::expr::{Evaluator, Level};
use crate::index::Snapshot;
use crate::model::AlertSpec;
use crate::parallel::ParMap;
use crate::search::{Outcome, Search, Unit};
use crate::sorting::Arrange;

type Row = (Vec<Value<'static>>, Option<Subject>);

/// Overall alerts first, then each alert's instances, the newest first. `among` keeps those of its hits.
pub(crate) fn raised_alerts(snapshot: &Snapshot, among: Option<&Outcome>, zone: &Zone) -> Result<Table> {
    let mut rows = Vec::new();
    for (correlation, spec) in snapshot.model().correlations.iter().enumerate() {
        let hits = among.map(|outcome| outcome.hits_of(Unit::Instance(correlation)));
        let is_kept = |raised: &Option<u32>| {
            hits.is_none_or(|hits| {
                hits.is_some_and(|hits| raised.is_none_or(|own| hits.numbers.contains(own as usize)))
            })
        };
        for (number, alert) in spec.alerts.iter().enumerate() {
            rows.extend(rows_of(
                snapshot,
                correlation,
                alert,
                snapshot.indexes.metrics[correlation].raised(number).filter(is_kept).collect(),
                zone,
            )?);
        }
    }
    rows.arrange_by_key(|(_, subject)| subject.is_some());
    let columns = ["alert", "keys", "values", "start", "correlation", "when"].map(|name| (name, Scale::Plain));
    Ok(Table::of_rows(&columns, rows, &Search { zone: zone.clone(), ..Search::default() }))
}

fn rows_of(
    snapshot: &Snapshot,
    correlation: usize,
    alert: &AlertSpec,
    mut raised: Vec<Option<u32>>,
    zone: &Zone,
) -> Result<Vec<Row>> {
    let (unit, spec, membership) =
        (Unit::Instance(correlation), snapshot.spec(correlation), snapshot.membership(correlation));
    let (metrics, level) = (spec.metric_names(), if alert.is_overall { Level::InstanceGroup } else { Level::Instance });
    let mut binder = ColumnBinder::new(snapshot, unit, &metrics);
    // An ingredient that the archive lacks has no value to show.
    let ingredients: Vec<_> =
        alert.when.ingredients().into_iter().filter_map(|text| Some((text, binder.bind(text, level).ok()?))).collect();

    let mut numbers: Vec<u32> =
        if raised == [None] { membership.instances().collect() } else { raised.iter().flatten().copied().collect() };
    numbers.arrange_by_key(|&number| membership.start(number));
    raised.arrange_by_key(|number| Reverse(number.and_then(|number| membership.start(number).get())));
    let reader = unit.reader(snapshot, &numbers, binder.fields())?;
    // The zone in which the condition was judged.
    let (evaluator, view) = (Evaluator::new(&reader, &Zone::UTC), |number| unit.view(snapshot, number));
    let row = |number: Option<u32>| {
        let values = ingredients.iter().map(|(text, (expression, scale))| {
            let value = match number {
                Some(number) => evaluator.on_instance(expression, &view(number)),
                None => evaluator.on_group(expression, &numbers, &view).0,
            };
            format!("{text} = {}", scale.show(&value, zone))
        });
        let instance = number.map(|number| InstanceId { correlation, number });
        let cells = vec![
            alert.name.clone().into(),
            instance.map(|instance| instance.title(snapshot)).into(),
            values.collect::<Vec<_>>().join(", ").into(),
            number.and_then(|number| membership.start(number).get()).into(),
            spec.name.clone().into(),
            alert.when.text.clone().into(),
        ];
        (cells, instance.map(Subject::Instance))
    };
    Ok(raised.into_iter().par_map(row).collect())
}
