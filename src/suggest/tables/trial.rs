//! Shapes and links sampled rows in memory, to show what a model would give.

use fixedbitset::FixedBitSet;

use super::Tables;
use crate::error::Result;
use crate::event::{Batch, Event, EventId};
use crate::import::extract;
use crate::import::shape::{ShapeTally, Shaper};
use crate::model::{CorrelationSpec, Model};
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::sorting::Arrange;
use crate::store::{RowBatch, SourceRow};
use crate::suggest::Proposal;
use crate::suggest::trial::{Sample, reach};
use crate::warning::Warning;

const SAMPLED_EVENTS: usize = 1 << 17;
const SHOWN_EVENTS: usize = 40;
/// The example is the case with the most kinds of step among so many.
const CASES_COMPARED: usize = 200;

/// What a model gives for the sampled rows.
#[derive(Default)]
pub(crate) struct Outcome {
    pub events: u64,
    /// Whether those are all.
    pub is_whole: bool,
    /// How many cases there are, if the model marks them.
    pub cases: Option<u64>,
    /// One whole case in event order, or without cases the first events.
    pub example: Vec<Event>,
    /// What shaping has to say, by source.
    pub warnings: Vec<Vec<Warning>>,
}

pub(super) struct Trial<'a> {
    tables: &'a Tables,
    model: &'a Model,
    shaper: Shaper,
    /// Each batch of rows, with the number of its source.
    parts: Vec<(usize, &'a RowBatch)>,
}

impl<'a> Trial<'a> {
    pub fn new(tables: &'a Tables, model: &'a Model) -> Result<Self> {
        let mut sources: Vec<SourceRow> = tables.sources.iter().map(|own| own.source.clone()).collect();
        sources.arrange_by_key(|source| source.id);
        let rows_of = |source: &SourceRow| {
            Ok(tables.sources.iter().find(|own| own.source.id == source.id).map_or(&[][..], |own| &own.rows))
        };
        let parts =
            tables.sources.iter().enumerate().flat_map(|(number, own)| own.rows.iter().map(move |rows| (number, rows)));
        let is_import = tables.sources.iter().any(|own| !own.is_stored);
        let parts = parts.filter(|(number, _)| !is_import || !tables.sources[*number].is_stored).collect();
        Ok(Self { tables, model, shaper: Shaper::new(model, &sources, rows_of)?, parts })
    }

    fn events(&self, shaper: &Shaper, part: usize) -> Result<(Batch, ShapeTally)> {
        let ((number, rows), mut tally) = (self.parts[part], ShapeTally::default());
        let source = &self.tables.sources[number].source;
        if shaper.shape_of(source).is_some() {
            return Ok((shaper.events(rows, source, &FixedBitSet::new(), &mut tally)?.events.batch, tally));
        }
        let mut events = RowBatch { batch: rows.batch.clone(), provenance: Default::default() };
        extract(&mut events.batch, &self.model.extractions);
        shaper.enrich(&mut events, &mut tally);
        Ok((events.batch, tally))
    }

    /// The first events of every source, with all their attributes.
    pub fn sample(&self, progress: &Progress) -> Result<Sample> {
        let (most, mut taken) = (SAMPLED_EVENTS / self.tables.sources.len().max(1), vec![0; self.tables.sources.len()]);
        let is_wanted = |&part: &usize| {
            let (source, rows) = self.parts[part];
            taken[source] += rows.batch.len();
            taken[source] - rows.batch.len() <= most
        };
        let wanted = Vec::from_iter((0..self.parts.len()).filter(is_wanted));
        let shape =
            |&part: &usize| progress.check().and_then(|()| self.events(&self.shaper, part)).map(|(batch, _)| batch);
        wanted.iter().par_map(shape).collect::<Result<_>>().map(Sample::new)
    }

    /// Gives the proposals their figures. The model has them all, and `case` is the one that is taken as such.
    pub fn run(
        &self,
        proposals: &mut [Proposal],
        case: Option<&CorrelationSpec>,
        progress: &Progress,
    ) -> Result<Outcome> {
        let keys_only = self.shaper.for_keys_of(self.model);
        let shape = |part: usize| progress.check().and_then(|()| self.events(&keys_only, part));
        let (batches, tallies): (Vec<Batch>, Vec<ShapeTally>) =
            (0..self.parts.len()).par_map(shape).collect::<Result<_>>()?;
        let mut by_source = vec![ShapeTally::default(); self.tables.sources.len()];
        self.parts.iter().zip(tallies).for_each(|((source, _), tally)| by_source[*source].absorb(tally));
        let places = Vec::from_iter(
            batches
                .iter()
                .enumerate()
                .flat_map(|(part, batch)| (0..batch.len() as u32).map(move |row| (part as u32, row))),
        );
        let sample = Sample::new(batches);
        let linked = sample.correlate(self.model);
        for proposal in proposals {
            proposal.reach = reach(self.model, &linked, self.model.correlation(&proposal.name)?);
        }

        let case =
            case.and_then(|case| self.model.correlation(&case.name).ok()).map(|number| &linked[number].membership);
        let mut shown = Vec::from_iter(0..places.len().min(SHOWN_EVENTS) as u32);
        if let Some(cases) = case {
            let mut members = vec![Vec::new(); cases.number_count().min(CASES_COMPARED)];
            cases.visit(0..cases.event_count(), |event, own| {
                members.get_mut(own as usize).into_iter().for_each(|events| events.push(event))
            });
            let kinds = |events: &Vec<u32>| {
                (
                    foldhash::HashSet::from_iter(events.iter().map(|&own| sample.event_type(own))).len(),
                    std::cmp::Reverse(events.len()),
                )
            };
            shown = members.into_iter().rev().max_by_key(kinds).unwrap_or(shown);
        }
        let mut example = Vec::new();
        for run in
            shown[..shown.len().min(SHOWN_EVENTS)].chunk_by(|a, b| places[*a as usize].0 == places[*b as usize].0)
        {
            let (batch, _) = self.events(&self.shaper, places[run[0] as usize].0 as usize)?;
            example
                .extend(run.iter().map(|&event| batch.event(places[event as usize].1 as usize, EventId(event.into()))));
        }
        if case.is_some() {
            example.arrange_by_key(|event| (event.time.is_none(), event.time));
        }
        let warnings = self
            .tables
            .sources
            .iter()
            .zip(by_source)
            .map(|(own, tally)| tally.warnings(self.shaper.shape_of(&own.source)));
        Ok(Outcome {
            events: places.len() as u64,
            is_whole: self.tables.sources.iter().all(|own| own.is_whole),
            cases: case.map(|own| own.totals().instances as u64),
            example,
            warnings: warnings.collect(),
        })
    }
}
