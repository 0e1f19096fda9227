//! The first answers about whatever was found. Each is a way into a view that tells more.

mod cases;
mod events;

use std::sync::Arc;

use super::reports::{Asked, Question};
use super::{CauseQuestion, Results};
use crate::document::{Block, KeyFigure};
use crate::error::Result;
use crate::event::{Severity, Time, Value, readable_span};
use crate::explore::DotsRequest;
use crate::process::{Flow, MAP_PAGE, MapDetail, MapFigure, ProcessMap};
use crate::progress::Progress;
use crate::report::{Scale, Table};
use crate::search::Refinement;
use crate::wording::{capitalised, grouped};

const RANKED_ROWS: usize = 5;

pub(crate) struct Overview {
    pub figures: Vec<OverviewFigure>,
    pub rankings: Vec<Ranking>,
    /// Of cases that have more than one step.
    pub flow: Option<Arc<Flow>>,
    /// Whether it is of cases that take time, so that one can ask which are slow.
    pub has_durations: bool,
}

pub(crate) struct OverviewFigure {
    pub label: String,
    pub value: String,
    /// A few words under the value.
    pub detail: String,
    /// What it means, in a sentence.
    pub meaning: String,
    pub is_alarming: bool,
    /// Keeps what it counts.
    pub refinement: Option<Refinement>,
    pub opens: Question,
}

/// The first few of something, such as variants.
pub(crate) struct Ranking {
    pub title: &'static str,
    /// The heading of the names.
    pub noun: &'static str,
    pub columns: Vec<(String, Scale)>,
    pub rows: Vec<RankedRow>,
    /// What lists them all.
    pub opens: Question,
}

pub(crate) struct RankedRow {
    pub name: String,
    /// All of what `name` says in short.
    pub full_name: String,
    pub cells: Vec<Value<'static>>,
    /// Its part of the whole.
    pub share: f64,
    pub severity: Option<Severity>,
    /// Together they keep what it counts.
    pub refinements: Vec<Refinement>,
}

impl OverviewFigure {
    fn new(label: &str, value: String, detail: String, opens: Question) -> Self {
        Self {
            label: capitalised(label),
            value,
            detail,
            meaning: String::new(),
            is_alarming: false,
            refinement: None,
            opens,
        }
    }

    fn meaning(self, meaning: String) -> Self {
        Self { meaning, ..self }
    }

    fn keeping(self, refinement: Refinement) -> Self {
        Self { refinement: Some(refinement), ..self }
    }
}

impl RankedRow {
    fn new(name: &str, cells: Vec<Value<'static>>, share: f64, refinement: Refinement) -> Self {
        Self {
            name: name.to_owned(),
            full_name: name.to_owned(),
            cells,
            share,
            severity: None,
            refinements: vec![refinement],
        }
    }
}

impl Results {
    /// Of the hits in a correlation, or of the matching events.
    pub(crate) fn overview(&self, correlation: Option<&str>, progress: &Progress) -> Result<Overview> {
        let mut overview = match correlation {
            Some(correlation) => cases::overview(self, correlation, progress)?,
            None => events::overview(self, progress)?,
        };
        overview.rankings.retain(|ranking| !ranking.rows.is_empty());
        Ok(overview)
    }
}

fn count_figure(results: &Results, correlation: Option<&str>) -> Result<OverviewFigure> {
    let ((found, all), noun) = (results.counts_in(correlation)?, results.snapshot.model().noun(correlation));
    let detail = if found == all { "all in the archive".into() } else { format!("of {}", noun.counted(all)) };
    Ok(OverviewFigure::new(&noun.many, grouped(found), detail, Question::List))
}

fn period_figure(results: &Results, [start, end]: [Time; 2]) -> OverviewFigure {
    let zone = &results.search.zone;
    let [first, last] = [start, end].map(|time| zone.clock_at(time));
    let detail = match first.date() == last.date() {
        true => format!("from {}", first.strftime("%Y-%m-%d %H:%M")),
        false => format!("from {}", first.date()),
    };
    let length = readable_span(end.seconds_since(start));
    OverviewFigure::new("period", length, detail, Question::Timeline(DotsRequest::default())).meaning(format!(
        "From {} to {}",
        start.readable(zone),
        end.readable(zone)
    ))
}

fn share_text(part: u64, whole: u64) -> String {
    Scale::Share.show_figure(Some(part as f64 / whole.max(1) as f64))
}

pub(super) fn blocks(asked: &Asked<'_>) -> Result<Vec<Block>> {
    let Overview { figures, rankings, flow, has_durations } =
        asked.results.overview(asked.correlation, asked.progress)?;
    let meanings = figures.iter().filter(|figure| !figure.meaning.is_empty());
    let meanings = Vec::from_iter(meanings.map(|figure| format!("{}: {}.", figure.label, figure.meaning))).join(" ");
    let figures = figures.into_iter().map(|figure| KeyFigure { label: figure.label, value: figure.value });
    let mut blocks = vec![Block::Figures(figures.collect()), Block::Note(meanings)];
    if asked.correlation.is_none() && asked.archive.is_log() {
        blocks.extend(super::logs::activity_blocks(asked, crate::StackBy::Severity)?);
    }
    if let Some(flow) = flow {
        blocks
            .push(Block::Picture(ProcessMap::new(flow, MapFigure::Count, MapDetail::default(), MAP_PAGE)?.to_svg("")));
    }
    for Ranking { title, noun, columns, rows, .. } in rankings {
        let figures = columns.iter().map(|(name, scale)| (name.as_str(), scale.clone()));
        let columns = Vec::from_iter([(noun, Scale::Plain)].into_iter().chain(figures));
        let rows = rows.into_iter().map(|row| ([row.full_name.into()].into_iter().chain(row.cells).collect(), None));
        let table = Table::of_rows(&columns, rows.collect(), &asked.results.search);
        blocks.extend([Block::Heading(title.into()), Block::Table(table)]);
    }
    if has_durations {
        let slowest = CauseQuestion::Findings(asked.results.slowest_request());
        blocks.push(Block::Heading(slowest.title(asked.archive, &asked.archive.noun(asked.correlation).many)));
        blocks.extend(slowest.blocks(asked)?);
    }
    Ok(blocks)
}
