//! Attributes that an expression gives each event.

use std::sync::atomic::Ordering::Relaxed;

use super::ShapeTally;
use super::cells::first_cell;
use crate::event::{Batch, Column, ColumnBuilder, ColumnOrigin, Entry, Value, Zone, is_named};
use crate::expr::Setting;
use crate::model::ComputedAttribute;

enum Input<'a> {
    Type,
    Time,
    Columns(Vec<&'a Column>),
}

/// `step_times` are the times of the rows that the events were made of.
pub(super) fn add(
    batch: &mut Batch,
    attribute: &ComputedAttribute,
    step_times: &[(String, Column)],
    tally: &mut ShapeTally,
) {
    let input = |name: &String| {
        let steps = step_times.iter().filter(|(own, _)| is_named(own, name)).map(|(_, column)| column);
        match name.as_str() {
            "type" => Input::Type,
            "time" => Input::Time,
            name => Input::Columns(steps.chain(batch.columns_named(name.trim_start_matches("event."))).collect()),
        }
    };
    let inputs: Vec<Input<'_>> = attribute.inputs.iter().map(input).collect();
    // Stored values cannot follow the display zone, so calendar buckets are in UTC.
    let (setting, mut builder, mut values) = (Setting::new(&Zone::UTC), ColumnBuilder::default(), Vec::new());
    for row in 0..batch.len() {
        values.clear();
        values.extend(inputs.iter().map(|input| match input {
            Input::Type => batch.event_type(row).into(),
            Input::Time => batch.head.times[row].get().into(),
            Input::Columns(columns) => {
                first_cell(columns, row).map_or(Value::Null, |(column, code)| column.value(code))
            }
        }));
        // Lists of one length, as the columns of lines are, go together element by element.
        let mut lengths =
            values.iter().filter_map(|value| if let Value::List(all) = value { Some(all.len()) } else { None });
        let length = lengths.next();
        if lengths.any(|other| Some(other) != length) {
            tally.uneven.entry(attribute.name.clone()).and_modify(|count| *count += 1).or_insert(1);
            continue;
        }
        for index in 0..length.unwrap_or(1) {
            let element = |input: usize| match &values[input] {
                Value::List(elements) => elements[index].clone(),
                single => single.clone(),
            };
            push(&mut builder, row, &attribute.formula.evaluate(element, &setting), length.is_some());
        }
    }
    if let passed_over @ 1.. = setting.passed_over.load(Relaxed) {
        *tally.passed_over.entry(attribute.name.clone()).or_default() += passed_over;
    }
    if let column = builder.finish()
        && column.code_count() > 0
    {
        super::push_derived(batch, &attribute.name, ColumnOrigin::Computed, column);
    }
}

fn push(builder: &mut ColumnBuilder, row: usize, value: &Value<'_>, in_list: bool) {
    let (text, entry) = match value {
        Value::Null => return,
        Value::List(elements) => return elements.iter().for_each(|element| push(builder, row, element, true)),
        Value::Time(time) => (time.to_string(), Some(Entry::Time(time.micros()))),
        Value::Text(text) => (text.to_string(), Some(Entry::Text)),
        // The last digits of a float are noise, which would make `0.30000000000000004` a value to search for.
        Value::Decimal(_) | Value::Span(_) => {
            let number = value.as_number().unwrap_or_default();
            (format!("{number:.14e}").parse().unwrap_or(number).to_string(), None)
        }
        other => (other.to_string(), None),
    };
    let entry = entry.unwrap_or_else(|| Entry::infer(&text));
    let code = builder.intern(&text, entry.kind() as u8, || entry);
    builder.push(row, code, in_list);
}
