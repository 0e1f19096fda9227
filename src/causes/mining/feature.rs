//! One thing that can be asked of each case, with its answers as small codes.

use fixedbitset::FixedBitSet;

use super::FEWEST_CASES;
use super::cuts::{Cut, Ruler, cuts};

/// What a feature is about. A `step` narrows it to the events of that type.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::causes) enum Subject {
    Attribute {
        name: String,
        step: Option<String>,
    },
    /// Whether the attribute is there at all.
    Presence(String),
    Pattern {
        name: String,
        text: String,
    },
    Metric {
        name: String,
        is_time: bool,
        is_built_in: bool,
    },
    Step(String),
    Repeats(String),
    /// Whether the first comes before the second, which it mostly does not.
    Order(String, String),
    Wait(String, String),
    Period {
        step: Option<String>,
    },
    Weekday {
        step: Option<String>,
    },
    Hour {
        step: Option<String>,
    },
}

/// Features that share one part of the risk of a false alarm. Of two that pick the same cases, the earlier says more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Family {
    AttributeAtStep,
    Repeats,
    Step,
    Attribute,
    Pattern,
    Order,
    Presence,
    Start,
    Wait,
    TimeOfStep,
    Total,
}

impl Family {
    pub fn weight(self) -> f64 {
        match self {
            Self::Attribute => 12.0,
            Self::AttributeAtStep | Self::Step | Self::Start | Self::Wait | Self::Pattern => 4.0,
            Self::Repeats | Self::Order | Self::Presence => 2.0,
            Self::TimeOfStep | Self::Total => 1.0,
        }
    }
}

/// Which sets of codes make a condition.
pub(in crate::causes) enum Shape {
    /// A row has the one code or not.
    Flag,
    /// Any few of these values.
    Nominal(Vec<String>),
    /// A code counts the cuts that the number reaches.
    Ordered { cuts: Vec<Cut>, sides: Sides, ruler: Ruler },
    /// A stretch of the 24 hours, perhaps across midnight.
    Hours,
}

/// Where a case has several numbers, a search asks whether any passes. Only its largest can answer that for `>=`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::causes) enum Sides {
    Above,
    Below,
    Either,
    /// Also between two cuts.
    Any,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub row: u32,
    pub code: u16,
    /// The place in the case of the event at which this became known.
    pub moment: u16,
}

pub(in crate::causes) struct Feature {
    pub subject: Subject,
    pub shape: Shape,
    /// The rows that have an answer, and among which it is compared.
    pub domain: FixedBitSet,
    /// In the order of the rows, with each code at most once for a row.
    pub(super) entries: Vec<Entry>,
    /// For an ordered feature, the number of each entry.
    pub(super) numbers: Vec<f64>,
    pub(super) has_several_per_row: bool,
    /// The attributes, metrics and steps from which it is computed, as [`Feature::key`] spells them.
    pub(super) inputs: Vec<String>,
    /// Minus the logarithm of its share of the risk of a false alarm.
    pub(super) cost: f64,
}

/// A row's answer, and the moment at which it became known.
pub(super) type Observation<T> = (u32, T, u16);

impl Feature {
    fn new(subject: Subject, shape: Shape, domain: FixedBitSet, entries: Vec<Entry>) -> Self {
        let has_several_per_row = entries.windows(2).any(|pair| pair[0].row == pair[1].row);
        let steps = match &subject {
            Subject::Repeats(step)
            | Subject::Attribute { step: Some(step), .. }
            | Subject::Period { step: Some(step) }
            | Subject::Weekday { step: Some(step) }
            | Subject::Hour { step: Some(step) } => vec![step],
            Subject::Order(one, other) | Subject::Wait(one, other) => vec![one, other],
            _ => Vec::new(),
        };
        let inputs = steps.into_iter().map(|step| step_key(step)).collect();
        Self { subject, shape, domain, entries, numbers: Vec::new(), has_several_per_row, inputs, cost: 0.0 }
    }

    /// `None` if nearly all rows of the domain are on one side, as for all that follow.
    pub(super) fn flag(subject: Subject, domain: FixedBitSet, rows: impl Iterator<Item = (u32, u16)>) -> Option<Self> {
        let entries: Vec<Entry> = rows.map(|(row, moment)| Entry { row, code: 0, moment }).collect();
        let is_split = entries.len().min(domain.count_ones(..) - entries.len()) >= FEWEST_CASES;
        is_split.then(|| Self::new(subject, Shape::Flag, domain, entries))
    }

