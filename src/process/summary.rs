//! A process at a glance, and the figures that can be had without a formula.

use std::sync::Arc;

use super::{Backlog, Flow};
use crate::bits::every_nth;
use crate::error::Result;
use crate::event::{Time, Zone};
use crate::expr::{percentile, quote_name};
use crate::index::Snapshot;
use crate::progress::Progress;
use crate::search::{Hits, StepRule};

/// What an overview tells of the cases that a search has found.
pub(crate) struct ProcessSummary {
    pub cases: u64,
    /// From the first start to the latest end.
    pub period: Option<[Time; 2]>,
    pub duration: Option<Spread>,
    pub backlog: Backlog,
    /// By the usual steps. Its variants are the commonest first, and `costliest_waits` ranks its paths.
    pub flow: Arc<Flow>,
}

/// Percentiles of the seconds from a case's start to its latest end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spread {
    pub tenth: f64,
    pub lower_quartile: f64,
    pub median: f64,
    pub upper_quartile: f64,
    pub ninetieth: f64,
}

impl ProcessSummary {
    pub fn of(snapshot: &Snapshot, correlation: usize, hits: &Hits, zone: &Zone, progress: &Progress) -> Result<Self> {
        let (rule, membership) = (StepRule::usual(), snapshot.membership(correlation));
        let (flow, backlog) = rayon::join(
            || Flow::of(snapshot, correlation, hits.iter(), &rule, progress),
            || Backlog::of(snapshot, correlation, hits.iter(), (&rule, &[]), zone, progress),
        );
        let span = |number| {
            Some([membership.start(number).get()?, membership.end(number).latest(membership.finish(number)).get()?])
        };
        let mut seconds: Vec<f64> = hits.iter().filter_map(span).map(|[start, end]| end.seconds_since(start)).collect();
        let mut at = |percent| percentile(&mut seconds, percent);
        let mut spread = || {
            Some(Spread {
                tenth: at(10.0)?,
                lower_quartile: at(25.0)?,
                median: at(50.0)?,
                upper_quartile: at(75.0)?,
                ninetieth: at(90.0)?,
            })
        };
        Ok(Self {
            cases: hits.count as u64,
            period: hits.iter().filter_map(span).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]),
            duration: spread(),
            backlog: backlog?,
            flow: flow?.into(),
        })
    }
}

/// A figure of a case that a menu can offer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ReadyFigure {
    pub name: String,
    pub expression: String,
    /// False for one that suits grouping and not averaging.
    pub is_number: bool,
}

const MOST_READY_WAITS: usize = 5;

/// Enough to tell the costliest waits, and few enough to read unasked.
const SAMPLED_CASES: usize = 2000;

/// Those that say something about the cases of a correlation.
pub(crate) fn ready_figures(snapshot: &Snapshot, correlation: usize, progress: &Progress) -> Result<Vec<ReadyFigure>> {
    let membership = snapshot.membership(correlation);
    let (all, step) = (membership.everything(), membership.totals().instances.div_ceil(SAMPLED_CASES).max(1));
    let flow = Flow::of(snapshot, correlation, every_nth(&all, step), &StepRule::usual(), progress)?;
    let figure = |name: &str, expression: &str| ReadyFigure {
        name: name.into(),
        expression: expression.into(),
        is_number: true,
    };
    let store = &snapshot.store;
    let mut figures = Vec::new();
    if flow.has_work() {
        figures.extend([figure("Time at work", "work_time()"), figure("Time waiting", "wait_time()")]);
    }
    for calendar in &store.catalog.calendars {
        let end = if store.has_end_times() { "start + elapsed" } else { "end" };
        let expression = format!("business(start, {end}, \"{}\")", calendar.name.replace('"', "\"\""));
        figures.push(figure(&format!("Duration in {}", calendar.name), &expression));
    }
    figures.push(figure("Repeated steps", "rework()"));
    for edge in flow.costliest_waits().into_iter().take(MOST_READY_WAITS).map(|edge| &flow.edges[edge]) {
        let [from, to] = [edge.from, edge.to].map(|node| flow.nodes[node].name.as_str());
        let expression = format!("wait({}, {})", quote_name(from), quote_name(to));
        figures.push(figure(&format!("Wait from {from} to {to}"), &expression));
    }
    figures.push(ReadyFigure { is_number: false, ..figure("Variant", "variant()") });
    Ok(figures)
}
