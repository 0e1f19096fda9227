//! What follows the outcome rather than leads to it, told from the order of events and from who goes with whom.

use fixedbitset::FixedBitSet;

use super::feature::{Entry, Family, Feature, Shape, Subject};
use super::restatement::Restatements;
use super::statistics::{association, strata};
use super::{Candidate, Clause, Counts, FEWEST_CASES, Miner, both, without};

/// Something comes after another if it does in this share of the cases that have both.
const NEARLY_ALWAYS: f64 = 0.9;
/// An afterthought is among so many last events of its case.
const LAST_EVENTS: usize = 4;

/// For each row, the place of the event at which something became known, if it did.
struct Moments(Vec<Option<u16>>);

impl Moments {
    fn of<'a>(rows: usize, entries: impl Iterator<Item = &'a Entry>) -> Self {
        let mut moments = vec![None::<u16>; rows];
        for entry in entries {
            let moment = &mut moments[entry.row as usize];
            *moment = Some(moment.map_or(entry.moment, |earlier| earlier.min(entry.moment)));
        }
        Self(moments)
    }

    /// For a step that is skipped, or a value that is missing, the moments are those of the cases that have it.
    fn of_clause(feature: &Feature, clause: &Clause) -> Self {
        Self::of(feature.domain.len(), feature.entries_with(&clause.codes))
    }

    fn of_being_overdue(miner: &Miner<'_>) -> Self {
        let (sample, hits) = (miner.sample, &miner.outcome.hits);
        let ages = |row: usize| {
            let events = sample.events_of(row);
            events.iter().map_while(move |event| Some(event.clock? - events[0].clock?))
        };
        let limit = hits.ones().filter_map(|row| ages(row).last()).fold(f64::MAX, f64::min);
        let longer_others =
            (0..sample.len()).filter(|&row| !hits.contains(row) && ages(row).last() >= Some(limit)).count();
        let moment = |row: usize| u16::try_from(ages(row).position(|age| age >= limit)?).ok();
        Self((0..sample.len()).map(|row| moment(row).filter(|_| longer_others < hits.count_ones(..))).collect())
    }

    fn mean(&self) -> f64 {
        let known = self.0.iter().flatten();
        known.clone().map(|&moment| f64::from(moment)).sum::<f64>() / known.count().max(1) as f64
    }

    /// What stands on a case's first event may have been written there with hindsight, and so has no place in time.
    fn are_telling(&self) -> bool {
        let known = self.0.iter().flatten();
        known.clone().filter(|moment| **moment > 0).count() * 2 > known.count()
    }

    /// The share of the rows with both in which `test` holds, if there are enough.
    fn share(&self, other: &Self, test: fn(&u16, &u16) -> bool) -> Option<f64> {
        let pairs = self.0.iter().zip(&other.0).filter_map(|(own, other)| own.zip(*other));
        let (count, passing) = (pairs.clone().count(), pairs.filter(|(own, other)| test(own, other)).count());
        (count >= FEWEST_CASES).then(|| passing as f64 / count as f64)
    }
}

pub(super) struct Chronology {
    /// When the outcome became known, if an event tells it.
    outcome: Option<Moments>,
    /// Whether it is itself a step, which then adds to the count of events and to the duration.
    is_step: bool,
    /// For each row, the last place that is not an afterthought: one of its last events, after all the usual steps.
    usual_end: Moments,
    /// Where the outcome is to be slow: for each hit, the event by which it had taken that long.
    overdue: Option<Moments>,
}

/// What the other findings say about one that may be a consequence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Suspicion {
    /// It may as well be a cause.
    Slight,
    Strong,
}

impl Chronology {
    pub fn new(miner: &Miner<'_>, restatements: &Restatements) -> Self {
        let (sample, hits) = (miner.sample, &miner.outcome.hits);
        let timed = restatements.markers.iter().map(|marker| {
            let feature = &miner.features[marker.feature];
            let moments = match &marker.codes {
                Some(codes) => Moments::of(sample.len(), feature.entries_with(codes)),
                None => Moments::of(sample.len(), feature.entries.iter()),
            };
            ((!marker.is_on_hits, moments.mean()), moments)
        });
        let earliest = timed
            .filter(|(_, moments)| moments.are_telling())
            .min_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let is_step = restatements.markers.iter().any(|marker| {
            matches!(miner.features[marker.feature].family(), Family::Step | Family::Repeats | Family::Pattern)
        });

        // Each count with the last row that added to it.
        let mut holders = vec![(0, u32::MAX); sample.step_names.len()];
        for event in sample.events.iter().filter(|event| !hits.contains(event.row as usize)) {
            let (count, last) = &mut holders[event.step as usize];
            *count += usize::from(std::mem::replace(last, event.row) != event.row);
        }
        let others = sample.len() - hits.count_ones(..);
        let usual_end = |row: usize| {
            let events = sample.events_of(row);
            let last_usual = events.iter().rposition(|event| holders[event.step as usize].0 * 2 >= others);
            u16::try_from(last_usual.unwrap_or(0).max(events.len().saturating_sub(LAST_EVENTS + 1))).ok()
        };
        let usual_end = Moments((0..sample.len()).map(usual_end).collect());
        Self {
            outcome: earliest.map(|(_, moments)| moments),
            is_step,
            usual_end,
            overdue: restatements.is_about_time.then(|| Moments::of_being_overdue(miner)),
        }
    }

