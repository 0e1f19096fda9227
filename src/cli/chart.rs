//! `eventcloud chart`.

use anyhow::Result;
use serde_json::json;

use super::filters::{Filters, Selection};
use super::output::{Output, tell};
use crate::{ChartKind, ChartRequest, Question};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("kind"))]
pub(super) struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// The metric, or any expression that gives a number. Alone, it is drawn as a histogram
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    metric: String,
    /// Draw its mean over time
    #[arg(long, group = "kind")]
    over_time: bool,
    /// Draw its mean for each value of this expression
    #[arg(long, value_name = "EXPR", group = "kind")]
    bars: Option<String>,
    /// Draw its quartiles and extremes for each value of this expression
    #[arg(long, value_name = "EXPR", group = "kind")]
    boxes: Option<String>,
    /// Draw it against this other metric
    #[arg(long, value_name = "EXPR", group = "kind")]
    against: Option<String>,
    /// A .png or .svg file
    #[arg(short, long, value_name = "FILE", required_unless_present = "add_to")]
    output: Option<std::path::PathBuf>,
    #[command(flatten)]
    add_to: super::add_to::AddTo,
    #[command(flatten)]
    filters: Filters,
}

pub(super) fn chart(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let Arguments { selection, metric, over_time, bars, boxes, against, output, add_to, filters } = arguments;
    let kinds = [
        over_time.then_some(ChartKind::Trend),
        bars.clone().map(ChartKind::Bars),
        boxes.clone().map(ChartKind::Boxes),
        against.clone().map(ChartKind::Scatter),
    ];
    let ((archive, search, correlation), kind) =
        (selection.open(filters)?, kinds.into_iter().flatten().next().unwrap_or_default());
    let request = ChartRequest { correlation: correlation.clone(), metric: metric.clone(), kind: kind.clone() };
    let chart = super::find(&archive, &search)?.chart(&request)?;
    anyhow::ensure!(
        !chart.marks.is_empty(),
        "no hit has a number for `{metric}`, so there is nothing to draw. Widen the search"
    );
    chart.caveats.iter().for_each(|caveat| tell("note", caveat));
    add_to.add(&archive, &search, correlation.as_deref(), Question::Chart { metric: metric.clone(), kind })?;
    let Some(output) = output else {
        return if out.is_json { out.json(&json!({"title": chart.title, "added_to": add_to.add_to})) } else { Ok(()) };
    };
    chart.save(output)?;
    if out.is_json {
        return out.json(&json!({"file": output.display().to_string(), "title": chart.title, "hits": chart.marks.iter().map(|mark| mark.hits).sum::<u64>()}));
    }
    out.line(&format!("Drew {} in {}. {}", chart.title, output.display(), chart.note))
}
