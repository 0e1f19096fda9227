//! What a part of a report can ask, and the answer to each.

use serde::{Deserialize, Serialize};

use crate::archive::notebook::Anchor;
use crate::archive::{Archive, CauseQuestion, LogQuestion, PatternQuestion, ProcessQuestion, Results};
use crate::chart::{ChartKind, ChartRequest};
use crate::document::{Block, KeyFigure};
use crate::error::{Error, Result};
use crate::explore::DotsRequest;
use crate::expr::split_name;
use crate::progress::Progress;
use crate::report::{Scale, Subject, Table, TableRequest};
use crate::stream::{Query, events_table};
use crate::wording::{capitalised, first_few, grouped};

/// One case can hold millions of events.
const MOST_EVENTS_OF_A_CASE: usize = 2000;

/// The requests in it leave their correlation to the part.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Question {
    /// Only the user's words.
    #[default]
    Text,
    Overview,
    List,
    Table(TableRequest),
    Chart {
        metric: String,
        kind: ChartKind,
    },
    Timeline(DotsRequest),
    Case(Anchor),
    Temporal {
        text: String,
        /// The column to draw. An empty name is the first with numbers.
        chart: Option<String>,
    },
    Alerts,
    Process(ProcessQuestion),
    Causes(CauseQuestion),
    Patterns(PatternQuestion),
    Logs(LogQuestion),
}

/// What a question is answered from.
pub(crate) struct Asked<'a> {
    pub archive: &'a Archive,
    /// Of the part's search, in the report's period.
    pub results: &'a Results,
    /// `None` for events.
    pub correlation: Option<&'a str>,
    pub progress: &'a Progress,
}

impl Question {
    /// Whether the answer may have a picture.
    pub fn is_drawn(&self) -> bool {
        if let Self::Process(question) = self {
            return question.is_drawn();
        }
        !matches!(
            self,
            Self::Text
                | Self::List
                | Self::Table(_)
                | Self::Case(_)
                | Self::Alerts
                | Self::Temporal { chart: None, .. }
        )
    }

    pub(super) fn title(&self, archive: &Archive, correlation: Option<&str>) -> String {
        let (noun, catalog) = (archive.noun(correlation), &archive.snapshot.store.catalog);
        let name = |text: &String| {
            let (expression, name) = split_name(text, catalog);
            name.unwrap_or(expression.trim_matches('`')).to_owned()
        };
        let things = capitalised(&noun.many);
        match self {
            Self::Text => String::new(),
            Self::Overview => "Overview".into(),
            Self::Table(table) if !table.by.is_empty() || table.pivot.is_some() => {
                format!("{things} by {}", Vec::from_iter(table.by.iter().chain(&table.pivot).map(name)).join(" and "))
            }
            Self::Table(table) if table.is_grouped() => first_few(&Vec::from_iter(table.measures.iter().map(name)), 3),
            Self::List | Self::Table(_) => things,
            Self::Chart { metric, kind } => match kind {
                ChartKind::Histogram => format!("{things} by {}", name(metric)),
                ChartKind::Trend => capitalised(&format!("{} over time", name(metric))),
                ChartKind::Bars(by) | ChartKind::Boxes(by) => capitalised(&format!("{} by {}", name(metric), name(by))),
                ChartKind::Scatter(other) => capitalised(&format!("{} against {}", name(metric), name(other))),
            },
            Self::Timeline(_) => format!("{things} along time"),
            Self::Case(anchor) => {
                let title = archive.resolve(anchor).and_then(|subject| archive.title(subject).ok());
                capitalised(&format!("{} {}", noun.one, title.unwrap_or_default()))
            }
            Self::Temporal { text, .. } if archive.snapshot.model().queries.iter().any(|own| own.name == *text) => {
                text.clone()
            }
            Self::Temporal { .. } => "Over time".into(),
            Self::Alerts => "Raised alerts".into(),
            Self::Process(question) => question.title(&noun.many),
            Self::Causes(question) => question.title(archive, &noun.many),
            Self::Patterns(question) => question.title(&noun.many),
            Self::Logs(question) => question.title(&noun.many),
        }
    }

