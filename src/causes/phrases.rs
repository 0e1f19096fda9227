//! A condition in words: as cells of a table, as a part of a sentence, and under a bar.

use super::FindingKind;
use super::mining::{BinName, Condition, Constraint, Ruler, Subject};
use super::queries::clock;
use crate::event::{Value, Zone, readable_span};
use crate::sorting::Arrange;
use crate::wording::shortened;

const LONGEST_VALUE: usize = 100;
const DAY: f64 = 86_400.0;

fn number(number: f64, ruler: Ruler) -> String {
    match ruler {
        Ruler::Span => readable_span(number),
        Ruler::Clock if number % DAY == 0.0 => clock(number).date().to_string(),
        Ruler::Clock if number % 60.0 == 0.0 => clock(number).strftime("%F %R").to_string(),
        Ruler::Clock => clock(number).strftime("%F %T%.f").to_string(),
        Ruler::Number | Ruler::Truth => {
            // A threshold is round already, and must not be rounded further.
            let readable = Value::from(number).readable(&Zone::UTC);
            if readable.replace(',', "").parse() == Ok(number) { readable } else { number.to_string() }
        }
    }
}

/// `a, b or c`.
fn listed(values: &[String]) -> String {
    let values = Vec::from_iter(values.iter().map(|own| shortened(own, LONGEST_VALUE)));
    match values.split_last() {
        Some((last, earlier)) if !earlier.is_empty() => format!("{} or {last}", earlier.join(", ")),
        _ => values.concat(),
    }
}

/// Whole days are named up to the last that belongs.
fn period(from: Option<f64>, to: Option<f64>) -> String {
    let text = |seconds: f64| number(seconds, Ruler::Clock);
    match (from, to) {
        (Some(from), Some(to)) if from % DAY == 0.0 && to == from + DAY => format!("on {}", text(from)),
        (Some(from), Some(to)) if from % DAY == 0.0 && to % DAY == 0.0 => {
            format!("from {} to {}", text(from), text(to - DAY))
        }
        (Some(from), Some(to)) => format!("between {} and {}", text(from), text(to)),
        (Some(from), None) => format!("from {} on", text(from)),
        (None, to) => format!("before {}", to.map(text).unwrap_or_default()),
    }
}

impl Constraint {
    /// `Alpina`, `85 or more`, `before 2025-05-01`.
    fn words(&self) -> String {
        match *self {
            Self::Is(holds) => if holds { "yes" } else { "no" }.into(),
            Self::OneOf(ref values) => listed(values),
            Self::NoneOf(ref values) => format!("other than {}", listed(values)),
            Self::Between { from, ruler: Ruler::Truth, .. } => from.is_some().to_string(),
            Self::Between { from, to, ruler: Ruler::Clock } => period(from, to),
            Self::Between { from, to, ruler } => match [from, to].map(|end| Some(number(end?, ruler))) {
                [Some(from), Some(to)] => format!("from {from} to under {to}"),
                [Some(from), None] => format!("{from} or more"),
                [None, to] => format!("under {}", to.unwrap_or_default()),
            },
            Self::Hours { from, to } => format!("between {from:02}:00 and {to:02}:00"),
        }
    }

    /// `= Alpina`, `≥ 85`.
    fn symbols(&self) -> String {
        match *self {
            Self::OneOf(_) | Self::Between { ruler: Ruler::Truth, .. } => format!("= {}", self.words()),
            Self::NoneOf(ref values) => format!("≠ {}", listed(values)),
            Self::Between { ruler: Ruler::Clock, .. } => self.words(),
            Self::Between { from: Some(from), to: None, ruler } => format!("≥ {}", number(from, ruler)),
            Self::Between { from: None, to: Some(to), ruler } => format!("< {}", number(to, ruler)),
            _ => self.words(),
        }
    }
}

