//! Events as steps with a start and an end. Flows and the figures of a case both build on this.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::event::{Catalog, OptionalTime, Position, Time};

/// Attributes that hold a lifecycle transition, the likeliest first.
const LIFECYCLE_NAMES: [&str; 4] = ["lifecycle:transition", "lifecycle", "lifecycle_id", "transition"];
/// Tells the runs of one activity apart.
pub(crate) const RUN_NAME: &str = "concept:instance";
/// The transitions of XES, and the words that other lifecycles have for them.
const TRANSITIONS: [(Transition, &[&str]); 4] = [
    (Transition::Start, &["start", "started", "begin"]),
    (Transition::Complete, &["complete", "completed", "end", "ended", "finish", "finished"]),
    (
        Transition::Abort,
        &["ate_abort", "pi_abort", "abort", "aborted", "cancel", "canceled", "cancelled", "terminated"],
    ),
    (
        Transition::Skipped,
        &["schedule", "assign", "reassign", "suspend", "resume", "withdraw", "autoskip", "manualskip"],
    ),
];

/// The attribute in which events carry a lifecycle transition.
pub(crate) fn lifecycle_name(catalog: &Catalog) -> Option<&'static str> {
    LIFECYCLE_NAMES.into_iter().find(|name| catalog.attribute(name).is_some())
}

/// What an event is to its step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Transition {
    Whole,
    Start,
    Complete,
    /// Ends a run without completing it.
    Abort,
    Skipped,
}

impl Transition {
    pub fn named(name: &str) -> Option<Self> {
        let known = TRANSITIONS.iter().find(|(_, words)| words.iter().any(|word| word.eq_ignore_ascii_case(name)));
        known.map(|(transition, _)| *transition)
    }
}

/// One event, as far as pairing needs to know it.
pub(crate) struct StepEvent {
    pub position: Position,
    pub label: u32,
    pub transition: Transition,
    pub run: Option<u64>,
    pub time: OptionalTime,
    pub end: OptionalTime,
}

/// One step of a case: an event, or a start with its completion.
#[derive(Clone, Copy)]
pub(crate) struct FlowStep {
    pub label: u32,
    /// The event that began it.
    pub event: Position,
    /// The event that completed it, which is the same unless two were paired.
    pub last_event: Position,
    pub start: OptionalTime,
    /// The completion of a pair, else the start.
    pub leaves: OptionalTime,
    /// When the work ended, as the events give it.
    pub end: OptionalTime,
    /// Whether it is a start that no completion followed.
    pub is_unfinished: bool,
}

impl FlowStep {
    /// Its start and its end. With no end, or one before the start, it takes no time. `None` if it is untimed.
    #[inline]
    pub fn work(&self) -> Option<[Time; 2]> {
        let start = self.start.get()?;
        Some([start, self.end.get().map_or(start, |end| end.max(start))])
    }

    /// From its end to the start of a later step. Where the two overlap, it is empty.
    #[inline]
    pub fn wait_for(&self, next: &Self) -> Option<[Time; 2]> {
        let [_, end] = self.work()?;
        Some([end, next.start.get()?.max(end)])
    }
}

/// Replaces `steps` by those of `events`, which are in event order. Steps are in the order of their starts.
pub(crate) fn pair_steps(events: impl Iterator<Item = StepEvent>, steps: &mut Vec<FlowStep>) {
    steps.clear();
    // For each activity, its steps that have started and not ended, with their runs, the earliest first.
    let mut open: HashMap<u32, VecDeque<(usize, Option<u64>)>> = HashMap::default();
    for StepEvent { position, label, transition, run, time, end } in events {
        let mut started = || take_start(open.get_mut(&label)?, run);
        match transition {
            Transition::Skipped => continue,
            Transition::Abort => {
                started();
                continue;
            }
            Transition::Complete if let Some(step) = started() => {
                steps[step] =
                    FlowStep { last_event: position, leaves: time, end: time, is_unfinished: false, ..steps[step] };
                continue;
            }
            Transition::Start => open.entry(label).or_default().push_back((steps.len(), run)),
            Transition::Complete | Transition::Whole => {}
        }
        let is_unfinished = transition == Transition::Start && end.get().is_none();
        steps.push(FlowStep {
            label,
            event: position,
            last_event: position,
            start: time,
            leaves: time,
            end,
            is_unfinished,
        });
    }
}

/// The step that began this run, or else the earliest. Some logs give each event an instance of its own.
fn take_start(started: &mut VecDeque<(usize, Option<u64>)>, run: Option<u64>) -> Option<usize> {
    let own = run.and_then(|_| started.iter().position(|(_, own)| *own == run));
    started.remove(own.unwrap_or(0)).map(|(step, _)| step)
}
