//! Where the time of a process goes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::reports::Asked;
use super::{Archive, Results};
use crate::document::Block;
use crate::error::{Error, Result};
use crate::model::CalendarForm;
use crate::process::{
    Backlog, BacklogChart, Flow, MAP_PAGE, MapFigure, MapRequest, ProcessMap, ProcessSummary, ProcessTable,
    ProcessTableKind, ProcessTableRequest, ReadyFigure, RowOrigin, ready_figures, resource_attribute,
};
use crate::progress::Progress;
use crate::report::InstanceId;
use crate::search::{self, Sort, StepRule};

/// As a part of a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum ProcessQuestion {
    Map(MapRequest),
    Table(ProcessTableRequest),
}

impl ProcessQuestion {
    /// The title that a new part gets. `noun` is the plural of what is counted, such as `orders`.
    pub(super) fn title(&self, noun: &str) -> String {
        match self {
            Self::Map(request) if request.figure == MapFigure::Count => format!("How {noun} run"),
            Self::Map(_) => format!("Where the time of {noun} goes"),
            Self::Table(request) if request.kind == ProcessTableKind::Open => format!("Open {noun}"),
            Self::Table(request) => format!("{} of {noun}", request.kind.name()),
        }
    }

    pub(super) fn is_drawn(&self) -> bool {
        matches!(self, Self::Map(_) | Self::Table(ProcessTableRequest { kind: ProcessTableKind::Backlog, .. }))
    }

    pub(super) fn blocks(&self, asked: &Asked<'_>) -> Result<Vec<Block>> {
        let Asked { results, progress, .. } = asked;
        let correlation = asked
            .correlation
            .ok_or_else(|| Error::Request("a flow needs cases, and these are single events".into()))?;
        let request = match self {
            Self::Table(request) => {
                let ProcessTable { table, origin } = results.process_table(correlation, request, progress)?;
                if let (RowOrigin::Backlog(backlog), ProcessTableKind::Backlog) = (&origin, request.kind)
                    && let Some(chart) = BacklogChart::new(backlog, &results.search.zone)
                {
                    let (summary, note) =
                        (Block::Paragraph(format!("{}.", chart.summary)), Block::Note(backlog.definition()));
                    return Ok(vec![summary, Block::Picture(chart.to_svg()), Block::Data(table), note]);
                }
                return Ok(vec![Block::Table(table)]);
            }
            Self::Map(request) => request,
        };
        let flow = Arc::new(results.flow(correlation, &request.rule, progress)?);
        if flow.instances == 0 {
            return Ok(vec![Block::Paragraph(format!("There are no {} to map.", flow.noun.many))]);
        }
        let map = ProcessMap::new(flow.clone(), request.figure, request.detail, MAP_PAGE)?;
        // A workbook has no pictures, so the figures come as a table too.
        let sort = Some(Sort { name: "Total wait".into(), descending: true });
        let paths = ProcessTableRequest { kind: ProcessTableKind::Paths, sort, ..ProcessTableRequest::default() };
        let paths = ProcessTable::new(&results.snapshot, RowOrigin::Flow(flow.clone()), &paths, &results.search)?;
        let sentence = flow.costliest_wait_in_words().map(|sentence| Block::Paragraph(sentence + "."));
        Ok(sentence.into_iter().chain([Block::Picture(map.to_svg("")), Block::Data(paths.table)]).collect())
    }
}

impl Results {
    /// The variants and the directly-follows graph of the hits in one correlation.
    pub fn flow(&self, correlation: &str, rule: &StepRule, progress: &Progress) -> Result<Flow> {
        Flow::of(
            &self.snapshot,
            self.snapshot.model().correlation(correlation)?,
            self.hits_in(Some(correlation))?.iter(),
            rule,
            progress,
        )
    }

    /// What an overview tells of the hits in one correlation.
    pub(crate) fn process_summary(&self, correlation: &str, progress: &Progress) -> Result<ProcessSummary> {
        let (number, hits) = (self.snapshot.model().correlation(correlation)?, self.hits_in(Some(correlation))?);
        ProcessSummary::of(&self.snapshot, number, hits, &self.search.zone, progress)
    }

    /// The steps, paths, variants, resources, handovers, open cases or backlog of the hits in one correlation.
    pub(crate) fn process_table(
        &self,
        correlation: &str,
        request: &ProcessTableRequest,
        progress: &Progress,
    ) -> Result<ProcessTable> {
        let (snapshot, rule) = (&*self.snapshot, &request.rule);
        let origin = if request.kind.is_about_open_cases() {
            let (number, hits) = (snapshot.model().correlation(correlation)?, self.hits_in(Some(correlation))?);
            let backlog =
                Backlog::of(snapshot, number, hits.iter(), (rule, &request.ends), &self.search.zone, progress);
            RowOrigin::Backlog(backlog?.into())
        } else {
            let resource = request.kind.is_about_resources().then(|| self.resource(rule)).transpose()?;
            RowOrigin::Flow(self.flow(correlation, &StepRule { resource, ..rule.clone() }, progress)?.into())
        };
        ProcessTable::new(snapshot, origin, request, &self.search)
    }

    /// The figures of a case that menus offer. They do not depend on the search.
    pub(crate) fn ready_figures(&self, correlation: &str, progress: &Progress) -> Result<Vec<ReadyFigure>> {
        ready_figures(&self.snapshot, self.snapshot.model().correlation(correlation)?, progress)
    }

    fn resource(&self, rule: &StepRule) -> Result<String> {
        let named = rule.resource.as_deref().or_else(|| resource_attribute(&self.snapshot.store.catalog));
        let problem = "no attribute is named like a resource. Choose the one that says who did a step";
        named.map(str::to_owned).ok_or_else(|| Error::Request(problem.into()))
    }

    /// Whether events carry a lifecycle transition, which a flow can pair or filter.
    pub(crate) fn has_lifecycle(&self) -> bool {
        search::lifecycle_attribute(&self.snapshot.store).is_some()
    }
}

impl Archive {
    /// The model's calendars.
    pub(crate) fn calendars(&self) -> impl Iterator<Item = &CalendarForm> {
        self.snapshot.model().calendars.iter().map(|(_, form)| form)
    }

    /// The attribute that most likely says who did a step.
    pub(crate) fn resource_attribute(&self) -> Option<&str> {
        resource_attribute(&self.snapshot.store.catalog)
    }

    /// The place of an instance's variant in a flow, if that has it.
    pub(crate) fn variant_of(&self, id: InstanceId, flow: &Flow) -> Result<Option<usize>> {
        let number = id.check(&self.snapshot)?.number;
        let own = Flow::of(&self.snapshot, id.correlation, [number].into_iter(), &flow.rule, &Progress::default())?;
        Ok(flow.variant_shared_with(&own))
    }
}
