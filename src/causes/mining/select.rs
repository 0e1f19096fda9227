//! From all that is significant to a short list: shadows are folded, consequences leave, and the rest is ordered.

use super::consequence::{Chronology, Suspicion};
use super::feature::{Family, Subject};
use super::restatement::Restatements;
use super::statistics::{association, strata};
use super::{Bin, Candidate, Condition, Miner, both, overlap};
use crate::sorting::Arrange;

const MOST_FINDINGS: usize = 10;
const MOST_SHADOWS: usize = 5;
const MOST_CANDIDATES: usize = 200;
/// So many are seen at a glance, and should not all be of one kind.
const FIRST_FEW: usize = 3;
/// Two conditions with this overlap pick the same cases, for all that the evidence can tell.
const SAME_ROWS: f64 = 0.97;
/// A shadow keeps less than this evidence, or this share of its evidence, once the stronger conditions are known.
const LITTLE_EVIDENCE: f64 = 6.0;
const LITTLE_SHARE: f64 = 0.2;
/// The lead in evidence by which one of two like conditions is the better.
const CLEAR_LEAD: f64 = 2.0;

/// A finding, with those that add nothing once it is known.
struct Group {
    finding: Candidate,
    shadows: Vec<Candidate>,
    /// It goes with a later finding only through the outcome, as a consequence would.
    may_follow: bool,
    /// Another finding picks nearly its cases, and the evidence cannot tell which of them matters.
    has_twin: bool,
}

/// One finding, as the sample gives it.
pub(in crate::causes) struct Mined {
    /// One, or two that hold together.
    pub conditions: Vec<Condition>,
    pub shadows: Vec<Vec<Condition>>,
    pub profile: Vec<Bin>,
    /// It tells where the time goes, when time is what is to be explained.
    pub is_symptom: bool,
    pub may_follow: bool,
}

pub(in crate::causes) struct Selected {
    pub findings: Vec<Mined>,
    /// What the hits are, if one condition says it exactly.
    pub definition: Option<Condition>,
    /// What only restates the outcome.
    pub restating: Vec<Subject>,
    pub consequences: Vec<Vec<Condition>>,
}

