//! Narrows a search to exactly the hits behind a figure: a cell, a bar, a facet or an edge.

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use super::condition::Condition;
use super::scan::events_satisfying;
use super::steps::{FlowStep, StepRule, Steps};
use super::values::HitValues;
use super::{Hits, Search, Unit, find};
use crate::bits::numbers_where;
use crate::error::{Error, Result};
use crate::event::{Time, Value, Zone};
use crate::expr::truth;
use crate::index::Snapshot;
use crate::progress::Progress;

/// A further condition on hits. It applies after all other filters, so it keeps a part of what was on show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refinement {
    label: String,
    test: Test,
    is_negated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Test {
    /// Some event has exactly this text in the field.
    Has {
        field: String,
        text: String,
    },
    Where(String),
    /// The expression's text is one of these; `None` stands for null.
    Is {
        expression: String,
        texts: Vec<Option<String>>,
    },
    /// At least `from` and below `to`. A time counts in microseconds.
    Between {
        expression: String,
        from: Option<f64>,
        to: Option<f64>,
    },
    /// Some step is the first of these, and the others follow it directly.
    Path {
        rule: StepRule,
        steps: Vec<String>,
    },
    Variant {
        rule: StepRule,
        digest: u64,
    },
    /// The first step, or the last, is this one.
    Terminal {
        rule: StepRule,
        step: String,
        is_start: bool,
    },
    /// The last step is none of `ends`; or the instance had begun and not come to one of them just before `at`.
    Open {
        rule: StepRule,
        ends: Vec<String>,
        at: Option<Time>,
    },
    /// It is a hit of this search too.
    Matches(Box<Search>),
}

impl Refinement {
    pub(crate) fn new(label: String, test: Test) -> Self {
        Self { label, test, is_negated: false }
    }

    /// Keeps the hits for which an expression, such as `hours(duration) > 2 * Delay`, is true.
    pub fn condition(expression: &str) -> Self {
        Self::new(expression.to_owned(), Test::Where(expression.to_owned()))
    }

    /// Keeps the events in which `field` is exactly `text`, and the instances that hold one.
    pub fn value(field: &str, text: &str) -> Self {
        Self::new(format!("{field} = {text}"), Test::Has { field: field.to_owned(), text: text.to_owned() })
    }

    /// Like [`value`](Self::value), for an attribute's value as an event gives it.
    pub(crate) fn like(attribute: &str, value: &Value<'_>) -> Self {
        let field =
            if matches!(attribute, "type" | "time") { format!("event.{attribute}") } else { attribute.to_owned() };
        Self::value(&field, &value.to_text())
    }

    /// Keeps the hits that grouping by `expression` puts with one of `values`.
    pub(crate) fn group(expression: &str, values: &[&Value<'_>], zone: &Zone) -> Self {
        let shown: Vec<String> = values.iter().map(|value| value.readable(zone)).collect();
        let texts = values.iter().map(|value| (!value.is_null()).then(|| value.to_string())).collect();
        let label = format!("{expression} = {}", crate::wording::first_few(&shown, 4));
        Self::new(label, Test::Is { expression: expression.to_owned(), texts })
    }

    /// Whether both make the same test, whichever side of it they keep.
    pub(crate) fn is_about_the_same(&self, other: &Self) -> bool {
        self.test == other.test
    }

    pub(crate) fn test(&self) -> &Test {
        &self.test
    }

    pub(crate) fn is_negated(&self) -> bool {
        self.is_negated
    }

    /// Whether it takes a value out of sight, rather than asking for something.
    pub(super) fn is_hiding(&self) -> bool {
        self.is_negated && matches!(self.test, Test::Has { .. })
    }

    /// Keeps the hits that this one drops.
    pub fn negated(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }
}

/// In words, for a chip or a report.
impl std::fmt::Display for Refinement {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", if self.is_negated { "Not " } else { "" }, self.label)
    }
}

/// A number, or a time in microseconds, as `Test::Between` compares it.
fn magnitude(value: &Value<'_>) -> Option<f64> {
    value.as_number().or_else(|| Some(value.as_time()?.micros() as f64))
}