    pub fn follows(&self, miner: &Miner<'_>, candidate: &Candidate) -> bool {
        candidate.clauses.iter().any(|clause| {
            let feature = &miner.features[clause.feature];
            let moments = Moments::of_clause(feature, clause);
            let is_after = self.outcome.as_ref().filter(|_| moments.are_telling()).is_some_and(|outcome| {
                // A step that never meets the outcome is its alternative, or comes after that.
                let takes_its_place = || moments.mean() > outcome.mean() - 0.5;
                moments.share(outcome, u16::gt).map_or_else(takes_its_place, |share| share >= NEARLY_ALWAYS)
            });
            // An error code, or a refund's amount, is there only because of the outcome.
            let is_its_detail = matches!(feature.subject, Subject::Presence(_)) && miner.escapes(candidate) <= 0.02;
            let is_past_due =
                || self.overdue.as_ref().and_then(|overdue| moments.share(overdue, u16::gt)) >= Some(NEARLY_ALWAYS);
            let is_its_ending = || (miner.escapes(candidate) <= 0.1 || is_past_due()) && self.is_afterthought(&moments);
            is_after
                || (self.is_step && feature.family() == Family::Total)
                || (!clause.is_negated && !self.precedes(&moments) && (is_its_detail || is_its_ending()))
        })
    }

    fn precedes(&self, moments: &Moments) -> bool {
        let share = self.outcome.as_ref().and_then(|outcome| moments.share(outcome, u16::lt));
        moments.are_telling() && share.is_some_and(|share| share >= NEARLY_ALWAYS)
    }

    fn is_afterthought(&self, moments: &Moments) -> bool {
        moments.share(&self.usual_end, u16::gt).is_some_and(|share| share >= NEARLY_ALWAYS)
    }

    /// Two causes of one outcome have no reason to go together. A cause and a consequence do, but only through it.
    pub fn suspicion(&self, miner: &Miner<'_>, suspect: &Candidate, cause: &Candidate) -> Option<Suspicion> {
        const LEAST_LINK: f64 = 3.0;
        let among = both(&miner.outcome.representative, &both(&suspect.domain, &cause.domain));
        let link = miner.statistics.gain(Counts::of(&suspect.rows, &cause.rows, &among));
        let beside_outcome = association(&suspect.rows, &cause.rows, &strata(&among, [&miner.outcome.hits])).abs();
        if link < beside_outcome + LEAST_LINK || beside_outcome > LEAST_LINK.max(link / 10.0) {
            return None;
        }
        let clause = &suspect.clauses[0];
        let feature = &miner.features[clause.feature];
        let moments = Moments::of_clause(feature, clause);
        let is_mark = miner.escapes(suspect) <= 0.02 && is_either_or(feature, &suspect.rows);
        match !clause.is_negated && (is_mark || self.is_afterthought(&moments)) {
            _ if self.precedes(&moments) => None,
            true => Some(Suspicion::Strong),
            false => Some(Suspicion::Slight),
        }
    }
}

/// Whether all the rows outside the condition have one and the same answer, such as `no` or 0.
fn is_either_or(feature: &Feature, rows: &FixedBitSet) -> bool {
    let outside = without(&feature.domain, rows);
    let mut codes = feature.entries.iter().filter(|entry| outside.contains(entry.row as usize)).map(|entry| entry.code);
    matches!(feature.shape, Shape::Flag) || codes.next().is_none_or(|first| codes.all(|code| code == first))
}

impl Miner<'_> {
    /// How often its rows escape the outcome, as a part of how often all rows do.
    fn escapes(&self, candidate: &Candidate) -> f64 {
        (1.0 - self.true_rate(self.overall(candidate.counts))) / (1.0 - self.outcome.prevalence)
    }
}
