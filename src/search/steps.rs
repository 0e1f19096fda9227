//! An instance as a sequence of steps, which is what flows count and what narrowing by a flow compares.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::event::{Calendar, Interner, Position, Time};
pub(crate) use crate::expr::FlowStep;
use crate::expr::{RUN_NAME, StepEvent, Transition, lifecycle_name, pair_steps};
use crate::store::{Labels, Store};
use crate::wording::{first_few, unknown};

/// What makes a step of a flow.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StepRule {
    /// The attribute that names the step; `None` for the type. Events without it are no steps.
    pub attribute: Option<String>,
    /// What to do where events carry a lifecycle transition.
    pub lifecycle: Lifecycle,
    /// Names each step after who did it, by this attribute, so that an edge is a handover. Steps without it are left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource: Option<String>,
    /// Counts only the working hours of the model's calendar of this name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calendar: Option<String>,
}

impl StepRule {
    /// The steps that expressions such as `wait_time()` see: types, with starts and completions paired.
    pub fn usual() -> Self {
        Self { lifecycle: Lifecycle::Auto, ..Self::default() }
    }

    pub(crate) fn calendar_in(&self, store: &Store) -> Result<Option<Arc<Calendar>>> {
        self.calendar.as_deref().map(|name| store.catalog.calendar(Some(name))).transpose().map_err(Error::Request)
    }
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
    /// Like `Pair`, but it suits any events: one with no transition, or with one that XES does not define, is a step.
    Auto,
}

pub(crate) struct Steps<'a> {
    store: &'a Store,
    /// What the steps are named after.
    labels: Labels,
    /// Where steps are named after their resources: the activities, by which they are still paired.
    activities: Option<Labels>,
    /// Each event's transition, and what each transition is to a step.
    transitions: Option<(Labels, Vec<Transition>)>,
    runs: Option<Labels>,
    /// The types that the model hides.
    hidden: Vec<u32>,
}

/// The attribute in which the archive's events carry a lifecycle transition.
pub(crate) fn lifecycle_attribute(store: &Store) -> Option<&'static str> {
    lifecycle_name(&store.catalog)
}

impl<'a> Steps<'a> {
    pub fn new(store: &'a Store, rule: &StepRule) -> Result<Self> {
        let activities = Labels::named(store, rule.attribute.as_deref(), None)?;
        let (labels, activities) = match &rule.resource {
            Some(resource) => (Labels::named(store, Some(resource), None)?, Some(activities)),
            None => (activities, None),
        };
        let transitions = match rule.lifecycle {
            Lifecycle::All => None,
            Lifecycle::Auto if lifecycle_attribute(store).is_none() => None,
            _ => Some(transitions(store, &rule.lifecycle)?),
        };
        let has_starts = transitions.as_ref().is_some_and(|(_, known)| known.contains(&Transition::Start));
        let has_runs = has_starts && store.catalog.attribute(RUN_NAME).is_some();
        let runs = has_runs.then(|| Labels::named(store, Some(RUN_NAME), None)).transpose()?;
        Ok(Self { store, labels, activities, transitions, runs, hidden: store.catalog.hidden() })
    }

    /// The steps' names, by label.
    pub fn names(&self) -> &Interner {
        self.labels.names(self.store)
    }

    /// Replaces `steps` by those of an instance, whose `members` are in event order.
    pub fn of(&self, members: &[Position], steps: &mut Vec<FlowStep>) {
        let (store, activities) = (self.store, self.activities.as_ref().unwrap_or(&self.labels));
        let read = |&position: &Position| {
            let transition =
                |(labels, known): &(Labels, Vec<Transition>)| Some(known[labels.first(store, position)? as usize]);
            Some(StepEvent {
                position,
                label: activities.first(store, position)?,
                transition: self.transitions.as_ref().and_then(transition).unwrap_or(Transition::Whole),
                run: self.runs.as_ref().and_then(|runs| runs.first(store, position)).map(u64::from),
                time: store.time(position),
                end: store.end(position),
            })
        };
        let shown = members
            .iter()
            .filter(|&&event| self.hidden.is_empty() || !self.hidden.contains(&store.types.at(event as usize)));
        pair_steps(shown.filter_map(read), steps);
        if self.activities.is_some() {
            steps.retain_mut(|step| {
                let resource =
                    self.labels.first(store, step.event).or_else(|| self.labels.first(store, step.last_event));
                resource.map(|resource| step.label = resource).is_some()
            });
        }
    }

