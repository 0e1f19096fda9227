//! Findings, as they are asked for and as they are handed over.

use serde::{Deserialize, Serialize};

use crate::event::Value;
use crate::report::{Scale, Table};
use crate::search::{Refinement, Search};

/// What is to be explained. By default: what sets the hits apart from the rest of their correlation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct FindingsRequest {
    /// An expression. The findings then tell among which of the hits it is large.
    pub metric: Option<String>,
    /// Compares the hits only with the rest of what the search's period, types and scope leave.
    pub among_filtered: bool,
    /// Fewer than the usual ten findings, which are then counted sooner.
    pub limit: Option<usize>,
}

/// What a finding's condition is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    /// A value, or several of one attribute.
    Value,
    /// Two conditions, of which neither explains it alone.
    Pair,
    /// A number above or below a limit.
    Threshold,
    /// A number between two limits.
    Range,
    /// An attribute that is missing, or there.
    Presence,
    /// A stretch of time.
    Period,
    /// Days of the week.
    Weekday,
    /// Hours of the day.
    Hour,
    /// A step that is there.
    Step,
    /// A step that is not.
    Skipped,
    /// A step that occurs several times.
    Repeated,
    /// Two steps in an unusual order.
    Order,
    /// The wait between two steps.
    Wait,
    /// A resource, or another value, at one step.
    AtStep,
    /// A message pattern.
    Pattern,
}

/// A condition under which the outcome is much more frequent. The outcome is to be a hit, or to have a large number.
///
/// It is compared among the instances that have its attribute or its steps. All figures count only those.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The attribute, the metric, or `type`, `wait`, `time`, `weekday` or `hour`. For a pair, both.
    pub field: String,
    /// What holds of it, such as `= Transit` or `≥ 4h`.
    pub condition: String,
    /// Of how many hits it holds.
    pub hits: u64,
    /// Their share of the hits.
    pub share: f64,
    /// The same share among the rest.
    pub rest_share: f64,
    /// The lower end of the 95% interval of the gap between the shares.
    pub strength: f64,
    /// Keeps the hits of which it holds.
    pub refinement: Refinement,
    /// What it is about.
    pub kind: FindingKind,
    /// The finding with its effect, in words.
    pub sentence: String,
    /// The condition as a search.
    pub query: String,
    /// Of how many instances it holds, hits or not.
    pub instances: u64,
    /// The share of those that are hits.
    pub rate: f64,
    /// The same share among the others.
    pub rest_rate: f64,
    /// How many fewer hits there would be at the rate of the others.
    pub excess: f64,
    /// For a number: its mean where the condition holds, and among the others.
    pub means: Option<[f64; 2]>,
    /// Conditions that go with the outcome too, but add nothing once this one is known.
    pub shadows: Vec<Refinement>,
    /// What a reader should keep in mind about this one.
    pub caveat: Option<String>,
    pub(crate) bars: Vec<RateBar>,
}

/// How frequent the outcome is in one part of the instances.
#[derive(Clone, Debug)]
pub(crate) struct RateBar {
    pub label: String,
    /// In full, for a tooltip.
    pub about: String,
    pub rate: f64,
    /// Whether the finding's condition holds there.
    pub is_within: bool,
}

/// The findings for one question, the most telling first.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Findings {
    /// At most ten.
    pub findings: Vec<Finding>,
    /// What was compared with what, or why nothing can be said. It is a sentence or two.
    pub summary: String,
    /// What was set aside or left out.
    pub notes: Vec<String>,
    /// How to show the means, for a number.
    pub(crate) scale: Option<Scale>,
}

impl Finding {
    /// Whether it holds more often of the hits than of the rest.
    pub fn is_commoner(&self) -> bool {
        self.share > self.rest_share
    }

    /// Its caveat and its shadows, as sentences.
    pub(crate) fn remarks(&self) -> impl Iterator<Item = String> {
        self.caveat.clone().into_iter().chain(self.shadows_sentence())
    }

    pub(crate) fn shadows_sentence(&self) -> Option<String> {
        (!self.shadows.is_empty()).then(|| format!("Adding nothing once this is known: {}.", self.shadow_labels()))
    }

    fn shadow_labels(&self) -> String {
        Vec::from_iter(self.shadows.iter().map(ToString::to_string)).join("; ")
    }
}

impl Findings {
    pub(super) fn none(summary: String) -> Self {
        Self { summary, ..Self::default() }
    }

    /// A row for each finding.
    pub(crate) fn table(&self, search: &Search) -> Table {
        let mut columns = vec![
            ("field", Scale::Plain),
            ("condition", Scale::Plain),
            ("hits", Scale::Amount),
            ("share", Scale::Share),
            ("share of the rest", Scale::Share),
            ("strength", Scale::Share),
            ("kind", Scale::Plain),
            ("instances", Scale::Amount),
            ("rate", Scale::Share),
            ("rate of the others", Scale::Share),
            ("excess", Scale::Amount),
            ("sentence", Scale::Plain),
            ("query", Scale::Plain),
            ("shadows", Scale::Plain),
            ("caveat", Scale::Plain),
        ];
        columns.extend(
            self.scale.iter().flat_map(|scale| ["mean", "mean of the others"].map(|name| (name, scale.clone()))),
        );
        let row = |finding: &Finding| {
            let kind = serde_json::to_value(finding.kind).ok().and_then(|kind| Some(kind.as_str()?.to_owned()));
            let mut cells: Vec<Value<'static>> = vec![
                finding.field.clone().into(),
                finding.condition.clone().into(),
                (finding.hits as i64).into(),
                finding.share.into(),
                finding.rest_share.into(),
                finding.strength.into(),
                kind.into(),
                (finding.instances as i64).into(),
                finding.rate.into(),
                finding.rest_rate.into(),
                (finding.excess.round() as i64).into(),
                finding.sentence.clone().into(),
                finding.query.clone().into(),
                (!finding.shadows.is_empty()).then(|| finding.shadow_labels()).into(),
                finding.caveat.clone().into(),
            ];
            cells.extend(self.scale.iter().flat_map(|_| [0, 1].map(|side| finding.means.map(|own| own[side]).into())));
            (cells, None)
        };
        let mut table = Table::of_rows(&columns, self.findings.iter().map(row).collect(), search);
        table.about.push(("Summary", self.summary.clone()));
        self.notes.iter().for_each(|note| table.add_caveat(note.clone()));
        table
    }
}