    pub(super) fn blocks(&self, asked: &Asked<'_>) -> Result<Vec<Block>> {
        let (results, correlation) = (asked.results, asked.correlation.map(str::to_owned));
        let table = |table: Table| vec![Block::Table(table)];
        match self {
            Self::Text => Ok(Vec::new()),
            Self::Overview => crate::archive::overview::blocks(asked),
            Self::List => results.table(&TableRequest { correlation, ..TableRequest::default() }).map(table),
            Self::Table(request) => results.table(&TableRequest { correlation, ..request.clone() }).map(table),
            Self::Chart { metric, kind } => {
                let chart = results.chart(&ChartRequest { correlation, metric: metric.clone(), kind: kind.clone() })?;
                if chart.marks.is_empty() {
                    return Ok(vec![Block::Paragraph(format!("None has a number for {metric}."))]);
                }
                let notes = [chart.note.clone()].into_iter().chain(chart.caveats.clone()).map(Block::Note);
                Ok([Block::Picture(chart.drawing(false)), Block::Data(chart.table())]
                    .into_iter()
                    .chain(notes)
                    .collect())
            }
            Self::Timeline(request) => {
                let dots = results.dots(&DotsRequest { correlation, ..request.clone() })?;
                let noun = asked.archive.noun(asked.correlation);
                Ok(vec![match dots.row_count() {
                    0 => Block::Paragraph("None has a time.".into()),
                    _ => Block::Picture(dots.drawing(&capitalised(&noun.many), &results.search.zone)),
                }])
            }
            Self::Case(anchor) => case_blocks(asked, anchor),
            Self::Temporal { text, chart } => temporal_blocks(asked, text, chart.as_deref()),
            Self::Alerts => results.alerts().map(table),
            Self::Process(question) => question.blocks(asked),
            Self::Causes(question) => question.blocks(asked),
            Self::Patterns(question) => question.blocks(asked),
            Self::Logs(question) => question.blocks(asked),
        }
    }
}

fn case_blocks(Asked { archive, results, .. }: &Asked<'_>, anchor: &Anchor) -> Result<Vec<Block>> {
    let Some(Subject::Instance(id)) = archive.resolve(anchor) else {
        return Err(Error::Request("the case is no longer in the archive".into()));
    };
    let (case, zone) = (archive.instance(id)?, &results.search.zone);
    let own = [("Events", grouped(case.events)), ("Duration", Scale::Span.show_figure(case.elapsed))];
    let figures = own.into_iter().chain(case.readable_metrics(zone));
    let figures = figures.map(|(label, value)| KeyFigure { label: label.to_owned(), value });
    let events = archive.instance_events(id, 0, MOST_EVENTS_OF_A_CASE)?;
    let mut table = events_table(&archive.snapshot, &Vec::from_iter(events.iter().map(|own| own.event.id)), zone)?;
    if case.events > events.len() as u64 {
        table.add_caveat(format!("These are the first {} events", grouped(events.len() as u64)));
    }
    Ok(vec![Block::Figures(figures.collect()), Block::Table(table)])
}

fn temporal_blocks(asked: &Asked<'_>, text: &str, chart: Option<&str>) -> Result<Vec<Block>> {
    let search = &asked.results.search;
    let query = Query { zone: search.zone.clone(), within: search.narrowing(asked.correlation), ..Query::new(text) };
    let answer = asked.archive.query(&query, asked.progress)?;
    let (measures, table) = (answer.measures(), answer.table());
    let measure = chart.and_then(|wanted| measures.iter().find(|(name, _)| name == wanted).or(measures.first()));
    let Some((name, scale)) = measure else { return Ok(vec![Block::Table(table)]) };
    let series = answer.series(Some(name), None);
    let notes = [&series.note].into_iter().chain(table.caveats()).filter(|note| !note.is_empty());
    let notes = Vec::from_iter(notes.map(|note| Block::Note(capitalised(note))));
    Ok([Block::Picture(series.drawing(name, scale)), Block::Data(table)].into_iter().chain(notes).collect())
}
