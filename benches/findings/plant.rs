//! Seeded processes in which one cause is planted among decoys. The seed also picks the shape of the process.

use std::collections::BTreeSet;
use std::fmt::Write;

use eventcloud::{Finding, FindingKind};
use fastrand::Rng;

const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;
/// A Monday: 2025-01-06.
const FIRST_DAY: f64 = 1_736_121_600.0;
const STEPS: [&str; 12] = [
    "Order",
    "Check credit",
    "Approve",
    "Pick",
    "Weigh",
    "Pack",
    "Label",
    "Load",
    "Ship",
    "Sort",
    "Deliver",
    "Invoice",
];
/// A case that is not slow takes less than this, and a slow one more.
const SLOW: f64 = 30.0 * DAY;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Value,
    Values,
    Pair,
    Threshold,
    Range,
    Absence,
    Period,
    Weekday,
    Hour,
    Skipped,
    Present,
    Repeated,
    Order,
    Wait,
    Resource,
    Pattern,
    /// The outcome falls at random.
    Nothing,
}

impl Cause {
    pub const PLANTED: [Self; 16] = {
        use Cause::*;
        [
            Value, Values, Pair, Threshold, Range, Absence, Period, Weekday, Hour, Skipped, Present, Repeated, Order,
            Wait, Resource, Pattern,
        ]
    };
}

/// How the log tells which cases have the outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Attribute,
    Step,
    Duration,
}

#[derive(Clone, Copy)]
pub struct Recipe {
    pub seed: u64,
    pub cases: usize,
    pub cause: Cause,
    pub outcome: Outcome,
    /// The share of the cases that have the cause.
    pub coverage: f64,
    /// How often the other cases have the outcome.
    pub base_rate: f64,
    /// How many times as often those with the cause do.
    pub lift: f64,
}

impl Recipe {
    /// 5,000 cases, of which 3% to 6% have the cause, and with it five times the usual 5% to 15%.
    pub fn new(seed: u64, cause: Cause) -> Self {
        let mut random = Rng::with_seed(seed ^ 0x5EED);
        Self {
            seed,
            cases: 5000,
            cause,
            outcome: [Outcome::Attribute, Outcome::Step, Outcome::Duration][seed as usize % 3],
            coverage: 0.03 + 0.03 * random.f64().powi(2),
            base_rate: 0.05 + 0.1 * random.f64().powi(2),
            lift: 5.0,
        }
    }

    /// The search for the cases with the outcome.
    pub fn query(&self) -> &'static str {
        match self.outcome {
            Outcome::Attribute => "result=bad",
            Outcome::Step => "type=Escalate",
            Outcome::Duration => "duration>30d",
        }
    }
}

#[derive(Clone)]
pub struct Event {
    pub step: &'static str,
    /// Seconds since 1970.
    pub time: f64,
    pub attributes: Vec<(String, String)>,
}

pub struct Case {
    pub events: Vec<Event>,
    pub has_cause: bool,
    pub has_outcome: bool,
}

/// What is the same for all cases of one log.
pub struct Process {
    pub recipe: Recipe,
    random: Rng,
    /// Each with the chance that a case has it.
    steps: Vec<(&'static str, f64)>,
    /// The inner step at which a cause is planted. It and the next are in every case.
    place: usize,
    days: f64,
    /// For each attribute that means nothing: its number of values, or 0 for a number, and the share of cases with it.
    noise: Vec<(u32, f64)>,
    /// Whether what is known of a case stands on all its events, or only on the first.
    repeats_attributes: bool,
    /// How often the consequence appears without the outcome.
    leak: f64,
    /// Picks among the ways to plant a cause, a shadow and a consequence.
    styles: [usize; 3],
}

impl Process {
    pub fn new(recipe: Recipe) -> Self {
        let mut random = Rng::with_seed(recipe.seed.wrapping_mul(31) + recipe.cause as u64);
        let length = random.usize(5..=STEPS.len());
        let place = random.usize(1..length - 2);
        let is_sure = |step: usize| [0, place, place + 1, length - 1].contains(&step);
        let steps = (0..length)
            .map(|step| (STEPS[step], if is_sure(step) || random.bool() { 1.0 } else { 0.3 + 0.6 * random.f64() }));
        let steps = steps.collect();
        let noise = (0..random.usize(4..24))
            .map(|_| ([0, 0, 2, 3, 5, 12, 40, 400][random.usize(..8)], [1.0, 1.0, 1.0, 0.6, 0.08][random.usize(..5)]))
            .collect();
        let (days, leak) = ([100.0, 200.0, 365.0][random.usize(..3)], [0.0, 0.0, 0.01, 0.03][random.usize(..4)]);
        let (repeats_attributes, styles) = (random.bool(), [(); 3].map(|()| random.usize(..12)));
        Self { recipe, random, steps, place, days, noise, repeats_attributes, leak, styles }
    }

