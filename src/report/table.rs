//! Tables over the hits of a search: a row for each hit, or for each group.

mod binder;

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(super) use self::binder::ColumnBinder;
use super::group::Groups;
use super::{InstanceId, Scale, Subject};
use crate::error::{Error, Result};
use crate::event::{FieldRef, Value, Zone};
use crate::expr::{Evaluator, Expression, quote_name};
use crate::index::Snapshot;
use crate::parallel::ParMap;
use crate::search::{Hits, Refinement, Search, Sort, Unit};

/// Rows of single hits are computed only when asked for, so only the first are checked for text among numbers.
const CHECKED_ROWS: usize = 1000;

/// What a table should show. With no `by`, `measures` or `pivot` it has a row for each hit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TableRequest {
    /// The set or bridge whose instances to tabulate; `None` for events.
    pub correlation: Option<String>,
    /// Expressions for the columns of an ungrouped table, instead of the usual ones. Any may end in `as Name`.
    pub columns: Vec<String>,
    /// Expressions whose values make the groups.
    pub by: Vec<String>,
    /// Aggregates over each group; `count()` if there are none.
    pub measures: Vec<String>,
    /// Orders the groups by the column of this name, instead of by their values.
    pub sort: Option<Sort>,
    /// An expression whose values each get columns of their own.
    pub pivot: Option<String>,
    /// Adds a last row, and with a pivot last columns, that measure all hits together.
    pub totals: bool,
    /// Puts beside each figure the same figure for the whole correlation.
    pub overall: bool,
    /// Puts beside each figure how many hits it rests on.
    pub rests_on: bool,
    /// Keeps the id or the keys before the chosen `columns`.
    pub with_keys: bool,
}

impl TableRequest {
    /// Whether rows are groups rather than hits.
    pub fn is_grouped(&self) -> bool {
        !self.by.is_empty() || !self.measures.is_empty() || self.pivot.is_some()
    }

    fn describe(&self) -> impl Iterator<Item = (&'static str, String)> {
        let lists = [
            ("Column", &self.columns[..]),
            ("Group by", &self.by),
            ("Pivot", self.pivot.as_slice()),
            ("Measure", &self.measures),
        ];
        let rows = ("Rows of", self.correlation.clone().unwrap_or("events".into()));
        [rows]
            .into_iter()
            .chain(lists.into_iter().flat_map(|(name, texts)| texts.iter().map(move |text| (name, text.clone()))))
    }
}

/// The heading of a column.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TableColumn {
    /// The expression as it was typed, or the name of a field.
    pub name: String,
    /// How to show its values.
    pub scale: Scale,
}

/// A table whose rows are computed when asked for, so that one of any length can be shown or written.
pub struct Table {
    columns: Vec<TableColumn>,
    body: Body,
    caveats: Vec<String>,

