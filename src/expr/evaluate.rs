//! Fetches the inputs of an expression from events and instances, and runs its formula.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::bind::{Aggregation, Expression, Input};
use super::formula::{Setting, truth};
use crate::event::{Position, Time, Value, Zone};

/// Where an evaluator reads events.
pub(crate) trait EventData: Sync {
    fn event_type(&self, event: Position) -> u32;
    fn time(&self, event: Position) -> Option<Time>;
    /// `field` is a number into the binder's fields.
    fn field(&self, field: usize, event: Position) -> Value<'_>;
}

/// What an expression can ask of one instance.
pub(crate) trait Instance<'a> {
    /// In event order.
    fn events(&self) -> &[Position];
    fn metric(&self, metric: usize) -> Value<'a>;
}

/// Events that are in no correlation together, and so have no metrics.
impl<'a> Instance<'a> for &[Position] {
    fn events(&self) -> &[Position] {
        self
    }

    fn metric(&self, _: usize) -> Value<'a> {
        Value::Null
    }
}

pub(crate) struct Evaluator<'a, D> {
    data: &'a D,
    setting: Setting,
}

impl<'a, D: EventData> Evaluator<'a, D> {
    pub fn new(data: &'a D, zone: &Zone) -> Self {
        Self { data, setting: Setting { zone: zone.clone(), passed_over: AtomicU64::new(0) } }
    }

    /// How often, since this was last asked, text stood where a number was needed.
    pub fn take_passed_over(&self) -> u64 {
        self.setting.passed_over.swap(0, Relaxed)
    }

    /// Runs an expression that was bound for an instance or for a group of events.
    pub fn on_instance(&self, expression: &Expression, instance: &impl Instance<'a>) -> Value<'a> {
        let inputs: Vec<_> = expression.inputs.iter().map(|input| self.of_instance(input, instance)).collect();
        expression.formula.evaluate(&inputs, &self.setting)
    }

    /// Runs an expression that was bound for a group of instances.
    pub fn on_group<I: Instance<'a>>(&self, expression: &Expression, instances: &[I]) -> Value<'a> {
        let of_group = |input: &Input| {
            let Input::Aggregation(aggregation) = input else { return Value::Null };
            let parameter = aggregation.parameter.as_ref().map(|parameter| self.on_group(parameter, instances));
            self.aggregate(aggregation, parameter, instances.len(), |row, slot| {
                self.of_instance(&aggregation.inputs[slot], &instances[row])
            })
        };
        let inputs: Vec<_> = expression.inputs.iter().map(of_group).collect();
        expression.formula.evaluate(&inputs, &self.setting)
    }

    fn of_instance(&self, input: &Input, instance: &impl Instance<'a>) -> Value<'a> {
        match input {
            Input::Field(_) | Input::HasType(_) => {
                let mut values = instance.events().iter().rev().filter_map(|&event| self.of_event(input, event));
                values.find(|value| !value.is_null()).unwrap_or_default()
            }
            Input::Metric(metric) => instance.metric(*metric),
            Input::Between(from, to) => {
                let time_if = |types: &[u32], event| {
                    self.data.time(event).filter(|_| types.contains(&self.data.event_type(event)))
                };
                let events = instance.events().iter().copied();
                let ends = events
                    .clone()
                    .find_map(|event| time_if(from, event))
                    .zip(events.rev().find_map(|event| time_if(to, event)));
                ends.map_or(Value::Null, |(start, end)| Value::Span(end.seconds_since(start)))
            }
            Input::Aggregation(aggregation) => self.over_events(aggregation, instance),
            Input::Unknown => Value::Null,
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
        let parameter = aggregation.parameter.as_ref().map(|parameter| self.on_instance(parameter, instance));
        // An inner aggregate is the same for every event; computing it anew would be quadratic.
        let mut shared = vec![None; aggregation.inputs.len()];
        self.aggregate(aggregation, parameter, events.len(), |row, slot| {
            let input = &aggregation.inputs[slot];
            self.of_event(input, events[row])
                .unwrap_or_else(|| shared[slot].get_or_insert_with(|| self.of_instance(input, instance)).clone())
        })
    }

    /// Folds `rows` rows, whose inputs `fetch(row, slot)` gives. Lists are taken element by element.
    fn aggregate(
        &self,
        aggregation: &Aggregation,
        parameter: Option<Value<'_>>,
        rows: usize,
        mut fetch: impl FnMut(usize, usize) -> Value<'a>,
    ) -> Value<'a> {
        let Some(parameter) = parameter.map_or(Some(0.0), |parameter| parameter.as_number()) else {
            return Value::Null;
        };
        let passing = |inputs: &[Value<'a>]| {
            let passes = aggregation
                .filter
                .as_ref()
                .is_none_or(|filter| truth(&filter.evaluate(inputs, &self.setting)) == Some(true));
            passes.then(|| aggregation.argument.evaluate(inputs, &self.setting)).filter(|value| !value.is_null())
        };
        let (mut values, mut inputs, mut elements) = (Vec::new(), Vec::new(), Vec::new());
        for row in 0..rows {
            inputs.clear();
            inputs.extend((0..aggregation.inputs.len()).map(|slot| fetch(row, slot)));
            let Some(longest) = longest_list(&inputs) else {
                values.extend(passing(&inputs));
                continue;
            };
            let passed = (0..longest).filter_map(|index| {
                elements.clear();
                elements.extend(inputs.iter().map(|input| element(input, index)));
                passing(&elements)
            });
            // With a list in the filter alone, the row counts once if any element passes.
            let most = longest_list(&inputs[..aggregation.argument_inputs]).unwrap_or(1);
            values.extend(passed.take(most));
        }
        aggregation.aggregate.fold(values, parameter, &self.setting)
    }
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
