//! When stored events are committed, which makes them searchable.

use std::str::FromStr;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use crate::error::{Error, Result};
use crate::event::{is_named, parse_duration};

/// Records are stored this often, unless a rule asks for quicker commits.
const USUAL_PACE: Duration = Duration::from_millis(200);
const QUICKEST_PACE: Duration = Duration::from_millis(10);
/// Under a rule that only counts, the last few events would otherwise wait for ever.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// A reason to commit: so many events are waiting, or one has waited so long. It is written `[TYPE=]COUNT` or
/// `[TYPE=]SPAN`, such as `5000`, `10s` or `Alarm=1`. A type with rules of its own is not under the general ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitRule {
    event_type: Option<String>,
    limit: Limit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Limit {
    Events(u64),
    Wait(Duration),
}

impl FromStr for CommitRule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (event_type, limit) =
            text.rsplit_once('=').map_or((None, text), |(name, limit)| (Some(name.trim().to_owned()), limit));
        let wait = || parse_duration(limit).map(Limit::Wait);
        let limit = limit.trim().parse().ok().map(Limit::Events).or_else(wait).ok_or_else(|| {
            Error::Request("write a count or a span, perhaps after a type, such as 5000, 10s or Alarm=1".into())
        })?;
        Ok(Self { event_type, limit })
    }
}

pub(super) struct Schedule {
    rules: Vec<CommitRule>,
    /// For each type with rules, and for all others together: how many events wait, and since when.
    waiting: HashMap<Option<String>, (u64, Instant)>,
}

impl Schedule {
    pub fn new(rules: &[CommitRule]) -> Self {
        Self { rules: rules.to_vec(), waiting: HashMap::default() }
    }

    /// How often to store what has come.
    pub fn pace(&self) -> Duration {
        let waits = self.rules.iter().map(|rule| if let Limit::Wait(wait) = rule.limit { wait } else { USUAL_PACE });
        waits.fold(USUAL_PACE, Duration::min).max(QUICKEST_PACE)
    }

    pub fn count(&mut self, event_type: &str, events: u64) {
        let own = self.rules.iter().filter_map(|rule| rule.event_type.clone()).find(|name| is_named(event_type, name));
        self.waiting.entry(own).or_insert((0, Instant::now())).0 += events;
    }

    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn is_due(&self) -> bool {
        self.waiting.iter().any(|(event_type, &(events, since))| {
            let limits = || self.rules.iter().filter(|rule| rule.event_type == *event_type).map(|rule| rule.limit);
            let is_reached = |limit| match limit {
                Limit::Events(most) => events >= most,
                Limit::Wait(wait) => since.elapsed() >= wait,
            };
            let has_wait = limits().any(|limit| matches!(limit, Limit::Wait(_)));
            limits().next().is_none() || limits().any(is_reached) || (!has_wait && since.elapsed() >= LONGEST_WAIT)
        })
    }

    pub fn clear(&mut self) {
        self.waiting.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_with_a_rule_of_its_own_is_not_under_the_general_ones() {
        let mut schedule = Schedule::new(&["3", "1h", "alarm=1", "Debug=100"].map(|rule| rule.parse().unwrap()));
        let mut is_due_after = |event_type, events| {
            schedule.count(event_type, events);
            let is_due = schedule.is_due();
            is_due.then(|| schedule.clear()).is_some()
        };
        let steps = [("Debug", 99), ("A", 1), ("B", 1), ("A", 1), ("Debug", 99), ("Alarm", 1), ("Debug", 100)];
        assert_eq!(
            steps.map(|(name, events)| is_due_after(name, events)),
            [false, false, false, true, false, true, true]
        );
    }
}