impl Subject {
    /// The attribute, the metric or the step that it is about.
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Step(step) | Self::Repeats(step) => step,
            _ => self.field(),
        }
    }

    fn field(&self) -> &str {
        match self {
            Self::Attribute { name, .. }
            | Self::Presence(name)
            | Self::Pattern { name, .. }
            | Self::Metric { name, .. } => name,
            Self::Step(_) | Self::Repeats(_) | Self::Order(..) => "type",
            Self::Wait(..) => "wait",
            Self::Period { .. } => "time",
            Self::Weekday { .. } => "weekday",
            Self::Hour { .. } => "hour",
        }
    }

    fn step(&self) -> Option<&str> {
        match self {
            Self::Attribute { step, .. } | Self::Period { step } | Self::Weekday { step } | Self::Hour { step } => {
                step.as_deref()
            }
            _ => None,
        }
    }

    /// What the cases have among which it is compared: `a depot`, `both steps`.
    pub(super) fn domain_words(&self) -> String {
        match self {
            _ if let Some(step) = self.step() => step.to_owned(),
            Self::Order(..) | Self::Wait(..) => "both steps".into(),
            Self::Repeats(step) => step.clone(),
            Self::Period { .. } | Self::Weekday { .. } | Self::Hour { .. } => "a time".into(),
            _ => format!("a known {}", self.field()),
        }
    }
}

impl Condition {
    fn at_step(&self) -> String {
        self.subject.step().map_or(String::new(), |step| format!(" at {step}"))
    }

    /// What holds of its field.
    fn cell(&self) -> String {
        let holds = self.constraint != Constraint::Is(false);
        match &self.subject {
            Subject::Presence(_) => if holds { "is present" } else { "is missing" }.into(),
            Subject::Step(text) | Subject::Pattern { text, .. } if holds => format!("= {text}"),
            Subject::Pattern { text, .. } => format!("never {text}"),
            Subject::Step(step) => format!("{step} is skipped"),
            Subject::Repeats(step) => format!("{step} is repeated, {} times", self.constraint.symbols()),
            Subject::Order(early, late) => format!("{early} {}before {late}", if holds { "" } else { "never " }),
            Subject::Wait(from, to) => format!("{} from {from} to {to}", self.constraint.symbols()),
            _ => format!("{}{}", self.constraint.symbols(), self.at_step()),
        }
    }

    /// It needs no field beside it.
    fn label(&self) -> String {
        match (&self.subject, &self.constraint) {
            (Subject::Step(_), Constraint::Is(false)) | (Subject::Repeats(_) | Subject::Order(..), _) => self.cell(),
            (Subject::Step(step), _) => format!("Through {step}"),
            _ => format!("{} {}", self.subject.field(), self.cell()),
        }
    }

    /// What several cases do: `have carrier Alpina`, `skip Approve`.
    pub(super) fn predicate(&self, is_of_events: bool) -> String {
        let (holds, words) = (self.constraint != Constraint::Is(false), self.constraint.words());
        let happen = match self.subject.step() {
            Some(step) => format!("reach {step}"),
            None => if is_of_events { "occur" } else { "start" }.into(),
        };
        match &self.subject {
            Subject::Metric { is_built_in: true, is_time: true, .. } => format!("take {words}"),
            Subject::Metric { is_built_in: true, name, .. } => format!("have {words} {name}"),
            Subject::Attribute { name, .. } | Subject::Metric { name, .. } => {
                format!("have {name} {words}{}", self.at_step())
            }
            Subject::Presence(name) => format!("have {} {name}", if holds { "any" } else { "no" }),
            Subject::Pattern { text, .. } => {
                format!("have {} message “{}”", if holds { "the" } else { "no" }, shortened(text, LONGEST_VALUE))
            }
            Subject::Step(step) => format!("{} {step}", if holds { "go through" } else { "skip" }),
            Subject::Repeats(step) => match self.constraint {
                Constraint::Between { from: Some(..=2.0), .. } => format!("repeat {step}"),
                _ => format!("go through {step} {words} times"),
            },
            Subject::Order(early, late) => format!("{}do {early} before {late}", if holds { "" } else { "never " }),
            Subject::Wait(from, to) => format!("wait {words} from {from} to {to}"),
            Subject::Weekday { .. } => match &self.constraint {
                Constraint::NoneOf(days) => format!("{happen} on any day but {}", listed(days)),
                _ => format!("{happen} on a {words}"),
            },
            Subject::Period { .. } | Subject::Hour { .. } => format!("{happen} {words}"),
        }
    }

