//! The overview of single events: for a log, what went wrong and where.

use std::cmp::Reverse;

use super::{Overview, OverviewFigure, RANKED_ROWS, RankedRow, Ranking, count_figure, period_figure, share_text};
use crate::archive::{PatternQuestion, Question, Results};
use crate::error::Result;
use crate::event::{BuiltIn, Position, Severity, Time};
use crate::progress::Progress;
use crate::report::{Scale, TableRequest};
use crate::search::{Collector, Refinement, Test, add_counts};
use crate::sorting::Arrange;
use crate::store::Store;
use crate::wording::grouped;

// The classes of severity.
const ERRORS: usize = 0;
const WARNINGS: usize = 1;
const OTHERS: usize = 2;

/// What one pass over the events tells.
struct Counts {
    events: u64,
    period: Option<[Time; 2]>,
    warnings: u64,
    /// For each source: its events, and the errors among them.
    sources: Vec<[u64; 2]>,
    types: Vec<u64>,
    /// For each pattern, its events in each class of severity.
    patterns: Vec<[u64; 3]>,
}

struct Counter<'a>(&'a Store);

impl Collector for Counter<'_> {
    type Fruit = Counts;

    fn collect(&self, events: &[Position]) -> Counts {
        let store = self.0;
        let (sources, types) = (vec![[0; 2]; store.source_names().len()], vec![0; store.catalog.types.len()]);
        let patterns = vec![[0; 3]; store.pattern_names().len()];
        let mut counts = Counts { events: events.len() as u64, period: None, warnings: 0, sources, types, patterns };
        let [mut severities, mut sources, mut patterns] =
            [BuiltIn::Severity, BuiltIn::Source, BuiltIn::Pattern].map(|field| store.built_in_reader(field));
        let (mut types, mut times) = (store.types.cursor(), store.times.cursor());
        for &event in events {
            let class = match severities.at(event).map(|number| Severity::ALL[number as usize]) {
                Some(Severity::Error | Severity::Fatal) => ERRORS,
                Some(Severity::Warning) => WARNINGS,
                _ => OTHERS,
            };
            let source = &mut counts.sources[sources.at(event).unwrap_or_default() as usize];
            *source = [source[0] + 1, source[1] + u64::from(class == ERRORS)];
            counts.warnings += u64::from(class == WARNINGS);
            counts.types[types.at(event as usize) as usize] += 1;
            if let Some(pattern) = patterns.at(event) {
                counts.patterns[pattern as usize][class] += 1;
            }
            counts.widen(times.at(event as usize).get().map(|time| [time; 2]));
        }
        counts
    }

    fn merge(&self, all: &mut Counts, later: Counts) {
        (all.events, all.warnings) = (all.events + later.events, all.warnings + later.warnings);
        add_counts(all.sources.as_flattened_mut(), later.sources.as_flattened());
        add_counts(&mut all.types, &later.types);
        add_counts(all.patterns.as_flattened_mut(), later.patterns.as_flattened());
        all.widen(later.period);
    }
}

impl Counts {
    fn widen(&mut self, period: Option<[Time; 2]>) {
        self.period = self.period.into_iter().chain(period).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    }

    fn errors(&self) -> u64 {
        self.sources.iter().map(|[_, errors]| errors).sum()
    }
}

pub(super) fn overview(results: &Results, progress: &Progress) -> Result<Overview> {
    let store = &results.snapshot.store;
    let counts = results.hits_in(None)?.collect(&Counter(store), progress)?;
    let mut figures = vec![count_figure(results, None)?];
    figures.extend(counts.period.map(|period| period_figure(results, period)));
    let has_levels = store.severity_counts().iter().any(|count| *count > 0);
    if has_levels {
        for (label, count, class) in [("Errors", counts.errors(), ERRORS), ("Warnings", counts.warnings, WARNINGS)] {
            let figure = OverviewFigure::new(label, grouped(count), share_text(count, counts.events), Question::List);
            let figure = figure.keeping(class_refinement(results, class));
            figures.push(OverviewFigure { is_alarming: label == "Errors" && count > 0, ..figure });
        }
    }
    let mut rankings = Vec::new();
    if store.is_log() {
        let kinds = counts.patterns.iter().filter(|own| **own != [0; 3]).count();
        let detail = if kinds == 1 { "kind of message" } else { "kinds of message" };
        figures.push(OverviewFigure::new("patterns", grouped(kinds as u64), detail.into(), all_patterns()));
        rankings.push(messages(results, "Errors and warnings", &counts.patterns, &[ERRORS, WARNINGS]));
        rankings.push(messages(results, "Commonest other messages", &counts.patterns, &[OTHERS]));
    } else {
        let types = store.catalog.types.iter().zip(&counts.types).map(|(name, count)| (name, [*count, 0]));
        rankings.push(values("Commonest types", "Type", "type", types.collect(), false));
    }
    let sources = store.source_names().iter().zip(counts.sources).collect();
    rankings.insert(1, values("Sources", "Source", store.catalog.name_of(BuiltIn::Source), sources, has_levels));
    Ok(Overview { figures, rankings, flow: None, has_durations: false })
}

