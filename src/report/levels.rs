//! A metric at the result level beside the overall level.

use serde::Serialize;

use crate::error::Result;
use crate::event::{Value, Zone, readable_span};
use crate::expr::{Expression, Figure, Instance};
use crate::index::Snapshot;
use crate::metric::{Statistics, Summary};
use crate::model::{BUILT_IN_METRICS, Headline, Threshold};
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::search::{Collector, Hits, Outcome, Unit};

/// What the numbers of a metric or a column stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scale {
    /// Values to show as they are: text, times, and numbers that may be ids.
    #[default]
    Plain,
    /// Amounts, whose digits are grouped.
    Amount,
    /// Numbers in the unit that the model gives.
    Unit(String),
    /// Booleans, whose average is the share that is true.
    Share,
    /// Seconds.
    Span,
}

impl Scale {
    pub(crate) fn of(snapshot: &Snapshot, correlation: usize, metric: usize) -> Self {
        let has_numbers = snapshot.overall(correlation, metric).count > 0;
        let mut values = snapshot
            .membership(correlation)
            .instances()
            .map(|number| snapshot.instance(correlation, number).metric(metric));
        match (
            has_numbers.then(|| values.find(|value| !value.is_null())).flatten(),
            snapshot.spec(correlation).unit(metric),
        ) {
            (Some(Value::Boolean(_)), _) => Self::Share,
            (Some(Value::Span(_)), _) => Self::Span,
            (_, Some(unit)) => Self::Unit(unit.to_owned()),
            _ => Self::Amount,
        }
    }

    /// The scale that an expression's form implies, if it does.
    pub(crate) fn of_expression(snapshot: &Snapshot, unit: Unit, expression: &Expression) -> Option<Self> {
        match (unit, expression.figure()) {
            (Unit::Instance(correlation), Figure::Metric { number, is_mean }) => {
                Some(Self::of(snapshot, correlation, number)).filter(|scale| is_mean || *scale != Self::Share)
            }
            (_, Figure::Share) => Some(Self::Share),
            _ => None,
        }
    }

    /// `86%`, `2d 4h`, `17.67 h`, or a dash for null.
    pub fn show(&self, value: &Value<'_>, zone: &Zone) -> String {
        match (self, value, value.as_number()) {
            (Self::Share, Value::Decimal(_), Some(share)) => {
                // Short of all is never rounded to all, nor some to none.
                let is_near_an_end = (share > 0.0 && share < 0.01) || (share > 0.99 && share < 1.0);
                if is_near_an_end {
                    format!("{}%", Value::from((share * 100.0).min(99.99)).readable(zone))
                } else {
                    format!("{:.0}%", share * 100.0)
                }
            }
            (Self::Span, _, Some(seconds)) => readable_span(seconds),
            (Self::Amount, Value::Integer(-999_999_999_999_999..=999_999_999_999_999), Some(number)) => {
                Value::from(number).readable(zone)
            }
            (Self::Unit(unit), _, Some(_)) => format!("{} {unit}", Self::Amount.show(value, zone)),
            _ => value.readable(zone),
        }
    }

    /// Like [`show`](Self::show), which JSON repeats, but for the eye: both places of cents, and one digit of a tiny share.
    pub(crate) fn show_neatly(&self, value: &Value<'_>, zone: &Zone) -> String {
        let text = self.show(value, zone);
        match (self, value, value.as_number()) {
            (Self::Share, Value::Decimal(_), Some(share)) if share > 0.0 && share < 1.0 && text.contains('.') => {
                let places = (-(share.min(1.0 - share) * 100.0).log10().floor()).clamp(1.0, 6.0) as usize;
                let least = 10_f64.powi(-(places as i32));
                format!("{:.places$}%", (share * 100.0).clamp(least, 100.0 - least))
            }
            (Self::Plain | Self::Amount, Value::Decimal(_), Some(number))
                if number.abs() >= 1000.0 && text.rsplit_once('.').is_some_and(|(_, cents)| cents.len() == 1) =>
            {
                text + "0"
            }
            _ => text,
        }
    }

    /// Like [`show`](Self::show), for a figure of a [`Summary`].
    pub(crate) fn show_figure(&self, figure: Option<f64>) -> String {
        self.show_neatly(&figure.into(), &Zone::UTC)
    }
}

/// One metric over the hits of a search, and over its whole correlation.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MetricLevels {
    /// The set or bridge.
    pub correlation: String,
    /// The metric.
    pub name: String,
    /// How to show its figures.
    #[serde(skip)]
    pub scale: Scale,
    /// Whether every instance has this metric without the model declaring it.
    #[serde(skip)]
    pub is_built_in: bool,
    /// Which figure of the two summaries to show first.
    #[serde(skip)]
    pub headline: Headline,
    /// Whether the model asks for its tile to be always on show.
    #[serde(skip)]
    pub is_pinned: bool,
    /// Outside this, the headline figure is a warning.
    #[serde(skip)]
    pub threshold: Threshold,
    /// Over every hit, not just a page.
    pub result: Summary,
    /// Over every instance.
    pub overall: Summary,
}

