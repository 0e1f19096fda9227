//! What goes with a selection or a number, and how two selections differ.

use serde::{Deserialize, Serialize};

use super::reports::Asked;
use super::{Archive, Results};
use crate::causes::{self, Against, Comparison, DifferenceFigure, Finding, Findings, FindingsRequest};
use crate::document::Block;
use crate::error::Result;
use crate::expr::split_name;
use crate::progress::Progress;
use crate::search::Search;

/// As a part of a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum CauseQuestion {
    Findings(FindingsRequest),
    Compare { against: Against, figure: DifferenceFigure },
}

impl CauseQuestion {
    /// The title that a new part gets. `noun` is the plural of what is counted, such as `orders`.
    pub(crate) fn title(&self, archive: &Archive, noun: &str) -> String {
        match self {
            Self::Findings(FindingsRequest { metric: Some(metric), .. })
                if ["duration", "elapsed"].contains(&&**metric) =>
            {
                format!("What slow {noun} have in common")
            }
            Self::Findings(FindingsRequest { metric: Some(metric), .. }) => {
                format!("What goes with a large {}", archive.shown_name(metric))
            }
            Self::Findings(_) => format!("What sets these {noun} apart"),
            Self::Compare { against: Against::Rest, .. } => format!("These {noun} against the rest"),
            Self::Compare { against: Against::Months, .. } => "This month against the last".into(),
            Self::Compare { against: Against::Query { query, .. }, .. } => format!("These {noun} against {query}"),
        }
    }

    pub(super) fn blocks(&self, &Asked { results, correlation, progress, .. }: &Asked<'_>) -> Result<Vec<Block>> {
        match self {
            Self::Findings(request) => Ok(results.explain(correlation, request, progress)?.blocks(&results.search)),
            Self::Compare { against, figure } => results.compare(correlation, against, progress)?.blocks(*figure),
        }
    }
}

impl Findings {
    pub(super) fn blocks(&self, search: &Search) -> Vec<Block> {
        let mut blocks = vec![Block::Paragraph(self.summary.clone())];
        for finding in &self.findings {
            blocks.extend([Block::Paragraph(finding.sentence.clone()), Block::Picture(finding.drawing())]);
            blocks.extend(finding.remarks().map(Block::Note));
        }
        blocks.extend((!self.findings.is_empty()).then(|| Block::Data(self.table(search))));
        blocks.extend(self.notes.iter().cloned().map(Block::Note));
        blocks
    }
}

impl Comparison {
    pub(crate) fn blocks(&self, figure: DifferenceFigure) -> Result<Vec<Block>> {
        let mut blocks = Vec::from_iter((0..2).map(|side| Block::Paragraph(self.side_title(side))));
        if !self.metrics.is_empty() {
            let drawing = causes::distributions_drawing(&self.metrics);
            blocks.extend([
                Block::Table(self.readable_metrics_table()),
                Block::Picture(drawing),
                Block::Data(self.metrics_table()),
            ]);
        }
        if let Some(map) = &self.map {
            blocks.push(Block::Picture(map.to_svg(figure, "")?));
        }
        blocks.extend(self.findings.blocks(&self.sides[0].search));
        Ok(blocks)
    }
}

impl Archive {
    /// The name that an expression was given with `as`, or else the expression.
    pub(crate) fn shown_name<'t>(&self, text: &'t str) -> &'t str {
        let (expression, name) = split_name(text, &self.snapshot.store.catalog);
        name.unwrap_or(expression.trim_matches('`'))
    }
}

impl Results {
    /// What most sets those hits apart from the rest of their correlation, or from the other events.
    pub fn findings(&self, correlation: Option<&str>, progress: &Progress) -> Result<Vec<Finding>> {
        Ok(self.explain(correlation, &FindingsRequest::default(), progress)?.findings)
    }

    /// Like [`findings`](Self::findings), also for a number, and with a statement of what was compared and set aside.
    pub fn explain(
        &self,
        correlation: Option<&str>,
        request: &FindingsRequest,
        progress: &Progress,
    ) -> Result<Findings> {
        causes::findings(&self.snapshot, self.hits_in(correlation)?, &self.search, request, progress)
    }

    /// Asks for the first three findings for the slowest of the hits.
    pub(crate) fn slowest_request(&self) -> FindingsRequest {
        let metric = if self.snapshot.store.has_end_times() { "elapsed" } else { "duration" };
        FindingsRequest { metric: Some(metric.into()), limit: Some(3), ..FindingsRequest::default() }
    }

    /// Sets the hits beside others.
    pub(crate) fn compare(
        &self,
        correlation: Option<&str>,
        against: &Against,
        progress: &Progress,
    ) -> Result<Comparison> {
        Comparison::new(&self.snapshot, self.hits_in(correlation)?, &self.search, against, progress)
    }
}