impl Miner<'_> {
    pub(super) fn select(
        &self,
        mut candidates: Vec<Candidate>,
        restatements: &Restatements,
        chronology: &Chronology,
    ) -> Selected {
        self.drop_plain_symptoms(&mut candidates);
        // A consequence goes before its equals, so that they leave with it.
        let rank = |candidate: &Candidate| candidate.rank + if candidate.is_consequence { CLEAR_LEAD } else { 0.0 };
        candidates.arrange_by(|a, b| rank(b).total_cmp(&rank(a)));
        candidates.truncate(MOST_CANDIDATES);
        candidates.arrange_by_key(|own| own.is_symptom);
        let mut groups: Vec<Group> = Vec::new();
        for next in 0..candidates.len() {
            self.put_clearest_first(&mut candidates[next..]);
            let candidate = candidates[next].clone();
            match self.stronger(&candidate, &groups) {
                Some(own) if !self.is_twin(&candidate, &groups[own]) => groups[own].shadows.push(candidate),
                twin => {
                    twin.iter().for_each(|&twin| groups[twin].has_twin = true);
                    groups.push(Group {
                        finding: candidate,
                        shadows: Vec::new(),
                        may_follow: false,
                        has_twin: twin.is_some(),
                    });
                }
            }
        }
        self.move_consequences_back(&mut groups, chronology);
        let (consequences, mut groups): (Vec<Group>, _) =
            groups.into_iter().partition(|own| own.finding.is_consequence);
        self.vary_the_first(&mut groups);
        groups.truncate(MOST_FINDINGS);
        let mut restating: Vec<usize> = restatements.features.ones().collect();
        restating
            .retain(|&own| !matches!(self.features[own].family(), Family::TimeOfStep | Family::Order | Family::Wait));
        Selected {
            findings: groups.iter().map(|group| self.mined(group)).collect(),
            definition: restatements.definition(self),
            restating: restating.into_iter().map(|own| self.features[own].subject.clone()).collect(),
            consequences: consequences.iter().map(|own| self.conditions(&own.finding)).collect(),
        }
    }

    /// Of the shadows, only those that bring another attribute or step into it are worth naming.
    fn mined(&self, group: &Group) -> Mined {
        let keys = |own: &Candidate| Vec::from_iter(own.clauses.iter().map(|own| self.features[own.feature].key()));
        let mut known = keys(&group.finding);
        let is_new = |shadow: &&Candidate| {
            let is_new = keys(shadow).iter().all(|key| !known.contains(key));
            known.extend(keys(shadow).into_iter().filter(|_| is_new));
            is_new
        };
        Mined {
            conditions: self.conditions(&group.finding),
            shadows: group.shadows.iter().filter(is_new).take(MOST_SHADOWS).map(|own| self.conditions(own)).collect(),
            profile: self.profile(&group.finding),
            is_symptom: group.finding.is_symptom,
            may_follow: group.may_follow,
        }
    }

    /// Every wait is longer in slow cases. That is news only of the few that stand out from the others.
    fn drop_plain_symptoms(&self, candidates: &mut Vec<Candidate>) {
        const MOST_WAITS: usize = 2;
        const LEAD: f64 = 2.0;
        let mut waits = Vec::from_iter(candidates.extract_if(.., |own| own.is_symptom));
        // A wait beside which the others are nearly as often slow is not where the time goes.
        let matters = |own: &Candidate| own.counts.rate() >= LEAD * own.counts.complement().rate();
        waits.retain(|own| self.family(own) == Family::Wait && !own.is_consequence && matters(own));
        waits.arrange_by(|a, b| b.rank.total_cmp(&a.rank));
        let mut distinct: Vec<Candidate> = Vec::new();
        for wait in waits {
            let is_within = |known: &Candidate| wait.rows.intersection_count(&known.rows) * 3 > wait.counts.rows * 2;
            if !distinct.iter().any(is_within) {
                distinct.push(wait);
            }
        }
        let next = distinct.get(1).filter(|_| distinct.len() <= MOST_WAITS).or(distinct.get(MOST_WAITS));
        let least = next.map_or(0.0, |next| next.rank * LEAD);
        candidates.extend(distinct.into_iter().filter(|own| own.rank >= least));
    }

    /// Of the conditions that pick the same cases as the first, the one that says most takes its place.
    fn put_clearest_first(&self, candidates: &mut [Candidate]) {
        let first = &candidates[0];
        let is_equal = |other: &Candidate| {
            (other.is_symptom, other.is_consequence) == (first.is_symptom, first.is_consequence)
                && other.counts.rows.abs_diff(first.counts.rows) * 20 <= first.counts.rows
                && overlap(&first.rows, &other.rows).min(overlap_outside(first, other)) >= SAME_ROWS
        };
        let families =
            |own: &Candidate| Vec::from_iter(own.clauses.iter().map(|own| self.features[own.feature].family()));
        let equals = candidates.iter().enumerate().filter(|(_, other)| is_equal(other));
        if let Some((clearest, _)) = equals.min_by_key(|(_, other)| (other.clauses.len(), families(other))) {
            candidates[..=clearest].rotate_right(1);
        }
    }

    /// The finding that it shadows, if it does.
    fn stronger(&self, candidate: &Candidate, groups: &[Group]) -> Option<usize> {
        const MOST_AT_ONCE: usize = 5;
        let (rows, hits) = (&candidate.rows, &self.outcome.hits);
        // Where a finding is nearly the outcome itself, the outcome cannot tell a shadow from another cause.
        let is_exact = |Group { finding, .. }: &Group| {
            let is_whole_pair = finding.clauses.len() > 1 && self.explained(finding) >= 0.5;
            let beside = || association(rows, hits, &strata(&candidate.domain, [&finding.rows]));
            finding.may_be_cause() && (finding.rows == *hits || (is_whole_pair && beside() < LITTLE_EVIDENCE))
        };
        if let Some(exact) = groups.iter().position(is_exact).filter(|_| candidate.may_be_cause()) {
            return Some(exact);
        }
        let by_outcome = strata(&candidate.domain, [hits]);
        let beside = |others: &[(f64, usize)]| {
            association(
                rows,
                hits,
                &strata(&candidate.domain, others.iter().map(|(_, own)| &groups[*own].finding.rows)),
            )
        };
        // A cause goes with a consequence, or with another cause, only through the outcome. A shadow does so directly.
        let links = groups.iter().map(|group| association(rows, &group.finding.rows, &by_outcome).abs()).zip(0..);
        let mut linked: Vec<(f64, usize)> = links.filter(|(link, _)| *link >= LITTLE_EVIDENCE).collect();
        linked.retain(|(_, own)| !candidate.is_consequence || groups[*own].finding.is_consequence);
        // A case's totals go with every step that it has, and explain none of them.
        linked.retain(|(_, own)| {
            self.family(&groups[*own].finding) != Family::Total || self.family(candidate) == Family::Total
        });
        linked.arrange_by(|a, b| b.0.total_cmp(&a.0));
        linked.truncate(MOST_AT_ONCE);
        let little = LITTLE_EVIDENCE.max(LITTLE_SHARE * beside(&[]));
        let (own, closest) = linked.iter().map(|link| (beside(&[*link]), link.1)).min_by(|a, b| a.0.total_cmp(&b.0))?;
        (own.min(beside(&linked)) < little.min(linked[0].0)).then_some(closest)
    }

    fn is_twin(&self, candidate: &Candidate, group: &Group) -> bool {
        let beside = |one: &Candidate, other: &Candidate| {
            let halves = strata(&self.everything(), [&other.rows]);
            let gain = |half| self.statistics.gain(super::Counts::of(&one.rows, &self.outcome.hits, half));
            halves.iter().map(gain).sum::<f64>()
        };
        let finding = &group.finding;
        let is_part = |own: &super::Clause| finding.clauses.iter().any(|other| other.feature == own.feature);
        !group.has_twin
            && finding.may_be_cause()
            && candidate.may_be_cause()
            && self.family(candidate) != Family::Total
            && !(candidate.clauses.len() == 1 && is_part(&candidate.clauses[0]))
            && overlap(&both(&finding.rows, &candidate.domain), &candidate.rows)
                .min(overlap(&finding.rows, &candidate.rows))
                < SAME_ROWS
            && beside(finding, candidate) < beside(candidate, finding) + CLEAR_LEAD
    }

    fn move_consequences_back(&self, groups: &mut [Group], chronology: &Chronology) {
        for place in (0..groups.len().min(2 * MOST_FINDINGS)).rev() {
            let suspect = &groups[place].finding;
            let causes = groups.iter().enumerate().skip(place + 1).take(MOST_FINDINGS);
            let suspicion = causes
                .filter(|(_, cause)| suspect.may_be_cause() && cause.finding.may_be_cause() && !cause.may_follow)
                .find_map(|(later, cause)| Some((chronology.suspicion(self, suspect, &cause.finding)?, later)));
            match suspicion {
                Some((Suspicion::Strong, _)) => groups[place].finding.is_consequence = true,
                Some((Suspicion::Slight, later)) => {
                    groups[place].may_follow = true;
                    groups[place..=later].rotate_left(1);
                }
                None => {}
            }
        }
    }

    /// The first few hold the best about what cases are, about what they do and about where they wait.
    fn vary_the_first(&self, groups: &mut [Group]) {
        let kind = |group: &Group| match self.family(&group.finding) {
            Family::Wait => Some(0),
            _ if group.finding.is_symptom || group.may_follow => None,
            Family::Step | Family::Repeats | Family::Order | Family::Pattern | Family::Total => Some(1),
            _ => Some(2),
        };
        let mut first =
            Vec::from_iter((0..3).filter_map(|own| groups.iter().position(|group| kind(group) == Some(own))));
        let fillers =
            Vec::from_iter((0..groups.len()).filter(|place| !first.contains(place)).take(FIRST_FEW - first.len()));
        first.extend(fillers);
        first.sort_unstable();
        for (to, from) in first.into_iter().enumerate() {
            groups[to..=from].rotate_right(1);
        }
    }
}

/// Two conditions that hold for most rows overlap much, whatever they are.
fn overlap_outside(one: &Candidate, other: &Candidate) -> f64 {
    let all = one.rows.len();
    (all - one.rows.union_count(&other.rows)) as f64 / (all - one.rows.intersection_count(&other.rows)).max(1) as f64
}
