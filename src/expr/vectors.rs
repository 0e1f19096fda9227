//! An expression over many instances at once.
//!
//! Their events and the types of those are gathered once, and each input is fetched for all of them as a vector. What an
//! aggregate makes of one field is calculated once for each distinct value. The formulas are those of single values.

use std::ops::{Deref, Range};
use std::sync::atomic::Ordering::Relaxed;

use super::accumulator::{Accumulator, Place};
use super::evaluate::{Evaluator, EventData, Inputs, Instance, place_of_row};
use super::expression::{Aggregation, Expression, Input};
use super::formula::{Formula, Setting};
use crate::bits::places_where;
use crate::event::{Position, Value};
use crate::paged::LabelColumn;

/// The events of some instances, one instance after another.
#[derive(Default)]
struct Gathered {
    ranges: Vec<Range<usize>>,
    events: Vec<Position>,
    types: Vec<u32>,
}

/// An instance whose events are at hand.
struct WithEvents<'g, I>(&'g I, &'g [Position]);

impl<'a, I: Instance<'a>> Instance<'a> for WithEvents<'_, I> {
    fn events(&self) -> impl Deref<Target = [Position]> {
        self.1
    }

    fn metric(&self, metric: usize) -> Value<'a> {
        self.0.metric(metric)
    }
}

impl<'a, D: EventData> Evaluator<'a, D> {
    /// What [`on_instance`](Self::on_instance) gives for each of these.
    pub fn on_instances<I: Instance<'a>>(&self, expression: &Expression, instances: &[I]) -> Vec<Value<'a>> {
        let mut gathered = Gathered::default();
        if expression.inputs.iter().any(|input| !matches!(input, Input::Metric(_))) {
            let ends;
            (ends, gathered.events) = I::gather(instances);
            gathered.ranges =
                [0].iter().chain(&ends).zip(&ends).map(|(&start, &end)| start as usize..end as usize).collect();
            gathered.types = self.data.event_types(&gathered.events);
        }
        if let Formula::Input(slot) = expression.formula {
            return self.vector(&expression.inputs[slot], instances, &gathered);
        }
        let vectors = expression.inputs.iter().map(|input| self.vector(input, instances, &gathered).into_iter());
        let (mut vectors, mut inputs) = (Vec::from_iter(vectors), Inputs::new());
        let of_row = |_| {
            inputs.clear();
            vectors.iter_mut().for_each(|vector| inputs.push(vector.next().unwrap_or_default()));
            expression.formula.evaluate(&inputs, &self.setting)
        };
        (0..instances.len()).map(of_row).collect()
    }

    fn vector<I: Instance<'a>>(&self, input: &Input, instances: &[I], gathered: &Gathered) -> Vec<Value<'a>> {
        let Gathered { ranges, events, types } = gathered;
        match input {
            &Input::Metric(metric) => instances.iter().map(|instance| instance.metric(metric)).collect(),
            &Input::Field(field) => {
                let mut rows = places_where(types, |own| self.data.may_have(field, own)).into_iter().rev().peekable();
                let mut values = vec![Value::Null; ranges.len()];
                for (value, range) in values.iter_mut().zip(ranges).rev() {
                    while let Some(row) = rows.next_if(|&row| row as usize >= range.start).map(|row| row as usize) {
                        if value.is_null() {
                            *value = self.data.field_of(field, events[row], types[row]);
                        }
                    }
                }
                values
            }
            Input::Aggregation(aggregation) if let Some(table) = ValueTable::new(self, aggregation, events.len()) => {
                let aggregate = |(range, instance): (&Range<usize>, &I)| {
                    let parameter = self.parameter(aggregation, |parameter| self.on_instance(parameter, instance))?;
                    let mut accumulator = Accumulator::new(aggregation.aggregate, parameter);
                    table.add_to(&mut accumulator, &events[range.clone()], &types[range.clone()], place_of_row);
                    Some(accumulator.finish_in(&self.setting))
                };
                ranges.iter().zip(instances).map(|own| aggregate(own).unwrap_or_default()).collect()
            }
            _ => {
                let own = ranges.iter().zip(instances).map(|(range, own)| WithEvents(own, &events[range.clone()]));
                own.map(|instance| self.of_instance(input, &instance)).collect()
            }
        }
    }
}

/// What an aggregate of a single field takes from an event, for each value that the input can have. Null is nothing.
pub(super) enum ValueTable<'a, 'e, D> {
    /// From an event of one of these types.
    OfTypes(&'e [u32], Value<'a>),
    ByLabel {
        data: &'a D,
        field: usize,
        column: &'a LabelColumn,
        values: Vec<Value<'a>>,
        /// With a list in the filter alone, an event counts once if any element passes.
        takes_all: bool,
    },
}

impl<'a, 'e, D: EventData> ValueTable<'a, 'e, D> {
    /// `None` unless it is worth making for so many events, and those without the input give nothing.
    pub fn new(evaluator: &Evaluator<'a, D>, aggregation: &'e Aggregation, events: usize) -> Option<Self> {
        let (data, trial) = (evaluator.data, Setting::new(&evaluator.setting.zone));
        let taken = |input: Value<'a>| {
            let mut taken = Value::Null;
            aggregation.each_value(&vec![input; aggregation.inputs.len()], &trial, |value| taken = value);
            taken
        };
        let table = match aggregation.inputs.as_slice() {
            [Input::HasType(types)] => Self::OfTypes(types, taken(true.into())),
            &[Input::Field(field), ref others @ ..] if others.iter().all(|other| other.field() == Some(field)) => {
                let column = data.labels(field).filter(|column| column.names.len() <= events)?;
                let values = (0..column.names.len() as u32).map(|label| taken(column.value(label))).collect();
                Self::ByLabel { data, field, column, values, takes_all: aggregation.argument_inputs > 0 }
            }
            _ => return None,
        };
        // Text that is passed over is counted for each event, which a table would not do.
        (taken(Value::Null).is_null() && trial.passed_over.load(Relaxed) == 0).then_some(table)
    }

    /// `types` are those of the events, and `place` gives that of a row.
    #[inline]
    pub fn add_to(
        &self,
        accumulator: &mut Accumulator,
        events: &[Position],
        types: &[u32],
        place: impl Fn(usize) -> Place,
    ) {
        match self {
            Self::OfTypes(_, Value::Null) => {}
            Self::OfTypes(wanted, value) => (0..events.len())
                .filter(|&row| wanted.contains(&types[row]))
                .for_each(|row| accumulator.add(value, place(row))),
            Self::ByLabel { data, field, column, values, takes_all } => {
                for row in (0..events.len()).filter(|&row| data.may_have(*field, types[row])) {
                    let mut place = place(row);
                    column.labels.visit(events[row] as usize, |label| {
                        let value = &values[label as usize];
                        if !value.is_null() && (*takes_all || place.2 == 0) {
                            accumulator.add(value, place);
                            place.2 += 1;
                        }
                    });
                }
            }
        }
    }
}
