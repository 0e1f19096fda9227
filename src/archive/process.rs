//! Where the time of a process goes.

use serde::{Deserialize, Serialize};

use super::reports::Asked;
use super::{Archive, Results};
use crate::document::Block;
use crate::error::{Error, Result};
use crate::model::CalendarForm;
use crate::process::{
    Backlog, Flow, ProcessSummary, ProcessTable, ProcessTableRequest, ReadyFigure, RowOrigin, ready_figures,
    resource_attribute,
};
use crate::progress::Progress;
use crate::report::InstanceId;
use crate::search::{self, StepRule};

/// As a part of a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum ProcessQuestion {}

impl ProcessQuestion {
    /// The title that a new part gets. `noun` is the plural of what is counted, such as `orders`.
    pub(super) fn title(&self, _noun: &str) -> String {
        match *self {}
    }

    pub(super) fn blocks(&self, _asked: &Asked<'_>) -> Result<Vec<Block>> {
        match *self {}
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
    /// The figures of a case that menus offer. A flow adds its costliest waits.
    pub(crate) fn ready_figures(&self, flow: Option<&Flow>) -> Vec<ReadyFigure> {
        ready_figures(&self.snapshot, flow)
    }

    /// The model's calendars.
    pub(crate) fn calendars(&self) -> impl Iterator<Item = &CalendarForm> {
        self.snapshot.model().calendars.iter().map(|(_, form)| form)
    }

    /// The attribute that most likely says who did a step.
    pub(crate) fn resource_attribute(&self) -> Option<&str> {
        resource_attribute(&self.snapshot.store.catalog)
    }

    /// The flow of one instance alone.
    pub(crate) fn flow(&self, id: InstanceId, rule: &StepRule) -> Result<Flow> {
        Flow::of(
            &self.snapshot,
            id.check(&self.snapshot)?.correlation,
            [id.number].into_iter(),
            rule,
            &Progress::default(),
        )
    }
}
