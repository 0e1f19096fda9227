//! Groups hits by the values of expressions, and measures each group.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::TableRequest;
use super::table::{ColumnBinder, reader_for};
use crate::error::{Error, Result};
use crate::event::{Interner, Value, Zone};
use crate::expr::{Evaluator, Level, WEEKDAY_NAMES};
use crate::index::Snapshot;
use crate::search::{Hits, Unit};
use crate::wording::unknown;

/// Group values are computed for this many hits at a time, which bounds the values in flight.
const CHUNK: usize = 1 << 16;

pub(super) fn rows(
    snapshot: &Snapshot,
    hits: &Hits,
    request: &TableRequest,
    binder: &mut ColumnBinder<'_>,
    zone: &Zone,
) -> Result<Vec<Vec<Value<'static>>>> {
    let unit = hits.unit;
    let by = request.by.iter().map(|text| binder.add(text, text, Level::Instance)).collect::<Result<Vec<_>>>()?;
    let level = if unit == Unit::Event { Level::EventGroup } else { Level::InstanceGroup };
    let measures = if request.measures.is_empty() { &["count()".to_owned()][..] } else { &request.measures };
    let measures = measures.iter().map(|text| binder.add(text, text, level)).collect::<Result<Vec<_>>>()?;

    // In event order, which `first`, `last` and `forecast` depend on.
    let mut numbers: Vec<u32> = hits.iter().collect();
    numbers.par_sort_by_key(|&number| unit.start(snapshot, number));
    let reader = reader_for(snapshot, unit, &numbers, binder.fields())?;
    let evaluator = Evaluator::new(&reader, zone);

    // Measures without groups give one row, even over no hits.
    let mut groups: Vec<(Vec<Value<'_>>, Vec<u32>)> = if by.is_empty() { vec![Default::default()] } else { Vec::new() };
    let (mut known, mut label) = (Interner::default(), String::new());
    for chunk in numbers.chunks(CHUNK) {
        let values_of = |&number: &u32| {
            by.iter().map(|expression| evaluator.on_instance(expression, &unit.view(snapshot, number))).collect()
        };
        for (values, &number) in chunk.par_iter().map(values_of).collect::<Vec<Vec<_>>>().into_iter().zip(chunk) {
            // By text, like keys: the number 7 and the text "7" are one group, and 007 is another.
            label.clear();
            values
                .iter()
                .for_each(|value| label.extend([if value.is_null() { "\x01" } else { "" }, &value.to_text(), "\0"]));
            let group = known.intern(&label) as usize;
            if group == groups.len() {
                groups.push((values, Vec::new()));
            }
            groups[group].1.push(number);
        }
    }

    let row = |(values, numbers): (Vec<Value<'_>>, Vec<u32>)| {
        let views: Vec<_> =
            numbers.iter().filter(|_| unit != Unit::Event).map(|&number| unit.view(snapshot, number)).collect();
        let measured = measures.iter().map(|measure| match unit {
            Unit::Event => evaluator.on_instance(measure, &numbers.as_slice()),
            Unit::Instance(_) => evaluator.on_group(measure, &views),
        });
        values.into_iter().map(Value::into_owned).chain(measured.map(Value::into_owned)).collect()
    };
    let mut rows: Vec<Vec<Value<'static>>> = groups.into_par_iter().map(row).collect();
    rows.par_sort_by(|a, b| {
        a.iter()
            .zip(b)
            .take(by.len())
            .map(|(a, b)| cell_order(a, b))
            .find(|order| order.is_ne())
            .unwrap_or(Ordering::Equal)
    });
    if let Some(sort) = &request.sort {
        let names = binder.columns.iter().map(|column| column.name.as_str());
        let column = names
            .clone()
            .position(|name| name == sort.name)
            .ok_or_else(|| Error::Request(unknown("column", &sort.name, names)))?;
        rows.par_sort_by(|a, b| {
            let (a, b) = (&a[column], &b[column]);
            a.is_null().cmp(&b.is_null()).then(if sort.descending { cell_order(b, a) } else { cell_order(a, b) })
        });
    }
    Ok(rows)
}

/// Weekdays stand in calendar order, before other text.
fn cell_order(a: &Value<'_>, b: &Value<'_>) -> Ordering {
    let weekday = |value: &Value<'_>| {
        WEEKDAY_NAMES.iter().position(|name| *value == Value::from(*name)).unwrap_or(WEEKDAY_NAMES.len())
    };
    weekday(a).cmp(&weekday(b)).then_with(|| a.sort_order(b))
}
