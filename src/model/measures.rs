//! Metrics and alerts as a user sees and edits them.

use serde::Serialize;
use toml_edit::{Table, Value};

use super::{CorrelationSpec, Headline, Threshold};
use crate::error::{Error, Result};
use crate::event::parse_span;

/// One declared metric.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MetricInfo {
    /// The set or bridge that it is on.
    pub correlation: String,
    /// Its name.
    pub name: String,
    /// Its expression.
    pub value: String,
    /// Its unit.
    pub unit: Option<String>,
    /// Which figure stands for it over many instances.
    pub summary: Headline,
    /// Whether its tile is always on show.
    pub pinned: bool,
    /// Where that tile turns red.
    pub threshold: Threshold,
}

/// One declared alert.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AlertInfo {
    /// The set or bridge that it is on.
    pub correlation: String,
    /// Its name.
    pub name: String,
    /// The condition under which it is raised.
    pub when: String,
    /// Whether it is about the whole correlation, and not about each instance.
    pub overall: bool,
}

impl CorrelationSpec {
    pub fn metric_infos(&self) -> impl Iterator<Item = MetricInfo> {
        self.metrics.iter().map(|metric| MetricInfo {
            correlation: self.name.clone(),
            name: metric.name.clone(),
            value: metric.value.text.clone(),
            unit: metric.unit.clone(),
            summary: metric.headline,
            pinned: metric.is_pinned,
            threshold: metric.threshold,
        })
    }

    pub fn alert_infos(&self) -> impl Iterator<Item = AlertInfo> {
        self.alerts.iter().map(|alert| AlertInfo {
            correlation: self.name.clone(),
            name: alert.name.clone(),
            when: alert.when.text.clone(),
            overall: alert.is_overall,
        })
    }
}

/// Sets what differs and removes what is `None`, so that the user's comments on other lines stay.
pub(super) fn write_settings(table: &mut Table, settings: impl IntoIterator<Item = (&'static str, Option<Value>)>) {
    for (name, value) in settings {
        let bare = |value: &Value| value.clone().decorated("", "").to_string();
        match value {
            Some(value) if table.get(name).and_then(|known| known.as_value()).map(bare) == Some(bare(&value)) => {}
            Some(value) => table[name] = value.into(),
            None => _ = table.remove(name),
        }
    }
}

impl MetricInfo {
    pub(super) fn write_to(&self, table: &mut Table) {
        let summary = Headline::ALL[self.summary as usize].1;
        let settings = [
            ("name", Some(self.name.trim().into())),
            ("on", Some(self.correlation.as_str().into())),
            ("value", Some(self.value.trim().into())),
            ("unit", self.unit.as_deref().map(Value::from)),
            ("summary", (self.summary != Headline::Avg).then(|| summary.into())),
            ("pinned", self.pinned.then(|| true.into())),
            ("warn_above", self.threshold.above.map(Value::from)),
            ("warn_below", self.threshold.below.map(Value::from)),
        ];
        write_settings(table, settings);
    }
}

impl AlertInfo {
    pub(super) fn write_to(&self, table: &mut Table) {
        let settings = [
            ("name", Some(self.name.trim().into())),
            ("on", Some(self.correlation.as_str().into())),
            ("overall", self.overall.then(|| true.into())),
            ("when", Some(self.when.trim().into())),
        ];
        write_settings(table, settings);
    }
}

/// `4`, `90%` or `2d`, the last in seconds.
pub(super) fn parse_limit(text: &str) -> Option<f64> {
    let text = text.trim();
    let share = || Some(text.strip_suffix('%')?.trim().parse::<f64>().ok()? / 100.0);
    text.parse().ok().or_else(share).or_else(|| parse_span(text)).filter(|number: &f64| number.is_finite())
}

impl Threshold {
    /// Reads two limits such as `4`, `90%` or `2d`. An empty text is no limit.
    pub fn parse(above: &str, below: &str) -> Result<Self> {
        let limit = |text: &str| match parse_limit(text) {
            None if !text.trim().is_empty() => {
                Err(Error::Request(format!("`{text}` is not a threshold. Write it like 4, 90% or 2d")))
            }
            limit => Ok(limit),
        };
        Ok(Self { above: limit(above)?, below: limit(below)? })
    }
}
