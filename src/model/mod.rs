//! The user's declarations: shapes, correlation sets, bridges, metrics and alerts.

mod calendar;
mod check;
mod edit;
mod label;
mod measures;
mod queries;
mod read;
mod shape;
mod shaping;
mod table_name;
mod text_format;
mod thesis_xml;
mod type_edit;
mod types;

use std::path::Path;
use std::sync::Arc;

pub use self::calendar::CalendarForm;
pub use self::edit::{KeyChoice, ModelEdit};
pub(crate) use self::label::Label;
pub use self::measures::{AlertInfo, MetricInfo};
pub use self::queries::NamedQuery;
pub use self::shape::{EventType, Output, Shape};
pub(crate) use self::shape::{parse_clock_offset, shape_for};
pub(crate) use self::shaping::{ComputedAttribute, Shaping};
pub(crate) use self::table_name::{table_name, table_stem};
pub(crate) use self::text_format::{Groups, LEVEL_PATTERN, TextFormat};
pub(crate) use self::types::{TypeSpec, Types};
use crate::advice::Advice;
use crate::error::{Error, Result};
use crate::event::{Calendar, Catalog, ImpliedSet, is_bare_name, is_named, names_matching};
use crate::expr::Syntax;

/// Every instance has these metrics. They are numbered before the declared ones.
pub(crate) const BUILT_IN_METRICS: [&str; 5] = ["events", "start", "end", "duration", "elapsed"];

/// Values that stand for "no key", unless a set has a list of its own.
pub(crate) const DEFAULT_PLACEHOLDERS: [&str; 6] = ["-", "null", "NULL", "undefined", "N/A", "NaN"];

/// The text of a model, and the name by which errors refer to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModelFile {
    pub(crate) name: String,
    pub(crate) text: String,
    /// For a model translated from XML: the line there of each line here.
    source_lines: Vec<u64>,
}

impl ModelFile {
    /// A model in TOML, or in the XML of the EventCloud thesis. It is checked when it is applied.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), source_lines: Vec::new() }
    }

    /// The model's text.
    pub fn text(&self) -> &str {
        &self.text
    }

    fn as_toml(&self) -> Result<Self> {
        if self.text.trim_start().starts_with('<') { thesis_xml::to_toml(self) } else { Ok(self.clone()) }
    }

    /// Reads a model file, in UTF-8, UTF-16 or Windows-1252.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).map_err(Error::io("read the model", path))?;
        let assumed = if std::str::from_utf8(&bytes).is_ok() { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 };
        // A byte-order mark overrides the assumption.
        Ok(Self::new(path.display().to_string(), assumed.decode(&bytes).0))
    }
}

/// A checked model.
#[derive(Clone, Debug, Default)]
pub(crate) struct Model {
    /// The TOML that was read, with the user's comments.
    pub text: String,
    /// Sets before bridges, so that a bridge finds its sets already done.
    pub correlations: Vec<CorrelationSpec>,
    pub types: Types,
    pub extractions: Vec<Extraction>,
    pub queries: Vec<NamedQuery>,
    pub shaping: Shaping,
    pub calendars: Vec<(Arc<Calendar>, CalendarForm)>,
    /// The number of the correlation that is marked as the case.
    pub case: Option<usize>,
}

/// A pattern whose named groups become attributes.
#[derive(Clone, Debug)]
pub(crate) struct Extraction {
    pub pattern: regex::Regex,
    /// The attribute to read. Without one: `message` where events have it, else every text.
    pub from: Option<String>,
}

impl PartialEq for Extraction {
    fn eq(&self, other: &Self) -> bool {
        self.pattern.as_str() == other.pattern.as_str() && self.from == other.from
    }
}

#[derive(Clone, Debug)]
pub(crate) struct CorrelationSpec {
    pub name: String,
    /// What the user calls one instance, and several.
    pub label: Option<Label>,
    pub linking: Linking,
    /// As declared. Metric number `BUILT_IN_METRICS.len() + i` is `metrics[i]`.
    pub metrics: Vec<MetricSpec>,
    pub alerts: Vec<AlertSpec>,
}

