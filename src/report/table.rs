//! Tables over the hits of a search: a row for each hit, or for each group.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::{InstanceId, Scale, group};
use crate::error::{Error, Result};
use crate::event::{FieldRef, Value, Zone};
use crate::expr::{Binder, Evaluator, Expression, Level, Syntax, quote_name};
use crate::index::Snapshot;
use crate::model::Linking;
use crate::search::{Hits, Sort, Unit};
use crate::store::FieldReader;

/// What a table should show. With neither `by` nor `measures` it has a row for each hit.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TableRequest {
    /// The set or bridge whose instances to tabulate; `None` for events.
    pub correlation: Option<String>,
    /// Expressions for the columns of an ungrouped table, instead of the usual ones.
    pub columns: Vec<String>,
    /// Expressions whose values make the groups.
    pub by: Vec<String>,
    /// Aggregates over each group; `count()` if there are none.
    pub measures: Vec<String>,
    /// Orders the groups by the column of this name, instead of by their values.
    pub sort: Option<Sort>,
}

impl TableRequest {
    /// Whether rows are groups rather than hits.
    pub fn is_grouped(&self) -> bool {
        !self.by.is_empty() || !self.measures.is_empty()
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
}

enum Body {
    Groups(Vec<Vec<Value<'static>>>),
    Hits(Listing),
}

struct Listing {
    snapshot: Arc<Snapshot>,
    zone: Zone,
    unit: Unit,
    /// The hits in order.
    numbers: Vec<u32>,
    /// Whether rows begin with the event's id, or with the instance's keys.
    is_identified: bool,
    expressions: Vec<Expression>,
    fields: Vec<FieldRef>,
}

/// Binds the expressions of one table.
pub(super) struct ColumnBinder<'a> {
    snapshot: &'a Snapshot,
    unit: Unit,
    binder: Binder<'a>,
    pub columns: Vec<TableColumn>,
}

impl ColumnBinder<'_> {
    /// Adds a column. Unlike in a metric, an unknown name is an error: no later import can bring it.
    pub fn add(&mut self, name: &str, text: &str, level: Level) -> Result<Expression> {
        let expression = self.binder.bind(&Syntax::parse(text)?, level)?;
        if let Some(unknown) = self.binder.unknown_names.drain(..).next() {
            return Err(unknown.into());
        }
        let scale = match (self.unit, expression.shown_metric()) {
            (Unit::Instance(correlation), Some((metric, is_mean))) => {
                Some(Scale::of(self.snapshot, correlation, metric)).filter(|scale| is_mean || *scale != Scale::Share)
            }
            _ => None,
        };
        self.columns.push(TableColumn {
            name: name.trim().to_owned(),
            scale: scale.unwrap_or(if level == Level::Instance { Scale::Plain } else { Scale::Amount }),
        });
        Ok(expression)
    }

    pub fn fields(&self) -> Vec<FieldRef> {
        self.binder.fields.clone()
    }

    fn add_usual_columns(&mut self) -> Result<Vec<Expression>> {
        let (snapshot, catalog) = (self.snapshot, &self.snapshot.store.catalog);
        let plain = |name: &str| TableColumn { name: name.to_owned(), scale: Scale::Plain };
        let named: Vec<(String, String)> = match self.unit {
            Unit::Event => {
                self.columns.push(plain("id"));
                let attributes =
                    catalog.attributes.iter().zip(&catalog.attribute_uses).filter(|(_, uses)| uses.events > 0).map(
                        |(name, _)| {
                            let heading = if ["id", "type", "time"].contains(&name) {
                                format!("event.{name}")
                            } else {
                                name.to_owned()
                            };
                            (heading.clone(), quote_name(&heading).into_owned())
                        },
                    );
                ["type", "time"].map(|name| (name.to_owned(), name.to_owned())).into_iter().chain(attributes).collect()
            }
            Unit::Instance(correlation) => {
                let spec = snapshot.spec(correlation);
                let sets = if let Linking::Bridge(sets) = &spec.linking { sets.as_slice() } else { &[correlation] };
                self.columns.extend(sets.iter().map(|&set| plain(&snapshot.spec(set).name)));
                let metrics =
                    spec.metric_names().into_iter().filter(|name| name != "elapsed" || snapshot.store.has_end_times());
                metrics.map(|name| (name.clone(), quote_name(&name).into_owned())).collect()
            }
        };
        named.iter().map(|(name, text)| self.add(name, text, Level::Instance)).collect()
    }
}