    /// A test of an instance's steps: whether it is open at the last, or just before `at`. See [`open_period`].
    pub fn is_open(&self, ends: &[String], at: Option<Time>) -> impl Fn(&[FlowStep]) -> bool + Sync + use<> {
        let ends = self.labels_of(ends);
        move |steps| match (at, open_period(steps, &ends)) {
            (None, _) => !steps.is_empty() && !is_closed(steps, &ends),
            (Some(at), period) => period.is_some_and(|(from, to)| from < at && to.is_none_or(|to| at <= to)),
        }
    }

    /// Names that no step has are left out.
    pub fn labels_of(&self, names: &[String]) -> Vec<u32> {
        names.iter().filter_map(|name| self.names().find(name)).collect()
    }

    /// Tells one sequence of steps from every other, in any snapshot.
    pub fn digest(&self, labels: impl Iterator<Item = u32>) -> u64 {
        labels.fold(0, |digest, label| xxhash_rust::xxh3::xxh3_64_with_seed(self.names().get(label).as_bytes(), digest))
    }
}

/// The last step and those recorded together with it, whose order means nothing. Together is within a second, and
/// within a thousandth of the time since the first step.
pub(crate) fn final_steps(steps: &[FlowStep]) -> &[FlowStep] {
    let before_the_last = |step: &FlowStep| Some(steps.last()?.start.get()?.seconds_since(step.start.get()?));
    let tolerance = steps.first().and_then(before_the_last).filter(|all| *all > 0.0).map(|all| (all / 1000.0).min(1.0));
    let is_together = |step: &&FlowStep| before_the_last(step).zip(tolerance).is_some_and(|(own, most)| own <= most);
    &steps[steps.len().saturating_sub(steps.iter().rev().take_while(is_together).count().max(1))..]
}

/// Whether a case has come to rest at one of `ends`.
pub(crate) fn is_closed(steps: &[FlowStep], ends: &[u32]) -> bool {
    final_steps(steps).iter().any(|step| ends.contains(&step.label))
}

/// From the start of the first step to the latest end, or with no end unless the case is closed.
/// `None` if no step has a time.
pub(crate) fn open_period(steps: &[FlowStep], ends: &[u32]) -> Option<(Time, Option<Time>)> {
    let finish = steps.iter().filter_map(FlowStep::work).map(|[_, end]| end).max();
    Some((steps.first()?.start.get()?, finish.filter(|_| is_closed(steps, ends))))
}

fn transitions(store: &Store, lifecycle: &Lifecycle) -> Result<(Labels, Vec<Transition>)> {
    let attribute = lifecycle_attribute(store).ok_or_else(|| {
        Error::Request(
            "these events have no `lifecycle:transition`, so there is nothing to pair or keep. Leave the lifecycle out"
                .into(),
        )
    })?;
    let labels = Labels::named(store, Some(attribute), None)?;
    let transition = |name: &str| match lifecycle {
        Lifecycle::Keep(kept) if name.eq_ignore_ascii_case(kept) => Transition::Whole,
        Lifecycle::Pair => Transition::named(name).unwrap_or(Transition::Skipped),
        Lifecycle::Auto => Transition::named(name).unwrap_or(Transition::Whole),
        _ => Transition::Skipped,
    };
    let known: Vec<Transition> = labels.names(store).iter().map(transition).collect();
    match lifecycle {
        Lifecycle::Keep(kept) if !known.contains(&Transition::Whole) => {
            Err(Error::Request(unknown("transition", kept, labels.names(store).iter())))
        }
        Lifecycle::Pair if !known.contains(&Transition::Start) && !known.contains(&Transition::Complete) => {
            let own = first_few(&labels.names(store).iter().collect::<Vec<_>>(), 8);
            Err(Error::Request(format!(
                "none of the transitions ({own}) is a start or a completion, so nothing can be paired. Keep one of them instead"
            )))
        }
        _ => Ok((labels, known)),
    }
}
