//! Fetches the inputs of an expression from events and instances, and runs its formula.

use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::accumulator::{Accumulator, Place};
use super::aggregate::Aggregate;
use super::expression::{Aggregation, Expression, Input};
use super::formula::{Formula, Setting, truth};
use super::sums::Numbers;
use super::vectors::ValueTable;
use crate::event::{Position, Time, Value, Zone};
use crate::paged::LabelColumn;
use crate::tuning::VECTOR;

/// Few expressions have more, and so none allocates for each instance.
pub(super) type Inputs<'a> = SmallVec<[Value<'a>; 4]>;

/// Where an evaluator reads events.
pub(crate) trait EventData: Sync {
    fn event_type(&self, event: Position) -> u32;
    fn time(&self, event: Position) -> Option<Time>;
    fn end(&self, event: Position) -> Option<Time>;
    /// `field` is a number into the binder's fields, and `event_type` is the event's.
    fn field_of(&self, field: usize, event: Position, event_type: u32) -> Value<'_>;

    fn field(&self, field: usize, event: Position) -> Value<'_> {
        self.field_of(field, event, self.event_type(event))
    }

    fn event_types(&self, events: &[Position]) -> Vec<u32> {
        events.iter().map(|&event| self.event_type(event)).collect()
    }

    /// False only if events of the type surely lack the field. It is much quicker than reading it.
    fn may_have(&self, _field: usize, _event_type: u32) -> bool {
        true
    }

    /// The field's values on the events that may have it, if they are numbered.
    fn labels(&self, _field: usize) -> Option<&LabelColumn> {
        None
    }
}

/// What an expression can ask of one instance.
pub(crate) trait Instance<'a>: Sized {
    /// In event order.
    fn events(&self) -> impl Deref<Target = [Position]>;
    fn metric(&self, metric: usize) -> Value<'a>;

    /// The events of these instances end to end, and where those of each end.
    fn gather(instances: &[Self]) -> (Vec<u32>, Vec<Position>) {
        let mut events = Vec::new();
        let end = |instance: &Self| {
            events.extend_from_slice(&instance.events());
            events.len() as u32
        };
        (instances.iter().map(end).collect(), events)
    }

    /// A metric of this instance's likes with these numbers, if that is all numbers and nulls.
    fn numbers_of(&self, _metric: usize, _instances: &[u32]) -> Option<Numbers> {
        None
    }
}

/// Events that are in no correlation together, and so have no metrics.
impl<'a> Instance<'a> for &[Position] {
    fn events(&self) -> impl Deref<Target = [Position]> {
        *self
    }

    fn metric(&self, _: usize) -> Value<'a> {
        Value::Null
    }
}

/// How far one expression has got over one instance, so that new events need not bring back the old ones.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tallies {
    /// How many events went in.
    pub events: usize,
    latest: Option<Place>,
    accumulators: Vec<Accumulator>,
}

impl Tallies {
    /// Whether an event at this time, which arrived after all that went in, also follows them in event order.
    pub fn precede(&self, time: Option<Time>) -> bool {
        self.latest.is_none_or(|(latest, ..)| latest <= time.map_or(i64::MAX, Time::micros))
    }
}

pub(crate) struct Evaluator<'a, D> {
    pub(super) data: &'a D,
    pub(super) setting: Setting,
}

impl<'a, D: EventData> Evaluator<'a, D> {
    pub fn new(data: &'a D, zone: &Zone) -> Self {
        Self { data, setting: Setting::new(zone) }
    }

    /// How often, since this was last asked, text stood where a number was needed.
    pub fn take_passed_over(&self) -> u64 {
        self.setting.passed_over.swap(0, Relaxed)
    }

    /// What to tell the reader of `figure`, if text has stood where a number was needed.
    pub fn caveat(&self, figure: &str) -> Option<String> {
        self.setting.caveat(figure)
    }