    /// Whether the finding names the whole cause: it is of its kind, and spells all its parts.
    pub fn is_named_by(&self, finding: &Finding) -> bool {
        let kind = match self.recipe.cause {
            Cause::Value | Cause::Values => FindingKind::Value,
            Cause::Pair => FindingKind::Pair,
            Cause::Threshold => FindingKind::Threshold,
            Cause::Range => FindingKind::Range,
            Cause::Absence => FindingKind::Presence,
            Cause::Period => FindingKind::Period,
            Cause::Weekday => FindingKind::Weekday,
            Cause::Hour => FindingKind::Hour,
            Cause::Skipped => FindingKind::Skipped,
            Cause::Present => FindingKind::Step,
            Cause::Repeated => FindingKind::Repeated,
            Cause::Order => FindingKind::Order,
            Cause::Wait => FindingKind::Wait,
            Cause::Resource => FindingKind::AtStep,
            Cause::Pattern => FindingKind::Pattern,
            Cause::Nothing => return false,
        };
        let words = format!("{} {}", finding.field, finding.condition);
        finding.kind == kind && self.names().iter().all(|name| words.contains(name))
    }

    fn names(&self) -> Vec<&'static str> {
        let [step, next] = [self.place, self.place + 1].map(|place| self.steps[place].0);
        match self.recipe.cause {
            Cause::Value => vec!["depot", "Linz"],
            Cause::Values => vec!["depot", "Linz", "Graz"],
            Cause::Pair if self.styles[0].is_multiple_of(2) => vec!["carrier", "Alpina", "weight"],
            Cause::Pair => vec!["carrier", "Alpina", "depot", "Linz"],
            Cause::Threshold | Cause::Range => vec!["weight"],
            Cause::Absence => vec!["postcode"],
            Cause::Period => vec!["2025-"],
            Cause::Weekday => vec!["Saturday"],
            Cause::Hour => vec!["hour"],
            Cause::Skipped | Cause::Repeated => vec![step],
            Cause::Present => vec!["Inspect"],
            Cause::Order | Cause::Wait => vec![step, next],
            Cause::Resource => vec![step, "Uma"],
            Cause::Pattern => vec!["timed out"],
            Cause::Nothing => Vec::new(),
        }
    }

    fn chance(&mut self, chance: f64) -> bool {
        self.random.f64() < chance
    }

    /// A share from 0 to 1 that lies in the stretch of this width from `low` just if the case has the cause.
    fn share(&mut self, is_within: bool, low: f64, width: f64) -> f64 {
        let outside = self.random.f64() * (1.0 - width);
        if is_within {
            low + self.random.f64() * width
        } else if outside < low {
            outside
        } else {
            outside + width
        }
    }

    pub fn case(&mut self, number: usize) -> Case {
        let Recipe { cause, coverage, base_rate, lift, .. } = self.recipe;
        // Spread evenly, so that the coverage is never less than asked.
        let has_cause =
            cause != Cause::Nothing && ((number + 1) as f64 * coverage).ceil() > (number as f64 * coverage).ceil();
        let has_outcome = self.chance(if has_cause { base_rate * lift } else { base_rate });
        let planted = has_cause.then_some(cause);
        let mut events = self.events(planted);
        let mut attributes = self.attributes(planted, events[0].time);
        self.tell_outcome(has_outcome, &mut events, &mut attributes);
        let bearers = if self.repeats_attributes { events.len() } else { 1 };
        events[..bearers].iter_mut().for_each(|event| event.attributes.extend(attributes.iter().cloned()));
        Case { events, has_cause, has_outcome }
    }

    fn start(&mut self, planted: Option<Cause>) -> f64 {
        let (cause, is_planted) = (self.recipe.cause, planted.is_some());
        let week = (self.random.f64() * self.days / 7.0).floor();
        let (day, hour) = match cause {
            Cause::Period => {
                let width = (self.recipe.coverage * self.days).round() / self.days;
                ((self.share(is_planted, 0.4, width) * self.days).floor(), self.random.f64() * 24.0)
            }
            Cause::Weekday if is_planted => (week * 7.0 + 5.0, self.random.f64() * 24.0),
            Cause::Weekday => (week * 7.0 + f64::from(self.random.u8(..5)), self.random.f64() * 24.0),
            Cause::Hour => {
                (week * 7.0 + f64::from(self.random.u8(..7)), 3.0 + 24.0 * self.share(is_planted, 0.75, 0.125))
            }
            _ => (week * 7.0 + f64::from(self.random.u8(..7)), 7.0 + self.random.f64() * 12.0),
        };
        FIRST_DAY + day * DAY + hour * HOUR
    }