#[derive(Clone, Debug)]
pub(crate) enum Linking {
    Set(SetSpec),
    /// Numbers of the bridged sets.
    Bridge(Vec<usize>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SetSpec {
    pub rules: Vec<KeyRule>,
    pub placeholders: Vec<String>,
    /// A key is split where neighbouring events are more than this far apart.
    pub gap_micros: Option<i64>,
}

/// Where events of one type hold their keys.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct KeyRule {
    /// `None` stands for every type that has no rule of its own.
    pub event_type: Option<String>,
    /// Each entry gives a key: one attribute, or several for a composite key.
    pub keys: Vec<Vec<String>>,
    /// Whether the rule was declared for a parent or a virtual type, and copied to this one.
    pub is_inherited: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct MetricSpec {
    pub name: String,
    pub value: Syntax,
    pub unit: Option<String>,
    pub headline: Headline,
    pub is_pinned: bool,
    pub threshold: Threshold,
}

#[derive(Clone, Debug)]
pub(crate) struct AlertSpec {
    pub name: String,
    pub when: Syntax,
    /// One alert for the whole correlation, instead of one for each instance.
    pub is_overall: bool,
}

/// The range outside which a metric's headline figure is shown as a warning.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Threshold {
    /// A larger figure is too high.
    pub above: Option<f64>,
    /// A smaller figure is too low.
    pub below: Option<f64>,
}

impl Threshold {
    /// The side and the limit that a figure is past, if any.
    pub(crate) fn breach(self, figure: f64) -> Option<(&'static str, f64)> {
        let above = self.above.filter(|limit| figure > *limit).map(|limit| ("above", limit));
        above.or(self.below.filter(|limit| figure < *limit).map(|limit| ("below", limit)))
    }
}

/// Which figure stands for a metric over many instances.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Headline {
    /// The mean.
    #[default]
    Avg,
    /// The smallest value.
    Min,
    /// The largest value.
    Max,
    /// The total.
    Sum,
}

impl Headline {
    /// Each one with its spelling in a model, and its name in words.
    pub(crate) const ALL: [(Self, &str, &str); 4] = [
        (Self::Avg, "avg", "mean"),
        (Self::Min, "min", "minimum"),
        (Self::Max, "max", "maximum"),
        (Self::Sum, "sum", "sum"),
    ];
}

impl Model {
    /// The one that views are about at first: the case, or else the first of the highest rank.
    pub fn foremost_correlation(&self) -> Option<usize> {
        self.case.or_else(|| (0..self.correlations.len()).rev().max_by_key(|&own| self.correlations[own].rank()))
    }

    /// Reads `file`, and appends to its text those `implied` sets that it does not declare.
    pub fn parse(file: &ModelFile, implied: &[ImpliedSet]) -> Result<Self> {
        let mut file = file.as_toml()?;
        for set in implied {
            if !read::declarations(&file)?.declares(&set.name) {
                file = file.edited(&ModelEdit::AddSet(set.name.clone(), vec![KeyChoice::new("*", &set.attribute)]))?;
                if set.keeps_placeholders {
                    file = file.edited(&ModelEdit::KeepPlaceholders(set.name.clone()))?;
                }
            }
        }
        check::model(file)
    }

    /// Whether some set takes a key, or a part of one, from this attribute.
    pub fn is_key(&self, attribute: &str) -> bool {
        self.set_keyed_by(attribute).is_some()
    }

    pub fn set_keyed_by(&self, attribute: &str) -> Option<&CorrelationSpec> {
        self.correlations.iter().find(|spec| {
            let Linking::Set(set) = &spec.linking else { return false };
            let mut names = set.rules.iter().flat_map(|rule| rule.keys.iter().flatten());
            names.any(|name| is_named(attribute, name) || is_bare_name(attribute, name))
        })
    }

    /// Whether one bridge joins all these sets.
    pub fn bridges(&self, sets: &[String]) -> bool {
        let joins = |own: &[usize], name: &String| own.iter().any(|&set| self.correlations[set].name == *name);
        let joins_all = |own: &Vec<usize>| sets.iter().all(|name| joins(own, name));
        self.correlations.iter().any(|spec| matches!(&spec.linking, Linking::Bridge(own) if joins_all(own)))
    }

    /// `wanted`, with a number after it if a correlation has that name.
    pub fn free_name(&self, wanted: &str) -> String {
        let mut names = std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{wanted}{number}")));
        names.find(|name| !self.correlation_names().any(|own| is_named(own, name))).unwrap_or_default()
    }

    /// Tells a catalog what the model says about types and working hours.
    pub fn declare_types(&self, catalog: &mut Catalog) {
        catalog.families.clone_from(&self.types.families);
        catalog.hidden_types.clone_from(&self.shaping.hidden_types);
        catalog.calendars = self.calendars.iter().map(|(calendar, _)| calendar.clone()).collect();
        catalog.step_types = self.shaping.step_types();
    }