impl Table {
    pub(crate) fn new(snapshot: &Arc<Snapshot>, hits: &Hits, request: &TableRequest, zone: &Zone) -> Result<Self> {
        let unit = hits.unit;
        let metrics =
            if let Unit::Instance(correlation) = unit { snapshot.spec(correlation).metric_names() } else { Vec::new() };
        let mut binder = ColumnBinder {
            snapshot,
            unit,
            binder: Binder::new(&snapshot.store.catalog, &metrics),
            columns: Vec::new(),
        };
        if request.is_grouped() {
            if !request.columns.is_empty() {
                return Err(Error::Request(
                    "a grouped table has no columns of single hits. Make each a measure, such as avg(x)".into(),
                ));
            }
            let rows = group::rows(snapshot, hits, request, &mut binder, zone)?;
            return Ok(Self { columns: binder.columns, body: Body::Groups(rows) });
        }
        let expressions = match request.columns.as_slice() {
            [] => binder.add_usual_columns()?,
            chosen => chosen.iter().map(|text| binder.add(text, text, Level::Instance)).collect::<Result<_>>()?,
        };
        let (numbers, is_identified) = (hits.in_order(snapshot), request.columns.is_empty());
        let listing = Listing {
            snapshot: snapshot.clone(),
            zone: zone.clone(),
            unit,
            numbers,
            is_identified,
            expressions,
            fields: binder.fields(),
        };
        Ok(Self { columns: binder.columns, body: Body::Hits(listing) })
    }

    /// The headings. In a grouped table the `by` columns come first, then the measures.
    pub fn columns(&self) -> &[TableColumn] {
        &self.columns
    }

    /// How many rows there are.
    pub fn row_count(&self) -> usize {
        match &self.body {
            Body::Groups(rows) => rows.len(),
            Body::Hits(listing) => listing.numbers.len(),
        }
    }

    /// The rows in `range`, as far as there are any.
    pub fn rows(&self, range: Range<usize>) -> Result<Vec<Vec<Value<'static>>>> {
        let end = range.end.min(self.row_count());
        let range = range.start.min(end)..end;
        match &self.body {
            Body::Groups(rows) => Ok(rows[range].to_vec()),
            Body::Hits(listing) => listing.rows(&listing.numbers[range]),
        }
    }

    /// The instance that a row shows, in an ungrouped table of instances.
    pub fn instance_at(&self, row: usize) -> Option<InstanceId> {
        let Body::Hits(Listing { unit: Unit::Instance(correlation), numbers, .. }) = &self.body else { return None };
        Some(InstanceId { correlation: *correlation, number: *numbers.get(row)? })
    }

    /// The event that a row shows, in an ungrouped table of events.
    pub fn event_at(&self, row: usize) -> Option<crate::EventId> {
        let Body::Hits(Listing { unit: Unit::Event, numbers, snapshot, .. }) = &self.body else { return None };
        Some(snapshot.store.id(*numbers.get(row)?))
    }
}

/// Loads `fields` for the events of the given hits.
pub(super) fn reader_for<'a>(
    snapshot: &'a Snapshot,
    unit: Unit,
    numbers: &[u32],
    fields: Vec<FieldRef>,
) -> Result<FieldReader<'a>> {
    let events = numbers.iter().flat_map(|number| match unit {
        Unit::Event => std::slice::from_ref(number),
        Unit::Instance(correlation) => snapshot.instance(correlation, *number).members(),
    });
    FieldReader::load(&snapshot.store, fields, events.copied())
}

impl Listing {
    fn rows(&self, numbers: &[u32]) -> Result<Vec<Vec<Value<'static>>>> {
        let snapshot = &*self.snapshot;
        let reader = reader_for(snapshot, self.unit, numbers, self.fields.clone())?;
        let evaluator = Evaluator::new(&reader, &self.zone);
        let row = |&number: &u32| {
            let identity = if self.is_identified { self.identity(number) } else { Vec::new() };
            let values = self
                .expressions
                .iter()
                .map(|expression| evaluator.on_instance(expression, &self.unit.view(snapshot, number)).into_owned());
            identity.into_iter().chain(values).collect()
        };
        Ok(numbers.par_iter().map(row).collect())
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
