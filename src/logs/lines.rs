//! The events of a search in time order, and the ways to move among them.

use std::ops::Range;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::LogLine;
use super::line::whole_text;
use crate::error::Result;
use crate::event::{EventId, OptionalTime, Position, Severity, Time};
use crate::index::Snapshot;
use crate::report::InstanceId;

/// With a smaller share of the archive, sorting the lines is quicker than picking them from the order of all.
const SORTED_BELOW_ONE_IN: usize = 64;

/// Which lines the reader shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineScope {
    /// What was found.
    Found,
    /// The whole archive, but for what the search hides.
    Everything,
    /// The same, of the source that holds this event.
    SourceOf(EventId),
    /// The same, of the case that holds this event.
    CaseOf(EventId),
}

/// A kind of line to which the reader jumps.
#[derive(Clone, Copy, Debug)]
pub enum Stop<'a> {
    /// An error or worse.
    Error,
    /// What the search asks for.
    Hit,
    /// One of these, such as those with a star.
    Among(&'a [EventId]),
}

/// Events in time order across all sources. Equal times keep the order of import, and untimed events come last.
///
/// Lines are named by their row, from 0. Only reading their text touches the disk.
pub struct LogLines {
    snapshot: Arc<Snapshot>,
    order: Arc<Vec<Position>>,
    /// Rows, in ascending order.
    errors: Vec<u32>,
    /// `None` where every line is a hit.
    hits: Option<Vec<u32>>,
}

impl LogLines {
    pub(crate) fn new(snapshot: Arc<Snapshot>, events: &FixedBitSet, hits: &FixedBitSet) -> Self {
        let (store, count) = (&snapshot.store, events.count_ones(..));
        let order = if count == store.len() {
            snapshot.time_order()
        } else if count * SORTED_BELOW_ONE_IN < store.len() {
            let mut own = Vec::from_iter(events.ones().map(|event| event as Position));
            own.sort_by_key(|&event| store.time(event));
            own.into()
        } else {
            let all = snapshot.time_order();
            Arc::new(all.par_iter().copied().filter(|&event| events.contains(event as usize)).collect())
        };
        let errors = rows_where(&order, |event| store.severity(event) >= Some(Severity::Error));
        let hits = (!events.is_subset(hits)).then(|| rows_where(&order, |event| hits.contains(event as usize)));
        Self { order, errors, hits, snapshot }
    }

    /// How many lines there are.
    pub fn count(&self) -> usize {
        self.order.len()
    }

    /// How many of them are errors or worse.
    pub fn error_count(&self) -> usize {
        self.errors.len()
    }

    /// How many of them are hits. `None` if all are.
    pub fn hit_count(&self) -> Option<usize> {
        self.hits.as_ref().map(Vec::len)
    }

    /// Whether the row is a hit among lines that are none.
    pub fn stands_out(&self, row: usize) -> bool {
        self.hits.as_ref().is_some_and(|hits| hits.binary_search(&(row as u32)).is_ok())
    }

    /// Whether the instance holds the row's event.
    pub(crate) fn is_in(&self, row: usize, instance: InstanceId) -> bool {
        let correlation = self.snapshot.indexes.correlations.get(instance.correlation);
        correlation
            .zip(self.order.get(row))
            .is_some_and(|(own, &event)| own.membership.instances_of(event).contains(&instance.number))
    }

    /// The names of all sources in the archive.
    pub fn sources(&self) -> Vec<String> {
        self.snapshot.store.source_names().iter().map(str::to_owned).collect()
    }

    /// The event in a row.
    pub fn id(&self, row: usize) -> Option<EventId> {
        self.order.get(row).map(|&event| self.snapshot.store.id(event))
    }

    /// The time of a row.
    pub fn time(&self, row: usize) -> Option<Time> {
        self.snapshot.store.time(*self.order.get(row)?).get()
    }

    /// The first row at or after `time`. Past the last time, that is the first untimed row or the number of rows.
    pub fn row_at(&self, time: Time) -> usize {
        self.order.partition_point(|&event| self.snapshot.store.time(event) < OptionalTime::from(Some(time)))
    }

    /// The row of an event, if it is among the lines.
    pub fn row_of(&self, id: EventId) -> Option<usize> {
        self.row_near(id).filter(|&row| self.id(row) == Some(id))
    }

    /// The row of an event, or where it would stand. `None` if the archive does not hold it.
    pub fn row_near(&self, id: EventId) -> Option<usize> {
        let store = &self.snapshot.store;
        let wanted = store.position(id).ok()?;
        Some(self.order.partition_point(|&event| (store.time(event), event) < (store.time(wanted), wanted)))
    }

    /// The first such row from `row` on.
    pub fn next(&self, stop: Stop<'_>, row: usize) -> Option<usize> {
        let first = |rows: &[u32]| rows.get(rows.partition_point(|&own| (own as usize) < row)).map(|&own| own as usize);
        match (stop, &self.hits) {
            (Stop::Error, _) => first(&self.errors),
            (Stop::Hit, Some(hits)) => first(hits),
            (Stop::Hit, None) => (row < self.count()).then_some(row),
            (Stop::Among(ids), _) => ids.iter().filter_map(|&id| self.row_of(id)).filter(|&own| own >= row).min(),
        }
    }

    /// The last such row before `row`.
    pub fn previous(&self, stop: Stop<'_>, row: usize) -> Option<usize> {
        let last =
            |rows: &[u32]| rows[..rows.partition_point(|&own| (own as usize) < row)].last().map(|&own| own as usize);
        match (stop, &self.hits) {
            (Stop::Error, _) => last(&self.errors),
            (Stop::Hit, Some(hits)) => last(hits),
            (Stop::Hit, None) => row.min(self.count()).checked_sub(1),
            (Stop::Among(ids), _) => ids.iter().filter_map(|&id| self.row_of(id)).filter(|&own| own < row).max(),
        }
    }

    /// The lines in these rows, as far as there are any.
    pub fn read(&self, rows: Range<usize>) -> Result<Vec<LogLine>> {
        LogLine::read(&self.snapshot.store, self.positions(rows))
    }

    /// The same as one text, with nothing cut.
    pub fn whole_text(&self, rows: Range<usize>) -> Result<String> {
        let (store, positions) = (&self.snapshot.store, self.positions(rows));
        let events = store.events(positions)?;
        Ok(Vec::from_iter(events.iter().zip(positions).map(|(event, &own)| whole_text(store, own, event))).join("\n"))
    }

    fn positions(&self, rows: Range<usize>) -> &[Position] {
        self.order.get(rows.start..rows.end.min(self.count())).unwrap_or_default()
    }
}

fn rows_where(order: &[Position], test: impl Fn(Position) -> bool + Sync) -> Vec<u32> {
    order.par_iter().enumerate().filter(|&(_, &event)| test(event)).map(|(row, _)| row as u32).collect()
}
