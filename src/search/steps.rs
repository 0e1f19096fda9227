//! An instance as a sequence of steps, which is what flows count and what narrowing by a flow compares.

use std::collections::VecDeque;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::event::{OptionalTime, Position};
use crate::store::{Labels, Store};
use crate::wording::{first_few, unknown};

/// Attributes that hold a lifecycle transition, the likeliest first.
const LIFECYCLE_NAMES: [&str; 4] = ["lifecycle:transition", "lifecycle", "lifecycle_id", "transition"];
/// The transitions of XES, and the words that other lifecycles have for them.
const STARTS: [&str; 3] = ["start", "started", "begin"];
const COMPLETIONS: [&str; 6] = ["complete", "completed", "end", "ended", "finish", "finished"];
const ABORTS: [&str; 8] =
    ["ate_abort", "pi_abort", "abort", "aborted", "cancel", "canceled", "cancelled", "terminated"];
/// Tells the runs of one activity apart.
const RUN_NAME: &str = "concept:instance";

/// What makes a step of a flow.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StepRule {
    /// The attribute that names the step; `None` for the type. Events without it are no steps.
    pub attribute: Option<String>,
    /// What to do where events carry a lifecycle transition.
    pub lifecycle: Lifecycle,
}

/// How the transitions of one activity, such as its start and its completion, become steps.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Lifecycle {
    /// Every event is a step.
    #[default]
    All,
    /// A start and the next completion of its activity are one step with a working time. Other transitions are left out.
    Pair,
    /// Only events with this transition, or with none, are steps.
    Keep(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Whole,
    Start,
    Complete,
    /// Ends a run without completing it.
    Abort,
    Skipped,
}

#[derive(Clone, Copy)]
pub(crate) struct FlowStep {
    pub label: u32,
    pub start: OptionalTime,
    /// From when the way to the next step is measured: the completion of a pair, else the start.
    pub leaves: OptionalTime,
    /// When the work ended, if that is known.
    pub end: OptionalTime,
}

pub(crate) struct Steps<'a> {
    store: &'a Store,
    pub labels: Labels,
    /// Each event's transition, and the role of each transition.
    transitions: Option<(Labels, Vec<Role>)>,
    runs: Option<Labels>,
    /// The types that the model hides.
    hidden: Vec<u32>,
}

/// The attribute in which the archive's events carry a lifecycle transition.
pub(crate) fn lifecycle_attribute(store: &Store) -> Option<&'static str> {
    LIFECYCLE_NAMES.into_iter().find(|name| store.catalog.attribute(name).is_some())
}

impl<'a> Steps<'a> {
    pub fn new(store: &'a Store, rule: &StepRule) -> Result<Self> {
        let labels = Labels::named(store, rule.attribute.as_deref(), None)?;
        let transitions =
            (rule.lifecycle != Lifecycle::All).then(|| transitions(store, &rule.lifecycle)).transpose()?;
        let has_runs = rule.lifecycle == Lifecycle::Pair && store.catalog.attribute(RUN_NAME).is_some();
        let runs = has_runs.then(|| Labels::named(store, Some(RUN_NAME), None)).transpose()?;
        Ok(Self { store, labels, transitions, runs, hidden: store.catalog.hidden() })
    }

    /// Replaces `steps` by those of an instance, whose `members` are in event order.
    pub fn of(&self, members: &[Position], steps: &mut Vec<FlowStep>) {
        steps.clear();
        // For each activity, its steps that have started and not ended, with their runs, the earliest first.
        let mut open: HashMap<u32, VecDeque<(usize, Option<u32>)>> = HashMap::default();
        for &event in members.iter().filter(|event| !self.hidden.contains(&self.store.types[**event as usize])) {
            let role = self.transitions.as_ref().and_then(|(labels, roles)| Some(roles[labels.first(event)? as usize]));
            let Some(label) = self.labels.first(event).filter(|_| role != Some(Role::Skipped)) else { continue };
            let time = self.store.time(event);
            let run = self.runs.as_ref().and_then(|runs| runs.first(event));
            match role {
                Some(Role::Start) => open.entry(label).or_default().push_back((steps.len(), run)),
                Some(Role::Abort) => {
                    open.get_mut(&label).and_then(|started| take_start(started, run));
                    continue;
                }
                Some(Role::Complete) => {
                    if let Some(step) = open.get_mut(&label).and_then(|started| take_start(started, run)) {
                        (steps[step].leaves, steps[step].end) = (time, time);
                        continue;
                    }
                }
                _ => {}
            }
            steps.push(FlowStep { label, start: time, leaves: time, end: self.store.end(event) });
        }
    }

    /// Tells one sequence of steps from every other, in any snapshot.
    pub fn digest(&self, labels: impl Iterator<Item = u32>) -> u64 {
        labels.fold(0, |digest, label| {
            xxhash_rust::xxh3::xxh3_64_with_seed(self.labels.names.get(label).as_bytes(), digest)
        })
    }
}

/// The step that began this run, or else the earliest. Some logs give each event an instance of its own.
fn take_start(started: &mut VecDeque<(usize, Option<u32>)>, run: Option<u32>) -> Option<usize> {
    let own = run.and_then(|_| started.iter().position(|(_, own)| *own == run));
    started.remove(own.unwrap_or(0)).map(|(step, _)| step)
}

fn transitions(store: &Store, lifecycle: &Lifecycle) -> Result<(Labels, Vec<Role>)> {
    let attribute = lifecycle_attribute(store).ok_or_else(|| {
        Error::Request(
            "these events have no `lifecycle:transition`, so there is nothing to pair or keep. Leave the lifecycle out"
                .into(),
        )
    })?;
    let labels = Labels::named(store, Some(attribute), None)?;
    let is_among = |words: &[&str], name: &str| words.iter().any(|word| word.eq_ignore_ascii_case(name));
    let role = |name: &str| match lifecycle {
        Lifecycle::Keep(kept) if name.eq_ignore_ascii_case(kept) => Role::Whole,
        Lifecycle::Pair if is_among(&STARTS, name) => Role::Start,
        Lifecycle::Pair if is_among(&COMPLETIONS, name) => Role::Complete,
        Lifecycle::Pair if is_among(&ABORTS, name) => Role::Abort,
        _ => Role::Skipped,
    };
    let roles: Vec<Role> = labels.names.iter().map(role).collect();
    match lifecycle {
        Lifecycle::Keep(kept) if !roles.contains(&Role::Whole) => {
            Err(Error::Request(unknown("transition", kept, labels.names.iter())))
        }
        Lifecycle::Pair if !roles.contains(&Role::Start) && !roles.contains(&Role::Complete) => {
            let own = first_few(&labels.names.iter().collect::<Vec<_>>(), 8);
            Err(Error::Request(format!(
                "none of the transitions ({own}) is a start or a completion, so nothing can be paired. Keep one of them instead"
            )))
        }
        _ => Ok((labels, roles)),
    }
}
