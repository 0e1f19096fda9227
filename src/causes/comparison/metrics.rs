//! One figure on two sides: its means, their difference with an interval, and its distributions.

use fixedbitset::FixedBitSet;
use serde::Serialize;

use crate::causes::mining::{Counts, FEWEST_CASES};
use crate::causes::study::Study;
use crate::chart::round_step;
use crate::error::Result;
use crate::event::Value;
use crate::expr::{percentile, quote_name};
use crate::parallel::ParMap;
use crate::process::ready_figures;
use crate::report::Scale;
use crate::search::HitValues;
use crate::sorting::Arrange;

const BINS: f64 = 20.0;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct MetricDifference {
    pub name: String,
    #[serde(skip)]
    pub scale: Scale,
    pub sides: [Distribution; 2],
    /// The mean of the first side minus that of the second.
    pub difference: Option<f64>,
    /// Holds the true difference 95 times in 100. `None` where a side has too few values.
    pub interval: Option<[f64; 2]>,
    /// The bounds of the bins. The last bin also holds the few values beyond it, and the first those before it.
    pub bounds: Vec<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Distribution {
    /// Of the cases that have a value.
    pub count: u64,
    pub mean: Option<f64>,
    pub median: Option<f64>,
    /// For each bin, its share of those cases.
    pub shares: Vec<f64>,
    #[serde(skip)]
    variance_of_mean: f64,
}

/// Of the metrics and the ready figures that vary.
pub(super) fn differences(
    study: &Study<'_>,
    correlation: usize,
    sides: [&FixedBitSet; 2],
) -> Result<Vec<MetricDifference>> {
    let (snapshot, cases) = (study.snapshot, sides.map(|side| Vec::from_iter(side.ones().map(|case| case as u32))));
    let repetition = if snapshot.store.has_end_times() { "duration" } else { "elapsed" };
    let metrics = study.unit.metric_names(snapshot).into_iter().filter(|name| name != repetition);
    let mut figures = Vec::from_iter(metrics.map(|name| (quote_name(&name).into_owned(), name)));
    figures.extend(
        ready_figures(snapshot, correlation, study.progress)?
            .into_iter()
            .filter(|own| own.is_number)
            .map(|own| (own.expression, own.name)),
    );
    let difference = |(expression, name): (String, String)| {
        study.progress.check()?;
        let bound = HitValues::lenient(snapshot, study.unit, &expression)?;
        let read = |value: Value<'_>| {
            Some((value.as_number().filter(|own| own.is_finite())?, matches!(value, Value::Span(_))))
        };
        let values = [bound.map(&cases[0], study.zone, read)?, bound.map(&cases[1], study.zone, read)?];
        let is_span = values.iter().flatten().flatten().next().is_some_and(|(_, is_span)| *is_span);
        let of_metric = study.unit.metric_names(snapshot).iter().position(|own| *own == name);
        let scale = match of_metric {
            Some(metric) => Scale::of(snapshot, correlation, metric),
            _ if is_span => Scale::Span,
            _ => Scale::Amount,
        };
        Ok(MetricDifference::new(
            name,
            scale,
            values.map(|side| side.into_iter().flatten().map(|(number, _)| number).collect()),
        ))
    };
    let found: Vec<Option<MetricDifference>> = figures.into_iter().par_map(difference).collect::<Result<_>>()?;
    let mut found = Vec::from_iter(found.into_iter().flatten());
    found.arrange_by_key(|metric| !metric.is_clear());
    Ok(found)
}

impl MetricDifference {
    pub const HEADINGS: [&str; 7] =
        ["Figure", "Mean of A", "Mean of B", "Difference", "95% interval", "Median of A", "Median of B"];

    /// `None` if all values are equal.
    fn new(name: String, scale: Scale, values: [Vec<f64>; 2]) -> Option<Self> {
        let bounds = bounds(&mut values.concat(), &scale)?;
        let sides = values.map(|side| Distribution::new(side, &bounds));
        let difference = sides[0].mean.zip(sides[1].mean).map(|(a, b)| a - b);
        let interval =
            difference.filter(|_| sides.iter().all(|side| side.count >= FEWEST_CASES as u64)).map(|difference| {
                if scale == Scale::Share { interval_of_shares(&sides) } else { interval_of_means(difference, &sides) }
            });
        Some(Self { name, scale, sides, difference, interval, bounds })
    }

    /// Whether its interval leaves out zero.
    pub fn is_clear(&self) -> bool {
        self.interval.is_some_and(|[low, high]| low > 0.0 || high < 0.0)
    }

    pub fn unit(&self) -> Option<&str> {
        match &self.scale {
            Scale::Span => Some("seconds"),
            Scale::Share => Some("share"),
            Scale::Unit(unit) => Some(unit),
            _ => None,
        }
    }