impl MetricLevels {
    /// The headline figure of the result and of the whole correlation, as they should be shown.
    pub(crate) fn readable_headlines(&self) -> [String; 2] {
        [self.result, self.overall].map(|summary| self.show_headline(self.headline_of(summary)))
    }

    /// For the result and for the whole correlation: how the headline figure is past the threshold, such as `above 4 h`.
    pub(crate) fn breaches(&self) -> [Option<String>; 2] {
        [self.result, self.overall].map(|summary| {
            self.threshold
                .breach(self.headline_of(summary)?)
                .map(|(side, limit)| format!("{side} {}", self.show_headline(Some(limit))))
        })
    }

    fn headline_of(&self, summary: Summary) -> Option<f64> {
        match self.headline {
            Headline::Avg => summary.avg,
            Headline::Min => summary.min,
            Headline::Max => summary.max,
            Headline::Sum => summary.sum,
        }
    }

    fn show_headline(&self, figure: Option<f64>) -> String {
        let is_count = self.headline == Headline::Sum && self.scale == Scale::Share;
        if is_count { &Scale::Amount } else { &self.scale }.show_figure(figure)
    }

    /// `mean`, `minimum`, `maximum` or `sum`.
    pub(crate) fn headline_name(&self) -> &'static str {
        Headline::ALL[self.headline as usize].2
    }

    /// `result` is `None` where the hits are all instances.
    pub(crate) fn of(snapshot: &Snapshot, correlation: usize, metric: usize, result: Option<Summary>) -> Self {
        let (spec, overall) = (snapshot.spec(correlation), snapshot.overall(correlation, metric));
        let declared = metric.checked_sub(BUILT_IN_METRICS.len()).map(|declared| &spec.metrics[declared]);
        Self {
            correlation: spec.name.clone(),
            name: spec.metric_names().swap_remove(metric),
            scale: Scale::of(snapshot, correlation, metric),
            is_built_in: declared.is_none(),
            headline: declared.map(|declared| declared.headline).unwrap_or_default(),
            is_pinned: declared.is_some_and(|declared| declared.is_pinned),
            threshold: declared.map(|declared| declared.threshold).unwrap_or_default(),
            result: result.unwrap_or(overall),
            overall,
        }
    }
}

/// The figures of some metrics.
struct MetricFigures<'a> {
    snapshot: &'a Snapshot,
    correlation: usize,
    metrics: &'a [usize],
}

impl Collector for MetricFigures<'_> {
    type Fruit = Vec<Statistics>;

    fn collect(&self, hits: &[u32]) -> Self::Fruit {
        self.metrics
            .iter()
            .map(|&metric| self.snapshot.metric_cursor(self.correlation, metric).statistics(hits))
            .collect()
    }

    fn merge(&self, all: &mut Self::Fruit, later: Self::Fruit) {
        all.iter_mut().zip(&later).for_each(|(all, later)| all.merge(later));
    }
}

/// For each correlation that was searched: its declared metrics, then its built-in ones that are numbers.
///
/// Where there are more than `most_hits`, but not all instances, the result level is left without figures.
pub(crate) fn metric_levels(
    snapshot: &Snapshot,
    outcome: &Outcome,
    most_hits: usize,
    progress: &Progress,
) -> Result<Vec<MetricLevels>> {
    let is_telling =
        |name: &str| name == "events" || name == "duration" || (name == "elapsed" && snapshot.store.has_end_times());
    let of_hits = |hits: &Hits| {
        let Unit::Instance(correlation) = hits.unit else { return Ok(Vec::new()) };
        let names = snapshot.spec(correlation).metric_names();
        let built_in = (0..BUILT_IN_METRICS.len()).rev().filter(|&metric| is_telling(&names[metric]));
        let metrics = &Vec::from_iter((BUILT_IN_METRICS.len()..names.len()).chain(built_in));
        let figures = match hits.count as u64 == snapshot.overall(correlation, 0).count {
            true => Vec::new(),
            false if hits.count > most_hits => vec![Statistics::default(); metrics.len()],
            false => hits.collect(&MetricFigures { snapshot, correlation, metrics }, progress)?,
        };
        let levels = |(index, &metric)| {
            MetricLevels::of(snapshot, correlation, metric, <[_]>::get(&figures, index).map(Statistics::summary))
        };
        Ok(metrics.iter().enumerate().map(levels).collect())
    };
    Ok(outcome.hits.iter().par_map(of_hits).collect::<Result<Vec<_>>>()?.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cents_line_up_and_a_share_is_never_rounded_to_none_or_all() {
        let amounts = [164_357.1, 2000.0, 2.5].map(|own| Scale::Amount.show_figure(Some(own)));
        assert_eq!(amounts, ["164,357.10", "2,000", "2.5"]);
        let shares = [0.004_07, 0.000_125, 0.9963, 0.5, 1.0].map(|own| Scale::Share.show_figure(Some(own)));
        assert_eq!(shares, ["0.4%", "0.01%", "99.6%", "50%", "100%"]);
    }
}
