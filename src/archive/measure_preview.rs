//! What a metric or an alert would give on the hits of a search, before it is saved.

use super::Results;
use crate::chart::{Chart, ChartKind, ChartRequest};
use crate::error::Result;
use crate::event::{Value, Zone};
use crate::model::{AlertInfo, MetricInfo};
use crate::report::{Scale, Subject, TableRequest};

const EXAMPLES: usize = 5;

/// An expression tried on the hits in one correlation. A name that the archive lacks is an error here.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MeasurePreview {
    /// The outcome in a sentence.
    pub summary: String,
    /// The first hits, each with its value.
    pub examples: Vec<(String, String)>,
    /// How the values are spread, if they are numbers.
    pub histogram: Option<Chart>,
}

impl Results {
    /// Tries a metric on the hits in its correlation.
    pub(crate) fn preview_metric(&self, metric: &MetricInfo) -> Result<MeasurePreview> {
        let examples =
            self.examples(&metric.correlation, &metric.value, metric.unit.clone().map_or(Scale::Amount, Scale::Unit))?;
        let request = ChartRequest {
            correlation: Some(metric.correlation.clone()),
            metric: metric.value.clone(),
            kind: ChartKind::Histogram,
        };
        let histogram = self.chart(&request).ok().filter(|chart| !chart.marks.is_empty());
        let with_value = self.count_where(&metric.correlation, &format!("not missing({})", metric.value))?;
        Ok(MeasurePreview { summary: format!("{with_value} have a value"), examples, histogram })
    }

    /// Tries an alert on the hits in its correlation.
    pub(crate) fn preview_alert(&self, alert: &AlertInfo) -> Result<MeasurePreview> {
        if alert.overall {
            let holds = crate::expr::truth(&self.measure(&alert.correlation, &alert.when)?) == Some(true);
            let hits = self.counted_in(&alert.correlation);
            return Ok(MeasurePreview {
                summary: format!("Over {hits} it would {}be raised", if holds { "" } else { "not " }),
                ..MeasurePreview::default()
            });
        }
        let examples = self.examples(&alert.correlation, &alert.when, Scale::Plain)?;
        Ok(MeasurePreview {
            summary: format!("It would be raised for {}", self.count_where(&alert.correlation, &alert.when)?),
            examples,
            histogram: None,
        })
    }

    fn examples(&self, correlation: &str, expression: &str, scale: Scale) -> Result<Vec<(String, String)>> {
        let table = self.table(&TableRequest {
            correlation: Some(correlation.into()),
            columns: vec![expression.into()],
            ..TableRequest::default()
        })?;
        let example = |(row, cells): (usize, Vec<Value<'_>>)| {
            let title =
                table.subject_at(row).map_or(Ok(String::new()), |subject: Subject| subject.title(&self.snapshot))?;
            Ok((
                title,
                if cells[0].as_time().is_some() { &Scale::Plain } else { &scale }.show(&cells[0], &self.search.zone),
            ))
        };
        table.rows(0..EXAMPLES)?.into_iter().enumerate().map(example).collect()
    }

    fn measure(&self, correlation: &str, measure: &str) -> Result<Value<'static>> {
        let table = self.table(&TableRequest {
            correlation: Some(correlation.into()),
            measures: vec![measure.into()],
            ..TableRequest::default()
        })?;
        Ok(table.rows(0..1)?.remove(0).remove(0))
    }

    fn counted_in(&self, correlation: &str) -> String {
        self.snapshot.model().noun(Some(correlation)).counted(self.total_in(correlation) as u64)
    }

    /// `12 of 21 orders`.
    fn count_where(&self, correlation: &str, condition: &str) -> Result<String> {
        let count = Scale::Amount.show(&self.measure(correlation, &format!("count(where {condition})"))?, &Zone::UTC);
        Ok(format!("{count} of {}", self.counted_in(correlation)))
    }
}