    /// Under [`HEADINGS`](Self::HEADINGS).
    pub fn cells(&self) -> [String; 7] {
        let [a, b] = self.sides.each_ref().map(|side| self.scale.show_figure(side.mean));
        let medians = self.sides.each_ref().map(|side| side.median.filter(|_| self.scale != Scale::Share));
        let [median_a, median_b] = medians.map(|median| self.scale.show_figure(median));
        let difference = self.difference.map_or("–".into(), |own| signed(own, &self.scale));
        let interval =
            self.interval.map_or("too few".into(), |ends| ends.map(|end| signed(end, &self.scale)).join(" to "));
        [self.name.clone(), a, b, difference, interval, median_a, median_b]
    }

    /// `2d to under 3d`. The outer bins also hold what lies beyond them.
    pub fn bin_label(&self, bin: usize) -> String {
        let [from, to] = [bin, bin + 1].map(|bound| self.scale.show_figure(Some(self.bounds[bound])));
        match bin {
            _ if self.scale == Scale::Share => (bin > 0).to_string(),
            0 => format!("Under {to}"),
            _ if bin + 2 == self.bounds.len() => format!("{from} or more"),
            _ => format!("{from} to under {to}"),
        }
    }

    /// What the first and the last bin stand for.
    pub fn axis_labels(&self) -> [String; 2] {
        match self.scale {
            Scale::Share => ["false", "true"].map(str::to_owned),
            _ => [self.bounds.first(), self.bounds.last()].map(|bound| self.scale.show_figure(bound.copied())),
        }
    }
}

/// A difference. One of shares is in percentage points.
pub(super) fn signed(difference: f64, scale: &Scale) -> String {
    let size = match scale {
        Scale::Share if difference.abs() < 0.0995 => format!("{:.1} pp", difference.abs() * 100.0),
        Scale::Share => format!("{:.0} pp", difference.abs() * 100.0),
        _ => scale.show_figure(Some(difference.abs())),
    };
    let sign = if difference < 0.0 {
        "−"
    } else if difference > 0.0 {
        "+"
    } else {
        ""
    };
    format!("{sign}{size}")
}

/// Round, and over all but the farthest values.
fn bounds(values: &mut [f64], scale: &Scale) -> Option<Vec<f64>> {
    let mut range = |percent: f64| {
        Some([percentile(values, percent)?, percentile(values, 100.0 - percent)?]).filter(|[low, high]| low < high)
    };
    let [low, high] = range(2.0).or_else(|| range(0.0))?;
    let are_whole = *scale != Scale::Span && values.iter().all(|value| value.fract() == 0.0);
    let step = round_step((high - low) / BINS, *scale == Scale::Span);
    let step = if are_whole { step.ceil() } else { step };
    let [first, last] = [low, high].map(|end| (end / step).floor());
    Some((0..=(last - first).clamp(0.0, 2.0 * BINS) as u32 + 1).map(|bin| (first + f64::from(bin)) * step).collect())
}

impl Distribution {
    fn new(mut values: Vec<f64>, bounds: &[f64]) -> Self {
        let (count, inner) = (values.len() as f64, &bounds[1..bounds.len() - 1]);
        let mean = values.iter().sum::<f64>() / count;
        let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
        let mut counts = vec![0.0; inner.len() + 1];
        values.iter().for_each(|value| counts[inner.partition_point(|bound| bound <= value)] += 1.0);
        Self {
            count: values.len() as u64,
            mean: (count > 0.0).then_some(mean),
            median: percentile(&mut values, 50.0),
            shares: counts.into_iter().map(|own: f64| own / count.max(1.0)).collect(),
            variance_of_mean: variance / count,
        }
    }
}

fn interval_of_shares(sides: &[Distribution; 2]) -> [f64; 2] {
    let [[rows, hits], [other_rows, other_hits]] = sides
        .each_ref()
        .map(|side| [side.count as usize, (side.mean.unwrap_or(0.0) * side.count as f64).round() as usize]);
    Counts { rows, hits, all_rows: rows + other_rows, all_hits: hits + other_hits }.rate_difference()
}

/// Welch's, with Student's quantile from its series in the degrees of freedom, of which there are at least four.
fn interval_of_means(difference: f64, sides: &[Distribution; 2]) -> [f64; 2] {
    const SERIES: [f64; 5] = [1.959_964, 2.372_271, 2.822_499, 2.555_850, 1.589_534];
    let variance = sides[0].variance_of_mean + sides[1].variance_of_mean;
    let weight = |side: &Distribution| (side.variance_of_mean / variance).powi(2) / (side.count - 1) as f64;
    let inverse_freedom = if variance > 0.0 { weight(&sides[0]) + weight(&sides[1]) } else { 0.0 };
    let margin = SERIES.iter().rfold(0.0, |sum, term| sum * inverse_freedom + term) * variance.sqrt();
    [difference - margin, difference + margin]
}