fn class_refinement(results: &Results, class: usize) -> Refinement {
    let field = results.snapshot.store.catalog.name_of(BuiltIn::Severity);
    let keeping = |label: &str, test: &str| Refinement::new(label.into(), Test::Where(format!("{field} {test}")));
    match class {
        ERRORS => keeping("Errors", ">= \"error\""),
        WARNINGS => keeping("Warnings", "= \"warning\""),
        _ => keeping("errors and warnings", ">= \"warning\"").negated(),
    }
}

fn all_patterns() -> Question {
    Question::Patterns(PatternQuestion { against: None })
}

/// One pattern may be of several classes, as a request is whose status varies. A row counts only the lines of its class.
fn messages(results: &Results, title: &'static str, patterns: &[[u64; 3]], classes: &[usize]) -> Ranking {
    let store = &results.snapshot.store;
    let of_class =
        |&class: &usize| (0..).zip(patterns).map(move |(pattern, own)| (class, Reverse(own[class]), pattern));
    let mut counts = Vec::from_iter(classes.iter().flat_map(of_class).filter(|(_, count, _)| count.0 > 0));
    counts.sort_unstable();
    let whole = counts.iter().map(|(_, count, _)| count.0).sum::<u64>();
    let rows = counts.into_iter().take(RANKED_ROWS + 3).map(|(class, Reverse(count), pattern)| {
        let (name, cells) = (store.pattern_names().get(pattern), vec![(count as i64).into()]);
        let refinement = Refinement::value(store.catalog.name_of(BuiltIn::Pattern), name);
        let mut row = RankedRow::new(name, cells, count as f64 / whole as f64, refinement);
        row.severity = [Some(Severity::Error), Some(Severity::Warning), None][class];
        if count < patterns[pattern as usize].iter().sum() {
            row.refinements.push(class_refinement(results, class));
        }
        row
    });
    Ranking {
        title,
        noun: "Message",
        columns: vec![("Events".into(), Scale::Amount)],
        rows: rows.collect(),
        opens: all_patterns(),
    }
}

/// Each value of `field` comes with its events and its errors. Those with the most errors are first.
fn values(
    title: &'static str,
    noun: &'static str,
    field: &str,
    mut counts: Vec<(&str, [u64; 2])>,
    has_errors: bool,
) -> Ranking {
    counts.retain(|(_, [events, _])| *events > 0);
    counts.arrange_by_key(|(name, [events, errors])| (Reverse((*errors, *events)), *name));
    let (whole, shown) = (counts.iter().map(|(_, [events, _])| events).sum::<u64>(), 1 + usize::from(has_errors));
    let rows = counts.into_iter().take(RANKED_ROWS + 3).map(|(name, own)| {
        let cells = own[..shown].iter().map(|count| (*count as i64).into()).collect();
        RankedRow::new(name, cells, own[0] as f64 / whole as f64, Refinement::value(field, name))
    });
    let measures = vec!["count() as Events".into(), "share() as Share".into()];
    Ranking {
        title,
        noun,
        columns: ["Events", "Errors"][..shown].iter().map(|name| ((*name).into(), Scale::Amount)).collect(),
        rows: rows.collect(),
        opens: Question::Table(TableRequest {
            by: vec![field.into()],
            measures,
            totals: true,
            ..TableRequest::default()
        }),
    }
}