impl Refinement {
    pub(super) fn apply(
        &self,
        snapshot: &Snapshot,
        all_hits: &mut [Hits],
        zone: &Zone,
        progress: &Progress,
    ) -> Result<()> {
        let store = &snapshot.store;
        let mut keep = |passing: &dyn Fn(&Hits) -> Result<FixedBitSet>| {
            all_hits.iter_mut().filter(|hits| hits.count > 0).try_for_each(|hits| {
                let passing = passing(hits)?;
                if self.is_negated {
                    hits.numbers.difference_with(&passing)
                } else {
                    hits.numbers.intersect_with(&passing)
                }
                hits.count = hits.numbers.count_ones(..);
                Ok(())
            })
        };
        let by_value = |expression: &str, hits: &Hits, test: &(dyn Fn(&Value<'_>) -> bool + Sync)| {
            HitValues::lenient(snapshot, hits.unit, expression)?.passing(&hits.numbers, zone, progress, test)
        };
        if let Test::Where(expression) | Test::Is { expression, .. } | Test::Between { expression, .. } = &self.test {
            HitValues::check_known(snapshot, expression)?;
        }
        match &self.test {
            Test::Has { field, text } => {
                let unknown = || Error::Request(crate::wording::unknown("field", field, store.catalog.field_names()));
                let field = store.catalog.field(field).ok_or_else(unknown)?;
                let events = events_satisfying(store, &field, &Condition::Exactly(text.clone()), progress)?;
                keep(&|hits| Ok(hits.unit.lift(snapshot, &events, progress)))
            }
            Test::Where(expression) => keep(&|hits| by_value(expression, hits, &|value| truth(value) == Some(true))),
            Test::Matches(search) => {
                keep(&|hits| Ok(find(snapshot, search, &[hits.unit], progress)?.0.hits.remove(0).numbers))
            }
            Test::Is { expression, texts } => keep(&|hits| {
                by_value(expression, hits, &|value| {
                    let own = (!value.is_null()).then(|| value.to_text());
                    texts.iter().any(|text| text.as_deref() == own.as_deref())
                })
            }),
            Test::Between { expression, from, to } => {
                let is_within = |number: f64| from.is_none_or(|from| from <= number) && to.is_none_or(|to| number < to);
                keep(&|hits| by_value(expression, hits, &|value| magnitude(value).is_some_and(is_within)))
            }
            Test::Path { rule, steps: names } => {
                let steps = Steps::new(store, rule)?;
                let path: Vec<Option<u32>> = names.iter().map(|name| steps.names().find(name)).collect();
                let is_path = |run: &[FlowStep]| run.iter().map(|step| Some(step.label)).eq(path.iter().copied());
                keep(&|hits| {
                    Ok(by_steps(snapshot, hits, &steps, progress, |own| own.windows(path.len().max(1)).any(is_path)))
                })
            }
            Test::Terminal { rule, step, is_start } => {
                let steps = Steps::new(store, rule)?;
                let label = steps.names().find(step);
                let is_it = |own: &[FlowStep]| {
                    if *is_start { own.first() } else { own.last() }.is_some_and(|step| Some(step.label) == label)
                };
                keep(&|hits| Ok(by_steps(snapshot, hits, &steps, progress, is_it)))
            }
            Test::Open { rule, ends, at } => {
                let steps = Steps::new(store, rule)?;
                keep(&|hits| Ok(by_steps(snapshot, hits, &steps, progress, steps.is_open(ends, *at))))
            }
            Test::Variant { rule, digest } => {
                let steps = Steps::new(store, rule)?;
                keep(&|hits| {
                    Ok(by_steps(snapshot, hits, &steps, progress, |own| {
                        steps.digest(own.iter().map(|step| step.label)) == *digest
                    }))
                })
            }
        }
    }
}

fn by_steps(
    snapshot: &Snapshot,
    hits: &Hits,
    steps: &Steps<'_>,
    progress: &Progress,
    test: impl Fn(&[FlowStep]) -> bool + Sync,
) -> FixedBitSet {
    let Unit::Instance(correlation) = hits.unit else { return FixedBitSet::new() };
    numbers_where(hits.numbers.len(), progress, |_| {
        let (mut own, test) = (Vec::new(), &test);
        Some(move |number| {
            hits.numbers.contains(number) && {
                steps.of(&snapshot.instance(correlation, number as u32).members(), &mut own);
                test(&own)
            }
        })
    })
}