    /// Rare values get no code, which keeps ids out. Their rows still count as having an answer.
    pub(super) fn nominal<'a>(
        subject: Subject,
        rows: usize,
        seen: &[Observation<u32>],
        names: impl ExactSizeIterator<Item = &'a str>,
    ) -> Option<Self> {
        let mut holders = vec![0; names.len()];
        seen.iter().for_each(|&(_, value, _)| holders[value as usize] += 1);
        let fewest = FEWEST_CASES.max(seen.len() / usize::from(u16::MAX) + 1);
        let mut kept = Vec::new();
        let code = |(name, &holders): (&str, &usize)| {
            (holders >= fewest).then(|| {
                kept.push(name.to_owned());
                (kept.len() - 1) as u16
            })
        };
        let codes: Vec<Option<u16>> = names.zip(&holders).map(code).collect();
        let domain = domain(rows, seen);
        let is_split = |&holders: &usize| holders >= fewest && holders + FEWEST_CASES <= domain.count_ones(..);
        let entries =
            seen.iter().filter_map(|&(row, value, moment)| Some(Entry { row, code: codes[value as usize]?, moment }));
        holders.iter().any(is_split).then(|| Self::new(subject, Shape::Nominal(kept), domain, entries.collect()))
    }

    pub(super) fn ordered(
        subject: Subject,
        rows: usize,
        seen: &[Observation<f64>],
        ruler: Ruler,
        sides: Sides,
    ) -> Option<Self> {
        let numbers: Vec<f64> = seen.iter().map(|(_, number, _)| *number).collect();
        let cuts = Some(cuts(&numbers, ruler)).filter(|cuts| !cuts.is_empty() && seen.len() >= 2 * FEWEST_CASES)?;
        let code = |number: f64| cuts.partition_point(|cut| cut.at <= number) as u16;
        let entries = seen.iter().map(|&(row, number, moment)| Entry { row, code: code(number), moment }).collect();
        Some(Self { numbers, ..Self::new(subject, Shape::Ordered { cuts, sides, ruler }, domain(rows, seen), entries) })
    }

    pub(super) fn hours(subject: Subject, rows: usize, seen: &[Observation<u32>]) -> Option<Self> {
        let entries = seen.iter().map(|&(row, hour, moment)| Entry { row, code: hour as u16, moment }).collect();
        let varies = seen.iter().any(|(_, hour, _)| *hour != seen[0].1);
        varies.then(|| Self::new(subject, Shape::Hours, domain(rows, seen), entries))
    }

    pub(super) fn code_count(&self) -> usize {
        match &self.shape {
            Shape::Flag => 1,
            Shape::Nominal(names) => names.len(),
            Shape::Ordered { cuts, .. } => cuts.len() + 1,
            Shape::Hours => 24,
        }
    }

    /// The entries with one of these codes.
    pub(super) fn entries_with(&self, codes: &[u16]) -> impl Iterator<Item = &Entry> + use<'_> {
        let mut is_wanted = vec![false; self.code_count()];
        codes.iter().for_each(|&code| is_wanted[code as usize] = true);
        self.entries.iter().filter(move |entry| is_wanted[entry.code as usize])
    }

    pub(super) fn rows_with(&self, codes: &[u16]) -> FixedBitSet {
        let mut rows = FixedBitSet::with_capacity(self.domain.len());
        self.entries_with(codes).for_each(|entry| rows.insert(entry.row as usize));
        rows
    }

    pub(super) fn family(&self) -> Family {
        match &self.subject {
            Subject::Attribute { step: Some(_), .. } => Family::AttributeAtStep,
            Subject::Metric { is_built_in: true, .. } => Family::Total,
            Subject::Attribute { .. } | Subject::Metric { .. } => Family::Attribute,
            Subject::Presence(_) => Family::Presence,
            Subject::Pattern { .. } => Family::Pattern,
            Subject::Step(_) => Family::Step,
            Subject::Repeats(_) => Family::Repeats,
            Subject::Order(..) => Family::Order,
            Subject::Wait(..) => Family::Wait,
            Subject::Period { step } | Subject::Weekday { step } | Subject::Hour { step } => {
                if step.is_some() {
                    Family::TimeOfStep
                } else {
                    Family::Start
                }
            }
        }
    }

    /// Features with one key are views of one thing. That of an attribute or a metric is its name.
    pub(super) fn key(&self) -> String {
        match &self.subject {
            Subject::Attribute { name, .. } | Subject::Presence(name) | Subject::Metric { name, .. } => name.clone(),
            Subject::Pattern { text, .. } => format!("\0pattern {text}"),
            Subject::Step(step) | Subject::Repeats(step) => step_key(step),
            Subject::Order(one, other) => format!("\0order {}\0{}", one.min(other), one.max(other)),
            Subject::Wait(from, to) => format!("\0wait {from}\0{to}"),
            Subject::Period { .. } => "\0period".into(),
            Subject::Weekday { .. } => "\0weekday".into(),
            Subject::Hour { .. } => "\0hour".into(),
        }
    }
}

fn step_key(step: &str) -> String {
    format!("\0step {step}")
}

fn domain<T>(rows: usize, seen: &[Observation<T>]) -> FixedBitSet {
    let mut domain = FixedBitSet::with_capacity(rows);
    seen.iter().for_each(|(row, ..)| domain.insert(*row as usize));
    domain
}
