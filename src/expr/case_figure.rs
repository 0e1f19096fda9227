//! The figures that are read off the steps of a case: working, waiting, rework and the variant.

use super::evaluate::EventData;
use super::steps::{FlowStep, StepEvent, Transition, pair_steps};
use crate::event::{MICROS_PER_SECOND, Position, Value};

/// What stands between the steps of a variant.
pub(crate) const STEP_SEPARATOR: &str = " → ";

#[derive(Clone, Debug)]
pub(super) enum CaseFigure {
    WorkTime,
    WaitTime,
    /// From the end of the first step of these types to the start of the next of those.
    Wait(Vec<u32>, Vec<u32>),
    Rework,
    /// With the number of the field that is the type.
    Variant(usize),
}

/// A figure with what it needs to find the steps. Fields are numbers into the binder's.
#[derive(Clone, Debug)]
pub(super) struct OfSteps {
    pub figure: CaseFigure,
    pub transition_field: Option<usize>,
    pub run_field: Option<usize>,
    /// The types that are no steps.
    pub hidden: Vec<u32>,
}

impl OfSteps {
    /// `events` are in event order.
    pub fn evaluate<'a>(&self, data: &'a impl EventData, events: &[Position]) -> Option<Value<'a>> {
        let steps = self.steps(data, events);
        let span = |micros: i64| Value::Span(micros as f64 / MICROS_PER_SECOND as f64);
        match &self.figure {
            CaseFigure::WorkTime => elapsed(data, events).map(|_| span(worked(&steps))),
            CaseFigure::WaitTime => Some(span(elapsed(data, events)? - worked(&steps))),
            CaseFigure::Wait(from, to) => {
                let mut rest = steps.iter();
                let first = rest.find(|step| from.contains(&step.label))?;
                let [end, start] = first.wait_for(rest.find(|step| to.contains(&step.label))?)?;
                Some(Value::Span(start.seconds_since(end)))
            }
            CaseFigure::Rework => {
                let distinct: foldhash::HashSet<u32> = steps.iter().map(|step| step.label).collect();
                Some(((steps.len() - distinct.len()) as i64).into())
            }
            CaseFigure::Variant(type_field) => {
                let names: Vec<_> = steps.iter().map(|step| data.field(*type_field, step.event).to_string()).collect();
                (!names.is_empty()).then(|| names.join(STEP_SEPARATOR).into())
            }
        }
    }

    fn steps(&self, data: &impl EventData, events: &[Position]) -> Vec<FlowStep> {
        let read = |&position: &Position| {
            let value = |field: Option<usize>| data.field(field?, position).elements().first().cloned();
            let transition = value(self.transition_field).and_then(|name| Transition::named(&name.to_text()));
            StepEvent {
                position,
                label: data.event_type(position),
                transition: transition.unwrap_or(Transition::Whole),
                run: value(self.run_field).map(|run| xxhash_rust::xxh3::xxh3_64(run.to_text().as_bytes())),
                time: data.time(position).into(),
                end: data.end(position).into(),
            }
        };
        let mut steps = Vec::with_capacity(events.len());
        pair_steps(events.iter().map(read).filter(|event| !self.hidden.contains(&event.label)), &mut steps);
        steps
    }
}

/// The microseconds from the first event to the latest time or end.
fn elapsed(data: &impl EventData, events: &[Position]) -> Option<i64> {
    let start = events.iter().find_map(|&event| data.time(event))?;
    let finish = events.iter().filter_map(|&event| data.time(event).max(data.end(event))).max()?;
    Some(finish.micros() - start.micros())
}

/// The microseconds in which some step is at work. Overlapping steps count once.
fn worked(steps: &[FlowStep]) -> i64 {
    let (mut total, mut covered_until) = (0, i64::MIN);
    for [start, end] in steps.iter().filter_map(FlowStep::work) {
        total += (end.micros() - start.micros().max(covered_until)).max(0);
        covered_until = covered_until.max(end.micros());
    }
    total
}
