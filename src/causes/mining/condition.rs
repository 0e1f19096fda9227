//! A condition by itself, with no reference to the sample in which it was found.

use super::feature::{Feature, Shape, Subject};
use super::{Candidate, Miner, Ruler};
use crate::sorting::Arrange;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::causes) struct Condition {
    pub subject: Subject,
    pub constraint: Constraint,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::causes) enum Constraint {
    /// Whether the step, the order, the pattern or the attribute is there.
    Is(bool),
    OneOf(Vec<String>),
    NoneOf(Vec<String>),
    /// At least `from`, and below `to`.
    Between {
        from: Option<f64>,
        to: Option<f64>,
        ruler: Ruler,
    },
    /// From 0 to 23, and from 1 to 24. Across midnight, `to` is the smaller.
    Hours {
        from: u16,
        to: u16,
    },
}

impl Feature {
    /// `codes` is not empty.
    pub(super) fn condition(&self, codes: &[u16], is_negated: bool) -> Condition {
        let [first, last] = [codes[0], codes[codes.len() - 1]];
        let constraint = match &self.shape {
            Shape::Flag => Constraint::Is(!is_negated),
            Shape::Nominal(names) => {
                let mut codes = codes.to_vec();
                match self.subject {
                    Subject::Weekday { .. } => codes.sort_unstable(),
                    _ => codes.arrange_by_key(|&code| &names[code as usize]),
                }
                let values = codes.iter().map(|&code| names[code as usize].clone()).collect();
                if is_negated { Constraint::NoneOf(values) } else { Constraint::OneOf(values) }
            }
            Shape::Ordered { cuts, ruler, .. } => Constraint::Between {
                from: first.checked_sub(1).map(|cut| cuts[cut as usize].at),
                to: cuts.get(last as usize).map(|cut| cut.at),
                ruler: *ruler,
            },
            Shape::Hours => Constraint::Hours { from: first, to: last + 1 },
        };
        Condition { subject: self.subject.clone(), constraint }
    }
}

impl Miner<'_> {
    pub(super) fn conditions(&self, candidate: &Candidate) -> Vec<Condition> {
        candidate.clauses.iter().map(|own| self.features[own.feature].condition(&own.codes, own.is_negated)).collect()
    }
}