    pub fn correlation_names(&self) -> impl Iterator<Item = &str> {
        self.correlations.iter().map(|correlation| correlation.name.as_str())
    }

    /// The number of the correlation with this name, in another case if need be. `case` is also the marked one.
    pub fn correlation(&self, name: &str) -> Result<usize> {
        let found = names_matching(name, self.correlation_names()).first().map(|&number| number as usize);
        found.or(self.case.filter(|_| is_named(name, "case"))).ok_or_else(|| {
            let advice = if self.correlations.is_empty() {
                format!(". This archive has none. {}", Advice::SUGGEST_CORRELATIONS)
            } else {
                String::new()
            };
            Error::Request(crate::wording::unknown("correlation", name, self.correlation_names()) + &advice)
        })
    }
}

impl CorrelationSpec {
    pub fn rank(&self) -> u8 {
        if matches!(self.linking, Linking::Set(_)) { 2 } else { 3 }
    }

    /// Built-in and declared metrics, by number.
    pub fn metric_names(&self) -> Vec<String> {
        let declared = self.metrics.iter().map(|metric| metric.name.as_str());
        BUILT_IN_METRICS.into_iter().chain(declared).map(str::to_owned).collect()
    }

    /// The number of the metric with this name, in another case if need be.
    pub fn metric(&self, name: &str) -> Option<usize> {
        names_matching(name, self.metric_names().iter().map(String::as_str)).first().map(|&number| number as usize)
    }

    pub fn unit(&self, metric: usize) -> Option<&str> {
        self.metrics.get(metric.checked_sub(BUILT_IN_METRICS.len())?)?.unit.as_deref()
    }
}

impl SetSpec {
    /// The number of the rule for events of this type.
    pub fn rule_for(&self, event_type: &str) -> Option<usize> {
        let named = self.rules.iter().map(|rule| rule.event_type.as_deref().unwrap_or("*"));
        let own = names_matching(event_type, named).first().map(|&number| number as usize);
        own.or_else(|| self.rules.iter().position(|rule| rule.event_type.is_none()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SET: &str = "[[correlation]]\nname = \"order\"\nkeys = { \"*\" = \"OrderId\" }\n";

    fn problem(rest: &str) -> String {
        Model::parse(&ModelFile::new("m.toml", format!("{SET}{rest}")), &[]).unwrap_err().to_string()
    }

    #[test]
    fn mistakes_name_the_line_and_the_nearest_name() {
        assert_eq!(problem("gpa = \"3m\""), "m.toml, line 4: there is no setting `gpa`. Did you mean `gap`?");
        assert_eq!(problem("[[metrics]]"), "m.toml, line 4: there is no setting `metrics`. Did you mean `metric`?");
        assert_eq!(
            problem("[[bridge]]\nname = \"b\"\nsets = [\"oder\"]"),
            "m.toml, line 6: there is no correlation set `oder`. Did you mean `order`?"
        );
        assert!(problem("gap = \"soon\"").starts_with("m.toml, line 4: `soon` is not a span"));
        assert!(problem(SET).starts_with("m.toml, line 5: `order` is declared twice"));
        assert!(
            problem("[[metric]]\nname = \"M\"\non = \"order\"\nvalue = \"sum(\"")
                .starts_with("m.toml, line 7: in metric `M`, at column 5")
        );
        assert!(problem("name = ").starts_with("m.toml, line 4: "));
    }

    #[test]
    fn metrics_that_need_each_other_are_refused() {
        let metric = |name, value| format!("[[metric]]\nname = \"{name}\"\non = \"order\"\nvalue = \"{value}\"\n");
        assert!(problem(&(metric("A", "B + 1") + &metric("B", "A + 1"))).contains("depends on itself"));
    }

    #[test]
    fn an_implied_set_is_added_once_and_can_carry_metrics() {
        let case = ImpliedSet { name: "case".into(), attribute: "case:concept:name".into(), keeps_placeholders: true };
        let file = ModelFile::new("m.toml", "[[metric]]\nname = \"N\"\non = \"case\"\nvalue = \"count()\"");
        let model = Model::parse(&file, &[case.clone(), case]).unwrap();
        assert_eq!(model.correlation_names().collect::<Vec<_>>(), ["case"]);
        assert_eq!(model.correlations[0].metric("N"), Some(5));
    }
}
