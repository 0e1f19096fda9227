//! What the engine has to say about itself, as rows that a query can read.

use super::cell::Cell;
use super::rows::{Change, Micros, NO_EVENT, Rows};
use crate::event::{EventId, MICROS_PER_SECOND, Time};

pub(super) const HAPPENING_COLUMNS: [&str; 11] =
    ["time", "type", "query", "message", "event", "lateness", "operator", "rows_in", "rows_out", "state", "busy"];

#[derive(Clone, Debug)]
pub(super) enum Happening {
    Started { query: String },
    Failed { query: String, message: String },
    Dropped { event: EventId, lateness: Micros },
    Statistics { operator: String, counters: Counters },
}

/// What one operator has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Counters {
    pub rows_in: u64,
    pub rows_out: u64,

    /// The rows or windows that it holds now.
    pub state: u64,
    pub busy_seconds: f64,
}

impl Happening {
    fn cell(&self, time: Micros, column: &str) -> Cell {
        let count = |count: u64| Cell::Integer(count as i64);
        match (self, column) {
            (_, "time") => Cell::Time(Time::saturating(time)),
            (Self::Started { .. }, "type") => "QueryStarted".into(),
            (Self::Failed { .. }, "type") => "QueryFailed".into(),
            (Self::Dropped { .. }, "type") => "LateEventDropped".into(),
            (Self::Statistics { .. }, "type") => "Statistics".into(),
            (Self::Started { query } | Self::Failed { query, .. }, "query") => query.as_str().into(),
            (Self::Failed { message, .. }, "message") => message.as_str().into(),
            (Self::Dropped { event, .. }, "event") => count(event.0),
            (Self::Dropped { lateness, .. }, "lateness") => Cell::Span(*lateness as f64 / MICROS_PER_SECOND as f64),
            (Self::Statistics { operator, .. }, "operator") => operator.as_str().into(),
            (Self::Statistics { counters, .. }, "rows_in") => count(counters.rows_in),
            (Self::Statistics { counters, .. }, "rows_out") => count(counters.rows_out),
            (Self::Statistics { counters, .. }, "state") => count(counters.state),
            (Self::Statistics { counters, .. }, "busy") => Cell::Span(counters.busy_seconds),
            _ => Cell::Null,
        }
    }
}

/// Each happening comes with the event time that the engine had reached.
pub(super) fn rows(happenings: &[(Micros, Happening)], columns: &[String]) -> Rows {
    let mut rows = Rows::with_capacity(columns.len(), happenings.len());
    for (time, happening) in happenings {
        rows.changes.push(Change::insert(*time, time + 1, NO_EVENT));
        rows.cells.extend(columns.iter().map(|column| happening.cell(*time, column)));
    }
    rows
}
