//! The overview of a process: how long cases take, how they run, and where they wait.

use super::{Overview, OverviewFigure, RANKED_ROWS, RankedRow, Ranking, count_figure, period_figure, share_text};
use crate::archive::{ProcessQuestion, Question, Results};
use crate::chart::ChartKind;
use crate::error::Result;
use crate::event::{Value, readable_span};
use crate::expr::STEP_SEPARATOR;
use crate::process::{Flow, ProcessSummary, ProcessTableKind, ProcessTableRequest, Variant};
use crate::progress::Progress;
use crate::report::Scale;
use crate::search::{Refinement, Sort, Test};
use crate::wording::{capitalised, counted, first_few, grouped};

pub(super) fn overview(results: &Results, correlation: &str, progress: &Progress) -> Result<Overview> {
    let summary = results.process_summary(correlation, progress)?;
    let mut figures = vec![count_figure(results, Some(correlation))?];
    figures.extend(summary.period.map(|period| period_figure(results, period)));
    let durations = duration_figures(results, &summary);
    let has_durations = !durations.is_empty() && summary.cases > 1;
    figures.extend(durations.into_iter().filter(|_| has_durations));
    let ProcessSummary { cases, backlog, flow, .. } = summary;
    if backlog.has_clear_ends && cases > 1 {
        let open = backlog.open.len() as u64;
        let figure = OverviewFigure::new(
            "still open",
            grouped(open),
            share_text(open, cases),
            table(ProcessTableKind::Open, None),
        );
        figures.push(figure.meaning(backlog.definition()));
    }
    let has_steps = !flow.edges.is_empty();
    let rankings = if has_steps { vec![waits(&flow), variants(&flow)] } else { vec![variants(&flow)] };
    Ok(Overview { figures, rankings, flow: has_steps.then_some(flow), has_durations })
}

fn table(kind: ProcessTableKind, largest: Option<&str>) -> Question {
    let sort = largest.map(|name| Sort { name: name.into(), descending: true });
    Question::Process(ProcessQuestion::Table(ProcessTableRequest { kind, sort, ..ProcessTableRequest::default() }))
}

fn duration_figures(results: &Results, summary: &ProcessSummary) -> Vec<OverviewFigure> {
    let Some(spread) = summary.duration.filter(|spread| spread.ninetieth > 0.0) else { return Vec::new() };
    let metric = if results.snapshot.store.has_end_times() { "elapsed" } else { "duration" };
    let [lower, median, upper, high] =
        [spread.lower_quartile, spread.median, spread.upper_quartile, spread.ninetieth].map(readable_span);
    let histogram = Question::Chart { metric: metric.into(), kind: ChartKind::Histogram };
    let slowest =
        Refinement::new(format!("{high} or longer"), Test::Where(format!("seconds({metric}) >= {}", spread.ninetieth)));
    vec![
        OverviewFigure::new("median duration", median, format!("half take {lower} to {upper}"), histogram)
            .meaning(format!("A quarter take less than {lower}, and a quarter more than {upper}")),
        OverviewFigure::new("slowest tenth", high.clone(), "or longer".into(), Question::List)
            .meaning(format!("One in ten takes {high} or longer"))
            .keeping(slowest),
    ]
}

fn waits(flow: &Flow) -> Ranking {
    let (span, whole) = (|seconds: Option<f64>| seconds.map_or(Value::Null, Value::Span), flow.total_wait());
    let rows = flow.costliest_waits().into_iter().take(RANKED_ROWS).map(|edge| &flow.edges[edge]).map(|edge| {
        let share = edge.wait_total_seconds.unwrap_or(0.0) / whole.max(f64::MIN_POSITIVE);
        let cells = vec![span(edge.wait_mean_seconds), share.into()];
        RankedRow::new(&flow.edge_name(edge), cells, share, flow.hits_through(&[edge.from, edge.to]))
    });
    Ranking {
        title: "Longest waits",
        noun: "Path",
        columns: vec![("Mean".into(), Scale::Span), ("Of all waiting".into(), Scale::Share)],
        rows: rows.collect(),
        opens: table(ProcessTableKind::Paths, Some("Total wait")),
    }
}

fn variants(flow: &Flow) -> Ranking {
    let mut labels = Vec::new();
    let rows = flow.variants.iter().take(RANKED_ROWS).map(|variant| {
        let share = variant.count as f64 / flow.instances.max(1) as f64;
        let cells = vec![(variant.count as i64).into(), variant.elapsed.median.map_or(Value::Null, Value::Span)];
        let row = RankedRow::new(
            &Vec::from_iter(flow.names(variant)).join(STEP_SEPARATOR),
            cells,
            share,
            flow.hits_of_variant(variant),
        );
        let label = difference(flow, variant, &flow.variants[0]);
        let is_repeated = label.is_some() && labels.contains(&label);
        labels.push(label.clone());
        let label = label.map(|label| if is_repeated { label + ", in another order" } else { label });
        RankedRow { name: label.unwrap_or(row.name), ..row }
    });
    Ranking {
        title: "Commonest variants",
        noun: "Steps",
        columns: vec![(capitalised(&flow.noun.many), Scale::Amount), ("Median".into(), Scale::Span)],
        rows: rows.collect(),
        opens: table(ProcessTableKind::Variants, None),
    }
}

/// Variants begin alike, so a row that is cut short would not tell them apart. `None` where the steps say it better.
fn difference(flow: &Flow, variant: &Variant, usual: &Variant) -> Option<String> {
    const FEW: usize = 3;
    if variant.steps.len() <= FEW || variant.steps == usual.steps {
        return None;
    }
    if usual.steps.starts_with(&variant.steps) {
        return Some(format!("As the first, but stops after {}", flow.names(variant).last()?));
    }
    let times = |variant: &Variant, node: usize| variant.steps.iter().filter(|step| **step as usize == node).count();
    let changes =
        flow.nodes.iter().enumerate().filter_map(|(node, step)| match (times(variant, node), times(usual, node)) {
            (own, other) if own == other => None,
            (0, _) => Some(format!("without {}", step.name)),
            (1, 0) => Some(format!("with {}", step.name)),
            (own, _) => Some(format!("{} {}", step.name, counted(own as u64, "time"))),
        });
    let changes = Vec::from_iter(changes);
    Some(format!(
        "As the first, but {}",
        if changes.is_empty() { "in another order".into() } else { first_few(&changes, FEW) }
    ))
}
