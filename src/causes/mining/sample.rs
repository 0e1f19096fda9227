//! Some cases with all that is known of them, as plain data. Each is a row; a single event is a case of one event.

use std::ops::Range;

use super::Ruler;

#[derive(Default)]
pub(in crate::causes) struct Sample {
    pub is_of_events: bool,
    pub step_names: Vec<String>,
    /// Those of all rows, one row after another, in event order.
    pub events: Vec<SampleEvent>,
    /// For each row, its part of `events`.
    pub event_ranges: Vec<Range<usize>>,
    /// For each row, its steps as the map shows them.
    pub runs: Vec<Vec<Run>>,
    pub attributes: Vec<Attribute>,
    pub metrics: Vec<Metric>,
}

#[derive(Clone, Copy)]
pub(in crate::causes) struct SampleEvent {
    pub row: u32,
    /// A number into `step_names`.
    pub step: u32,
    /// Seconds since 1970 on the clock of the display zone.
    pub clock: Option<f64>,
    /// False for the transitions of a lifecycle that do not complete the step.
    pub is_completion: bool,
}

/// One step from its start to its end, in seconds.
#[derive(Clone, Copy)]
pub(in crate::causes) struct Run {
    pub step: u32,
    pub start: f64,
    pub end: f64,
}

pub(in crate::causes) struct Attribute {
    /// As a query spells it, without backticks.
    pub name: String,
    pub role: AttributeRole,
    /// Each distinct value, with its number if it is one.
    pub values: Vec<(String, Option<f64>)>,
    /// An event and one of its values, in the order of the events.
    pub cells: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::causes) enum AttributeRole {
    Plain,
    /// It names things, so its numbers have no order.
    Identifier,
    /// It says who did a step.
    Resource,
    /// Each value tells that something happened, as a step does.
    Pattern,
    /// The transition of a lifecycle.
    Transition,
}

pub(in crate::causes) struct Metric {
    pub name: String,
    pub values: Vec<Option<f64>>,
    pub ruler: Ruler,
    /// Whether it measures the time that the case takes, or a part of it.
    pub is_time: bool,
    /// Whether every event adds to it, as to `events` and `duration`.
    pub is_built_in: bool,
    /// The attributes and metrics from which it is computed, directly or not.
    pub inputs: Vec<String>,
}

impl Sample {
    pub fn len(&self) -> usize {
        self.event_ranges.len()
    }

    pub fn events_of(&self, row: usize) -> &[SampleEvent] {
        &self.events[self.event_ranges[row].clone()]
    }

    /// The place of an event within its case.
    pub fn moment(&self, event: usize) -> u16 {
        let first = self.event_ranges[self.events[event].row as usize].start;
        u16::try_from(event - first).unwrap_or(u16::MAX)
    }
}