    /// Runs an expression that was bound for an instance or for a group of events.
    pub fn on_instance(&self, expression: &Expression, instance: &impl Instance<'a>) -> Value<'a> {
        if let Formula::Input(slot) = expression.formula {
            return self.of_instance(&expression.inputs[slot], instance);
        }
        let inputs: Inputs<'a> = expression.inputs.iter().map(|input| self.of_instance(input, instance)).collect();
        expression.formula.evaluate(&inputs, &self.setting)
    }

    /// Like `on_instance`, but reads only `events`, which are in event order and new to `kept`.
    /// The expression must be [resumable](Expression::is_resumable).
    pub fn resume(
        &self,
        expression: &Expression,
        kept: &mut Tallies,
        events: &[Position],
        instance: &impl Instance<'a>,
    ) -> Value<'a> {
        let mut earlier = std::mem::take(&mut kept.accumulators).into_iter();
        let mut continued = |aggregate, parameter, add: &dyn Fn(&mut Accumulator)| {
            let mut accumulator = earlier.next().unwrap_or_else(|| Accumulator::new(aggregate, parameter));
            add(&mut accumulator);
            let result = accumulator.finish_in(&self.setting);
            kept.accumulators.push(accumulator);
            result
        };
        let add_each = |accumulator: &mut Accumulator, value: &dyn Fn(Position) -> Value<'a>| {
            for (event, value) in
                events.iter().map(|&event| (event, value(event))).filter(|(_, value)| !value.is_null())
            {
                accumulator.add(&value, self.place(event));
            }
        };
        let of_input = |input: &Input| match input {
            Input::Field(_) | Input::HasType(_) => continued(Aggregate::Last, 0.0, &|accumulator| {
                add_each(accumulator, &|event| self.of_event(input, event).unwrap_or_default())
            }),
            Input::Between(from, to) => {
                let [start, end] = [(Aggregate::First, from), (Aggregate::Last, to)].map(|(which, types)| {
                    continued(which, 0.0, &|accumulator| {
                        add_each(accumulator, &|event| self.time_if(types, event).into())
                    })
                    .as_time()
                });
                span_between(start, end)
            }
            Input::Aggregation(aggregation) => {
                match self.parameter(aggregation, |parameter| self.on_instance(parameter, instance)) {
                    Some(parameter) => continued(aggregation.aggregate, parameter, &|accumulator| {
                        if let Some(table) = ValueTable::new(self, aggregation, events.len()) {
                            let types = self.data.event_types(events);
                            let is_placed = aggregation.aggregate.reads_in_order();
                            let place = |row| if is_placed { self.place(events[row]) } else { Place::default() };
                            return table.add_to(accumulator, events, &types, place);
                        }
                        let fetch = |row: usize, input: usize| {
                            self.of_event(&aggregation.inputs[input], events[row]).unwrap_or_default()
                        };
                        self.fold(
                            aggregation,
                            accumulator,
                            events.iter().map(|&event| self.place(event)).enumerate(),
                            fetch,
                        );
                    }),
                    None => Value::Null,
                }
            }
            Input::Metric(_) | Input::Steps(_) | Input::Share | Input::Unknown => self.of_instance(input, instance),
        };
        let inputs: Vec<_> = expression.inputs.iter().map(of_input).collect();
        kept.events += events.len();
        kept.latest = kept.latest.max(events.last().map(|&event| self.place(event)));
        expression.formula.evaluate(&inputs, &self.setting)
    }

    /// Runs a measure over a group of hits, which `view` gives by number. Also tells how many of them the figure rests on.
    ///
    /// They must be in event order if the expression [reads in order](Expression::reads_in_order).
    pub fn on_group<I: Instance<'a>>(
        &self,
        expression: &Expression,
        numbers: &[u32],
        view: &impl Fn(u32) -> I,
    ) -> (Value<'a>, u64) {
        self.on_part(expression, numbers, numbers.len(), view)
    }

    /// Like `on_group`, for a group that is a part of `all_hits` hits.
    pub fn on_part<I: Instance<'a>>(
        &self,
        expression: &Expression,
        numbers: &[u32],
        all_hits: usize,
        view: &impl Fn(u32) -> I,
    ) -> (Value<'a>, u64) {
        let mut rests_on = numbers.len() as u64;
        let of_group = |input: &Input| {
            let aggregation = match input {
                Input::Aggregation(aggregation) => aggregation,
                Input::Share => return (numbers.len() as f64 / all_hits as f64).into(),
                _ => return self.of_instance(input, &numbers),
            };
            let Some(parameter) = self.parameter(aggregation, |parameter| self.on_group(parameter, numbers, view).0)
            else {
                return Value::Null;
            };
            if aggregation.counts_all_rows() {
                return (numbers.len() as i64).into();
            }
            let mut accumulator = Accumulator::new(aggregation.aggregate, parameter);
            let mut shared = vec![None; aggregation.inputs.len()];
            let mut fetch = |row: usize, slot: usize| match &aggregation.inputs[slot] {
                // Among events, an inner aggregate is over the whole group.
                input @ (Input::Aggregation(_) | Input::Between(..)) if aggregation.is_over_events => {
                    shared[slot].get_or_insert_with(|| self.of_instance(input, &numbers)).clone()
                }
                &Input::Metric(metric) => view(numbers[row]).metric(metric),
                input => self.of_instance(input, &view(numbers[row])),
            };
            let is_summed = matches!(aggregation.aggregate, Aggregate::Sum | Aggregate::Average);
            let (summed, mut rows) = (aggregation.plain_metric().filter(|_| is_summed), 0);
            for (first, part) in (0..).step_by(VECTOR).zip(numbers.chunks(VECTOR)) {
                rows += match summed.and_then(|metric| view(part[0]).numbers_of(metric, part)) {
                    Some(vector) => accumulator.sum_up(&vector),
                    None => {
                        let places = (first..first + part.len()).map(|row| (row, place_of_row(row)));
                        self.fold(aggregation, &mut accumulator, places, &mut fetch)
                    }
                };
            }
            if aggregation.aggregate != Aggregate::Count {
                rests_on = rests_on.min(rows).min(accumulator.measured().unwrap_or(rows));
            }
            accumulator.finish_in(&self.setting)
        };
        let inputs: Vec<_> = expression.inputs.iter().map(of_group).collect();
        (expression.formula.evaluate(&inputs, &self.setting), rests_on)
    }

    /// Like `on_group`, if the measure reads nothing but means of metrics, and `mean` knows them.
    pub fn on_means(&self, expression: &Expression, mean: impl Fn(usize) -> Option<f64>) -> Option<Value<'a>> {
        let known = |input: &Input| match input {
            Input::Aggregation(inner) if inner.aggregate == Aggregate::Average => {
                mean(inner.plain_metric()?).map(Value::from)
            }
            _ => None,
        };
        Some(
            expression
                .formula
                .evaluate(&expression.inputs.iter().map(known).collect::<Option<Inputs<'a>>>()?, &self.setting),
        )
    }

    fn place(&self, event: Position) -> Place {
        (self.data.time(event).map_or(i64::MAX, Time::micros), event, 0)
    }

    fn time_if(&self, types: &[u32], event: Position) -> Option<Time> {
        self.data.time(event).filter(|_| types.contains(&self.data.event_type(event)))
    }

    /// `None` if the aggregate has a parameter, and it is no number.
    pub(super) fn parameter(
        &self,
        aggregation: &Aggregation,
        evaluate: impl FnOnce(&Expression) -> Value<'a>,
    ) -> Option<f64> {
        aggregation.parameter.as_ref().map_or(Some(0.0), |parameter| evaluate(parameter).as_number())
    }

    pub(super) fn of_instance(&self, input: &Input, instance: &impl Instance<'a>) -> Value<'a> {
        match input {
            &Input::Field(field) => {
                let events = instance.events();
                let mut values = events.iter().rev().map(|&event| self.data.field(field, event));
                values.find(|value| !value.is_null()).unwrap_or_default()
            }
            Input::HasType(types) => instance
                .events()
                .iter()
                .any(|&event| types.contains(&self.data.event_type(event)))
                .then_some(true)
                .into(),
            Input::Metric(metric) => instance.metric(*metric),
            Input::Between(from, to) => {
                let events = instance.events();
                span_between(
                    events.iter().find_map(|&event| self.time_if(from, event)),
                    events.iter().rev().find_map(|&event| self.time_if(to, event)),
                )
            }
            Input::Aggregation(aggregation) => self.over_events(aggregation, instance),
            Input::Steps(figure) => figure.evaluate(self.data, &instance.events()).unwrap_or_default(),
            Input::Share | Input::Unknown => Value::Null,
        }
    }

    /// `None` for an input that belongs to the instance as a whole.
    fn of_event(&self, input: &Input, event: Position) -> Option<Value<'a>> {
        match input {
            Input::Field(field) => Some(self.data.field(*field, event)),
            Input::HasType(types) => Some(types.contains(&self.data.event_type(event)).then_some(true).into()),
            _ => None,
        }
    }

    fn over_events(&self, aggregation: &Aggregation, instance: &impl Instance<'a>) -> Value<'a> {
        let events = instance.events();
        let Some(parameter) = self.parameter(aggregation, |parameter| self.on_instance(parameter, instance)) else {
            return Value::Null;
        };
        // An inner aggregate is the same for every event; computing it anew would be quadratic.
        let mut shared: Vec<Option<Value<'a>>> = Vec::new();
        let mut accumulator = Accumulator::new(aggregation.aggregate, parameter);
        let needed = aggregation.needed_field();
        let may_have = |field: usize, row: usize| self.data.may_have(field, self.data.event_type(events[row]));
        let rows = (0..events.len()).filter(|&row| needed.is_none_or(|field| may_have(field, row)));
        self.fold(aggregation, &mut accumulator, rows.map(|row| (row, place_of_row(row))), |row, slot| {
            let input = &aggregation.inputs[slot];
            self.of_event(input, events[row]).unwrap_or_else(|| {
                shared.resize(aggregation.inputs.len(), None);
                shared[slot].get_or_insert_with(|| self.of_instance(input, instance)).clone()
            })
        });
        accumulator.finish_in(&self.setting)
    }

    /// Adds each row of `places`, whose inputs `fetch(row, slot)` gives. Lists are taken element by element.
    /// Returns how many rows gave a value.
    fn fold(
        &self,
        aggregation: &Aggregation,
        accumulator: &mut Accumulator,
        places: impl Iterator<Item = (usize, Place)>,
        mut fetch: impl FnMut(usize, usize) -> Value<'a>,
    ) -> u64 {
        let (mut rows, mut inputs) = (0, Inputs::new());
        let is_plain = aggregation.is_plain();
        for (row, mut place) in places {
            let mut add = |value: &Value<'_>| {
                accumulator.add(value, place);
                place.2 += 1;
            };
            // Most aggregates take one value as it is, and this halves their time.
            if is_plain {
                let value = fetch(row, 0);
                rows += u64::from(!value.elements().is_empty());
                value.elements().iter().for_each(add);
                continue;
            }
            inputs.clear();
            inputs.extend((0..aggregation.inputs.len()).map(|slot| fetch(row, slot)));
            rows += u64::from(aggregation.each_value(&inputs, &self.setting, |value| add(&value)));
        }
        rows
    }
}

