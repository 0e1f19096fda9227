//! Logs as lines, traces, clocks and the story.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use super::notebook::Anchor;
use super::reports::Asked;
use super::{Archive, Results};
use crate::bits::numbers_where;
use crate::document::Block;
use crate::error::{Error, Result};
use crate::event::{Position, Time};
use crate::expr::Instance;
use crate::index::Snapshot;
use crate::logs::{
    ClockProposal, ExtractionPreview, LineScope, LogLines, StackBy, StackedActivity, Story, StoryEntry, Waterfall,
    model_with_clocks, named_expression, propose_clocks,
};
use crate::model::{BUILT_IN_METRICS, ModelEdit, ModelFile};
use crate::progress::Progress;
use crate::report::{InstanceId, Scale, Subject, Table};
use crate::search::{Hits, Unit, matching_events};
use crate::wording::{capitalised, grouped};

/// A report quotes no more lines.
const MOST_QUOTED: usize = 200;
const PERIODS_ON_PAPER: usize = 80;

impl Results {
    /// The rank 1 hits as lines in time order; or, given a correlation, all events of its hits.
    pub fn lines(&self, correlation: Option<&str>, scope: LineScope) -> Result<LogLines> {
        let (snapshot, store) = (&self.snapshot, &self.snapshot.store);
        let found = self.hits_in(correlation)?.events(snapshot);
        // Among the lines of a case, the hits are those for which it was found.
        let mut hits = found.clone();
        if correlation.is_some() && !self.outcome.matched_events.is_disjoint(&found) {
            hits.intersect_with(&self.outcome.matched_events);
        }
        let mut events = match scope {
            LineScope::Found => found,
            _ => matching_events(snapshot, &self.search.only_hiding())?,
        };
        match scope {
            LineScope::SourceOf(id) => {
                let source = store.source_number(store.position(id)?);
                events &= numbers_where(store.len(), &Progress::default(), |_| {
                    let mut sources = store.built_in_reader(crate::event::BuiltIn::Source);
                    Some(move |event| sources.at(event as Position) == Some(source))
                });
            }
            LineScope::CaseOf(id) => {
                let (event, mut own) = (store.position(id)?, FixedBitSet::with_capacity(store.len()));
                let members = case_of(snapshot, event).into_iter().flat_map(|case| case.members(snapshot));
                own.extend(members.chain([event]).map(|event| event as usize));
                events &= own;
            }
            LineScope::Found | LineScope::Everything => {}
        }
        Ok(LogLines::new(snapshot.clone(), &events, &hits))
    }

    /// When the same events happened, in at most about `periods` round periods.
    pub fn stacked_activity(&self, correlation: Option<&str>, by: StackBy, periods: usize) -> Result<StackedActivity> {
        self.stacked_activity_with(correlation, by, periods, &Progress::default())
    }

    pub(crate) fn stacked_activity_with(
        &self,
        correlation: Option<&str>,
        by: StackBy,
        periods: usize,
        progress: &Progress,
    ) -> Result<StackedActivity> {
        let events = Hits::new(Unit::Event, self.hits_in(correlation)?.events(&self.snapshot));
        StackedActivity::of(&self.snapshot, &events, by, &self.search, periods.clamp(1, 10_000), progress)
    }

    /// Up to `limit` hits in a correlation, those that took longest first.
    pub(crate) fn longest(&self, correlation: &str, limit: usize) -> Result<Vec<InstanceId>> {
        let hits = self.hits_in(Some(correlation))?;
        let Unit::Instance(correlation) = hits.unit else { return Ok(Vec::new()) };
        let elapsed =
            |number| self.snapshot.instance(correlation, number).metric(BUILT_IN_METRICS.len() - 1).as_number();
        let mut longest =
            Vec::from_iter(hits.iter().map(|own| (Reverse(elapsed(own).map(|span| (span * 1e6) as i64)), own)));
        if longest.len() > limit {
            longest.select_nth_unstable(limit);
            longest.truncate(limit);
        }
        longest.sort_unstable();
        Ok(longest.into_iter().map(|(_, number)| InstanceId { correlation, number }).collect())
    }
}

/// The event's instance in the correlation that is the case, or else in the widest that holds it.
fn case_of(snapshot: &Snapshot, event: Position) -> Option<InstanceId> {
    let instance = |correlation| {
        Some(InstanceId { correlation, number: *snapshot.membership(correlation).instances_of(event).first()? })
    };
    let held = (0..snapshot.model().correlations.len()).rev().filter_map(instance);
    held.max_by_key(|own| (snapshot.model().case == Some(own.correlation), snapshot.spec(own.correlation).rank()))
}

impl Archive {
    /// As the field `source` has it.
    pub(crate) fn short_name_of(&self, source: i64) -> &str {
        let store = &self.snapshot.store;
        store
            .numbered_sources()
            .find(|(row, _)| row.id == source)
            .map_or("", |(_, number)| store.source_names().get(number))
    }

    /// The events of an instance as nested spans.
    pub fn waterfall(&self, instance: InstanceId) -> Result<Waterfall> {
        Waterfall::of(&self.snapshot, instance)
    }

    /// The sources whose clocks seem to be off, judged by the cases that they share with others.
    pub fn clock_proposals(&self) -> Vec<ClockProposal> {
        propose_clocks(&self.snapshot)
    }