    fn events(&mut self, planted: Option<Cause>) -> Vec<Event> {
        let mut steps: Vec<&'static str> = Vec::new();
        for (step, chance) in self.steps.clone() {
            steps.extend(self.chance(chance).then_some(step));
        }
        let [step, next] = [self.place, self.place + 1].map(|place| self.steps[place].0);
        let place = steps.iter().position(|own| *own == step).unwrap_or(0);
        match planted {
            Some(Cause::Skipped) => _ = steps.remove(place),
            Some(Cause::Present) => steps.insert(place, "Inspect"),
            Some(Cause::Repeated) => steps.insert(place + 2 * (self.styles[0] % 2), step),
            Some(Cause::Order) => steps.swap(place, place + 1),
            _ => {}
        }
        let mut time = self.start(planted);
        let event = |own: &'static str| {
            time += match own {
                "Order" => 0.0,
                _ if own == next && planted == Some(Cause::Wait) => 2.0 * DAY * (1.0 + self.random.f64()),
                _ => 60.0 + 2.0 * DAY * self.random.f64().powi(2) * 0.98,
            };
            // The clerk is at fault at one step only, and works at the others too.
            let is_uma =
                if own == step && self.recipe.cause == Cause::Resource { planted.is_some() } else { self.chance(0.06) };
            let clerk = if is_uma { "Uma".into() } else { format!("Clerk {}", self.random.u8(..12)) };
            let mut attributes = vec![("resource".to_owned(), clerk)];
            if self.recipe.cause == Cause::Pattern {
                let [host, millis] = [self.random.u32(..200), self.random.u32(..9000)];
                let message = match self.random.u8(..3) {
                    _ if own == step && planted.is_some() => {
                        format!("Connection to 10.0.0.{host} timed out after {millis} ms")
                    }
                    0 => format!("Stored record {host} in {millis} ms"),
                    1 => format!("Cache holds {millis} entries for shard {host}"),
                    _ => format!("Handed job {millis} to worker {host} of the pool"),
                };
                attributes.push(("message".to_owned(), message));
            }
            Event { step: own, time: time.floor(), attributes }
        };
        steps.into_iter().map(event).collect()
    }

    fn attributes(&mut self, planted: Option<Cause>, start: f64) -> Vec<(String, String)> {
        let Recipe { cause, coverage, .. } = self.recipe;
        let is_planted = planted.is_some();
        // The two halves of a pair are independent, and hold for these shares of the cases.
        let first_share = [0.15, 0.2, 0.3][self.styles[0] % 3];
        let second_share = coverage / first_share;
        let halves = std::iter::repeat_with(|| [self.random.f64() < first_share, self.random.f64() < second_share]);
        let [is_alpina, is_second] =
            halves.take(99).find(|own| *own != [true; 2]).filter(|_| !is_planted).unwrap_or([true; 2]);
        let pairs_with_weight = self.styles[0].is_multiple_of(2);
        let weight = match cause {
            Cause::Threshold => self.share(is_planted, if pairs_with_weight { 1.0 - coverage } else { 0.0 }, coverage),
            Cause::Range => self.share(is_planted, 0.55, coverage),
            Cause::Pair if pairs_with_weight => self.share(is_second, 1.0 - second_share, second_share),
            _ => self.random.f64(),
        };
        let depot = match cause {
            Cause::Value | Cause::Values if is_planted => {
                ["Linz", "Graz"][usize::from(cause == Cause::Values && self.random.bool())].into()
            }
            Cause::Pair if is_second && !pairs_with_weight => "Linz".into(),
            _ => format!("Depot {}", self.random.u8(..15)),
        };
        let carrier = if cause == Cause::Pair && is_alpina {
            "Alpina".into()
        } else {
            format!("Carrier {}", self.random.u8(..4))
        };
        // The shadow holds for the cause's cases and for twice as many others, or is a poor copy of the cause.
        let is_shadow = match self.styles[1] % 2 {
            0 => is_planted || self.chance(2.0 * coverage),
            _ => self.chance(if is_planted { 0.7 } else { 0.5 * coverage }),
        };
        let region = if is_shadow { "North".into() } else { format!("Region {}", self.random.u8(..5)) };
        let mut attributes: Vec<(String, String)> = [
            ("carrier", carrier),
            ("weight", format!("{:.1}", 400.0 * weight * weight + 100.0 * weight)),
            ("region", region),
            ("serial", format!("{}", (start - FIRST_DAY) as u64 + 1_000_000)),
            ("token", format!("t{:012x}", self.random.u64(..1 << 48))),
        ]
        .map(|(name, value)| (name.to_owned(), value))
        .into();
        // In a third of the logs, most cases lack the very attribute that holds the cause.
        let has_depot = !self.styles[0].is_multiple_of(3)
            || cause == Cause::Pair
            || !depot.starts_with("Depot")
            || self.chance(0.3);
        attributes.extend(has_depot.then(|| ("depot".to_owned(), depot)));
        attributes.extend(
            (planted != Some(Cause::Absence)).then(|| ("postcode".into(), format!("P{}", self.random.u8(..90)))),
        );
        for (number, (values, share)) in self.noise.clone().into_iter().enumerate() {
            let skewed = self.random.f64().powi(2);
            let value = if values == 0 {
                format!("{:.2}", 900.0 * skewed)
            } else {
                format!("v{}", (skewed * f64::from(values)) as u32)
            };
            attributes.extend(self.chance(share).then(|| (format!("field{number}"), value)));
        }
        attributes
    }

    /// Also adds the consequence: a last step, or an amount that only the cases with the outcome have.
    fn tell_outcome(&mut self, has_outcome: bool, events: &mut Vec<Event>, attributes: &mut Vec<(String, String)>) {
        let (last, after) =
            (events.len() - 1, |step, event: &Event| Event { step, time: event.time + 60.0, attributes: Vec::new() });
        let result = ("result".to_owned(), if has_outcome { "bad" } else { "good" }.to_owned());
        match self.recipe.outcome {
            Outcome::Attribute if self.styles[2].is_multiple_of(2) => attributes.push(result),
            Outcome::Attribute => events[last].attributes.push(result),
            Outcome::Step if has_outcome => events.push(after("Escalate", &events[last])),
            Outcome::Duration if has_outcome => {
                let delay = (SLOW * (1.0 + self.random.f64())).floor();
                // Never at the planted wait, which would then be the outcome itself.
                let is_planted = |place: usize| events[place].step == self.steps[self.place + 1].0;
                let late = Some(self.random.usize(1..=last))
                    .filter(|&own| self.styles[2].is_multiple_of(2) && !is_planted(own));
                events[late.unwrap_or(last)..].iter_mut().for_each(|event| event.time += delay);
            }
            _ => {}
        }
        // Without a cause, a consequence that also comes by itself would be a true association.
        let leak = if self.recipe.cause == Cause::Nothing { 0.0 } else { self.leak };
        if self.styles[2].is_multiple_of(3) {
            attributes.extend(
                (has_outcome && self.chance(0.6)).then(|| ("refund".into(), self.random.u32(5..500).to_string())),
            );
        } else if self.chance(if has_outcome { 0.6 } else { leak }) {
            events.push(after("Complain", &events[events.len() - 1]));
        }
    }

    pub fn cases(&mut self) -> Vec<Case> {
        (0..self.recipe.cases).map(|number| self.case(number)).collect()
    }
}

/// Whether the finding is about the shadow, the consequence, an id or the outcome itself.
pub fn is_decoy(finding: &Finding) -> bool {
    let words = format!("{} {}", finding.field, finding.condition);
    ["North", "Complain", "refund", "case", "serial", "token", "result", "Escalate", "duration"]
        .iter()
        .any(|decoy| words.contains(decoy))
}

/// A row for each event. The case with the number 7 has the key `C7`.
pub fn csv(cases: &[Case]) -> String {
    let events =
        || cases.iter().enumerate().flat_map(|(number, case)| case.events.iter().map(move |event| (number, event)));
    let names: BTreeSet<&str> =
        events().flat_map(|(_, event)| &event.attributes).map(|(name, _)| name.as_str()).collect();
    let mut text = format!("case,type,time,{}\n", Vec::from_iter(names.iter().copied()).join(","));
    for (number, event) in events() {
        let time = jiff::Timestamp::from_second(event.time as i64).unwrap_or_default();
        _ = write!(text, "C{number},{},{time}", event.step);
        for name in &names {
            text.push(',');
            text.extend(event.attributes.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str()));
        }
        text.push('\n');
    }
    text
}