    /// What was asked, for formats that can record it.
    pub(crate) about: Vec<(&'static str, String)>,
    pub(crate) zone: Zone,
}

enum Body {
    Groups(Groups),
    Hits(Listing),
    /// Each row with what it is about.
    Rows(Vec<(Vec<Value<'static>>, Option<Subject>)>),
    Source(Arc<dyn RowSource>),
}

/// Rows that are kept in another form.
pub(crate) trait RowSource: Send + Sync {
    fn count(&self) -> usize;
    fn row(&self, row: usize) -> Vec<Value<'static>>;
    /// The event or instance that a row shows.
    fn subject(&self, _row: usize) -> Option<Subject> {
        None
    }
    /// What narrows the search to the hits behind a row.
    fn hits_behind(&self, _row: usize) -> Option<Refinement> {
        None
    }
}

struct Listing {
    snapshot: Arc<Snapshot>,
    unit: Unit,
    /// The hits in order.
    numbers: Vec<u32>,
    /// Whether rows begin with the event's id, or with the instance's keys.
    is_identified: bool,
    expressions: Vec<Expression>,
    fields: Vec<FieldRef>,
}

impl Table {
    pub(crate) fn new(snapshot: &Arc<Snapshot>, hits: &Hits, search: &Search, request: &TableRequest) -> Result<Self> {
        let (unit, zone, metrics) = (hits.unit, search.zone.clone(), hits.unit.metric_names(snapshot));
        let mut binder = ColumnBinder::new(snapshot, unit, &metrics);
        let body = match (request.is_grouped(), request.columns.as_slice()) {
            (true, []) => Body::Groups(Groups::new(snapshot, hits, request, &mut binder, &zone)?),
            (true, _) => {
                return Err(Error::Request(
                    "a grouped table has no columns of single rows. Make each a measure, such as avg(x)".into(),
                ));
            }
            (false, _) if request.totals || request.overall || request.rests_on => {
                return Err(Error::Request(
                    "totals and overall figures need a measure. Add one, such as count() or avg(x)".into(),
                ));
            }
            (false, chosen) => {
                let (numbers, is_identified) = (hits.in_order(snapshot), chosen.is_empty() || request.with_keys);
                if is_identified {
                    binder.add_identity();
                }
                let expressions: Result<_> = match chosen {
                    [] => binder.usual_names().iter().map(|name| binder.add(name, &quote_name(name))).collect(),
                    _ => chosen.iter().map(|text| binder.add_named(text)).collect(),
                };
                let expressions = expressions?;
                Body::Hits(Listing {
                    snapshot: snapshot.clone(),
                    unit,
                    numbers,
                    is_identified,
                    expressions,
                    fields: binder.fields(),
                })
            }
        };
        let mut caveats = binder.caveats(hits, request)?;
        match &body {
            Body::Groups(groups) => caveats.extend_from_slice(&groups.caveats),
            Body::Hits(listing) => caveats.extend(listing.caveats(&request.columns, &zone)?),
            Body::Rows(_) | Body::Source(_) => {}
        }
        let about = search.describe().into_iter().chain(request.describe()).collect();
        let mut table = Self { columns: binder.columns, body, caveats: Vec::new(), about, zone };
        caveats.into_iter().for_each(|caveat| table.add_caveat(caveat));
        Ok(table)
    }

    /// A table of rows that are there already.
    pub(crate) fn of_rows(
        columns: &[(&str, Scale)],
        rows: Vec<(Vec<Value<'static>>, Option<Subject>)>,
        search: &Search,
    ) -> Self {
        let columns = columns
            .iter()
            .map(|(name, scale)| TableColumn { name: (*name).to_owned(), scale: scale.clone() })
            .collect();
        Self {
            columns,
            body: Body::Rows(rows),
            caveats: Vec::new(),
            about: search.describe(),
            zone: search.zone.clone(),
        }
    }

    pub(crate) fn of_scaled_source(columns: &[(&str, Scale)], source: Arc<dyn RowSource>, search: &Search) -> Self {
        Self { body: Body::Source(source), ..Self::of_rows(columns, Vec::new(), search) }
    }

    pub(crate) fn of_source<'n>(
        names: impl Iterator<Item = &'n str>,
        source: Arc<dyn RowSource>,
        about: Vec<(&'static str, String)>,
        caveats: Vec<String>,
        zone: &Zone,
    ) -> Self {
        let columns = names.map(|name| TableColumn { name: name.to_owned(), scale: Scale::Plain }).collect();
        Self { columns, body: Body::Source(source), caveats, about, zone: zone.clone() }
    }

    /// The headings. In a grouped table the `by` columns come first, then the measures.
    pub fn columns(&self) -> &[TableColumn] {
        &self.columns
    }

    /// What a reader should know so as not to misread the figures.
    pub fn caveats(&self) -> &[String] {
        &self.caveats
    }

    /// Adds to the [caveats](Self::caveats), which the command line prints and the window shows.
    pub(crate) fn add_caveat(&mut self, caveat: String) {
        self.about.push(("Note", caveat.clone()));
        self.caveats.push(caveat);
    }

    /// How many of the first columns are an id or keys, and so no expressions.
    pub(crate) fn key_columns(&self) -> usize {
        if let Body::Hits(listing) = &self.body { self.columns.len() - listing.expressions.len() } else { 0 }
    }

    /// How many rows there are.
    pub fn row_count(&self) -> usize {
        match &self.body {
            Body::Groups(groups) => groups.rows.len(),
            Body::Rows(rows) => rows.len(),
            Body::Source(source) => source.count(),
            Body::Hits(listing) => listing.numbers.len(),
        }
    }

    /// The rows in `range`, as far as there are any.
    pub fn rows(&self, range: Range<usize>) -> Result<Vec<Vec<Value<'static>>>> {
        let end = range.end.min(self.row_count());
        let range = range.start.min(end)..end;
        match &self.body {
            Body::Groups(groups) => Ok(groups.rows[range].iter().map(|row| row.cells.clone()).collect()),
            Body::Rows(rows) => Ok(rows[range].iter().map(|(cells, _)| cells.clone()).collect()),
            Body::Source(source) => Ok(range.map(|row| source.row(row)).collect()),
            Body::Hits(listing) => listing.rows(&listing.numbers[range], &self.zone),
        }
    }

    /// The event or instance that a row shows. A group is neither.
    pub fn subject_at(&self, row: usize) -> Option<Subject> {
        match &self.body {
            Body::Hits(listing) => Some(Subject::of(&listing.snapshot, listing.unit, *listing.numbers.get(row)?)),
            Body::Rows(rows) => rows.get(row)?.1,
            Body::Source(source) => source.subject(row),
            Body::Groups(_) => None,
        }
    }

    /// What narrows the search to the hits behind a cell of a grouped table. `None` for an overall figure.
    pub fn hits_behind(&self, row: usize, column: usize) -> Option<Vec<Refinement>> {
        match &self.body {
            Body::Groups(groups) => groups.refinements(row, column, &self.zone),
            Body::Source(source) => source.hits_behind(row).map(|refinement| vec![refinement]),
            Body::Hits(_) | Body::Rows(_) => None,
        }
    }

    /// How many hits the figure in a cell of a grouped table rests on: those for which it had a value.
    pub(crate) fn rests_on(&self, row: usize, column: usize) -> Option<u64> {
        if let Body::Groups(groups) = &self.body { groups.rests_on(row, column) } else { None }
    }

    /// Whether the column only puts the one before it into context: an overall figure, or what a figure rests on.
    pub(crate) fn is_comparison(&self, column: usize) -> bool {
        matches!(&self.body, Body::Groups(groups) if groups.is_comparison(column))
    }

    /// The number of the measure that a column of a grouped table shows.
    pub(crate) fn measure_of(&self, column: usize) -> Option<usize> {
        if let Body::Groups(groups) = &self.body { groups.measure_of(column) } else { None }
    }

    /// Whether the row is the one of totals.
    pub fn is_total(&self, row: usize) -> bool {
        matches!(&self.body, Body::Groups(groups) if groups.rows.get(row).is_some_and(|row| row.is_total))
    }
}

impl Listing {
    fn rows(&self, numbers: &[u32], zone: &Zone) -> Result<Vec<Vec<Value<'static>>>> {
        let snapshot = &*self.snapshot;
        let reader = self.unit.reader(snapshot, numbers, self.fields.clone())?;
        let evaluator = Evaluator::new(&reader, zone);
        let row = |&number: &u32| {
            let identity = if self.is_identified { self.identity(number) } else { Vec::new() };
            let values = self
                .expressions
                .iter()
                .map(|expression| evaluator.on_instance(expression, &self.unit.view(snapshot, number)).into_owned());
            identity.into_iter().chain(values).collect()
        };
        Ok(numbers.iter().par_map(row).collect())
    }

    /// `texts` are those of its expressions, if the user chose them.
    fn caveats(&self, texts: &[String], zone: &Zone) -> Result<Vec<String>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let (snapshot, numbers) = (&*self.snapshot, &self.numbers[..self.numbers.len().min(CHECKED_ROWS)]);
        let reader = self.unit.reader(snapshot, numbers, self.fields.clone())?;
        let caveat = |(expression, text): (&Expression, &String)| {
            let evaluator = Evaluator::new(&reader, zone);
            numbers.iter().for_each(|&number| _ = evaluator.on_instance(expression, &self.unit.view(snapshot, number)));
            evaluator.caveat(text.trim())
        };
        Ok(self.expressions.iter().zip(texts).filter_map(caveat).collect())
    }

    fn identity(&self, number: u32) -> Vec<Value<'static>> {
        let Unit::Instance(correlation) = self.unit else {
            return vec![self.snapshot.store.id(number).to_string().into()];
        };
        let cell = |(_, keys): (usize, Vec<&str>)| match keys.as_slice() {
            [] => Value::Null,
            [only] => Value::from(*only).into_owned(),
            several => Value::List(several.iter().map(|key| Value::from(*key).into_owned()).collect()),
        };
        InstanceId { correlation, number }.keys(&self.snapshot).into_iter().map(cell).collect()
    }
}