impl Aggregation {
    /// Gives `add` the values of one row that pass the filter, a list's element by element. False if there are none.
    #[inline]
    pub(super) fn each_value<'a>(&self, inputs: &[Value<'a>], setting: &Setting, add: impl FnMut(Value<'a>)) -> bool {
        let passing = |inputs: &[Value<'a>]| {
            let passes =
                self.filter.as_ref().is_none_or(|filter| truth(&filter.evaluate(inputs, setting)) == Some(true));
            passes.then(|| self.argument.evaluate(inputs, setting)).filter(|value| !value.is_null())
        };
        let Some(longest) = longest_list(inputs) else { return passing(inputs).map(add).is_some() };
        let mut elements = Inputs::new();
        let passed = (0..longest).filter_map(|index| {
            elements.clear();
            elements.extend(inputs.iter().map(|input| element(input, index)));
            passing(&elements)
        });
        // With a list in the filter alone, the row counts once if any element passes.
        let most = longest_list(&inputs[..self.argument_inputs]).unwrap_or(1);
        passed.take(most).map(add).count() > 0
    }
}

/// Of one among rows that are in event order.
#[inline]
pub(super) fn place_of_row(row: usize) -> Place {
    (row as i64, 0, 0)
}

fn span_between<'a>(start: Option<Time>, end: Option<Time>) -> Value<'a> {
    start.zip(end).map_or(Value::Null, |(start, end)| Value::Span(end.seconds_since(start)))
}

fn longest_list(values: &[Value<'_>]) -> Option<usize> {
    values.iter().filter(|value| matches!(value, Value::List(_))).map(|list| list.elements().len()).max()
}

fn element<'a>(value: &Value<'a>, index: usize) -> Value<'a> {
    match value {
        Value::List(elements) => elements.get(index).cloned().unwrap_or_default(),
        single => single.clone(),
    }
}
