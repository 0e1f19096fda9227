//! Rows with lifetimes, as a table.

use std::sync::Arc;

use super::rows::{Change, FOREVER, Micros, Rows};
use crate::event::{Time, Value, Zone};
use crate::report::{RowSource, Table};
use crate::stream::cell::Cell;

#[derive(Clone)]
pub(crate) struct Listing {
    pub(super) query: String,
    pub(super) columns: Vec<String>,
    pub(super) rows: Arc<Rows>,
    pub(super) zone: Zone,
    caveats: Vec<String>,
}

/// The payload's names, which must not be taken for the lifetime's.
pub(super) fn headings(columns: &[String]) -> Vec<String> {
    let heading = |name: &String| if name == "start" || name == "end" { format!("event.{name}") } else { name.clone() };
    columns.iter().map(heading).collect()
}

pub(super) fn time_value(time: Micros) -> Value<'static> {
    (time != FOREVER).then(|| Time::saturating(time)).into()
}

impl Listing {
    pub(super) fn new(query: &str, columns: &[String], rows: Rows, zone: &Zone, caveats: Vec<String>) -> Self {
        Self { query: query.to_owned(), columns: headings(columns), rows: rows.into(), zone: zone.clone(), caveats }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn table(&self) -> Table {
        let names = ["start", "end"].into_iter().chain(self.columns.iter().map(String::as_str));
        let about = vec![("Query", self.query.clone()), ("Time zone", self.zone.to_string())];
        Table::of_source(names, self.rows.clone(), about, self.caveats.clone(), &self.zone)
    }

    pub(super) fn only(&self, row: usize) -> Option<Rows> {
        let change = *self.rows.changes.get(row)?;
        Some(Rows { changes: vec![change], cells: self.rows.payload(row).to_vec(), width: self.rows.width })
    }
}

pub(super) fn values(Change { start, end, .. }: Change, cells: &[Cell]) -> Vec<Value<'static>> {
    [start, end].map(time_value).into_iter().chain(cells.iter().map(|cell| cell.value().into_owned())).collect()
}

impl RowSource for Rows {
    fn count(&self) -> usize {
        self.len()
    }

    fn row(&self, row: usize) -> Vec<Value<'static>> {
        values(self.changes[row], self.payload(row))
    }
}