    /// Short enough for a bar.
    fn bar_label(&self) -> String {
        let holds = self.constraint != Constraint::Is(false);
        match (&self.subject, &self.constraint) {
            (Subject::Presence(_), _) => if holds { "Present" } else { "Missing" }.into(),
            (Subject::Step(_) | Subject::Pattern { .. }, _) => if holds { "With it" } else { "Without it" }.into(),
            (Subject::Order(..), _) => "This order".into(),
            (Subject::Weekday { .. }, constraint) => constraint.words().chars().take(3).collect(),
            (_, Constraint::Hours { from, .. }) => format!("{from:02}:00"),
            (_, &Constraint::Between { from: Some(from), ruler: Ruler::Clock, .. }) => number(from, Ruler::Clock),
            (_, &Constraint::Between { from: Some(from), to: Some(to), ruler }) => {
                format!("{} – {}", number(from, ruler), number(to, ruler))
            }
            (_, constraint) => constraint.symbols().trim_start_matches("= ").to_owned(),
        }
    }
}

pub(super) fn kind(conditions: &[Condition]) -> FindingKind {
    let [Condition { subject, constraint }] = conditions else { return FindingKind::Pair };
    match (subject, constraint) {
        (Subject::Attribute { name, .. }, _) if name == "pattern" => FindingKind::Pattern,
        (Subject::Attribute { step: Some(_), .. }, Constraint::OneOf(_) | Constraint::NoneOf(_)) => FindingKind::AtStep,
        (Subject::Attribute { .. } | Subject::Metric { .. }, constraint) => match constraint {
            Constraint::Between { from: Some(_), to: Some(_), .. } => FindingKind::Range,
            Constraint::Between { ruler, .. } if *ruler != Ruler::Truth => FindingKind::Threshold,
            _ => FindingKind::Value,
        },
        (Subject::Presence(_), _) => FindingKind::Presence,
        (Subject::Pattern { .. }, _) => FindingKind::Pattern,
        (Subject::Step(_), Constraint::Is(false)) => FindingKind::Skipped,
        (Subject::Step(_), _) => FindingKind::Step,
        (Subject::Repeats(_), _) => FindingKind::Repeated,
        (Subject::Order(..), _) => FindingKind::Order,
        (Subject::Wait(..), _) => FindingKind::Wait,
        (Subject::Period { .. }, _) => FindingKind::Period,
        (Subject::Weekday { .. }, _) => FindingKind::Weekday,
        (Subject::Hour { .. }, _) => FindingKind::Hour,
    }
}

pub(super) fn label(conditions: &[Condition]) -> String {
    Vec::from_iter(conditions.iter().map(Condition::label)).join(" and ")
}

/// The cells `field` and `condition`.
pub(super) fn cells(conditions: &[Condition]) -> [String; 2] {
    let field = Vec::from_iter(conditions.iter().map(|own| own.subject.field())).join(", ");
    [field, if let [only] = conditions { only.cell() } else { label(conditions) }]
}

/// What several cases do, for one condition or two.
pub(super) fn predicate(conditions: &[Condition], is_of_events: bool) -> String {
    let mut predicates = Vec::from_iter(conditions.iter().map(|own| own.predicate(is_of_events)));
    predicates.arrange_by_key(|own| !own.starts_with("have "));
    match &predicates[..] {
        [first, second] => format!("{first} and {}", second.strip_prefix("have ").unwrap_or(second)),
        _ => predicates.concat(),
    }
}

/// What follows a noun: `with carrier Alpina`, `that skip Approve`.
pub(super) fn relative_clause(conditions: &[Condition], is_of_events: bool) -> String {
    let predicate = predicate(conditions, is_of_events);
    let are_possessions = conditions.iter().all(|own| own.predicate(is_of_events).starts_with("have "));
    match predicate.strip_prefix("have ").filter(|_| are_possessions) {
        Some(possessions) => format!("with {possessions}"),
        None => format!("that {predicate}"),
    }
}

/// A bar's short label, and a full one.
pub(super) fn bar_labels(name: &BinName, conditions: &[Condition]) -> [String; 2] {
    match *name {
        BinName::Condition(ref condition) => [condition.bar_label(), condition.label()],
        BinName::Others => ["Others".into(), "The others".into()],
        BinName::Pair([true, true]) => ["Both".into(), label(conditions)],
        BinName::Pair([false, false]) => ["Neither".into(), "Neither of the two".into()],
        BinName::Pair([_, is_second]) => {
            let only = &conditions[usize::from(is_second)];
            let is_value = matches!(only.constraint, Constraint::OneOf(_));
            let name = if is_value { only.bar_label() } else { only.subject.name().to_owned() };
            [format!("{name} only"), format!("Only {}", only.label())]
        }
    }
}