    /// The model with these clocks corrected. It is not applied.
    pub fn model_with_clocks(&self, proposals: &[ClockProposal]) -> Result<ModelFile> {
        model_with_clocks(&self.snapshot, proposals)
    }

    /// What the group `value` of a regular expression finds in the events.
    pub fn preview_extraction(&self, expression: &str, progress: &Progress) -> Result<ExtractionPreview> {
        ExtractionPreview::of(&self.snapshot.store, expression, progress)
    }

    /// The model in which that is the attribute `name`. It is not applied.
    pub fn model_with_extraction(&self, expression: &str, name: &str) -> Result<ModelFile> {
        ModelFile::new("The model", self.model()).edited(&ModelEdit::AddExtraction(named_expression(expression, name)?))
    }

    /// The stars and notes in time order. With a bound, only those from `from` on and before `to`.
    pub(crate) fn story(&self, from: Option<Time>, to: Option<Time>) -> Result<Story> {
        let entry = |note: &super::Note| StoryEntry::new(&self.snapshot, note.subject, &note.title, &note.text);
        let mut entries: Vec<StoryEntry> = self.notes()?.iter().map(entry).collect::<Result<_>>()?;
        entries.retain(|entry| match entry.time {
            Some(time) => from.is_none_or(|from| from <= time) && to.is_none_or(|to| time < to),
            None => from.or(to).is_none(),
        });
        Ok(Story::new(&self.snapshot, self.name(), entries))
    }
}

/// As a part of a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum LogQuestion {
    /// The histogram, and the first lines.
    Lines(StackBy),
    /// Of this case, or of the one that took longest.
    Waterfall(Option<Anchor>),
    /// Of its search, only the period counts.
    Story,
}

impl LogQuestion {
    /// The title that a new part gets. `noun` is the plural of what is counted, such as `orders`.
    pub(super) fn title(&self, noun: &str) -> String {
        match self {
            Self::Lines(_) => "Log lines".into(),
            Self::Waterfall(Some(_)) => "Waterfall".into(),
            Self::Waterfall(None) => format!("Waterfall of the longest of the {noun}"),
            Self::Story => "The story".into(),
        }
    }

    pub(super) fn blocks(&self, asked: &Asked<'_>) -> Result<Vec<Block>> {
        let search = &asked.results.search;
        match self {
            Self::Lines(by) => {
                let mut blocks = activity_blocks(asked, *by)?;
                blocks.push(Block::Table(lines_table(asked)?));
                Ok(blocks)
            }
            Self::Waterfall(anchor) => waterfall_blocks(asked, anchor.as_ref()),
            Self::Story => Ok(vec![match asked.archive.story(search.from, search.to)? {
                story if story.entries.is_empty() => Block::Paragraph(format!("{}.", Story::HOW_TO_BEGIN)),
                story => Block::Table(story.table(search)),
            }]),
        }
    }
}

/// The events over time as a picture, with its figures. Nothing, if no event has a time.
pub(super) fn activity_blocks(asked: &Asked<'_>, by: StackBy) -> Result<Vec<Block>> {
    let (activity, search) =
        (asked.results.stacked_activity(asked.correlation, by, PERIODS_ON_PAPER)?, &asked.results.search);
    let blocks = activity.drawing(&search.zone).map(|svg| [Block::Picture(svg), Block::Data(activity.table(search))]);
    Ok(blocks.into_iter().flatten().collect())
}

fn lines_table(asked: &Asked<'_>) -> Result<Table> {
    let lines = asked.results.lines(asked.correlation, LineScope::Found)?;
    let sources = lines.sources();
    let rows = lines.read(0..MOST_QUOTED)?.into_iter().map(|line| {
        let severity = line.severity.map(|severity| severity.name().to_owned());
        let texts = [Some(sources[line.source].clone()), severity, Some(line.summary().to_owned())];
        ([line.time.into()].into_iter().chain(texts.map(Into::into)).collect(), Some(Subject::Event(line.id)))
    });
    let columns = ["time", "source", "severity", "message"].map(|name| (name, Scale::Plain));
    let mut table = Table::of_rows(&columns, rows.collect(), &asked.results.search);
    if lines.count() > MOST_QUOTED {
        table.add_caveat(format!("These are the first {MOST_QUOTED} of {} lines", grouped(lines.count() as u64)));
    }
    Ok(table)
}

fn waterfall_blocks(asked: &Asked<'_>, anchor: Option<&Anchor>) -> Result<Vec<Block>> {
    let instance = match (anchor.map(|anchor| asked.archive.resolve(anchor)), asked.correlation) {
        (Some(Some(Subject::Instance(instance))), _) => Some(instance),
        (Some(_), _) => return Err(Error::Request("the case is no longer in the archive".into())),
        (None, Some(correlation)) => asked.results.longest(correlation, 1)?.pop(),
        (None, None) => None,
    };
    let Some(instance) = instance else { return Ok(vec![Block::Paragraph("There is no case to draw.".into())]) };
    let waterfall = asked.archive.waterfall(instance)?;
    let notes = waterfall.caveats().into_iter().map(|caveat| Block::Note(capitalised(&caveat)));
    Ok([Block::Picture(waterfall.drawing()), Block::Data(waterfall.table(&asked.results.search))]
        .into_iter()
        .chain(notes)
        .collect())
}
