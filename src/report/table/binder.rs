//! Binds the expressions of one table, and names its columns.

use std::cell::LazyCell;

use foldhash::HashSet;

use super::{TableColumn, TableRequest};
use crate::error::Result;
use crate::event::{Field, FieldRef, Kind};
use crate::expr::{Binder, Expression, Level, split_name};
use crate::index::Snapshot;
use crate::model::Linking;
use crate::report::Scale;
use crate::search::{Hits, Unit, last_value_caveats, repeated_row_caveat};

pub(in crate::report) struct ColumnBinder<'a> {
    snapshot: &'a Snapshot,
    unit: Unit,
    binder: Binder<'a>,
    /// The fields of which only an instance's last value is read.
    last_valued: Vec<FieldRef>,
    /// The fields that are added up over events.
    summed: Vec<FieldRef>,
    pub columns: Vec<TableColumn>,
}

impl<'a> ColumnBinder<'a> {
    /// `metrics` are the unit's.
    pub fn new(snapshot: &'a Snapshot, unit: Unit, metrics: &'a [String]) -> Self {
        Self {
            snapshot,
            unit,
            binder: Binder::new(&snapshot.store.catalog, metrics),
            last_valued: Vec::new(),
            summed: Vec::new(),
            columns: Vec::new(),
        }
    }

    /// Unlike in a metric, an unknown name is an error: no later import can bring it.
    pub fn bind(&mut self, text: &str, level: Level) -> Result<(Expression, Scale)> {
        let expression = self.binder.bind_text(text, level)?;
        let fields = &self.binder.fields;
        self.last_valued.extend(expression.last_valued_fields().map(|field| fields[field].clone()));
        let summed = expression.summed_fields(&|field| fields[field].field == Field::Type);
        self.summed.extend(summed.into_iter().map(|field| fields[field].clone()));
        if let Some(unknown) = self.binder.unknown_names.drain(..).next() {
            return Err(unknown.into());
        }
        let scale = Scale::of_expression(self.snapshot, self.unit, &expression);
        Ok((expression, scale.unwrap_or(if level == Level::Instance { Scale::Plain } else { Scale::Amount })))
    }

    /// Adds a column with a value for each hit.
    pub fn add(&mut self, name: &str, text: &str) -> Result<Expression> {
        let (expression, scale) = self.bind(text, Level::Instance)?;
        self.columns.push(TableColumn { name: name.trim().to_owned(), scale });
        Ok(expression)
    }

    /// Like [`add`](Self::add), for an expression that is its own heading or ends in `as Name`.
    pub fn add_named(&mut self, text: &str) -> Result<Expression> {
        let (text, name) = split_name(text, &self.snapshot.store.catalog);
        self.add(name.unwrap_or(text), text)
    }

    pub fn fields(&self) -> Vec<FieldRef> {
        self.binder.fields.clone()
    }

    /// What the form of the bound expressions gives cause to say about these hits.
    pub fn caveats(&self, hits: &Hits, request: &TableRequest) -> Result<Vec<String>> {
        let (snapshot, store) = (self.snapshot, &self.snapshot.store);
        let mut caveats = last_value_caveats(snapshot, self.unit, hits.iter(), self.last_valued.clone())?;
        let groupings = || request.by.iter().chain(&request.pivot).map(|text| split_name(text, &store.catalog).0);
        let is_type = |text: &str| store.catalog.field(text).is_some_and(|found| found.field == Field::Type);
        let splits_types = self.unit == Unit::Event && !request.totals && groupings().any(is_type);
        for name in groupings().map(|text| text.trim_matches('`')) {
            let Some(Field::Attribute(attributes)) = store.catalog.field(name).map(|found| found.field) else {
                continue;
            };
            if attributes.iter().any(|&own| Kind::List.is_among(store.catalog.attribute_uses[own as usize].kinds)) {
                caveats.push(format!("{name} holds lists, and each different list is a group. A search for one value finds all that have it"));
            }
        }
        // Finding the types takes a pass over the hits, which most tables can spare.
        let types =
            LazyCell::new(|| hits.events(snapshot).ones().map(|event| store.types.at(event)).collect::<HashSet<_>>());
        for field in self.summed.iter().filter(|_| !splits_types) {
            let caveat = repeated_row_caveat(store, field, |event_type| types.contains(&event_type));
            caveats.extend(caveat.filter(|caveat| !caveats.contains(caveat)));
        }
        Ok(caveats)
    }

    /// Adds the columns of an event's id, or of an instance's keys.
    pub fn add_identity(&mut self) {
        let snapshot = self.snapshot;
        let names = match self.unit {
            Unit::Event => vec!["id".to_owned()],
            Unit::Instance(correlation) => match &snapshot.spec(correlation).linking {
                Linking::Bridge(sets) => sets.iter().map(|&set| snapshot.spec(set).name.clone()).collect(),
                Linking::Set(_) => vec![snapshot.spec(correlation).name.clone()],
            },
        };
        self.columns.extend(names.into_iter().map(|name| TableColumn { name, scale: Scale::Plain }));
    }

    /// The headings that a table has after its identity, unless the user chooses others.
    pub fn usual_names(&self) -> Vec<String> {
        let (store, catalog) = (&self.snapshot.store, &self.snapshot.store.catalog);
        match self.unit {
            Unit::Event => {
                let used = catalog.attributes.iter().zip(&catalog.attribute_uses).filter(|(_, uses)| uses.events > 0);
                let attributes = used.map(|(name, _)| match name {
                    "id" | "type" | "time" => format!("event.{name}"),
                    _ => name.to_owned(),
                });
                ["type", "time"].map(String::from).into_iter().chain(attributes).collect()
            }
            Unit::Instance(correlation) => {
                let metrics = self.snapshot.spec(correlation).metric_names();
                metrics.into_iter().filter(|name| name != "elapsed" || store.has_end_times()).collect()
            }
        }
    }
}
